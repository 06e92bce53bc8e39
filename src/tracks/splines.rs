//! Straight lines and cubic splines through the gaps of one trajectory.

use crate::Scalar;
use crate::data::Weight;
use crate::shape::with_dims;

/// Fills the missing frames of one trajectory linearly. One that was never observed is left alone.
pub(crate) fn fill_linear<T: Scalar>(track: &mut [T], weights: &[Weight]) {
    with_dims!(track.len() / weights.len(), D => {
        let track = track.as_chunks_mut::<D>().0;
        let knots = hold_ends(track, weights);
        for pair in knots.windows(2) {
            let (from, to, step) = (track[pair[0]], track[pair[1]], T::of((pair[1] - pair[0]) as f64).recip());
            for (i, position) in track[pair[0]..pair[1]].iter_mut().enumerate().skip(1) {
                let share = T::of(i as f64) * step;
                *position = std::array::from_fn(|axis| from[axis] + share * (to[axis] - from[axis]));
            }
        }
    })
}

/// Fills the missing frames of one trajectory with a natural cubic spline. One that was never observed
/// is left alone.
pub(crate) fn fill_spline<T: Scalar>(track: &mut [T], weights: &[Weight]) {
    with_dims!(track.len() / weights.len(), D => {
        let track = track.as_chunks_mut::<D>().0;
        let knots = hold_ends(track, weights);
        let curvatures = curvatures(track, &knots);
        for (pair, bend) in knots.windows(2).zip(curvatures.windows(2)) {
            let (from, to) = (track[pair[0]].map(T::as_f64), track[pair[1]].map(T::as_f64));
            let width = (pair[1] - pair[0]) as f64;
            for (i, position) in track[pair[0]..pair[1]].iter_mut().enumerate().skip(1) {
                let b = i as f64 / width;
                let a = 1.0 - b;
                *position = std::array::from_fn(|axis| {
                    let sag = (1.0 + a) * bend[0][axis] + (1.0 + b) * bend[1][axis];
                    T::of(a * from[axis] + b * to[axis] - a * b * width * width / 6.0 * sag)
                });
            }
        }
    })
}

/// The frames that were observed, without a branch that a random mask would mispredict.
pub(crate) fn knots(weights: &[Weight]) -> Vec<usize> {
    let (mut knots, mut count) = (vec![0; weights.len()], 0);
    for (frame, weight) in weights.iter().enumerate() {
        knots[count] = frame;
        count += usize::from(weight.is_observed());
    }
    knots.truncate(count);
    knots
}

/// Copies the first and last observation out to the ends, and returns the frames that were observed.
fn hold_ends<P: Copy>(track: &mut [P], weights: &[Weight]) -> Vec<usize> {
    let knots = knots(weights);
    if let (Some(&first), Some(&last)) = (knots.first(), knots.last()) {
        let (head, tail) = (track[first], track[last]);
        track[..first].fill(head);
        track[last..].fill(tail);
    }
    knots
}

/// The spline's second derivative at each knot, by tridiagonal elimination.
fn curvatures<T: Scalar, const D: usize>(track: &[[T; D]], knots: &[usize]) -> Vec<[f64; D]> {
    let (mut curvatures, mut upper) = (vec![[0.0; D]; knots.len()], vec![0.0; knots.len()]);
    let inner = 1..knots.len().saturating_sub(1);
    for k in inner.clone() {
        let (before, after) = ((knots[k] - knots[k - 1]) as f64, (knots[k + 1] - knots[k]) as f64);
        let [previous, here, next] = [k - 1, k, k + 1].map(|k| track[knots[k]].map(T::as_f64));
        let pivot = 2.0 * (before + after) - before * upper[k - 1];
        upper[k] = after / pivot;
        curvatures[k] = std::array::from_fn(|axis| {
            let turn = (next[axis] - here[axis]) / after - (here[axis] - previous[axis]) / before;
            (6.0 * turn - before * curvatures[k - 1][axis]) / pivot
        });
    }
    for k in inner.rev() {
        curvatures[k] =
            std::array::from_fn(|axis| curvatures[k][axis] - upper[k] * curvatures[k + 1][axis]);
    }
    curvatures
}

//! Numbers so far out that no units could hold both them and the subject. They go before anything is
//! measured.

use rayon::prelude::*;

use super::tuning::{FAR, RARELY_FAR, WILD_RUN};
use crate::data::{Input, Mask, Weight};
use crate::geometry::rigid::vector;
use crate::linalg::statistics::median;
use crate::{Result, Scalar, Shape};

/// A frame and a point.
type Entry = (usize, usize);

/// The wild observations, and the mask without them. `None` if there are none.
pub(crate) fn find<T: Scalar>(input: Input<'_, T>) -> Result<Option<(Vec<Entry>, Mask)>> {
    let (Shape { frames, points, .. }, Input { sequence, mask, .. }) =
        (input.sequence.shape(), input);
    let Some((low, high)) = bulk(input) else { return Ok(None) };
    let is_far = |frame: usize, point: usize| {
        let mut axes = sequence.point(frame, point).iter().enumerate();
        mask.is_observed(frame, point)
            && axes.any(|(axis, it)| !(low[axis]..=high[axis]).contains(&it.as_f64()))
    };
    let (floor, ceiling) = (
        T::of(low.into_iter().fold(f64::MIN, f64::max)),
        T::of(high.into_iter().fold(f64::MAX, f64::min)),
    );
    if sequence.find(|value| (value < floor) | (value > ceiling), is_far).is_none() {
        return Ok(None);
    }
    let count: usize =
        (0..frames).map(|frame| (0..points).filter(|&it| is_far(frame, it)).count()).sum();
    let are_rare = count as f64 <= 1.0 + RARELY_FAR * mask.known_share() * (frames * points) as f64;
    // A distant object or scene is far out for long, and moves.
    let of_track = |point: usize| {
        let observed = Vec::from_iter((0..frames).filter(|&frame| mask.is_observed(frame, point)));
        let is_wild = |run: &&[usize]| {
            let is_constant = run
                .iter()
                .all(|&frame| sequence.point(frame, point) == sequence.point(run[0], point));
            let (is_short, is_whole) = (run.len() <= WILD_RUN, run.len() == observed.len());
            is_far(run[0], point)
                && if is_whole { is_short && are_rare } else { is_short || is_constant }
        };
        let runs = observed.chunk_by(|&a, &b| is_far(a, point) == is_far(b, point));
        Vec::from_iter(runs.filter(is_wild).flatten().map(|&frame| (frame, point)))
    };
    let wild: Vec<Entry> = (0..points).into_par_iter().flat_map_iter(of_track).collect();
    let mut weights = mask.weights().to_vec();
    wild.iter().for_each(|(frame, point)| weights[frame * points + point] = Weight::MISSING);
    (!wild.is_empty()).then(|| Ok((wild, Mask::new(sequence, weights)?))).transpose()
}

/// The corners of the box outside which a sample is far out, unless the observations have no extent.
fn bulk<T: Scalar>(Input { sequence, mask, .. }: Input<'_, T>) -> Option<([f64; 3], [f64; 3])> {
    let Shape { frames, points, .. } = sequence.shape();
    // Golden-ratio steps spread over frames and points alike.
    let count = (frames * points).min((1024.0 / mask.known_share()) as usize);
    let entries = (0..count).map(|step| {
        ((step as f64 * 0.618_033_988_749_895).fract() * (frames * points) as f64) as usize
    });
    let observed = entries.filter(|&entry| mask.weights()[entry].is_observed());
    let sample = Vec::from_iter(
        observed.map(|entry| vector(sequence.point(entry / points, entry % points))),
    );
    let middle = [0, 1, 2].map(|axis| median(sample.iter().map(|it| it[axis])).unwrap_or(0.0));
    let distance = |position: &[f64; 3]| {
        (0..3).map(|axis| position[axis] - middle[axis]).fold(0.0, f64::hypot)
    };
    let reach = FAR * median(sample.iter().map(distance)).filter(|&it| it > 0.0)?;
    Some((middle.map(|it| it - reach), middle.map(|it| it + reach)))
}

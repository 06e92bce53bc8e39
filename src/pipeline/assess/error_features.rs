//! What can be seen, without the truth, of how hard each point was to fill.

use std::hint::select_unpredictable;

use crate::Scalar;
use crate::data::Weight;
use crate::linalg::approximate::log2;
use crate::linalg::simd::{sum_terms, vectorised};
use crate::shape::with_dims;
use crate::solvers::estimator::Estimate;
use crate::tracks::Tracks;

/// The time to the nearest observations, the depth inside a hole, the variance that the neighbours
/// leave, the distance from a rougher fill, and the acceleration.
pub(super) const FEATURES: usize = 5;

/// One row for each feature, with a value for each frame.
pub(super) type Rows = [Vec<f32>; FEATURES];

#[inline(always)]
pub(super) fn at(rows: &Rows, frame: usize) -> [f32; FEATURES] {
    std::array::from_fn(|feature| rows[feature][frame])
}

pub(super) struct ErrorFeatures<'a, T> {
    pub estimate: &'a Estimate<T>,
    /// What it was made from, with straight lines through the gaps.
    pub lines: &'a Tracks<T>,
}

impl<T: Scalar> ErrorFeatures<'_, T> {
    /// Fills `rows` with the base-2 logarithms of the features of `column`. Each grows with the error.
    pub fn of(&self, column: usize, rows: &mut Rows) {
        let (Estimate { tracks, hints, .. }, frames) = (self.estimate, self.lines.shape.frames);
        rows.iter_mut().for_each(|row| row.resize(frames, 1.0));
        vectorised(
            #[inline(always)]
            || {
                let [gap, depth, variance, disagreement, bend] = rows;
                bridge_variance(self.lines.weights(column), gap, depth);
                if let Some(depths) = hints.depths.chunks_exact(frames).nth(column) {
                    depth
                        .iter_mut()
                        .zip(depths)
                        .for_each(|(feature, &depth)| *feature = f32::from(depth.max(1)));
                } else {
                    depth.fill(1.0);
                }
                variance.fill(hints.residual_variances.get(column).copied().unwrap_or(1.0));
                with_dims!(tracks.shape.dims, D => {
                    let track = &tracks.values.column(column).as_chunks::<D>().0[..frames];
                    let other = hints.rough_fill.as_deref().unwrap_or(&self.lines.values).column(column).as_chunks::<D>().0;
                    for ((feature, own), other) in disagreement.iter_mut().zip(track).zip(other) {
                        *feature = length::<T, D>(std::array::from_fn(|axis| own[axis] - other[axis]));
                    }
                    bend.fill(0.0);
                    for (feature, three) in bend.iter_mut().skip(1).zip(track.windows(3)) {
                        *feature = length::<T, D>(std::array::from_fn(|axis| {
                            (three[0][axis] - three[1][axis]) + (three[2][axis] - three[1][axis])
                        }));
                    }
                });
                for row in [disagreement, bend] {
                    // A single value passes through zero by chance, so each leans on the mean.
                    let floor = 0.5 * sum_terms(row, row, |it, _| it) as f32 / frames as f32
                        + T::epsilon().as_f64() as f32;
                    row.iter_mut().for_each(|feature| *feature += floor);
                }
                for row in rows {
                    row.iter_mut().for_each(|feature| *feature = log2(*feature));
                }
            },
        );
    }

    /// Lists for each frame whether `column` is missing there, and `is_placed` or not.
    pub fn missing(&self, column: usize, is_placed: bool, out: &mut Vec<bool>) {
        let (Estimate { placed, hints, .. }, weights) = (self.estimate, self.lines.weights(column));
        out.clear();
        match placed.chunks_exact(weights.len()).nth(column).filter(|_| !hints.is_temporal) {
            Some(placed) => out.extend(weights.iter().zip(placed).map(|(weight, placed)| {
                !weight.is_observed() & (placed.is_observed() == is_placed)
            })),
            None if hints.is_temporal == is_placed => {}
            None => out.extend(weights.iter().map(|weight| !weight.is_observed())),
        }
    }

    /// An entry that is not rests on time alone, which makes its error of another kind.
    #[inline(always)]
    pub fn is_placed(&self, column: usize, frame: usize) -> bool {
        !self.estimate.hints.is_temporal
            && self
                .estimate
                .placed
                .get(column * self.lines.shape.frames + frame)
                .is_none_or(|placed| placed.is_observed())
    }
}

#[inline(always)]
fn length<T: Scalar, const D: usize>(vector: [T; D]) -> f32 {
    vector.iter().map(|value| (value.as_f64() as f32).powi(2)).sum::<f32>().sqrt()
}

/// The variance of a random walk pinned at the observations: ab/(a + b), for a and b frames from them.
#[inline(always)]
fn bridge_variance(weights: &[Weight], out: &mut [f32], scratch: &mut [f32]) {
    let (frames, mut last) = (weights.len() as i64, [-4 * weights.len() as i64; 2]);
    let (ends, sides) =
        (weights.iter().zip(weights.iter().rev()), out.iter_mut().zip(scratch.iter_mut().rev()));
    for ((step, (early, late)), (since, until)) in (1..=frames).zip(ends).zip(sides) {
        last[0] = select_unpredictable(early.is_observed(), step, last[0]);
        last[1] = select_unpredictable(late.is_observed(), step, last[1]);
        (*since, *until) = ((step - last[0]) as f32, (step - last[1]) as f32);
    }
    for (out, &until) in out.iter_mut().zip(&*scratch) {
        *out = (*out * until + 0.5) / (*out + until + 1.0);
    }
}

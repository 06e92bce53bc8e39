//! The X-step: X = SVT(Y − Z/ρ).

use rayon::prelude::*;

use super::block::Block;
use super::schedule::Step;
use crate::linalg::panel::Panel;
use crate::linalg::simd::{sum_pairs, vectorised};
use crate::linalg::svt::Shrunk;
use crate::{Result, Scalar};

/// Values that one task handles.
pub(super) const CHUNK: usize = 1 << 15;

/// X, as a matrix and a value to add along each of its rows.
#[derive(Default)]
pub(super) struct LowRank<T> {
    pub centred: Panel<T>,
    pub means: Vec<T>,
}

impl<T: Scalar> Block<T> {
    /// Writes X. Unless the model is literal, each frame's centroid is left out of the nuclear
    /// norm.
    pub fn shrink(&mut self, step: &Step, x: &mut LowRank<T>) -> Result<Shrunk> {
        let (stride, rescale) = (self.estimate.stride(), T::of(step.rescale));
        x.means = match step.centre {
            true => row_means(&self.estimate, Some((&self.dual, rescale))),
            false => vec![T::zero(); stride],
        };
        x.centred.reshape(self.estimate.rows(), self.estimate.columns());
        let (size, means) = (CHUNK.next_multiple_of(stride), &x.means);
        let inputs =
            self.estimate.values().par_chunks(size).zip(self.dual.values().par_chunks(size));
        let squares =
            x.centred.values_mut().par_chunks_mut(size).zip(inputs).map(|(out, (y, dual))| {
                vectorised(
                    #[inline(always)]
                    || {
                        for (out, (y, dual)) in
                            out.chunks_mut(stride).zip(y.chunks(stride).zip(dual.chunks(stride)))
                        {
                            for ((out, &mean), (&y, &dual)) in
                                out.iter_mut().zip(means).zip(y.iter().zip(dual))
                            {
                                *out = y - mean - rescale * dual;
                            }
                        }
                        sum_pairs(out, out, |a, b| a * b).as_f64()
                    },
                )
            });
        let norm = squares.collect::<Vec<_>>().iter().sum::<f64>().sqrt();
        if step.threshold == 0.0 || norm == 0.0 {
            return Ok(Shrunk { values: Vec::new(), settled: true });
        }
        self.svt.track(x.centred.as_mut(), norm, step.threshold)
    }
}

/// The mean of each padded row of `matrix`, less that of `factor` times another.
pub(super) fn row_means<T: Scalar>(matrix: &Panel<T>, less: Option<(&Panel<T>, T)>) -> Vec<T> {
    let (other, factor) = less.unwrap_or((matrix, T::zero()));
    let stride = matrix.stride();
    let size = CHUNK.next_multiple_of(stride).max(stride * matrix.columns().div_ceil(4).min(64));
    let chunks = matrix.values().par_chunks(size).zip(other.values().par_chunks(size));
    let partial_sums = chunks.map(|(values, others)| {
        let mut sums = vec![T::zero(); stride];
        vectorised(
            #[inline(always)]
            || {
                for (values, others) in values.chunks(stride).zip(others.chunks(stride)) {
                    for (sum, (&value, &other)) in sums.iter_mut().zip(values.iter().zip(others)) {
                        *sum += value - factor * other;
                    }
                }
            },
        );
        sums
    });
    let mut totals = vec![0.0; stride];
    for sums in partial_sums.collect::<Vec<_>>() {
        totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum.as_f64());
    }
    totals.iter().map(|total| T::of(total / matrix.columns() as f64)).collect()
}

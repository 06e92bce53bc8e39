//! The X-step, (14): X = SVT(Y − U, τ/ρ).

use rayon::prelude::*;

use super::block::Block;
use super::equations::Equations;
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

/// Writes X. Unless the model is literal, each frame's centroid is left out of the nuclear
/// norm.
pub(super) fn update_x<T: Scalar>(
    block: &mut Block<T>,
    step: &Step,
    x: &mut LowRank<T>,
) -> Result<Shrunk> {
    let (stride, equations) = (block.estimate.stride(), Equations::new(step));
    x.means = match step.centre {
        true => block.estimate.row_means(Some((&block.dual, T::of(step.rescale)))),
        false => vec![T::zero(); stride],
    };
    x.centred.reshape(block.estimate.rows(), block.estimate.columns());
    let (size, means) = (CHUNK.next_multiple_of(stride), &x.means);
    let inputs = block.estimate.values().par_chunks(size).zip(block.dual.values().par_chunks(size));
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
                            *out = equations.thresholded(y - mean, equations.dual(dual));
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
    block.svt.track(x.centred.as_mut(), norm, step.threshold)
}

//! The visual error, which also counts damage to a surface's smoothness.

use rayon::prelude::*;
use sprs::CsMat;

use super::comparison::NO_EXTENT;
use super::{Comparison, ratio};
use crate::error::check_size;
use crate::graph::{Graph, Laplacian};
use crate::scalar::precompiled;
use crate::shape::with_dims;
use crate::{Result, Scalar, Sequence, Shape};

/// The normalised mean square visual error, (‖X − M‖² + ‖L(X − M)‖²) / (2‖M − E(M)‖²), where L is
/// the [random-walk Laplacian](Laplacian::RandomWalk) of `graph`. A rough result scores worse
/// than a smooth one at the same distance.
///
/// The papers give no formula. This one follows the measure's description, so its values need not
/// match theirs.
///
/// # Errors
/// As [`kg_error`](super::kg_error), and if `graph` does not have one vertex for each point.
pub fn nmsve<T: Scalar>(truth: &Sequence<T>, result: &Sequence<T>, graph: &Graph) -> Result<f64> {
    precompiled!(T, |truth: &Sequence<T>, result: &Sequence<T>, graph: &Graph| -> Result<f64> {
        let errors = visual_errors(truth, result, graph)?;
        Ok(errors.iter().map(|error| error.as_f64()).sum::<f64>() / errors.len() as f64)
    })
}

/// A `(frames, points)` array of each point's visual error. Its mean is the [`nmsve`].
///
/// # Errors
/// As [`nmsve`].
pub fn visual_errors<T: Scalar>(
    truth: &Sequence<T>,
    result: &Sequence<T>,
    graph: &Graph,
) -> Result<Vec<T>> {
    precompiled!(T, |truth: &Sequence<T>, result: &Sequence<T>, graph: &Graph| -> Result<Vec<T>> {
        let Shape { frames, points, dims } = truth.shape();
        check_size("vertices of the graph", points, graph.vertex_count())?;
        let spread = Comparison::of_complete(truth, result)?.spread();
        let weight = ratio((frames * points) as f64, 2.0 * spread, "the NMSVE", NO_EXTENT)?;
        let laplacian = graph.laplacian(Laplacian::RandomWalk);
        let mut errors = vec![T::zero(); frames * points];
        errors.par_chunks_mut(points).enumerate().for_each(|(frame, errors)| {
            let pairs = result.frame(frame).iter().zip(truth.frame(frame));
            let offsets: Vec<f64> = pairs.map(|(x, m)| x.as_f64() - m.as_f64()).collect();
            with_dims!(dims, D => of_frame::<T, D>(&offsets, &laplacian, weight, errors));
        });
        Ok(errors)
    })
}

/// Sets each of `errors` to `weight` times the squared lengths of its offset and of that offset's Laplacian.
fn of_frame<T: Scalar, const D: usize>(
    offsets: &[f64],
    laplacian: &CsMat<f64>,
    weight: f64,
    errors: &mut [T],
) {
    let offsets = offsets.as_chunks::<D>().0;
    for ((error, offset), row) in errors.iter_mut().zip(offsets).zip(laplacian.outer_iterator()) {
        let detail = row.iter().fold([0.0; D], |sum, (other, entry)| {
            std::array::from_fn(|axis| sum[axis] + entry * offsets[other][axis])
        });
        *error = T::of(weight * offset.iter().chain(&detail).map(|x| x * x).sum::<f64>());
    }
}

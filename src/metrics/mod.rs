//! How far a result lies from the truth.
//!
//! Below, M is the truth, X the result, and E(M) holds each frame's centroid in place of its
//! points. [`kg_error`], [`nmse`] and [`nmsve`] refuse a sequence with a missing point, because a
//! score over fewer points would flatter it. A [`Comparison`] scores the points that both
//! sequences have and counts the rest.
//!
//! ```
//! use pointfill::metrics::{self, Comparison};
//! use pointfill::{Sequence, Shape};
//!
//! let truth = Sequence::new(vec![-3.0, 3.0, -4.0, 4.0], Shape::new(2, 2, 1))?;
//! let mut result = Sequence::new(vec![-3.0, 3.5, -4.0, 4.5], truth.shape())?;
//! assert!((metrics::kg_error(&truth, &result)? - 10.0).abs() < 1e-12);
//!
//! result.point_mut(0, 0).fill(f64::NAN);
//! assert!(metrics::kg_error(&truth, &result).is_err());
//! let comparison = Comparison::new(&truth, &result)?;
//! assert_eq!((comparison.missing(), comparison.max_distance()), (1, 0.5));
//! # Ok::<(), pointfill::Error>(())
//! ```

mod comparison;
#[cfg(test)]
mod tests;
mod visual;

use rayon::prelude::*;
use sprs::CsMat;

pub use comparison::Comparison;
pub use visual::{nmsve, visual_errors};

use crate::error::{check_shape, check_size};
use crate::linalg::statistics::squared_distance;
use crate::scalar::precompiled;
use crate::{Error, Result, Scalar, Sequence};

const TRUTH: &str = "the truth";
const RESULT: &str = "the result";

/// The error of Karni and Gotsman, 100·‖X − M‖ / ‖M − E(M)‖: a percentage of the cloud's radius.
///
/// # Errors
/// If the shapes differ, a point is missing, or each frame of the truth is a single position.
pub fn kg_error<T: Scalar>(truth: &Sequence<T>, result: &Sequence<T>) -> Result<f64> {
    Comparison::of_complete(truth, result)?.kg_error()
}

/// The papers' NMSE, ‖X − M‖ / ‖M‖. Despite its name it is not squared.
///
/// # Errors
/// If the shapes differ, a point is missing, or the truth is all zero.
pub fn nmse<T: Scalar>(truth: &Sequence<T>, result: &Sequence<T>) -> Result<f64> {
    Comparison::of_complete(truth, result)?.nmse()
}

/// A `(frames, points)` array of each point's distance from its true position. It is NaN where
/// either sequence lacks the point.
///
/// # Errors
/// If the shapes differ.
pub fn distances<T: Scalar>(truth: &Sequence<T>, result: &Sequence<T>) -> Result<Vec<T>> {
    precompiled!(T, |truth: &Sequence<T>, result: &Sequence<T>| -> Result<Vec<T>> {
        check_shape(RESULT, truth.shape(), result.shape())?;
        let dims = truth.shape().dims;
        let pairs =
            truth.values().par_chunks_exact(dims).zip(result.values().par_chunks_exact(dims));
        Ok(pairs.map(|(a, b)| T::of(squared_distance(a, b).sqrt())).collect())
    })
}

/// The error of an estimated Laplacian, ‖L̃ − L‖² / ‖L‖².
///
/// # Errors
/// If the sizes differ, an entry is not finite, or the true Laplacian is zero.
pub fn laplacian_nmse(truth: &CsMat<f64>, estimate: &CsMat<f64>) -> Result<f64> {
    check_size("rows of the estimated Laplacian", truth.rows(), estimate.rows())?;
    check_size("columns of the estimated Laplacian", truth.cols(), estimate.cols())?;
    let energy = |matrix: &CsMat<f64>| matrix.data().iter().map(|value| value * value).sum();
    ratio(
        energy(&(estimate - truth)),
        energy(truth),
        "the Laplacian's NMSE",
        "the true one is zero",
    )
}

/// `error / size`, or why `metric` has no value.
fn ratio(error: f64, size: f64, metric: &'static str, if_zero: &'static str) -> Result<f64> {
    if size == 0.0 {
        Err(Error::Undefined { metric, reason: if_zero })
    } else if size.is_finite() && (error / size).is_finite() {
        Ok(error / size)
    } else {
        Err(Error::Numerical(metric))
    }
}

//! A matrix seen through a few orthonormal directions: the state of every thresholding method.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rand::RngExt;
use rayon::prelude::*;

use super::factor::{cast, orthonormalise, spectrum_by_gram};
use crate::linalg::dense::multiply;
use crate::{Result, Scalar};

/// A ≈ Q·B with B = QᵀA, and the singular values and left vectors W of B. Those of A are
/// approximately the same values and Q·W.
#[derive(Debug, Clone)]
pub(super) struct Projection<T> {
    /// Q.
    basis: Mat<f64>,
    /// B.
    coefficients: Mat<T>,
    /// W.
    rotation: Mat<f64>,
    pub values: Vec<f64>,
    /// How many of the directions have been multiplied by A. The rest are still random.
    informed: usize,
}

impl<T: Scalar> Projection<T> {
    pub fn empty(wide: MatRef<'_, T>) -> Self {
        Self::onto_singular(wide, Mat::zeros(wide.nrows(), 0).as_ref(), &[])
    }

    /// Onto known singular vectors.
    pub fn onto_singular(wide: MatRef<'_, T>, vectors: MatRef<'_, f64>, values: &[f64]) -> Self {
        Self {
            basis: vectors.to_owned(),
            coefficients: product(cast::<f64, T>(vectors.transpose()).as_ref(), wide),
            rotation: Mat::identity(values.len(), values.len()),
            values: values.to_vec(),
            informed: values.len(),
        }
    }

    /// Onto the directions of `kept` and `width` new ones: `images`, then random vectors.
    pub fn onto_span(
        wide: MatRef<'_, T>,
        kept: Option<Self>,
        images: Mat<f64>,
        width: usize,
        resolution: f64,
        random: &mut impl RngExt,
    ) -> Result<Self> {
        let kept = kept.unwrap_or_else(|| Self::empty(wide));
        let (old, rows) = (kept.values.len(), wide.nrows());
        let noise = Mat::from_fn(rows, width - images.ncols(), |_, _| random.random::<f64>() - 0.5);
        let added = orthonormalise(faer::concat![[kept.basis, images, noise]], old);
        let mut coefficients = product(cast::<f64, T>(added.transpose()).as_ref(), wide);
        if old > 0 {
            coefficients = faer::concat![[kept.coefficients], [coefficients]];
        }
        let (values, rotation) = spectrum_by_gram(coefficients.as_ref(), resolution)?;
        let basis = faer::concat![[kept.basis, added]];
        Ok(Self { basis, coefficients, rotation, values, informed: images.ncols() })
    }

    pub fn fits(&self, wide: MatRef<'_, T>) -> bool {
        (self.basis.nrows(), self.coefficients.ncols()) == wide.shape()
    }

    pub fn rank(&self, threshold: f64) -> usize {
        self.values.partition_point(|&value| value > threshold)
    }

    /// Whether the directions reach past the last singular value above `threshold`.
    pub fn spans(&self, threshold: f64) -> bool {
        self.rank(threshold) + 2 <= self.informed || self.values.len() == self.basis.nrows()
    }

    /// σ·A·v for up to `count` leading right singular vectors v.
    pub fn images(&self, wide: MatRef<'_, T>, count: usize) -> Mat<f64> {
        let rotation = self.rotation.subcols(0, count.min(self.values.len()));
        // Rotating first pays when it leaves far fewer vectors to multiply.
        if 2 * rotation.ncols() <= rotation.nrows() {
            let turn = cast::<f64, T>(rotation.transpose());
            let right = product(turn.as_ref(), self.coefficients.as_ref());
            cast(product(wide, right.transpose()).as_ref())
        } else {
            let unturned = product(wide, self.coefficients.transpose());
            product(cast::<T, f64>(unturned.as_ref()).as_ref(), rotation)
        }
    }

    /// An estimate of the error of the thresholded matrix, from the residuals A·v − σ·u.
    pub fn error(&self, images: MatRef<'_, f64>, threshold: f64) -> f64 {
        if self.values.len() == self.basis.nrows() {
            return 0.0;
        }
        if !self.spans(threshold) {
            return f64::INFINITY;
        }
        let checked = images.ncols().min(self.rank(threshold) + 2);
        let left = product(self.basis.as_ref(), self.rotation.subcols(0, checked));
        let error_of = |(i, &value): (usize, &f64)| {
            let divisor = value.max(threshold).max(f64::MIN_POSITIVE);
            let residual = (images.col(i) - left.col(i) * (value * value)).norm_l2() / divisor;
            // A value below the threshold matters only if its residual could lift it above.
            residual.min(value + 10.0 * residual - threshold).max(0.0).powi(2)
        };
        self.values[..checked].iter().enumerate().map(error_of).sum::<f64>().sqrt()
    }

    /// Writes the thresholded matrix, Q·W·max(1 − t/Σ, 0)·Wᵀ·B.
    pub fn write_shrunk(&self, out: MatMut<'_, T>, threshold: f64) {
        let shrinker = shrinker(self.rotation.as_ref(), &self.values, threshold);
        let left = cast::<f64, T>(product(self.basis.as_ref(), shrinker.as_ref()).as_ref());
        multiply(out, left.as_ref(), self.coefficients.as_ref());
    }
}

/// U·max(1 − t/Σ, 0)·Uᵀ, which thresholds a matrix with the left singular vectors U.
pub(super) fn shrinker(vectors: MatRef<'_, f64>, values: &[f64], threshold: f64) -> Mat<f64> {
    let kept = vectors.subcols(0, values.partition_point(|&value| value > threshold));
    let mut scaled = kept.to_owned();
    for (mut column, value) in scaled.col_iter_mut().zip(values) {
        column *= 1.0 - threshold / value;
    }
    product(scaled.as_ref(), kept.transpose())
}

/// `wide = square · wide`, a few columns at a time.
pub(super) fn multiply_in_place<T: Scalar>(square: Mat<f64>, wide: MatMut<'_, T>) {
    let square = cast::<f64, T>(square.as_ref());
    let width = wide.ncols().div_ceil(2 * rayon::current_num_threads()).clamp(64, 1024);
    wide.par_col_chunks_mut(width).for_each(|chunk| {
        // The copy keeps the layout of the original, which may be a transpose.
        let across = chunk.row_stride() != 1;
        let copy = if across { chunk.as_ref().transpose() } else { chunk.as_ref() }.to_owned();
        let copy = if across { copy.transpose() } else { copy.as_ref() };
        matmul(chunk, Accum::Replace, &square, copy, T::one(), Par::Seq);
    });
}

fn product<T: Scalar>(left: MatRef<'_, T>, right: MatRef<'_, T>) -> Mat<T> {
    let mut out = Mat::zeros(left.nrows(), right.ncols());
    multiply(out.as_mut(), left, right);
    out
}

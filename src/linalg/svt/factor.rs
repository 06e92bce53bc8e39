//! The direct factorisations behind thresholding. Each takes a matrix with no more rows than
//! columns, and gives its singular values, largest first, with its left singular vectors.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_left_in_place_scratch as reflect_scratch,
    apply_block_householder_sequence_on_the_left_in_place_with_conj as reflect,
};
use faer::linalg::qr::no_pivoting::factor::{
    qr_in_place, qr_in_place_scratch, recommended_block_size,
};
use faer::linalg::svd::{ComputeSvdVectors, svd, svd_scratch};
use faer::{Conj, Mat, MatRef, Par};
use rayon::prelude::*;

use crate::linalg::dense::{gram, symmetric_eigen};
use crate::{Error, Result, Scalar};

/// Columns that are converted to `f64` at a time.
const CHUNK: usize = 1024;

pub(crate) fn cast<T: Scalar, U: Scalar>(matrix: MatRef<'_, T>) -> Mat<U> {
    faer::zip!(matrix).map(|faer::unzip!(value)| U::of(value.as_f64()))
}

pub(super) fn spectrum_by_svd<T: Scalar>(wide: MatRef<'_, T>) -> Result<(Vec<f64>, Mat<f64>)> {
    let (size, par) = (wide.nrows(), Par::Seq);
    let (mut values, mut vectors) = (Diag::zeros(size), Mat::zeros(size, size));
    let (left, right) = (ComputeSvdVectors::Thin, ComputeSvdVectors::No);
    let scratch = svd_scratch::<f64>(size, wide.ncols(), left, right, par, Default::default());
    svd(
        cast::<T, f64>(wide).as_ref(),
        values.as_mut(),
        Some(vectors.as_mut()),
        None,
        par,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .map_err(|_| Error::Numerical("a singular value decomposition"))?;
    Ok((values.column_vector().iter().copied().collect(), vectors))
}

/// Singular values down to `resolution` times the matrix's norm must come out right. Squaring
/// halves the digits, so a fine resolution takes the Gram matrix in `f64`.
pub(crate) fn spectrum_by_gram<T: Scalar>(
    wide: MatRef<'_, T>,
    resolution: f64,
) -> Result<(Vec<f64>, Mat<f64>)> {
    let precise = size_of::<T>() == size_of::<f64>() || resolution > 3e-3;
    let lower = if precise { gram(wide) } else { gram_in_f64(wide) };
    let (squares, vectors) = symmetric_eigen(lower.as_ref())?;
    Ok((squares.iter().map(|square| square.max(0.0).sqrt()).collect(), vectors))
}

fn gram_in_f64<T: Scalar>(wide: MatRef<'_, T>) -> Mat<f64> {
    let zeros = || Mat::zeros(wide.nrows(), wide.nrows());
    let parts = rayon::current_num_threads().min(wide.ncols().div_ceil(CHUNK));
    let sum_part = |part: MatRef<'_, T>| {
        (0..part.ncols()).step_by(CHUNK).fold(zeros(), |sum, first| {
            let chunk = part.subcols(first, CHUNK.min(part.ncols() - first));
            sum + gram(cast::<T, f64>(chunk).as_ref())
        })
    };
    let sums: Vec<Mat<f64>> = wide.par_col_partition(parts).map(sum_part).collect();
    sums.into_iter().fold(zeros(), |total, sum| total + sum)
}

/// Columns `skip..` of Q in the QR factorisation of a tall matrix. They are orthonormal even if
/// the matrix's are dependent.
pub(super) fn orthonormalise(mut tall: Mat<f64>, skip: usize) -> Mat<f64> {
    // faer drops columns that are small beside the others.
    for mut column in tall.col_iter_mut() {
        column /= column.norm_l2().max(f64::MIN_POSITIVE);
    }
    let ((rows, columns), par) = (tall.shape(), Par::Seq);
    let block = recommended_block_size::<f64>(rows, columns);
    let mut factors = Mat::zeros(block, columns);
    let scratch = qr_in_place_scratch::<f64>(rows, columns, block, par, Default::default())
        .or(reflect_scratch::<f64>(rows, block, columns));
    let mut scratch = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut scratch);
    qr_in_place(tall.as_mut(), factors.as_mut(), par, stack, Default::default());
    let mut basis = Mat::from_fn(rows, columns - skip, |i, j| f64::from(i == j + skip));
    reflect(tall.as_ref(), factors.as_ref(), Conj::No, basis.as_mut(), par, stack);
    basis
}

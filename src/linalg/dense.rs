//! Dense products and factorisations, wrapped so that they are safe at any scale and in any pool.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, ColMut, ColRef, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

use crate::{Error, Result, Scalar};

/// Multiplications below which a product is not worth splitting between threads.
const PARALLEL_WORK: usize = 1 << 21;

/// A column of a matrix that is stored by columns.
#[inline(always)]
pub(crate) fn column_slice<T>(column: ColRef<'_, T>) -> &[T] {
    column.try_as_col_major().expect("the column is contiguous").as_slice()
}

#[inline(always)]
pub(crate) fn column_slice_mut<T>(column: ColMut<'_, T>) -> &mut [T] {
    column.try_as_col_major_mut().expect("the column is contiguous").as_slice_mut()
}

/// `out = left · right`. Rayon splits the work and faer stays sequential, because faer's own
/// threads can deadlock inside a parallel loop.
pub(crate) fn multiply<T: Scalar>(out: MatMut<'_, T>, left: MatRef<'_, T>, right: MatRef<'_, T>) {
    let work = out.nrows() * out.ncols() * left.ncols();
    let parts = rayon::current_num_threads().min(work / PARALLEL_WORK);
    if parts < 2 {
        matmul(out, Accum::Replace, left, right, T::one(), Par::Seq);
    } else if out.ncols() >= out.nrows() {
        (out.par_col_partition_mut(parts).zip(right.par_col_partition(parts)))
            .for_each(|(out, right)| matmul(out, Accum::Replace, left, right, T::one(), Par::Seq));
    } else {
        (out.par_row_partition_mut(parts).zip(left.par_row_partition(parts)))
            .for_each(|(out, left)| matmul(out, Accum::Replace, left, right, T::one(), Par::Seq));
    }
}

/// `out = source`.
pub(crate) fn copy<T: Scalar>(out: MatMut<'_, T>, source: MatRef<'_, T>) {
    let width = (1usize << 16).div_ceil(out.nrows());
    let chunks = out.par_col_chunks_mut(width).zip(source.par_col_chunks(width));
    chunks.for_each(|(mut out, source)| out.copy_from(source));
}

/// `out += left · right`, on one thread.
pub(crate) fn add_product<T: Scalar>(
    out: MatMut<'_, T>,
    left: MatRef<'_, T>,
    right: MatRef<'_, T>,
) {
    matmul(out, Accum::Add, left, right, T::one(), Par::Seq);
}

/// [`multiply`] into a new matrix.
pub(crate) fn product<T: Scalar>(left: MatRef<'_, T>, right: MatRef<'_, T>) -> Mat<T> {
    let mut out = Mat::zeros(left.nrows(), right.ncols());
    multiply(out.as_mut(), left, right);
    out
}

/// The lower triangle of `matrix · matrixᵀ`.
pub(crate) fn gram<T: Scalar>(matrix: MatRef<'_, T>) -> Mat<f64> {
    let size = matrix.nrows();
    let parts =
        (size * size * matrix.ncols() / PARALLEL_WORK).clamp(1, rayon::current_num_threads());
    let partial_sums: Vec<Mat<T>> = (matrix.par_col_partition(parts))
        .map(|part| {
            let mut sum = Mat::zeros(size, size);
            let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
            triangular::matmul(
                &mut sum,
                lower,
                Accum::Replace,
                part,
                full,
                part.transpose(),
                full,
                T::one(),
                Par::Seq,
            );
            sum
        })
        .collect();
    let mut total = Mat::zeros(size, size);
    for sum in &partial_sums {
        faer::zip!(&mut total, sum).for_each(|faer::unzip!(total, term)| *total += term.as_f64());
    }
    total
}

/// Eigenvalues, largest first, and eigenvectors of the symmetric matrix with this lower triangle.
pub(crate) fn symmetric_eigen(lower: MatRef<'_, f64>) -> Result<(Vec<f64>, Mat<f64>)> {
    let failure = Error::Numerical("a symmetric eigendecomposition");
    if !lower.is_all_finite() {
        return Err(failure);
    }
    // faer loses accuracy when the entries are far from 1.
    let scale = lower.norm_max().max(f64::MIN_POSITIVE);
    let size = lower.nrows();
    let scaled = Mat::from_fn(size, size, |i, j| lower[(i, j)] / scale);
    let (mut values, mut vectors) = (Diag::zeros(size), Mat::zeros(size, size));
    let scratch = self_adjoint_evd_scratch::<f64>(
        size,
        ComputeEigenvectors::Yes,
        Par::Seq,
        Default::default(),
    );
    let mut scratch = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut scratch);
    self_adjoint_evd(
        scaled.as_ref(),
        values.as_mut(),
        Some(vectors.as_mut()),
        Par::Seq,
        stack,
        Default::default(),
    )
    .map_err(|_| failure)?;
    let values = values.column_vector().iter().rev().map(|value| value * scale).collect();
    Ok((values, vectors.reverse_cols().to_owned()))
}

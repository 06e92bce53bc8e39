//! The graph terms of the Sylvester operator, on the padded columns of a `Panel`.

use std::ops::Range;

use rayon::prelude::*;
use sprs::CsMat;

use super::simd::{Isa, LANES, combine, sum_lanes, vectorised_for};
use crate::Scalar;
use crate::shape::with_dims;

/// Values that one task handles.
const CHUNK: usize = 1 << 13;

/// Compressed rows in the form that the kernels read.
#[derive(Debug, Clone)]
struct Sparse<T> {
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<T>,
}

impl<T: Scalar> Sparse<T> {
    fn new(matrix: &CsMat<f64>, factor: f64) -> Self {
        let matrix = matrix.to_csr();
        Self {
            starts: matrix.proper_indptr().into_owned(),
            columns: matrix.indices().iter().map(|&column| column as u32).collect(),
            values: matrix.data().iter().map(|value| T::of(value * factor)).collect(),
        }
    }

    #[inline(always)]
    fn row(&self, row: usize) -> (&[u32], &[T]) {
        let entries = self.starts[row]..self.starts[row + 1];
        (&self.columns[entries.clone()], &self.values[entries])
    }
}

/// γ·LᵀL as the two factors L and γ·Lᵀ, which together are sparser than their product.
#[derive(Debug, Clone)]
struct Term<T> {
    inner: Sparse<T>,
    outer: Sparse<T>,
    diagonal: Vec<T>,
}

impl<T: Scalar> Term<T> {
    fn new(weight: f64, laplacian: &CsMat<f64>) -> Self {
        let transpose = laplacian.transpose_view().to_csr();
        let entry = |row: sprs::CsVecView<'_, f64>| T::of(weight * row.squared_l2_norm());
        Self {
            inner: Sparse::new(laplacian, 1.0),
            outer: Sparse::new(&transpose, weight),
            diagonal: transpose.outer_iterator().map(entry).collect(),
        }
    }
}

/// Y ↦ γc·Y·LcᵀLc + γr·(LrᵀLr ⊗ I)·Y. Without the second term the rows are independent, so it
/// applies to any band of them.
#[derive(Debug, Clone, Default)]
pub(crate) struct Roughness<T> {
    columns: Option<Term<T>>,
    /// γr·LrᵀLr multiplied out, and the rows that each of its vertices stands for.
    rows: Option<(Sparse<T>, usize)>,
    row_diagonal: Vec<T>,
}

impl<T: Scalar> Roughness<T> {
    pub fn set_columns(&mut self, weight: f64, laplacian: &CsMat<f64>) {
        self.columns = (weight > 0.0).then(|| Term::new(weight, laplacian));
    }

    pub fn set_rows(&mut self, weight: f64, laplacian: &CsMat<f64>, dims: usize) {
        let product = || Sparse::new(&(&laplacian.transpose_view().to_csr() * laplacian), weight);
        self.rows = (weight > 0.0).then(|| (product(), dims));
        let diagonal = Term::new(weight, laplacian).diagonal;
        self.row_diagonal = diagonal.iter().flat_map(|&entry| vec![entry; dims]).collect();
    }

    pub fn is_zero(&self) -> bool {
        self.columns.is_none() && self.rows.is_none()
    }

    pub fn couples_rows(&self) -> bool {
        self.rows.is_some()
    }

    /// Writes one column of the operator's diagonal plus `added`.
    #[inline(always)]
    pub fn diagonal(&self, column: usize, added: &[T], out: &mut [T]) {
        let own = self.columns.as_ref().map_or(T::zero(), |term| term.diagonal[column]);
        out.iter_mut().zip(added).for_each(|(out, &added)| *out = added + own);
        if self.couples_rows() {
            out.iter_mut().zip(&self.row_diagonal).for_each(|(out, &entry)| *out += entry);
        }
    }

    /// Writes the image of `y`, whose columns are `stride` long, plus `diagonal ∘ y`. Returns the
    /// inner product of that with `y`. `between` is work space of the same size.
    pub fn apply(
        &self,
        (y, stride): (&[T], usize),
        diagonal: &[T],
        between: &mut [T],
        out: &mut [T],
        parallel: bool,
    ) -> f64 {
        self.sweep((y, stride), between, out, parallel, |place, between, out| {
            vectorised_for(
                #[inline(always)]
                |isa| {
                    self.write_image(isa, (y, stride), between, place.start, out);
                    add_diagonal(&diagonal[place.clone()], &y[place], out)
                },
            )
        })
    }

    /// Subtracts the image of `y` from `out`.
    pub fn subtract(
        &self,
        (y, stride): (&[T], usize),
        between: &mut [T],
        out: &mut [T],
        parallel: bool,
    ) {
        self.sweep((y, stride), between, out, parallel, |place, between, out| {
            let mut image = vec![T::zero(); out.len()];
            vectorised_for(
                #[inline(always)]
                |isa| {
                    self.write_image(isa, (y, stride), between, place.start, &mut image);
                    out.iter_mut().zip(&image).for_each(|(out, &image)| *out -= image);
                },
            );
            0.0
        });
    }

    /// Writes Y·Lcᵀ to `between`, then sums `finish(place, between, chunk)` over chunks of whole
    /// columns of `out`, in order.
    fn sweep(
        &self,
        (y, stride): (&[T], usize),
        between: &mut [T],
        out: &mut [T],
        parallel: bool,
        finish: impl Fn(Range<usize>, &[T], &mut [T]) -> f64 + Sync,
    ) -> f64 {
        let width = CHUNK.div_ceil(stride);
        let (size, grain) = (width * stride, if parallel { 4 } else { usize::MAX });
        if let Some(term) = &self.columns {
            let chunks = between.par_chunks_mut(size).enumerate().with_min_len(grain);
            chunks.for_each(|(chunk, between)| {
                vectorised_for(
                    #[inline(always)]
                    |isa| {
                        for (column, out) in (chunk * width..).zip(between.chunks_mut(stride)) {
                            combine(isa, out, y, stride, term.inner.row(column));
                        }
                    },
                );
            });
        }
        let chunks = out.par_chunks_mut(size).enumerate().with_min_len(grain);
        let sums =
            chunks.map(|(chunk, out)| finish(chunk * size..chunk * size + out.len(), between, out));
        sums.collect::<Vec<_>>().iter().sum()
    }

    /// Writes the columns of the image that start at value `start`.
    #[inline(always)]
    fn write_image(
        &self,
        isa: Isa,
        (y, stride): (&[T], usize),
        between: &[T],
        start: usize,
        out: &mut [T],
    ) {
        for (column, out) in (start / stride..).zip(out.chunks_mut(stride)) {
            let row = match &self.columns {
                Some(term) => term.outer.row(column),
                None => Default::default(),
            };
            combine(isa, out, between, stride, row);
            if let Some((matrix, dims)) = &self.rows {
                with_dims!(*dims, D => add_along_column::<T, D>(matrix, &y[column * stride..][..stride], out));
            }
        }
    }
}

/// `out += diagonal ∘ y`. Returns the inner product of `out` and `y`.
#[inline(always)]
fn add_diagonal<T: Scalar>(diagonal: &[T], y: &[T], out: &mut [T]) -> f64 {
    let mut sums = [T::zero(); LANES];
    let inputs = diagonal.as_chunks::<LANES>().0.iter().zip(y.as_chunks::<LANES>().0);
    for (out, (&diagonal, &y)) in out.as_chunks_mut::<LANES>().0.iter_mut().zip(inputs) {
        for lane in 0..LANES {
            out[lane] += diagonal[lane] * y[lane];
            sums[lane] += out[lane] * y[lane];
        }
    }
    sum_lanes(sums).as_f64()
}

/// `out += (matrix ⊗ I) · y` for one column.
#[inline(always)]
fn add_along_column<T: Scalar, const D: usize>(matrix: &Sparse<T>, y: &[T], out: &mut [T]) {
    let (y, out) = (y.as_chunks::<D>().0, out.as_chunks_mut::<D>().0);
    for (row, out) in out[..matrix.starts.len() - 1].iter_mut().enumerate() {
        let ((columns, values), mut sum) = (matrix.row(row), *out);
        for (&column, &value) in columns.iter().zip(values) {
            let point = y[column as usize];
            sum = std::array::from_fn(|axis| sum[axis] + value * point[axis]);
        }
        *out = sum;
    }
}

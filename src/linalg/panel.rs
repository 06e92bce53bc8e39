//! The dense matrix that the solvers work on.

use faer::{MatMut, MatRef};
use rayon::prelude::*;

use super::simd::LANES;
use crate::Scalar;

const CACHE_LINE: usize = 64;

/// A column-major matrix whose columns start on a cache line and are padded with zeros to a
/// multiple of [`LANES`], so that kernels need no remainder loop. Unlike `faer::Mat`, it lends out
/// the padding too; whoever writes there must leave zeros.
#[derive(Debug, Default)]
pub(crate) struct Panel<T> {
    storage: Vec<T>,
    start: usize,
    rows: usize,
    columns: usize,
}

impl<T: Scalar> Panel<T> {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        let slack = CACHE_LINE / size_of::<T>();
        let storage = vec![T::zero(); rows.next_multiple_of(LANES) * columns + slack];
        let start = storage.as_ptr().align_offset(CACHE_LINE).min(slack);
        Self { storage, start, rows, columns }
    }

    /// Changes the size of a scratch panel. Its values, the padding too, are then arbitrary.
    pub fn reshape(&mut self, rows: usize, columns: usize) {
        if self.start + rows.next_multiple_of(LANES) * columns > self.storage.len() {
            *self = Self::zeros(rows, columns);
        }
        (self.rows, self.columns) = (rows, columns);
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The padded length of a column.
    #[inline(always)]
    pub fn stride(&self) -> usize {
        self.rows.next_multiple_of(LANES)
    }

    /// Every column with its padding.
    #[inline(always)]
    pub fn values(&self) -> &[T] {
        &self.storage[self.start..][..self.stride() * self.columns]
    }

    #[inline(always)]
    pub fn values_mut(&mut self) -> &mut [T] {
        let len = self.stride() * self.columns;
        &mut self.storage[self.start..][..len]
    }

    /// One column with its padding.
    #[inline(always)]
    pub fn column(&self, column: usize) -> &[T] {
        &self.storage[self.start + column * self.stride()..][..self.stride()]
    }

    #[inline(always)]
    pub fn column_mut(&mut self, column: usize) -> &mut [T] {
        let stride = self.stride();
        &mut self.storage[self.start + column * stride..][..stride]
    }

    pub fn par_columns_mut(&mut self) -> rayon::slice::ChunksMut<'_, T> {
        let stride = self.stride();
        self.values_mut().par_chunks_mut(stride)
    }

    pub fn as_ref(&self) -> MatRef<'_, T> {
        MatRef::from_column_major_slice(self.values(), self.stride(), self.columns)
            .subrows(0, self.rows)
    }

    pub fn as_mut(&mut self) -> MatMut<'_, T> {
        let (rows, columns, stride) = (self.rows, self.columns, self.stride());
        MatMut::from_column_major_slice_mut(self.values_mut(), stride, columns).subrows_mut(0, rows)
    }

    /// The columns listed in `picks`, in that order.
    pub fn select(&self, picks: &[u32]) -> Self {
        let mut selected = Self::zeros(self.rows, picks.len());
        (selected.par_columns_mut().zip(picks))
            .for_each(|(column, &pick)| column.copy_from_slice(self.column(pick as usize)));
        selected
    }
}

impl<T: Scalar> Clone for Panel<T> {
    // Copying the storage as it lies would lose the alignment.
    fn clone(&self) -> Self {
        self.select(&Vec::from_iter(0..self.columns as u32))
    }
}

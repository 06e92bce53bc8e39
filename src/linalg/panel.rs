//! The dense matrix that the solvers work on.

use std::ops::Range;

use faer::{MatMut, MatRef};
use rayon::prelude::*;

use super::simd::{CACHE_LINE, LANES, prefetch, vectorised};
use crate::Scalar;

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
            self.storage = Vec::new();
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

    /// Starts to load some `rows` of `column`, if there is such a column.
    #[inline(always)]
    pub fn prefetch(&self, column: usize, rows: Range<usize>) {
        if column < self.columns {
            prefetch(&self.column(column)[rows]);
        }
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

    /// The mean of each padded row, less that of `factor` times another.
    pub fn row_means(&self, less: Option<(&Self, T)>) -> Vec<T> {
        let (other, factor) = less.unwrap_or((self, T::zero()));
        let stride = self.stride();
        let size = (1usize << 15)
            .next_multiple_of(stride)
            .max(stride * self.columns().div_ceil(4).min(64));
        let chunks = self.values().par_chunks(size).zip(other.values().par_chunks(size));
        let partial_sums = chunks.map(|(values, others)| {
            let mut sums = vec![T::zero(); stride];
            vectorised(
                #[inline(always)]
                || {
                    for (values, others) in values.chunks(stride).zip(others.chunks(stride)) {
                        for (sum, (&value, &other)) in
                            sums.iter_mut().zip(values.iter().zip(others))
                        {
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
        totals.iter().map(|total| T::of(total / self.columns() as f64)).collect()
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

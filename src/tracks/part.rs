//! Where some tracks lie in the input, and the way there and back.

use std::ops::Range;

use faer::MatMut;
use rayon::prelude::*;

use super::matrix::Tracks;
use super::units::Units;
use crate::data::{Mask, Weight};
use crate::graph::Graph;
use crate::linalg::dense::column_slice_mut;
use crate::linalg::panel::Panel;
use crate::linalg::simd::AHEAD;
use crate::linalg::statistics::median;
use crate::shape::with_dims;
use crate::{Observations, Result, Scalar, Sequence, SequenceRef, Shape};

/// Points and frames transposed together, so that both sides of the copy use whole cache lines.
const TILE: [usize; 2] = [32, 16];
/// Points that one task writes back.
const STRETCH: usize = 1024;

/// A run of frames of some of the input's points.
#[derive(Debug, Clone)]
pub(crate) struct Part {
    /// That of the whole input.
    pub whole: Shape,
    pub frames: Range<usize>,
    /// The point of each column.
    pub points: Vec<u32>,
    /// Points that have no column of their own, each with the point that it is a copy of.
    pub copies: Vec<[u32; 2]>,
    /// One for all columns, or one for each point of the input.
    pub units: Vec<Units>,
}

impl Part {
    /// All frames of the listed points.
    pub fn new(whole: Shape, points: Vec<u32>, units: Units) -> Self {
        Self { whole, frames: 0..whole.frames, points, copies: Vec::new(), units: vec![units] }
    }

    pub fn select(&self, columns: &[u32]) -> Self {
        Self {
            points: columns.iter().map(|&column| self.points[column as usize]).collect(),
            ..self.clone()
        }
    }

    #[inline(always)]
    pub fn units(&self, column: usize) -> Units {
        self.units[(self.points[column] as usize).min(self.units.len() - 1)]
    }

    /// The length in the input that 1 stands for in a typical column.
    pub fn typical_scale(&self) -> f64 {
        median(self.units.iter().map(|units| units.scale)).unwrap_or(1.0)
    }

    /// A graph of the input's points, as one of the columns.
    pub fn restrict(&self, graph: &Graph) -> Graph {
        graph.contract(self.points.len(), self.columns().into_iter())
    }

    /// Each point, and the column that stands for it.
    pub fn columns(&self) -> Vec<(u32, u32)> {
        let mut pairs = Vec::from_iter(self.points.iter().copied().zip(0..));
        if !self.copies.is_empty() {
            pairs.sort_unstable();
            let column_of =
                |point| Some(pairs[pairs.binary_search_by_key(&point, |pair| pair.0).ok()?].1);
            let copies = self
                .copies
                .iter()
                .filter_map(|&[copy, original]| Some((copy, column_of(original)?)));
            pairs.extend(Vec::from_iter(copies));
        }
        pairs
    }

    /// The part of `sequence`, with the weights of `mask` or else full ones. Points that have none
    /// or are not finite are missing and zero.
    pub fn gather<T: Scalar>(
        &self,
        sequence: SequenceRef<'_, T>,
        mask: Option<&Mask>,
    ) -> Tracks<T> {
        let shape = Shape::new(self.frames.len(), self.points.len(), sequence.shape().dims);
        let (mut tracks, full) = (Tracks::empty(shape), vec![Weight::FULL; self.whole.points]);
        let stride = tracks.values.stride();
        let values = tracks.values.values_mut().par_chunks_mut(TILE[0] * stride);
        let tiles = values.zip(tracks.weights.par_chunks_mut(TILE[0] * shape.frames));
        tiles.zip(self.points.par_chunks(TILE[0])).enumerate().for_each(|(tile, ((values, weights), points))| {
            let maps = Vec::from_iter((0..points.len()).map(|column| {
                let Units { origin, scale } = self.units(tile * TILE[0] + column);
                (scale.recip(), origin.map(|origin| origin / scale))
            }));
            with_dims!(shape.dims, D => for (row, frame) in self.frames.clone().enumerate() {
                let cloud = sequence.frame(frame).as_chunks::<D>().0;
                let given = mask.map_or(&full[..], |mask| mask.frame(frame));
                for (column, (&point, (shrink, shift))) in points.iter().zip(&maps).enumerate() {
                    let position = cloud[point as usize];
                    let finite = position.iter().fold(true, |all, value| all & value.is_finite());
                    let weight = given[point as usize].keep_if(finite);
                    let scaled: [T; D] = std::array::from_fn(|axis| T::of(position[axis].as_f64() * shrink - shift[axis]));
                    let choices = [[T::zero(); D], scaled];
                    values[column * stride + row * D..][..D].copy_from_slice(&choices[usize::from(weight.is_observed())]);
                    weights[column * shape.frames + row] = weight;
                }
            })
        });
        tracks
    }

    /// The inverse of [`gather`](Self::gather), into the part's frames of a row-major array.
    pub fn scatter<T: Scalar>(&self, values: &Panel<T>, frames: &mut [T]) {
        self.write(values, frames, &|column| self.units(column));
    }

    /// The same for one length for each column and frame.
    pub fn scatter_lengths<T: Scalar>(&self, lengths: &Panel<T>, frames: &mut [T]) {
        self.write(lengths, frames, &|column| Units { origin: [0.0; 3], ..self.units(column) });
    }

    /// `tracks` in the input's units and numbering, with the points of other parts missing.
    pub fn observations<T: Scalar>(&self, tracks: &Tracks<T>) -> Result<Observations<T>> {
        let shape = Shape { frames: self.frames.len(), ..self.whole };
        let (mut values, mut weights) =
            (vec![T::zero(); shape.values()?], vec![Weight::MISSING; shape.frames * shape.points]);
        self.scatter(&tracks.values, &mut values);
        for (point, column) in self.columns() {
            let places = weights[point as usize..].iter_mut().step_by(shape.points);
            places
                .zip(tracks.weights(column as usize))
                .for_each(|(place, &weight)| *place = weight);
        }
        Observations::weighted(Sequence::new(values, shape)?, weights)
    }

    /// The part's frames of a row-major array for the whole input.
    pub fn frames_of<'a, V>(&self, whole: &'a mut [V]) -> &'a mut [V] {
        let width = whole.len() / self.whole.frames;
        &mut whole[self.frames.start * width..self.frames.end * width]
    }

    fn write<T: Scalar>(
        &self,
        values: &Panel<T>,
        out: &mut [T],
        units: &(dyn Fn(usize) -> Units + Sync),
    ) {
        let (dims, mut columns) = (values.rows() / self.frames.len(), self.columns());
        columns.sort_unstable();
        let out =
            MatMut::from_column_major_slice_mut(out, self.whole.points * dims, self.frames.len());
        out.par_col_chunks_mut(TILE[1]).enumerate().for_each(|(tile, frames)| {
            let rows = tile * TILE[1] * dims..(tile * TILE[1] + frames.ncols()) * dims;
            frames.par_row_chunks_mut(STRETCH * dims).enumerate().for_each(|(stretch, frames)| {
                let [start, end] = [stretch, stretch + 1]
                    .map(|it| columns.partition_point(|&(point, _)| (point as usize) < it * STRETCH));
                let mut clouds = Vec::from_iter(frames.col_iter_mut().map(column_slice_mut));
                with_dims!(dims, D => for (place, &(point, column)) in (start..).zip(&columns[start..end]) {
                    columns.get(place + AHEAD).inspect(|next| values.prefetch(next.1 as usize, rows.clone()));
                    let Units { origin, scale } = units(column as usize);
                    let track = values.column(column as usize)[rows.clone()].as_chunks::<D>().0;
                    for (cloud, position) in clouds.iter_mut().zip(track) {
                        cloud.as_chunks_mut::<D>().0[point as usize % STRETCH] =
                            std::array::from_fn(|axis| T::of(position[axis].as_f64() * scale + origin[axis]));
                    }
                })
            });
        });
    }
}

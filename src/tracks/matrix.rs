//! One contiguous trajectory for each point.

use rayon::prelude::*;

use super::splines::fill_linear;
use crate::data::Weight;
use crate::geometry::rigid::{centroid, squared_distance, vector};
use crate::geometry::{Features, KdTree};
use crate::linalg::panel::Panel;
use crate::linalg::statistics::{mean, median};
use crate::shape::with_dims;
use crate::{Result, Scalar, Shape};

/// Frames that are enough to tell the regions of a cloud apart.
const ORDERING_FRAMES: usize = 8;

/// The papers' animation matrix: column `p` holds `x, y, z` of one point, frame after frame.
#[derive(Debug)]
pub(crate) struct Tracks<T> {
    pub shape: Shape,
    pub values: Panel<T>,
    /// By column and frame.
    pub weights: Vec<Weight>,
}

impl<T: Scalar> Clone for Tracks<T> {
    fn clone(&self) -> Self {
        Self { shape: self.shape, values: self.values.clone(), weights: self.weights.clone() }
    }
}

impl<T: Scalar> Tracks<T> {
    /// Zeros, none of them observed.
    pub fn empty(shape: Shape) -> Self {
        let values = Panel::zeros(shape.frames * shape.dims, shape.points);
        Self { shape, values, weights: vec![Weight::MISSING; shape.frames * shape.points] }
    }

    /// One column, without its padding.
    #[inline(always)]
    pub fn track(&self, column: usize) -> &[T] {
        &self.values.column(column)[..self.values.rows()]
    }

    #[inline(always)]
    pub fn weights(&self, column: usize) -> &[Weight] {
        &self.weights[column * self.shape.frames..][..self.shape.frames]
    }

    #[inline(always)]
    pub fn weights_mut(&mut self, column: usize) -> &mut [Weight] {
        &mut self.weights[column * self.shape.frames..][..self.shape.frames]
    }

    #[inline(always)]
    pub fn is_observed(&self, column: usize, frame: usize) -> bool {
        self.weights(column)[frame].is_observed()
    }

    /// The frames in which `column` was observed.
    pub fn observed_frames(
        &self,
        column: usize,
    ) -> impl DoubleEndedIterator<Item = usize> + Clone + '_ {
        (0..self.shape.frames).filter(move |&frame| self.is_observed(column, frame))
    }

    /// The coordinates of one column in one frame.
    #[inline(always)]
    pub fn at(&self, column: usize, frame: usize) -> &[T] {
        &self.values.column(column)[frame * self.shape.dims..][..self.shape.dims]
    }

    #[inline(always)]
    pub fn at_mut(&mut self, column: usize, frame: usize) -> &mut [T] {
        &mut self.values.column_mut(column)[frame * self.shape.dims..][..self.shape.dims]
    }

    /// For each column, its number of observations.
    pub fn counts(&self) -> Vec<usize> {
        count_columns(&self.weights, self.shape.frames)
    }

    /// The root-mean-square distance of a typical frame's observations from their mean.
    pub fn radius(&self) -> f64 {
        let of_frame = |frame: usize| {
            let observed = (0..self.shape.points).filter(|&column| self.is_observed(column, frame));
            let cloud = Vec::from_iter(observed.map(|column| vector(self.at(column, frame))));
            let centre = centroid(&cloud);
            mean(cloud.iter().map(|&point| squared_distance(point, centre))).filter(|&it| it > 0.0)
        };
        let frames = (0..self.shape.frames).step_by(self.shape.frames.div_ceil(ORDERING_FRAMES));
        median(frames.filter_map(of_frame)).map_or(1.0, f64::sqrt)
    }

    pub fn is_nearly_complete(&self) -> bool {
        10 * Weight::count(&self.weights) > 9 * self.weights.len()
    }

    /// The columns listed in `picks`, in that order.
    pub fn select(&self, picks: &[u32]) -> Self {
        let mut weights = Vec::with_capacity(picks.len() * self.shape.frames);
        picks.iter().for_each(|&pick| weights.extend_from_slice(self.weights(pick as usize)));
        Self {
            shape: Shape { points: picks.len(), ..self.shape },
            values: self.values.select(picks),
            weights,
        }
    }

    /// The listed frames of the listed columns.
    pub fn excerpt(&self, frames: &[usize], picks: &[u32]) -> Self {
        let dims = self.shape.dims;
        let runs = Vec::from_iter(frames.chunk_by(|a, b| a + 1 == *b));
        let mut excerpt = Self::empty(Shape::new(frames.len(), picks.len(), dims));
        excerpt.par_columns_mut().zip(picks).for_each(|((track, weights), &pick)| {
            let mut row = 0;
            for run in &runs {
                let source = &self.track(pick as usize)[run[0] * dims..][..run.len() * dims];
                track[row * dims..][..source.len()].copy_from_slice(source);
                weights[row..][..run.len()]
                    .copy_from_slice(&self.weights(pick as usize)[run[0]..][..run.len()]);
                row += run.len();
            }
        });
        excerpt
    }

    /// Each trajectory, without its padding, and its weights.
    pub fn par_columns_mut(
        &mut self,
    ) -> impl IndexedParallelIterator<Item = (&mut [T], &mut [Weight])> {
        let rows = self.values.rows();
        let tracks = self.values.par_columns_mut().map(move |track| &mut track[..rows]);
        tracks.zip(self.weights.par_chunks_mut(self.shape.frames))
    }

    /// The same tracks with straight lines through their gaps.
    pub fn with_lines(mut self) -> Self {
        self.draw_lines();
        self
    }

    pub fn draw_lines(&mut self) {
        self.par_columns_mut().for_each(|(track, weights)| fill_linear(track, weights));
    }

    /// Gives each of two columns the other's position and weight in `frame`.
    pub fn exchange(&mut self, [a, b]: [usize; 2], frame: usize) {
        let (Shape { frames, dims, .. }, stride) = (self.shape, self.values.stride());
        self.weights.swap(a * frames + frame, b * frames + frame);
        for row in frame * dims..(frame + 1) * dims {
            self.values.values_mut().swap(a * stride + row, b * stride + row);
        }
    }

    /// A copy with zeros in its gaps.
    pub fn with_zeros(&self) -> Self {
        let mut copy = Self { weights: self.weights.clone(), ..Self::empty(self.shape) };
        copy.take_from(self, |own, _| own.is_observed());
        copy
    }

    /// Takes the entries of `other` wherever `wanted(own weight, its weight)`.
    pub fn take_from(&mut self, other: &Self, wanted: impl Fn(Weight, Weight) -> bool + Sync) {
        self.par_columns_mut().enumerate().for_each(|(column, (track, weights))| {
            with_dims!(other.shape.dims, D => {
                let offered = other.track(column).as_chunks::<D>().0.iter().zip(other.weights(column));
                for ((own, &weight), (theirs, &their_weight)) in track.as_chunks_mut::<D>().0.iter_mut().zip(&*weights).zip(offered) {
                    *own = *[&*own, theirs][usize::from(wanted(weight, their_weight))];
                }
            })
        });
    }

    /// Replaces the missing entries by those of `guess`, wherever it has them.
    pub fn start_from(&mut self, guess: &Self) {
        self.take_from(guess, |own, theirs| !own.is_observed() & theirs.is_observed());
    }

    /// The columns, with those that move together close in the list. The order follows the geometry
    /// and not the numbering, and so does whatever is drawn or swept along it.
    pub fn spatial_order(&self) -> Result<Vec<u32>> {
        let frames = Vec::from_iter(
            (0..self.shape.frames).step_by(self.shape.frames.div_ceil(ORDERING_FRAMES)),
        );
        let sample = self.excerpt(&frames, &Vec::from_iter(0..self.shape.points as u32));
        Ok(KdTree::of_all(&Features::of_columns(&sample.values, self.shape.dims)?).order().to_vec())
    }
}

/// Not generic, so that its parallel loop is compiled once.
fn count_columns(weights: &[Weight], frames: usize) -> Vec<usize> {
    weights.par_chunks(frames).map(Weight::count).collect()
}

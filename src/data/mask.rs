//! The weights of a whole sequence, and the gaps that they leave.

use std::ops::Range;

use rayon::prelude::*;

use super::view::SequenceRef;
use super::weight::Weight;
use crate::shape::with_dims;
use crate::{Error, Result, Scalar, Shape};

/// A weight for each frame and point. At least one is positive, and all those have finite positions.
#[derive(Debug, Clone)]
pub(crate) struct Mask {
    shape: Shape,
    weights: Vec<Weight>,
    observations: usize,
}

impl Mask {
    /// `weights`, less those of the points with a NaN in any coordinate.
    pub fn new<T: Scalar>(sequence: SequenceRef<'_, T>, mut weights: Vec<Weight>) -> Result<Self> {
        let shape = sequence.shape();
        let mark = |(frame, weights): (usize, &mut [Weight])| {
            with_dims!(shape.dims, D => {
                for (point, weight) in sequence.frame(frame).as_chunks::<D>().0.iter().zip(&mut *weights) {
                    *weight = weight.keep_if(point.iter().fold(true, |all, value| all & !value.is_nan()));
                }
            });
            Weight::count(weights)
        };
        let observations = weights.par_chunks_mut(shape.points).enumerate().map(mark).sum();
        let mask = Self { shape, weights, observations };
        match sequence.find(T::is_infinite, |frame, point| mask.is_observed(frame, point)) {
            Some((frame, point)) => Err(Error::Infinite { frame, point }),
            None if observations == 0 => Err(Error::NothingObserved),
            None => Ok(mask),
        }
    }

    /// Full weight for every point without a NaN.
    pub fn of<T: Scalar>(sequence: SequenceRef<'_, T>) -> Result<Self> {
        Self::new(sequence, vec![Weight::FULL; sequence.shape().frames * sequence.shape().points])
    }

    /// The same without any observation of `points`, unless that leaves none.
    pub fn without(&self, points: &[usize]) -> Option<Self> {
        let mut weights = (!points.is_empty()).then(|| self.weights.clone())?;
        for weights in weights.chunks_mut(self.shape.points) {
            points.iter().for_each(|&point| weights[point] = Weight::MISSING);
        }
        let observations = Weight::count(&weights);
        (observations > 0).then_some(Self { weights, observations, shape: self.shape })
    }

    /// The `(frames, points)` array.
    pub fn weights(&self) -> &[Weight] {
        &self.weights
    }

    #[inline(always)]
    pub fn frame(&self, frame: usize) -> &[Weight] {
        &self.weights[frame * self.shape.points..][..self.shape.points]
    }

    #[inline(always)]
    pub fn is_observed(&self, frame: usize, point: usize) -> bool {
        self.frame(frame)[point].is_observed()
    }

    pub fn known_share(&self) -> f64 {
        self.observations as f64 / self.weights.len() as f64
    }

    /// For each point, its observations within `frames`.
    pub fn counts(&self, frames: Range<usize>) -> Vec<u32> {
        let mut counts = vec![0; self.shape.points];
        for weights in frames.map(|frame| self.frame(frame)) {
            let entries = counts.iter_mut().zip(weights);
            entries.for_each(|(count, weight)| *count += u32::from(weight.is_observed()));
        }
        counts
    }

    /// For each point, the first and the last frame in which it was observed.
    pub fn spans(&self) -> Vec<[u32; 2]> {
        let span = |point| {
            let observed = (0..self.shape.frames).filter(|&frame| self.is_observed(frame, point));
            let mut observed = observed.map(|frame| frame as u32);
            observed
                .next()
                .map_or([u32::MAX, 0], |first| [first, observed.next_back().unwrap_or(first)])
        };
        (0..self.shape.points).into_par_iter().map(span).collect()
    }

    pub fn gaps(&self) -> impl Iterator<Item = Gap> + '_ {
        Gap::all(self.shape, |frame, point| self.is_observed(frame, point))
    }
}

/// A run of frames in which one point is missing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gap {
    /// The point.
    pub point: usize,
    /// The frames.
    pub frames: Range<usize>,
}

impl Gap {
    /// Its pieces between the `cuts`, which rise.
    pub(crate) fn split_at(self, cuts: &[usize]) -> impl Iterator<Item = Self> {
        let Self { point, frames: Range { mut start, end } } = self;
        let inside =
            &cuts[cuts.partition_point(|&it| it <= start)..cuts.partition_point(|&it| it < end)];
        inside
            .iter()
            .copied()
            .chain([end])
            .map(move |end| Self { point, frames: std::mem::replace(&mut start, end)..end })
    }

    /// The gaps of the mask `observed(frame, point)`, in the order in which they end.
    pub(crate) fn all(
        shape: Shape,
        observed: impl Fn(usize, usize) -> bool,
    ) -> impl Iterator<Item = Self> {
        let Shape { frames, points, .. } = shape;
        let mut starts = vec![0; points];
        let entries =
            (0..=frames).flat_map(move |frame| (0..points).map(move |point| (frame, point)));
        entries.filter(move |&(frame, point)| frame == frames || observed(frame, point)).filter_map(
            move |(frame, point)| {
                let start = std::mem::replace(&mut starts[point], frame + 1);
                (start < frame).then_some(Self { point, frames: start..frame })
            },
        )
    }
}

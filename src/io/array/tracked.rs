//! Positions in an array, with the flags or confidences that go with them.

use std::borrow::Cow;
use std::fs::File;
use std::ops::Range;

use rayon::prelude::*;

use super::{Array, Field, Layout, View};
use crate::Scalar;
use crate::io::Result;
use crate::io::description::is_missing;
use crate::io::error::fault;

/// What a number says about whether its point was seen.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(in crate::io) enum Scale {
    /// A flag or a probability that it was.
    Visible,
    /// The same that it was not.
    Hidden,
    /// A confidence on any scale.
    Score,
}

/// Flags or confidences, for each point or for each coordinate.
#[derive(Debug)]
pub(in crate::io) struct Rating {
    pub field: Field,
    pub scale: Scale,
    /// The least confidence that counts as seen. One of 0 never does.
    pub least: f32,
}

impl Rating {
    /// `array`, whose axes are those of the first of `views` that fits.
    pub fn new(array: Array, views: [&View; 2], scale: Scale) -> Result<Self> {
        let fitting = views.into_iter().filter_map(|it| it.beside(&array.layout));
        let mut fitting = fitting.filter(|view| scale != Scale::Score || view.shape.dims == 1);
        let view = fitting.next().ok_or_else(|| {
            let (own, wanted) =
                (array.layout.tuple(), (views[0].shape.frames, views[0].shape.points));
            fault!(Mismatch, "the array has the shape {own}, and needs {wanted:?}")
        })?;
        let least = if scale == Scale::Score { f32::NEG_INFINITY } else { 0.5 };
        Ok(Self { field: Field { array, view }, scale, least })
    }

    /// Whether it has grades, and not just flags.
    pub fn is_graded(&self) -> bool {
        self.scale == Scale::Score
            || (self.field.array.layout.number.is_float() && self.field.view.shape.dims == 1)
    }

    pub fn confidences(&self, frames: Range<usize>) -> Result<Vec<f32>> {
        let mut values = self.field.read::<f32>(frames)?;
        match self.scale {
            // The maximum also makes NaN unseen.
            Scale::Visible => values.iter_mut().for_each(|it| *it = it.max(0.0)),
            Scale::Hidden => values.iter_mut().for_each(|it| *it = (1.0 - *it).max(0.0)),
            Scale::Score => {}
        }
        Ok(values)
    }

    fn is_low(&self, confidence: f32) -> bool {
        (confidence == 0.0) | (confidence < self.least)
    }

    /// Sets the unseen points among `values`, which hold `frames`, to NaN.
    pub fn hide<T: Scalar>(&self, frames: Range<usize>, values: &mut [T]) -> Result<()> {
        let confidences = self.confidences(frames)?;
        let groups = values.par_chunks_exact_mut(values.len() / confidences.len()).zip(confidences);
        groups.filter(|&(_, it)| self.is_low(it)).for_each(|(values, _)| values.fill(T::nan()));
        Ok(())
    }

    /// Changes what contradicts `values` in `stored`, which holds `frames`. A score says nothing
    /// wrong about a point that is NaN.
    fn agree(&self, stored: &mut [f64], frames: Range<usize>, values: &[f64]) -> Result<()> {
        let confidences = self.confidences(frames.clone())?;
        let group = values.len() / confidences.len();
        self.field.update(stored, frames.len(), |entry| {
            let is_lacking = is_missing(&values[entry * group..][..group]);
            let agreeing = match self.scale {
                Scale::Score => (!is_lacking).then_some(self.least.max(1.0).into()),
                scale => Some((is_lacking == (scale == Scale::Hidden)).into()),
            };
            agreeing.filter(|_| self.is_low(confidences[entry]) != is_lacking)
        });
        Ok(())
    }

    /// The whole array, in its own order, as it agrees with `values`.
    pub fn edited(&self, values: &[f64]) -> Result<Vec<f64>> {
        let frames = 0..self.field.view.shape.frames;
        let (_, mut stored) = self.field.stored(frames.clone())?;
        self.agree(&mut stored, frames, values).map(|()| stored)
    }
}

/// Positions, and what their file says of how well they were seen.
#[derive(Debug)]
pub(in crate::io) struct Tracked {
    pub positions: Field,
    /// The first is among the letters of the positions, if those have a confidence.
    pub ratings: Vec<Rating>,
}

impl Tracked {
    pub fn new(positions: Field) -> Self {
        let own = positions.view.confidences().map(|view| Rating {
            field: Field { array: positions.array.clone(), view },
            scale: Scale::Score,
            least: f32::NEG_INFINITY,
        });
        Self { positions, ratings: own.into_iter().collect() }
    }

    /// The rating that serves as the confidence.
    pub fn graded(&self) -> Option<usize> {
        self.ratings.iter().position(Rating::is_graded)
    }

    pub fn read<T: Scalar>(&self, frames: Range<usize>) -> Result<Vec<T>> {
        let mut values = self.positions.read(frames.clone())?;
        self.ratings.iter().try_for_each(|it| it.hide(frames.clone(), &mut values))?;
        Ok(values)
    }

    /// What the array of positions holds for `frames` once it has `values`, in its own order. A
    /// point that was unseen and is still missing keeps the tracker's numbers.
    pub fn edited<'v>(&self, frames: Range<usize>, values: &'v [f64]) -> Result<Cow<'v, [f64]>> {
        if self.positions.is_plain() && (self.ratings.is_empty() || !is_missing(values)) {
            return Ok(values.into());
        }
        let mut unseen = vec![0f32; values.len()];
        self.ratings.iter().try_for_each(|it| it.hide(frames.clone(), &mut unseen))?;
        let (_, mut stored) = self.positions.stored(frames.clone())?;
        let new = |entry: usize| {
            Some(values[entry]).filter(|it| !(it.is_nan() && unseen[entry].is_nan()))
        };
        self.positions.update(&mut stored, frames.len(), new);
        if self.positions.view.confidences().is_some() {
            self.ratings[0].agree(&mut stored, frames, values)?;
        }
        Ok(stored.into())
    }

    /// Writes `values`, from frame `first` on, into a file with the array's layout and a header of `offset` bytes.
    pub fn write(&self, file: &mut File, offset: u64, first: usize, values: &[f64]) -> Result<()> {
        let Field { array, view } = &self.positions;
        let frames = values.len() / (view.shape.points * view.shape.dims);
        let (block, stored) =
            (view.block(frames, array.layout.fortran), self.edited(first..first + frames, values)?);
        let layout = Layout { offset, ..array.layout.clone() };
        let length = if frames == view.shape.frames { stored.len() } else { frames * block.frame };
        let mut runs = stored.chunks(length).enumerate();
        runs.try_for_each(|(run, values)| {
            layout.write(file, self.positions.start(run, first, &block), values)
        })
    }
}

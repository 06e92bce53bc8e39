//! An array seen as a sequence, whatever the order of its axes.

use std::ops::Range;

use rayon::prelude::*;

use super::axes::{Block, View};
use super::{Array, CHUNK};
use crate::Scalar;
use crate::io::{Result, limits};

/// The numbers of an array that make up one sequence.
#[derive(Debug, Clone)]
pub(in crate::io) struct Field {
    pub array: Array,
    pub view: View,
}

impl Field {
    /// Whether the array is stored just as the sequence is.
    pub(super) fn is_plain(&self) -> bool {
        self.view.is_natural() && !self.array.layout.fortran
    }

    /// Some frames, in row-major order.
    pub fn read<T: Scalar>(&self, frames: Range<usize>) -> Result<Vec<T>> {
        const BAND: usize = 16;
        let width = self.view.shape.points * self.view.shape.dims;
        if self.is_plain() {
            return self.array.read(frames.start * width..frames.end * width);
        }
        let (block, stored) = self.stored::<T>(frames.clone())?;
        let mut values = limits::zeros(frames.len() * width)?;
        values.par_chunks_mut(BAND * width).enumerate().for_each(|(band, rows)| {
            for (place, offset) in block.offsets.iter().enumerate() {
                let run = stored[band * BAND * block.frame + offset..].iter().step_by(block.frame);
                rows[place..]
                    .iter_mut()
                    .step_by(width)
                    .zip(run)
                    .for_each(|(cell, &value)| *cell = value);
            }
        });
        Ok(values)
    }

    /// All that the array holds for `frames`, in its own order: a run for each entry of the slower axes.
    pub(super) fn stored<T: Scalar>(&self, frames: Range<usize>) -> Result<(Block, Vec<T>)> {
        let block = self.view.block(frames.len(), self.array.layout.fortran);
        if frames.len() == self.view.shape.frames {
            return self.array.read(0..block.size).map(|stored| (block, stored));
        }
        let (length, mut stored) = (frames.len() * block.frame, limits::zeros(block.size)?);
        let batch = CHUNK.div_ceil(length);
        stored.par_chunks_mut(batch * length).enumerate().try_for_each(|(index, runs)| {
            let starts = (index * batch..).map(|run| self.start(run, frames.start, &block));
            self.array.read_runs(starts.zip(runs.chunks_mut(length)))
        })?;
        Ok((block, stored))
    }

    /// Where `frame` begins in one of those runs.
    pub(super) fn start(&self, run: usize, frame: usize, block: &Block) -> usize {
        (run * self.view.shape.frames + frame) * block.frame
    }

    /// Puts `new(entry)` into `stored`, which holds `frames` frames, where that is `Some`.
    pub(super) fn update(
        &self,
        stored: &mut [f64],
        frames: usize,
        new: impl Fn(usize) -> Option<f64>,
    ) {
        let block = self.view.block(frames, self.array.layout.fortran);
        let places = (0..frames)
            .flat_map(|frame| block.offsets.iter().map(move |it| frame * block.frame + it));
        for (entry, place) in places.enumerate() {
            stored[place] = new(entry).unwrap_or(stored[place]);
        }
    }
}

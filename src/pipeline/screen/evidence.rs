//! What has been learned of the tracks that are under examination.

use std::sync::OnceLock;

use super::links::Links;
use super::steps::{Scales, Steps};
use crate::Scalar;
use crate::tracks::Tracks;
use crate::tracks::neighbours::Neighbours;

/// For each column, what has been asked of it. Links last, and steps until the track changes.
pub(super) struct Memory {
    pub scales: Scales,
    steps: Vec<OnceLock<Box<Steps>>>,
    links: Vec<OnceLock<Box<Links>>>,
}

impl Memory {
    pub fn new(columns: usize, scales: Scales) -> Self {
        let steps = (0..columns).map(|_| OnceLock::new()).collect();
        Self { scales, steps, links: (0..columns).map(|_| OnceLock::new()).collect() }
    }

    pub fn forget_steps(&mut self, column: usize) {
        self.steps[column].take();
    }

    /// None if the links of `column` were never asked for.
    pub fn witnesses(&self, column: usize) -> impl Iterator<Item = usize> + '_ {
        self.links[column].get().into_iter().flat_map(|links| links.witnesses())
    }
}

/// The tracks as they are in one round.
pub(super) struct Evidence<'a, T> {
    pub tracks: &'a Tracks<T>,
    neighbours: Neighbours<'a, T>,
    memory: &'a Memory,
}

impl<'a, T: Scalar> Evidence<'a, T> {
    pub fn new(tracks: &'a Tracks<T>, memory: &'a Memory) -> Self {
        Self { tracks, neighbours: Neighbours::new(tracks), memory }
    }

    pub fn steps(&self, column: usize) -> &Steps {
        let learn = || Box::new(Steps::new(self.tracks, column, self.memory.scales));
        self.memory.steps[column].get_or_init(learn)
    }

    pub fn links(&self, column: usize) -> &Links {
        let Self { tracks, neighbours, memory } = self;
        let learn = || Box::new(Links::new(tracks, neighbours, self.steps(column), memory.scales));
        memory.links[column].get_or_init(learn)
    }
}

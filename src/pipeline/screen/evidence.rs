//! What has been learned of the tracks that are under examination.

use std::sync::OnceLock;

use super::links::Links;
use super::steps::{Scales, Steps};
use crate::Scalar;
use crate::tracks::Tracks;
use crate::tracks::neighbours::Neighbours;

/// The steps and links of each column, computed on first use. Links last, and steps until the track changes.
pub(super) struct Cache {
    pub scales: Scales,
    steps: Vec<OnceLock<Box<Steps>>>,
    links: Vec<OnceLock<Box<Links>>>,
}

impl Cache {
    pub fn new(columns: usize, scales: Scales) -> Self {
        let steps = (0..columns).map(|_| OnceLock::new()).collect();
        Self { scales, steps, links: (0..columns).map(|_| OnceLock::new()).collect() }
    }

    pub fn forget_steps(&mut self, column: usize) {
        self.steps[column].take();
    }

    /// Empty if the links of `column` were never asked for.
    pub fn witnesses(&self, column: usize) -> impl Iterator<Item = usize> + '_ {
        self.links[column].get().into_iter().flat_map(|links| links.witnesses())
    }
}

/// The tracks as they are in one round.
pub(super) struct Evidence<'a, T> {
    pub tracks: &'a Tracks<T>,
    neighbours: Neighbours<'a, T>,
    cache: &'a Cache,
}

impl<'a, T: Scalar> Evidence<'a, T> {
    pub fn new(tracks: &'a Tracks<T>, cache: &'a Cache) -> Self {
        Self { tracks, neighbours: Neighbours::new(tracks), cache }
    }

    pub fn steps(&self, column: usize) -> &Steps {
        let learn = || Box::new(Steps::new(self.tracks, column, self.cache.scales));
        self.cache.steps[column].get_or_init(learn)
    }

    pub fn links(&self, column: usize) -> &Links {
        let Self { tracks, neighbours, cache } = self;
        let learn = || Box::new(Links::new(tracks, neighbours, self.steps(column), cache.scales));
        cache.links[column].get_or_init(learn)
    }
}

//! The points that were beside a lost one, found from observations alone.
//!
//! Trajectories cannot say this before they are filled: straight lines through a long gap make all
//! the points that share it look alike.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::gaps::Kind;
use super::matrix::Tracks;
use super::tuning::{FEW_POINTS, NEIGHBOURS, SEARCHED_ENTRIES};
use crate::Scalar;
use crate::data::Weight;
use crate::geometry::{Features, KdTree};

/// The gaps that a solver does equally well on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Class {
    pub kind: Kind,
    /// Whether most of the point's neighbours are missing with it.
    pub shared: bool,
}

impl Class {
    pub const COUNT: usize = 2 * Kind::COUNT;

    pub fn index(self) -> u8 {
        2 * self.kind.index() as u8 + u8::from(self.shared)
    }

    /// In the order of their indices.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u8).map(|index| Self {
            kind: Kind { length: index / 4, open: index & 2 > 0 },
            shared: index & 1 > 0,
        })
    }
}

/// Searches among the points that were observed in a few evenly spaced key frames.
pub(crate) struct Neighbours<'a, T> {
    tracks: &'a Tracks<T>,
    step: usize,
    keys: Vec<OnceLock<Option<Search>>>,
}

struct Search {
    cloud: Features,
    tree: KdTree,
    observed: Vec<u32>,
}

impl<'a, T: Scalar> Neighbours<'a, T> {
    pub fn new(tracks: &'a Tracks<T>) -> Self {
        let frames = tracks.shape.frames;
        let step = tracks.weights.len().div_ceil(SEARCHED_ENTRIES).min(frames.div_ceil(8));
        Self { tracks, step, keys: (0..frames.div_ceil(step)).map(|_| OnceLock::new()).collect() }
    }

    /// Builds every search now, in parallel, for a caller that will go through them on one thread.
    pub fn prepared(self) -> Self {
        self.keys.par_iter().enumerate().for_each(|(key, search)| {
            search.get_or_init(|| self.search_of(key * self.step));
        });
        self
    }

    /// Up to `count` other columns, nearest first, that were beside `column` when it was observed
    /// at about the time of `frames`.
    pub fn near(&self, column: usize, frames: &Range<usize>, count: usize) -> Vec<usize> {
        let Some(Search { cloud, tree, .. }) = self.search(column, frames) else {
            return Vec::new();
        };
        let nearest = tree.nearest_except(cloud.row(column as u32), count, Some(column as u32));
        nearest.into_iter().map(|(_, other)| other as usize).collect()
    }

    /// All columns that [`near`](Self::near) chooses among.
    pub fn pool(&self, column: usize, frames: &Range<usize>) -> &[u32] {
        self.search(column, frames).map_or(&[], |search| &search.observed)
    }

    /// The class of a gap of `column`, under `weights` for all columns.
    pub fn class(&self, column: usize, gap: &Range<usize>, weights: &[Weight]) -> Class {
        let frames = self.tracks.shape.frames;
        let (kind, middle) = (Kind::of(gap, frames), gap.start + gap.len() / 2);
        // In a large cloud the shortest gaps are too many to search, and time bridges them anyway.
        let near = if kind.length > 0 || self.tracks.shape.points <= FEW_POINTS {
            self.near(column, gap, NEIGHBOURS / 2)
        } else {
            Vec::new()
        };
        let lost = near.iter().filter(|&&other| !weights[other * frames + middle].is_observed());
        Class { kind, shared: !near.is_empty() && 2 * lost.count() >= near.len() }
    }

    /// That of the key frame nearest to `frames` in which `column` was observed, if there is one.
    fn search(&self, column: usize, frames: &Range<usize>) -> Option<&Search> {
        let (before, after) = (frames.start / self.step, frames.end.div_ceil(self.step));
        let outwards =
            (0..self.keys.len()).flat_map(|away| [before.checked_sub(away), Some(after + away)]);
        let is_observed = |&key: &usize| {
            key < self.keys.len() && self.tracks.is_observed(column, key * self.step)
        };
        let key = outwards.flatten().find(is_observed).unwrap_or(before);
        self.keys[key].get_or_init(|| self.search_of(key * self.step)).as_ref()
    }

    fn search_of(&self, frame: usize) -> Option<Search> {
        let (tracks, columns) = (self.tracks, 0..self.tracks.shape.points);
        let observed = columns.clone().filter(|&column| tracks.is_observed(column, frame));
        let observed = Some(Vec::from_iter(observed.map(|column| column as u32)))
            .filter(|it| !it.is_empty())?;
        let cloud = columns.flat_map(|column| tracks.at(column, frame)).map(|value| value.as_f64());
        let cloud = Features::new(cloud.collect(), tracks.shape.dims).ok()?;
        let tree = KdTree::new(&cloud, observed.clone());
        Some(Search { cloud, tree, observed })
    }
}

//! The changes that screening can make, and the record of those that it made.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::Scalar;
use crate::data::Weight;
use crate::tracks::Tracks;

/// Drops a run of one track, or exchanges a run between pairs of tracks.
pub(super) struct Move {
    /// The pair `[a, a]` is a drop.
    pub pairs: Vec<[usize; 2]>,
    pub frames: Range<usize>,
    /// By how much it raises the log likelihood.
    pub profit: f64,
}

impl Move {
    pub fn columns(&self) -> impl Iterator<Item = usize> + '_ {
        self.pairs.as_flattened().iter().copied()
    }

    /// Whether each track would still have an observation.
    pub fn leaves_observations<T: Scalar>(&self, tracks: &Tracks<T>) -> bool {
        let keeps = |own: usize, other: usize| {
            let is_left = |frame| match self.frames.contains(&frame) {
                true => own != other && tracks.is_observed(other, frame),
                false => tracks.is_observed(own, frame),
            };
            (0..tracks.shape.frames).any(is_left)
        };
        self.pairs.iter().all(|&[a, b]| keeps(a, b) && keeps(b, a))
    }
}

/// An observation that is not believed, and the track that it belongs to instead.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Finding {
    pub column: usize,
    pub frame: usize,
    pub owner: Option<usize>,
}

#[derive(Default)]
pub(super) struct Edits {
    dropped: Vec<Finding>,
    /// By column and frame, the column that an exchanged sample came from.
    sources: BTreeMap<(usize, usize), usize>,
}

impl Edits {
    pub fn apply<T: Scalar>(&mut self, Move { pairs, frames, .. }: &Move, tracks: &mut Tracks<T>) {
        for (&[a, b], frame) in
            pairs.iter().flat_map(|pair| frames.clone().map(move |it| (pair, it)))
        {
            let [from_a, from_b] =
                [a, b].map(|it| self.sources.get(&(it, frame)).copied().unwrap_or(it));
            if a != b {
                tracks.exchange([a, b], frame);
                self.sources.extend([((a, frame), from_b), ((b, frame), from_a)]);
            } else if tracks.is_observed(a, frame) {
                tracks.weights_mut(a)[frame] = Weight::MISSING;
                self.dropped.push(Finding { column: from_a, frame, owner: None });
            }
        }
    }

    pub fn findings<T: Scalar>(self, tracks: &Tracks<T>) -> Vec<Finding> {
        let moved = self.sources.into_iter().filter_map(|((owner, frame), column)| {
            let is_moved = owner != column && tracks.is_observed(owner, frame);
            is_moved.then_some(Finding { column, frame, owner: Some(owner) })
        });
        moved.chain(self.dropped).collect()
    }
}

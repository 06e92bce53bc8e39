//! How frames are cut into clusters, and clusters gathered into windows. The cuts depend on the
//! length of the sequence alone, so any number of processes solves the same problem.

use std::ops::Range;

use super::tuning::{WINDOW_FRAMES, WINDOW_MARGIN};
use crate::shape::part;

/// The frames of a sequence that one process deals with.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Share {
    /// The length of the whole sequence.
    pub total: usize,
    /// The frames that it fills.
    pub own: Range<usize>,
    /// Those with their margins.
    pub read: Range<usize>,
}

impl Share {
    pub fn whole(total: usize) -> Self {
        Self { total, own: 0..total, read: 0..total }
    }

    /// Where `frames` of the sequence lie among those that were read.
    pub fn local(&self, frames: &Range<usize>) -> Range<usize> {
        frames.start - self.read.start..frames.end - self.read.start
    }
}

/// A sequence cut evenly into clusters.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Clusters {
    total: usize,
    pub count: usize,
}

/// Consecutive clusters, and the frames from which their graphs are estimated.
pub(crate) struct Window {
    pub clusters: Range<usize>,
    pub frames: Range<usize>,
}

impl Clusters {
    /// Clusters of at most `size` frames.
    pub fn new(total: usize, size: usize) -> Self {
        Self { total, count: total.div_ceil(size.max(1)) }
    }

    pub fn frames(self, cluster: usize) -> Range<usize> {
        part(self.total, self.count, cluster)
    }

    /// The frames of a run of clusters.
    pub fn span(self, clusters: &Range<usize>) -> Range<usize> {
        self.frames(clusters.start).start..self.frames(clusters.end).start
    }

    /// The clusters that start within `frames`.
    pub fn within(self, frames: &Range<usize>) -> Range<usize> {
        let first_from =
            |frame: usize| (frame as u64 * self.count as u64).div_ceil(self.total as u64) as usize;
        first_from(frames.start)..first_from(frames.end)
    }

    /// The windows of `clusters`, each listing only those.
    pub fn windows(self, clusters: Range<usize>) -> impl Iterator<Item = Window> {
        let groups = (self.total / WINDOW_FRAMES).clamp(1, self.count);
        (0..groups).filter_map(move |group| {
            let members = part(self.count, groups, group);
            let Range { start, end } = self.span(&members);
            let frames = start.saturating_sub(WINDOW_MARGIN)..self.total.min(end + WINDOW_MARGIN);
            let clusters = members.start.max(clusters.start)..members.end.min(clusters.end);
            (!clusters.is_empty()).then_some(Window { clusters, frames })
        })
    }
}

//! Tells occlusion from chance, by how likely one observation is to be followed by another.

use std::ops::Range;

use rayon::prelude::*;

use super::tuning::*;
use crate::Scalar;
use crate::data::Weight;
use crate::tracks::Tracks;
use crate::tracks::anchors::anchored_frames;
use crate::tracks::gaps::gaps;

pub(super) struct Losses {
    /// The frames that show enough to carry a point through. The others do not count as time.
    pub frames: Vec<usize>,
    /// For each frame, the number of those before it.
    clock: Vec<usize>,
    /// The mean wait for the next observation, if they all came by chance.
    wait: f64,
    /// The longest gap that chance would then leave in the whole input.
    unlucky: f64,
}

pub(super) struct Survey {
    /// For each point, whether it was observed in one part of the sequence only.
    pub is_confined: Vec<bool>,
    /// The shares of the missing entries that belong to those points, and that lie in long gaps.
    pub confined: f64,
    pub long: f64,
}

impl Losses {
    pub fn of<T: Scalar>(tracks: &Tracks<T>) -> Self {
        let (all, columns) = (0..tracks.shape.frames, 0..tracks.shape.points);
        let is_lit = anchored_frames(tracks, all.clone(), columns.clone(), |usual| DARK * usual);
        let frames = Vec::from_iter(all.filter(|&frame| is_lit[frame]));
        let clock = (0..=is_lit.len()).map(|frame| frames.partition_point(|&lit| lit < frame));
        let (mut observed, mut repeated) = (1.0, 0.5);
        for column in columns.step_by(tracks.weights.len().div_ceil(1 << 17)) {
            for pair in frames.windows(2).filter(|pair| tracks.is_observed(column, pair[0])) {
                observed += 1.0;
                repeated += f64::from(tracks.is_observed(column, pair[1]));
            }
        }
        let wait = -(1.0f64 - repeated / observed).ln().recip();
        Self {
            clock: clock.collect(),
            frames,
            wait,
            unlucky: wait * (tracks.weights.len() as f64).ln(),
        }
    }

    fn duration(&self, gap: &Range<usize>) -> f64 {
        (self.clock[gap.end] - self.clock[gap.start]) as f64
    }

    fn is_open(&self, gap: &Range<usize>) -> bool {
        gap.start == 0 || gap.end + 1 == self.clock.len()
    }

    /// Whether `gap` is a dropout within a run of observations.
    pub fn is_brief(&self, gap: &Range<usize>) -> bool {
        !self.is_open(gap) && self.duration(gap) <= BRIEF_WAITS * self.wait
    }

    pub fn is_long(&self, gap: &Range<usize>) -> bool {
        self.duration(gap) > self.long()
    }

    fn long(&self) -> f64 {
        (LONG_SHARE * self.frames.len() as f64).min(LONG_FRAMES as f64).max(self.unlucky)
    }

    pub fn survey<T: Scalar>(&self, tracks: &Tracks<T>) -> Survey {
        let [at_the_ends, between] =
            CONFINED.map(|share| (share * self.frames.len() as f64).max(self.unlucky));
        let of_point = |weights: &[Weight]| {
            let (mut open, mut inner, mut long) = (0.0, 0.0f64, 0);
            // Under scattered losses no stretch is dark, and the gaps need not be walked.
            let is_dark = |stretch: &[Weight]| !stretch.iter().any(|weight| weight.is_observed());
            if weights.chunks((self.long() as usize / 2).max(1)).any(is_dark) {
                for gap in gaps(weights) {
                    match self.is_open(&gap) {
                        true => open += self.duration(&gap),
                        false => inner = inner.max(self.duration(&gap)),
                    }
                    long += gap.len() * usize::from(self.is_long(&gap));
                }
            }
            (open > at_the_ends || inner > between, long)
        };
        let (is_confined, long): (Vec<bool>, Vec<usize>) =
            tracks.weights.par_chunks(tracks.shape.frames).map(of_point).unzip();
        let unobserved = tracks.counts().into_iter().map(|count| tracks.shape.frames - count);
        let share =
            |entries: usize| entries as f64 / unobserved.clone().sum::<usize>().max(1) as f64;
        let of_confined =
            unobserved.clone().zip(&is_confined).filter(|(_, is_confined)| **is_confined);
        Survey {
            confined: share(of_confined.map(|(count, _)| count).sum()),
            long: share(long.iter().sum()),
            is_confined,
        }
    }
}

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
    elapsed: Vec<usize>,
    /// The mean wait for the next observation, if they all came by chance.
    wait: f64,
    /// The longest gap that chance would then leave in the whole input.
    longest_by_chance: f64,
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
        let is_usable =
            anchored_frames(tracks, all.clone(), columns.clone(), |usual| THIN_FRAME * usual);
        let frames = Vec::from_iter(all.filter(|&frame| is_usable[frame]));
        let elapsed =
            (0..=is_usable.len()).map(|frame| frames.partition_point(|&usable| usable < frame));
        let (mut observed, mut repeated) = (1.0, 0.5);
        for column in columns.step_by(tracks.weights.len().div_ceil(1 << 17)) {
            for pair in frames.windows(2).filter(|pair| tracks.is_observed(column, pair[0])) {
                observed += 1.0;
                repeated += f64::from(tracks.is_observed(column, pair[1]));
            }
        }
        let wait = -(1.0f64 - repeated / observed).ln().recip();
        Self {
            elapsed: elapsed.collect(),
            frames,
            wait,
            longest_by_chance: wait * (tracks.weights.len() as f64).ln(),
        }
    }

    fn duration(&self, gap: &Range<usize>) -> f64 {
        (self.elapsed[gap.end] - self.elapsed[gap.start]) as f64
    }

    fn is_open(&self, gap: &Range<usize>) -> bool {
        gap.start == 0 || gap.end + 1 == self.elapsed.len()
    }

    /// Whether `gap` is a dropout within a run of observations.
    pub fn is_brief(&self, gap: &Range<usize>) -> bool {
        !self.is_open(gap) && self.duration(gap) <= BRIEF_WAITS * self.wait
    }

    fn is_long(&self, gap: &Range<usize>) -> bool {
        self.duration(gap) > self.long()
    }

    fn long(&self) -> f64 {
        (LONG_SHARE * self.frames.len() as f64).min(LONG_FRAMES as f64).max(self.longest_by_chance)
    }

    /// Gives the gaps of `given` that are not long a light weight in `weights`. Both are by point and frame.
    pub fn accept_short_gaps(&self, given: &[Weight], weights: &mut [Weight]) {
        let frames = self.elapsed.len() - 1;
        weights.par_chunks_mut(frames).zip(given.par_chunks(frames)).for_each(
            |(weights, given)| {
                let short = gaps(given).filter(|gap| !self.is_long(gap));
                short.for_each(|gap| weights[gap].fill(Weight::GUESS));
            },
        );
    }

    /// `weights` are by point and frame.
    pub fn survey(&self, weights: &[Weight]) -> Survey {
        let beyond_chance = self.longest_by_chance + CHANCE_WAITS * self.wait;
        let [at_the_ends, between] =
            CONFINED.map(|share| (share * self.frames.len() as f64).max(beyond_chance));
        let of_point = |weights: &[Weight]| {
            let (mut open, mut inner, mut long) = (0.0, 0.0f64, 0);
            // Under scattered losses no stretch is empty, and the gaps need not be walked.
            let is_empty = |stretch: &[Weight]| !stretch.iter().any(|weight| weight.is_observed());
            if weights.chunks((self.long() as usize / 2).max(1)).any(is_empty) {
                for gap in gaps(weights) {
                    match self.is_open(&gap) {
                        true => open += self.duration(&gap),
                        false => inner = inner.max(self.duration(&gap)),
                    }
                    long += gap.len() * usize::from(self.is_long(&gap));
                }
            }
            (open > at_the_ends || inner > between, long, weights.len() - Weight::count(weights))
        };
        let points: Vec<_> = weights.par_chunks(self.elapsed.len() - 1).map(of_point).collect();
        let missing: usize = points.iter().map(|&(.., missing)| missing).sum();
        let share = |entries: usize| entries as f64 / missing.max(1) as f64;
        let confined = points.iter().filter(|&&(is_confined, ..)| is_confined);
        Survey {
            confined: share(confined.map(|&(.., missing)| missing).sum()),
            long: share(points.iter().map(|&(_, long, _)| long).sum()),
            is_confined: points.iter().map(|&(is_confined, ..)| is_confined).collect(),
        }
    }
}

//! Copies of the real gaps, opened where the answer is known.
//!
//! A solver that is good at scattered losses can be hopeless inside a hole, so the test must look
//! like the job. A real gap is opened again along with those of the neighbours that vanished with
//! it: in the same points at another time or, if their tracks are too short for that, in
//! other points.

use std::collections::HashSet;
use std::ops::Range;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64Mcg;

use super::gaps::{GapSummary, Kind, gap_around, gaps};
use super::matrix::Tracks;
use super::neighbours::Neighbours;
use super::tuning::*;
use crate::Scalar;
use crate::data::Weight;

/// Columns, each with a gap. The first is the one that was drawn.
type Region = Vec<(usize, Range<usize>)>;

pub(super) struct Imitator<'a, T> {
    tracks: &'a Tracks<T>,
    summary: &'a GapSummary,
    pub neighbours: Neighbours<'a, T>,
    pub random: Pcg64Mcg,
    /// The weights of the tracks, less what has been hidden.
    pub weights: Vec<Weight>,
    /// For each column, the observations that it still has.
    left: Vec<usize>,
    /// For each frame, the observations that it still has, and the fewest that this draw leaves it.
    shown: Vec<u32>,
    fewest_shown: f64,
    /// Columns and frames, in the order in which they were hidden.
    pub hidden: Vec<(usize, usize)>,
}

impl<'a, T: Scalar> Imitator<'a, T> {
    pub fn new(tracks: &'a Tracks<T>, summary: &'a GapSummary, random: Pcg64Mcg) -> Self {
        let (neighbours, weights) = (Neighbours::new(tracks).prepared(), tracks.weights.clone());
        let left = summary.observations.clone();
        Self {
            tracks,
            summary,
            neighbours,
            random,
            weights,
            left,
            shown: summary.shown.clone(),
            fewest_shown: 0.0,
            hidden: Vec::new(),
        }
    }

    /// Hides one observation, if it is there.
    pub fn single(&mut self) {
        self.fewest_shown = 0.0;
        let column = self.random.random_range(0..self.left.len());
        let frame = self.random.random_range(0..self.tracks.shape.frames);
        self.hide(column, frame, self.majority(column));
    }

    /// Hides as many whole frames as are empty around `frame`.
    pub fn empty_frames(&mut self, frame: usize) {
        let run = gap_around(&self.summary.occupied, frame);
        self.at_another_time(&Vec::from_iter(
            (0..self.left.len()).map(|column| (column, run.clone())),
        ));
    }

    /// Imitates the gap that holds missing entry number `entry` among those of `kind` in `column`.
    /// Returns whether that gap is part of a region with an inside.
    pub fn gap(&mut self, column: usize, kind: usize, mut entry: usize) -> bool {
        let frames = self.tracks.shape.frames;
        let holds = |gap: &Range<usize>| {
            let before = entry;
            entry = entry.saturating_sub(Weight::count(&self.summary.occupied[gap.clone()]));
            before < Weight::count(&self.summary.occupied[gap.clone()])
        };
        let of_kind = |gap: &Range<usize>| Kind::of(gap, frames).index() == kind;
        let Some(gap) = gaps(self.tracks.weights(column)).filter(of_kind).find(holds) else {
            return false;
        };
        let region = self.region(column, &gap);
        let shown = gap.clone().map(|frame| self.summary.shown[frame]).min().unwrap_or(0);
        self.fewest_shown = DARKEST * f64::from(shown);
        let spent = 1.0 - self.left[column] as f64 / self.summary.observations[column] as f64;
        let too_long = gap.len() >= TELLING_GAP.min(frames / 2)
            && spent + gap.len() as f64 / (frames - gap.len()) as f64 > OWN_SHARE;
        match &region[..] {
            _ if too_long && self.in_other_points(&region) => {}
            [_] => self.alone_at_another_time(column, &gap),
            _ => self.at_another_time(&region),
        }
        region.len() > NEIGHBOURS
    }

    /// `gap`, and the like gaps of the points that vanished along with `column`.
    fn region(&mut self, column: usize, gap: &Range<usize>) -> Region {
        let (tracks, points, middle) = (self.tracks, self.left.len(), gap.start + gap.len() / 2);
        let gap_of = |column: usize| (column, gap_around(tracks.weights(column), middle));
        let mut region = vec![(column, gap.clone())];
        if points <= FEW_POINTS && gap.len() >= TELLING_GAP {
            let same = |(other, own): &(usize, Range<usize>)| {
                *other != column
                    && 10 * (own.start.abs_diff(gap.start) + own.end.abs_diff(gap.end)) <= gap.len()
            };
            region.extend((0..points).map(gap_of).filter(same));
            return region;
        }
        let alike = |(_, own): &(usize, Range<usize>)| {
            let shared = own.end.min(gap.end).saturating_sub(own.start.max(gap.start));
            5 * shared >= 3 * (own.len() + gap.len() - shared)
        };
        // Under independent losses some neighbours agree by chance, but seldom half of the rest too.
        let pool = self.neighbours.pool(column, gap);
        let anywhere = (0..2 * NEIGHBOURS)
            .filter_map(|_| pool.choose(&mut self.random))
            .map(|&other| gap_of(other as usize));
        let needed = NEIGHBOURS / 2 + anywhere.filter(alike).count().div_ceil(4);
        let (mut members, mut visited) = (HashSet::from([column]), 0);
        while visited < region.len() && (region.len() as f64) < LARGEST_REGION * points as f64 {
            let near = self.neighbours.near(region[visited].0, &region[visited].1, NEIGHBOURS);
            let near = Vec::from_iter(near.into_iter().map(gap_of).filter(alike));
            if near.len() > needed {
                region.extend(near.into_iter().filter(|&(other, _)| members.insert(other)));
            }
            visited += 1;
        }
        region
    }

    /// Opens another gap in `column` that is about as long as `gap`, counting the gaps that it
    /// swallows. Like `gap`, it lies between observations or else at an end.
    fn alone_at_another_time(&mut self, column: usize, gap: &Range<usize>) {
        let frames = self.tracks.shape.frames;
        let weights = &self.weights[column * frames..][..frames];
        // The gap that hiding the first observation from `start` on would leave.
        let opening = |start: usize| {
            let observation = (start..frames).find(|&frame| weights[frame].is_observed())?;
            let first = observation
                .checked_sub(1)
                .map_or(0, |before| observation - gap_around(weights, before).len());
            let end = (first + gap.len()).clamp(observation + 1, frames);
            Some(first..if end < frames { gap_around(weights, end).end } else { end })
        };
        let chosen = if gap.end == frames {
            opening(0).map(Vec::from_iter)
        } else if gap.start == 0 {
            let last = weights.iter().rposition(|weight| weight.is_observed());
            last.map(|last| Vec::from_iter((last.min(frames - gap.len())..frames).rev()))
        } else {
            let openings =
                (0..PLACEMENTS).filter_map(|_| opening(self.random.random_range(0..frames)));
            let inner = openings.filter(|run| run.start > 0 && run.end < frames);
            inner.min_by_key(|run| run.len()).map(Vec::from_iter)
        };
        chosen
            .into_iter()
            .flatten()
            .for_each(|frame| self.hide(column, frame, self.majority(column)));
    }

    /// Hides `region` at the one of several random times at which most of it shows. One that reaches
    /// an end of the sequence goes to the other end.
    fn at_another_time(&mut self, region: &[(usize, Range<usize>)]) {
        let (frames, lead) = (self.tracks.shape.frames, region[0].1.clone());
        let moved = |gap: &Range<usize>, to: usize| {
            (gap.start + to).saturating_sub(lead.start)
                ..frames.min((gap.end + to).saturating_sub(lead.start))
        };
        let latest = frames - lead.len();
        let times = match lead.start {
            0 => vec![latest],
            start if start == latest => vec![0],
            _ => (0..PLACEMENTS).map(|_| self.random.random_range(0..=latest)).collect(),
        };
        let visible = |&to: &usize| -> usize {
            let count = |(column, gap): &(usize, Range<usize>)| {
                let gap = moved(gap, to);
                let with_ends = gap.start.saturating_sub(1).min(gap.end)..frames.min(gap.end + 1);
                let weights = &self.weights[column * frames..][..frames];
                // The ends count only if there is something between them to hide.
                Weight::count(&weights[with_ends]) * Weight::count(&weights[gap]).min(1)
            };
            region.iter().map(count).sum()
        };
        let Some(to) = times.into_iter().max_by_key(visible) else { return };
        for (column, gap) in region {
            moved(gap, to).for_each(|frame| self.hide(*column, frame, self.majority(*column)));
        }
    }

    /// Gives the gaps of `region` to as many points that were observed at least as often and lie
    /// together, beside the region or anywhere. Returns whether there are any.
    fn in_other_points(&mut self, region: &[(usize, Range<usize>)]) -> bool {
        let ((column, gap), points) = (&region[0], self.left.len());
        let (own, frames) = (self.summary.observations[*column], self.tracks.shape.frames);
        let mut seeds = match self.random.random() {
            true => self.neighbours.near(*column, gap, 2 * region.len() + NEIGHBOURS),
            false => Vec::new(),
        };
        seeds.extend((0..8 * PLACEMENTS).map(|_| self.random.random_range(0..points)));
        let suits = |&other: &usize| {
            let within = Weight::count(&self.weights[other * frames..][gap.clone()]);
            self.left[other] >= own && (1..self.left[other]).contains(&within)
        };
        let Some(seed) = seeds.into_iter().find(suits) else { return false };
        let around = self.neighbours.near(seed, gap, 4 * (region.len() - 1));
        let hosts = Vec::from_iter([seed].into_iter().chain(around).filter(suits));
        let region = Vec::from_iter(
            hosts.into_iter().zip(region).map(|(host, (_, gap))| (host, gap.clone())),
        );
        match Kind::of(gap, frames).open {
            true => {
                for (host, gap) in region {
                    // From the end inwards, so that what a host keeps is of a piece.
                    let inwards = |frame: usize| {
                        if gap.start == 0 { frame } else { gap.end - 1 - (frame - gap.start) }
                    };
                    gap.clone().for_each(|frame| {
                        self.hide(host, inwards(frame), (HOST_KEEPS * own as f64).ceil() as usize)
                    });
                }
            }
            false => self.at_another_time(&region),
        }
        true
    }

    fn majority(&self, column: usize) -> usize {
        self.summary.observations[column] / 2 + 1
    }

    /// Hides an observation, unless it is a mere guess or its column would keep fewer than `kept`,
    /// or its frame would be much darker than those of the real gap.
    fn hide(&mut self, column: usize, frame: usize, kept: usize) {
        let weight = &mut self.weights[column * self.tracks.shape.frames + frame];
        if self.left[column] > kept
            && f64::from(self.shown[frame]) >= self.fewest_shown + 1.0
            && *weight > Weight::GUESS
        {
            (*weight, self.left[column]) = (Weight::MISSING, self.left[column] - 1);
            self.shown[frame] -= 1;
            self.hidden.push((column, frame));
        }
    }
}

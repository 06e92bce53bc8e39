//! The hold-out: observations that are hidden from a solver, to measure its error on.

use std::collections::HashSet;
use std::ops::Range;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::gaps::{GapSummary, Kind, gap_around, gaps};
use super::imitation::Imitator;
use super::matrix::Tracks;
use super::neighbours::Class;
use super::splines::fill_linear;
use super::tuning::{
    AMPLE, CHEAP_ENTRIES, DRAWS, ENOUGH_ENTRIES, FEW_POINTS, FEWEST_DRAWS, HELD_OUT_SHARE,
};
use crate::Scalar;
use crate::data::Weight;
use crate::linalg::statistics::{root_mean_square, squared_distance};

/// One hidden observation.
#[derive(Debug, Clone)]
pub(crate) struct Hidden<T> {
    pub column: usize,
    pub frame: usize,
    pub position: [T; 3],
    weight: Weight,
    /// The draw that opened its gap. The entries of one draw err together.
    pub draw: usize,
    /// The number of real missing entries that it stands for.
    pub importance: f64,
    /// That of the gap which it lies in once it is hidden.
    pub class: Class,
}

impl<T: Scalar> Hidden<T> {
    /// The distance from what was observed to what `tracks` holds now.
    pub fn error(&self, tracks: &Tracks<T>) -> f64 {
        squared_distance(tracks.at(self.column, self.frame), &self.position).sqrt()
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Holdout<T> {
    /// By column and frame.
    pub hidden: Vec<Hidden<T>>,
    /// Whether much of it lies in regions of neighbours that were hidden together.
    pub has_regions: bool,
}

impl<T: Scalar> Holdout<T> {
    /// Copies of the real gaps or, failing that, scattered observations. Each kind of gap is drawn
    /// in proportion to its missing entries, but a few times however rare it is.
    pub fn like_the_gaps(tracks: &Tracks<T>, seed: u64) -> Self {
        let summary = GapSummary::of(tracks);
        let mut draws = Draws::new(tracks, &summary, seed);
        draws.imitate_empty_frames();
        draws.imitate_gaps();
        if draws.imitator.hidden.is_empty() {
            draws.scatter();
        }
        draws.finish()
    }

    /// Single observations anywhere, whose errors show the noise.
    pub fn scattered(tracks: &Tracks<T>, seed: u64) -> Self {
        let summary = GapSummary::of(tracks);
        let mut draws = Draws::new(tracks, &summary, seed);
        draws.scatter();
        draws.finish()
    }

    /// Takes the observations out of `tracks`, and puts straight lines through the gaps of their columns.
    pub fn hide(&self, tracks: &mut Tracks<T>) {
        self.hidden
            .iter()
            .for_each(|hidden| tracks.weights_mut(hidden.column)[hidden.frame] = Weight::MISSING);
        self.redraw_lines(tracks);
    }

    /// Puts the observations back, and leaves the rest of `tracks` as it is.
    pub fn restore(&self, tracks: &mut Tracks<T>) {
        for Hidden { column, frame, position, .. } in &self.hidden {
            tracks
                .at_mut(*column, *frame)
                .iter_mut()
                .zip(position)
                .for_each(|(value, &observed)| *value = observed);
        }
        self.restore_weights(tracks);
    }

    pub fn restore_weights(&self, tracks: &mut Tracks<T>) {
        self.hidden
            .iter()
            .for_each(|hidden| tracks.weights_mut(hidden.column)[hidden.frame] = hidden.weight);
    }

    /// Puts straight lines through the gaps of the columns that have hidden entries.
    pub fn redraw_lines(&self, tracks: &mut Tracks<T>) {
        let columns = Vec::from_iter(self.columns());
        tracks
            .par_columns_mut()
            .enumerate()
            .filter(|(column, _)| columns.binary_search(column).is_ok())
            .for_each(|(_, (track, weights))| fill_linear(track, weights));
    }

    /// The root mean square that `error` should have over the real missing entries.
    pub fn root_mean_square(&self, error: impl Fn(&Hidden<T>) -> f64) -> f64 {
        root_mean_square(self.hidden.iter().map(|hidden| (error(hidden), hidden.importance)))
            .unwrap_or(f64::INFINITY)
    }

    /// The number of draws that hid something.
    pub fn tests(&self) -> usize {
        HashSet::<usize>::from_iter(self.hidden.iter().map(|hidden| hidden.draw)).len()
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> + '_ {
        self.hidden.chunk_by(|a, b| a.column == b.column).map(|run| run[0].column)
    }

    /// The gaps of `training` that hold hidden entries.
    pub fn gaps<'a>(
        &'a self,
        training: &'a Tracks<T>,
    ) -> impl Iterator<Item = (usize, Range<usize>)> + 'a {
        let mut last = (usize::MAX, 0);
        self.hidden.iter().filter_map(move |&Hidden { column, frame, .. }| {
            if column == last.0 && frame < last.1 {
                return None;
            }
            let gap = gap_around(training.weights(column), frame);
            last = (column, gap.end);
            Some((column, gap))
        })
    }
}

/// A hold-out being drawn.
struct Draws<'a, T> {
    tracks: &'a Tracks<T>,
    summary: &'a GapSummary,
    imitator: Imitator<'a, T>,
    /// For each draw, its stratum and the number of entries hidden by its end.
    draws: Vec<(usize, usize)>,
    /// The real missing entries of each stratum: the kinds of gap, and then the empty frames.
    missing: [usize; Kind::COUNT + 1],
    /// The entries that may be hidden.
    budget: usize,
    /// The entries that were hidden in regions.
    in_regions: usize,
}

impl<'a, T: Scalar> Draws<'a, T> {
    fn new(tracks: &'a Tracks<T>, summary: &'a GapSummary, seed: u64) -> Self {
        let observed = summary.observations.iter().sum::<usize>() as f64;
        // Where little is known, every observation is needed.
        let scarcity = (4.0 * observed / tracks.weights.len() as f64).min(1.0);
        Self {
            tracks,
            summary,
            imitator: Imitator::new(tracks, summary, Pcg64Mcg::seed_from_u64(seed)),
            draws: Vec::new(),
            missing: [0; Kind::COUNT + 1],
            budget: (HELD_OUT_SHARE * scarcity * observed).ceil() as usize,
            in_regions: 0,
        }
    }

    fn close_draw(&mut self, stratum: usize) {
        self.draws.push((stratum, self.imitator.hidden.len()));
    }

    fn imitate_empty_frames(&mut self) {
        let (occupied, frames) = (&self.summary.occupied, self.tracks.shape.frames);
        let empty = Vec::from_iter(gaps(occupied).flatten());
        self.missing[Kind::COUNT] = empty.len() * self.tracks.shape.points;
        let mut copied = 0;
        let wanted = empty.len().min((HELD_OUT_SHARE / 3.0 * frames as f64).ceil() as usize);
        // Where most frames are empty, a copy hides few observations, and one is a poor test.
        let is_sparse = |draws: usize| draws < FEWEST_DRAWS && 2 * empty.len() >= frames;
        while copied < wanted
            || (is_sparse(self.draws.len()) && self.imitator.hidden.len() < 2 * self.budget)
        {
            let frame = empty[self.imitator.random.random_range(0..empty.len())];
            self.imitator.empty_frames(frame);
            self.close_draw(Kind::COUNT);
            copied += gap_around(occupied, frame).len();
        }
    }

    fn imitate_gaps(&mut self) {
        let running_totals = |kind: usize| {
            let add = |total: &mut usize, column: &[u32; Kind::COUNT]| {
                *total += column[kind] as usize;
                Some(*total)
            };
            Vec::from_iter(self.summary.missing.iter().scan(0, add))
        };
        let totals: [Vec<usize>; Kind::COUNT] = std::array::from_fn(running_totals);
        (0..Kind::COUNT).for_each(|kind| self.missing[kind] = totals[kind][totals[kind].len() - 1]);
        let (missing, earlier) = (self.missing, self.imitator.hidden.len());
        let wanted =
            self.budget.min(missing[..Kind::COUNT].iter().sum::<usize>().max(ENOUGH_ENTRIES));
        let [mut drawn, mut hidden] = [[0; Kind::COUNT]; 2];
        for draw in 0..DRAWS {
            let (so_far, present) = (
                self.imitator.hidden.len(),
                (0..Kind::COUNT).rev().filter(|&kind| missing[kind] > 0),
            );
            let rare = present
                .clone()
                .filter(|&kind| drawn[kind] < FEWEST_DRAWS)
                .min_by_key(|&kind| drawn[kind]);
            let share =
                |kind: &usize| (hidden[*kind] + drawn[*kind]) as f64 / missing[*kind] as f64;
            let behind = present.min_by(|a, b| share(a).total_cmp(&share(b)));
            let rare = rare.filter(|_| so_far - earlier < 2 * self.budget);
            // Among few points, long gaps use up the budget, though a test of a short one costs next to nothing.
            let is_cheap = |&kind: &usize| {
                hidden[kind].max(drawn[kind])
                    < CHEAP_ENTRIES.min(self.budget / 6).min(missing[kind])
            };
            let cheap = (0..Kind::SHORT)
                .step_by(2)
                .find(is_cheap)
                .filter(|_| self.tracks.shape.points <= FEW_POINTS);
            let Some(kind) = rare
                .or(behind.filter(|_| {
                    so_far - earlier < wanted && (draw < AMPLE[0] || so_far < AMPLE[1])
                }))
                .or(cheap)
            else {
                break;
            };
            let entry = self.imitator.random.random_range(0..missing[kind]);
            let column = totals[kind].partition_point(|&total| total <= entry);
            if self.imitator.gap(column, kind, totals[kind][column] - 1 - entry) {
                self.in_regions += self.imitator.hidden.len() - so_far;
            }
            self.close_draw(kind);
            (drawn[kind], hidden[kind]) =
                (drawn[kind] + 1, hidden[kind] + self.imitator.hidden.len() - so_far);
        }
    }

    fn scatter(&mut self) {
        let wanted = (self.budget / 4).clamp(1, DRAWS);
        for _ in 0..100 * wanted {
            if self.imitator.hidden.len() < wanted {
                self.imitator.single();
            }
        }
        self.draws = (1..=self.imitator.hidden.len()).map(|end| (0, end)).collect();
        self.missing[0] = self.missing[0].max(1);
    }

    fn finish(self) -> Holdout<T> {
        let Self {
            tracks,
            imitator: Imitator { neighbours, weights, hidden, .. },
            draws,
            missing,
            ..
        } = self;
        let draw_of = |entry: usize| draws.partition_point(|&(_, end)| end <= entry);
        let mut entries = Vec::from_iter(hidden.into_iter().zip((0..).map(draw_of)));
        let mut counts = [0.0; Kind::COUNT + 1];
        entries.iter().for_each(|&(_, draw)| counts[draws[draw].0] += 1.0);
        entries.sort_unstable();
        let has_regions = 4 * self.in_regions > entries.len();
        let (frames, mut last) = (tracks.shape.frames, None::<(usize, usize, Class, usize)>);
        let describe = |((column, frame), draw): ((usize, usize), usize)| {
            let classify = || {
                let gap = gap_around(&weights[column * frames..][..frames], frame);
                (column, gap.end, neighbours.class(column, &gap, &weights), draw)
            };
            let in_same_gap = last.filter(|&(other, end, ..)| other == column && frame < end);
            let &mut (.., class, first_draw) = last.insert(in_same_gap.unwrap_or_else(classify));
            let (observed, stratum) = (tracks.at(column, frame), draws[draw].0);
            Hidden {
                column,
                frame,
                position: std::array::from_fn(|axis| {
                    observed.get(axis).copied().unwrap_or_default()
                }),
                weight: tracks.weights(column)[frame],
                draw: first_draw,
                importance: missing[stratum] as f64 / counts[stratum],
                class,
            }
        };
        Holdout { hidden: entries.into_iter().map(describe).collect(), has_regions }
    }
}

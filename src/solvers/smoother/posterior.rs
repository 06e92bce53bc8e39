//! The groups of a cloud and the chunks of a recording, each solved alone, and then merged.

use std::ops::Range;

use rayon::prelude::*;

use super::bones::keep_lengths;
use super::group::Group;
use super::learning::{Lesson, Resolution};
use super::tuning::*;
use crate::geometry::{Features, KdTree};
use crate::linalg::panel::Panel;
use crate::solvers::monitor::Monitor;
use crate::tracks::Tracks;
use crate::{Result, Scalar};

/// Some points, and what has been learned of them in each chunk.
pub(super) struct Team {
    members: Vec<usize>,
    lessons: Vec<Option<Lesson>>,
    first: Lesson,
}

impl Team {
    pub fn new(members: Vec<usize>, frames: usize, first: Lesson) -> Self {
        Self { members, lessons: vec![None; frames.div_ceil(CHUNK)], first }
    }

    /// Overlapping sets of `size` neighbours, in the core of one of which each point lies.
    pub fn cover<T: Scalar>(tracks: &Tracks<T>, size: usize) -> Result<Vec<Vec<usize>>> {
        if tracks.shape.points <= size {
            return Ok(vec![(0..tracks.shape.points).collect()]);
        }
        let features = Features::of_columns(&tracks.values, tracks.shape.dims)?;
        let (tree, mut is_covered) = (KdTree::of_all(&features), vec![false; tracks.shape.points]);
        let around = |&seed: &u32| {
            let nearest = (!is_covered[seed as usize])
                .then(|| tree.nearest(features.row(seed), size - 1, |other| other != seed))?;
            let members = Vec::from_iter(
                [seed].into_iter().chain(nearest.iter().map(|it| it.1)).map(|it| it as usize),
            );
            members
                .iter()
                .take((CORE * size as f64).ceil() as usize)
                .for_each(|&member| is_covered[member] = true);
            Some(members)
        };
        Ok(tree.order().iter().filter_map(around).collect())
    }

    fn lesson(&self, chunk: usize) -> &Lesson {
        let known =
            self.lessons[chunk].as_ref().or(self.lessons[chunk / TEACHERS * TEACHERS].as_ref());
        known.unwrap_or(&self.first)
    }
}

pub(super) struct Posterior<T> {
    pub tracks: Tracks<T>,
    /// The variances along one axis of each position, and of the noise there.
    pub variances: Panel<T>,
    pub noise: Panel<T>,
    /// The sums of the weights that the entries have been merged with.
    weights: Panel<T>,
}

/// One group's answer for one point and frame: its weight, both variances and the position.
type Entry<T> = (T, [T; 2], [T; 3]);

impl<T: Scalar> Posterior<T> {
    /// That of the observations of `given`. Learning begins with the positions of `start`.
    pub fn of(
        given: &Tracks<T>,
        start: &Tracks<T>,
        teams: &mut [Team],
        monitor: &Monitor<'_, T>,
    ) -> Result<Self> {
        let (frames, count) = (given.shape.frames, teams[0].lessons.len());
        let run = |chunk: usize| {
            (chunk * frames / count).saturating_sub(MARGIN)
                ..frames.min((chunk + 1) * frames / count + MARGIN)
        };
        let rounding = T::epsilon().as_f64().max(1e-9).powi(2);
        let resolution =
            Resolution { rounding, negligible: rounding + (NEGLIGIBLE * given.radius()).powi(2) };
        let stop =
            |round: usize| round >= monitor.max_iterations(usize::MAX) || monitor.is_interrupted();
        let panel = || Panel::zeros(frames, given.shape.points);
        let mut merged =
            Self { tracks: start.clone(), variances: panel(), noise: panel(), weights: panel() };
        let batch = BATCH_ENTRIES.div_ceil(teams[0].members.len() * run(0).len());
        for are_teachers in [true, false] {
            let chunks = (0..count).filter(|chunk| chunk.is_multiple_of(TEACHERS) == are_teachers);
            let tasks = Vec::from_iter(
                chunks.flat_map(|chunk| (0..teams.len()).map(move |team| (team, chunk))),
            );
            for tasks in tasks.chunks(batch) {
                let solve = |&(team, chunk): &(usize, usize)| {
                    let mut group = Group::new([given, start], &teams[team].members, run(chunk));
                    let lesson = teams[team].lesson(chunk).improve(&mut group, resolution, stop)?;
                    keep_lengths(&mut group);
                    Ok((lesson, entries(&group, run(chunk), frames, rounding)))
                };
                let solved: Result<Vec<_>> = tasks.par_iter().with_max_len(1).map(solve).collect();
                for (&(team, chunk), (lesson, entries)) in tasks.iter().zip(solved?) {
                    teams[team].lessons[chunk] = Some(lesson);
                    let own = teams[team].members.iter().zip(entries.chunks(run(chunk).len()));
                    own.for_each(|(&column, entries)| {
                        merged.add(column, run(chunk).start, entries)
                    });
                }
            }
        }
        Ok(merged)
    }

    /// Keeps each entry the weighted mean of its answers.
    fn add(&mut self, column: usize, first: usize, entries: &[Entry<T>]) {
        for (frame, &(weight, [variance, noise], position)) in (first..).zip(entries) {
            let total = &mut self.weights.column_mut(column)[frame];
            *total += weight;
            let share = weight / *total;
            let approach =
                |mean: &mut T, value: T| *mean = (T::one() - share) * *mean + share * value;
            approach(&mut self.variances.column_mut(column)[frame], variance);
            approach(&mut self.noise.column_mut(column)[frame], noise);
            self.tracks
                .at_mut(column, frame)
                .iter_mut()
                .zip(position)
                .for_each(|(mean, value)| approach(mean, value));
        }
    }
}

/// By point and frame. An answer counts by its precision, and fades where its `run` of the `total`
/// frames meets another.
fn entries<T: Scalar>(
    group: &Group,
    run: Range<usize>,
    total: usize,
    rounding: f64,
) -> Vec<Entry<T>> {
    let fade = |inside: usize, is_end: bool| {
        if is_end { 1.0 } else { ((inside + 1) as f64 / (2 * MARGIN) as f64).min(1.0).powi(2) }
    };
    let entry = |(point, time): (usize, usize)| {
        let variance = group.variance(point, time) + rounding;
        let weight =
            fade(time, run.start == 0) * fade(run.len() - 1 - time, run.end == total) / variance;
        (
            T::of(weight),
            [variance, group.noise[point].variance(time)].map(T::of),
            group.position(point, time).map(T::of),
        )
    };
    (0..group.size)
        .flat_map(|point| (0..run.len()).map(move |time| (point, time)))
        .map(entry)
        .collect()
}

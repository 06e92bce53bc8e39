//! The groups of a cloud and the chunks of a recording, each solved alone, and then merged.

use std::ops::Range;

use rayon::prelude::*;

use super::bones::keep_lengths;
use super::group::Group;
use super::learning::Resolution;
use super::tasks::Task;
use super::tuning::{BATCH_ENTRIES, EM_ROUNDS, MARGIN, NEGLIGIBLE};
use crate::data::Weight;
use crate::linalg::panel::Panel;
use crate::solvers::monitor::Monitor;
use crate::tracks::Tracks;
use crate::{Result, Scalar};

pub(super) struct Posterior<T> {
    pub tracks: Tracks<T>,
    /// The variances along one axis of each position, and of the noise there.
    pub variances: Panel<T>,
    pub noise: Panel<T>,
    /// Whether any task on the way here used up its rounds.
    pub ran_out: bool,
}

/// One group's answer for one point and frame: its weight, both variances and the position.
type Entry<T> = (T, [T; 2], [T; 3]);

impl<T: Scalar> Posterior<T> {
    /// The straight lines of `given`, which may be off by the size of the scene.
    pub fn vague(given: &Tracks<T>) -> Self {
        let [mut variances, noise] =
            [(); 2].map(|()| Panel::zeros(given.shape.frames, given.shape.points));
        variances.values_mut().fill(T::of(0.25));
        Self { tracks: given.clone(), variances, noise, ran_out: false }
    }

    /// That of the observations of `given`, wherever one of the `tasks` has any. They start from this
    /// one's positions, and keep what they learn.
    pub fn improved(
        self,
        given: &Tracks<T>,
        tasks: &mut [Task],
        monitor: &Monitor<'_, T>,
    ) -> Result<Self> {
        let rounding = T::epsilon().as_f64().max(1e-9).powi(2);
        let resolution =
            Resolution { rounding, negligible: rounding + (NEGLIGIBLE * given.radius()).powi(2) };
        let (rounds, stop) = (monitor.max_iterations(EM_ROUNDS), || monitor.is_interrupted());
        let (start, mut merged) = (self.tracks.clone(), self);
        let solve = |task: &mut Task| {
            if task
                .members
                .iter()
                .all(|&it| Weight::count(&given.weights(it)[task.frames.clone()]) == 0)
            {
                return Ok(Vec::new());
            }
            let mut group = Group::new([given, &start], &task.members, task.frames.clone());
            task.lesson = task.lesson.improve(&mut group, resolution, rounds, &stop)?;
            keep_lengths(&mut group);
            Ok(entries(&group, task.frames.clone(), given.shape.frames, rounding))
        };
        let mut totals = Panel::zeros(given.shape.frames, given.shape.points);
        let largest = tasks.iter().map(|task| task.members.len() * task.frames.len()).max();
        for tasks in tasks.chunks_mut(BATCH_ENTRIES.div_ceil(largest.unwrap_or(1))) {
            let solved: Result<Vec<_>> = tasks.par_iter_mut().with_max_len(1).map(solve).collect();
            for (Task { members, frames, .. }, entries) in tasks.iter().zip(solved?) {
                for (&column, entries) in members.iter().zip(entries.chunks(frames.len())) {
                    merged.add(column, frames.start, entries, totals.column_mut(column));
                }
            }
        }
        merged.ran_out |= tasks.iter().any(|task| task.lesson.ran_out);
        Ok(merged)
    }

    /// Keeps each entry the weighted mean of its answers, whose weights sum to `totals`.
    fn add(&mut self, column: usize, first: usize, entries: &[Entry<T>], totals: &mut [T]) {
        for (frame, &(weight, [variance, noise], position)) in (first..).zip(entries) {
            totals[frame] += weight;
            let share = weight / totals[frame];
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

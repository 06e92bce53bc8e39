//! Stretches in which a track flickers between places so often that no place has a clear majority.
//!
//! The observations come back as they were, and screening may well have sided with the wrong ones. So
//! a gap beside such suspects is bridged from its own ends, and its radius reaches to the other fill.

use super::tuning::{DISPUTED_REACH, DISPUTED_RUNS, DISPUTED_SHARE};
use crate::Scalar;
use crate::data::Input;
use crate::linalg::statistics::{sort_by_number, squared_distance};
use crate::solvers::solution::{PointState, Solution};
use crate::solvers::suspect::Suspect;

pub(crate) fn bridge<T: Scalar>(solution: &mut Solution<T>, input: Input<'_, T>) {
    let mut suspects = solution.suspects().to_vec();
    sort_by_number(&mut suspects, |suspect| suspect.point as f64);
    for runs in suspects.chunk_by(|a, b| a.point == b.point) {
        let point = runs[0].point;
        let observed = Vec::from_iter(
            (0..input.sequence.shape().frames).filter(|&it| input.mask.is_observed(it, point)),
        );
        let place = |frame: usize| observed.partition_point(|&it| it < frame);
        // A gap does not end a run.
        let mut spans = Vec::from_iter(
            runs.iter().map(|Suspect { frames, .. }| place(frames.start)..place(frames.end)),
        );
        // Wild numbers are not among these observations.
        spans.retain(|span| !span.is_empty());
        spans.dedup_by(|next, last| {
            let touches = next.start == last.end;
            last.end = if touches { next.end } else { last.end };
            touches
        });
        let is_disputed = |span: &&std::ops::Range<usize>| {
            let around = span.start.saturating_sub(DISPUTED_REACH)
                ..observed.len().min(span.end + DISPUTED_REACH);
            let near = &spans[spans.partition_point(|it| it.end <= around.start)
                ..spans.partition_point(|it| it.start < around.end)];
            let wrong: usize = near.iter().map(|it| it.len()).sum();
            near.len() >= DISPUTED_RUNS
                && wrong as f64 >= DISPUTED_SHARE * around.len() as f64
                && wrong >= 2 * near.len()
        };
        for span in spans.iter().filter(is_disputed) {
            let with_ends =
                &observed[span.start.saturating_sub(1)..observed.len().min(span.end + 1)];
            with_ends.array_windows().for_each(|&ends| draw_line(solution, point, ends));
        }
    }
}

fn draw_line<T: Scalar>(solution: &mut Solution<T>, point: usize, [from, to]: [usize; 2]) {
    let (points, sequence) = (solution.sequence.shape().points, &mut solution.sequence);
    for frame in
        (from + 1..to).filter(|frame| solution.states[frame * points + point] == PointState::Filled)
    {
        let share = T::of((frame - from) as f64 / (to - from) as f64);
        let ends = sequence.point(from, point).iter().zip(sequence.point(to, point));
        let line = Vec::from_iter(ends.map(|(&from, &to)| from + share * (to - from)));
        for radii in solution.uncertainty.iter_mut() {
            radii[frame * points + point] +=
                T::of(squared_distance(&line, sequence.point(frame, point)).sqrt());
        }
        sequence.point_mut(frame, point).copy_from_slice(&line);
    }
}

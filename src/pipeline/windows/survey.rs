//! The long gaps of a whole recording, and the solve of one window in the light of them.

use std::ops::Range;

use crate::data::Mask;
use crate::geometry::rigid::vector;
use crate::linalg::statistics::{mean, sort_by_number, squared_distance};
use crate::pipeline::frames::Frames;
use crate::scalar::precompiled;
use crate::solvers::run::Run;
use crate::solvers::solution::{ERROR_PER_RADIUS, Solution};
use crate::solvers::solver::Solver;
use crate::{Error, Gap, Result, Scalar, Sequence, Shape};

/// A gap that may span a whole window.
struct LongGap {
    point: usize,
    frames: Range<usize>,
    /// The observations on either side of it. At an end of the recording, both are the same.
    ends: [[f64; 3]; 2],
}

/// What one pass over the recording finds.
pub(super) struct Survey {
    shape: Shape,
    shortest: usize,
    /// For each point, its first and its last observed frame, and its position in the last.
    spans: Vec<[u32; 2]>,
    latest: Vec<[f64; 3]>,
    long_gaps: Vec<LongGap>,
}

impl Survey {
    pub fn new(shape: Shape, shortest: usize) -> Self {
        Self {
            shape,
            shortest,
            spans: vec![[u32::MAX, 0]; shape.points],
            latest: vec![[0.0; 3]; shape.points],
            long_gaps: Vec::new(),
        }
    }

    pub fn add<T: Scalar>(&mut self, first: usize, frames: &Sequence<T>) -> Result<()> {
        let survey = self;
        precompiled!(T, |survey: &mut Survey, first: usize, frames: &Sequence<T>| -> Result<()> {
            let mask = match Mask::of(frames.as_ref()) {
                Err(Error::NothingObserved) => return Ok(()),
                Err(Error::Infinite { frame, point }) => {
                    return Err(Error::Infinite { frame: first + frame, point });
                }
                mask => mask?,
            };
            let entries = (0..frames.shape().frames)
                .flat_map(|row| (0..frames.shape().points).map(move |point| (row, point)));
            for (row, point) in entries.filter(|&(row, point)| mask.is_observed(row, point)) {
                let position = vector(frames.point(row, point));
                let (frame, [earliest, last]) = (first + row, survey.spans[point]);
                let (start, before) = if earliest == u32::MAX {
                    (0, position)
                } else {
                    (last as usize + 1, survey.latest[point])
                };
                if frame - start >= survey.shortest {
                    survey.long_gaps.push(LongGap {
                        point,
                        frames: start..frame,
                        ends: [before, position],
                    });
                }
                (survey.spans[point], survey.latest[point]) =
                    ([earliest.min(frame as u32), frame as u32], position);
            }
            Ok(())
        })
    }

    /// Adds the gaps that last to the end, and forgets those of the `skipped` points.
    pub fn close(&mut self, skipped: &[usize]) -> Result<()> {
        let observed = self.spans.iter().enumerate().filter(|(_, span)| span[0] != u32::MAX);
        observed.clone().next().ok_or(Error::NothingObserved)?;
        let gaps = observed.map(|(point, span)| LongGap {
            point,
            frames: span[1] as usize + 1..self.shape.frames,
            ends: [self.latest[point]; 2],
        });
        self.long_gaps.extend(gaps.filter(|gap| gap.frames.len() >= self.shortest));
        self.long_gaps.retain(|gap| !skipped.contains(&gap.point));
        Ok(())
    }

    pub fn has_long_gaps(&self) -> bool {
        !self.long_gaps.is_empty()
    }

    fn overlapping(&self, frames: &Range<usize>) -> impl Iterator<Item = &LongGap> {
        self.long_gaps
            .iter()
            .filter(|gap| gap.frames.start < frames.end && frames.start < gap.frames.end)
    }

    /// The runs of frames to solve for `own`, in order: its `window`, and up to `context` more from
    /// just beyond the long gaps that leave it.
    pub fn frames_for(
        &self,
        own: &Range<usize>,
        window: Range<usize>,
        context: usize,
    ) -> Vec<Range<usize>> {
        let beyond = |gap: &LongGap| {
            [
                gap.frames.start.checked_sub(1),
                Some(gap.frames.end).filter(|&end| end < self.shape.frames),
            ]
        };
        let mut ends = Vec::from_iter(
            self.overlapping(own)
                .flat_map(beyond)
                .flatten()
                .filter(|end| !window.contains(end) && context > 0),
        );
        ends.sort_unstable();
        ends.dedup();
        let ends = Vec::from_iter(ends.iter().step_by(ends.len().div_ceil(context.max(1)).max(1)));
        let length = context / ends.len().max(1);
        let run = |&end: &usize| {
            if end < window.start {
                (end + 1).saturating_sub(length)..end + 1
            } else {
                end..self.shape.frames.min(end + length)
            }
        };
        let mut runs = Vec::from_iter(ends.into_iter().map(run).chain([window.clone()]));
        sort_by_number(&mut runs, |run| run.start as f64);
        runs.dedup_by(|next, last| {
            let touches = next.start <= last.end;
            last.end = if touches { last.end.max(next.end) } else { last.end };
            touches
        });
        runs
    }

    /// The result for the frames `own`, from the `window` that holds the `runs`.
    pub fn solve<T: Scalar>(
        &self,
        window: Frames<T>,
        runs: &[Range<usize>],
        own: Range<usize>,
        solver: &dyn Solver<T>,
        run: Run<'_, T>,
    ) -> Result<Solution<T>> {
        let survey = self;
        precompiled!(T, |survey: &Survey,
                         window: Frames<T>,
                         runs: &[Range<usize>],
                         own: Range<usize>,
                         solver: &dyn Solver<T>,
                         run: Run<'_, T>|
         -> Result<Solution<T>> {
            let frames = Vec::from_iter(runs.iter().cloned().flatten());
            let (shape, first) = (
                Shape { frames: frames.len(), ..survey.shape },
                frames.partition_point(|&frame| frame < own.start),
            );
            let excerpt = |guess: &Sequence<T>| {
                Sequence::new(
                    frames.iter().flat_map(|&frame| guess.frame(frame)).copied().collect(),
                    shape,
                )
            };
            let guess = run.warm_start.map(excerpt).transpose()?;
            let mut run = run;
            run.warm_start = guess.as_ref();
            let (fills_long_gaps, limits) = (run.max_gap.is_none(), run.take_limits_for_window()?);
            let whole = match window.observations(shape) {
                Err(Error::NothingObserved) => Solution::unfillable(shape, solver.name())?,
                observed => solver.solve_with(&observed?, run)?,
            };
            let mut batch = whole.window(first..first + own.len());
            if fills_long_gaps {
                survey.draw_lines(&mut batch, &own);
            } else {
                let long = survey.overlapping(&own);
                batch.reopen_within(
                    &own,
                    long.map(|gap| Gap { point: gap.point, frames: gap.frames.clone() }),
                );
            }
            batch.restate(own.start, &survey.spans);
            limits.apply(&mut batch)?;
            Ok(batch)
        })
    }

    /// Puts straight lines through the long gaps that the context could not serve. Their radius is
    /// the spread of the points' last positions.
    fn draw_lines<T: Scalar>(&self, batch: &mut Solution<T>, own: &Range<usize>) {
        let lost = Vec::from_iter(
            self.overlapping(own).filter(|gap| batch.sequence.point(0, gap.point)[0].is_nan()),
        );
        for LongGap { point, frames, ends: [from, to] } in &lost {
            let ends = self.long_gaps.iter().take(1 << 10).map(|other| {
                squared_distance(&other.ends[0], from).max(squared_distance(from, to))
            });
            let radius = T::of(mean(ends).unwrap_or(0.0).sqrt());
            for frame in frames.start.max(own.start)..frames.end.min(own.end) {
                let (row, share) = (
                    frame - own.start,
                    (frame + 1 - frames.start) as f64 / (frames.len() + 1) as f64,
                );
                let position = batch.sequence.point_mut(row, *point).iter_mut().enumerate();
                position.for_each(|(axis, value)| {
                    *value = T::of(from[axis] + share * (to[axis] - from[axis]))
                });
                batch
                    .uncertainty
                    .iter_mut()
                    .for_each(|radii| radii[row * self.shape.points + point] = radius);
            }
        }
        if !lost.is_empty() {
            batch.restate(own.start, &self.spans);
            batch.report.expected_error =
                batch.typical_radius().map(|radius| ERROR_PER_RADIUS * radius);
        }
    }
}

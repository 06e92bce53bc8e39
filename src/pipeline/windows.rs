//! Filling a recording that is too long for memory, but can be read in any order.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::frames::Frames;
use super::tuning::{WINDOW_CONTEXT, WINDOW_MARGIN};
use crate::data::Mask;
use crate::error::{check, check_shape};
use crate::geometry::rigid::vector;
use crate::linalg::statistics::{mean, squared_distance};
use crate::scalar::precompiled;
use crate::solvers::limits::SplitGaps;
use crate::solvers::papers::clusters::part;
use crate::solvers::report::Status;
use crate::solvers::run::Run;
use crate::solvers::solution::{ERROR_PER_RADIUS, Solution};
use crate::solvers::solver::Solver;
use crate::{Error, Gap, Result, Scalar, Sequence, Shape};

/// Fills a stored recording a window of frames at a time, in memory that hardly grows with its length.
///
/// Unlike a [`Stream`](super::Stream), it can look ahead. A first pass finds the long gaps, and a
/// window inside one is solved together with some frames from beyond its ends. So it fills the
/// points that one solve of everything would, from observations alone.
///
/// ```
/// use pointfill::solvers::{Linear, Windows};
/// use pointfill::{Run, Sequence, Shape};
///
/// let stored = |frame: usize| if frame % 2 == 0 { frame as f64 } else { f64::NAN };
/// let read = |frames: std::ops::Range<usize>| {
///     Sequence::new(frames.clone().map(stored).collect(), Shape::new(frames.len(), 1, 1))
/// };
/// let mut filled = Vec::new();
/// Windows::new(20).fill(Shape::new(99, 1, 1), &Linear, Run::default(), read, |batch| {
///     filled.extend_from_slice(batch.sequence().values());
///     Ok(())
/// })?;
/// assert_eq!(filled[51], 51.0);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Windows {
    frames: usize,
}

impl Windows {
    /// Windows of at most `frames` frames, which must be at least 4.
    pub fn new(frames: usize) -> Self {
        Self { frames }
    }

    /// Fills a recording of this `shape`, whose frames `read` returns with NaN for missing points,
    /// and hands the result to `deliver` in batches. The time limit of `run` is for all of it. With a
    /// limit on the uncertainty, everything is solved twice.
    ///
    /// # Errors
    /// Those of `read`, `deliver` and the solver, or if a window is not longer than twice the limit on gaps.
    pub fn fill<T: Scalar, E: From<Error>>(
        self,
        shape: Shape,
        solver: &dyn Solver<T>,
        run: Run<'_, T>,
        mut read: impl FnMut(Range<usize>) -> Result<Sequence<T>, E>,
        deliver: impl FnMut(Solution<T>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.fill_with_confidence(shape, solver, run, |frames| Ok((read(frames)?, None)), deliver)
    }

    /// The same, where `read` may also return the [confidences](crate::Observations::with_confidence) of its frames.
    ///
    /// # Errors
    /// As [`fill`](Self::fill), and if the confidences have the wrong length.
    pub fn fill_with_confidence<T: Scalar, E: From<Error>>(
        self,
        shape: Shape,
        solver: &dyn Solver<T>,
        run: Run<'_, T>,
        mut read: impl FnMut(Range<usize>) -> Result<(Sequence<T>, Option<Vec<f32>>), E>,
        mut deliver: impl FnMut(Solution<T>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut read = |frames: Range<usize>| -> Result<Frames<T>, E> {
            let (sequence, confidences) = read(frames.clone())?;
            check_shape(
                "the frames that were read",
                Shape { frames: frames.len(), ..shape },
                sequence.shape(),
            )?;
            let mut window = Frames::default();
            window.extend(sequence.values(), confidences.as_deref(), shape.dims)?;
            Ok(window)
        };
        // Doubt may come late in a gap that spans batches, so a first fill finds those gaps.
        let (mut run, mut doubts) = (run, SplitGaps::default());
        if run.limits.max_uncertainty.is_some() {
            run.time_limit = run.time_limit.map(|limit| limit / 2);
            self.in_batches(shape, solver, run.clone(), &mut read, |own, batch| {
                doubts.add(own, &batch, shape.frames);
                Ok(())
            })?;
        }
        self.in_batches(shape, solver, run, read, |own, mut batch| {
            doubts.reopen(own, &mut batch);
            deliver(batch)
        })
    }

    /// Hands each batch to `deliver`, with its frames.
    fn in_batches<T: Scalar, E: From<Error>>(
        self,
        shape: Shape,
        solver: &dyn Solver<T>,
        run: Run<'_, T>,
        mut read: impl FnMut(Range<usize>) -> Result<Frames<T>, E>,
        mut deliver: impl FnMut(Range<usize>, Solution<T>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (started, max_gap) = (Instant::now(), run.max_gap.unwrap_or(0));
        check("the frames of a window", self.frames as f64, self.frames >= 4, "at least 4")?;
        check(
            "the limit on gaps",
            max_gap as f64,
            max_gap < self.frames.div_ceil(2),
            "less than half of a window",
        )?;
        shape.values()?;
        run.warm_start
            .iter()
            .try_for_each(|guess| check_shape("the warm start", shape, guess.shape()))?;
        let mut survey = Survey::new(shape, self.frames / 2);
        for first in (0..shape.frames).step_by(self.frames) {
            let frames = first..shape.frames.min(first + self.frames);
            survey.add(
                first,
                &Sequence::new(
                    read(frames.clone())?.values,
                    Shape { frames: frames.len(), ..shape },
                )?,
            )?;
        }
        survey.close()?;
        survey.long_gaps.retain(|gap| !run.skipped.contains(&gap.point));

        let margin = ((WINDOW_MARGIN * self.frames as f64) as usize).max(max_gap);
        let needs_context = run.max_gap.is_none() && !survey.long_gaps.is_empty();
        let context =
            if needs_context { (WINDOW_CONTEXT * self.frames as f64) as usize } else { 0 };
        let (length, mut status) = ((self.frames - context).min(shape.frames), Status::Converged);
        let count = shape.frames.div_ceil(self.frames - context - 2 * margin);
        for index in 0..count {
            let own = part(shape.frames, count, index);
            let first =
                own.start.saturating_sub((length - own.len()) / 2).min(shape.frames - length);
            let runs = survey.frames_for(&own, first..first + length, context);
            let mut window = Frames::default();
            window.values.reserve(self.frames * shape.points * shape.dims);
            for frames in &runs {
                let Frames { values, confidences } = read(frames.clone())?;
                window.extend(&values, confidences.as_deref(), shape.dims)?;
            }
            let mut run = run.clone();
            let left =
                |limit: Duration| limit.saturating_sub(started.elapsed()) / (count - index) as u32;
            run.time_limit = if status == Status::Cancelled {
                Some(Duration::ZERO)
            } else {
                run.time_limit.map(left)
            };
            let batch = survey.solve(window, &runs, own.clone(), solver, run)?;
            status = status.max(batch.report.status);
            deliver(own, batch)?;
        }
        Ok(())
    }
}

/// A gap that may span a whole window.
struct LongGap {
    point: usize,
    frames: Range<usize>,
    /// The observations on either side of it. At an end of the recording, both are the same.
    ends: [[f64; 3]; 2],
}

/// What one pass over the recording finds.
struct Survey {
    shape: Shape,
    shortest: usize,
    /// For each point, its first and its last observed frame, and its position in the last.
    spans: Vec<[u32; 2]>,
    latest: Vec<[f64; 3]>,
    long_gaps: Vec<LongGap>,
}

impl Survey {
    fn new(shape: Shape, shortest: usize) -> Self {
        Self {
            shape,
            shortest,
            spans: vec![[u32::MAX, 0]; shape.points],
            latest: vec![[0.0; 3]; shape.points],
            long_gaps: Vec::new(),
        }
    }

    fn add<T: Scalar>(&mut self, first: usize, frames: &Sequence<T>) -> Result<()> {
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

    /// Adds the gaps that last to the end.
    fn close(&mut self) -> Result<()> {
        let observed = self.spans.iter().enumerate().filter(|(_, span)| span[0] != u32::MAX);
        observed.clone().next().ok_or(Error::NothingObserved)?;
        let gaps = observed.map(|(point, span)| LongGap {
            point,
            frames: span[1] as usize + 1..self.shape.frames,
            ends: [self.latest[point]; 2],
        });
        self.long_gaps.extend(gaps.filter(|gap| gap.frames.len() >= self.shortest));
        Ok(())
    }

    fn overlapping(&self, frames: &Range<usize>) -> impl Iterator<Item = &LongGap> {
        self.long_gaps
            .iter()
            .filter(|gap| gap.frames.start < frames.end && frames.start < gap.frames.end)
    }

    /// The runs of frames to solve for `own`, in order: its `window`, and up to `context` more from
    /// just beyond the long gaps that leave it.
    fn frames_for(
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
        runs.sort_by_key(|run| run.start);
        runs.dedup_by(|next, last| {
            let touches = next.start <= last.end;
            last.end = if touches { last.end.max(next.end) } else { last.end };
            touches
        });
        runs
    }

    /// The result for the frames `own`, from the `window` that holds the `runs`.
    fn solve<T: Scalar>(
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

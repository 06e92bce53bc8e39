//! Filling a recording that is too long for memory, but can be read in any order.

mod survey;

use std::ops::Range;
use std::time::{Duration, Instant};

use self::survey::Survey;
use super::frames::Frames;
use super::tuning::{WINDOW_CONTEXT, WINDOW_MARGIN};
use crate::error::{check, check_shape};
use crate::shape::part;
use crate::solvers::limits::SplitGaps;
use crate::solvers::report::Status;
use crate::solvers::run::Run;
use crate::solvers::solution::Solution;
use crate::solvers::solver::Solver;
use crate::{Error, Result, Scalar, Sequence, Shape};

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
        // A radius may pass the limit late in a gap that spans batches, so a first fill finds those gaps.
        let (mut run, mut split_gaps) = (run, SplitGaps::default());
        if run.limits.max_uncertainty.is_some() {
            run.time_limit = run.time_limit.map(|limit| limit / 2);
            self.in_batches(shape, solver, run.clone(), &mut read, &mut |own, batch| {
                split_gaps.add(own, &batch, shape.frames);
                Ok(())
            })?;
        }
        self.in_batches(shape, solver, run, &mut read, &mut |own, mut batch| {
            split_gaps.reopen(own, &mut batch);
            deliver(batch)
        })
    }

    /// Hands each batch to `deliver`, with its frames.
    fn in_batches<T: Scalar, E: From<Error>>(
        self,
        shape: Shape,
        solver: &dyn Solver<T>,
        run: Run<'_, T>,
        read: &mut dyn FnMut(Range<usize>) -> Result<Frames<T>, E>,
        deliver: &mut dyn FnMut(Range<usize>, Solution<T>) -> Result<(), E>,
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
        survey.close(run.skipped)?;

        let margin = ((WINDOW_MARGIN * self.frames as f64) as usize).max(max_gap);
        let needs_context = run.max_gap.is_none() && survey.has_long_gaps();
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

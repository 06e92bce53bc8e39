//! A solve under way.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::limits::Limits;
use super::report::{Progress, Report, Status};
use super::run::{Clock, Run};
use super::solution::Solution;
use crate::data::Input;
use crate::error::{check, check_count, check_positive, check_shape};
use crate::scalar::precompiled;
use crate::{Error, Observations, Result, Scalar, Sequence};

/// A solve under way. It keeps the history, reports progress, watches the limits and builds the
/// [`Solution`], so that a solver supplies only its iterations.
pub struct Monitor<'a, T> {
    pub(crate) run: Run<'a, T>,
    method: &'static str,
    input: Input<'a, T>,
    clock: Arc<Clock>,
    started: Instant,
    /// The iterations on the clock before this solve began.
    earlier: usize,
}

impl<'a, T: Scalar> Run<'a, T> {
    /// Checks the options and starts the clock. A [`Solver`](super::Solver) calls this first.
    ///
    /// # Errors
    /// If an option is out of range, or the warm start has another shape than `observed`. A
    /// reference and a limit on the uncertainty are refused: they need a [`Pipeline`](super::Pipeline).
    pub fn start(
        self,
        method: &'static str,
        observed: &'a Observations<T>,
    ) -> Result<Monitor<'a, T>> {
        match (self.reference, self.limits.max_uncertainty) {
            (Some(_), _) => {
                Err(Error::Unsupported { option: "a reference", needs: "a solver in a Pipeline" })
            }
            (_, Some(_)) => Err(Limits::NEEDS_RADII),
            _ => self.start_on(method, observed.input()),
        }
    }

    pub(crate) fn check_skipped(&self, points: usize) -> Result<()> {
        for &point in self.skipped {
            check("a skipped point", point as f64, point < points, "one of the input's points")?;
        }
        Ok(())
    }

    pub(crate) fn start_on(
        self,
        method: &'static str,
        input: Input<'a, T>,
    ) -> Result<Monitor<'a, T>> {
        self.tolerance.map(|value| check_positive("the tolerance", value)).transpose()?;
        self.max_iterations.map(|value| check_count("the iteration limit", value)).transpose()?;
        if let Some(guess) = self.warm_start {
            check_shape("the warm start", input.sequence.shape(), guess.shape())?;
        }
        self.check_skipped(input.sequence.shape().points)?;
        let started = Instant::now();
        let fresh =
            || Arc::new(Clock { started, cancelled: false.into(), history: Mutex::default() });
        let clock = self.clock.clone().unwrap_or_else(fresh);
        let earlier = history(&clock).len();
        Ok(Monitor { run: self, method, input, clock, started, earlier })
    }
}

impl<'a, T: Scalar> Monitor<'a, T> {
    /// The caller's tolerance, or else `default`.
    pub fn tolerance(&self, default: f64) -> f64 {
        self.run.tolerance.unwrap_or(default)
    }

    /// The caller's iteration limit, or else `default`.
    pub fn max_iterations(&self, default: usize) -> usize {
        self.run.max_iterations.unwrap_or(default)
    }

    /// The caller's first guess.
    pub fn warm_start(&self) -> Option<&'a Sequence<T>> {
        self.run.warm_start
    }

    /// The seed of everything random.
    pub fn seed(&self) -> u64 {
        self.run.seed
    }

    /// Whether observed points may move.
    pub fn denoises(&self) -> bool {
        self.run.denoise
    }

    /// Records an iteration. `Some` means stop now, and says why.
    pub fn record(&self, stage: &'static str, residual: f64) -> Option<Status> {
        let mut history = history(&self.clock);
        let (iteration, elapsed) = (history.len() + 1, self.clock.started.elapsed());
        let progress = Progress { stage, iteration, residual, elapsed };
        history.push(progress.clone());
        drop(history);
        if self.run.on_progress.as_ref().is_some_and(|callback| callback(&progress).is_break()) {
            self.clock.cancelled.store(true, Ordering::Relaxed);
        }
        self.interruption()
    }

    /// Whether the solve has been cancelled or is out of time. Ask within long steps too.
    pub fn interruption(&self) -> Option<Status> {
        if self.clock.cancelled.load(Ordering::Relaxed) {
            return Some(Status::Cancelled);
        }
        let is_late = |limit| self.clock.started.elapsed() >= limit;
        self.run.time_limit.is_some_and(is_late).then_some(Status::TimeLimit)
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.interruption().is_some()
    }

    /// Default options for a solve inside this one. It has the same seed, deadline and progress
    /// callback, is cancelled along with this one, and adds to its history.
    pub fn nested(&self) -> Run<'a, T> {
        Run {
            time_limit: self.run.time_limit,
            seed: self.run.seed,
            on_progress: self.run.on_progress.clone(),
            clock: Some(self.clock.clone()),
            ..Run::default()
        }
    }

    /// Turns the solver's `estimate` into a solution: restores the observed points unless
    /// denoising, reopens gaps past the limits, and marks points that are not finite as unfillable.
    ///
    /// # Errors
    /// If `estimate` has another shape than the observations.
    pub fn finish(self, estimate: Sequence<T>, status: Status) -> Result<Solution<T>> {
        let monitor = self;
        precompiled!(T, |monitor: Monitor<'_, T>,
                         estimate: Sequence<T>,
                         status: Status|
         -> Result<Solution<T>> {
            let Monitor { run, method, input, clock, started, earlier } = monitor;
            check_shape("the solver's estimate", input.sequence.shape(), estimate.shape())?;
            let history = history(&clock)[earlier..].to_vec();
            let report = Report { status, history, ..Report::new(method) };
            let mut solution = Solution::new(input, estimate, run.denoise, report);
            solution.restore(run.skipped, input);
            if let Some(limit) = run.max_gap {
                solution.reopen(
                    input
                        .mask
                        .gaps()
                        .flat_map(|gap| gap.split_at(input.cuts))
                        .filter(|gap| gap.frames.len() > limit),
                );
            }
            run.limits.apply(&mut solution)?;
            solution.report.elapsed = started.elapsed();
            Ok(solution)
        })
    }
}

fn history(clock: &Clock) -> MutexGuard<'_, Vec<Progress>> {
    clock.history.lock().unwrap_or_else(PoisonError::into_inner)
}

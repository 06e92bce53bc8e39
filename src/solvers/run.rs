//! The options of one solve, and the monitor that enforces them.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::{Report, Solution, Status};
use crate::error::{check_count, check_positive, check_shape};
use crate::{Observations, Result, Scalar, Sequence};

type Callback<'a> = Arc<dyn Fn(&Progress) -> ControlFlow<()> + Send + Sync + 'a>;

/// The state of a solver after one iteration.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// What the solver is doing, such as `"estimating the graph"`.
    pub stage: &'static str,
    /// Iterations done so far, counted from 1 through all stages.
    pub iteration: usize,
    /// The relative residual, which the solver compares with its tolerance.
    pub residual: f64,
    /// Time since the solve began.
    pub elapsed: Duration,
}

/// Options that apply to any solver: when to stop, where to start and what to return.
///
/// ```
/// use std::ops::ControlFlow;
/// use std::time::Duration;
///
/// let run = pointfill::Run::<f32>::default()
///     .time_limit(Duration::from_secs(2))
///     .on_progress(|progress| {
///         println!("{}: {:.1e}", progress.stage, progress.residual);
///         ControlFlow::Continue(())
///     });
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Run<'a, T> {
    pub(crate) tolerance: Option<f64>,
    pub(crate) max_iterations: Option<usize>,
    pub(crate) time_limit: Option<Duration>,
    pub(crate) warm_start: Option<&'a Sequence<T>>,
    pub(crate) denoise: bool,
    pub(crate) max_gap: Option<usize>,
    pub(crate) seed: u64,
    on_progress: Option<Callback<'a>>,
    /// Shared with the solves that this one starts, so that one cancellation ends them all.
    cancelled: Option<Arc<AtomicBool>>,
}

impl<'a, T: Scalar> Run<'a, T> {
    /// Stops when the relative residual falls below `tolerance`. Each solver has its own default.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Stops after this many iterations of the main stage. Each solver has its own default.
    pub fn max_iterations(self, iterations: usize) -> Self {
        Self { max_iterations: Some(iterations), ..self }
    }

    /// Stops after the first iteration that ends past `limit`, with the best result so far.
    pub fn time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// Starts an iterative solver from `guess`, which has the input's shape. Points that are not
    /// finite in it get the solver's own first guess.
    pub fn warm_start(self, guess: &'a Sequence<T>) -> Self {
        Self { warm_start: Some(guess), ..self }
    }

    /// Lets the solver move observed points too. By default they come back bit for bit.
    pub fn denoise(self, denoise: bool) -> Self {
        Self { denoise, ..self }
    }

    /// Leaves gaps of more than `frames` frames missing, at the ends of the sequence too.
    pub fn max_gap(self, frames: usize) -> Self {
        Self { max_gap: Some(frames), ..self }
    }

    /// Seeds hold-outs and randomized factorisations. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Calls `callback` after every iteration, from any thread. Returning `Break` cancels the
    /// solve, which then returns its best result so far.
    pub fn on_progress(
        self,
        callback: impl Fn(&Progress) -> ControlFlow<()> + Send + Sync + 'a,
    ) -> Self {
        Self { on_progress: Some(Arc::new(callback)), ..self }
    }

    /// Checks the options and starts the clock. A [`Solver`](super::Solver) calls this first.
    ///
    /// # Errors
    /// If an option is out of range, or the warm start has another shape than `observed`.
    pub fn start(
        mut self,
        method: &'static str,
        observed: &'a Observations<T>,
    ) -> Result<Monitor<'a, T>> {
        self.tolerance.map(|value| check_positive("the tolerance", value)).transpose()?;
        self.max_iterations.map(|value| check_count("the iteration limit", value)).transpose()?;
        if let Some(guess) = self.warm_start {
            check_shape("the warm start", observed.shape(), guess.shape())?;
        }
        let cancelled = self.cancelled.take().unwrap_or_default();
        Ok(Monitor {
            run: self,
            method,
            observed,
            cancelled,
            started: Instant::now(),
            history: Vec::new(),
        })
    }
}

/// A solve under way. It keeps the history, reports progress, watches the limits and builds the
/// [`Solution`], so that a solver supplies only its iterations.
pub struct Monitor<'a, T> {
    pub(crate) run: Run<'a, T>,
    method: &'static str,
    observed: &'a Observations<T>,
    cancelled: Arc<AtomicBool>,
    started: Instant,
    history: Vec<Progress>,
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

    /// Records an iteration. `Some` means stop now, and says why.
    pub fn record(&mut self, stage: &'static str, residual: f64) -> Option<Status> {
        let iteration = self.history.len() + 1;
        let progress = Progress { stage, iteration, residual, elapsed: self.started.elapsed() };
        if self.run.on_progress.as_ref().is_some_and(|callback| callback(&progress).is_break()) {
            self.cancelled.store(true, Ordering::Relaxed);
        }
        self.history.push(progress);
        self.interruption()
    }

    /// Whether the solve has been cancelled or is out of time.
    pub fn interruption(&self) -> Option<Status> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Some(Status::Cancelled);
        }
        self.run
            .time_limit
            .filter(|&limit| self.started.elapsed() >= limit)
            .map(|_| Status::TimeLimit)
    }

    /// Default options for a solve inside this one, with its seed, callback and remaining time.
    pub(crate) fn nested(&self) -> Run<'a, T> {
        Run {
            time_limit: self
                .run
                .time_limit
                .map(|limit| limit.saturating_sub(self.started.elapsed())),
            seed: self.run.seed,
            on_progress: self.run.on_progress.clone(),
            cancelled: Some(self.cancelled.clone()),
            ..Run::default()
        }
    }

    /// All of the caller's options, for a solver that takes over what remains of this solve.
    pub(crate) fn handed_over(&self) -> Run<'a, T> {
        let Run { time_limit, cancelled, .. } = self.nested();
        Run { time_limit, cancelled, ..self.run.clone() }
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Turns the solver's `estimate` into a solution: restores the observed points unless
    /// denoising, reopens gaps past the limit, and marks points that are not finite as unfillable.
    ///
    /// # Errors
    /// If `estimate` has another shape than the observations.
    pub fn finish(self, estimate: Sequence<T>, status: Status) -> Result<Solution<T>> {
        check_shape("the solver's estimate", self.observed.shape(), estimate.shape())?;
        let report = Report::new(self.method, status, self.history);
        let mut solution = Solution::new(self.observed, estimate, self.run.denoise, report);
        if let Some(limit) = self.run.max_gap {
            solution.reopen(self.observed.gaps().filter(|gap| gap.frames.len() > limit));
        }
        solution.report.elapsed = self.started.elapsed();
        Ok(solution)
    }
}

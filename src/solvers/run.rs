//! The options of one solve.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::limits::Limits;
use super::report::Progress;
use crate::error::check_non_negative;
use crate::{Observations, Result, Scalar, Sequence};

type Callback<'a> = Arc<dyn Fn(&Progress) -> ControlFlow<()> + Send + Sync + 'a>;

/// What a solve shares with those inside it, so that they have one deadline, one cancellation and
/// one count of iterations.
pub(crate) struct Clock {
    pub started: Instant,
    pub cancelled: AtomicBool,
    pub history: Mutex<Vec<Progress>>,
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
    pub(crate) believes_all: bool,
    pub(crate) uncertainty: bool,
    pub(crate) max_gap: Option<usize>,
    pub(crate) limits: Limits,
    pub(crate) skipped: &'a [usize],
    pub(crate) reference: Option<&'a Observations<T>>,
    /// Whether the input is a few frames of a longer one, and may well show little.
    pub(crate) is_window: bool,
    pub(crate) seed: u64,
    pub(super) on_progress: Option<Callback<'a>>,
    /// That of the solve which this one is nested in.
    pub(crate) clock: Option<Arc<Clock>>,
}

impl<'a, T: Scalar> Run<'a, T> {
    /// Stops when the relative residual falls below `tolerance`. Each solver has its own default.
    /// A direct method, such as a spline, meets any tolerance and any limit on iterations.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Stops after this many iterations of the main stage. Each solver has its own default.
    pub fn max_iterations(self, iterations: usize) -> Self {
        Self { max_iterations: Some(iterations), ..self }
    }

    /// Stops after the first step that ends past `limit`, with the best result so far.
    pub fn time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// Starts an iterative solver from `guess`, which has the input's shape. Points that are not
    /// finite in it get the solver's own first guess.
    pub fn warm_start(self, guess: &'a Sequence<T>) -> Self {
        Self { warm_start: Some(guess), ..self }
    }

    /// Replaces [suspects](super::Solution::suspects), undoes exchanged labels and smooths jitter. By
    /// default observed points come back bit for bit. A solver that has no model of noise fills the
    /// observations that [`Smoother`](super::Smoother) or [`LocalRank`](super::LocalRank) has cleaned.
    pub fn denoise(self, denoise: bool) -> Self {
        Self { denoise, ..self }
    }

    /// With `false`, learns from every observation, and looks for no [suspects](super::Solution::suspects).
    pub fn screen(self, screen: bool) -> Self {
        Self { believes_all: !screen, ..self }
    }

    /// Asks for an [uncertainty](super::Solution::uncertainty) from a solver that would give none.
    /// It is measured on held-out observations, which takes a second solve.
    pub fn uncertainty(self, uncertainty: bool) -> Self {
        Self { uncertainty, ..self }
    }

    /// Leaves gaps of more than `frames` frames missing, at the ends of the sequence too.
    pub fn max_gap(self, frames: usize) -> Self {
        Self { max_gap: Some(frames), ..self }
    }

    /// Leaves a whole gap missing if the [radius](super::Solution::uncertainty) of any point in it
    /// is above `distance`, in the input's units. A [`Stream`](super::Stream) judges each batch alone.
    pub fn max_uncertainty(self, distance: f64) -> Self {
        Self { limits: Limits { max_uncertainty: Some(distance), ..self.limits }, ..self }
    }

    /// With `false`, leaves a point missing before its first observation and after its last, and
    /// throughout if only a mesh or a reference locates it.
    pub fn extrapolate(self, extrapolate: bool) -> Self {
        Self { limits: Limits { interpolates_only: !extrapolate, ..self.limits }, ..self }
    }

    /// Leaves `points` as they are, gaps and all, and learns nothing from them. This is for ghosts
    /// and props.
    pub fn skip(self, points: &'a [usize]) -> Self {
        Self { skipped: points, ..self }
    }

    /// Another recording of the same points in the same units, such as a static trial, another take
    /// or one frame of a mesh at rest. It may stand anywhere, and have gaps. The solver learns shapes
    /// and poses from it too, and so locates points that the input never shows.
    ///
    /// ```
    /// use pointfill::{Observations, Run, Solver, metrics, solvers::Auto, synthetic};
    ///
    /// let truth = synthetic::markers::<f64>(300, 40, 1)?;
    /// let first_frame = Observations::from_nan_padded(truth.frame(0), 1, 40)?;
    /// let all_but_one = Vec::from_iter((0..300 * 40).map(|entry| entry % 40 != 7));
    /// let observed = Observations::with_mask(truth.clone(), &all_but_one)?;
    /// let solution = Auto::default().solve_with(&observed, Run::default().reference(&first_frame))?;
    /// assert!(metrics::Comparison::of_filled(&truth, solution.sequence(), &observed)?.mean_distance() < 0.03);
    /// # Ok::<(), pointfill::Error>(())
    /// ```
    pub fn reference(self, reference: &'a Observations<T>) -> Self {
        Self { reference: Some(reference), ..self }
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

    /// Leaves it to the caller to apply the limits, and asks for the radii that they need.
    pub(crate) fn take_limits(&mut self) -> Result<Limits> {
        let limit = self.limits.max_uncertainty;
        limit.map(|limit| check_non_negative("the limit on the uncertainty", limit)).transpose()?;
        self.uncertainty |= limit.is_some();
        Ok(std::mem::take(&mut self.limits))
    }

    /// The same, in a run that is for a few frames of a longer sequence.
    pub(crate) fn take_limits_for_window(&mut self) -> Result<Limits> {
        self.is_window = true;
        self.take_limits()
    }

    pub(crate) fn can_be_interrupted(&self) -> bool {
        self.time_limit.is_some() || self.on_progress.is_some()
    }
}

//! The flags that apply to any solver, and the progress bar.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::cli::Result;
use crate::solvers::Progress;
use crate::{Run, Scalar};

/// The bar's length.
const STEPS: f64 = 1000.0;
/// Where the bar takes the residual to be heading, if the user names no tolerance.
const USUAL_TOLERANCE: f64 = 1e-4;

/// Hears of each iteration, and may cancel.
pub type Listener = Arc<dyn Fn(&Progress) -> ControlFlow<()> + Send + Sync>;

#[derive(Clone, Args)]
#[command(next_help_heading = "Run")]
pub struct RunArgs {
    /// Replace wrong samples, undo exchanged labels and smooth jitter
    #[arg(long)]
    pub denoise: bool,
    /// Learn from every observation, and look for no wrong ones
    #[arg(long)]
    no_screen: bool,
    /// Leave gaps of more than N frames missing, at the ends too
    #[arg(long, value_name = "N")]
    pub max_gap: Option<usize>,
    /// Leave a gap missing if the 90% radius of any point in it is above this, in the input's units
    #[arg(long, value_name = "DISTANCE")]
    pub max_uncertainty: Option<f64>,
    /// Leave a point missing before its first observation and after its last, or throughout if it has none
    #[arg(long)]
    pub no_extrapolate: bool,
    /// Stop when the relative residual falls below this [default: the solver's]
    #[arg(long)]
    tolerance: Option<f64>,
    /// Stop after N iterations [default: the solver's]
    #[arg(long, value_name = "N")]
    max_iterations: Option<usize>,
    /// Stop after this long, with the best result so far
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// Seeds hold-outs and randomized factorisations
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// It takes the place of the bar.
    #[arg(skip)]
    pub listener: Option<Listener>,
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl RunArgs {
    /// The options, with no progress bar.
    pub fn quiet<'a, T: Scalar>(&self) -> Run<'a, T> {
        let run = Run::default()
            .denoise(self.denoise)
            .screen(!self.no_screen)
            .extrapolate(!self.no_extrapolate)
            .seed(self.seed);
        let run = self.max_uncertainty.into_iter().fold(run, Run::max_uncertainty);
        let run = self.max_gap.into_iter().fold(run, Run::max_gap);
        let run = self.tolerance.into_iter().fold(run, Run::tolerance);
        let run = self.max_iterations.into_iter().fold(run, Run::max_iterations);
        self.time_limit.into_iter().fold(run, Run::time_limit)
    }

    /// The options, with a bar that shows on a terminal until the solve ends.
    pub fn with_bar<'a, T: Scalar>(&self) -> Result<Run<'a, T>> {
        if let Some(listener) = self.listener.clone() {
            return Ok(self.quiet().on_progress(move |progress| listener(progress)));
        }
        let bar = ProgressBar::new(STEPS as u64).with_finish(ProgressFinish::AndClear);
        if bar.is_hidden() {
            return Ok(self.quiet());
        }
        bar.set_style(ProgressStyle::with_template("{spinner} {elapsed:>3} {bar:24} {wide_msg}")?);
        bar.enable_steady_tick(Duration::from_millis(100));
        let limits = self.clone();
        Ok(self.quiet().on_progress(move |progress| {
            let Progress { stage, iteration, residual, .. } = progress;
            bar.set_position((STEPS * limits.share_done(progress)) as u64);
            bar.set_message(format!("{stage}, iteration {iteration}, residual {residual:.1e}"));
            ControlFlow::Continue(())
        }))
    }

    /// How near the nearest way to stop is. Residuals fall about geometrically.
    fn share_done(&self, progress: &Progress) -> f64 {
        let converged = progress.residual.log(self.tolerance.unwrap_or(USUAL_TOLERANCE));
        let iterations = self.max_iterations.map(|limit| progress.iteration as f64 / limit as f64);
        let time = self.time_limit.map(|limit| progress.elapsed.div_duration_f64(limit));
        iterations.into_iter().chain(time).fold(converged, f64::max).clamp(0.0, 1.0)
    }
}

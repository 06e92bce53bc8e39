//! A comparison of solvers on the user's own data.

use std::time::Duration;

use super::calibration::Miss;
use super::split::{Score, Split};
use crate::linalg::statistics::quantile;
use crate::solvers::Status;
use crate::{Error, Observations, Result, Run, Scalar, Solver};

/// How one solver did on hidden observations. Errors are distances in the input's units, over the
/// hidden points that it filled, and infinite if it filled none.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The solver's name.
    pub method: &'static str,
    /// The root-mean-square error.
    pub rms: f64,
    /// The mean error.
    pub mean: f64,
    /// The error that nine in ten of the points stay within.
    pub percentile_90: f64,
    /// The number of observations that were hidden.
    pub hidden: usize,
    /// How many of them the solver left missing.
    pub unfilled: usize,
    /// Why it stopped.
    pub status: Status,
    /// The time that it took.
    pub elapsed: Duration,
}

/// Hides a few percent of the observations, in the shape of the real gaps, and measures how well
/// each solver brings them back. Every solver gets the same points and the options of `run`,
/// apart from its limit on gaps.
///
/// ```
/// use pointfill::solvers::{Linear, Spline, evaluate};
/// use pointfill::synthetic::{self, Damage};
///
/// let observed = Damage::uniform(0.5).apply(&synthetic::particles::<f64>(100, 20, 1)?, 2)?;
/// let table = evaluate(&observed, &[&Linear, &Spline], pointfill::Run::default())?;
/// assert!(table[1].rms < table[0].rms);
/// # Ok::<(), pointfill::Error>(())
/// ```
///
/// # Errors
/// [`Error::NothingToHide`], or the error of a solver.
pub fn evaluate<T: Scalar>(
    observed: &Observations<T>,
    solvers: &[&dyn Solver<T>],
    run: Run<'_, T>,
) -> Result<Vec<Evaluation>> {
    let mut run = run;
    run.max_gap = None;
    let split = Split::draw(observed, run.seed)?.ok_or(Error::NothingToHide)?;
    let evaluate = |solver: &&dyn Solver<T>| {
        let solution = solver.solve_with(&split.training, run.clone())?;
        let (filled, unfilled): (Vec<Miss>, Vec<Miss>) =
            split.misses(solution.sequence()).into_iter().partition(|miss| !miss.error.is_nan());
        let Score { rms, mean } = Score::of(&filled);
        Ok(Evaluation {
            method: solver.name(),
            rms,
            mean,
            percentile_90: quantile(filled.iter().map(|miss| miss.error), 0.9)
                .unwrap_or(f64::INFINITY),
            hidden: filled.len() + unfilled.len(),
            unfilled: unfilled.len(),
            status: solution.report().status,
            elapsed: solution.report().elapsed,
        })
    };
    solvers.iter().map(evaluate).collect()
}

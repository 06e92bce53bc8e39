//! A comparison of solvers on the user's own data.

use std::time::Duration;

use super::split::{Rules, Split};
use crate::data::Input;
use crate::linalg::statistics::{root_mean_square, squared_distance, weighted_quantile};
use crate::scalar::precompiled;
use crate::solvers::report::Status;
use crate::solvers::run::Run;
use crate::solvers::solver::Solver;
use crate::tracks::Holdout;
use crate::{Error, Observations, Result, Scalar};

/// How one solver did on hidden observations. Errors are distances in the input's units, over the
/// hidden points that it filled, and infinite if it filled none. Each point counts for as many of the
/// missing ones as it stands for.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The solver's name, or that of the one which it left the work to.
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
/// apart from its limits on what is filled and its warm start, which may know the hidden points.
/// Points that it [skips](Run::skip) are neither hidden nor scored.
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
/// [`Error::NothingToHide`], a skipped point that does not exist, or the error of a solver.
pub fn evaluate<T: Scalar>(
    observed: &Observations<T>,
    solvers: &[&dyn Solver<T>],
    run: Run<'_, T>,
) -> Result<Vec<Evaluation>> {
    precompiled!(T, |observed: &Observations<T>,
                     solvers: &[&dyn Solver<T>],
                     run: Run<'_, T>|
     -> Result<Vec<Evaluation>> {
        let mut run = run;
        (run.max_gap, run.limits, run.warm_start) = Default::default();
        run.check_skipped(observed.shape().points)?;
        let hidden = hidden_points(observed, run.skipped, run.seed)?;
        let training = observed.without(hidden.iter().map(|&(frame, point, _)| (frame, point)))?;
        let evaluate = |solver: &&dyn Solver<T>| {
            let solution = solver.solve_with(&training, run.clone())?;
            let error = |&(frame, point, importance): &(usize, usize, f64)| {
                (
                    squared_distance(
                        solution.sequence().point(frame, point),
                        observed.sequence().point(frame, point),
                    )
                    .sqrt(),
                    importance,
                )
            };
            let errors =
                Vec::from_iter(hidden.iter().map(error).filter(|(error, _)| !error.is_nan()));
            let [sum, total] = errors.iter().fold([0.0; 2], |[sum, total], (error, importance)| {
                [sum + error * importance, total + importance]
            });
            Ok(Evaluation {
                // A solver may hand the input to another.
                method: if solution.report().candidates.len() > 1 {
                    solver.name()
                } else {
                    solution.report().method
                },
                rms: root_mean_square(errors.iter().copied()).unwrap_or(f64::INFINITY),
                mean: if total > 0.0 { sum / total } else { f64::INFINITY },
                percentile_90: weighted_quantile(errors.iter().copied(), 0.9)
                    .unwrap_or(f64::INFINITY),
                hidden: hidden.len(),
                unfilled: hidden.len() - errors.len(),
                status: solution.report().status,
                elapsed: solution.report().elapsed,
            })
        };
        solvers.iter().map(evaluate).collect()
    })
}

/// The frame, point and importance of each entry of the hold-out. Copies of a point are hidden with it.
fn hidden_points<T: Scalar>(
    observed: &Observations<T>,
    skipped: &[usize],
    seed: u64,
) -> Result<Vec<(usize, usize, f64)>> {
    let given = observed.input();
    let wanted = given.mask.without(skipped);
    if wanted.is_none() && !skipped.is_empty() {
        return Err(Error::NothingToHide);
    }
    let input = Input { mask: wanted.as_ref().unwrap_or(given.mask), ..given };
    let mut entries = Vec::new();
    Split::new(input, Rules { orders: true, ..Rules::default() }).for_each_part(
        |part, tracks| {
            let mut points = vec![Vec::new(); part.points.len()];
            part.columns()
                .into_iter()
                .for_each(|(point, column)| points[column as usize].push(point as usize));
            for hidden in Holdout::like_the_gaps(&tracks, seed).hidden {
                let frame = part.frames.start + hidden.frame;
                let shown =
                    points[hidden.column].iter().filter(|&&point| observed.is_seen(frame, point));
                entries.extend(shown.map(|&point| (frame, point, hidden.importance)));
            }
            Ok(())
        },
    )?;
    Some(entries).filter(|entries| !entries.is_empty()).ok_or(Error::NothingToHide)
}

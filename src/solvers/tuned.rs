//! The papers' solvers, with weights tuned by hold-out.

use super::papers::Tunable;
use super::validation::split::Split;
use super::{Run, Solution, Solver};
use crate::{Observations, Result, Scalar};

/// The ratio between neighbouring weights on the path.
const STRIDE: f64 = 4.0;
/// The most strides that one weight takes.
const STRIDES: usize = 6;
/// The share to which a stride must bring the error, to be taken.
const GAIN: f64 = 0.99;

/// One of the papers' solvers, which first tunes τ, γ and ξ on hidden observations. Each weight in
/// turn goes up or down by factors of four while the error falls, every solve starting from the
/// best so far. That takes five to ten times as long as one solve.
///
/// The weights are in [`Report::settings`](super::Report::settings), and the solution has an
/// [uncertainty](Solution::uncertainty).
///
/// ```
/// use pointfill::synthetic::{self, Damage};
/// use pointfill::{Solver, solvers::Scopc};
///
/// let observed = Damage::uniform(0.4).apply(&synthetic::cloth::<f32>(12, 200, 1)?.sequence, 2)?;
/// let solution = Scopc::default().tuned().solve(&observed)?;
/// println!("{:?}", solution.report().settings);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Tuned<S>(pub(super) S);

impl<T: Scalar, S: Solver<T> + Tunable> Solver<T> for Tuned<S> {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn solve_with(&self, observed: &Observations<T>, run: Run<'_, T>) -> Result<Solution<T>> {
        let monitor = run.start(self.0.name(), observed)?;
        let Some(split) = Split::draw(observed, monitor.run.seed)? else {
            return self.0.solve_with(observed, monitor.handed_over());
        };
        let trial_run = || monitor.nested().denoise(monitor.run.denoise);
        let mut solver = self.0.with_graphs(&split.training, trial_run())?;
        let mut trial = solver.solve_with(&split.training, trial_run())?.into_sequence();
        let (mut error, mut strides) = (split.score(&trial).rms, Vec::new());
        for weight in solver.weights() {
            for factor in [STRIDE, STRIDE.recip()] {
                let before = strides.len();
                while strides.len() < before + STRIDES && monitor.interruption().is_none() {
                    let next = solver.scaled(weight, factor);
                    let filled = next
                        .solve_with(&split.training, trial_run().warm_start(&trial))?
                        .into_sequence();
                    let next_error = split.score(&filled).rms;
                    if next_error >= GAIN * error {
                        break;
                    }
                    (solver, trial, error) = (next, filled, next_error);
                    strides.push((weight, factor));
                }
                if strides.len() > before {
                    break;
                }
            }
        }
        // The graphs are estimated anew, and a cold start owes nothing to the trial's mistakes.
        let tuned = strides
            .into_iter()
            .fold(self.0.clone(), |solver, (weight, factor)| solver.scaled(weight, factor));
        let mut solution = tuned.solve_with(observed, monitor.handed_over())?;
        split.calibrate(&trial, observed, &mut solution);
        solution.report.elapsed = monitor.elapsed();
        Ok(solution)
    }
}

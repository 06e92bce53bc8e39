//! The papers' solvers, with weights tuned by hold-out.

use std::marker::PhantomData;

use super::admm::Prepared;
use super::admm::exchange::Alone;
use super::clusters::Share;
use super::model::{Model, Term};
use super::tuning::{GAIN, STRIDE, STRIDES};
use crate::data::Weight;
use crate::solvers::estimator::{Estimate, Estimator, Method, Problem};
use crate::tracks::Tracks;
use crate::{Result, Scalar, Shape};

/// One of the papers' solvers, which first tunes τ, γ and ξ on hidden observations. Each weight in
/// turn goes up or down by factors of four while the error falls, every solve starting from the
/// best so far. That takes five to ten times as long as one solve.
///
/// The weights are in [`Report::settings`](crate::solvers::Report::settings), and the solution has an
/// [uncertainty](crate::Solution::uncertainty).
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
pub struct Tuned<S>(pub(super) Model, pub(super) PhantomData<fn() -> S>);

impl<T: Scalar, S> Estimator<T> for Tuned<S> {
    fn method(&self) -> Method<'_> {
        Method { validates: true, ..Estimator::<T>::method(&self.0) }
    }

    fn check(&self, shape: Shape) -> Result<()> {
        self.0.check(shape)
    }

    fn estimate(&self, tracks: Tracks<T>, problem: &Problem<'_, T>) -> Result<Estimate<T>> {
        tune(&self.0, tracks, problem)
    }
}

/// Apart from [`Tuned`], so that it is not compiled again for each solver.
fn tune<T: Scalar>(
    given: &Model,
    tracks: Tracks<T>,
    problem: &Problem<'_, T>,
) -> Result<Estimate<T>> {
    let Some(holdout) = problem.holdout else { return given.estimate(tracks, problem) };
    let share = Share::whole(tracks.shape.frames);
    let prepared = Prepared::new(given, &tracks, problem, &share)?;
    let attempt = |model: &Model, warm_start: Option<&Tracks<T>>| {
        let estimate = model.solve(
            tracks.clone(),
            &Problem { warm_start, ..*problem },
            &prepared,
            &share,
            &Alone,
        )?;
        let error = holdout.root_mean_square(|hidden| hidden.error(&estimate.tracks));
        Result::Ok((estimate, error))
    };
    let mut model = given.clone();
    let (mut best, mut least) = attempt(&model, problem.warm_start)?;
    for term in Term::ALL.into_iter().filter(|&term| given.has(term)) {
        for factor in [STRIDE, STRIDE.recip()] {
            let before = least;
            for _ in (0..STRIDES).take_while(|_| !problem.monitor.is_interrupted()) {
                // The weights that are derived follow τ, so scaling τ trades the data against the whole prior.
                let next = model.scaled(term, factor);
                let guess = Tracks {
                    weights: vec![Weight::FULL; tracks.weights.len()],
                    ..best.tracks.clone()
                };
                let (estimate, error) = attempt(&next, Some(&guess))?;
                if error >= GAIN * least || problem.monitor.is_interrupted() {
                    break;
                }
                (model, best, least) = (next, estimate, error);
            }
            if least < before {
                break;
            }
        }
    }
    // The graphs are estimated anew, and a cold start owes nothing to the trial's mistakes.
    best.resume =
        Some(Box::new(move |_, complete, problem| model.estimate(complete.clone(), problem)));
    Ok(best)
}

//! The candidates on the hold-out: which are worth running, and with what weights.

use super::assess::Assessor;
use super::blend::{Blend, Residuals};
use super::candidate::{Candidate, Role};
use super::excerpt::Excerpt;
use super::tuning::CONVINCING;
use crate::data::Weight;
use crate::solvers::estimator::{Estimate, Problem};
use crate::solvers::report::Report;
use crate::tracks::{Holdout, Tracks};
use crate::{Result, Scalar};

/// A candidate that will be run on all observations.
pub(super) struct Entrant<'a, T> {
    pub candidate: Candidate<'a, T>,
    /// Its fill without the hold-out, if there is one.
    pub trial: Option<Estimate<T>>,
    pub assessor: Option<Assessor>,
}

pub(super) struct Contest<'a, T> {
    pub entrants: Vec<Entrant<'a, T>>,
    pub holdout: Holdout<T>,
    /// Over the entrants, in their order.
    pub blend: Blend,
    /// The measured errors and the failures.
    pub report: Report,
}

impl<'a, T: Scalar> Contest<'a, T> {
    /// Tries the candidates on `tracks` without the hold-out. Afterwards `tracks` is as it was.
    pub fn hold(
        candidates: Vec<Candidate<'a, T>>,
        tracks: &mut Tracks<T>,
        holdout: Holdout<T>,
        problem: &Problem<'_, T>,
    ) -> Result<Self> {
        let mut contest = Self {
            entrants: Vec::new(),
            holdout: Holdout::default(),
            blend: Blend::new(&holdout),
            report: Report::new(""),
        };
        if holdout.hidden.is_empty() {
            for (place, candidate) in candidates.into_iter().enumerate() {
                if candidate.role == Role::Favourite || (problem.denoise && place == 0) {
                    let role = if candidate.role == Role::Favourite {
                        Role::Favourite
                    } else {
                        Role::Cleaner
                    };
                    contest.blend.add_candidate(role, Residuals::default());
                    contest.entrants.push(Entrant { candidate, trial: None, assessor: None });
                }
            }
            return Ok(contest);
        }
        holdout.hide(tracks);
        // A warm start may know the hidden observations.
        let mut warm_start = problem.warm_start.cloned();
        if let Some(guess) = &mut warm_start {
            holdout
                .gaps(tracks)
                .for_each(|(column, gap)| guess.weights_mut(column)[gap].fill(Weight::MISSING));
        }
        let problem =
            Problem { warm_start: warm_start.as_ref(), holdout: Some(&holdout), ..*problem };
        contest.try_each(candidates, tracks, &holdout, problem)?;
        holdout.restore(tracks);
        holdout.redraw_lines(tracks);
        Ok(Self { holdout, ..contest })
    }

    fn try_each(
        &mut self,
        candidates: Vec<Candidate<'a, T>>,
        training: &Tracks<T>,
        holdout: &Holdout<T>,
        mut problem: Problem<'_, T>,
    ) -> Result<()> {
        let (monitor, denoise) = (problem.monitor, problem.denoise);
        let (mut cleaned, mut excerpt, mut baseline) = (None, None, f64::INFINITY);
        let tested = Vec::from_iter(holdout.columns().map(|column| column as u32));
        for candidate in candidates {
            let (training, role, has_result) =
                (cleaned.as_ref().unwrap_or(training), candidate.role, self.has_result());
            if has_result
                && matches!(role, Role::SlowRival | Role::LastResort)
                && !monitor.is_interrupted()
            {
                let others = self.blend.residuals();
                let in_doubt = baseline <= CONVINCING * others.root_mean_square(holdout, |_| 1.0);
                let mut shows_promise = || {
                    let excerpt = excerpt
                        .get_or_insert_with(|| Excerpt::new(training, holdout, problem.part));
                    excerpt
                        .as_ref()
                        .is_none_or(|it| it.shows_promise(&candidate, holdout, &others, &problem))
                };
                let enters = if role == Role::SlowRival {
                    in_doubt || shows_promise()
                } else {
                    in_doubt && shows_promise()
                };
                if !enters {
                    continue;
                }
            }
            // A baseline takes each track alone, so the tested ones are enough until it proves useful.
            let given =
                || if role == Role::Baseline { training.select(&tested) } else { training.clone() };
            let trial = match (!has_result || !monitor.is_interrupted())
                .then(|| candidate.estimate(given(), &problem))
            {
                Some(Ok(trial)) if !has_result || !trial.status.is_interruption() => trial,
                Some(Err(error)) if problem.denoise => return Err(error),
                Some(Err(error)) => {
                    self.report.failures.push((candidate.name(), error));
                    continue;
                }
                _ => break,
            };
            let residuals = match role {
                Role::Baseline => Residuals::at(&trial.tracks, holdout, |column| {
                    tested.partition_point(|&it| (it as usize) < column)
                }),
                _ => Residuals::of(&trial.tracks, holdout),
            };
            if role == Role::Baseline {
                baseline = baseline.min(residuals.root_mean_square(holdout, |_| 1.0));
            }
            if role != Role::Cleaner && !trial.status.is_interruption() {
                let in_units =
                    residuals.root_mean_square(holdout, |column| problem.part.units(column).scale);
                self.report.candidates.push((candidate.name(), in_units));
            }
            if std::mem::take(&mut problem.denoise) {
                cleaned = Some(trial.tracks.clone().with_lines());
            }
            self.blend.add_candidate(role, residuals.scaled(1.0 - trial.hints.expected_gain));
            self.entrants.push(Entrant { candidate, trial: Some(trial), assessor: None });
            // What is of no use so far is dropped at once, to free its memory.
            let mut kept = self.blend.prune(denoise).into_iter();
            self.entrants.retain(|_| kept.next() == Some(true));
        }
        if !self.has_result() {
            return Err(self.report.failures.swap_remove(0).1);
        }
        let training = cleaned.as_ref().unwrap_or(training);
        for entrant in &mut self.entrants {
            if entrant.candidate.role == Role::Baseline {
                entrant.trial = Some(entrant.candidate.estimate(training.clone(), &problem)?);
            }
            let trial = entrant
                .trial
                .as_ref()
                .filter(|_| monitor.run.uncertainty || !monitor.is_interrupted());
            entrant.assessor = trial.map(|trial| Assessor::new(trial, training, holdout));
        }
        Ok(())
    }

    fn has_result(&self) -> bool {
        self.entrants.iter().any(|entrant| entrant.candidate.role != Role::Cleaner)
    }
}

//! The candidates on the hold-out: which are worth running, and with what weights.

use std::cell::OnceCell;

use super::assess::Assessor;
use super::blend::{Blend, Residuals};
use super::candidate::{Candidate, Role};
use super::excerpt::Excerpt;
use super::tuning::{BASELINE_ENTRIES, CONVINCING};
use crate::data::Weight;
use crate::solvers::estimator::{Denoised, Estimate, Problem};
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
        holdout: &Holdout<T>,
        problem: &Problem<'_, T>,
    ) -> Result<Self> {
        let mut contest =
            Self { entrants: Vec::new(), blend: Blend::new(holdout), report: Report::new("") };
        if holdout.hidden.is_empty() {
            contest.walk_over(candidates, problem.denoise);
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
            Problem { warm_start: warm_start.as_ref(), holdout: Some(holdout), ..*problem };
        let (cleaned, excerpt, baseline) = (None, OnceCell::new(), f64::INFINITY);
        let mut trials = Trials {
            given: tracks,
            cleaned,
            denoised: None,
            excerpt,
            baseline,
            is_occluded: false,
            holdout,
            problem,
        };
        contest.try_each(candidates, &mut trials)?;
        contest.assess(&trials)?;
        holdout.restore(tracks);
        holdout.redraw_lines(tracks);
        Ok(contest)
    }

    /// With nothing to test on, the favourite runs alone, after the first candidate if that `cleans`.
    fn walk_over(&mut self, candidates: Vec<Candidate<'a, T>>, cleans: bool) {
        for (place, candidate) in candidates.into_iter().enumerate() {
            let role = match candidate.role {
                Role::Favourite => Role::Favourite,
                _ if cleans && place == 0 => Role::Cleaner,
                _ => continue,
            };
            self.enter(Candidate { role, ..candidate }, None, Residuals::default());
        }
    }

    fn try_each(
        &mut self,
        candidates: Vec<Candidate<'a, T>>,
        trials: &mut Trials<'_, T>,
    ) -> Result<()> {
        let Problem { monitor, denoise, part, .. } = trials.problem;
        for candidate in candidates {
            let has_result = self.has_result();
            if has_result && !monitor.is_interrupted() && !trials.admits(&candidate, &self.blend) {
                continue;
            }
            if has_result && monitor.is_interrupted() {
                break;
            }
            let (trial, residuals) = match trials.run(&candidate) {
                Ok((trial, _)) if has_result && trial.status.is_interruption() => break,
                Ok(outcome) => outcome,
                Err(error) if trials.problem.denoise => return Err(error),
                Err(error) => {
                    self.report.failures.push((candidate.name(), error));
                    continue;
                }
            };
            if candidate.role != Role::Cleaner && !trial.status.is_interruption() {
                let error =
                    residuals.root_mean_square(trials.holdout, |column| part.units(column).scale);
                self.report.candidates.push((candidate.name(), error));
            }
            let residuals = residuals.scaled(1.0 - trial.hints.expected_gain);
            self.enter(candidate, Some(trial), residuals);
            // What is of no use so far is dropped at once, to free its memory.
            let mut kept = self.blend.prune(denoise).into_iter();
            self.entrants.retain(|_| kept.next() == Some(true));
        }
        match self.has_result() {
            true => Ok(()),
            false => Err(self.report.failures.swap_remove(0).1),
        }
    }

    fn enter(&mut self, candidate: Candidate<'a, T>, trial: Option<Estimate<T>>, own: Residuals) {
        self.blend.add_candidate(candidate.role, candidate.estimator.method().keeps_shape, own);
        self.entrants.push(Entrant { candidate, trial, assessor: None });
    }

    /// Learns each entrant's errors from a trial of every column.
    fn assess(&mut self, trials: &Trials<'_, T>) -> Result<()> {
        let (training, monitor) = (trials.training(), trials.problem.monitor);
        for Entrant { candidate, trial, assessor } in &mut self.entrants {
            if trial.as_ref().is_some_and(|trial| trial.tracks.shape != training.shape) {
                *trial = Some(candidate.estimate(training.clone(), &trials.problem)?);
            }
            let wanted = monitor.run.uncertainty || !monitor.is_interrupted();
            let trial = trial.as_ref().filter(|_| wanted);
            *assessor = trial.map(|trial| Assessor::new(trial, training, trials.holdout));
        }
        Ok(())
    }

    fn has_result(&self) -> bool {
        self.entrants.iter().any(|entrant| entrant.candidate.role != Role::Cleaner)
    }
}

/// The problem without its hold-out.
struct Trials<'a, T> {
    given: &'a Tracks<T>,
    /// What the first candidate made of the observations, if it denoised them.
    cleaned: Option<Tracks<T>>,
    denoised: Option<Denoised<T>>,
    excerpt: OnceCell<Option<Excerpt<T>>>,
    /// The least error of a baseline.
    baseline: f64,
    /// Whether some trial has had to rest on rigidity.
    is_occluded: bool,
    holdout: &'a Holdout<T>,
    problem: Problem<'a, T>,
}

impl<T: Scalar> Trials<'_, T> {
    fn training(&self) -> &Tracks<T> {
        self.cleaned.as_ref().unwrap_or(self.given)
    }

    /// Whether `candidate` is worth its time, beside the `blend` of those before it.
    fn admits(&self, candidate: &Candidate<'_, T>, blend: &Blend) -> bool {
        if !matches!(candidate.role, Role::SlowRival | Role::LastResort) {
            return true;
        }
        let (others, Self { holdout, problem, .. }) = (blend.residuals(), self);
        let in_doubt = self.baseline <= CONVINCING * others.root_mean_square(holdout, |_| 1.0);
        let shows_promise = || {
            let excerpt =
                self.excerpt.get_or_init(|| Excerpt::new(self.training(), holdout, problem.part));
            excerpt.as_ref().is_none_or(|it| it.shows_promise(candidate, holdout, &others, problem))
        };
        // The copies of the longest gaps are too few to overrule a fill whose error is bounded.
        let may_stray = self.is_occluded && !candidate.estimator.method().keeps_shape;
        match candidate.role {
            Role::SlowRival if !may_stray => in_doubt || shows_promise(),
            _ => in_doubt && shows_promise(),
        }
    }

    /// A candidate's trial, and its errors. A baseline takes each track alone, so it gets only the
    /// tested ones, a batch at a time, until it proves useful.
    fn run(&mut self, candidate: &Candidate<'_, T>) -> Result<(Estimate<T>, Residuals)> {
        let (training, holdout) = (self.training(), self.holdout);
        if candidate.role == Role::Baseline {
            let (mut residuals, mut trial) = (Residuals::default(), None);
            let runs = Vec::from_iter(holdout.hidden.chunk_by(|a, b| a.column == b.column));
            for runs in runs.chunks(BASELINE_ENTRIES.div_ceil(training.shape.frames)) {
                let tested = Vec::from_iter(runs.iter().map(|run| run[0].column as u32));
                let trial =
                    trial.insert(candidate.estimate(training.select(&tested), &self.problem)?);
                for (place, run) in runs.iter().enumerate() {
                    residuals.extend(&trial.tracks, run, |_| place);
                }
            }
            self.baseline = self.baseline.min(residuals.root_mean_square(holdout, |_| 1.0));
            return Ok((trial.expect("a contest has a hold-out"), residuals));
        }
        let mut trial = candidate.estimate(training.clone(), &self.problem)?;
        self.denoised.iter().for_each(|denoised| denoised.widen(&mut trial));
        self.is_occluded |= trial.hints.is_rigid;
        if std::mem::take(&mut self.problem.denoise) {
            self.denoised = Denoised::take(&mut trial, self.given);
            self.cleaned = Some(trial.tracks.clone().with_lines());
        }
        let mut residuals = Residuals::default();
        residuals.extend(&trial.tracks, &holdout.hidden, |column| column);
        Ok((trial, residuals))
    }
}

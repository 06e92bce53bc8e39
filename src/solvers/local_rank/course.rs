//! One run of LocalRank, from its first guess to its last round, which a trial may interrupt.

use std::sync::Arc;

use super::data_term::DataTerm;
use super::first_guess::FirstGuess;
use super::plan::{Effort, correlation};
use super::rounds::Rounds;
use super::tuning::*;
use crate::data::Weight;
use crate::graph::Graph;
use crate::linalg::panel::Panel;
use crate::linalg::statistics::mean;
use crate::solvers::estimator::{Estimate, Hints, Problem};
use crate::solvers::monitor::Monitor;
use crate::solvers::report::Status;
use crate::tracks::anchors::anchored;
use crate::tracks::{Holdout, Tracks};
use crate::{Result, Scalar};

pub(super) struct Course<T> {
    rounds: Rounds<T>,
    first_guess: Arc<Panel<T>>,
    /// Whether that guess rests on rigidity.
    is_rigid: bool,
    /// For each point, the object that it belongs to.
    objects: Vec<usize>,
    /// The held-out error of the first guess, and after each round.
    errors: Vec<f64>,
}

impl<T: Scalar> Course<T> {
    /// Makes the first guess in `tracks`. `None` if the solve is interrupted.
    pub fn start(
        tracks: &mut Tracks<T>,
        mesh: Option<&Graph>,
        effort: Effort,
        problem: &Problem<'_, T>,
    ) -> Result<Option<Self>> {
        let Problem { monitor, denoise, .. } = *problem;
        let data = denoise.then(|| DataTerm::new(tracks, monitor.seed()));
        let correlation = correlation(tracks);
        let guess = FirstGuess { effort, correlation, has_mesh: mesh.is_some(), monitor }
            .fill(tracks, data.as_ref())?;
        if monitor.is_interrupted() {
            data.inspect(|data| data.reject(tracks));
            return Ok(None);
        }
        let mut rounds = Rounds::new(tracks, mesh, effort, correlation, data)?;
        if effort > Effort::Quick {
            rounds.plan.follow(guess, tracks.is_nearly_complete());
        }
        if let Some(guess) = problem.warm_start {
            let mut warm = tracks.clone();
            warm.start_from(guess);
            let covered = Weight::count(&guess.weights) as f64 / guess.weights.len() as f64;
            rounds.warm_start(tracks, warm, covered);
        }
        let objects = objects(rounds.patches().components(tracks.shape.points));
        Ok(Some(Self {
            rounds,
            first_guess: Arc::new(tracks.values.clone()),
            is_rigid: guess.is_rigid,
            objects,
            errors: Vec::new(),
        }))
    }

    /// Runs the rounds of the plan, but at most `limit`, and fewer if they no longer help. A `restart`
    /// after a trial is shorter, and knows the mean squared error of the first guess.
    pub fn run(
        &mut self,
        tracks: &mut Tracks<T>,
        limit: usize,
        restart: Option<Option<f64>>,
        problem: &Problem<'_, T>,
    ) -> Status {
        let (monitor, placed) = (problem.monitor, problem.holdout.map(|_| self.placed(tracks)));
        let stage = if problem.holdout.is_some() { "learning patches" } else { "refining" };
        if let Some(first_error) = restart {
            self.rounds.plan.shorten();
            self.rounds.first_error = first_error;
        }
        let planned = self.rounds.plan.rounds;
        for left in (0..=planned.min(limit)).rev() {
            if let Some((holdout, placed)) = problem.holdout.zip(placed.as_ref()) {
                self.validate(tracks, holdout, placed);
            }
            if left == 0 || self.has_stalled() {
                return if left == 0 && limit < planned {
                    Status::IterationLimit
                } else {
                    Status::Converged
                };
            }
            self.rounds.data.iter_mut().for_each(|data| data.measure_noise(tracks, left == 1));
            let change = self.rounds.step(tracks, left == 1, monitor);
            let settled = (change < monitor.tolerance(TOLERANCE)).then_some(Status::Converged);
            if let Some(status) = monitor.record(stage, change).or(settled) {
                return status;
            }
        }
        Status::Converged
    }

    /// The rounds so far, and the mean squared error of the first guess if a hold-out measured it.
    pub fn outcome(&self) -> (usize, Option<f64>) {
        (self.rounds.done, self.rounds.first_error)
    }

    /// The share of the held-out error that a longer course would remove, by how fast it still fell.
    pub fn expected_gain(&self) -> f64 {
        let trend = self
            .errors
            .last_chunk()
            .filter(|[before, _]| *before > 0.0)
            .map_or(1.0, |[before, last]| last / before);
        (1.0 - trend.powf(TREND_POWER)).clamp(0.0, GREATEST_GAIN[usize::from(self.is_rigid)])
    }

    /// Takes the observations of `complete`, which include those that a trial held out, and relaxes
    /// the trajectories once more.
    pub fn observe(
        &mut self,
        tracks: &mut Tracks<T>,
        complete: &Tracks<T>,
        monitor: &Monitor<'_, T>,
    ) -> Option<Status> {
        let [had, has] = [&*tracks, complete].map(|tracks| Weight::count(&tracks.weights) as f64);
        tracks.weights.copy_from_slice(&complete.weights);
        match &mut self.rounds.data {
            Some(data) => data.observe(complete),
            None => tracks.take_from(complete, |own, _| own.is_observed()),
        }
        if had < UNCHANGED_WEIGHTS * has || self.rounds.done == 0 {
            self.rounds.reweight(tracks);
        }
        monitor.record("refining", self.rounds.relax(tracks, 0.0, monitor))
    }

    pub fn estimate(&self, mut tracks: Tracks<T>, status: Status) -> Estimate<T> {
        let Rounds { plan, done, correlation, data, residual_variances, .. } = &self.rounds;
        let patches = self.rounds.patches();
        data.iter().for_each(|data| data.reject(&mut tracks));
        let (depths, placed) = rayon::join(|| patches.depths(&tracks), || self.placed(&tracks));
        Estimate {
            noise: data.as_ref().map(|data| data.noise),
            settings: vec![
                ("hierarchy weight", plan.hierarchy),
                ("temporal weight", *correlation),
                ("smoothing", plan.smoothing(done.saturating_sub(1))),
            ],
            hints: Hints {
                residual_variances: residual_variances.clone(),
                depths,
                rough_fill: Some(self.first_guess.clone()),
                is_rigid: self.is_rigid,
                ..Hints::default()
            },
            placed,
            ..Estimate::new(tracks, status)
        }
    }

    /// Patches say nothing of where an object is, so one that a frame hardly shows is not placed.
    fn placed(&self, tracks: &Tracks<T>) -> Vec<Weight> {
        // A small cloud never shows many points, and must make do with what fixes a pose.
        let pose = (tracks.shape.dims + 1) as f64;
        anchored(tracks, &self.objects, |usual| {
            (usual / 8.0).max(pose.min(usual / 2.0)).min(ANCHORED).floor()
        })
    }

    fn validate(&mut self, tracks: &Tracks<T>, holdout: &Holdout<T>, placed: &[Weight]) {
        let frames = tracks.shape.frames;
        let solved = holdout.hidden.iter().filter(|hidden| {
            placed
                .get(hidden.column * frames + hidden.frame)
                .is_none_or(|placed| placed.is_observed())
        });
        let errors = Vec::from_iter(solved.map(|hidden| hidden.error(tracks)));
        if self.errors.is_empty() && errors.len() >= CONVINCING_ERRORS {
            self.rounds.first_error = mean(errors.iter().map(|error| error * error));
        }
        self.errors.push(errors.iter().sum());
    }

    /// Whether the held-out error has stopped falling.
    fn has_stalled(&self) -> bool {
        let Some([before, latest @ ..]) = self.errors.last_chunk::<{ PATIENCE + 1 }>() else {
            return false;
        };
        self.rounds.plan.progress(self.rounds.done - 1) > WARM_UP
            && latest.iter().all(|error| error > before)
    }
}

/// For each point, its large connected component, or else the largest.
fn objects(roots: Vec<usize>) -> Vec<usize> {
    let mut sizes = vec![0usize; roots.len()];
    roots.iter().for_each(|&root| sizes[root] += 1);
    let largest = (0..sizes.len()).max_by_key(|&root| sizes[root]).unwrap_or(0);
    let is_large = |root: usize| sizes[root] as f64 >= SMALLEST_OBJECT * sizes.len() as f64;
    roots.into_iter().map(|root| if is_large(root) { root } else { largest }).collect()
}

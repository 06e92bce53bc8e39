//! The solve of one object in one scene, from its observations to its fill and uncertainty.

use super::patches::{Groups, Search};
use super::plan::Effort;
use super::rounds::Rounds;
use super::springs::Springs;
use super::start::start;
use super::twins;
use super::unseen::Unseen;
use crate::graph::kd_tree::KdTree;
use crate::graph::{Features, Graph};
use crate::solvers::tracks::Tracks;
use crate::solvers::validation::calibration::{Calibration, Miss, Radii};
use crate::solvers::{Monitor, Status};
use crate::{Result, Scalar};

/// The default tolerance: a round's change, as a share of the size of a patch.
const TOLERANCE: f64 = 1e-6;

/// Roughly filled tracks, and what else is known of the same points.
pub(super) struct Piece<T: Scalar> {
    pub tracks: Tracks<T>,
    pub features: Features,
    pub mesh: Option<Graph>,
    /// The caller's first guess.
    pub warm: Option<Tracks<T>>,
}

pub(super) struct Outcome<T: Scalar> {
    pub tracks: Tracks<T>,
    pub radii: Option<Radii<T>>,
    pub misses: Vec<Miss>,
    /// The columns and frames of the observations that were rejected.
    pub rejected: Vec<(usize, usize)>,
    pub noise: Option<f64>,
    pub settings: Vec<(&'static str, f64)>,
    pub status: Status,
}

impl<T: Scalar> Piece<T> {
    pub fn select(self, columns: &[u32]) -> Self {
        Self {
            tracks: self.tracks.select(columns),
            features: self.features.select(columns),
            mesh: self.mesh.map(|mesh| mesh.select(columns)),
            warm: self.warm.map(|warm| warm.select(columns)),
        }
    }

    /// For each column, the one that stands for it, if any are copies.
    pub fn pool_twins(&mut self) -> Option<Vec<u32>> {
        let tree = KdTree::of_all(&self.features);
        let search =
            Search { tracks: &self.tracks, features: &self.features, tree: &tree, mesh: None };
        let patches = Groups::patches(&search, 6, 3);
        twins::pool(&mut self.tracks, &patches)
    }

    /// The columns must be in an order that keeps neighbours together.
    pub fn solve(self, effort: Effort, monitor: &mut Monitor<'_, T>) -> Result<Outcome<T>> {
        let (mut rounds, mut trial) =
            start(self.tracks, self.mesh.as_ref(), self.warm, effort, monitor)?;
        let (limit, tolerance) = (monitor.max_iterations(usize::MAX), monitor.tolerance(TOLERANCE));
        let reserved = rounds.plan.closing_rounds.min(limit.div_ceil(3));
        let (mut stop, mut done, mut reached, mut settled) =
            (monitor.interruption(), 0, 0.0, false);
        trial.review(&mut rounds);
        rounds.skip_needless_smoothing(&trial.misses(&rounds, 0));
        for progress in rounds.plan.trial_course().take(limit - reserved) {
            if stop.is_some() || settled {
                break;
            }
            let change = rounds.step(progress, false);
            (done, reached) = (done + 1, progress);
            trial.review(&mut rounds);
            stop = monitor.record("learning patches", change);
            // The first rounds smooth heavily, and may well be worse than the first guess.
            settled = change < tolerance || (progress > 0.4 && trial.stalled());
        }
        let cut_short = !settled && done < rounds.plan.trial_rounds;

        rounds.blindness.bridge(&mut rounds.tracks);
        let misses = trial.misses(
            &rounds,
            if stop.is_none() { rounds.plan.closing_rounds.min(limit - done) } else { 0 },
        );
        // The closing rounds lower the looseness along with ε, which says nothing about the error.
        let looseness = std::mem::take(&mut rounds.looseness);
        let calibration = Calibration::fit(&rounds.evidence(&looseness), misses.clone());
        trial.reveal_gaps(&mut rounds);

        let course: Vec<f64> = rounds.plan.closing_course(done).take(limit - done).collect();
        let cut_short = cut_short || course.len() < rounds.plan.closing_rounds;
        let mut fallback = (rounds.plan.restarts && stop.is_none()).then(|| rounds.restart());
        for (round, &progress) in (1..).zip(&course) {
            if stop.is_some() {
                break;
            }
            let last = round == course.len();
            if last {
                trial.reveal_probes(&mut rounds);
            }
            stop = monitor.record("refining", rounds.step(progress, last));
            trial.measure_noise(&mut rounds);
            fallback = fallback.filter(|_| round < done);
            reached = progress;
        }
        if let Some(values) = fallback {
            // Stopped before the second course had caught up with the first.
            rounds.tracks.values = values;
        }
        rounds.blindness.bridge(&mut rounds.tracks);
        trial.reveal_probes(&mut rounds);

        let rejected: Vec<_> = rounds.springs.iter().flat_map(Springs::rejected).collect();
        rejected.iter().for_each(|&(column, frame)| rounds.tracks.seen_mut(column)[frame] = false);
        let mut radii =
            calibration.map(|calibration| calibration.radii(&rounds.evidence(&looseness)));
        if let Some(unseen) = Unseen::find(&rounds.tracks, self.mesh.as_ref()) {
            unseen.smooth(&mut rounds.tracks)?;
            radii.iter_mut().for_each(|radii| unseen.widen(&rounds.tracks, &mut radii.values));
        }
        let Rounds { tracks, springs, plan, fade, .. } = rounds;
        let smoothing = plan.smoothing(reached);
        Ok(Outcome {
            tracks,
            radii,
            misses,
            rejected,
            noise: springs.map(|springs| springs.noise),
            settings: vec![
                ("hierarchy weight", plan.hierarchy),
                ("temporal weight", fade),
                ("smoothing", smoothing),
            ],
            status: stop.unwrap_or(if cut_short {
                Status::IterationLimit
            } else {
                Status::Converged
            }),
        })
    }
}

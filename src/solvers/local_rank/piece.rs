//! The solve of one object in one scene, from its observations to its fill and uncertainty.

use super::blind::Blindness;
use super::first_guess::Subspace;
use super::patches::{Groups, Search};
use super::plan::{self, Effort, Plan};
use super::relax::Relaxer;
use super::rounds::Rounds;
use super::springs::Springs;
use super::trial::Trial;
use super::{attach, twins};
use crate::graph::kd_tree::KdTree;
use crate::graph::{Features, Graph};
use crate::solvers::tracks::Tracks;
use crate::solvers::validation::calibration::{Calibration, Miss, Radii};
use crate::solvers::validation::holdout::Holdout;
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
        let (mut rounds, mut trial) = self.start(effort, monitor)?;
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
        trial.reveal(&mut rounds);

        let course: Vec<f64> = rounds.plan.closing_course(done).take(limit - done).collect();
        let cut_short = cut_short || course.len() < rounds.plan.closing_rounds;
        let mut fallback = (rounds.plan.restarts && stop.is_none()).then(|| rounds.restart());
        for (round, &progress) in (1..).zip(&course) {
            if stop.is_some() {
                break;
            }
            stop = monitor.record("refining", rounds.step(progress, round == course.len()));
            fallback = fallback.filter(|_| round < done);
            reached = progress;
        }
        if let Some(values) = fallback {
            // Stopped before the second course had caught up with the first.
            rounds.tracks.values = values;
        }
        rounds.blindness.bridge(&mut rounds.tracks);

        let radii = calibration.map(|calibration| calibration.radii(&rounds.evidence(&looseness)));
        let Rounds { tracks, springs, plan, fade, .. } = rounds;
        let smoothing = plan.smoothing(reached);
        Ok(Outcome {
            tracks,
            radii,
            misses,
            rejected: springs.iter().flat_map(Springs::rejected).collect(),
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

    /// Makes the first guess, finds the groups from it, and hides the trial's observations.
    fn start(self, effort: Effort, monitor: &Monitor<'_, T>) -> Result<(Rounds<T>, Trial<T>)> {
        let Self { mut tracks, mesh, warm, .. } = self;
        let denoise = monitor.run.denoise;
        let mut springs = denoise.then(|| Springs::new(tracks.clone()));
        let fade = plan::fade(&tracks);
        let mut model = first_guess(&mut tracks, (!denoise).then_some(fade), effort, monitor)?;
        if let Some(springs) = &springs
            && let Some(mut tame) = springs.without_wild(&tracks)
        {
            // Least squares has bent the first guess towards the outliers.
            model = first_guess(&mut tame, None, effort, monitor)?;
            tracks.values = tame.values;
        }
        match &mesh {
            Some(mesh) => attach::along_mesh(&mut tracks, mesh),
            None => {
                (0..effort.attachments()).try_for_each(|_| attach::to_bystanders(&mut tracks))?
            }
        }
        let warm_share = warm.map_or(0.0, |warm| {
            tracks.start_from(&warm);
            warm.sightings().iter().sum::<usize>() as f64 / warm.seen.len() as f64
        });

        let features = Features::of_columns(&tracks.values, tracks.shape.dims)?;
        let tree = KdTree::of_all(&features);
        let search =
            Search { tracks: &tracks, features: &features, tree: &tree, mesh: mesh.as_ref() };
        let size = effort.group_size(denoise);
        let patches = Groups::patches(&search, size, effort.sharing());
        let plan = Plan::new(&tracks, &patches, effort, denoise, warm_share > 0.9);
        let hierarchy = (plan.hierarchy > 0.0).then(|| Groups::hierarchy(&features, &tree, size));

        let sighted = springs.as_mut().map_or(&mut tracks, |springs| &mut springs.anchors);
        let trial = Trial::draw(Holdout::new(sighted, &features, &tree, monitor.run.seed), denoise);
        trial.forget(
            &mut tracks,
            springs.as_ref().map(|springs| &springs.anchors),
            model.as_ref(),
            fade,
        );
        let blindness = Blindness::new(&tracks, &patches);
        blindness.bridge(&mut tracks);
        let (relaxer, first_guess, looseness) =
            (Relaxer::new(&tracks), tracks.values.clone(), Vec::new());
        Ok((
            Rounds {
                tracks,
                springs,
                blindness,
                plan,
                fade,
                patches,
                hierarchy,
                coupling: Default::default(),
                relaxer,
                first_guess,
                looseness,
            },
            trial,
        ))
    }
}

/// Improves on a rough fill, and returns the model that did so.
fn first_guess<T: Scalar>(
    tracks: &mut Tracks<T>,
    fade: Option<f64>,
    effort: Effort,
    monitor: &Monitor<'_, T>,
) -> Result<Option<Subspace>> {
    let model = Subspace::fit(tracks, effort.first_guess(), || monitor.interruption().is_some())?;
    model.iter().for_each(|model| model.complete(tracks, fade));
    Ok(model)
}

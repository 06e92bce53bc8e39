//! Iteratively reweighted least squares: learn the weights, relax the trajectories, lower ε.

use super::coupling::{Coupling, Term};
use super::data_term::DataTerm;
use super::gauss_seidel::{Relaxer, System};
use super::patches::{Groups, Search};
use super::plan::{Effort, Plan};
use super::reweight::Grams;
use super::tuning::*;
use crate::geometry::{Features, KdTree};
use crate::graph::Graph;
use crate::linalg::statistics::median;
use crate::solvers::monitor::Monitor;
use crate::tracks::Tracks;
use crate::{Result, Scalar};

/// The state that one round hands to the next.
pub(super) struct Rounds<T> {
    pub plan: Plan,
    /// The rounds so far.
    pub done: usize,
    /// ρ.
    pub correlation: f64,
    /// The mean squared error of the first guess, if a hold-out has measured it.
    pub first_error: Option<f64>,
    pub data: Option<DataTerm<T>>,
    pub patches: Groups,
    /// For each point, the variance that its neighbours leave unexplained.
    pub residual_variances: Vec<f32>,
    hierarchy: Option<[Groups; 2]>,
    coupling: Coupling<T>,
    /// That of Q: the spread of a typical patch.
    unit: f64,
    relaxer: Relaxer<T>,
}

impl<T: Scalar> Rounds<T> {
    /// Finds the patches in a first guess.
    pub fn new(
        tracks: &Tracks<T>,
        mesh: Option<&Graph>,
        effort: Effort,
        correlation: f64,
        data: Option<DataTerm<T>>,
    ) -> Result<Self> {
        let features = Features::of_columns(&tracks.values, tracks.shape.dims)?;
        let tree = KdTree::of_all(&features);
        let size = effort.pick(PATCH_POINTS) + if data.is_some() { DENOISING_POINTS } else { 0 };
        let search = Search { tracks, features: &features, tree: &tree, mesh };
        let patches = Groups::patches(&search, size, effort.pick(SHARING));
        let plan = Plan::new(tracks, &patches, effort);
        Ok(Self {
            hierarchy: (plan.hierarchy > 0.0).then(|| Groups::hierarchy(&features, &tree, size)),
            plan,
            done: 0,
            correlation,
            first_error: None,
            data,
            patches,
            residual_variances: Vec::new(),
            coupling: Coupling::default(),
            unit: 0.0,
            relaxer: Relaxer::new(tracks),
        })
    }

    /// Runs the next round. Returns the change as a share of the size of a patch.
    pub fn step(&mut self, tracks: &mut Tracks<T>, is_last: bool, monitor: &Monitor<'_, T>) -> f64 {
        self.reweight(tracks);
        self.done += 1;
        self.relax(tracks, if self.done > 1 && !is_last { MOMENTUM } else { 0.0 }, monitor)
    }

    /// Solves the system of the last round, going past the result by `momentum` times the change.
    pub fn relax(
        &mut self,
        tracks: &mut Tracks<T>,
        momentum: f64,
        monitor: &Monitor<'_, T>,
    ) -> f64 {
        let (coupling, unit) = (&self.coupling, self.unit);
        if let Some(data) = &mut self.data {
            data.reweight(tracks, &self.patches, coupling, unit);
        }
        let system = System {
            coupling,
            correlation: self.correlation,
            data: self.data.as_ref(),
            sweeps: self.plan.sweeps(self.done.saturating_sub(1)),
            over_relaxation: self.plan.over_relaxation,
            momentum,
            stop: &|| monitor.is_interrupted(),
        };
        (self.relaxer.relax(tracks, &system) / (unit * tracks.shape.points as f64)).sqrt()
    }

    /// Takes `warm` in place of `tracks` if its patches predict their centres better, halfway through
    /// the course. If it `is_complete`, the course then starts there.
    pub fn warm_start(&mut self, tracks: &mut Tracks<T>, warm: Tracks<T>, is_complete: bool) {
        let grams =
            [&*tracks, &warm].map(|tracks| Grams::new(tracks, &self.patches, self.correlation));
        let (unit, halfway) =
            (typical_spread(&grams[0], tracks), self.plan.smoothing(self.plan.rounds / 2));
        let [cold_fit, warm_fit] = grams.map(|grams| {
            let blocks = grams.into_weights(unit, |_| halfway * unit);
            blocks
                .iter()
                .step_by(self.patches.size.pow(2))
                .map(|precision| precision.as_f64().ln())
                .sum::<f64>()
        });
        if warm_fit > cold_fit {
            *tracks = warm;
            self.plan.skip_to(if is_complete { halfway } else { f64::INFINITY });
        }
    }

    /// Sets Q from the current fill.
    pub fn reweight(&mut self, tracks: &Tracks<T>) {
        let points = tracks.shape.points;
        let grams = Grams::new(tracks, &self.patches, self.correlation);
        let unit = typical_spread(&grams, tracks);
        if let Some(error) = self.first_error.filter(|_| self.done == 0) {
            self.plan.start_at_most(HEADROOM * error * tracks.shape.frames as f64 / unit);
        }
        let noise = self.data.as_ref().map_or(0.0, |data| NOISE_FLOOR * data.noise_energy());
        let (epsilon, floor) = (
            self.plan.smoothing(self.done.min(self.plan.rounds - 1)) * unit,
            noise.max(rounding(tracks)),
        );
        // A wide patch is often one with a misplaced point, which a larger ε leaves free to move.
        let in_patches = |spread: f64| floor.max(epsilon * (spread / unit).max(0.01).sqrt());
        let mut terms = vec![Term {
            groups: &self.patches,
            blocks: grams.into_weights(unit, in_patches),
            weight: points as f64 / self.patches.members.len() as f64,
            first_only: false,
        }];
        for (groups, first_only) in self.hierarchy.iter().flatten().zip([false, true]) {
            let blocks = Grams::new(tracks, groups, self.correlation)
                .into_weights(unit, |_| floor.max(epsilon));
            terms.push(Term { groups, blocks, weight: self.plan.hierarchy, first_only });
        }
        self.coupling.assemble(points, &terms);
        self.unit = unit;
        self.residual_variances =
            (0..points).map(|point| (unit / self.coupling.diagonal(point)) as f32).collect();
    }
}

fn typical_spread<T: Scalar>(grams: &Grams<T>, tracks: &Tracks<T>) -> f64 {
    let rounding = rounding(tracks);
    median(grams.spreads().into_iter().filter(|&spread| spread > rounding)).unwrap_or(rounding)
}

/// The spread that rounding alone would give.
fn rounding<T: Scalar>(tracks: &Tracks<T>) -> f64 {
    T::epsilon().as_f64().powi(2) * tracks.values.rows() as f64
}

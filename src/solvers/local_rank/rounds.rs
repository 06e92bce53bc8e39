//! Iteratively reweighted least squares: learn the weights, relax the trajectories, lower ε.

use super::coupling::Coupling;
use super::data_term::DataTerm;
use super::gauss_seidel::System;
use super::layout::coarse_first;
use super::patches::{Groups, Search};
use super::plan::{Effort, Plan};
use super::reweight::Term;
use super::tiles::Tiling;
use super::tuning::*;
use crate::geometry::hierarchy::coarse_to_fine;
use crate::geometry::{Features, KdTree};
use crate::graph::Graph;
use crate::linalg::panel::Panel;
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
    /// For each point, the variance that its neighbours leave unexplained.
    pub residual_variances: Vec<f32>,
    /// Its first term is that of the patches, and the others are those of the hierarchy.
    coupling: Coupling<T>,
    /// That of Q: the spread of a typical patch.
    unit: f64,
    tiling: Tiling,
    work: Panel<T>,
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
        let (points, tiling) = (tracks.shape.points, Tiling::new(tracks.shape));
        let weight = points as f64 / patches.members.len() as f64;
        let (mut terms, mut order) =
            (vec![Term::new(patches, weight, false)], tree.order().to_vec());
        if plan.hierarchy > 0.0 {
            let ranked = coarse_to_fine(&features, &tree);
            let [top, families] = Groups::hierarchy(&features, &ranked, size);
            terms.push(Term::new(top, plan.hierarchy, false));
            terms.push(Term::new(families, plan.hierarchy, true));
            coarse_first(&mut order, &ranked);
        }
        drop((features, tree));
        Ok(Self {
            plan,
            done: 0,
            correlation,
            first_error: None,
            data,
            residual_variances: Vec::new(),
            coupling: Coupling::new(terms, &order, tiling.regions)?,
            unit: 0.0,
            tiling,
            work: Panel::default(),
        })
    }

    pub fn patches(&self) -> &Groups {
        &self.coupling.terms[0].groups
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
            data.reweight(tracks, &coupling.terms[0].groups, coupling, unit);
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
        (self.tiling.relax(tracks, &system, &mut self.work) / (unit * tracks.shape.points as f64))
            .sqrt()
    }

    /// Takes `warm` in place of `tracks` if its patches predict their centres better, halfway through
    /// the course. The course then skips its first half, as far as the guess has `covered` the entries.
    pub fn warm_start(&mut self, tracks: &mut Tracks<T>, warm: Tracks<T>, covered: f64) {
        let (unit, halfway) = (self.measure(tracks), self.plan.smoothing(self.plan.rounds / 2));
        let fit = |Coupling { terms, entries, .. }: &mut Coupling<T>| {
            terms[0].learn(entries, unit, &|_| halfway * unit);
            (0..terms[0].groups.count()).map(|patch| terms[0].block(patch)(0).ln()).sum::<f64>()
        };
        let cold_fit = fit(&mut self.coupling);
        self.measure(&warm);
        let warm_fit = fit(&mut self.coupling);
        if warm_fit > cold_fit {
            *tracks = warm;
            self.plan.skip(covered / 2.0);
        }
    }

    /// Sets Q from the current fill.
    pub fn reweight(&mut self, tracks: &Tracks<T>) {
        let (points, unit) = (tracks.shape.points, self.measure(tracks));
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
        let Coupling { terms, entries, .. } = &mut self.coupling;
        terms[0].learn(entries, unit, &in_patches);
        terms[1..].iter_mut().for_each(|term| term.learn(entries, unit, &|_| floor.max(epsilon)));
        self.coupling.assemble();
        self.unit = unit;
        self.residual_variances =
            (0..points).map(|point| (unit / self.coupling.diagonal(point)) as f32).collect();
    }

    /// Measures the distances in `tracks`, and returns the spread of a typical patch.
    fn measure(&mut self, tracks: &Tracks<T>) -> f64 {
        self.coupling.measure(tracks, self.correlation, &mut self.work);
        let (spreads, rounding) =
            (self.coupling.terms[0].spreads(&self.coupling.entries), rounding(tracks));
        median(spreads.into_iter().filter(|&spread| spread > rounding)).unwrap_or(rounding)
    }
}

/// The spread that rounding alone would give.
fn rounding<T: Scalar>(tracks: &Tracks<T>) -> f64 {
    T::epsilon().as_f64().powi(2) * tracks.values.rows() as f64
}

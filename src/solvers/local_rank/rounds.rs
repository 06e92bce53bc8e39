//! The reweighting loop: learn the weights, relax the trajectories, lower ε.

use rayon::prelude::*;

use super::blind::Blindness;
use super::coupling::{Coupling, Term};
use super::patches::Groups;
use super::plan::Plan;
use super::relax::{Relaxer, System};
use super::reweight::Grams;
use super::springs::Springs;
use crate::Scalar;
use crate::linalg::panel::Panel;
use crate::linalg::statistics::median;
use crate::solvers::tracks::Tracks;
use crate::solvers::validation::calibration::Miss;
use crate::solvers::validation::clues::Evidence;
use crate::solvers::validation::split::Score;

/// Weights learned from the current fill resist any change to it, so each round overshoots.
const MOMENTUM: f64 = 0.6;
/// The least ε, as a share of the noise. Structure far below the noise cannot be learned.
const NOISE_FLOOR: f64 = 0.03;

/// How far above the energy of the first guess's error ε may start.
const HEADROOM: f64 = 300.0;
/// Held-out points that it takes to believe in that error.
const CONVINCING_MISSES: usize = 100;

/// The state that one round hands to the next.
pub(super) struct Rounds<T: Scalar> {
    pub tracks: Tracks<T>,
    pub springs: Option<Springs<T>>,
    pub blindness: Blindness,
    pub plan: Plan,
    pub fade: f64,
    pub patches: Groups,
    pub hierarchy: Option<[Groups; 2]>,
    pub coupling: Coupling<T>,
    pub relaxer: Relaxer<T>,
    pub first_guess: Panel<T>,
    /// For each point, the variance that its neighbours leave unexplained.
    pub looseness: Vec<f32>,
}

impl<T: Scalar> Rounds<T> {
    /// Runs one round with the plan's settings at `progress`. Returns the change as a share of the
    /// size of a patch.
    pub fn step(&mut self, progress: f64, last: bool) -> f64 {
        let points = self.tracks.shape.points;
        let unit = self.learn(self.plan.smoothing(progress));
        let coupling = &self.coupling;
        self.looseness =
            (0..points).map(|point| (unit / coupling.stiffness(point)) as f32).collect();
        if let Some(springs) = &mut self.springs {
            springs.reweigh(&self.tracks, &self.patches, coupling, unit);
        }
        let system = System {
            coupling,
            fade: self.fade,
            springs: self.springs.as_ref(),
            sweeps: self.plan.sweeps(progress),
            over_relaxation: self.plan.over_relaxation,
            momentum: if progress > 0.0 && !last { MOMENTUM } else { 0.0 },
        };
        (self.relaxer.relax(&mut self.tracks, &system) / (unit * points as f64)).sqrt()
    }

    /// Sets Q from the current fill, and returns its unit: the spread of a typical patch.
    fn learn(&mut self, smoothing: f64) -> f64 {
        let points = self.tracks.shape.points;
        let grams = Grams::new(&self.tracks, &self.patches, self.fade);
        let (unit, rounding) = (self.unit(&grams), self.rounding());
        let noise =
            self.springs.as_ref().map_or(0.0, |springs| NOISE_FLOOR * springs.noise_energy());
        let floor = noise.max(rounding);
        // A wide patch is often one with a misplaced point, which a larger ε leaves free to move.
        let in_patches =
            |spread: f64| floor.max(smoothing * unit * (spread / unit).max(0.01).sqrt());
        let weight = points as f64 / self.patches.members.len() as f64;
        let mut terms = vec![Term {
            groups: &self.patches,
            blocks: grams.into_weights(unit, in_patches),
            weight,
            first_only: false,
        }];
        for (groups, first_only) in self.hierarchy.iter().flatten().zip([false, true]) {
            let blocks = Grams::new(&self.tracks, groups, self.fade)
                .into_weights(unit, |_| floor.max(smoothing * unit));
            terms.push(Term { groups, blocks, weight: self.plan.hierarchy, first_only });
        }
        self.coupling.assemble(points, &terms);
        unit
    }

    /// The spread of a typical patch.
    fn unit(&self, grams: &Grams<T>) -> f64 {
        let rounding = self.rounding();
        median(grams.spreads().into_iter().filter(|&spread| spread > rounding)).unwrap_or(rounding)
    }

    /// The spread that rounding alone would give.
    fn rounding(&self) -> f64 {
        T::epsilon().as_f64().powi(2) * self.tracks.values.rows() as f64
    }

    /// Lowers ε if the first guess is already close, as for a rigid scene. A high ε would blur it.
    pub fn skip_needless_smoothing(&mut self, misses: &[Miss]) {
        if misses.len() >= CONVINCING_MISSES {
            let energy = Score::of(misses).rms.powi(2) * self.tracks.shape.frames as f64;
            let unit = self.unit(&Grams::new(&self.tracks, &self.patches, self.fade));
            self.plan.start_at_most(HEADROOM * energy / unit);
        }
    }

    /// Goes back to the first guess wherever no observation pins the fill, and returns the fill as it was.
    pub fn restart(&mut self) -> Panel<T> {
        let reached = std::mem::replace(&mut self.tracks.values, self.first_guess.clone());
        if let Some(springs) = &mut self.springs {
            springs.reset();
        } else {
            let (frames, dims) = (self.tracks.shape.frames, self.tracks.shape.dims);
            let columns =
                self.tracks.values.par_columns_mut().zip(self.tracks.seen.par_chunks(frames));
            columns.enumerate().for_each(|(column, (track, seen))| {
                for row in (0..reached.rows()).filter(|row| seen[row / dims]) {
                    track[row] = reached.column(column)[row];
                }
            });
        }
        reached
    }

    pub fn evidence<'a>(&'a self, looseness: &'a [f32]) -> Evidence<'a, T> {
        let mut depths = self.patches.depths(&self.tracks.seen, self.tracks.shape.frames);
        self.blindness.mark(&mut depths);
        Evidence { tracks: &self.tracks, second_opinion: &self.first_guess, looseness, depths }
    }
}

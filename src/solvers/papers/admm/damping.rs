//! Damping for CoPC while the rank is low.
//!
//! Near a low-rank solution of which a share p is known, ADMM is an oscillator whose amplitude falls
//! only by √(1 − p) in an iteration. Moving the known entries of Y away from X by β times their gap
//! makes that √(1 − (1 + β)p). The gap is zero at the solution, so the solution stays the same.

use super::weights::Weights;
use crate::solvers::papers::model::Model;
use crate::solvers::papers::tuning::{DAMPED_FREEDOM, MAX_DAMPING};

pub(super) struct Damping {
    /// β in this iteration.
    pub factor: f64,
    /// Whether it was positive in the last.
    pub was_on: bool,
    /// β while the rank is low.
    full: f64,
    /// Whether an instability has yet to die down.
    pub is_recovering: bool,
    least_gap: f64,
}

impl Damping {
    /// None with a graph or unequal weights, or if the user fixed a parameter of the plain iteration.
    pub fn new(model: &Model, weights: &Weights) -> Self {
        let entrywise =
            weights.graph + weights.frame + weights.boundary == 0.0 && weights.are_equal;
        let allowed = entrywise && model.penalty.is_none() && model.relaxation.is_none();
        // Three quarters of critical damping.
        let full = if allowed { 1.5 * (weights.known_share.powf(-0.5) - 1.0) } else { 0.0 };
        Self {
            factor: 0.0,
            was_on: false,
            full: full.min(MAX_DAMPING),
            is_recovering: false,
            least_gap: f64::INFINITY,
        }
    }

    /// Sets β for the next iteration. A gap that grows while Y hardly moves is the mark of
    /// instability: the damping then pauses until the gap is back, and resumes weaker.
    pub fn adapt(&mut self, gap: f64, change: f64, freedom: f64) {
        self.was_on = self.factor > 0.0;
        if self.was_on && gap > 1.3 * self.least_gap && gap > 2.0 * change {
            (self.full, self.is_recovering) = (0.6 * self.full, true);
        }
        self.is_recovering &= gap > self.least_gap;
        self.least_gap =
            if self.was_on || self.is_recovering { self.least_gap.min(gap) } else { gap };
        self.factor = if freedom < DAMPED_FREEDOM && !self.is_recovering { self.full } else { 0.0 };
    }
}

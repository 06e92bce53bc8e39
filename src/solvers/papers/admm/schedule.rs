//! When to stop, and how the penalty ρ moves until then.

use super::damping::Damping;
use super::exchange::Exchange;
use super::weights::Weights;
use crate::linalg::panel::Panel;
use crate::linalg::svt::Shrunk;
use crate::solvers::papers::model::Model;
use crate::solvers::papers::tuning::{
    FALL, LOOSE, MAX_CHANGES, REFINING_THRESHOLD, RELAXATION, TIGHT,
};
use crate::{Error, Result, Scalar};

/// The parameters of one iteration.
pub(super) struct Step {
    /// ρ.
    pub penalty: f64,
    /// τ / ρ.
    pub threshold: f64,
    /// The previous ρ over this one, which the stored Z/ρ has yet to be multiplied by.
    pub rescale: f64,
    relaxation: f64,
    pub damping: Damping,
    /// ξ.
    pub boundary_weight: f64,
    pub centre: bool,
    pub inner_tolerance: f64,
    pub inner_iterations: usize,
    /// Whether the user chose ρ.
    is_fixed: bool,
    changes_left: usize,
}

impl Step {
    /// The first threshold removes the errors of the first guess. Any lower, and they would stay: the
    /// steps shrink with the threshold, and so look converged. Only a good guess can be `refined`.
    pub fn first(model: &Model, weights: &Weights, refined: bool) -> Self {
        let has_rank = weights.rank > 0.0;
        let threshold = weights.noise_edge * if refined { REFINING_THRESHOLD } else { 1.0 };
        let penalty = match model.penalty {
            Some(penalty) => penalty,
            None if has_rank => weights.rank / threshold,
            // Just enough to keep the system regular.
            None => (1e-9 * (weights.graph + weights.frame)).max(1e-20),
        };
        Self {
            penalty,
            threshold: weights.rank / penalty,
            rescale: 1.0,
            relaxation: if has_rank { model.relaxation.unwrap_or(RELAXATION) } else { 1.0 },
            damping: Damping::new(model, weights),
            boundary_weight: weights.boundary,
            centre: has_rank && !model.literal,
            inner_tolerance: if has_rank { 0.3 } else { 0.1 },
            inner_iterations: if has_rank { 12 } else { 200 },
            is_fixed: model.penalty.is_some(),
            changes_left: if has_rank && model.penalty.is_none() { MAX_CHANGES } else { 0 },
        }
    }

    /// α.
    pub fn relaxation(&self) -> f64 {
        if self.damping.factor > 0.0 { 1.0 } else { self.relaxation }
    }

    /// Residual balancing. The threshold falls only once the dual has caught up with it: any
    /// sooner, and the steps shrink with the threshold until Y freezes short of the minimum.
    pub fn balance(&mut self, residuals: &Residuals) {
        let Residuals { gap, change, freedom, .. } = *residuals;
        self.damping.adapt(gap, change, freedom);
        // Leaning towards a fall gains the first digits soonest, and an even hand the later ones.
        // Under damping, an early fall lets in spurious directions, which make it unstable.
        let (fall_below, rise_above, strictness) = match residuals.relative() > TIGHT {
            true if self.damping.was_on => (0.7, 5.0, 0.4),
            true => (2.5, 5.0, 1.0),
            false => (0.7, 1.5, 1.0),
        };
        let may_fall = residuals.dual_is_steady(strictness) && !self.damping.is_recovering;
        self.rescale = if self.changes_left == 0 {
            1.0
        } else if change < fall_below * gap && may_fall {
            FALL
        } else if change > rise_above * gap {
            FALL.recip()
        } else {
            1.0
        };
        self.changes_left -= usize::from(self.rescale != 1.0);
        self.penalty /= self.rescale;
        self.threshold *= self.rescale;
    }
}

/// The state of the whole problem after an iteration. Norms are relative to the motion.
#[derive(Debug, Clone, Copy)]
pub(super) struct Residuals {
    /// ‖X − Y‖, the primal residual.
    gap: f64,
    /// The step of Y, which is the dual residual over ρ.
    change: f64,
    /// The largest step that counts as steady: a share of ‖Z/ρ‖.
    steady_change: f64,
    /// The residual that rounding alone causes.
    rounding: f64,
    /// The degrees of freedom at the present rank, over the number of observations.
    freedom: f64,
    /// Whether every thresholding has caught up with its rank.
    settled: bool,
}

impl Residuals {
    /// One block's terms: the squares of the three norms, the degrees of freedom at its rank, and
    /// whether its thresholding has yet to settle.
    pub fn of_block<T: Scalar>(
        [gap, change, dual]: [f64; 3],
        shrunk: &Shrunk,
        y: &Panel<T>,
    ) -> [f64; 5] {
        let rank = shrunk.values.len() as f64;
        [
            gap,
            change,
            dual,
            rank * ((y.rows() + y.columns()) as f64 - rank),
            f64::from(!shrunk.settled),
        ]
    }

    /// Sums those terms over the blocks of all processes.
    pub fn gather(
        blocks: Result<Vec<[f64; 5]>>,
        weights: &Weights,
        exchange: &impl Exchange,
    ) -> Result<Self> {
        let mut sums = [0.0, 0.0, 0.0, 0.0, 0.0, f64::from(blocks.is_err())];
        for block in blocks.iter().flatten() {
            sums.iter_mut().zip(block).for_each(|(sum, term)| *sum += term);
        }
        exchange.sum(&mut sums);
        let [gap, change, dual, freedom, unsettled, failures] = sums;
        if failures > 0.0 {
            exchange.agree(blocks)?;
        }
        if !(gap + change).is_finite() {
            return Err(Error::Numerical("ADMM: a weight is too large or too small"));
        }
        let [gap, change, dual] = [gap, change, dual].map(|square| square.sqrt() / weights.motion);
        let rounding = weights.rounding / weights.motion;
        Ok(if weights.rank > 0.0 {
            // Sparse observations make for slow progress, unless a graph spreads them.
            let least_share = if weights.graph > 0.0 { 0.25 } else { 0.0 };
            let steady_change = dual * (0.45 * weights.known_share.sqrt()).max(least_share);
            Self {
                gap,
                change,
                steady_change,
                rounding,
                freedom: freedom / weights.observed,
                settled: unsettled == 0.0,
            }
        } else {
            // X only lags behind Y.
            Self {
                gap: 0.0,
                change,
                steady_change: f64::INFINITY,
                rounding,
                freedom: f64::INFINITY,
                settled: true,
            }
        })
    }

    pub fn relative(&self) -> f64 {
        self.gap.max(self.change)
    }

    pub fn meet(&self, tolerance: Option<f64>, step: &Step) -> bool {
        let tolerance = tolerance.unwrap_or(if self.freedom > 1.0 { LOOSE } else { TIGHT });
        let within = self.relative() <= tolerance;
        if step.is_fixed {
            // A large ρ makes every step small, so the dual must be steadier still.
            within && self.dual_is_steady(0.05)
        } else {
            (within && self.dual_is_steady(1.0)) || self.relative() <= self.rounding
        }
    }

    fn dual_is_steady(&self, strictness: f64) -> bool {
        self.settled && self.change <= strictness * self.steady_change
    }
}

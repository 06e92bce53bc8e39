//! The ADMM step for one entry, equation by equation. The numbers are those of Vlachos et al.,
//! *Distributed consolidation of highly-incomplete dynamic point clouds based on rank minimization*.
//!
//! U is Z/ρ. Y is solved for as a step δ from its last value, which keeps its digits in `f32`.
//! The compiler fuses these functions into the loops that call them.

use super::schedule::Step;
use crate::Scalar;

/// The parameters of one iteration, in the type of the data.
#[derive(Clone, Copy)]
pub(super) struct Equations<T> {
    alpha: T,
    rho: T,
    xi: T,
    beta: T,
    /// The last ρ over this one.
    rescale: T,
    was_damped: bool,
}

impl<T: Scalar> Equations<T> {
    pub fn new(step: &Step) -> Self {
        let [alpha, rho, xi, beta, rescale] = [
            step.relaxation(),
            step.penalty,
            step.boundary_weight,
            step.damping.factor,
            step.rescale,
        ]
        .map(T::of);
        Self { alpha, rho, xi, beta, rescale, was_damped: step.damping.was_on }
    }

    /// U for this iteration's ρ, from the one that the last iteration stored.
    #[inline(always)]
    pub fn dual(self, stored: T) -> T {
        self.rescale * stored
    }

    /// (14): the matrix that is thresholded is Y − U.
    #[inline(always)]
    pub fn thresholded(self, y: T, u: T) -> T {
        y - u
    }

    /// Algorithm 1, line 6: X̂ − Y, for the over-relaxed X̂ = αX + (1 − α)Y.
    #[inline(always)]
    pub fn relaxed(self, x: T, y: T) -> T {
        self.alpha * (x - y)
    }

    /// (15): E∘(Y + δ − M) + ρ(Y + δ − X̂ − U) = 0, as the factor of δ and the right-hand side.
    /// With graphs it is the diagonal part of (19).
    #[inline(always)]
    pub fn optimality(self, e: T, m: T, y: T, relaxed: T, u: T) -> (T, T) {
        (e + self.rho, e * (m - y) + self.rho * (relaxed + u))
    }

    /// (16): δ, where no graph couples the entries.
    #[inline(always)]
    pub fn y_step(self, e: T, m: T, y: T, relaxed: T, u: T) -> T {
        let (factor, right) = self.optimality(e, m, y, relaxed, u);
        right / factor
    }

    /// (27): what ½ξ(Y + δ − V)² adds to the two sides of (19) in a boundary frame.
    #[inline(always)]
    pub fn boundary(self, v: T, y: T) -> (T, T) {
        (self.xi, self.xi * (v - y))
    }

    /// (13): the next U = U + X̂ − (Y + δ).
    #[inline(always)]
    pub fn dual_step(self, u: T, relaxed: T, delta: T) -> T {
        (relaxed + u) - delta
    }

    /// Not in the paper: Y as it is stored, with its [damping](super::damping) where M is known.
    #[inline(always)]
    pub fn damped(self, e: T, x: T, y: T) -> T {
        if e > T::zero() { y - self.beta * (x - y) } else { y }
    }

    /// Y without the last iteration's damping. (15) left E∘(Y − M) = ρU, and E is 0 or 1 when damping.
    #[inline(always)]
    pub fn undamped(self, e: T, m: T, stored: T, u: T) -> T {
        if self.was_damped & (e > T::zero()) { m + self.rho * u } else { stored }
    }
}

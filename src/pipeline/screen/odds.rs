//! The log odds that an error is an ordinary one, and not a fault.

use std::f64::consts::LN_2;

use super::tuning::TAIL;
use crate::linalg::approximate::log2;

/// Student's t at the ordinary scale against a Cauchy distribution at that of a fault. Their
/// normalising constants nearly cancel, and are left out.
#[derive(Clone, Copy)]
pub(super) struct Odds {
    dims: f64,
    /// The odds of no error at all.
    peak: f64,
    inverse_ordinary: f64,
    inverse_fault: f64,
}

impl Odds {
    /// For errors in `dims` dimensions, from the squares of both scales.
    #[inline(always)]
    pub fn new(dims: usize, ordinary: f64, fault: f64) -> Self {
        // Where ordinary errors are as large as faults, no error should prove much.
        let (dims, fault) = (dims as f64, fault + 4.0 * ordinary);
        Self {
            dims,
            peak: dims / 2.0 * ln(fault / ordinary),
            inverse_ordinary: (TAIL * ordinary).recip(),
            inverse_fault: fault.recip(),
        }
    }

    #[inline(always)]
    pub fn of(self, squared_error: f64) -> f64 {
        self.peak - (TAIL + self.dims) / 2.0 * ln(1.0 + squared_error * self.inverse_ordinary)
            + (1.0 + self.dims) / 2.0 * ln(1.0 + squared_error * self.inverse_fault)
    }
}

#[inline(always)]
pub(super) fn ln(value: f64) -> f64 {
    LN_2 * f64::from(log2(value as f32))
}

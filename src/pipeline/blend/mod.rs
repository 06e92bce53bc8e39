//! The weight of each candidate in each class of gap, and the mixture of their estimates.

mod mixture;
mod residuals;
mod stacking;

pub(super) use mixture::Mixture;
pub(super) use residuals::Residuals;
pub(super) use stacking::Blend;

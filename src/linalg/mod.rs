//! Numerical building blocks.

pub(crate) mod dense;
pub(crate) mod panel;
pub(crate) mod simd;

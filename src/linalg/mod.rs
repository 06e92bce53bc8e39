//! The numerical building blocks of the papers' solvers, each usable alone.
//!
//! | item | job |
//! | --- | --- |
//! | [`Svt`] | singular value thresholding, by one of four [methods](SvtMethod) |
//! | [`ConjugateGradient`] | matrix-free solution of a positive definite system |
//! | [`Sylvester`] | the operator of a masked, graph-regularised least-squares problem |
//!
//! Dense matrices are those of [`faer`], and sparse ones those of [`sprs`].

pub(crate) mod approximate;
pub(crate) mod ar1;
pub(crate) mod block_cholesky;
pub(crate) mod dense;
pub(crate) mod lanes;
pub(crate) mod panel;
pub(crate) mod pentadiagonal;
pub(crate) mod simd;
pub(crate) mod simplex;
pub(crate) mod small;
pub(crate) mod statistics;

mod cg;
pub(crate) mod roughness;
pub(crate) mod svt;
mod sylvester;

pub use cg::{ConjugateGradient, Convergence};
pub use svt::{Svt, SvtMethod};
pub use sylvester::Sylvester;
pub use {faer, sprs};

//! The solvers of the two papers, and the baselines that they are compared with.

pub(crate) mod admm;
mod builders;
pub(crate) mod clusters;
mod graphs;
mod harmonic;
mod least_squares;
pub(crate) mod model;
mod nuclear;
mod pca;
mod svt_iteration;
mod thin_frames;
mod tuned;
mod tuning;

pub use graphs::{FrameGraph, GraphRecipe, PointSpace};
pub use harmonic::{Sli, Stli};
pub use least_squares::{Dlsm, Lsm};
pub use nuclear::{Copc, Dcopc, Gmc, Scopc};
pub use pca::Pca;
pub use svt_iteration::SvtIteration;
pub use tuned::Tuned;

//! The solvers of the two papers, and the baselines that they are compared with.

mod settings;

mod harmonic;
mod least_squares;
mod nuclear;
mod pca;
mod svt_iteration;

pub use harmonic::{Sli, Stli};
pub use least_squares::{Dlsm, Lsm};
pub use nuclear::{Copc, Dcopc, Gmc, Scopc};
pub use pca::Pca;
pub(crate) use settings::Tunable;
pub use svt_iteration::SvtIteration;

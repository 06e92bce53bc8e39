//! Every way to fill a sequence, behind the [`Solver`] trait. The [front page](crate) says which
//! to pick.

pub(crate) mod estimator;
pub(crate) mod interpolation;
pub(crate) mod limits;
pub(crate) mod local_rank;
pub(crate) mod marker_gp;
pub(crate) mod monitor;
pub(crate) mod papers;
pub(crate) mod report;
pub(crate) mod rigid;
pub(crate) mod run;
pub(crate) mod smoother;
pub(crate) mod solution;
pub(crate) mod solver;
pub(crate) mod suspect;

pub use interpolation::{Linear, Spline};
pub use local_rank::{Effort, LocalRank};
pub use marker_gp::MarkerGp;
pub use monitor::Monitor;
pub use papers::{
    Copc, Dcopc, Dlsm, FrameGraph, Gmc, GraphRecipe, Lsm, Pca, PointSpace, Scopc, Sli, Stli,
    SvtIteration, Tuned,
};
pub use report::{Progress, Report, Status};
pub use rigid::Rigid;
pub use run::Run;
pub use smoother::Smoother;
pub use solution::{PointState, Solution};
pub use solver::Solver;
pub use suspect::Suspect;

// The pipeline is built on this module, and only lends it these names.
pub use crate::pipeline::{Auto, Evaluation, Pipeline, Stream, Windows, evaluate};

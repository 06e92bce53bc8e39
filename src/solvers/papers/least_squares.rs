//! Least-squares meshes: the papers' objective without its rank term.

use super::builders::model_solver;
use super::model::{Model, Term};
use super::tuning::CLUSTER_FRAMES;

/// LSM, the least-squares meshes of Sorkine and Cohen-Or: each frame on its own minimises
///
/// ½‖E∘(X − M)‖² + ½γ‖X·Lᵀ‖²,
///
/// by restarted conjugate gradients. The default γ is so small that the surface all but passes
/// through the observations. Where a frame sees nothing of a part of the graph, that part is
/// interpolated in time.
///
/// ```
/// use pointfill::{Observations, Solver, graph::Graph, solvers::Lsm};
///
/// let observed = Observations::from_matrix(&[2.0, f64::NAN, 4.0], 1, 3)?;
/// let solution = Lsm::default().graph(&Graph::chain(3)?).solve(&observed)?;
/// assert!((solution.sequence().values()[1] - 3.0).abs() < 1e-3);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Lsm(pub(crate) Model);

impl Default for Lsm {
    fn default() -> Self {
        Self(Model::with_terms("lsm", &[Term::Graph]))
    }
}

model_solver!(Lsm, graph);

/// dLSM: [`Lsm`] on the clusters and the graphs of [`Dcopc`](crate::solvers::Dcopc).
#[derive(Debug, Clone)]
#[must_use]
pub struct Dlsm(pub(crate) Model);

impl Default for Dlsm {
    fn default() -> Self {
        Self(Model::with_terms("dlsm", &[Term::Graph])).cluster_frames(CLUSTER_FRAMES)
    }
}

model_solver!(Dlsm, graph, clusters);

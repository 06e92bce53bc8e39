//! The solvers that minimise the nuclear norm.

use super::builders::model_solver;
use super::graphs::FrameGraph;
use super::model::{Model, Term};
use super::tuning::CLUSTER_FRAMES;
use crate::graph::Laplacian;

/// CoPC: matrix completion of the animation matrix, with no graph.
///
/// M has a row for each coordinate of each frame and a column for each point, and E is 1 where it
/// is known. The solver minimises
///
/// ½‖E∘(X − M)‖² + τ‖X‖\*
///
/// by ADMM. Each frame's centroid is left out of the nuclear norm ‖X‖\*, so that the result follows
/// translations. An empty or nearly empty frame is interpolated from the filled frames around it.
/// It stops when both residuals are below the [tolerance](crate::Run::tolerance) times the
/// motion, or after 500 iterations. The default is 10⁻⁴, or 2·10⁻³ once the rank is too high for the
/// observations to determine the matrix.
///
/// From Vlachos, Lalos, Spathis-Papadiotis and Moustakas, *Distributed consolidation of
/// highly-incomplete dynamic point clouds based on rank minimization*.
///
/// ```
/// use pointfill::{Observations, Solver, solvers::Copc};
///
/// let entry = |i: usize| ((i / 30) as f64).sin() * ((i % 30) as f64).cos();
/// let mut matrix: Vec<f64> = (0..900).map(entry).collect();
/// matrix[100] = f64::NAN;
/// let solution = Copc::default().solve(&Observations::from_matrix(&matrix, 30, 30)?)?;
/// assert!((solution.sequence().values()[100] - entry(100)).abs() < 0.01);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Copc(pub(crate) Model);

impl Default for Copc {
    fn default() -> Self {
        Self(Model::with_terms("copc", &[Term::Rank]))
    }
}

model_solver!(Copc, rank);

/// sCoPC: [`Copc`] with a graph that keeps neighbouring points together. It minimises
///
/// ½‖E∘(X − M)‖² + τ‖X‖\* + ½γ‖X·Lᵀ‖²,
///
/// where L is the combinatorial Laplacian of the graph of the points.
///
/// ```
/// use pointfill::{Observations, Solver, graph::Graph, solvers::Scopc};
///
/// // Three beads on a string, of which the middle one is never seen.
/// let nan = f64::NAN;
/// let observed = Observations::from_matrix(&[0.0, nan, 2.0, 1.0, nan, 5.0], 2, 3)?;
/// let solution = Scopc::default().graph(&Graph::chain(3)?).solve(&observed)?;
/// assert!((solution.sequence().point(1, 1)[0] - 3.0).abs() < 0.01);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Scopc(pub(crate) Model);

impl Default for Scopc {
    fn default() -> Self {
        Self(Model::with_terms("scopc", &[Term::Rank, Term::Graph]))
    }
}

model_solver!(Scopc, rank, graph);

/// GMC: [`Copc`] with a graph of the points (columns) and a graph of the frames (rows). It
/// minimises
///
/// ½‖E∘(X − M)‖² + τ‖X‖\* + ½γc‖X·Lcᵀ‖² + ½γr‖Lr·X‖²,
///
/// with random-walk Laplacians. Lr links the same coordinate of different frames. A weight of 0
/// leaves its graph out.
///
/// From Vlachos, Lalos, Moustakas and Berberidis, *Efficient graph-based matrix completion on
/// incomplete animated models*.
///
/// ```
/// use pointfill::graph::{Neighbourhood, Weighting};
/// use pointfill::solvers::{FrameGraph, Gmc};
///
/// let similar = FrameGraph::Similar(Neighbourhood::Nearest(4), Weighting::Binary);
/// let rows_only = Gmc::default().graph_weight(0.0).frame_graph(similar);
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Gmc(pub(crate) Model);

impl Default for Gmc {
    fn default() -> Self {
        Self(Model::with_terms("gmc", &[Term::Rank, Term::Graph, Term::Frame]))
            .laplacian(Laplacian::RandomWalk)
    }
}

impl Gmc {
    /// γr ≥ 0, the weight of the graph of the frames. It has no unit. The default follows from how
    /// smooth the motion is along that graph.
    pub fn frame_weight(mut self, gamma: f64) -> Self {
        self.0.set(Term::Frame, gamma);
        self
    }

    /// The graph of the frames. The default is the chain in time.
    pub fn frame_graph(mut self, graph: FrameGraph) -> Self {
        self.0.frame_graph = graph;
        self
    }
}

model_solver!(Gmc, rank, graph);

/// dCoPC: [`Scopc`] on clusters of frames, solved in parallel. Its time and memory are linear in
/// the number of frames. It minimises the sum over the clusters c of
///
/// ½‖Ec∘(Xc − Mc)‖² + τ‖Xc‖\* + ½γ‖Xc·Lcᵀ‖² + ½ξ‖(first and last frame of Xc) − V‖²,
///
/// where V is the mean of the two frames that meet at a boundary. Graphs that are not given are
/// estimated by CoPC on windows of about 90 frames. With the feature `mpi`, the clusters can be
/// spread over processes.
///
/// ```
/// let solver = pointfill::solvers::Dcopc::default().cluster_frames(30).boundary_weight(0.0);
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Dcopc(pub(crate) Model);

impl Default for Dcopc {
    fn default() -> Self {
        Self(Model::with_terms("dcopc", &[Term::Rank, Term::Graph, Term::Boundary]))
            .cluster_frames(CLUSTER_FRAMES)
    }
}

impl Dcopc {
    /// ξ ≥ 0, the weight that draws together the frames on either side of a boundary. It has no
    /// unit. The default follows τ.
    pub fn boundary_weight(mut self, xi: f64) -> Self {
        self.0.set(Term::Boundary, xi);
        self
    }
}

model_solver!(Dcopc, rank, graph, clusters);

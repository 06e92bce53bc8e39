//! The flags of the papers' solvers and of their graphs.

use clap::{Args, ValueEnum};

use crate::graph::{Graph, Laplacian, Neighbourhood, Weighting};
use crate::linalg::SvtMethod;
use crate::solvers::{
    Copc, Dcopc, Dlsm, FrameGraph, Gmc, GraphRecipe, Lsm, Pca, PointSpace, Scopc, Sli, Stli,
    SvtIteration,
};
use crate::{Result, Scalar, Sequence};

/// Weights that are not given are derived from the input.
#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "The papers' solvers", about = None, long_about = None)]
pub struct PaperArgs {
    /// τ, the weight of the nuclear norm (copc, scopc, gmc, dcopc, svt)
    #[arg(long, visible_alias = "tau", value_name = "τ", allow_negative_numbers = true)]
    rank_weight: Option<f64>,
    /// γ, the weight of the graph of the points (scopc, gmc, dcopc, lsm, dlsm)
    #[arg(long, visible_aliases = ["gamma", "column-weight"], value_name = "γ", allow_negative_numbers = true)]
    graph_weight: Option<f64>,
    /// γr, the weight of the graph of the frames (gmc)
    #[arg(long, visible_alias = "row-weight", value_name = "γ", allow_negative_numbers = true)]
    frame_weight: Option<f64>,
    /// ξ, the weight that ties neighbouring clusters (dcopc)
    #[arg(long, visible_alias = "xi", value_name = "ξ", allow_negative_numbers = true)]
    boundary_weight: Option<f64>,
    /// Take τ in the input's units and centre nothing, as the papers do
    #[arg(long)]
    literal: bool,
    /// Fix ADMM's penalty ρ [default: adaptive]
    #[arg(long, visible_alias = "rho", value_name = "ρ", allow_negative_numbers = true)]
    penalty: Option<f64>,
    /// ADMM's over-relaxation, between 0 and 2 [default: 1.6]
    #[arg(long, visible_alias = "alpha", value_name = "α", allow_negative_numbers = true)]
    relaxation: Option<f64>,
    /// How singular values are thresholded [default: by cost]
    #[arg(long, value_enum, value_name = "HOW")]
    svt: Option<Thresholding>,
    /// The most frames in a cluster (dcopc, dlsm) [default: 15]
    #[arg(long, value_name = "N")]
    cluster_frames: Option<usize>,
    /// The number of components to keep (pca) [default: a tenth]
    #[arg(long, value_name = "K")]
    rank: Option<usize>,
    /// The step δ of the plain iteration (svt) [default: 1, with momentum]
    #[arg(long, value_name = "δ", allow_negative_numbers = true)]
    step: Option<f64>,

    /// Join each point to its k nearest [default: 6]
    #[arg(short = 'k', long, value_name = "K", help_heading = GRAPHS)]
    neighbours: Option<usize>,
    /// Join all points within ε of each other instead
    #[arg(long, visible_alias = "epsilon", value_name = "ε", conflicts_with = "neighbours", allow_negative_numbers = true, help_heading = GRAPHS)]
    radius: Option<f64>,
    /// Weigh edges by a Gaussian of width θ [default θ: the usual length of an edge]
    #[arg(long, value_name = "θ", require_equals = true, help_heading = GRAPHS)]
    gaussian: Option<Option<f64>>,
    /// Measure distances in the average cloud, not between trajectories
    #[arg(long, help_heading = GRAPHS)]
    average_cloud: bool,
    /// The kind of Laplacian [default: random-walk for gmc, else combinatorial]
    #[arg(long, value_enum, value_name = "KIND", help_heading = GRAPHS)]
    laplacian: Option<LaplacianKind>,
    /// Join each frame to the k most similar, not to the next in time (gmc)
    #[arg(long, value_name = "K", help_heading = GRAPHS)]
    similar_frames: Option<usize>,
    /// Join all frames within ε of each other instead (gmc)
    #[arg(long, value_name = "ε", conflicts_with = "similar_frames", allow_negative_numbers = true, help_heading = GRAPHS)]
    frame_radius: Option<f64>,
}

const GRAPHS: &str = "The papers' graphs";

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
enum Thresholding {
    Exact,
    Gram,
    Randomized,
    Lanczos,
}

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
enum LaplacianKind {
    Combinatorial,
    RandomWalk,
}

/// Calls each listed builder method of a solver whose value is `Some`.
macro_rules! set {
    ($solver:expr, $($method:ident: $value:expr),*) => {{
        let solver = $solver;
        $(let solver = match $value {
            Some(value) => solver.$method(value),
            None => solver,
        };)*
        solver
    }};
}

macro_rules! with_rank {
    ($solver:expr, $args:ident) => {
        set!($solver.literal($args.literal), rank_weight: $args.rank_weight, penalty: $args.penalty,
            relaxation: $args.relaxation, svt: $args.thresholding())
    };
}

macro_rules! with_graph {
    ($solver:expr, $args:ident, $mesh:ident, $complete:ident) => {{
        let solver = set!($solver.recipe($args.recipe()), graph_weight: $args.graph_weight,
            laplacian: $args.laplacian(), graph: $mesh);
        match $complete {
            Some(complete) => solver.graph_from(complete),
            None => Ok(solver),
        }
    }};
}

impl PaperArgs {
    /// Each flag that was given, with the methods that have such a setting.
    pub fn given(&self) -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
        const RANKED: &[&str] = &["copc", "scopc", "gmc", "dcopc"];
        const THRESHOLDED: &[&str] = &["copc", "scopc", "gmc", "dcopc", "svt"];
        const SMOOTHED: &[&str] = &["scopc", "gmc", "dcopc", "lsm", "dlsm"];
        const GRAPHED: &[&str] = &["scopc", "gmc", "dcopc", "lsm", "dlsm", "sli", "stli"];
        let flags: [(_, _, &[_]); 18] = [
            (self.rank_weight.is_some(), "--rank-weight", THRESHOLDED),
            (self.graph_weight.is_some(), "--graph-weight", SMOOTHED),
            (self.frame_weight.is_some(), "--frame-weight", &["gmc"]),
            (self.boundary_weight.is_some(), "--boundary-weight", &["dcopc"]),
            (self.literal, "--literal", RANKED),
            (self.penalty.is_some(), "--penalty", RANKED),
            (self.relaxation.is_some(), "--relaxation", RANKED),
            (self.svt.is_some(), "--svt", THRESHOLDED),
            (self.cluster_frames.is_some(), "--cluster-frames", &["dcopc", "dlsm"]),
            (self.rank.is_some(), "--rank", &["pca"]),
            (self.step.is_some(), "--step", &["svt"]),
            (self.neighbours.is_some(), "--neighbours", GRAPHED),
            (self.radius.is_some(), "--radius", GRAPHED),
            (self.gaussian.is_some(), "--gaussian", GRAPHED),
            (self.average_cloud, "--average-cloud", GRAPHED),
            (self.laplacian.is_some(), "--laplacian", SMOOTHED),
            (self.similar_frames.is_some(), "--similar-frames", &["gmc"]),
            (self.frame_radius.is_some(), "--frame-radius", &["gmc"]),
        ];
        flags.into_iter().filter_map(|(given, flag, methods)| given.then_some((flag, methods)))
    }

    pub fn copc(&self) -> Copc {
        with_rank!(Copc::default(), self)
    }

    pub fn scopc<T: Scalar>(
        &self,
        mesh: Option<&Graph>,
        complete: Option<&Sequence<T>>,
    ) -> Result<Scopc> {
        with_graph!(with_rank!(Scopc::default(), self), self, mesh, complete)
    }

    pub fn gmc<T: Scalar>(
        &self,
        mesh: Option<&Graph>,
        complete: Option<&Sequence<T>>,
    ) -> Result<Gmc> {
        let similar = neighbourhood(self.similar_frames, self.frame_radius)
            .map(|neighbourhood| FrameGraph::Similar(neighbourhood, self.recipe().weighting));
        let solver = set!(Gmc::default(), frame_weight: self.frame_weight, frame_graph: similar);
        with_graph!(with_rank!(solver, self), self, mesh, complete)
    }

    pub fn dcopc<T: Scalar>(
        &self,
        mesh: Option<&Graph>,
        complete: Option<&Sequence<T>>,
    ) -> Result<Dcopc> {
        let solver = set!(Dcopc::default(), boundary_weight: self.boundary_weight, cluster_frames: self.cluster_frames);
        with_graph!(with_rank!(solver, self), self, mesh, complete)
    }

    pub fn lsm<T: Scalar>(
        &self,
        mesh: Option<&Graph>,
        complete: Option<&Sequence<T>>,
    ) -> Result<Lsm> {
        with_graph!(Lsm::default(), self, mesh, complete)
    }

    pub fn dlsm<T: Scalar>(
        &self,
        mesh: Option<&Graph>,
        complete: Option<&Sequence<T>>,
    ) -> Result<Dlsm> {
        with_graph!(
            set!(Dlsm::default(), cluster_frames: self.cluster_frames),
            self,
            mesh,
            complete
        )
    }

    pub fn svt(&self) -> SvtIteration {
        set!(SvtIteration::default(), rank_weight: self.rank_weight, step: self.step, svt: self.thresholding())
    }

    pub fn pca(&self) -> Pca {
        set!(Pca::default(), rank: self.rank)
    }

    pub fn sli<T: Scalar>(
        &self,
        mesh: Option<&Graph>,
        complete: Option<&Sequence<T>>,
    ) -> Result<Sli> {
        Ok(set!(Sli::default().recipe(self.recipe()), graph: &self.graph(mesh, complete)?))
    }

    pub fn stli<T: Scalar>(
        &self,
        mesh: Option<&Graph>,
        complete: Option<&Sequence<T>>,
    ) -> Result<Stli> {
        Ok(set!(Stli::default().recipe(self.recipe()), graph: &self.graph(mesh, complete)?))
    }

    pub fn graph<T: Scalar>(
        &self,
        mesh: Option<&Graph>,
        complete: Option<&Sequence<T>>,
    ) -> Result<Option<Graph>> {
        mesh.cloned()
            .map(Ok)
            .or_else(|| complete.map(|complete| self.recipe().build(complete)))
            .transpose()
    }

    fn recipe(&self) -> GraphRecipe {
        GraphRecipe {
            space: if self.average_cloud {
                PointSpace::AverageCloud
            } else {
                PointSpace::Trajectories
            },
            neighbourhood: neighbourhood(self.neighbours, self.radius).unwrap_or_default(),
            weighting: self
                .gaussian
                .map_or(Weighting::Binary, |width| Weighting::Gaussian { width }),
        }
    }

    fn laplacian(&self) -> Option<Laplacian> {
        self.laplacian.map(|kind| match kind {
            LaplacianKind::Combinatorial => Laplacian::Combinatorial,
            LaplacianKind::RandomWalk => Laplacian::RandomWalk,
        })
    }

    fn thresholding(&self) -> Option<SvtMethod> {
        self.svt.map(|method| match method {
            Thresholding::Exact => SvtMethod::Exact,
            Thresholding::Gram => SvtMethod::Gram,
            Thresholding::Randomized => SvtMethod::Randomized,
            Thresholding::Lanczos => SvtMethod::Lanczos,
        })
    }
}

fn neighbourhood(nearest: Option<usize>, radius: Option<f64>) -> Option<Neighbourhood> {
    nearest.map(Neighbourhood::Nearest).or(radius.map(Neighbourhood::Within))
}

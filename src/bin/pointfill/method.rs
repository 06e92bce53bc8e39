//! The flags that choose and set up a solver.

use clap::{Args, ValueEnum};
use pointfill::graph::Graph;
use pointfill::solvers::{Linear, MarkerGp, Spline};
use pointfill::{Result, Scalar, Sequence, Solver};

#[path = "method_papers.rs"]
mod papers;

/// A way to fill.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Method {
    /// Low-rank matrix completion
    Copc,
    /// CoPC with a graph of the points
    Scopc,
    /// CoPC with graphs of the points and of the frames
    Gmc,
    /// sCoPC on clusters of frames, in parallel
    Dcopc,
    /// Least-squares meshes, frame by frame
    Lsm,
    /// LSM with a graph for each cluster of frames
    Dlsm,
    /// The plain singular value thresholding iteration
    Svt,
    /// Truncated PCA of the zero-filled data
    Pca,
    /// Spatial Laplacian interpolation
    Sli,
    /// Laplacian interpolation of the motion
    Stli,
    /// Regression of each marker on its neighbours, for motion capture
    MarkerGp,
    /// Straight lines in time
    Linear,
    /// Cubic splines in time
    Spline,
}

/// The solver and its settings.
#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Solver")]
pub struct MethodArgs {
    /// The solver
    #[arg(long, value_enum, default_value_t = Method::Scopc)]
    pub method: Method,

    #[command(flatten)]
    pub papers: papers::PaperArgs,
}

impl MethodArgs {
    /// The chosen solver. `mesh` joins the points, and `graph_from` is a complete sequence that
    /// gives the graphs and nothing else.
    pub fn solver<T: Scalar>(
        &self,
        mesh: Option<&Graph>,
        graph_from: Option<&Sequence<T>>,
    ) -> Result<Box<dyn Solver<T>>> {
        let papers = &self.papers;
        Ok(match self.method {
            Method::Copc => Box::new(papers.copc()),
            Method::Scopc => Box::new(papers.scopc(mesh, graph_from)?),
            Method::Gmc => Box::new(papers.gmc(mesh, graph_from)?),
            Method::Dcopc => Box::new(papers.dcopc(mesh, graph_from)?),
            Method::Lsm => Box::new(papers.lsm(mesh, graph_from)?),
            Method::Dlsm => Box::new(papers.dlsm(mesh, graph_from)?),
            Method::Svt => Box::new(papers.svt()),
            Method::Pca => Box::new(papers.pca()),
            Method::Sli => Box::new(papers.sli(mesh, graph_from)?),
            Method::Stli => Box::new(papers.stli(mesh, graph_from)?),
            Method::MarkerGp => Box::new(MarkerGp::default()),
            Method::Linear => Box::new(Linear),
            Method::Spline => Box::new(Spline),
        })
    }
}

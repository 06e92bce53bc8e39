//! The flags that choose and set up a solver.

use clap::{Args, ValueEnum};

use crate::cli::Result;
use crate::graph::Graph;
use crate::solvers::{Auto, Effort, Linear, LocalRank, MarkerGp, Rigid, Smoother, Spline};
use crate::{Scalar, Sequence, Solver};

mod papers;

/// A way to fill.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Method {
    /// A blend of those that do best on hidden points
    Auto,
    /// Rank minimisation patch by patch, for dense clouds
    LocalRank,
    /// Regression of each marker on its neighbours, for motion capture
    MarkerGp,
    /// Hidden points move with their stiff neighbours, for long occlusion
    Rigid,
    /// A Kalman smoother, for noisy tracks and points that move on their own
    Smoother,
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
    /// Straight lines in time
    Linear,
    /// Cubic splines in time
    Spline,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum EffortFlag {
    Quick,
    Normal,
    Thorough,
}

/// The solver and its settings.
#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Solver")]
pub struct MethodArgs {
    /// The solver
    #[arg(long, value_enum, default_value_t = Method::Auto)]
    pub method: Method,

    #[command(flatten)]
    pub settings: SettingArgs,
}

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Solver")]
pub struct SettingArgs {
    /// How much time to trade for accuracy (auto, local-rank) [default: normal]
    #[arg(long, value_enum)]
    effort: Option<EffortFlag>,
    /// Tune τ, γ and ξ by hold-out (copc, scopc, gmc, dcopc)
    #[arg(long)]
    pub tune: bool,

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
        self.settings.solver(self.method, mesh, graph_from)
    }

    /// Refuses the flags that the method has no use for. `graph_flag` is one that gave a graph.
    pub fn check(&self, graph_flag: Option<&'static str>) -> Result<()> {
        let SettingArgs { effort, tune, papers } = &self.settings;
        let own: [(_, &[_]); 3] = [
            (effort.and(Some("--effort")), &["auto", "local-rank"]),
            (tune.then_some("--tune"), &["copc", "scopc", "gmc", "dcopc"]),
            (
                graph_flag,
                &["auto", "local-rank", "scopc", "gmc", "dcopc", "lsm", "dlsm", "sli", "stli"],
            ),
        ];
        let mut given = own
            .into_iter()
            .filter_map(|(flag, methods)| Some((flag?, methods)))
            .chain(papers.given());
        let is_chosen = |name: &&str| Method::from_str(name, false) == Ok(self.method);
        match given.find(|(_, methods)| !methods.iter().any(is_chosen)) {
            Some((flag, methods)) => {
                Err(format!("{flag} needs --method {}", methods.join(" or ")).into())
            }
            None => Ok(()),
        }
    }

    /// The chosen solver, if it is dCoPC with no tuning.
    #[cfg(feature = "mpi")]
    pub fn plain_dcopc<T: Scalar>(
        &self,
        mesh: Option<&Graph>,
        graph_from: Option<&Sequence<T>>,
    ) -> Result<Option<crate::solvers::Dcopc>> {
        let chosen = self.method == Method::Dcopc && !self.settings.tune;
        Ok(chosen.then(|| self.settings.papers.dcopc(mesh, graph_from)).transpose()?)
    }
}

impl SettingArgs {
    /// `method`, with those of the settings that apply to it.
    pub fn solver<T: Scalar>(
        &self,
        method: Method,
        mesh: Option<&Graph>,
        graph_from: Option<&Sequence<T>>,
    ) -> Result<Box<dyn Solver<T>>> {
        let papers = &self.papers;
        let effort = [Effort::Quick, Effort::Normal, Effort::Thorough]
            [self.effort.unwrap_or(EffortFlag::Normal) as usize];
        let graph = || papers.graph(mesh, graph_from);
        macro_rules! tunable {
            ($solver:expr) => {
                if self.tune { Box::new($solver.tuned()) } else { Box::new($solver) }
            };
        }
        Ok(match method {
            Method::Auto => {
                Box::new(graph()?.iter().fold(Auto::default().effort(effort), Auto::graph))
            }
            Method::LocalRank => Box::new(
                graph()?.iter().fold(LocalRank::default().effort(effort), LocalRank::graph),
            ),
            Method::MarkerGp => Box::new(MarkerGp::default()),
            Method::Rigid => Box::new(Rigid::default()),
            Method::Smoother => Box::new(Smoother::default()),
            Method::Copc => tunable!(papers.copc()),
            Method::Scopc => tunable!(papers.scopc(mesh, graph_from)?),
            Method::Gmc => tunable!(papers.gmc(mesh, graph_from)?),
            Method::Dcopc => tunable!(papers.dcopc(mesh, graph_from)?),
            Method::Lsm => Box::new(papers.lsm(mesh, graph_from)?),
            Method::Dlsm => Box::new(papers.dlsm(mesh, graph_from)?),
            Method::Svt => Box::new(papers.svt()),
            Method::Pca => Box::new(papers.pca()),
            Method::Sli => Box::new(papers.sli(mesh, graph_from)?),
            Method::Stli => Box::new(papers.stli(mesh, graph_from)?),
            Method::Linear => Box::new(Linear),
            Method::Spline => Box::new(Spline),
        })
    }
}

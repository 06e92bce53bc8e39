//! What a solver of the papers minimises, and the graphs that it was given.

use rayon::prelude::*;

use super::clusters::Clusters;
use super::graphs::{FrameGraph, GraphRecipe};
use crate::error::{check, check_count, check_non_negative, check_positive, check_size};
use crate::geometry::SOURCE;
use crate::graph::{Features, Graph, Laplacian};
use crate::linalg::SvtMethod;
use crate::scalar::precompiled;
use crate::{Result, Scalar, Sequence, Shape};

/// A term of the objective, beside the misfit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Term {
    /// τ.
    Rank,
    /// γ, or γc.
    Graph,
    /// γr.
    Frame,
    /// ξ.
    Boundary,
}

impl Term {
    pub const ALL: [Self; 4] = [Self::Rank, Self::Graph, Self::Frame, Self::Boundary];

    /// The name of its weight in reports and errors.
    pub fn name(self) -> &'static str {
        ["rank_weight", "graph_weight", "frame_weight", "boundary_weight"][self as usize]
    }
}

/// The settings that the papers' solvers share.
#[derive(Debug, Clone)]
pub(crate) struct Model {
    pub name: &'static str,
    /// `None` is derived from the input, and 0 leaves the term out.
    weights: [Option<f64>; 4],
    /// Multiplies a weight, whether set or derived.
    factors: [f64; 4],
    pub literal: bool,
    /// A fixed ρ.
    pub penalty: Option<f64>,
    /// A fixed α.
    pub relaxation: Option<f64>,
    pub svt: SvtMethod,
    /// The graph of the points in every cluster. It outranks `cluster_graphs`.
    pub graph: Option<Graph>,
    /// One for each cluster of the `source`.
    cluster_graphs: Vec<Graph>,
    /// The shape of the sequence that gave the graphs, if one did.
    source: Option<Shape>,
    pub recipe: GraphRecipe,
    pub laplacian: Laplacian,
    pub frame_graph: FrameGraph,
    pub cluster_frames: Option<usize>,
}

impl Model {
    /// One cluster, with only the listed terms.
    pub fn with_terms(name: &'static str, terms: &[Term]) -> Self {
        Self {
            name,
            weights: Term::ALL.map(|term| (!terms.contains(&term)).then_some(0.0)),
            factors: [1.0; 4],
            literal: false,
            penalty: None,
            relaxation: None,
            svt: SvtMethod::Automatic,
            graph: None,
            cluster_graphs: Vec::new(),
            source: None,
            recipe: GraphRecipe::default(),
            laplacian: Laplacian::Combinatorial,
            frame_graph: FrameGraph::Chain,
            cluster_frames: None,
        }
    }

    pub fn set(&mut self, term: Term, value: f64) {
        self.weights[term as usize] = Some(value);
    }

    /// A copy with one weight, set or derived, multiplied by `factor`.
    pub fn scaled(&self, term: Term, factor: f64) -> Self {
        let mut model = self.clone();
        model.factors[term as usize] *= factor;
        model
    }

    pub fn has(&self, term: Term) -> bool {
        self.weights[term as usize] != Some(0.0)
    }

    /// The weight that was set, or else `derived`.
    pub fn weight(&self, term: Term, derived: f64) -> f64 {
        self.weights[term as usize].unwrap_or(derived) * self.factors[term as usize]
    }

    pub fn clusters(&self, frames: usize) -> Clusters {
        Clusters::new(frames, self.cluster_frames.unwrap_or(usize::MAX))
    }

    /// The graph of the points that the complete sequence gave for `frame`.
    pub fn graph_at(&self, frame: usize) -> Option<&Graph> {
        let started = self.clusters(self.source?.frames).within(&(0..frame + 1)).end;
        self.cluster_graphs.get(started - 1).or(self.cluster_graphs.last())
    }

    pub fn lacks_point_graphs(&self) -> bool {
        self.has(Term::Graph) && self.graph.is_none() && self.cluster_graphs.is_empty()
    }

    /// Whether a solve runs CoPC first, and so looks beyond its own frames.
    pub fn needs_passes(&self, denoise: bool) -> bool {
        let lacks_frame_graph =
            self.has(Term::Frame) && matches!(self.frame_graph, FrameGraph::Similar(..));
        self.lacks_point_graphs() || lacks_frame_graph || self.needs_noise(denoise)
    }

    pub fn needs_noise(&self, denoise: bool) -> bool {
        denoise && self.weights[Term::Rank as usize].is_none() && !self.literal
    }

    /// Builds every graph that is still lacking from a complete sequence.
    pub fn take_graphs<T: Scalar>(&mut self, complete: &Sequence<T>) -> Result<()> {
        let model = self;
        precompiled!(T, |model: &mut Model, complete: &Sequence<T>| -> Result<()> {
            complete.check_complete(SOURCE)?;
            model.source = Some(complete.shape());
            if model.lacks_point_graphs() {
                let clusters = model.clusters(complete.shape().frames);
                let build = |cluster| model.recipe.of_frames(complete, clusters.frames(cluster));
                model.cluster_graphs =
                    (0..clusters.count).into_par_iter().map(build).collect::<Result<_>>()?;
            }
            if let (true, &FrameGraph::Similar(neighbourhood, weighting)) =
                (model.has(Term::Frame), &model.frame_graph)
            {
                model.frame_graph = FrameGraph::Given(Graph::connect(
                    &Features::frames(complete)?,
                    neighbourhood,
                    weighting,
                )?);
            }
            Ok(())
        })
    }

    /// Checks the settings against a whole sequence of this shape.
    pub fn check(&self, shape: Shape) -> Result<()> {
        for term in Term::ALL {
            check_non_negative(term.name(), self.weight(term, 0.0))?;
        }
        self.penalty.map(|penalty| check_positive("the penalty ρ", penalty)).transpose()?;
        if let Some(alpha) = self.relaxation {
            check("the relaxation α", alpha, alpha > 0.0 && alpha < 2.0, "between 0 and 2")?;
        }
        self.cluster_frames
            .map(|frames| check_count("the number of frames in a cluster", frames))
            .transpose()?;
        for graph in self.graph.iter().chain(&self.cluster_graphs) {
            check_size("vertices of the graph of the points", shape.points, graph.vertex_count())?;
        }
        if let FrameGraph::Given(graph) = &self.frame_graph {
            check_size("vertices of the graph of the frames", shape.frames, graph.vertex_count())?;
        }
        if self.graph.is_none() && !self.cluster_graphs.is_empty() {
            let clusters = self.clusters(shape.frames).count;
            check_size("number of clusters with a graph", clusters, self.cluster_graphs.len())?;
            if let Some(source) = self.source.filter(|_| clusters > 1) {
                check_size(
                    "frames of the sequence that gives the graphs",
                    shape.frames,
                    source.frames,
                )?;
            }
        }
        // A trial on two points refuses a bad recipe before any time is spent.
        let trial = Features::new(vec![0.0, 1.0], 1)?;
        Graph::connect(&trial, self.recipe.neighbourhood, self.recipe.weighting).map(drop)
    }
}

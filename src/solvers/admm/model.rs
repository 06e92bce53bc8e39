//! What a solver of the papers minimises, and where its graphs come from.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;

use super::layout::Clusters;
use crate::error::{check, check_count, check_non_negative, check_positive, check_size};
use crate::graph::{Features, Graph, Laplacian, Neighbourhood, Weighting};
use crate::linalg::SvtMethod;
use crate::sequence::with_dims;
use crate::solvers::tracks::{Tracks, Units};
use crate::{Result, Scalar, Sequence, Shape};

/// The weight of one term of the objective.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Weight {
    /// τ.
    Rank,
    /// γ, or γc.
    Graph,
    /// γr.
    Frame,
    /// ξ.
    Boundary,
}

impl Weight {
    pub const ALL: [Self; 4] = [Self::Rank, Self::Graph, Self::Frame, Self::Boundary];

    /// Its name in reports and errors.
    pub fn name(self) -> &'static str {
        ["rank_weight", "graph_weight", "frame_weight", "boundary_weight"][self as usize]
    }
}

/// Where the distance between two points is measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum PointSpace {
    /// Between their whole trajectories.
    #[default]
    Trajectories,
    /// In the average cloud, as in the CoPC paper. That cloud collapses when the subject turns.
    AverageCloud,
}

/// How a solver builds the graph of the points from a filled sequence.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct GraphRecipe {
    /// Where distances are measured. They are in the input's units.
    pub space: PointSpace,
    /// Which pairs are joined.
    pub neighbourhood: Neighbourhood,
    /// The weight of an edge.
    pub weighting: Weighting,
}

impl GraphRecipe {
    /// The graph of the points of a complete sequence.
    ///
    /// # Errors
    /// If the sequence is incomplete, and as [`Graph::connect`].
    pub fn build<T: Scalar>(&self, complete: &Sequence<T>) -> Result<Graph> {
        complete.check_complete(SOURCE)?;
        self.build_from(complete, 0..complete.shape().frames)
    }

    /// The graph in the given frames. A point that is missing in the first of them must be missing
    /// in all, and is left isolated.
    pub(crate) fn build_from<T: Scalar>(
        &self,
        filled: &Sequence<T>,
        frames: Range<usize>,
    ) -> Result<Graph> {
        let Shape { points, dims, .. } = filled.shape();
        let located = located_points(filled, frames.start);
        if located.is_empty() {
            return Graph::from_edges(points, []);
        }
        let features = match self.space {
            PointSpace::Trajectories => {
                let tracks = Tracks::gather(filled, frames, &located, Units::IDENTITY);
                Features::of_columns(&tracks.values, dims)
            }
            PointSpace::AverageCloud => {
                Features::average_cloud(&excerpt(filled, frames, &located)?, None)
            }
        };
        let graph = Graph::connect(&features?, self.neighbourhood, self.weighting)?;
        if located.len() == points {
            return Ok(graph);
        }
        let edges = graph.adjacency().iter();
        let edges: Vec<_> =
            edges.map(|(&weight, (a, b))| (located[a], located[b], weight)).collect();
        Ok(Graph::assemble(points, &edges))
    }
}

const SOURCE: &str = "the sequence that gives the graph";

fn located_points<T: Scalar>(filled: &Sequence<T>, frame: usize) -> Vec<u32> {
    let points = 0..filled.shape().points as u32;
    points.filter(|&point| filled.point(frame, point as usize)[0].is_finite()).collect()
}

/// The listed points in a run of frames.
pub(super) fn excerpt<T: Scalar>(
    whole: &Sequence<T>,
    frames: Range<usize>,
    points: &[u32],
) -> Result<Sequence<T>> {
    let shape = Shape::new(frames.len(), points.len(), whole.shape().dims);
    let mut values = Vec::with_capacity(shape.values()?);
    with_dims!(shape.dims, D => for cloud in frames.map(|frame| whole.frame(frame).as_chunks::<D>().0) {
        values.extend(points.iter().flat_map(|&point| cloud[point as usize]));
    });
    Sequence::new(values, shape)
}

/// GMC's graph of the frames: the row graph of the paper.
#[derive(Debug, Clone, PartialEq, Default)]
pub enum FrameGraph {
    /// Each frame is joined to the next.
    #[default]
    Chain,
    /// Frames with similar clouds are joined, whenever they occur. The distance between two frames
    /// is the root-mean-square displacement of the points.
    Similar(Neighbourhood, Weighting),
    /// A graph with a vertex for each frame.
    Given(Graph),
}

/// The settings that the papers' solvers share.
#[derive(Debug, Clone)]
pub(crate) struct Model {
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
    pub cluster_graphs: BTreeMap<usize, Graph>,
    /// The shape of the sequence that gave the graphs, if one did.
    source: Option<Shape>,
    pub recipe: GraphRecipe,
    pub laplacian: Laplacian,
    pub frame_graph: FrameGraph,
    pub cluster_frames: usize,
}

impl Model {
    /// One cluster, with only the listed terms.
    pub fn with_terms(terms: &[Weight]) -> Self {
        Self {
            weights: Weight::ALL.map(|weight| (!terms.contains(&weight)).then_some(0.0)),
            factors: [1.0; 4],
            literal: false,
            penalty: None,
            relaxation: None,
            svt: SvtMethod::Automatic,
            graph: None,
            cluster_graphs: BTreeMap::new(),
            source: None,
            recipe: GraphRecipe::default(),
            laplacian: Laplacian::Combinatorial,
            frame_graph: FrameGraph::Chain,
            cluster_frames: usize::MAX,
        }
    }

    pub fn set(&mut self, weight: Weight, value: f64) {
        self.weights[weight as usize] = Some(value);
    }

    pub fn scale(&mut self, weight: Weight, factor: f64) {
        self.factors[weight as usize] *= factor;
    }

    pub fn is_set(&self, weight: Weight) -> bool {
        self.weights[weight as usize].is_some()
    }

    pub fn has(&self, weight: Weight) -> bool {
        self.weights[weight as usize] != Some(0.0)
    }

    /// The weight that was set, or else `derived`.
    pub fn weight(&self, weight: Weight, derived: f64) -> f64 {
        self.weights[weight as usize].unwrap_or(derived) * self.factors[weight as usize]
    }

    pub fn clusters(&self, frames: usize) -> Clusters {
        Clusters::new(frames, self.cluster_frames)
    }

    /// The graph of the points in `cluster`, if the model uses one and has it.
    pub fn graph_of(&self, cluster: usize) -> Option<&Graph> {
        self.graph
            .as_ref()
            .or(self.cluster_graphs.get(&cluster))
            .filter(|_| self.has(Weight::Graph))
    }

    pub fn lacks_point_graphs(&self) -> bool {
        self.has(Weight::Graph) && self.graph.is_none() && self.cluster_graphs.is_empty()
    }

    pub fn lacks_frame_graph(&self) -> bool {
        self.has(Weight::Frame) && matches!(self.frame_graph, FrameGraph::Similar(..))
    }

    /// Builds every graph that is still lacking from a complete sequence.
    pub fn take_graphs<T: Scalar>(&mut self, complete: &Sequence<T>) -> Result<()> {
        complete.check_complete(SOURCE)?;
        self.source = Some(complete.shape());
        if self.lacks_point_graphs() {
            let clusters = self.clusters(complete.shape().frames);
            let build = |cluster| {
                Ok((cluster, self.recipe.build_from(complete, clusters.frames(cluster))?))
            };
            self.cluster_graphs =
                (0..clusters.count).into_par_iter().map(build).collect::<Result<_>>()?;
        }
        self.take_frame_graph(complete)
    }

    /// Builds the graph of similar frames, if it is lacking.
    pub fn take_frame_graph<T: Scalar>(&mut self, filled: &Sequence<T>) -> Result<()> {
        if let (true, &FrameGraph::Similar(neighbourhood, weighting)) =
            (self.has(Weight::Frame), &self.frame_graph)
        {
            let located = excerpt(filled, 0..filled.shape().frames, &located_points(filled, 0))?;
            let graph = Graph::connect(&Features::frames(&located)?, neighbourhood, weighting)?;
            self.frame_graph = FrameGraph::Given(graph);
        }
        Ok(())
    }

    /// Checks the settings against a whole sequence of this shape.
    pub fn check(&self, shape: Shape) -> Result<()> {
        for weight in Weight::ALL {
            check_non_negative(weight.name(), self.weight(weight, 0.0))?;
        }
        self.penalty.map(|penalty| check_positive("the penalty ρ", penalty)).transpose()?;
        if let Some(alpha) = self.relaxation {
            check("the relaxation α", alpha, alpha > 0.0 && alpha < 2.0, "between 0 and 2")?;
        }
        check_count("the number of frames in a cluster", self.cluster_frames)?;
        for graph in self.graph.iter().chain(self.cluster_graphs.values()) {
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

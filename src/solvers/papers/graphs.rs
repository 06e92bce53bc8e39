//! How the papers' graphs are built from a filled sequence.

use std::ops::Range;

use crate::geometry::{Features, SOURCE};
use crate::graph::{Graph, Neighbourhood, Weighting};
use crate::linalg::statistics::mean;
use crate::scalar::precompiled;
use crate::tracks::{Part, Tracks, Units};
use crate::{Result, Scalar, Sequence};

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
///
/// Without a graph, the papers' solvers build one from a pass of CoPC. Where gaps are long, CoPC
/// misplaces whole regions and so gives them the wrong neighbours. Lend the solver the graph of a
/// better fill instead:
///
/// ```
/// use pointfill::solvers::{Effort, GraphRecipe, LocalRank, Scopc};
/// use pointfill::synthetic::{self, Damage};
/// use pointfill::Solver;
///
/// let observed = Damage::holes(0.7).apply(&synthetic::body::<f32>(40, 500, 1)?.sequence, 2)?;
/// let preview = LocalRank::default().effort(Effort::Quick).solve(&observed)?;
/// let graph = GraphRecipe::default().build(preview.sequence())?;
/// let solution = Scopc::default().graph(&graph).solve(&observed)?;
/// # Ok::<(), pointfill::Error>(())
/// ```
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
        let graph_recipe = self;
        precompiled!(T, |graph_recipe: &GraphRecipe, complete: &Sequence<T>| -> Result<Graph> {
            complete.check_complete(SOURCE)?;
            graph_recipe.of_frames(complete, 0..complete.shape().frames)
        })
    }

    pub(super) fn of_frames<T: Scalar>(
        &self,
        complete: &Sequence<T>,
        frames: Range<usize>,
    ) -> Result<Graph> {
        let all = Part::new(
            complete.shape(),
            (0..complete.shape().points as u32).collect(),
            Units::IDENTITY,
        );
        self.of_tracks(&Part { frames, ..all }.gather(complete.as_ref(), None), 1.0)
    }

    /// The graph of filled tracks, in which 1 stands for the length `scale`.
    pub(super) fn of_tracks<T: Scalar>(&self, filled: &Tracks<T>, scale: f64) -> Result<Graph> {
        let dims = filled.shape.dims;
        let average = |entry: usize| {
            mean(
                filled.track(entry / dims)[entry % dims..]
                    .iter()
                    .step_by(dims)
                    .map(|value| value.as_f64()),
            )
        };
        let features = match self.space {
            PointSpace::Trajectories => Features::of_columns(&filled.values, dims),
            PointSpace::AverageCloud => {
                Features::new((0..filled.shape.points * dims).filter_map(average).collect(), dims)
            }
        };
        Graph::connect(&features?.scaled(scale), self.neighbourhood, self.weighting)
    }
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

//! LocalRank: rank minimisation patch by patch.

mod assembly;
mod attach;
mod blind;
mod canvas;
mod coupling;
mod first_guess;
mod memory;
mod parts;
mod patches;
mod piece;
mod plan;
mod relax;
mod reweight;
mod rounds;
mod springs;
mod start;
#[cfg(test)]
mod tests;
mod trial;
mod twins;
mod unseen;

pub use plan::Effort;

use super::validation::calibration::Miss;
use super::{MarkerGp, Run, Solution, Solver};
use crate::error::check_size;
use crate::graph::Graph;
use crate::{Observations, Result, Scalar};
use assembly::Assembly;

/// With fewer points, a frame seldom shows enough of the one patch to place the rest.
const FEWEST_POINTS: usize = 19;

/// The solver for dense clouds. A whole animation has a high rank, but a score of neighbouring
/// points move almost affinely, so it minimises
///
/// Σ log det(Xₚ·T·Xₚᵀ + εI)
///
/// over patches p, with the observed points fixed. Xₚ holds a patch's centred trajectories, and T
/// weighs velocities as well as positions. Where whole regions are lost, each point is also tied to
/// its nearest coarser points. Time and memory are linear in frames, and nearly so in points.
///
/// It needs no settings: neighbours, weights and the fall of ε come from the input, and are listed
/// in [`Report::settings`](super::Report::settings). A few observations are held out until the last
/// rounds. They tell when to stop, and give the [uncertainty](Solution::uncertainty).
///
/// | option | default | meaning |
/// | --- | --- | --- |
/// | [`graph`](Self::graph) | none | a mesh, which also locates points that were never seen |
/// | [`effort`](Self::effort) | normal | time against accuracy |
/// | [`Run::denoise`] | off | estimates the noise, smooths it away and rejects outliers |
/// | [`Run::tolerance`] | 10⁻⁶ | a round's change, as a share of the size of a patch |
///
/// It fails on points that do not move with their neighbours; [`Auto`](super::Auto) notices that.
/// A cloud smaller than one patch goes to [`MarkerGp`], unless a graph or denoising is asked for.
///
/// ```
/// use pointfill::synthetic::{self, Damage};
/// use pointfill::{Solver, metrics, solvers::LocalRank};
///
/// let truth = synthetic::cloth::<f32>(60, 900, 1)?.sequence;
/// let observed = Damage::uniform(0.3).apply(&truth, 2)?;
/// let solution = LocalRank::default().solve(&observed)?;
/// assert!(metrics::kg_error(&truth, solution.sequence())? < 0.2);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct LocalRank {
    graph: Option<Graph>,
    effort: Effort,
}

impl LocalRank {
    /// The graph of the points, such as a mesh. Without one, neighbours are found by trajectory.
    pub fn graph(self, graph: &Graph) -> Self {
        Self { graph: Some(graph.clone()), ..self }
    }

    /// How much time to trade for accuracy.
    pub fn effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    /// The solution, and its errors on the observations that it held out, by point and frame.
    pub(crate) fn solve_and_validate<T: Scalar>(
        &self,
        observed: &Observations<T>,
        run: Run<'_, T>,
    ) -> Result<(Solution<T>, Vec<Miss>)> {
        if let Some(graph) = &self.graph {
            check_size("vertices of the graph", observed.shape().points, graph.vertex_count())?;
        }
        let monitor = run.start(Solver::<T>::name(self), observed)?;
        Assembly { observed, mesh: self.graph.as_ref(), effort: self.effort, monitor }.solve()
    }
}

impl<T: Scalar> Solver<T> for LocalRank {
    fn name(&self) -> &'static str {
        "local-rank"
    }

    fn solve_with(&self, observed: &Observations<T>, run: Run<'_, T>) -> Result<Solution<T>> {
        if observed.shape().points < FEWEST_POINTS && self.graph.is_none() && !run.denoise {
            return MarkerGp::default().solve_with(observed, run);
        }
        self.solve_and_validate(observed, run).map(|(solution, _)| solution)
    }
}

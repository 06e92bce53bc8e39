//! The default solver: which candidates to try, and in which order.

use super::candidate::{Candidate, Role};
use super::stages::Recipe;
use super::tuning::{LARGE_ENTRIES, MARKERS};
use crate::data::Input;
use crate::graph::Graph;
use crate::linalg::statistics::sort_by_number;
use crate::solvers::estimator::{Estimator, Method};
use crate::solvers::interpolation::{Linear, Spline};
use crate::solvers::local_rank::{Effort, LocalRank};
use crate::solvers::marker_gp::MarkerGp;
use crate::solvers::papers::Copc;
use crate::solvers::run::Run;
use crate::solvers::smoother::Smoother;
use crate::solvers::solution::Solution;
use crate::{Result, Scalar, Shape};

/// The default: hides some observations in the shape of the real gaps, and blends the solvers that
/// bring them back best, with other weights for each class of gap. The candidates are [`LocalRank`],
/// [`MarkerGp`], [`Smoother`], [`Copc`], [`Spline`] and [`Linear`]. Slow ones are first tried on an excerpt.
///
/// [`Report::candidates`](crate::solvers::Report::candidates) lists the measured errors, and
/// [`Report::blend`](crate::solvers::Report::blend) the shares of the result. The solution has an
/// [uncertainty](Solution::uncertainty), unless no point had an observation to spare.
///
/// ```
/// use pointfill::solvers::{Auto, Effort};
/// use pointfill::synthetic::{self, Damage};
/// use pointfill::Solver;
///
/// let observed = Damage::holes(0.7).apply(&synthetic::body::<f32>(40, 1000, 1)?.sequence, 2)?;
/// let solution = Auto::default().effort(Effort::Quick).solve(&observed)?;
/// assert_eq!(solution.report().method, "local-rank");
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Auto {
    graph: Option<Graph>,
    effort: Effort,
}

impl Auto {
    /// The graph of the points, such as a mesh. It also locates points that were never observed.
    pub fn graph(self, graph: &Graph) -> Self {
        Self { graph: Some(graph.clone()), ..self }
    }

    /// How much time to trade for accuracy.
    pub fn effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    pub(super) fn run<T: Scalar>(
        &self,
        input: Input<'_, T>,
        run: Run<'_, T>,
    ) -> Result<Solution<T>> {
        use Role::{Baseline, Favourite, LastResort, SlowRival};
        let local_rank =
            self.graph.iter().fold(LocalRank::default().effort(self.effort), LocalRank::graph);
        let (marker_gp, copc) = (MarkerGp::default(), Copc::default().0);
        let smoother = Smoother::default();
        let line_up = |Shape { frames, points, dims }: Shape| {
            // A quick solve has no time for rivals that are slower than itself.
            let unless_quick = |role| (self.effort > Effort::Quick).then_some(role);
            // MarkerGp costs as much for a number as for a position, so here it must earn its place.
            let is_large_matrix = dims == 1 && frames * points > LARGE_ENTRIES;
            let [local_rank_role, marker_gp_role, copc_role] =
                if points <= MARKERS[0] && !is_large_matrix {
                    [(points > dims + 1).then_some(SlowRival), Some(Favourite), Some(SlowRival)]
                } else if dims == 1 {
                    // Nothing about a plain matrix suggests that its columns have neighbours.
                    [Some(SlowRival), unless_quick(LastResort), Some(Favourite)]
                } else if points <= MARKERS[1] {
                    [Some(Favourite), Some(SlowRival), unless_quick(SlowRival)]
                } else {
                    [Some(Favourite), unless_quick(LastResort), unless_quick(SlowRival)]
                };
            let all: [(&dyn Estimator<T>, _); 6] = [
                (&Linear, Some(Baseline)),
                (&Spline, Some(Baseline)),
                (&smoother, unless_quick(LastResort)),
                (&local_rank, local_rank_role),
                (&copc, copc_role),
                (&marker_gp, marker_gp_role),
            ];
            let mut candidates = Vec::from_iter(
                all.into_iter()
                    .filter_map(|(estimator, role)| Some(Candidate { estimator, role: role? })),
            );
            // First, so that a run which is stopped early has a good result to return.
            sort_by_number(&mut candidates, |candidate| f64::from(candidate.role != Favourite));
            candidates
        };
        let method = Method {
            name: "auto",
            graph: self.graph.as_ref(),
            validates: true,
            ..Method::default()
        };
        Recipe { method, standardise: true, line_up: &line_up }.run(input, run)
    }
}

//! LocalRank: rank minimisation patch by patch.

mod coupling;
mod course;
mod data_term;
mod distances;
mod first_guess;
mod gauss_seidel;
mod layout;
mod patches;
mod pattern;
mod plan;
mod ppca;
mod reweight;
mod rounds;
mod short_tracks;
#[cfg(test)]
mod tests;
mod tiles;
mod tuning;

use self::course::Course;
pub use self::plan::Effort;
use super::estimator::{Estimate, Estimator, Method, Problem, Resume};
use super::report::Status;
use crate::data::Weight;
use crate::graph::Graph;
use crate::tracks::Tracks;
use crate::{Result, Scalar};

/// The solver for dense clouds. A whole animation has a high rank, but about 20 neighbouring
/// points move almost affinely, so it minimises
///
/// Σ log det(Xₚ·T·Xₚᵀ + εI)
///
/// over patches p, with the observed points fixed, by iteratively reweighted least squares. Xₚ holds a
/// patch's centred trajectories, and T is the precision matrix of an AR(1) process in time. Where whole regions are lost, each point is also tied to
/// its nearest coarser points. Time and memory are linear in frames, and nearly so in points.
///
/// It needs no settings: neighbours, weights and the fall of ε come from the input, and are listed
/// in [`Report::settings`](super::Report::settings). A few observations are held out until the last
/// round. They tell when to stop, and give the [uncertainty](super::Solution::uncertainty).
///
/// | option | default | meaning |
/// | --- | --- | --- |
/// | [`graph`](Self::graph) | none | a mesh, which also locates points that were never seen |
/// | [`effort`](Self::effort) | normal | time against accuracy |
/// | [`Run::denoise`](super::Run::denoise) | off | estimates the noise, smooths it away and rejects outliers |
/// | [`Run::tolerance`](super::Run::tolerance) | 10⁻⁶ | a round's change, as a share of the size of a patch |
///
/// It fails on points that do not move with their neighbours; [`Auto`](super::Auto) notices that.
/// A cloud smaller than one patch goes to [`MarkerGp`](super::MarkerGp), unless a graph or denoising
/// is asked for, and the report then names that solver.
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

    /// Whether it has anything to go by in a cloud of so many points.
    pub(crate) fn suits(&self, points: usize) -> bool {
        points >= tuning::FEWEST_POINTS || self.graph.is_some()
    }

    /// One course of at most `limit` rounds, unless it is interrupted before the first.
    fn solve<T: Scalar>(
        &self,
        mut tracks: Tracks<T>,
        problem: &Problem<'_, T>,
        limit: usize,
        restart: Option<Option<f64>>,
    ) -> Result<(Estimate<T>, Option<Course<T>>)> {
        let mesh = self.graph.as_ref().map(|graph| problem.part.restrict(graph));
        let Some(mut course) = Course::start(&mut tracks, mesh.as_ref(), self.effort, problem)?
        else {
            return Ok((
                Estimate::new(tracks, problem.monitor.interruption().unwrap_or(Status::Converged)),
                None,
            ));
        };
        let status = course.run(&mut tracks, limit, restart, problem);
        Ok((course.estimate(tracks, status), Some(course)))
    }

    /// A whole course without the hold-out, which then comes back for one more relaxation.
    fn trial<T: Scalar>(
        &self,
        tracks: Tracks<T>,
        problem: &Problem<'_, T>,
        limit: usize,
    ) -> Result<Estimate<T>> {
        let (mut trial, course) = self.solve(tracks, problem, limit - 1, None)?;
        let status = trial.status;
        trial.hints.resumes_safely = course.is_some() && !problem.denoise;
        trial.resume = course.map(|mut course| -> Resume<T> {
            Box::new(move |mut tracks, complete, problem| {
                let stop = course.observe(&mut tracks, complete, problem.monitor);
                Ok(course.estimate(tracks, stop.unwrap_or(status)))
            })
        });
        Ok(trial)
    }

    /// A trial, at less effort if it is large, and then a fresh start. Weights that were learned around a hidden
    /// region can spoil a real hole for good, and make hidden points look wild when they return.
    fn preview<T: Scalar>(
        &self,
        tracks: Tracks<T>,
        problem: &Problem<'_, T>,
        limit: usize,
    ) -> Result<Estimate<T>> {
        let is_large = tracks.weights.len() > tuning::FULL_TRIAL_ENTRIES;
        let effort = if is_large {
            self.effort.pick([Effort::Quick, Effort::Quick, Effort::Normal])
        } else {
            self.effort
        };
        let lesser = self.clone().effort(effort);
        let (mut trial, course) = lesser.solve(tracks, problem, limit / 4, None)?;
        let (done, first_error) = course.as_ref().map_or((0, None), Course::outcome);
        trial.hints.expected_gain =
            course.as_ref().filter(|_| is_large).map_or(0.0, Course::expected_gain);
        let solver = self.clone();
        trial.resume = Some(Box::new(move |tracks, complete, problem| {
            drop(tracks);
            Ok(solver.solve(complete.clone(), problem, limit - done, Some(first_error))?.0)
        }));
        Ok(trial)
    }
}

impl<T: Scalar> Estimator<T> for LocalRank {
    fn method(&self) -> Method<'_> {
        Method {
            name: "local-rank",
            graph: self.graph.as_ref(),
            denoises: true,
            keeps_shape: true,
            validates: true,
            ..Method::default()
        }
    }

    fn estimate(&self, tracks: Tracks<T>, problem: &Problem<'_, T>) -> Result<Estimate<T>> {
        let limit = problem.monitor.max_iterations(usize::MAX);
        match problem.holdout {
            // So few points always have a low rank, which then says nothing.
            _ if tracks.shape.points <= tracks.shape.dims + 1 => {
                let placed = vec![Weight::MISSING; tracks.weights.len()];
                Ok(Estimate { placed, ..Estimate::new(tracks, Status::Converged) })
            }
            None => Ok(self.solve(tracks, problem, limit, None)?.0),
            Some(holdout)
                if self.effort > Effort::Quick && (holdout.has_regions || problem.denoise) =>
            {
                self.preview(tracks, problem, limit)
            }
            Some(_) => self.trial(tracks, problem, limit),
        }
    }
}

//! The pipeline around solvers from outside the crate.

use super::candidate::{Candidate, Role};
use super::stages::Recipe;
use crate::data::{Input, Weight};
use crate::error::check_shape;
use crate::graph::Graph;
use crate::scalar::precompiled;
use crate::solvers::estimator::{Estimate, Estimator, Method, Problem, Radii};
use crate::solvers::run::Run;
use crate::solvers::solution::{ERROR_PER_RADIUS, Solution};
use crate::solvers::solver::Solver;
use crate::tracks::{Part, Tracks, Units};
use crate::{Observations, Result, Scalar, SequenceRef, Shape};

/// Gives any [`Solver`] the stages that the solvers of this crate run in.
///
/// The input is split at cuts and into distant objects, and copies of a point are merged. The
/// solver is called for each part, with that part's frames and with all points in their own places
/// and units. What it leaves missing is interpolated in time, or placed by the
/// [graph](Self::graph). A hold-out gives the result an [uncertainty](Solution::uncertainty), and
/// blends the solver with its [rivals](Self::rival). When denoising, it gets clean observations.
///
/// ```
/// use pointfill::solvers::{Pipeline, Spline, Status};
/// use pointfill::synthetic::{self, Damage};
/// use pointfill::{Observations, Result, Run, Solution, Solver};
///
/// /// A missing point stays where it was last observed.
/// struct Hold;
///
/// impl Solver<f32> for Hold {
///     fn name(&self) -> &'static str {
///         "hold"
///     }
///
///     fn solve_with(&self, observed: &Observations<f32>, run: Run<'_, f32>) -> Result<Solution<f32>> {
///         let monitor = run.start("hold", observed)?;
///         let mut estimate = observed.sequence().clone();
///         let (width, values) = (estimate.frame(0).len(), estimate.values_mut());
///         for i in width..values.len() {
///             values[i] = if values[i].is_nan() { values[i - width] } else { values[i] };
///         }
///         monitor.finish(estimate, Status::Converged)
///     }
/// }
///
/// let observed = Damage::uniform(0.7).apply(&synthetic::particles(100, 20, 1)?, 2)?;
/// let solution = Pipeline::new(Hold).rival(Spline).solve(&observed)?;
/// assert_eq!(solution.report().method, "spline");
/// assert!(solution.report().expected_error.is_some());
/// # Ok::<(), pointfill::Error>(())
/// ```
#[must_use]
pub struct Pipeline<'a, T> {
    /// The favourite, and then its rivals.
    solvers: Vec<Outside<'a, T>>,
    graph: Option<Graph>,
}

impl<'a, T: Scalar> Pipeline<'a, T> {
    /// The pipeline around `solver`, which has the benefit of the doubt against any rivals.
    pub fn new(solver: impl Solver<T> + 'a) -> Self {
        Self { solvers: Vec::new(), graph: None }.rival(solver)
    }

    /// Another candidate. One that fails is left out, and [listed](crate::solvers::Report::failures).
    pub fn rival(mut self, solver: impl Solver<T> + 'a) -> Self {
        self.solvers.push(Outside(Box::new(solver)));
        self
    }

    /// The graph of the points, such as a mesh. It locates points that were never observed.
    pub fn graph(self, graph: &Graph) -> Self {
        Self { graph: Some(graph.clone()), ..self }
    }

    fn run(&self, input: Input<'_, T>, run: Run<'_, T>) -> Result<Solution<T>> {
        let roles = || [Role::Favourite].into_iter().chain(std::iter::repeat(Role::Rival));
        let line_up = |_| {
            self.solvers
                .iter()
                .zip(roles())
                .map(|(estimator, role)| Candidate { estimator, role })
                .collect()
        };
        let method = Method {
            name: self.name(),
            graph: self.graph.as_ref(),
            validates: true,
            ..Method::default()
        };
        Recipe { method, standardise: false, line_up: &line_up }.run(input, run)
    }
}

impl<T: Scalar> Solver<T> for Pipeline<'_, T> {
    fn name(&self) -> &'static str {
        self.solvers[0].0.name()
    }

    fn solve_with(&self, observed: &Observations<T>, run: Run<'_, T>) -> Result<Solution<T>> {
        let (pipeline, input) = (self, observed.input());
        precompiled!(T, |pipeline: &Pipeline<'_, T>,
                         input: Input<'_, T>,
                         run: Run<'_, T>|
         -> Result<Solution<T>> { pipeline.run(input, run) })
    }
}

/// A solver as an estimator.
struct Outside<'a, T>(Box<dyn Solver<T> + 'a>);

impl<T: Scalar> Estimator<T> for Outside<'_, T> {
    fn method(&self) -> Method<'_> {
        Method { name: self.0.name(), ..Method::default() }
    }

    fn estimate(&self, mut tracks: Tracks<T>, problem: &Problem<'_, T>) -> Result<Estimate<T>> {
        let frames = tracks.shape.frames;
        let part = Part {
            whole: Shape { frames, ..problem.part.whole },
            frames: 0..frames,
            ..problem.part.clone()
        };
        let guess = problem
            .warm_start
            .and_then(|guess| part.observations(guess).ok())
            .map(Observations::into_sequence);
        let mut run = problem.monitor.nested().screen(false);
        (run.tolerance, run.max_iterations) =
            (problem.monitor.run.tolerance, problem.monitor.run.max_iterations);
        run.warm_start = guess.as_ref();
        let solution = self.0.solve_with(&part.observations(&tracks)?, run)?;
        check_shape("the solver's result", part.whole, solution.sequence().shape())?;

        let found = part.gather(solution.sequence().as_ref(), None);
        tracks.start_from(&found);
        let is_whole = Weight::count(&found.weights) == found.weights.len();
        let radii = solution.uncertainty().filter(|_| is_whole).map(|radii| {
            let lengths =
                Part { units: vec![Units { origin: [0.0; 3], ..part.units(0) }], ..part.clone() };
            let values = lengths
                .gather(SequenceRef::new(radii, Shape { dims: 1, ..part.whole })?, None)
                .values;
            Result::Ok(Radii { values, error_per_radius: ERROR_PER_RADIUS })
        });
        let report = solution.report();
        Ok(Estimate {
            placed: found.weights,
            radii: radii.transpose()?,
            settings: report.settings.clone(),
            ..Estimate::new(tracks, report.status)
        })
    }
}

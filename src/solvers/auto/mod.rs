//! The default solver, which chooses among the others.

mod contest;
mod excerpt;
mod heats;

use super::validation::split::{Score, Split};
use super::{
    Copc, Effort, LocalRank, MarkerGp, Monitor, PointState, Run, Solution, Solver, Spline,
};
use crate::error::check_size;
use crate::graph::Graph;
use crate::{Observations, Result, Scalar, Sequence, Shape};
use contest::{Contest, Entry};
use excerpt::Excerpt;
use heats::Heats;

/// The most points for which [`MarkerGp`] is the favourite.
const MARKERS: usize = 256;
/// Entries above which a plain matrix is offered to CoPC first, to save a solve of many seconds.
const LARGE_MATRIX: usize = 1 << 21;
/// The share of the spline's error below which a matrix counts as recovered.
const RECOVERED: f64 = 1e-3;

/// The default: hides some observations in the shape of the real gaps, and uses the solver that
/// brings them back best. The candidates are [`LocalRank`], [`MarkerGp`], [`Copc`] and [`Spline`].
///
/// Up to 256 points, all four are tried on an excerpt, and MarkerGp is the favourite. On larger
/// clouds LocalRank is, and its own hold-out serves as the trial, so choosing costs little. A rival
/// must beat the favourite clearly.
///
/// [`Report::method`](super::Report::method) names the choice, and
/// [`Report::candidates`](super::Report::candidates) lists the trials. Whichever solver wins, the
/// solution has an [uncertainty](Solution::uncertainty), unless no point had a sighting to spare.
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
    /// The graph of the points, such as a mesh. It also locates points that were never seen.
    pub fn graph(self, graph: &Graph) -> Self {
        Self { graph: Some(graph.clone()), ..self }
    }

    /// How much time to trade for accuracy.
    pub fn effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    fn local_rank(&self) -> LocalRank {
        self.graph.iter().fold(LocalRank::default().effort(self.effort), LocalRank::graph)
    }

    /// A few points: everyone enters, on the frames that lack the most.
    fn among_markers<T: Scalar>(
        &self,
        observed: &Observations<T>,
        monitor: &Monitor<'_, T>,
    ) -> Result<Solution<T>> {
        let (favourite, local_rank, copc) =
            (MarkerGp::default(), self.local_rank(), Copc::default());
        let cleaned = monitor
            .run
            .denoise
            .then(|| local_rank.solve_with(observed, monitor.handed_over()))
            .transpose()?;
        // First, so that a run which is stopped early has a good result to return.
        let mut solution = finish(&favourite, None, observed, cleaned.as_ref(), monitor)?;
        let Some(excerpt) = Excerpt::most_damaged(observed).take(observed)? else {
            return Ok(solution);
        };
        let Some(split) = Split::draw(&excerpt, monitor.run.seed)? else { return Ok(solution) };
        let contest = Contest::hold(&[&favourite, &local_rank, &copc, &Spline], &split, monitor)?;
        if monitor.interruption().is_some() {
            return Ok(solution);
        }
        if let Some(winner) = contest.challenger(contest.entries[0].score, true) {
            let better = match cleaned {
                Some(cleaned) if winner.solver.name() == cleaned.report.method => cleaned,
                cleaned => finish(
                    winner.solver,
                    Some((&split, &winner.filled)),
                    observed,
                    cleaned.as_ref(),
                    monitor,
                )?,
            };
            if monitor.interruption().is_none() {
                solution = better;
            }
        }
        solution.report.candidates = contest.entries.iter().map(Entry::result).collect();
        Ok(solution)
    }

    /// A large plain matrix: if CoPC all but recovers it, nothing is left for a rival to gain.
    fn as_low_rank<T: Scalar>(
        observed: &Observations<T>,
        monitor: &Monitor<'_, T>,
    ) -> Result<Option<Solution<T>>> {
        let Some(split) = Split::draw(observed, monitor.run.seed)? else { return Ok(None) };
        let copc = Copc::default();
        let contest = Contest::hold(&[&copc, &Spline], &split, monitor)?;
        let candidates: Vec<_> = contest.entries.iter().map(Entry::result).collect();
        if candidates[0].1 >= RECOVERED * candidates[1].1 {
            return Ok(None);
        }
        let mut solution =
            finish(&copc, Some((&split, &contest.entries[0].filled)), observed, None, monitor)?;
        solution.report.candidates = candidates;
        Ok(Some(solution))
    }

    /// A dense cloud: LocalRank solves it, and the rivals try the points that it held out.
    fn among_dense<T: Scalar>(
        &self,
        observed: &Observations<T>,
        monitor: &Monitor<'_, T>,
    ) -> Result<Solution<T>> {
        let (mut solution, misses) =
            self.local_rank().solve_and_validate(observed, monitor.handed_over())?;
        if misses.is_empty() || monitor.interruption().is_some() {
            return Ok(solution);
        }
        let favourite = Score::of(&misses);
        let (rivals, convincing) = Heats { observed, misses: &misses, monitor }.run(self.effort)?;
        let (finalists, others): (Vec<_>, Vec<_>) = rivals.iter().partition(|rival| rival.goes_on);
        let mut candidates = vec![(solution.report.method, favourite.rms)];
        candidates.extend(
            others
                .iter()
                .filter_map(|rival| Some((rival.solver.name(), rival.handicap? * favourite.rms))),
        );
        if !finalists.is_empty()
            && let Some(split) = Split::repeating(observed, &misses)?
        {
            let finalists: Vec<_> = finalists.iter().map(|rival| rival.solver.as_ref()).collect();
            let contest = Contest::hold(&finalists, &split, monitor)?;
            candidates.extend(contest.entries.iter().map(Entry::result));
            if let Some(winner) = contest.challenger(favourite, convincing)
                && monitor.interruption().is_none()
            {
                let cleaned = monitor.run.denoise.then_some(&solution);
                let better = finish(
                    winner.solver,
                    Some((&split, &winner.filled)),
                    observed,
                    cleaned,
                    monitor,
                )?;
                if monitor.interruption().is_none() {
                    solution = better;
                }
            }
        }
        solution.report.candidates = candidates;
        Ok(solution)
    }
}

impl<T: Scalar> Solver<T> for Auto {
    fn name(&self) -> &'static str {
        "auto"
    }

    fn solve_with(&self, observed: &Observations<T>, run: Run<'_, T>) -> Result<Solution<T>> {
        let Shape { frames, points, dims } = observed.shape();
        self.graph.iter().try_for_each(|graph| {
            check_size("vertices of the graph", points, graph.vertex_count())
        })?;
        let monitor = run.start(Solver::<T>::name(self), observed)?;
        let needs_graph = self.graph.is_some() && observed.sightings().contains(&0);
        let mut solution = if needs_graph || (observed.is_complete() && !monitor.run.denoise) {
            self.local_rank().solve_with(observed, monitor.handed_over())?
        } else if points <= MARKERS {
            self.among_markers(observed, &monitor)?
        } else if dims == 1
            && frames * points > LARGE_MATRIX
            && !monitor.run.denoise
            && let Some(solution) = Self::as_low_rank(observed, &monitor)?
        {
            solution
        } else {
            self.among_dense(observed, &monitor)?
        };
        solution.report.status = monitor.interruption().unwrap_or(solution.report.status);
        solution.report.elapsed = monitor.elapsed();
        Ok(solution)
    }
}

/// The solve of the whole input by `solver`, with an uncertainty from its `trial` if it has none of
/// its own. When denoising, it fills LocalRank's `cleaned` observations, since not every solver can
/// clean them.
fn finish<T: Scalar>(
    solver: &dyn Solver<T>,
    trial: Option<(&Split<'_, T>, &Sequence<T>)>,
    observed: &Observations<T>,
    cleaned: Option<&Solution<T>>,
    monitor: &Monitor<'_, T>,
) -> Result<Solution<T>> {
    let sound = |cleaned: &Solution<T>| {
        let sound: Vec<bool> =
            cleaned.states.iter().map(|&state| state == PointState::Observed).collect();
        Observations::with_mask(cleaned.sequence.clone(), &sound)
    };
    let sound = cleaned.map(sound).transpose()?;
    let (input, mut run) =
        (sound.as_ref().unwrap_or(observed), monitor.handed_over().denoise(false));
    // The limit is on the input's own gaps, and not on those that rejections open.
    let max_gap = run.max_gap.take();
    let mut solution = solver.solve_with(input, run)?;
    if let (None, Some((split, filled))) = (&solution.uncertainty, trial) {
        split.calibrate(filled, input, &mut solution);
    }
    if let Some(cleaned) = cleaned {
        for (state, &cleaned) in solution.states.iter_mut().zip(&cleaned.states) {
            if cleaned == PointState::Rejected && state.is_filled() {
                *state = cleaned;
            }
        }
        solution.recount();
        solution.report.noise = cleaned.report.noise;
    }
    if let Some(limit) = max_gap {
        solution.reopen(observed.gaps().filter(|gap| gap.frames.len() > limit));
    }
    Ok(solution)
}

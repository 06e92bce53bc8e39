//! Gaussian-process regression of each marker on its stiffest neighbours.

mod donors;
mod examples;
mod links;
mod process;
mod spline_error;
mod tasks;
mod track;
mod tuning;

use rayon::prelude::*;

use self::donors::Neighbours;
use self::tasks::Task;
use self::track::{Gaussian, Track};
use self::tuning::{EDGE_STEPS, RADIUS, REUSED_SHARE};
use super::estimator::{Estimate, Estimator, Method, Problem, Radii};
use super::monitor::Monitor;
use super::report::Status;
use crate::linalg::panel::Panel;
use crate::linalg::statistics::{mean, squared_distance};
use crate::tracks::Tracks;
use crate::tracks::splines::fill_spline;
use crate::{Result, Scalar};

/// Gaussian-process regression for motion capture: tens or hundreds of markers, with long gaps.
///
/// A lost marker is predicted from *donors*, the markers that keep the steadiest distance from it.
/// In the donors' own rigid frame, its position is learned as a function of their pose and of time,
/// from the frames around the gap and from similar poses elsewhere. The prediction is blended with
/// a cubic spline according to their variances, so short gaps and markers without useful donors
/// get the spline. Short gaps are filled first, and filled markers serve as donors. In the end each
/// frame is drawn back to the distances that its markers usually keep.
///
/// There are no settings. The solution has an [uncertainty](super::Solution::uncertainty) for each
/// filled point and an [expected error](super::Report::expected_error). A marker that was never
/// observed stays missing.
///
/// | option | default | meaning |
/// | --- | --- | --- |
/// | [`Run::tolerance`](super::Run::tolerance) | none | a gap keeps its spline if that errs by less than this share of the scene's size |
/// | [`Run::max_iterations`](super::Run::max_iterations) | none | the most waves of gaps; with fewer, fewer filled markers serve as donors |
///
/// ```
/// use pointfill::synthetic::{self, Damage};
/// use pointfill::{Solver, metrics::Comparison, solvers::MarkerGp};
///
/// let truth = synthetic::markers::<f32>(600, 40, 1)?;
/// let observed = Damage::gaps(0.95, 40..=80).apply(&truth, 2)?;
/// let solution = MarkerGp::default().solve(&observed)?;
/// let error = Comparison::of_filled(&truth, solution.sequence(), &observed)?;
/// assert!(error.mean_distance() < 0.01);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct MarkerGp {}

impl<T: Scalar> Estimator<T> for MarkerGp {
    fn method(&self) -> Method<'_> {
        Method { name: "marker-gp", has_radii: true, keeps_shape: true, ..Method::default() }
    }

    fn estimate(&self, tracks: Tracks<T>, problem: &Problem<'_, T>) -> Result<Estimate<T>> {
        let mut estimate = solve(tracks, None, problem.monitor)?;
        if let Some(Radii { values, .. }) =
            estimate.radii.as_ref().filter(|_| problem.holdout.is_some())
        {
            let radii = values.clone();
            estimate.resume = Some(Box::new(move |tracks, complete, problem| {
                let counts = tracks.counts().into_iter().zip(complete.counts());
                let is_whole =
                    counts.map(|(had, has)| had as f64 >= REUSED_SHARE * has as f64).collect();
                solve(complete.clone(), Some(Trial { tracks, radii, is_whole }), problem.monitor)
            }));
        }
        Ok(estimate)
    }
}

/// A fill of the same markers without some of their observations.
struct Trial<T> {
    tracks: Tracks<T>,
    radii: Panel<T>,
    /// For each marker, whether it had nearly all of its observations.
    is_whole: Vec<bool>,
}

impl<T: Scalar> Trial<T> {
    /// Its answer to `task`, if the marker and its donors lacked nothing more around that time, and
    /// little elsewhere.
    fn answer(
        &self,
        task: &Task,
        neighbours: &Neighbours,
        complete: &Tracks<T>,
    ) -> Option<Vec<Gaussian>> {
        let (reach, last) = (EDGE_STEPS[EDGE_STEPS.len() - 1], task.frames[task.frames.len() - 1]);
        let around =
            task.frames[0].saturating_sub(reach)..complete.shape.frames.min(last + 1 + reach);
        let is_same = |marker: usize| {
            self.is_whole[marker]
                && self.tracks.weights(marker)[around.clone()]
                    == complete.weights(marker)[around.clone()]
        };
        let position = |&frame: &usize| {
            let variance = (self.radii.column(task.marker)[frame].as_f64() / RADIUS).powi(2);
            Gaussian::new(self.tracks.at(task.marker, frame), variance.max(Gaussian::EXACT))
        };
        neighbours
            .likely_donors(|marker| {
                task.frames.iter().all(|&frame| complete.is_observed(marker, frame))
            })
            .chain([task.marker])
            .all(is_same)
            .then(|| task.frames.iter().map(position).collect())
    }
}

fn solve<T: Scalar>(
    mut tracks: Tracks<T>,
    trial: Option<Trial<T>>,
    monitor: &Monitor<'_, T>,
) -> Result<Estimate<T>> {
    let (shape, markers) = (tracks.shape, 0..tracks.shape.points);
    tracks.par_columns_mut().for_each(|(track, weights)| fill_spline(track, weights));
    // A marker that is observed too rarely to test its spline could be anywhere in the scene.
    let reach = |marker| squared_distance(tracks.at(marker, 0), &[T::zero(); 3]);
    let scene = mean(markers.clone().map(reach)).unwrap_or(0.0).max(Gaussian::EXACT);
    let assessed = |marker| {
        let mut track = Track::new(&tracks, marker, scene);
        if !monitor.is_interrupted() {
            spline_error::assess(&mut track, scene);
        }
        track
    };
    let mut markers: Vec<Track> = markers.into_par_iter().map(assessed).collect();
    let neighbours = donors::neighbours(&markers, &tracks, || monitor.is_interrupted())?;
    let tolerance = monitor.tolerance(0.0) * scene.sqrt();
    let mut tasks = tasks::tasks(&markers, &neighbours, tolerance);
    if let Some(trial) = trial {
        tasks.retain(|task| {
            let answer = trial.answer(task, &neighbours[task.marker], &tracks);
            answer.map(|answer| task.write(answer, &mut markers)).is_none()
        });
    }
    let status = refine(&mut markers, &tasks, &neighbours, shape.dims, monitor);
    if shape.dims > 1 && !monitor.is_interrupted() {
        links::keep_lengths(&mut markers, &neighbours, tolerance, shape.dims);
    }

    let mut radii = Panel::zeros(shape.frames, shape.points);
    tracks.par_columns_mut().zip(radii.par_columns_mut()).zip(markers).for_each(
        |(((track, _), radii), marker)| {
            for ((position, radius), found) in
                track.chunks_mut(shape.dims).zip(radii).zip(marker.positions)
            {
                position.iter_mut().zip(found.mean).for_each(|(value, mean)| *value = T::of(mean));
                *radius = T::of(RADIUS * found.variance.sqrt());
            }
        },
    );
    Ok(Estimate {
        radii: Some(Radii { values: radii, error_per_radius: RADIUS.recip() }),
        ..Estimate::new(tracks, status)
    })
}

/// Improves on the splines in `tracks`, wave by wave. The tasks of one wave all read the tracks as
/// they were before it, so neither threads nor the order of the points affect the result.
fn refine<T: Scalar>(
    tracks: &mut [Track],
    tasks: &[Task],
    neighbours: &[Neighbours],
    dims: usize,
    monitor: &Monitor<'_, T>,
) -> Status {
    let repeated = |task: &&Task| neighbours[task.marker].share_a_gap(tracks, &task.frames);
    let passes = [
        ("filling gaps", Vec::from_iter(tasks)),
        ("refilling overlapping gaps", tasks.iter().filter(repeated).collect()),
    ];
    let total = passes[0].1.len() + passes[1].1.len();
    let (mut left, mut allowed, mut status) =
        (total, monitor.max_iterations(usize::MAX), Status::Converged);
    for (stage, tasks) in passes {
        let waves = Vec::from_iter(tasks.chunk_by(|a, b| a.wave == b.wave));
        if waves.len() > allowed {
            status = Status::IterationLimit;
        }
        for wave in waves
            .chunks(waves.len().div_ceil(allowed.max(1)).max(1))
            .take(allowed)
            .map(<[_]>::concat)
        {
            fill_wave(tracks, &wave, neighbours, dims, &|| monitor.is_interrupted());
            (left, allowed) = (left - wave.len(), allowed - 1);
            if let Some(status) = monitor.record(stage, left as f64 / total as f64) {
                return status;
            }
        }
    }
    monitor.interruption().unwrap_or(status)
}

/// Fills the gaps of one `wave`, or fewer if it is time to `stop`.
fn fill_wave(
    tracks: &mut [Track],
    wave: &[&Task],
    neighbours: &[Neighbours],
    dims: usize,
    stop: &(dyn Fn() -> bool + Sync),
) {
    let fill = |task: &&Task| match stop() {
        true => None,
        false => task.fill(tracks, &neighbours[task.marker], dims),
    };
    let fills: Vec<_> = wave.par_iter().with_max_len(4).map(fill).collect();
    wave.iter().zip(fills).for_each(|(task, fill)| task.write(fill.unwrap_or_default(), tracks));
}

//! Gaussian-process regression of each marker on its stiffest neighbours.

mod donors;
mod examples;
mod plan;
mod process;
mod rigid;
mod spline_error;
mod track;

use rayon::prelude::*;

use self::donors::Neighbours;
use self::plan::Task;
use self::track::{Estimate, Track};
use super::tracks::{Units, sighted_points};
use super::{Monitor, Run, Solution, Solver, Status};
use crate::{Observations, Result, Scalar, Sequence};

/// The 90% radius, in root-mean-square errors. It would be 1.44 for a Gaussian in space, but real
/// errors have heavier tails.
const RADIUS: f64 = 1.8;

/// Gaussian-process regression for motion capture: tens or hundreds of markers, with long gaps.
///
/// A lost marker is predicted from *donors*, the markers that keep the steadiest distance from it.
/// In the donors' own rigid frame, its position is learnt as a function of their pose and of time,
/// from the frames around the gap and from similar poses elsewhere. The prediction is blended with
/// a cubic spline according to their variances, so short gaps and markers without useful donors
/// get the spline. Short gaps are filled first, and filled markers serve as donors.
///
/// There are no settings. The solution has an [uncertainty](Solution::uncertainty) for each filled
/// point and an [expected error](super::Report::expected_error). Observed points never move, even
/// when denoising, and a marker that was never seen stays missing.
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

impl<T: Scalar> Solver<T> for MarkerGp {
    fn name(&self) -> &'static str {
        "marker-gp"
    }

    fn solve_with(&self, observed: &Observations<T>, run: Run<'_, T>) -> Result<Solution<T>> {
        let mut monitor = run.denoise(false).start(Solver::<T>::name(self), observed)?;
        let (shape, points, units) =
            (observed.shape(), sighted_points(observed), Units::of(observed));
        let (mut tracks, neighbours) = track::start(&observed.sequence().cast(), &points, units)?;
        let status = refine(&mut tracks, &neighbours, shape.dims, &mut monitor);

        let mut values = vec![T::nan(); shape.values()?];
        let mut radii = vec![T::zero(); shape.frames * shape.points];
        let rows = values
            .par_chunks_mut(shape.points * shape.dims)
            .zip(radii.par_chunks_mut(shape.points));
        rows.enumerate().for_each(|(frame, (cloud, radii))| {
            for (track, &point) in tracks.iter().zip(&points) {
                let Estimate { position, variance } = track.estimates[frame];
                for axis in 0..shape.dims {
                    cloud[point as usize * shape.dims + axis] =
                        T::of(position[axis] * units.scale + units.origin[axis]);
                }
                radii[point as usize] = T::of(RADIUS * variance.sqrt() * units.scale);
            }
        });
        let mut solution = monitor.finish(Sequence::new(values, shape)?, status)?;
        solution.set_uncertainty(radii);
        let variance_of = |(track, &point): (&Track, &u32)| -> f64 {
            let states = solution.states[point as usize..].iter().step_by(shape.points);
            let filled = track.estimates.iter().zip(states).filter(|(_, state)| state.is_filled());
            filled.map(|(estimate, _)| estimate.variance).sum()
        };
        let (variance, filled) =
            (tracks.iter().zip(&points).map(variance_of).sum::<f64>(), solution.report.filled);
        solution.report.expected_error =
            (filled > 0).then(|| (variance / filled as f64).sqrt() * units.scale);
        Ok(solution)
    }
}

/// Improves on the splines in `tracks`, wave by wave. The tasks of one wave all read the tracks as
/// they were before it, so neither threads nor the order of the points affect the result.
fn refine<T: Scalar>(
    tracks: &mut [Track],
    neighbours: &[Neighbours],
    dims: usize,
    monitor: &mut Monitor<'_, T>,
) -> Status {
    let tasks = plan::tasks(tracks, neighbours);
    let repeated = |task: &&Task| neighbours[task.marker].share_a_gap(tracks, &task.frames);
    let passes = [
        ("filling gaps", Vec::from_iter(&tasks)),
        ("refilling overlapping gaps", tasks.iter().filter(repeated).collect()),
    ];
    let total = passes[0].1.len() + passes[1].1.len();
    let mut left = total;
    for (stage, tasks) in passes {
        for wave in tasks.chunk_by(|a, b| a.wave == b.wave) {
            let fill = |task: &&Task| match monitor.interruption() {
                Some(_) => None,
                None => task.fill(tracks, &neighbours[task.marker], dims),
            };
            let fills: Vec<_> = wave.par_iter().with_max_len(4).map(fill).collect();
            for (task, fill) in wave.iter().zip(fills) {
                for (&frame, estimate) in task.frames.iter().zip(fill.into_iter().flatten()) {
                    tracks[task.marker].estimates[frame] = estimate;
                }
            }
            left -= wave.len();
            if let Some(status) = monitor.record(stage, left as f64 / total as f64) {
                return status;
            }
        }
    }
    Status::Converged
}

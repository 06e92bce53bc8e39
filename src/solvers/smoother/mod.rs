//! A Kalman smoother that learns its law of motion and its noise.

mod bones;
mod group;
mod law;
mod learning;
mod posterior;
mod spread;
mod tasks;
mod tuning;

use rayon::prelude::*;

use self::posterior::Posterior;
use self::tasks::Task;
pub(crate) use self::tuning::FAINT_NOISE;
use self::tuning::*;
use super::estimator::{Denoised, Estimate, Estimator, Method, Problem, Radii, Resume};
use super::report::Status;
use crate::data::Weight;
use crate::linalg::panel::Panel;
use crate::linalg::statistics::{median, squared_distance};
use crate::tracks::Tracks;
use crate::{Result, Scalar};

/// A Kalman smoother for noisy tracks, and for points that move on their own.
///
/// Each point's velocity fades and takes random shocks, and its observations have heavy-tailed noise.
/// The rate of fading and both variances are learned from its track, so the result lies anywhere
/// from straight lines to a cubic spline, and smooths by as much as the data calls for. Then groups
/// of neighbours learn how their accelerations follow from each other's velocities and positions, and
/// keep the distances that stay the same. Time and memory are linear in frames and points.
///
/// It is what [denoises](super::Run::denoise) markers and keypoints. In long gaps
/// [`MarkerGp`](super::MarkerGp) is far better, and [`Auto`](super::Auto) blends the two.
///
/// | option | default | meaning |
/// | --- | --- | --- |
/// | [`independent`](Self::independent) | off | takes each point alone |
/// | [`Run::max_iterations`](super::Run::max_iterations) | 14 | the most rounds of learning; only a limit that was set is reported as [`Status::IterationLimit`] |
///
/// ```
/// use pointfill::synthetic::{self, Damage};
/// use pointfill::{Run, Solver, metrics::Comparison, solvers::Smoother};
///
/// let truth = synthetic::particles::<f64>(400, 5, 1)?;
/// let observed = Damage::uniform(0.9).noise(0.01).apply(&truth, 2)?;
/// let solution = Smoother::default().solve_with(&observed, Run::default().denoise(true))?;
/// assert!((solution.report().noise.unwrap() - 0.01).abs() < 0.002);
/// assert!(Comparison::of_filled(&truth, solution.sequence(), &observed)?.mean_distance() < 0.012);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
#[must_use]
pub struct Smoother {
    /// The noise from which on points are grouped, as a share of the cloud's radius.
    least_noise: f64,
}

impl Smoother {
    /// For a cleaning, which has little to gain from groups where the noise is faint.
    pub(crate) const CLEANER: Self = Self { least_noise: FAINT_NOISE };

    /// With `true`, smooths each point on its own, which is several times as fast.
    pub fn independent(self, independent: bool) -> Self {
        Self { least_noise: if independent { f64::INFINITY } else { 0.0 } }
    }

    /// The size of the groups that the observations can teach, if `noise` calls for any.
    fn group_size<T: Scalar>(&self, given: &Tracks<T>, noise: f64) -> Option<usize> {
        let points = given.shape.points;
        let taught =
            (Weight::count(&given.weights) as f64 / points as f64 / FRAMES_PER_MEMBER) as usize;
        let size = if points <= GROUP[0].min(taught) { points } else { GROUP[1].min(taught) };
        (size > 1 && noise >= self.least_noise * given.radius()).then_some(size)
    }
}

impl<T: Scalar> Estimator<T> for Smoother {
    fn method(&self) -> Method<'_> {
        Method { name: "smoother", denoises: true, has_radii: true, ..Method::default() }
    }

    fn estimate(&self, given: Tracks<T>, problem: &Problem<'_, T>) -> Result<Estimate<T>> {
        let (frames, monitor) = (given.shape.frames, problem.monitor);
        if frames < 3 {
            return Ok(Estimate::new(given, Status::Converged));
        }
        let mut tasks = Task::singles(&given);
        let mut posterior = Posterior::vague(&given).improved(&given, &mut tasks, monitor)?;
        let size = self.group_size(&given, typical(&posterior.noise));
        if let Some(size) = size.filter(|_| monitor.record("smoothing each point", 1.0).is_none()) {
            tasks = Task::groups(&given, &posterior, tasks, size)?;
            posterior = posterior.improved(&given, &mut tasks, monitor)?;
        }
        let resume = problem.holdout.map(|_| -> Resume<T> {
            let (variances, noise) = (posterior.variances.clone(), posterior.noise.clone());
            let ran_out = posterior.ran_out;
            Box::new(move |mut tracks, complete, problem| {
                tracks.take_from(complete, |had, has| !had.is_observed() && has.is_observed());
                let posterior = Posterior { tracks, variances, noise, ran_out }.improved(
                    complete,
                    &mut tasks,
                    problem.monitor,
                )?;
                Ok(conclude(posterior, complete, problem))
            })
        });
        Ok(Estimate { resume, ..conclude(posterior, &given, problem) })
    }
}

fn conclude<T: Scalar>(
    posterior: Posterior<T>,
    given: &Tracks<T>,
    problem: &Problem<'_, T>,
) -> Estimate<T> {
    let Posterior { mut tracks, variances, noise, ran_out } = posterior;
    // The default number of rounds is part of the stopping rule.
    let is_cut_short = ran_out && problem.monitor.run.max_iterations.is_some();
    let status = if is_cut_short { Status::IterationLimit } else { Status::Converged };
    tracks.weights.copy_from_slice(&given.weights);
    if problem.denoise {
        reject(&mut tracks, given, &noise);
    } else {
        tracks.take_from(given, |own, _| own.is_observed());
    }
    let mut radii = variances.clone();
    for (radius, noise) in radii.values_mut().iter_mut().zip(noise.values()) {
        *radius = T::of(RADIUS) * (T::of(given.shape.dims as f64) * (*radius + *noise)).sqrt();
    }
    Estimate {
        noise: problem.denoise.then(|| typical(&noise)),
        radii: Some(Radii { values: radii, error_per_radius: RADIUS.recip() }),
        denoised: problem.denoise.then_some(Denoised { variances, noise }),
        ..Estimate::new(tracks, problem.monitor.record("smoothing", 0.0).unwrap_or(status))
    }
}

/// Takes the weight from the observations that `smoothed` has left far behind.
fn reject<T: Scalar>(smoothed: &mut Tracks<T>, given: &Tracks<T>, noise: &Panel<T>) {
    let (harmless, dims) = ((HARMLESS * given.radius()).powi(2), given.shape.dims);
    smoothed.par_columns_mut().enumerate().for_each(|(column, (track, weights))| {
        let is_far = |&frame: &usize| {
            let allowed = harmless.max(REJECTED * REJECTED * noise.column(column)[frame].as_f64());
            squared_distance(&track[frame * dims..][..dims], given.at(column, frame)) > allowed
        };
        let far = Vec::from_iter(given.observed_frames(column).filter(is_far));
        // If many look wrong, it is the model that is.
        if 4 * far.len() > Weight::count(weights) {
            track.copy_from_slice(given.track(column));
        } else {
            far.into_iter().for_each(|frame| weights[frame] = Weight::MISSING);
        }
    });
}

/// The root of the median of some of the `variances`.
fn typical<T: Scalar>(variances: &Panel<T>) -> f64 {
    let of_column = |column| {
        variances.column(column)[..variances.rows()].iter().step_by(variances.rows().div_ceil(16))
    };
    median((0..variances.columns()).flat_map(of_column).map(|it| it.as_f64()))
        .map_or(0.0, f64::sqrt)
}

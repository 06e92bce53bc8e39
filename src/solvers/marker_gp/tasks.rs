//! The division of the gaps into tasks, each of which fits one model.

use rayon::prelude::*;

use super::donors::Neighbours;
use super::examples::Examples;
use super::process;
use super::track::{Gaussian, Track};
use super::tuning::*;
use crate::geometry::rigid::squared_distance;

/// One long gap of a marker, or several short ones.
pub(super) struct Task {
    pub marker: usize,
    pub frames: Vec<usize>,
    /// Tasks run in the order of their waves, which grow with the longest gap.
    pub wave: u32,
    /// The spline at each of the frames.
    spline: Vec<Gaussian>,
}

/// The tasks for all gaps that the spline does not already fill well, in the order of their waves.
/// It does wherever its error is within `tolerance`.
pub(super) fn tasks(tracks: &[Track], neighbours: &[Neighbours], tolerance: f64) -> Vec<Task> {
    let of_marker = |marker: usize| {
        let (mut tasks, mut end, resolution) =
            (Vec::<Task>::new(), 0, neighbours[marker].resolution().max(tolerance * tolerance));
        for run in tracks[marker].positions.chunk_by(|a, b| a.is_observed() == b.is_observed()) {
            end += run.len();
            if !run.iter().any(|position| position.variance > resolution.max(Gaussian::EXACT)) {
                continue;
            }
            let (frames, wave) = (end - run.len()..end, run.len().saturating_pow(3).ilog2());
            match tasks.last_mut().filter(|task| end - task.frames[0] <= SHARED_SPAN) {
                Some(task) => {
                    task.frames.extend(frames);
                    task.spline.extend(run);
                    task.wave = task.wave.max(wave);
                }
                None => tasks.push(Task {
                    marker,
                    frames: frames.collect(),
                    wave,
                    spline: run.to_vec(),
                }),
            }
        }
        tasks
    };
    let mut tasks: Vec<Task> = (0..tracks.len()).into_par_iter().flat_map_iter(of_marker).collect();
    tasks.sort_by_key(|task| (task.wave, task.frames[0]));
    tasks
}

impl Task {
    pub fn write(&self, positions: Vec<Gaussian>, tracks: &mut [Track]) {
        self.frames
            .iter()
            .zip(positions)
            .for_each(|(&frame, position)| tracks[self.marker].positions[frame] = position);
    }

    /// New estimates for the task's frames, unless the donors cannot help.
    pub fn fill(
        &self,
        tracks: &[Track],
        neighbours: &Neighbours,
        dims: usize,
    ) -> Option<Vec<Gaussian>> {
        let donors = neighbours.donors(tracks, &self.frames);
        let (track, mut spline) = (&tracks[self.marker], self.spline.clone());
        // Beyond its first or last observation a marker is held in place, while its donors move on.
        let span = [track.observed[0], track.observed[track.observed.len() - 1]];
        for (spline, &frame) in spline.iter_mut().zip(&self.frames) {
            spline.variance =
                spline.variance.max(donors.displacement(frame.clamp(span[0], span[1]), frame));
        }
        let donor_variance: f64 = self.frames.iter().map(|&frame| donors.variance(frame)).sum();
        // Donors that are about as uncertain as the spline cannot improve on it.
        if 2.0 * donor_variance > spline.iter().map(|position| position.variance).sum() {
            return None;
        }
        let examples = Examples::new(track, &donors, &self.frames, dims);
        let (predictions, spread) = process::predict(&examples)?;
        let lever = RIDE_LEVER[0] + RIDE_LEVER[1] / (examples.targets.len() as f64).powi(2);
        let blended =
            |((model, spline), (&frame, &strain)): ((Gaussian, Gaussian), (&usize, &f64))| {
                let inherited = donors.variance(frame);
                let worst =
                    RIDE_SPREAD * spread + RIDE_STRAIN * strain + lever * donors.reach + inherited;
                let model = Gaussian {
                    variance: (model.variance + UNSEEN_POSE * strain + inherited).min(worst),
                    ..model
                };
                let is_held = !(span[0]..=span[1]).contains(&frame);
                let discount = if is_held { (HELD * donors.looseness).min(1.0) } else { 1.0 };
                blend(spline, model, discount * donors.looseness.min(worst / model.variance))
            };
        Some(
            predictions
                .into_iter()
                .zip(spline)
                .zip(self.frames.iter().zip(&examples.strains))
                .map(blended)
                .collect(),
        )
    }
}

/// Mixes two estimates by their variances.
fn blend(spline: Gaussian, model: Gaussian, looseness: f64) -> Gaussian {
    let share = 1.0
        / (1.0 + (MODEL_DISCOUNT * looseness * model.variance / spline.variance).powf(SHARPNESS));
    let mix = |from: f64, to: f64| from + share * (to - from);
    // Estimates that lie further apart than their variances allow were too sure of themselves.
    let surprise = squared_distance(spline.mean, model.mean) / (spline.variance + model.variance);
    Gaussian {
        mean: std::array::from_fn(|axis| mix(spline.mean[axis], model.mean[axis])),
        variance: (mix(spline.variance, model.variance) * surprise.max(1.0).cbrt())
            .max(Gaussian::EXACT),
    }
}

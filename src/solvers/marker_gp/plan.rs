//! The division of the gaps into tasks, each of which fits one model.

use rayon::prelude::*;

use super::donors::Neighbours;
use super::examples::Examples;
use super::process;
use super::rigid::squared_distance;
use super::track::{Estimate, Track};

/// Gaps of one marker that lie within this many frames share a model.
const SHARED_SPAN: usize = 96;
/// The share of the donors' variance that passes into a prediction.
const INHERITED: f64 = 1.2;

/// One long gap of a marker, or several short ones.
pub(super) struct Task {
    pub marker: usize,
    pub frames: Vec<usize>,
    /// Tasks run in the order of their waves, which grow with the longest gap.
    pub wave: u32,
    /// The spline at each of the frames.
    spline: Vec<Estimate>,
}

/// The tasks for all gaps that the spline does not already fill well, in the order of their waves.
pub(super) fn tasks(tracks: &[Track], neighbours: &[Neighbours]) -> Vec<Task> {
    let of_marker = |marker: usize| {
        let (mut tasks, mut end, resolution) =
            (Vec::<Task>::new(), 0, neighbours[marker].resolution());
        for run in tracks[marker].estimates.chunk_by(|a, b| a.is_seen() == b.is_seen()) {
            end += run.len();
            if !run.iter().any(|estimate| estimate.variance > resolution.max(Estimate::EXACT)) {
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
    /// New estimates for the task's frames, unless the donors cannot help.
    pub fn fill(
        &self,
        tracks: &[Track],
        neighbours: &Neighbours,
        dims: usize,
    ) -> Option<Vec<Estimate>> {
        let donors = neighbours.donors(tracks, &self.frames);
        let doubt: f64 = self.frames.iter().map(|&frame| donors.variance(frame)).sum();
        // Donors that are about as uncertain as the spline cannot improve on it.
        if 2.0 * doubt > self.spline.iter().map(|estimate| estimate.variance).sum() {
            return None;
        }
        let predictions =
            process::predict(&Examples::new(&tracks[self.marker], &donors, &self.frames, dims))?;
        let blends = predictions.into_iter().zip(&self.spline).zip(&self.frames).map(
            |((mut prediction, spline), &frame)| {
                prediction.variance += INHERITED * donors.variance(frame);
                blend(*spline, prediction, donors.looseness)
            },
        );
        Some(blends.collect())
    }
}

/// Mixes two estimates. Their errors are related and their variances rough, so the better one gets
/// more weight than independence would give it.
fn blend(spline: Estimate, model: Estimate, looseness: f64) -> Estimate {
    let share = 1.0 / (1.0 + (0.7 * looseness * model.variance / spline.variance).powf(1.5));
    let mix = |from: f64, to: f64| from + share * (to - from);
    // Estimates that lie further apart than their variances allow were too sure of themselves.
    let surprise =
        squared_distance(spline.position, model.position) / (spline.variance + model.variance);
    Estimate {
        position: std::array::from_fn(|axis| mix(spline.position[axis], model.position[axis])),
        variance: (mix(spline.variance, model.variance) * surprise.max(1.0).cbrt())
            .max(Estimate::EXACT),
    }
}

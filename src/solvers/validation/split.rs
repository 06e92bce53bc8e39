//! Observations divided into those that a solver sees and those that it is marked on.

use super::calibration::{Calibration, Miss};
use super::clues::Evidence;
use super::holdout::Holdout;
use crate::graph::Features;
use crate::graph::kd_tree::KdTree;
use crate::linalg::statistics::root_mean_square;
use crate::solvers::Solution;
use crate::solvers::interpolation::fill_linear;
use crate::solvers::tracks::{Tracks, Units, overwrite, sighted_points, squared_distance};
use crate::{Observations, Result, Scalar, Sequence};

pub(crate) struct Split<'a, T> {
    whole: &'a Observations<T>,
    pub training: Observations<T>,
    /// Frames and points.
    hidden: Vec<(usize, usize)>,
}

/// A solver's errors on hidden points. A point that it left missing counts as infinitely wrong.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Score {
    pub rms: f64,
    pub mean: f64,
}

impl Score {
    pub fn of(misses: &[Miss]) -> Self {
        let errors: Vec<f64> = misses.iter().map(|miss| miss.error).collect();
        let sound = |error: f64| if error.is_nan() { f64::INFINITY } else { error };
        let mean = errors.iter().sum::<f64>() / errors.len() as f64;
        Self { rms: root_mean_square(&errors).map_or(f64::INFINITY, sound), mean: sound(mean) }
    }

    /// Whether both errors are below `factor` times the other's, so that no single gap decides.
    pub fn beats(self, other: Self, factor: f64) -> bool {
        self.rms < factor * other.rms && self.mean < factor * other.mean
    }
}

impl<'a, T: Scalar> Split<'a, T> {
    /// Hides copies of the real gaps or, if there are none, scattered points. `None` if no point has
    /// a sighting to spare.
    pub fn draw(whole: &'a Observations<T>, seed: u64) -> Result<Option<Self>> {
        let points = sighted_points(whole);
        let tracks = &mut linear_fill(whole, &points, Units::of(whole));
        let features = Features::of_columns(&tracks.values, tracks.shape.dims)?;
        let tree = KdTree::of_all(&features);
        let mut holdout = Holdout::new(tracks, &features, &tree, seed);
        let hidden = Some(holdout.like_the_gaps()).filter(|hidden| !hidden.is_empty());
        let hidden = hidden.unwrap_or_else(|| holdout.scattered());
        Self::hiding(
            whole,
            hidden.iter().map(|hidden| (hidden.frame, points[hidden.column] as usize)).collect(),
        )
    }

    /// Hides the points of another solver's `misses`. `None` if there are none, or no others.
    pub fn repeating(whole: &'a Observations<T>, misses: &[Miss]) -> Result<Option<Self>> {
        Self::hiding(whole, misses.iter().map(|miss| (miss.frame, miss.column)).collect())
    }

    fn hiding(whole: &'a Observations<T>, hidden: Vec<(usize, usize)>) -> Result<Option<Self>> {
        if hidden.is_empty() || hidden.len() == whole.sightings().iter().sum() {
            return Ok(None);
        }
        let mut training = whole.sequence().clone();
        hidden.iter().for_each(|&(frame, point)| training.point_mut(frame, point).fill(T::nan()));
        Ok(Some(Self { whole, training: Observations::new(training)?, hidden }))
    }

    /// The distance of each hidden point from its place in `filled`: NaN where that is missing.
    pub fn misses(&self, filled: &Sequence<T>) -> Vec<Miss> {
        let miss = |&(frame, column): &(usize, usize)| {
            let error = squared_distance(
                filled.point(frame, column),
                self.whole.sequence().point(frame, column),
            );
            Miss { column, frame, error: error.sqrt() }
        };
        self.hidden.iter().map(miss).collect()
    }

    pub fn score(&self, filled: &Sequence<T>) -> Score {
        Score::of(&self.misses(filled))
    }

    /// Gives an uncertainty to `solution`, of `observed`, from the same solver's fill of the training set.
    pub fn calibrate(
        &self,
        trial: &Sequence<T>,
        observed: &Observations<T>,
        solution: &mut Solution<T>,
    ) {
        let units = Units::of(observed);
        let misses = self.misses(trial).into_iter().filter(|miss| miss.error.is_finite());
        let misses = misses.map(|miss| Miss { error: miss.error / units.scale, ..miss }).collect();
        let Some(calibration) = with_evidence(&self.training, trial, units, |evidence| {
            Calibration::fit(evidence, misses)
        }) else {
            return;
        };
        let radii = with_evidence(observed, solution.sequence(), units, |evidence| {
            calibration.radii(evidence)
        });
        let (mut by_frame, points) =
            (vec![T::zero(); observed.seen().len()], every_point(observed));
        overwrite(
            &radii.values,
            &points,
            Units { scale: units.scale, ..Units::IDENTITY },
            1,
            &mut by_frame,
        );
        solution.set_calibrated(by_frame, radii.error_per_radius);
    }
}

/// Calls `judge` with the clues that any fill offers, whichever solver made it.
fn with_evidence<T: Scalar, R>(
    observed: &Observations<T>,
    filled: &Sequence<T>,
    units: Units,
    judge: impl FnOnce(&Evidence<'_, T>) -> R,
) -> R {
    let points = every_point(observed);
    let linear = linear_fill(observed, &points, units);
    let mut tracks = linear.clone();
    tracks.start_from(&Tracks::gather(filled, 0..observed.shape().frames, &points, units));
    judge(&Evidence {
        tracks: &tracks,
        second_opinion: &linear.values,
        looseness: &[],
        depths: Vec::new(),
    })
}

fn linear_fill<T: Scalar>(observed: &Observations<T>, points: &[u32], units: Units) -> Tracks<T> {
    let mut tracks = Tracks::gather(observed.sequence(), 0..observed.shape().frames, points, units);
    tracks.edit_each(fill_linear);
    tracks
}

fn every_point<T: Scalar>(observed: &Observations<T>) -> Vec<u32> {
    (0..observed.shape().points as u32).collect()
}

//! Frames that show so little that a low-rank model would collapse them towards it.

use super::tuning::THIN_FRAME;
use crate::Scalar;
use crate::linalg::panel::Panel;
use crate::solvers::estimator::Estimate;
use crate::solvers::report::Status;
use crate::tracks::Tracks;
use crate::tracks::anchors::anchored;

/// The observations that a frame needs to be solved for, given the `usual` number. The rows of a
/// plain matrix need not be in any order, so for them interpolation is the last resort.
pub(super) fn fewest_observations(dims: usize, usual: f64) -> f64 {
    if dims == 1 { 1.0 } else { THIN_FRAME * usual }
}

/// The estimate `values` of `given`, which places nothing in thin frames.
pub(super) fn without_thin_frames<T: Scalar>(
    values: Panel<T>,
    given: &Tracks<T>,
    status: Status,
) -> Estimate<T> {
    let shape = given.shape;
    let placed =
        anchored(given, &vec![0; shape.points], |usual| fewest_observations(shape.dims, usual));
    let mut tracks = Tracks { shape, values, weights: placed };
    if !tracks.weights.is_empty() {
        tracks.take_from(given, |placed, _| !placed.is_observed());
    }
    let placed = std::mem::replace(&mut tracks.weights, given.weights.clone());
    Estimate { placed, ..Estimate::new(tracks, status) }
}

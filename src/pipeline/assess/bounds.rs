//! What can be said of a radius without any hold-out.

use rayon::prelude::*;

use crate::Scalar;
use crate::geometry::rigid::{squared_distance, vector};
use crate::linalg::panel::Panel;
use crate::linalg::statistics::mean;
use crate::pipeline::tuning::{HELD_RADIUS, HELD_TESTS};
use crate::tracks::Tracks;

/// Corrects the `radii` of `fill`. A point that is held still at an end errs by as much as it used to
/// move in as many frames, and no radius is wider than the whole scene.
pub(crate) fn bound<T: Scalar>(radii: &mut Panel<T>, fill: &Tracks<T>) {
    // A single position says nothing of the size of the scene.
    let widest =
        Some(diameter(fill)).filter(|&diameter| diameter > 0.0).map_or(T::infinity(), T::of);
    let frames = fill.shape.frames;
    radii.par_columns_mut().enumerate().for_each(|(column, radii)| {
        for is_reversed in [false, true] {
            let frame = |step: usize| if is_reversed { frames - 1 - step } else { step };
            let at = |step: usize| fill.at(column, frame(step));
            let is_held =
                |&step: &usize| !fill.is_observed(column, frame(step)) && at(step) == at(step + 1);
            let edge = (0..frames - 1).take_while(is_held).count();
            if edge == 0 {
                continue;
            }
            let span = (edge..frames - 1)
                .rev()
                .find(|&step| at(step) != at(step + 1))
                .map_or(0, |last| last + 1 - edge);
            for lag in (1..=edge).filter(|_| span > 0) {
                let tested = lag.min(span);
                let starts = (edge..=edge + (span - tested).min(2 * tested))
                    .step_by((2 * tested).div_ceil(HELD_TESTS));
                let moves = starts
                    .map(|start| squared_distance(vector(at(start)), vector(at(start + tested))));
                // Beyond the span of the track, it is taken to wander at random.
                let square = mean(moves).unwrap_or(0.0) * lag as f64 / tested as f64;
                radii[frame(edge - lag)] = T::of(HELD_RADIUS * square.sqrt());
            }
        }
        radii
            .iter_mut()
            .for_each(|radius| *radius = if *radius > widest { widest } else { *radius });
    });
}

/// The diagonal of the box around the observations.
fn diameter<T: Scalar>(tracks: &Tracks<T>) -> f64 {
    let none = || [[f64::INFINITY; 3], [f64::NEG_INFINITY; 3]];
    let join = |[low, high]: [[f64; 3]; 2], [other_low, other_high]: [[f64; 3]; 2]| {
        [
            [0, 1, 2].map(|axis| low[axis].min(other_low[axis])),
            [0, 1, 2].map(|axis| high[axis].max(other_high[axis])),
        ]
    };
    // A sample of a large input spans about as much.
    let step = tracks.weights.len().div_ceil(1 << 16).min(tracks.shape.points.div_ceil(64));
    let columns = (0..tracks.shape.points).into_par_iter().step_by(step);
    let of_column = |column| {
        let observed = tracks.track(column).chunks(tracks.shape.dims).zip(tracks.weights(column));
        let observed = observed.filter(|(_, weight)| weight.is_observed());
        observed.map(|(position, _)| [vector(position); 2]).fold(none(), join)
    };
    let [low, high] = columns.map(of_column).reduce(none, join);
    squared_distance(low, high).sqrt()
}

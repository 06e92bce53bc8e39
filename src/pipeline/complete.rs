//! Places what an estimator cannot: empty frames, and points that were never observed.

use std::ops::Range;

use rayon::prelude::*;

use super::tuning::{BENDING_POINTS, BENDING_REACH, EXTENSION_TOLERANCE, RADIUS_PER_EDGE};
use crate::data::Weight;
use crate::graph::{Graph, Laplacian};
use crate::linalg::panel::Panel;
use crate::linalg::statistics::{mean, sort_by_number, squared_distance};
use crate::tracks::extension::Extension;
use crate::tracks::splines::{fill_linear, fill_spline};
use crate::tracks::{Part, Tracks, Units};
use crate::{Result, Scalar, Sequence};

/// Fills the entries that are not `placed` from the frames around them: by a spline that is then
/// bent to pass through the frame's few observations, or by `lines` where the stretches are long.
/// A column with nothing to go by becomes NaN.
pub(super) fn unplaced<T: Scalar>(tracks: &mut Tracks<T>, placed: &[Weight], lines: bool) {
    let (frames, dims) = (tracks.shape.frames, tracks.shape.dims);
    let columns = tracks.par_columns_mut().zip(placed.par_chunks(frames)).enumerate();
    let passed_over = columns.flat_map_iter(|(column, ((track, weights), placed))| {
        let count = Weight::count(placed);
        if count == frames {
            return Vec::new();
        }
        if lines || count == 0 {
            let knots = Vec::from_iter(
                placed.iter().zip(&*weights).map(|(&placed, &weight)| placed.max(weight)),
            );
            match Weight::count(&knots) {
                0 => track.fill(T::nan()),
                _ if lines => fill_linear(track, &knots),
                _ => fill_spline(track, &knots),
            }
            return Vec::new();
        }
        let passed_over = (0..frames)
            .filter(|&frame| weights[frame].is_observed() && !placed[frame].is_observed());
        let observations = passed_over
            .map(|frame| (frame, column, track[frame * dims..][..dims].to_vec()))
            .collect();
        fill_spline(track, placed);
        observations
    });
    let mut observations: Vec<(usize, usize, Vec<T>)> = passed_over.collect();
    sort_by_number(&mut observations, |&(frame, ..)| frame as f64);
    for observations in observations.chunk_by(|a, b| a.0 == b.0) {
        let frame = observations[0].0;
        let is_interpolated = |&column: &usize| {
            !placed[column * frames + frame].is_observed() && !tracks.is_observed(column, frame)
        };
        bend(
            tracks,
            &Vec::from_iter((0..tracks.shape.points).filter(is_interpolated)),
            observations,
        );
    }
}

/// Spreads the misfit at the observations of one frame over `columns`, by inverse distance.
fn bend<T: Scalar>(
    tracks: &mut Tracks<T>,
    columns: &[usize],
    observations: &[(usize, usize, Vec<T>)],
) {
    let frame = observations[0].0;
    let sample = observations.iter().step_by(observations.len().div_ceil(BENDING_POINTS));
    let sources = Vec::from_iter(
        sample.map(|(_, column, observed)| (tracks.at(*column, frame).to_vec(), observed)),
    );
    let distances =
        columns.iter().map(|&column| squared_distance(tracks.at(column, frame), &sources[0].0));
    let reach = (BENDING_REACH
        * mean(distances.filter(|distance| !distance.is_nan())).unwrap_or(0.0))
    .max(f64::MIN_POSITIVE);
    for &column in columns {
        let position = tracks.at_mut(column, frame);
        let (mut total, mut shift) = (1.0, [0.0; 3]);
        for (source, observed) in &sources {
            let weight = (squared_distance(position, source) / reach + 1e-6).powi(-2);
            total += weight;
            (0..source.len())
                .for_each(|axis| shift[axis] += weight * (observed[axis] - source[axis]).as_f64());
        }
        position.iter_mut().zip(shift).for_each(|(value, shift)| *value += T::of(shift / total));
    }
    observations
        .iter()
        .for_each(|(_, column, observed)| tracks.at_mut(*column, frame).copy_from_slice(observed));
}

/// Gives the points that are NaN throughout `scene` the smoothest surface on `graph` through the
/// others. No hold-out can imitate them, so their `radii`, if there are any, come from the geometry.
pub(super) fn never_observed<T: Scalar>(
    sequence: &mut Sequence<T>,
    radii: &mut [T],
    graph: &Graph,
    scene: &Part,
) -> Result<()> {
    if !sequence.frame(scene.frames.start).iter().any(|value| value.is_nan()) {
        return Ok(());
    }
    let mut tracks = scene.gather(sequence.as_ref(), None);
    let extension = Extension::new(&tracks, graph);
    extension.copy_nearest(&mut tracks.values);
    extension.smooth(&mut tracks.values, Laplacian::RandomWalk, EXTENSION_TOLERANCE)?;
    let free = Vec::from_iter(extension.free.iter().map(|&[column, ..]| column as u32));
    let part = scene.select(&free);
    part.scatter(&tracks.values.select(&free), part.frames_of(sequence.values_mut()));
    if !radii.is_empty() {
        let mut lengths = Panel::zeros(tracks.shape.frames, free.len());
        lengths.par_columns_mut().zip(&extension.free).for_each(
            |(lengths, &[column, _, depth])| {
                let squares = graph
                    .neighbours(column)
                    .iter()
                    .map(|&other| squared_distance(tracks.track(column), tracks.track(other)));
                let edge = (mean(squares).unwrap_or(0.0) / tracks.shape.frames as f64).sqrt();
                lengths.fill(T::of(RADIUS_PER_EDGE * edge * depth as f64));
            },
        );
        part.scatter_lengths(&lengths, part.frames_of(radii));
        // None is surer than the neighbour that it hangs from.
        part.frames_of(radii).par_chunks_mut(tracks.shape.points).for_each(|radii| {
            extension
                .free
                .iter()
                .for_each(|&[column, source, _]| radii[column] = radii[column].max(radii[source]));
        });
    }
    Ok(())
}

/// Puts straight lines through the NaN positions within `frames`, of the points that have others there.
pub(crate) fn in_time<T: Scalar>(sequence: &mut Sequence<T>, frames: Range<usize>) {
    let shape = sequence.shape();
    let mut counts = vec![0; shape.points];
    for cloud in frames.clone().map(|frame| sequence.frame(frame).chunks(shape.dims)) {
        counts
            .iter_mut()
            .zip(cloud)
            .for_each(|(count, position)| *count += usize::from(!position[0].is_nan()));
    }
    let holed = (0..shape.points as u32)
        .filter(|&point| (1..frames.len()).contains(&counts[point as usize]));
    let part =
        Part { frames: frames.clone(), ..Part::new(shape, holed.collect(), Units::IDENTITY) };
    let tracks = part.gather(sequence.as_ref(), None).with_lines();
    part.scatter(&tracks.values, part.frames_of(sequence.values_mut()));
}

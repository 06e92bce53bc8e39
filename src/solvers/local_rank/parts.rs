//! Pieces of the input that have nothing to learn from each other, and are solved apart.

use std::ops::Range;

use rayon::prelude::*;

use crate::graph::Features;
use crate::linalg::statistics::median;
use crate::solvers::tracks::{Tracks, squared_distance};
use crate::{Observations, Scalar, Shape};

/// Points compared across a pair of frames.
const WITNESSES: usize = 128;
/// Sightings that a point needs on average for a scene to stand alone.
const SCENE_SIGHTINGS: f64 = 4.0;
/// The fewest points of an object that is solved alone.
const OBJECT_POINTS: usize = 48;

/// The runs of frames between cuts to another scene, where points change their neighbours.
pub(super) fn scenes<T: Scalar>(observed: &Observations<T>) -> Vec<Range<usize>> {
    let (frames, shortest) =
        (observed.shape().frames, (SCENE_SIGHTINGS / observed.known_share()).ceil() as usize);
    let jump = |frame: usize| {
        let moves =
            witnesses(observed, frame).map(|[before, after]| squared_distance(before, after));
        median(moves).unwrap_or(0.0)
    };
    let jumps: Vec<f64> = (1..frames).into_par_iter().map(jump).collect();
    let usual = median(jumps.iter().copied()).unwrap_or(0.0);
    let mut scenes = Vec::new();
    let mut start = 0;
    for (frame, &jump) in (1..frames).zip(&jumps) {
        if frame - start >= shortest
            && frames - frame >= shortest
            && jump > 25.0 * usual
            && neighbours_part(observed, frame)
        {
            scenes.push(start..frame);
            start = frame;
        }
    }
    scenes.push(start..frames);
    scenes
}

/// The positions before and at `frame` of some points that were seen in both.
fn witnesses<T: Scalar>(
    observed: &Observations<T>,
    frame: usize,
) -> impl Iterator<Item = [&[T]; 2]> {
    let Shape { points, .. } = observed.shape();
    let step =
        (points as f64 * observed.known_share().powi(2) / WITNESSES as f64).max(1.0) as usize;
    let both = (0..points)
        .step_by(step)
        .filter(move |&point| observed.is_seen(frame - 1, point) && observed.is_seen(frame, point));
    both.take(2 * WITNESSES)
        .map(move |point| [frame - 1, frame].map(|frame| observed.sequence().point(frame, point)))
}

/// Whether points that are nearest on one side of the step into `frame` are no longer so on the other.
fn neighbours_part<T: Scalar>(observed: &Observations<T>, frame: usize) -> bool {
    let points: Vec<_> = witnesses(observed, frame).collect();
    let overtaken = |own: usize| {
        let others = || (0..points.len()).filter(move |&other| other != own);
        let distance =
            |other: usize, side: usize| squared_distance(points[own][side], points[other][side]);
        let nearest = others().min_by(|&a, &b| distance(a, 0).total_cmp(&distance(b, 0)))?;
        Some(others().filter(|&other| distance(other, 1) < distance(nearest, 1)).count() as f64)
    };
    median((0..points.len()).filter_map(overtaken)).is_some_and(|count| count >= 3.0)
}

/// The columns of objects that stand further apart than they are wide or ever move. `None` if there
/// is only one.
pub(super) fn distant_objects<T: Scalar>(
    tracks: &Tracks<T>,
    features: &Features,
) -> Option<Vec<Vec<u32>>> {
    let mut order: Vec<u32> = (0..features.count() as u32).collect();
    let along = |column: u32| features.row(column)[0];
    order.par_sort_by(|&a, &b| along(a).total_cmp(&along(b)));
    let across =
        |column: u32| features.row(column)[1..].iter().map(|value| value * value).sum::<f64>();
    let width =
        (order.iter().map(|&column| across(column)).sum::<f64>() / order.len() as f64).sqrt();
    let gaps = order.windows(2).map(|pair| along(pair[1]) - along(pair[0]));
    let widest = gaps.fold(0.0, f64::max);
    if widest <= width {
        return None;
    }
    // A rough fill can misplace a whole region by as much as it moves.
    let apart = width.max(2.0 * motion(tracks) / features.unit());
    let objects: Vec<Vec<u32>> =
        order.chunk_by(|&a, &b| along(b) - along(a) <= apart).map(<[u32]>::to_vec).collect();
    (objects.len() > 1 && objects.iter().all(|object| object.len() >= OBJECT_POINTS))
        .then_some(objects)
}

/// The root-mean-square distance of a point from its own mean position.
fn motion<T: Scalar>(tracks: &Tracks<T>) -> f64 {
    let Shape { frames, points, dims } = tracks.shape;
    let variance = |column: usize| -> f64 {
        let axis = |axis: usize| {
            tracks.values.column(column)[axis..frames * dims]
                .iter()
                .step_by(dims)
                .map(|value| value.as_f64())
        };
        let mean = |index: usize| axis(index).sum::<f64>() / frames as f64;
        (0..dims)
            .map(|index| (index, mean(index)))
            .map(|(index, mean)| axis(index).map(|value| (value - mean).powi(2)).sum::<f64>())
            .sum()
    };
    let variances: Vec<f64> = (0..points).into_par_iter().map(variance).collect();
    (variances.iter().sum::<f64>() / (frames * points) as f64).sqrt()
}

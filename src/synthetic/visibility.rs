//! The geometry of occlusion: what a sensor sees, by frame and point, and what vanishes together.

use std::f64::consts::TAU;

use rand::RngExt;
use rand_pcg::Pcg64;

use crate::geometry::rigid::{Vector, centroid, dot, minus, vector};
use crate::linalg::statistics::sort_by_number;
use crate::{Scalar, Sequence, Shape};

/// Points in one pixel of the camera.
const PER_PIXEL: usize = 16;

/// The positions in one frame.
pub(super) fn cloud<T: Scalar>(sequence: &Sequence<T>, frame: usize) -> Vec<Vector> {
    sequence.frame(frame).chunks(sequence.shape().dims).map(vector).collect()
}

/// The nearest share `known` of the points in each pixel. Pixels hold equal numbers of points: the
/// cloud of each frame is cut into rows, and each row into columns.
pub(super) fn camera(
    Shape { frames, points, dims }: Shape,
    cloud_in: &dyn Fn(usize) -> Vec<Vector>,
    known: f64,
    rng: &mut Pcg64,
) -> Vec<bool> {
    let (sine, cosine) = if dims == 3 { (TAU * rng.random::<f64>()).sin_cos() } else { (0.0, 1.0) };
    let (up, across, ahead) = ([0.0, 1.0, 0.0], [-sine, 0.0, cosine], [cosine, 0.0, sine]);
    let per_row = PER_PIXEL * if dims == 3 { (points / (2 * PER_PIXEL)).isqrt().max(1) } else { 1 };
    let (mut seen, mut order) = (vec![false; frames * points], Vec::from_iter(0..points));
    for (frame, seen) in seen.chunks_mut(points).enumerate() {
        let cloud = cloud_in(frame);
        let sort = |points: &mut [usize], along: Vector| {
            sort_by_number(points, |&point| dot(cloud[point], along))
        };
        sort(&mut order, up);
        order.chunks_mut(per_row).for_each(|row| sort(row, across));
        for (index, pixel) in order.chunks_mut(PER_PIXEL).enumerate() {
            sort(pixel, ahead);
            // Rounding the running total keeps the share exact.
            let [before, after] = [0, pixel.len()]
                .map(|count| (known * (index * PER_PIXEL + count) as f64).ceil() as usize);
            pixel.iter().take(after - before).for_each(|&point| seen[point] = true);
        }
    }
    seen
}

/// One run of frames for each point, about the share `known` of the sequence long. Runs may be cut
/// short by its ends, so that the first and last frames show as much as the others.
pub(super) fn lifetimes(
    Shape { frames, points, .. }: Shape,
    known: f64,
    rng: &mut Pcg64,
) -> Vec<bool> {
    let mut seen = vec![false; frames * points];
    for point in 0..points {
        // A run of length l that overlaps the sequence anywhere covers l / (1 + l) of it.
        let length = rng.random_range(0.75..1.25) * known / (1.0 - known).max(1e-9);
        let death = rng.random::<f64>() * (1.0 + length);
        let [first, last] =
            [death - length, death].map(|time| ((time * frames as f64) as usize).min(frames - 1));
        (first..=last).for_each(|frame| seen[frame * points + point] = true);
    }
    seen
}

/// Of a few random points, the one furthest from the middle of the `cloud`.
pub(super) fn outlying(cloud: &[Vector], rng: &mut Pcg64) -> usize {
    let middle = centroid(cloud);
    let draws = [(); 3].map(|()| rng.random_range(0..cloud.len()));
    let further = |a: usize, b: usize| {
        if distance(cloud[a], middle) < distance(cloud[b], middle) { b } else { a }
    };
    draws.into_iter().fold(draws[0], further)
}

/// `centre` and up to so many `others` that are nearest to it in the `cloud`.
pub(super) fn patch(cloud: &[Vector], centre: usize, others: usize) -> Vec<usize> {
    let others = others.min(cloud.len() - 1);
    let mut ranked = Vec::from_iter(cloud.iter().map(|&at| distance(at, cloud[centre])).zip(0..));
    // Among duplicates the centre itself must come first, or some could never be hidden.
    ranked[centre].0 = -1.0;
    ranked.select_nth_unstable_by(others, |a, b| a.0.total_cmp(&b.0));
    ranked[..=others].iter().map(|&(_, point)| point).collect()
}

fn distance(a: Vector, b: Vector) -> f64 {
    minus(a, b).into_iter().fold(0.0, f64::hypot)
}

//! Raw scans of an animated mesh.

use std::f64::consts::TAU;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;
use rayon::prelude::*;

use super::Animation;
use super::visibility::cloud;
use crate::error::{check, check_count};
use crate::geometry::rigid::{Vector, area_vector, dot, mix, unit};
use crate::graph::Graph;
use crate::scalar::precompiled;
use crate::{Result, Scalar};

/// The deviation of the noise, and how far behind the nearest surface another is hidden, as shares of
/// the diagonal of the first frame's box.
const NOISE: f64 = 1e-3;
const DEPTH_SLACK: f64 = 0.02;
/// The pixels along that diagonal, and the samples that fill them.
const PIXELS: usize = 150;
const SAMPLES: usize = 50_000;
/// The least cosine between a surface's normal and a camera that sees it.
const GRAZING: f64 = 0.2;

/// For each frame, up to `points` noisy `x, y, z` triples in no order, drawn afresh from what so many
/// level `cameras` see. They stand evenly around the subject, and with none, all of it is seen.
///
/// # Errors
/// If the animation is not a complete mesh in 3D, or more than 2²⁴ points or 64 cameras are asked for.
pub fn scans<T: Scalar>(
    animation: &Animation<T>,
    points: usize,
    cameras: usize,
    seed: u64,
) -> Result<Vec<Vec<T>>> {
    precompiled!(T, |animation: &Animation<T>,
                     points: usize,
                     cameras: usize,
                     seed: u64|
     -> Result<Vec<Vec<T>>> {
        let (Animation { sequence, faces }, shape) = (animation, animation.sequence.shape());
        check("the coordinates of a point", shape.dims as f64, shape.dims == 3, "3")?;
        check("the points of a scan", points as f64, points <= 1 << 24, "at most 2^24")?;
        check("the number of cameras", cameras as f64, cameras <= 64, "at most 64")?;
        check_count("the number of faces", faces.len())?;
        sequence.check_complete("the animation")?;
        Graph::from_faces(shape.points, faces)?;
        let size = diagonal(&cloud(sequence, 0));
        let first_angle = TAU * Pcg64::seed_from_u64(seed).random::<f64>();
        let scanner = Scanner { points, cameras, first_angle, size };
        let scan = |frame: usize| {
            let rng = &mut Pcg64::new(seed.into(), frame as u128);
            scanner.scan(&cloud(sequence, frame), faces, rng).into_iter().map(T::of).collect()
        };
        Ok((0..shape.frames).into_par_iter().map(scan).collect())
    })
}

#[derive(Clone, Copy)]
struct Scanner {
    points: usize,
    cameras: usize,
    /// Where the first camera stands, about the y axis.
    first_angle: f64,
    /// The diagonal of the first frame's box.
    size: f64,
}

impl Scanner {
    fn scan(self, vertices: &[Vector], faces: &[[usize; 3]], rng: &mut Pcg64) -> Vec<f64> {
        let Self { points, cameras, first_angle, size } = self;
        let count = if cameras == 0 { points } else { SAMPLES.max(4 * points) };
        let mut samples = sample(vertices, faces, count, rng);
        let angles = (0..cameras).map(|it| first_angle + TAU * it as f64 / cameras as f64);
        let views = Vec::from_iter(angles.map(|angle| visible(&samples, angle, size)));
        let mut places = 0..;
        samples.retain(|_| {
            places.next().is_some_and(|place| cameras == 0 || views.iter().any(|it| it[place]))
        });
        samples.shuffle(rng);
        let values = samples.into_iter().take(points).flat_map(|[at, _]| at);
        values.map(|it| it + NOISE * size * rng.sample::<f64, _>(StandardNormal)).collect()
    }
}

fn diagonal(points: &[Vector]) -> f64 {
    let side = |axis: usize| {
        let values = || points.iter().map(|it| it[axis]);
        values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)
    };
    (0..3).map(side).fold(0.0, f64::hypot)
}

/// Places drawn evenly by area, each with its normal.
fn sample(
    vertices: &[Vector],
    faces: &[[usize; 3]],
    count: usize,
    rng: &mut Pcg64,
) -> Vec<[Vector; 2]> {
    let across = |face: &[usize; 3]| area_vector(vertices, face);
    let mut total = 0.0;
    let areas = Vec::from_iter(faces.iter().map(across).map(|it| {
        total += dot(it, it).sqrt();
        total
    }));
    let draw = |_| {
        let [area, u, v]: Vector = rng.random();
        let face = &faces[areas.partition_point(|&it| it < area * total).min(faces.len() - 1)];
        [
            mix(&face.map(|it| vertices[it]), &[u.min(v), (u - v).abs(), 1.0 - u.max(v)]),
            unit(across(face)),
        ]
    };
    (0..count).map(draw).collect()
}

/// Which `samples` an orthographic camera sees from an `angle` about the y axis.
fn visible(samples: &[[Vector; 2]], angle: f64, size: f64) -> Vec<bool> {
    // The screen wraps around, far beyond the subject.
    const SIDE: usize = 4 * PIXELS;
    let (sine, cosine) = angle.sin_cos();
    let (across, ahead) = ([-sine, 0.0, cosine], [cosine, 0.0, sine]);
    let place =
        |length: f64| (length / size * PIXELS as f64).rem_euclid(SIDE as f64) as usize % SIDE;
    let pixel = |at: Vector| place(dot(at, across)) * SIDE + place(at[1]);
    let mut nearest = vec![f64::MIN; SIDE * SIDE];
    for &[at, _] in samples {
        nearest[pixel(at)] = nearest[pixel(at)].max(dot(at, ahead));
    }
    let is_seen = |&[at, normal]: &[Vector; 2]| {
        dot(at, ahead) > nearest[pixel(at)] - DEPTH_SLACK * size
            && dot(normal, ahead).abs() > GRAZING
    };
    samples.iter().map(is_seen).collect()
}

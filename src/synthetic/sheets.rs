//! Waving grids: a flag and a patch of sea.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::Animation;
use super::motion::{FRAME_RATE, Motion, Wander, animate, spatial};
use crate::geometry::rigid::Vector;
use crate::{Result, Scalar, Shape};

const GRAVITY: f64 = 9.81;

/// A flag 1.5 m wide and 1 m high that flaps in a gusty wind, at 30 frames a second.
///
/// # Errors
/// If the shape is [invalid](Shape::values).
pub fn cloth<T: Scalar>(frames: usize, points: usize, seed: u64) -> Result<Animation<T>> {
    sheet(spatial(frames, points)?, flag(points, seed))
}

fn flag(points: usize, seed: u64) -> Motion {
    let rng = &mut Pcg64::seed_from_u64(seed);
    let signals = [0.25, 0.3, 0.4, 0.5].map(|hertz| Wander::new(rng, hertz));
    Box::new(move |time| {
        let [veer, gust, slant, lift] = signals.each_ref().map(|signal| signal.at(time));
        sample(points, |u, v| {
            let fold = (8.0 + 2.0 * gust) * u + 3.0 * slant * v - 5.0 * time;
            let crease = 17.0 * u - (6.0 + 3.0 * lift) * v - 8.3 * time + fold.sin();
            let out = u * (0.16 * fold.sin() + 0.03 * crease.sin());
            let along = u * (1.5 - 0.03 * (2.0 * fold).sin());
            let (sin, cos) = (0.6 * veer * (0.5 + u * (1.0 - 0.4 * v))).sin_cos();
            let sag = u * u * (0.15 + 0.1 * lift) + 0.03 * u * fold.cos();
            [along * cos - out * sin, v - sag, along * sin + out * cos]
        })
    })
}

/// A square of sea 20 m wide under twelve Gerstner waves, at 30 frames a second.
///
/// # Errors
/// If the shape is [invalid](Shape::values).
pub fn ocean<T: Scalar>(frames: usize, points: usize, seed: u64) -> Result<Animation<T>> {
    sheet(spatial(frames, points)?, sea(points, seed))
}

fn sea(points: usize, seed: u64) -> Motion {
    let rng = &mut Pcg64::seed_from_u64(seed);
    let waves: [_; 12] = std::array::from_fn(|octave| {
        let wavenumber = TAU / 16.0 * 1.2f64.powi(octave as i32) * rng.random_range(0.9..1.1);
        (wavenumber, rng.random_range(-1.2..1.2f64).sin_cos(), rng.random_range(0.0..TAU))
    });
    Box::new(move |time| {
        sample(points, |u, v| {
            // Each wave rides on the longer ones, which keeps the rank from being twice their number.
            waves.iter().fold([20.0 * u, 0.0, 20.0 * v], |[x, y, z], &(k, (dz, dx), phase)| {
                let (sin, cos) =
                    (k * (dx * x + dz * z) - (GRAVITY * k).sqrt() * time + phase).sin_cos();
                let height = 0.07 / k;
                [x - height * dx * sin, y + height * cos, z - height * dz * sin]
            })
        })
    })
}

/// The points in a row of the grid. The last row may be short.
fn row_length(points: usize) -> usize {
    (points - 1).isqrt() + 1
}

/// Samples `surface(u, v)` on a grid over the unit square.
fn sample(points: usize, surface: impl Fn(f64, f64) -> Vector) -> Vec<Vector> {
    let width = row_length(points);
    let step = 1.0 / (width - 1).max(1) as f64;
    (0..points)
        .map(|point| surface((point % width) as f64 * step, (point / width) as f64 * step))
        .collect()
}

fn sheet<T: Scalar>(shape: Shape, motion: Motion) -> Result<Animation<T>> {
    Ok(Animation { sequence: animate(shape, FRAME_RATE, motion)?, faces: triangles(shape.points) })
}

fn triangles(points: usize) -> Vec<[usize; 3]> {
    let width = row_length(points);
    (0..points)
        .filter(|corner| corner % width + 1 < width)
        .flat_map(|a| [[a, a + 1, a + width], [a + 1, a + width + 1, a + width]])
        .filter(|face| face.iter().all(|&vertex| vertex < points))
        .collect()
}

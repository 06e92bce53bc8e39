//! What the animations share: smooth random signals, and the loop over frames.

use std::f64::consts::TAU;

use rand::RngExt;
use rand_pcg::Pcg64;
use rayon::prelude::*;

use crate::geometry::rigid::Vector;
use crate::scalar::precompiled;
use crate::{Result, Scalar, Sequence, Shape};

/// Frames a second of every animation but the markers.
pub(super) const FRAME_RATE: f64 = 30.0;

/// A smooth signal between −1 and 1 that never repeats: three tones, each with a drifting phase.
pub(super) struct Wander([[f64; 3]; 3]);

impl Wander {
    /// A signal whose strongest tone is near `hertz`.
    pub fn new(rng: &mut Pcg64, hertz: f64) -> Self {
        Self([1.0, 0.4, 2.1].map(|octave| {
            let pace = TAU * hertz * octave * rng.random_range(0.75..1.3);
            [pace, rng.random_range(0.0..TAU), pace * rng.random_range(0.1..0.3)]
        }))
    }

    pub fn at(&self, time: f64) -> f64 {
        let tone = |[pace, phase, drift]: [f64; 3]| {
            (pace * time + phase + 1.5 * (drift * time + 3.0 * phase).sin()).sin()
        };
        0.55 * tone(self.0[0]) + 0.35 * tone(self.0[1]) + 0.1 * tone(self.0[2])
    }
}

/// The positions of all points after so many seconds.
pub(super) type Motion = Box<dyn Fn(f64) -> Vec<Vector> + Sync>;

/// Samples `motion` at `rate` frames a second.
pub(super) fn animate<T: Scalar>(shape: Shape, rate: f64, motion: Motion) -> Result<Sequence<T>> {
    precompiled!(T, |shape: Shape, rate: f64, motion: Motion| -> Result<Sequence<T>> {
        let mut values = vec![T::zero(); shape.values()?];
        values.par_chunks_mut(3 * shape.points).enumerate().for_each(|(frame, cloud)| {
            for (out, position) in
                cloud.as_chunks_mut().0.iter_mut().zip(motion(frame as f64 / rate))
            {
                *out = position.map(T::of);
            }
        });
        Sequence::new(values, shape)
    })
}

/// The shape of an animation in space, checked before anything is allocated for it.
pub(super) fn spatial(frames: usize, points: usize) -> Result<Shape> {
    let shape = Shape::new(frames, points, 3);
    shape.values().map(|_| shape)
}

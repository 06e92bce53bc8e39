//! Each marker's best known positions, which start as a cubic spline.

use crate::Scalar;
use crate::geometry::rigid::{Vector, vector};
use crate::tracks::Tracks;

/// A position, padded with zeros to three coordinates, and its expected squared error.
#[derive(Debug, Clone, Copy)]
pub(super) struct Gaussian {
    pub mean: Vector,
    /// Zero where the marker was observed, and only there.
    pub variance: f64,
}

impl Gaussian {
    /// The least variance of a filled point: rounding error, in units of the whole scene.
    pub const EXACT: f64 = 1e-30;

    pub fn new<T: Scalar>(position: &[T], variance: f64) -> Self {
        Self { mean: vector(position), variance }
    }

    pub fn is_observed(&self) -> bool {
        self.variance == 0.0
    }
}

pub(super) struct Track {
    /// One for each frame.
    pub positions: Vec<Gaussian>,
    /// The frames in which the marker was observed. There is at least one.
    pub observed: Vec<usize>,
}

impl Track {
    /// One column of `tracks`, with the variance `unknown` in its gaps.
    pub fn new<T: Scalar>(tracks: &Tracks<T>, marker: usize, unknown: f64) -> Self {
        let position = |frame| {
            Gaussian::new(
                tracks.at(marker, frame),
                if tracks.is_observed(marker, frame) { 0.0 } else { unknown },
            )
        };
        Self {
            positions: (0..tracks.shape.frames).map(position).collect(),
            observed: tracks.observed_frames(marker).collect(),
        }
    }
}

//! Each marker's best known positions, which start as a cubic spline.

use rayon::prelude::*;

use super::donors::{self, Neighbours};
use super::rigid::{Vector, squared_distance};
use super::spline_error;
use crate::solvers::interpolation::fill_spline;
use crate::solvers::tracks::{Tracks, Units};
use crate::{Result, Sequence, Shape};

/// A position, padded with zeros to three coordinates, and its expected squared error.
#[derive(Debug, Clone, Copy)]
pub(super) struct Estimate {
    pub position: Vector,
    /// Zero where the marker was seen, and only there.
    pub variance: f64,
}

pub(super) struct Track {
    /// One for each frame.
    pub estimates: Vec<Estimate>,
    /// The frames in which the marker was seen. There is at least one.
    pub sightings: Vec<usize>,
}

impl Estimate {
    /// The least variance of a filled point: rounding error, in units of the whole scene.
    pub const EXACT: f64 = 1e-30;

    pub fn is_seen(&self) -> bool {
        self.variance == 0.0
    }
}

/// The splines through the listed points, and the neighbours of each.
pub(super) fn start(
    sequence: &Sequence<f64>,
    points: &[u32],
    units: Units,
) -> Result<(Vec<Track>, Vec<Neighbours>)> {
    let Shape { frames, dims, .. } = sequence.shape();
    let mut splines = Tracks::gather(sequence, 0..frames, points, units);
    splines.edit_each(fill_spline);
    let track = |marker| {
        let estimate = |point: &[f64]| Estimate {
            position: std::array::from_fn(|axis| point.get(axis).copied().unwrap_or(0.0)),
            variance: 0.0,
        };
        Track {
            estimates: splines
                .values
                .column(marker)
                .chunks_exact(dims)
                .take(frames)
                .map(estimate)
                .collect(),
            sightings: (0..frames).filter(|&frame| splines.seen(marker)[frame]).collect(),
        }
    };
    let mut tracks: Vec<Track> = (0..points.len()).into_par_iter().map(track).collect();
    // A marker seen too rarely to test its spline could be anywhere in the scene.
    let reach =
        |track: &Track| squared_distance(track.estimates[track.sightings[0]].position, [0.0; 3]);
    let scene = tracks.iter().map(reach).sum::<f64>() / tracks.len() as f64;
    tracks.par_iter_mut().for_each(|track| spline_error::assess(track, scene));
    let neighbours = donors::neighbours(&tracks, &splines)?;
    Ok((tracks, neighbours))
}

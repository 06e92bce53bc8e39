//! Restores the distances between markers, which separate predictions do not keep.
//!
//! Each frame gets its likeliest pose, given the predictions and the usual length of each link. That
//! is solved link by link, as in *XPBD* by Macklin, Müller and Chentanez.

use rayon::prelude::*;

use super::donors::{Link, Neighbours};
use super::track::{Gaussian, Track};
use super::tuning::*;
use crate::geometry::rigid::{Vector, dot, minus};

/// Frames whose poses are held at once.
const BATCH: usize = 4096;

/// Moves the filled markers, unless their links are known to within `tolerance`.
pub(super) fn keep_lengths(
    tracks: &mut [Track],
    neighbours: &[Neighbours],
    tolerance: f64,
    dims: usize,
) {
    let links = neighbours.iter().enumerate().map(|(marker, neighbours)| neighbours.links(marker));
    let (links, frames) = (Vec::from_iter(links), tracks[0].positions.len());
    for first in (0..frames).step_by(BATCH) {
        let batch = (first..frames.min(first + BATCH)).into_par_iter();
        let moves: Vec<_> =
            batch.map(|frame| likeliest(tracks, &links, frame, tolerance, dims)).collect();
        for (frame, moves) in (first..).zip(moves) {
            moves
                .into_iter()
                .for_each(|(marker, mean)| tracks[marker].positions[frame].mean = mean);
        }
    }
}

/// The vector between the ends of `link`, its length, and by how much that is out of range.
fn stretch(pose: &[Gaussian], link: &Link) -> (Vector, f64, f64) {
    let span = minus(pose[link.ends[0]].mean, pose[link.ends[1]].mean);
    let length = dot(span, span).sqrt();
    (span, length, length - length.max(link.lengths[0]).min(link.lengths[1]))
}

/// The new positions of the filled markers of `frame`.
fn likeliest(
    tracks: &[Track],
    links: &[Vec<Link>],
    frame: usize,
    tolerance: f64,
    dims: usize,
) -> Vec<(usize, Vector)> {
    let filled = Vec::from_iter(
        (0..tracks.len()).filter(|&marker| !tracks[marker].positions[frame].is_observed()),
    );
    if filled.is_empty() {
        return Vec::new();
    }
    let mut pose = Vec::from_iter(tracks.iter().map(|track| track.positions[frame]));
    let give = |pose: &[Gaussian], link: &Link| {
        (pose[link.ends[0]].variance + pose[link.ends[1]].variance) / dims as f64
    };
    // A link that is far looser than its ends are uncertain has nothing to add.
    let telling = filled.iter().flat_map(|&marker| &links[marker]).filter(|link| {
        give(&pose, link) > (TELLING * link.variance).max(tolerance * tolerance)
            && stretch(&pose, link).2 != 0.0
    });
    let mut tensions = Vec::from_iter(telling.map(|link| (link, 0.0)));
    // The stiffest have the last word, in an order that does not depend on the numbering.
    tensions.sort_by(|a, b| b.0.variance.total_cmp(&a.0.variance));
    for _ in 0..LINK_SWEEPS {
        let mut largest: f64 = 0.0;
        for (link, tension) in &mut tensions {
            let [a, b] = link.ends;
            let (span, length, beyond) = stretch(&pose, link);
            let excess = beyond - link.variance * *tension;
            let step = excess / (give(&pose, link) + link.variance);
            (*tension, largest) = (*tension + step, largest.max(excess * excess / link.variance));
            for (end, sign) in [(a, -1.0), (b, 1.0)] {
                let pull = sign * step * pose[end].variance / dims as f64;
                (0..3).for_each(|axis| {
                    pose[end].mean[axis] += pull * (span[axis] / (length + f64::MIN_POSITIVE))
                });
            }
        }
        if largest < TAUT {
            break;
        }
    }
    filled.into_iter().map(|marker| (marker, pose[marker].mean)).collect()
}

//! Points that are exact copies of one another, as in a mesh whose faces share no vertices.
//!
//! Copies would fill a patch without adding anything to it, so one stands for them all.

use rayon::prelude::*;

use super::patches::Groups;
use crate::Scalar;
use crate::solvers::tracks::Tracks;

/// Coordinates that must agree before chance is ruled out.
const PROOF: usize = 6;

/// For each column, the lowest column that is its copy. Sightings of copies are pooled there.
/// `None` if there are no copies.
pub(super) fn pool<T: Scalar>(tracks: &mut Tracks<T>, patches: &Groups) -> Option<Vec<u32>> {
    let pairs_in = |patch: &[u32]| -> Vec<(u32, u32)> {
        // Patches list the nearest first, so copies stand at the front or next to each other.
        let pairs = patch[1..]
            .iter()
            .map(|&other| (patch[0], other))
            .chain(patch[1..].windows(2).map(|pair| (pair[0], pair[1])));
        pairs.filter(|&(a, b)| identical(tracks, a as usize, b as usize)).collect()
    };
    let pairs: Vec<_> = patches.members.par_chunks(patches.size).flat_map_iter(pairs_in).collect();
    if pairs.is_empty() {
        return None;
    }
    let mut leaders: Vec<u32> = (0..tracks.shape.points as u32).collect();
    for (a, b) in pairs {
        let [a, b] = [a, b].map(|column| leader(&mut leaders, column));
        let (kept, merged) = (a.min(b) as usize, a.max(b) as usize);
        if kept != merged && identical(tracks, kept, merged) {
            leaders[merged] = kept as u32;
            for frame in 0..tracks.shape.frames {
                if tracks.seen(merged)[frame] {
                    let position = tracks.at(merged, frame).to_vec();
                    tracks.at_mut(kept, frame).copy_from_slice(&position);
                    tracks.seen_mut(kept)[frame] = true;
                }
            }
        }
    }
    Some((0..leaders.len() as u32).map(|column| leader(&mut leaders, column)).collect())
}

fn leader(leaders: &mut [u32], mut column: u32) -> u32 {
    while leaders[column as usize] != column {
        leaders[column as usize] = leaders[leaders[column as usize] as usize];
        column = leaders[column as usize];
    }
    column
}

fn identical<T: Scalar>(tracks: &Tracks<T>, a: usize, b: usize) -> bool {
    let mut shared = 0;
    for (frame, (&seen_a, &seen_b)) in tracks.seen(a).iter().zip(tracks.seen(b)).enumerate() {
        if seen_a & seen_b {
            if tracks.at(a, frame) != tracks.at(b, frame) {
                return false;
            }
            shared += tracks.shape.dims;
        }
    }
    shared >= PROOF
}

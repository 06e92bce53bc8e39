//! Points that are exact copies of one another, as in a mesh whose faces share no vertices.
//!
//! Copies would fill a neighbourhood without adding anything to it, so one stands for them all. Many
//! points also agree for a while without being copies: displacements start at zero, and votes are 0
//! or 1. So points that meet are merged only if none of those that meet there ever disagree, and if
//! they move together for most of their tracks.

use rayon::prelude::*;

use crate::Scalar;
use crate::data::Weight;
use crate::pipeline::tuning::{DUPLICATE_FRAMES, DUPLICATE_PROOF};
use crate::tracks::{Part, Tracks};

/// Pools the observations of each set of copies in one column, and drops the others.
pub(super) fn merge<T: Scalar>(part: &mut Part, tracks: &mut Tracks<T>) {
    let step = tracks.shape.frames.div_ceil(DUPLICATE_FRAMES);
    let search = |step: usize| -> Vec<Vec<u32>> {
        (0..tracks.shape.frames)
            .into_par_iter()
            .step_by(step)
            .flat_map_iter(|frame| meetings(tracks, frame))
            .collect()
    };
    // Most inputs have none, which a few frames show.
    if search(8 * step).is_empty() {
        return;
    }
    let mut originals = Vec::from_iter(0..tracks.shape.points as u32);
    for mut meeting in search(step) {
        meeting.iter_mut().for_each(|column| *column = original(&originals, *column));
        meeting.sort_unstable();
        meeting.dedup();
        if meeting.len() > 1 && never_disagree(tracks, &meeting) {
            for &copy in &meeting[1..] {
                if move_together(tracks, [meeting[0] as usize, copy as usize]) {
                    pool(tracks, meeting[0] as usize, copy as usize);
                    originals[copy as usize] = meeting[0];
                }
            }
        }
    }
    let (kept, copies): (Vec<u32>, Vec<u32>) =
        (0..originals.len() as u32).partition(|&column| originals[column as usize] == column);
    if !copies.is_empty() {
        part.copies = copies
            .iter()
            .map(|&copy| {
                [copy, original(&originals, copy)].map(|column| part.points[column as usize])
            })
            .collect();
        (*part, *tracks) = (part.select(&kept), tracks.select(&kept).with_lines());
    }
}

/// The sets of columns that were observed at exactly one position in `frame`.
fn meetings<T: Scalar>(tracks: &Tracks<T>, frame: usize) -> Vec<Vec<u32>> {
    let observed = (0..tracks.shape.points).filter(|&column| tracks.is_observed(column, frame));
    let mut keyed =
        Vec::from_iter(observed.map(|column| (bits(tracks.at(column, frame)), column as u32)));
    keyed.sort_unstable();
    let sets = keyed.chunk_by(|a, b| a.0 == b.0).filter(|set| set.len() > 1);
    sets.map(|set| set.iter().map(|&(_, column)| column).collect()).collect()
}

fn bits<T: Scalar>(position: &[T]) -> [u64; 3] {
    // Adding 0 turns −0 into 0.
    std::array::from_fn(|axis| {
        position.get(axis).map_or(0, |value| (value.as_f64() + 0.0).to_bits())
    })
}

fn original(originals: &[u32], mut column: u32) -> u32 {
    while originals[column as usize] != column {
        column = originals[column as usize];
    }
    column
}

fn never_disagree<T: Scalar>(tracks: &Tracks<T>, columns: &[u32]) -> bool {
    (0..tracks.shape.frames).all(|frame| {
        let observed = columns
            .iter()
            .map(|&column| column as usize)
            .filter(|&column| tracks.is_observed(column, frame));
        let mut positions = observed.map(|column| tracks.at(column, frame));
        positions.next().is_none_or(|first| positions.all(|other| other == first))
    })
}

/// Whether two columns that never disagree share several different positions, over a stretch that
/// holds most of the observations of one of them.
fn move_together<T: Scalar>(tracks: &Tracks<T>, pair: [usize; 2]) -> bool {
    let shared = Vec::from_iter(
        tracks.observed_frames(pair[0]).filter(|&frame| tracks.is_observed(pair[1], frame)),
    );
    let mut positions = Vec::from_iter(shared.iter().map(|&frame| bits(tracks.at(pair[0], frame))));
    positions.sort_unstable();
    positions.dedup();
    let is_covered = |column: usize| {
        let weights = tracks.weights(column);
        3 * Weight::count(&weights[shared[0]..=shared[shared.len() - 1]])
            >= 2 * Weight::count(weights)
    };
    positions.len() * tracks.shape.dims >= DUPLICATE_PROOF && pair.into_iter().any(is_covered)
}

fn pool<T: Scalar>(tracks: &mut Tracks<T>, kept: usize, copy: usize) {
    let (stride, dims) = (tracks.values.stride(), tracks.shape.dims);
    for frame in 0..tracks.shape.frames {
        let weight = tracks.weights(copy)[frame];
        if weight > tracks.weights(kept)[frame] {
            let source = copy * stride + frame * dims;
            tracks
                .values
                .values_mut()
                .copy_within(source..source + dims, kept * stride + frame * dims);
            tracks.weights_mut(kept)[frame] = weight;
        }
    }
}

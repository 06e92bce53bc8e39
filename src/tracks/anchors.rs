//! Frames in which a group of points shows too little to be placed.
//!
//! Ranks and graphs say how points relate, and nothing of where they are. Without observations to
//! anchor it, a group drifts or shrinks.

use std::ops::Range;

use super::matrix::Tracks;
use crate::Scalar;
use crate::data::Weight;
use crate::linalg::statistics::sort_by_number;

/// For each of `frames`, how many of `columns` were observed in it.
pub(crate) fn frame_counts<T: Scalar>(
    tracks: &Tracks<T>,
    frames: Range<usize>,
    columns: impl Iterator<Item = usize>,
) -> Vec<u32> {
    let mut counts = vec![0; frames.len()];
    for column in columns {
        let entries = counts.iter_mut().zip(&tracks.weights(column)[frames.clone()]);
        entries.for_each(|(count, weight)| *count += u32::from(weight.is_observed()));
    }
    counts
}

/// For each of `frames`, whether `columns` show at least one point, and `needed(their mean count)`.
pub(crate) fn anchored_frames<T: Scalar>(
    tracks: &Tracks<T>,
    frames: Range<usize>,
    columns: impl Iterator<Item = usize>,
    needed: impl Fn(f64) -> f64,
) -> Vec<bool> {
    let counts = frame_counts(tracks, frames, columns);
    let usual = counts.iter().map(|&count| f64::from(count)).sum::<f64>() / counts.len() as f64;
    let needed = needed(usual).max(1.0);
    counts.into_iter().map(|count| f64::from(count) >= needed).collect()
}

/// The same by column and frame, for the groups of columns that share a label. Empty if every group
/// is anchored in every frame.
pub(crate) fn anchored<T: Scalar>(
    tracks: &Tracks<T>,
    labels: &[usize],
    needed: impl Fn(f64) -> f64,
) -> Vec<Weight> {
    let (mut columns, mut placed) = (Vec::from_iter(0..labels.len()), Vec::new());
    sort_by_number(&mut columns, |&column| labels[column] as f64);
    for group in columns.chunk_by(|&a, &b| labels[a] == labels[b]) {
        let frames =
            anchored_frames(tracks, 0..tracks.shape.frames, group.iter().copied(), &needed);
        if frames.contains(&false) {
            placed.resize(tracks.weights.len(), Weight::FULL);
            let frames = Vec::from_iter(frames.into_iter().map(Weight::from));
            group.iter().for_each(|column| {
                placed[column * frames.len()..][..frames.len()].copy_from_slice(&frames)
            });
        }
    }
    placed
}

//! Keeps the shape of a cloud through frames in which nothing is observed.

use super::settle::settle;
use super::tuning::{BLACKOUT, SHAPE_FRAMES, SPLINE};
use crate::data::Weight;
use crate::solvers::monitor::Monitor;
use crate::tracks::Tracks;
use crate::tracks::anchors::anchored_frames;
use crate::tracks::gaps::gaps;
use crate::{Result, Scalar, Shape};

/// Gives a fill its shape back where it was interpolated through frames that show too little to fix
/// a pose. Points that turn together would else cut the corner, and shrink.
pub(crate) fn keep_shape<T: Scalar>(fill: &mut Tracks<T>, monitor: &Monitor<'_, T>) -> Result<()> {
    let Shape { frames, points, dims } = fill.shape;
    let is_posed =
        anchored_frames(fill, 0..frames, 0..points, |usual| (dims as f64).min(usual / 2.0).floor());
    let posed = Vec::from_iter(is_posed.into_iter().map(Weight::from));
    let blackouts =
        gaps(&posed).filter(|run| run.len() >= BLACKOUT && run.start > 0 && run.end < frames);
    let blackouts = Vec::from_iter(blackouts);
    if blackouts.is_empty() || dims == 1 || points == 1 {
        return Ok(());
    }
    let sample = (0..frames)
        .step_by(frames.div_ceil(SHAPE_FRAMES))
        .filter(|&frame| posed[frame].is_observed());
    let mut picks =
        Vec::from_iter(blackouts.iter().flat_map(|run| run.start - 1..run.end + 1).chain(sample));
    picks.sort_unstable();
    picks.dedup();
    let columns = Vec::from_iter(
        (0..points as u32).filter(|&column| !fill.at(column as usize, 0)[0].is_nan()),
    );
    let mut excerpt = fill.excerpt(&picks, &columns);
    for weights in excerpt.weights.chunks_mut(picks.len()) {
        weights
            .iter_mut()
            .zip(&picks)
            .for_each(|(weight, &frame)| *weight = posed[frame].max(*weight));
    }
    SPLINE.into_iter().try_for_each(|settling| settle(&mut excerpt, settling, monitor))?;
    for (place, &column) in columns.iter().enumerate() {
        for (row, &frame) in picks.iter().enumerate() {
            fill.at_mut(column as usize, frame).copy_from_slice(excerpt.at(place, row));
        }
    }
    Ok(())
}

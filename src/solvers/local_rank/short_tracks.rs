//! First guesses for points that were observed too seldom to have a trajectory of their own.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::tuning::{CARRIERS, OFFSET_CORRELATION, SHORT_TRACK};
use crate::geometry::Features;
use crate::geometry::KdTree;
use crate::linalg::ar1::Ar1;
use crate::linalg::statistics::squared_distance;
use crate::tracks::Tracks;
use crate::{Result, Scalar};

/// Points near one observation that are compared on all of them.
const CANDIDATES: usize = 24;
/// The most frames searched, each of which costs a tree.
const SEARCHED_FRAMES: usize = 256;

/// Gives each point that was seldom observed the motion of those that were beside it then.
pub(super) fn carry<T: Scalar>(tracks: &mut Tracks<T>) -> Result<()> {
    let (observations, shape) = (tracks.counts(), tracks.shape);
    let mut by_frame: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for point in (0..shape.points)
        .filter(|&point| (1..=SHORT_TRACK.min(shape.frames / 4)).contains(&observations[point]))
    {
        let frames = Vec::from_iter(tracks.observed_frames(point));
        let frame = frames
            .iter()
            .find(|frame| by_frame.contains_key(frame))
            .unwrap_or(&frames[frames.len() / 2]);
        if by_frame.len() < SEARCHED_FRAMES || by_frame.contains_key(frame) {
            by_frame.entry(*frame).or_default().push(point);
        }
    }
    let in_frame = |(&frame, points): (&usize, &Vec<usize>)| {
        let cloud =
            (0..shape.points).flat_map(|point| tracks.at(point, frame)).map(|value| value.as_f64());
        let cloud = Features::new(cloud.collect(), shape.dims)?;
        let (mut guesses, mut tree) = (Vec::new(), None::<KdTree>);
        for count in 1..=SHORT_TRACK {
            let better_known = |other: u32| observations[other as usize] > count;
            let carriers = Vec::from_iter((0..shape.points as u32).filter(|&it| better_known(it)));
            let mut points =
                points.iter().filter(|&&point| observations[point] == count).peekable();
            if carriers.len() < CARRIERS || points.peek().is_none() {
                continue;
            }
            // A search would cross the whole of a tree in which few points are eligible.
            let useful = tree.take().filter(|tree| tree.order().len() <= 4 * carriers.len());
            let tree = tree.insert(useful.unwrap_or_else(|| KdTree::new(&cloud, carriers)));
            guesses.extend(points.filter_map(|&point| {
                let near = tree.nearest(cloud.row(point as u32), CANDIDATES, better_known);
                Some((point, carried(tracks, point, near.into_iter().map(|it| it.1 as usize))?))
            }));
        }
        Ok(guesses)
    };
    let guesses: Vec<Vec<(usize, Vec<T>)>> =
        by_frame.par_iter().map(in_frame).collect::<Result<_>>()?;
    for (point, track) in guesses.into_iter().flatten() {
        tracks.values.column_mut(point)[..track.len()].copy_from_slice(&track);
    }
    Ok(())
}

/// The mean trajectory of the candidates nearest to the observations of `point`, moved onto them.
fn carried<T: Scalar>(
    tracks: &Tracks<T>,
    point: usize,
    candidates: impl Iterator<Item = usize>,
) -> Option<Vec<T>> {
    let (frames, rows) = (tracks.shape.frames, tracks.values.rows());
    let observed = Vec::from_iter(tracks.observed_frames(point));
    let distance = |other| {
        observed
            .iter()
            .map(|&frame| squared_distance(tracks.at(point, frame), tracks.at(other, frame)))
            .sum()
    };
    let mut ranked: Vec<(f64, usize)> = candidates.map(|other| (distance(other), other)).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let carriers = ranked.get(..CARRIERS)?;
    let mean = |row: usize| {
        carriers.iter().map(|&(_, other)| tracks.values.column(other)[row]).sum::<T>()
            / T::of(CARRIERS as f64)
    };
    let mut track: Vec<T> = (0..rows).map(mean).collect();
    let mut offsets: Vec<T> =
        track.iter().zip(tracks.values.column(point)).map(|(&mean, &own)| own - mean).collect();
    Ar1::new(OFFSET_CORRELATION, 0..frames, frames)
        .interpolate(&mut offsets, tracks.weights(point));
    track.iter_mut().zip(offsets).for_each(|(value, offset)| *value += offset);
    Some(track)
}

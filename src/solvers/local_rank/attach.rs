//! First guesses for points that were seen too seldom to have a trajectory of their own.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::memory::{Memory, carry_through_gaps};
use crate::graph::Features;
use crate::graph::kd_tree::KdTree;
use crate::sequence::with_dims;
use crate::solvers::tracks::{Tracks, squared_distance};
use crate::{Result, Scalar};

/// Sightings up to which a point's own first guess is worse than its neighbours'.
const SELDOM: usize = 8;
/// How long an offset from the carriers lasts: for tens of frames.
const FADE: f64 = 0.98;
/// Points whose mean motion a seldom-seen point borrows.
const CARRIERS: usize = 4;
/// Points near one sighting that are compared on all of them.
const CANDIDATES: usize = 24;
/// The most frames searched, each of which costs a tree.
const SEARCHED_FRAMES: usize = 256;

/// Lets each point that was seldom seen ride on those that were beside it then.
pub(super) fn to_bystanders<T: Scalar>(tracks: &mut Tracks<T>) -> Result<()> {
    let (sightings, shape) = (tracks.sightings(), tracks.shape);
    let mut riders: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for point in (0..shape.points)
        .filter(|&point| (1..=SELDOM.min(shape.frames / 4)).contains(&sightings[point]))
    {
        let frames: Vec<usize> =
            (0..shape.frames).filter(|&frame| tracks.seen(point)[frame]).collect();
        let frame = frames
            .iter()
            .find(|frame| riders.contains_key(frame))
            .unwrap_or(&frames[frames.len() / 2]);
        if riders.len() < SEARCHED_FRAMES || riders.contains_key(frame) {
            riders.entry(*frame).or_default().push(point);
        }
    }
    let ride = |(&frame, points): (&usize, &Vec<usize>)| {
        let cloud =
            (0..shape.points).flat_map(|point| tracks.at(point, frame)).map(|value| value.as_f64());
        let cloud = Features::new(cloud.collect(), shape.dims)?;
        let tree = KdTree::of_all(&cloud);
        let guess = |&point: &usize| {
            let better_known = |other: u32| sightings[other as usize] > sightings[point];
            let near = tree.nearest(cloud.row(point as u32), CANDIDATES, better_known);
            Some((
                point,
                carried(tracks, point, near.into_iter().map(|(_, other)| other as usize))?,
            ))
        };
        Ok(points.iter().filter_map(guess).collect::<Vec<_>>())
    };
    let guesses: Vec<Vec<(usize, Vec<T>)>> = riders.par_iter().map(ride).collect::<Result<_>>()?;
    for (point, track) in guesses.into_iter().flatten() {
        tracks.values.column_mut(point)[..track.len()].copy_from_slice(&track);
    }
    Ok(())
}

/// The mean trajectory of the candidates nearest to the sightings of `point`, moved onto them.
fn carried<T: Scalar>(
    tracks: &Tracks<T>,
    point: usize,
    candidates: impl Iterator<Item = usize>,
) -> Option<Vec<T>> {
    let (frames, rows, seen) = (tracks.shape.frames, tracks.values.rows(), tracks.seen(point));
    let sighted: Vec<usize> = (0..frames).filter(|&frame| seen[frame]).collect();
    let distance = |other| {
        sighted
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
    let mut factors = vec![[T::zero(); 2]; frames];
    Memory::new(FADE, 0..frames, frames).factor(0..frames, seen, |_| T::zero(), &mut factors);
    with_dims!(tracks.shape.dims, D => carry_through_gaps(offsets.as_chunks_mut::<D>().0, &factors));
    track.iter_mut().zip(offsets).for_each(|(value, offset)| *value += offset);
    Some(track)
}

//! Frames in which an object is all but unseen.
//!
//! Patches say nothing of where an object is, only of how its points relate, so such a frame would
//! drift and shrink. It is taken from a spline through the solved frames around it instead.

use rayon::prelude::*;

use super::patches::Groups;
use crate::Scalar;
use crate::solvers::interpolation::fill_spline;
use crate::solvers::tracks::{Tracks, squared_distance};
use crate::solvers::validation::clues::UNREACHED;

/// With this many sightings, a frame stands on its own.
const SIGHTED: usize = 16;
/// A piece with less than this share of the points is a part of something, not an object.
const SMALLEST_OBJECT: f64 = 0.04;

pub(super) struct Blindness {
    /// For each point, its object.
    objects: Vec<usize>,
    /// For each object and frame, whether enough of it was seen.
    sighted: Vec<Vec<bool>>,
}

impl Blindness {
    pub fn new<T: Scalar>(tracks: &Tracks<T>, patches: &Groups) -> Self {
        let mut blindness =
            Self { objects: Self::objects(patches, tracks.shape.points), sighted: Vec::new() };
        blindness.update(tracks);
        blindness
    }

    /// Follows a change of the mask.
    pub fn update<T: Scalar>(&mut self, tracks: &Tracks<T>) {
        let (frames, count) =
            (tracks.shape.frames, self.objects.iter().max().map_or(0, |last| last + 1));
        let mut counts = vec![vec![0u32; frames]; count];
        for (point, &object) in self.objects.iter().enumerate() {
            counts[object]
                .iter_mut()
                .zip(tracks.seen(point))
                .for_each(|(count, &seen)| *count += u32::from(seen));
        }
        let sighted = |counts: Vec<u32>| {
            let usual = counts.iter().map(|&count| count as usize).sum::<usize>() / frames;
            // A small cloud never shows many points, and must make do with what fixes a pose.
            let needed = (usual / 8).max((tracks.shape.dims + 1).min(usual / 2)).clamp(1, SIGHTED);
            counts.into_iter().map(|count| count as usize >= needed).collect()
        };
        self.sighted = counts.into_iter().map(sighted).collect();
    }

    /// For each point, the object that it belongs to: a large connected piece of the patches.
    fn objects(patches: &Groups, points: usize) -> Vec<usize> {
        let (roots, mut sizes) = (patches.graph(points).components(), vec![0usize; points]);
        roots.iter().for_each(|&root| sizes[root] += 1);
        let mut large: Vec<usize> = (0..points)
            .filter(|&root| sizes[root] as f64 >= SMALLEST_OBJECT * points as f64)
            .collect();
        large.sort_by_key(|&root| std::cmp::Reverse(sizes[root]));
        roots.iter().map(|root| large.iter().position(|large| large == root).unwrap_or(0)).collect()
    }

    pub fn is_blind(&self, point: usize, frame: usize) -> bool {
        !self.sighted[self.objects[point]][frame]
    }

    /// Marks the blind entries in a `(points, frames)` array of depths.
    pub fn mark(&self, depths: &mut [u8]) {
        for (depths, &object) in depths.chunks_exact_mut(self.sighted[0].len()).zip(&self.objects) {
            for (depth, &sighted) in depths.iter_mut().zip(&self.sighted[object]) {
                *depth = if sighted { *depth } else { UNREACHED };
            }
        }
    }

    /// Replaces the blind frames by splines, bent to pass through the few sightings that they have.
    pub fn bridge<T: Scalar>(&self, tracks: &mut Tracks<T>) {
        let (frames, rows) = (tracks.shape.frames, tracks.values.rows());
        for (object, sighted) in
            self.sighted.iter().enumerate().filter(|(_, sighted)| sighted.contains(&false))
        {
            let members: Vec<usize> =
                (0..self.objects.len()).filter(|&point| self.objects[point] == object).collect();
            let sightings_in = |frame: usize| {
                let seen = members.iter().filter(|&&point| tracks.seen(point)[frame]);
                (
                    frame,
                    seen.map(|&point| (point, tracks.at(point, frame).to_vec()))
                        .collect::<Vec<_>>(),
                )
            };
            let sightings: Vec<_> =
                (0..frames).filter(|&frame| !sighted[frame]).map(sightings_in).collect();
            let columns = tracks
                .values
                .par_columns_mut()
                .zip(&self.objects)
                .filter(|&(_, &own)| own == object);
            columns.for_each(|(track, _)| fill_spline(&mut track[..rows], sighted));
            for (frame, sightings) in
                sightings.iter().filter(|(_, sightings)| !sightings.is_empty())
            {
                bend(tracks, &members, *frame, sightings);
            }
        }
    }
}

/// Spreads the misfit at the sightings over the object, by inverse distance.
fn bend<T: Scalar>(
    tracks: &mut Tracks<T>,
    members: &[usize],
    frame: usize,
    sightings: &[(usize, Vec<T>)],
) {
    let sources: Vec<Vec<T>> =
        sightings.iter().map(|&(point, _)| tracks.at(point, frame).to_vec()).collect();
    let distances =
        members.iter().map(|&point| squared_distance(tracks.at(point, frame), &sources[0]));
    // Beyond about a third of the object's size, a sighting says little.
    let reach = (0.1 * distances.sum::<f64>() / members.len() as f64).max(f64::MIN_POSITIVE);
    for &point in members {
        let position = tracks.at_mut(point, frame);
        let (mut total, mut shift) = (1.0, [0.0; 3]);
        for (source, (_, observed)) in sources.iter().zip(sightings) {
            let weight = (squared_distance(position, source) / reach + 1e-6).powi(-2);
            total += weight;
            (0..source.len())
                .for_each(|axis| shift[axis] += weight * (observed[axis] - source[axis]).as_f64());
        }
        position.iter_mut().zip(shift).for_each(|(value, shift)| *value += T::of(shift / total));
    }
    sightings
        .iter()
        .for_each(|(point, observed)| tracks.at_mut(*point, frame).copy_from_slice(observed));
}

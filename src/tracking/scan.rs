//! One frame, made ready: cut down to the subject, with normals, in cells.

use rayon::prelude::*;

use super::closest::Match;
use super::planes;
use super::search::Columns;
use super::subsample::subsample;
use super::surface::{Cloud, Sample};
use super::tuning::*;
use crate::geometry::KdTree;
use crate::geometry::rigid::{Vector, dot};

/// The points of a cell: half a leaf of the k-d tree.
pub(super) const CELL: usize = 8;
/// The points among which floors and walls are sought, and the trials for each.
const PROBES: usize = 1024;
const TRIALS: usize = 128;
/// The distance between the shells that points are drawn from.
const PERIOD: f64 = 1.0 / 64.0;

pub(super) struct Scan {
    /// Cell by cell.
    pub samples: Vec<Sample>,
    pub cells: Vec<Sample>,
    /// The same in pairs.
    leaves: Vec<Sample>,
}

impl Scan {
    /// What `points` show within `margin` of a subject that is expected to have these `patches`.
    /// `None` if that is next to nothing.
    pub fn near(points: &[Vector], patches: &[Sample], margin: f64) -> Option<Self> {
        let bound = |axis: usize, side: f64| {
            patches.iter().map(|it| side * it.at[axis]).fold(f64::MIN, f64::max) + margin
        };
        let bounds = [0, 1, 2].map(|axis| -bound(axis, -1.0)..bound(axis, 1.0));
        let is_near =
            |at: Vector| (0..3).fold(true, |all, axis| all & bounds[axis].contains(&at[axis]));
        let columns = Columns::of_positions(patches);
        let near = subsample(points, is_near, 4 * SCAN_POINTS, patches[0].at, PERIOD);
        let probes = &near[..near.len().min(PROBES)];
        let outside = probes
            .par_iter()
            .copied()
            .filter(|at| columns.nearest_to(*at).1 > OUTSIDE * OUTSIDE)
            .collect();
        let mut planes =
            planes::find(outside, FLATNESS, (PLANE_SHARE * PROBES as f64) as usize, TRIALS);
        planes.retain(|plane| plane.spread > PLANE_SPREAD);
        let own = near.into_iter().filter(|&at| !planes.iter().any(|plane| plane.holds(at)));
        Self::of(own.take(SCAN_POINTS).collect(), patches)
    }

    /// All of `own` but its strays. Where the surface does not tell its outside, the `patches` do.
    pub fn of(own: Vec<Vector>, patches: &[Sample]) -> Option<Self> {
        if own.len() < FEWEST_POINTS {
            return None;
        }

        let own = Vec::from_iter(KdTree::of_rows(&own).order().iter().map(|&it| own[it as usize]));
        let (mut cloud, columns) = (Cloud::new(&own), Columns::of_positions(patches));
        // A sheet has no outside, so there the last frame must decide.
        let side = Sample::merged(patches.iter().copied()).normal;
        let vote = PRIOR_VOTE + SHEET_VOTE * dot(side, side).powi(2);
        let prior = |points: &[Vector]| {
            let (patch, square) = columns.nearest_to(points[points.len() / 2]);
            patches.get(patch).map_or([0.0; 3], |it| it.normal.map(|it| vote * it / (1.0 + square)))
        };
        let priors: Vec<Vector> = own.par_chunks(CELL).map(prior).collect();
        cloud.orient(|point| priors[point / CELL]);
        let limit = cloud.stray_area();
        let samples = Vec::from_iter(cloud.samples.into_iter().filter(|it| it.area <= limit));
        let tree = KdTree::of_rows(&Vec::from_iter(samples.iter().map(Sample::features)));
        let samples = Vec::from_iter(tree.order().iter().map(|&it| samples[it as usize]));
        let [cells, leaves] = [CELL, 2 * CELL].map(|size| {
            samples.chunks(size).map(|it| Sample::merged(it.iter().copied())).collect()
        });
        Some(Self { samples, cells, leaves })
    }

    /// The cells, alone and in pairs, that may be parts of the `patches`. One that lies off them must
    /// be within `reach` of a patch that the scan leaves bare. Else it is a new part, or something else.
    pub fn matchable(&self, patches: &[Sample], reach: f64) -> [Vec<Sample>; 2] {
        let is_bare = distances(patches, &self.cells).into_iter().map(|it| it > BARE);
        let bare =
            Vec::from_iter(patches.iter().zip(is_bare).filter_map(|(&it, is)| is.then_some(it)));
        [&self.cells, &self.leaves].map(|cells| {
            let gaps = distances(cells, patches).into_iter().zip(distances(cells, &bare));
            let is_kept = gaps.map(|(to_any, to_bare)| to_any < ADJOINING || to_bare < reach);
            cells.iter().zip(is_kept).filter_map(|(&it, is)| is.then_some(it)).collect()
        })
    }

    /// The share of what lies near the subject that its `matches` leave off the surface.
    pub fn unexplained(&self, matches: &[Match]) -> f64 {
        let areas = matches
            .iter()
            .zip(&self.samples)
            .filter(|(it, _)| it.squared_distance() < MARGIN * MARGIN);
        let (off, all) = areas.fold((0.0, 0.0), |(off, all), (own, sample)| {
            (off + f64::from(!own.is_on_surface()) * sample.area, all + sample.area)
        });
        if all > 0.0 { off / all } else { 1.0 }
    }
}

/// From each of `from` to the nearest of `to`.
pub(super) fn distances(from: &[Sample], to: &[Sample]) -> Vec<f64> {
    let columns = Columns::of_positions(to);
    from.par_iter().with_min_len(64).map(|it| columns.nearest_to(it.at).1.sqrt()).collect()
}

//! Closest points. Matches run from the scan to the template, so that nothing pulls on what is hidden.

use rayon::prelude::*;

use super::data_term::MatchTerms;
use super::fit::geometric;
use super::scan::{CELL, Scan};
use super::search::{Columns, Nearest, squared_distances};
use super::skin::Posed;
use super::surface::Sample;
use super::tuning::*;
use crate::linalg::lanes::Lanes;
use crate::linalg::simd::{LANES, vectorised};

/// The most patches that are searched for one cell.
const CANDIDATES: usize = 8;

/// A point of the scan beside its sample.
#[derive(Clone, Copy, Default)]
pub(super) struct Match {
    pub patch: u32,
    pub lane: u8,
    /// From the sample to the point, and the part of that which lies across the surface.
    pub offset: [f32; 3],
    pub height: f32,
    /// The cosine between their normals.
    pub agreement: f32,
    force: [f32; 3],
    /// The stiffness along the normal, and in every direction.
    weights: [f32; 2],
}

/// The distance and the height at which a match counts for less, the length of a unit normal, and
/// the weight of sliding.
#[derive(Clone, Copy)]
pub(super) struct Tolerance {
    distance: f32,
    height: f32,
    normal: f32,
    slide: f32,
}

impl Tolerance {
    /// It tightens from step to step.
    pub fn at(step: usize, material: Material) -> Self {
        let now = |first: f64, last: f64| geometric(first, last, step, CLOSE_STEPS) as f32;
        Self {
            distance: now(FAR, LAST_FAR),
            height: now(HIGH, LAST_HIGH),
            normal: now(NORMAL_LENGTH, LAST_NORMAL),
            slide: material.slide as f32,
        }
    }
}

/// For each cell of a scan, the patches that its points may lie on.
pub(super) struct Candidates(Vec<(usize, [u32; CANDIDATES])>);

impl Candidates {
    pub fn new(patches: &[Sample], scan: &Scan) -> Self {
        let scales = [1.0, NORMAL_LENGTH];
        let columns = Columns::new(patches, scales);
        let of_cell = |found: &mut Vec<(u32, u32)>, cell: &Sample| {
            let row = Columns::row(cell, scales);
            found.clear();
            vectorised(
                #[inline(always)]
                || {
                    let limit = (columns.nearest(row).1.sqrt() + SEARCH as f32).powi(2);
                    for (block, columns) in columns.0.iter().enumerate() {
                        let distances = squared_distances(columns, row).0;
                        if distances.iter().fold(false, |any, &it| any | (it <= limit)) {
                            let near = (0..LANES).filter(|&lane| distances[lane] <= limit);
                            found.extend(near.map(|lane| {
                                (distances[lane].to_bits(), (block * LANES + lane) as u32)
                            }));
                        }
                    }
                },
            );
            if found.len() > CANDIDATES {
                found.select_nth_unstable(CANDIDATES);
            }
            (
                found.len().clamp(1, CANDIDATES),
                std::array::from_fn(|it| found.get(it).map_or(0, |it| it.1)),
            )
        };
        Self(scan.cells.par_iter().map_init(Vec::new, of_cell).collect())
    }

    pub fn matches(&self, posed: &[Posed], scan: &Scan, tolerance: Tolerance) -> Vec<Match> {
        let mut matches = vec![Match::default(); scan.samples.len()];
        let cells = (matches.par_chunks_mut(CELL), scan.samples.par_chunks(CELL), &self.0);
        cells.into_par_iter().with_min_len(16).for_each(|(matches, samples, (count, patches))| {
            vectorised(
                #[inline(always)]
                || {
                    for (own, sample) in matches.iter_mut().zip(samples) {
                        *own = Match::new(posed, &patches[..*count], sample, tolerance);
                    }
                },
            )
        });
        matches
    }
}

impl Match {
    #[inline(always)]
    fn new(posed: &[Posed], patches: &[u32], sample: &Sample, tolerance: Tolerance) -> Self {
        let (at, facing) = (sample.at.map(|it| it as f32), sample.normal.map(|it| it as f32));
        let mut best = Nearest::default();
        for (rank, &patch) in patches.iter().enumerate() {
            let own = &posed[patch as usize];
            let turned = squared_distances(&own.normals, facing) * tolerance.normal.powi(2);
            best.offer(rank, squared_distances(&own.at, at) + turned);
        }
        let (rank, lane, _) = best.winner();
        let own = &posed[patches[rank] as usize];
        let offset =
            [at[0] - own.at[0].0[lane], at[1] - own.at[1].0[lane], at[2] - own.at[2].0[lane]];
        let normal = [own.normals[0].0[lane], own.normals[1].0[lane], own.normals[2].0[lane]];
        let dot = |a: [f32; 3], b: [f32; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        let agreement = dot(normal, facing);
        // Both normals together allow for the curvature between the two points.
        let blend = SYMMETRY as f32 * f32::from(agreement > 0.5);
        let height = (1.0 - blend) * dot(offset, normal) + blend * dot(offset, facing);
        let trust = ((1.0 + dot(offset, offset) / tolerance.distance.powi(2))
            * (1.0 + (height / tolerance.height).powi(2)))
        .recip();
        let weight = 2.0 * sample.area as f32 * trust;
        // A point beyond the rim must not draw it out.
        let slide = tolerance.slide * f32::from(dot(offset, offset) < (GAP * GAP) as f32);
        let force = [0, 1, 2].map(|axis| weight * (slide * offset[axis] + height * normal[axis]));
        Self {
            patch: patches[rank],
            lane: lane as u8,
            offset,
            height,
            agreement,
            force,
            weights: [weight, weight * slide],
        }
    }

    pub fn is_on_surface(&self) -> bool {
        f64::from(self.height.abs()) < ON_SURFACE && self.squared_distance() < FRINGE * FRINGE
    }

    pub fn squared_distance(&self) -> f64 {
        self.offset.iter().map(|&it| f64::from(it * it)).sum()
    }
}

pub(super) fn match_terms(matches: &[Match], patches: usize) -> Vec<MatchTerms> {
    let mut terms =
        vec![
            MatchTerms { across: Lanes::zero(), around: Lanes::zero(), forces: [Lanes::zero(); 3] };
            patches
        ];
    for Match { patch, lane, force, weights, .. } in matches {
        let (MatchTerms { across, around, forces }, lane) =
            (&mut terms[*patch as usize], usize::from(*lane));
        across.0[lane] += weights[0];
        around.0[lane] += weights[1];
        forces.iter_mut().zip(force).for_each(|(sum, force)| sum.0[lane] += force);
    }
    terms
}

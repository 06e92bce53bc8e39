//! Soft matches, which reach far: a mixture of Student's t over position and normal, in which no patch
//! of the template explains much more than its own area.

use rayon::prelude::*;

use super::search::{Columns, squared_distances};
use super::skin::Floats;
use super::surface::Sample;
use super::tuning::*;
use crate::geometry::rigid::{Vector, minus, scaled};
use crate::linalg::lanes::Lanes;
use crate::linalg::simd::{LANES, vectorised};

/// The cells of a scan that one thread takes at a time.
const BATCH: usize = 48;

pub(super) struct Mixture {
    /// The share of its area that each patch may offer, by Sinkhorn's scaling.
    room: Vec<Floats>,
    /// The most that it does.
    priors: Vec<Floats>,
}

/// What one patch is drawn to.
pub(super) struct Target {
    pub weight: f64,
    pub shift: Vector,
}

impl Mixture {
    pub fn new(priors: &[f32]) -> Self {
        let block = |priors: &[f32]| {
            Lanes(std::array::from_fn(|lane| priors.get(lane).copied().unwrap_or(0.0)))
        };
        let priors = Vec::from_iter(priors.chunks(LANES).map(block));
        Self { room: priors.clone(), priors }
    }

    /// One step of expectation: where the `cells` of a scan want each of the `patches`.
    pub fn targets(&mut self, patches: &[Sample], cells: &[Sample], reach: f64) -> Vec<Target> {
        let scales = [reach.recip(), SOFT_NORMAL];
        let columns = Columns::new(patches, scales);
        let areas = |patches: &[Sample]| {
            Lanes(std::array::from_fn(|lane| patches.get(lane).map_or(0.0, |it| it.area as f32)))
        };
        let (areas, mut offers, mut sums) =
            (Vec::from_iter(patches.chunks(LANES).map(areas)), Vec::new(), Vec::new());
        for round in (0..SCALINGS).rev() {
            offers = Vec::from_iter(areas.iter().zip(&self.room).map(|(&area, &room)| area * room));
            let spread = |cells| {
                spread(
                    &columns,
                    &offers,
                    cells,
                    scales,
                    (OUTLIER * reach * reach) as f32,
                    round == 0,
                )
            };
            let parts: Vec<_> = cells.par_chunks(BATCH).map(spread).collect();
            let total = |block: usize| {
                std::array::from_fn(|term| {
                    parts.iter().fold(Lanes::zero(), |sum, part| sum + part[block][term])
                })
            };
            sums = Vec::<[Floats; 5]>::from_iter((0..areas.len()).map(total));
            for ((room, prior), [load, ..]) in self.room.iter_mut().zip(&self.priors).zip(&sums) {
                room.0 =
                    std::array::from_fn(|lane| (CAPACITY as f32 / load.0[lane]).min(prior.0[lane]));
            }
        }
        let target = |(index, patch): (usize, &Sample)| {
            let [_, weight, x, y, z] = sums[index / LANES].map(|it| f64::from(it.0[index % LANES]));
            let shift = if weight > 1e-20 {
                minus(scaled([x, y, z], weight.recip()), patch.at)
            } else {
                [0.0; 3]
            };
            Target { weight: weight * f64::from(offers[index / LANES].0[index % LANES]), shift }
        };
        patches.iter().enumerate().map(target).collect()
    }
}

/// Shares out each of the `cells`. For each unit that a patch offers, returns the area that it gets
/// and, `with_targets`, the same weighted for Student's t, alone and times each coordinate.
fn spread(
    columns: &Columns,
    offers: &[Floats],
    cells: &[Sample],
    scales: [f64; 2],
    floor: f32,
    with_targets: bool,
) -> Vec<[Floats; 5]> {
    let (mut sums, mut closeness) =
        (vec![[Lanes::zero(); 5]; offers.len()], vec![Lanes::zero(); offers.len()]);
    vectorised(
        #[inline(always)]
        || {
            for cell in cells {
                let (row, mut total) = (Columns::row(cell, scales), Lanes::zero());
                for ((close, block), &offer) in closeness.iter_mut().zip(&columns.0).zip(offers) {
                    // The floor keeps the powers of it normal numbers.
                    *close = Lanes::splat(1.0)
                        / (squared_distances(block, row) + Lanes::splat(1.0))
                        + Lanes::splat(1e-6);
                    total = total + *close * *close * *close * offer;
                }
                let (share, at) =
                    (cell.area as f32 / (total.sum() + floor), cell.at.map(|it| it as f32));
                for (sums, &close) in sums.iter_mut().zip(&closeness) {
                    let load = close * close * close * share;
                    sums[0] = sums[0] + load;
                    if with_targets {
                        let weight = load * close;
                        sums[1] = sums[1] + weight;
                        for (sum, at) in sums[2..].iter_mut().zip(at) {
                            *sum = *sum + weight * at;
                        }
                    }
                }
            }
        },
    );
    sums
}

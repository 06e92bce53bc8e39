//! A round's relaxation, shared among threads: by overlapping tiles of frames while there are enough
//! frames, and within a tile by the regions of a phase.

use std::ops::Range;

use rayon::prelude::*;

use super::gauss_seidel::{Blocks, Run, Sweep, System, Vector, hull};
use crate::linalg::ar1::{Ar1, by_axis, by_frame};
use crate::linalg::lanes::Lanes;
use crate::linalg::panel::Panel;
use crate::linalg::simd::{AHEAD, Isa, LANES, dot, prefetch, vectorised, vectorised_for};
use crate::shape::with_dims;
use crate::tracks::Tracks;
use crate::{Scalar, Shape};

/// The fewest frames that a tile owns if regions could share the work instead, and the most.
const TILE_FRAMES: [usize; 2] = [64, MOST_BLOCKS * LANES - 2 * MARGIN];
/// Frames that a tile borrows on each side, so that its edges leave no seam.
const MARGIN: usize = 8;
const MOST_BLOCKS: usize = Blocks::BITS as usize;
/// The fewest points in a region, and the regions for each thread that shares a tile. Some eight
/// phases divide them.
const REGION_POINTS: usize = 32;
const REGIONS_PER_THREAD: usize = 32;
/// Points from which regions can keep threads busy, and entries below which one thread is fastest.
const MANY_POINTS: usize = 2048;
const FEW_ENTRIES: usize = 1 << 14;

/// How the work is cut up.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    pub tiles: usize,
    /// Tiles that are relaxed at the same time.
    pub abreast: usize,
    pub regions: usize,
}

impl Tiling {
    pub fn new(Shape { frames, points, .. }: Shape) -> Self {
        let threads = if frames * points < FEW_ENTRIES { 1 } else { rayon::current_num_threads() };
        let fewest = if points < MANY_POINTS { MARGIN + MARGIN / 2 } else { TILE_FRAMES[0] };
        let abreast = threads.min(frames / fewest).max(1);
        let regions = match threads.div_ceil(abreast) {
            1 => 1,
            sharing => (REGIONS_PER_THREAD * sharing).min(points.div_ceil(REGION_POINTS)),
        };
        Self { tiles: frames.div_ceil(TILE_FRAMES[1]).next_multiple_of(abreast), abreast, regions }
    }

    /// Runs the sweeps, and returns the sum of the squared changes.
    pub fn relax<T: Scalar>(
        self,
        tracks: &mut Tracks<T>,
        system: &System<'_, T>,
        work: &mut Panel<T>,
    ) -> f64 {
        let (shape, layout) = (tracks.shape, &system.coupling.pattern.layout);
        let margin = MARGIN.min(shape.frames.div_ceil(self.tiles) / 4 + 2);
        let tile = |index: usize| {
            let owned = index * shape.frames / self.tiles..(index + 1) * shape.frames / self.tiles;
            let frames = owned.start.saturating_sub(margin)..shape.frames.min(owned.end + margin);
            Tile { blocks: frames.len().div_ceil(LANES), frames, owned }
        };
        let tiles = Vec::from_iter((0..self.tiles).map(tile));
        let blocks = tiles.iter().map(|tile| tile.blocks).max().unwrap_or(0);
        let vectors = (shape.dims + 1) * (1 + usize::from(system.data.is_some()));
        work.reshape(layout.len() * blocks * vectors * LANES, self.abreast);

        let mut change = 0.0;
        for tiles in tiles.chunks(self.abreast).take_while(|_| !(system.stop)()) {
            work.par_columns_mut().zip(tiles).for_each(|(storage, tile)| {
                with_dims!(shape.dims, D => tile.relax::<T, D>(tracks, system, storage))
            });
            let store = |(point, track): (usize, &mut [T])| {
                let slots = [point, point + AHEAD]
                    .map(|it| layout.slots[it.min(shape.points - 1)] as usize);
                let store = |(index, tile): (usize, &Tile)| {
                    let (values, momentum) =
                        (work.column(index).as_chunks().0, T::of(system.momentum));
                    with_dims!(shape.dims, D => tile.store::<T, D>(values, slots, momentum, track))
                };
                tiles.iter().enumerate().map(store).sum()
            };
            let changes: Vec<f64> =
                tracks.values.par_columns_mut().enumerate().map(store).collect();
            change += changes.iter().sum::<f64>();
        }
        change
    }
}

struct Tile {
    frames: Range<usize>,
    owned: Range<usize>,
    /// Of [`LANES`] frames each.
    blocks: usize,
}

impl Tile {
    /// Leaves the relaxed trajectories at the start of `storage`.
    fn relax<T: Scalar, const D: usize>(
        &self,
        tracks: &Tracks<T>,
        system: &System<'_, T>,
        storage: &mut [T],
    ) {
        let (layout, blocks) = (&system.coupling.pattern.layout, self.blocks);
        let (count, stride) = (layout.len() * blocks, blocks * D);
        let (values, rest) = storage.as_chunks_mut().0.split_at_mut(count * D);
        let (inverses, rest) = rest.split_at_mut(count);
        let (weights, observations) = match system.data {
            Some(_) => rest[..count * (D + 1)].split_at_mut(count),
            None => Default::default(),
        };
        let observations = observations.as_chunks_mut::<D>().0;
        let process = Ar1::new(system.correlation, self.frames.clone(), tracks.shape.frames);

        let loader = Loader { tile: self, tracks, system, process: &process };
        let rows = values.as_chunks_mut::<D>().0.par_chunks_mut(blocks);
        rows.enumerate().for_each(|(slot, values)| loader.copy(tracks, slot, values));
        if let Some(data) = system.data {
            let rows = weights.par_chunks_mut(blocks).zip(observations.par_chunks_mut(blocks));
            rows.enumerate().for_each(|(slot, (weights, observations))| {
                loader.copy(&data.observations, slot, observations);
                loader.weigh(slot, weights, observations);
            });
        }
        let factor = |(slot, inverses): (usize, &mut [Vector<T>])| {
            let weights = weights.get(slot * blocks..).unwrap_or_default();
            vectorised_for(
                #[inline(always)]
                |isa| loader.factor(isa, slot, weights, inverses),
            )
        };
        let moving: Vec<_> = inverses.par_chunks_mut(blocks).enumerate().map(factor).collect();

        for index in (0..system.sweeps).take_while(|_| !(system.stop)()) {
            let sweep = Sweep {
                coupling: system.coupling,
                process: &process,
                blocks,
                inverses,
                weights,
                observations,
                moving: &moving,
                step: system.step(index),
            };
            for phase in &layout.phases {
                let (before, rest) = values.split_at_mut(phase.start * stride);
                let (regions, after) = rest.split_at_mut(phase.len() * stride);
                let around =
                    [Run { first: 0, values: &*before }, Run { first: phase.end, values: &*after }];
                let regions = regions.par_chunks_mut(layout.region * stride).enumerate();
                regions.with_max_len(1).for_each(|(region, values)| {
                    sweep
                        .relax(Run { first: phase.start + region * layout.region, values }, &around)
                });
            }
        }
    }

    /// Copies the owned frames of one slot back to its `track`, and returns their squared change.
    /// A `later` slot is prefetched.
    fn store<T: Scalar, const D: usize>(
        &self,
        values: &[Vector<T>],
        [slot, later]: [usize; 2],
        momentum: T,
        track: &mut [T],
    ) -> f64 {
        let old = &mut track[self.owned.start * D..self.owned.end * D];
        let [blocks, later] =
            [slot, later].map(|it| &values.as_chunks::<D>().0[it * self.blocks..][..self.blocks]);
        prefetch(later);
        vectorised(
            #[inline(always)]
            || {
                let mut new = [[[T::zero(); D]; LANES]; MOST_BLOCKS];
                for (new, block) in new.iter_mut().zip(blocks) {
                    *new = by_frame(block);
                }
                let new = new.as_flattened_mut()[self.owned.start - self.frames.start..]
                    .as_flattened_mut();
                for (old, new) in old.iter_mut().zip(&mut *new) {
                    let change = *new - *old;
                    (*old, *new) = (*new + momentum * change, change);
                }
                dot(&new[..old.len()], &new[..old.len()])
            },
        )
    }
}

/// Prepares the slots of a tile.
struct Loader<'a, T> {
    tile: &'a Tile,
    tracks: &'a Tracks<T>,
    system: &'a System<'a, T>,
    process: &'a Ar1<T>,
}

impl<T: Scalar> Loader<'_, T> {
    fn point(&self, slot: usize) -> Option<usize> {
        self.system.coupling.pattern.layout.point(slot)
    }

    /// The first and the last of the tile's frames, counted from its start, if they lie at a cut.
    /// Those stay as they are.
    fn cuts(&self) -> impl Iterator<Item = usize> {
        let frames = &self.tile.frames;
        let last = (frames.end < self.tracks.shape.frames).then(|| frames.len() - 1);
        (frames.start > 0).then_some(0).into_iter().chain(last)
    }

    fn copy<const D: usize>(&self, source: &Tracks<T>, slot: usize, out: &mut [[Vector<T>; D]]) {
        let Some(point) = self.point(slot) else { return out.fill([[T::zero(); LANES]; D]) };
        let rows = self.tile.frames.start * D..self.tile.frames.end * D;
        self.point(slot + AHEAD).inspect(|&next| source.values.prefetch(next, rows));
        let positions = &source.track(point).as_chunks::<D>().0[self.tile.frames.clone()];
        vectorised(
            #[inline(always)]
            || {
                for (out, positions) in out.iter_mut().zip(positions.chunks(LANES)) {
                    *out = by_axis(positions);
                }
            },
        );
    }

    /// Writes the `weights` of the data term, and lets its `observations` hold the cuts.
    fn weigh<const D: usize>(
        &self,
        slot: usize,
        weights: &mut [Vector<T>],
        observations: &mut [[Vector<T>; D]],
    ) {
        weights.fill([T::zero(); LANES]);
        let Some((point, data)) = self.point(slot).zip(self.system.data) else { return };
        let (frames, strength) = (self.tile.frames.clone(), T::of(data.strengths[point]));
        for (out, &weight) in
            weights.as_flattened_mut().iter_mut().zip(&data.weights(point)[frames])
        {
            *out = strength * weight;
        }
        for cut in self.cuts() {
            let position = self.tracks.at(point, self.tile.frames.start + cut);
            (0..D).for_each(|axis| observations[cut / LANES][axis][cut % LANES] = position[axis]);
        }
    }

    /// Writes the inverse pivots, and returns the blocks that move.
    #[inline(always)]
    fn factor(
        &self,
        isa: Isa,
        slot: usize,
        weights: &[Vector<T>],
        inverses: &mut [Vector<T>],
    ) -> Blocks {
        let Some(point) = self.point(slot) else { return 0 };
        let len = self.tile.frames.len();
        self.point(slot + AHEAD)
            .inspect(|&next| prefetch(&self.tracks.weights(next)[self.tile.frames.clone()]));
        let mut is_free = [[false; LANES]; MOST_BLOCKS];
        let flags = &mut is_free.as_flattened_mut()[..len];
        for (free, weight) in
            flags.iter_mut().zip(&self.tracks.weights(point)[self.tile.frames.clone()])
        {
            *free = !weight.is_observed() | self.system.data.is_some();
        }
        self.cuts().for_each(|cut| flags[cut] = false);
        let mut moving = 0;
        for (block, flags) in is_free.iter().enumerate() {
            let before = flags[0] && block > 0;
            let after = flags[LANES - 1] && block + 1 < self.tile.blocks;
            moving |= Blocks::from(*flags != [false; LANES]) << block;
            moving |= (Blocks::from(before) << block >> 1) | (Blocks::from(after) << block << 1);
        }
        let mut previous = T::zero();
        for block in hull(moving) {
            let weight = weights.get(block).map_or(Lanes::zero(), |&weight| Lanes(weight));
            inverses[block] = self.process.factor(isa, block, is_free[block], weight, previous).0;
            previous = inverses[block][LANES - 1];
        }
        moving
    }
}

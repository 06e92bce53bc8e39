//! Over-relaxed Gauss–Seidel on Q·X·T = 0, one whole trajectory at a time.
//!
//! A row of Q predicts a point from its neighbours. What the prediction misses where the point was
//! observed is carried into its gaps, fading by ρ each frame. That step is the exact minimiser
//! for the point, works in place, and needs none of the extra arrays of conjugate gradients.

use std::ops::Range;

use rayon::prelude::*;

use super::coupling::Coupling;
use super::data_term::DataTerm;
use super::tuning::FINAL_RELAXATION;
use crate::Scalar;
use crate::linalg::ar1::{Ar1, Factor, carry_through_gaps};
use crate::linalg::panel::Panel;
use crate::linalg::simd::{LANES, combine, sum_pairs, vectorised};
use crate::linalg::statistics::squared_distance;
use crate::shape::with_dims;
use crate::tracks::Tracks;

/// The most frames that a tile owns.
const TILE_FRAMES: usize = 112;
/// Frames that a tile borrows on each side, so that its edges leave no seam.
const MARGIN: usize = 8;

/// One round's linear system, and how hard to work on it.
pub(super) struct System<'a, T> {
    pub coupling: &'a Coupling<T>,
    pub correlation: f64,
    /// Observations that pull on the solution. Without them, they pin it.
    pub data: Option<&'a DataTerm<T>>,
    pub sweeps: usize,
    pub over_relaxation: f64,
    /// How far past its result the round goes, as a share of its change.
    pub momentum: f64,
    /// Whether to leave the remaining sweeps undone.
    pub stop: &'a (dyn Fn() -> bool + Sync),
}

impl<T: Scalar> System<'_, T> {
    /// Over-relaxation leaves ripples that the next weights would learn, so it tapers off.
    fn step(&self, sweep: usize) -> T {
        let progress = (sweep + 1) as f64 / self.sweeps as f64;
        let [first, last] = [self.over_relaxation, FINAL_RELAXATION].map(|step| 2.0 - step);
        T::of(2.0 - first * (last / first).powf(progress.powi(4)))
    }
}

/// Working storage: one tile of frames for each thread.
pub(super) struct Relaxer<T> {
    tile_count: usize,
    margin: usize,
    tiles: Vec<Tile<T>>,
}

impl<T: Scalar> Relaxer<T> {
    pub fn new(tracks: &Tracks<T>) -> Self {
        let (shape, threads) = (tracks.shape, rayon::current_num_threads());
        let threads = if shape.frames * shape.points < 1 << 14 {
            1
        } else {
            threads.min(shape.frames.div_ceil(12))
        };
        let tile_count = shape.frames.div_ceil(TILE_FRAMES).next_multiple_of(threads);
        let owned = shape.frames.div_ceil(tile_count);
        let margin = MARGIN.min(owned / 4 + 2);
        let frames = owned + margin * (tile_count - 1).min(2);
        let tile = |_| Tile {
            frames: 0..0,
            owned: 0..0,
            free: 0..0,
            values: Panel::zeros(frames * shape.dims, shape.points),
            factors: vec![[T::zero(); 2]; frames * shape.points],
            spans: vec![0..0; shape.points],
            factored: None,
            pins: vec![false; frames * shape.points],
        };
        Self { tile_count, margin, tiles: (0..threads).map(tile).collect() }
    }

    /// Runs the sweeps, and returns the sum of the squared changes.
    pub fn relax(&mut self, tracks: &mut Tracks<T>, system: &System<'_, T>) -> f64 {
        let (frames, dims) = (tracks.shape.frames, tracks.shape.dims);
        let mut change = 0.0;
        for first in (0..self.tile_count).step_by(self.tiles.len()).take_while(|_| !(system.stop)())
        {
            self.tiles.par_iter_mut().zip(first..self.tile_count).for_each(|(tile, index)| {
                tile.owned =
                    index * frames / self.tile_count..(index + 1) * frames / self.tile_count;
                tile.frames = tile.owned.start.saturating_sub(self.margin)
                    ..frames.min(tile.owned.end + self.margin);
                tile.load(tracks, system);
                with_dims!(dims, D => tile.sweep::<D>(system));
            });
            let store = |(point, track): (usize, &mut [T])| {
                self.tiles
                    .iter()
                    .map(|tile| tile.store(point, track, dims, T::of(system.momentum)))
                    .sum()
            };
            let changes: Vec<f64> =
                tracks.values.par_columns_mut().enumerate().map(store).collect();
            change += changes.iter().sum::<f64>();
        }
        change
    }
}

struct Tile<T> {
    frames: Range<usize>,
    owned: Range<usize>,
    /// The tile's frames, counted from its first, less those at a cut, which stay as they are.
    free: Range<usize>,
    values: Panel<T>,
    /// For each point and frame, the factors of its tridiagonal system.
    factors: Vec<Factor<T>>,
    /// For each point, the frames of the tile that can move, and a pinned one on each side.
    spans: Vec<Range<usize>>,
    /// The frames and ρ, and each point's pinned frames, that the factors are for. Without a data
    /// term they depend on nothing else, and so serve round after round.
    factored: Option<(Range<usize>, f64)>,
    pins: Vec<bool>,
}

impl<T: Scalar> Tile<T> {
    fn load(&mut self, tracks: &Tracks<T>, system: &System<'_, T>) {
        let (shape, frames) = (tracks.shape, self.frames.clone());
        let process = Ar1::new(system.correlation, frames.clone(), shape.frames);
        let (len, mut pinned) = (frames.len(), vec![false; frames.len()]);
        self.free = usize::from(frames.start > 0)..len - usize::from(frames.end < shape.frames);
        let factored = system.data.is_none().then(|| (frames.clone(), system.correlation));
        let is_same_process = factored.is_some() && factored == self.factored;
        self.factored = factored;
        for (point, factors) in self.factors.chunks_exact_mut(len).take(shape.points).enumerate() {
            let track =
                &tracks.values.column(point)[frames.start * shape.dims..frames.end * shape.dims];
            self.values.column_mut(point)[..track.len()].copy_from_slice(track);
            if system.data.is_none() {
                let weights = &tracks.weights(point)[frames.clone()];
                pinned
                    .iter_mut()
                    .zip(weights)
                    .for_each(|(pinned, weight)| *pinned = weight.is_observed());
            }
            pinned[..self.free.start].fill(true);
            pinned[self.free.end..].fill(true);
            let pins = &mut self.pins[point * len..][..len];
            if is_same_process && *pins == *pinned {
                continue;
            }
            pins.copy_from_slice(&pinned);
            let free = |pinned: &bool| !pinned;
            let ends = pinned.iter().position(free).zip(pinned.iter().rposition(free));
            let span =
                ends.map_or(0..0, |(first, last)| first.saturating_sub(1)..len.min(last + 2));
            if let Some(data) = system.data {
                let weights = &data.weights(point)[frames.clone()];
                let scale = T::of(data.strengths[point]);
                process.factor(
                    span.clone(),
                    |frame| pinned[frame],
                    |frame| weights[frame] * scale,
                    factors,
                );
            } else {
                process.factor(span.clone(), |frame| pinned[frame], |_| T::zero(), factors);
            }
            self.spans[point] = span;
        }
    }

    fn sweep<const D: usize>(&mut self, system: &System<'_, T>) {
        let stride = self.values.stride();
        let mut scratch = Panel::zeros(stride, 2);
        let (misfit, target) = scratch.values_mut().split_at_mut(stride);
        for step in
            (0..system.sweeps).take_while(|_| !(system.stop)()).map(|sweep| system.step(sweep))
        {
            vectorised(
                #[inline(always)]
                || {
                    for point in 0..self.spans.len() {
                        self.update::<D>(point, system, step, misfit, target);
                    }
                },
            );
        }
    }

    /// Moves one trajectory `step` times the way to its best position.
    #[inline(always)]
    fn update<const D: usize>(
        &mut self,
        point: usize,
        system: &System<'_, T>,
        step: T,
        misfit: &mut [T],
        target: &mut [T],
    ) {
        let span = self.spans[point].clone();
        let values = span.start * D..span.end * D;
        let aligned = values.start / LANES * LANES..values.end.next_multiple_of(LANES);
        let ((columns, weights), source) =
            (system.coupling.row(point), &self.values.values()[aligned.start..]);
        combine(&mut misfit[aligned], source, self.values.stride(), columns, weights);

        let track = self.values.column_mut(point);
        target[values.clone()].copy_from_slice(&misfit[values.clone()]);
        if let Some(data) = system.data {
            let free = self.free.start * D..self.free.end * D;
            let observations =
                &data.observations.values.column(point)[self.frames.start * D..][free.clone()];
            for ((target, &observation), &value) in
                target[free.clone()].iter_mut().zip(observations).zip(&track[free])
            {
                *target += observation - value;
            }
        }
        let (misfit, target) = (&misfit[values.clone()], &mut target[values.clone()]);
        carry_through_gaps(
            target.as_chunks_mut::<D>().0,
            &self.factors[point * self.frames.len()..][span],
        );
        for ((value, &target), &misfit) in track[values].iter_mut().zip(&*target).zip(misfit) {
            *value += step * (target - misfit);
        }
    }

    /// Copies the owned frames of one point back, and returns their squared change.
    fn store(&self, point: usize, track: &mut [T], dims: usize, momentum: T) -> f64 {
        let old = &mut track[self.owned.start * dims..self.owned.end * dims];
        let new = &self.values.column(point)[(self.owned.start - self.frames.start) * dims..]
            [..old.len()];
        let rest = old.len() / LANES * LANES;
        let change = sum_pairs(old, new, |a, b| (a - b) * (a - b)).as_f64()
            + squared_distance(&old[rest..], &new[rest..]);
        old.iter_mut().zip(new).for_each(|(old, &new)| *old = new + momentum * (new - *old));
        change
    }
}

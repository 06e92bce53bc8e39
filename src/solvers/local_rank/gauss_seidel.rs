//! Over-relaxed Gauss–Seidel on Q·X·T = 0, one whole trajectory at a time.
//!
//! A row of Q predicts a point from its neighbours. What the prediction misses where the point was
//! observed is carried into its gaps, fading by ρ each frame. That step is the exact minimiser
//! for the point, works in place, and needs none of the extra arrays of conjugate gradients.

use std::ops::Range;

use super::coupling::Coupling;
use super::data_term::DataTerm;
use super::layout::QUAD;
use super::tuning::FINAL_RELAXATION;
use crate::Scalar;
use crate::linalg::ar1::Ar1;
use crate::linalg::lanes::Lanes;
use crate::linalg::simd::{Isa, LANES, prefetch, vectorised_for};

/// One coordinate of a block of frames.
pub(super) type Vector<T> = [T; LANES];

/// One bit for each block that holds a frame which can move, or a frame beside one. The misfit in the
/// other blocks has no effect.
pub(super) type Blocks = u8;

/// From the first to the last of `blocks`.
#[inline(always)]
pub(super) fn hull(blocks: Blocks) -> Range<usize> {
    let end = (Blocks::BITS - blocks.leading_zeros()) as usize;
    end.min(blocks.trailing_zeros() as usize)..end
}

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
    pub fn step(&self, sweep: usize) -> T {
        let progress = (sweep + 1) as f64 / self.sweeps as f64;
        let [first, last] = [self.over_relaxation, FINAL_RELAXATION].map(|step| 2.0 - step);
        T::of(2.0 - first * (last / first).powf(progress.powi(4)))
    }
}

/// The system over some blocks of frames. Each array holds slot after slot.
pub(super) struct Sweep<'a, T, const D: usize> {
    pub coupling: &'a Coupling<T>,
    pub process: &'a Ar1<T>,
    /// The blocks of a slot.
    pub blocks: usize,
    /// For each block, the inverse pivots of [`Ar1::factor`].
    pub inverses: &'a [Vector<T>],
    /// For each block, the weights and positions of the data term. Empty without one.
    pub weights: &'a [Vector<T>],
    pub observations: &'a [[Vector<T>; D]],
    pub moving: &'a [Blocks],
    pub step: T,
}

/// The trajectories of a run of slots.
pub(super) struct Run<V> {
    pub first: usize,
    pub values: V,
}

impl<T: Scalar, const D: usize> Sweep<'_, T, D> {
    /// Relaxes a `region`, all of whose other neighbours lie in the runs `around` it.
    pub fn relax(&self, region: Run<&mut [Vector<T>]>, around: &[Run<&[Vector<T>]>; 2]) {
        let (pattern, stride) = (&self.coupling.pattern, self.blocks * D);
        let slots = region.first..region.first + region.values.len() / stride;
        let mut misfits = vec![[Lanes::zero(); QUAD]; stride];
        let mut targets = vec![[Lanes::zero(); D]; self.blocks];
        vectorised_for(
            #[inline(always)]
            |isa| {
                for first in slots.clone().step_by(QUAD) {
                    let mut moving =
                        self.moving[first..][..QUAD].iter().fold(0, |all, it| all | it);
                    if moving == 0 {
                        continue;
                    }
                    let vectors = hull(moving).start * D..hull(moving).end * D;

                    let quad = first / QUAD;
                    let rows = Rows {
                        columns: pattern.columns(quad),
                        entries: &self.coupling.entries[pattern.entries(quad)],
                    };
                    let (before, rest) = rows.split_at(slots.start);
                    let (inside, after) = rest.split_at(slots.end);
                    let own = Run { first: region.first, values: &*region.values };
                    let parts = [(before, &around[0]), (inside, &own), (after, &around[1])];
                    while moving != 0 {
                        // Adding the lowest bit clears the lowest run of them.
                        let run = moving & !moving.wrapping_add(moving.isolate_lowest_one());
                        multiply(
                            isa,
                            &parts,
                            stride,
                            hull(run).start * D..hull(run).end * D,
                            &mut misfits,
                        );
                        moving ^= run;
                    }

                    let within = inside.split_at(first).1.entries;
                    let cold = if first + QUAD < slots.end { pattern.cold(quad + 1) } else { &[] };
                    let mut cold = cold.chunks(cold.len().div_ceil(QUAD).max(1));
                    for (slot, &entry) in (first..first + QUAD).zip(within) {
                        // The updates leave the memory idle.
                        for &next in cold.next().unwrap_or_default() {
                            let own = Run { first: region.first, values: &*region.values };
                            let run = [&around[0], &own, &around[1]][usize::from(
                                next as usize >= slots.start,
                            ) + usize::from(
                                next as usize >= slots.end,
                            )];
                            prefetch(
                                &run.values[(next as usize - run.first) * stride..]
                                    [vectors.clone()],
                            );
                        }
                        let track = &mut region.values[(slot - region.first) * stride..][..stride];
                        self.update(isa, slot, entry, track, &mut misfits, &mut targets);
                    }
                }
            },
        );
    }

    /// Moves one trajectory `step` times the way to its best position, and adds that move times
    /// its `entry` of Q to the `misfits` of its quad.
    #[inline(always)]
    fn update(
        &self,
        isa: Isa,
        slot: usize,
        entry: [T; QUAD],
        track: &mut [Vector<T>],
        misfits: &mut [[Lanes<T>; QUAD]],
        targets: &mut [[Lanes<T>; D]],
    ) {
        let span = hull(self.moving[slot]);
        let (row, first) = (slot % QUAD, slot * self.blocks + span.start);
        let track = &mut track.as_chunks_mut::<D>().0[span.clone()];
        let misfits = &mut misfits.as_chunks_mut::<D>().0[span.clone()];
        let (targets, inverses) =
            (&mut targets[span.clone()], &self.inverses[first..][..span.len()]);
        for (block, (targets, misfits)) in targets.iter_mut().zip(&*misfits).enumerate() {
            let inverse = Lanes(inverses[block]);
            if let Some(&weight) = self.weights.get(first + block) {
                let gain = Ar1::gain(inverse, Lanes(weight));
                for axis in 0..D {
                    let pull =
                        Lanes(self.observations[first + block][axis]) - Lanes(track[block][axis]);
                    targets[axis] = gain * (misfits[axis][row] + pull);
                }
            } else {
                let gain = Ar1::gain(inverse, Lanes::zero());
                for axis in 0..D {
                    targets[axis] = gain * misfits[axis][row];
                }
            }
        }
        self.process.solve(isa, targets, inverses);
        let targets = targets.as_flattened().iter().zip(misfits.as_flattened_mut());
        for (value, (&target, misfits)) in track.as_flattened_mut().iter_mut().zip(targets) {
            let change = (target - misfits[row]) * self.step;
            *value = (Lanes(*value) + change).0;
            for later in (1..QUAD).filter(|&later| later > row) {
                misfits[later] = change.mul_add(isa, entry[later].into(), misfits[later]);
            }
        }
    }
}

/// Some columns of a quad's rows of Q.
#[derive(Clone, Copy)]
struct Rows<'a, T> {
    columns: &'a [u32],
    entries: &'a [[T; QUAD]],
}

impl<T> Rows<'_, T> {
    /// The columns before `slot`, and the rest.
    #[inline(always)]
    fn split_at(self, slot: usize) -> (Self, Self) {
        let rank = self.columns.partition_point(|&column| (column as usize) < slot);
        let (columns, entries) = (self.columns.split_at(rank), self.entries.split_at(rank));
        (
            Self { columns: columns.0, entries: entries.0 },
            Self { columns: columns.1, entries: entries.1 },
        )
    }
}

type Parts<'a, T> = [(Rows<'a, T>, &'a Run<&'a [Vector<T>]>); 3];

/// Writes some `vectors` of a quad's rows of Q·X, in strips whose sums stay in registers.
#[inline(always)]
fn multiply<T: Scalar>(
    isa: Isa,
    parts: &Parts<'_, T>,
    stride: usize,
    mut vectors: Range<usize>,
    out: &mut [[Lanes<T>; QUAD]],
) {
    macro_rules! strips {
        ($($width:literal),*) => {$(
            while vectors.len() >= $width && ($width == 1 || isa.holds::<T>($width * QUAD)) {
                let sums = strip::<T, $width>(isa, parts, stride, vectors.start);
                out[vectors.start..][..$width].copy_from_slice(&sums);
                vectors.start += $width;
            }
        )*};
    }
    strips!(6, 3, 1);
}

#[inline(always)]
fn strip<T: Scalar, const WIDTH: usize>(
    isa: Isa,
    parts: &Parts<'_, T>,
    stride: usize,
    start: usize,
) -> [[Lanes<T>; QUAD]; WIDTH] {
    let mut sums = [[Lanes::zero(); QUAD]; WIDTH];
    for (rows, run) in parts {
        for (&column, entry) in rows.columns.iter().zip(rows.entries) {
            let values = &run.values[(column as usize - run.first) * stride + start..][..WIDTH];
            for i in 0..WIDTH {
                for row in 0..QUAD {
                    sums[i][row] = Lanes(values[i]).mul_add(isa, entry[row].into(), sums[i][row]);
                }
            }
        }
    }
    sums
}

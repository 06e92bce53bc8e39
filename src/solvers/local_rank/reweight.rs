//! The gradient of log det for each group of points: the learned weights of one round.
//!
//! Groups are taken in batches, one to a lane.

use rayon::prelude::*;

use super::layout::{Layout, QUAD};
use super::patches::Groups;
use super::pattern::{Pattern, Places};
use crate::Scalar;
use crate::linalg::lanes::{Lanes, keep_lanes_whole};
use crate::linalg::simd::{LANES, vectorised};
use crate::linalg::small::{SMALL, entry, packed, sweep};

/// Some groups, and their part of Q.
pub(super) struct Term<T> {
    pub groups: Groups,
    pub places: Places,
    /// The factor with which it enters Q.
    pub weight: f64,
    /// Keeps only the part of each block that predicts its first member from the others.
    pub first_only: bool,
    /// See [`Pattern::pairs`].
    pairs: Vec<[u32; LANES]>,
    /// For each batch, the triangles of the blocks, or their first columns if that is all they keep.
    blocks: Vec<[T; LANES]>,
}

impl<T: Scalar> Term<T> {
    pub fn new(groups: Groups, weight: f64, first_only: bool) -> Self {
        let (places, pairs, blocks) = Default::default();
        Self { groups, places, weight, first_only, pairs, blocks }
    }

    /// Puts the groups in the order of `layout`, and finds each point's places.
    pub fn arrange(&mut self, layout: &Layout) {
        self.groups.sort(&layout.slots);
        self.places = Places::new(layout.slots.len(), &self.groups);
    }

    /// Finds the pairs in a `pattern` that was made of these groups, among others.
    pub fn locate(&mut self, pattern: &Pattern) {
        self.pairs = pattern.pairs(&self.groups);
        let len = self.groups.count().div_ceil(LANES) * self.block_len();
        self.blocks = vec![[T::zero(); LANES]; len];
    }

    fn block_len(&self) -> usize {
        if self.first_only { self.groups.size } else { packed(self.groups.size) }
    }

    /// A function from a place in the triangle or first column of one block to the value there.
    #[inline(always)]
    pub fn block(&self, group: usize) -> impl Fn(usize) -> f64 {
        let batch = &self.blocks[group / LANES * self.block_len()..][..self.block_len()];
        move |place| batch[place][group % LANES].as_f64()
    }

    /// The trace of each group's Gram matrix about the group's mean.
    pub fn spreads(&self, distances: &[[T; QUAD]]) -> Vec<f64> {
        let size = self.groups.size;
        let of_batch = |pairs: &[[u32; LANES]]| {
            let (distances, mut sums) = (distances.as_flattened(), [T::zero(); LANES]);
            for places in pairs {
                sums.iter_mut().zip(places).for_each(|(sum, &it)| *sum += distances[it as usize]);
            }
            sums.map(|sum| sum.as_f64() / size as f64)
        };
        let batches: Vec<_> = self.pairs.par_chunks(packed(size - 1)).map(of_batch).collect();
        batches.as_flattened()[..self.groups.count()].to_vec()
    }

    /// Makes each block `unit` · C(G + εI)⁻¹C, where G is the group's Gram matrix, C removes the mean
    /// and ε = `smoothing(spread of G)`.
    pub fn learn(
        &mut self,
        distances: &[[T; QUAD]],
        unit: f64,
        smoothing: &(dyn Fn(f64) -> f64 + Sync),
    ) {
        let (size, len) = (self.groups.size, self.block_len());
        let batches = self.blocks.par_chunks_mut(len).zip(self.pairs.par_chunks(packed(size - 1)));
        let scratch = || vec![Lanes::zero(); packed(size - 1)];
        batches.for_each_init(scratch, |lower, (blocks, pairs)| {
            vectorised(
                #[inline(always)]
                || {
                    let mut sum = Lanes::zero();
                    for (distance, pair) in lower.iter_mut().zip(pairs) {
                        *distance = gather(distances, pair);
                        sum = sum + *distance;
                    }
                    // Below the bound the matrix is rounding error, and might not even be positive.
                    let epsilon = Lanes(sum.0.map(|sum| {
                        let spread = sum / size as f64;
                        smoothing(spread).max(2.0 * T::epsilon().as_f64() * spread)
                    }));
                    regularised_gram(lower, size - 1, epsilon, unit.recip());
                    sweep(lower, 0..size - 1);
                    write_blocks(lower, size - 1, blocks);
                },
            )
        });
    }
}

#[inline(always)]
fn gather<T: Scalar>(distances: &[[T; QUAD]], places: &[u32; LANES]) -> Lanes<f64> {
    Lanes::from_fn(
        #[inline(always)]
        |lane| distances.as_flattened()[places[lane] as usize].as_f64(),
    )
}

/// Turns the distances below the diagonal into `shrink` · (G + εI) for the offsets of the `others`
/// from the first member. In offsets, εI becomes ε(I + 11ᵀ).
#[inline(always)]
fn regularised_gram(lower: &mut [Lanes<f64>], others: usize, epsilon: Lanes<f64>, shrink: f64) {
    let mut halves = [Lanes::zero(); SMALL];
    for i in 0..others {
        let row = &mut lower[packed(i)..][..=i];
        halves[i] = (row[0] + epsilon) * (0.5 * shrink);
        for j in 0..i {
            row[j] = halves[i] + halves[j] - row[j + 1] * (0.5 * shrink);
            keep_lanes_whole();
        }
        row[i] = halves[i] * 2.0 + epsilon * shrink;
    }
}

/// Borders minus the `swept` matrix with the first member's column, which makes every sum zero.
#[inline(always)]
fn write_blocks<T: Scalar>(swept: &[Lanes<f64>], others: usize, blocks: &mut [[T; LANES]]) {
    let (is_whole, mut corner) = (blocks.len() > others + 1, Lanes::zero());
    for i in 0..others {
        let mut sum = Lanes::zero();
        for j in 0..others {
            sum = sum + swept[entry(i, j)];
        }
        corner = corner - sum;
        let first = if is_whole { packed(i + 1) } else { i + 1 };
        blocks[first] = sum.cast().0;
        for j in (0..=i).filter(|_| is_whole) {
            blocks[first + 1 + j] = (Lanes::zero() - swept[packed(i) + j]).cast().0;
            keep_lanes_whole();
        }
    }
    blocks[0] = corner.cast().0;
}

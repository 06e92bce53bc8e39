//! The gradient of log det for each group of points: the learned weights of one round.

use rayon::prelude::*;

use super::patches::Groups;
use crate::Scalar;
use crate::linalg::panel::Panel;
use crate::linalg::simd::{LANES, sum_lanes, vectorised};
use crate::linalg::small::{SMALL, ZERO, sweep};
use crate::tracks::Tracks;

/// Values of a trajectory handled at a time, so that a group stays in the first-level cache.
const STRETCH: usize = 36 * LANES;
/// Inner products formed in one pass.
const ABREAST: usize = 4;

/// For each group, the lower triangle of X·T·Xᵀ, with trajectories relative to the first member's.
pub(super) struct Grams<T> {
    size: usize,
    blocks: Vec<T>,
}

impl<T: Scalar> Grams<T> {
    pub fn new(tracks: &Tracks<T>, groups: &Groups, correlation: f64) -> Self {
        let size = groups.size;
        let mut blocks = vec![T::zero(); groups.members.len() * size];
        (blocks.par_chunks_mut(size * size).zip(groups.members.par_chunks(size))).for_each_init(
            || Panel::zeros(STRETCH, SMALL + ABREAST),
            |scratch, (gram, group)| {
                // Reading a fresh page before writing it would fault twice.
                gram.fill(T::zero());
                vectorised(
                    #[inline(always)]
                    || {
                        for start in (0..tracks.values.rows()).step_by(STRETCH) {
                            let len = whiten(tracks, group, start, T::of(correlation), scratch);
                            add_products(scratch, len, size, gram);
                        }
                    },
                )
            },
        );
        Self { size, blocks }
    }

    /// The trace of each group's matrix about the group's mean.
    pub fn spreads(&self) -> Vec<f64> {
        self.blocks.par_chunks(self.size * self.size).map(|gram| spread(gram, self.size)).collect()
    }

    /// For each group, the whole block `unit` · C(G + εI)⁻¹C, where C removes the mean and
    /// ε = `smoothing(spread of G)`.
    pub fn into_weights(mut self, unit: f64, smoothing: impl Fn(f64) -> f64 + Sync) -> Vec<T> {
        let size = self.size;
        self.blocks.par_chunks_mut(size * size).for_each(|block| {
            let spread = spread(block, size);
            // Below this the matrix is rounding error, and might not even be positive.
            let epsilon = smoothing(spread).max(2.0 * T::epsilon().as_f64() * spread);
            vectorised(
                #[inline(always)]
                || invert(block, size, epsilon, unit.recip()),
            )
        });
        self.blocks
    }
}

/// Writes a stretch of each member's offset from the first, less `correlation` times the offset a frame
/// earlier, and returns its padded length.
#[inline(always)]
fn whiten<T: Scalar>(
    tracks: &Tracks<T>,
    group: &[u32],
    start: usize,
    correlation: T,
    scratch: &mut Panel<T>,
) -> usize {
    let (dims, len) = (tracks.shape.dims, STRETCH.min(tracks.values.rows() - start));
    let (head, padded) = (if start == 0 { dims } else { 0 }, len.next_multiple_of(LANES));
    let opening = (T::one() - correlation * correlation).sqrt();
    let centre = tracks.values.column(group[0] as usize);
    for (slot, &member) in group.iter().enumerate().skip(1) {
        let (track, out) = (tracks.values.column(member as usize), scratch.column_mut(slot));
        for i in 0..head {
            out[i] = opening * (track[i] - centre[i]);
        }
        let (now, count) = (start + head, len - head);
        let (track_now, centre_now) = (&track[now..][..count], &centre[now..][..count]);
        let (track_before, centre_before) =
            (&track[now - dims..][..count], &centre[now - dims..][..count]);
        let body = &mut out[head..][..count];
        for i in 0..count {
            body[i] =
                (track_now[i] - centre_now[i]) - correlation * (track_before[i] - centre_before[i]);
        }
        out[len..padded].fill(T::zero());
    }
    padded
}

/// Adds the inner products of columns `1..size` to the lower triangle of `gram`.
#[inline(always)]
fn add_products<T: Scalar>(columns: &Panel<T>, len: usize, size: usize, gram: &mut [T]) {
    for i in 1..size {
        let own = columns.column(i)[..len].as_chunks::<LANES>().0;
        for j in (1..=i).step_by(ABREAST) {
            let other = |k: usize| &columns.column(j + k).as_chunks::<LANES>().0[..own.len()];
            let others: [_; ABREAST] = [other(0), other(1), other(2), other(3)];
            let mut sums = [[T::zero(); LANES]; ABREAST];
            for (step, own) in own.iter().enumerate() {
                for k in 0..ABREAST {
                    for lane in 0..LANES {
                        sums[k][lane] += own[lane] * others[k][step][lane];
                    }
                }
            }
            for k in 0..ABREAST.min(i + 1 - j) {
                gram[i * size + j + k] += sum_lanes(sums[k]);
            }
        }
    }
}

fn spread<T: Scalar>(lower: &[T], size: usize) -> f64 {
    let trace: f64 = lower.iter().step_by(size + 1).map(|value| value.as_f64()).sum();
    let sum: f64 = (0..size)
        .map(|i| lower[i * size..][..=i].iter().map(|value| value.as_f64()).sum::<f64>())
        .sum();
    (trace - (2.0 * sum - trace) / size as f64).max(0.0)
}

#[inline(always)]
fn invert<T: Scalar>(block: &mut [T], size: usize, epsilon: f64, shrink: f64) {
    // In offsets from the first member, εI becomes ε(I + 11ᵀ).
    let mut square = ZERO;
    for i in 1..size {
        for j in 1..=i {
            square[i][j] = (block[i * size + j].as_f64() + epsilon) * shrink;
            square[j][i] = square[i][j];
        }
        square[i][i] += epsilon * shrink;
    }
    sweep(&mut square, 1..size);
    // The first member's row and column make every sum zero.
    let mut corner = 0.0;
    for i in 1..size {
        let sum: f64 = square[i][1..size].iter().sum();
        block[i * size..][..size]
            .iter_mut()
            .zip(&square[i])
            .for_each(|(out, &value)| *out = T::of(-value));
        (block[i * size], block[i]) = (T::of(sum), T::of(sum));
        corner -= sum;
    }
    block[0] = T::of(corner);
}

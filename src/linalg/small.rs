//! Inverses of symmetric matrices so small that a library call would cost more than the arithmetic.
//!
//! A matrix is its lower triangle, row after row. With [`Lanes`](super::lanes::Lanes) for entries,
//! it is a batch of matrices, one to a lane.

use std::ops::{Div, Mul, Range, Sub};

use super::lanes::keep_lanes_whole;

/// The largest size.
pub(crate) const SMALL: usize = 24;

/// The entries of a triangle of this size.
#[inline(always)]
pub(crate) const fn packed(size: usize) -> usize {
    size * (size + 1) / 2
}

/// Where a triangle holds an entry of either half of its matrix.
#[inline(always)]
pub(crate) const fn entry(i: usize, j: usize) -> usize {
    if i > j { packed(i) + j } else { packed(j) + i }
}

/// [`entry`] as a table.
pub(crate) static ENTRIES: [[u16; SMALL]; SMALL] = {
    let (mut table, mut place) = ([[0; SMALL]; SMALL], 0);
    while place < SMALL * SMALL {
        table[place / SMALL][place % SMALL] = entry(place / SMALL, place % SMALL) as u16;
        place += 1;
    }
    table
};

/// The sweep operator on the positive definite block A that `pivots` spans, at the end of the
/// matrix. A becomes −A⁻¹, and the part b of each earlier column that lies beside it becomes A⁻¹b.
#[inline(always)]
pub(crate) fn sweep<V>(lower: &mut [V], pivots: Range<usize>)
where
    V: Copy + From<f64> + Sub<Output = V> + Mul<Output = V> + Div<Output = V>,
{
    let (size, zero) = (pivots.end, V::from(0.0));
    let mut scaled = [zero; SMALL];
    for k in pivots {
        let inverse = V::from(1.0) / lower[entry(k, k)];
        for (j, scaled) in scaled[..size].iter_mut().enumerate() {
            *scaled = lower[entry(k, j)] * inverse;
        }
        for i in (0..size).filter(|&i| i != k) {
            let factor = lower[entry(i, k)];
            for (value, &scaled) in lower[packed(i)..][..=i].iter_mut().zip(&scaled) {
                *value = *value - factor * scaled;
                if size_of::<V>() > size_of::<f64>() {
                    keep_lanes_whole();
                }
            }
            lower[entry(i, k)] = scaled[i];
        }
        lower[entry(k, k)] = zero - inverse;
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn a_sweep_inverts_its_block_and_solves_for_the_column_before() {
        let mut lower = [0.0, 5.0, 2.0, 10.0, 1.0, 3.0];
        sweep(&mut lower, 1..3);
        assert_relative_eq!(lower[1..], [1.0, -0.6, 3.0, 0.2, -0.4][..], epsilon = 1e-14);
    }
}

//! Inverses of matrices so small that a library call would cost more than the arithmetic.

use std::ops::Range;

/// The largest size: three AVX-512 registers to a row.
pub(crate) const SMALL: usize = 24;

/// A symmetric matrix in its leading rows and columns.
pub(crate) type Square = [[f64; SMALL]; SMALL];

pub(crate) const ZERO: Square = [[0.0; SMALL]; SMALL];

/// The sweep operator on the positive definite block A that `pivots` spans. A becomes −A⁻¹, and the
/// part b of each earlier row that lies beside it becomes A⁻¹b.
#[inline(always)]
pub(crate) fn sweep(square: &mut Square, pivots: Range<usize>) {
    for k in pivots.clone() {
        let column = square[k];
        let (mut pivot, mut keep) = (column, [1.0; SMALL]);
        (pivot[k], keep[k]) = (-1.0, 0.0);
        let inverse = column[k].recip();
        pivot.iter_mut().for_each(|value| *value *= inverse);
        for i in 0..pivots.end {
            for j in 0..SMALL {
                square[i][j] = square[i][j] * keep[j] - column[i] * pivot[j];
            }
        }
        square[k] = pivot;
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn a_sweep_inverts_its_block_and_solves_for_the_row_above() {
        let mut square = ZERO;
        square[0][1..3].copy_from_slice(&[5.0, 10.0]);
        square[1][..3].copy_from_slice(&[5.0, 2.0, 1.0]);
        square[2][..3].copy_from_slice(&[10.0, 1.0, 3.0]);
        sweep(&mut square, 1..3);
        assert_relative_eq!(square[0][1..3], [1.0, 3.0][..], epsilon = 1e-14);
        assert_relative_eq!(square[1][1..3], [-0.6, 0.2][..], epsilon = 1e-14);
        assert_relative_eq!(square[2][1..3], [0.2, -0.4][..], epsilon = 1e-14);
    }
}

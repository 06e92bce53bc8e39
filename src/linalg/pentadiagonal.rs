//! Symmetric positive definite matrices with two bands of blocks on either side of the diagonal.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use super::simd::vectorised;
use super::small::{SMALL, entry, packed, sweep};

/// For each block row in turn, the block on the diagonal and the two to its right, by columns. The
/// blocks past the last column are zero.
pub(crate) struct Pentadiagonal {
    /// That of a block, at most [`SMALL`].
    size: usize,
    values: Vec<f64>,
}

/// Runs `$body` with a constant `$size` of 1 where it can, so that scalars cost no more than scalars.
macro_rules! by_size {
    ($matrix:ident, $size:ident => $body:expr) => {
        vectorised(
            #[inline(always)]
            || match $matrix.size {
                1 => {
                    let $size = 1;
                    $body
                }
                $size => $body,
            },
        )
    };
}

impl Pentadiagonal {
    pub fn zeros(size: usize, blocks: usize) -> Self {
        assert!(size <= SMALL);
        // Two more block rows take the updates that fall past the end.
        Self { size, values: vec![0.0; 3 * size * size * (blocks + 2)] }
    }

    fn blocks(&self) -> usize {
        self.values.len() / (3 * self.size * self.size) - 2
    }

    /// A column for each block row.
    pub fn as_mat(&self) -> MatRef<'_, f64> {
        let (rows, columns) = (3 * self.size * self.size, self.blocks());
        MatRef::from_column_major_slice(&self.values[..rows * columns], rows, columns)
    }

    pub fn as_mat_mut(&mut self) -> MatMut<'_, f64> {
        let (rows, columns) = (3 * self.size * self.size, self.blocks());
        MatMut::from_column_major_slice_mut(&mut self.values[..rows * columns], rows, columns)
    }

    /// A column of the block that lies `band` to the right of the diagonal in block row `block`.
    #[inline(always)]
    pub fn column(&self, block: usize, band: usize, column: usize) -> &[f64] {
        &self.values[((3 * block + band) * self.size + column) * self.size..][..self.size]
    }

    #[inline(always)]
    pub fn column_mut(&mut self, block: usize, band: usize, column: usize) -> &mut [f64] {
        &mut self.values[((3 * block + band) * self.size + column) * self.size..][..self.size]
    }

    /// Factors it as UᵀDU. The diagonal then holds D⁻¹, and the bands hold U.
    pub fn factor(&mut self) {
        let (blocks, mut copy) = (self.blocks(), vec![0.0; 2 * self.size * self.size]);
        by_size!(self, size => for block in 0..blocks {
            let area = size * size;
            let (own, later) = self.values[3 * area * block..][..9 * area].split_at_mut(3 * area);
            let ((pivot, bands), copy) = (own.split_at_mut(area), &mut copy[..2 * area]);
            symmetrise(size, pivot);
            invert(pivot, size);
            copy.copy_from_slice(bands);
            product(size, bands, Accum::Replace, 1.0, Plain(pivot), copy);
            product(size, &mut later[..2 * area], Accum::Add, -1.0, Transposed(&copy[..area]), bands);
            let last = &mut later[3 * area..][..area];
            product(size, last, Accum::Add, -1.0, Transposed(&copy[area..]), &bands[area..]);
        })
    }

    /// Solves with the factors, for `width` columns in each block row. Two rows of zeros follow those.
    pub fn solve(&self, width: usize, sides: &mut [f64]) {
        let (blocks, mut copy) = (self.blocks(), vec![0.0; width * self.size]);
        by_size!(self, size => {
            let (area, length) = (size * size, size * width);
            let factors = |block: usize| &self.values[3 * area * block..][..3 * area];
            for block in 0..blocks {
                let (own, later) = sides[length * block..][..3 * length].split_at_mut(length);
                for (band, side) in factors(block)[area..].chunks_exact(area).zip(later.chunks_exact_mut(length)) {
                    product(size, side, Accum::Add, -1.0, Transposed(band), own);
                }
                copy.copy_from_slice(own);
                product(size, own, Accum::Replace, 1.0, Plain(&factors(block)[..area]), &copy);
            }
            for block in (0..blocks).rev() {
                let (own, later) = sides[length * block..][..3 * length].split_at_mut(length);
                for (band, side) in factors(block)[area..].chunks_exact(area).zip(later.chunks_exact(length)) {
                    product(size, own, Accum::Add, -1.0, Plain(band), side);
                }
            }
        })
    }

    /// Replaces the factors by the same blocks of the inverse, by the recurrence of Takahashi, Fagan and
    /// Chen.
    pub fn invert(&mut self) {
        let (blocks, area) = (self.blocks(), self.size * self.size);
        let (mut copy, mut mirrored) = (vec![0.0; 2 * area], vec![0.0; 2 * area]);
        by_size!(self, size => for block in (0..blocks).rev() {
            let area = size * size;
            let (own, later) = self.values[3 * area * block..][..9 * area].split_at_mut(3 * area);
            let ((pivot, bands), copy) = (own.split_at_mut(area), &mut copy[..2 * area]);
            let mirrored = &mut mirrored[..2 * area];
            copy.copy_from_slice(bands);
            let (first, second) = copy.split_at(area);
            transpose(size, &later[area..2 * area], &mut mirrored[..area]);
            mirrored[area..].copy_from_slice(&later[3 * area..][..area]);
            product(size, bands, Accum::Replace, -1.0, Plain(first), &later[..2 * area]);
            product(size, bands, Accum::Add, -1.0, Plain(second), mirrored);
            for (factor, band) in [first, second].into_iter().zip(bands.chunks_exact(area)) {
                transpose(size, band, &mut mirrored[..area]);
                product(size, pivot, Accum::Add, -1.0, Plain(factor), &mirrored[..area]);
            }
            symmetrise(size, pivot);
        })
    }
}

/// A block as the left factor of a product.
#[derive(Clone, Copy)]
enum Left<'a> {
    Plain(&'a [f64]),
    Transposed(&'a [f64]),
}
use Left::{Plain, Transposed};

/// `out` gets `sign` × `left` × `right`.
#[inline(always)]
fn product(size: usize, out: &mut [f64], accum: Accum, sign: f64, left: Left<'_>, right: &[f64]) {
    let (Plain(block) | Transposed(block)) = left;
    if size == 1 {
        for (out, right) in out.iter_mut().zip(right) {
            *out = if accum == Accum::Add { *out } else { 0.0 } + sign * block[0] * right;
        }
        return;
    }
    let (block, width) = (MatRef::from_column_major_slice(block, size, size), out.len() / size);
    matmul(
        MatMut::from_column_major_slice_mut(out, size, width),
        accum,
        if matches!(left, Plain(_)) { block } else { block.transpose() },
        MatRef::from_column_major_slice(right, size, width),
        sign,
        Par::Seq,
    );
}

#[inline(always)]
fn transpose(size: usize, block: &[f64], out: &mut [f64]) {
    for (row, out) in out.chunks_exact_mut(size).enumerate() {
        out.iter_mut().zip(block.chunks_exact(size)).for_each(|(out, column)| *out = column[row]);
    }
}

/// Both recurrences would amplify what rounding leaves of a skew part.
#[inline(always)]
fn symmetrise(size: usize, block: &mut [f64]) {
    for i in 1..size {
        for j in 0..i {
            let mean = (block[i * size + j] + block[j * size + i]) / 2.0;
            (block[i * size + j], block[j * size + i]) = (mean, mean);
        }
    }
}

#[inline(always)]
fn invert(block: &mut [f64], size: usize) {
    if size == 1 {
        block[0] = block[0].recip();
        return;
    }
    let mut lower = [0.0; packed(SMALL)];
    for (i, row) in block.chunks_exact(size).enumerate() {
        lower[packed(i)..][..=i].copy_from_slice(&row[..=i]);
    }
    sweep(&mut lower, 0..size);
    for (i, row) in block.chunks_exact_mut(size).enumerate() {
        row.iter_mut().enumerate().for_each(|(j, value)| *value = -lower[entry(i, j)]);
    }
}

#[cfg(test)]
mod tests {
    use faer::Mat;
    use faer::linalg::solvers::DenseSolveCore;

    use super::*;

    #[test]
    fn solves_and_inverts_as_a_dense_matrix_does() {
        for (size, blocks) in [(1, 9), (3, 1), (5, 7)] {
            let order = size * blocks;
            let entry = |i: usize, j: usize| match (i / size).abs_diff(j / size) {
                _ if i == j => 6.0 * size as f64,
                0..=2 => ((i * j + i + j) as f64).sin(),
                _ => 0.0,
            };
            let place =
                |row: usize, block: usize| (block * size + row % size, block * size + row / size);
            let mut matrix = Pentadiagonal::zeros(size, blocks);
            matrix.as_mat_mut().copy_from(Mat::from_fn(3 * size * size, blocks, |row, block| {
                let (i, j) = place(row, block);
                if j < order { entry(i, j) } else { 0.0 }
            }));
            let inverse = Mat::from_fn(order, order, entry).partial_piv_lu().inverse();

            let mut sides = vec![0.0; size * (blocks + 2)];
            sides[order / 2] = 1.0;
            matrix.factor();
            matrix.solve(1, &mut sides);
            (0..order).for_each(|i| assert!((sides[i] - inverse[(i, order / 2)]).abs() < 1e-13));
            matrix.invert();
            for (row, block) in
                (0..3 * size * size).flat_map(|row| (0..blocks).map(move |it| (row, it)))
            {
                let (i, j) = place(row, block);
                let wanted = if j < order { inverse[(i, j)] } else { 0.0 };
                assert!((matrix.as_mat()[(row, block)] - wanted).abs() < 1e-13);
            }
        }
    }
}

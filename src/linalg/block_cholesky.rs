//! Sparse positive definite systems of 6 × 6 blocks, whose pattern stays while their values change.
//!
//! At a few hundred blocks, faer's sparse factorisations spend most of their time on indices. This one
//! works a block at a time, with all indices found beforehand.

use std::collections::BTreeSet;

use super::simd::vectorised;
use crate::{Error, Result};

/// Six values, padded to a vector register.
pub(crate) type Row = [f32; 8];
pub(crate) type Block = [Row; 6];

/// The factorisation A = UᵀU, in the order of minimum degree.
pub(crate) struct BlockCholesky {
    /// The unknowns as they are eliminated.
    order: Vec<usize>,
    /// The start of each row of U, and for each block its unknown. A row begins on the diagonal.
    starts: Vec<usize>,
    columns: Vec<usize>,
    /// For each pair of blocks in each row, the block that their product is taken from.
    targets: Vec<u32>,
    /// The block of each unknown and then of each pair, and whether it is stored transposed.
    places: Vec<(usize, bool)>,
    blocks: Vec<Block>,
}

impl BlockCholesky {
    /// For so many unknowns, of which the distinct `pairs` are coupled.
    pub fn new(size: usize, pairs: &[[usize; 2]]) -> Self {
        let mut neighbours = vec![BTreeSet::new(); size];
        for &[a, b] in pairs {
            neighbours[a].insert(b);
            neighbours[b].insert(a);
        }
        let (mut order, mut ranks) = (Vec::new(), vec![usize::MAX; size]);
        while let Some(next) =
            (0..size).filter(|&it| ranks[it] == usize::MAX).min_by_key(|&it| neighbours[it].len())
        {
            let clique = neighbours[next].clone();
            for &member in &clique {
                neighbours[member].remove(&next);
                neighbours[member].extend(clique.iter().filter(|&&it| it != member));
            }
            ranks[next] = order.len();
            order.push(next);
        }
        let (mut starts, mut columns) = (vec![0], Vec::new());
        for &own in &order {
            columns.extend(neighbours[own].iter().chain([&own]));
            columns[starts[ranks[own]]..].sort_unstable_by_key(|&it: &usize| ranks[it]);
            starts.push(columns.len());
        }
        let place = |row: usize, column: usize| {
            let (start, end) = (starts[ranks[row]], starts[ranks[row] + 1]);
            start + columns[start..end].partition_point(|&it| ranks[it] < ranks[column])
        };
        let mut targets = Vec::new();
        for row in starts.array_windows().map(|&[start, end]| &columns[start + 1..end]) {
            for (first, &a) in row.iter().enumerate() {
                targets.extend(row[first..].iter().map(|&b| place(a, b) as u32));
            }
        }
        let of_pair = |[a, b]: [usize; 2]| {
            if ranks[a] <= ranks[b] { (place(a, b), false) } else { (place(b, a), true) }
        };
        let places =
            (0..size).map(|it| [it; 2]).chain(pairs.iter().copied()).map(of_pair).collect();
        Self {
            blocks: vec![Block::default(); columns.len()],
            order,
            starts,
            columns,
            targets,
            places,
        }
    }

    /// Replaces `rhs` by the solution. The rows of each of the `couplings` are its pair's first unknown's.
    pub fn solve(
        &mut self,
        diagonal: &[Block],
        couplings: &[Block],
        rhs: &mut [Row],
    ) -> Result<()> {
        self.blocks.fill(Block::default());
        for (block, &(place, is_transposed)) in diagonal.iter().chain(couplings).zip(&self.places) {
            let own = &mut self.blocks[place];
            match is_transposed {
                true => (0..6).for_each(|row| {
                    (0..6).for_each(|column| own[row][column] = block[column][row])
                }),
                false => *own = *block,
            }
        }
        vectorised(
            #[inline(always)]
            || {
                self.eliminate(rhs);
                self.substitute(rhs);
            },
        );
        match rhs.as_flattened().iter().all(|it| it.is_finite()) {
            true => Ok(()),
            false => Err(Error::Numerical("a block Cholesky factorisation")),
        }
    }

    /// Factors the matrix, and solves with Uᵀ.
    #[inline(always)]
    fn eliminate(&mut self, rhs: &mut [Row]) {
        let mut targets = self.targets.iter();
        for (&own, &[start, end]) in self.order.iter().zip(self.starts.array_windows()) {
            let (row, later) = self.blocks[start..].split_at_mut(end - start);
            let (diagonal, others) = row.split_at_mut(1);
            let (pivots, mut side) = (&mut diagonal[0], rhs[own]);
            let mut inverses = [0.0; 6];
            for k in 0..6 {
                for above in 0..k {
                    side[k] -= pivots[above][k] * side[above];
                    pivots[k] = less(pivots[k], pivots[above][k], &pivots[above]);
                }
                inverses[k] = pivots[k][k].sqrt().recip();
                side[k] *= inverses[k];
                pivots[k] = less(Row::default(), -inverses[k], &pivots[k]);
            }
            rhs[own] = side;
            for (block, &column) in others.iter_mut().zip(&self.columns[start + 1..]) {
                let mut rest = rhs[column];
                for k in 0..6 {
                    let mut values = block[k];
                    for above in 0..k {
                        values = less(values, pivots[above][k], &block[above]);
                    }
                    block[k] = less(Row::default(), -inverses[k], &values);
                    rest = less(rest, side[k], &block[k]);
                }
                rhs[column] = rest;
            }
            for (first, left) in others.iter().enumerate() {
                for (right, &target) in others[first..].iter().zip(&mut targets) {
                    let (target, right) = (&mut later[target as usize - end], *right);
                    for (row, values) in target.iter_mut().enumerate() {
                        let mut sum = *values;
                        for k in 0..6 {
                            sum = less(sum, left[k][row], &right[k]);
                        }
                        *values = sum;
                    }
                }
            }
        }
    }

    /// Solves with U.
    #[inline(always)]
    fn substitute(&self, rhs: &mut [Row]) {
        for (&own, &[start, end]) in self.order.iter().zip(self.starts.array_windows()).rev() {
            let mut sums = Block::default();
            for (block, &column) in
                self.blocks[start + 1..end].iter().zip(&self.columns[start + 1..])
            {
                for k in 0..6 {
                    for lane in 0..8 {
                        sums[k][lane] += block[k][lane] * rhs[column][lane];
                    }
                }
            }
            let (pivots, side) = (&self.blocks[start], &mut rhs[own]);
            for k in (0..6).rev() {
                let known: f32 = (k + 1..6).map(|it| pivots[k][it] * side[it]).chain(sums[k]).sum();
                side[k] = (side[k] - known) / pivots[k][k];
            }
        }
    }
}

/// `from` less `factor` times `row`.
#[inline(always)]
fn less(mut from: Row, factor: f32, row: &Row) -> Row {
    for lane in 0..8 {
        from[lane] -= factor * row[lane];
    }
    from
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_of_blocks_is_solved_to_rounding() {
        let pairs = Vec::from_iter(
            (0..30).flat_map(|it| [[it, it + 1], [it + 5, it]]).filter(|it| it[0].max(it[1]) < 30),
        );
        let block = |seed: usize, entry: &dyn Fn(usize, usize, f32) -> f32| -> Block {
            let noise =
                |row: usize, column: usize| ((seed * 36 + row * 6 + column) as f32).powi(2).sin();
            std::array::from_fn(|row| {
                std::array::from_fn(|it| if it < 6 { entry(row, it, noise(row, it)) } else { 0.0 })
            })
        };
        let couplings = Vec::from_iter((0..pairs.len()).map(|it| block(it, &|_, _, noise| noise)));
        let diagonal = vec![
            block(0, &|row, column, _| if row == column {
                20.0
            } else {
                1.0 / (1 + row + column) as f32
            });
            30
        ];
        let truth = Vec::from_iter((0..30).map(|it| block(it, &|_, _, noise| noise)[3]));
        let mut rhs = vec![Row::default(); 30];
        for (row, column) in (0..6).flat_map(|row| (0..6).map(move |column| (row, column))) {
            (0..30).for_each(|it| rhs[it][row] += diagonal[it][row][column] * truth[it][column]);
            for (&[a, b], block) in pairs.iter().zip(&couplings) {
                rhs[a][row] += block[row][column] * truth[b][column];
                rhs[b][column] += block[row][column] * truth[a][row];
            }
        }
        let mut solver = BlockCholesky::new(30, &pairs);
        solver.solve(&diagonal, &couplings, &mut rhs).unwrap();
        approx::assert_abs_diff_eq!(rhs.as_flattened(), truth.as_flattened(), epsilon = 1e-5);
        assert!(solver.solve(&[Block::default(); 30], &couplings, &mut rhs).is_err());
    }
}

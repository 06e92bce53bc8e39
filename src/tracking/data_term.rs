//! The data term: a scan's matches, as one quadratic for each node.

use rayon::prelude::*;

use super::skin::{Floats, Posed, Skin, Triple};
use crate::geometry::rigid::Rigid;
use crate::linalg::block_cholesky::{Block, Row};
use crate::linalg::lanes::Lanes;
use crate::linalg::simd::vectorised;

/// The matches of one patch, sample by sample: their point-to-plane and their point-to-point weight,
/// and the negative gradient.
#[derive(Clone, Copy)]
pub(super) struct MatchTerms {
    pub across: Floats,
    pub around: Floats,
    pub forces: Triple,
}

/// A quadratic in a node's twist: three angles about its own position, and a shift.
#[derive(Clone, Copy, Default)]
pub(super) struct DataTerm {
    pub hessian: Block,
    /// The torque and the force.
    pub wrench: Row,
}

impl DataTerm {
    /// The same quadratic after a `twist`.
    pub fn advance(&mut self, twist: &Row) {
        for (wrench, row) in self.wrench.iter_mut().zip(self.hessian) {
            *wrench -= row.iter().zip(twist).map(|(a, b)| a * b).sum::<f32>();
        }
    }
}

/// Each match is shared among the nodes of its sample, which bounds the true Hessian from above.
pub(super) fn gather(
    skin: &Skin,
    posed: &[Posed],
    terms: &[MatchTerms],
    pose: &[Rigid],
) -> Vec<DataTerm> {
    let term = |(moved, node): (&Vec<(u32, u8)>, &Rigid)| {
        let (mut planes, mut moments, mut wrench) =
            ([Lanes::zero(); 21], [Lanes::zero(); 10], [Lanes::zero(); 6]);
        vectorised(
            #[inline(always)]
            || {
                for &(patch, slot) in moved {
                    let (Posed { at, normals }, terms) =
                        (&posed[patch as usize], &terms[patch as usize]);
                    let share = skin.patches[patch as usize].shares[usize::from(slot)];
                    let arm = |axis: usize| at[axis] - Lanes::splat(node.origin[axis] as f32);
                    let arm = [arm(0), arm(1), arm(2)];
                    for (sum, term) in wrench.iter_mut().zip(about(&arm, &terms.forces)) {
                        *sum = *sum + share * term;
                    }
                    add_products(
                        &mut moments,
                        share * terms.around,
                        &[arm[0], arm[1], arm[2], Lanes::splat(1.0)],
                    );
                    if terms.across.sum() > 0.0 {
                        add_products(&mut planes, share * terms.across, &about(&arm, normals));
                    }
                }
            },
        );
        let [xx, xy, yy, xz, yz, zz, x, y, z, one] = moments.map(Lanes::sum);
        let mut hessian = [
            [yy + zz, -xy, -xz, 0.0, -z, y],
            [-xy, xx + zz, -yz, z, 0.0, -x],
            [-xz, -yz, xx + yy, -y, x, 0.0],
            [0.0, z, -y, one, 0.0, 0.0],
            [-z, 0.0, x, 0.0, one, 0.0],
            [y, -x, 0.0, 0.0, 0.0, one],
        ];
        let entries = (0..6).flat_map(|row| (0..=row).map(move |column| (row, column)));
        for ((row, column), sum) in entries.zip(planes) {
            hessian[row][column] += sum.sum();
            hessian[column][row] = hessian[row][column];
        }
        let padded = |[a, b, c, d, e, f]: [f32; 6]| [a, b, c, d, e, f, 0.0, 0.0];
        DataTerm { hessian: hessian.map(padded), wrench: padded(wrench.map(Lanes::sum)) }
    };
    skin.moved.par_iter().zip(pose).with_min_len(16).map(term).collect()
}

/// The torque of a `force` at the end of an `arm`, and the force.
#[inline(always)]
fn about(arm: &Triple, force: &Triple) -> [Floats; 6] {
    let ([x, y, z], [a, b, c]) = (*arm, *force);
    [y * c - z * b, z * a - x * c, x * b - y * a, a, b, c]
}

/// Adds the lower triangle of `weight` times the outer product of `terms`, row by row.
#[inline(always)]
fn add_products<const TERMS: usize, const SUMS: usize>(
    sums: &mut [Floats; SUMS],
    weight: Floats,
    terms: &[Floats; TERMS],
) {
    for row in 0..TERMS {
        let weighted = weight * terms[row];
        for (column, &term) in terms[..=row].iter().enumerate() {
            let place = row * (row + 1) / 2 + column;
            sums[place] = sums[place] + weighted * term;
        }
    }
}

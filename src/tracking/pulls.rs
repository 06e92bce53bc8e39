//! What a scan's matches ask of each node.

use rayon::prelude::*;

use super::skin::{Floats, Posed, Skin, Triple};
use crate::geometry::rigid::Rigid;
use crate::linalg::block_cholesky::{Block, Row};
use crate::linalg::lanes::Lanes;
use crate::linalg::simd::vectorised;

/// The springs on the samples of one patch: their stiffness along the normal and in every direction,
/// and the force that they exert.
#[derive(Clone, Copy)]
pub(super) struct Springs {
    pub across: Floats,
    pub around: Floats,
    pub forces: Triple,
}

/// A quadratic in a node's twist: three angles about its own position, and a shift.
#[derive(Clone, Copy, Default)]
pub(super) struct Pull {
    pub hessian: Block,
    /// The torque and the force.
    pub wrench: Row,
}

impl Pull {
    /// The same quadratic after a `twist`.
    pub fn advance(&mut self, twist: &Row) {
        for (wrench, row) in self.wrench.iter_mut().zip(self.hessian) {
            *wrench -= row.iter().zip(twist).map(|(a, b)| a * b).sum::<f32>();
        }
    }
}

/// Each spring is shared among the nodes of its sample, which bounds the true Hessian from above.
pub(super) fn gather(
    skin: &Skin,
    posed: &[Posed],
    springs: &[Springs],
    pose: &[Rigid],
) -> Vec<Pull> {
    let pull = |(moved, node): (&Vec<(u32, u8)>, &Rigid)| {
        let (mut planes, mut moments, mut wrench) =
            ([Lanes::zero(); 21], [Lanes::zero(); 10], [Lanes::zero(); 6]);
        vectorised(
            #[inline(always)]
            || {
                for &(patch, slot) in moved {
                    let (Posed { at, normals }, springs) =
                        (&posed[patch as usize], &springs[patch as usize]);
                    let share = skin.patches[patch as usize].shares[usize::from(slot)];
                    let arm = |axis: usize| at[axis] - Lanes::splat(node.origin[axis] as f32);
                    let arm = [arm(0), arm(1), arm(2)];
                    for (sum, term) in wrench.iter_mut().zip(about(&arm, &springs.forces)) {
                        *sum = *sum + share * term;
                    }
                    add_products(
                        &mut moments,
                        share * springs.around,
                        &[arm[0], arm[1], arm[2], Lanes::splat(1.0)],
                    );
                    if springs.across.sum() > 0.0 {
                        add_products(&mut planes, share * springs.across, &about(&arm, normals));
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
        Pull { hessian: hessian.map(padded), wrench: padded(wrench.map(Lanes::sum)) }
    };
    skin.moved.par_iter().zip(pose).with_min_len(16).map(pull).collect()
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

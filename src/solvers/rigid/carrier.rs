//! Moves one point with a few others: by their rigid motion, plus a kriging of what that misses.

use super::tuning::*;
use crate::geometry::rigid::{Rigid, Vector, dot, minus, mix, squared_distance};
use crate::linalg::approximate::matern;
use crate::linalg::simd::LANES;

/// One value for each donor, and 0 for the rest.
type Shares = [f64; LANES];

pub(super) struct Carrier<'a> {
    /// Where the donors start, and what each counts for in the rigid fit.
    start: &'a [Vector],
    weights: Shares,
    dims: usize,
    /// The combination of the donors that comes closest to the rider, and the rest of the way.
    shares: Shares,
    arm: Vector,
    /// About the error that the rider has gained by the end.
    pub deviation: f64,
}

impl<'a> Carrier<'a> {
    /// For a `rider` whose donors go from `start` to `end`, and have those `stiffnesses`.
    #[inline(always)]
    pub fn new(
        rider: Vector,
        [start, end]: [&'a [Vector]; 2],
        stiffnesses: Shares,
        dims: usize,
    ) -> Self {
        let (mut weights, mut misfit, mut swing) = (normalised(stiffnesses), 0.0, 0.0);
        // A donor that touches the others but moves on its own loses its say.
        for _ in 0..ROBUST_FITS {
            let (centre, motion) = (mix(start, &weights), Rigid::fit(end, start, &weights, dims));
            swing = (3.0 - (0..3).map(|axis| motion.axes[axis][axis]).sum::<f64>()).max(0.0);
            let mut misfits = [0.0; LANES];
            for (misfit, (&from, &to)) in misfits.iter_mut().zip(start.iter().zip(end)) {
                *misfit = squared_distance(minus(from, centre), motion.local(to));
            }
            misfit = weights.iter().zip(&misfits).map(|(weight, misfit)| weight * misfit).sum();
            for (weight, own) in weights.iter_mut().zip(misfits) {
                *weight /= 1.0 + own / (2.0 * misfit + f64::MIN_POSITIVE);
            }
            weights = normalised(weights);
        }
        let (shares, centre) = (krige(rider, start, &weights), mix(start, &weights));
        let arm = minus(rider, mix(start, &shares));
        let donors = start.iter().zip(&weights);
        let spread: f64 =
            donors.map(|(&donor, weight)| weight * squared_distance(donor, centre)).sum();
        // The doubt in the rotation swings the arm. It comes from the misfit and, since a distant
        // rider may be past a joint, from the squared angle itself.
        let misfit = misfit + JOINT * JOINT * swing * dot(arm, arm);
        let deviation = match start.len() >= dims {
            true => {
                misfit.sqrt() * (dot(arm, arm) / (spread + f64::MIN_POSITIVE)).powf(0.5 * POWER)
            }
            false => squared_distance(centre, mix(end, &weights)).sqrt(),
        };
        Self { start, weights, dims, shares, arm, deviation }
    }

    /// Where the rider is when the donors are at `now`.
    #[inline(always)]
    pub fn carry(&self, now: &[Vector]) -> Vector {
        let motion = Rigid::fit(now, self.start, &self.weights, self.dims);
        Rigid { origin: mix(now, &self.shares), ..motion }.world(self.arm)
    }
}

#[inline(always)]
fn normalised(mut weights: Shares) -> Shares {
    let shrink = weights.iter().sum::<f64>().recip();
    weights.iter_mut().for_each(|weight| *weight *= shrink);
    weights
}

/// The shares of the `donors` in a smooth field at `rider`, whose mean is that under `weights`.
#[inline(always)]
fn krige(rider: Vector, donors: &[Vector], weights: &Shares) -> Shares {
    let (count, mut sites, mut reach) = (donors.len(), [[0.0; LANES]; 3], 0.0);
    for (site, &donor) in donors.iter().enumerate() {
        (0..3).for_each(|axis| sites[axis][site] = donor[axis] - rider[axis]);
        reach += squared_distance(donor, rider).sqrt() / count as f64;
    }
    let shrink = (KERNEL_LENGTH * reach + f64::MIN_POSITIVE).recip();
    let heaviest = weights.iter().copied().fold(0.0, f64::max);
    // Each row has the covariances with the donors and then with the rider, who is at the origin.
    let mut rows = [[0.0; LANES]; LANES];
    for (site, row) in rows.iter_mut().enumerate().take(count) {
        let ([xs, ys, zs], own) = (&sites, [sites[0][site], sites[1][site], sites[2][site]]);
        for other in 0..LANES {
            let square = squared_distance([xs[other], ys[other], zs[other]], own);
            row[other] = matern(square.sqrt() * shrink);
        }
        row[site] += NUGGET * heaviest / (weights[site] + f64::EPSILON);
    }
    for site in 0..count {
        let (mut pivot, inverse) = (rows[site], rows[site][site].recip());
        pivot.iter_mut().for_each(|value| *value *= inverse);
        for row in &mut rows[..count] {
            let factor = row[site];
            for other in 0..LANES {
                row[other] -= factor * pivot[other];
            }
        }
        rows[site] = pivot;
    }
    let left = 1.0 - rows.iter().map(|row| row[LANES - 1]).sum::<f64>();
    std::array::from_fn(|site| rows[site][LANES - 1] + left * weights[site])
}

//! The law of motion of a group of points: their accelerations are linear in their velocities and
//! their pose, alike on all axes, plus shocks.

use faer::linalg::solvers::Solve;
use faer::{Mat, MatRef, Side};

use super::tuning::{ENDS, RIDGE};
use crate::linalg::dense::{product, symmetric_eigen};
use crate::{Error, Result};

/// Every matrix here acts on three consecutive frames of one axis.
pub(super) struct Law {
    /// Gives shocks of variance 1, each of which is mostly one point's.
    pub shocks: Mat<f64>,
    /// For each lag and shock, a column with what it adds to one block row of the precision.
    pub products: Mat<f64>,
    /// The precision that keeps velocities and pose ordinary. Without it at both ends, a motion that
    /// dies away would explode when it is followed back in time.
    pub ends: Mat<f64>,
}

/// The matrix that gives the acceleration, the velocity and the centred pose.
pub(super) fn basis(size: usize) -> Mat<f64> {
    const STENCILS: [[f64; 3]; 3] = [[1.0, -2.0, 1.0], [-1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
    Mat::from_fn(3 * size, 3 * size, |row, column| {
        let centring = if row / size == 2 { (size as f64).recip() } else { 0.0 };
        STENCILS[row / size][column / size] * (f64::from(row % size == column % size) - centring)
    })
}

impl Law {
    /// From the mean products in the [`basis`] over so many `frames`. No shock has a variance below
    /// `rounding`. Unless it `has_drag`, a point alone keeps its velocity.
    pub fn fit(
        moments: MatRef<'_, f64>,
        frames: usize,
        rounding: f64,
        has_drag: bool,
    ) -> Result<Self> {
        let size = moments.nrows() / 3;
        let (inputs, caution, basis) = (size..3 * size, size as f64 / frames as f64, basis(size));
        let mut gram = moments.get(inputs.clone(), inputs.clone()).to_owned();
        // The ridge draws the law to that of points which move on their own.
        let mut law =
            Mat::from_fn(2 * size, size, |input, point| match input == point && has_drag {
                true => (moments[(size + point, point)] / (gram[(point, point)] + rounding))
                    .clamp(-1.0, 0.0),
                false => 0.0,
            });
        let unexplained =
            moments.get(inputs.clone(), ..size) - product(gram.as_ref(), law.as_ref());
        for input in 0..2 * size {
            gram[(input, input)] += gram[(input, input)] * RIDGE[input / size] * caution + rounding;
        }
        let gram = gram.llt(Side::Lower).map_err(|_| Error::Numerical("a law of motion"))?;
        if size > 1 {
            law += gram.solve(unexplained);
        }
        let misses = Mat::from_fn(size, 3 * size, |point, term| match term.checked_sub(size) {
            Some(input) => -law[(input, point)],
            None => f64::from(term == point),
        });
        let covariance = product(product(misses.as_ref(), moments).as_ref(), misses.transpose());
        let whitening = inverse_root(covariance.as_ref(), RIDGE[2] * caution, rounding)?;
        let shocks = product(product(whitening.as_ref(), misses.as_ref()).as_ref(), basis.as_ref());
        let state = basis.get(inputs, ..);
        let ends = product(state.transpose(), gram.solve(state).as_ref()) * (ENDS / size as f64);
        Ok(Self { products: products(shocks.as_ref()), shocks, ends })
    }
}

/// The whitening that stays closest to scaling each variable alone.
fn inverse_root(covariance: MatRef<'_, f64>, ridge: f64, rounding: f64) -> Result<Mat<f64>> {
    let size = covariance.nrows();
    let deviations =
        Vec::from_iter((0..size).map(|i| (covariance[(i, i)].max(0.0) + rounding).sqrt()));
    let correlation = Mat::from_fn(size, size, |i, j| match i == j {
        true => 1.0,
        false => covariance[(i, j)] / (deviations[i] * deviations[j]),
    });
    let (values, vectors) = symmetric_eigen(correlation.as_ref())?;
    let scaled = Mat::from_fn(size, size, |i, j| {
        vectors[(j, i)] / (values[i].max(0.0) + ridge).sqrt() / deviations[j]
    });
    Ok(product(vectors.as_ref(), scaled.as_ref()))
}

fn products(shocks: MatRef<'_, f64>) -> Mat<f64> {
    let size = shocks.nrows();
    let mut products = Mat::zeros(3 * size * size, 3 * size);
    for (term, first) in (0..3 * size).map(|term| (term, term / size * size)) {
        let row = Vec::from_iter(shocks.get(term % size, first..).iter().copied());
        for (out, right) in products.col_as_slice_mut(term).chunks_exact_mut(size).zip(&row) {
            out.iter_mut().zip(&row).for_each(|(out, left)| *out = left * right);
        }
    }
    products
}

//! Data in which a point's neighbours say nothing about it.

use faer::{Mat, MatMut};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;

use super::motion::{FRAME_RATE, Motion, Wander, animate, spatial};
use crate::error::check;
use crate::linalg::dense::multiply;
use crate::scalar::precompiled;
use crate::{Result, Scalar, Sequence, Shape};

/// Points that each follow their own smooth path through a cube 2 m wide, at 30 frames a second.
///
/// # Errors
/// If the shape is [invalid](Shape::values).
pub fn particles<T: Scalar>(frames: usize, points: usize, seed: u64) -> Result<Sequence<T>> {
    animate(spatial(frames, points)?, FRAME_RATE, drift(points, seed))
}

fn drift(points: usize, seed: u64) -> Motion {
    let rng = &mut Pcg64::seed_from_u64(seed);
    let paths = Vec::from_iter((0..points).map(|_| [0.3; 3].map(|hertz| Wander::new(rng, hertz))));
    Box::new(move |time| {
        paths.iter().map(|path| path.each_ref().map(|axis| axis.at(time))).collect()
    })
}

/// A matrix of the given rank, the product of two Gaussian factors, with entries of variance 1.
/// Rows are frames, and columns are points with one coordinate.
///
/// # Errors
/// If the shape is [invalid](Shape::values), or `rank` is 0 or above the shorter side.
pub fn low_rank<T: Scalar>(
    rows: usize,
    columns: usize,
    rank: usize,
    seed: u64,
) -> Result<Sequence<T>> {
    precompiled!(T, |rows: usize, columns: usize, rank: usize, seed: u64| -> Result<Sequence<T>> {
        let shape = Shape::new(rows, columns, 1);
        let count = shape.values()?;
        let possible = (1..=rows.min(columns)).contains(&rank);
        check("the rank", rank as f64, possible, "from 1 to the matrix's shorter side")?;
        let (mut rng, scale) = (Pcg64::seed_from_u64(seed), (rank as f64).powf(-0.25));
        let [left, right] = [rows, columns].map(|side| {
            Mat::from_fn(side, rank, |_, _| T::of(scale * rng.sample::<f64, _>(StandardNormal)))
        });
        let mut values = vec![T::zero(); count];
        multiply(
            MatMut::from_column_major_slice_mut(&mut values, columns, rows),
            right.as_ref(),
            left.transpose(),
        );
        Sequence::new(values, shape)
    })
}

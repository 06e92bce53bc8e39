//! The Gaussian process: its kernel, its fit and its predictions.

use std::ops::Range;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, Mat, MatRef, Par};

use super::examples::Examples;
use super::track::Gaussian;
use super::tuning::*;
use crate::geometry::rigid::squared_distance;
use crate::linalg::approximate::{decay, matern};
use crate::linalg::simd::{LANES, vectorised};
use crate::linalg::statistics::mean;

/// Frames that are predicted at once, which bounds the memory of a long gap.
const BATCH: usize = 256;

/// The marker's position and its variance in each frame of the gap, unless the fit fails. Also the
/// variance of the targets: that of a rigid ride on the donors, which learns nothing.
pub(super) fn predict(examples: &Examples) -> Option<(Vec<Gaussian>, f64)> {
    let Examples { far, targets, donor_variances, times, .. } = examples;
    let (known, share) = (targets.len(), 1.0 / targets.len() as f64);
    let centre =
        [0, 1, 2].map(|axis| share * targets.iter().map(|target| target[axis]).sum::<f64>());
    let spread = share
        * targets.iter().map(|&target| squared_distance(target, centre)).sum::<f64>()
        + Gaussian::EXACT;
    let noise = LEAST_NOISE + JITTER * jitter(examples) / spread;

    let kernel = Kernel::new(examples);
    let mut factor = kernel.columns(0..known, true);
    for (example, donor_variance) in donor_variances.iter().enumerate() {
        factor[(example, example)] += noise
            + DONOR_NOISE * donor_variance / spread
            + if example < *far { FAR_NOISE } else { 0.0 };
    }
    let mut scratch =
        MemBuffer::new(cholesky_in_place_scratch::<f64>(known, Par::Seq, Default::default()));
    cholesky_in_place(
        factor.as_mut(),
        Default::default(),
        Par::Seq,
        MemStack::new(&mut scratch),
        Default::default(),
    )
    .ok()?;
    let mut whitened =
        Mat::from_fn(known, 3, |example, axis| targets[example][axis] - centre[axis]);
    solve_lower_triangular_in_place(factor.as_ref(), whitened.as_mut(), Par::Seq);
    // One example fits any amplitude, and so says nothing about the error.
    let amplitude =
        if known > 1 { amplitude(factor.as_ref(), whitened.as_ref(), *far) } else { f64::MAX };

    let mut positions = Vec::with_capacity(times.len() - known);
    for first in (known..times.len()).step_by(BATCH) {
        let mut cross = kernel.columns(first..times.len().min(first + BATCH), false);
        solve_lower_triangular_in_place(factor.as_ref(), cross.as_mut(), Par::Seq);
        let offsets = product(whitened.transpose(), cross.as_ref());
        for (example, (cross, offset)) in (first..).zip(cross.col_iter().zip(offsets.col_iter())) {
            let unexplained = (kernel.own(example) - cross.squared_norm_l2()).max(0.0) + noise;
            let position = examples.frames[example - known]
                .world([0, 1, 2].map(|axis| centre[axis] + offset[axis]));
            positions.push(Gaussian { mean: position, variance: amplitude * unexplained });
        }
    }
    amplitude.is_finite().then_some((positions, spread))
}

/// The variance of the targets' white noise, from second differences of consecutive frames.
fn jitter(Examples { far, targets, times, .. }: &Examples) -> f64 {
    let runs = targets[*far..]
        .windows(3)
        .zip(times[*far..].windows(3))
        .filter(|(_, times)| times[2] - times[0] == 2.0);
    let bends = runs.map(|(run, _)| {
        squared_distance(run[1], [0, 1, 2].map(|axis| (run[0][axis] + run[2][axis]) / 2.0))
    });
    // Such a bend has 1.5 times the variance of the noise.
    mean(bends).map_or(0.0, |bend| bend / 1.5)
}

/// The factor that turns the kernel into squared distances. The likelihood gives one estimate.
/// Another, which does not rest on the model being right, is how well the first `far` examples
/// predict those near the gap; the Cholesky factor already holds those predictions.
fn amplitude(factor: MatRef<'_, f64>, whitened: MatRef<'_, f64>, far: usize) -> f64 {
    let known = factor.nrows();
    let likeliest = whitened.squared_norm_l2() / known as f64;
    let surprise = |example: usize| {
        let (row, steps) =
            (factor.get(example, far..example + 1), whitened.get(far..example + 1, ..));
        let miss =
            |axis| row.iter().zip(steps.col(axis).iter()).map(|(a, b)| a * b).sum::<f64>().powi(2);
        (0..3).map(miss).sum::<f64>() / row.squared_norm_l2()
    };
    let held_out = (far..known).map(surprise).sum::<f64>() / (known - far) as f64;
    (likeliest + held_out) / 2.0 * (1.0 + (FEW_EXAMPLES / known as f64).powi(4))
}

fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat<f64> {
    let mut out = Mat::zeros(left.nrows(), right.ncols());
    matmul(out.as_mut(), Accum::Replace, left, right, 1.0, Par::Seq);
    out
}

/// The [`covariance`] of any two examples.
struct Kernel<'a> {
    examples: &'a Examples,
    squared_lengths: Vec<f64>,
}

impl<'a> Kernel<'a> {
    fn new(examples: &'a Examples) -> Self {
        Self {
            examples,
            squared_lengths: examples
                .features
                .col_iter()
                .map(|column| column.squared_norm_l2())
                .collect(),
        }
    }

    fn own(&self, example: usize) -> f64 {
        covariance(self.squared_lengths[example], 2.0 * self.squared_lengths[example], 0.0)
    }

    /// The covariances of the known examples with those in `range`, or only their lower triangle.
    fn columns(&self, range: Range<usize>, lower: bool) -> Mat<f64> {
        let Examples { features, times, targets, .. } = self.examples;
        let mut out =
            product(features.get(.., ..targets.len()).transpose(), features.get(.., range.clone()));
        vectorised(
            #[inline(always)]
            || {
                for (column, example) in range.enumerate() {
                    let (first, length, time) = (
                        if lower { column / LANES * LANES } else { 0 },
                        self.squared_lengths[example],
                        times[example],
                    );
                    let entries = &mut out.col_as_slice_mut(column)[first..];
                    let (lengths, times) = (
                        &self.squared_lengths[first..][..entries.len()],
                        &times[first..][..entries.len()],
                    );
                    for i in 0..entries.len() {
                        entries[i] =
                            covariance(entries[i], length + lengths[i], (time - times[i]).abs());
                    }
                }
            },
        );
        out
    }
}

/// The covariance of two examples, from the product of their features, the sum of those features'
/// squared lengths, and the frames between them. It is linear plus Matérn 3/2 in the pose. The
/// terms in time, one slow and one quick, join the prediction to the gap's edges.
#[inline(always)]
fn covariance(product: f64, lengths: f64, lag: f64) -> f64 {
    let distance = (lengths - 2.0 * product).max(0.0).sqrt();
    let pose = 1.0 + LINEAR * product + matern(INVERSE_LENGTH * distance);
    pose + SLOW_DRIFT[0] * decay(lag * SLOW_DRIFT[1].recip())
        + QUICK_DRIFT[0] * matern(lag / QUICK_DRIFT[1])
}

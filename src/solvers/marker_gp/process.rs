//! The Gaussian process: its kernel, its fit and its predictions.

use std::ops::Range;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::{Accum, Mat, MatRef, Par};

use super::examples::Examples;
use super::rigid::squared_distance;
use super::track::Estimate;
use crate::linalg::simd::vectorised;

/// Frames that are predicted at once, which bounds the memory of a long gap.
const BATCH: usize = 256;

/// The marker's position and its variance in each frame of the gap, unless the fit fails.
pub(super) fn predict(examples: &Examples) -> Option<Vec<Estimate>> {
    let Examples { far, targets, doubts, times, .. } = examples;
    let (known, share) = (targets.len(), 1.0 / targets.len() as f64);
    let mean = [0, 1, 2].map(|axis| share * targets.iter().map(|target| target[axis]).sum::<f64>());
    let spread = share * targets.iter().map(|&target| squared_distance(target, mean)).sum::<f64>()
        + Estimate::EXACT;
    let noise = 3e-5 + 1.0 * jitter(examples) / spread;

    let kernel = Kernel::new(examples);
    let mut factor = kernel.columns(0..known, true);
    for (example, doubt) in doubts.iter().enumerate() {
        factor[(example, example)] +=
            noise + 0.3 * doubt / spread + if example < *far { 1e-4 } else { 0.0 };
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
    let mut whitened = Mat::from_fn(known, 3, |example, axis| targets[example][axis] - mean[axis]);
    solve_lower_triangular_in_place(factor.as_ref(), whitened.as_mut(), Par::Seq);
    let amplitude = amplitude(factor.as_ref(), whitened.as_ref(), *far);

    let mut estimates = Vec::with_capacity(times.len() - known);
    for first in (known..times.len()).step_by(BATCH) {
        let mut cross = kernel.columns(first..times.len().min(first + BATCH), false);
        solve_lower_triangular_in_place(factor.as_ref(), cross.as_mut(), Par::Seq);
        let offsets = product(whitened.transpose(), cross.as_ref());
        for (example, (cross, offset)) in (first..).zip(cross.col_iter().zip(offsets.col_iter())) {
            let unexplained = (kernel.own(example) - cross.squared_norm_l2()).max(0.0) + noise;
            let position = examples.frames[example - known]
                .world([0, 1, 2].map(|axis| mean[axis] + offset[axis]));
            estimates.push(Estimate { position, variance: amplitude * unexplained });
        }
    }
    // One example fits any amplitude, and so says nothing about the error.
    (known > 1 && amplitude.is_finite()).then_some(estimates)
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
    bends
        .fold([0.0, 1e-9], |[sum, count], bend| [sum + bend, count + 1.5])
        .into_iter()
        .reduce(|sum, count| sum / count)
        .unwrap_or(0.0)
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
    1.0 * (likeliest + held_out) / 2.0
}

pub(super) fn product(left: MatRef<'_, f64>, right: MatRef<'_, f64>) -> Mat<f64> {
    let mut out = Mat::zeros(left.nrows(), right.ncols());
    matmul(out.as_mut(), Accum::Replace, left, right, 1.0, Par::Seq);
    out
}

/// Linear plus Matérn 3/2 in the features, and exponential plus Matérn 3/2 in time.
struct Kernel<'a> {
    examples: &'a Examples,
    squared_lengths: Vec<f64>,
    p: [f64; 7],
}

impl<'a> Kernel<'a> {
    fn new(examples: &'a Examples) -> Self {
        let p = [1.0, 0.58, 1e-2, 1.0 / 60.0, 2e-3, 1.0 / 8.0, 0.1];
        Self {
            examples,
            p,
            squared_lengths: examples
                .features
                .col_iter()
                .map(|column| column.squared_norm_l2())
                .collect(),
        }
    }

    /// The covariance of two examples, from the product of their features, the sum of those
    /// features' squared lengths, and the frames between them.
    #[inline(always)]
    fn between(&self, product: f64, lengths: f64, lag: f64) -> f64 {
        let p = self.p;
        let distance = (lengths - 2.0 * product).max(0.0).sqrt();
        1.0 + p[0] * product
            + matern(p[1] * distance)
            + p[2] * decay(p[3] * lag)
            + p[4] * matern(p[5] * lag)
    }

    fn own(&self, example: usize) -> f64 {
        self.between(self.squared_lengths[example], 2.0 * self.squared_lengths[example], 0.0)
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
                        if lower { column } else { 0 },
                        self.squared_lengths[example],
                        times[example],
                    );
                    let others = self.squared_lengths[first..].iter().zip(&times[first..]);
                    for (entry, (other_length, other_time)) in
                        out.col_as_slice_mut(column)[first..].iter_mut().zip(others)
                    {
                        *entry =
                            self.between(*entry, length + other_length, (time - other_time).abs());
                    }
                }
            },
        );
        out
    }
}

#[inline(always)]
fn matern(distance: f64) -> f64 {
    (1.0 + distance.min(NEGLIGIBLE)) * decay(distance)
}

/// Past this, e⁻ˣ is lost in the noise.
const NEGLIGIBLE: f64 = 32.0;

/// e⁻ˣ for x ≥ 0, to within 10⁻⁹. Unlike `exp`, it vectorises.
#[inline(always)]
fn decay(x: f64) -> f64 {
    let y = x.min(NEGLIGIBLE) * (-1.0 / 128.0);
    let mut power = 1.0 + y * (1.0 + y * (0.5 + y * (1.0 / 6.0 + y * (1.0 / 24.0))));
    for _ in 0..7 {
        power *= power;
    }
    power
}

//! Probabilistic PCA of the whole cloud (Tipping and Bishop), fitted to the observed points only.
//!
//! Patches can only refine what is roughly right, and interpolation in time is not when the motion
//! is fast or a region is lost for long. Each trajectory is taken as `mean + basisᵀ·[1, scores]`
//! plus noise. The basis is learned by expectation–maximisation on a sample of the points.

use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use super::plan::Effort;
use super::tuning::{INERTIA, PPCA_ITERATIONS, PPCA_RANK, PPCA_SAMPLE};
use crate::data::Weight;
use crate::geometry::Features;
use crate::linalg::ar1::{Ar1, carry_through_gaps};
use crate::linalg::dense::{multiply, product};
use crate::linalg::simd::vectorised;
use crate::linalg::small::{Square, ZERO, sweep};
use crate::shape::with_dims;
use crate::tracks::Tracks;
use crate::{Result, Scalar};

/// Points completed together.
const BATCH: usize = 128;
/// Values that a sample or a batch may hold, so that long recordings stay within memory.
const MAX_VALUES: usize = 1 << 22;

pub(super) struct Subspace {
    dims: usize,
    mean: Vec<f64>,
    /// `rank` × rows.
    basis: Mat<f64>,
    /// Minus the inverse of the second moments of `[1, scores]`.
    prior: Square,
    noise: f64,
}

/// Some points' offsets from the mean, zero where they are missing.
struct Batch {
    offsets: Mat<f64>,
    mask: Mat<f64>,
}

/// The posterior of the scores of a batch, a column for each point.
struct Posterior {
    means: Mat<f64>,
    /// Second moments, as packed lower triangles.
    moments: Mat<f64>,
    squared_error: f64,
}

impl Subspace {
    /// Fits the model to roughly filled tracks whose order keeps neighbours together. `None` if
    /// there are too few points or too little variation to learn from.
    pub fn fit<T: Scalar>(
        tracks: &Tracks<T>,
        effort: Effort,
        stop: impl Fn() -> bool,
    ) -> Result<Option<Self>> {
        let (rows, dims, points) = (tracks.values.rows(), tracks.shape.dims, tracks.shape.points);
        let size =
            effort.pick(PPCA_SAMPLE).min((MAX_VALUES / rows).max(4 * effort.pick(PPCA_RANK)));
        let sample =
            tracks.select(&Vec::from_iter((0..points as u32).step_by(points.div_ceil(size))));
        let count = sample.shape.points;
        let features =
            Features::leading(&sample.values, dims, (effort.pick(PPCA_RANK) - 1).min(count / 4))?;
        let rank = features.width() + 1;
        if rank <= dims + 1 {
            return Ok(None);
        }
        let whole =
            Mat::from_fn(rows, count, |row, point| sample.values.column(point)[row].as_f64());
        let mut scores =
            Mat::from_fn(
                count,
                rank,
                |point, k| if k == 0 { 1.0 } else { features.row(point as u32)[k - 1] },
            );
        scores
            .col_iter_mut()
            .for_each(|mut column| column /= column.norm_l2() * (count as f64).sqrt());
        let mut basis = product(scores.transpose(), whole.transpose());
        drop(whole);
        let mean = basis.row(0).iter().copied().collect();
        basis.row_mut(0).fill(0.0);
        // The first few directions hold the shape at rest. Starting with the rest as noise lets the
        // model take on detail gradually, which keeps it from fitting the rough fill's mistakes.
        let noise = basis.subrows(dims + 1, rank - dims - 1).squared_norm_l2() / rows as f64;
        let mut prior = ZERO;
        (0..rank).for_each(|k| prior[k][k] = -1.0);
        let mut model = Self { dims, mean, basis, prior, noise };

        let batch = model.batch(sample.values.values(), &sample.weights, count);
        let observed_values = batch.mask.sum() * dims as f64;
        for _ in (1..effort.pick(PPCA_ITERATIONS)).take_while(|_| !stop()) {
            let posterior = model.e_step(&batch, model.frame_grams().as_ref());
            model.noise = (posterior.squared_error / observed_values).max(model.noise / 2.0);
            model.m_step(&batch, &posterior);
        }
        Ok(Some(model).filter(|model| model.basis.is_all_finite()))
    }

    /// Replaces the missing entries by the model's, plus its misfit at the observations fading by
    /// `correlation` a frame. With `None`, every entry becomes the model's.
    pub fn complete<T: Scalar>(&self, tracks: &mut Tracks<T>, correlation: Option<f64>) {
        let (frames, stride, grams) =
            (tracks.shape.frames, tracks.values.stride(), self.frame_grams());
        let process = Ar1::new(correlation.unwrap_or(0.0), 0..frames, frames);
        let size = (MAX_VALUES / 8 / stride).clamp(1, BATCH);
        let batches = tracks
            .values
            .values_mut()
            .par_chunks_mut(size * stride)
            .zip(tracks.weights.par_chunks(size * frames));
        batches.for_each(|(values, weights)| {
            let batch = self.batch(values, weights, weights.len() / frames);
            let fits = product(self.basis.transpose(), self.e_step(&batch, grams.as_ref()).means.as_ref());
            let (mut misfit, mut factors) = (vec![0.0; self.mean.len()], vec![[0.0; 2]; frames]);
            for (point, (track, weights)) in values.chunks_exact_mut(stride).zip(weights.chunks_exact(frames)).enumerate() {
                let fit = fits.col_as_slice(point);
                if correlation.is_some() {
                    let offsets = batch.offsets.col_as_slice(point);
                    misfit.iter_mut().zip(offsets.iter().zip(fit)).for_each(|(misfit, (offset, fit))| *misfit = offset - fit);
                    process.factor(0..frames, |frame| weights[frame].is_observed(), |_| 0.0, &mut factors);
                    with_dims!(self.dims, D => carry_through_gaps(misfit.as_chunks_mut::<D>().0, &factors));
                }
                for (value, ((mean, fit), misfit)) in track.iter_mut().zip(self.mean.iter().zip(fit).zip(&misfit)) {
                    *value = T::of(mean + fit + misfit);
                }
            }
        });
    }

    fn batch<T: Scalar>(&self, values: &[T], weights: &[Weight], count: usize) -> Batch {
        let (frames, stride) = (weights.len() / count, values.len() / count);
        let mask = Mat::from_fn(frames, count, |frame, point| {
            f64::from(weights[point * frames + frame].is_observed())
        });
        let mut offsets = Mat::zeros(self.mean.len(), count);
        for (point, track) in values.chunks_exact(stride).enumerate() {
            let column = offsets.col_as_slice_mut(point);
            column
                .iter_mut()
                .zip(track.iter().zip(&self.mean))
                .for_each(|(out, (value, mean))| *out = value.as_f64() - mean);
            with_dims!(self.dims, D => for (position, observed) in column.as_chunks_mut::<D>().0.iter_mut().zip(mask.col_as_slice(point)) {
                *position = position.map(|value| value * observed);
            });
        }
        Batch { offsets, mask }
    }

    /// For each frame, the packed Gram matrix of its part of the basis.
    fn frame_grams(&self) -> Mat<f64> {
        let rank = self.basis.nrows();
        let mut grams = Mat::zeros(packed(rank), self.mean.len() / self.dims);
        for row in 0..self.mean.len() {
            let (basis, gram) =
                (self.basis.col_as_slice(row), grams.col_as_slice_mut(row / self.dims));
            for i in 0..rank {
                gram[packed(i)..][..=i]
                    .iter_mut()
                    .zip(basis)
                    .for_each(|(sum, other)| *sum += basis[i] * other);
            }
        }
        grams
    }

    /// The expectation step.
    fn e_step(&self, batch: &Batch, frame_grams: MatRef<'_, f64>) -> Posterior {
        let rank = self.basis.nrows();
        let mut moments = product(frame_grams, batch.mask.as_ref());
        let mut means = product(self.basis.as_ref(), batch.offsets.as_ref());
        let columns = moments.par_col_iter_mut().zip(means.par_col_iter_mut());
        let explained: Vec<f64> = columns
            .map(|(moments, means)| self.e_step_of_point(rank, slice(moments), slice(means)))
            .collect();
        Posterior {
            means,
            moments,
            squared_error: batch.offsets.squared_norm_l2() - explained.iter().sum::<f64>(),
        }
    }

    /// Turns one point's normal equations into its second moments and mean, in place. Returns how
    /// much of its squared length the model expects to explain.
    fn e_step_of_point(&self, rank: usize, gram: &mut [f64], right: &mut [f64]) -> f64 {
        vectorised(
            #[inline(always)]
            || {
                let mut system = unpack(gram, rank, -self.noise, &self.prior);
                for k in 1..rank {
                    system[0][k] -= right[k];
                    system[k][0] = system[0][k];
                }
                sweep(&mut system, 1..rank);
                let mut mean = system[0].map(|value| -value);
                mean[0] = 1.0;
                system.iter_mut().for_each(|row| row[0] = 0.0);
                let mut explained = 0.0;
                for i in 0..rank {
                    let row = &mut gram[packed(i)..][..=i];
                    explained += 2.0 * mean[i] * right[i]
                        + row[i] * (mean[i] * mean[i] - self.noise * system[i][i]);
                    for (j, entry) in row.iter_mut().enumerate() {
                        let moment = mean[i] * mean[j] - self.noise * system[i][j];
                        explained -= 2.0 * moment * std::mem::replace(entry, moment);
                    }
                }
                right.copy_from_slice(&mean[..rank]);
                explained
            },
        )
    }

    /// The maximisation step: the prior, and then each frame's part of the basis.
    fn m_step(&mut self, batch: &Batch, posterior: &Posterior) {
        let (rank, count, dims) = (self.basis.nrows(), batch.mask.ncols() as f64, self.dims);
        let average = product(
            posterior.moments.as_ref(),
            Mat::full(batch.mask.ncols(), 1, count.recip()).as_ref(),
        );
        let average = unpack(average.col_as_slice(0), rank, 0.0, &ZERO);
        self.prior = average;
        sweep(&mut self.prior, 0..rank);

        let moments = product(posterior.moments.as_ref(), batch.mask.transpose());
        let mut right = product(posterior.means.as_ref(), batch.offsets.transpose());
        right += INERTIA * count * product(leading(&average, rank), self.basis.as_ref());
        self.basis.par_col_chunks_mut(dims).enumerate().for_each(
            |(frame, basis): (_, MatMut<'_, f64>)| {
                let mut system =
                    unpack(moments.col_as_slice(frame), rank, INERTIA * count, &average);
                vectorised(
                    #[inline(always)]
                    || sweep(&mut system, 0..rank),
                );
                system.as_flattened_mut().iter_mut().for_each(|value| *value = -*value);
                multiply(basis, leading(&system, rank), right.subcols(frame * dims, dims));
            },
        );
    }
}

/// The length of a packed lower triangle of this size.
fn packed(size: usize) -> usize {
    size * (size + 1) / 2
}

/// The symmetric matrix with the packed triangle `lower`, plus `weight · other`.
#[inline(always)]
fn unpack(lower: &[f64], size: usize, weight: f64, other: &Square) -> Square {
    let mut square = ZERO;
    for i in 0..size {
        for (j, value) in lower[packed(i)..][..=i].iter().enumerate() {
            square[i][j] = value + weight * other[i][j];
            square[j][i] = square[i][j];
        }
    }
    square
}

fn leading(square: &Square, size: usize) -> MatRef<'_, f64> {
    MatRef::from_column_major_array(square).submatrix(0, 0, size, size)
}

fn slice(column: faer::ColMut<'_, f64>) -> &mut [f64] {
    column.try_as_col_major_mut().expect("the columns of a Mat are contiguous").as_slice_mut()
}

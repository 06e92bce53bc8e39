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
use crate::linalg::ar1::Ar1;
use crate::linalg::dense::{add_product, column_slice, column_slice_mut, product};
use crate::linalg::lanes::{Lanes, padded};
use crate::linalg::simd::{LANES, vectorised};
use crate::linalg::small::{SMALL, entry, packed, sweep};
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
    /// Minus the inverse of the second moments of `[1, scores]`, as a triangle.
    prior: Vec<f64>,
    noise: f64,
}

/// Some points' offsets from the mean, zero where they are missing.
struct Batch {
    offsets: Mat<f64>,
    mask: Mat<f64>,
}

/// The posterior of the scores of a batch, a row for each point.
struct Posterior {
    means: Mat<f64>,
    /// Second moments, as triangles.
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
        let mut prior = vec![0.0; packed(rank)];
        (0..rank).for_each(|k| prior[entry(k, k)] = -1.0);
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
            let means = self.e_step(&batch, grams.as_ref()).means;
            let fits = product(self.basis.transpose(), means.transpose());
            let mut misfit = vec![T::zero(); self.mean.len()];
            let tracks = values.chunks_exact_mut(stride).zip(weights.chunks_exact(frames));
            for (point, (track, weights)) in tracks.enumerate() {
                let (fit, offsets) = (fits.col_as_slice(point), batch.offsets.col_as_slice(point));
                if correlation.is_some() {
                    let misfits = misfit.iter_mut().zip(offsets.iter().zip(fit));
                    misfits.for_each(|(misfit, (offset, fit))| *misfit = T::of(offset - fit));
                    process.interpolate(&mut misfit, weights);
                }
                let terms = self.mean.iter().zip(fit).zip(&misfit);
                for (value, ((mean, fit), &misfit)) in track.iter_mut().zip(terms) {
                    *value = T::of(mean + fit) + misfit;
                }
            }
        });
    }

    fn batch<T: Scalar>(&self, values: &[T], weights: &[Weight], count: usize) -> Batch {
        let (frames, stride) = (weights.len() / count, values.len() / count);
        let (mut offsets, mut mask) =
            (Mat::zeros(self.mean.len(), count), Mat::zeros(frames, count));
        let tracks = values.chunks_exact(stride).zip(weights.chunks_exact(frames));
        for (point, (track, weights)) in tracks.enumerate() {
            let (offsets, mask) = (offsets.col_as_slice_mut(point), mask.col_as_slice_mut(point));
            vectorised(
                #[inline(always)]
                || {
                    with_dims!(self.dims, D => {
                        mask.iter_mut().zip(weights).for_each(|(out, it)| *out = f64::from(it.is_observed()));
                        let terms = track.as_chunks::<D>().0.iter().zip(self.mean.as_chunks::<D>().0).zip(&*mask);
                        for (offset, ((position, mean), mask)) in offsets.as_chunks_mut::<D>().0.iter_mut().zip(terms) {
                            *offset = std::array::from_fn(|axis| mask * (position[axis].as_f64() - mean[axis]));
                        }
                    })
                },
            );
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
        let mut moments = product(batch.mask.transpose(), frame_grams.transpose());
        let mut means = product(batch.offsets.transpose(), self.basis.transpose());
        let points = moments.par_row_chunks_mut(LANES).zip(means.par_row_chunks_mut(LANES));
        let scratch = || vec![Lanes::zero(); self.prior.len()];
        let explain = |system: &mut Vec<_>, (moments, means)| {
            vectorised(
                #[inline(always)]
                || self.e_step_of_lanes(moments, means, system),
            )
        };
        let explained: Vec<f64> = points.map_init(scratch, explain).collect();
        let squared_error = batch.offsets.squared_norm_l2() - explained.iter().sum::<f64>();
        Posterior { means, moments, squared_error }
    }

    /// Turns the normal equations of a few points into their second moments and means, in place.
    /// Returns how much of their squared length the model expects to explain.
    #[inline(always)]
    fn e_step_of_lanes(
        &self,
        mut grams: MatMut<'_, f64>,
        mut sides: MatMut<'_, f64>,
        system: &mut [Lanes<f64>],
    ) -> f64 {
        let rank = sides.ncols();
        for (place, (value, prior)) in system.iter_mut().zip(&self.prior).enumerate() {
            *value = load(grams.as_ref(), place) - (self.noise * prior).into();
        }
        for k in 1..rank {
            system[entry(k, 0)] = system[entry(k, 0)] - load(sides.as_ref(), k);
        }
        sweep(system, 1..rank);
        let (mut means, mut explained) = ([Lanes::splat(1.0); SMALL], Lanes::zero());
        for i in 0..rank {
            let first = std::mem::replace(&mut system[entry(i, 0)], Lanes::zero());
            if i > 0 {
                means[i] = first * -1.0;
            }
            explained = explained + means[i] * replace(&mut sides, i, means[i]) * 2.0;
            for j in 0..=i {
                let moment = means[i] * means[j] - system[entry(i, j)] * self.noise;
                let gram = replace(&mut grams, entry(i, j), moment);
                explained = explained - moment * gram * if i == j { 1.0 } else { 2.0 };
            }
        }
        explained.0[..sides.nrows()].iter().sum()
    }

    /// The maximisation step: the prior, and then each frame's part of the basis.
    fn m_step(&mut self, batch: &Batch, posterior: &Posterior) {
        let (rank, count, dims) = (self.basis.nrows(), batch.mask.ncols() as f64, self.dims);
        let average = Vec::from_iter(posterior.moments.col_iter().map(|it| it.sum() / count));
        self.prior.copy_from_slice(&average);
        sweep(&mut self.prior, 0..rank);

        let moments = product(batch.mask.as_ref(), posterior.moments.as_ref());
        let mut sides = product(posterior.means.transpose(), batch.offsets.transpose());
        let inertia = Mat::from_fn(rank, rank, |i, j| INERTIA * count * average[entry(i, j)]);
        add_product(sides.as_mut(), inertia.as_ref(), self.basis.as_ref());
        let frames = (
            self.basis.par_col_chunks_mut(LANES * dims),
            moments.par_row_chunks(LANES),
            sides.par_col_chunks(LANES * dims),
        );
        frames.into_par_iter().for_each(|(mut basis, moments, sides)| {
            let value = |(place, average): (usize, f64)| {
                load(moments, place) + (INERTIA * count * average).into()
            };
            let mut system = Vec::from_iter(average.iter().copied().enumerate().map(value));
            vectorised(
                #[inline(always)]
                || sweep(&mut system, 0..rank),
            );
            for (row, side) in sides.col_iter().enumerate() {
                for i in 0..rank {
                    let term = |(j, side): (usize, &f64)| system[entry(i, j)].0[row / dims] * side;
                    basis[(i, row)] = -side.iter().enumerate().map(term).sum::<f64>();
                }
            }
        });
    }
}

/// One column of at most [`LANES`] rows.
#[inline(always)]
fn load(rows: MatRef<'_, f64>, column: usize) -> Lanes<f64> {
    Lanes(padded(column_slice(rows.col(column)), 0.0))
}

/// Stores such a column, and returns the old one.
#[inline(always)]
fn replace(rows: &mut MatMut<'_, f64>, column: usize, new: Lanes<f64>) -> Lanes<f64> {
    let column = column_slice_mut(rows.as_mut().col_mut(column));
    match column.first_chunk_mut() {
        Some(whole) => Lanes(std::mem::replace(whole, new.0)),
        None => {
            let old = padded(column, 0.0);
            column.copy_from_slice(&new.0[..column.len()]);
            Lanes(old)
        }
    }
}

//! The plain singular value thresholding iteration.

use rayon::prelude::*;

use super::thin_frames::without_thin_frames;
use super::tuning::{SVT_LIMITS, SVT_MOMENTUM, SVT_TAIL};
use crate::data::Weight;
use crate::error::check_positive;
use crate::linalg::panel::Panel;
use crate::linalg::simd::{dot, vectorised};
use crate::linalg::statistics::total;
use crate::linalg::{Svt, SvtMethod};
use crate::shape::with_dims;
use crate::solvers::estimator::{Estimate, Estimator, Method, Problem};
use crate::solvers::report::Status;
use crate::tracks::Tracks;
use crate::{Error, Result, Scalar, Shape};

/// The SVT algorithm of Cai, Candès and Shen, as the GMC paper gives it: from Y = 0, repeat
///
/// X = SVT(Y, τ), Y = Y + δ·E∘(M − X).
///
/// Its limit minimises τ‖X‖\* + ½‖X‖² among the matrices that agree with the observations, once
/// their mean is taken out. It stops when the misfit is below the [tolerance](crate::Run::tolerance),
/// or after 300 iterations. By default that is 10⁻³ of the observations, or 10⁻² if the last third of
/// the iterations did not halve it: where the rank is not low, it falls only as their inverse. Its
/// state is the dual Y, so it has no use for a warm start. [`Copc`](crate::solvers::Copc) is far quicker.
#[derive(Debug, Clone)]
#[must_use]
pub struct SvtIteration {
    rank_weight: f64,
    step: Option<f64>,
    svt: SvtMethod,
}

impl Default for SvtIteration {
    fn default() -> Self {
        Self { rank_weight: 2.0, step: None, svt: SvtMethod::Automatic }
    }
}

impl SvtIteration {
    /// τ > 0, as a multiple of the Frobenius norm that the whole matrix is expected to have. More
    /// is closer to the least nuclear norm, and slower. The default is 2.
    pub fn rank_weight(self, tau: f64) -> Self {
        Self { rank_weight: tau, ..self }
    }

    /// The step δ > 0. The paper has 1, and any step below 2 converges. Setting it gives the
    /// plain iteration. The default is 1 with Nesterov's momentum, which reaches the same limit sooner.
    pub fn step(self, delta: f64) -> Self {
        Self { step: Some(delta), ..self }
    }

    /// How singular values are thresholded. The default chooses by cost.
    pub fn svt(self, method: SvtMethod) -> Self {
        Self { svt: method, ..self }
    }
}

impl<T: Scalar> Estimator<T> for SvtIteration {
    fn method(&self) -> Method<'_> {
        Method { name: "svt", denoises: true, ..Method::default() }
    }

    fn check(&self, _: Shape) -> Result<()> {
        check_positive("rank_weight", self.rank_weight)?;
        check_positive("the step δ", self.step.unwrap_or(1.0)).map(drop)
    }

    fn estimate(&self, tracks: Tracks<T>, problem: &Problem<'_, T>) -> Result<Estimate<T>> {
        let (monitor, known) = (problem.monitor, tracks.with_zeros());
        drop(tracks);
        let size = known.values.as_ref().norm_l2().as_f64().max(f64::MIN_POSITIVE);
        let known_share = Weight::count(&known.weights) as f64 / known.weights.len() as f64;
        let threshold = self.rank_weight * size / known_share.sqrt();
        let mut svt = Svt::new(self.svt).seed(monitor.seed());
        let mut x = Panel::zeros(known.values.rows(), known.shape.points);
        let (mut dual, mut velocity) = (x.clone(), x.clone());
        let (step, mut streak) = (self.step.unwrap_or(1.0), 0.0);
        // X stays zero until Y reaches the threshold, so those iterations are taken as one.
        ascend(&known, [threshold / size, 0.0], [&mut dual, &mut velocity], &x);
        let (mut status, mut residuals) = (Status::IterationLimit, Vec::new());
        for _ in 0..monitor.max_iterations(SVT_LIMITS.1) {
            let copies = x.par_columns_mut().enumerate();
            copies.for_each(|(column, x)| x.copy_from_slice(dual.column(column)));
            // The singular values of Y stay near the threshold, which thus stands for its size.
            let settled = svt.track(x.as_mut(), threshold, threshold)?.settled;
            let momentum = if self.step.is_none() {
                f64::min(streak / (streak + 3.0), SVT_MOMENTUM)
            } else {
                0.0
            };
            let [squares, agreement] =
                ascend(&known, [step, momentum], [&mut dual, &mut velocity], &x);
            // The adaptive restart of O'Donoghue and Candès.
            streak = if agreement > 0.0 { streak + 1.0 } else { 0.0 };
            let residual = squares.sqrt() / size;
            if residual.is_nan() || residual > 1e3 {
                return Err(Error::Numerical("the SVT iteration: the step δ is too large"));
            }
            let stop = monitor.record("fitting", residual);
            residuals.push(residual);
            let is_in_tail = residual > 0.5 * residuals[2 * residuals.len() / 3];
            let converged = settled
                && residual <= monitor.tolerance(if is_in_tail { SVT_TAIL } else { SVT_LIMITS.0 });
            if let Some(reason) = converged.then_some(Status::Converged).or(stop) {
                status = reason;
                break;
            }
        }
        let settings = vec![("rank_weight", self.rank_weight), ("step", step)];
        Ok(Estimate { settings, ..without_thin_frames(x, &known, status) })
    }
}

/// With G = E∘(M − X): V = momentum·V + step·G, and Y += step·G + momentum·V. Returns ‖G‖², and the
/// inner product of G and V.
fn ascend<T: Scalar>(
    known: &Tracks<T>,
    factors: [f64; 2],
    [dual, velocity]: [&mut Panel<T>; 2],
    x: &Panel<T>,
) -> [f64; 2] {
    let [step, momentum] = factors.map(T::of);
    let columns = dual.par_columns_mut().zip(velocity.par_columns_mut()).enumerate();
    let scratch = || vec![T::zero(); x.stride()];
    let sums = columns.map_init(scratch, |misfits, (column, (dual, velocity))| {
        vectorised(#[inline(always)] || {
            with_dims!(known.shape.dims, D => for (misfit, weight) in misfits.as_chunks_mut().0.iter_mut().zip(known.weights(column)) {
                *misfit = [weight.value(); D];
            });
            let (given, state) = (known.values.column(column).iter().zip(x.column(column)), dual.iter_mut().zip(&mut *velocity));
            for ((misfit, (&given, &x)), (dual, velocity)) in misfits.iter_mut().zip(given).zip(state) {
                *misfit *= given - x;
                *velocity = momentum * *velocity + step * *misfit;
                *dual += step * *misfit + momentum * *velocity;
            }
            [dot(misfits, misfits), dot(misfits, velocity)]
        })
    });
    total(&sums.collect::<Vec<_>>())
}

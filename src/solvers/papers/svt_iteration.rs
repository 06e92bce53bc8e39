//! The plain singular value thresholding iteration.

use rayon::prelude::*;

use super::thin_frames::without_thin_frames;
use super::tuning::SVT_LIMITS;
use crate::data::Weight;
use crate::error::check_positive;
use crate::linalg::panel::Panel;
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
/// 10⁻³ of the observations, or after 300 iterations. Its state is the dual Y, so it has no use for
/// a warm start. [`Copc`](crate::solvers::Copc) is far quicker.
#[derive(Debug, Clone)]
#[must_use]
pub struct SvtIteration {
    rank_weight: f64,
    step: f64,
    svt: SvtMethod,
}

impl Default for SvtIteration {
    fn default() -> Self {
        Self { rank_weight: 2.0, step: 1.9, svt: SvtMethod::Automatic }
    }
}

impl SvtIteration {
    /// τ > 0, as a multiple of the Frobenius norm that the whole matrix is expected to have. More
    /// is closer to the least nuclear norm, and slower. The default is 2.
    pub fn rank_weight(self, tau: f64) -> Self {
        Self { rank_weight: tau, ..self }
    }

    /// The step δ > 0. The paper has 1, and any step below 2 converges. The default is 1.9.
    pub fn step(self, delta: f64) -> Self {
        Self { step: delta, ..self }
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
        check_positive("the step δ", self.step).map(drop)
    }

    fn estimate(&self, tracks: Tracks<T>, problem: &Problem<'_, T>) -> Result<Estimate<T>> {
        let (monitor, known) = (problem.monitor, tracks.with_zeros());
        drop(tracks);
        let size = known.values.as_ref().norm_l2().as_f64().max(f64::MIN_POSITIVE);
        let known_share = Weight::count(&known.weights) as f64 / known.weights.len() as f64;
        let threshold = self.rank_weight * size / known_share.sqrt();
        let mut svt = Svt::new(self.svt).seed(monitor.seed());
        let mut x = Panel::zeros(known.values.rows(), known.shape.points);
        let mut dual = x.clone();
        // X stays zero until Y reaches the threshold, so those iterations are taken as one.
        ascend(&known, threshold / size, &mut dual, &x);
        let mut status = Status::IterationLimit;
        for _ in 0..monitor.max_iterations(SVT_LIMITS.1) {
            let copies = x.par_columns_mut().enumerate();
            copies.for_each(|(column, x)| x.copy_from_slice(dual.column(column)));
            // The singular values of Y stay near the threshold, which thus stands for its size.
            let settled = svt.track(x.as_mut(), threshold, threshold)?.settled;
            let residual = ascend(&known, self.step, &mut dual, &x) / size;
            if residual.is_nan() || residual > 1e3 {
                return Err(Error::Numerical("the SVT iteration: the step δ is too large"));
            }
            let stop = monitor.record("fitting", residual);
            let converged = settled && residual <= monitor.tolerance(SVT_LIMITS.0);
            if let Some(reason) = converged.then_some(Status::Converged).or(stop) {
                status = reason;
                break;
            }
        }
        let settings = vec![("rank_weight", self.rank_weight), ("step", self.step)];
        Ok(Estimate { settings, ..without_thin_frames(x, &known, status) })
    }
}

/// Y += step·E∘(M − X). Returns ‖E∘(M − X)‖.
fn ascend<T: Scalar>(known: &Tracks<T>, step: f64, dual: &mut Panel<T>, x: &Panel<T>) -> f64 {
    let step = T::of(step);
    let squares = dual.par_columns_mut().enumerate().map(|(column, dual)| {
        with_dims!(known.shape.dims, D => {
            let [given, x] = [&known.values, x].map(|panel| panel.column(column).as_chunks::<D>().0);
            let entries = dual.as_chunks_mut::<D>().0.iter_mut().zip(known.weights(column));
            let mut sums = [T::zero(); D];
            for ((dual, weight), (given, x)) in entries.zip(given.iter().zip(x)) {
                let weight = weight.value::<T>();
                for axis in 0..D {
                    let misfit = weight * (given[axis] - x[axis]);
                    dual[axis] += step * misfit;
                    sums[axis] += misfit * misfit;
                }
            }
            sums.into_iter().sum::<T>().as_f64()
        })
    });
    squares.collect::<Vec<_>>().iter().sum::<f64>().sqrt()
}

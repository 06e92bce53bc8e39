//! The plain singular value thresholding iteration.

use rayon::prelude::*;

use crate::error::check_positive;
use crate::linalg::panel::Panel;
use crate::linalg::{Svt, SvtMethod};
use crate::sequence::with_dims;
use crate::solvers::admm::bridge_alone;
use crate::solvers::tracks::{Tracks, Units, sighted_points, to_sequence};
use crate::solvers::{Run, Solution, Solver, Status};
use crate::{Error, Observations, Result, Scalar};

const TOLERANCE: f64 = 1e-3;
const MAX_ITERATIONS: usize = 300;

/// The SVT algorithm of Cai, Candès and Shen, as the GMC paper gives it: from Y = 0, repeat
///
/// X = SVT(Y, τ), Y = Y + δ·E∘(M − X).
///
/// Its limit minimises τ‖X‖\* + ½‖X‖² among the matrices that agree with the observations, once
/// their mean is taken out. It stops when the misfit is below the [tolerance](Run::tolerance),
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

impl<T: Scalar> Solver<T> for SvtIteration {
    fn name(&self) -> &'static str {
        "svt"
    }

    fn solve_with(&self, observed: &Observations<T>, run: Run<'_, T>) -> Result<Solution<T>> {
        let mut monitor = run.start(Solver::<T>::name(self), observed)?;
        check_positive("rank_weight", self.rank_weight)?;
        check_positive("the step δ", self.step)?;
        let (shape, points, units) =
            (observed.shape(), sighted_points(observed), Units::of(observed));
        let known = Tracks::gather(observed.sequence(), 0..shape.frames, &points, units);
        let size = known.values.as_ref().norm_l2().as_f64().max(f64::MIN_POSITIVE);
        let threshold = self.rank_weight * size / observed.known_share().sqrt();
        let mut svt = Svt::new(self.svt).seed(monitor.run.seed);
        let mut x = Panel::zeros(known.values.rows(), points.len());
        let mut dual = x.clone();
        // X stays zero until Y reaches the threshold, so those iterations are taken as one.
        ascend(&known, threshold / size, &mut dual, &x);
        let mut status = Status::IterationLimit;
        for _ in 0..monitor.max_iterations(MAX_ITERATIONS) {
            let copies = x.par_columns_mut().enumerate();
            copies.for_each(|(column, x)| x.copy_from_slice(dual.column(column)));
            // The singular values of Y stay near the threshold, which thus stands for its size.
            let settled = svt.track(x.as_mut(), threshold, threshold)?.settled;
            let residual = ascend(&known, self.step, &mut dual, &x) / size;
            if residual.is_nan() || residual > 1e3 {
                return Err(Error::Numerical("the SVT iteration: the step δ is too large"));
            }
            let stop = monitor.record("fitting", residual);
            let converged = settled && residual <= monitor.tolerance(TOLERANCE);
            if let Some(reason) = converged.then_some(Status::Converged).or(stop) {
                status = reason;
                break;
            }
        }
        let mut estimate = to_sequence(&x, &points, units, shape)?;
        bridge_alone(&mut estimate, observed);
        let mut solution = monitor.finish(estimate, status)?;
        solution.report.settings = vec![("rank_weight", self.rank_weight), ("step", self.step)];
        Ok(solution)
    }
}

/// Y += step·E∘(M − X). Returns ‖E∘(M − X)‖.
fn ascend<T: Scalar>(known: &Tracks<T>, step: f64, dual: &mut Panel<T>, x: &Panel<T>) -> f64 {
    let step = T::of(step);
    let squares = dual.par_columns_mut().enumerate().map(|(column, dual)| {
        with_dims!(known.shape.dims, D => {
            let [given, x] = [&known.values, x].map(|panel| panel.column(column).as_chunks::<D>().0);
            let entries = dual.as_chunks_mut::<D>().0.iter_mut().zip(known.seen(column));
            let mut sums = [T::zero(); D];
            for ((dual, &seen), (given, x)) in entries.zip(given.iter().zip(x)) {
                let weight = [T::zero(), T::one()][usize::from(seen)];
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

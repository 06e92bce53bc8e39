//! Preconditioned conjugate gradients.

use rayon::prelude::*;

use super::simd::{LANES, dot, sum_terms, vectorised};
use crate::error::{check_positive, check_size};
use crate::scalar::precompiled;
use crate::{Error, Result, Scalar};

/// Values handled at a time: few enough that a pass reads each from memory once.
const CHUNK: usize = 2048;

/// Conjugate gradients with a diagonal preconditioner, for A·x = b where A is symmetric, positive
/// definite and known only by its products. It keeps its work space from one solve to the next.
///
/// ```
/// use pointfill::linalg::ConjugateGradient;
///
/// let multiply = |x: &[f64], out: &mut [f64]| {
///     out.copy_from_slice(&[4.0 * x[0] + x[1], x[0] + 3.0 * x[1]]);
/// };
/// let mut x = [0.0; 2];
/// let outcome = ConjugateGradient::default().solve(multiply, &[4.0, 3.0], &[6.0, 7.0], &mut x)?;
/// assert!(outcome.converged && (x[0] - 1.0).abs() + (x[1] - 2.0).abs() < 1e-9);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct ConjugateGradient<T> {
    tolerance: f64,
    max_iterations: usize,
    direction: Vec<T>,
    product: Vec<T>,
}

/// How a [`ConjugateGradient`] solve ended.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Convergence {
    /// The number of steps taken.
    pub iterations: usize,
    /// The last residual over the first, in the preconditioner's norm.
    pub residual: f64,
    /// Whether that met the tolerance.
    pub converged: bool,
}

impl<T: Scalar> Default for ConjugateGradient<T> {
    fn default() -> Self {
        let tolerance = T::epsilon().as_f64().powf(2.0 / 3.0);
        Self { tolerance, max_iterations: 1000, direction: Vec::new(), product: Vec::new() }
    }
}

impl<T: Scalar> ConjugateGradient<T> {
    /// Stops when the residual has fallen to this share of the first. The default is about
    /// 2·10⁻⁵ for `f32` and 4·10⁻¹¹ for `f64`.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Stops after this many steps. The default is 1000.
    #[must_use]
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Improves the guess `x`. `multiply(v, out)` writes A·v, and `diagonal` is that of A, or all
    /// ones for no preconditioning.
    ///
    /// # Errors
    /// If the lengths differ, the tolerance or a diagonal entry is not positive, or A turns out
    /// not to be positive definite and finite.
    pub fn solve(
        &mut self,
        mut multiply: impl FnMut(&[T], &mut [T]),
        diagonal: &[T],
        rhs: &[T],
        x: &mut [T],
    ) -> Result<Convergence> {
        self.solve_erased(&mut multiply, diagonal, rhs, x)
    }

    fn solve_erased(
        &mut self,
        multiply: &mut dyn FnMut(&[T], &mut [T]),
        diagonal: &[T],
        rhs: &[T],
        x: &mut [T],
    ) -> Result<Convergence> {
        let conjugate_gradient = self;
        precompiled!(T, |conjugate_gradient: &mut ConjugateGradient<T>,
                         multiply: &mut dyn FnMut(&[T], &mut [T]),
                         diagonal: &[T],
                         rhs: &[T],
                         x: &mut [T]|
         -> Result<Convergence> {
            check_positive("the tolerance", conjugate_gradient.tolerance)?;
            check_size("length of the diagonal", x.len(), diagonal.len())?;
            check_size("length of the right-hand side", x.len(), rhs.len())?;
            let invert = |entry: &T| {
                check_positive("a diagonal entry", entry.as_f64()).map(|_| entry.recip())
            };
            let inverse = diagonal.iter().map(invert).collect::<Result<Vec<T>>>()?;
            let mut residual = vec![T::zero(); x.len()];
            multiply(x, &mut residual);
            residual.iter_mut().zip(rhs).for_each(|(residual, &rhs)| *residual = rhs - *residual);
            // Solving for a correction of moderate size keeps the inner products in range.
            let weighted =
                residual.iter().zip(&inverse).map(|(&r, &inverse)| r.abs() * inverse.sqrt());
            let unit = weighted.fold(T::min_positive_value(), T::max);
            residual.iter_mut().for_each(|residual| *residual /= unit);
            let mut correction = vec![T::zero(); x.len()];
            let mut apply = |v: &[T], out: &mut [T]| {
                multiply(v, out);
                (v.chunks(CHUNK).zip(out.chunks(CHUNK))).map(|(v, out)| dot(v, out)).sum()
            };
            let outcome = conjugate_gradient.descend(
                &mut apply,
                &inverse,
                &mut residual,
                &mut correction,
                true,
            )?;
            x.iter_mut().zip(correction).for_each(|(x, correction)| *x += unit * correction);
            Ok(outcome)
        })
    }

    /// Adds A⁻¹·`residual` to `x`. `apply(v, out)` writes A·v and returns vᵀA·v. The result has
    /// the same bits whether or not it is `parallel`.
    pub(crate) fn descend(
        &mut self,
        apply: &mut dyn FnMut(&[T], &mut [T]) -> f64,
        inverse_diagonal: &[T],
        residual: &mut [T],
        x: &mut [T],
        parallel: bool,
    ) -> Result<Convergence> {
        let (direction, product) =
            (aligned(&mut self.direction, x.len()), aligned(&mut self.product, x.len()));
        let grain = if parallel { 16 } else { usize::MAX };
        let sweep = Sweep { inverse_diagonal, grain };
        let first = sweep.start(residual, direction);
        let (mut energy, mut iterations) = (first, 0);
        let target = first * self.tolerance * self.tolerance;
        while energy > target && iterations < self.max_iterations {
            let curvature = apply(direction, product);
            if curvature.is_nan() || curvature < 0.0 {
                return Err(Error::Numerical(BREAKDOWN));
            }
            let step = T::of(energy / curvature);
            if !step.is_finite() {
                break;
            }
            let next = sweep.reduce(step, product, residual);
            sweep.advance(step, T::of(next / energy), residual, direction, x);
            (energy, iterations) = (next, iterations + 1);
        }
        if !energy.is_finite() {
            return Err(Error::Numerical(BREAKDOWN));
        }
        let residual = if first > 0.0 { (energy / first).sqrt() } else { 0.0 };
        Ok(Convergence { iterations, residual, converged: energy <= target })
    }
}

const BREAKDOWN: &str = "conjugate gradients: the system is not positive definite and finite";

/// `len` values of `storage` that start on a cache line.
fn aligned<T: Scalar>(storage: &mut Vec<T>, len: usize) -> &mut [T] {
    if storage.len() < len + LANES {
        *storage = vec![T::zero(); len + LANES];
    }
    let start = storage.as_ptr().align_offset(64).min(LANES);
    &mut storage[start..][..len]
}

/// The vector updates of one step. Sums are taken chunk by chunk, in order.
struct Sweep<'a, T> {
    inverse_diagonal: &'a [T],
    grain: usize,
}

impl<T: Scalar> Sweep<'_, T> {
    /// p = M⁻¹r. Returns rᵀM⁻¹r.
    fn start(&self, residual: &[T], direction: &mut [T]) -> f64 {
        let inverse = self.inverse_diagonal.par_chunks(CHUNK);
        let chunks = (residual.par_chunks(CHUNK), inverse, direction.par_chunks_mut(CHUNK));
        let sums = chunks.into_par_iter().with_min_len(self.grain).map(|(r, inverse, p)| {
            vectorised(
                #[inline(always)]
                || {
                    for ((p, &r), &inverse) in p.iter_mut().zip(r).zip(inverse) {
                        *p = r * inverse;
                    }
                    dot(r, p)
                },
            )
        });
        sums.collect::<Vec<_>>().iter().sum()
    }

    /// r −= step·A·p. Returns rᵀM⁻¹r.
    fn reduce(&self, step: T, product: &[T], residual: &mut [T]) -> f64 {
        let inverse = self.inverse_diagonal.par_chunks(CHUNK);
        let chunks = (residual.par_chunks_mut(CHUNK), inverse, product.par_chunks(CHUNK));
        let sums = chunks.into_par_iter().with_min_len(self.grain).map(|(r, inverse, q)| {
            vectorised(
                #[inline(always)]
                || {
                    r.iter_mut().zip(q).for_each(|(r, &q)| *r -= step * q);
                    sum_terms(r, inverse, |r, inverse| r * r * inverse)
                },
            )
        });
        sums.collect::<Vec<_>>().iter().sum()
    }

    /// x += step·p, then p = M⁻¹r + memory·p.
    fn advance(&self, step: T, memory: T, residual: &[T], direction: &mut [T], x: &mut [T]) {
        let inputs = residual.par_chunks(CHUNK).zip(self.inverse_diagonal.par_chunks(CHUNK));
        let chunks = (inputs, direction.par_chunks_mut(CHUNK), x.par_chunks_mut(CHUNK));
        chunks.into_par_iter().with_min_len(self.grain).for_each(|((r, inverse), p, x)| {
            vectorised(
                #[inline(always)]
                || {
                    for ((p, x), (&r, &inverse)) in p.iter_mut().zip(x).zip(r.iter().zip(inverse)) {
                        *x += step * *p;
                        *p = r * inverse + memory * *p;
                    }
                },
            );
        });
    }
}

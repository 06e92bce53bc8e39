//! Singular value thresholding: the proximal operator of the nuclear norm.

mod factor;
mod projection;

use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Mat, MatMut, MatRef, Scale};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use factor::spectrum_by_svd;
pub(crate) use factor::{cast, spectrum_by_gram};
use projection::{Projection, multiply_in_place, shrinker};

use crate::error::{check_non_negative, check_positive};
use crate::scalar::precompiled;
use crate::{Error, Result, Scalar};

/// The fewest directions that are kept beyond the rank, to notice when it grows.
const SPARE: usize = 10;
/// Passes over the matrix after which an iterative method gives way to a direct one.
const MAX_STEPS: usize = 60;
/// Blocks that a Krylov space may hold before it is restarted.
const KRYLOV_BLOCKS: usize = 6;

/// How [`Svt`] finds the singular vectors of an m × n matrix, m ≤ n, with r values above the
/// threshold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum SvtMethod {
    /// Whichever of the others costs least for the shape, the threshold and the previous rank.
    #[default]
    Automatic,
    /// A full singular value decomposition in `f64`. O(m²n), with a large constant.
    Exact,
    /// The eigenvectors of the m × m Gram matrix. O(m²n + m³). It cannot resolve singular values
    /// below 10⁻⁸ of the largest.
    Gram,
    /// Randomized subspace iteration. O(mnr) a step.
    Randomized,
    /// Block Lanczos bidiagonalisation, fully reorthogonalised and restarted. O(mnr) a step, and
    /// fewer steps than subspace iteration when the singular values lie close together.
    Lanczos,
}

/// Singular value thresholding: A = UΣVᵀ becomes U·max(Σ − t, 0)·Vᵀ.
///
/// The iterative methods start from the singular vectors of the previous call, so keep one `Svt`
/// for a series of similar matrices. One that does not converge hands over to a direct method.
///
/// ```
/// use pointfill::linalg::{Svt, SvtMethod, faer::mat};
///
/// let mut matrix = mat![[3.0_f64, 0.0], [0.0, 1.0]];
/// let values = Svt::new(SvtMethod::Automatic).apply(matrix.as_mut(), 2.0)?;
/// assert!(values.len() == 1 && (values[0] - 1.0).abs() < 1e-12);
/// assert!((matrix - mat![[1.0, 0.0], [0.0, 0.0]]).norm_l2() < 1e-12);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Svt<T> {
    method: SvtMethod,
    tolerance: f64,
    random: Pcg64Mcg,
    previous: Previous<T>,
}

/// What the last call left to start from.
#[derive(Debug, Clone, Default)]
enum Previous<T> {
    #[default]
    Nothing,
    Subspace(Projection<T>),
    /// More than half of the singular values were kept, so no subspace saves work.
    HighRank,
}

/// The outcome of one thresholding.
pub(crate) struct Shrunk {
    /// The singular values that are still positive, largest first.
    pub values: Vec<f64>,
    /// False while a tracked subspace is still catching up with the rank.
    pub settled: bool,
}

/// One matrix to threshold.
#[derive(Clone, Copy)]
struct Task {
    /// Its Frobenius norm.
    norm: f64,
    threshold: f64,
    /// Whether a step or two is enough, because the caller iterates anyway.
    tracking: bool,
}

impl Task {
    /// Whether squaring the singular values, even in `f64`, would lose some that matter.
    fn is_too_fine_to_square(self) -> bool {
        self.threshold < 1e-7 * self.norm
    }
}

impl<T: Scalar> Svt<T> {
    /// A thresholder with nothing to start from.
    pub fn new(method: SvtMethod) -> Self {
        let tolerance = (T::epsilon().as_f64() * 100.0).max(1e-8);
        Self { method, tolerance, random: Pcg64Mcg::seed_from_u64(0), previous: Previous::Nothing }
    }

    /// The residual at which the iterative methods stop, as a share of the matrix's Frobenius
    /// norm. The default is about 10⁻⁵ for `f32`, and 10⁻⁸ for `f64`.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Seeds the random starting vectors. The default is 0.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { random: Pcg64Mcg::seed_from_u64(seed), ..self }
    }

    /// Shrinks the singular values of `matrix` by `threshold`, in place. Returns those that are
    /// still positive, largest first.
    ///
    /// # Errors
    /// If the threshold is negative, the tolerance is not positive, or a value is not finite.
    pub fn apply(&mut self, matrix: MatMut<'_, T>, threshold: f64) -> Result<Vec<f64>> {
        let svt = self;
        precompiled!(T, |svt: &mut Svt<T>,
                         matrix: MatMut<'_, T>,
                         threshold: f64|
         -> Result<Vec<f64>> {
            let mut matrix = matrix;
            check_non_negative("the threshold", threshold)?;
            check_positive("the tolerance", svt.tolerance)?;
            if !matrix.rb().is_all_finite() {
                return Err(Error::Numerical("thresholding a matrix that is not finite"));
            }
            let largest = matrix.rb().norm_max().as_f64();
            if largest == 0.0 {
                return Ok(Vec::new());
            }
            // A power of two keeps the squares in range and changes no digit.
            let limit = -T::min_positive_value().as_f64().log2();
            let exponent = largest.log2().round().clamp(-limit, limit);
            let unit = if exponent.abs() > 12.0 { exponent.exp2() } else { 1.0 };
            if unit != 1.0 {
                matrix *= Scale(T::of(unit.recip()));
            }
            let norm = matrix.rb().norm_l2().as_f64();
            let outcome = svt.shrink(
                matrix.rb_mut(),
                Task { norm, threshold: threshold / unit, tracking: false },
            );
            if unit != 1.0 {
                matrix *= Scale(T::of(unit));
            }
            Ok(outcome?.values.iter().map(|value| value * unit).collect())
        })
    }

    /// [`apply`](Self::apply) for a matrix of Frobenius norm `norm` that is near the previous one
    /// and of moderate scale. The result becomes exact as the series settles.
    pub(crate) fn track(
        &mut self,
        matrix: MatMut<'_, T>,
        norm: f64,
        threshold: f64,
    ) -> Result<Shrunk> {
        self.shrink(matrix, Task { norm, threshold, tracking: true })
    }

    fn shrink(&mut self, matrix: MatMut<'_, T>, task: Task) -> Result<Shrunk> {
        let wide = if matrix.nrows() > matrix.ncols() { matrix.transpose_mut() } else { matrix };
        let shrunk = |values: &[f64], settled| {
            let values = values.iter().map(|value| value - task.threshold);
            Shrunk { values: values.take_while(|&value| value > 0.0).collect(), settled }
        };
        let found = match self.iterate(wide.rb(), task)? {
            Some(found) => found,
            None => {
                let (values, vectors) = self.factor(wide.rb(), task)?;
                let width = with_spares(values.partition_point(|&value| value > task.threshold));
                if 2 * width > wide.nrows() {
                    multiply_in_place(shrinker(vectors.as_ref(), &values, task.threshold), wide);
                    self.previous = Previous::HighRank;
                    return Ok(shrunk(&values, true));
                }
                Projection::onto_singular(wide.rb(), vectors.subcols(0, width), &values[..width])
            }
        };
        found.write_shrunk(wide, task.threshold);
        let outcome = shrunk(&found.values, found.spans(task.threshold));
        self.previous = Previous::Subspace(found);
        Ok(outcome)
    }

    /// The share of the norm down to which singular values must be precise.
    fn resolution(&self, task: Task) -> f64 {
        task.threshold / task.norm * (self.tolerance / 1e-5).min(10.0)
    }

    /// The direct methods.
    fn factor(&self, wide: MatRef<'_, T>, task: Task) -> Result<(Vec<f64>, Mat<f64>)> {
        let exact = match self.method {
            SvtMethod::Exact => true,
            SvtMethod::Gram => false,
            _ => task.is_too_fine_to_square() && size_of::<T>() == size_of::<f64>(),
        };
        if exact { spectrum_by_svd(wide) } else { spectrum_by_gram(wide, self.resolution(task)) }
    }

    /// The iterative methods. `None` leaves the job to a direct one.
    fn iterate(&mut self, wide: MatRef<'_, T>, task: Task) -> Result<Option<Projection<T>>> {
        let automatic = self.method == SvtMethod::Automatic;
        let (mut found, least_steps) = match std::mem::take(&mut self.previous) {
            _ if matches!(self.method, SvtMethod::Exact | SvtMethod::Gram) => return Ok(None),
            _ if automatic && task.is_too_fine_to_square() => return Ok(None),
            Previous::HighRank if automatic => return Ok(None),
            Previous::Subspace(previous) if previous.fits(wide) => (previous, 1),
            _ => (Projection::empty(wide), 3),
        };
        let krylov = self.method == SvtMethod::Lanczos || (automatic && !task.tracking);
        let mut budget = if automatic { 0.7 * direct_cost(wide) } else { f64::INFINITY };
        let threshold = task.threshold;
        for step in 0..MAX_STEPS {
            let rank = found.rank(threshold);
            let wanted = if found.spans(threshold) { rank } else { rank + rank / 2 };
            let width = with_spares(wanted).min(wide.nrows());
            budget -= step_cost(wide, width);
            if budget < 0.0 {
                break;
            }
            let images = found.images(wide, width);
            let converged =
                || found.error(images.as_ref(), threshold) <= self.tolerance * task.norm;
            if !task.tracking && step >= least_steps && converged() {
                return Ok(Some(found));
            }
            let room = wide.nrows().min(KRYLOV_BLOCKS * width);
            let kept = (krylov && step > 0 && found.values.len() + width <= room).then_some(found);
            found = Projection::onto_span(
                wide,
                kept,
                images,
                width,
                self.resolution(task),
                &mut self.random,
            )?;
            if task.tracking && step + usize::from(found.spans(threshold)) >= least_steps {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}

fn with_spares(rank: usize) -> usize {
    rank + SPARE.max(rank / 6)
}

/// The time of an eigendecomposition of size k, over that of k³ operations of a product.
const EIGEN_COST: f64 = 50.0;

fn direct_cost<T>(wide: MatRef<'_, T>) -> f64 {
    let (m, n) = (wide.nrows() as f64, wide.ncols() as f64);
    // A small matrix is cheap either way, and the direct answer is exact.
    if m <= 64.0 { 0.0 } else { 1.5 * m * m * n + EIGEN_COST * m * m * m }
}

fn step_cost<T>(wide: MatRef<'_, T>, width: usize) -> f64 {
    let (m, n, k) = (wide.nrows() as f64, wide.ncols() as f64, width as f64);
    4.0 * m * n * k + k * k * n + EIGEN_COST * k * k * (k + m)
}

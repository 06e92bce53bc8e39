//! Truncated principal component analysis.

use faer::Mat;

use super::thin_frames::without_thin_frames;
use crate::error::check_count;
use crate::linalg::dense::multiply;
use crate::linalg::svt::{cast, spectrum_by_gram};
use crate::solvers::estimator::{Estimate, Estimator, Method, Problem};
use crate::solvers::report::Status;
use crate::tracks::Tracks;
use crate::{Result, Scalar, Shape};

/// The paper's PCA baseline: the best approximation of rank K to the animation matrix, with zeros
/// for its missing entries and no centring.
///
/// It is here to be compared with. On complete data, with [`Run::denoise`](crate::Run::denoise), it compresses well; with
/// even 1% missing it fails, as the paper shows.
///
/// ```
/// use pointfill::{Observations, Run, Solver, solvers::Pca};
///
/// let observed = Observations::from_matrix(&[3.0_f64, 0.0, 0.0, 1.0], 2, 2)?;
/// let solution = Pca::default().rank(1).solve_with(&observed, Run::default().denoise(true))?;
/// assert!(solution.sequence().values()[3].abs() < 1e-12);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Pca {
    rank: Option<usize>,
}

impl Pca {
    /// K ≥ 1, the number of components to keep. The default is a tenth of them, as in the paper.
    pub fn rank(self, rank: usize) -> Self {
        Self { rank: Some(rank) }
    }
}

impl<T: Scalar> Estimator<T> for Pca {
    fn method(&self) -> Method<'_> {
        Method { name: "pca", literal: true, denoises: true, ..Method::default() }
    }

    fn check(&self, _: Shape) -> Result<()> {
        self.rank.map_or(Ok(()), |rank| check_count("the rank", rank).map(drop))
    }

    fn estimate(&self, tracks: Tracks<T>, _: &Problem<'_, T>) -> Result<Estimate<T>> {
        let mut values = tracks.with_zeros().values;
        let mut wide = values.as_mut();
        if wide.nrows() > wide.ncols() {
            wide = wide.transpose_mut();
        }
        let rank = self.rank.unwrap_or(wide.nrows().div_ceil(10)).min(wide.nrows());
        let basis = cast::<f64, T>(spectrum_by_gram(wide.as_ref(), 0.0)?.1.subcols(0, rank));
        let mut scores = Mat::zeros(rank, wide.ncols());
        multiply(scores.as_mut(), basis.transpose(), wide.as_ref());
        multiply(wide, basis.as_ref(), scores.as_ref());
        Ok(Estimate {
            settings: vec![("rank", rank as f64)],
            ..without_thin_frames(values, &tracks, Status::Converged)
        })
    }
}

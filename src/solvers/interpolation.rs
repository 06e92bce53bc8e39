//! Interpolation of each trajectory on its own.

use rayon::prelude::*;

use super::estimator::{Estimate, Estimator, Hints, Method, Problem};
use super::report::Status;
use crate::tracks::Tracks;
use crate::tracks::splines::fill_spline;
use crate::{Result, Scalar};

/// Straight lines in time between a point's observations. The first and last are held to the ends.
///
/// ```
/// use pointfill::{Observations, Solver, solvers::Linear};
///
/// let observed = Observations::from_matrix(&[1.0, f64::NAN, 3.0, f64::NAN], 4, 1)?;
/// assert_eq!(Linear.solve(&observed)?.sequence().values(), [1.0, 2.0, 3.0, 3.0]);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
pub struct Linear;

/// The natural cubic spline in time through a point's observations. The first and last are held to
/// the ends.
#[derive(Debug, Clone, Copy, Default)]
pub struct Spline;

impl<T: Scalar> Estimator<T> for Linear {
    fn method(&self) -> Method<'_> {
        Method { name: "linear", literal: true, ..Method::default() }
    }

    fn estimate(&self, tracks: Tracks<T>, _: &Problem<'_, T>) -> Result<Estimate<T>> {
        Ok(interpolated(tracks))
    }
}

impl<T: Scalar> Estimator<T> for Spline {
    fn method(&self) -> Method<'_> {
        Method { name: "spline", literal: true, ..Method::default() }
    }

    fn estimate(&self, mut tracks: Tracks<T>, _: &Problem<'_, T>) -> Result<Estimate<T>> {
        tracks.par_columns_mut().for_each(|(track, weights)| fill_spline(track, weights));
        Ok(interpolated(tracks))
    }
}

fn interpolated<T: Scalar>(tracks: Tracks<T>) -> Estimate<T> {
    let hints = Hints { is_temporal: true, ..Hints::default() };
    Estimate { hints, ..Estimate::new(tracks, Status::Converged) }
}

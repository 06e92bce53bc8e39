//! Radii about the truth. A hold-out measures the distance from what the sensor reported, which
//! includes its noise.

use rayon::prelude::*;

use crate::Scalar;
use crate::linalg::panel::Panel;
use crate::linalg::statistics::{mean, squared_distance};
use crate::pipeline::tuning::{GAUSSIAN_RADIUS, HEAVY_NOISE, LINGERING};
use crate::solvers::estimator::{Denoised, Estimate};
use crate::tracks::Tracks;

impl<T: Scalar> Denoised<T> {
    /// Takes what the cleaner that made `estimate` from `given` knows, if it has measured the noise.
    pub(crate) fn take(estimate: &mut Estimate<T>, given: &Tracks<T>) -> Option<Self> {
        let by_leverage = |misses| Self::by_leverage(given, &estimate.tracks, misses);
        estimate.denoised.take().or_else(|| estimate.noise.map(by_leverage))
    }

    /// For a cleaner that knows only the deviation by which it `misses` an observation that is held out.
    /// A linear smoother of leverage h misses by σ²/(1 − h), leaves σ²(1 − h) and errs by σ²h.
    fn by_leverage(given: &Tracks<T>, cleaned: &Tracks<T>, misses: f64) -> Self {
        let shape = given.shape;
        let [mut variances, mut noise] = [(); 2].map(|()| Panel::zeros(shape.frames, shape.points));
        variances.par_columns_mut().zip(noise.par_columns_mut()).enumerate().for_each(
            |(column, (variances, noise))| {
                let misfits = cleaned
                    .observed_frames(column)
                    .map(|it| squared_distance(given.at(column, it), cleaned.at(column, it)));
                let left = mean(misfits).unwrap_or(0.0) / shape.dims as f64;
                let own = left.max(left.sqrt() * misses);
                variances.fill(T::of(own - left));
                noise.fill(T::of(own));
            },
        );
        Self { variances, noise }
    }

    /// Adds the noise to the radii of an `estimate` that was made from cleaned observations, so that
    /// they can be tested on real ones.
    pub(crate) fn widen(&self, estimate: &mut Estimate<T>) {
        let quantile = T::of(GAUSSIAN_RADIUS[estimate.tracks.shape.dims - 1].powi(2));
        for (radius, &noise) in
            estimate.radii.iter_mut().flat_map(|it| it.values.values_mut()).zip(self.noise.values())
        {
            *radius = (*radius * *radius + quantile * noise).sqrt();
        }
    }

    /// Takes the noise out of the `radii` of the gaps of `tracks`, and gives its observations radii too.
    pub(crate) fn correct(&self, radii: &mut Panel<T>, tracks: &Tracks<T>) {
        let quantile = GAUSSIAN_RADIUS[tracks.shape.dims - 1].powi(2);
        radii.par_columns_mut().enumerate().for_each(|(column, radii)| {
            let known = self.variances.column(column).iter().zip(self.noise.column(column));
            for ((radius, weight), (variance, noise)) in
                radii.iter_mut().zip(tracks.weights(column)).zip(known)
            {
                let (measured, noise) = (radius.as_f64().powi(2), quantile * noise.as_f64());
                let own = quantile * variance.as_f64() + LINGERING * noise;
                let square = if weight.is_observed() {
                    own
                } else {
                    (measured - HEAVY_NOISE * noise).max(own.min(noise).min(measured))
                };
                *radius = T::of(square.sqrt());
            }
        });
    }
}

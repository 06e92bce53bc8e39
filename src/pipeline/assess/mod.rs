//! Turns a candidate's errors on the hold-out into a radius for every point that it fills.

mod bounds;
mod calibration;
mod error_features;
mod truth;

use rayon::prelude::*;

pub(super) use self::bounds::bound;
use self::calibration::{Bounds, Calibration, Sample};
use self::error_features::ErrorFeatures;
use super::tuning::{COVERAGE, FEW_TESTS, OWN_RADII_TESTS};
use crate::Scalar;
use crate::linalg::statistics::weighted_quantile;
use crate::solvers::estimator::{Estimate, Radii};
use crate::tracks::{Hidden, Holdout, Tracks};

/// What a trial showed, with one item for each hidden entry.
pub(super) enum Assessor {
    /// The errors, as multiples of the candidate's own radii.
    Own(Vec<f64>),
    /// The errors, beside what could have foretold them, and the trial's residual variances. Those
    /// of a final solve are on another scale, so the regression does not hold for them.
    Learned(Vec<Sample>, Vec<f32>),
}

impl Assessor {
    /// `training` is what the `trial` was made from.
    pub fn new<T: Scalar>(trial: &Estimate<T>, training: &Tracks<T>, holdout: &Holdout<T>) -> Self {
        if let Some(radii) = &trial.radii {
            let ratio = |hidden: &Hidden<T>| {
                hidden.error(&trial.tracks)
                    / radii.values.column(hidden.column)[hidden.frame].as_f64()
            };
            return Self::Own(holdout.hidden.iter().map(ratio).collect());
        }
        let features = ErrorFeatures { estimate: trial, lines: training };
        let gain = |hidden: &Hidden<T>| {
            trial.hints.expected_gain * f64::from(features.is_placed(hidden.column, hidden.frame))
        };
        let of_column = |rows: &mut _, run: &[Hidden<T>]| {
            features.of(run[0].column, rows);
            Vec::from_iter(run.iter().map(|hidden| Sample {
                features: error_features::at(rows, hidden.frame),
                error: (1.0 - gain(hidden)) * hidden.error(&trial.tracks),
                importance: hidden.importance,
                is_placed: features.is_placed(hidden.column, hidden.frame),
            }))
        };
        let runs = holdout.hidden.par_chunk_by(|a, b| a.column == b.column);
        let samples = runs.map_init(Default::default, of_column).flatten_iter().collect();
        Self::Learned(samples, trial.hints.residual_variances.clone())
    }

    /// The radii of `estimate`, which was made from `tracks`.
    pub fn radii<T: Scalar>(
        self,
        estimate: &mut Estimate<T>,
        tracks: &Tracks<T>,
        holdout: &Holdout<T>,
    ) -> Option<Radii<T>> {
        // A hidden observation that has since been rejected was no test.
        let is_sound = |hidden: &Hidden<T>| tracks.is_observed(hidden.column, hidden.frame);
        let tests = holdout.tests() as f64;
        let margin = 1.0 + FEW_TESTS / tests;
        match self {
            Self::Own(ratios) => {
                let sound = ratios
                    .into_iter()
                    .zip(&holdout.hidden)
                    .filter(|(ratio, hidden)| ratio.is_finite() && is_sound(hidden));
                let ratio = weighted_quantile(
                    sound.map(|(ratio, hidden)| (ratio, hidden.importance)),
                    COVERAGE,
                )
                .filter(|&ratio| ratio > 0.0);
                // They know of their gap already, and lean on the tests less.
                let margin = margin.cbrt();
                let factor =
                    T::of(margin * ratio.unwrap_or(1.0).powf(tests / (tests + OWN_RADII_TESTS)));
                let mut radii = estimate.radii.take()?;
                radii.values.values_mut().iter_mut().for_each(|radius| *radius *= factor);
                Some(Radii { error_per_radius: radii.error_per_radius / margin, ..radii })
            }
            Self::Learned(samples, variances) => {
                estimate.hints.residual_variances = variances;
                let sound =
                    samples.into_iter().zip(&holdout.hidden).filter(|(_, hidden)| is_sound(hidden));
                let calibration = Calibration::fit(
                    &Vec::from_iter(sound.map(|(sample, _)| sample)),
                    Bounds {
                        rounding: T::epsilon().as_f64(),
                        body: estimate.hints.is_rigid.then(|| tracks.radius()),
                        margin,
                    },
                )?;
                Some(calibration.radii(&ErrorFeatures { estimate, lines: tracks }))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Shape;
    use crate::data::Weight;
    use crate::solvers::report::Status;

    #[test]
    fn radii_do_not_follow_the_scale_of_a_final_solves_variances() {
        let mut tracks = Tracks::<f64>::empty(Shape::new(40, 30, 1));
        tracks.par_columns_mut().enumerate().for_each(|(column, (track, weights))| {
            for frame in 0..40 {
                track[frame] = (0.3 * frame as f64 + column as f64).sin();
                weights[frame] = Weight::from((frame + column) % 4 > 0);
            }
        });
        let (holdout, mut training) = (Holdout::like_the_gaps(&tracks, 1), tracks.clone());
        holdout.hide(&mut training);
        let estimate = |tracks: &Tracks<f64>, variance| {
            let mut estimate = Estimate::new(tracks.clone(), Status::Converged);
            estimate.hints.residual_variances = vec![variance; 30];
            estimate
        };
        let [same, other] = [1.0, 100.0].map(|variance| {
            let assessor = Assessor::new(&estimate(&training, 1.0), &training, &holdout);
            assessor.radii(&mut estimate(&tracks, variance), &tracks, &holdout).unwrap().values
        });
        assert!(same.column(0)[4] > 0.0);
        assert_eq!(same.values(), other.values());
    }
}

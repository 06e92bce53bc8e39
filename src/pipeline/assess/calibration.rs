//! The logarithm of the error is regressed on its features. The spread of the hidden errors about
//! that prediction then sets the radius, so the coverage holds even where the regression is poor.

use rayon::prelude::*;

use super::error_features::{ErrorFeatures, FEATURES, Rows};
use crate::Scalar;
use crate::data::Weight;
use crate::linalg::approximate::exp2;
use crate::linalg::panel::Panel;
use crate::linalg::simd::{dot, vectorised};
use crate::linalg::small::{entry, packed, sweep};
use crate::linalg::statistics::{median, quantile, weighted_quantile};
use crate::pipeline::tuning::{
    ATTACHED, CAUTION, COVERAGE, DISAGREEMENT, OWN_REGRESSION, USUAL_SLOPES,
};
use crate::solvers::estimator::Radii;

/// One hidden entry.
#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub(super) features: [f32; FEATURES],
    pub(super) error: f64,
    pub(super) importance: f64,
    pub(super) is_placed: bool,
}

/// What is known of the radii beside the samples.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    /// The least error that the arithmetic allows.
    pub rounding: f64,
    /// The radius of the cloud, if the features compare with a rigid fill.
    pub body: Option<f64>,
    /// The factor that makes up for a small number of tests.
    pub margin: f64,
}

/// One regression for the entries that were interpolated in time, and one for those that were placed.
pub(super) struct Calibration([Regression; 2]);

impl Calibration {
    pub fn fit(samples: &[Sample], bounds: Bounds) -> Option<Self> {
        let [unplaced, placed] = [false, true].map(|is_placed| {
            let own = Vec::from_iter(
                samples.iter().filter(|sample| sample.is_placed == is_placed).copied(),
            );
            Regression::fit(
                if own.len() >= OWN_REGRESSION { &own } else { samples },
                Bounds { body: bounds.body.filter(|_| is_placed), ..bounds },
            )
        });
        Some(Self([unplaced?, placed?]))
    }

    /// The radius of every missing entry, and 0 for the others.
    pub fn radii<T: Scalar>(&self, features: &ErrorFeatures<'_, T>) -> Radii<T> {
        let (given, shape) = (features.lines, features.lines.shape);
        let mut values = Panel::zeros(shape.frames, shape.points);
        let fill = |(rows, wanted): &mut (Rows, Vec<bool>), (column, radii): (usize, &mut [T])| {
            let (weights, radii) = (given.weights(column), &mut radii[..shape.frames]);
            if Weight::count(weights) == shape.frames
                || features.estimate.tracks.at(column, 0)[0].is_nan()
            {
                return [0.0; 2];
            }
            features.of(column, rows);
            let share = Weight::count(weights).max(1) as f64 / shape.frames as f64;
            let mut sums = [0.0; 2];
            for (regression, is_placed) in self.0.iter().zip([false, true]) {
                features.missing(column, is_placed, wanted);
                if wanted.contains(&true) {
                    let floor = regression.floor / share.sqrt() as f32;
                    let squares = Regression { floor, ..*regression }.write(rows, wanted, radii);
                    sums = [sums[0] + squares * regression.variance_per_square, sums[1] + squares];
                }
            }
            sums
        };
        let sums: Vec<[f64; 2]> =
            values.par_columns_mut().enumerate().map_init(Default::default, fill).collect();
        let [variance, squares] =
            [0, 1].map(|term| sums.iter().map(|sums| sums[term]).sum::<f64>());
        Radii { values, error_per_radius: (variance / squares.max(f64::MIN_POSITIVE)).sqrt() }
    }
}

/// log₂ radius = intercept + slopes · features.
#[derive(Clone, Copy)]
struct Regression {
    intercept: f32,
    slopes: [f32; FEATURES],
    /// The share of the disagreement that is added, and the inverse of the greatest radius.
    floor: f32,
    curb: f32,
    /// The sum of the squared errors over the sum of the squared radii.
    variance_per_square: f64,
}

impl Regression {
    fn fit(samples: &[Sample], Bounds { rounding, body, margin }: Bounds) -> Option<Self> {
        // Errors that are tiny by luck say nothing, and their logarithms would swamp the rest.
        let floor = 0.1 * median(samples.iter().map(|sample| sample.error))? + rounding;
        let log_error = |sample: &Sample| (sample.error + floor).log2();
        let mut regression = Self {
            intercept: 0.0,
            slopes: slopes(samples, log_error).map(|slope| slope as f32),
            floor: 0.0,
            curb: 0.0,
            variance_per_square: 1.0,
        };
        let ratios = samples
            .iter()
            .map(|sample| ((sample.error + rounding) / regression.at(sample), sample.importance));
        regression.intercept = (margin * weighted_quantile(ratios, COVERAGE)?).log2() as f32;
        let usual = quantile(samples.iter().map(|sample| sample.error), COVERAGE)?;
        regression.curb =
            body.map_or(0.0, |body| (ATTACHED * body).max(2.0 * usual).recip() as f32);
        let total = |term: &dyn Fn(&Sample) -> f64| {
            samples.iter().map(|sample| sample.importance * term(sample).powi(2)).sum::<f64>()
        };
        // One freak among the samples should not set the estimate for everything.
        let cap = match body {
            Some(_) => f64::from(regression.curb.recip()),
            None => quantile(samples.iter().map(|sample| sample.error), 0.999)?,
        };
        regression.variance_per_square =
            total(&|sample| sample.error.min(cap)) / total(&|sample| regression.at(sample));
        Some(Self { floor: body.map_or(0.0, |_| DISAGREEMENT as f32), ..regression })
    }

    fn at(&self, sample: &Sample) -> f64 {
        self.radius(sample.features).into()
    }

    /// Writes the `radii` that are `wanted`, and returns the sum of their squares.
    fn write<T: Scalar>(self, rows: &Rows, wanted: &[bool], radii: &mut [T]) -> f64 {
        vectorised(
            #[inline(always)]
            || {
                let (before, frames) = (dot(radii, radii), radii.len());
                let [a, b, c, d, e] = rows;
                let (a, b, c, d, e) =
                    (&a[..frames], &b[..frames], &c[..frames], &d[..frames], &e[..frames]);
                for (i, (radius, &is_wanted)) in radii.iter_mut().zip(&wanted[..frames]).enumerate()
                {
                    let own = T::of(self.radius([a[i], b[i], c[i], d[i], e[i]]).into());
                    *radius += if is_wanted { own } else { T::zero() };
                }
                (dot(radii, radii) - before).max(0.0)
            },
        )
    }

    #[inline(always)]
    fn radius(&self, features: [f32; FEATURES]) -> f32 {
        // The squares of these powers of two stay in range.
        const REACH: f32 = 62.0;
        let mut exponent = self.intercept;
        for (slope, feature) in self.slopes.iter().zip(features) {
            exponent += slope * feature;
        }
        let [_, depth, _, disagreement, _] = features;
        let floor = self.floor * exp2(depth + disagreement);
        let learned = exp2(exponent.clamp(-REACH, REACH));
        let square = learned * learned + floor * floor;
        (square.recip() + self.curb * self.curb).sqrt().recip()
    }
}

/// Least squares with no negative slope, since no feature should make a point look safer.
fn slopes(samples: &[Sample], response: impl Fn(&Sample) -> f64) -> [f64; FEATURES] {
    const SIZE: usize = FEATURES + 1;
    let row = |sample: &Sample| -> [f64; SIZE] {
        std::array::from_fn(
            |i| if i == 0 { response(sample) } else { sample.features[i - 1].into() },
        )
    };
    let rows: Vec<_> = samples.iter().map(row).collect();
    let mean: [f64; SIZE] =
        std::array::from_fn(|i| rows.iter().map(|row| row[i]).sum::<f64>() / rows.len() as f64);
    let mut moments = [0.0; packed(SIZE)];
    for row in &rows {
        for i in 0..SIZE {
            (0..=i).for_each(|j| moments[entry(i, j)] += (row[i] - mean[i]) * (row[j] - mean[j]));
        }
    }
    let placed = samples.iter().filter(|sample| sample.is_placed).count();
    let kind = usize::from(2 * placed > samples.len());
    let (usual, caution) = (USUAL_SLOPES[kind], 10.0 + CAUTION[kind] * rows.len() as f64);
    for i in 1..SIZE {
        moments[entry(i, i)] += caution;
        moments[entry(i, 0)] += caution * usual[i - 1];
    }
    loop {
        let mut solved = moments;
        sweep(&mut solved, 1..SIZE);
        let Some(wrong) = (1..SIZE).find(|&i| solved[entry(i, 0)] < 0.0) else {
            return std::array::from_fn(|feature| solved[entry(feature + 1, 0)]);
        };
        for other in (0..SIZE).filter(|&other| other != wrong) {
            moments[entry(wrong, other)] = 0.0;
        }
    }
}

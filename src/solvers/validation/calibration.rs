//! Turns errors on hidden points into an uncertainty for every filled point.
//!
//! The logarithm of the error is regressed on the clues. The spread of the hidden errors about that
//! prediction then sets the radius, so the coverage holds even where the regression is poor.

use rayon::prelude::*;

use super::clues::{CLUES, Evidence};
use crate::Scalar;
use crate::linalg::panel::Panel;
use crate::linalg::small::{ZERO, sweep};
use crate::linalg::statistics::{median, quantile};

/// The share of filled points that a radius should cover.
const COVERAGE: f64 = 0.9;
/// The slopes that the clues had across real sequences, which the samples then correct.
const USUAL_SLOPES: [f64; CLUES] = [0.1, 1.8, 0.6, 0.6, 0.3];
/// Samples that a kind of entry needs for a rule of its own.
const OWN_RULE: usize = 30;

/// The error of one hidden point.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Miss {
    pub column: usize,
    pub frame: usize,
    pub error: f64,
}

/// One rule for entries that sightings reach, and one for those that rest on time alone.
pub(crate) struct Calibration([Rule; 2]);

/// Radii by column and frame, and the factor that turns their root mean square into the error's.
pub(crate) struct Radii<T> {
    pub values: Panel<T>,
    pub error_per_radius: f64,
}

impl Calibration {
    /// `evidence` describes the fill while the points of `misses` are hidden.
    pub fn fit<T: Scalar>(evidence: &Evidence<'_, T>, mut misses: Vec<Miss>) -> Option<Self> {
        misses.sort_by_key(|miss| miss.column);
        let samples_of = |misses: &[Miss]| {
            let mut clues = Default::default();
            evidence.clues(misses[0].column, &mut clues);
            let sample = |miss: &Miss| Sample {
                clues: std::array::from_fn(|clue| f64::from(clues[clue][miss.frame])),
                error: miss.error,
                unreached: evidence.unreached(miss.column, miss.frame),
            };
            misses.iter().map(sample).collect::<Vec<_>>()
        };
        let samples: Vec<Sample> =
            misses.par_chunk_by(|a, b| a.column == b.column).flat_map_iter(samples_of).collect();
        let [reached, unreached] = [false, true].map(|unreached| {
            let own: Vec<Sample> =
                samples.iter().filter(|sample| sample.unreached == unreached).copied().collect();
            Rule::fit(if own.len() >= OWN_RULE { &own } else { &samples }, T::epsilon().as_f64())
        });
        Some(Self([reached?, unreached?]))
    }

    /// The radius of every unseen entry of the final fill, and 0 for the others.
    pub fn radii<T: Scalar>(&self, evidence: &Evidence<'_, T>) -> Radii<T> {
        let shape = evidence.tracks.shape;
        let mut values = Panel::zeros(shape.frames, shape.points);
        let fill = |clues: &mut [Vec<f32>; CLUES], (column, radii): (usize, &mut [T])| {
            let (seen, mut squares) = (evidence.tracks.seen(column), [0.0; 2]);
            if seen.contains(&false) {
                evidence.clues(column, clues);
            }
            for frame in (0..shape.frames).filter(|&frame| !seen[frame]) {
                let kind = usize::from(evidence.unreached(column, frame));
                let radius =
                    self.0[kind].radius(std::array::from_fn(|clue| f64::from(clues[clue][frame])));
                radii[frame] = T::of(radius);
                squares[kind] += radius * radius;
            }
            squares
        };
        let squares: Vec<[f64; 2]> =
            values.par_columns_mut().enumerate().map_init(Default::default, fill).collect();
        let [reached, unreached] =
            [0, 1].map(|kind| squares.iter().map(|squares| squares[kind]).sum::<f64>());
        let variance =
            reached * self.0[0].variance_per_square + unreached * self.0[1].variance_per_square;
        Radii {
            values,
            error_per_radius: (variance / (reached + unreached).max(f64::MIN_POSITIVE)).sqrt(),
        }
    }
}

#[derive(Clone, Copy)]
struct Sample {
    clues: [f64; CLUES],
    error: f64,
    unreached: bool,
}

/// log₂ radius = intercept + slopes · clues.
struct Rule {
    intercept: f64,
    slopes: [f64; CLUES],
    /// The sum of the squared errors over the sum of the squared radii.
    variance_per_square: f64,
}

impl Rule {
    fn fit(samples: &[Sample], rounding: f64) -> Option<Self> {
        // Errors that are tiny by luck say nothing, and their logarithms would swamp the rest.
        let floor = 0.1 * median(samples.iter().map(|sample| sample.error))? + rounding;
        let log_error = |sample: &Sample| (sample.error + floor).log2();
        let mut rule =
            Self { intercept: 0.0, slopes: slopes(samples, log_error), variance_per_square: 1.0 };
        let ratios =
            samples.iter().map(|sample| (sample.error + rounding) / rule.radius(sample.clues));
        rule.intercept = quantile(ratios, COVERAGE)?.log2();
        let total = |term: &dyn Fn(&Sample) -> f64| {
            samples.iter().map(|sample| term(sample).powi(2)).sum::<f64>()
        };
        // One freak among the samples should not set the estimate for everything.
        let cap = quantile(samples.iter().map(|sample| sample.error), 0.999)?;
        rule.variance_per_square =
            total(&|sample| sample.error.min(cap)) / total(&|sample| rule.radius(sample.clues));
        Some(rule)
    }

    #[inline(always)]
    fn radius(&self, clues: [f64; CLUES]) -> f64 {
        let exponent = self.intercept
            + self.slopes.iter().zip(clues).map(|(slope, clue)| slope * clue).sum::<f64>();
        f64::from((exponent as f32).clamp(-120.0, 120.0).exp2())
    }
}

/// Least squares with no negative slope, since no clue should make a point look safer.
fn slopes(samples: &[Sample], response: impl Fn(&Sample) -> f64) -> [f64; CLUES] {
    const SIZE: usize = CLUES + 1;
    let row = |sample: &Sample| -> [f64; SIZE] {
        std::array::from_fn(|i| if i == 0 { response(sample) } else { sample.clues[i - 1] })
    };
    let rows: Vec<_> = samples.iter().map(row).collect();
    let mean: [f64; SIZE] =
        std::array::from_fn(|i| rows.iter().map(|row| row[i]).sum::<f64>() / rows.len() as f64);
    let mut moments = ZERO;
    for row in &rows {
        for i in 0..SIZE {
            (0..SIZE).for_each(|j| moments[i][j] += (row[i] - mean[i]) * (row[j] - mean[j]));
        }
    }
    // The points of one hidden region err together, so they are worth less than their number.
    let caution = 10.0 + rows.len() as f64;
    for i in 1..SIZE {
        moments[i][i] += caution;
        moments[0][i] += caution * USUAL_SLOPES[i - 1];
        moments[i][0] = moments[0][i];
    }
    loop {
        let mut solved = moments;
        sweep(&mut solved, 1..SIZE);
        let Some(wrong) = (1..SIZE).find(|&i| solved[0][i] < 0.0) else {
            return std::array::from_fn(|clue| solved[0][clue + 1]);
        };
        for other in (0..SIZE).filter(|&other| other != wrong) {
            (moments[wrong][other], moments[other][wrong]) = (0.0, 0.0);
        }
    }
}

//! The rigidity prior: what is hidden keeps its shape, and moves with its stiff neighbours.

mod blackout;
mod bone;
mod carrier;
mod losses;
mod ride;
mod settle;
mod skin;
mod tuning;

use std::ops::Range;

use rayon::prelude::*;

pub(crate) use self::blackout::keep_shape;
use self::losses::{Losses, Survey};
use self::ride::Ride;
use self::settle::settle;
use self::tuning::*;
use super::estimator::{Estimate, Estimator, Hints, Method, Problem};
use super::monitor::Monitor;
use super::report::Status;
use crate::data::Weight;
use crate::tracks::Tracks;
use crate::{Result, Scalar};

/// The rigidity prior alone, for long occlusion of dense clouds or markers, in 2D or 3D. One
/// observation of a point is enough.
///
/// Each hidden point first *rides*: frame by frame and from both ends of its gap, it takes the
/// rigid motion of its 12 stiffest observed neighbours, plus a kriging of what that motion misses.
/// Where the ride grows doubtful, the point *settles* on a few overlapping rigid bones, each with a
/// learned rest position and stiffness. Time and memory are linear in frames, and nearly so in points.
///
/// It learns no more of a motion than its stiffness. [`LocalRank`](super::LocalRank) and
/// [`Auto`](super::Auto) start from the same steps under occlusion, and are usually more accurate.
/// There are no settings.
///
/// ```
/// use pointfill::synthetic::{self, Damage};
/// use pointfill::{Solver, metrics::Comparison, solvers::Rigid};
///
/// let truth = synthetic::body::<f32>(60, 2000, 1)?.sequence;
/// let observed = Damage::tracks(0.3).apply(&truth, 2)?;
/// let solution = Rigid::default().solve(&observed)?;
/// assert!(Comparison::of_filled(&truth, solution.sequence(), &observed)?.mean_distance() < 0.01);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Rigid {}

impl<T: Scalar> Estimator<T> for Rigid {
    fn method(&self) -> Method<'_> {
        Method { name: "rigid", keeps_shape: true, ..Method::default() }
    }

    fn estimate(&self, tracks: Tracks<T>, problem: &Problem<'_, T>) -> Result<Estimate<T>> {
        let (losses, monitor) = (Losses::of(&tracks), problem.monitor);
        let ride =
            Ride::new(&tracks, &losses, &vec![f32::MAX; tracks.shape.points], false, monitor)?;
        // Dropouts keep their spline, which has no deviation.
        let mut fill = trusted(ride, &tracks, 0.0..trusted_deviation(&tracks));
        let ridden = fill.values.clone();
        settle(&mut fill, GUESS, monitor)?;
        let status = monitor.record("settling", 0.0).unwrap_or(Status::Converged);
        let hints = Hints { rough_fill: Some(ridden.into()), is_rigid: true, ..Hints::default() };
        Ok(Estimate { hints, ..Estimate::new(Tracks { values: fill.values, ..tracks }, status) })
    }
}

/// What rigidity did for a first guess.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Guess {
    /// Whether the losses are occlusion, so that the guess rests on it.
    pub is_rigid: bool,
    /// The shares of the missing entries that belong to points which were observed in one part of the
    /// sequence only, and that a trusted ride reached.
    pub confined: f64,
    pub ridden: f64,
}

/// Makes a first guess in `tracks` with `fill`, which is at a loss under occlusion. So points that
/// were observed in one part of the sequence first ride as far as can be trusted, and in the end the
/// rest of the long gaps settles on bones.
pub(crate) fn guess<T: Scalar>(
    tracks: &mut Tracks<T>,
    is_quick: bool,
    monitor: &Monitor<'_, T>,
    fill: impl FnOnce(&mut Tracks<T>) -> Result<()>,
) -> Result<Guess> {
    let losses = Losses::of(tracks);
    let Survey { is_confined, confined, long } = losses.survey(&tracks.weights);
    let is_rigid = long > OCCLUDED;
    let rides = confined > if is_rigid { FEW_CONFINED } else { 0.0 };
    if tracks.shape.dims == 1 || !(is_rigid || rides) {
        return fill(tracks).map(|()| Guess::default());
    }
    let given = tracks.weights.clone();
    if rides {
        let limit = trusted_deviation(tracks);
        let limits = Vec::from_iter(is_confined.into_iter().map(|rides| limit * f32::from(rides)));
        *tracks = trusted(
            Ride::new(tracks, &losses, &limits, is_quick, monitor)?,
            tracks,
            f32::MIN_POSITIVE..limit,
        )
        .with_lines();
    }
    let [had, has] = [&given, &tracks.weights].map(|weights| Weight::count(weights));
    let ridden = (has - had) as f64 / (given.len() - had) as f64;
    fill(tracks)?;
    if is_rigid && 1.0 - ridden > OCCLUDED {
        losses.accept_short_gaps(&given, &mut tracks.weights);
        settle(tracks, if is_quick { QUICK_GUESS } else { GUESS }, monitor)?;
    }
    tracks.weights = given;
    Ok(Guess { is_rigid, confined, ridden })
}

fn trusted_deviation<T: Scalar>(tracks: &Tracks<T>) -> f32 {
    (TRUSTED * tracks.radius()) as f32
}

/// The `ride` through `tracks`, with a weight wherever its deviation is among `deviations`.
fn trusted<T: Scalar>(ride: Ride<T>, tracks: &Tracks<T>, deviations: Range<f32>) -> Tracks<T> {
    let weights = trusted_weights(&tracks.weights, &ride.deviations, deviations);
    Tracks { shape: tracks.shape, values: ride.values, weights }
}

fn trusted_weights(given: &[Weight], deviations: &[f32], trusted: Range<f32>) -> Vec<Weight> {
    let weight = |(&weight, deviation): (&Weight, &f32)| {
        weight.max(Weight::GUESS.keep_if(trusted.contains(deviation)))
    };
    given.par_iter().zip(deviations).map(weight).collect()
}

//! Evidence from time: whether each observation continues the one before it.

use super::odds::{Odds, ln};
use super::tuning::*;
use crate::Scalar;
use crate::geometry::rigid::{Vector, dot, minus, vector};
use crate::linalg::statistics::quantile;
use crate::shape::with_dims;
use crate::tracks::Tracks;
use crate::tracks::splines::knots;

/// The squares of the lengths that errors are measured against.
#[derive(Clone, Copy)]
pub(super) struct Scales {
    pub fault: f64,
    pub tiny: f64,
    /// The frames of a reference, which come first and are not screened.
    pub trusted: usize,
    /// How far the points are the samples of a surface and not markers, from 0 to 1.
    pub density: f64,
}

impl Scales {
    pub fn of<T: Scalar>(tracks: &Tracks<T>, trusted: usize) -> Self {
        let radius = tracks.radius();
        let [few, many] = SURFACE.map(f64::ln);
        let density = (((tracks.shape.points as f64).ln() - few) / (many - few)).clamp(0.0, 1.0);
        let tiny = (TINY * radius).max(4.0 * T::epsilon().as_f64());
        Self { fault: (FAULT * radius).powi(2), tiny: tiny * tiny, trusted, density }
    }
}

/// The observations of one track. Step `k` leads to observation `k`.
pub(super) struct Steps {
    pub column: usize,
    pub frames: Vec<u32>,
    /// The log odds that each step is sound. The first, which is none, has 0.
    pub odds: Vec<f32>,
    /// The square of an ordinary error around each step, for a step of one frame.
    roughness: Vec<f32>,
    /// The square of a brisk speed for this track.
    pace: f64,
    usual_roughness: f32,
    pub scales: Scales,
}

/// An observation as one end of a step.
#[derive(Clone, Copy)]
pub(super) struct End {
    frame: f64,
    position: Vector,
    /// That of the track on its far side.
    velocity: Option<Vector>,
    roughness: f64,
}

impl Steps {
    pub fn new<T: Scalar>(tracks: &Tracks<T>, column: usize, scales: Scales) -> Self {
        let frames = Vec::from_iter(
            tracks
                .observed_frames(column)
                .filter(|&frame| frame >= scales.trusted)
                .map(|frame| frame as u32),
        );
        let mut steps = Self {
            column,
            frames,
            odds: vec![],
            roughness: vec![],
            pace: 0.0,
            usual_roughness: 0.0,
            scales,
        };
        let count = steps.frames.len();
        let velocities = Vec::from_iter((0..=count).map(|k| steps.velocity(tracks, k)));
        let lag = |k: usize| f64::from(steps.frames[k] - steps.frames[k - 1]);
        let speed = |k: usize| velocities[k].map_or(0.0, |velocity| dot(velocity, velocity));
        let swerves = Vec::from_iter((0..count).map(|k| {
            velocities[k].map_or(0.0, |own| swerve(velocities[k - 1], own, velocities[k + 1]))
        }));
        let pace = quantile((1..count).step_by(count / 64 + 1).map(speed), 0.8).unwrap_or(0.0);

        // Geometric means, which a few faults hardly move. A repeated value says nothing of them.
        let mut sums = vec![[0.0; 2]; count + 1];
        for k in 1..count {
            let weight = |k: usize| tracks.weights(column)[steps.frames[k] as usize];
            let counts = f64::from(speed(k) > 0.0) * weight(k - 1).min(weight(k)).value::<f64>();
            let term = ln((swerves[k] + scales.tiny / 16.0) / lag(k));
            sums[k + 1] = [sums[k][0] + counts * term, sums[k][1] + counts];
        }
        let mean = |from: usize, to: usize| {
            let [sum, count] = [0, 1].map(|term| sums[to][term] - sums[from][term]);
            if count > 0.0 { ((sum / count) as f32).exp() } else { 0.0 }
        };
        let usual = mean(0, count);
        let roughness = Vec::from_iter((0..count).map(|k| {
            let around =
                mean(k.saturating_sub(ROUGHNESS_REACH), count.min(k + ROUGHNESS_REACH + 1));
            let flick = (speed(k.saturating_sub(1)).min(speed(k + 1)) - 4.0 * pace).max(0.0);
            ROUGHNESS_FACTOR as f32 * (around + usual) / tracks.shape.dims as f32
                + (FLICK * FLICK * flick) as f32
        }));
        let odds = |k: usize| {
            let speeds = speed(k - 1) + speed(k + 1) + pace;
            steps.judge(tracks.shape.dims, swerves[k], lag(k), f64::from(roughness[k]), speeds)
        };
        let odds = (0..count).map(|k| if k == 0 { 0.0 } else { odds(k) as f32 }).collect();
        steps.usual_roughness = 2.0 * ROUGHNESS_FACTOR as f32 * usual / tracks.shape.dims as f32;
        (steps.odds, steps.roughness, steps.pace) = (odds, roughness, pace);
        steps
    }

    /// How many times rougher than usual the track is around step `k`, in squares. At least 1.
    pub fn relative_roughness(&self, k: usize) -> f64 {
        (self.roughness[k] / self.usual_roughness).max(1.0).into()
    }

    /// The number of observations before `frame`.
    pub fn before(&self, frame: usize) -> usize {
        self.frames.partition_point(|&own| (own as usize) < frame)
    }

    /// Whether step `k` crosses a gap, or is none because the track begins or ends there.
    pub fn is_at_gap(&self, k: usize) -> bool {
        k == 0 || k == self.frames.len() || self.frames[k] - self.frames[k - 1] > 1
    }

    /// Whether step `k` crosses an occlusion, out of an unbroken stretch and into one.
    pub fn meets_stretch(&self, k: usize) -> [bool; 2] {
        let span = |from: Option<usize>, to: usize| {
            Some((self.frames.get(to)? - self.frames.get(from?)?) as usize)
        };
        let is_occlusion = span(k.checked_sub(1), k).is_some_and(|lag| lag > OCCLUSION);
        let stretches =
            || [span(k.checked_sub(OCCLUSION + 1), k - 1), span(Some(k), k + OCCLUSION)];
        if is_occlusion { stretches().map(|span| span == Some(OCCLUSION)) } else { [false; 2] }
    }

    /// Whether observation `k` is exactly the one in the frame before.
    pub fn repeats<T: Scalar>(&self, tracks: &Tracks<T>, k: usize) -> bool {
        let at = |k: usize| tracks.at(self.column, self.frames[k] as usize);
        k > 0 && at(k) == at(k - 1)
    }

    /// Whether step `k` is too long to be the last before a rest.
    pub fn is_brisk<T: Scalar>(&self, tracks: &Tracks<T>, k: usize) -> bool {
        self.velocity(tracks, k)
            .is_some_and(|velocity| dot(velocity, velocity) > RESTING * self.pace)
    }

    /// Observation `k` as the start of a step.
    pub fn start<T: Scalar>(&self, tracks: &Tracks<T>, k: usize) -> End {
        End { velocity: self.velocity(tracks, k), ..self.end(tracks, k) }
    }

    /// Observation `k` as the end of a step.
    pub fn end<T: Scalar>(&self, tracks: &Tracks<T>, k: usize) -> End {
        End {
            frame: self.frames[k].into(),
            position: vector(tracks.at(self.column, self.frames[k] as usize)),
            velocity: self.velocity(tracks, k + 1),
            roughness: self.roughness[k].into(),
        }
    }

    /// The log odds that one point made the step between two observations.
    pub fn continuity(&self, dims: usize, from: End, to: End) -> f64 {
        let lag = to.frame - from.frame;
        let velocity = minus(to.position, from.position).map(|part| part / lag);
        let speeds = [from.velocity, to.velocity].into_iter().flatten().map(|it| dot(it, it));
        let (swerve, roughness) =
            (swerve(from.velocity, velocity, to.velocity), from.roughness.max(to.roughness));
        self.judge(dims, swerve, lag, roughness, speeds.sum::<f64>() + self.pace)
    }

    #[inline(always)]
    fn velocity<T: Scalar>(&self, tracks: &Tracks<T>, k: usize) -> Option<Vector> {
        let [from, to] = [*self.frames.get(k.checked_sub(1)?)?, *self.frames.get(k)?];
        let at = |frame: u32| vector(tracks.at(self.column, frame as usize));
        let share = f64::from(to - from).recip();
        Some(minus(at(to), at(from)).map(|part| part * share))
    }

    /// The odds of a step of `lag` frames, given the sum of the squared `speeds` that it may have had.
    #[inline(always)]
    fn judge(&self, dims: usize, swerve: f64, lag: f64, roughness: f64, speeds: f64) -> f64 {
        let turn = SWERVE * ((lag - 1.0) / TURNING).min(1.0);
        let ordinary = roughness * lag + turn * turn * speeds / dims as f64;
        Odds::new(dims, ordinary * lag * lag + self.scales.tiny, self.scales.fault + self.pace)
            .of(swerve * lag * lag)
            .clamp(-MAX_ODDS, MAX_ODDS)
    }
}

/// A quick measure of how likely a track is to hold a fault: its sharpest change of velocity from both
/// sides, beside its usual speed. Both are squared.
pub(super) fn suspicion<T: Scalar>(tracks: &Tracks<T>, column: usize, scales: Scales) -> f64 {
    with_dims!(tracks.shape.dims, D => {
        let (track, knots) = (tracks.track(column).as_chunks::<D>().0, knots(tracks.weights(column)));
        let square = |a: [T; D], b: [T; D]| (0..D).fold(T::zero(), |sum, axis| sum + (a[axis] - b[axis]).powi(2));
        let (mut last, mut turn, mut sharpest, mut speeds) = (None, T::infinity(), T::zero(), T::zero());
        for &[from, to] in knots.array_windows() {
            let share = T::of((to - from) as f64).recip();
            let velocity: [T; D] = std::array::from_fn(|axis| (track[to][axis] - track[from][axis]) * share);
            if let Some(last) = last.replace(velocity) {
                let next = square(velocity, last);
                (sharpest, turn) = (sharpest.max(turn.min(next)), next);
            }
            speeds += square(velocity, [T::zero(); D]).sqrt();
        }
        let sharpest = if knots.len() > 2 { sharpest.max(turn) } else { sharpest };
        sharpest.as_f64() / ((speeds.as_f64() / knots.len().max(1) as f64).powi(2) + scales.tiny)
    })
}

/// The squared distance of a velocity from rest, or from all velocities between the one `before` and
/// the one `after` if that is less. So a bounce or a stop is no swerve, however sharp.
#[inline(always)]
fn swerve(before: Option<Vector>, own: Vector, after: Option<Vector>) -> f64 {
    let Some((from, to)) = before.or(after).zip(after.or(before)) else { return 0.0 };
    let (span, offset) = (minus(to, from), minus(own, from));
    let share = (dot(offset, span) / (dot(span, span) + f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    let miss = minus(offset, span.map(|part| share * part));
    dot(miss, miss).min(dot(own, own))
}

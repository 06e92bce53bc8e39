//! A solver's output.

use std::ops::Range;

use faer::ColRef;
use rayon::prelude::*;

use super::{Report, Status};
use crate::sequence::with_dims;
use crate::{Gap, Observations, Result, Scalar, Sequence, Shape};

/// What became of one point in one frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum PointState {
    /// It was seen.
    Observed,
    /// It was missing between two sightings, and has been filled.
    Filled,
    /// It has been filled, but lies before the point's first sighting or after its last.
    Extrapolated,
    /// It was seen, judged an outlier and replaced. This happens only when denoising.
    Rejected,
    /// It lies in a gap longer than [`Run::max_gap`](super::Run::max_gap), and is still NaN.
    Skipped,
    /// Nothing locates it, so it is still NaN.
    Unfillable,
}

impl PointState {
    /// Whether the position comes from the solver alone.
    pub fn is_filled(self) -> bool {
        matches!(self, Self::Filled | Self::Extrapolated | Self::Rejected)
    }

    /// Whether the point is still NaN.
    pub fn is_missing(self) -> bool {
        matches!(self, Self::Skipped | Self::Unfillable)
    }
}

/// A filled sequence, what became of each point, and the solver's report.
#[derive(Debug, Clone)]
pub struct Solution<T> {
    pub(crate) sequence: Sequence<T>,
    pub(crate) states: Vec<PointState>,
    pub(crate) uncertainty: Option<Vec<T>>,
    pub(crate) report: Report,
}

impl<T: Scalar> Solution<T> {
    /// The result. It is finite except where a state [is missing](PointState::is_missing).
    pub fn sequence(&self) -> &Sequence<T> {
        &self.sequence
    }

    /// Gives up the result without copying it.
    pub fn into_sequence(self) -> Sequence<T> {
        self.sequence
    }

    /// A `(frames, points)` array of what became of each point.
    pub fn states(&self) -> &[PointState] {
        &self.states
    }

    /// A `(frames, points)` array of radii, in the input's units: the true position of a filled
    /// point lies within its radius nine times in ten. Observed points have 0, and points that are
    /// still missing have NaN. `None` if the solver makes no estimate.
    pub fn uncertainty(&self) -> Option<&[T]> {
        self.uncertainty.as_deref()
    }

    /// What the solver did.
    pub fn report(&self) -> &Report {
        &self.report
    }

    pub(super) fn new(
        observed: &Observations<T>,
        mut sequence: Sequence<T>,
        denoise: bool,
        mut report: Report,
    ) -> Self {
        let Shape { frames, points, dims } = observed.shape();
        let spans = sighting_spans(observed);
        let mut states = vec![PointState::Observed; frames * points];
        let rows =
            sequence.values_mut().par_chunks_mut(points * dims).zip(states.par_chunks_mut(points));
        rows.enumerate().for_each(|(frame, (estimate, states))| {
            with_dims!(dims, D => settle::<T, D>(observed, frame, &spans, denoise, estimate, states));
        });
        let rows = observed.seen().chunks_exact(points).enumerate();
        report.empty_frames =
            rows.filter(|(_, seen)| !seen.contains(&true)).map(|(frame, _)| frame).collect();
        let mut solution = Self { sequence, states, uncertainty: None, report };
        solution.recount();
        solution
    }

    /// The solution for frames in which nothing was seen, and which nothing else locates.
    pub(super) fn unfillable(shape: Shape, method: &'static str) -> Result<Self> {
        let sequence = Sequence::new(vec![T::nan(); shape.values()?], shape)?;
        let states = vec![PointState::Unfillable; shape.frames * shape.points];
        let mut report = Report::new(method, Status::Converged, Vec::new());
        report.empty_frames = (0..shape.frames).collect();
        Ok(Self { sequence, states, uncertainty: None, report })
    }

    /// A run of its frames, with a report on those alone.
    pub(crate) fn window(&self, frames: Range<usize>) -> Self {
        let points = self.sequence.shape().points;
        let entries = frames.start * points..frames.end * points;
        let mut part = Self {
            sequence: self.sequence.window(frames.clone()),
            states: self.states[entries.clone()].to_vec(),
            uncertainty: self.uncertainty.as_ref().map(|radii| radii[entries].to_vec()),
            report: self.report.clone(),
        };
        let empty = self.report.empty_frames.iter().filter(|frame| frames.contains(frame));
        part.report.empty_frames = empty.map(|frame| frame - frames.start).collect();
        part.recount();
        part.follow_radii(self.typical_radius());
        part
    }

    /// Scales the expected error by the change of the typical radius from `before`.
    fn follow_radii(&mut self, before: Option<f64>) {
        let radii = self.report.expected_error.zip(before).zip(self.typical_radius());
        self.report.expected_error =
            radii.map(
                |((error, before), now)| if before > 0.0 { error * (now / before) } else { error },
            );
    }

    /// The root-mean-square radius of the filled points, if there are any.
    pub(super) fn typical_radius(&self) -> Option<f64> {
        let chunks =
            self.uncertainty.as_ref()?.par_chunks(1 << 12).zip(self.states.par_chunks(1 << 12));
        let norm = |(radii, states): (&[T], &[PointState])| {
            let filled = |(radius, state): (&T, &PointState)| {
                [0.0, radius.as_f64()][usize::from(state.is_filled())]
            };
            ColRef::from_slice(&radii.iter().zip(states).map(filled).collect::<Vec<_>>()).norm_l2()
        };
        let count = self.report.filled + self.report.rejected;
        (count > 0).then(|| {
            ColRef::from_slice(&chunks.map(norm).collect::<Vec<_>>()).norm_l2()
                / (count as f64).sqrt()
        })
    }

    /// Makes the points of `gaps` missing again.
    pub(crate) fn reopen(&mut self, gaps: impl Iterator<Item = Gap>) {
        let (points, before) = (self.sequence.shape().points, self.typical_radius());
        for Gap { point, frames } in gaps {
            for frame in frames {
                self.sequence.point_mut(frame, point).fill(T::nan());
                self.states[frame * points + point] = PointState::Skipped;
                self.uncertainty
                    .iter_mut()
                    .for_each(|radii| radii[frame * points + point] = T::nan());
            }
        }
        self.recount();
        self.follow_radii(before);
    }

    /// Attaches radii, overriding those of points that were not filled.
    pub(crate) fn set_uncertainty(&mut self, mut radii: Vec<T>) {
        radii.par_iter_mut().zip(&self.states).for_each(|(radius, state)| {
            let unfilled = if state.is_missing() { T::nan() } else { T::zero() };
            *radius = [unfilled, *radius][usize::from(state.is_filled())];
        });
        self.uncertainty = Some(radii);
    }

    /// Attaches radii, and the expected error that they imply. Filled points that have no radius
    /// get the largest one.
    pub(crate) fn set_calibrated(&mut self, mut radii: Vec<T>, error_per_radius: f64) {
        let largest_of = |radii: &[T]| radii.iter().copied().fold(T::zero(), T::max);
        let largest = radii.par_chunks(1 << 16).map(largest_of).reduce(T::zero, T::max);
        radii.par_iter_mut().for_each(|radius| *radius = radius.min(largest));
        self.set_uncertainty(radii);
        self.report.expected_error = self.typical_radius().map(|radius| error_per_radius * radius);
    }

    /// Brings the report's counts up to date with the states.
    pub(crate) fn recount(&mut self) {
        let count = |wanted: PointState| -> usize {
            let in_chunk = |chunk: &[PointState]| {
                chunk.iter().map(|&state| u16::from(state == wanted)).sum::<u16>()
            };
            self.states.par_chunks(1 << 15).map(|chunk| usize::from(in_chunk(chunk))).sum()
        };
        let (report, unfillable) = (&mut self.report, count(PointState::Unfillable));
        report.extrapolated = count(PointState::Extrapolated);
        report.filled = count(PointState::Filled) + report.extrapolated;
        report.rejected = count(PointState::Rejected);
        report.unfilled = count(PointState::Skipped) + unfillable;
        let mut lost = vec![false; self.sequence.shape().points];
        if unfillable > 0 {
            for states in self.states.chunks_exact(lost.len()) {
                lost.iter_mut()
                    .zip(states)
                    .for_each(|(lost, &state)| *lost |= state == PointState::Unfillable);
            }
        }
        report.unfillable_points = (0..lost.len()).filter(|&point| lost[point]).collect();
    }
}

/// For each point, the first and the last frame in which it was seen.
fn sighting_spans<T: Scalar>(observed: &Observations<T>) -> Vec<[u32; 2]> {
    let mut spans = vec![[u32::MAX, 0]; observed.shape().points];
    for (frame, seen) in (0..).zip(observed.seen().chunks_exact(spans.len())) {
        for ([first, last], &seen) in spans.iter_mut().zip(seen) {
            *first = (*first).min(if seen { frame } else { u32::MAX });
            *last = (*last).max(if seen { frame } else { 0 });
        }
    }
    spans
}

/// Decides the final position and state of each point of one frame.
fn settle<T: Scalar, const D: usize>(
    observed: &Observations<T>,
    frame: usize,
    spans: &[[u32; 2]],
    denoise: bool,
    estimate: &mut [T],
    states: &mut [PointState],
) {
    use PointState::{Extrapolated, Filled, Observed, Unfillable};
    let given = observed.sequence().frame(frame).as_chunks::<D>().0;
    let points = estimate.as_chunks_mut::<D>().0.iter_mut().zip(given);
    for ((estimate, given), (state, &[first, last])) in points.zip(states.iter_mut().zip(spans)) {
        let seen = !given[0].is_nan();
        let finite = estimate.iter().fold(true, |all, value| all & value.is_finite());
        let inside = (first..=last).contains(&(frame as u32));
        // Table look-ups, because a random mask makes branches unpredictable.
        *estimate = *[given, &*estimate][usize::from(finite & (denoise | !seen))];
        let if_missing =
            [Unfillable, Extrapolated, Filled][usize::from(finite) << usize::from(inside)];
        *state = [if_missing, Observed][usize::from(seen)];
    }
}

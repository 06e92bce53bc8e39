//! A solver's output.

use std::ops::Range;

use faer::ColRef;
use rayon::prelude::*;

use super::report::Report;
use super::suspect::Suspect;
use crate::data::Input;
use crate::error::{check_non_negative, check_size};
use crate::scalar::precompiled;
use crate::shape::with_dims;
use crate::{Gap, Result, Scalar, Sequence, Shape};

/// A root-mean-square error over the 90% radius, for errors that are about Gaussian.
pub(crate) const ERROR_PER_RADIUS: f64 = 2.0 / 3.0;

/// What became of one point in one frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum PointState {
    /// It was observed.
    Observed,
    /// It was missing between two observations, and has been filled.
    Filled,
    /// It has been filled, but lies before the point's first observation or after its last, or beside a
    /// [stated cut](crate::Observations::with_cuts).
    Extrapolated,
    /// It was observed, judged an outlier and replaced. This happens only when denoising.
    Rejected,
    /// It is still NaN, because of [`Run::max_gap`](super::Run::max_gap), [`Run::skip`](super::Run::skip),
    /// [`Run::max_uncertainty`](super::Run::max_uncertainty) or [`Run::extrapolate`](super::Run::extrapolate).
    Skipped,
    /// Nothing locates it, so it is still NaN.
    Unfillable,
}

impl PointState {
    /// Whether the position comes from the solver alone.
    pub fn is_filled(self) -> bool {
        matches!(self, Self::Filled | Self::Extrapolated | Self::Rejected)
    }

    /// The state of a point that was filled in `frame`, given its first and last observation.
    #[inline(always)]
    pub(crate) fn filled(frame: usize, [first, last]: [u32; 2]) -> Self {
        [Self::Extrapolated, Self::Filled]
            [usize::from((first <= frame as u32) & (frame as u32 <= last))]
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
    /// point lies within its radius nine times in ten. Observed points have 0 unless they were denoised,
    /// and points that are still missing have NaN. `None` if the solver makes no estimate.
    pub fn uncertainty(&self) -> Option<&[T]> {
        self.uncertainty.as_deref()
    }

    /// The observations that were judged wrong. They come back as they were, unless
    /// [denoising](super::Run::denoise) has [replaced](PointState::Rejected) them.
    pub fn suspects(&self) -> &[Suspect] {
        &self.report.suspects
    }

    /// What the solver did.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Attaches a solver's own `(frames, points)` radii, which should hold the truth nine times in
    /// ten. Only those of filled points are read. The expected error is taken to be two thirds of
    /// their root mean square.
    ///
    /// # Errors
    /// If `radii` has the wrong length, or that of a filled point is negative or not finite.
    pub fn with_uncertainty(self, radii: Vec<T>) -> Result<Self> {
        let solution = self;
        precompiled!(T, |solution: Solution<T>, radii: Vec<T>| -> Result<Solution<T>> {
            check_size("number of radii", solution.states.len(), radii.len())?;
            for (radius, _) in
                radii.iter().zip(&solution.states).filter(|(_, state)| state.is_filled())
            {
                check_non_negative("a filled point's radius", radius.as_f64())?;
            }
            let mut solution = solution;
            solution.set_uncertainty(radii, ERROR_PER_RADIUS, false);
            Ok(solution)
        })
    }

    pub(super) fn new(
        input: Input<'_, T>,
        mut sequence: Sequence<T>,
        denoise: bool,
        mut report: Report,
    ) -> Self {
        let Shape { frames, points, dims } = sequence.shape();
        let spans = input.mask.spans();
        let mut states = vec![PointState::Observed; frames * points];
        let rows =
            sequence.values_mut().par_chunks_mut(points * dims).zip(states.par_chunks_mut(points));
        rows.enumerate().for_each(|(frame, (estimate, states))| {
            with_dims!(dims, D => settle::<T, D>(input, frame, &spans, denoise, estimate, states));
        });
        let is_empty =
            |&frame: &usize| !input.mask.frame(frame).iter().any(|weight| weight.is_observed());
        report.empty_frames = (0..frames).filter(is_empty).collect();
        let mut solution = Self { sequence, states, uncertainty: None, report };
        // Beside a cut, a gap has only one end to go by.
        for (&cut, point) in
            input.cuts.iter().flat_map(|cut| (0..points).map(move |point| (cut, point)))
        {
            for side in [&mut (0..cut).rev() as &mut dyn Iterator<Item = usize>, &mut (cut..frames)]
            {
                for entry in side.map(|frame| frame * points + point) {
                    if solution.states[entry] != PointState::Filled {
                        break;
                    }
                    solution.states[entry] = PointState::Extrapolated;
                }
            }
        }
        solution.recount();
        solution
    }

    /// The solution for frames in which nothing was observed, and which nothing else locates.
    pub(crate) fn unfillable(shape: Shape, method: &'static str) -> Result<Self> {
        let sequence = Sequence::new(vec![T::nan(); shape.values()?], shape)?;
        let states = vec![PointState::Unfillable; shape.frames * shape.points];
        let mut report = Report::new(method);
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
        part.report.suspects =
            self.suspects().iter().filter_map(|it| it.moved(&frames, 0)).collect();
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
    pub(crate) fn typical_radius(&self) -> Option<f64> {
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

    /// Puts `points` back as `input` has them.
    pub(crate) fn restore(&mut self, points: &[usize], input: Input<'_, T>) {
        let entries = points
            .iter()
            .flat_map(|&point| (0..input.sequence.shape().frames).map(move |frame| (frame, point)));
        let (observed, missing): (Vec<_>, Vec<_>) =
            entries.partition(|&(frame, point)| input.mask.is_observed(frame, point));
        for (frame, point) in observed {
            self.sequence
                .point_mut(frame, point)
                .copy_from_slice(input.sequence.point(frame, point));
        }
        if !missing.is_empty() {
            let gap = |(frame, point)| Gap { point, frames: frame..frame + 1 };
            self.reopen(missing.into_iter().map(gap));
        }
    }

    /// Reopens `gaps` of a longer sequence, of which this solution holds the frames `own`.
    pub(crate) fn reopen_within(&mut self, own: &Range<usize>, gaps: impl Iterator<Item = Gap>) {
        let within = |frame: usize| frame.clamp(own.start, own.end) - own.start;
        self.reopen(gaps.map(|Gap { point, frames }| Gap {
            point,
            frames: within(frames.start)..within(frames.end),
        }));
    }

    /// Tells filled points from extrapolated ones by the `spans` of a longer sequence, in which this
    /// solution starts at frame `first`.
    pub(crate) fn restate(&mut self, first: usize, spans: &[[u32; 2]]) {
        let Shape { points, dims, .. } = self.sequence.shape();
        let clouds =
            self.sequence.values().chunks(points * dims).zip(self.states.chunks_mut(points));
        for (frame, (cloud, states)) in (first..).zip(clouds) {
            for ((state, position), &span) in states.iter_mut().zip(cloud.chunks(dims)).zip(spans) {
                if !matches!(state, PointState::Observed | PointState::Rejected)
                    && !position[0].is_nan()
                {
                    *state = PointState::filled(frame, span);
                }
            }
        }
        self.recount();
    }

    /// Attaches radii, and the expected error that they imply. Filled points that have no radius
    /// get the largest one, and observed points keep theirs only if they `are_denoised`.
    pub(crate) fn set_uncertainty(
        &mut self,
        mut radii: Vec<T>,
        error_per_radius: f64,
        are_denoised: bool,
    ) {
        let largest_of = |radii: &[T]| radii.iter().copied().fold(T::zero(), T::max);
        let largest = radii.par_chunks(1 << 16).map(largest_of).reduce(T::zero, T::max);
        radii.par_iter_mut().zip(&self.states).for_each(|(radius, state)| {
            let unfilled = if state.is_missing() { T::nan() } else { T::zero() };
            *radius = [unfilled, radius.min(largest)]
                [usize::from(state.is_filled() | (are_denoised & !state.is_missing()))];
        });
        self.uncertainty = Some(radii);
        self.report.expected_error = self.typical_radius().map(|radius| error_per_radius * radius);
    }

    /// Brings the report's counts up to date with the states.
    pub(crate) fn recount(&mut self) {
        let count = |wanted| count_state(&self.states, wanted);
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

fn count_state(states: &[PointState], wanted: PointState) -> usize {
    let in_chunk =
        |chunk: &[PointState]| chunk.iter().map(|&state| u16::from(state == wanted)).sum::<u16>();
    states.par_chunks(1 << 15).map(|chunk| usize::from(in_chunk(chunk))).sum()
}

/// Decides the final position and state of each point of one frame.
fn settle<T: Scalar, const D: usize>(
    input: Input<'_, T>,
    frame: usize,
    spans: &[[u32; 2]],
    denoise: bool,
    estimate: &mut [T],
    states: &mut [PointState],
) {
    let given = input.sequence.frame(frame).as_chunks::<D>().0.iter().zip(input.mask.frame(frame));
    let nowhere = [T::nan(); D];
    let points = estimate.as_chunks_mut::<D>().0.iter_mut().zip(given);
    for ((estimate, (given, weight)), (state, &span)) in points.zip(states.iter_mut().zip(spans)) {
        let observed = weight.is_observed();
        let finite = estimate.iter().fold(true, |all, value| all & value.is_finite());
        // Table look-ups, because a random mask makes branches unpredictable.
        let fallback = [&nowhere, given][usize::from(observed)];
        *estimate = *[fallback, &*estimate][usize::from(finite & (denoise | !observed))];
        let if_missing =
            [PointState::Unfillable, PointState::filled(frame, span)][usize::from(finite)];
        *state = [if_missing, PointState::Observed][usize::from(observed)];
    }
}

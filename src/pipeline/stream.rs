//! Filling a recording as it arrives, in memory that does not grow.

use std::ops::Range;

use super::auto::Auto;
use super::frames::Frames;
use super::tuning::STREAM_OBSERVATIONS;
use crate::data::{Weight, confidence};
use crate::error::{check, check_size};
use crate::linalg::statistics::{root_mean_square, squared_distance};
use crate::scalar::precompiled;
use crate::solvers::run::Run;
use crate::solvers::solution::{ERROR_PER_RADIUS, Solution};
use crate::solvers::solver::Solver;
use crate::{Error, Gap, Observations, Result, Scalar, Sequence, Shape};

/// Takes frames one at a time, and returns them filled after at most [`delay`](Self::delay) more.
///
/// Each batch is solved in a window that also holds some [`context`](Self::context) before it and a
/// few frames after it, so no seam shows. The window starts from the previous one's result. A point
/// that it hardly shows keeps its earlier fill as light observations, and so its ties to its neighbours:
/// it stays located through an occlusion of any length. Before its first window, a point is
/// [unfillable](crate::solvers::PointState::Unfillable).
///
/// ```
/// use pointfill::solvers::Stream;
/// use pointfill::synthetic::{self, Damage};
///
/// let observed = Damage::uniform(0.5).apply(&synthetic::cloth::<f32>(50, 400, 1)?.sequence, 2)?;
/// let mut stream = Stream::new(400, 3).delay(20);
/// let mut batches = Vec::new();
/// for frame in 0..50 {
///     batches.extend(stream.push(observed.sequence().frame(frame))?);
/// }
/// batches.extend(stream.finish()?);
/// assert_eq!(batches.iter().map(|batch| batch.sequence().shape().frames).sum::<usize>(), 50);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[must_use]
pub struct Stream<'a, T> {
    solver: Box<dyn Solver<T> + 'a>,
    run: Run<'a, T>,
    points: usize,
    dims: usize,
    delay: usize,
    context: usize,
    /// The frames of the context, and those that wait.
    window: Frames<T>,
    /// The last result for the first frames of the window.
    carried: Vec<T>,
    /// Frames of the window that have been returned.
    returned: usize,
    /// Frames that came before the window.
    forgotten: usize,
}

impl<'a, T: Scalar> Stream<'a, T> {
    /// A stream of frames of `points` points with `dims` coordinates, filled by [`Auto`].
    pub fn new(points: usize, dims: usize) -> Self {
        let (solver, run) = (Box::new(Auto::default()), Run::default());
        let (window, carried) = (Frames::default(), Vec::new());
        Self {
            solver,
            run,
            points,
            dims,
            delay: 30,
            context: 40,
            window,
            carried,
            returned: 0,
            forgotten: 0,
        }
    }

    /// The solver of each window.
    pub fn solver(self, solver: impl Solver<T> + 'a) -> Self {
        Self { solver: Box::new(solver), ..self }
    }

    /// The options of each window's solve. The stream supplies the warm start. A limit on gaps must
    /// not be above the delay or the context.
    pub fn run(self, run: Run<'a, T>) -> Self {
        Self { run, ..self }
    }

    /// The most frames that may follow a frame before it is returned. The default is 30. With 0,
    /// each frame comes back at once, at the cost of a solve for each.
    pub fn delay(self, frames: usize) -> Self {
        Self { delay: frames, ..self }
    }

    /// The past frames that a window holds. The default is 40. Memory is that of a solve of
    /// `context + delay + 1` frames.
    pub fn context(self, frames: usize) -> Self {
        Self { context: frames, ..self }
    }

    /// Takes the next frame, with NaN for missing points, and returns the next batch of filled
    /// frames if one is due. Its report counts frames from the start of the batch.
    ///
    /// # Errors
    /// If the frame has the wrong length or an infinite value, a setting is out of range, or the
    /// solver fails. The frame is then not taken, and the stream is as it was.
    pub fn push(&mut self, frame: &[T]) -> Result<Option<Solution<T>>> {
        self.take(frame, None)
    }

    /// The same for a frame with a [confidence](Observations::with_confidence) for each point.
    ///
    /// # Errors
    /// As [`push`](Self::push), and if the confidences have the wrong length.
    pub fn push_with_confidence(
        &mut self,
        frame: &[T],
        confidences: &[f32],
    ) -> Result<Option<Solution<T>>> {
        self.take(frame, Some(confidences))
    }

    fn take(&mut self, frame: &[T], confidences: Option<&[f32]>) -> Result<Option<Solution<T>>> {
        let stream = self;
        precompiled!(T, |stream: &mut Stream<'_, T>,
                         frame: &[T],
                         confidences: Option<&[f32]>|
         -> Result<Option<Solution<T>>> {
            let width = Shape::new(1, stream.points, stream.dims).values()?;
            check_size("number of coordinates in a frame", width, frame.len())?;
            let (frames, max_gap) =
                (stream.window.values.len() / width, stream.run.max_gap.unwrap_or(0));
            check(
                "the limit on gaps",
                max_gap as f64,
                max_gap <= stream.delay.min(stream.context),
                "at most the stream's delay and context",
            )?;
            let infinite = |point: &[T]| {
                point.iter().any(|value| value.is_infinite())
                    && !point.iter().any(|value| value.is_nan())
            };
            stream.window.extend(frame, confidences, stream.dims)?;
            let earlier = 0..frames * stream.points;
            if let Some(point) =
                stream.window.values[frames * width..].chunks_exact(stream.dims).position(infinite)
            {
                stream.window.keep(earlier, stream.dims);
                return Err(Error::Infinite { frame: stream.forgotten + frames, point });
            }
            if frames - stream.returned < stream.delay {
                return Ok(None);
            }
            // The last frames wait for the next window, where they are no longer at an edge.
            let waiting = (stream.delay / 5).min(stream.context).max(max_gap);
            stream
                .solve(stream.returned..frames + 1 - waiting)
                .map(Some)
                .inspect_err(|_| stream.window.keep(earlier, stream.dims))
        })
    }

    /// Returns the frames that still wait, if there are any.
    ///
    /// # Errors
    /// If the solver fails.
    pub fn finish(mut self) -> Result<Option<Solution<T>>> {
        let frames = self
            .window
            .values
            .len()
            .checked_div(self.points.saturating_mul(self.dims))
            .unwrap_or(0);
        (frames > self.returned).then(|| self.solve(self.returned..frames)).transpose()
    }

    fn solve(&mut self, batch: Range<usize>) -> Result<Solution<T>> {
        let stream = self;
        precompiled!(T, |stream: &mut Stream<'_, T>, batch: Range<usize>| -> Result<Solution<T>> {
            let width = stream.points * stream.dims;
            let shape = Shape::new(stream.window.values.len() / width, stream.points, stream.dims);
            let missing: Vec<bool> = stream
                .window
                .values
                .chunks_exact(stream.dims)
                .map(|point| point.iter().any(|value| value.is_nan()))
                .collect();
            let mut run = stream.run.clone();
            let limits = run.take_limits_for_window()?;
            let whole = match stream.with_earlier_fill(shape, &missing) {
                Err(Error::NothingObserved) => Solution::unfillable(shape, stream.solver.name())?,
                observed => {
                    let mut guess = stream.carried.clone();
                    guess.resize(stream.window.values.len(), T::nan());
                    let guess = Sequence::new(guess, shape)?;
                    let mut run = run;
                    (run.max_gap, run.warm_start) =
                        (None, (!stream.carried.is_empty()).then_some(&guess));
                    stream.solver.solve_with(&observed?, run)?
                }
            };
            let mut solution = whole.window(batch.clone());
            let last_observed =
                missing.chunks_exact(shape.points).rposition(|missing| missing.contains(&false));
            doubt_from(
                last_observed.map_or(0, |frame| (frame + 1).saturating_sub(batch.start)),
                &mut solution,
            );
            if let Some(limit) = stream.run.max_gap {
                let long = Gap::all(shape, |frame, point| !missing[frame * shape.points + point])
                    .filter(|gap| gap.frames.len() > limit);
                solution.reopen_within(&batch, long);
            }
            limits.apply(&mut solution)?;

            let dropped = batch.end.saturating_sub(stream.context);
            stream.window.keep(dropped * shape.points..shape.frames * shape.points, shape.dims);
            stream.carried = whole.sequence.values()[dropped * width..].to_vec();
            (stream.returned, stream.forgotten) = (batch.end - dropped, stream.forgotten + dropped);
            Ok(solution)
        })
    }

    /// The window, in which points that it hardly shows have their earlier fill in the context. That
    /// weighs too little to be held out, so no solver is judged by it.
    fn with_earlier_fill(&self, shape: Shape, missing: &[bool]) -> Result<Observations<T>> {
        let mut counts = vec![0; shape.points];
        for missing in missing.chunks_exact(shape.points) {
            counts
                .iter_mut()
                .zip(missing)
                .for_each(|(count, &missing)| *count += usize::from(!missing));
        }
        let mut window = Sequence::new(self.window.values.clone(), shape)?;
        let mut weights = match &self.window.confidences {
            Some(confidences) => confidence::weights(window.as_ref(), confidences),
            None => vec![Weight::FULL; missing.len()],
        };
        for point in (0..shape.points).filter(|&point| counts[point] < STREAM_OBSERVATIONS) {
            for frame in (0..self.returned).filter(|frame| missing[frame * shape.points + point]) {
                let earlier =
                    &self.carried[(frame * shape.points + point) * shape.dims..][..shape.dims];
                window.point_mut(frame, point).copy_from_slice(earlier);
                weights[frame * shape.points + point] = Weight::GUESS;
            }
        }
        Observations::weighted(window, weights)
    }
}

/// Widens the radii from frame `first` on to the size of the cloud. Those frames are a blackout
/// with no end in sight, in which the subject may have gone anywhere.
fn doubt_from<T: Scalar>(first: usize, solution: &mut Solution<T>) {
    let Shape { frames, points, dims } = solution.sequence.shape();
    if first >= frames {
        return;
    }
    let located: Vec<&[T]> =
        solution.sequence.frame(first).chunks(dims).filter(|point| point[0].is_finite()).collect();
    let across = located.iter().zip(located.iter().cycle().skip(located.len() / 2));
    let Some(size) = root_mean_square(across.map(|(a, b)| (squared_distance(a, b).sqrt(), 1.0)))
    else {
        return;
    };
    // A window of nothing but earlier fills has no hold-out, and so no radii.
    if first == 0 && solution.uncertainty.is_none() {
        solution.set_uncertainty(vec![T::zero(); frames * points], ERROR_PER_RADIUS, false);
    }
    for radii in solution.uncertainty.iter_mut() {
        let entries = radii.iter_mut().zip(&solution.states).skip(first * points);
        entries
            .filter(|(_, state)| state.is_filled())
            .for_each(|(radius, _)| *radius = radius.max(T::of(size)));
    }
    solution.report.expected_error =
        solution.typical_radius().map(|radius| ERROR_PER_RADIUS * radius);
}

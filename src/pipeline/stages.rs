//! From observations to a solution, stage by stage.

use super::assembly::Assembly;
use super::candidate::{Candidate, Role};
use super::contest::Contest;
use super::split::{Rules, Split};
use super::{cleaner, finals, reference, screen};
use crate::data::{Input, Weight};
use crate::error::check_size;
use crate::solvers::estimator::{Estimator, Method, Problem};
use crate::solvers::local_rank::LocalRank;
use crate::solvers::monitor::Monitor;
use crate::solvers::rigid;
use crate::solvers::run::Run;
use crate::solvers::solution::Solution;
use crate::tracks::{Holdout, Part, Tracks};
use crate::{Error, Observations, Result, Scalar, Shape};

/// What to run.
pub(super) struct Recipe<'a, T> {
    /// That of the whole, which for a named solver is its own.
    pub method: Method<'a>,
    /// Whether each column of a plain matrix gets units of its own.
    pub standardise: bool,
    /// The candidates for a part of some shape, in the order in which they are tried.
    pub line_up: &'a dyn Fn(Shape) -> Vec<Candidate<'a, T>>,
}

/// Runs one estimator.
pub(super) fn run_alone<T: Scalar>(
    estimator: &dyn Estimator<T>,
    input: Input<'_, T>,
    run: Run<'_, T>,
) -> Result<Solution<T>> {
    estimator.check(input.sequence.shape())?;
    let line_up = |_| vec![Candidate { estimator, role: Role::Favourite }];
    Recipe { method: estimator.method(), standardise: false, line_up: &line_up }.run(input, run)
}

/// The input behind the reference of `run`, if it has one.
fn with_reference<T: Scalar>(
    input: Input<'_, T>,
    method: Method<'_>,
    run: &Run<'_, T>,
) -> Result<Option<Observations<T>>> {
    let Some(reference) = run.reference else { return Ok(None) };
    let refusal = |needs| Err(Error::Unsupported { option: "a reference", needs });
    if method.literal {
        return refusal("a solver that learns from other points");
    }
    match reference::join(reference.input(), input)? {
        None if !run.is_window => refusal("some points that the input shows too"),
        joined => Ok(joined),
    }
}

impl<T: Scalar> Recipe<'_, T> {
    pub fn run(&self, given: Input<'_, T>, mut run: Run<'_, T>) -> Result<Solution<T>> {
        let (method, limits) = (self.method, run.take_limits()?);
        let monitor = run.start_on(method.name, given)?;
        let screens = method.sees_whole_tracks()
            && !monitor.run.believes_all
            && given.sequence.shape().dims > 1;
        let wanted = given.mask.without(monitor.run.skipped);
        let wanted = Input { mask: wanted.as_ref().unwrap_or(given.mask), ..given };
        let (wild, tame) =
            screens.then(|| screen::wild::find(wanted)).transpose()?.flatten().unzip();
        let tame = Input { mask: tame.as_ref().unwrap_or(wanted.mask), ..given };
        let joined = with_reference(tame, method, &monitor.run)?;
        let input = joined.as_ref().map_or(tame, Observations::input);
        let shape = input.sequence.shape();
        let lent_frames = shape.frames - given.sequence.shape().frames;
        let padded = monitor
            .warm_start()
            .filter(|_| lent_frames > 0)
            .map(|guess| reference::pad(guess, shape));
        let padded = padded.transpose()?;
        method.graph.iter().try_for_each(|graph| {
            check_size("vertices of the graph", shape.points, graph.vertex_count())
        })?;
        let validates = method.validates || (monitor.run.uncertainty && !method.has_radii);
        let favourite =
            (self.line_up)(shape).into_iter().find(|candidate| candidate.role == Role::Favourite);
        let mut result = Assembly::new(
            shape,
            favourite.map_or(method.name, |it| it.estimator.method().name),
            validates || method.has_radii,
        );

        let split = Split::new(
            input,
            Rules {
                literal: method.literal,
                graph: method.graph,
                keeps_unobserved: method.takes_unobserved
                    && (method.denoises || !monitor.denoises()),
                standardise: self.standardise,
                orders: validates,
                lent_frames,
                cuts: given.cuts,
            },
        );
        split.for_each_part(|part, mut tracks| {
            if screens {
                let trusted = lent_frames.saturating_sub(part.frames.start);
                result.note(&part, &screen::screen(&mut tracks, trusted, &monitor));
            }
            let guess = padded
                .as_ref()
                .or(monitor.warm_start())
                .map(|guess| part.gather(guess.as_ref(), None));
            self.fill(&part, tracks, guess, validates, &monitor, &mut result)
        })?;
        result.complete(&split, method.graph)?;
        result.note_wild(&Vec::from_iter(
            wild.into_iter().flatten().map(|(frame, point)| (lent_frames + frame, point)),
        ));
        let denoises = monitor.denoises();
        let mut solution = result.finish(lent_frames, monitor)?;
        if !denoises {
            screen::disputed::bridge(&mut solution, tame);
        }
        limits.apply(&mut solution)?;
        Ok(solution)
    }

    /// Fills one object in one scene.
    fn fill(
        &self,
        part: &Part,
        mut tracks: Tracks<T>,
        warm_start: Option<Tracks<T>>,
        validates: bool,
        monitor: &Monitor<'_, T>,
        result: &mut Assembly<T>,
    ) -> Result<()> {
        let denoise = monitor.denoises();
        if !denoise && Weight::count(&tracks.weights) == tracks.weights.len() {
            result.write(part, &tracks);
            return Ok(());
        }
        let problem =
            Problem { part, warm_start: warm_start.as_ref(), holdout: None, denoise, monitor };
        let (local_rank, mut candidates) = (LocalRank::default(), (self.line_up)(tracks.shape));
        // Nothing says that the rows of a plain matrix are times, so its favourite is as good as any.
        let is_settled = self.method.denoises
            || (tracks.shape.dims == 1 && candidates[0].estimator.method().denoises);
        if denoise && !is_settled {
            candidates = Candidate::with_cleaner(
                candidates,
                cleaner::choose(&local_rank, &tracks, &problem)?,
            );
        }

        let holdout = match validates && !monitor.is_interrupted() {
            true => Holdout::like_the_gaps(&tracks, monitor.seed()),
            false => Holdout::default(),
        };
        let contest = Contest::hold(candidates, &mut tracks, &holdout, &problem)?;
        let mut filled = finals::conclude(contest, tracks, &holdout, &problem)?;
        if self.method.sees_whole_tracks() {
            rigid::keep_shape(&mut filled.tracks, monitor)?;
        }
        result.add(part, filled);
        Ok(())
    }
}

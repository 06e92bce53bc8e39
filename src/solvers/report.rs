//! What a solver did, for people and for scripts.

use std::fmt;
use std::time::Duration;

use super::suspect::Suspect;
use crate::Error;

/// The state of a solver after one iteration.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// What the solver is doing, such as `"estimating the graph"`.
    pub stage: &'static str,
    /// Iterations done so far, counted from 1 through all stages and nested solves.
    pub iteration: usize,
    /// The relative residual, which the solver compares with its tolerance.
    pub residual: f64,
    /// Time since the solve began.
    pub elapsed: Duration,
}

/// Why a solver stopped. The result is usable in every case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Status {
    /// The stopping rule was met.
    Converged,
    /// The iteration limit came first.
    IterationLimit,
    /// The time limit came first.
    TimeLimit,
    /// The progress callback asked to stop.
    Cancelled,
}

impl Status {
    pub(crate) fn is_interruption(self) -> bool {
        matches!(self, Self::TimeLimit | Self::Cancelled)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converged => "converged",
            Self::IterationLimit => "iteration limit",
            Self::TimeLimit => "time limit",
            Self::Cancelled => "cancelled",
        })
    }
}

/// The account of one solve. It prints as a one-line summary.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The solver that produced the result or, in a [blend](Self::blend), the largest share of it.
    pub method: &'static str,
    /// Why it stopped.
    pub status: Status,
    /// One entry for each iteration.
    pub history: Vec<Progress>,
    /// The time that the whole solve took.
    pub elapsed: Duration,
    /// The number of missing points that were filled.
    pub filled: usize,
    /// How many of those were only [extrapolated](super::PointState::Extrapolated).
    pub extrapolated: usize,
    /// The number of points that are still missing.
    pub unfilled: usize,
    /// The number of observations that were judged wrong and replaced, when denoising.
    pub rejected: usize,
    /// The observations that were judged wrong, in the order of their first frames.
    pub suspects: Vec<Suspect>,
    /// The frames in which nothing was observed, so that all of their points are inferred.
    pub empty_frames: Vec<usize>,
    /// The points that are [unfillable](super::PointState::Unfillable) in at least one frame.
    pub unfillable_points: Vec<usize>,
    /// The settings that the solver derived from the input, by name.
    pub settings: Vec<(&'static str, f64)>,
    /// The estimated standard deviation of the noise in one coordinate, when denoising.
    pub noise: Option<f64>,
    /// The expected root-mean-square distance between a filled point and its true position, in
    /// the input's units, if a hold-out was run.
    pub expected_error: Option<f64>,
    /// The solvers that were tried on the whole hold-out, each with the root-mean-square error that
    /// was measured there.
    pub candidates: Vec<(&'static str, f64)>,
    /// The candidates that the result is made of, each with its mean weight over the filled points.
    pub blend: Vec<(&'static str, f64)>,
    /// The candidates that were left out because they failed.
    pub failures: Vec<(&'static str, Error)>,
}

impl Report {
    pub(crate) fn new(method: &'static str) -> Self {
        Self {
            method,
            status: Status::Converged,
            history: Vec::new(),
            elapsed: Duration::ZERO,
            filled: 0,
            extrapolated: 0,
            unfilled: 0,
            rejected: 0,
            suspects: Vec::new(),
            empty_frames: Vec::new(),
            unfillable_points: Vec::new(),
            settings: Vec::new(),
            noise: None,
            expected_error: None,
            candidates: Vec::new(),
            blend: Vec::new(),
            failures: Vec::new(),
        }
    }

    /// Extends this report, which covers `frames` frames, by that of the frames that follow, as a
    /// [`Stream`](super::Stream) returns them. The method, settings, candidates and blend are the later ones.
    pub fn append(&mut self, frames: usize, later: &Self) {
        let share = |report: &Self| {
            report.expected_error.map(|error| (error, (report.filled + report.rejected) as f64))
        };
        let parts = [share(self), share(later)].into_iter().flatten();
        let count: f64 = parts.clone().map(|(_, count)| count).sum();
        self.expected_error =
            parts.map(|(error, own)| error * (own / count.max(1.0)).sqrt()).reduce(f64::hypot);
        let (iterations, elapsed) = (self.history.len(), self.elapsed);
        self.history.extend(later.history.iter().map(|step| Progress {
            iteration: iterations + step.iteration,
            elapsed: elapsed + step.elapsed,
            ..*step
        }));
        self.elapsed += later.elapsed;
        self.status = self.status.max(later.status);
        self.filled += later.filled;
        self.extrapolated += later.extrapolated;
        self.unfilled += later.unfilled;
        self.rejected += later.rejected;
        self.suspects
            .extend(later.suspects.iter().filter_map(|it| it.moved(&(0..it.frames.end), frames)));
        Suspect::tidy(&mut self.suspects);
        self.empty_frames.extend(later.empty_frames.iter().map(|frame| frames + frame));
        self.unfillable_points.extend(&later.unfillable_points);
        self.unfillable_points.sort_unstable();
        self.unfillable_points.dedup();
        self.noise = later.noise.or(self.noise);
        self.failures.extend_from_slice(&later.failures);
        (self.method, self.blend) = (later.method, later.blend.clone());
        (self.settings, self.candidates) = (later.settings.clone(), later.candidates.clone());
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, "")
    }
}

impl Report {
    /// The one-line summary, with `units` after its lengths.
    pub fn summary(&self, units: &str) -> impl fmt::Display {
        fmt::from_fn(move |f| self.write(f, units))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, units: &str) -> fmt::Result {
        let Self { method, status, filled, .. } = self;
        write!(
            f,
            "{method}: filled {filled} points in {:.2} s ({status}",
            self.elapsed.as_secs_f64()
        )?;
        match self.history.len() {
            0 => write!(f, ")")?,
            1 => write!(f, ", 1 iteration)")?,
            iterations => write!(f, ", {iterations} iterations)")?,
        }
        let counts = [
            (self.extrapolated, "extrapolated"),
            (self.unfilled, "left missing"),
            (self.rejected, "rejected"),
            (
                self.suspects
                    .iter()
                    .map(|it| it.frames.len())
                    .sum::<usize>()
                    .saturating_sub(self.rejected),
                "suspect",
            ),
        ];
        for (count, what) in counts.into_iter().filter(|&(count, _)| count > 0) {
            write!(f, ", {count} {what}")?;
        }
        for (what, value) in [("noise", self.noise), ("expected error", self.expected_error)] {
            if let Some(value) = value {
                match (units, value.log10().floor()) {
                    ("", _) => write!(f, ", {what} {value:.2e}")?,
                    (_, power @ -3.0..4.0) => {
                        write!(f, ", {what} {value:.*} {units}", (2.0 - power) as usize)?
                    }
                    _ => write!(f, ", {what} {value:.2e} {units}")?,
                }
            }
        }
        let rivals = self.candidates.iter().map(|&(name, _)| name).filter(|name| name != method);
        let (blended, beaten): (Vec<_>, Vec<_>) =
            rivals.partition(|name| self.blend.iter().any(|(used, _)| used == name));
        for (what, names) in [("blended with", blended), ("chosen over", beaten)] {
            if !names.is_empty() {
                write!(f, "; {what} {}", names.join(", "))?;
            }
        }
        Ok(())
    }
}

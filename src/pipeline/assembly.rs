//! The whole result, put together from the results of its parts.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::complete;
use super::screen::Finding;
use super::split::Split;
use crate::graph::Graph;
use crate::solvers::estimator::Radii;
use crate::solvers::monitor::Monitor;
use crate::solvers::report::Report;
use crate::solvers::solution::{ERROR_PER_RADIUS, PointState, Solution};
use crate::solvers::suspect::Suspect;
use crate::tracks::{Part, Tracks};
use crate::{Result, Scalar, Sequence, Shape};

/// The result for one part.
pub(super) struct Filled<T> {
    pub tracks: Tracks<T>,
    pub radii: Option<Radii<T>>,
    /// The observations that denoising rejected.
    pub rejected: Vec<Finding>,
    pub report: Report,
}

pub(super) struct Assembly<T> {
    shape: Shape,
    /// Both by frame and point, and empty until some part has them.
    values: Vec<T>,
    radii: Vec<T>,
    promises_radii: bool,
    /// For each part with radii, their norm and the ratio of its errors to them.
    calibrations: Vec<(f64, f64)>,
    /// Of one frame each.
    suspects: Vec<Suspect>,
    /// That of the largest part, with the gravest status, the most noise and all failures.
    report: Report,
    largest: usize,
}

impl<T: Scalar> Assembly<T> {
    pub fn new(shape: Shape, method: &'static str, promises_radii: bool) -> Self {
        let (values, radii, calibrations, suspects) = Default::default();
        Self {
            shape,
            values,
            radii,
            promises_radii,
            calibrations,
            suspects,
            report: Report::new(method),
            largest: 0,
        }
    }

    /// Takes what screening found in a part, in place of what it found there before.
    pub fn note(&mut self, part: &Part, findings: &[Finding]) {
        if !self.suspects.is_empty() {
            let points = HashSet::<usize>::from_iter(
                part.columns().iter().map(|&(point, _)| point as usize),
            );
            self.suspects.retain(|it| {
                !(part.frames.contains(&it.frames.start) && points.contains(&it.point))
            });
        }
        self.suspects.extend(suspects(part, findings));
    }

    /// Takes the frames and points of observations that no part was given.
    pub fn note_wild(&mut self, wild: &[(usize, usize)]) {
        let suspect =
            |&(frame, point): &_| Suspect { point, frames: frame..frame + 1, belongs_to: None };
        self.suspects.extend(wild.iter().map(suspect));
    }

    /// Takes the positions of a part.
    pub fn write(&mut self, part: &Part, tracks: &Tracks<T>) {
        allocate(&mut self.values, self.shape, part);
        part.scatter(&tracks.values, part.frames_of(&mut self.values));
    }

    pub fn add(&mut self, part: &Part, filled: Filled<T>) {
        let Filled { tracks, radii, rejected, mut report } = filled;
        self.write(part, &tracks);
        if let Some(Radii { values, error_per_radius }) = radii {
            allocate(&mut self.radii, Shape { dims: 1, ..self.shape }, part);
            part.scatter_lengths(&values, part.frames_of(&mut self.radii));
            self.calibrations
                .push((values.as_ref().norm_l2().as_f64() * part.units(0).scale, error_per_radius));
        }
        self.suspects.extend(suspects(part, &rejected));

        let noise = report.noise.map(|noise| noise * part.typical_scale());
        if tracks.weights.len() > self.largest {
            self.largest = tracks.weights.len();
            std::mem::swap(&mut self.report, &mut report);
            self.report.noise = report.noise;
        }
        self.report.noise = noise.into_iter().chain(self.report.noise).reduce(f64::max);
        self.report.status = self.report.status.max(report.status);
        self.report.failures.extend(report.failures);
    }

    /// Places what no part holds: by the graph, and failing that from the other scenes.
    pub fn complete(&mut self, split: &Split<'_, T>, graph: Option<&Graph>) -> Result<()> {
        let mut sequence = Sequence::new(std::mem::take(&mut self.values), self.shape)?;
        if self.promises_radii && self.largest == 0 {
            // No part had a gap, so only what is placed here needs a radius.
            self.radii.resize(self.shape.frames * self.shape.points, T::zero());
        }
        for (graph, scene) in
            graph.iter().flat_map(|graph| split.scenes().map(move |scene| (graph, scene)))
        {
            complete::never_observed(&mut sequence, &mut self.radii, graph, &scene)?;
        }
        if split.scenes().count() > 1 {
            complete::in_time(&mut sequence, 0..self.shape.frames);
        }
        self.values = sequence.into_values();
        Ok(())
    }

    /// The solution for the frames after the `lent` ones.
    pub fn finish(self, lent: usize, monitor: Monitor<'_, T>) -> Result<Solution<T>> {
        let Self { shape, mut values, mut radii, calibrations, suspects, report, .. } = self;
        let shape = Shape { frames: shape.frames - lent, ..shape };
        values.drain(..lent * shape.points * shape.dims);
        radii.drain(..radii.len().min(lent * shape.points));
        let mut suspects = Vec::from_iter(
            suspects.iter().filter_map(|it| it.moved(&(lent..lent + shape.frames), 0)),
        );
        let denoises = monitor.denoises();
        let status =
            monitor.interruption().filter(|_| report.candidates.len() > 1).unwrap_or(report.status);
        let mut solution = monitor.finish(Sequence::new(values, shape)?, status)?;
        let entry = |it: &Suspect| it.frames.start * shape.points + it.point;
        suspects.retain(|it| solution.states[entry(it)] == PointState::Observed);
        if denoises && !suspects.is_empty() {
            suspects.iter().for_each(|it| solution.states[entry(it)] = PointState::Rejected);
            solution.recount();
        }
        Suspect::tidy(&mut suspects);
        let Report { method, settings, noise, candidates, blend, failures, .. } = report;
        solution.report = Report {
            method,
            settings,
            noise,
            suspects,
            candidates,
            blend,
            failures,
            ..solution.report
        };
        if self.promises_radii && solution.report.filled + solution.report.rejected == 0 {
            radii.resize(shape.frames * shape.points, T::zero());
        }
        if !radii.is_empty() {
            let norm = calibrations.iter().map(|(norm, _)| *norm).fold(0.0, f64::hypot);
            let errors =
                calibrations.iter().map(|(norm, ratio)| norm * ratio).fold(0.0, f64::hypot);
            solution.set_uncertainty(
                radii,
                if norm > 0.0 { errors / norm } else { ERROR_PER_RADIUS },
                denoises,
            );
        }
        Ok(solution)
    }
}

/// The `findings` of a part in the input's numbering, for the copies of each point too.
fn suspects(part: &Part, findings: &[Finding]) -> Vec<Suspect> {
    let mut points = HashMap::<usize, Vec<usize>>::new();
    for (point, column) in if findings.is_empty() { Vec::new() } else { part.columns() } {
        points.entry(column as usize).or_default().push(point as usize);
    }
    let of_finding = |&Finding { column, frame, owner }: &Finding| {
        let (frame, belongs_to) =
            (part.frames.start + frame, owner.map(|it| part.points[it] as usize));
        points[&column].iter().map(move |&point| Suspect {
            point,
            frames: frame..frame + 1,
            belongs_to,
        })
    };
    findings.iter().flat_map(of_finding).collect()
}

/// Makes room for an array of `shape`, with NaN wherever the first `part` will not write.
fn allocate<T: Scalar>(values: &mut Vec<T>, shape: Shape, part: &Part) {
    if values.is_empty() {
        *values = vec![T::zero(); shape.frames * shape.points * shape.dims];
        if part.points.len() * part.frames.len() < shape.frames * shape.points {
            values.par_chunks_mut(1 << 16).for_each(|values| values.fill(T::nan()));
        }
    }
}

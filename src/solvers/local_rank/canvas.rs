//! The whole result, put together from the results of its pieces.

use std::ops::Range;

use super::piece::Outcome;
use crate::solvers::tracks::{Tracks, Units, overwrite};
use crate::solvers::validation::calibration::Miss;
use crate::solvers::{Monitor, PointState, Solution, Status};
use crate::{Observations, Result, Scalar, Sequence};

/// Where a piece lies in the input, and the units that it is solved in.
#[derive(Clone)]
pub(super) struct Site {
    pub frames: Range<usize>,
    /// The point of each column.
    pub points: Vec<u32>,
    pub units: Units,
}

impl Site {
    pub fn gather<T: Scalar>(&self, sequence: &Sequence<T>) -> Tracks<T> {
        Tracks::gather(sequence, self.frames.clone(), &self.points, self.units)
    }

    pub fn select(&self, columns: &[u32]) -> Self {
        let points = columns.iter().map(|&column| self.points[column as usize]).collect();
        Self { frames: self.frames.clone(), points, units: self.units }
    }

    /// The site's frames of an array that holds `width` values for each frame.
    fn frames_of<'a, T>(&self, values: &'a mut [T], width: usize) -> &'a mut [T] {
        &mut values[self.frames.start * width..self.frames.end * width]
    }
}

pub(super) struct Canvas<T> {
    estimate: Sequence<T>,
    /// By frame and point. Empty until some piece has an uncertainty.
    radii: Vec<T>,
    /// For each calibrated piece, the norm of its radii and the ratio of its errors to them.
    calibrations: Vec<(f64, f64)>,
    misses: Vec<Miss>,
    rejected: Vec<usize>,
    noise: Option<f64>,
    settings: Vec<(&'static str, f64)>,
    status: Status,
}

impl<T: Scalar> Canvas<T> {
    pub fn new(observed: &Observations<T>) -> Self {
        Self {
            estimate: observed.sequence().clone(),
            radii: Vec::new(),
            calibrations: Vec::new(),
            misses: Vec::new(),
            rejected: Vec::new(),
            noise: None,
            settings: Vec::new(),
            status: Status::Converged,
        }
    }

    pub fn write(&mut self, site: &Site, tracks: &Tracks<T>) {
        let (points, dims) = (self.estimate.shape().points, tracks.shape.dims);
        let out = site.frames_of(self.estimate.values_mut(), points * dims);
        overwrite(&tracks.values, &site.points, site.units, dims, out);
    }

    pub fn record(&mut self, site: &Site, outcome: Outcome<T>) {
        let (shape, scale) = (self.estimate.shape(), site.units.scale);
        self.write(site, &outcome.tracks);
        if let Some(radii) = outcome.radii {
            self.radii.resize(shape.frames * shape.points, T::nan());
            let out = site.frames_of(&mut self.radii, shape.points);
            overwrite(&radii.values, &site.points, Units { scale, ..Units::IDENTITY }, 1, out);
            let norm = radii.values.as_ref().norm_l2().as_f64() * scale;
            self.calibrations.push((norm, radii.error_per_radius));
        }
        let place =
            |column: usize, frame: usize| (site.points[column] as usize, site.frames.start + frame);
        for miss in outcome.misses {
            let (column, frame) = place(miss.column, miss.frame);
            self.misses.push(Miss { column, frame, error: miss.error * scale });
        }
        let rejected = outcome.rejected.into_iter().map(|(column, frame)| place(column, frame));
        self.rejected.extend(rejected.map(|(point, frame)| frame * shape.points + point));
        self.noise = outcome.noise.map(|noise| self.noise.unwrap_or(0.0).max(noise * scale));
        self.settings = outcome.settings;
        self.status = self.status.max(outcome.status);
    }

    /// For each `[copy, original]` in turn, gives the one point the result of the other.
    pub fn copy(&mut self, frames: Range<usize>, pairs: &[[u32; 2]]) {
        let shape = self.estimate.shape();
        for frame in frames {
            for pair in pairs {
                let [copy, original] = pair.map(|point| frame * shape.points + point as usize);
                let source = original * shape.dims..(original + 1) * shape.dims;
                self.estimate.values_mut().copy_within(source, copy * shape.dims);
                if !self.radii.is_empty() {
                    self.radii[copy] = self.radii[original];
                }
            }
        }
    }

    /// The solution, and its errors on the observations that were held out, by point and frame.
    pub fn finish(self, monitor: Monitor<'_, T>) -> Result<(Solution<T>, Vec<Miss>)> {
        let mut solution = monitor.finish(self.estimate, self.status)?;
        if !self.rejected.is_empty() {
            self.rejected.iter().for_each(|&entry| solution.states[entry] = PointState::Rejected);
            solution.recount();
        }
        (solution.report.noise, solution.report.settings) = (self.noise, self.settings);
        if !self.radii.is_empty() {
            let radii =
                self.calibrations.iter().map(|(norm, _)| *norm).fold(f64::MIN_POSITIVE, f64::hypot);
            let errors =
                self.calibrations.iter().map(|(norm, ratio)| norm * ratio).fold(0.0, f64::hypot);
            solution.set_calibrated(self.radii, errors / radii);
        }
        Ok((solution, self.misses))
    }
}

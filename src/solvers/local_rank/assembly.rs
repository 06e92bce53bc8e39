//! Cuts the input into pieces, solves each, and puts the results together.

use std::ops::Range;

use super::piece::{Outcome, Piece};
use super::plan::Effort;
use super::{attach, parts};
use crate::graph::kd_tree::KdTree;
use crate::graph::{Features, Graph};
use crate::solvers::interpolation::{fill_linear, fill_spline};
use crate::solvers::tracks::{Tracks, Units, overwrite, sighted_points};
use crate::solvers::validation::calibration::Miss;
use crate::solvers::{Monitor, PointState, Solution, Status};
use crate::{Observations, Result, Scalar, Sequence};

/// Copies in a large set may need several passes to find each other.
const POOLING_PASSES: usize = 4;

pub(super) struct Assembly<'a, T: Scalar> {
    observed: &'a Observations<T>,
    mesh: Option<&'a Graph>,
    effort: Effort,
    monitor: Monitor<'a, T>,
    units: Units,
    estimate: Sequence<T>,
    /// By frame and point. Empty until some piece has an uncertainty.
    radii: Vec<T>,
    /// For each calibrated piece, its size and the ratio of its errors to its radii.
    calibrations: Vec<(f64, f64)>,
    misses: Vec<Miss>,
    rejected: Vec<usize>,
    noise: Option<f64>,
    settings: Vec<(&'static str, f64)>,
    status: Status,
}

impl<'a, T: Scalar> Assembly<'a, T> {
    /// The solution, and its errors on the observations that were held out, by point and frame.
    pub fn solve(
        observed: &'a Observations<T>,
        mesh: Option<&'a Graph>,
        effort: Effort,
        monitor: Monitor<'a, T>,
    ) -> Result<(Solution<T>, Vec<Miss>)> {
        let mut assembly = Self {
            observed,
            mesh,
            effort,
            monitor,
            units: Units::of(observed),
            estimate: observed.sequence().clone(),
            radii: Vec::new(),
            calibrations: Vec::new(),
            misses: Vec::new(),
            rejected: Vec::new(),
            noise: None,
            settings: Vec::new(),
            status: Status::Converged,
        };
        if !observed.is_complete() || assembly.monitor.run.denoise {
            let (frames, points) = (0..observed.shape().frames, locatable_points(observed, mesh));
            let scenes =
                if mesh.is_some() { vec![frames.clone()] } else { parts::scenes(observed) };
            if scenes.len() > 1 {
                // A point that one scene never shows has only the other scenes to go by.
                assembly.interpolate(frames, &points, fill_linear);
            }
            scenes.into_iter().try_for_each(|scene| assembly.solve_scene(scene, &points))?;
        }
        assembly.finish()
    }

    fn solve_scene(&mut self, frames: Range<usize>, points: &[u32]) -> Result<()> {
        let shown =
            |&point: &u32| frames.clone().any(|frame| self.observed.is_seen(frame, point as usize));
        let points: Vec<u32> =
            points.iter().copied().filter(|point| self.mesh.is_some() || shown(point)).collect();
        let mut pending = vec![points];
        while let Some(points) = pending.pop() {
            if points.len() <= self.observed.shape().dims + 1 && self.mesh.is_none() {
                // So few points always have a low rank, which then says nothing.
                self.interpolate(frames.clone(), &points, fill_spline);
                continue;
            }
            let piece = self.piece(frames.clone(), &points)?;
            match parts::distant_objects(&piece.tracks, &piece.features)
                .filter(|objects| self.separable(objects, &piece))
            {
                Some(objects) => {
                    pending.extend(objects.iter().map(|columns| pick(&points, columns)))
                }
                None => self.solve_piece(piece, frames.clone(), points)?,
            }
        }
        Ok(())
    }

    /// Whether no edge of the mesh joins two of `objects`.
    fn separable(&self, objects: &[Vec<u32>], piece: &Piece<T>) -> bool {
        piece.mesh.as_ref().is_none_or(|mesh| {
            objects.iter().map(|columns| mesh.select(columns).edge_count()).sum::<usize>()
                == mesh.edge_count()
        })
    }

    fn interpolate(&mut self, frames: Range<usize>, points: &[u32], fill: fn(&mut [T], &[bool])) {
        if !points.is_empty() {
            let mut tracks =
                Tracks::gather(self.observed.sequence(), frames.clone(), points, self.units);
            tracks.edit_each(fill);
            self.write(&tracks, frames, points);
        }
    }

    fn piece(&self, frames: Range<usize>, points: &[u32]) -> Result<Piece<T>> {
        let gather = |sequence| Tracks::gather(sequence, frames.clone(), points, self.units);
        let (mut tracks, mesh) =
            (gather(self.observed.sequence()), self.mesh.map(|mesh| mesh.select(points)));
        tracks.edit_each(fill_linear);
        mesh.iter().for_each(|mesh| attach::along_mesh(&mut tracks, mesh));
        let features = Features::of_columns(&tracks.values, tracks.shape.dims)?;
        Ok(Piece { tracks, features, mesh, warm: self.monitor.warm_start().map(gather) })
    }

    fn solve_piece(
        &mut self,
        mut piece: Piece<T>,
        frames: Range<usize>,
        mut points: Vec<u32>,
    ) -> Result<()> {
        let order = KdTree::of_all(&piece.features).order().to_vec();
        (piece, points) = (piece.select(&order), pick(&points, &order));
        // Pairs of a copy and the point that stands for it.
        let mut copies = Vec::new();
        for _ in 0..POOLING_PASSES {
            let Some(leaders) = piece.pool_twins() else { break };
            let columns = (0..).zip(&leaders);
            copies.extend(columns.clone().filter(|(own, leader)| own != *leader).map(
                |(own, &leader)| [own, leader].map(|column| points[column as usize] as usize),
            ));
            let kept: Vec<u32> =
                columns.filter(|(own, leader)| own == *leader).map(|(own, _)| own).collect();
            piece.mesh = piece.mesh.map(|mesh| mesh.merge(&leaders));
            (piece, points) = (piece.select(&kept), pick(&points, &kept));
            piece.tracks.edit_each(fill_linear);
        }
        if points.len() > 1 {
            let outcome = piece.solve(self.effort, &mut self.monitor)?;
            self.record(outcome, frames.clone(), &points);
        } else {
            piece.tracks.edit_each(fill_spline);
            self.write(&piece.tracks, frames.clone(), &points);
        }
        let shape = self.observed.shape();
        for frame in frames {
            for &[copy, leader] in copies.iter().rev() {
                let [copy, leader] = [copy, leader].map(|point| frame * shape.points + point);
                self.estimate
                    .values_mut()
                    .copy_within(leader * shape.dims..(leader + 1) * shape.dims, copy * shape.dims);
                if !self.radii.is_empty() {
                    self.radii[copy] = self.radii[leader];
                }
            }
        }
        Ok(())
    }

    fn write(&mut self, tracks: &Tracks<T>, frames: Range<usize>, points: &[u32]) {
        let width = self.observed.shape().points * tracks.shape.dims;
        let out = &mut self.estimate.values_mut()[frames.start * width..frames.end * width];
        overwrite(&tracks.values, points, self.units, tracks.shape.dims, out);
    }

    fn record(&mut self, outcome: Outcome<T>, frames: Range<usize>, points: &[u32]) {
        let (width, scale) = (self.observed.shape().points, self.units.scale);
        self.write(&outcome.tracks, frames.clone(), points);
        if let Some(radii) = outcome.radii {
            self.radii.resize(self.observed.seen().len(), T::nan());
            let out = &mut self.radii[frames.start * width..frames.end * width];
            overwrite(&radii.values, points, Units { scale, ..Units::IDENTITY }, 1, out);
            self.calibrations
                .push((radii.values.as_ref().squared_norm_l2().as_f64(), radii.error_per_radius));
        }
        let placed = |miss: Miss| Miss {
            column: points[miss.column] as usize,
            frame: frames.start + miss.frame,
            error: miss.error * scale,
        };
        self.misses.extend(outcome.misses.into_iter().map(placed));
        self.rejected.extend(
            outcome
                .rejected
                .into_iter()
                .map(|(column, frame)| (frames.start + frame) * width + points[column] as usize),
        );
        self.noise = outcome.noise.map(|noise| self.noise.unwrap_or(0.0).max(noise * scale));
        self.settings = outcome.settings;
        self.status = self.status.max(outcome.status);
    }

    fn finish(self) -> Result<(Solution<T>, Vec<Miss>)> {
        let mut solution = self.monitor.finish(self.estimate, self.status)?;
        if !self.rejected.is_empty() {
            self.rejected.iter().for_each(|&entry| solution.states[entry] = PointState::Rejected);
            solution.recount();
        }
        (solution.report.noise, solution.report.settings) = (self.noise, self.settings);
        if !self.radii.is_empty() {
            let total = |power: i32| {
                self.calibrations.iter().map(|(size, ratio)| size * ratio.powi(power)).sum::<f64>()
            };
            solution
                .set_calibrated(self.radii, (total(2) / total(0).max(f64::MIN_POSITIVE)).sqrt());
        }
        Ok((solution, self.misses))
    }
}

fn pick(points: &[u32], columns: &[u32]) -> Vec<u32> {
    columns.iter().map(|&column| points[column as usize]).collect()
}

/// The points that were seen, and those that the mesh joins to them.
fn locatable_points<T: Scalar>(observed: &Observations<T>, mesh: Option<&Graph>) -> Vec<u32> {
    let sighted = sighted_points(observed);
    let Some(roots) = mesh.map(Graph::components) else { return sighted };
    let mut anchored = vec![false; roots.len()];
    sighted.iter().for_each(|&point| anchored[roots[point as usize]] = true);
    (0..).zip(roots).filter(|&(_, root)| anchored[root]).map(|(point, _)| point).collect()
}

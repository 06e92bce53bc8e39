//! Points that were never seen, and that only a mesh locates.
//!
//! No weights can be learned for them, so they get the smoothest surface through the others.

use std::collections::VecDeque;

use rayon::prelude::*;

use crate::graph::{Graph, Laplacian};
use crate::linalg::ConjugateGradient;
use crate::linalg::panel::Panel;
use crate::linalg::simd::{combine, vectorised};
use crate::solvers::tracks::{Tracks, squared_distance};
use crate::{Result, Scalar};

/// Conjugate-gradient steps for each edge of depth.
const STEPS: usize = 25;
/// The 90% radius for each edge of depth, as a share of an edge's length.
const RADIUS: f64 = 0.6;

pub(super) struct Unseen<'a> {
    mesh: &'a Graph,
    /// Each point, the neighbour by which the sightings reach it, and its depth in edges.
    points: Vec<(usize, usize, usize)>,
}

impl<'a> Unseen<'a> {
    /// `None` if there is no mesh, or every point was seen.
    pub fn find<T: Scalar>(tracks: &Tracks<T>, mesh: Option<&'a Graph>) -> Option<Self> {
        let (mesh, mut points) = (mesh?, Vec::new());
        let mut reached: Vec<bool> = tracks.sightings().iter().map(|&count| count > 0).collect();
        let mut queue: VecDeque<_> =
            (0..reached.len()).filter(|&point| reached[point]).map(|point| (point, 0)).collect();
        while let Some((point, depth)) = queue.pop_front() {
            for &next in mesh.neighbours(point) {
                if !std::mem::replace(&mut reached[next], true) {
                    points.push((next, point, depth + 1));
                    queue.push_back((next, depth + 1));
                }
            }
        }
        (!points.is_empty()).then_some(Self { mesh, points })
    }

    /// Gives each the trajectory of the nearest point that was seen.
    pub fn copy<T: Scalar>(&self, tracks: &mut Tracks<T>) {
        let stride = tracks.values.stride();
        for &(point, source, _) in &self.points {
            tracks
                .values
                .values_mut()
                .copy_within(source * stride..(source + 1) * stride, point * stride);
        }
    }

    /// Moves them to minimise ‖X·Lᵀ‖², with the other points fixed.
    pub fn smooth<T: Scalar>(&self, tracks: &mut Tracks<T>) -> Result<()> {
        let laplacian = self.mesh.laplacian(Laplacian::RandomWalk);
        let bending = &laplacian.transpose_view().to_csr() * &laplacian;
        let (stride, mut places) = (tracks.values.stride(), vec![None; tracks.shape.points]);
        (0..).zip(&self.points).for_each(|(place, &(point, ..))| places[point] = Some(place));
        let rows = |number: &dyn Fn(usize) -> Option<u32>| -> Vec<(Vec<u32>, Vec<T>)> {
            let entries = |point| {
                bending.outer_view(point).into_iter().flat_map(|row| {
                    row.iter().map(|(column, &value)| (column, value)).collect::<Vec<_>>()
                })
            };
            let row = |point| {
                entries(point)
                    .filter_map(|(column, value)| Some((number(column)?, T::of(value))))
                    .unzip()
            };
            self.points.iter().map(|&(point, ..)| row(point)).collect()
        };
        let multiply = |rows: &[(Vec<u32>, Vec<T>)], source: &[T], out: &mut [T]| {
            out.par_chunks_mut(stride).zip(rows).for_each(|(out, (columns, weights))| {
                vectorised(
                    #[inline(always)]
                    || combine(out, source, stride, columns, weights),
                )
            });
        };
        let (mut gradient, mut excess) = (
            vec![T::zero(); stride * self.points.len()],
            vec![T::zero(); stride * self.points.len()],
        );
        multiply(&rows(&|column| Some(column as u32)), tracks.values.values(), &mut gradient);
        let (among, depth) =
            (rows(&|column| places[column]), self.points.last().map_or(0, |last| last.2));
        let mut solver =
            ConjugateGradient::default().tolerance(1e-4).max_iterations(STEPS * depth.min(64));
        solver.solve(
            |source, out| multiply(&among, source, out),
            &vec![T::one(); excess.len()],
            &gradient,
            &mut excess,
        )?;
        for (&(point, ..), excess) in self.points.iter().zip(excess.chunks(stride)) {
            tracks
                .values
                .column_mut(point)
                .iter_mut()
                .zip(excess)
                .for_each(|(value, &excess)| *value -= excess);
        }
        Ok(())
    }

    /// Widens their radii. A hold-out cannot imitate them, so the geometry must say how far off they are.
    pub fn widen<T: Scalar>(&self, tracks: &Tracks<T>, radii: &mut Panel<T>) {
        for &(point, _, depth) in &self.points {
            let near = self.mesh.neighbours(point);
            let squares: f64 = near
                .iter()
                .map(|&other| {
                    squared_distance(tracks.values.column(point), tracks.values.column(other))
                })
                .sum();
            let edge = (squares / (near.len() * tracks.shape.frames) as f64).sqrt();
            let least = T::of(RADIUS * edge * depth as f64);
            radii.column_mut(point)[..tracks.shape.frames]
                .iter_mut()
                .for_each(|radius| *radius = radius.max(least));
        }
    }
}

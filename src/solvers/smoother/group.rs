//! The posterior of a few points over a run of frames, given their law of motion and their noise.

use std::ops::Range;

use faer::{Mat, MatMut, MatRef};

use super::law::Law;
use super::spread::Spread;
use super::tuning::{INERTIA, TETHER};
use crate::geometry::rigid::{Vector, minus, vector};
use crate::linalg::dense::add_product;
use crate::linalg::pentadiagonal::Pentadiagonal;
use crate::linalg::statistics::mean;
use crate::tracks::Tracks;
use crate::{Error, Result, Scalar};

pub(super) struct Group {
    pub size: usize,
    /// At least 3.
    pub frames: usize,
    pub dims: usize,
    /// By point and frame, with straight lines through the gaps.
    observations: Vec<Vector>,
    /// By frame, axis and point.
    positions: Vec<f64>,
    /// The covariance of the positions along one axis. While they are solved for, it is the precision.
    pub band: Pentadiagonal,
    pub noise: Vec<Spread>,
    pub shocks: Vec<Spread>,
}

impl Group {
    /// The `members` of `given` in `frames`, at first where `start` has them.
    pub fn new<T: Scalar>(
        [given, start]: [&Tracks<T>; 2],
        members: &[usize],
        frames: Range<usize>,
    ) -> Self {
        let (size, dims) = (members.len(), given.shape.dims);
        let entries =
            members.iter().flat_map(|&member| frames.clone().map(move |frame| (member, frame)));
        let rows = frames.start * dims..frames.end * dims;
        // The level of the noise is then that of a typical observation.
        let noise = |&member: &usize| {
            let weights = given.weights(member)[frames.clone()].iter().map(|it| it.value::<f64>());
            let typical = mean(weights.clone().filter(|&it| it > 0.0)).unwrap_or(1.0);
            Spread::new(1.0, 0.0, weights.map(|it| it / typical).collect())
        };
        Self {
            size,
            frames: frames.len(),
            dims,
            observations: entries.map(|(member, frame)| vector(given.at(member, frame))).collect(),
            positions: rows
                .flat_map(|row| members.iter().map(move |&it| start.track(it)[row].as_f64()))
                .collect(),
            band: Pentadiagonal::zeros(size, frames.len()),
            noise: members.iter().map(noise).collect(),
            shocks: (0..size).map(|_| Spread::new(1.0, 0.0, vec![1.0; frames.len() - 2])).collect(),
        }
    }

    /// The posterior variance along one axis.
    #[inline(always)]
    pub fn variance(&self, point: usize, frame: usize) -> f64 {
        self.band.column(frame, 0, point)[point].max(0.0)
    }

    #[inline(always)]
    pub fn position(&self, point: usize, frame: usize) -> Vector {
        let along = |axis| self.positions[(frame * self.dims + axis) * self.size + point];
        std::array::from_fn(|axis| if axis < self.dims { along(axis) } else { 0.0 })
    }

    pub fn set_position(&mut self, point: usize, frame: usize, position: Vector) {
        (0..self.dims).for_each(|axis| {
            self.positions[(frame * self.dims + axis) * self.size + point] = position[axis]
        });
    }

    /// The vectors from a point's positions to its observations, and a last zero.
    pub fn misfits(&self, point: usize) -> Vec<Vector> {
        let observations =
            self.observations[point * self.frames..][..self.frames].iter().enumerate();
        observations
            .map(|(frame, &it)| minus(it, self.position(point, frame)))
            .chain([[0.0; 3]])
            .collect()
    }

    /// `matrix` times the three frames from each of `times` on, with a column for each time and axis.
    pub fn apply(&self, matrix: MatRef<'_, f64>, times: Range<usize>) -> Mat<f64> {
        let Self { size, frames, dims, .. } = *self;
        let positions = MatRef::from_column_major_slice(&self.positions, size, frames * dims);
        let mut out = Mat::zeros(matrix.nrows(), times.len() * dims);
        for lag in 0..3 {
            let frames = positions.subcols((times.start + lag) * dims, out.ncols());
            add_product(out.as_mut(), matrix.subcols(lag * size, size), frames);
        }
        out
    }

    /// Finds the posterior under `law`. Returns the mean square of the step, in units of the posterior
    /// variance plus `negligible`.
    pub fn smooth(&mut self, law: &Law, negligible: f64) -> Result<f64> {
        let Self { size, frames, dims, .. } = *self;
        // Solving for the step keeps the rounding of large coordinates out of it.
        let mut step = vec![0.0; size * dims * (frames + 2)];
        self.band.as_mat_mut().fill(0.0);
        self.add_motion(
            law,
            MatMut::from_column_major_slice_mut(&mut step, size, dims * (frames + 2)),
        );
        self.add_observations(&mut step);
        self.band.factor();
        self.band.solve(dims, &mut step);
        self.band.invert();

        let mut change = 0.0;
        let poses =
            self.positions.chunks_exact_mut(size * dims).zip(step.chunks_exact(size * dims));
        for (frame, (pose, step)) in poses.enumerate() {
            pose.iter_mut().zip(step).for_each(|(position, step)| *position += step);
            for point in 0..size {
                let square: f64 = (0..dims).map(|axis| step[axis * size + point].powi(2)).sum();
                change += square / (self.band.column(frame, 0, point)[point].abs() + negligible);
            }
        }
        Some(change / self.positions.len() as f64)
            .filter(|it| it.is_finite())
            .ok_or(Error::Numerical("smoothing"))
    }

    /// Adds the prior to the precision, and its pull to `forces`.
    fn add_motion(&mut self, law: &Law, mut forces: MatMut<'_, f64>) {
        let (Self { size, dims, .. }, times) = (&*self, self.frames - 2);
        let (size, dims) = (*size, *dims);
        let precisions = Mat::from_fn(size, times, |point, time| {
            self.shocks[point].level * self.shocks[point].relative(time)
        });
        let mut pulls = self.apply(law.shocks.as_ref(), 0..times);
        for (time, axis) in (0..times).flat_map(|time| (0..dims).map(move |axis| (time, axis))) {
            let pulls = pulls.col_as_slice_mut(time * dims + axis).iter_mut();
            pulls
                .zip(precisions.col_as_slice(time))
                .for_each(|(pull, precision)| *pull *= -precision);
        }
        for lag in 0..3 {
            let (height, own) = ((3 - lag) * size * size, lag * size..(lag + 1) * size);
            let band = self.band.as_mat_mut().get_mut(..height, lag..times + lag);
            add_product(band, law.products.get(..height, own.clone()), precisions.as_ref());
            let forces = forces.as_mut().subcols_mut(lag * dims, times * dims);
            add_product(forces, law.shocks.get(.., own).transpose(), pulls.as_ref());
        }
        for time in [0, times - 1] {
            let pulls = self.apply(law.ends.as_ref(), time..time + 1);
            for lag in 0..3 {
                let mut forces = forces.as_mut().subcols_mut((time + lag) * dims, dims);
                forces -= pulls.subrows(lag * size, size);
                for column in lag * size..3 * size {
                    let entries =
                        self.band.column_mut(time + lag, column / size - lag, column % size);
                    entries
                        .iter_mut()
                        .zip(&law.ends.col_as_slice(column)[lag * size..])
                        .for_each(|(it, term)| *it += term);
                }
            }
        }
    }

    fn add_observations(&mut self, forces: &mut [f64]) {
        let Self { size, dims, .. } = *self;
        for point in 0..size {
            let misfits = self.misfits(point);
            for (frame, [precision, beside]) in self.noise[point].rows().enumerate() {
                let diagonal = &mut self.band.column_mut(frame, 0, point)[point];
                *diagonal += INERTIA * *diagonal + TETHER + precision;
                self.band.column_mut(frame, 1, point)[point] += beside;
                for (axis, (own, next)) in
                    misfits[frame].into_iter().zip(misfits[frame + 1]).enumerate().take(dims)
                {
                    forces[(frame * dims + axis) * size + point] +=
                        (TETHER + precision) * own + beside * next;
                    forces[((frame + 1) * dims + axis) * size + point] += beside * own;
                }
            }
        }
    }
}

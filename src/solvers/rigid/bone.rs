//! A rigid frame through time, fitted to the points that are bound to it.

use super::tuning::HIDDEN;
use crate::geometry::rigid::{Rigid, Vector};
use crate::linalg::lanes::Lanes;
use crate::linalg::simd::LANES;
use crate::{Scalar, Shape};

/// Positions in [`LANES`] frames, axis by axis.
pub(super) type Positions<T> = [Lanes<T>; 3];

/// One point in as many frames.
#[derive(Clone, Copy)]
pub(super) struct Stretch<T> {
    pub positions: Positions<T>,
    /// 1 or 0.
    pub observed: Lanes<T>,
}

/// A point's place on a bone.
#[derive(Clone, Copy)]
pub(super) struct Binding<T> {
    pub bone: usize,
    pub rest: [T; 3],
    /// The mean square by which it strays from there.
    pub variance: f64,
}

pub(super) struct Bone<T> {
    pub poses: Vec<Pose<T>>,
    /// The squared distance of its furthest member.
    pub reach: f64,
}

/// One bone in [`LANES`] frames.
pub(super) struct Pose<T> {
    origin: Positions<T>,
    axes: [Positions<T>; 3],
}

impl<T: Scalar> Bone<T> {
    /// Takes the poses that bring the rest positions of `members` closest to their paths.
    #[inline(always)]
    pub fn fit(&mut self, members: &[(&[Stretch<T>], Binding<T>)], shape: Shape) {
        let least =
            members.iter().map(|(_, binding)| binding.variance).fold(f64::INFINITY, f64::min);
        self.poses.clear();
        for stretch in 0..shape.frames.div_ceil(LANES) {
            // The weighted sums of [rest, 1] ⊗ [position, 1].
            let mut sums = [[Lanes::<T>::zero(); 4]; 4];
            for (path, Binding { rest, variance, .. }) in members {
                let Stretch { positions: [x, y, z], observed } = path[stretch];
                let weight = (observed + Lanes::splat(T::of(HIDDEN))) * T::of(least / variance);
                let terms = [weight * x, weight * y, weight * z, weight];
                for column in 0..4 {
                    for row in 0..3 {
                        sums[row][column] = sums[row][column] + terms[column] * rest[row];
                    }
                    sums[3][column] = sums[3][column] + terms[column];
                }
            }
            let mut pose = Pose { origin: [Lanes::zero(); 3], axes: [[Lanes::zero(); 3]; 3] };
            for lane in 0..LANES.min(shape.frames - stretch * LANES) {
                let shrink = sums[3][3].0[lane].as_f64().recip();
                let mean = |row: usize, column: usize| shrink * sums[row][column].0[lane].as_f64();
                let covariance = [0, 1, 2].map(|row| {
                    [0, 1, 2].map(|column| mean(row, column) - mean(row, 3) * mean(3, column))
                });
                let centred = Rigid::from_covariance(
                    [0, 1, 2].map(|axis| mean(3, axis)),
                    covariance,
                    shape.dims,
                );
                let origin = centred.world([0, 1, 2].map(|axis| -mean(axis, 3)));
                for (axis, origin) in origin.into_iter().enumerate() {
                    pose.origin[axis].0[lane] = T::of(origin);
                    (0..3).for_each(|own| {
                        pose.axes[own][axis].0[lane] = T::of(centred.axes[own][axis])
                    });
                }
            }
            self.poses.push(pose);
        }
    }

    #[inline(always)]
    pub fn origin(&self, frame: usize) -> Vector {
        std::array::from_fn(|axis| self.poses[frame / LANES].origin[axis].0[frame % LANES].as_f64())
    }
}

impl<T: Scalar> Pose<T> {
    #[inline(always)]
    pub fn local(&self, [x, y, z]: Positions<T>) -> Positions<T> {
        let Self { origin, axes: [a, b, c] } = self;
        let (x, y, z) = (x - origin[0], y - origin[1], z - origin[2]);
        [
            a[0] * x + a[1] * y + a[2] * z,
            b[0] * x + b[1] * y + b[2] * z,
            c[0] * x + c[1] * y + c[2] * z,
        ]
    }

    #[inline(always)]
    pub fn world(&self, [x, y, z]: [T; 3]) -> Positions<T> {
        let Self { origin, axes: [a, b, c] } = self;
        [
            origin[0] + a[0] * x + b[0] * y + c[0] * z,
            origin[1] + a[1] * x + b[1] * y + c[1] * z,
            origin[2] + a[2] * x + b[2] * y + c[2] * z,
        ]
    }
}

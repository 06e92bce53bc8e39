//! Frames of points, stored the way sensors and files deliver them.

use std::ops::Range;

use rayon::prelude::*;

use crate::error::check_size;
use crate::scalar::precompiled;
use crate::{Error, Result, Scalar, Shape};

impl Shape {
    /// The number of coordinates in all, if a sequence can have this shape.
    ///
    /// # Errors
    /// [`Error::InvalidShape`] if a side is zero or past the limits, or `dims` is not 1, 2 or 3.
    pub fn values(self) -> Result<usize> {
        let refuse = |reason| Error::InvalidShape { shape: self, reason };
        if !(1..=3).contains(&self.dims) {
            return Err(refuse("a point has 1, 2 or 3 coordinates"));
        }
        if self.frames == 0 || self.points == 0 {
            return Err(refuse("a sequence has at least one frame and one point"));
        }
        let values = self.frames.checked_mul(self.points).and_then(|n| n.checked_mul(self.dims));
        values
            .filter(|&n| {
                n as u64 <= Self::MAX_VALUES && self.frames.max(self.points) <= Self::MAX_SIDE
            })
            .ok_or(refuse("the limits are 2^30 frames, 2^30 points and 2^36 coordinates"))
    }
}

/// An animation: the same points in every frame, as a row-major `(frames, points, dims)` array.
/// NaN marks a missing point.
///
/// ```
/// use pointfill::{Sequence, Shape};
///
/// let sequence = Sequence::new(vec![0.0, 0.0, 1.0, 0.5], Shape::new(2, 1, 2))?;
/// assert_eq!(sequence.point(1, 0), [1.0, 0.5]);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Sequence<T> {
    shape: Shape,
    values: Vec<T>,
}

impl<T: Scalar> Sequence<T> {
    /// Takes `values` without copying them.
    ///
    /// # Errors
    /// If the shape is [invalid](Shape::values) or does not match the number of values.
    pub fn new(values: Vec<T>, shape: Shape) -> Result<Self> {
        check_size("number of coordinates", shape.values()?, values.len())?;
        Ok(Self { shape, values })
    }

    /// Calls `coordinate(frame, point, axis)` for every value.
    ///
    /// # Errors
    /// If the shape is [invalid](Shape::values).
    pub fn from_fn(
        shape: Shape,
        mut coordinate: impl FnMut(usize, usize, usize) -> T,
    ) -> Result<Self> {
        let mut values = Vec::with_capacity(shape.values()?);
        for frame in 0..shape.frames {
            for point in 0..shape.points {
                values.extend((0..shape.dims).map(|axis| coordinate(frame, point, axis)));
            }
        }
        Ok(Self { shape, values })
    }

    /// The numbers of frames, points and coordinates.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// All coordinates, frame after frame.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// All coordinates, to edit in place.
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// Gives up the coordinates without copying them.
    pub fn into_values(self) -> Vec<T> {
        self.values
    }

    /// The coordinates of one frame, point after point.
    ///
    /// # Panics
    /// If `frame` is out of range, as a slice does.
    #[inline]
    pub fn frame(&self, frame: usize) -> &[T] {
        let width = self.shape.points * self.shape.dims;
        &self.values[frame * width..][..width]
    }

    /// The coordinates of one point.
    ///
    /// # Panics
    /// If `frame` or `point` is out of range, as a slice does.
    #[inline]
    pub fn point(&self, frame: usize, point: usize) -> &[T] {
        &self.frame(frame)[point * self.shape.dims..][..self.shape.dims]
    }

    /// The coordinates of one point, to edit in place.
    ///
    /// # Panics
    /// If `frame` or `point` is out of range, as a slice does.
    #[inline]
    pub fn point_mut(&mut self, frame: usize, point: usize) -> &mut [T] {
        let Shape { points, dims, .. } = self.shape;
        &mut self.values[frame * points * dims..][..points * dims][point * dims..][..dims]
    }

    /// The same sequence in another precision.
    pub fn cast<U: Scalar>(&self) -> Sequence<U> {
        let (single, double): (&[f32], &[f64]) = match size_of::<T>() == size_of::<f32>() {
            true => (bytemuck::cast_slice(&self.values), &[]),
            false => (&[], bytemuck::cast_slice(&self.values)),
        };
        let values = precompiled!(U, |single: &[f32], double: &[f64]| -> Vec<U> {
            let all =
                single.par_iter().map(|&value| f64::from(value)).chain(double.par_iter().copied());
            all.map(U::of).collect()
        });
        Sequence { shape: self.shape, values }
    }

    /// A copy of a run of frames, which must not be empty.
    pub(crate) fn window(&self, frames: Range<usize>) -> Self {
        let width = self.shape.points * self.shape.dims;
        let values = self.values[frames.start * width..frames.end * width].to_vec();
        Self { shape: Shape { frames: frames.len(), ..self.shape }, values }
    }
}

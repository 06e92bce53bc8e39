//! Conversions to and from ndarray's `(frames, points, dims)` arrays.

use ndarray::{Array3, ArrayView2, ArrayView3, Axis};

use super::sequence::Sequence;
use super::view::SequenceRef;
use crate::scalar::precompiled;
use crate::{Error, Result, Scalar, Shape};

const SIZES_AGREE: &str = "a sequence has as many values as its shape says";

/// Borrows an array in row-major order.
///
/// ```
/// use pointfill::{Run, SequenceRef, Solver, solvers::Linear};
///
/// let xy = ndarray::array![[[0.0, 4.0]], [[f64::NAN, f64::NAN]], [[2.0, 8.0]]];
/// let solution = Linear.solve_borrowed(SequenceRef::try_from(xy.view())?, Run::default())?;
/// assert_eq!(solution.sequence().as_array()[[1, 0, 1]], 6.0);
/// # Ok::<(), pointfill::Error>(())
/// ```
impl<'a, T: Scalar> TryFrom<ArrayView3<'a, T>> for SequenceRef<'a, T> {
    type Error = Error;

    fn try_from(array: ArrayView3<'a, T>) -> Result<Self> {
        let (frames, points, dims) = array.dim();
        Self::new(array.to_slice().ok_or(Error::NotContiguous)?, Shape::new(frames, points, dims))
    }
}

/// Borrows a plain matrix in row-major order, as points with one coordinate.
impl<'a, T: Scalar> TryFrom<ArrayView2<'a, T>> for SequenceRef<'a, T> {
    type Error = Error;

    fn try_from(matrix: ArrayView2<'a, T>) -> Result<Self> {
        matrix.insert_axis(Axis(2)).try_into()
    }
}

/// Copies an array in any layout.
impl<T: Scalar> TryFrom<ArrayView3<'_, T>> for Sequence<T> {
    type Error = Error;

    fn try_from(array: ArrayView3<'_, T>) -> Result<Self> {
        precompiled!(T, |array: ArrayView3<'_, T>| -> Result<Sequence<T>> {
            let (frames, points, dims) = array.dim();
            let shape = Shape::new(frames, points, dims);
            let mut values = Vec::with_capacity(shape.values()?);
            array.iter().for_each(|&value| values.push(value));
            Sequence::new(values, shape)
        })
    }
}

/// Copies a plain matrix in any layout, as points with one coordinate.
impl<T: Scalar> TryFrom<ArrayView2<'_, T>> for Sequence<T> {
    type Error = Error;

    fn try_from(matrix: ArrayView2<'_, T>) -> Result<Self> {
        matrix.insert_axis(Axis(2)).try_into()
    }
}

/// Hands over the coordinates without copying them.
impl<T: Scalar> From<Sequence<T>> for Array3<T> {
    fn from(sequence: Sequence<T>) -> Self {
        Self::from_shape_vec(sequence.as_array().dim(), sequence.into_values()).expect(SIZES_AGREE)
    }
}

impl<T: Scalar> Sequence<T> {
    /// The same memory, as a `(frames, points, dims)` array (feature `ndarray`).
    pub fn as_array(&self) -> ArrayView3<'_, T> {
        let Shape { frames, points, dims } = self.shape();
        ArrayView3::from_shape((frames, points, dims), self.values()).expect(SIZES_AGREE)
    }
}

//! Borrowed sequences, and faer's views.

use faer::{MatMut, MatRef};
use rayon::prelude::*;

use super::sequence::Sequence;
use crate::error::{check, check_size};
use crate::scalar::precompiled;
use crate::{Error, Result, Scalar, Shape};

/// A [`Sequence`] in memory that someone else owns. NaN in any coordinate marks a missing point.
/// [`Solver::solve_borrowed`](crate::Solver::solve_borrowed) reads it where it lies.
///
/// As a matrix, a sequence has a row for each frame, and the columns x₀, y₀, z₀, x₁, … With the
/// feature `ndarray`, both kinds also convert to and from `(frames, points, dims)` arrays.
///
/// ```
/// use pointfill::linalg::faer::mat;
/// use pointfill::{Run, SequenceRef, Solver, solvers::Linear};
///
/// // faer stores columns, so a column for each frame can be borrowed as its transpose.
/// let nan = f64::NAN;
/// let by_column = mat![[0.0, nan, 2.0], [4.0, nan, 8.0]];
/// let borrowed = SequenceRef::from_mat(by_column.transpose(), 2)?;
/// let solution = Linear.solve_borrowed(borrowed, Run::default())?;
/// assert_eq!(solution.sequence().as_mat(), mat![[0.0, 4.0], [1.0, 6.0], [2.0, 8.0]]);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct SequenceRef<'a, T> {
    shape: Shape,
    /// Its rows are contiguous.
    frames: MatRef<'a, T>,
}

impl<'a, T: Scalar> SequenceRef<'a, T> {
    /// Borrows a row-major `(frames, points, dims)` array.
    ///
    /// # Errors
    /// If the shape is [invalid](Shape::values) or does not match the number of values.
    pub fn new(values: &'a [T], shape: Shape) -> Result<Self> {
        check_size("number of coordinates", shape.values()?, values.len())?;
        Ok(Self::of(values, shape))
    }

    fn of(values: &'a [T], shape: Shape) -> Self {
        let frames = MatRef::from_row_major_slice(values, shape.frames, shape.points * shape.dims);
        Self { shape, frames }
    }

    /// Borrows a matrix with a row for each frame, and `dims` columns for each point.
    ///
    /// # Errors
    /// [`Error::NotContiguous`] unless each row is, and as [`Sequence::from_mat`].
    pub fn from_mat(frames: MatRef<'a, T>, dims: usize) -> Result<Self> {
        let shape = shape_of(frames, dims)?;
        let contiguous = frames.ncols() == 1 || frames.col_stride() == 1;
        contiguous.then_some(Self { shape, frames }).ok_or(Error::NotContiguous)
    }

    /// The same memory, as a matrix with a row for each frame.
    pub fn as_mat(self) -> MatRef<'a, T> {
        self.frames
    }

    /// The numbers of frames, points and coordinates.
    pub fn shape(self) -> Shape {
        self.shape
    }

    /// The coordinates of one frame, point after point.
    ///
    /// # Panics
    /// If `frame` is out of range, as a slice does.
    #[inline]
    pub fn frame(self, frame: usize) -> &'a [T] {
        match self.frames.row(frame).try_as_row_major() {
            Some(row) => row.as_slice(),
            // A row of one value is contiguous whatever its stride.
            None => std::slice::from_ref(self.frames.get(frame, 0)),
        }
    }

    /// The coordinates of one point.
    ///
    /// # Panics
    /// If `frame` or `point` is out of range, as a slice does.
    #[inline]
    pub fn point(self, frame: usize, point: usize) -> &'a [T] {
        &self.frame(frame)[point * self.shape.dims..][..self.shape.dims]
    }

    /// A copy.
    pub fn to_owned(self) -> Sequence<T> {
        Sequence::from_mat(self.frames, self.shape.dims).expect("the shape has been checked")
    }

    /// The frame and point of the first position that satisfies `test`, given that one of its
    /// coordinates satisfies `hint`.
    pub(crate) fn find(
        self,
        hint: impl Fn(T) -> bool + Sync,
        test: impl Fn(usize, usize) -> bool + Sync,
    ) -> Option<(usize, usize)> {
        (0..self.shape.frames).into_par_iter().find_map_first(|frame| {
            // The fold has no early exit, so it vectorises.
            self.frame(frame).iter().fold(false, |hit, &value| hit | hint(value)).then_some(())?;
            let found = |&point: &usize| {
                self.point(frame, point).iter().any(|&value| hint(value)) && test(frame, point)
            };
            Some((frame, (0..self.shape.points).find(found)?))
        })
    }
}

impl<T: Scalar> Sequence<T> {
    /// Borrows the sequence.
    pub fn as_ref(&self) -> SequenceRef<'_, T> {
        SequenceRef::of(self.values(), self.shape())
    }

    /// Copies a matrix in any layout that has a row for each frame, and `dims` columns for each point.
    ///
    /// # Errors
    /// If the columns do not divide into points, or the shape is [invalid](Shape::values).
    pub fn from_mat(frames: MatRef<'_, T>, dims: usize) -> Result<Self> {
        precompiled!(T, |frames: MatRef<'_, T>, dims: usize| -> Result<Sequence<T>> {
            let shape = shape_of(frames, dims)?;
            let mut sequence = Sequence::new(vec![T::zero(); shape.values()?], shape)?;
            sequence.as_mat_mut().copy_from(frames);
            Ok(sequence)
        })
    }

    /// The same memory, as a matrix with a row for each frame.
    pub fn as_mat(&self) -> MatRef<'_, T> {
        self.as_ref().frames
    }

    /// The same, to edit in place.
    pub fn as_mat_mut(&mut self) -> MatMut<'_, T> {
        let Shape { frames, points, dims } = self.shape();
        MatMut::from_row_major_slice_mut(self.values_mut(), frames, points * dims)
    }

    pub(crate) fn check_complete(&self, what: &'static str) -> Result<()> {
        match self.as_ref().find(|value| !value.is_finite(), |_, _| true) {
            Some((frame, point)) => Err(Error::Incomplete { what, frame, point }),
            None => Ok(()),
        }
    }
}

fn shape_of<T>(frames: MatRef<'_, T>, dims: usize) -> Result<Shape> {
    let whole = frames.ncols().is_multiple_of(dims) && dims > 0;
    check("the coordinates of a point", dims as f64, whole, "a divisor of the number of columns")?;
    let shape = Shape::new(frames.nrows(), frames.ncols() / dims, dims);
    shape.values().map(|_| shape)
}

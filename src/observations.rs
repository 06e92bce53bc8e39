//! A solver's input: positions, and which of them were seen.

use rayon::prelude::*;

use crate::error::check_size;
use crate::sequence::with_dims;
use crate::{Error, Result, Scalar, Sequence, Shape};

/// A checked, incomplete sequence: at least one point is seen, and every seen point is finite.
///
/// ```
/// use pointfill::Observations;
///
/// let nan = f32::NAN;
/// let xyz = [0.0, 0.0, 0.0, nan, nan, nan, 2.0, 0.0, 0.0];
/// let observed = Observations::from_nan_padded(&xyz, 3, 1)?;
/// assert_eq!(observed.seen(), [true, false, true]);
/// # Ok::<(), pointfill::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Observations<T> {
    sequence: Sequence<T>,
    seen: Vec<bool>,
    seen_count: usize,
}

impl<T: Scalar> Observations<T> {
    /// Takes a sequence in which a NaN in any coordinate makes the point missing.
    ///
    /// # Errors
    /// [`Error::Infinite`] or [`Error::NothingObserved`].
    pub fn new(mut sequence: Sequence<T>) -> Result<Self> {
        let Shape { frames, points, dims } = sequence.shape();
        let mut seen = vec![false; frames * points];
        let rows =
            sequence.values_mut().par_chunks_mut(points * dims).zip(seen.par_chunks_mut(points));
        let seen_count =
            rows.map(|(frame, seen)| with_dims!(dims, D => mark_seen::<T, D>(frame, seen))).sum();
        if let Some((frame, point)) = sequence.find(T::is_infinite) {
            return Err(Error::Infinite { frame, point });
        }
        if seen_count == 0 {
            return Err(Error::NothingObserved);
        }
        Ok(Self { sequence, seen, seen_count })
    }

    /// Copies `frames` × `points` × 3 coordinates, with NaN for missing points.
    ///
    /// # Errors
    /// As [`Sequence::new`] and [`Observations::new`].
    pub fn from_nan_padded(xyz: &[T], frames: usize, points: usize) -> Result<Self> {
        Self::new(Sequence::new(xyz.to_vec(), Shape::new(frames, points, 3))?)
    }

    /// Copies a row-major matrix with NaN for missing entries. Rows become frames, and columns
    /// become points with one coordinate.
    ///
    /// # Errors
    /// As [`Sequence::new`] and [`Observations::new`].
    pub fn from_matrix(values: &[T], rows: usize, columns: usize) -> Result<Self> {
        Self::new(Sequence::new(values.to_vec(), Shape::new(rows, columns, 1))?)
    }

    /// Takes a sequence and a `(frames, points)` mask. Where `seen` is false the point is missing
    /// whatever its value; a NaN point is missing whatever the mask says.
    ///
    /// # Errors
    /// If the mask has the wrong length, and as [`Observations::new`].
    pub fn with_mask(mut sequence: Sequence<T>, seen: &[bool]) -> Result<Self> {
        let Shape { frames, points, dims } = sequence.shape();
        check_size("length of the mask", frames * points, seen.len())?;
        for (point, &seen) in sequence.values_mut().chunks_exact_mut(dims).zip(seen) {
            point[0] = if seen { point[0] } else { T::nan() };
        }
        Self::new(sequence)
    }

    /// The numbers of frames, points and coordinates.
    pub fn shape(&self) -> Shape {
        self.sequence.shape()
    }

    /// The positions, with NaN in every coordinate of a missing point.
    pub fn sequence(&self) -> &Sequence<T> {
        &self.sequence
    }

    /// Gives up the positions without copying them.
    pub fn into_sequence(self) -> Sequence<T> {
        self.sequence
    }

    /// The `(frames, points)` mask, true where a point was seen.
    pub fn seen(&self) -> &[bool] {
        &self.seen
    }

    /// Whether `point` was seen in `frame`.
    ///
    /// # Panics
    /// If `frame` or `point` is out of range, as a slice does.
    #[inline]
    pub fn is_seen(&self, frame: usize, point: usize) -> bool {
        let points = self.shape().points;
        self.seen[frame * points..][..points][point]
    }

    /// The share of points that were seen: above 0 and at most 1.
    pub fn known_share(&self) -> f64 {
        self.seen_count as f64 / self.seen.len() as f64
    }

    /// Whether nothing is missing.
    pub fn is_complete(&self) -> bool {
        self.seen_count == self.seen.len()
    }

    /// For each point, the number of frames in which it was seen.
    pub fn sightings(&self) -> Vec<usize> {
        let mut counts = vec![0; self.shape().points];
        for frame in self.seen.chunks_exact(counts.len()) {
            counts.iter_mut().zip(frame).for_each(|(count, &seen)| *count += usize::from(seen));
        }
        counts
    }

    /// Every run of frames in which a point is missing, in the order in which the runs end.
    pub fn gaps(&self) -> impl Iterator<Item = Gap> + '_ {
        Gap::all(self.shape(), |frame, point| self.is_seen(frame, point))
    }
}

/// A run of frames in which one point is missing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gap {
    /// The point.
    pub point: usize,
    /// The frames.
    pub frames: std::ops::Range<usize>,
}

impl Gap {
    /// The gaps of the mask `seen(frame, point)`, in the order in which they end.
    pub(crate) fn all(
        shape: Shape,
        seen: impl Fn(usize, usize) -> bool,
    ) -> impl Iterator<Item = Self> {
        let Shape { frames, points, .. } = shape;
        let mut starts = vec![0; points];
        let entries =
            (0..=frames).flat_map(move |frame| (0..points).map(move |point| (frame, point)));
        entries.filter(move |&(frame, point)| frame == frames || seen(frame, point)).filter_map(
            move |(frame, point)| {
                let start = std::mem::replace(&mut starts[point], frame + 1);
                (start < frame).then_some(Self { point, frames: start..frame })
            },
        )
    }
}

/// Spreads a NaN over its whole point, and returns the number of points left.
fn mark_seen<T: Scalar, const D: usize>(frame: &mut [T], seen: &mut [bool]) -> usize {
    let mut count = 0;
    for (point, seen) in frame.as_chunks_mut::<D>().0.iter_mut().zip(seen) {
        *seen = point.iter().fold(true, |all, value| all & !value.is_nan());
        // Multiplying avoids a branch that a random mask would mispredict.
        let keep = [T::nan(), T::one()][usize::from(*seen)];
        *point = point.map(|value| value * keep);
        count += usize::from(*seen);
    }
    count
}

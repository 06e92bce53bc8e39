//! A tracker's output.

use crate::solvers::Status;
use crate::{Result, Scalar, Sequence, Shape};

/// How well one scan was matched.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameFit {
    /// The share of the subject's surface that the scan shows. It is 0 for an empty frame.
    pub seen: f64,
    /// The share of the scan that lies near the subject and not on it, floors and walls aside.
    pub unexplained: f64,
    /// The root-mean-square stretch of the surface, in node spacings, which are about the lengths
    /// that it is measured on.
    pub strain: f64,
    /// Whether tracking was probably lost.
    pub is_lost: bool,
}

/// The template's points in some frames, and how far to trust them.
#[derive(Debug, Clone)]
pub struct Tracks<T> {
    pub(super) sequence: Sequence<T>,
    pub(super) seen: Vec<bool>,
    pub(super) radii: Vec<T>,
    pub(super) fits: Vec<FrameFit>,
    pub(super) status: Status,
}

impl<T: Scalar> Tracks<T> {
    /// The positions, in the template's order.
    pub fn sequence(&self) -> &Sequence<T> {
        &self.sequence
    }

    /// Gives up the positions without copying them.
    pub fn into_sequence(self) -> Sequence<T> {
        self.sequence
    }

    /// A `(frames, points)` array that is true where the scan shows the surface around a point.
    pub fn seen(&self) -> &[bool] {
        &self.seen
    }

    /// A `(frames, points)` array of radii that should hold the truth nine times in ten.
    pub fn uncertainty(&self) -> &[T] {
        &self.radii
    }

    /// One for each frame.
    pub fn fits(&self) -> &[FrameFit] {
        &self.fits
    }

    /// The frames in which tracking was probably lost, counted from the first of these.
    pub fn lost_frames(&self) -> Vec<usize> {
        (0..self.fits.len()).filter(|&frame| self.fits[frame].is_lost).collect()
    }

    /// [`Cancelled`](Status::Cancelled) if these are only the frames up to a cancellation.
    pub fn status(&self) -> Status {
        self.status
    }

    pub(super) fn blank(frames: usize, points: usize) -> Result<Self> {
        let shape = Shape::new(frames, points, 3);
        Ok(Self {
            sequence: Sequence::new(vec![T::zero(); shape.values()?], shape)?,
            seen: vec![false; frames * points],
            radii: vec![T::zero(); frames * points],
            fits: Vec::new(),
            status: Status::Converged,
        })
    }
}

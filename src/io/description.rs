//! What a file says about its points, in terms that carry over to other formats.

use std::fmt::{self, Write};

use super::Result;
use super::error::fault;
use crate::{Scalar, Shape};

/// The floating-point type that holds a file's coordinates.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// `f32`.
    Single,
    /// `f64`.
    Double,
}

impl Precision {
    /// The precision of `T`.
    pub fn of<T: Scalar>() -> Self {
        if size_of::<T>() == size_of::<f32>() { Self::Single } else { Self::Double }
    }
}

/// A point's name. It keeps the file's bytes, so a name that is not UTF-8 passes through unharmed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Label(Vec<u8>);

impl Label {
    /// The name as the file spells it.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }
}

impl<B: Into<Vec<u8>>> From<B> for Label {
    fn from(bytes: B) -> Self {
        Self(bytes.into())
    }
}

/// Escapes control characters and bytes that are not UTF-8.
impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            for letter in chunk.valid().chars() {
                match letter.is_control() {
                    true => write!(f, "{}", letter.escape_default())?,
                    false => f.write_char(letter)?,
                }
            }
            write!(f, "{}", chunk.invalid().escape_ascii())?;
        }
        Ok(())
    }
}

/// Everything about a sequence but its coordinates. A writer keeps what its format has room for.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Description {
    /// The numbers of frames, points and coordinates.
    pub shape: Shape,
    /// The type of the coordinates.
    pub precision: Precision,
    /// A name for each point, or none.
    pub labels: Vec<Label>,
    /// Frames per second.
    pub rate: Option<f64>,
    /// The unit of length, such as `mm`.
    pub units: Option<String>,
    /// The number that the file gives its first frame.
    pub first_frame: Option<i32>,
    /// The polygons of a mesh, each as its points, counted from zero.
    pub faces: Vec<Vec<usize>>,
    /// Red, green and blue for each point, or none. A folder gives those of its first frame.
    pub colours: Vec<[u8; 3]>,
}

impl Description {
    /// The rate that C3D and TRC files, which must state one, get when it is unknown.
    pub const DEFAULT_RATE: f64 = 100.0;
    /// The units that C3D and TRC files get when they are unknown.
    pub const DEFAULT_UNITS: &'static str = "mm";

    /// Bare points, of which nothing else is known.
    pub fn new(shape: Shape, precision: Precision) -> Self {
        Self {
            shape,
            precision,
            labels: Vec::new(),
            rate: None,
            units: None,
            first_frame: None,
            faces: Vec::new(),
            colours: Vec::new(),
        }
    }

    /// The name of `point`, or else `P` and its index.
    pub fn label(&self, point: usize) -> Label {
        let given = self.labels.get(point).filter(|label| !label.0.is_empty());
        given.cloned().unwrap_or_else(|| format!("P{point}").into())
    }

    pub(super) fn check(&self) -> Result<()> {
        let points = self.shape.points;
        for (count, what) in [(self.labels.len(), "labels"), (self.colours.len(), "colours")] {
            if count != 0 && count != points {
                return Err(fault!(Mismatch, "there are {count} {what} for {points} points"));
            }
        }
        if let Some(rate) = self.rate.filter(|&rate| valid_rate(rate).is_none()) {
            return Err(fault!(Unsupported, "the rate must be positive and finite, not {rate}"));
        }
        check_faces(&self.faces, points)
    }
}

pub(super) fn valid_rate(rate: f64) -> Option<f64> {
    (rate > 0.0 && (rate as f32).is_normal()).then_some(rate)
}

pub(super) fn check_faces(faces: &[Vec<usize>], points: usize) -> Result<()> {
    match faces.iter().position(|face| face.iter().any(|&corner| corner >= points)) {
        Some(face) => {
            Err(fault!(Malformed, "face {face} names a vertex past the last of {points}"))
        }
        None => Ok(()),
    }
}

/// Whether a point that was read as `old` must be written again to say `new`. A position that was
/// only rounded to `f32` on its way through a solver has not changed.
pub(super) fn has_changed(old: &[f64], new: &[f64]) -> bool {
    let same = |(&old, &new): (&f64, &f64)| old == new || f64::from(old as f32) == new;
    !(old.iter().zip(new).all(same) || is_missing(old) && is_missing(new))
}

pub(super) fn is_missing(point: &[f64]) -> bool {
    point.iter().any(|value| value.is_nan())
}

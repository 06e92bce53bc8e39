//! What a file says about its points, in terms that carry over to other formats.

use std::borrow::Cow;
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

    /// The name with nothing escaped, and U+FFFD for bytes that are not UTF-8.
    pub fn to_string_lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.0)
    }

    /// The name as a cell of a CSV file: in quotes if it needs them, and after an apostrophe if a
    /// spreadsheet would run it as a formula.
    pub fn to_cell(&self) -> Vec<u8> {
        let quote = self.0.iter().any(|byte| b",;\"\t\r\n".contains(byte)).then_some(b'"');
        let doubled =
            self.guarded().flat_map(|it| std::iter::repeat_n(it, 1 + usize::from(it == b'"')));
        quote.into_iter().chain(doubled).chain(quote).collect()
    }

    /// The name, after an apostrophe if it would be a formula.
    pub(super) fn guarded(&self) -> impl Iterator<Item = u8> {
        is_formula(&self.0).then_some(b'\'').into_iter().chain(self.0.iter().copied())
    }

    /// The name in a cell that has lost its outer quotes.
    pub(super) fn from_cell(cell: &[u8]) -> Self {
        let mut name = cell.strip_prefix(b"'").filter(|it| is_formula(it)).unwrap_or(cell).to_vec();
        let mut follows_quote = false;
        name.retain(|&byte| {
            let is_second = follows_quote && byte == b'"';
            follows_quote = byte == b'"' && !is_second;
            !is_second
        });
        Self(name)
    }
}

fn is_formula(name: &[u8]) -> bool {
    name.iter().find(|&&byte| byte != b' ').is_some_and(|first| b"=+-@\t\r".contains(first))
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
    /// The number of each frame, if they do not count on from the first: see [`frame_number`](Self::frame_number).
    pub frame_numbers: Vec<i64>,
    /// The time of each frame in seconds, if the file states them: see [`time`](Self::time).
    pub times: Vec<f64>,
    /// The frames at which the file's numbers or times jump, so that a new take begins. They are
    /// for [`Observations::with_cuts`](crate::Observations::with_cuts).
    pub cuts: Vec<usize>,
    /// What the entries of a plain matrix are, such as `radius`. A new table's columns end in it.
    pub quantity: Option<String>,
    /// The polygons of a mesh, each as its points, counted from zero.
    pub faces: Vec<Vec<usize>>,
    /// Red, green and blue for each point, or none. A folder gives those of its first frame.
    pub colours: Vec<[u8; 3]>,
}

impl Description {
    /// Bare points, of which nothing else is known.
    pub fn new(shape: Shape, precision: Precision) -> Self {
        Self {
            shape,
            precision,
            labels: Vec::new(),
            rate: None,
            units: None,
            first_frame: None,
            frame_numbers: Vec::new(),
            times: Vec::new(),
            cuts: Vec::new(),
            quantity: None,
            faces: Vec::new(),
            colours: Vec::new(),
        }
    }

    /// The name of `point`, or else `P` and its index.
    pub fn label(&self, point: usize) -> Label {
        let given = self.labels.get(point).filter(|label| !label.0.is_empty());
        given.cloned().unwrap_or_else(|| format!("P{point}").into())
    }

    /// The number that the file gives `frame`, if it numbers its frames.
    pub fn frame_number(&self, frame: usize) -> Option<i64> {
        let counted = || self.first_frame.map(|first| i64::from(first) + frame as i64);
        self.frame_numbers.get(frame).copied().or_else(counted)
    }

    /// The time of `frame` in seconds, as stated or else by the rate. In that case frame number 1
    /// is at 0, which keeps a cropped trial in step with its analog data.
    pub fn time(&self, frame: usize) -> Option<f64> {
        let step = self.frame_numbers.get(1).filter(|_| !self.cuts.contains(&1));
        let step = step.map_or(1, |second| second.saturating_sub(self.frame_numbers[0]).max(1));
        let start = i64::from(self.first_frame.is_some_and(|first| first > 0));
        let count = self.frame_number(frame).map_or(frame as f64, |it| it as f64 - start as f64);
        self.times.get(frame).copied().or_else(|| Some(count / step as f64 / self.rate?))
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

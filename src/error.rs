//! The crate's error type, and the range checks that produce it.

use crate::Shape;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an input was refused. Running out of time or iterations is not an error but a
/// [`Status`](crate::solvers::Status). Frames and points are counted from zero.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The shape is empty, too large, or has other than 1, 2 or 3 coordinates.
    #[error("cannot hold {shape}: {reason}")]
    InvalidShape {
        /// The shape that was asked for.
        shape: Shape,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// Two things that must have the same size do not.
    #[error("{what}: expected {expected}, found {found}")]
    SizeMismatch {
        /// What was counted.
        what: &'static str,
        /// The count that the rest of the input implies.
        expected: usize,
        /// The count that was given.
        found: usize,
    },
    /// Two sequences that must have the same shape do not.
    #[error("{what} has {found}, but {expected} were expected")]
    ShapeMismatch {
        /// The sequence at fault.
        what: &'static str,
        /// The shape of the sequence that it goes with.
        expected: Shape,
        /// Its own shape.
        found: Shape,
    },
    /// A coordinate is infinite.
    #[error("point {point} of frame {frame} is infinite; mark a missing point with NaN")]
    Infinite {
        /// The frame that holds it.
        frame: usize,
        /// The point that holds it.
        point: usize,
    },
    /// A sequence that must be complete has a missing point.
    #[error("{what} must be complete, but point {point} of frame {frame} is missing or infinite")]
    Incomplete {
        /// The sequence at fault.
        what: &'static str,
        /// The first frame with such a point.
        frame: usize,
        /// The first such point.
        point: usize,
    },
    /// Every point of every frame is missing.
    #[error("nothing is observed: every point of every frame is missing")]
    NothingObserved,
    /// A cloud is too small to show a surface.
    #[error("{what} must show a surface, with {least} distinct points or more")]
    TooFewPoints {
        /// The cloud at fault.
        what: &'static str,
        /// The fewest that would do.
        least: usize,
    },
    /// No rigid motion puts a template onto the first scan.
    #[error(
        "the template does not fit the first scan: it is {size:.3} times as large, and lies {distance:.1} \
         of its radii away; it needs the same units, and about the same place and pose"
    )]
    TemplateMisfit {
        /// Its radius over the scan's.
        size: f64,
        /// The distance between their centres, over its radius.
        distance: f64,
    },
    /// A hold-out has nothing to hide.
    #[error("nothing can be held out: no point was observed in three frames or more")]
    NothingToHide,
    /// An edge or a face names a vertex that does not exist.
    #[error("{what} {position} names vertex {vertex}, but there are only {vertices} vertices")]
    VertexOutOfRange {
        /// `"edge"` or `"face"`.
        what: &'static str,
        /// Its position in the list.
        position: usize,
        /// The vertex that it names.
        vertex: usize,
        /// The number of vertices.
        vertices: usize,
    },
    /// A setting is outside its range.
    #[error("{name} must be {expected}, not {value}")]
    InvalidParameter {
        /// The setting.
        name: &'static str,
        /// The value that it was given.
        value: f64,
        /// Its range, in words.
        expected: &'static str,
    },
    /// An option cannot be honoured by this solver, or for this input.
    #[error("{option} needs {needs}")]
    Unsupported {
        /// The option.
        option: &'static str,
        /// What it would take.
        needs: &'static str,
    },
    /// The job is past a stated limit.
    #[error("too many {what}: the limit is {limit}")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// The most that is accepted.
        limit: usize,
    },
    /// A score has no value for this input.
    #[error("{metric} is undefined: {reason}")]
    Undefined {
        /// The score.
        metric: &'static str,
        /// Why it has no value.
        reason: &'static str,
    },
    /// An array cannot be borrowed, because the coordinates of a frame are not adjacent in memory.
    #[error("cannot borrow an array that is not in row-major order; copy it into a Sequence")]
    NotContiguous,
    /// Another process of a distributed solve failed, and has the error that says why.
    #[error("the process of rank {rank} failed")]
    PeerFailed {
        /// The highest rank that failed.
        rank: usize,
    },
    /// A computation met or produced a value that is not finite.
    #[error("numerical failure in {0}")]
    Numerical(&'static str),
}

/// Passes `value` if it is finite and `in_range`.
pub(crate) fn check(
    name: &'static str,
    value: f64,
    in_range: bool,
    expected: &'static str,
) -> Result<f64> {
    if value.is_finite() && in_range {
        Ok(value)
    } else {
        Err(Error::InvalidParameter { name, value, expected })
    }
}

pub(crate) fn check_positive(name: &'static str, value: f64) -> Result<f64> {
    check(name, value, value > 0.0, "positive and finite")
}

pub(crate) fn check_non_negative(name: &'static str, value: f64) -> Result<f64> {
    check(name, value, value >= 0.0, "finite and at least 0")
}

pub(crate) fn check_count(name: &'static str, value: usize) -> Result<usize> {
    check(name, value as f64, value > 0, "at least 1").map(|_| value)
}

pub(crate) fn check_size(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::SizeMismatch { what, expected, found }) }
}

pub(crate) fn check_shape(what: &'static str, expected: Shape, found: Shape) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::ShapeMismatch { what, expected, found }) }
}

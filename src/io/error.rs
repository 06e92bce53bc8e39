//! The error of every reader and writer.

use std::fmt;
use std::path::{Path, PathBuf};

/// A result whose error is an [`io::Error`](Error).
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read or written. It prints as one line: file, place and cause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    kind: ErrorKind,
    path: PathBuf,
    place: Option<Place>,
    cause: String,
}

/// The classes of [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused.
    System(std::io::ErrorKind),
    /// The file breaks the rules of its format.
    Malformed,
    /// The file holds less than its header claims.
    Truncated,
    /// The file holds no point sequence, or the format cannot hold this one.
    Unsupported,
    /// Files or frames that belong together do not fit each other.
    Mismatch,
    /// A size is past a stated limit, or past the memory that can be had.
    TooLarge,
    /// Writing would destroy an input or something unrelated.
    Overwrite,
}

/// A position in a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// A line of text, counted from 1.
    Line(usize),
    /// A byte, counted from 0.
    Byte(u64),
}

impl Error {
    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file or folder at fault.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where in the file the fault lies, if it has one place.
    pub fn place(&self) -> Option<Place> {
        self.place
    }

    pub(super) fn new(kind: ErrorKind, cause: String) -> Self {
        Self { kind, path: PathBuf::new(), place: None, cause }
    }

    pub(super) fn at(self, place: Place) -> Self {
        Self { place: Some(place), ..self }
    }

    pub(super) fn at_byte(self, offset: usize) -> Self {
        self.at(Place::Byte(offset as u64))
    }

    #[cold]
    fn or_in(self, path: &Path) -> Self {
        if self.path.as_os_str().is_empty() { Self { path: path.to_owned(), ..self } } else { self }
    }

    /// Says which part of the file the cause is about.
    pub(super) fn about(self, part: impl fmt::Display) -> Self {
        Self { cause: format!("{part}: {}", self.cause), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path.as_os_str().is_empty() {
            return f.write_str(&self.cause);
        }
        write!(f, "{}", self.path.display())?;
        self.place.iter().try_for_each(|place| write!(f, ", {place}"))?;
        write!(f, ": {}", self.cause)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Byte(byte) => write!(f, "byte {byte}"),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::System(error.kind()), error.to_string())
    }
}

impl From<crate::Error> for Error {
    fn from(error: crate::Error) -> Self {
        Self::new(ErrorKind::Unsupported, error.to_string())
    }
}

/// Runs `work`, and blames `path` for an error that names no file yet.
pub(super) fn in_file<T>(path: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().map_err(|error| error.or_in(path))
}

/// An [`Error`] of the named kind with a formatted cause.
macro_rules! fault {
    ($kind:ident, $($cause:tt)*) => {
        $crate::io::Error::new($crate::io::ErrorKind::$kind, format!($($cause)*))
    };
}
pub(super) use fault;

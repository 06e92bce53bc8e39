//! Where scans come from.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::Shape;
use crate::cli::Result;
use crate::io::{Description, Held, Precision, Scans};

pub enum Source {
    Folder(Scans, PathBuf),
    Held(Vec<Held>),
}

impl Source {
    pub fn frames(&self) -> usize {
        match self {
            Self::Folder(scans, _) => scans.frames(),
            Self::Held(clouds) => clouds.len(),
        }
    }

    /// A frame past the last is empty.
    pub fn read(&self, frame: usize) -> Result<Vec<f64>> {
        Ok(match self {
            Self::Folder(scans, _) => scans.read(frame)?,
            Self::Held(clouds) => clouds.get(frame).map_or(Ok(Vec::new()), Held::values)?,
        })
    }

    /// An empty scan has no points, and is no error.
    pub fn describe_first(&self) -> Result<Description> {
        Ok(match self {
            Self::Folder(..) if self.read(0)?.is_empty() => {
                Description::new(Shape::new(1, 0, 3), Precision::Single)
            }
            Self::Folder(scans, _) => scans.describe_first()?,
            Self::Held(clouds) => {
                let shape = Shape::new(1, self.read(0)?.len() / 3, 3);
                Description::new(shape, clouds.first().ok_or("there are no scans")?.precision())
            }
        })
    }

    pub fn notes(&self) -> &[String] {
        if let Self::Folder(scans, _) = self { scans.notes() } else { &[] }
    }

    pub fn folder(&self) -> Option<&Path> {
        if let Self::Folder(_, path) = self { Some(path) } else { None }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.folder().unwrap_or("scans".as_ref()).display().fmt(f)
    }
}

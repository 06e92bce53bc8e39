//! The file formats, and how a path names one.

use std::fmt;
use std::path::Path;

use super::error::fault;
use super::{Error, Result};
use crate::Shape;

/// A file format. It follows the extension, in any letter case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// One NumPy array.
    Npy,
    /// An archive of NumPy arrays.
    Npz,
    /// The point cache of Blender and 3ds Max.
    Pc2,
    /// Stanford polygon files, one for each frame.
    Ply,
    /// Wavefront files, one for each frame.
    Obj,
    /// The binary format of motion capture.
    C3d,
    /// The marker table of Motion Analysis and OpenSim.
    Trc,
    /// A table with one row for each frame.
    Csv,
}

const EXTENSIONS: [(&str, Format); 8] = [
    ("npy", Format::Npy),
    ("npz", Format::Npz),
    ("pc2", Format::Pc2),
    ("ply", Format::Ply),
    ("obj", Format::Obj),
    ("c3d", Format::C3d),
    ("trc", Format::Trc),
    ("csv", Format::Csv),
];

impl Format {
    /// The format that the extension of `path` names.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        EXTENSIONS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|row| row.1)
    }

    /// Whether frames are read and written a few at a time, in memory that does not grow with
    /// their number. Files of the other formats are held whole.
    pub fn is_windowed(self) -> bool {
        matches!(self, Self::Npy | Self::Pc2 | Self::Ply | Self::Obj)
    }

    pub(super) fn is_mesh(self) -> bool {
        matches!(self, Self::Ply | Self::Obj)
    }

    pub(super) fn extension(self) -> &'static str {
        EXTENSIONS[self as usize].0
    }

    pub(super) fn unknown() -> Error {
        let known = EXTENSIONS.map(|(extension, _)| extension).join(", ");
        fault!(Unsupported, "the extension names no known format ({known})")
    }

    pub(super) fn check_holds(self, shape: Shape) -> Result<()> {
        shape.values()?;
        if shape.dims == 3 || matches!(self, Self::Npy | Self::Npz | Self::Csv) {
            return Ok(());
        }
        Err(fault!(Unsupported, "{self} holds 3D points only; {shape} need NPY, NPZ or CSV"))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.extension().to_ascii_uppercase())
    }
}

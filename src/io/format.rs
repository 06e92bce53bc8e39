//! The file formats, and how a path names one.

use std::fmt;
use std::path::{Path, is_separator};

use super::error::fault;
use super::text::is_any_of;
use super::{Description, Error, Result};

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
    /// A table of text, whatever splits its cells. New files have commas.
    Csv,
    /// The same, with the extension `tsv`, `txt` or `dat`. New files have tabs.
    Tsv,
}

const EXTENSIONS: [(&str, Format); 11] = [
    ("npy", Format::Npy),
    ("npz", Format::Npz),
    ("pc2", Format::Pc2),
    ("ply", Format::Ply),
    ("obj", Format::Obj),
    ("c3d", Format::C3d),
    ("trc", Format::Trc),
    ("csv", Format::Csv),
    ("tsv", Format::Tsv),
    ("txt", Format::Tsv),
    ("dat", Format::Tsv),
];
const HDF5: [&str; 5] = ["h5", "hdf5", "hdf", "slp", "nwb"];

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

    /// Whether the points are named markers or keypoints: C3D and the tables.
    pub fn holds_markers(self) -> bool {
        matches!(self, Self::C3d | Self::Trc | Self::Csv | Self::Tsv)
    }

    pub(super) fn is_mesh(self) -> bool {
        matches!(self, Self::Ply | Self::Obj)
    }

    pub(super) fn extension(self) -> &'static str {
        EXTENSIONS[self as usize].0
    }

    pub(super) fn unknown(path: &Path) -> Error {
        if is_any_of(path.extension().unwrap_or_default().as_encoded_bytes(), &HDF5) {
            return fault!(
                Unsupported,
                "HDF5 needs the Python package: load the file with `movement` or `h5py`, and pass \
                 the result to `pointfill.fill`; or export it as CSV"
            );
        }
        let known = EXTENSIONS.map(|(extension, _)| extension).join(", ");
        fault!(Unsupported, "the extension names no known format ({known})")
    }

    /// Checks that a new file can hold what is described, and that nothing need be made up for it.
    pub(super) fn check_holds(
        self,
        Description { shape, rate, units, .. }: &Description,
        is_new: bool,
    ) -> Result<()> {
        shape.values()?;
        if shape.dims != 3 && !matches!(self, Self::Npy | Self::Npz | Self::Csv | Self::Tsv) {
            return Err(fault!(
                Unsupported,
                "{self} holds 3D points only; {shape} need NPY, NPZ or CSV"
            ));
        }
        let lacking = match (rate, units) {
            _ if !is_new || !matches!(self, Self::C3d | Self::Trc) => return Ok(()),
            (Some(_), Some(_)) => return Ok(()),
            (None, Some(_)) => "a rate: give --rate",
            (Some(_), None) => "units: give --units",
            (None, None) => "a rate and units: give --rate and --units",
        };
        Err(fault!(Unsupported, "{self} must state {lacking}, or complete the `Description`"))
    }
}

/// Whether an output's path is that of a folder, by what exists or by how it is written.
pub(crate) fn names_folder(path: &Path) -> bool {
    path.is_dir() || path.extension().is_none() || path.to_string_lossy().ends_with(is_separator)
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.extension().to_ascii_uppercase())
    }
}

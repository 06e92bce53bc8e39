//! Readers and writers (feature `io`).
//!
//! [`read`] and [`write()`] move bare coordinates. A [`Recording`] also has the labels, rate, units
//! and faces, reads any run of frames, and writes a copy that differs only in the points that
//! changed. Outputs appear whole or not at all.
//!
//! ```
//! use pointfill::{Observations, Solver, io::Recording, solvers::Linear};
//!
//! # let folder = tempfile::tempdir()?;
//! # let [input, output] = ["trial.csv", "filled.csv"].map(|name| folder.path().join(name));
//! std::fs::write(&input, "toe_x;toe_y;note\n1,0;5;start\n;;hidden\n2,0;7;end\n")?;
//!
//! let recording = Recording::open(&input)?;
//! let solution = Linear.solve(&Observations::new(recording.read::<f64>()?)?)?;
//! recording.write(&output, solution.sequence())?;
//!
//! let filled = std::fs::read_to_string(&output)?;
//! assert_eq!(filled, "toe_x;toe_y;note\n1,0;5;start\n1,5;6,0;hidden\n2,0;7;end\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
#![doc = include_str!("../../docs/formats.md")]

mod array;
mod c3d;
pub(crate) mod cold_sort;
mod description;
mod error;
mod format;
mod held;
mod limits;
mod mesh;
mod number;
mod placeholders;
mod recording;
mod source;
mod staged;
mod table;
mod text;
mod timeline;
mod units;
mod writer;

use std::path::Path;

pub use array::Axes;
pub use description::{Description, Label, Precision};
pub use error::{Error, ErrorKind, Place, Result};
pub use format::Format;
#[doc(hidden)]
pub use held::Held;
pub use mesh::Scans;
pub use placeholders::{ZeroCount, Zeros};
pub use recording::{ReadOptions, Recording};
pub use staged::{Staged, check_outputs};
#[doc(hidden)]
pub use table::LEAST_LIKELIHOOD;
pub use writer::{Writer, write_part};
#[cfg(feature = "cli")]
pub(crate) use {format::names_folder, units::spelled as spell_units};

use self::array::{Layout, npy};
use self::error::{fault, in_file};
use self::number::{Kind, Number};
use crate::{Scalar, Sequence};

/// Reads all frames of a file or folder, with NaN for missing points.
///
/// # Errors
/// As [`Recording::open`] and [`Recording::read`].
pub fn read<T: Scalar>(path: impl AsRef<Path>) -> Result<Sequence<T>> {
    Recording::open(path)?.read()
}

/// Writes a new file or folder, in the format that its extension names. C3D and TRC need a rate and
/// units, and so a [`Writer`].
///
/// # Errors
/// As [`Writer::create`] and [`Writer::write`].
pub fn write<T: Scalar>(path: impl AsRef<Path>, sequence: &Sequence<T>) -> Result<()> {
    let description = Description::new(sequence.shape(), Precision::of::<T>());
    let mut writer = Writer::create(path, &description)?;
    writer.write(sequence)?;
    writer.commit()
}

/// Reads the polygons of a mesh of `points` vertices from a PLY, OBJ or NPZ file, or from an NPY
/// array of integers with shape `(faces, corners)`.
///
/// # Errors
/// If the file has no faces, or they are those of a mesh of another size.
pub fn read_faces(path: impl AsRef<Path>, points: usize) -> Result<Vec<Vec<usize>>> {
    fn read(path: &Path, points: usize) -> Result<Vec<Vec<usize>>> {
        let (faces, vertices) = if Format::of(path) == Some(Format::Npy) {
            (npy::open(path)?.faces()?, points)
        } else {
            let Description { faces, shape, .. } = Recording::open(path)?.description().clone();
            (faces, shape.points)
        };
        if faces.is_empty() {
            return Err(fault!(Unsupported, "the file has no faces"));
        }
        if vertices != points {
            return Err(fault!(Mismatch, "the mesh has {vertices} vertices, not {points}"));
        }
        description::check_faces(&faces, points).map(|()| faces)
    }
    in_file(path.as_ref(), || read(path.as_ref(), points))
}

/// Stages `flags`, which has `points` entries for each frame, as an NPY array of booleans.
///
/// # Errors
/// If the flags are not whole frames, and as [`Staged::bytes`].
pub fn stage_mask(path: impl AsRef<Path>, flags: &[bool], points: usize) -> Result<Staged> {
    let path = path.as_ref();
    in_file(path, || {
        if points == 0 || !flags.len().is_multiple_of(points) {
            return Err(fault!(Mismatch, "{} flags are not frames of {points}", flags.len()));
        }
        let mut bytes = npy::header(&Layout::new(
            Number::little(Kind::U8),
            vec![flags.len() / points, points],
        ))?;
        bytes.extend_from_slice(bytemuck::cast_slice(flags));
        Staged::bytes(path, &bytes)
    })
}

//! The reader of each format, behind one type.

use std::ops::Range;
use std::path::Path;

use super::array::{Array, Field, Tracked, View, npy, npz, pc2};
use super::c3d::C3d;
use super::error::fault;
use super::mesh::Folder;
use super::table::{Table, csv, trc};
use super::{Description, Format, ReadOptions, Result};
use crate::Scalar;

/// What is needed to read the coordinates, and to write a copy that differs only in them.
#[derive(Debug)]
pub(super) enum Source {
    Npy(Tracked),
    Npz(npz::Archive),
    Pc2(Tracked, pc2::Timing),
    Folder(Folder),
    C3d(C3d),
    Table(Box<Table>),
}

impl Source {
    pub fn open(
        path: &Path,
        options: &ReadOptions,
        notes: &mut Vec<String>,
    ) -> Result<(Format, Self, Description)> {
        fn wrap<S>(opened: (S, Description), as_source: fn(S) -> Source) -> (Source, Description) {
            (as_source(opened.0), opened.1)
        }
        let axes = options.axes.as_ref();
        let describe = |array: Array| {
            let (view, precision) =
                (View::of(&array.layout, axes)?, array.layout.number.precision());
            Result::<_>::Ok((
                Description::new(view.shape, precision),
                Tracked::new(Field { array, view }),
            ))
        };
        if let Some(held) = options.held(path) {
            let (description, tracked) = describe(held.array.clone())?;
            return Ok((Format::Npy, Self::Npy(tracked), held.describe(description)));
        }
        let format = match path.metadata()?.is_dir() {
            true => Folder::format_in(path)?,
            false => Format::of(path).ok_or_else(|| Format::unknown(path))?,
        };
        if axes.is_some() && !matches!(format, Format::Npy | Format::Npz) {
            return Err(fault!(
                Mismatch,
                "axes can be stated only for NPY and NPZ, and this is {format}"
            ));
        }
        let (source, description) = match format {
            Format::Npy => {
                let (description, tracked) = describe(npy::open(path)?)?;
                (Self::Npy(tracked), description)
            }
            Format::Pc2 => {
                let (array, timing) = pc2::open(path)?;
                let (description, tracked) = describe(array)?;
                (
                    Self::Pc2(tracked, timing),
                    Description { first_frame: Some(timing.start as i32), ..description },
                )
            }
            Format::Npz => wrap(npz::Archive::open(path, options, notes)?, Self::Npz),
            Format::Ply | Format::Obj => wrap(Folder::open(path, format, notes)?, Self::Folder),
            Format::C3d => wrap(C3d::open(path, options.all_points, notes)?, Self::C3d),
            Format::Trc => wrap(trc::open(path, notes)?, |it| Self::Table(it.into())),
            Format::Csv | Format::Tsv => {
                wrap(csv::open(path, options.all_points, notes)?, |it| Self::Table(it.into()))
            }
        };
        Ok((format, source, description))
    }

    pub fn tracked(&self) -> Option<&Tracked> {
        match self {
            Self::Npy(tracked)
            | Self::Pc2(tracked, _)
            | Self::Npz(npz::Archive { tracked, .. }) => Some(tracked),
            _ => None,
        }
    }

    /// Sets the least of the file's own confidences that counts as seen.
    pub fn set_least(&mut self, least: f32) -> Result<()> {
        match (self.tracked().and_then(Tracked::graded), self) {
            (Some(graded), Self::Npy(tracked) | Self::Npz(npz::Archive { tracked, .. })) => {
                tracked.ratings[graded].least = least
            }
            (_, Self::Table(table)) if table.has_confidences() => table.set_least(least),
            _ => {
                return Err(fault!(
                    Mismatch,
                    "a least confidence was given, but there are no confidences"
                ));
            }
        }
        Ok(())
    }

    pub fn read<T: Scalar>(&self, frames: Range<usize>) -> Result<Vec<T>> {
        match self {
            Self::Npy(tracked)
            | Self::Pc2(tracked, _)
            | Self::Npz(npz::Archive { tracked, .. }) => tracked.read(frames),
            Self::Folder(folder) => folder.read(frames),
            Self::C3d(file) => file.read(frames),
            Self::Table(table) => table.read(frames),
        }
    }
}

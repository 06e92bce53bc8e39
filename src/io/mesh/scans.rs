//! Folders of raw scans, whose frames have any number of points in any order.

use std::path::{Path, PathBuf};

use super::names::Numbering;
use super::obj::Obj;
use super::ply::Ply;
use super::{Folder, frames_in};
use crate::io::error::{fault, in_file};
use crate::io::{Description, Format, Precision, Result, limits};
use crate::{Scalar, Shape};

/// A folder of PLY or OBJ scans, for a [`Tracker`](crate::tracking::Tracker). Their ids, faces and
/// normals are not read. An empty file and a skipped file number are empty frames.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// std::fs::write(folder.path().join("1.obj"), "v 1 2 3\nv 4 5 6\n")?;
/// std::fs::write(folder.path().join("2.obj"), "v 7 8 9\n")?;
/// let scans = pointfill::io::Scans::open(folder.path())?;
/// assert_eq!((scans.frames(), scans.read::<f32>(1)?), (2, vec![7.0, 8.0, 9.0]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Scans {
    format: Format,
    files: Vec<PathBuf>,
    /// The frame of each file.
    frames: Vec<usize>,
    notes: Vec<String>,
}

impl Scans {
    /// Lists the files, and reads none yet.
    ///
    /// # Errors
    /// If `folder` is none, or has no frames or both kinds.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        in_file(folder.as_ref(), || Self::list(folder.as_ref()))
    }

    fn list(folder: &Path) -> Result<Self> {
        /// The points that a scan is taken to have, since none has been read yet.
        const POINTS: usize = 1 << 12;
        if !folder.metadata()?.is_dir() {
            return Err(fault!(
                Unsupported,
                "scans are a folder of PLY or OBJ files, one for each frame"
            ));
        }
        let (format, files) = (Folder::format_in(folder)?, frames_in(folder)?);
        let timeline = Numbering::of(&files).timeline;
        limits::check_density(
            Shape::new(timeline.len(), POINTS, 3),
            (files.len() * POINTS) as u64,
        )?;
        // Tracking goes on across a jump, so only skipped frames are worth a note.
        let notes =
            timeline.notes("file numbers").take((timeline.len() > files.len()).into()).collect();
        Ok(Self { format, files, frames: timeline.frames, notes })
    }

    /// The number of frames.
    pub fn frames(&self) -> usize {
        self.frames.last().map_or(0, |last| last + 1)
    }

    /// What a user should be told about how the folder was understood.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The `x, y, z` triples of one frame.
    ///
    /// # Errors
    /// If its file is damaged.
    pub fn read<T: Scalar>(&self, frame: usize) -> Result<Vec<T>> {
        let Ok(place) = self.frames.binary_search(&frame) else { return Ok(Vec::new()) };
        let file = &self.files[place];
        let positions = in_file(file, || match self.format {
            _ if file.metadata()?.len() == 0 => Ok(Vec::new()),
            Format::Ply => Ok(Ply::read(file)?.positions),
            _ => Ok(Obj::read(file)?.positions),
        })?;
        Ok(positions.as_flattened().iter().map(|&it| T::of(it)).collect())
    }

    /// The first frame as one that stands for all: its points, precision, faces and colours.
    ///
    /// # Errors
    /// If its file is damaged or empty.
    pub fn describe_first(&self) -> Result<Description> {
        let mut description = Description::new(Shape::new(self.frames(), 0, 3), Precision::Single);
        in_file(&self.files[0], || match self.format {
            Format::Ply => Ply::read(&self.files[0])?.describe(&mut description),
            _ => Obj::read(&self.files[0])?.describe(&mut description),
        })?;
        Ok(description)
    }
}

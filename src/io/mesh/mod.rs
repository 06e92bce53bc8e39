//! Folders of PLY or OBJ files, one for each frame. A lone file is a sequence of one frame.

mod frames;
mod obj;
mod ply;
mod ply_body;
mod ply_header;
mod roster;

use std::cmp::Ordering;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub(super) use self::frames::FrameWriter;
use self::obj::Obj;
use self::ply::Ply;
use self::roster::Roster;
use super::error::{fault, in_file};
use super::{Description, Format, Precision, Result, limits};
use crate::{Scalar, Shape};

#[derive(Debug)]
pub(super) struct Folder {
    format: Format,
    files: Vec<PathBuf>,
    points: usize,
    /// The number of faces in the first OBJ frame.
    faces: usize,
    /// Present if the vertices carry ids.
    roster: Option<Roster>,
    has_materials: bool,
}

/// The PLY and OBJ files of a folder that are not hidden, in natural order.
pub(super) fn frames_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let (path, hidden) = (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b"."));
        if !hidden && Format::of(&path).is_some_and(Format::is_mesh) && !path.is_dir() {
            files.push(path);
        }
    }
    files.sort_by_cached_key(|path| (natural_key(path), path.clone()));
    Ok(files)
}

/// Sorts runs of digits by value, whatever their padding, and letters whatever their case.
fn natural_key(path: &Path) -> Vec<(usize, Vec<u8>)> {
    let name = path.file_stem().unwrap_or_default().as_encoded_bytes();
    let key = |run: &[u8]| match run[0].is_ascii_digit() {
        true => {
            let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
            (digits.len(), digits.to_vec())
        }
        false => (usize::MAX, run.to_ascii_lowercase()),
    };
    name.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(key).collect()
}

impl Folder {
    pub fn format_in(folder: &Path) -> Result<Format> {
        let mut formats = frames_in(folder)?.into_iter().filter_map(|path| Format::of(&path));
        match formats.next() {
            Some(first) if formats.all(|format| format == first) => Ok(first),
            Some(_) => Err(fault!(Mismatch, "the folder holds both PLY and OBJ files")),
            None => Err(fault!(Unsupported, "the folder holds no PLY or OBJ files")),
        }
    }

    pub fn open(path: &Path, format: Format) -> Result<(Self, Description)> {
        let files = if path.is_dir() { frames_in(path)? } else { vec![path.to_owned()] };
        let first = files.first().ok_or_else(|| fault!(Unsupported, "the folder is empty"))?;
        let mut description = Description::new(Shape::new(files.len(), 0, 3), Precision::Single);
        let (has_ids, has_materials) = in_file(first, || {
            Ok(if format == Format::Ply {
                let ply = Ply::read(first)?;
                ply.describe(&mut description)?;
                (ply.has_distinct_ids(), ply.header.has_texture)
            } else {
                let obj = Obj::read(first)?;
                obj.describe(&mut description)?;
                (false, obj.has_materials)
            })
        })?;
        let roster = has_ids.then(|| Roster::gather(&files, &mut description)).transpose()?;
        let (points, faces) = (description.shape.points, description.faces.len());
        if points == 0 {
            return in_file(first, || Err(fault!(Unsupported, "the file has no vertices")));
        }
        description.shape.values()?;
        Ok((Self { format, files, points, faces, roster, has_materials }, description))
    }

    pub fn read<T: Scalar>(&self, frames: Range<usize>) -> Result<Vec<T>> {
        let mut values = limits::zeros(frames.len() * self.points * 3)?;
        let work = values.par_chunks_mut(self.points * 3).zip(&self.files[frames]);
        first_error(work.map(|(frame, file)| {
            let positions = in_file(file, || self.positions(file))?;
            frame.iter_mut().zip(positions.as_flattened()).for_each(|(to, &x)| *to = T::of(x));
            Ok(())
        }))?;
        Ok(values)
    }

    fn positions(&self, file: &Path) -> Result<Vec<[f64; 3]>> {
        match (&self.roster, self.format) {
            (Some(roster), _) => roster.positions(&Ply::read(file)?),
            (None, Format::Ply) => Ok(self.ply(file)?.positions),
            (None, _) => Ok(self.obj(file)?.positions),
        }
    }

    /// The content of `frame`'s file with its points at `positions`.
    fn edit(&self, frame: usize, positions: &[[f64; 3]], precision: Precision) -> Result<Vec<u8>> {
        let file = &self.files[frame];
        in_file(file, || match (&self.roster, self.format) {
            (Some(roster), _) => roster.edit(&Ply::read(file)?, positions),
            (None, Format::Ply) => self.ply(file)?.edit(positions),
            (None, _) => Ok(self.obj(file)?.edit(positions, precision)),
        })
    }

    fn ply(&self, file: &Path) -> Result<Ply> {
        let ply = Ply::read(file)?;
        self.check_size(ply.positions.len()).map(|()| ply)
    }

    fn obj(&self, file: &Path) -> Result<Obj> {
        let obj = Obj::read(file)?;
        // OBJ has no header, so only the other frames can tell that one is cut short.
        let sizes = (obj.positions.len(), obj.face_count).cmp(&(self.points, self.faces));
        if sizes == Ordering::Less && obj.text.ends_abruptly() {
            return Err(fault!(Truncated, "the file stops in mid-line, short of the first frame")
                .at(obj.text.place(obj.text.bytes.len())));
        }
        self.check_size(obj.positions.len()).map(|()| obj)
    }

    fn check_size(&self, vertices: usize) -> Result<()> {
        if vertices == self.points {
            return Ok(());
        }
        Err(fault!(
            Mismatch,
            "it has {vertices} vertices and {} has {}, but point correspondence is needed: the \
             same vertices in every frame, or PLY vertices with a distinct \"id\" property",
            self.files[0].file_name().unwrap_or_default().display(),
            self.points
        ))
    }
}

/// The error of the earliest frame, whichever thread meets one first.
fn first_error(results: impl IndexedParallelIterator<Item = Result<()>>) -> Result<()> {
    results.find_first(Result::is_err).unwrap_or(Ok(()))
}

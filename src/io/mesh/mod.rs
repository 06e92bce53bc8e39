//! Folders of PLY or OBJ files, one for each frame. A lone file is a sequence of one frame.

mod frames;
mod materials;
mod names;
mod obj;
mod ply;
mod ply_body;
mod ply_header;
mod roster;
mod scans;

use std::cmp::Ordering;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub(super) use self::frames::FrameWriter;
use self::names::Numbering;
pub(super) use self::names::frames_in;
use self::obj::Obj;
use self::ply::Ply;
use self::roster::Roster;
pub use self::scans::Scans;
use super::error::{fault, in_file};
use super::{Description, Format, Precision, Result, limits};
use crate::geometry::rigid::squared_distance;
use crate::linalg::statistics::median;
use crate::{Scalar, Shape};

#[derive(Debug)]
pub(super) struct Folder {
    format: Format,
    files: Vec<PathBuf>,
    numbering: Numbering,
    points: usize,
    /// The number of faces in the first OBJ frame.
    faces: usize,
    /// Present if the vertices carry ids.
    roster: Option<Roster>,
    has_materials: bool,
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

    pub fn open(
        path: &Path,
        format: Format,
        notes: &mut Vec<String>,
    ) -> Result<(Self, Description)> {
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
        let numbering = Numbering::of(&files);
        description.shape.frames = numbering.timeline.len();
        description.cuts.clone_from(&numbering.timeline.cuts);
        limits::check_density(description.shape, (files.len() * points) as u64)?;
        notes.extend(numbering.timeline.notes("file numbers"));
        let folder = Self { format, files, numbering, points, faces, roster, has_materials };
        if folder.is_unordered() {
            notes.push("the points seem to be in another order in each frame; for raw scans, use `pointfill track`".into());
        }
        Ok((folder, description))
    }

    /// Whether the distances within a bare cloud change wholly in its first step.
    fn is_unordered(&self) -> bool {
        const COMPARED: usize = 256;
        let ([first, second, ..], 0, None, COMPARED..) =
            (&self.files[..], self.faces, &self.roster, self.points)
        else {
            return false;
        };
        let (Ok(first), Ok(second)) =
            rayon::join(|| self.positions(first), || self.positions(second))
        else {
            return false;
        };
        let pairs = (0..self.points)
            .step_by(self.points / COMPARED)
            .map(|it| [it, (it + self.points / 3) % self.points]);
        let lengths = pairs.map(|[a, b]| {
            [&first, &second].map(|cloud| squared_distance(cloud[a], cloud[b]).sqrt())
        });
        median(lengths.map(|[a, b]| (a - b).abs() / (a + b)).filter(|it| it.is_finite()))
            .is_some_and(|change| change > 0.15)
    }

    pub fn read<T: Scalar>(&self, frames: Range<usize>) -> Result<Vec<T>> {
        let mut values = limits::zeros(frames.len() * self.points * 3)?;
        let work = values.par_chunks_mut(self.points * 3).zip(frames);
        first_error(work.map(|(frame, index)| {
            let Ok(file) = self.file(index) else {
                frame.fill(T::nan());
                return Ok(());
            };
            let positions = in_file(file, || self.positions(file))?;
            frame.iter_mut().zip(positions.as_flattened()).for_each(|(to, &x)| *to = T::of(x));
            Ok(())
        }))?;
        Ok(values)
    }

    /// The file of `frame`, or else the last one before it.
    fn file(&self, frame: usize) -> Result<&Path, &Path> {
        let place = self.numbering.timeline.frames.binary_search(&frame);
        place.map(|it| &*self.files[it]).map_err(|next| &*self.files[next - 1])
    }

    /// The name that the file of `frame` has or would have.
    fn name(&self, frame: usize) -> PathBuf {
        match self.file(frame) {
            Ok(file) => file.file_name().unwrap_or_default().into(),
            Err(before) => self.numbering.name(frame, before),
        }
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
        let (Ok(file) | Err(file)) = self.file(frame);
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
             same vertices in every frame, or PLY vertices with a distinct \"id\" property. \
             For raw scans, use `pointfill track`",
            self.files[0].file_name().unwrap_or_default().display(),
            self.points
        ))
    }
}

/// Colours on the smallest scale that holds them: up to 1 if they `may_be_shares`, 255, or 65535.
fn to_bytes(colours: &[[f64; 3]], may_be_shares: bool) -> Vec<[u8; 3]> {
    let brightest = colours.as_flattened().iter().copied().fold(0.0, f64::max);
    // Shares overshoot a little after filtering.
    let scale = match brightest {
        ..1.5 if may_be_shares => 255.0,
        ..256.0 => 1.0,
        _ => 255.0 / 65535.0,
    };
    colours.iter().map(|colour| colour.map(|it| (it * scale).round() as u8)).collect()
}

/// The error of the earliest frame, whichever thread meets one first.
fn first_error(results: impl IndexedParallelIterator<Item = Result<()>>) -> Result<()> {
    results.find_first(Result::is_err).unwrap_or(Ok(()))
}

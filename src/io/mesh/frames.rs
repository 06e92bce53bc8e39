//! Writes frames as PLY or OBJ files, side by side.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Folder, first_error, frames_in, materials, obj, ply};
use crate::io::description::is_missing;
use crate::io::error::fault;
use crate::io::staged::check_replaceable;
use crate::io::{Description, Format, Result, Staged};
use crate::{Scalar, Sequence};

#[derive(Debug)]
pub(in crate::io) struct FrameWriter<'a> {
    format: Format,
    description: &'a Description,
    /// The frames to copy, with their names.
    source: Option<&'a Folder>,
    /// The staged folder, or the staged file of a lone frame.
    place: PathBuf,
    in_folder: bool,
    /// What precedes and what follows the vertices of every new file.
    surround: [Vec<u8>; 2],
}

impl<'a> FrameWriter<'a> {
    pub fn start(
        path: &Path,
        in_folder: bool,
        format: Format,
        description: &'a Description,
        source: Option<&'a Folder>,
    ) -> Result<(Staged, Self)> {
        let surround = match (source, format) {
            (Some(_), _) => Default::default(),
            (None, Format::Ply) => ply::surround(description)?,
            (None, _) => [Vec::new(), obj::face_lines(&description.faces)],
        };
        let staged = if in_folder { Staged::folder(path)? } else { Staged::file(path)? };
        let place = staged.path().to_owned();
        let writer = Self { format, description, source, place, in_folder, surround };
        if path.is_dir() {
            writer.check_existing(path)?;
        }
        Ok((staged, writer))
    }

    /// Frames that we would not replace are not ours to delete, yet would be read with ours.
    fn check_existing(&self, folder: &Path) -> Result<()> {
        let names = (0..self.description.shape.frames).map(|frame| folder.join(self.name(frame)));
        let ours: Vec<_> = names.collect();
        ours.iter().try_for_each(|path| check_replaceable(path))?;
        let ours: HashSet<_> = ours.into_iter().collect();
        match frames_in(folder)?.iter().find(|path| !ours.contains(*path)) {
            Some(other) => Err(fault!(
                Overwrite,
                "the folder holds {}, which would mix with the new frames; choose another folder",
                other.file_name().unwrap_or_default().display()
            )),
            None => Ok(()),
        }
    }

    fn name(&self, frame: usize) -> PathBuf {
        let digits = self.description.shape.frames.to_string().len().max(4);
        match self.source {
            Some(folder) => folder.name(frame),
            None => format!("frame_{frame:0digits$}.{}", self.format.extension()).into(),
        }
    }

    pub fn write<T: Scalar>(&self, first: usize, frames: &Sequence<T>) -> Result<()> {
        self.write_frames(first, frames.shape().frames, &|index| {
            frames.frame(index).as_chunks::<3>().0.iter().map(|it| it.map(T::as_f64)).collect()
        })
    }

    fn write_frames(
        &self,
        first: usize,
        count: usize,
        positions: &(dyn Fn(usize) -> Vec<[f64; 3]> + Sync),
    ) -> Result<()> {
        first_error(
            (0..count).into_par_iter().map(|it| self.write_frame(first + it, &positions(it))),
        )
    }

    fn write_frame(&self, frame: usize, positions: &[[f64; 3]]) -> Result<()> {
        let content = match self.source {
            Some(folder)
                if folder.file(frame).is_err() && positions.iter().all(|it| is_missing(it)) =>
            {
                return Ok(());
            }
            Some(folder) => folder.edit(frame, positions, self.description.precision)?,
            None => {
                let mut content = self.surround[0].clone();
                match self.format {
                    Format::Ply => ply::append_vertices(self.description, positions, &mut content)?,
                    _ => obj::append_vertices(self.description, positions, &mut content),
                }
                content.extend_from_slice(&self.surround[1]);
                content
            }
        };
        let path = if self.in_folder { &self.place.join(self.name(frame)) } else { &self.place };
        Ok(fs::write(path, content)?)
    }

    /// Brings along the frames' materials and textures, unless `target` has them.
    pub fn copy_materials(&self, target: &Path) -> Result<()> {
        let textured = self.source.filter(|folder| folder.has_materials && self.in_folder);
        let Some(files) = textured.map(|folder| &folder.files) else { return Ok(()) };
        let from = files[0].with_file_name(".");
        for name in materials::of(files, &from)?.iter().filter(|it| !target.join(it).exists()) {
            name.parent().map(|folder| fs::create_dir_all(self.place.join(folder))).transpose()?;
            fs::copy(from.join(name), self.place.join(name))?;
        }
        Ok(())
    }
}

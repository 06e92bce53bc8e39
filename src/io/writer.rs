//! An output, written a run of frames at a time.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::array::{Layout, Tracked, View, npy, npz, pc2};
use super::error::{fault, in_file};
use super::format::names_folder;
use super::mesh::FrameWriter;
use super::number::Number;
use super::source::Source;
use super::table::{csv, trc};
use super::{Description, Format, Recording, Result, Staged, c3d, check_outputs, limits};
use crate::scalar::precompiled;
use crate::{Scalar, Sequence, Shape};

/// Takes the frames of a sequence in order, and makes the output appear when all have come.
/// Dropping it before [`commit`](Self::commit) leaves nothing behind.
///
/// The format follows the extension. PLY and OBJ frames go into a folder of that name, unless there
/// is only one. A path with no extension, or that of a folder, gets PLY frames, or OBJ frames if
/// the input had those.
///
/// ```
/// use pointfill::io::{Description, Precision, Recording, Writer};
/// use pointfill::{Sequence, Shape};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("cache.pc2");
/// let description = Description::new(Shape::new(100, 2, 3), Precision::Single);
/// let mut writer = Writer::create(&path, &description)?;
/// for frame in 1..=100 {
///     writer.write(&Sequence::new(vec![frame as f32; 6], Shape::new(1, 2, 3))?)?;
/// }
/// writer.commit()?;
/// assert_eq!(Recording::open(&path)?.read_frames::<f32>(41..42)?.values(), [42.0; 6]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "the output is removed unless it is committed"]
pub struct Writer<'a> {
    path: PathBuf,
    format: Format,
    description: &'a Description,
    /// The input, if it has the output's format.
    original: Option<&'a Recording>,
    sink: Sink<'a>,
    frames_written: usize,
    staged: Staged,
}

#[derive(Debug)]
enum Sink<'a> {
    Block(Layout),
    /// A copy of an array with axes of its own, after a header of this length.
    Rearranged(&'a Tracked, u64),
    Frames(FrameWriter<'a>),
    /// For the formats that are encoded whole.
    Memory(Vec<f64>),
}

impl Recording {
    /// Writes `sequence` as a copy of this recording: see [`Writer::like`].
    ///
    /// # Errors
    /// As [`Writer::like`] and [`Writer::write`].
    pub fn write<T: Scalar>(&self, path: impl AsRef<Path>, sequence: &Sequence<T>) -> Result<()> {
        let mut writer = Writer::like(path, self)?;
        writer.write(sequence)?;
        writer.commit()
    }

    fn check_output(&self, output: &Path) -> Result<()> {
        let inputs =
            [&self.path].into_iter().chain(&self.options.mask).chain(&self.options.confidence);
        check_outputs(&Vec::from_iter(inputs.map(PathBuf::as_path)), &[output])
    }
}

impl<'a> Writer<'a> {
    /// Starts a new file or folder.
    ///
    /// # Errors
    /// If the format is unknown or cannot hold the sequence, the place cannot be written, or the
    /// folder holds other frames, which would mix with the new ones.
    pub fn create(path: impl AsRef<Path>, description: &'a Description) -> Result<Self> {
        in_file(path.as_ref(), || Self::start(path.as_ref(), description, None))
    }

    /// Starts a copy of `recording` with other coordinates. In the recording's own format all else
    /// is kept, and so are the points that did not change. In another, its [`Description`] is.
    ///
    /// # Errors
    /// As [`create`](Self::create), and if the output would replace the recording, its mask or its confidences.
    pub fn like(path: impl AsRef<Path>, recording: &'a Recording) -> Result<Self> {
        recording.check_output(path.as_ref())?;
        in_file(path.as_ref(), || {
            Self::start(path.as_ref(), recording.description(), Some(recording))
        })
    }

    fn start(
        path: &Path,
        description: &'a Description,
        like: Option<&'a Recording>,
    ) -> Result<Self> {
        let (input, shape) = (like.map(Recording::format), description.shape);
        let is_folder = names_folder(path);
        let format = match Format::of(path) {
            Some(format) if format.is_mesh() || !is_folder => format,
            None if is_folder => input.filter(|it| it.is_mesh()).unwrap_or(Format::Ply),
            None => return Err(Format::unknown(path)),
            Some(format) => {
                return Err(fault!(Overwrite, "this is a folder, and {format} is a file"));
            }
        };
        let original = like.filter(|_| input == Some(format));
        format.check_holds(description, original.is_none())?;
        description.check()?;
        let source = original.map(|recording| &recording.source);
        let (staged, sink) = if format.is_mesh() {
            let folder =
                if let Some(Source::Folder(folder)) = source { Some(folder) } else { None };
            let in_folder = is_folder || shape.frames > 1;
            let (staged, frames) =
                FrameWriter::start(path, in_folder, format, description, folder)?;
            (staged, Sink::Frames(frames))
        } else if let Some(Source::Npy(tracked)) = source
            && !tracked.positions.view.is_natural()
        {
            let header = npy::header(&tracked.positions.array.layout)?;
            (Staged::bytes(path, &header)?, Sink::Rearranged(tracked, header.len() as u64))
        } else if format.is_windowed() {
            let (header, layout) = block(format, description, source)?;
            (Staged::bytes(path, &header)?, Sink::Block(layout))
        } else {
            if format == Format::C3d && source.is_none() {
                c3d::header(description)?;
            }
            (Staged::file(path)?, Sink::Memory(limits::reserve(shape.values()?)?))
        };
        let path = path.to_owned();
        Ok(Self { path, format, description, original, sink, frames_written: 0, staged })
    }

    /// The format that the path chose.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The hidden file or folder that is being written: see [`Staged::path`].
    pub fn staging_path(&self) -> &Path {
        self.staged.path()
    }

    /// Appends `frames`. Points with a NaN are written as missing, in the format's own way.
    ///
    /// # Errors
    /// If the frames do not fit the description, a value does not fit the format, or the disk is
    /// full.
    pub fn write<T: Scalar>(&mut self, frames: &Sequence<T>) -> Result<()> {
        let writer = self;
        precompiled!(T, |writer: &mut Writer<'_>, frames: &Sequence<T>| -> Result<()> {
            in_file(&writer.path, || {
                let first = writer.frames_written;
                let skipped = values_before(first, frames.shape(), writer.description.shape)?;
                if !matches!(writer.sink, Sink::Block(_))
                    && let Some((frame, point)) = frames.as_ref().find(T::is_infinite, |_, _| true)
                {
                    return Err(crate::Error::Infinite { frame: first + frame, point }.into());
                }
                match &mut writer.sink {
                    Sink::Block(layout) => {
                        layout.write(&mut writer.staged.open()?, skipped, frames.values())?
                    }
                    Sink::Rearranged(tracked, offset) => tracked.write(
                        &mut writer.staged.open()?,
                        *offset,
                        first,
                        frames.cast().values(),
                    )?,
                    Sink::Frames(writer) => writer.write(first, frames)?,
                    Sink::Memory(values) => {
                        values.extend(frames.values().iter().map(|x| x.as_f64()))
                    }
                }
                writer.frames_written += frames.shape().frames;
                Ok(())
            })
        })
    }

    /// Hands the writing of an NPY or PC2 file over to [`write_part`], which any process may call
    /// with the returned path. The caller must see that every frame is written before it commits.
    ///
    /// # Errors
    /// If the format is another.
    pub fn share(&mut self) -> Result<&Path> {
        in_file(&self.path, || {
            let Sink::Block(layout) = &self.sink else { return Err(not_shareable()) };
            Ok(self.staged.open()?.set_len(layout.position(self.description.shape.values()?))?)
        })?;
        self.frames_written = self.description.shape.frames;
        Ok(self.staged.path())
    }

    /// Completes the output but leaves it hidden, so that several can be committed together.
    ///
    /// # Errors
    /// If frames are lacking, and as [`write`](Self::write).
    pub fn finish(self) -> Result<Staged> {
        in_file(&self.path, || {
            let (written, frames) = (self.frames_written, self.description.shape.frames);
            if written < frames {
                return Err(fault!(Mismatch, "only {written} of {frames} frames were written"));
            }
            match &self.sink {
                Sink::Block(_) | Sink::Rearranged(..) => Ok(()),
                Sink::Frames(writer) => writer.copy_materials(&self.path),
                Sink::Memory(values) => self.encode(values, &mut self.staged.open()?),
            }
        })?;
        Ok(self.staged)
    }

    /// Completes the output and moves it into place.
    ///
    /// # Errors
    /// As [`finish`](Self::finish) and [`Staged::commit`].
    pub fn commit(self) -> Result<()> {
        self.finish()?.commit()
    }

    fn encode(&self, values: &[f64], file: &mut File) -> Result<()> {
        let verdict = self.original.and_then(|it| it.verdict.get());
        let bytes = match (self.original.map(|it| &it.source), self.format) {
            (Some(Source::Npz(archive)), _) => return archive.edit(values, file),
            (Some(Source::C3d(original)), _) => original.edit(values)?,
            (Some(Source::Table(table)), _) => table.edit(values, verdict),
            (_, Format::Npz) => return npz::create(self.description, values, file),
            (_, Format::C3d) => c3d::create(self.description, values)?,
            (_, Format::Trc) => trc::create(&self.path, self.description, values),
            (_, Format::Tsv) => csv::create(self.description, b'\t', values),
            _ => csv::create(self.description, b',', values),
        };
        Ok(file.write_all(&bytes)?)
    }
}

/// Writes `frames`, from frame `first` on, into the file that [`Writer::share`] named, and waits
/// until they are on the disk. Processes may write different frames at the same time.
///
/// # Errors
/// If the frames do not fit the file, or it cannot be written.
pub fn write_part<T: Scalar>(shared: &Path, first: usize, frames: &Sequence<T>) -> Result<()> {
    precompiled!(T, |shared: &Path, first: usize, frames: &Sequence<T>| -> Result<()> {
        in_file(shared, || {
            let layout = match Format::of(shared) {
                Some(Format::Npy) => npy::open(shared)?.layout,
                Some(Format::Pc2) => pc2::open(shared)?.0.layout,
                _ => return Err(not_shareable()),
            };
            if layout.fortran {
                return Err(not_shareable());
            }
            let skipped = values_before(first, frames.shape(), View::of(&layout, None)?.shape)?;
            let mut file = File::options().write(true).open(shared)?;
            layout.write(&mut file, skipped, frames.values())?;
            Ok(file.sync_data()?)
        })
    })
}

fn not_shareable() -> super::Error {
    fault!(
        Unsupported,
        "several processes can write only to a PC2 file, or an NPY file with the usual axes"
    )
}

/// The header and layout of an NPY or PC2 file.
fn block(format: Format, of: &Description, source: Option<&Source>) -> Result<(Vec<u8>, Layout)> {
    if format == Format::Pc2 {
        let timing = match source {
            Some(Source::Pc2(_, timing)) => *timing,
            _ => pc2::Timing { start: of.first_frame.unwrap_or(0) as f32, step: 1.0 },
        };
        return Ok((pc2::header(of.shape, timing), pc2::layout(of.shape)));
    }
    let axes = match source {
        Some(Source::Npy(tracked)) => tracked.positions.array.layout.axes.clone(),
        _ => npy::axes(of.shape),
    };
    let layout = Layout::new(Number::float(of.precision), axes);
    let header = npy::header(&layout)?;
    let offset = header.len() as u64;
    Ok((header, Layout { offset, ..layout }))
}

/// The number of values before frame `first` of `whole`, if `part` fits in from there.
fn values_before(first: usize, part: Shape, whole: Shape) -> Result<usize> {
    let alike = Shape { frames: whole.frames, ..part } == whole;
    if alike && first.saturating_add(part.frames) <= whole.frames {
        return Ok(first * whole.points * whole.dims);
    }
    Err(fault!(Mismatch, "{part} from frame {first} on do not fit in {whole}"))
}

//! An input, opened.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::array::{Array, Confidences, Mask, npy, npz, pc2};
use super::c3d::C3d;
use super::error::{fault, in_file};
use super::mesh::Folder;
use super::table::{Table, csv, trc};
use super::zeros::{Survey, Verdict, has_zeros};
use super::{Description, Format, Result, ZeroCount, Zeros};
use crate::scalar::precompiled;
use crate::{Scalar, Sequence, Shape};

/// How to interpret an input.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// An NPY array of shape `(frames, points)` that is true, or above 0.5, where a point was seen.
    pub mask: Option<PathBuf>,
    /// An NPY array of shape `(frames, points)` with a tracker's confidences. A point with 0 is missing.
    pub confidence: Option<PathBuf>,
    /// Points with a lower confidence are missing too.
    pub min_confidence: Option<f32>,
    /// The meaning of points at exactly the origin.
    pub zeros: Zeros,
    /// The member of an NPZ archive that holds the positions.
    pub member: Option<String>,
    /// Frames per second, for a file that does not say.
    pub rate: Option<f64>,
    /// The unit of length, for a file that does not say.
    pub units: Option<String>,
    /// Whether the angles, forces and the like that a C3D file stores as points count as points.
    pub all_points: bool,
}

/// A file, or a folder of frames, from which any run of frames can be read. Missing points come
/// out as NaN, whatever the format's convention.
///
/// Opening a [windowed](Format::is_windowed) format loads no more than a frame for each thread.
#[derive(Debug)]
pub struct Recording {
    pub(super) path: PathBuf,
    pub(super) options: ReadOptions,
    pub(super) source: Source,
    format: Format,
    description: Description,
    notes: Vec<String>,
    mask: Option<Mask>,
    confidences: Option<Confidences>,
    verdict: OnceLock<Verdict>,
}

/// What is needed to read the coordinates, and to write a copy that differs only in them.
#[derive(Debug)]
pub(super) enum Source {
    Npy(Array),
    Npz(npz::Archive),
    Pc2(Array, pc2::Timing),
    Folder(Folder),
    C3d(C3d),
    Table(Table),
}

impl Recording {
    /// Opens a file by its extension, or a folder of PLY or OBJ frames.
    ///
    /// # Errors
    /// If it cannot be read, is damaged, or holds no point sequence.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, ReadOptions::default())
    }

    /// Opens `path` with a mask or other options.
    ///
    /// # Errors
    /// As [`open`](Self::open), and if the mask or the confidences do not fit.
    pub fn open_with(path: impl AsRef<Path>, options: ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        in_file(path, || {
            let mut notes = Vec::new();
            let (format, source, mut description) = Source::open(path, &options, &mut notes)?;
            description.rate = description.rate.or(options.rate);
            description.units = description.units.or(options.units.clone());
            description.check()?;
            let open_mask =
                |path| in_file(path, || Mask::new(npy::open(path)?, description.shape, false));
            let mask = options.mask.as_deref().map(open_mask).transpose()?;
            let open_confidences =
                |path| in_file(path, || Confidences::new(npy::open(path)?, description.shape));
            let confidences = options.confidence.as_deref().map(open_confidences).transpose()?;
            if confidences.is_none() && options.min_confidence.is_some() {
                return Err(fault!(
                    Mismatch,
                    "a least confidence was given, but there are no confidences"
                ));
            }
            let (path, verdict) = (path.to_owned(), OnceLock::new());
            Ok(Self {
                path,
                options,
                source,
                format,
                description,
                notes,
                mask,
                confidences,
                verdict,
            })
        })
    }

    /// The format of the file, or of the folder's frames.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Shape, precision, labels, rate, units and faces.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// What a user should be told about how the file was understood, one sentence each.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// How exact zeros were read. The counts are 0 until a frame that has one is read.
    pub fn zeros(&self) -> ZeroCount {
        self.verdict.get().map(|verdict| verdict.count).unwrap_or_default()
    }

    /// All frames.
    ///
    /// # Errors
    /// If a frame is damaged or does not fit the others, or memory runs out.
    pub fn read<T: Scalar>(&self) -> Result<Sequence<T>> {
        self.read_frames(0..self.description.shape.frames)
    }

    /// A run of frames, with the values that [`read`](Self::read) gives them. The first exact zero
    /// that turns up costs one pass over the file, a window at a time, to tell what it means.
    ///
    /// # Errors
    /// As [`read`](Self::read), and if `frames` is empty or reaches past the end.
    pub fn read_frames<T: Scalar>(&self, frames: Range<usize>) -> Result<Sequence<T>> {
        let recording = self;
        precompiled!(T, |recording: &Recording, frames: Range<usize>| -> Result<Sequence<T>> {
            in_file(&recording.path, || {
                recording.check(&frames)?;
                let mut window = recording.read_masked(frames)?;
                if recording.options.zeros != Zeros::Real && has_zeros(&window) {
                    recording.verdict(&window)?.apply(&mut window);
                }
                Ok(window)
            })
        })
    }

    /// The `(frames, points)` confidences of a run of frames, if the recording has any.
    ///
    /// # Errors
    /// As [`read_frames`](Self::read_frames).
    pub fn confidences(&self, frames: Range<usize>) -> Result<Option<Vec<f32>>> {
        in_file(&self.path, || self.check(&frames))?;
        self.confidences.as_ref().map(|confidences| confidences.read(frames)).transpose()
    }

    fn check(&self, frames: &Range<usize>) -> Result<()> {
        let count = self.description.shape.frames;
        match frames.is_empty() || frames.end > count {
            true => Err(fault!(Mismatch, "{frames:?} is not a run of its {count} frames")),
            false => Ok(()),
        }
    }

    fn read_masked<T: Scalar>(&self, frames: Range<usize>) -> Result<Sequence<T>> {
        let shape = self.description.shape;
        let mut values = self.source.read(shape, frames.clone())?;
        let member = if let Source::Npz(archive) = &self.source { archive.mask() } else { None };
        for mask in member.into_iter().chain(&self.mask) {
            mask.hide(frames.clone(), &mut values)?;
        }
        let least = self.options.min_confidence.unwrap_or(f32::NEG_INFINITY);
        for (position, confidence) in
            values.chunks_mut(shape.dims).zip(self.confidences(frames.clone())?.unwrap_or_default())
        {
            if confidence == 0.0 || confidence < least {
                position.fill(T::nan());
            }
        }
        Ok(Sequence::new(values, Shape { frames: frames.len(), ..shape })?)
    }

    fn verdict<T: Scalar>(&self, at_hand: &Sequence<T>) -> Result<&Verdict> {
        const WINDOW_VALUES: usize = 1 << 20;
        if let Some(verdict) = self.verdict.get() {
            return Ok(verdict);
        }
        let shape = self.description.shape;
        let mut survey = Survey::new(shape);
        if at_hand.shape() == shape {
            survey.add(at_hand);
        } else {
            let step = WINDOW_VALUES.div_ceil(shape.points * shape.dims).next_multiple_of(3);
            for start in (0..shape.frames).step_by(step) {
                survey.add(&self.read_masked::<T>(start..shape.frames.min(start + step))?);
            }
        }
        let markers = matches!(self.source, Source::C3d(_) | Source::Table(_));
        let verdict = survey.verdict(self.options.zeros, markers);
        Ok(self.verdict.get_or_init(|| verdict))
    }
}

impl Source {
    fn open(
        path: &Path,
        options: &ReadOptions,
        notes: &mut Vec<String>,
    ) -> Result<(Format, Self, Description)> {
        fn wrap<S>(opened: (S, Description), as_source: fn(S) -> Source) -> (Source, Description) {
            (as_source(opened.0), opened.1)
        }
        let describe = |array: &Array| {
            array.layout.shape().map(|it| Description::new(it, array.layout.number.precision()))
        };
        let format = match path.metadata()?.is_dir() {
            true => Folder::format_in(path)?,
            false => Format::of(path).ok_or_else(Format::unknown)?,
        };
        let (source, description) = match format {
            Format::Npy => {
                let array = npy::open(path)?;
                let description = describe(&array)?;
                (Self::Npy(array), description)
            }
            Format::Pc2 => {
                let (array, timing) = pc2::open(path)?;
                let first_frame = Some(timing.start as i32);
                let description = Description { first_frame, ..describe(&array)? };
                (Self::Pc2(array, timing), description)
            }
            Format::Npz => wrap(npz::Archive::open(path, options.member.as_deref())?, Self::Npz),
            Format::Ply | Format::Obj => wrap(Folder::open(path, format)?, Self::Folder),
            Format::C3d => wrap(C3d::open(path, options.all_points, notes)?, Self::C3d),
            Format::Trc => wrap(trc::open(path, notes)?, Self::Table),
            Format::Csv => wrap(csv::open(path, notes)?, Self::Table),
        };
        Ok((format, source, description))
    }

    fn read<T: Scalar>(&self, shape: Shape, frames: Range<usize>) -> Result<Vec<T>> {
        match self {
            Self::Npy(array) | Self::Pc2(array, _) => array.read(shape, frames),
            Self::Npz(archive) => archive.positions().read(shape, frames),
            Self::Folder(folder) => folder.read(frames),
            Self::C3d(file) => file.read(frames),
            Self::Table(table) => table.read(frames),
        }
    }
}

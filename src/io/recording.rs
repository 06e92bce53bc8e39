//! An input, opened.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::array::{Axes, Rating, Scale, View};
use super::error::{fault, in_file};
use super::placeholders::{Survey, Verdict, has_constants};
use super::source::Source;
use super::{Description, Format, Held, Result, ZeroCount, Zeros, units};
use crate::scalar::precompiled;
use crate::{Observations, Scalar, Sequence, Shape};

/// How to interpret an input.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// An NPY array of shape `(frames, points)` that is true, or above 0.5, where a point was seen.
    pub mask: Option<PathBuf>,
    /// An NPY array of shape `(frames, points)` with a tracker's confidences. A point with 0 is missing.
    pub confidence: Option<PathBuf>,
    /// Points with a lower confidence are missing too. It replaces the format's own least probability.
    pub min_confidence: Option<f32>,
    /// The meaning of points at exactly the origin, and of other placeholders.
    pub zeros: Zeros,
    /// The member of an NPZ archive that holds the positions.
    pub member: Option<String>,
    /// The layout of an NPY or NPZ array that is not `(frames, points, coordinates)`.
    pub axes: Option<Axes>,
    /// Frames per second, for a file that does not say.
    pub rate: Option<f64>,
    /// The unit of length, for a file that does not say.
    pub units: Option<String>,
    /// Whether the angles, forces and the like of a C3D file or a table count as points.
    pub all_points: bool,
    /// Arrays that stand in for the files of their names.
    pub(crate) held: Vec<Held>,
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
    mask: Option<Rating>,
    confidences: Option<Rating>,
    pub(super) verdict: OnceLock<Verdict>,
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
        in_file(path.as_ref(), || Self::load(path.as_ref(), options))
    }

    fn load(path: &Path, options: ReadOptions) -> Result<Self> {
        let mut notes = Vec::new();
        let (format, mut source, mut description) = Source::open(path, &options, &mut notes)?;
        description.rate = description.rate.or(options.rate);
        let given = options.units.as_ref().map(|it| units::spelled(it.as_bytes()));
        description.units = description.units.or(given);
        description.check()?;
        let plain = View::plain(description.shape);
        let views = [&plain, source.tracked().map_or(&plain, |it| &it.positions.view)];
        let open = |path: &Option<PathBuf>, scale, least| {
            let open = |path| in_file(path, || Rating::new(options.array(path)?, views, scale));
            path.as_deref().map(|path| open(path).map(|it| Rating { least, ..it })).transpose()
        };
        let mask = open(&options.mask, Scale::Visible, 0.5f32.next_up())?;
        let least = options.min_confidence.unwrap_or(f32::NEG_INFINITY);
        let confidences = open(&options.confidence, Scale::Score, least)?;
        if options.min_confidence.is_some() && confidences.is_none() {
            source.set_least(least)?;
        }
        if let Source::Table(table) = &source
            && let hidden @ 1.. = table.hidden()
        {
            notes.push(format!(
                "{hidden} of the points have too low a confidence, and are missing (see \
                 --min-confidence)"
            ));
        }
        let (path, verdict) = (path.to_owned(), OnceLock::new());
        Ok(Self { path, options, source, format, description, notes, mask, confidences, verdict })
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
        self.verdict.get().map(|verdict| verdict.zeros).unwrap_or_default()
    }

    /// The constants that stood for missing points, each with the number of those. There are none
    /// until a frame that has one is read.
    pub fn placeholders(&self) -> &[(f64, usize)] {
        self.verdict.get().map_or(&[], |verdict| &verdict.placeholders)
    }

    /// All frames as a solver takes them, with the file's confidences and cuts.
    ///
    /// # Errors
    /// As [`read`](Self::read), and if no point was seen.
    pub fn observations<T: Scalar>(&self) -> Result<Observations<T>> {
        let (sequence, Description { shape, cuts, labels, .. }) = (self.read()?, &self.description);
        let confidences = self.confidences(0..shape.frames)?;
        let is_rated = confidences.is_some();
        let observed = match confidences {
            Some(confidences) => Observations::with_confidence(sequence, &confidences),
            None => Observations::new(sequence),
        };
        let blame = |error: crate::Error| match error {
            crate::Error::Infinite { point, .. } if !labels.is_empty() => {
                super::Error::from(error).about(&labels[point])
            }
            crate::Error::NothingObserved if is_rated => {
                fault!(Unsupported, "{error}, or has too low a confidence; see --min-confidence")
            }
            _ => error.into(),
        };
        in_file(&self.path, || observed.and_then(|it| it.with_cuts(cuts)).map_err(blame))
    }

    /// All frames.
    ///
    /// # Errors
    /// If a frame is damaged or does not fit the others, or memory runs out.
    pub fn read<T: Scalar>(&self) -> Result<Sequence<T>> {
        self.read_frames(0..self.description.shape.frames)
    }

    /// A run of frames, with the values that [`read`](Self::read) gives them. The first possible
    /// placeholder costs one pass over the file, a window at a time, to tell what it means.
    ///
    /// # Errors
    /// As [`read`](Self::read), and if `frames` is empty or reaches past the end.
    pub fn read_frames<T: Scalar>(&self, frames: Range<usize>) -> Result<Sequence<T>> {
        let recording = self;
        precompiled!(T, |recording: &Recording, frames: Range<usize>| -> Result<Sequence<T>> {
            in_file(&recording.path, || {
                recording.check(&frames)?;
                let mut window = recording.read_masked(frames)?;
                if recording.options.zeros != Zeros::Real && has_constants(&window) {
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
        in_file(&self.path, || {
            self.check(&frames)?;
            let own = self.source.tracked().and_then(|it| Some(&it.ratings[it.graded()?]));
            match (self.confidences.as_ref().or(own), &self.source) {
                (Some(rating), _) => rating.confidences(frames).map(Some),
                (_, Source::Table(table)) if table.has_confidences() => {
                    table.confidences(frames).map(Some)
                }
                _ => Ok(None),
            }
        })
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
        let mut values = self.source.read(frames.clone())?;
        for rating in self.mask.iter().chain(&self.confidences) {
            rating.hide(frames.clone(), &mut values)?;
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
        let verdict = survey.verdict(self.options.zeros, self.format.holds_markers());
        Ok(self.verdict.get_or_init(|| verdict))
    }
}

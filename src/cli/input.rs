//! The flags that say what to read.

use std::ffi::OsString;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::{Args, ValueEnum};

use crate::cli::Result;
use crate::io::{self, Axes, Format, Held, ReadOptions, Recording, Zeros};
use crate::{Scalar, Shape};

/// Evaluates `$body` with `$T` as the scalar of a recording's precision.
macro_rules! with_scalar {
    ($recording:expr, $T:ident => $body:expr) => {
        match $recording.description().precision {
            crate::io::Precision::Single => {
                type $T = f32;
                $body
            }
            crate::io::Precision::Double => {
                type $T = f64;
                $body
            }
        }
    };
}
pub(crate) use with_scalar;

/// A file or, from Python, an array in its place.
#[derive(Clone)]
pub struct Input {
    pub path: PathBuf,
    held: Option<Held>,
}

impl From<PathBuf> for Input {
    fn from(path: PathBuf) -> Self {
        Self { path, held: None }
    }
}

impl From<OsString> for Input {
    fn from(path: OsString) -> Self {
        PathBuf::from(path).into()
    }
}

impl From<Held> for Input {
    fn from(held: Held) -> Self {
        Self { path: held.name.clone(), held: Some(held) }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.display().fmt(f)
    }
}

impl Input {
    pub fn file(&self) -> Option<&Path> {
        self.held.is_none().then_some(&self.path)
    }

    /// In an array, only NaN is missing.
    pub fn open(&self) -> Result<Recording> {
        if self.held.is_some() { self.open_plain() } else { self.open_with(ReadOptions::default()) }
    }

    /// With no number taken for a placeholder.
    pub fn open_plain(&self) -> Result<Recording> {
        self.open_with(ReadOptions { zeros: Zeros::Real, ..ReadOptions::default() })
    }

    /// The polygons that it holds, as those of a mesh of `points` vertices.
    pub fn faces(&self, points: usize) -> Result<Vec<Vec<usize>>> {
        Ok(match &self.held {
            Some(held) => held.faces(points)?,
            None => io::read_faces(&self.path, points)?,
        })
    }

    fn open_with(&self, mut options: ReadOptions) -> Result<Recording> {
        options.held.extend(self.held.clone());
        Ok(Recording::open_with(&self.path, options)?)
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum ZerosFlag {
    /// Missing where that is plain, as when a point jumps to the origin and back
    Auto,
    /// Always missing
    Missing,
    /// Always a position, as is any other constant
    Real,
}

#[derive(Args)]
pub struct InputArgs {
    /// A file, or a folder of PLY or OBJ frames
    #[arg(value_name = "IN")]
    pub path: PathBuf,
    #[command(flatten)]
    read: ReadArgs,
}

#[derive(Args)]
pub struct ReadArgs {
    /// A (frames, points) array that is true where a point was seen
    #[arg(long, value_name = "SEEN.npy", help_heading = "Input")]
    mask: Option<Input>,
    /// A (frames, points) array of a tracker's confidences, on any scale; 0 is missing
    #[arg(long, value_name = "FILE.npy", help_heading = "Input")]
    confidence: Option<Input>,
    /// Take points with a lower confidence as missing [default: 0.6 for a likelihood, 0.5 for a visibility]
    #[arg(long, value_name = "X", value_parser = finite::<f32>, allow_negative_numbers = true, help_heading = "Input")]
    min_confidence: Option<f32>,
    /// What a point at exactly 0,0,0 means, or at another constant such as -1,-1,-1
    #[arg(long, value_enum, default_value_t = ZerosFlag::Auto, help_heading = "Input")]
    zeros: ZerosFlag,
    /// The member of an NPZ archive that holds the positions
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    member: Option<String>,
    /// The layout of an array, as in points,frames,xy or frames,people,points,xyzc (c is a confidence)
    #[arg(long, value_name = "NAMES", help_heading = "Input")]
    axes: Option<Axes>,
    /// Count the angles, forces and the like of a C3D file or a table as points
    #[arg(long, help_heading = "Input")]
    all_points: bool,
    /// Frames per second, if the input does not say
    #[arg(long, value_name = "HZ", help_heading = "Input")]
    rate: Option<f64>,
    /// The unit of length, if the input does not say
    #[arg(long, value_parser = unit_name, help_heading = "Input")]
    units: Option<String>,
}

pub fn finite<T: Scalar + FromStr>(text: &str) -> Result<T> {
    let number = text.parse::<T>().ok().filter(|number| number.as_f64().is_finite());
    Ok(number.ok_or("not a finite number")?)
}

pub fn unit_name(text: &str) -> Result<String> {
    match text.trim() {
        "" => Err("a unit needs a name, such as mm".into()),
        name => Ok(name.to_owned()),
    }
}

impl InputArgs {
    pub fn open(&self) -> Result<Recording> {
        self.read.open(&self.path.clone().into())
    }

    /// The files that no output may replace.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.read.paths().chain([&*self.path])
    }
}

impl ReadArgs {
    pub fn open(&self, input: &Input) -> Result<Recording> {
        let recording = self.open_in_batch(input)?;
        if self.member.is_some() && recording.format() != Format::Npz {
            return Err(format!("{input}: --member needs an NPZ archive").into());
        }
        Ok(recording)
    }

    /// In a batch of mixed formats, `--member` is for the archives.
    pub fn check_batch(&self, inputs: &[Input]) -> Result<()> {
        let is_archive = |input: &Input| Format::of(&input.path) == Some(Format::Npz);
        if self.member.is_some() && !inputs.iter().any(is_archive) {
            return Err("--member needs an NPZ archive among the inputs".into());
        }
        Ok(())
    }

    /// Opens one of the inputs that passed [`check_batch`](Self::check_batch).
    pub fn open_in_batch(&self, input: &Input) -> Result<Recording> {
        let path = |input: &Option<Input>| input.as_ref().map(|it| it.path.clone());
        input.open_with(ReadOptions {
            mask: path(&self.mask),
            confidence: path(&self.confidence),
            min_confidence: self.min_confidence,
            zeros: match self.zeros {
                ZerosFlag::Auto => Zeros::Auto,
                ZerosFlag::Missing => Zeros::Missing,
                ZerosFlag::Real => Zeros::Real,
            },
            member: self.member.clone(),
            axes: self.axes.clone(),
            rate: self.rate,
            units: self.units.clone(),
            all_points: self.all_points,
            held: self
                .mask
                .iter()
                .chain(&self.confidence)
                .filter_map(|it| it.held.clone())
                .collect(),
        })
    }

    /// The files that no output may replace.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.mask.iter().chain(&self.confidence).filter_map(Input::file)
    }
}

/// Runs of frames that cover the recording, each a few tens of megabytes at most.
pub fn windows(recording: &Recording) -> impl Iterator<Item = Range<usize>> {
    const VALUES: usize = 1 << 23;
    let Shape { frames, points, dims } = recording.description().shape;
    let step = VALUES.div_ceil(points * dims);
    (0..frames).step_by(step).map(move |start| start..frames.min(start + step))
}

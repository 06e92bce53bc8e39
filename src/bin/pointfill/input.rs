//! The flags that say what to read, and what the user is told about the reading.

use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use pointfill::graph::Graph;
use pointfill::io::{self, Axes, Description, Format, ReadOptions, Recording, Zeros};
use pointfill::{Scalar, Sequence, Shape};

use crate::{Result, console};

/// Evaluates `$body` with `$T` as the scalar of a recording's precision.
macro_rules! with_scalar {
    ($recording:expr, $T:ident => $body:expr) => {
        match $recording.description().precision {
            pointfill::io::Precision::Single => {
                type $T = f32;
                $body
            }
            pointfill::io::Precision::Double => {
                type $T = f64;
                $body
            }
        }
    };
}
pub(crate) use with_scalar;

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
    mask: Option<PathBuf>,
    /// A (frames, points) array of a tracker's confidences, on any scale; 0 is missing
    #[arg(long, value_name = "FILE.npy", help_heading = "Input")]
    confidence: Option<PathBuf>,
    /// Take points with a lower confidence as missing [default: 0.6 for a likelihood, 0.5 for a visibility]
    #[arg(long, value_name = "X", value_parser = finite, allow_negative_numbers = true, help_heading = "Input")]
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
    #[arg(long, help_heading = "Input")]
    units: Option<String>,
}

fn finite(text: &str) -> Result<f32> {
    Ok(Some(text.parse::<f32>()?)
        .filter(|number| number.is_finite())
        .ok_or("not a finite number")?)
}

impl InputArgs {
    pub fn open(&self) -> Result<Recording> {
        self.read.open(&self.path)
    }

    /// The files that no output may replace.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.read.paths().chain([&*self.path])
    }
}

impl ReadArgs {
    pub fn open(&self, path: &Path) -> Result<Recording> {
        let mut options = ReadOptions::default();
        options.mask = self.mask.clone();
        (options.confidence, options.min_confidence) =
            (self.confidence.clone(), self.min_confidence);
        options.member = self.member.clone();
        options.rate = self.rate;
        options.units = self.units.clone();
        (options.axes, options.all_points) = (self.axes.clone(), self.all_points);
        options.zeros = match self.zeros {
            ZerosFlag::Auto => Zeros::Auto,
            ZerosFlag::Missing => Zeros::Missing,
            ZerosFlag::Real => Zeros::Real,
        };
        Ok(Recording::open_with(path, options)?)
    }

    /// The files that no output may replace.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.mask.iter().chain(&self.confidence).map(PathBuf::as_path)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Graph")]
pub struct GraphArgs {
    /// Faces that join the points: an NPY array, or a PLY or OBJ file [default: the input's]
    #[arg(long, value_name = "FACES")]
    mesh: Option<PathBuf>,
    /// Do not use the input's own faces as the graph
    #[arg(long, conflicts_with = "mesh")]
    no_mesh: bool,
    /// A complete sequence that gives the graphs and nothing else
    #[arg(long, value_name = "COMPLETE")]
    graph_from: Option<PathBuf>,
}

impl GraphArgs {
    /// The files that no output may replace.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.mesh.iter().chain(&self.graph_from).map(PathBuf::as_path)
    }

    /// The flag by which the user gave a graph, if any.
    pub fn flag(&self) -> Option<&'static str> {
        self.mesh.as_ref().map(|_| "--mesh").or(self.graph_from.as_ref().map(|_| "--graph-from"))
    }

    pub fn faces(&self, description: &Description) -> Result<Vec<Vec<usize>>> {
        faces(self.mesh.as_deref(), description)
    }

    /// The graph of `faces`, and the complete sequence that gives the graphs.
    pub fn load<T: Scalar>(
        &self,
        faces: &[Vec<usize>],
        shape: Shape,
    ) -> Result<(Option<Graph>, Option<Sequence<T>>)> {
        let mesh = graph(if self.no_mesh { &[] } else { faces }, shape.points)?;
        Ok((mesh, self.graph_from.as_deref().map(io::read).transpose()?))
    }
}

/// How the recording was understood. Ask after its frames have been read.
pub fn notes(recording: &Recording) -> Vec<String> {
    let (real, dims) = (recording.zeros().real, recording.description().shape.dims);
    let missing = recording
        .placeholders()
        .iter()
        .map(|&(constant, count)| (constant, count, "missing", "real"));
    let readings = missing.chain((real > 0).then_some((0.0, real, "real", "missing")));
    let note = |(constant, count, reading, other): (f64, _, _, _)| {
        let points = console::count(count, "point");
        // The shortest spelling, as the file most likely has it.
        let constant = format!("{:?}", constant as f32);
        match constant.trim_end_matches(".0") {
            "inf" => format!("{points} at infinity taken as missing"),
            it => format!(
                "{points} at exactly {} taken as {reading} (or use --zeros {other})",
                vec![it; dims].join(",")
            ),
        }
    };
    recording.notes().iter().cloned().chain(readings.map(note)).collect()
}

/// What a new file of `format` has no room for.
pub fn losses(recording: &Recording, format: Format) -> Option<String> {
    let keeps_cuts =
        format == recording.format() || matches!(format, Format::Csv | Format::Tsv | Format::Trc);
    (!keeps_cuts && !recording.description().cuts.is_empty())
        .then(|| format!("{format} cannot mark a jump, so its frames just follow each other"))
}

/// A point's label, or else its index.
pub fn name(description: &Description, point: usize) -> String {
    let label = description.labels.get(point).filter(|label| !label.as_bytes().is_empty());
    label.map_or_else(|| point.to_string(), ToString::to_string)
}

/// The faces of the `mesh` file, or else the recording's own.
pub fn faces(mesh: Option<&Path>, description: &Description) -> Result<Vec<Vec<usize>>> {
    match mesh {
        Some(path) => Ok(io::read_faces(path, description.shape.points)?),
        None => Ok(description.faces.clone()),
    }
}

/// The graph of the sides of `faces`, if there are any.
pub fn graph(faces: &[Vec<usize>], points: usize) -> Result<Option<Graph>> {
    Ok((!faces.is_empty()).then(|| Graph::from_faces(points, faces)).transpose()?)
}

/// Runs of frames that cover the recording, each a few tens of megabytes at most.
pub fn windows(recording: &Recording) -> impl Iterator<Item = Range<usize>> {
    const VALUES: usize = 1 << 23;
    let Shape { frames, points, dims } = recording.description().shape;
    let step = VALUES.div_ceil(points * dims);
    (0..frames).step_by(step).map(move |start| start..frames.min(start + step))
}

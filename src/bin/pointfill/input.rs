//! The flags that say what to read, and what the user is told about the reading.

use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use pointfill::graph::Graph;
use pointfill::io::{self, Description, ReadOptions, Recording, Zeros};
use pointfill::{Observations, Scalar, Sequence, Shape};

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
    /// Always a position
    Real,
}

#[derive(Args)]
pub struct InputArgs {
    /// A file, or a folder of PLY or OBJ frames
    #[arg(value_name = "IN")]
    pub path: PathBuf,
    /// A (frames, points) array that is true where a point was seen
    #[arg(long, value_name = "SEEN.npy", help_heading = "Input")]
    mask: Option<PathBuf>,
    /// A (frames, points) array of a tracker's confidences, on any scale; 0 is missing
    #[arg(long, value_name = "FILE.npy", help_heading = "Input")]
    confidence: Option<PathBuf>,
    /// Take points with a lower confidence as missing
    #[arg(long, value_name = "X", value_parser = finite, allow_negative_numbers = true, help_heading = "Input")]
    min_confidence: Option<f32>,
    /// What a point at exactly 0,0,0 means
    #[arg(long, value_enum, default_value_t = ZerosFlag::Auto, help_heading = "Input")]
    zeros: ZerosFlag,
    /// The member of an NPZ archive that holds the positions
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    member: Option<String>,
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
        self.open_points(false)
    }

    /// With `all_points`, a C3D file's angles and forces count as points too.
    pub fn open_points(&self, all_points: bool) -> Result<Recording> {
        let mut options = ReadOptions::default();
        options.mask = self.mask.clone();
        (options.confidence, options.min_confidence) =
            (self.confidence.clone(), self.min_confidence);
        options.member = self.member.clone();
        options.rate = self.rate;
        options.units = self.units.clone();
        options.all_points = all_points;
        options.zeros = match self.zeros {
            ZerosFlag::Auto => Zeros::Auto,
            ZerosFlag::Missing => Zeros::Missing,
            ZerosFlag::Real => Zeros::Real,
        };
        Ok(Recording::open_with(&self.path, options)?)
    }

    /// The files that no output may replace.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.path].into_iter().chain(&self.mask).chain(&self.confidence).map(PathBuf::as_path)
    }

    /// All frames, checked for a solver.
    pub fn observations<T: Scalar>(&self, recording: &Recording) -> Result<Observations<T>> {
        let sequence = recording.read()?;
        let observed = match recording.confidences(0..sequence.shape().frames)? {
            Some(confidences) => Observations::with_confidence(sequence, &confidences),
            None => Observations::new(sequence),
        };
        observed.map_err(|error| {
            let label = match error {
                pointfill::Error::Infinite { point, .. } => {
                    recording.description().labels.get(point)
                }
                _ => None,
            };
            let label = label.map(|label| format!(", {label}")).unwrap_or_default();
            format!("{}{label}: {error}", self.path.display()).into()
        })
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
    let (mut notes, zeros) = (recording.notes().to_vec(), recording.zeros());
    let origin = vec!["0"; recording.description().shape.dims].join(",");
    for (count, reading, other) in
        [(zeros.missing, "missing", "real"), (zeros.real, "real", "missing")]
    {
        if count > 0 {
            let points = console::count(count, "point");
            notes.push(format!(
                "{points} at exactly {origin} taken as {reading} (or use --zeros {other})"
            ));
        }
    }
    notes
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

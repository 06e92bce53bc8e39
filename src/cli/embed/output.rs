//! Results as flat arrays, gathered from one batch after another.

use serde_json::Value;

use crate::cli::fill::{Summary, radii};
use crate::io::{Description, Precision};
use crate::tracking::Tracks;
use crate::{Scalar, Shape, Solution};

/// Numbers in the precision of the input.
#[derive(Debug)]
pub enum Floats {
    /// `f32`.
    Single(Vec<f32>),
    /// `f64`.
    Double(Vec<f64>),
}

impl From<Vec<f32>> for Floats {
    fn from(values: Vec<f32>) -> Self {
        Self::Single(values)
    }
}

impl From<Vec<f64>> for Floats {
    fn from(values: Vec<f64>) -> Self {
        Self::Double(values)
    }
}

/// What a command would write and print.
#[derive(Debug)]
pub struct Output {
    /// That of the sequence.
    pub shape: Shape,
    /// In the layout of the input.
    pub points: Floats,
    /// As `--save-uncertainty` writes it.
    pub uncertainty: Floats,
    /// As `--save-mask` writes it.
    pub filled: Vec<bool>,
    /// Whether each observation was judged wrong.
    pub suspect: Vec<bool>,
    /// As `--report` writes it.
    pub report: String,
    /// The last line of the messages.
    pub summary: String,
    /// The notes and warnings among them.
    pub notes: Vec<String>,
}

#[derive(Default)]
pub(super) struct Gathered<T> {
    pub points: Vec<T>,
    radii: Vec<T>,
    filled: Vec<bool>,
}

impl<T: Scalar> Gathered<T>
where
    Vec<T>: Into<Floats>,
{
    pub fn add(&mut self, solution: Solution<T>) {
        self.filled.extend(solution.states().iter().map(|state| state.is_filled()));
        append(&mut self.radii, radii(&solution));
        append(&mut self.points, solution.into_sequence().into_values());
    }

    pub fn finish(self, shape: Shape, summary: Summary) -> Output {
        let mut suspect = vec![false; self.filled.len()];
        for run in &summary.report.suspects {
            run.frames.clone().for_each(|frame| suspect[frame * shape.points + run.point] = true);
        }
        let Summary { json, mut lines, remarks, .. } = summary;
        lines.drain(remarks..lines.len() - 1);
        Output { suspect, ..self.output(shape, &json, lines) }
    }

    /// All `lines` but the last are notes.
    fn output(self, shape: Shape, report: &Value, mut lines: Vec<String>) -> Output {
        let bare = |line: &String| line.split_once(": ").map_or(&line[..], |it| it.1).to_owned();
        Output {
            shape,
            points: self.points.into(),
            uncertainty: self.radii.into(),
            filled: self.filled,
            suspect: Vec::new(),
            report: report.to_string(),
            summary: lines.pop().unwrap_or_default(),
            notes: lines.iter().map(bare).collect(),
        }
    }
}

impl Gathered<f64> {
    pub fn add_tracks(&mut self, tracks: &Tracks<f64>) {
        self.points.extend(tracks.sequence().values());
        self.radii.extend(tracks.uncertainty());
        self.filled.extend(tracks.seen().iter().map(|seen| !seen));
    }

    pub fn finish_tracks(self, of: &Description, report: &Value, lines: Vec<String>) -> Output {
        let single = |values: Vec<f64>| values.into_iter().map(|it| it as f32).collect();
        match of.precision {
            Precision::Double => self.output(of.shape, report, lines),
            Precision::Single => {
                let (points, radii) = (single(self.points), single(self.radii));
                Gathered::<f32> { points, radii, filled: self.filled }
                    .output(of.shape, report, lines)
            }
        }
    }
}

/// There is mostly one batch, which need not be copied.
fn append<T>(all: &mut Vec<T>, batch: Vec<T>) {
    if all.is_empty() { *all = batch } else { all.extend(batch) }
}

//! `pointfill info`.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::path::PathBuf;

use clap::Args;

use crate::cli::console::{self, count, row};
use crate::cli::input::{self, InputArgs, with_scalar};
use crate::cli::{Result, describe, outputs, pictures};
use crate::io::{self, Description, Precision, Recording};
use crate::{Scalar, Shape, render};

/// The number of gaps that are listed.
const LONGEST: usize = 5;

#[derive(Args)]
pub struct Info {
    #[command(flatten)]
    input: InputArgs,
    /// Draw the gaps by point and frame
    #[arg(long, value_name = "FILE.png")]
    chart: Option<PathBuf>,
}

/// What is missing from the frames so far. It takes them a window at a time, so that a recording
/// of any length can be looked at.
#[derive(Default)]
struct Census {
    missing: usize,
    empty_frames: usize,
    /// For each point, the frame after its latest sighting.
    unseen_since: Vec<usize>,
    /// Length, start and point of the longest gaps, with the shortest and latest on top.
    gaps: BinaryHeap<(Reverse<usize>, usize, usize)>,
}

impl Info {
    pub fn execute(&self) -> Result<()> {
        let recording = self.input.open()?;
        let description = recording.description();
        let census = with_scalar!(recording, T => Census::take::<T>(&recording)?);
        if let Some(path) = &self.chart {
            io::check_outputs(&self.input.paths().collect::<Vec<_>>(), &[path])?;
            outputs::check_file(path, &["png"])?;
            let labels: Vec<_> = description.labels.iter().map(ToString::to_string).collect();
            let chart = with_scalar!(recording, T => {
                render::gap_chart(&recording.observations::<T>()?, &labels)?
            });
            outputs::commit([pictures::stage(path, &chart)?])?;
        }
        let Description { shape, precision, rate, units, faces, .. } = description;
        let bits = if *precision == Precision::Single { 32 } else { 64 };
        row("format", format_args!("{}, read as f{bits}", recording.format()))?;
        row("size", shape)?;
        let timing = |rate| format!("{rate} Hz, {:.2} s", shape.frames as f64 / rate);
        row("rate", rate.map_or("not stated".to_owned(), timing))?;
        row("units", units.as_deref().unwrap_or("not stated"))?;
        if !faces.is_empty() {
            row("faces", faces.len())?;
        }
        census.print(description)?;
        describe::notes(&recording).iter().try_for_each(|note| row("note", note))
    }
}

impl Census {
    fn take<T: Scalar>(recording: &Recording) -> Result<Self> {
        let Shape { frames, points, dims } = recording.description().shape;
        let mut census = Self { unseen_since: vec![0; points], ..Self::default() };
        for window in input::windows(recording) {
            let values = recording.read_frames::<T>(window.clone())?;
            for (frame, values) in window.zip(values.values().chunks(points * dims)) {
                census.add(frame, values.chunks(dims).map(|it| !it.iter().any(|x| x.is_nan())));
            }
        }
        (0..points).for_each(|point| census.add_gap(point, census.unseen_since[point]..frames));
        Ok(census)
    }

    fn add(&mut self, frame: usize, seen: impl Iterator<Item = bool>) {
        let mut missing = self.unseen_since.len();
        for (point, _) in seen.enumerate().filter(|&(_, seen)| seen) {
            let since = std::mem::replace(&mut self.unseen_since[point], frame + 1);
            self.add_gap(point, since..frame);
            missing -= 1;
        }
        self.missing += missing;
        self.empty_frames += usize::from(missing == self.unseen_since.len());
    }

    /// Points that were never seen have a list of their own.
    fn add_gap(&mut self, point: usize, frames: Range<usize>) {
        let gap = (Reverse(frames.len()), frames.start, point);
        let ranks = self.gaps.len() < LONGEST || self.gaps.peek() > Some(&gap);
        if ranks && !frames.is_empty() && self.unseen_since[point] > 0 {
            self.gaps.push(gap);
            if self.gaps.len() > LONGEST {
                self.gaps.pop();
            }
        }
    }

    fn print(self, description: &Description) -> Result<()> {
        let all = description.shape.frames * description.shape.points;
        let share = 100.0 * self.missing as f64 / all as f64;
        row("missing", format_args!("{share:.2}% ({} of {all})", self.missing))?;
        row("empty frames", self.empty_frames)?;
        let unseen = self.unseen_since.iter().enumerate().filter(|&(_, &since)| since == 0);
        let names: Vec<_> = unseen.map(|(point, _)| describe::name(description, point)).collect();
        match names.len() {
            0 => row("never seen", 0)?,
            count => row("never seen", format_args!("{count}: {}", console::list(names.iter())))?,
        }
        for (rank, (Reverse(length), first, point)) in
            self.gaps.into_sorted_vec().into_iter().enumerate()
        {
            let (name, last) = (describe::name(description, point), first + length - 1);
            let gap = format!("{} of point {name} ({first} to {last})", count(length, "frame"));
            row(if rank == 0 { "longest gaps" } else { "" }, gap)?;
        }
        Ok(())
    }
}

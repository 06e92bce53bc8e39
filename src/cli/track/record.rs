//! What the further outputs and the messages of `track` need of the frames so far.

use serde_json::{Value, json};

use crate::cli::{Result, console, describe};
use crate::io::Description;
use crate::render::Panel;
use crate::tracking::{FrameFit, Tracks};
use crate::{Observations, Sequence, Shape};

#[derive(Default)]
pub struct Record {
    pub fits: Vec<FrameFit>,
    /// The root-mean-square radius of each frame.
    radii: Vec<f64>,
    pub hidden: Vec<bool>,
    /// The frame to draw, with its panels.
    pub drawn: Option<(usize, [Panel; 2])>,
}

impl Record {
    pub fn add(&mut self, tracks: &Tracks<f64>) {
        let points = tracks.sequence().shape().points;
        let size = |radii: &[f64]| {
            (radii.iter().map(|it| (it * it).max(0.0)).sum::<f64>() / points as f64).sqrt()
        };
        self.radii.extend(tracks.uncertainty().chunks(points).map(size));
        self.fits.extend(tracks.fits());
    }

    /// Draws the `wanted` frame, or else the least certain, if it is among the latest `tracks`.
    pub fn draw(&mut self, tracks: &Tracks<f64>, wanted: Option<usize>) -> Result<()> {
        let latest = self.fits.len() - tracks.fits().len()..self.fits.len();
        let least_certain =
            (0..latest.end).max_by(|&a, &b| self.radii[a].total_cmp(&self.radii[b]));
        if let Some(frame) = wanted.or(least_certain).filter(|it| latest.contains(it)) {
            self.drawn = Some((frame, panels(tracks, frame - latest.start)?));
        }
        Ok(())
    }

    fn frames(&self, test: fn(&FrameFit) -> bool) -> Vec<usize> {
        (0..self.fits.len()).filter(|&frame| test(&self.fits[frame])).collect()
    }

    pub fn json(&self, of: &Description, notes: &[String], seconds: f64) -> Value {
        let each = |figure: fn(&FrameFit) -> f64| self.fits.iter().map(figure).collect::<Value>();
        json!({
            "frames": of.shape.frames,
            "points": of.shape.points,
            "notes": notes,
            "seconds": seconds,
            "lost_frames": self.frames(|fit| fit.is_lost),
            "empty_frames": self.frames(|fit| fit.seen == 0.0),
            "seen": each(|fit| fit.seen),
            "unexplained": each(|fit| fit.unexplained),
            "strain": each(|fit| fit.strain),
            "radius": self.radii,
        })
    }

    /// The notes and warnings, and then one line of figures.
    pub fn lines(&self, of: &Description, notes: &[String], seconds: f64) -> Vec<String> {
        let run = |run: &[usize]| match run {
            [first, .., last] => format!("{first} to {last}"),
            _ => run[0].to_string(),
        };
        let remark = |text: &str, frames: Vec<usize>| {
            let runs = Vec::from_iter(frames.chunk_by(|a, b| a + 1 == *b).map(run));
            (!runs.is_empty()).then(|| format!("{text} in frames {}", console::list(runs.iter())))
        };
        let count = self.fits.len() as f64;
        let seen = 100.0 * self.fits.iter().map(|fit| fit.seen).sum::<f64>() / count;
        let radius = console::figure(self.radii.iter().sum::<f64>() / count);
        let units = describe::unit_suffix(of);
        let mut lines = Vec::from_iter(notes.iter().map(|note| format!("note: {note}")));
        lines.extend(remark("note: the subject was not seen", self.frames(|fit| fit.seen == 0.0)));
        lines.extend(remark("warning: tracking was probably lost", self.frames(|fit| fit.is_lost)));
        lines.push(format!(
            "tracked {} in {seconds:.2} s, {seen:.0}% seen, usual 90% radius {radius}{units}",
            of.shape
        ));
        lines
    }
}

/// One frame with its hidden points marked, and coloured by their radii.
pub fn panels(tracks: &Tracks<f64>, frame: usize) -> Result<[Panel; 2]> {
    let shape = Shape { frames: 1, ..tracks.sequence().shape() };
    let (own, entries) = (
        Sequence::new(tracks.sequence().frame(frame).to_vec(), shape)?,
        frame * shape.points..(frame + 1) * shape.points,
    );
    let marked = match Observations::with_mask(own.clone(), &tracks.seen()[entries.clone()]) {
        Ok(seen) => Panel::filled("Tracked, and hidden", &own, 0, &seen)?,
        Err(_) => Panel::plain("All hidden", &own, 0)?,
    };
    Ok([marked, Panel::heat_map("Uncertainty", &own, 0, &tracks.uncertainty()[entries])?])
}

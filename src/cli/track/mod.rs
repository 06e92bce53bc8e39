//! `pointfill track`.

mod record;
mod source;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish};
use serde_json::Value;

use self::record::Record;
pub use self::record::panels;
pub use self::source::Source;
use crate::cli::input::{Input, unit_name};
use crate::cli::pictures::{self, ViewArgs};
use crate::cli::run::Listener;
use crate::cli::{Result, console, graphs, outputs, report};
use crate::io::{self, Description, Scans, Staged, Writer};
use crate::render::{Panel, Scene};
use crate::tracking::{Tracker, Tracks};
use crate::{Sequence, Shape};

/// The frames that look ahead, as far as so many points in them allow.
const DELAY: [usize; 2] = [16, 128];
const DELAYED_POINTS: usize = 1 << 21;

#[derive(Args)]
pub struct Track {
    /// A folder of PLY or OBJ scans, of any sizes and in any order within a frame
    #[arg(value_name = "SCANS")]
    scans: PathBuf,
    /// The template's points in every frame; the extension chooses the format
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    options: Options,
}

#[derive(Args)]
pub struct Options {
    /// A mesh or a cloud that is posed about like the first scan [default: that scan]
    #[arg(long, value_name = "MESH_OR_POINTS")]
    template: Option<Input>,
    /// The template's faces: an NPY array, or a PLY or OBJ file [default: its own]
    #[arg(long, value_name = "FACES", requires = "template")]
    mesh: Option<Input>,
    /// Frames per second, for an output that states them
    #[arg(long, value_name = "HZ")]
    rate: Option<f64>,
    /// The unit of length, likewise
    #[arg(long, value_parser = unit_name)]
    units: Option<String>,
    /// The figures of each frame, and those in which tracking was probably lost
    #[arg(long, value_name = "FILE.json", help_heading = "Further outputs")]
    report: Option<PathBuf>,
    /// A (frames, points) array that is true where a point was not seen
    #[arg(long, value_name = "FILE.npy", help_heading = "Further outputs")]
    save_mask: Option<PathBuf>,
    /// A (frames, points) array or table of each point's 90% radius
    #[arg(long, value_name = "FILE.npy|csv", help_heading = "Further outputs")]
    save_uncertainty: Option<PathBuf>,
    /// One scan beside the tracked points and their uncertainty
    #[arg(long, value_name = "FILE.png", help_heading = "Further outputs")]
    picture: Option<PathBuf>,
    #[command(flatten)]
    view: ViewArgs,
}

/// What is left to write and to say.
pub struct Outcome {
    pub staged: Vec<Staged>,
    pub report: Value,
    pub lines: Vec<String>,
}

impl Track {
    pub fn execute(&self) -> Result<()> {
        let source = Source::Folder(Scans::open(&self.scans)?, self.scans.clone());
        let (description, tracker) = self.options.start(&source, Some(&self.output))?;
        let mut writer = outputs::create(&self.output, &description)?;
        let bar = ProgressBar::new(source.frames() as u64).with_finish(ProgressFinish::AndClear);
        let listener: Listener = Arc::new(move |_| {
            bar.inc(1);
            ControlFlow::Continue(())
        });
        let mut write = |tracks: Tracks<f64>| Ok(writer.write(tracks.sequence())?);
        let outcome = self.options.follow(&source, &description, tracker, &listener, &mut write)?;
        drop(listener);
        outputs::commit([writer.finish()?].into_iter().chain(outcome.staged))?;
        outcome.lines.iter().for_each(console::tell);
        Ok(())
    }
}

impl Options {
    /// The description of the output, and a tracker of its points.
    pub fn start(
        &self,
        source: &Source,
        output: Option<&Path>,
    ) -> Result<(Description, Tracker<'static, f64>)> {
        self.view.check_use("--picture", self.picture.as_deref())?;
        let (own, tracker) = match &self.template {
            Some(template) => self.read_template(template)?,
            None => (source.describe_first()?, Tracker::default()),
        };
        if own.shape.points == 0 {
            return Err(format!("{source}: the first scan is empty, so give a --template").into());
        }
        let shape = Shape { frames: source.frames(), ..own.shape };
        self.check_outputs(source, output, shape)?;
        let Description { faces, colours, labels, units, precision, .. } = own;
        let given = self.units.as_ref().map(|it| io::spell_units(it.as_bytes()));
        let (rate, units) = (self.rate, given.or(units));
        let plain = Description::new(shape, precision);
        Ok((Description { faces, colours, labels, rate, units, ..plain }, tracker))
    }

    fn read_template(&self, template: &Input) -> Result<(Description, Tracker<'static, f64>)> {
        let recording = template.open_plain()?;
        let (own, first) = (recording.description(), recording.read_frames(0..1)?);
        if own.shape.dims != 3 {
            let shape = own.shape;
            return Err(
                format!("{template}: a template has 3D points, and this has {shape}").into()
            );
        }
        let faces = graphs::faces(self.mesh.as_ref(), own)?;
        let tracker = Tracker::with_template(first.values(), &faces);
        let tracker = tracker.map_err(|error| format!("{template}: {error}"))?;
        Ok((Description { faces, ..own.clone() }, tracker))
    }

    fn check_outputs(&self, source: &Source, output: Option<&Path>, shape: Shape) -> Result<()> {
        let extras: [(_, &[_]); 4] = [
            (&self.report, &["json"]),
            (&self.save_mask, &["npy"]),
            (&self.save_uncertainty, &["npy", "csv"]),
            (&self.picture, &["png"]),
        ];
        let extras = || extras.iter().filter_map(|&(path, names)| Some((path.as_deref()?, names)));
        let inputs = self.template.iter().chain(&self.mesh).filter_map(Input::file);
        io::check_outputs(
            &Vec::from_iter(inputs.chain(source.folder())),
            &Vec::from_iter(extras().map(|(path, _)| path).chain(output)),
        )?;
        extras().try_for_each(|(path, names)| outputs::check_file(path, names))?;
        self.view.check(shape)
    }

    /// Hands the tracks to `deliver` in batches, and stages the further outputs.
    pub fn follow(
        &self,
        source: &Source,
        of: &Description,
        tracker: Tracker<'_, f64>,
        listener: &Listener,
        deliver: &mut dyn FnMut(Tracks<f64>) -> Result<()>,
    ) -> Result<Outcome> {
        let (started, table) = (Instant::now(), outputs::radii_table(of));
        let start = |path: &Path| outputs::create(path, &table);
        let (mut radii, mut record) =
            (self.save_uncertainty.as_deref().map(start).transpose()?, Record::default());
        let mut deliver = |tracks: Tracks<f64>| -> Result<()> {
            let shape = Shape { dims: 1, ..tracks.sequence().shape() };
            radii.iter_mut().try_for_each(|it| {
                it.write(&Sequence::new(tracks.uncertainty().to_vec(), shape)?)
            })?;
            record.add(&tracks);
            if self.save_mask.is_some() {
                record.hidden.extend(tracks.seen().iter().map(|seen| !seen));
            }
            if self.picture.is_some() {
                record.draw(&tracks, self.view.frame)?;
            }
            deliver(tracks)
        };

        let blame = |error| format!("{source}: {error}");
        let delay = (DELAYED_POINTS / of.shape.points).clamp(DELAY[0], DELAY[1]);
        let (mut tracker, mut scan) = (tracker.delay(delay), source.read(0)?);
        for iteration in 1..=of.shape.frames {
            let (tracks, next) = rayon::join(|| tracker.push(&scan), || source.read(iteration));
            tracks.map_err(blame)?.map(&mut deliver).transpose()?;
            scan = next?;
            if listener(&tracker.progress(iteration, started)).is_break() {
                return Err("tracking was cancelled".into());
            }
        }
        tracker.finish().map_err(blame)?.map(deliver).transpose()?;

        let (notes, seconds) = (source.notes(), started.elapsed().as_secs_f64());
        let (report, lines) = (record.json(of, notes, seconds), record.lines(of, notes, seconds));
        let mut staged = self.stage(record, source, of)?;
        staged.extend(self.report.as_ref().map(|path| report::stage(path, &report)).transpose()?);
        staged.extend(radii.map(Writer::finish).transpose()?);
        Ok(Outcome { staged, report, lines })
    }

    fn stage(&self, record: Record, source: &Source, of: &Description) -> Result<Vec<Staged>> {
        let mut staged = Vec::new();
        if let Some(path) = &self.save_mask {
            staged.push(outputs::stage_mask(path, &record.hidden, of.shape.points)?);
        }
        if let Some((path, (frame, panels))) = self.picture.as_ref().zip(record.drawn) {
            let scan = Panel::cloud(&format!("Scan {frame}"), &source.read(frame)?);
            let scene = [scan].into_iter().chain(panels).fold(Scene::default(), Scene::panel);
            staged
                .push(pictures::stage(path, &self.view.draw(scene, &of.faces, "90% radius", of)?)?);
        }
        Ok(staged)
    }
}

//! `pointfill track`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish};
use pointfill::io::{self, Description, ReadOptions, Recording, Scans, Staged, Writer, Zeros};
use pointfill::render::{Panel, Scene};
use pointfill::tracking::{FrameFit, Tracker, Tracks};
use pointfill::{Observations, Sequence, Shape};
use serde_json::{Value, json};

use crate::pictures::{self, ViewArgs};
use crate::{Result, console, outputs, report};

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
    /// A mesh or a cloud that is posed about like the first scan [default: that scan]
    #[arg(long, value_name = "MESH_OR_POINTS")]
    template: Option<PathBuf>,
    /// Frames per second, for an output that states them
    #[arg(long, value_name = "HZ")]
    rate: Option<f64>,
    /// The unit of length, likewise
    #[arg(long)]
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

/// What the further outputs need of the frames so far.
#[derive(Default)]
struct Record {
    fits: Vec<FrameFit>,
    /// The root-mean-square radius of each frame.
    radii: Vec<f64>,
    hidden: Vec<bool>,
    /// The frame to draw, with its panels.
    drawn: Option<(usize, [Panel; 2])>,
}

impl Track {
    pub fn execute(&self) -> Result<()> {
        let (started, scans) = (Instant::now(), Scans::open(&self.scans)?);
        let (description, tracker) = self.start(&scans)?;
        let Shape { frames, points, .. } = description.shape;
        self.check_outputs(description.shape)?;
        let mut writer = outputs::writer(|| Writer::create(&self.output, &description))?;
        let table = outputs::radii_table(&description);
        let start = |path: &Path| outputs::writer(|| Writer::create(path, &table));
        let (mut radii, mut record) =
            (self.save_uncertainty.as_deref().map(start).transpose()?, Record::default());
        let mut deliver = |tracks: Tracks<f64>| -> Result<()> {
            let shape = Shape { dims: 1, ..tracks.sequence().shape() };
            radii.iter_mut().try_for_each(|it| {
                it.write(&Sequence::new(tracks.uncertainty().to_vec(), shape)?)
            })?;
            self.add(&mut record, &tracks)?;
            Ok(writer.write(tracks.sequence())?)
        };

        let bar = ProgressBar::new(frames as u64).with_finish(ProgressFinish::AndClear);
        let blame = |error| format!("{}: {error}", self.scans.display());
        let (mut tracker, mut scan) =
            (tracker.delay((DELAYED_POINTS / points).clamp(DELAY[0], DELAY[1])), scans.read(0)?);
        for frame in 0..frames {
            let (tracks, next) = rayon::join(|| tracker.push(&scan), || scans.read(frame + 1));
            tracks.map_err(blame)?.map(&mut deliver).transpose()?;
            scan = next?;
            bar.inc(1);
        }
        tracker.finish().map_err(blame)?.map(deliver).transpose()?;
        drop(bar);

        let mut staged =
            self.stage(&record, &scans, &description, started.elapsed().as_secs_f64())?;
        staged.extend(radii.map(Writer::finish).transpose()?);
        outputs::commit([writer.finish()?].into_iter().chain(staged))?;
        scans.notes().iter().for_each(console::note);
        record.summarise(&description, started.elapsed().as_secs_f64());
        Ok(())
    }

    /// The description of the output, and a tracker of its points.
    fn start(&self, scans: &Scans) -> Result<(Description, Tracker<'static, f64>)> {
        let (mut own, tracker) = match &self.template {
            Some(path) => {
                let mut options = ReadOptions::default();
                options.zeros = Zeros::Real;
                let recording = Recording::open_with(path, options)?;
                let (own, first) = (recording.description(), recording.read_frames(0..1)?);
                if own.shape.dims != 3 {
                    return Err(format!(
                        "{}: a template has 3D points, and this has {}",
                        path.display(),
                        own.shape
                    )
                    .into());
                }
                let tracker = Tracker::with_template(first.values(), &own.faces);
                (own.clone(), tracker.map_err(|error| format!("{}: {error}", path.display()))?)
            }
            None => (scans.describe_first()?, Tracker::default()),
        };
        let mut description =
            Description::new(Shape { frames: scans.frames(), ..own.shape }, own.precision);
        (description.faces, description.colours, description.labels) =
            (own.faces, own.colours, own.labels);
        (description.rate, description.units) =
            (self.rate, self.units.clone().or(own.units.take()));
        match description.shape.points {
            0 => Err(format!(
                "{}: the first scan is empty, so give a --template",
                self.scans.display()
            )
            .into()),
            _ => Ok((description, tracker)),
        }
    }

    fn check_outputs(&self, shape: Shape) -> Result<()> {
        let extras: [(_, &[_]); 4] = [
            (&self.report, &["json"]),
            (&self.save_mask, &["npy"]),
            (&self.save_uncertainty, &["npy", "csv"]),
            (&self.picture, &["png"]),
        ];
        let extras = || extras.iter().filter_map(|&(path, names)| Some((path.as_deref()?, names)));
        let inputs =
            Vec::from_iter([&self.scans].into_iter().chain(&self.template).map(PathBuf::as_path));
        io::check_outputs(
            &inputs,
            &Vec::from_iter(extras().map(|(path, _)| path).chain([&*self.output])),
        )?;
        extras().try_for_each(|(path, names)| outputs::check_file(path, names))?;
        self.view.check(shape)
    }

    fn add(&self, record: &mut Record, tracks: &Tracks<f64>) -> Result<()> {
        let (first, Shape { points, .. }) = (record.fits.len(), tracks.sequence().shape());
        let size = |radii: &[f64]| {
            (radii.iter().map(|it| (it * it).max(0.0)).sum::<f64>() / points as f64).sqrt()
        };
        record.radii.extend(tracks.uncertainty().chunks(points).map(size));
        record.fits.extend(tracks.fits());
        record
            .hidden
            .extend(tracks.seen().iter().filter(|_| self.save_mask.is_some()).map(|seen| !seen));
        let least_certain =
            (0..record.radii.len()).max_by(|&a, &b| record.radii[a].total_cmp(&record.radii[b]));
        let frame =
            self.view.frame.or(least_certain).filter(|it| (first..record.fits.len()).contains(it));
        if let Some(frame) = frame.filter(|_| self.picture.is_some()) {
            record.drawn = Some((frame, panels(tracks, frame - first)?));
        }
        Ok(())
    }

    fn stage(
        &self,
        record: &Record,
        scans: &Scans,
        of: &Description,
        seconds: f64,
    ) -> Result<Vec<Staged>> {
        let mut staged = Vec::new();
        if let Some(path) = &self.save_mask {
            staged.push(outputs::stage(|| io::stage_mask(path, &record.hidden, of.shape.points))?);
        }
        if let Some((path, (frame, panels))) = self.picture.as_ref().zip(record.drawn.clone()) {
            let scene = Scene::default()
                .panel(Panel::cloud::<f64>(&format!("Scan {frame}"), &scans.read(frame)?));
            let scene = panels.into_iter().fold(scene, Scene::panel);
            staged
                .push(pictures::stage(path, &self.view.draw(scene, &of.faces, "90% radius", of)?)?);
        }
        if let Some(path) = &self.report {
            let each =
                |figure: fn(&FrameFit) -> f64| record.fits.iter().map(figure).collect::<Value>();
            let json = json!({
                "frames": of.shape.frames,
                "points": of.shape.points,
                "notes": scans.notes(),
                "seconds": seconds,
                "lost_frames": record.frames(|fit| fit.is_lost),
                "empty_frames": record.frames(|fit| fit.seen == 0.0),
                "seen": each(|fit| fit.seen),
                "unexplained": each(|fit| fit.unexplained),
                "strain": each(|fit| fit.strain),
                "radius": record.radii,
            });
            staged.push(report::stage(path, &json)?);
        }
        Ok(staged)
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

impl Record {
    fn frames(&self, test: fn(&FrameFit) -> bool) -> Vec<usize> {
        (0..self.fits.len()).filter(|&frame| test(&self.fits[frame])).collect()
    }

    fn summarise(&self, of: &Description, seconds: f64) {
        let runs = |frames: Vec<usize>| {
            let run = |run: &[usize]| {
                if let [first, .., last] = run {
                    format!("{first} to {last}")
                } else {
                    run[0].to_string()
                }
            };
            (!frames.is_empty()).then(|| {
                console::list(
                    Vec::from_iter(frames.chunk_by(|a, b| a + 1 == *b).map(run)).into_iter(),
                )
            })
        };
        if let Some(frames) = runs(self.frames(|fit| fit.seen == 0.0)) {
            console::note(format_args!("the subject was not seen in frames {frames}"));
        }
        if let Some(frames) = runs(self.frames(|fit| fit.is_lost)) {
            console::tell(format_args!("warning: tracking was probably lost in frames {frames}"));
        }
        let count = self.fits.len() as f64;
        let seen = 100.0 * self.fits.iter().map(|fit| fit.seen).sum::<f64>() / count;
        let radius = console::figure(self.radii.iter().sum::<f64>() / count);
        let units = of.units.as_ref().map(|units| format!(" {units}")).unwrap_or_default();
        console::tell(format_args!(
            "tracked {} in {seconds:.2} s, {seen:.0}% seen, usual 90% radius {radius}{units}",
            of.shape
        ));
    }
}

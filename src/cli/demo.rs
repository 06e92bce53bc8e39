//! `pointfill demo`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use crate::cli::console::{figure, print, row};
use crate::cli::{Result, outputs, pictures, track};
use crate::io;
use crate::render::{Panel, Picture, Plot, Scene};
use crate::solvers::{Auto, Copc, Scopc, Spline};
use crate::synthetic::{self, Animation, Damage};
use crate::tracking::Tracker;
use crate::{Observations, Sequence, Solution, Solver, metrics};

/// The known shares of the sweep.
const SHARES: [f64; 5] = [0.1, 0.2, 0.3, 0.5, 0.7];
const SCAN_POINTS: usize = 6000;

#[derive(Args)]
pub struct Demo {
    /// The animation's frames
    #[arg(long, value_name = "N", default_value_t = 100)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=2000))]
    frames: u32,
    /// The animation's points
    #[arg(long, value_name = "N", default_value_t = 4000)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=200_000))]
    points: u32,
    /// The share of points that the damage leaves
    #[arg(long, value_name = "SHARE", default_value_t = 0.3)]
    known: f64,
    /// Lose whole regions for many frames, not scattered points
    #[arg(long, group = "damage")]
    holes: bool,
    /// See only what faces a fixed camera
    #[arg(long, group = "damage")]
    camera: bool,
    /// See each point in one run of frames, as a tracker does
    #[arg(long, group = "damage")]
    tracks: bool,
    /// Lose whole limbs, each for a fifth of the frames
    #[arg(long, group = "damage")]
    limbs: bool,
    /// Scan the body with two cameras, and track it through the raw scans
    #[arg(long, group = "damage", conflicts_with_all = ["sweep", "known"])]
    scans: bool,
    /// Seeds the animation and the damage
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// One frame of the input, and of each method's error
    #[arg(long, value_name = "FILE.png", default_value = "pointfill-demo.png")]
    picture: PathBuf,
    /// Also plot each method's error against the known share
    #[arg(long, value_name = "FILE.png")]
    sweep: Option<PathBuf>,
}

/// From the simplest to the best.
fn solvers() -> Vec<Box<dyn Solver<f32>>> {
    vec![
        Box::new(Spline),
        Box::new(Copc::default()),
        Box::new(Scopc::default()),
        Box::new(Auto::default()),
    ]
}

impl Demo {
    pub fn execute(&self) -> Result<()> {
        let files: Vec<_> =
            [&self.picture].into_iter().chain(&self.sweep).map(|it| &**it).collect();
        io::check_outputs(&[], &files)?;
        files.iter().try_for_each(|path| outputs::check_file(path, &["png"]))?;
        if self.scans {
            return self.track_scans();
        }
        let truth = synthetic::body(self.frames as usize, self.points as usize, self.seed)?;
        let observed = self.damage(&truth.sequence, self.known)?;
        let missing = 100.0 * (1.0 - observed.known_share());
        print(format_args!("A jointed body, {}, {missing:.0}% missing\n", observed.shape()))?;
        print(format_args!(
            "{:<12}{:>10}{:>12}{:>10}",
            "method", "KG error", "rms (mm)", "time (s)"
        ))?;
        let mut solutions = Vec::new();
        for solver in solvers() {
            let solution = solver.solve(&observed)?;
            let scores = metrics::Comparison::new(&truth.sequence, solution.sequence())?;
            let [kg, rms] = [scores.kg_error()?, 1000.0 * scores.rms_distance()].map(figure);
            let seconds = solution.report().elapsed.as_secs_f64();
            print(format_args!("{:<12}{kg:>10}{rms:>12}{seconds:>10.3}", solver.name()))?;
            solutions.push((solver.name(), solution));
        }
        let mut staged =
            vec![pictures::stage(&self.picture, &draw(&truth, &observed, &solutions)?)?];
        if let Some(path) = &self.sweep {
            staged.push(pictures::stage(path, &self.plot_sweep(&truth.sequence)?)?);
        }
        outputs::commit(staged)?;
        print("\nThe KG error is a percentage of the cloud's radius.")?;
        files.iter().try_for_each(|path| print(format_args!("Wrote {}", path.display())))
    }

    fn track_scans(&self) -> Result<()> {
        let truth = synthetic::body::<f64>(self.frames as usize, self.points as usize, self.seed)?;
        let scans = synthetic::scans(&truth, SCAN_POINTS, 2, self.seed)?;
        print(format_args!(
            "A jointed body, {}, in raw scans of {SCAN_POINTS} points\n",
            truth.sequence.shape()
        ))?;
        let started = Instant::now();
        let tracks =
            Tracker::with_template(truth.sequence.frame(0), &truth.faces)?.track(&scans)?;
        let (rate, scores) = (
            scans.len() as f64 / started.elapsed().as_secs_f64(),
            metrics::Comparison::new(&truth.sequence, tracks.sequence())?,
        );
        row("KG error", figure(scores.kg_error()?))?;
        row("rms (mm)", figure(1000.0 * scores.rms_distance()))?;
        row("frames/s", format_args!("{rate:.1}"))?;
        row("lost frames", tracks.lost_frames().len())?;

        let (frame, mut errors) =
            (scans.len() - 1, metrics::distances(&truth.sequence, tracks.sequence())?);
        errors.iter_mut().for_each(|metres| *metres *= 1000.0);
        let [marked, _] = track::panels(&tracks, frame)?;
        let panels = [
            Panel::cloud("The last scan", &scans[frame]),
            marked,
            Panel::heat_map("Error", tracks.sequence(), frame, &errors)?,
        ];
        let scene = panels
            .into_iter()
            .fold(Scene::default(), Scene::panel)
            .faces(&truth.faces)
            .scale_label("error (mm)");
        outputs::commit([pictures::stage(&self.picture, &scene.draw()?)?])?;
        print(format_args!("\nWrote {}", self.picture.display()))
    }

    fn damage(&self, truth: &Sequence<f32>, known: f64) -> Result<Observations<f32>> {
        let damage = match self {
            Self { holes: true, .. } => Damage::holes,
            Self { camera: true, .. } => Damage::camera,
            Self { tracks: true, .. } => Damage::tracks,
            Self { limbs: true, .. } => Damage::limbs,
            _ => Damage::uniform,
        };
        Ok(damage(known).apply(truth, self.seed)?)
    }

    fn plot_sweep(&self, truth: &Sequence<f32>) -> Result<Picture> {
        let mut plot = Plot::error_by_known_share("KG error");
        for solver in solvers() {
            let score = |&known: &f64| -> Result<_> {
                let solution = solver.solve(&self.damage(truth, known)?)?;
                Ok((known, metrics::Comparison::new(truth, solution.sequence())?.kg_error()?))
            };
            plot = plot.line(solver.name(), SHARES.iter().map(score).collect::<Result<Vec<_>>>()?);
        }
        Ok(plot.draw()?)
    }
}

fn draw(
    truth: &Animation<f32>,
    observed: &Observations<f32>,
    solutions: &[(&str, Solution<f32>)],
) -> Result<Picture> {
    let frame = observed.shape().frames / 2;
    let mut scene = Scene::default().panel(Panel::plain("Input", observed.sequence(), frame)?);
    for (name, solution) in solutions {
        let mut errors = metrics::distances(&truth.sequence, solution.sequence())?;
        errors.iter_mut().for_each(|metres| *metres *= 1000.0);
        scene = scene.panel(Panel::heat_map(name, solution.sequence(), frame, &errors)?);
    }
    Ok(scene.faces(&truth.faces).scale_label("error (mm)").draw()?)
}

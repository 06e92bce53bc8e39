//! `pointfill fill`.

use std::path::{Path, PathBuf};

use clap::Args;
use pointfill::io::{self, Description, Format, Precision, Recording, Staged, Writer};
use pointfill::render::Plot;
use pointfill::solvers::Report;
use pointfill::{Observations, Scalar, Sequence, Shape, Solution, Solver};

use crate::input::{self, InputArgs, with_scalar};
use crate::method::MethodArgs;
use crate::pictures::{self, ViewArgs};
use crate::run::RunArgs;
use crate::{Result, console, outputs, report};

#[derive(Args)]
pub struct Fill {
    #[command(flatten)]
    input: InputArgs,
    /// The repaired copy; its extension chooses the format
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Faces that join the points: an NPY array, or a PLY or OBJ file [default: the input's]
    #[arg(long, value_name = "FACES")]
    mesh: Option<PathBuf>,
    /// Do not use the input's own faces as the graph
    #[arg(long, conflicts_with = "mesh")]
    no_mesh: bool,
    /// A complete sequence that gives the graphs and nothing else
    #[arg(long, value_name = "COMPLETE")]
    graph_from: Option<PathBuf>,
    #[command(flatten)]
    method: MethodArgs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    extras: Extras,
}

#[derive(Args)]
#[command(next_help_heading = "Further outputs")]
struct Extras {
    /// Everything that the solver reports
    #[arg(long, value_name = "FILE.json")]
    report: Option<PathBuf>,
    /// A (frames, points) array that is true where a point was filled
    #[arg(long, value_name = "FILE.npy")]
    save_mask: Option<PathBuf>,
    /// A (frames, points) array or table of each filled point's 90% radius
    #[arg(long, value_name = "FILE.npy|csv")]
    save_uncertainty: Option<PathBuf>,
    /// A plot of the residual by iteration
    #[arg(long, value_name = "FILE.png")]
    convergence: Option<PathBuf>,
    /// One frame before and after
    #[arg(long, value_name = "FILE.png")]
    picture: Option<PathBuf>,
    #[command(flatten)]
    view: ViewArgs,
}

impl Fill {
    pub fn execute(&self) -> Result<()> {
        let recording = self.input.open()?;
        let format = self.check_outputs(&recording)?;
        with_scalar!(recording, T => self.in_memory::<T>(&recording, format))
    }

    /// Finds what would stop the outputs before the solve and not after, and returns the format.
    fn check_outputs(&self, recording: &Recording) -> Result<Format> {
        let graphs = self.mesh.iter().chain(&self.graph_from).map(PathBuf::as_path);
        let inputs: Vec<_> = self.input.paths().chain(graphs).collect();
        let extras = self.extras.files().map(|(path, _)| path);
        io::check_outputs(&inputs, &extras.chain([&*self.output]).collect::<Vec<_>>())?;
        self.extras.files().try_for_each(|(path, names)| outputs::check_file(path, names))?;
        self.extras.view.check(recording.description().shape)?;
        Ok(self.writer(recording)?.format())
    }

    fn writer<'a>(&self, recording: &'a Recording) -> Result<Writer<'a>> {
        outputs::writer(|| Writer::like(&self.output, recording))
    }

    fn in_memory<T: Scalar>(&self, recording: &Recording, format: Format) -> Result<()> {
        let description = recording.description();
        let faces = input::faces(self.mesh.as_deref(), description)?;
        let observed = self.input.observations::<T>(recording)?;
        let solution =
            self.solver(&faces, description)?.solve_with(&observed, self.run.with_bar()?)?;
        let notes = [input::notes(recording), outputs::assumptions(format, recording)].concat();

        let mut staged = self.extras.arrays(description, &solution)?;
        staged.extend(self.extras.pictures(description, &faces, &observed, &solution)?);
        drop(observed);
        if let Some(path) = &self.extras.report {
            let mut json = report::json(solution.report(), description, &notes);
            report::add_states(&mut json, solution.states(), description.shape.points);
            staged.push(report::stage(path, &json)?);
        }
        let mut writer = self.writer(recording)?;
        writer.write(solution.sequence())?;
        outputs::commit([writer.finish()?].into_iter().chain(staged))?;
        summarise(solution.report(), description, &notes);
        Ok(())
    }

    fn solver<T: Scalar>(
        &self,
        faces: &[Vec<usize>],
        of: &Description,
    ) -> Result<Box<dyn Solver<T>>> {
        let mesh = input::graph(if self.no_mesh { &[] } else { faces }, of.shape.points)?;
        let complete = self.graph_from.as_deref().map(io::read::<T>).transpose()?;
        Ok(self.method.solver(mesh.as_ref(), complete.as_ref())?)
    }
}

impl Extras {
    /// The files that were asked for, each with the extensions that it may have.
    fn files(&self) -> impl Iterator<Item = (&Path, &'static [&'static str])> {
        let all: [(_, &[_]); 5] = [
            (&self.report, &["json"]),
            (&self.save_mask, &["npy"]),
            (&self.save_uncertainty, &["npy", "csv"]),
            (&self.convergence, &["png"]),
            (&self.picture, &["png"]),
        ];
        all.into_iter().filter_map(|(path, extensions)| Some((path.as_deref()?, extensions)))
    }

    fn arrays<T: Scalar>(&self, of: &Description, solution: &Solution<T>) -> Result<Vec<Staged>> {
        let mut staged = Vec::new();
        if let Some(path) = &self.save_mask {
            let filled: Vec<_> = solution.states().iter().map(|state| state.is_filled()).collect();
            staged.push(outputs::stage(|| io::stage_mask(path, &filled, of.shape.points))?);
        }
        if let Some(path) = &self.save_uncertainty {
            let method = solution.report().method;
            let radii = solution.uncertainty().ok_or_else(|| {
                format!("{method} gives no uncertainty; leave out --method or --save-uncertainty")
            })?;
            let mut table = Description::new(Shape { dims: 1, ..of.shape }, Precision::of::<T>());
            (table.labels, table.first_frame) = (of.labels.clone(), of.first_frame);
            let mut writer = outputs::writer(|| Writer::create(path, &table))?;
            writer.write(&Sequence::new(radii.to_vec(), table.shape)?)?;
            staged.push(writer.finish()?);
        }
        Ok(staged)
    }

    fn pictures<T: Scalar>(
        &self,
        of: &Description,
        faces: &[Vec<usize>],
        observed: &Observations<T>,
        solution: &Solution<T>,
    ) -> Result<Vec<Staged>> {
        let mut staged = Vec::new();
        if let Some(path) = &self.convergence {
            staged.push(pictures::stage(path, &Plot::convergence([solution.report()]).draw()?)?);
        }
        if let Some(path) = &self.picture {
            let picture = self.view.before_and_after(of, faces, observed, solution)?;
            staged.push(pictures::stage(path, &picture)?);
        }
        Ok(staged)
    }
}

fn summarise(report: &Report, description: &Description, notes: &[String]) {
    notes.iter().for_each(console::note);
    if !report.empty_frames.is_empty() {
        let frames = console::count(report.empty_frames.len(), "frame");
        console::note(format_args!("nothing was seen in {frames}"));
    }
    if !report.unfillable_points.is_empty() {
        let names = report.unfillable_points.iter().map(|&point| input::name(description, point));
        let points = console::count(names.len(), "point");
        console::tell(format_args!(
            "warning: nothing locates {points}, left missing: {}",
            console::list(names)
        ));
    }
    console::tell(report);
}

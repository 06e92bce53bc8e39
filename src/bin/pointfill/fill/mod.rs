//! `pointfill fill`.

mod extras;
mod memory;
#[cfg(feature = "mpi")]
mod mpi;
mod reference;
mod suspects;

use std::ops::Range;
use std::path::PathBuf;

use clap::Args;
use pointfill::io::{self, Description, Format, Recording, Writer};
use pointfill::solvers::{Report, Windows};
use pointfill::{Error, Observations, Run, Scalar, Solution, Solver};

use self::extras::{Extras, Record};
use crate::input::{self, GraphArgs, InputArgs, with_scalar};
use crate::method::MethodArgs;
use crate::run::RunArgs;
use crate::{Result, console, outputs};

#[derive(Args)]
pub struct Fill {
    #[command(flatten)]
    input: InputArgs,
    /// The repaired copy; its extension chooses the format
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// A static trial, another take or a rest mesh of the same subject, matched by label or else by
    /// index. It lends shapes and poses, and so locates points that the input never shows
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    reference: Option<PathBuf>,
    #[command(flatten)]
    graphs: GraphArgs,
    /// Past this size, such as 2G, fill an NPY file, PC2 file or folder a window at a time
    /// [default: half of the machine's or container's memory]
    #[arg(long, value_name = "BYTES", value_parser = memory::parse, help_heading = "Options")]
    memory_limit: Option<u64>,
    /// Share the frames among the processes that mpirun started
    #[arg(long, conflicts_with = "memory_limit", help_heading = "Options")]
    mpi: bool,
    #[command(flatten)]
    method: MethodArgs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    extras: Extras,
}

impl Fill {
    pub fn execute(&self) -> Result<()> {
        // The faces of a mesh also serve the picture.
        self.method.check(self.graphs.flag().filter(|_| self.extras.picture.is_none()))?;
        if self.mpi {
            #[cfg(feature = "mpi")]
            return self.over_mpi();
            #[cfg(not(feature = "mpi"))]
            return Err("--mpi needs a build with `--features cli,mpi`".into());
        }
        let recording = self.input.open()?;
        let format = self.check_outputs(&recording)?;
        with_scalar!(recording, T => self.fill::<T>(&recording, format))
    }

    /// Finds what would stop the outputs before the solve and not after, and returns the format.
    fn check_outputs(&self, recording: &Recording) -> Result<Format> {
        let inputs: Vec<_> = self
            .input
            .paths()
            .chain(self.graphs.paths())
            .chain(self.reference.as_deref())
            .collect();
        let extras = self.extras.files().map(|(path, _)| path);
        io::check_outputs(&inputs, &extras.chain([&*self.output]).collect::<Vec<_>>())?;
        self.extras.files().try_for_each(|(path, names)| outputs::check_file(path, names))?;
        self.extras.view.check(recording.description().shape)?;
        Ok(self.writer(recording)?.format())
    }

    fn writer<'a>(&self, recording: &'a Recording) -> Result<Writer<'a>> {
        outputs::writer(|| Writer::like(&self.output, recording))
    }

    /// The reference, and a note on the points that it lacks.
    fn reference<T: Scalar>(
        &self,
        input: &Description,
    ) -> Result<(Option<Observations<T>>, Option<String>)> {
        let (reference, note) =
            self.reference.as_deref().map(|path| reference::read(path, input)).transpose()?.unzip();
        Ok((reference, note.flatten()))
    }

    fn fill<T: Scalar>(&self, recording: &Recording, format: Format) -> Result<()> {
        let description = recording.description();
        let (reference, lacking) = self.reference::<T>(description)?;
        let lent_frames = reference.as_ref().map_or(0, |reference| reference.shape().frames);
        let window = memory::window::<T>(recording, lent_frames, format, self.memory_limit)?;
        let faces = self.graphs.faces(description)?;
        let (mesh, complete) = self.graphs.load::<T>(&faces, description.shape)?;
        let solver = self.method.solver(mesh.as_ref(), complete.as_ref())?;
        drop(complete);

        let (mut writer, mut record) =
            (self.writer(recording)?, Record::new(&self.extras, description));
        let table = record.uncertainty_table::<T>();
        let mut radii = record.uncertainty_writer(&table)?;
        let run = self.run.with_bar()?.uncertainty(self.extras.save_uncertainty.is_some());
        let (mut notes, run) =
            (Vec::from_iter(lacking), reference.iter().fold(run, Run::reference));
        let mut deliver = |record: &mut Record<'_>, solution: &Solution<T>| -> Result<()> {
            record.add(solution, radii.as_mut())?;
            Ok(writer.write(solution.sequence())?)
        };
        if let Some(window) = window {
            if self.extras.picture.is_some() {
                return Err(
                    "--picture needs the whole sequence, which does not fit --memory-limit".into(),
                );
            }
            notes.push(format!("filled {window} frames at a time, to stay within --memory-limit"));
            if self.run.max_gap.is_some_and(|limit| limit >= window.div_ceil(2)) {
                let most = window.div_ceil(2) - 1;
                return Err(format!("--memory-limit leaves room for a --max-gap of {most} at most; raise the one or lower the other").into());
            }
            let read = |frames: Range<usize>| {
                Ok((recording.read_frames(frames.clone())?, recording.confidences(frames)?))
            };
            Windows::new(window).fill_with_confidence(
                description.shape,
                &solver,
                run,
                read,
                |batch| deliver(&mut record, &batch),
            )?;
        } else {
            let observed = self.input.observations::<T>(recording)?;
            let solution = solver.solve_with(&observed, run)?;
            record.draw(&faces, &observed, &solution)?;
            drop(observed);
            deliver(&mut record, &solution)?;
        }

        notes.extend([input::notes(recording), outputs::assumptions(format, recording)].concat());
        if record.lacks_radii {
            notes.push("too few observations to hold any out, so some radii are NaN".into());
        }
        let (report, mut staged) = record.finish(&notes)?;
        if report.unfilled == description.shape.frames * description.shape.points {
            return Err(format!("{}: {}", self.input.path.display(), Error::NothingObserved).into());
        }
        staged.extend(radii.map(Writer::finish).transpose()?);
        outputs::commit([writer.finish()?].into_iter().chain(staged))?;
        summarise(&report, description, &notes);
        Ok(())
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
    for (method, error) in &report.failures {
        console::note(format_args!("{method} was left out: {error}"));
    }
    suspects::summarise(report, description);
    console::tell(report);
}

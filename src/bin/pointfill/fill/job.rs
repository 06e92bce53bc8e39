//! One input of `fill`, from its file to its outputs.

use std::ops::Range;
use std::path::{Path, PathBuf};

use pointfill::io::{self, Description, Format, Recording, Writer};
use pointfill::solvers::Windows;
use pointfill::{Error, Observations, Run, Scalar, Solution, Solver};

use super::extras::{Extras, Record};
use super::memory::{self, Budget, Needs};
use super::summary::Summary;
use super::{Fill, reference, skip};
use crate::input::{self, with_scalar};
use crate::{Result, outputs};

pub struct Job<'a> {
    pub fill: &'a Fill,
    pub input: &'a Path,
    pub output: PathBuf,
    pub extras: Extras,
    /// The memory that it shares with the rest of a batch.
    pub budget: Option<&'a Budget>,
}

impl Job<'_> {
    pub fn run(&self) -> Result<Summary> {
        let recording = self.fill.read.open(self.input)?;
        // A batch checks the names of all its jobs at once.
        if self.budget.is_none() {
            io::check_outputs(&self.fill.paths(), &Vec::from_iter(self.outputs()))?;
        }
        let format = self.check_outputs(&recording)?;
        with_scalar!(recording, T => self.solve::<T>(&recording, format))
    }

    pub fn outputs(&self) -> impl Iterator<Item = &Path> {
        self.extras.files().map(|(path, _)| path).chain([&*self.output])
    }

    /// Finds what would stop the outputs before the solve and not after, and returns the format.
    pub fn check_outputs(&self, recording: &Recording) -> Result<Format> {
        self.extras.files().try_for_each(|(path, names)| outputs::check_file(path, names))?;
        self.extras.view.check(recording.description().shape)?;
        Ok(self.writer(recording)?.format())
    }

    pub fn writer<'a>(&self, recording: &'a Recording) -> Result<Writer<'a>> {
        outputs::writer(|| Writer::like(&self.output, recording))
    }

    /// The reference, with a note on the points that it lacks.
    pub fn reference<T: Scalar>(
        &self,
        input: &Description,
        notes: &mut Vec<String>,
    ) -> Result<Option<Observations<T>>> {
        let read = |path| reference::read(path, input);
        let (reference, note) = self.fill.reference.as_deref().map(read).transpose()?.unzip();
        notes.extend(note.flatten());
        Ok(reference)
    }

    /// The points of `--skip`. Not every file of a batch need have them.
    pub fn skipped(&self, of: &Description, notes: &mut Vec<String>) -> Result<Vec<usize>> {
        let (points, unmatched) = skip::points(&self.fill.skip, of);
        let note =
            unmatched.map(|label| format!("--skip names {label}, and no point is called so"));
        match note {
            Some(note) if self.budget.is_none() => {
                return Err(format!("{}: {note}", self.input.display()).into());
            }
            note => notes.extend(note),
        }
        Ok(points)
    }

    fn solve<T: Scalar>(&self, recording: &Recording, format: Format) -> Result<Summary> {
        let (Self { fill, extras, .. }, description) = (self, recording.description());
        let mut notes = Vec::new();
        let (reference, skipped) =
            (self.reference::<T>(description, &mut notes)?, self.skipped(description, &mut notes)?);
        let needs =
            Needs::of::<T>(description.shape, reference.as_ref().map_or(0, |it| it.shape().frames));
        let limit = fill.memory_limit.unwrap_or_else(memory::default_limit);
        let window = needs.window(limit, [recording.format(), format])?;
        let _share = self.budget.map(|budget| budget.take(needs.whole(), limit));
        let faces = fill.graphs.faces(description)?;
        let (mesh, complete) = fill.graphs.load::<T>(&faces, description.shape)?;
        let solver = fill.method.solver(mesh.as_ref(), complete.as_ref())?;
        drop(complete);

        let (mut writer, mut record) = (self.writer(recording)?, Record::new(extras, description));
        let table = outputs::radii_table(description);
        let mut radii = record.uncertainty_writer(&table)?;
        let run = if self.budget.is_some() { fill.run.quiet() } else { fill.run.with_bar()? };
        let run = reference
            .iter()
            .fold(run.uncertainty(extras.need_radii()).skip(&skipped), Run::reference);
        let mut deliver = |record: &mut Record<'_>, solution: &Solution<T>| -> Result<()> {
            record.add(solution, radii.as_mut())?;
            Ok(writer.write(solution.sequence())?)
        };
        if let Some(window) = window {
            self.check_window(window)?;
            notes.push(format!("filled {window} frames at a time, to stay within --memory-limit"));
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
            let observed = recording.observations::<T>()?;
            let solution = solver.solve_with(&observed, run)?;
            record.draw(&faces, &observed, &solution)?;
            drop(observed);
            deliver(&mut record, &solution)?;
        }

        notes.extend(input::notes(recording).into_iter().chain(input::losses(recording, format)));
        if record.lacks_radii {
            notes.push("too few observations to hold any out, so some radii are NaN".into());
        }
        let (summary, mut staged) = record.finish(&notes)?;
        if summary.report.unfilled == description.shape.frames * description.shape.points {
            return Err(format!("{}: {}", self.input.display(), Error::NothingObserved).into());
        }
        staged.extend(radii.map(Writer::finish).transpose()?);
        outputs::commit([writer.finish()?].into_iter().chain(staged))?;
        Ok(summary)
    }

    fn check_window(&self, window: usize) -> Result<()> {
        if let Some(flag) = self.extras.picture_flag() {
            return Err(format!(
                "{flag} needs the whole sequence, which does not fit --memory-limit"
            )
            .into());
        }
        let most = window.div_ceil(2) - 1;
        match self.fill.run.max_gap {
            Some(limit) if limit > most => Err(format!("--memory-limit leaves room for a --max-gap of {most} at most; raise the one or lower the other").into()),
            _ => Ok(()),
        }
    }
}

//! One input of `fill`, from its file to its outputs.

use std::ops::Range;
use std::path::Path;

use super::Options;
use super::extras::Extras;
use super::memory::{self, Budget, Needs};
use super::record::Record;
use super::summary::Summary;
use crate::cli::input::{Input, with_scalar};
use crate::cli::{Result, describe, outputs};
use crate::io::{self, Format, Recording, Staged, Writer};
use crate::solvers::Windows;
use crate::{Error, Scalar, Solution};

pub struct Job<'a> {
    pub options: &'a Options,
    pub input: &'a Input,
    pub extras: Extras,
    /// The memory that it shares with the rest of a batch.
    pub budget: Option<&'a Budget>,
}

impl Job<'_> {
    pub fn run(&self, output: &Path) -> Result<Summary> {
        let recording = self.open(Some(output))?;
        let mut writer = outputs::copy(output, &recording)?;
        let (summary, staged) = with_scalar!(recording, T => {
            self.solve::<T>(&recording, writer.format(), &mut |it| Ok(writer.write(it.sequence())?))?
        });
        outputs::commit([writer.finish()?].into_iter().chain(staged))?;
        Ok(summary)
    }

    /// Opens the input, and finds what would stop the outputs before the solve and not after.
    pub fn open(&self, output: Option<&Path>) -> Result<Recording> {
        let recording = match self.budget {
            Some(_) => self.options.read.open_in_batch(self.input)?,
            None => self.options.read.open(self.input)?,
        };
        self.check_outputs(&recording, output).map(|()| recording)
    }

    pub fn check_outputs(&self, recording: &Recording, output: Option<&Path>) -> Result<()> {
        // A batch checks the names of all its jobs at once.
        if self.budget.is_none() {
            let inputs = Vec::from_iter(self.options.paths().chain(self.input.file()));
            io::check_outputs(&inputs, &Vec::from_iter(self.extras.paths().chain(output)))?;
        }
        self.extras.files().try_for_each(|(path, names)| outputs::check_file(path, names))?;
        self.extras.view.check(recording.description().shape)
    }

    /// Hands the solution to `deliver`, whole or in batches, and stages the further outputs.
    pub fn solve<T: Scalar>(
        &self,
        recording: &Recording,
        format: Format,
        deliver: &mut dyn FnMut(Solution<T>) -> Result<()>,
    ) -> Result<(Summary, Vec<Staged>)> {
        let (Self { options, extras, .. }, description) = (self, recording.description());
        let (setup, mut notes) = (&options.setup, Vec::new());
        let prepared = setup.prepare::<T>(description, &mut notes, self.budget.is_none())?;
        let lent_frames = prepared.reference.as_ref().map_or(0, |it| it.shape().frames);
        let needs = Needs::of::<T>(description.shape, lent_frames);
        let limit = options.memory_limit.unwrap_or_else(memory::default_limit);
        let window = needs.window(limit, [recording.format(), format])?;
        let _share = self.budget.map(|budget| budget.take(needs.whole(), limit));

        let (mut record, table) =
            (Record::new(extras, description), outputs::radii_table(description));
        let mut radii =
            extras.save_uncertainty.as_ref().map(|it| outputs::create(it, &table)).transpose()?;
        let run = if self.budget.is_some() { setup.run.quiet() } else { setup.run.with_bar()? };
        let run = prepared.lend(run.uncertainty(extras.need_radii()));
        let mut deliver = |record: &mut Record<'_>, solution: Solution<T>| {
            record.add(&solution, radii.as_mut())?;
            deliver(solution)
        };
        if let Some(window) = window {
            self.check_window(window)?;
            notes.push(format!("filled {window} frames at a time, to stay within --memory-limit"));
            let read = |frames: Range<usize>| {
                Ok((recording.read_frames(frames.clone())?, recording.confidences(frames)?))
            };
            Windows::new(window).fill_with_confidence(
                description.shape,
                &prepared.solver,
                run,
                read,
                |batch| deliver(&mut record, batch),
            )?;
        } else {
            let observed = recording.observations::<T>()?;
            let solution = prepared.solver.solve_with(&observed, run)?;
            record.draw(&prepared.faces, &observed, &solution)?;
            drop(observed);
            deliver(&mut record, solution)?;
        }

        notes.extend(
            describe::notes(recording).into_iter().chain(describe::losses(recording, format)),
        );
        if record.lacks_radii {
            notes.push("too few observations to hold any out, so some radii are NaN".into());
        }
        let (summary, mut staged) = record.finish(&notes)?;
        if summary.report.unfilled == description.shape.frames * description.shape.points {
            return Err(format!("{}: {}", self.input, Error::NothingObserved).into());
        }
        staged.extend(radii.map(Writer::finish).transpose()?);
        Ok((summary, staged))
    }

    fn check_window(&self, window: usize) -> Result<()> {
        if let Some(flag) = self.extras.picture_flag() {
            return Err(format!(
                "{flag} needs the whole sequence, which does not fit --memory-limit"
            )
            .into());
        }
        let most = window.div_ceil(2) - 1;
        match self.options.setup.run.max_gap {
            Some(limit) if limit > most => Err(format!(
                "--memory-limit leaves room for a --max-gap of {most} at most; raise the one or \
                 lower the other"
            )
            .into()),
            _ => Ok(()),
        }
    }
}

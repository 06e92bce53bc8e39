//! What `fill` can write beside the repaired copy.

use std::path::{Path, PathBuf};

use clap::Args;
use pointfill::io::{self, Description, Precision, Staged, Writer};
use pointfill::render::Plot;
use pointfill::solvers::{PointState, Report};
use pointfill::{Observations, Scalar, Sequence, Shape, Solution};

use crate::pictures::{self, ViewArgs};
use crate::{Result, outputs, report};

#[derive(Args)]
#[command(next_help_heading = "Further outputs")]
pub struct Extras {
    /// Everything that the solver reports
    #[arg(long, value_name = "FILE.json")]
    pub report: Option<PathBuf>,
    /// A (frames, points) array that is true where a point was filled
    #[arg(long, value_name = "FILE.npy")]
    save_mask: Option<PathBuf>,
    /// A (frames, points) array or table of each filled point's 90% radius
    #[arg(long, value_name = "FILE.npy|csv")]
    pub save_uncertainty: Option<PathBuf>,
    /// A plot of the residual by iteration
    #[arg(long, value_name = "FILE.png")]
    convergence: Option<PathBuf>,
    /// One frame before and after
    #[arg(long, value_name = "FILE.png")]
    pub picture: Option<PathBuf>,
    #[command(flatten)]
    pub view: ViewArgs,
}

impl Extras {
    /// The files that were asked for, each with the extensions that it may have.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &'static [&'static str])> {
        let all: [(_, &[_]); 5] = [
            (&self.report, &["json"]),
            (&self.save_mask, &["npy"]),
            (&self.save_uncertainty, &["npy", "csv"]),
            (&self.convergence, &["png"]),
            (&self.picture, &["png"]),
        ];
        all.into_iter().filter_map(|(path, extensions)| Some((path.as_deref()?, extensions)))
    }
}

/// Gathers what the further outputs need from one solution, or from one batch after another.
pub struct Record<'a> {
    extras: &'a Extras,
    of: &'a Description,
    frames: usize,
    report: Option<Report>,
    /// Kept only if some output needs them.
    states: Vec<PointState>,
    staged: Vec<Staged>,
    /// Whether some filled points were saved without a radius.
    pub lacks_radii: bool,
}

impl<'a> Record<'a> {
    pub fn new(extras: &'a Extras, of: &'a Description) -> Self {
        Self {
            extras,
            of,
            frames: 0,
            report: None,
            states: Vec::new(),
            staged: Vec::new(),
            lacks_radii: false,
        }
    }

    pub fn uncertainty_table<T: Scalar>(&self) -> Description {
        let mut table = Description::new(Shape { dims: 1, ..self.of.shape }, Precision::of::<T>());
        (table.labels, table.first_frame) = (self.of.labels.clone(), self.of.first_frame);
        table
    }

    pub fn uncertainty_writer<'t>(&self, table: &'t Description) -> Result<Option<Writer<'t>>> {
        let start = |path: &Path| outputs::writer(|| Writer::create(path, table));
        self.extras.save_uncertainty.as_deref().map(start).transpose()
    }

    pub fn add<T: Scalar>(
        &mut self,
        solution: &Solution<T>,
        radii: Option<&mut Writer<'_>>,
    ) -> Result<()> {
        let (shape, report) = (solution.sequence().shape(), solution.report());
        if let Some(writer) = radii {
            let unknown = |&state: &PointState| {
                if state == PointState::Observed { T::zero() } else { T::nan() }
            };
            // There are none if no observation could be held out.
            self.lacks_radii |= solution.uncertainty().is_none() && report.filled > 0;
            let radii = solution
                .uncertainty()
                .map_or_else(|| solution.states().iter().map(unknown).collect(), <[T]>::to_vec);
            writer.write(&Sequence::new(radii, Shape { dims: 1, ..shape })?)?;
        }
        if self.extras.report.is_some() || self.extras.save_mask.is_some() {
            self.states.extend_from_slice(solution.states());
        }
        match &mut self.report {
            Some(earlier) => earlier.append(self.frames, report),
            None => self.report = Some(report.clone()),
        }
        self.frames += shape.frames;
        Ok(())
    }

    /// Draws the before-and-after picture, if one was asked for.
    pub fn draw<T: Scalar>(
        &mut self,
        faces: &[Vec<usize>],
        observed: &Observations<T>,
        solution: &Solution<T>,
    ) -> Result<()> {
        if let Some(path) = &self.extras.picture {
            let picture = self.extras.view.before_and_after(self.of, faces, observed, solution)?;
            self.staged.push(pictures::stage(path, &picture)?);
        }
        Ok(())
    }

    /// The report on all frames, and the files that are ready to commit.
    pub fn finish(self, notes: &[String]) -> Result<(Report, Vec<Staged>)> {
        let Self { extras, of, report, states, mut staged, .. } = self;
        let report = report.ok_or("no frames were filled")?;
        if let Some(path) = &extras.save_mask {
            let filled: Vec<_> = states.iter().map(|state| state.is_filled()).collect();
            staged.push(outputs::stage(|| io::stage_mask(path, &filled, of.shape.points))?);
        }
        if let Some(path) = &extras.convergence {
            staged.push(pictures::stage(path, &Plot::convergence([&report]).draw()?)?);
        }
        if let Some(path) = &extras.report {
            let mut json = report::json(&report, of, notes);
            report::add_states(&mut json, &states, of.shape.points);
            staged.push(report::stage(path, &json)?);
        }
        Ok((report, staged))
    }
}

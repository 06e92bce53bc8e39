//! What `fill` can write beside the repaired copy.

use std::path::{Path, PathBuf};

use crate::io::{self, Description, Staged, Writer};
use crate::render::{Plot, Trajectories};
use crate::solvers::{PointState, Report};
use crate::{Observations, Scalar, Sequence, Shape, Solution};
use clap::Args;
use serde_json::{Value, json};

use super::gaps::Gaps;
use super::summary::Summary;
use crate::cli::pictures::{self, ViewArgs};
use crate::cli::{Result, input, outputs, report};

#[derive(Clone, Default, Args)]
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
    save_uncertainty: Option<PathBuf>,
    /// A table of each gap and each run of suspects, with its times and its radius
    #[arg(long, value_name = "FILE.csv")]
    save_gaps: Option<PathBuf>,
    /// The worst points against time, with their fills, radii and suspects
    #[arg(long, value_name = "FILE.png")]
    trajectories: Option<PathBuf>,
    /// A plot of the residual by iteration
    #[arg(long, value_name = "FILE.png")]
    convergence: Option<PathBuf>,
    /// One frame before and after
    #[arg(long, value_name = "FILE.png")]
    pub picture: Option<PathBuf>,
    #[command(flatten)]
    pub view: ViewArgs,
    /// Whether the caller wants these in memory.
    #[arg(skip)]
    pub keeps_report: bool,
    #[arg(skip)]
    pub keeps_radii: bool,
}

impl Extras {
    /// The files that were asked for, each with the extensions that it may have.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &'static [&'static str])> {
        let all: [(_, &[_]); 7] = [
            (&self.report, &["json"]),
            (&self.save_mask, &["npy"]),
            (&self.save_uncertainty, &["npy", "csv"]),
            (&self.save_gaps, &["csv"]),
            (&self.trajectories, &["png"]),
            (&self.convergence, &["png"]),
            (&self.picture, &["png"]),
        ];
        all.into_iter().filter_map(|(path, extensions)| Some((path.as_deref()?, extensions)))
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files().map(|(path, _)| path)
    }

    /// The same for one `input` of a batch: `report.json` becomes `walk.report.json`.
    pub fn named_after(&self, input: &Path) -> Self {
        let mut own = self.clone();
        let Self {
            report,
            save_mask,
            save_uncertainty,
            save_gaps,
            trajectories,
            convergence,
            picture,
            ..
        } = &mut own;
        for path in
            [report, save_mask, save_uncertainty, save_gaps, trajectories, convergence, picture]
                .into_iter()
                .flatten()
        {
            let parts = [input.file_stem(), path.file_name()].map(Option::unwrap_or_default);
            path.set_file_name(parts.join(".".as_ref()));
        }
        own
    }

    pub fn need_radii(&self) -> bool {
        self.keeps_radii
            || self.save_uncertainty.is_some()
            || self.save_gaps.is_some()
            || self.trajectories.is_some()
    }

    fn need_report(&self) -> bool {
        self.keeps_report || self.report.is_some()
    }

    /// The flag of a picture that is drawn from all frames at once.
    pub fn picture_flag(&self) -> Option<&'static str> {
        self.picture
            .as_ref()
            .map(|_| "--picture")
            .or(self.trajectories.as_ref().map(|_| "--trajectories"))
    }
}

/// Among more points that have no labels, the worst are not worth naming.
const MAX_MARKERS: usize = 1000;

/// Gathers what the further outputs need from one solution, or from one batch after another.
pub struct Record<'a> {
    extras: &'a Extras,
    of: &'a Description,
    frames: usize,
    report: Option<Report>,
    /// Both are kept only if some output needs them.
    filled: Vec<bool>,
    gaps: Gaps,
    /// The largest radius of each point's fills.
    widest: Vec<f64>,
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
            filled: Vec::new(),
            gaps: Gaps::new(of.shape.points),
            widest: vec![
                0.0;
                if of.labels.is_empty() && of.shape.points > MAX_MARKERS {
                    0
                } else {
                    of.shape.points
                }
            ],
            staged: Vec::new(),
            lacks_radii: false,
        }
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
        // There are none if no observation could be held out.
        self.lacks_radii |=
            self.extras.need_radii() && solution.uncertainty().is_none() && report.filled > 0;
        if let Some(writer) = radii {
            writer.write(&Sequence::new(self::radii(solution), Shape { dims: 1, ..shape })?)?;
        }
        if self.extras.save_mask.is_some() {
            self.filled.extend(solution.states().iter().map(|state| state.is_filled()));
        }
        if self.extras.need_report() || self.extras.save_gaps.is_some() {
            self.gaps.add(solution, &self.of.cuts, self.extras.save_gaps.is_some());
        }
        let radii = solution.uncertainty().unwrap_or_default().chunks(shape.points);
        for (radii, states) in radii.zip(solution.states().chunks(shape.points)) {
            let entries = self.widest.iter_mut().zip(radii).zip(states);
            entries
                .filter(|(_, state)| state.is_filled())
                .for_each(|((widest, radius), _)| *widest = widest.max(radius.as_f64()));
        }
        match &mut self.report {
            Some(earlier) => earlier.append(self.frames, report),
            None => self.report = Some(report.clone()),
        }
        self.frames += shape.frames;
        Ok(())
    }

    /// Draws the pictures that need the input too.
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
        if let Some(path) = &self.extras.trajectories {
            let labels =
                Vec::from_iter((0..self.of.labels.len()).map(|point| input::name(self.of, point)));
            let times =
                Vec::from_iter((0..self.of.shape.frames).map_while(|frame| self.of.time(frame)));
            // Takes that a cut parts may lie days apart, or overlap.
            let times = if self.of.cuts.is_empty() { &times[..] } else { &[] };
            let units = self.of.units.as_deref().unwrap_or_default();
            let picture = Trajectories::new(observed, solution)
                .labels(&labels)
                .times(times)
                .units(units)
                .draw()?;
            self.staged.push(pictures::stage(path, &picture)?);
        }
        Ok(())
    }

    /// The report on all frames, and the files that are ready to commit.
    pub fn finish(self, notes: &[String]) -> Result<(Summary, Vec<Staged>)> {
        let Self { extras, of, report, filled, gaps, widest, mut staged, .. } = self;
        let report = report.ok_or("no frames were filled")?;
        if let Some(path) = &extras.save_mask {
            staged.push(outputs::stage(|| io::stage_mask(path, &filled, of.shape.points))?);
        }
        if let Some(path) = &extras.save_gaps {
            let table = gaps.csv(if report.rejected == 0 { &report.suspects } else { &[] }, of);
            staged.push(outputs::stage(|| Staged::bytes(path, &table))?);
        }
        if let Some(path) = &extras.convergence {
            staged.push(pictures::stage(path, &Plot::convergence([&report]).draw()?)?);
        }
        let mut json = Value::Null;
        if extras.need_report() {
            json = report::json(&report, of, notes);
            let rejected = gaps
                .of(PointState::Rejected)
                .flat_map(|[point, first, last]| (first..=last).map(move |frame| [frame, point]));
            let mut rejected = Vec::from_iter(rejected);
            rejected.sort_unstable();
            json["rejected_observations"] = json!(rejected);
            json["extrapolated_runs"] = json!(Vec::from_iter(gaps.of(PointState::Extrapolated)));
            json["skipped_runs"] = json!(Vec::from_iter(gaps.of(PointState::Skipped)));
        }
        staged.extend(extras.report.as_ref().map(|path| report::stage(path, &json)).transpose()?);
        let mut summary = Summary::new(report, of, notes, &widest);
        summary.json = json;
        Ok((summary, staged))
    }
}

/// The radius of each point, or NaN where none was measured.
pub fn radii<T: Scalar>(solution: &Solution<T>) -> Vec<T> {
    let unknown =
        |&state: &PointState| if state == PointState::Observed { T::zero() } else { T::nan() };
    solution
        .uncertainty()
        .map_or_else(|| solution.states().iter().map(unknown).collect(), <[T]>::to_vec)
}

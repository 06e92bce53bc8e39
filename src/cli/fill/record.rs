//! What the further outputs and the summary of `fill` need of the frames so far.

use serde_json::{Value, json};

use super::extras::Extras;
use super::gaps::Gaps;
use super::summary::Summary;
use crate::cli::{Result, describe, outputs, pictures, report};
use crate::io::{Description, Staged, Writer};
use crate::render::{Plot, Trajectories};
use crate::solvers::{PointState, Report};
use crate::{Observations, Scalar, Sequence, Shape, Solution};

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
        let names_worst = !of.labels.is_empty() || of.shape.points <= MAX_MARKERS;
        Self {
            extras,
            of,
            frames: 0,
            report: None,
            filled: Vec::new(),
            gaps: Gaps::new(of.shape.points),
            widest: vec![0.0; if names_worst { of.shape.points } else { 0 }],
            staged: Vec::new(),
            lacks_radii: false,
        }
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
            let labels = Vec::from_iter(
                (0..self.of.labels.len()).map(|point| describe::name(self.of, point)),
            );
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
            staged.push(outputs::stage_mask(path, &filled, of.shape.points)?);
        }
        if let Some(path) = &extras.save_gaps {
            let table = gaps.csv(if report.rejected == 0 { &report.suspects } else { &[] }, of);
            staged.push(outputs::stage_bytes(path, &table)?);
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

//! What the user is told after a fill.

use std::cmp::Reverse;

use serde_json::Value;

use crate::cli::{console, describe, report};
use crate::io::{Description, cold_sort};
use crate::solvers::{Report, Suspect};

/// The most points and swaps that are named.
const NAMED: usize = 5;

pub struct Summary {
    pub report: Report,
    /// The same in full, if it was asked for.
    pub json: Value,
    /// The notes and warnings, so many of which are `remarks`, and then the figures.
    pub lines: Vec<String>,
    pub remarks: usize,
    /// After a space, if there are any.
    units: String,
    /// The points with the widest radii, and those.
    worst: Vec<String>,
}

impl Summary {
    /// `widest` has the largest radius of each point's fills, or is empty.
    pub fn new(report: Report, of: &Description, notes: &[String], widest: &[f64]) -> Self {
        let mut lines = Vec::from_iter(notes.iter().map(|note| format!("note: {note}")));
        if !report.empty_frames.is_empty() {
            lines.push(format!(
                "note: nothing was seen in {}",
                console::count(report.empty_frames.len(), "frame")
            ));
        }
        if !report.unfillable_points.is_empty() {
            let names = report.unfillable_points.iter().map(|&point| describe::name(of, point));
            let points = console::count(names.len(), "point");
            lines.push(format!(
                "warning: nothing locates {points}, left missing: {}",
                console::list(names)
            ));
        }
        lines.extend(
            report
                .failures
                .iter()
                .map(|(method, error)| format!("note: {method} was left out: {error}")),
        );
        lines.extend(suspects(&report, of));

        let units = describe::unit_suffix(of);
        let mut worst =
            Vec::from_iter(widest.iter().enumerate().filter(|(_, radius)| **radius > 0.0));
        cold_sort::by(&mut worst, |a, b| b.1.total_cmp(a.1));
        let entry = |&(point, &radius): &(usize, &f64)| {
            format!("{} ({}{units})", describe::name(of, point), console::figure(radius))
        };
        let (worst, remarks) = (Vec::from_iter(worst.iter().take(NAMED).map(entry)), lines.len());
        lines.extend(
            (!worst.is_empty())
                .then(|| format!("least certain, by the widest 90% radius: {}", worst.join(", "))),
        );
        lines.push(report.summary(units.trim()).to_string());
        Self { report, json: Value::Null, lines, remarks, units, worst }
    }

    /// Its row in the table of a batch, after the file's name.
    pub fn cells(&self) -> [String; 5] {
        let Report { filled, unfilled, suspects, expected_error, .. } = &self.report;
        let suspects: usize = suspects.iter().map(|it| it.frames.len()).sum();
        let error = expected_error.map(|it| format!("{}{}", console::figure(it), self.units));
        let worst = self.worst.first().cloned().unwrap_or_default();
        [
            filled.to_string(),
            unfilled.to_string(),
            suspects.to_string(),
            error.unwrap_or_default(),
            worst,
        ]
    }
}

fn suspects(report: &Report, description: &Description) -> Vec<String> {
    if report.suspects.is_empty() {
        return Vec::new();
    }
    let mut counts = vec![0; description.shape.points];
    for Suspect { point, frames, .. } in &report.suspects {
        counts[*point] += frames.len();
    }
    let name = |point| describe::name(description, point);
    let total = console::count(counts.iter().sum(), "observation");
    let mut worst = Vec::from_iter(counts.into_iter().enumerate().filter(|&(_, count)| count > 0));
    cold_sort::by_key(&mut worst, |&(_, count)| Reverse(count));
    let worst = console::first(
        NAMED,
        worst.iter().map(|&(point, count)| format!("{} ({count})", name(point))),
    );
    let mut lines = vec![match report.rejected {
        0 => format!(
            "warning: {total} judged wrong and not learned from, but kept; --denoise replaces them. Points: {worst}"
        ),
        _ => format!("note: {total} judged wrong and replaced. Points: {worst}"),
    }];
    let swaps = report::swaps(&report.suspects);
    let swap = |([a, b], frames): &report::Swap| {
        format!("{} and {} in frames {} to {}", name(*a), name(*b), frames.start, frames.end - 1)
    };
    if !swaps.is_empty() {
        lines.push(format!(
            "note: exchanged labels: {}",
            console::first(NAMED, swaps.iter().map(swap))
        ));
    }
    lines
}

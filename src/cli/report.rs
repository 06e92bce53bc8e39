//! A solver's report as JSON.

use std::ops::Range;
use std::path::Path;

use serde_json::{Map, Value, json};

use crate::Error;
use crate::cli::{Result, describe, outputs};
use crate::io::{Description, Label, Staged, cold_sort};
use crate::solvers::{Progress, Report, Suspect};

/// Frames and points count from zero, and a number that is not finite is null.
pub fn json(report: &Report, description: &Description, notes: &[String]) -> Value {
    // JSON has escapes of its own.
    let name = |point| describe::label(description, point).to_string_lossy().into_owned();
    let iteration = |Progress { stage, iteration, residual, elapsed, .. }: &Progress| {
        let seconds = elapsed.as_secs_f64();
        json!({ "stage": stage, "iteration": iteration, "residual": residual, "seconds": seconds })
    };
    let candidate = |&(method, error): &(&str, f64)| json!({ "method": method, "error": error });
    let part = |&(method, share): &(&str, f64)| json!({ "method": method, "share": share });
    let failure =
        |(method, error): &(&str, Error)| json!({ "method": method, "error": error.to_string() });
    let settings = report.settings.iter().map(|&(name, value)| (name.to_owned(), value.into()));
    let unfillable = report.unfillable_points.iter().copied().map(&name);
    let entries =
        report.suspects.iter().flat_map(|it| it.frames.clone().map(|frame| [frame, it.point]));
    let mut suspects = Vec::from_iter(entries);
    suspects.sort_unstable();
    let swap = |(points, frames): Swap| {
        let labels = points.map(&name);
        json!({ "points": points, "labels": labels, "first_frame": frames.start, "last_frame": frames.end - 1 })
    };
    json!({
        "frames": description.shape.frames,
        "points": description.shape.points,
        "dims": description.shape.dims,
        "labels": description.labels.iter().map(Label::to_string_lossy).collect::<Value>(),
        "rate": description.rate,
        "units": description.units,
        "cuts": description.cuts,
        "notes": notes,
        "method": report.method,
        "status": report.status.to_string(),
        "seconds": report.elapsed.as_secs_f64(),
        "iterations": report.history.len(),
        "history": report.history.iter().map(iteration).collect::<Value>(),
        "filled": report.filled,
        "extrapolated": report.extrapolated,
        "unfilled": report.unfilled,
        "rejected": report.rejected,
        "suspect_observations": suspects,
        "swaps": swaps(&report.suspects).into_iter().map(swap).collect::<Value>(),
        "empty_frames": report.empty_frames,
        "unfillable_points": report.unfillable_points,
        "unfillable_labels": unfillable.collect::<Value>(),
        "settings": settings.collect::<Map<_, _>>(),
        "noise": report.noise,
        "expected_error": report.expected_error,
        "blend": report.blend.iter().map(part).collect::<Value>(),
        "failures": report.failures.iter().map(failure).collect::<Value>(),
        "candidates": report.candidates.iter().map(candidate).collect::<Value>(),
    })
}

/// Two points, and the frames in which their labels were exchanged.
pub type Swap = ([usize; 2], Range<usize>);

/// Each exchange once, in the order of time.
pub fn swaps(suspects: &[Suspect]) -> Vec<Swap> {
    let swap = |it: &Suspect| {
        it.belongs_to.map(|to| ([it.point.min(to), it.point.max(to)], it.frames.clone()))
    };
    let mut swaps = Vec::from_iter(suspects.iter().filter_map(swap));
    cold_sort::by_key(&mut swaps, |(points, frames)| (*points, frames.start));
    swaps.dedup_by(|next, last| {
        let touches = next.0 == last.0 && next.1.start <= last.1.end;
        if touches {
            last.1.end = last.1.end.max(next.1.end);
        }
        touches
    });
    cold_sort::by_key(&mut swaps, |(_, frames)| frames.start);
    swaps
}

pub fn stage(path: &Path, json: &Value) -> Result<Staged> {
    outputs::stage_bytes(path, format!("{json}\n").as_bytes())
}

//! What the user is told about observations that were judged wrong.

use std::collections::BTreeMap;

use pointfill::io::Description;
use pointfill::solvers::{Report, Suspect};

use crate::{console, input, report};

/// The most points and swaps that are named.
const NAMED: usize = 5;

pub fn summarise(report: &Report, description: &Description) {
    let mut counts = BTreeMap::<usize, usize>::new();
    for Suspect { point, frames, .. } in &report.suspects {
        *counts.entry(*point).or_default() += frames.len();
    }
    if counts.is_empty() {
        return;
    }
    let name = |point| input::name(description, point);
    let total = console::count(counts.values().sum(), "observation");
    let mut worst = Vec::from_iter(counts);
    worst.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let worst = console::first(
        NAMED,
        worst.iter().map(|&(point, count)| format!("{} ({count})", name(point))),
    );
    match report.rejected {
        0 => console::tell(format_args!(
            "warning: {total} judged wrong and not learned from, but kept; --denoise replaces them. Points: {worst}"
        )),
        _ => console::note(format_args!("{total} judged wrong and replaced. Points: {worst}")),
    }
    let swaps = report::swaps(&report.suspects);
    let swap = |([a, b], frames): &report::Swap| {
        format!("{} and {} in frames {} to {}", name(*a), name(*b), frames.start, frames.end - 1)
    };
    if !swaps.is_empty() {
        console::note(format_args!(
            "exchanged labels: {}",
            console::first(NAMED, swaps.iter().map(swap))
        ));
    }
}

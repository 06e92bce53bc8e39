//! Several inputs side by side, each into a copy of its own name and format.

use std::cmp::Reverse;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::{ProgressBar, ProgressFinish};

use super::Fill;
use super::job::Job;
use super::memory::Budget;
use super::summary::Summary;
use crate::cli::input::Input;
use crate::cli::{Result, console};
use crate::io::{self, cold_sort};

const COLUMNS: [&str; 6] =
    ["file", "filled", "left missing", "suspect", "expected error", "least certain"];

pub fn fill(fill: &Fill) -> Result<()> {
    let folder = &fill.output;
    if folder.is_file() || (io::Format::of(folder).is_some() && !folder.is_dir()) {
        return Err(format!("{}: with several inputs, -o names a folder", folder.display()).into());
    }
    fill.options.read.check_batch(&fill.inputs)?;
    // One at a time, to know which are new.
    let mut made = Vec::from_iter(folder.ancestors());
    made.reverse();
    made.retain(|folder| fs::create_dir(folder).is_ok());
    fill_folder(fill).inspect_err(|_| {
        // This fails on a folder that holds anything.
        made.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)))
    })
}

fn fill_folder(fill: &Fill) -> Result<()> {
    let (folder, budget) = (&fill.output, Budget::default());
    let (options, mut copies) = (&fill.options, Vec::new());
    for input in &fill.inputs {
        let name = input.path.file_name().ok_or_else(|| format!("{input}: it has no name"))?;
        copies.push(folder.join(name));
    }
    let job = |input| Job {
        options,
        input,
        extras: options.extras.named_after(&input.path),
        budget: Some(&budget),
    };
    let jobs = Vec::from_iter(fill.inputs.iter().map(job));
    // Says why, if the folder could not be made.
    fs::create_dir_all(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let inputs = Vec::from_iter(fill.inputs.iter().filter_map(Input::file).chain(options.paths()));
    let extras = jobs.iter().flat_map(|job| job.extras.paths());
    io::check_outputs(&inputs, &Vec::from_iter(extras.chain(copies.iter().map(PathBuf::as_path))))?;

    let outcomes = run(&jobs, &copies)?;
    print_table(&jobs, &outcomes)?;
    match outcomes.iter().filter(|outcome| outcome.is_err()).count() {
        0 => Ok(()),
        failed => Err(format!("{failed} of {} failed", console::count(jobs.len(), "input")).into()),
    }
}

/// Each worker has a pool of its own. In a shared one, a waiting thread would start another file.
fn run(jobs: &[Job<'_>], copies: &[PathBuf]) -> Result<Vec<Result<Summary>>> {
    let threads = rayon::current_num_threads();
    let (workers, next) = (threads.min(jobs.len()), AtomicUsize::new(0));
    // The largest go first, so that none is left to run alone at the end.
    let mut order = Vec::from_iter(0..jobs.len());
    let sizes =
        Vec::from_iter(jobs.iter().map(|job| job.input.path.metadata().map_or(0, |it| it.len())));
    cold_sort::by_key(&mut order, |&job| Reverse(sizes[job]));
    let outcomes = Vec::from_iter(jobs.iter().map(|_| OnceLock::new()));
    let bar = ProgressBar::new(jobs.len() as u64).with_finish(ProgressFinish::AndClear);
    let work = || {
        while let Some(&index) = order.get(next.fetch_add(1, Ordering::Relaxed)) {
            let guarded = || catch_unwind(AssertUnwindSafe(|| jobs[index].run(&copies[index])));
            let outcome = outcomes[index]
                .get_or_init(|| guarded().unwrap_or_else(|_| Err("a fault in pointfill".into())));
            // The table has the last line's figures.
            let remarks = outcome.iter().flat_map(|summary| &summary.lines[..summary.remarks]);
            bar.suspend(|| {
                remarks
                    .for_each(|line| console::tell(format_args!("{}: {line}", jobs[index].input)))
            });
            bar.inc(1);
        }
    };
    let pool =
        |worker| rayon::ThreadPoolBuilder::new().num_threads((threads + worker) / workers).build();
    let pools = (0..workers).map(pool).collect::<Result<Vec<_>, _>>()?;
    std::thread::scope(|scope| {
        pools.iter().for_each(|pool| drop(scope.spawn(|| pool.install(work))))
    });
    Ok(outcomes.into_iter().filter_map(OnceLock::into_inner).collect())
}

fn print_table(jobs: &[Job<'_>], outcomes: &[Result<Summary>]) -> Result<()> {
    let row = |(job, outcome): (&Job<'_>, &Result<Summary>)| {
        let name = job.input.to_string();
        match outcome {
            Ok(summary) => Vec::from_iter([name].into_iter().chain(summary.cells())),
            Err(error) => {
                let cause = error.to_string();
                let cause =
                    cause.strip_prefix(&name).unwrap_or(&cause).trim_start_matches([':', ',', ' ']);
                vec![name, format!("failed: {cause}")]
            }
        }
    };
    let rows = Vec::from_iter(
        [COLUMNS.map(String::from).to_vec()].into_iter().chain(jobs.iter().zip(outcomes).map(row)),
    );
    // A row's last cell takes what room it needs.
    let width = |column: usize| {
        rows.iter()
            .filter(|row| column + 1 < row.len())
            .map(|row| row[column].chars().count())
            .max()
    };
    let widths = Vec::from_iter((0..COLUMNS.len()).map(|column| width(column).unwrap_or(0)));
    rows.iter().try_for_each(|row| {
        let cell = |(column, (cell, &width)): (usize, (&String, &usize))| match column {
            _ if column + 1 == row.len() => cell.clone(),
            0 => format!("{cell:<width$}"),
            _ => format!("{cell:>width$}"),
        };
        console::print(
            Vec::from_iter(row.iter().zip(&widths).enumerate().map(cell)).join("  ").trim_end(),
        )
    })
}

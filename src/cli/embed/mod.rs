//! The commands on arrays in memory, for the Python package. Its options are the program's own flags.

mod call;
mod output;
mod stream;

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Value, json};

pub use self::call::{Call, Setting, UnknownOption};
use self::output::Gathered;
pub use self::output::{Floats, Output};
pub use self::stream::Stream;
use super::evaluate::Contest;
use super::fill::{self, Job};
use super::graphs::{self, GraphArgs};
use super::input::{Input, ReadArgs, with_scalar};
pub use super::run::Listener;
use super::track::{self, Source};
use crate::cli::{Result, describe, outputs};
use crate::io::{Held, Recording, Scans, Writer};
use crate::solvers::{Evaluation, Status};
use crate::{Scalar, metrics};

/// The least `likelihood` that counts as seen.
pub const LEAST_LIKELIHOOD: f32 = crate::io::LEAST_LIKELIHOOD;

#[derive(Args)]
struct Fill {
    #[command(flatten)]
    options: fill::Options,
    #[arg(long)]
    uncertainty: bool,
}

/// `pointfill fill`.
pub fn fill(xyz: Held, call: &Call) -> Result<Output> {
    fn solve<T: Scalar>(job: &Job<'_>, recording: &Recording) -> Result<Output>
    where
        Vec<T>: Into<Floats>,
    {
        let mut gathered = Gathered::<T>::default();
        let (summary, staged) = job.solve(recording, recording.format(), &mut |solution| {
            gathered.add(solution);
            Ok(())
        })?;
        if summary.report.status != Status::Cancelled {
            outputs::commit(staged)?;
        }
        gathered.points = recording.rearrange(gathered.points)?;
        Ok(gathered.finish(recording.description().shape, summary))
    }
    let (Fill { mut options, uncertainty }, input) = (call.parse()?, Input::from(xyz));
    options.setup.run.listener = Some(call.listener());
    (options.extras.keeps_report, options.extras.keeps_radii) = (true, uncertainty);
    options.check()?;
    let job =
        Job { options: &options, input: &input, extras: options.extras.clone(), budget: None };
    let recording = job.open(None)?;
    with_scalar!(recording, T => solve::<T>(&job, &recording))
}

#[derive(Args)]
struct Evaluate {
    #[command(flatten)]
    read: ReadArgs,
    #[command(flatten)]
    contest: Contest,
}

/// `pointfill evaluate`: its table as JSON, and its notes.
pub fn evaluate(xyz: Held, call: &Call) -> Result<(String, Vec<String>)> {
    let Evaluate { read, mut contest } = call.parse()?;
    contest.run.listener = Some(call.listener());
    let recording = read.open(&xyz.into())?;
    let row = |it: &Evaluation| {
        let Evaluation { method, rms, mean, percentile_90, hidden, unfilled, status, elapsed } = it;
        json!({
            "method": method, "rms": rms, "mean": mean, "percentile_90": percentile_90, "hidden": hidden,
            "unfilled": unfilled, "status": status.to_string(), "seconds": elapsed.as_secs_f64(),
        })
    };
    let table: Value = contest.table(&recording)?.iter().map(row).collect();
    Ok((table.to_string(), describe::notes(&recording)))
}

/// `pointfill track`, on a folder or else on `clouds`. The points that were not seen count as filled.
pub fn track(folder: Option<PathBuf>, clouds: Vec<Held>, call: &Call) -> Result<Output> {
    let options: track::Options = call.parse()?;
    let source = match folder {
        Some(path) => Source::Folder(Scans::open(&path)?, path),
        None => Source::Held(clouds),
    };
    let (description, tracker) = options.start(&source, None)?;
    let mut gathered = Gathered::<f64>::default();
    let outcome =
        options.follow(&source, &description, tracker, &call.listener(), &mut |tracks| {
            gathered.add_tracks(&tracks);
            Ok(())
        })?;
    outputs::commit(outcome.staged)?;
    Ok(gathered.finish_tracks(&description, &outcome.report, outcome.lines))
}

/// Opens a file, and reads its points.
pub fn read(path: PathBuf, call: &Call) -> Result<(Recording, Floats, Vec<String>)> {
    let recording = call.parse::<ReadArgs>()?.open(&path.into())?;
    let points = with_scalar!(recording, T => recording.read::<T>()?.into_values().into());
    let notes = describe::notes(&recording);
    Ok((recording, points, notes))
}

/// Writes `points` as a copy of `recording`, and returns what that loses.
pub fn write(recording: &Recording, path: &Path, points: Held) -> Result<Vec<String>> {
    let (points, mut writer) = (Input::from(points).open_plain()?, Writer::like(path, recording)?);
    with_scalar!(points, T => writer.write(&points.read::<T>()?)?);
    let losses = describe::losses(recording, writer.format());
    writer.commit()?;
    Ok(losses.into_iter().collect())
}

/// The function of [`metrics`] that has this name.
pub fn compare(metric: &str, truth: Held, result: Held, call: &Call) -> Result<Vec<f64>> {
    let (truth, result) = (Input::from(truth).open_plain()?, Input::from(result).open_plain()?);
    let (faces, points) =
        (call.parse::<GraphArgs>()?.faces(truth.description())?, truth.description().shape.points);
    let (truth, result) = (&truth.read::<f64>()?, &result.read::<f64>()?);
    Ok(match metric {
        "kg_error" => vec![metrics::kg_error(truth, result)?],
        "nmse" => vec![metrics::nmse(truth, result)?],
        "nmsve" => {
            let graph = graphs::graph(&faces, points)?.ok_or("the NMSVE needs faces")?;
            vec![metrics::nmsve(truth, result, &graph)?]
        }
        _ => metrics::distances(truth, result)?,
    })
}

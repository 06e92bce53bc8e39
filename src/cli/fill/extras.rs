//! The flags for what `fill` can write beside the repaired copy.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::cli::pictures::ViewArgs;

#[derive(Clone, Default, Args)]
#[command(next_help_heading = "Further outputs")]
pub struct Extras {
    /// Everything that the solver reports
    #[arg(long, value_name = "FILE.json")]
    pub report: Option<PathBuf>,
    /// A (frames, points) array that is true where a point was filled
    #[arg(long, value_name = "FILE.npy")]
    pub save_mask: Option<PathBuf>,
    /// A (frames, points) array or table of each filled point's 90% radius
    #[arg(long, value_name = "FILE.npy|csv")]
    pub save_uncertainty: Option<PathBuf>,
    /// A table of each gap and each run of suspects, with its times and its radius
    #[arg(long, value_name = "FILE.csv")]
    pub save_gaps: Option<PathBuf>,
    /// The worst points against time, with their fills, radii and suspects
    #[arg(long, value_name = "FILE.png")]
    pub trajectories: Option<PathBuf>,
    /// A plot of the residual by iteration
    #[arg(long, value_name = "FILE.png")]
    pub convergence: Option<PathBuf>,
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

    pub fn need_report(&self) -> bool {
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

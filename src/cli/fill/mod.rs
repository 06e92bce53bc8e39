//! `pointfill fill`.

mod batch;
mod cgroup;
mod extras;
mod gaps;
mod job;
mod memory;
#[cfg(feature = "mpi")]
mod mpi;
mod record;
mod reference;
mod setup;
mod skip;
mod summary;

use std::path::{Path, PathBuf};

use clap::Args;

pub use self::extras::Extras;
pub use self::job::Job;
pub use self::record::{Record, radii};
pub use self::setup::Setup;
pub use self::summary::Summary;
use crate::cli::input::{Input, ReadArgs};
use crate::cli::{Result, console};
use crate::io::{Format, names_folder};

#[derive(Args)]
pub struct Fill {
    /// A file, or a folder of PLY or OBJ frames. Several make a batch
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<Input>,
    /// The repaired copy, whose extension chooses the format; for a batch, the folder of the copies
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Share the frames among the processes that mpirun started
    #[arg(long, conflicts_with = "memory_limit")]
    mpi: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(Args)]
pub struct Options {
    /// Past this size, such as 2G, fill an NPY file, PC2 file or folder a window at a time
    /// [default: half of the machine's or container's memory]
    #[arg(long, value_name = "BYTES", value_parser = memory::parse)]
    memory_limit: Option<u64>,
    #[command(flatten)]
    read: ReadArgs,
    #[command(flatten)]
    pub setup: Setup,
    #[command(flatten)]
    pub extras: Extras,
}

impl Options {
    pub fn check(&self) -> Result<()> {
        self.extras.view.check_use("--picture", self.extras.picture.as_deref())?;
        self.setup.method.check(self.setup.graphs.flag(self.extras.picture.is_some()))
    }

    /// The files that no output may replace, beside the inputs.
    fn paths(&self) -> impl Iterator<Item = &Path> {
        let reference = self.setup.reference.iter().filter_map(Input::file);
        reference.chain(self.read.paths()).chain(self.setup.graphs.paths())
    }
}

impl Fill {
    pub fn execute(&self) -> Result<()> {
        let options = &self.options;
        options.check()?;
        if self.is_batch() {
            return if self.mpi {
                Err("--mpi fills one input into one file".into())
            } else {
                batch::fill(self)
            };
        }
        let job =
            Job { options, input: &self.inputs[0], extras: options.extras.clone(), budget: None };
        if self.mpi {
            #[cfg(feature = "mpi")]
            return job.over_mpi(&self.output);
            #[cfg(not(feature = "mpi"))]
            return Err("--mpi needs a build with `--features cli,mpi`".into());
        }
        job.run(&self.output)?.lines.iter().for_each(console::tell);
        Ok(())
    }

    /// `*.c3d` may match just one file, whose copy must not become a folder of meshes.
    fn is_batch(&self) -> bool {
        let is_folder = names_folder(&self.output);
        let are_markers = Format::of(&self.inputs[0].path).is_some_and(Format::holds_markers);
        self.inputs.len() > 1 || (are_markers && is_folder && Format::of(&self.output).is_none())
    }
}

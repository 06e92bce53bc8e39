//! `pointfill fill`.

mod batch;
mod cgroup;
mod extras;
mod gaps;
mod job;
mod memory;
#[cfg(feature = "mpi")]
mod mpi;
mod reference;
mod skip;
mod summary;

use std::path::{Path, PathBuf, is_separator};

use clap::Args;
use pointfill::io::Format;

use self::extras::Extras;
use self::job::Job;
use crate::input::{GraphArgs, ReadArgs};
use crate::method::MethodArgs;
use crate::run::RunArgs;
use crate::{Result, console};

#[derive(Args)]
pub struct Fill {
    /// A file, or a folder of PLY or OBJ frames. Several make a batch
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// The repaired copy, whose extension chooses the format; for a batch, the folder of the copies
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    read: ReadArgs,
    /// A static trial, another take or a rest mesh of the same subject, matched by label or else by
    /// index. It lends shapes and poses, and so locates points that the input never shows
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    reference: Option<PathBuf>,
    /// Leave these points as they are, and learn nothing from them. A last * stands for any ending
    #[arg(long, value_name = "LABELS", value_delimiter = ',', help_heading = "Input")]
    skip: Vec<String>,
    #[command(flatten)]
    graphs: GraphArgs,
    /// Past this size, such as 2G, fill an NPY file, PC2 file or folder a window at a time
    /// [default: half of the machine's or container's memory]
    #[arg(long, value_name = "BYTES", value_parser = memory::parse, help_heading = "Options")]
    memory_limit: Option<u64>,
    /// Share the frames among the processes that mpirun started
    #[arg(long, conflicts_with = "memory_limit", help_heading = "Options")]
    mpi: bool,
    #[command(flatten)]
    method: MethodArgs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    extras: Extras,
}

impl Fill {
    pub fn execute(&self) -> Result<()> {
        // The faces of a mesh also serve the picture.
        self.method.check(self.graphs.flag().filter(|_| self.extras.picture.is_none()))?;
        if self.is_batch() {
            return if self.mpi {
                Err("--mpi fills one input into one file".into())
            } else {
                batch::fill(self)
            };
        }
        let job = Job {
            fill: self,
            input: &self.inputs[0],
            output: self.output.clone(),
            extras: self.extras.clone(),
            budget: None,
        };
        if self.mpi {
            #[cfg(feature = "mpi")]
            return job.over_mpi();
            #[cfg(not(feature = "mpi"))]
            return Err("--mpi needs a build with `--features cli,mpi`".into());
        }
        job.run()?.lines.iter().for_each(console::tell);
        Ok(())
    }

    /// `*.c3d` may match just one file, whose copy must not become a folder of meshes.
    fn is_batch(&self) -> bool {
        let is_folder = self.output.is_dir()
            || self.output.extension().is_none()
            || self.output.to_string_lossy().ends_with(is_separator);
        let are_markers = Format::of(&self.inputs[0]).is_some_and(Format::holds_markers);
        self.inputs.len() > 1 || (are_markers && is_folder && Format::of(&self.output).is_none())
    }

    /// The files that no output may replace.
    fn paths(&self) -> Vec<&Path> {
        let own = self.inputs.iter().chain(&self.reference).map(PathBuf::as_path);
        own.chain(self.read.paths()).chain(self.graphs.paths()).collect()
    }
}

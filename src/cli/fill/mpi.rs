//! `pointfill fill --mpi`: every rank reads, fills and writes its own frames.

use std::ffi::OsStr;
use std::mem::ManuallyDrop;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::job::Job;
use super::summary::Summary;
use crate::cli::input::with_scalar;
use crate::cli::{Result, console, describe, outputs, report};
use crate::distributed::mpi::collective::SystemOperation;
use crate::distributed::mpi::topology::SimpleCommunicator;
use crate::distributed::mpi::traits::{Communicator, CommunicatorCollectives, Root};
use crate::distributed::{self, Method, Part, mpi};
use crate::io::{self, Description, Recording, Writer};
use crate::{Error, Scalar};

/// Some rank has failed, and has said why.
struct Stopped;

/// All ranks of the job. Rank 0 looks after the output.
struct World(SimpleCommunicator);

impl World {
    fn is_root(&self) -> bool {
        self.0.rank() == 0
    }

    /// Stops every rank if `result` is an error on any. The first that is at fault prints it.
    fn agree<V>(&self, result: Result<V>) -> Result<V, Stopped> {
        let rank = self.0.rank();
        let at_fault = result
            .as_ref()
            .is_err_and(|error| !matches!(error.downcast_ref(), Some(Error::PeerFailed { .. })));
        let mut first = 0;
        self.0.all_reduce_into(
            &if at_fault { rank } else { i32::MAX },
            &mut first,
            SystemOperation::min(),
        );
        match result {
            Ok(value) if first == i32::MAX => return Ok(value),
            Err(error) if first == rank => {
                console::tell(format_args!("error: rank {rank}: {error}"))
            }
            _ => {}
        }
        Err(Stopped)
    }

    /// Rank 0's path, on every rank.
    fn broadcast(&self, path: PathBuf) -> PathBuf {
        let (root, mut bytes) = (self.0.process_at_rank(0), path.as_os_str().as_bytes().to_vec());
        let mut length = bytes.len() as u64;
        root.broadcast_into(&mut length);
        bytes.resize(length as usize, 0);
        if length > 0 {
            root.broadcast_into(&mut bytes[..]);
        }
        OsStr::from_bytes(&bytes).into()
    }
}

impl Job<'_> {
    pub(super) fn over_mpi(&self, output: &Path) -> Result<()> {
        let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled)
            .ok_or("MPI could not start")?;
        // Finalising waits for the other ranks, so a panic must skip it for the job to end.
        let universe = ManuallyDrop::new(universe);
        let world = World(universe.world());
        let outcome = world.agree(self.options.read.open(self.input)).and_then(
            |recording| with_scalar!(recording, T => self.on_rank::<T>(&world, &recording, output)),
        );
        drop(ManuallyDrop::into_inner(universe));
        outcome.or_else(|Stopped| std::process::exit(1))
    }

    fn on_rank<T: Scalar>(
        &self,
        world: &World,
        recording: &Recording,
        output: &Path,
    ) -> Result<(), Stopped> {
        world.agree(if world.is_root() {
            self.check_shared_output(recording, output)
        } else {
            Ok(())
        })?;
        let mut notes = Vec::new();
        let part = self.solve_part::<T>(world, recording, &mut notes)?;
        notes.extend(describe::notes(recording));

        let (writer, path) = world
            .agree(world.is_root().then(|| shared_writer(recording, output)).transpose())?
            .unzip();
        let path = world.broadcast(path.unwrap_or_default());
        let write =
            |part: &Part<T>| io::write_part(&path, part.frames.start, part.solution.sequence());
        world.agree(part.iter().try_for_each(write).map_err(Into::into))?;
        world.agree(writer.zip(part).map_or(Ok(()), |(writer, part)| {
            self.commit(writer, &part, recording.description(), &notes)
        }))
    }

    fn solve_part<T: Scalar>(
        &self,
        world: &World,
        recording: &Recording,
        notes: &mut Vec<String>,
    ) -> Result<Option<Part<T>>, Stopped> {
        let description = recording.description();
        let setup = &self.options.setup;
        let prepared = world.agree(setup.prepare::<T>(description, notes, true))?;
        let set_up = || -> Result<_> {
            let (mesh, complete) = setup.graphs.load::<T>(&prepared.faces, description.shape)?;
            let run = if world.is_root() { setup.run.with_bar()? } else { setup.run.quiet() };
            Ok((setup.method.plain_dcopc(mesh.as_ref(), complete.as_ref())?, prepared.lend(run)))
        };
        let (dcopc, run) = world.agree(set_up())?;
        let method = dcopc.as_ref().map_or(Method::Windows(&*prepared.solver), Method::Clusters);
        let read = |frames| -> Result<_> { Ok(recording.read_frames(frames)?) };
        world.agree(distributed::fill(&world.0, description.shape, method, run, read))
    }

    fn check_shared_output(&self, recording: &Recording, output: &Path) -> Result<()> {
        if self.extras.files().count() > usize::from(self.extras.report.is_some()) {
            return Err("of the further outputs, only --report goes with --mpi".into());
        }
        self.check_outputs(recording, Some(output))?;
        shared_writer(recording, output).map(drop)
    }

    fn commit<T: Scalar>(
        &self,
        writer: Writer<'_>,
        part: &Part<T>,
        description: &Description,
        notes: &[String],
    ) -> Result<()> {
        let mut staged = vec![writer.finish()?];
        if let Some(path) = &self.extras.report {
            let mut json = report::json(part.solution.report(), description, notes);
            json["bytes_sent_by_rank_0"] = part.bytes_sent.into();
            staged.push(report::stage(path, &json)?);
        }
        outputs::commit(staged)?;
        Summary::new(part.solution.report().clone(), description, notes, &[])
            .lines
            .iter()
            .for_each(console::tell);
        Ok(())
    }
}

/// The hidden output at its full size, and where the ranks find it.
fn shared_writer<'a>(recording: &'a Recording, output: &Path) -> Result<(Writer<'a>, PathBuf)> {
    let mut writer = outputs::copy(output, recording)?;
    let path = writer.share()?.to_owned();
    Ok((writer, path))
}

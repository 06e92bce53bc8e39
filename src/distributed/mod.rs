//! Filling one sequence on many processes, over MPI (feature `mpi`).
//!
//! Every rank calls [`fill`] with the same arguments. It reads, holds and returns only its own run
//! of frames, and a margin around them.
//!
//! ```no_run
//! use pointfill::distributed::{self, Method, mpi};
//! use pointfill::{Run, Sequence, Shape, solvers::Dcopc};
//!
//! # fn load(frames: std::ops::Range<usize>) -> pointfill::Result<Sequence<f32>> { unimplemented!() }
//! let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
//! let (shape, solver) = (Shape::new(10_000, 5_000, 3), Dcopc::default());
//! let method = Method::Clusters(&solver);
//! if let Some(part) = distributed::fill(&universe.world(), shape, method, Run::default(), load)? {
//!     println!("filled the frames {:?}", part.frames);
//! }
//! # Ok::<(), pointfill::Error>(())
//! ```

mod chain;
mod clusters;
mod interpolate;
mod part;

use std::ops::Range;

pub use mpi;
use mpi::topology::Communicator;
pub use part::Part;

use self::chain::Chain;
use crate::error::check_shape;
use crate::scalar::precompiled;
use crate::shape::part;
use crate::solvers::Dcopc;
use crate::solvers::papers::admm::exchange::Exchange;
use crate::solvers::papers::clusters::Share;
use crate::{Error, Observations, Result, Run, Scalar, Sequence, Shape, Solution, Solver};

/// Frames that a window has on either side of those that it fills, and the fewest that it fills.
const MARGIN: usize = 30;

/// How the ranks share the work.
#[derive(Clone, Copy)]
pub enum Method<'a, T> {
    /// dCoPC, with whole clusters on each rank. The ranks exchange their boundary frames in every
    /// iteration, and the result is that of one process, except that the input is not split at cuts
    /// or into objects.
    Clusters(&'a Dcopc),
    /// Any solver, on each rank's frames and 30 more on either side. The ranks solve on their own.
    Windows(&'a dyn Solver<T>),
}

/// Fills this rank's frames of a sequence of the given `shape`. `read` is asked for the frames
/// that the rank needs, with NaN for missing points, and again for more if those show nothing.
/// A rank for which there is no work gets `None`.
///
/// A point that is out of sight for all of a rank's frames is interpolated between the ranks that
/// see it. MPI is called only from the calling thread, on a communicator of its own.
///
/// # Errors
/// All ranks fail together: those at fault with their own error, and the rest with
/// [`Error::PeerFailed`]. Unless rayon has one thread, MPI must have granted `Funneled` or more.
pub fn fill<T: Scalar, E: From<Error>>(
    communicator: &impl Communicator,
    shape: Shape,
    method: Method<'_, T>,
    run: Run<'_, T>,
    mut read: impl FnMut(Range<usize>) -> Result<Sequence<T>, E>,
) -> Result<Option<Part<T>>, E> {
    let all = Chain::new(communicator.duplicate());
    all.agree(check_same(shape, &all).and(check_threading()))?;
    let share = method.share(shape.frames, all.rank(), all.len(), &run);
    let workers = all.subset(share.is_some());
    let loaded = all.agree(share.map(|share| load(share, shape, &mut read)).transpose())?;
    let work = |((share, observed), workers): ((Share, Observations<T>), Chain)| {
        let mut run = run.clone();
        let limits = workers.agree(run.take_limits_for_window())?;
        let solution = method.solve(shape, &observed, &share, run, &workers)?;
        Part::new(solution, &observed, &share, limits, &workers)
    };
    Ok(all.agree(loaded.zip(workers).map(work).transpose())?)
}

fn check_same(shape: Shape, chain: &Chain) -> Result<()> {
    let mut sides = [shape.frames, shape.points, shape.dims].map(|side| side as f64);
    chain.max_each(&mut sides);
    let [frames, points, dims] = sides.map(|side| side as usize);
    check_shape("this rank's sequence", Shape::new(frames, points, dims), shape)?;
    shape.values().map(drop)
}

fn check_threading() -> Result<()> {
    let is_granted = mpi::environment::threading_support() >= mpi::Threading::Funneled;
    (is_granted || rayon::current_num_threads() == 1).then_some(()).ok_or(Error::Unsupported {
        option: "more than one thread on a rank",
        needs: "an MPI library that grants MPI_THREAD_FUNNELED",
    })
}

/// Reads the frames of `share`, and more on either side for as long as they show nothing.
fn load<T: Scalar, E: From<Error>>(
    mut share: Share,
    shape: Shape,
    read: &mut impl FnMut(Range<usize>) -> Result<Sequence<T>, E>,
) -> Result<(Share, Observations<T>), E> {
    loop {
        match observe(read(share.read.clone())?, shape, &share) {
            Err(Error::NothingObserved) if share.read.len() < shape.frames => {
                share.read = widen(&share.read, share.read.len().div_ceil(2), shape.frames);
            }
            observed => return Ok((share, observed?)),
        }
    }
}

fn observe<T: Scalar>(frames: Sequence<T>, shape: Shape, share: &Share) -> Result<Observations<T>> {
    check_shape(
        "the frames that were read",
        Shape { frames: share.read.len(), ..shape },
        frames.shape(),
    )?;
    Observations::new(frames).map_err(|error| match error {
        Error::Infinite { frame, point } => {
            Error::Infinite { frame: frame + share.read.start, point }
        }
        error => error,
    })
}

impl<T: Scalar> Method<'_, T> {
    /// The frames of one of `ranks` ranks, if it has any. Those that do come first.
    fn share(self, total: usize, rank: usize, ranks: usize, run: &Run<'_, T>) -> Option<Share> {
        let (own, read) = match self {
            Self::Clusters(Dcopc(model)) => {
                let clusters = model.clusters(total);
                let workers = ranks.min(clusters.count);
                let mine = (rank < workers).then(|| part(clusters.count, workers, rank))?;
                let own = clusters.span(&mine);
                let windows = clusters.windows(mine).filter(|_| model.needs_passes(run.denoise));
                (own.clone(), windows.fold(own, |read, window| hull(read, window.frames)))
            }
            Self::Windows(_) => {
                let workers = ranks.min(total.div_ceil(MARGIN));
                let own = (rank < workers).then(|| part(total, workers, rank))?;
                (own.clone(), widen(&own, MARGIN, total))
            }
        };
        // To tell that a gap is too long, a rank must see that far.
        let read = hull(read, widen(&own, run.max_gap.unwrap_or(0), total));
        Some(Share { total, own, read })
    }

    fn solve(
        self,
        shape: Shape,
        observed: &Observations<T>,
        share: &Share,
        run: Run<'_, T>,
        chain: &Chain,
    ) -> Result<Solution<T>> {
        let method = self;
        precompiled!(T, |method: Method<'_, T>,
                         shape: Shape,
                         observed: &Observations<T>,
                         share: &Share,
                         run: Run<'_, T>,
                         chain: &Chain|
         -> Result<Solution<T>> {
            let window = |guess: &Sequence<T>| {
                check_shape("the warm start", shape, guess.shape())
                    .map(|()| guess.window(share.read.clone()))
            };
            let guess = chain.agree(run.warm_start.map(window).transpose())?;
            let mut run = run;
            run.warm_start = guess.as_ref();
            match method {
                Method::Clusters(solver) if share.own.len() == share.total => {
                    solver.solve_with(observed, run)
                }
                Method::Clusters(Dcopc(model)) => {
                    clusters::solve(model, observed, share, run, chain)
                }
                Method::Windows(solver) => {
                    let (max_gap, skipped) =
                        (run.max_gap.take().unwrap_or(usize::MAX), run.skipped);
                    let mut solution = chain.agree(solver.solve_with(observed, run))?;
                    interpolate::across_ranks(
                        &mut solution.sequence,
                        share.local(&share.own),
                        chain,
                    );
                    solution.restore(skipped, observed.input());
                    if max_gap < usize::MAX {
                        solution.reopen(observed.gaps().filter(|gap| gap.frames.len() > max_gap));
                    }
                    Ok(solution)
                }
            }
        })
    }
}

fn widen(frames: &Range<usize>, margin: usize, total: usize) -> Range<usize> {
    frames.start.saturating_sub(margin)..total.min(frames.end.saturating_add(margin))
}

fn hull(a: Range<usize>, b: Range<usize>) -> Range<usize> {
    a.start.min(b.start)..a.end.max(b.end)
}

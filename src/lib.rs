//! Repairs dynamic 3D point clouds. A scanner, motion-capture rig or tracker delivers frames of the
//! same points with most positions missing, and pointfill returns the whole animation.
//!
//! ```
//! use pointfill::synthetic::{self, Damage};
//!
//! // Your own data goes in through `Observations::from_nan_padded(&xyz, frames, points)`.
//! let truth = synthetic::body::<f32>(60, 1000, 1)?.sequence;
//! let observed = Damage::uniform(0.3).apply(&truth, 2)?;
//!
//! let solution = pointfill::fill(&observed)?;
//! println!("{}", solution.report());
//! assert!(pointfill::metrics::kg_error(&truth, solution.sequence())? < 0.5);
//! # Ok::<(), pointfill::Error>(())
//! ```
//!
//! # Which solver?
//!
//! Start with [`fill`]. It tries the solvers on points hidden from them, blends the best, and says
//! [how far to trust](Solution::uncertainty) each point. To choose for yourself, use a [`Solver`]:
//!
//! | input or need | solver |
//! | --- | --- |
//! | the default, with a mesh, an effort or [options](Run) | [`Auto`](solvers::Auto) |
//! | scans and mesh animations, with occlusion, noise or outliers | [`LocalRank`](solvers::LocalRank) |
//! | motion capture: tens of markers, with long gaps | [`MarkerGp`](solvers::MarkerGp) |
//! | noisy keypoints, and points that move on their own | [`Smoother`](solvers::Smoother) |
//! | the rigidity prior alone, for points that are lost for long | [`Rigid`](solvers::Rigid) |
//! | a static trial or rest mesh that shows what the input lacks | any of these, with a [reference](Run::reference) |
//! | a plain low-rank matrix, or points with no neighbours | [`Copc`](solvers::Copc) |
//! | the papers' methods | [`Copc`](solvers::Copc), [`Scopc`](solvers::Scopc), [`Gmc`](solvers::Gmc), [`Dcopc`](solvers::Dcopc) |
//! | frames as they arrive | [`Stream`](solvers::Stream) |
//! | a stored recording that does not fit in memory | [`Windows`](solvers::Windows) |
//! | a solver of your own | [`Pipeline`](solvers::Pipeline) |
//! | a comparison on your own data | [`evaluate`](solvers::evaluate) |
//!
//! # What every solver promises
//!
//! - Observed points come back bit for bit, unless you ask for [denoising](Run::denoise). Those that
//!   were judged wrong, and so not learned from, are [listed](Solution::suspects).
//! - A point that nothing locates stays NaN, and [is reported](solvers::Report::unfillable_points).
//! - Bad input is an [`Error`]. Running out of time or iterations is a [`Status`](solvers::Status).
//! - The same input, seed and number of threads give the same bits.
//!
//! Points have 3, 2 or 1 coordinates, in `f32` or `f64`, and a solver needs point i to be the same
//! point in every frame. For raw scans, see [`tracking`]. A slice, a faer matrix or an ndarray array can be [borrowed](SequenceRef).
//!
//! Threads and SIMD need no flags. The kernels are compiled in this crate, so your debug builds run
//! them at full speed with this in `Cargo.toml`:
//!
//! ```toml
//! [profile.dev.package."*"]
//! opt-level = 3
//! ```
//!
//! # Features
//!
//! | feature | adds |
//! | --- | --- |
//! | `io` | NPY, NPZ, PC2, C3D, TRC, CSV, and folders of PLY or OBJ frames |
//! | `ndarray` | conversions to and from its arrays |
//! | `render` | heat maps, gap charts and plots |
//! | `mpi` | one sequence on many processes; needs an MPI library |
//! | `cli` | the `pointfill` program |

mod data;
mod error;
mod geometry;
mod pipeline;
mod scalar;
mod shape;
mod tracks;

pub mod graph;
pub mod linalg;
pub mod metrics;
pub mod solvers;
pub mod synthetic;
pub mod tracking;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "mpi")]
pub mod distributed;
#[cfg(feature = "io")]
pub mod io;
#[cfg(feature = "render")]
pub mod render;

pub use data::{Gap, Observations, Sequence, SequenceRef};
pub use error::{Error, Result};
pub use scalar::Scalar;
pub use shape::Shape;
pub use solvers::{Run, Solution, Solver};

/// Fills `observed` with no settings: [`Auto`](solvers::Auto) picks the solver and estimates its
/// error.
///
/// # Errors
/// Only [`Error::Numerical`], since `observed` has been checked already.
pub fn fill<T: Scalar>(observed: &Observations<T>) -> Result<Solution<T>> {
    solvers::Auto::default().solve(observed)
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

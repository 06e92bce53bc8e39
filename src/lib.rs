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
//! Start with [`fill`]. It tries the solvers on points hidden from them, uses the best, and says
//! [how far to trust](Solution::uncertainty) each point. To choose for yourself, use a [`Solver`]:
//!
//! | input or need | solver |
//! | --- | --- |
//! | the default, with a mesh, an effort or [options](Run) | [`Auto`](solvers::Auto) |
//! | scans and mesh animations, with occlusion, noise or outliers | [`LocalRank`](solvers::LocalRank) |
//! | motion capture: tens of markers, with long gaps | [`MarkerGp`](solvers::MarkerGp) |
//! | a plain low-rank matrix, or points with no neighbours | [`Copc`](solvers::Copc) |
//! | the papers' methods | [`Copc`](solvers::Copc), [`Scopc`](solvers::Scopc), [`Gmc`](solvers::Gmc), [`Dcopc`](solvers::Dcopc) |
//! | frames as they arrive, or more than fit in memory | [`Stream`](solvers::Stream) |
//! | a comparison on your own data | [`evaluate`](solvers::evaluate) |
//!
//! # What every solver promises
//!
//! - Observed points come back bit for bit, unless you ask for [denoising](Run::denoise).
//! - A point that nothing locates stays NaN, and [is reported](solvers::Report::unfillable_points).
//! - Bad input is an [`Error`]. Running out of time or iterations is a [`Status`](solvers::Status).
//! - The same input, seed and number of threads give the same bits.
//!
//! Points have 3, 2 or 1 coordinates, in `f32` or `f64`, and point i must be the same point in every
//! frame. Threads and SIMD need no flags, but build with `--release`.
//!
//! # Features
//!
//! | feature | adds |
//! | --- | --- |
//! | `io` | NPY, NPZ, PC2, C3D, TRC, CSV, and folders of PLY or OBJ frames |
//! | `render` | heat maps, gap charts and plots |
//! | `mpi` | one sequence on many processes; needs an MPI library |
//! | `cli` | the `pointfill` program |

mod error;
mod observations;
mod scalar;
mod sequence;

pub mod graph;
pub mod linalg;
pub mod metrics;
pub mod solvers;
pub mod synthetic;

#[cfg(feature = "mpi")]
pub mod distributed;
#[cfg(feature = "io")]
pub mod io;
#[cfg(feature = "render")]
pub mod render;

pub use error::{Error, Result};
pub use observations::{Gap, Observations};
pub use scalar::Scalar;
pub use sequence::{Sequence, Shape};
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

//! Repairs dynamic 3D point clouds.

mod error;
mod scalar;
mod sequence;

mod observations;

pub mod linalg;

pub mod graph;

pub mod metrics;

pub mod solvers;

#[cfg(feature = "mpi")]
pub mod distributed;

pub mod synthetic;

#[cfg(feature = "io")]
pub mod io;

#[cfg(feature = "render")]
pub mod render;

pub use error::{Error, Result};
pub use observations::{Gap, Observations};
pub use scalar::Scalar;
pub use sequence::{Sequence, Shape};
pub use solvers::{Run, Solution, Solver};

/// Fills `observed` with no settings: [`Auto`](solvers::Auto) picks the solver and estimates its error.
///
/// # Errors
/// Only [`Error::Numerical`], since `observed` has been checked already.
pub fn fill<T: Scalar>(observed: &Observations<T>) -> Result<Solution<T>> {
    solvers::Auto::default().solve(observed)
}

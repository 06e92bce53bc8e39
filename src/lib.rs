//! Repairs dynamic 3D point clouds.

mod error;
mod scalar;
mod sequence;

mod observations;

pub mod linalg;

pub mod graph;

pub mod metrics;

pub mod solvers;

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

//! Seeded animations and damage, for demonstrations, tests and benchmarks.
//!
//! Each animation has exactly the frames and points that were asked for. Lengths are in metres,
//! and y points up. More frames make a longer recording and more points a finer one. Apart from
//! [`low_rank`], no motion is periodic or of exactly low rank.
//!
//! ```
//! use pointfill::synthetic::{self, Damage};
//! use pointfill::{Solver, metrics, solvers::Spline};
//!
//! let truth = synthetic::body::<f32>(40, 500, 1)?.sequence;
//! let observed = Damage::uniform(0.5).apply(&truth, 2)?;
//! let filled = Spline.solve(&observed)?;
//! assert!(metrics::kg_error(&truth, filled.sequence())? < 5.0);
//! # Ok::<(), pointfill::Error>(())
//! ```

mod body;
mod damage;
mod faults;
mod motion;
mod scanner;
mod sheets;
#[cfg(test)]
mod tests;
mod unstructured;
mod visibility;

pub use body::{body, markers};
pub use damage::Damage;
pub use scanner::scans;
pub use sheets::{cloth, ocean};
pub use unstructured::{low_rank, particles};

use crate::Sequence;

/// A moving surface.
#[derive(Debug, Clone, PartialEq)]
pub struct Animation<T> {
    /// The positions of the vertices.
    pub sequence: Sequence<T>,
    /// Triangles of vertices, which are counted from zero.
    pub faces: Vec<[usize; 3]>,
}

//! The papers' solvers, their linear algebra and their graphs, against independent truth.

mod baselines;
mod degenerate;
mod graphs;
mod invariance;
mod linalg;
#[cfg(all(feature = "mpi", feature = "cli"))]
mod mpi;
mod optimality;
mod recovery;
mod running;
mod support;

//! Graphs over points or frames, and their Laplacians.
//!
//! A [`Graph`] comes from a mesh, an edge list or a chain in time, or else from [`Features`]:
//! coordinates in which related points, or similar frames, lie close together.
//!
//! ```
//! use pointfill::graph::{Features, Graph, Laplacian, Neighbourhood, Weighting};
//!
//! let line = Features::new(vec![0.0, 1.0, 2.5, 10.0], 1)?;
//! let graph = Graph::connect(&line, Neighbourhood::Within(2.0), Weighting::Binary)?;
//! assert_eq!(graph.edge_count(), 2);
//! assert_eq!(graph.laplacian(Laplacian::Combinatorial).get(1, 1), Some(&2.0));
//! # Ok::<(), pointfill::Error>(())
//! ```

mod adjacency;
mod connect;
mod laplacian;

pub use adjacency::Graph;
pub use connect::{Neighbourhood, Weighting};
pub use laplacian::Laplacian;

pub use crate::geometry::Features;

//! Follows one set of points through raw scans: unordered, partial, noisy, and sampled afresh in each
//! frame.
//!
//! A [`Tracker`] takes a whole sequence or a frame at a time, and returns [`Tracks`]. It is no
//! [`Solver`](crate::Solver), whose input has a fixed shape.
//!
//! ```
//! use pointfill::{metrics, synthetic, tracking::Tracker};
//!
//! let truth = synthetic::body::<f32>(6, 2000, 1)?;
//! let scans = synthetic::scans(&truth, 3000, 2, 7)?; // two cameras
//! let tracks = Tracker::with_template(truth.sequence.frame(0), &truth.faces)?.track(&scans)?;
//! assert!(metrics::kg_error(&truth.sequence, tracks.sequence())? < 3.0);
//! # Ok::<(), pointfill::Error>(())
//! ```
//!
#![doc = include_str!("../../docs/tracking.md")]

mod align;
mod assess;
mod backward;
mod closest;
mod data_term;
mod elastic;
mod fit;
mod follower;
mod growth;
mod mesh;
mod model;
mod nodes;
mod planes;
mod scan;
mod search;
mod skin;
mod soft;
mod subsample;
mod surface;
mod template;
mod tracker;
mod tracks;
mod tuning;

pub use tracker::Tracker;
pub use tracks::{FrameFit, Tracks};

//! The working form of a sequence, and what can be known of it before any solver runs: its gaps,
//! its neighbours and its hold-out.

pub(crate) mod anchors;
pub(crate) mod extension;
pub(crate) mod gaps;
mod holdout;
mod imitation;
mod matrix;
pub(crate) mod neighbours;
mod part;
pub(crate) mod splines;
mod tuning;
mod units;

pub(crate) use holdout::{Hidden, Holdout};
pub(crate) use matrix::Tracks;
pub(crate) use part::Part;
pub(crate) use units::Units;

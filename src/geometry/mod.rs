//! Distances and frames: principal coordinates, neighbour searches and rigid fits.

mod features;
pub(crate) mod hierarchy;
pub(crate) mod kd_tree;
mod principal;
pub(crate) mod rigid;

pub use features::Features;
pub(crate) use features::SOURCE;
pub(crate) use kd_tree::KdTree;

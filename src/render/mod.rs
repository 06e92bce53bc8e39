//! Pictures of a repair, as PNG. Needs the feature `render`, and no fonts or graphics card.
//!
//! | picture | call |
//! | --- | --- |
//! | heat maps of error or uncertainty, side by side | [`Scene`] with [`Panel::heat_map`] |
//! | the input beside the result | [`Scene::before_and_after`] |
//! | colours for the vertices of a PLY file | [`ColourScale::colours`] |
//! | fills, radii and suspects against time | [`Trajectories`] |
//! | gaps by point and frame | [`gap_chart`] |
//! | convergence, and error against the known share | [`Plot`] |
//!
//! ```
//! use pointfill::render::{Panel, Scene};
//! use pointfill::synthetic::{self, Damage};
//! use pointfill::{Solver, metrics, solvers::Spline};
//!
//! let truth = synthetic::body::<f32>(20, 1000, 1)?;
//! let observed = Damage::holes(0.7).apply(&truth.sequence, 2)?;
//! let result = Spline.solve(&observed)?.into_sequence();
//! let errors = metrics::distances(&truth.sequence, &result)?;
//! let png = Scene::before_and_after(&observed, &result, 10)?
//!     .panel(Panel::heat_map("Error", &result, 10, &errors)?)
//!     .faces(&truth.faces)
//!     .scale_label("distance (m)")
//!     .draw()?
//!     .to_png()?;
//! assert!(png.starts_with(b"\x89PNG"));
//! # Ok::<(), pointfill::Error>(())
//! ```

mod axis;
mod camera;
mod colour;
mod gaps;
mod panel;
mod picture;
mod plot;
mod raster;
mod scene;
#[cfg(test)]
mod tests;
mod trajectories;

pub use camera::Up;
pub use colour::ColourScale;
pub use gaps::gap_chart;
pub use panel::Panel;
pub use picture::Picture;
pub use plot::Plot;
pub use scene::Scene;
pub use trajectories::Trajectories;

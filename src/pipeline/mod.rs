//! The stages that every solver runs in, and the solvers that are made of other solvers.
//! `stages` is the table of contents.

mod assembly;
mod assess;
mod auto;
mod blend;
mod candidate;
mod cleaner;
pub(crate) mod complete;
mod contest;
mod evaluate;
mod excerpt;
mod finals;
mod frames;
mod named;
mod outside;
mod reference;
mod screen;
mod split;
mod stages;
mod stream;
mod tuning;
mod windows;

pub use auto::Auto;
pub use evaluate::{Evaluation, evaluate};
pub use outside::Pipeline;
pub use stream::Stream;
pub use windows::Windows;

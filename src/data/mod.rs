//! Sequences, owned or borrowed, and the weights that say which of their points were observed.

#[cfg(feature = "ndarray")]
mod arrays;
pub(crate) mod confidence;
mod mask;
mod observations;
mod sequence;
mod view;
mod weight;

pub(crate) use confidence::off_line;
pub use mask::Gap;
pub(crate) use mask::Mask;
pub(crate) use observations::Input;
pub use observations::Observations;
pub use sequence::Sequence;
pub use view::SequenceRef;
pub(crate) use weight::Weight;

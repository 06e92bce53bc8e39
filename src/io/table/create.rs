//! The rows of a new table.

use super::in_batches;
use crate::Shape;
use crate::io::description::is_missing;
use crate::io::{Description, Precision, text};

pub(super) struct Style {
    pub delimiter: u8,
    /// The number of the first frame, if the description has none.
    pub first: i64,
    /// Whether a row that would end in an empty cell gets one more, for OpenSim to drop.
    pub pads: bool,
}

/// `header`, and rows of a frame's number, its time if that is known, and its coordinates.
pub(super) fn rows(header: Vec<u8>, style: Style, of: &Description, values: &[f64]) -> Vec<u8> {
    let (Shape { frames, points, dims }, Style { delimiter, first, pads }) = (of.shape, style);
    in_batches(header, frames, |frame, text| {
        text.extend(of.frame_number(frame).unwrap_or(first + frame as i64).to_string().bytes());
        if let Some(time) = of.time(frame) {
            text.push(delimiter);
            text::append_number(time, Precision::Double, text);
        }
        for point in values[frame * points * dims..][..points * dims].chunks(dims) {
            for &value in point {
                text.push(delimiter);
                if !is_missing(point) {
                    text::append_number(value, of.precision, text);
                }
            }
        }
        text.extend((pads && text.last() == Some(&delimiter)).then_some(delimiter));
        text.push(b'\n');
    })
}

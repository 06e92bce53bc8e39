//! The size of a sequence.

use std::fmt;
use std::ops::Range;

/// The size of a [`Sequence`](crate::Sequence).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape {
    /// The number of frames, F.
    pub frames: usize,
    /// The number of points in each frame, N.
    pub points: usize,
    /// The coordinates of a point: 3 in space, 2 in an image, 1 in a plain matrix.
    pub dims: usize,
}

impl Shape {
    /// The most frames, and the most points, that a sequence may have.
    pub const MAX_SIDE: usize = 1 << 30;
    /// The most coordinates that a sequence may hold in all.
    pub const MAX_VALUES: u64 = 1 << 36;

    /// `frames` frames of `points` points with `dims` coordinates each.
    pub const fn new(frames: usize, points: usize, dims: usize) -> Self {
        Self { frames, points, dims }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sides = [(self.frames, "frame"), (self.points, "point"), (self.dims, "coordinate")];
        let sides = sides
            .map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }));
        f.write_str(&sides.join(" × "))
    }
}

/// Part `index` of `0..total` cut into `parts` nearly equal runs.
pub(crate) fn part(total: usize, parts: usize, index: usize) -> Range<usize> {
    let cut = |index: usize| (index as u64 * total as u64 / parts as u64) as usize;
    cut(index)..cut(index + 1)
}

/// Runs `$body` with the constant `$D` equal to `$dims`, so that loops over coordinates unroll.
macro_rules! with_dims {
    ($dims:expr, $D:ident => $body:expr) => {
        match $dims {
            1 => {
                const $D: usize = 1;
                $body
            }
            2 => {
                const $D: usize = 2;
                $body
            }
            _ => {
                const $D: usize = 3;
                $body
            }
        }
    };
}
pub(crate) use with_dims;

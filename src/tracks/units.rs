//! The units that a part is solved in.

use rayon::prelude::*;

use crate::data::Input;
use crate::linalg::panel::Panel;
use crate::shape::with_dims;
use crate::{Scalar, Shape};

/// A shift and a scale that bring coordinates near 1, where their squares neither overflow nor
/// cancel. This is for range only: a model takes its own unit from spacing or motion.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Units {
    pub origin: [f64; 3],
    pub scale: f64,
}

impl Units {
    pub const IDENTITY: Self = Self { origin: [0.0; 3], scale: 1.0 };

    /// Centred on the mean of the observed points, with none further than 2 along any axis. The
    /// scale is a power of two, so that scaling is exact.
    pub fn of<T: Scalar>(input: Input<'_, T>) -> Self {
        let Shape { frames, points, dims } = input.sequence.shape();
        let share = 1.0 / (input.mask.known_share() * (frames * points) as f64);
        let of_frame = |frame| {
            with_dims!(dims, D => {
                let cloud = input.sequence.frame(frame).as_chunks::<D>().0.iter().zip(input.mask.frame(frame));
                summarise(cloud.map(|(point, weight)| *[&[T::nan(); D], point][usize::from(weight.is_observed())]), share)
            })
        };
        let frames = Vec::from_iter(0..frames);
        let of_run = |run: &[usize]| run.iter().map(|&frame| of_frame(frame)).fold(EMPTY, merge);
        let runs: Vec<_> = frames.par_chunks((1usize << 14).div_ceil(points)).map(of_run).collect();
        Self::enclosing(runs.into_iter().fold(EMPTY, merge))
    }

    /// Such units for some columns of `values`, which are in these units and have no gaps.
    pub fn narrowed<T: Scalar>(self, values: &Panel<T>, dims: usize, columns: &[u32]) -> Self {
        let share = dims as f64 / (columns.len() * values.rows()) as f64;
        let of_column = |&column: &u32| {
            with_dims!(dims, D => {
                summarise(values.column(column as usize)[..values.rows()].as_chunks::<D>().0.iter().copied(), share)
            })
        };
        let inner = Self::enclosing(columns.iter().map(of_column).fold(EMPTY, merge));
        Self {
            origin: std::array::from_fn(|axis| self.origin[axis] + self.scale * inner.origin[axis]),
            scale: self.scale * inner.scale,
        }
    }

    /// Units for the same points about another origin.
    pub fn about(self, origin: [f64; 3]) -> Self {
        let shift = origin.iter().zip(self.origin).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        Self { origin, scale: self.scale.max(shift.log2().floor().exp2()) }
    }

    fn enclosing(summary: Summary) -> Self {
        // The rounding of the mean of equal values would pass for an extent.
        let origin =
            summary.map(|[mean, low, high]| if low <= high { mean.clamp(low, high) } else { 0.0 });
        let half_reach = |(&[_, low, high], centre): (&[f64; 3], f64)| {
            (centre / 2.0 - low / 2.0).max(high / 2.0 - centre / 2.0)
        };
        let reach = summary.iter().zip(origin).map(half_reach).fold(0.0, f64::max);
        let exponent = if reach > 0.0 { reach.log2().ceil().clamp(-1000.0, 1000.0) } else { 0.0 };
        Self { origin, scale: 2f64.powi(exponent as i32) }
    }
}

/// For each axis: a share of the mean, the least value and the greatest.
type Summary = [[f64; 3]; 3];

const EMPTY: Summary = [[0.0, f64::INFINITY, f64::NEG_INFINITY]; 3];

fn merge(a: Summary, b: Summary) -> Summary {
    std::array::from_fn(|axis| {
        [a[axis][0] + b[axis][0], a[axis][1].min(b[axis][1]), a[axis][2].max(b[axis][2])]
    })
}

/// Each value counts for `share` of the mean, and NaN for nothing.
#[inline(always)]
fn summarise<T: Scalar, const D: usize>(
    points: impl Iterator<Item = [T; D]>,
    share: f64,
) -> Summary {
    let mut summary = EMPTY;
    for point in points {
        for ([sum, low, high], value) in summary.iter_mut().zip(point.map(T::as_f64)) {
            *sum += [value, 0.0][usize::from(value.is_nan())] * share;
            *low = if value < *low { value } else { *low };
            *high = if value > *high { value } else { *high };
        }
    }
    summary
}

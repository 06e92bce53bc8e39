//! The solvers' working form of a sequence: one contiguous trajectory for each point.

use rayon::prelude::*;

use crate::linalg::panel::Panel;
use crate::sequence::with_dims;
use crate::{Observations, Result, Scalar, Sequence, Shape};

/// Points transposed together, so that both sides of the copy use whole cache lines.
const TILE: usize = 32;

/// A shift and a scale that bring coordinates near 1, where their squares neither overflow nor
/// cancel. This is for range only: a model takes its own unit from spacing or motion.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Units {
    pub origin: [f64; 3],
    /// A power of two, so that scaling is exact.
    pub scale: f64,
}

impl Units {
    pub const IDENTITY: Self = Self { origin: [0.0; 3], scale: 1.0 };

    /// Centred on the mean of the observed points, with none further than 2 along any axis.
    pub fn of<T: Scalar>(observed: &Observations<T>) -> Self {
        let Shape { frames, points, dims } = observed.shape();
        let share = 1.0 / (observed.known_share() * (frames * points) as f64);
        let summaries: Vec<_> = (observed.sequence().values().par_chunks(dims << 14))
            .map(|values| with_dims!(dims, D => summarise::<T, D>(values, share)))
            .collect();
        Self::enclosing(&summaries)
    }

    fn enclosing(summaries: &[[[f64; 3]; 3]]) -> Self {
        let origin: [f64; 3] = std::array::from_fn(|axis| {
            let merge = |a: [f64; 3], b: [f64; 3]| [a[0] + b[0], a[1].min(b[1]), a[2].max(b[2])];
            match summaries.iter().map(|summary| summary[axis]).reduce(merge) {
                // The rounding of the mean of equal values would pass for an extent.
                Some([mean, low, high]) if low <= high => mean.clamp(low, high),
                _ => 0.0,
            }
        });
        let half_reach = |(&[_, low, high], centre): (&[f64; 3], f64)| {
            (centre / 2.0 - low / 2.0).max(high / 2.0 - centre / 2.0)
        };
        let reach = summaries
            .iter()
            .flat_map(|summary| summary.iter().zip(origin))
            .map(half_reach)
            .fold(0.0, f64::max);
        let exponent = if reach > 0.0 { reach.log2().ceil().clamp(-1000.0, 1000.0) } else { 0.0 };
        Self { origin, scale: 2f64.powi(exponent as i32) }
    }

    /// Units for some columns of `tracks`, which are in these units and have no gaps.
    pub fn narrowed<T: Scalar>(self, tracks: &Tracks<T>, columns: &[u32]) -> Self {
        let (dims, rows) = (tracks.shape.dims, tracks.values.rows());
        let share = 1.0 / (columns.len() * tracks.shape.frames) as f64;
        let summary = |&column: &u32| with_dims!(dims, D => summarise::<T, D>(&tracks.values.column(column as usize)[..rows], share));
        let inner = Self::enclosing(&columns.par_iter().map(summary).collect::<Vec<_>>());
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
}

/// For each axis: the sum of the observed values times `share`, their least and their greatest.
fn summarise<T: Scalar, const D: usize>(values: &[T], share: f64) -> [[f64; 3]; 3] {
    let mut summary = [[0.0, f64::INFINITY, f64::NEG_INFINITY]; 3];
    for point in values.as_chunks::<D>().0 {
        for ([sum, low, high], value) in summary.iter_mut().zip(point.map(T::as_f64)) {
            *sum += [value, 0.0][usize::from(value.is_nan())] * share;
            *low = if value < *low { value } else { *low };
            *high = if value > *high { value } else { *high };
        }
    }
    summary
}

/// The papers' animation matrix: column `p` holds `x, y, z` of one point, frame after frame.
#[derive(Debug, Clone)]
pub(crate) struct Tracks<T: Scalar> {
    pub shape: Shape,
    pub values: Panel<T>,
    /// The `(points, frames)` mask.
    pub seen: Vec<bool>,
}

impl<T: Scalar> Tracks<T> {
    /// The given frames of the listed points, in that order and in `units`. Points that are not
    /// finite are unseen and zero.
    pub fn gather(
        sequence: &Sequence<T>,
        frames: impl ExactSizeIterator<Item = usize> + Clone + Sync,
        points: &[u32],
        units: Units,
    ) -> Self {
        let shape = Shape::new(frames.len(), points.len(), sequence.shape().dims);
        let mut values = Panel::zeros(shape.frames * shape.dims, shape.points);
        let mut seen = vec![false; shape.frames * shape.points];
        let (stride, shrink) = (values.stride(), units.scale.recip());
        let tiles = values
            .values_mut()
            .par_chunks_mut(TILE * stride)
            .zip(seen.par_chunks_mut(TILE * shape.frames));
        tiles.zip(points.par_chunks(TILE)).for_each(|((values, seen), points)| {
            with_dims!(shape.dims, D => for (row, frame) in frames.clone().enumerate() {
                let cloud = sequence.frame(frame).as_chunks::<D>().0;
                for (column, &point) in points.iter().enumerate() {
                    let position = cloud[point as usize];
                    let finite = position.iter().fold(true, |all, value| all & value.is_finite());
                    let scaled: [T; D] = std::array::from_fn(|axis| {
                        T::of(position[axis].as_f64() * shrink - units.origin[axis] * shrink)
                    });
                    let choices = [[T::zero(); D], scaled];
                    values[column * stride + row * D..][..D].copy_from_slice(&choices[usize::from(finite)]);
                    seen[column * shape.frames + row] = finite;
                }
            })
        });
        Self { shape, values, seen }
    }

    /// The mask of one column.
    #[inline(always)]
    pub fn seen(&self, column: usize) -> &[bool] {
        &self.seen[column * self.shape.frames..][..self.shape.frames]
    }

    #[inline(always)]
    pub fn seen_mut(&mut self, column: usize) -> &mut [bool] {
        &mut self.seen[column * self.shape.frames..][..self.shape.frames]
    }

    /// The coordinates of one column in one frame.
    #[inline(always)]
    pub fn at(&self, column: usize, frame: usize) -> &[T] {
        &self.values.column(column)[frame * self.shape.dims..][..self.shape.dims]
    }

    #[inline(always)]
    pub fn at_mut(&mut self, column: usize, frame: usize) -> &mut [T] {
        &mut self.values.column_mut(column)[frame * self.shape.dims..][..self.shape.dims]
    }

    /// For each column, the number of frames in which it was seen.
    pub fn sightings(&self) -> Vec<usize> {
        let count = |seen: &[bool]| seen.iter().map(|&seen| u32::from(seen)).sum::<u32>() as usize;
        self.seen.par_chunks(self.shape.frames).map(count).collect()
    }

    /// The columns listed in `picks`, in that order.
    pub fn select(&self, picks: &[u32]) -> Self {
        let mut seen = Vec::with_capacity(picks.len() * self.shape.frames);
        picks.iter().for_each(|&pick| seen.extend_from_slice(self.seen(pick as usize)));
        Self {
            shape: Shape { points: picks.len(), ..self.shape },
            values: self.values.select(picks),
            seen,
        }
    }

    /// Calls `edit(trajectory, mask)` for every column, in parallel and without the padding.
    pub fn edit_each(&mut self, edit: impl Fn(&mut [T], &[bool]) + Sync) {
        let rows = self.values.rows();
        (self.values.par_columns_mut().zip(self.seen.par_chunks(self.shape.frames)))
            .for_each(|(track, seen)| edit(&mut track[..rows], seen));
    }

    /// Replaces the unseen entries by those of `guess`, wherever it has them.
    pub fn start_from(&mut self, guess: &Self) {
        let (dims, frames) = (self.shape.dims, self.shape.frames);
        let columns = self.values.par_columns_mut().zip(self.seen.par_chunks(frames)).enumerate();
        columns.for_each(|(column, (track, seen))| {
            let (offered, known) = (guess.values.column(column), guess.seen(column));
            for frame in (0..frames).filter(|&frame| known[frame] && !seen[frame]) {
                track[frame * dims..][..dims].copy_from_slice(&offered[frame * dims..][..dims]);
            }
        });
    }
}

/// The inverse of [`Tracks::gather`]: writes column `i` of `values` to point `points[i]` of `out`,
/// which holds as many whole frames as a column does. Points that are not listed become NaN.
pub(crate) fn scatter<T: Scalar>(
    values: &Panel<T>,
    points: &[u32],
    units: Units,
    dims: usize,
    out: &mut [T],
) {
    if points.len() * values.rows() < out.len() {
        out.par_chunks_mut(1 << 16).for_each(|out| out.fill(T::nan()));
    }
    overwrite(values, points, units, dims, out);
}

/// [`scatter`] that leaves the points that are not listed as they are.
pub(crate) fn overwrite<T: Scalar>(
    values: &Panel<T>,
    points: &[u32],
    units: Units,
    dims: usize,
    out: &mut [T],
) {
    let width = out.len() / (values.rows() / dims);
    let frames_at_once = TILE / 2;
    out.par_chunks_mut(frames_at_once * width).enumerate().for_each(|(tile, out)| {
        with_dims!(dims, D => for (column, &point) in points.iter().enumerate() {
            let track = &values.column(column).as_chunks::<D>().0[tile * frames_at_once..];
            for (cloud, position) in out.chunks_exact_mut(width).zip(track) {
                cloud.as_chunks_mut::<D>().0[point as usize] =
                    std::array::from_fn(|axis| T::of(position[axis].as_f64() * units.scale + units.origin[axis]));
            }
        })
    });
}

/// [`scatter`] into a new sequence.
pub(crate) fn to_sequence<T: Scalar>(
    values: &Panel<T>,
    points: &[u32],
    units: Units,
    shape: Shape,
) -> Result<Sequence<T>> {
    let mut out = vec![T::zero(); shape.values()?];
    scatter(values, points, units, shape.dims, &mut out);
    Sequence::new(out, shape)
}

#[inline(always)]
pub(crate) fn squared_distance<T: Scalar>(a: &[T], b: &[T]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a.as_f64() - b.as_f64()).powi(2)).sum()
}

/// The points that were seen at least once.
pub(crate) fn sighted_points<T: Scalar>(observed: &Observations<T>) -> Vec<u32> {
    (0..)
        .zip(observed.sightings())
        .filter(|&(_, count)| count > 0)
        .map(|(point, _)| point)
        .collect()
}

//! Coordinates in which to look for neighbours.

use super::principal::{Fetch, principal_coordinates};
use crate::error::{check, check_count, check_non_negative, check_positive, check_size};
use crate::linalg::panel::Panel;
use crate::linalg::simd::vectorised;
use crate::scalar::precompiled;
use crate::{Error, Result, Scalar, Sequence, Shape};

/// Principal coordinates that tell neighbours apart well enough, and still suit a k-d tree.
const WIDTH: usize = 12;

/// One short vector for each vertex of a future [`Graph`](crate::graph::Graph).
#[derive(Debug, Clone, PartialEq)]
pub struct Features {
    /// In multiples of `unit`, so that squared distances stay in range.
    values: Vec<f64>,
    width: usize,
    unit: f64,
}

impl Features {
    /// Takes `width` values for each vertex in turn.
    ///
    /// # Errors
    /// If there are no values, one is not finite, or they do not divide into rows of `width`.
    pub fn new(mut values: Vec<f64>, width: usize) -> Result<Self> {
        check_count("the number of features", values.len().min(width))?;
        check_size("number of feature values", values.len().next_multiple_of(width), values.len())?;
        if values.len() / width > Shape::MAX_SIDE {
            return Err(Error::TooLarge { what: "vertices", limit: Shape::MAX_SIDE });
        }
        values.iter().try_for_each(|&value| check("a feature", value, true, "finite").map(drop))?;
        let unit = binary_magnitude(&values);
        values.iter_mut().for_each(|value| *value /= unit);
        Ok(Self { values, width, unit })
    }

    /// Finite `rows` of a moderate size, as they are.
    pub(crate) fn of_rows<const WIDTH: usize>(rows: &[[f64; WIDTH]]) -> Self {
        Self { values: rows.as_flattened().to_vec(), width: WIDTH, unit: 1.0 }
    }

    /// The papers' average point cloud: each point's mean position, with one weight for each frame
    /// or else equal ones. It collapses when the subject turns; [`trajectories`](Self::trajectories)
    /// does not.
    ///
    /// # Errors
    /// If the sequence is incomplete, or the weights are negative, all zero or of the wrong number.
    pub fn average_cloud<T: Scalar>(
        sequence: &Sequence<T>,
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        precompiled!(T, |sequence: &Sequence<T>, weights: Option<&[f64]>| -> Result<Features> {
            sequence.check_complete(SOURCE)?;
            let Shape { frames, points, dims } = sequence.shape();
            let weights = weights.map_or_else(|| vec![1.0; frames], <[f64]>::to_vec);
            check_size("number of frame weights", frames, weights.len())?;
            let total = weights
                .iter()
                .map(|&weight| check_non_negative("a frame's weight", weight))
                .sum::<Result<f64>>()?;
            check_positive("the sum of the frame weights", total)?;
            let mut mean = vec![0.0; points * dims];
            for (frame, weight) in weights.iter().enumerate() {
                let share = weight / total;
                mean.iter_mut()
                    .zip(sequence.frame(frame))
                    .for_each(|(mean, value)| *mean += share * value.as_f64());
            }
            Features::new(mean, dims)
        })
    }

    /// Each point's whole trajectory, in its 12 leading principal coordinates. A distance between
    /// features approximates the root-mean-square distance of two points over all frames.
    ///
    /// # Errors
    /// If the sequence is incomplete.
    pub fn trajectories<T: Scalar>(sequence: &Sequence<T>) -> Result<Self> {
        precompiled!(T, |sequence: &Sequence<T>| -> Result<Features> {
            sequence.check_complete(SOURCE)?;
            let Shape { frames, points, dims } = sequence.shape();
            let unit = binary_magnitude(sequence.values());
            Features::principal(points, frames, dims, WIDTH, unit, &|point, step, out| {
                copy_groups(&sequence.values()[point * dims..], step * points, dims, unit, out);
            })
        })
    }

    /// Each frame's whole cloud, in its 12 leading principal coordinates. A distance between
    /// features approximates the root-mean-square displacement of the points between two frames.
    ///
    /// # Errors
    /// If the sequence is incomplete.
    pub fn frames<T: Scalar>(sequence: &Sequence<T>) -> Result<Self> {
        precompiled!(T, |sequence: &Sequence<T>| -> Result<Features> {
            sequence.check_complete(SOURCE)?;
            let Shape { frames, points, dims } = sequence.shape();
            let unit = binary_magnitude(sequence.values());
            Features::principal(frames, points, dims, WIDTH, unit, &|frame, step, out| {
                copy_groups(sequence.frame(frame), step, dims, unit, out);
            })
        })
    }

    /// [`trajectories`](Self::trajectories) of the columns of a solver's working matrix.
    pub(crate) fn of_columns<T: Scalar>(tracks: &Panel<T>, dims: usize) -> Result<Self> {
        Self::leading(tracks, dims, WIDTH)
    }

    /// [`of_columns`](Self::of_columns) with at most `width` coordinates.
    pub(crate) fn leading<T: Scalar>(tracks: &Panel<T>, dims: usize, width: usize) -> Result<Self> {
        let unit = binary_magnitude(tracks.values());
        Self::principal(
            tracks.columns(),
            tracks.rows() / dims,
            dims,
            width,
            unit,
            &|column, step, out| {
                copy_groups(tracks.column(column), step, dims, unit, out);
            },
        )
    }

    fn principal(
        items: usize,
        groups: usize,
        dims: usize,
        width: usize,
        unit: f64,
        fetch: &Fetch,
    ) -> Result<Self> {
        let (values, width) = principal_coordinates(items, groups, dims, width, fetch)?;
        Ok(Self { values, width, unit: unit / (groups as f64).sqrt() })
    }

    /// The number of vertices.
    pub fn count(&self) -> usize {
        self.values.len() / self.width
    }

    /// The features of one vertex.
    ///
    /// # Panics
    /// If `vertex` is out of range, as a slice does.
    pub fn of(&self, vertex: usize) -> impl Iterator<Item = f64> + '_ {
        self.values[vertex * self.width..][..self.width].iter().map(|value| value * self.unit)
    }

    pub(crate) fn width(&self) -> usize {
        self.width
    }

    /// The length that 1 stands for in [`row`](Self::row).
    pub(crate) fn unit(&self) -> f64 {
        self.unit
    }

    /// The same features, with every length multiplied by `factor`.
    pub(crate) fn scaled(self, factor: f64) -> Self {
        Self { unit: self.unit * factor, ..self }
    }

    #[inline(always)]
    pub(crate) fn row(&self, vertex: u32) -> &[f64] {
        &self.values[vertex as usize * self.width..][..self.width]
    }
}

/// What errors call the input of [`Features`].
pub(crate) const SOURCE: &str = "the sequence that gives the graph";

/// A power of two near the largest magnitude.
fn binary_magnitude<T: Scalar>(values: &[T]) -> f64 {
    use rayon::prelude::*;
    let largest_of = |chunk: &[T]| faer::ColRef::from_slice(chunk).norm_max().as_f64();
    let largest = values.par_chunks(1 << 16).map(largest_of).reduce(|| 0.0, f64::max);
    if largest > 0.0 { 2f64.powi(largest.log2().clamp(-1000.0, 1000.0) as i32) } else { 1.0 }
}

/// Fills `out` from every `step`-th group of `dims` values, in multiples of `unit`.
fn copy_groups<T: Scalar>(values: &[T], step: usize, dims: usize, unit: f64, out: &mut [f64]) {
    let shrink = unit.recip();
    let copy = |out: &mut [f64], values: &[T]| {
        out.iter_mut().zip(values).for_each(|(out, value)| *out = value.as_f64() * shrink);
    };
    if step == 1 {
        vectorised(
            #[inline(always)]
            || copy(out, values),
        );
    } else {
        out.chunks_exact_mut(dims)
            .zip(values.chunks(step * dims))
            .for_each(|(out, values)| copy(out, values));
    }
}

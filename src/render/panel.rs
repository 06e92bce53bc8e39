//! One frame of a sequence, ready to be drawn.

use crate::error::{check, check_shape, check_size};
use crate::geometry::rigid::vector;
use crate::{Observations, Result, Scalar, Sequence, Shape};

/// One titled frame in a [`Scene`](super::Scene). Missing points are left out. Points with two
/// coordinates lie in the picture's plane, and those with one are drawn against their number.
#[derive(Debug, Clone)]
pub struct Panel {
    pub(super) title: String,
    pub(super) dims: usize,
    /// NaN where missing.
    pub(super) points: Vec<[f64; 3]>,
    pub(super) values: Vec<f64>,
    pub(super) style: Style,
}

/// What a panel's values mean.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// 1 for a filled point, and otherwise 0.
    Marks,
    /// A value on the scene's colour scale.
    Heat,
    /// Nothing: these are other points than the scene's.
    Loose,
}

impl Panel {
    /// A frame in one colour.
    ///
    /// # Errors
    /// If `frame` is out of range.
    pub fn plain<T: Scalar>(title: &str, sequence: &Sequence<T>, frame: usize) -> Result<Self> {
        let Shape { frames, points, dims } = sequence.shape();
        check("the frame to draw", frame as f64, frame < frames, "less than the number of frames")?;
        let position = |(index, point): (usize, &[T])| match *point {
            _ if !point.iter().all(|value| value.is_finite()) => [f64::NAN; 3],
            [value] => [index as f64, value.as_f64(), 0.0],
            _ => vector(point),
        };
        Ok(Self {
            title: title.to_owned(),
            dims,
            points: sequence.frame(frame).chunks_exact(dims).enumerate().map(position).collect(),
            values: vec![0.0; points],
            style: Style::Marks,
        })
    }

    /// The `x, y, z` triples of a raw scan. They need not be the points of the other panels.
    pub fn cloud<T: Scalar>(title: &str, xyz: &[T]) -> Self {
        let finite =
            xyz.as_chunks::<3>().0.iter().filter(|point| point.iter().all(|it| it.is_finite()));
        let points = Vec::from_iter(finite.map(|point| vector(point)));
        Self {
            title: title.to_owned(),
            dims: 3,
            values: vec![0.0; points.len()],
            points,
            style: Style::Loose,
        }
    }

    /// A frame of `result`, in orange where `observed` lacks the point.
    ///
    /// # Errors
    /// If `frame` is out of range, or the shapes differ.
    pub fn filled<T: Scalar>(
        title: &str,
        result: &Sequence<T>,
        frame: usize,
        observed: &Observations<T>,
    ) -> Result<Self> {
        check_shape("the result", observed.shape(), result.shape())?;
        let panel = Self::plain(title, result, frame)?;
        let marks = (0..panel.points.len()).map(|point| f64::from(!observed.is_seen(frame, point)));
        Ok(Self { values: marks.collect(), ..panel })
    }

    /// A frame coloured by `values`: one for each point, or a whole `(frames, points)` array such
    /// as [`distances`](crate::metrics::distances) or an [uncertainty](crate::Solution::uncertainty).
    ///
    /// # Errors
    /// If `frame` is out of range, or `values` has neither length.
    pub fn heat_map<T: Scalar>(
        title: &str,
        sequence: &Sequence<T>,
        frame: usize,
        values: &[T],
    ) -> Result<Self> {
        let (panel, Shape { frames, points, .. }) =
            (Self::plain(title, sequence, frame)?, sequence.shape());
        let values = if values.len() == frames * points {
            &values[frame * points..][..points]
        } else {
            values
        };
        check_size("values of the heat map", points, values.len())?;
        Ok(Self {
            values: values.iter().map(|value| value.as_f64()).collect(),
            style: Style::Heat,
            ..panel
        })
    }
}

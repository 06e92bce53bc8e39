//! Arrays in memory that stand in for NPY files. This is how the Python package hands over its input.

use std::path::{Path, PathBuf};

use super::array::{Array, npy};
use super::error::in_file;
use super::timeline::Timeline;
use super::{Description, Label, Precision, ReadOptions, Recording, Result, description};
use crate::{Scalar, Shape};

/// A row-major array, and what is known of its points.
#[derive(Debug, Clone)]
pub struct Held {
    /// What messages call it.
    pub name: PathBuf,
    pub(super) array: Array,
    /// That of the recording which it came from. It counts while the shapes agree.
    pub like: Option<Description>,
    /// A name for each point, or none.
    pub labels: Vec<Label>,
    /// See [`Description::cuts`].
    pub cuts: Vec<usize>,
}

impl Held {
    /// `code` is NumPy's name for the type, such as `<f4`.
    pub fn new(name: PathBuf, bytes: Vec<u8>, code: &str, axes: Vec<usize>) -> Result<Self> {
        let array = in_file(&name, || npy::in_memory(bytes, code, axes))?;
        Ok(Self { name, array, like: None, labels: Vec::new(), cuts: Vec::new() })
    }

    /// Its numbers, whatever its shape.
    pub fn values<T: Scalar>(&self) -> Result<Vec<T>> {
        self.array.read(0..self.array.layout.axes.iter().product())
    }

    /// That of its numbers.
    pub fn precision(&self) -> Precision {
        self.array.layout.number.precision()
    }

    /// Its rows, as the polygons of a mesh of `points` vertices.
    pub fn faces(&self, points: usize) -> Result<Vec<Vec<usize>>> {
        in_file(&self.name, || {
            let faces = self.array.faces()?;
            description::check_faces(&faces, points).map(|()| faces)
        })
    }

    /// The frame of each of `times`, and the cuts, as a table with those times would have them.
    pub fn timeline(times: &[f64]) -> (Vec<usize>, Vec<usize>) {
        let timeline = (times.len() > 1 && times.iter().all(|it| it.is_finite()))
            .then(|| Timeline::new(times, times.len()))
            .filter(|it| it.is_evident(times))
            .unwrap_or_else(|| Timeline::plain(times.len()));
        (timeline.frames, timeline.cuts)
    }

    /// Adds what it knows to the `plain` description of its array.
    pub(super) fn describe(&self, plain: Description) -> Description {
        let Description { shape, precision, .. } = plain;
        match self.like.clone() {
            Some(like) if like.shape == shape => Description { precision, ..like },
            Some(Description { shape: own, labels, faces, rate, units, .. })
                if Shape { frames: shape.frames, ..own } == shape =>
            {
                Description { labels, faces, rate, units, ..plain }
            }
            _ => Description { labels: self.labels.clone(), cuts: self.cuts.clone(), ..plain },
        }
    }
}

impl ReadOptions {
    pub(super) fn held(&self, name: &Path) -> Option<&Held> {
        self.held.iter().find(|it| it.name == name)
    }

    /// The array of that name, or else the file.
    pub(super) fn array(&self, name: &Path) -> Result<Array> {
        self.held(name).map_or_else(|| npy::open(name), |it| Ok(it.array.clone()))
    }
}

impl Recording {
    /// All of a result's `values` in the layout of the input's array, if that has axes of its own.
    #[doc(hidden)]
    pub fn rearrange<T: Scalar>(&self, values: Vec<T>) -> Result<Vec<T>> {
        let Some(tracked) = self.source.tracked().filter(|it| !it.positions.view.is_natural())
        else {
            return Ok(values);
        };
        let values = Vec::from_iter(values.into_iter().map(T::as_f64));
        let stored = tracked.edited(0..self.description().shape.frames, &values)?;
        Ok(stored.iter().map(|&it| T::of(it)).collect())
    }
}

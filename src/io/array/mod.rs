//! Formats that are a header and a block of numbers: NPY, the members of NPZ, and PC2.

pub(super) mod npy;
pub(super) mod npz;
pub(super) mod pc2;

use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::error::{fault, in_file};
use super::number::Number;
use super::{Precision, Result, limits};
use crate::{Scalar, Shape};

/// The numbers that one thread reads or converts at a time.
const CHUNK: usize = 1 << 18;

/// How a block of numbers is laid out.
#[derive(Debug, Clone)]
pub(super) struct Layout {
    /// The length of the header.
    pub offset: u64,
    pub number: Number,
    /// Whether the first axis varies fastest.
    pub fortran: bool,
    pub axes: Vec<usize>,
}

#[derive(Debug)]
enum Storage {
    File(PathBuf),
    Memory(Vec<u8>),
}

/// A block of numbers that is known to be as long as its layout says.
#[derive(Debug)]
pub(super) struct Array {
    storage: Storage,
    pub layout: Layout,
}

trait Stream: Read + Seek {}
impl<S: Read + Seek> Stream for S {}

impl Layout {
    fn check_fits(&self, length: u64) -> Result<()> {
        limits::check_holds(length, self.offset, &[&self.axes[..], &[self.number.size()]].concat())
    }

    /// The sequence that the axes describe. A leading batch axis of length 1 is ignored.
    pub fn shape(&self) -> Result<Shape> {
        let shape = match self.axes[..] {
            [rows, columns] => Shape::new(rows, columns, 1),
            [frames, points, dims @ 1..=3] | [1, frames, points, dims @ 1..=3] => {
                Shape::new(frames, points, dims)
            }
            _ => {
                return Err(fault!(
                    Unsupported,
                    "an array of shape {} is no point sequence, which has the shape \
                     (frames, points, 3), (frames, points, 2) or (rows, columns)",
                    self.tuple()
                ));
            }
        };
        if !self.number.is_float() {
            return Err(fault!(Unsupported, "the array holds integers, not float32 or float64"));
        }
        Ok(shape.values().map(|_| shape)?)
    }

    /// The layout's shape as a mask of a sequence: a value for each point or each coordinate.
    pub fn mask_shape(&self, of: Shape) -> Result<Shape> {
        let Shape { frames, points, dims } = of;
        let axes = &self.axes[..];
        let fits = |axes: &[usize]| match axes.strip_prefix(&[frames, points])? {
            [] | [1] => Some(Shape { dims: 1, ..of }),
            rest => (rest == [dims]).then_some(of),
        };
        fits(axes).or_else(|| fits(axes.strip_prefix(&[1])?)).ok_or_else(|| {
            fault!(Mismatch, "the mask has shape {}, not ({frames}, {points})", self.tuple())
        })
    }

    fn tuple(&self) -> String {
        format!("({})", self.axes.iter().map(usize::to_string).collect::<Vec<_>>().join(", "))
    }

    /// Writes `values` over the numbers from the `first` on.
    pub fn write<T: Scalar>(&self, file: &mut File, first: usize, values: &[T]) -> Result<()> {
        file.seek(SeekFrom::Start(self.position(first)))?;
        write_numbers(file, self.number, values)
    }

    pub fn position(&self, index: usize) -> u64 {
        self.offset + index as u64 * self.number.size() as u64
    }
}

fn write_numbers<T: Scalar>(out: &mut dyn Write, number: Number, values: &[T]) -> Result<()> {
    if number.is_native(Precision::of::<T>()) {
        return Ok(out.write_all(bytemuck::cast_slice(values))?);
    }
    for chunk in values.chunks(CHUNK) {
        let mut bytes = vec![0; chunk.len() * number.size()];
        for (value, bytes) in chunk.iter().zip(bytes.chunks_exact_mut(number.size())) {
            number.encode(value.as_f64(), bytes)?;
        }
        out.write_all(&bytes)?;
    }
    Ok(())
}

impl Array {
    /// Some frames of the array, seen as a sequence of `shape`, in row-major order.
    pub fn read<T: Scalar>(&self, shape: Shape, frames: Range<usize>) -> Result<Vec<T>> {
        let width = shape.points * shape.dims;
        let mut values = limits::zeros(frames.len() * width)?;
        let read = || match self.layout.fortran {
            true => self.read_columns(shape, frames, &mut values),
            false => values.par_chunks_mut(CHUNK).enumerate().try_for_each(|(index, chunk)| {
                self.read_run(&mut *self.stream()?, frames.start * width + index * CHUNK, chunk)
            }),
        };
        let path = if let Storage::File(path) = &self.storage { path } else { Path::new("") };
        in_file(path, read)?;
        Ok(values)
    }

    /// The rows of a `(faces, corners)` array of indices.
    pub fn faces(&self) -> Result<Vec<Vec<usize>>> {
        let (&[faces, corners @ (2..)], false) =
            (&self.layout.axes[..], self.layout.number.is_float())
        else {
            return Err(fault!(Unsupported, "faces are a (faces, corners) array of integers"));
        };
        let indices = self.read::<f64>(Shape::new(faces, corners, 1), 0..faces)?;
        if let Some(index) = indices.iter().position(|&corner| corner < 0.0) {
            return Err(fault!(Malformed, "face {} names a negative vertex", index / corners));
        }
        Ok(indices.chunks(corners).map(|face| face.iter().map(|&i| i as usize).collect()).collect())
    }

    /// In Fortran order each coordinate of each point is a run over all frames.
    fn read_columns<T: Scalar>(
        &self,
        shape: Shape,
        frames: Range<usize>,
        values: &mut [T],
    ) -> Result<()> {
        const BAND: usize = 16;
        if values.is_empty() {
            return Ok(());
        }
        let (height, width) = (frames.len(), shape.points * shape.dims);
        let mut columns = limits::zeros::<T>(values.len())?;
        let batch = CHUNK.div_ceil(height);
        columns.par_chunks_mut(batch * height).enumerate().try_for_each(|(index, runs)| {
            let mut stream = self.stream()?;
            let length = if height == shape.frames { runs.len() } else { height };
            runs.chunks_mut(length).zip(index * batch..).try_for_each(|(run, column)| {
                self.read_run(&mut *stream, column * shape.frames + frames.start, run)
            })
        })?;
        values.par_chunks_mut(BAND * width).enumerate().for_each(|(band, rows)| {
            for (column, run) in columns.chunks_exact(height).enumerate() {
                let place = column % shape.points * shape.dims + column / shape.points;
                let cells = rows[place..].iter_mut().step_by(width);
                cells.zip(&run[band * BAND..]).for_each(|(cell, &value)| *cell = value);
            }
        });
        Ok(())
    }

    fn read_run<T: Scalar>(
        &self,
        from: &mut dyn Stream,
        first: usize,
        run: &mut [T],
    ) -> Result<()> {
        let number = self.layout.number;
        from.seek(SeekFrom::Start(self.layout.position(first)))?;
        if number.is_native(Precision::of::<T>()) {
            return Ok(from.read_exact(bytemuck::cast_slice_mut(run))?);
        }
        let mut bytes = vec![0; run.len() * number.size()];
        from.read_exact(&mut bytes)?;
        for (value, bytes) in run.iter_mut().zip(bytes.chunks_exact(number.size())) {
            *value = T::of(number.decode(bytes));
        }
        Ok(())
    }

    /// A stream with a position of its own, so that threads can read side by side.
    fn stream(&self) -> Result<Box<dyn Stream + '_>> {
        Ok(match &self.storage {
            Storage::File(path) => Box::new(File::open(path)?),
            Storage::Memory(bytes) => Box::new(Cursor::new(bytes)),
        })
    }
}

/// An array that says which points were seen: by flags, or by a confidence above one half.
#[derive(Debug)]
pub(super) struct Mask {
    array: Array,
    shape: Shape,
    /// Whether it marks the hidden points instead.
    inverted: bool,
}

impl Mask {
    pub fn new(array: Array, of: Shape, inverted: bool) -> Result<Self> {
        Ok(Self { shape: array.layout.mask_shape(of)?, array, inverted })
    }

    fn is_seen(&self, flag: f64) -> bool {
        if self.inverted { flag <= 0.5 } else { flag > 0.5 }
    }

    /// Sets the unseen points among `values`, which hold `frames`, to NaN.
    pub fn hide<T: Scalar>(&self, frames: Range<usize>, values: &mut [T]) -> Result<()> {
        let flags = self.array.read::<f32>(self.shape, frames)?;
        let group = values.len() / flags.len();
        values.par_chunks_exact_mut(group).zip(flags).for_each(|(values, flag)| {
            if !self.is_seen(flag.into()) {
                values.fill(T::nan());
            }
        });
        Ok(())
    }
}

/// A `(frames, points)` array of a tracker's confidences.
#[derive(Debug)]
pub(super) struct Confidences {
    array: Array,
    shape: Shape,
}

impl Confidences {
    pub fn new(array: Array, of: Shape) -> Result<Self> {
        let shape = Shape { dims: 1, ..of };
        let ([frames, points] | [frames, points, 1]) = array.layout.axes[..] else {
            return Err(fault!(Mismatch, "confidences are a (frames, points) array"));
        };
        if (frames, points) != (of.frames, of.points) {
            let wanted = (of.frames, of.points);
            return Err(fault!(
                Mismatch,
                "the confidences have the shape {:?}, and need {wanted:?}",
                (frames, points)
            ));
        }
        Ok(Self { array, shape })
    }

    pub fn read(&self, frames: Range<usize>) -> Result<Vec<f32>> {
        self.array.read(self.shape, frames)
    }
}

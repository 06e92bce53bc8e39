//! Formats that are a header and a block of numbers: NPY, the members of NPZ, and PC2.

mod axes;
mod field;
pub(super) mod npy;
pub(super) mod npz;
pub(super) mod pc2;
mod tracked;

use std::fs::File;
use std::io::{Cursor, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

pub use self::axes::Axes;
pub(super) use self::axes::View;
pub(super) use self::field::Field;
pub(super) use self::tracked::{Rating, Scale, Tracked};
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

#[derive(Debug, Clone)]
enum Storage {
    File(PathBuf),
    Memory(Arc<Vec<u8>>),
}

/// A block of numbers that is known to be as long as its layout says.
#[derive(Debug, Clone)]
pub(super) struct Array {
    storage: Storage,
    pub layout: Layout,
}

trait Stream: Read + Seek {}
impl<S: Read + Seek> Stream for S {}

impl Layout {
    /// A row-major block, whose header is yet to be made.
    pub fn new(number: Number, axes: Vec<usize>) -> Self {
        Self { offset: 0, number, fortran: false, axes }
    }

    fn check_fits(&self, length: u64) -> Result<()> {
        limits::check_holds(length, self.offset, &[&self.axes[..], &[self.number.size()]].concat())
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
    /// Some of the numbers, in the order in which they are stored.
    pub fn read<T: Scalar>(&self, numbers: Range<usize>) -> Result<Vec<T>> {
        let mut values = limits::zeros(numbers.len())?;
        values.par_chunks_mut(CHUNK).enumerate().try_for_each(|(index, chunk)| {
            self.read_runs([(numbers.start + index * CHUNK, chunk)].into_iter())
        })?;
        Ok(values)
    }

    /// The rows of a `(faces, corners)` array of indices.
    pub fn faces(&self) -> Result<Vec<Vec<usize>>> {
        let (&[faces, corners @ (2..)], false) =
            (&self.layout.axes[..], self.layout.number.is_float())
        else {
            return Err(fault!(Unsupported, "faces are a (faces, corners) array of integers"));
        };
        let indices = match faces {
            0 => Vec::new(),
            _ => Field { array: self.clone(), view: View::plain(Shape::new(faces, corners, 1)) }
                .read::<f64>(0..faces)?,
        };
        if let Some(index) = indices.iter().position(|&corner| corner < 0.0) {
            return Err(fault!(Malformed, "face {} names a negative vertex", index / corners));
        }
        Ok(indices.chunks(corners).map(|face| face.iter().map(|&i| i as usize).collect()).collect())
    }

    /// Fills each run with the numbers from its start on.
    fn read_runs<'r, T: Scalar>(
        &self,
        mut runs: impl Iterator<Item = (usize, &'r mut [T])>,
    ) -> Result<()> {
        let path = if let Storage::File(path) = &self.storage { path } else { Path::new("") };
        in_file(path, || {
            let mut stream = self.stream()?;
            runs.try_for_each(|(first, run)| self.read_run(&mut *stream, first, run))
        })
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
            Storage::Memory(bytes) => Box::new(Cursor::new(&bytes[..])),
        })
    }
}

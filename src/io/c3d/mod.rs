//! C3D, after the specification at c3d.org: Intel, DEC and MIPS numbers, each as floats or as
//! scaled integers. A frame is four words for each point, then the analog samples.

mod create;
mod extent;
mod frames;
mod parameters;

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

pub(super) use self::create::{create, header};
use self::frames::{BLOCK, Frames, KEY, SCALE};
use super::description::{has_changed, valid_rate};
use super::error::fault;
use super::number::Kind;
use super::{Description, Precision, Result, limits, units};
use crate::{Scalar, Shape};

/// The lists in the POINT group that name points which are not positions.
const NOT_MARKERS: [&str; 6] = ["ANGLES", "FORCES", "MOMENTS", "POWERS", "REACTIONS", "SCALARS"];

#[derive(Debug)]
pub(super) struct C3d {
    bytes: Vec<u8>,
    frames: Frames,
    /// The file's points that make up the sequence.
    markers: Vec<usize>,
    /// The offsets of the scale, in the header and as a parameter.
    scales: Vec<usize>,
    unsigned_analog: bool,
}

impl C3d {
    pub fn open(
        path: &Path,
        all_points: bool,
        notes: &mut Vec<String>,
    ) -> Result<(Self, Description)> {
        let bytes = std::fs::read(path)?;
        let (stated, parameters) = Frames::parse(&bytes)?;
        let frames = extent::settle(stated, &bytes, &parameters, notes)?;
        let mut names = parameters.strings("POINT:LABELS");
        names.resize(frames.points, b"");
        let lists =
            NOT_MARKERS.iter().flat_map(|list| parameters.strings(&format!("POINT:{list}")));
        let others: HashSet<_> = lists.filter(|name| !name.is_empty() && !all_points).collect();
        let markers: Vec<_> =
            (0..frames.points).filter(|&it| !others.contains(names[it])).collect();
        if markers.is_empty() {
            return Err(fault!(Unsupported, "the file has no markers"));
        }
        if markers.len() < frames.points {
            notes.push(format!(
                "{} of the file's {} points are angles, forces, moments, powers or the like; they \
                 are not filled, and only C3D output keeps them",
                frames.points - markers.len(),
                frames.points
            ));
        }
        let shape = Shape::new(frames.count, markers.len(), 3);
        let units = parameters.strings("POINT:UNITS").first().copied().filter(|it| !it.is_empty());
        let rates = [parameters.number("POINT:RATE", 0), Some(frames.float.decode(&bytes[20..]))];
        let rate = rates.into_iter().flatten().find_map(valid_rate);
        let first = extent::first_frame(frames, &bytes, &parameters);
        let description = Description {
            labels: markers.iter().map(|&point| names[point].into()).collect(),
            // 59.94 is meant, not the `f32` nearest to it.
            rate: rate.and_then(|rate| (rate as f32).to_string().parse().ok()),
            units: units.map(units::spelled),
            first_frame: first.try_into().ok(),
            ..Description::new(shape, Precision::Single)
        };
        let scale = parameters.get("POINT:SCALE").filter(|it| it.is_float()).map(|it| it.offset);
        let scales = [SCALE].into_iter().chain(scale).collect();
        let unsigned_analog = parameters.strings("ANALOG:FORMAT") == [b"UNSIGNED"];

        shape.values()?;
        Ok((Self { bytes, frames, markers, scales, unsigned_analog }, description))
    }

    pub fn read<T: Scalar>(&self, frames: Range<usize>) -> Result<Vec<T>> {
        let mut values = limits::zeros(frames.len() * 3 * self.markers.len())?;
        values.par_chunks_mut(3 * self.markers.len()).zip(frames).for_each(|(values, frame)| {
            for (position, &point) in values.as_chunks_mut().0.iter_mut().zip(&self.markers) {
                *position = self.position(frame, point).map(T::of);
            }
        });
        Ok(values)
    }

    fn position(&self, frame: usize, point: usize) -> [f64; 3] {
        self.frames.position(&self.bytes[self.frames.start + frame * self.frames.size()..], point)
    }

    /// The file with the points that differ in `values` written anew. Integers become floats if a
    /// point has left the range that they can count.
    pub fn edit(&self, values: &[f64]) -> Result<Vec<u8>> {
        let range = f64::from(i16::MIN) - 0.5..f64::from(i16::MAX) + 0.5;
        let escapes = |step: f32| {
            values.iter().any(|x| !x.is_nan() && !range.contains(&(x / f64::from(step))))
        };
        let (mut bytes, frames) = match self.frames.step {
            Some(step) if escapes(step) => self.with_floats(step)?,
            _ => (self.bytes.clone(), self.frames),
        };
        let records = bytes[frames.start..].par_chunks_mut(frames.size()).enumerate();
        records.zip(values.par_chunks(3 * self.markers.len())).try_for_each(
            |((frame, record), new)| {
                let points = new.chunks(3).zip(&self.markers);
                let mut changed =
                    points.filter(|&(new, &it)| has_changed(&self.position(frame, it), new));
                changed.try_for_each(|(new, &point)| frames.set(record, point, new))
            },
        )?;
        Ok(bytes)
    }

    fn with_floats(&self, step: f32) -> Result<(Vec<u8>, Frames)> {
        let (old, float) = (self.frames, self.frames.float);
        let mut bytes = self.bytes[..old.start].to_vec();
        self.scales.iter().try_for_each(|&at| float.encode((-step).into(), &mut bytes[at..]))?;
        let analog = float.with(if self.unsigned_analog { Kind::U16 } else { Kind::I16 });
        for record in self.bytes[old.start..].chunks(old.size()).take(old.count) {
            let (points, samples) = record.split_at(8 * old.points);
            for (index, word) in points.chunks(2).enumerate() {
                let unit = if index % 4 < 3 { step } else { 1.0 };
                float.append(old.word().decode(word) * f64::from(unit), &mut bytes)?;
            }
            samples.chunks(2).try_for_each(|word| float.append(analog.decode(word), &mut bytes))?;
        }
        bytes.resize(bytes.len().next_multiple_of(BLOCK), 0);
        Ok((bytes, Frames { step: None, ..old }))
    }
}

//! C3D, after the specification at c3d.org: Intel, DEC and MIPS numbers, each as floats or as
//! scaled integers. A frame is four words for each point, then the analog samples.

mod create;
mod parameters;

use std::collections::HashSet;
use std::path::Path;

use rayon::prelude::*;

pub(super) use self::create::{create, header};
use self::parameters::Parameters;
use super::description::{has_changed, is_missing, valid_rate};
use super::error::fault;
use super::number::{Kind, Number};
use super::{Description, Label, Precision, Result, limits};
use crate::Shape;

const BLOCK: usize = 512;
/// The second byte of every file.
const KEY: u8 = 0x50;
/// The offset of the scale in the header. Its sign says whether the data are floats.
const SCALE: usize = 12;
/// The lists in the POINT group that name points which are not positions.
const NOT_MARKERS: [&str; 5] = ["ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS"];

#[derive(Debug)]
pub(super) struct C3d {
    bytes: Vec<u8>,
    frames: Frames,
    /// The file's points that make up the sequence.
    markers: Vec<usize>,
    /// The offsets of the scale, in the header and as a parameter.
    scales: Vec<usize>,
    unsigned_analog: bool,
    pub values: Vec<f64>,
}

/// The layout of the data section.
#[derive(Debug, Clone, Copy)]
struct Frames {
    start: usize,
    count: usize,
    points: usize,
    analog_words: usize,
    /// The processor's float, which also gives the byte order.
    float: Number,
    /// The length that an integer counts, or `None` if the words are floats.
    step: Option<f32>,
}

impl C3d {
    pub fn open(
        path: &Path,
        all_points: bool,
        notes: &mut Vec<String>,
    ) -> Result<(Self, Description)> {
        let bytes = std::fs::read(path)?;
        let (frames, parameters) = Frames::parse(&bytes)?;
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
                "{} of the file's {} points are angles, forces, moments, powers or scalars; they \
                 are not filled, and only C3D output keeps them",
                frames.points - markers.len(),
                frames.points
            ));
        }
        let shape = Shape::new(frames.count, markers.len(), 3);
        let units = parameters.strings("POINT:UNITS").first().copied().filter(|it| !it.is_empty());
        let rates = [parameters.number("POINT:RATE", 0), Some(frames.float.decode(&bytes[20..]))];
        let rate = rates.into_iter().flatten().find_map(valid_rate);
        let first = field(&parameters, "START").unwrap_or(frames.header_word(&bytes, 4));
        let description = Description {
            labels: markers.iter().map(|&point| names[point].into()).collect(),
            // 59.94 is meant, not the `f32` nearest to it.
            rate: rate.and_then(|rate| (rate as f32).to_string().parse().ok()),
            units: units.map(|units| Label::from(units).to_string()),
            first_frame: first.try_into().ok(),
            ..Description::new(shape, Precision::Single)
        };
        let scale = parameters.get("POINT:SCALE").filter(|it| it.is_float()).map(|it| it.offset);
        let scales = [SCALE].into_iter().chain(scale).collect();
        let unsigned_analog = parameters.strings("ANALOG:FORMAT") == [b"UNSIGNED"];

        let mut values = limits::zeros(shape.values()?)?;
        let records = bytes[frames.start..].par_chunks(frames.size());
        values.par_chunks_mut(3 * markers.len()).zip(records).for_each(|(frame, record)| {
            for (position, &point) in frame.as_chunks_mut().0.iter_mut().zip(&markers) {
                *position = frames.position(record, point);
            }
        });
        Ok((Self { bytes, frames, markers, scales, unsigned_analog, values }, description))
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
        let width = 3 * self.markers.len();
        let changes = self.values.par_chunks(width).zip(values.par_chunks(width));
        let records = bytes[frames.start..].par_chunks_mut(frames.size());
        records.zip(changes).try_for_each(|(record, (old, new))| {
            let points = old.chunks(3).zip(new.chunks(3)).zip(&self.markers);
            let mut changed = points.filter(|((old, new), _)| has_changed(old, new));
            changed.try_for_each(|((_, new), &point)| frames.set(record, point, new))
        })?;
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

impl Frames {
    fn parse(bytes: &[u8]) -> Result<(Self, Parameters<'_>)> {
        let check_holds = |start: usize, sides: &[usize]| {
            limits::check_holds(bytes.len() as u64, start as u64, sides)
        };
        let &[block @ 2..=u8::MAX, KEY, ..] = bytes else {
            return Err(fault!(Malformed, "this is not a C3D file").at_byte(0));
        };
        let section = (usize::from(block) - 1) * BLOCK;
        check_holds(section, &[4])?;
        let float = match bytes[section + 3] {
            84 => Number::little(Kind::F32),
            85 => Number::little(Kind::Dec),
            86 => Number { kind: Kind::F32, big_endian: true },
            other => {
                return Err(fault!(Malformed, "{other} is no processor type").at_byte(section + 3));
            }
        };
        let scale = float.decode(&bytes[SCALE..]) as f32;
        if !scale.is_normal() {
            return Err(fault!(Malformed, "the scale is {scale}").at_byte(SCALE));
        }
        let step = (scale > 0.0).then_some(scale);
        let mut frames = Self { start: 0, count: 0, points: 0, analog_words: 0, float, step };
        let [points, analog_words, block] = [2, 3, 9].map(|word| frames.header_word(bytes, word));
        let start = block.saturating_sub(1) * BLOCK;
        if start <= section {
            return Err(fault!(Malformed, "the frames start before the parameters").at_byte(16));
        }
        if points == 0 {
            return Err(fault!(Unsupported, "the file has no points"));
        }
        check_holds(start, &[0])?;
        frames = Self { start, points, analog_words, ..frames };
        let parameters = Parameters::parse(&bytes[..start], section + 4, float)?;
        frames.count = frames.stated_count(bytes, &parameters);
        check_holds(start, &[frames.count, frames.size()])?;
        Ok((frames, parameters))
    }

    /// Past 16 bits, each maker has a way of its own to state the number of frames.
    fn stated_count(self, bytes: &[u8], parameters: &Parameters<'_>) -> usize {
        const FULL: usize = u16::MAX as usize;
        let count = |name| parameters.number(name, 0).map(|it| it as usize).filter(|&it| it > 0);
        let [first, last] = [4, 5].map(|word| self.header_word(bytes, word));
        let short = count("POINT:FRAMES").unwrap_or((last + 1).saturating_sub(first));
        let fields =
            field(parameters, "START").zip(field(parameters, "END").filter(|&it| it >= FULL));
        let long = count("POINT:LONG_FRAMES").filter(|&count| count >= FULL);
        long.or(fields.map(|(start, end)| (end + 1).saturating_sub(start))).unwrap_or_else(|| {
            let data = &bytes[self.start..];
            let used = || data.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
            if short == FULL { short.max(used().div_ceil(self.size())) } else { short }
        })
    }

    /// Words count from 1, as in the specification.
    fn header_word(self, bytes: &[u8], word: usize) -> usize {
        self.float.with(Kind::U16).decode(&bytes[2 * (word - 1)..]) as usize
    }

    fn word(self) -> Number {
        if self.step.is_some() { self.float.with(Kind::I16) } else { self.float }
    }

    fn size(self) -> usize {
        (4 * self.points + self.analog_words) * self.word().size()
    }

    fn position(self, record: &[u8], point: usize) -> [f64; 3] {
        let word = |index| self.word().decode(&record[(4 * point + index) * self.word().size()..]);
        let position =
            [0, 1, 2].map(|axis| f64::from(word(axis) as f32 * self.step.unwrap_or(1.0)));
        // The fourth word is a 16-bit integer even where it is stored as a float, so 65535 is -1.
        let invalid = word(3) < 0.0 || (word(3) as i32 as i16) < 0;
        if invalid || is_missing(&position) { [f64::NAN; 3] } else { position }
    }

    /// A fourth word of 0 means interpolated, and -1 invalid.
    fn set(self, record: &mut [u8], point: usize, position: &[f64]) -> Result<()> {
        let (word, step) = (self.word(), f64::from(self.step.unwrap_or(1.0)));
        let words = match is_missing(position) {
            true => [0.0, 0.0, 0.0, -1.0],
            false => [position[0] / step, position[1] / step, position[2] / step, 0.0],
        };
        let places = record[4 * point * word.size()..].chunks_mut(word.size());
        words.into_iter().zip(places).try_for_each(|(value, place)| word.encode(value, place))
    }
}

/// Vicon's 32-bit number of the first or last frame.
fn field(parameters: &Parameters<'_>, end: &str) -> Option<usize> {
    let half = |index| parameters.number(&format!("TRIAL:ACTUAL_{end}_FIELD"), index);
    Some((half(0)? + 65536.0 * half(1)?) as u32 as usize)
}

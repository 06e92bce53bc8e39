//! New C3D files, with Intel floats and no analog channels.

use rayon::prelude::*;

use super::{BLOCK, Frames, KEY};
use crate::io::error::fault;
use crate::io::number::{Kind, Number};
use crate::io::{Description, Result};

const INTEL: u8 = 84;
/// The most strings in one parameter.
const MAX_STRINGS: usize = 255;
/// The longest label with which a parameter stays within a signed 16-bit link.
const MAX_LABEL: usize = 127;
/// Negative for floats. Its size is only the unit of residuals.
const SCALE: f32 = -1.0;

pub fn create(description: &Description, values: &[f64]) -> Result<Vec<u8>> {
    let mut bytes = header(description)?;
    let (start, count, points) = (bytes.len(), description.shape.frames, description.shape.points);
    let float = Number::little(Kind::F32);
    let frames = Frames { start, count, points, analog_words: 0, float, step: None };
    bytes.resize((start + count * frames.size()).next_multiple_of(BLOCK), 0);
    let records = bytes[start..].par_chunks_mut(frames.size()).zip(values.par_chunks(3 * points));
    records.try_for_each(|(record, frame)| {
        frame.chunks(3).enumerate().try_for_each(|(point, at)| frames.set(record, point, at))
    })?;
    Ok(bytes)
}

/// All that precedes the frames, or an error if the format has no room for the description.
pub fn header(description: &Description) -> Result<Vec<u8>> {
    let blocks = parameters(description, 0)?.len() / BLOCK;
    if blocks > u8::MAX.into() {
        return Err(fault!(TooLarge, "C3D has no room for so many labels"));
    }
    let (shape, first) = (description.shape, first_frame(description));
    let mut bytes = vec![2, KEY];
    bytes.extend([shape.points, 0, first, first + shape.frames - 1, 0].into_iter().flat_map(word));
    bytes.extend(SCALE.to_le_bytes());
    bytes.extend([blocks + 2, 0].into_iter().flat_map(word));
    bytes.extend(rate(description).to_le_bytes());
    bytes.resize(BLOCK, 0);
    bytes.extend(parameters(description, blocks + 2)?);
    Ok(bytes)
}

fn parameters(description: &Description, data_block: usize) -> Result<Vec<u8>> {
    let (frames, points) = (description.shape.frames, description.shape.points);
    let labels: Vec<_> = (0..points.min(1 << 16)).map(|point| description.label(point)).collect();
    let labels: Vec<_> = labels.iter().map(|label| label.as_bytes()).collect();
    let units = description.units.as_deref().unwrap_or_default().as_bytes();
    if points > u16::MAX.into() || labels.iter().chain([&units]).any(|it| it.len() > MAX_LABEL) {
        return Err(fault!(TooLarge, "C3D holds 65535 points, with labels of {MAX_LABEL} bytes"));
    }
    let mut section = Section { bytes: vec![1, KEY, 0, INTEL], group: 0 };
    section.group("POINT");
    section.words("USED", &[points]);
    section.words("FRAMES", &[frames]);
    if (u16::MAX.into()..=1 << f32::MANTISSA_DIGITS).contains(&frames) {
        section.float("LONG_FRAMES", frames as f32);
    }
    section.words("DATA_START", &[data_block]);
    section.float("SCALE", SCALE);
    section.float("RATE", rate(description));
    section.parameter("UNITS", -1, &[units.len() as u8], units);
    section.strings("LABELS", &labels);
    section.strings("DESCRIPTIONS", &vec![&b" "[..]; points]);
    section.group("ANALOG");
    section.words("USED", &[0]);
    section.float("RATE", 0.0);
    section.float("GEN_SCALE", 1.0);
    section.group("FORCE_PLATFORM");
    section.words("USED", &[0]);
    section.group("TRIAL");
    let first = first_frame(description);
    for (name, frame) in [("ACTUAL_START_FIELD", first), ("ACTUAL_END_FIELD", first + frames - 1)] {
        section.words(name, &[frame & 0xffff, frame >> 16]);
    }
    // A name of length 0 ends the chain.
    let mut bytes = section.bytes;
    bytes.resize((bytes.len() + 4).next_multiple_of(BLOCK), 0);
    bytes[2] = (bytes.len() / BLOCK) as u8;
    Ok(bytes)
}

/// C3D has no frame 0, and no time but that which the first frame's number implies.
fn first_frame(description: &Description) -> usize {
    let timed =
        description.time(0).zip(description.rate).map(|(time, rate)| (time * rate).round() + 1.0);
    let timed = timed.filter(|first| (1.0..i32::MAX.into()).contains(first));
    timed.map_or(description.first_frame.unwrap_or(1).max(1) as usize, |first| first as usize)
}

fn rate(description: &Description) -> f32 {
    description.rate.unwrap_or_default() as f32
}

/// A 16-bit count, which stays at its top if it does not fit.
fn word(count: usize) -> [u8; 2] {
    u16::try_from(count).unwrap_or(u16::MAX).to_le_bytes()
}

struct Section {
    bytes: Vec<u8>,
    /// The group that parameters are being added to.
    group: i8,
}

impl Section {
    /// A name, the link to the next record, a body and an empty description.
    fn record(&mut self, id: i8, name: &str, body: &[u8]) {
        let (lead, link) = ([name.len() as u8, id as u8], word(2 + body.len() + 1));
        self.bytes.extend([&lead, name.as_bytes(), &link, body, &[0]].concat());
    }

    fn group(&mut self, name: &str) {
        self.group += 1;
        self.record(-self.group, name, &[]);
    }

    fn parameter(&mut self, name: &str, kind: i8, dimensions: &[u8], data: &[u8]) {
        let body = [&[kind as u8, dimensions.len() as u8], dimensions, data].concat();
        self.record(self.group, name, &body);
    }

    fn words(&mut self, name: &str, counts: &[usize]) {
        let dimensions = if counts.len() > 1 { vec![counts.len() as u8] } else { Vec::new() };
        self.parameter(
            name,
            2,
            &dimensions,
            &counts.iter().flat_map(|&it| word(it)).collect::<Vec<_>>(),
        );
    }

    fn float(&mut self, name: &str, value: f32) {
        self.parameter(name, 4, &[], &value.to_le_bytes());
    }

    fn strings(&mut self, name: &str, strings: &[&[u8]]) {
        for (part, strings) in (1..).zip(strings.chunks(MAX_STRINGS)) {
            let width = strings.iter().map(|string| string.len()).max().unwrap_or(0);
            let padded =
                |string: &&[u8]| [string.to_vec(), vec![b' '; width - string.len()]].concat();
            let name = if part == 1 { name.to_owned() } else { format!("{name}{part}") };
            let data: Vec<_> = strings.iter().flat_map(padded).collect();
            self.parameter(&name, -1, &[width as u8, strings.len() as u8], &data);
        }
    }
}

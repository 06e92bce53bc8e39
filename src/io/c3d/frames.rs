//! Where the frames of a C3D file lie, and how a point is stored in one.

use super::parameters::Parameters;
use crate::io::description::is_missing;
use crate::io::error::fault;
use crate::io::number::{Kind, Number};
use crate::io::{Result, limits};

pub(super) const BLOCK: usize = 512;
/// The second byte of every file.
pub(super) const KEY: u8 = 0x50;
/// The offset of the scale in the header. Its sign says whether the data are floats.
pub(super) const SCALE: usize = 12;

/// The layout of the data section.
#[derive(Debug, Clone, Copy)]
pub(super) struct Frames {
    pub start: usize,
    pub count: usize,
    pub points: usize,
    pub analog_words: usize,
    /// The processor's float, which also gives the byte order.
    pub float: Number,
    /// The length that an integer counts, or `None` if the words are floats.
    pub step: Option<f32>,
}

impl Frames {
    /// The layout that the header states, with no frames yet.
    pub fn parse(bytes: &[u8]) -> Result<(Self, Parameters<'_>)> {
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
        Ok((frames, parameters))
    }

    /// Words count from 1, as in the specification.
    pub fn header_word(self, bytes: &[u8], word: usize) -> usize {
        self.float.with(Kind::U16).decode(&bytes[2 * (word - 1)..]) as usize
    }

    pub fn word(self) -> Number {
        if self.step.is_some() { self.float.with(Kind::I16) } else { self.float }
    }

    pub fn size(self) -> usize {
        (4 * self.points + self.analog_words) * self.word().size()
    }

    pub fn position(self, record: &[u8], point: usize) -> [f64; 3] {
        let word = |index| self.word().decode(&record[(4 * point + index) * self.word().size()..]);
        let position =
            [0, 1, 2].map(|axis| f64::from(word(axis) as f32 * self.step.unwrap_or(1.0)));
        // The fourth word is a 16-bit integer even where it is stored as a float, so 65535 is -1.
        let invalid = word(3) < 0.0 || (32768.0..65536.0).contains(&word(3));
        if invalid || is_missing(&position) { [f64::NAN; 3] } else { position }
    }

    /// A fourth word of 0 means interpolated, and -1 invalid.
    pub fn set(self, record: &mut [u8], point: usize, position: &[f64]) -> Result<()> {
        let (word, step) = (self.word(), f64::from(self.step.unwrap_or(1.0)));
        let words = match is_missing(position) {
            true => [0.0, 0.0, 0.0, -1.0],
            false => [position[0] / step, position[1] / step, position[2] / step, 0.0],
        };
        let places = record[4 * point * word.size()..].chunks_mut(word.size());
        words.into_iter().zip(places).try_for_each(|(value, place)| word.encode(value, place))
    }
}

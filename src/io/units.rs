//! The units that files state.

use super::Label;
use super::text::is_any_of;

/// Our spelling of a unit of length, and the others. A plural is found too.
const METRIC: [(&str, [&str; 2]); 3] = [
    ("mm", ["millimeter", "millimetre"]),
    ("cm", ["centimeter", "centimetre"]),
    ("m", ["meter", "metre"]),
];
const OTHER_LENGTHS: &[&str] = &[
    "km", "dm", "um", "\u{b5}m", "\u{3bc}m", "micron", "in", "inch", "inches", "ft", "feet", "px",
    "pixel",
];
/// Each with the number of them in a second.
const TIMES: [(f64, &[&str]); 4] = [
    (1.0, &["s", "sec", "second"]),
    (1e3, &["ms", "msec", "millisecond"]),
    (1e6, &["us", "usec", "\u{b5}s", "\u{3bc}s", "microsecond"]),
    (1e9, &["ns", "nanosecond"]),
];
const NEITHER: &[&str] = &[
    "deg", "degree", "rad", "radian", "n", "newton", "nm", "nmm", "n.m", "n.mm", "w", "v", "mv",
    "g", "%", "min", "frame",
];

/// What a unit measures.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Measure {
    Length,
    Time {
        per_second: f64,
    },
    /// An angle, a speed, a force and so on.
    Other,
}

impl Measure {
    /// `None` if the word is no unit that we know.
    pub fn of(word: &[u8]) -> Option<Self> {
        // Only its case tells a nanometre from a newton metre.
        if word == b"nm" || metric(word).is_some() || is_named(word, OTHER_LENGTHS) {
            return Some(Self::Length);
        }
        let time = TIMES.iter().find(|(_, names)| is_named(word, names));
        // The second byte is the degree sign, in Latin-1 and at its end in UTF-8.
        let is_other = || is_named(word, NEITHER) || word.iter().any(|it| b"/\xb0".contains(it));
        time.map(|&(per_second, _)| Self::Time { per_second })
            .or_else(|| is_other().then_some(Self::Other))
    }
}

/// `mm`, `cm` or `m`, or else the file's own spelling.
pub(crate) fn spelled(word: &[u8]) -> String {
    metric(word).map_or_else(|| Label::from(word).to_string(), str::to_owned)
}

fn metric(word: &[u8]) -> Option<&'static str> {
    let found =
        METRIC.iter().find(|(short, long)| is_any_of(word, &[short]) || is_named(word, long));
    found.map(|&(short, _)| short)
}

fn is_named(word: &[u8], names: &[&str]) -> bool {
    let singular = matches!(word, [_, _, _, .., b's' | b'S']).then(|| &word[..word.len() - 1]);
    is_any_of(word, names) || singular.is_some_and(|word| is_any_of(word, names))
}

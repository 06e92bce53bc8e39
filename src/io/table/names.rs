//! What the name of a column says. A vendor costs a few of these words, and no reader of its own.

use std::collections::HashSet;
use std::ops::Range;

use crate::io::text::is_any_of;
use crate::io::units::Measure;

const SEPARATORS: &[u8] = b"_.:- /#()[]";

/// The least `likelihood` that counts as seen.
pub const LEAST_LIKELIHOOD: f32 = 0.6;
/// Names of confidences, each with the least that counts as seen. Only a probability has one.
const CONFIDENCES: [(&str, f32); 9] = [
    ("likelihood", LEAST_LIKELIHOOD),
    ("visibility", 0.5),
    ("vis", 0.5),
    ("score", 0.0),
    ("confidence", 0.0),
    ("conf", 0.0),
    ("probability", 0.0),
    ("prob", 0.0),
    ("c", 0.0),
];

/// Words that end the name of something that has axes and is not a position, and those that also begin one.
const LAST_WORDS: &[&str] = &[
    "angle",
    "moment",
    "power",
    "normal",
    "direction",
    "scale",
    "size",
    "error",
    "err",
    "std",
    "sd",
    "var",
    "median",
    "mean",
    "residual",
    "speed",
    "cop",
];
const QUANTITIES: &[&str] = &[
    "rotation",
    "rot",
    "quaternion",
    "quat",
    "orientation",
    "euler",
    "angular",
    "velocity",
    "vel",
    "acceleration",
    "acc",
    "accel",
    "gyro",
    "gyr",
    "force",
    "torque",
    "grf",
    "gaze",
];
/// The same as one letter before the axis, as in `vx` or `Fx`.
const QUANTITY_LETTERS: &[u8] = b"vaqfmrwgnds";
/// Words that say only that a column holds a position.
const POSITIONS: &[&str] =
    &["position", "pos", "coord", "coordinate", "location", "loc", "translation"];

/// Columns that number the frames, and those that may.
pub(super) const FRAMES: &[&str] = &[
    "frame",
    "frames",
    "framenumber",
    "framenum",
    "frameno",
    "frameidx",
    "frameindex",
    "frameid",
    "fnum",
    "syncindex",
    "imagenumber",
    "step",
    "timestep",
];
pub(super) const COUNTERS: &[&str] =
    &["coords", "item", "field", "sample", "slice", "slicen", "timepoint"];
pub(super) const TIMES: &[&str] = &[
    "time",
    "t",
    "timestamp",
    "times",
    "seconds",
    "positiont",
    "frametime",
    "trialtime",
    "recordingtime",
    "elapsed",
    "elapsedtime",
    "birth",
];
/// Columns that say whose row it is, and those that may.
pub(super) const IDENTITIES: &[&str] = &[
    "track",
    "trackid",
    "trackn",
    "particle",
    "individual",
    "individuals",
    "animal",
    "animalid",
    "person",
    "personid",
    "identity",
    "keypoint",
    "keypoints",
    "bodypart",
    "bodyparts",
    "pointid",
];
pub(super) const NAMES: &[&str] = &[
    "id",
    "name",
    "label",
    "point",
    "object",
    "subject",
    "tid",
    "landmark",
    "landmarkid",
    "joint",
    "node",
    "marker",
    "markerid",
    "objectid",
    "trackname",
    "port",
    "camera",
];
pub(super) const TAKES: &[&str] = &["trial", "take", "session", "video", "file", "clip"];
/// Keys of the header rows that always name a point, and of those that do only if a doubt is left.
pub(super) const MAIN_ROWS: &[&str] = &["name", "bodyparts", "keypoints"];
pub(super) const ASIDES: &[&str] = &["scorer", "type", "id", "parent"];
/// The entries of such a row, where it has no key.
pub(super) const TYPES: &[&str] = &["marker", "rigidbody", "rigidbodymarker", "bone", "bonemarker"];

/// The part that a column plays in a point.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Part {
    /// `x`, `y`, `z`, or the `w` of a quaternion.
    Axis(usize),
    Confidence {
        least: f32,
    },
}

/// The name of a column that belongs to a point.
#[derive(Debug, Clone)]
pub(super) struct Name {
    /// The name less its part.
    pub stem: Vec<u8>,
    pub part: Part,
    /// The letter that stands alone before the axis, in lower case.
    pub letter: Option<u8>,
}

impl Name {
    /// Splits `toe_x`, `x_toe`, `lmk_x_3`, `X12`, `ToeX`, `xPos` and `toe.score`.
    pub fn parse(name: &[u8]) -> Option<Self> {
        let name = trim(name.strip_prefix(b"# ").unwrap_or(name), b"#) ]");
        // MediaPipe's visibility, after x1, y1 and z1.
        if let [b'v', number @ ..] = name
            && !number.is_empty()
            && number.iter().all(u8::is_ascii_digit)
        {
            return Some(Self {
                stem: number.to_vec(),
                part: Part::Confidence { least: 0.5 },
                letter: None,
            });
        }
        let part = |word: &[u8]| {
            let axis = ["x", "y", "z", "w"].iter().position(|it| is_any_of(word, &[it]));
            let confidence = CONFIDENCES.iter().find(|(it, _)| is_any_of(word, &[it]));
            axis.map(Part::Axis).or(confidence.map(|&(_, least)| Part::Confidence { least }))
        };
        let without = |word: Range<usize>| {
            let part = part(&name[word.clone()])?;
            let (before, after) = (trim(&name[..word.start], SEPARATORS), &name[word.end..]);
            let after = if before.is_empty() { trim(after, SEPARATORS) } else { after };
            // Only separators beside the part go, since a name may well begin with one.
            let before = &name[..before.len() + usize::from(!before.is_empty()) * lead(name)];
            Some(Self { stem: [before, after].concat(), part, letter: None })
        };
        let words = words(name);
        let (first, last) = (words.first()?.clone(), words.last()?.clone());
        let is_apart =
            |word: &&Range<usize>| word.start == 0 || SEPARATORS.contains(&name[word.start - 1]);
        let is_plain = |name: &Self| !matches!(name.part, Part::Axis(3) | Part::Confidence { .. });
        let ends = [&last, &first].into_iter().filter(is_apart);
        let end = ends.filter_map(|word| without(word.clone())).min_by_key(|it| {
            // In `x_c`, the point is called c.
            !is_plain(it) && last.len() == 1
        });
        let glued = || {
            let own =
                without(last.end - 1..last.end).filter(|it| matches!(it.part, Part::Axis(_)))?;
            let word = own.stem.rsplit(|it| SEPARATORS.contains(it)).next()?;
            let letter = <[u8; 1]>::try_from(word).ok().map(|[it]| it.to_ascii_lowercase());
            Some(Self { letter, ..own })
        };
        let inner = || {
            words
                .iter()
                .rev()
                .filter(|it| it.len() == 1)
                .filter_map(|it| without(it.clone()))
                .find(is_plain)
        };
        let leading = || without(0..1).filter(|it| is_plain(it) && is_generic(&it.stem));
        let named = || without(last.clone()).filter(|_| last.len() > 1);
        let is_score =
            |it: &Self| it.stem.is_empty() && name.len() == 1 && !matches!(it.part, Part::Axis(_));
        end.or_else(named)
            .or_else(|| glued().filter(|_| last.len() == 1))
            .or_else(inner)
            .or_else(leading)
            .or_else(glued)
            .filter(|it| !is_score(it))
    }

    /// Whether its letter makes it the speed or the like of something that is among the `stems` too,
    /// as `toe_vx` is beside `toe_x`. In `hand_rx` beside `hand_lx`, it names a side.
    pub fn is_quantity_beside(&self, stems: &HashSet<Vec<u8>>) -> bool {
        let Some(letter) = self.letter.filter(|it| QUANTITY_LETTERS.contains(it)) else {
            return false;
        };
        let owner = self.stem[..self.stem.len() - 1].to_ascii_lowercase();
        let has_position = stems.contains(trim(&owner, SEPARATORS))
            || [b"t", b"p"].iter().any(|it| stems.contains(&[&owner, &it[..]].concat()));
        has_position
            || if owner.is_empty() {
                stems.iter().any(|it| it.len() > 1)
            } else {
                b"vq".contains(&letter)
            }
    }
}

/// The number of separators that a name begins with.
fn lead(name: &[u8]) -> usize {
    name.iter().take_while(|it| SEPARATORS.contains(it)).count()
}

fn trim<'a>(name: &'a [u8], bytes: &[u8]) -> &'a [u8] {
    let start = name.iter().take_while(|it| bytes.contains(it)).count();
    &name
        [start..name.len() - name[start..].iter().rev().take_while(|it| bytes.contains(it)).count()]
}

/// The places of the words in `left_knee`, `LeftKnee` or `knee2`.
fn words(name: &[u8]) -> Vec<Range<usize>> {
    let are_joined = |a: &u8, b: &u8| {
        SEPARATORS.contains(a) == SEPARATORS.contains(b)
            && a.is_ascii_digit() == b.is_ascii_digit()
            && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    };
    let mut start = 0;
    let runs = name.chunk_by(are_joined).map(|run| {
        start += run.len();
        start - run.len()..start
    });
    runs.filter(|run| !SEPARATORS.contains(&name[run.start])).collect()
}

/// Splits `toe_x (mm)`, `toe_x [mm]` and `toe_x_mm`. A word that is no known unit needs brackets.
pub(super) fn split_unit(name: &[u8]) -> (&[u8], Option<&[u8]>) {
    if let (Some(open), Some(b')' | b']')) =
        (name.iter().rposition(|it| b"([".contains(it)), name.last())
    {
        return (name[..open].trim_ascii(), Some(name[open + 1..name.len() - 1].trim_ascii()));
    }
    let gap = name.iter().rposition(|byte| b"_ ".contains(byte));
    let is_unit =
        |word: &[u8]| Measure::of(word).is_some_and(|it| it != Measure::Other || word.len() > 2);
    match gap
        .filter(|&gap| is_unit(&name[gap + 1..]) && !is_any_of(&name[gap + 1..], &["min", "frame"]))
    {
        Some(gap) => (&name[..gap], Some(&name[gap + 1..])),
        None => (name, None),
    }
}

/// Whether `name` is one of `keys` but for case, punctuation and its unit.
pub(super) fn is_key(name: &[u8], keys: &[&str]) -> bool {
    let letters = || {
        split_unit(name)
            .0
            .iter()
            .filter(|it| it.is_ascii_alphanumeric())
            .map(u8::to_ascii_lowercase)
    };
    keys.iter().any(|key| letters().eq(key.bytes()))
}

pub(super) fn is_generic(name: &[u8]) -> bool {
    name.is_empty() || is_listed(name, POSITIONS)
}

/// Whether a name is that of a rotation, a speed, a force or the like. A subject's prefix says nothing.
pub(super) fn is_quantity(name: &[u8]) -> bool {
    let name = name.rsplit(|&byte| byte == b':').next().unwrap_or(name);
    let words = words(name);
    let has = |word: Option<&Range<usize>>, list| {
        word.is_some_and(|it| is_listed(&name[it.clone()], list))
    };
    // The last is how Visual3D marks what it has computed.
    has(words.first(), QUANTITIES)
        || has(words.last(), QUANTITIES)
        || has(words.last(), LAST_WORDS)
        || name == b"LINK_MODEL_BASED"
}

fn is_listed(word: &[u8], list: &[&str]) -> bool {
    is_any_of(word, list)
        || matches!(word, [singular @ .., b's' | b'S'] if is_any_of(singular, list))
}

//! Wavefront OBJ. Only `v` and `f` lines are understood; all others pass through.

use std::ops::Range;
use std::path::Path;

use crate::io::description::{check_faces, has_changed};
use crate::io::error::fault;
use crate::io::text::{self, Splice, Text};
use crate::io::{Description, Precision, Result};

pub(super) struct Obj {
    pub text: Text,
    pub positions: Vec<[f64; 3]>,
    /// For each vertex, the text of its three coordinates.
    spans: Vec<Range<usize>>,
    pub face_count: usize,
    pub has_materials: bool,
}

impl Obj {
    pub fn read(path: &Path) -> Result<Self> {
        let text = Text::read(path)?;
        let (mut positions, mut spans) = (Vec::new(), Vec::new());
        let (mut face_count, mut has_materials) = (0, false);
        for (keyword, mut cursor) in statements(&text) {
            match keyword {
                b"v" => {
                    let words = [(); 3].map(|()| text.word(&mut cursor));
                    let [Some(x), Some(y), Some(z)] = words else {
                        let error =
                            fault!(Malformed, "the vertex has fewer than three coordinates");
                        return Err(error.at(text.place(cursor)));
                    };
                    spans.push(x.start..z.end);
                    positions.push([text.number(x)?, text.number(y)?, text.number(z)?]);
                }
                b"f" => face_count += 1,
                b"mtllib" => has_materials = true,
                _ => {}
            }
        }
        Ok(Self { text, positions, spans, face_count, has_materials })
    }

    pub fn describe(&self, description: &mut Description) -> Result<()> {
        description.shape.points = self.positions.len();
        description.precision = self.precision();
        let colours = self.spans.iter().map(|span| self.colour(span.end));
        description.colours =
            super::to_bytes(&colours.collect::<Option<Vec<_>>>().unwrap_or_default(), true);
        let mut vertices = 0;
        for (keyword, cursor) in statements(&self.text) {
            match keyword {
                b"v" => vertices += 1,
                b"f" => description.faces.push(self.face(cursor, vertices)?),
                _ => {}
            }
        }
        check_faces(&description.faces, vertices)
    }

    /// Single, unless that would blur the shape by a millionth, as it does far from the origin.
    fn precision(&self) -> Precision {
        let extent = |axis: usize| {
            let values = || self.positions.iter().map(|position| position[axis]);
            values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)
        };
        let tolerance = 1e-6 * (0..3).map(extent).fold(0.0, f64::max);
        let blurred = |&value: &f64| (f64::from(value as f32) - value).abs() > tolerance;
        match self.positions.as_flattened().iter().any(blurred) {
            true => Precision::Double,
            false => Precision::Single,
        }
    }

    /// The three numbers that may follow a position.
    fn colour(&self, mut cursor: usize) -> Option<[f64; 3]> {
        let mut channel =
            || text::parse(&self.text.bytes[self.text.word(&mut cursor)?]).filter(|&it| it >= 0.0);
        Some([channel()?, channel()?, channel()?])
    }

    /// Corners count from 1, or backwards from the latest of the `vertices` so far.
    fn face(&self, mut cursor: usize, vertices: usize) -> Result<Vec<usize>> {
        let (text, mut corners) = (&self.text, Vec::new());
        while let Some(word) = text.word(&mut cursor) {
            let word = &text.bytes[word];
            if word.starts_with(b"#") {
                break;
            }
            if word == b"\\" {
                cursor = text.bytes.len() - text.bytes[cursor..].trim_ascii_start().len();
                continue;
            }
            let index = word.split(|&byte| byte == b'/').next().and_then(|digits| {
                match str::from_utf8(digits).ok()?.parse::<isize>().ok()? {
                    index @ 1.. => Some(index as usize - 1),
                    0 => None,
                    index => vertices.checked_add_signed(index),
                }
            });
            corners.push(index.ok_or_else(|| {
                fault!(Malformed, "{} names no vertex", text::quoted(word)).at(text.place(cursor))
            })?);
        }
        if corners.len() < 2 {
            return Err(fault!(Malformed, "the face lacks corners").at(text.place(cursor)));
        }
        Ok(corners)
    }

    pub fn edit(&self, positions: &[[f64; 3]], precision: Precision) -> Vec<u8> {
        let source = &self.text.bytes;
        let mut copy = Vec::with_capacity(source.len() + 24 * positions.len());
        let mut splice = Splice::new(source, 0..source.len(), &mut copy);
        for ((old, new), span) in self.positions.iter().zip(positions).zip(&self.spans) {
            if has_changed(old, new) {
                append_triple(new, precision, splice.replace(span.clone()));
            }
        }
        splice.finish();
        self.text.encode(copy)
    }
}

/// The first word of each line, and the offset after it.
fn statements(text: &Text) -> impl Iterator<Item = (&[u8], usize)> {
    text.lines().filter_map(|Range { mut start, .. }| {
        text.word(&mut start).map(|keyword| (&text.bytes[keyword], start))
    })
}

fn append_triple(values: &[f64; 3], precision: Precision, text: &mut Vec<u8>) {
    for &value in values {
        text::append_number(value, precision, text);
        text.push(b' ');
    }
    text.pop();
}

pub(super) fn append_vertices(of: &Description, positions: &[[f64; 3]], text: &mut Vec<u8>) {
    for (point, position) in positions.iter().enumerate() {
        text.extend_from_slice(b"v ");
        append_triple(position, of.precision, text);
        if let Some(colour) = of.colours.get(point) {
            text.push(b' ');
            append_triple(&colour.map(|it| f64::from(it) / 255.0), Precision::Single, text);
        }
        text.push(b'\n');
    }
}

pub(super) fn face_lines(faces: &[Vec<usize>]) -> Vec<u8> {
    let line = |face: &Vec<usize>| {
        let corners: Vec<_> = face.iter().map(|corner| (corner + 1).to_string()).collect();
        format!("f {}\n", corners.join(" ")).into_bytes()
    };
    faces.iter().flat_map(line).collect()
}

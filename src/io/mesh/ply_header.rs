//! The header of a PLY file, which says how its body is laid out.

use std::ops::Range;

use crate::io::Result;
use crate::io::error::fault;
use crate::io::number::{Kind, Number};
use crate::io::text::{Text, is_any_of, quoted};

const TYPES: [([&str; 2], Kind); 10] = [
    (["char", "int8"], Kind::I8),
    (["uchar", "uint8"], Kind::U8),
    (["short", "int16"], Kind::I16),
    (["ushort", "uint16"], Kind::U16),
    (["int", "int32"], Kind::I32),
    (["uint", "uint32"], Kind::U32),
    (["long", "int64"], Kind::I64),
    (["ulong", "uint64"], Kind::U64),
    (["float", "float32"], Kind::F32),
    (["double", "float64"], Kind::F64),
];

#[derive(Debug, Default)]
pub(super) struct Header {
    pub binary: bool,
    big_endian: bool,
    pub elements: Vec<Element>,
    pub has_texture: bool,
    /// The offset of the body.
    pub end: usize,
}

#[derive(Debug, Clone)]
pub(super) struct Element {
    pub name: Vec<u8>,
    pub count: usize,
    /// The text of the count.
    pub count_span: Range<usize>,
    pub properties: Vec<Property>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Property {
    name: Vec<u8>,
    pub number: Number,
    /// The type of the length, if the property is a list.
    pub length: Option<Number>,
}

impl Element {
    /// The first property with one of `names` that is, or is not, a list. CloudCompare puts `scalar_`
    /// before them.
    pub fn find(&self, names: &[&str], list: bool) -> Option<usize> {
        self.properties.iter().position(|it| {
            it.length.is_some() == list
                && is_any_of(it.name.strip_prefix(b"scalar_").unwrap_or(&it.name), names)
        })
    }
}

impl Header {
    pub fn parse(text: &Text) -> Result<Self> {
        let (bytes, mut lines) = (&text.bytes, text.lines());
        if lines.next().is_none_or(|line| bytes[line].trim_ascii() != b"ply") {
            return Err(fault!(Malformed, "this is not a PLY file").at(text.place(0)));
        }
        let mut header = Self::default();
        for line in lines {
            if bytes[line.clone()].trim_ascii() == b"end_header" {
                let line_end = if bytes[line.end..].starts_with(b"\r\n") { 2 } else { 1 };
                return Ok(Self { end: bytes.len().min(line.end + line_end), ..header });
            }
            if line.end < bytes.len() && header.add(text, line.start).is_none() {
                let error = fault!(Malformed, "{} is not PLY", quoted(&bytes[line.clone()]));
                return Err(error.at(text.place(line.start)));
            }
        }
        Err(fault!(Truncated, "the header has no end").at(text.place(bytes.len())))
    }

    /// Takes in the line at `cursor`, if it is well formed.
    fn add(&mut self, text: &Text, mut cursor: usize) -> Option<()> {
        let spans: Vec<_> = std::iter::from_fn(|| text.word(&mut cursor)).take(6).collect();
        let words: Vec<_> = spans.iter().map(|span| &text.bytes[span.clone()]).collect();
        let big_endian = self.big_endian;
        let number = |name: &[u8]| {
            TYPES
                .iter()
                .find(|row| is_any_of(name, &row.0))
                .map(|row| Number { kind: row.1, big_endian })
        };
        match words[..] {
            [b"comment", b"TextureFile", ..] => self.has_texture = true,
            [] | [b"comment" | b"obj_info", ..] | [b"format", b"ascii", _] => {}
            [b"format", order @ (b"binary_little_endian" | b"binary_big_endian"), _] => {
                self.elements.is_empty().then_some(())?;
                (self.binary, self.big_endian) = (true, order == b"binary_big_endian");
            }
            [b"element", name, count] => self.elements.push(Element {
                name: name.to_vec(),
                count: str::from_utf8(count).ok()?.parse().ok()?,
                count_span: spans[2].clone(),
                properties: Vec::new(),
            }),
            [b"property", ref list @ .., kind, name] => {
                let length = match list {
                    [] => None,
                    [b"list", length] => Some(number(length)?),
                    _ => return None,
                };
                let property = Property { name: name.to_vec(), number: number(kind)?, length };
                self.elements.last_mut()?.properties.push(property);
            }
            _ => return None,
        }
        Some(())
    }
}

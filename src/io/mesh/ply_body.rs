//! Walks the records of a PLY file, in ASCII or either byte order.

use std::ops::Range;

use super::ply_header::Element;
use crate::io::error::fault;
use crate::io::number::Number;
use crate::io::text::{self, Text};
use crate::io::{Error, Result};

/// Finds the values of records. It allocates nothing, so a false count only runs into the end.
#[derive(Clone, Copy)]
pub(super) struct Body<'a> {
    pub text: &'a Text,
    pub binary: bool,
}

/// Binary records that all have one layout, so that a value is found without walking up to it.
pub(super) struct Uniform<'a> {
    pub bytes: &'a [u8],
    /// The size of a record, and where each property's values begin in it.
    pub size: usize,
    pub offsets: Vec<usize>,
}

impl<'a> Body<'a> {
    /// The records of `element`, if they are binary and all there, and each list is as long as in
    /// the first. That holds for most vertices, and for the faces of a triangle mesh.
    pub fn uniform(self, element: &Element, start: usize) -> Option<Uniform<'a>> {
        let rest = self.text.bytes.get(start..).filter(|_| self.binary)?;
        let (mut size, mut offsets, mut length_bytes) = (0, Vec::new(), Vec::new());
        for property in &element.properties {
            let mut length = 1;
            if let Some(number) = property.length {
                length = number.decode(rest.get(size..)?.get(..number.size())?) as usize;
                length_bytes.extend(size..size + number.size());
                size += number.size();
            }
            offsets.push(size);
            size = size.checked_add(length.checked_mul(property.number.size())?)?;
        }
        let bytes = rest.get(..size.checked_mul(element.count)?).filter(|it| !it.is_empty())?;
        let is_constant = |&at: &usize| bytes.chunks_exact(size).all(|it| it[at] == bytes[at]);
        length_bytes.iter().all(is_constant).then_some(Uniform { bytes, size, offsets })
    }

    /// Calls `visit(record, property, span)` for all values of `element`, and returns their end.
    pub fn each(
        self,
        element: &Element,
        mut cursor: usize,
        mut visit: impl FnMut(usize, usize, Range<usize>) -> Result<()>,
    ) -> Result<usize> {
        for record in 0..if element.properties.is_empty() { 0 } else { element.count } {
            self.record(element, &mut cursor, |property, span| visit(record, property, span))?;
        }
        Ok(cursor)
    }

    /// Calls `visit(property, span)` for each value of the record at `cursor`, and moves past it.
    #[inline]
    pub fn record(
        self,
        element: &Element,
        cursor: &mut usize,
        mut visit: impl FnMut(usize, Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let bytes = &self.text.bytes;
        let skip_blanks = |cursor: &mut usize| {
            *cursor = bytes.len() - bytes[*cursor..].trim_ascii_start().len();
        };
        if !self.binary {
            skip_blanks(cursor);
        }
        for (index, property) in element.properties.iter().enumerate() {
            let mut length = 1.0;
            if let Some(number) = property.length {
                length = self.value(number, self.span(element, number, cursor)?)?;
            }
            for _ in 0..length as usize {
                visit(index, self.span(element, property.number, cursor)?)?;
            }
        }
        if !self.binary {
            if self.text.word(cursor).is_some() {
                return Err(self.at(*cursor, fault!(Malformed, "the line has too many values")));
            }
            skip_blanks(cursor);
        }
        Ok(())
    }

    #[inline(always)]
    fn span(self, of: &Element, number: Number, cursor: &mut usize) -> Result<Range<usize>> {
        let span = if self.binary {
            let start = std::mem::replace(cursor, *cursor + number.size());
            (*cursor <= self.text.bytes.len()).then_some(start..*cursor)
        } else {
            self.text.word(cursor)
        };
        span.ok_or_else(|| self.lacks_values(of, *cursor))
    }

    #[inline(always)]
    pub fn value(self, number: Number, span: Range<usize>) -> Result<f64> {
        if self.binary { Ok(number.decode(&self.text.bytes[span])) } else { self.text.number(span) }
    }

    #[inline]
    pub fn append(self, number: Number, value: f64, copy: &mut Vec<u8>) -> Result<()> {
        if self.binary {
            return number.append(value, copy);
        }
        // Text could spell any value, but readers hold it to the declared type.
        number.encode(value, &mut [0; 8])?;
        match number.is_float() {
            true => text::append_number(value, number.precision(), copy),
            false => copy.extend((value.round() as i64).to_string().bytes()),
        }
        Ok(())
    }

    #[cold]
    fn lacks_values(self, Element { name, count, .. }: &Element, cursor: usize) -> Error {
        let (end, name) = (self.text.bytes.len(), text::quoted(name));
        if cursor < end {
            return self.at(cursor, fault!(Malformed, "the line has too few values"));
        }
        self.at(end, fault!(Truncated, "the file ends short of its {count} {name} records"))
    }

    pub fn at(self, offset: usize, error: Error) -> Error {
        if self.binary { error.at_byte(offset) } else { error.at(self.text.place(offset)) }
    }
}

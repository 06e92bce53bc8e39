//! Splits delimited text into rows and cells. It yields spans and not strings, so that an edit can
//! leave every other byte as it was.

use std::ops::Range;

use crate::io::text;

pub(super) type Span = Range<usize>;

/// Text, and the byte between its cells. A space stands for any run of spaces.
#[derive(Clone, Copy)]
pub(super) struct Grid<'a> {
    pub bytes: &'a [u8],
    pub delimiter: u8,
}

/// The delimiters but the space, in order of trust: a comma may be a decimal mark.
pub(super) const MARKS: [u8; 3] = *b";\t,";

/// The rows that hold more than spaces, without their line ends.
pub(super) fn rows(bytes: &[u8]) -> impl Iterator<Item = Span> {
    let mut start = 0;
    let rows = std::iter::from_fn(move || {
        let mut end = start;
        let row = loop {
            let rest = bytes.get(end..)?;
            end += memchr::memchr3(b'\n', b'\r', b'"', rest).unwrap_or(rest.len());
            if bytes.get(end) != Some(&b'"') {
                break start..end;
            }
            let before = bytes[start..end].iter().rfind(|&&byte| byte != b' ');
            let opens_cell = before.is_none_or(|byte| MARKS.contains(byte));
            end = if opens_cell { after_quotes(bytes, end) } else { end + 1 };
        };
        start = end + 1;
        Some(row)
    });
    rows.filter(|row| bytes[row.clone()].iter().any(|&byte| byte != b' '))
}

/// The end of the quoted text that opens at `quote`. A quote that never closes is just a byte.
fn after_quotes(bytes: &[u8], quote: usize) -> usize {
    let mut end = quote;
    while bytes.get(end) == Some(&b'"') {
        match memchr::memchr(b'"', &bytes[end + 1..]) {
            Some(length) => end += length + 2,
            None => return end + 1,
        }
    }
    end
}

/// A number with either decimal mark, or NaN for a missing one.
pub(super) fn number(cell: &[u8]) -> Option<f64> {
    let (mut buffer, Some(comma)) = ([0; 64], cell.iter().position(|&byte| byte == b',')) else {
        return text::parse(cell);
    };
    let copy = buffer.get_mut(..cell.len())?;
    copy.copy_from_slice(cell);
    copy[comma] = b'.';
    text::parse(copy)
}

/// Whether a cell is neither a number nor a way to say that one is missing.
pub(super) fn is_word(cell: &[u8]) -> bool {
    number(cell).is_none()
}

impl<'a> Grid<'a> {
    pub fn cells(self, row: &Span) -> impl Iterator<Item = Span> + use<'a> {
        let (line, mut start) = (&self.bytes[..row.end], row.start);
        std::iter::from_fn(move || {
            let mut end = start + line.get(start..)?.iter().take_while(|&&it| it == b' ').count();
            if self.delimiter == b' ' {
                start = Some(end).filter(|&end| end < line.len())?;
            }
            if line.get(end) == Some(&b'"') {
                end = after_quotes(line, end);
            }
            end += line[end..].iter().take_while(|&&byte| byte != self.delimiter).count();
            Some(std::mem::replace(&mut start, end + 1)..end)
        })
    }

    /// A cell without its padding and its outer quotes.
    #[inline]
    pub fn content(self, cell: Span) -> &'a [u8] {
        match self.bytes[cell].trim_ascii() {
            [b'"', inner @ .., b'"'] => inner.trim_ascii(),
            bare => bare,
        }
    }

    pub fn contents(self, row: &Span) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.cells(row).map(move |cell| self.content(cell))
    }

    /// The content of one column, which is empty if the row stops short of it.
    pub fn cell(self, row: &Span, column: usize) -> &'a [u8] {
        self.cells(row).nth(column).map_or(&[], |cell| self.content(cell))
    }

    /// The contents that are not empty.
    pub fn entries(self, row: &Span) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.contents(row).filter(|cell| !cell.is_empty())
    }

    /// Whether the row is white space, a comment, or the fence of a table that came from Markdown.
    pub fn is_remark(self, row: &Span) -> bool {
        let row = &self.bytes[row.clone()];
        row.starts_with(b"# ")
            || row.starts_with(b"```")
            || (self.delimiter != b'\t' && row.iter().all(u8::is_ascii_whitespace))
    }

    /// The places among `rows` at which a section begins: words and no numbers, after an empty row.
    pub fn sections(self, rows: &[Span]) -> impl Iterator<Item = usize> {
        let begins = move |[before, row]: &[Span; 2]| {
            let between = &self.bytes[before.end..row.start];
            let end = if between.contains(&b'\n') { b'\n' } else { b'\r' };
            let is_apart = between.iter().filter(|&&byte| byte == end).count() > 1
                || self.bytes[before.clone()]
                    .iter()
                    .all(|it| MARKS.contains(it) || b" \"".contains(it));
            is_apart
                && is_word(self.cell(row, 0))
                && self.entries(row).all(is_word)
                && !self.is_remark(row)
        };
        (1..)
            .zip(rows.array_windows())
            .filter(move |(_, pair)| begins(pair))
            .map(|(place, _)| place)
    }

    /// Whether the row has only delimiters.
    pub fn is_bare(self, row: &Span) -> bool {
        self.contents(row).all(<[u8]>::is_empty)
    }
}

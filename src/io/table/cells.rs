//! Splits delimited text into rows and cells. It yields spans and not strings, so that an edit can
//! leave every other byte as it was.

use std::ops::Range;

pub(super) type Span = Range<usize>;

/// Text, and the byte between its cells. A space stands for any run of spaces.
#[derive(Clone, Copy)]
pub(super) struct Grid<'a> {
    pub bytes: &'a [u8],
    pub delimiter: u8,
}

impl<'a> Grid<'a> {
    /// The rows that hold more than white space, without their line ends.
    pub fn rows(self) -> impl Iterator<Item = Span> + 'a {
        let mut start = 0;
        let rows = std::iter::from_fn(move || {
            let mut end = start;
            let row = loop {
                let rest = self.bytes.get(end..)?;
                end += memchr::memchr3(b'\n', b'\r', b'"', rest).unwrap_or(rest.len());
                if self.bytes.get(end) != Some(&b'"') {
                    break start..end;
                }
                let before =
                    self.bytes[start..end].iter().rfind(|&&it| it != b' ' || it == self.delimiter);
                let opens_cell = before.is_none_or(|&byte| byte == self.delimiter);
                end = if opens_cell { self.after_quotes(end) } else { end + 1 };
            };
            start = end + 1;
            Some(row)
        });
        rows.filter(move |row| {
            !self.bytes[row.clone()]
                .iter()
                .all(|&it| it == b' ' || it == b'\t' && it != self.delimiter)
        })
    }

    /// The end of the quoted text that opens at `quote`. A quote that never closes is just a byte.
    fn after_quotes(self, quote: usize) -> usize {
        let mut end = quote;
        while self.bytes.get(end) == Some(&b'"') {
            match memchr::memchr(b'"', &self.bytes[end + 1..]) {
                Some(length) => end += length + 2,
                None => return end + 1,
            }
        }
        end
    }

    pub fn cells(self, row: &Span) -> impl Iterator<Item = Span> + use<'a> {
        let (line, mut start) = (&self.bytes[..row.end], row.start);
        std::iter::from_fn(move || {
            let mut end = start + line.get(start..)?.iter().take_while(|&&it| it == b' ').count();
            if self.delimiter == b' ' {
                start = Some(end).filter(|&end| end < line.len())?;
            }
            if line.get(end) == Some(&b'"') {
                end = self.after_quotes(end).min(line.len());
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

    /// Whether the row has only delimiters.
    pub fn is_bare(self, row: &Span) -> bool {
        self.contents(row).all(<[u8]>::is_empty)
    }
}

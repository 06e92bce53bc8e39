//! Text files, kept as bytes so that whatever is not edited is written back as it came.

use std::ops::Range;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use super::error::fault;
use super::{Error, Label, Place, Precision, Result};

/// A file's content without its byte-order mark, and in UTF-8 if the mark named UTF-16.
#[derive(Debug)]
pub(super) struct Text {
    pub bytes: Vec<u8>,
    mark: Option<&'static Encoding>,
}

impl Text {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = std::fs::read(path)?;
        let mark = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
        if mark.is_some() {
            let (decoded, _, broken) = UTF_8.decode(&bytes);
            if broken {
                return Err(fault!(Malformed, "the text is not what its byte-order mark says"));
            }
            bytes = decoded.into_owned().into_bytes();
        }
        if bytes.trim_ascii().is_empty() {
            return Err(fault!(Truncated, "the file is empty"));
        }
        if bytes.iter().take(2).any(|&byte| byte == 0) {
            return Err(fault!(Malformed, "this is not UTF-8, or UTF-16 with a byte-order mark"));
        }
        Ok(Self { bytes, mark })
    }

    pub fn plain(bytes: Vec<u8>) -> Self {
        Self { bytes, mark: None }
    }

    /// An edited copy of the text, in the encoding that the file had.
    pub fn encode(&self, edited: Vec<u8>) -> Vec<u8> {
        let Some(encoding) = self.mark else { return edited };
        let marked = format!("\u{feff}{}", String::from_utf8_lossy(&edited));
        if encoding == UTF_8 {
            return marked.into_bytes();
        }
        let order = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
        marked.encode_utf16().flat_map(order).collect()
    }

    /// The line that holds the byte at `offset`.
    pub fn place(&self, offset: usize) -> Place {
        let ends = |end| memchr::memchr_iter(end, &self.bytes[..offset]).count();
        Place::Line(1 + if ends(b'\n') > 0 { ends(b'\n') } else { ends(b'\r') })
    }

    /// The lines that are not empty, without their ends.
    pub fn lines(&self) -> impl Iterator<Item = Range<usize>> {
        let mut start = 0;
        let ends = memchr::memchr2_iter(b'\n', b'\r', &self.bytes).chain([self.bytes.len()]);
        ends.map(move |end| std::mem::replace(&mut start, end + 1)..end)
            .filter(|line| !line.is_empty())
    }

    /// The next word of the line at `cursor`, which moves past it.
    #[inline]
    pub fn word(&self, cursor: &mut usize) -> Option<Range<usize>> {
        let bytes = &self.bytes[..];
        let mut start = *cursor;
        while let Some(b' ' | b'\t') = bytes.get(start) {
            start += 1;
        }
        let rest = &bytes[start..];
        *cursor = start + rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len());
        (start < *cursor).then_some(start..*cursor)
    }

    /// The number that `word` spells, which is NaN for a missing value.
    #[inline]
    pub fn number(&self, word: Range<usize>) -> Result<f64> {
        let spelling = &self.bytes[word.clone()];
        parse(spelling).ok_or_else(|| not_a_number(spelling).at(self.place(word.start)))
    }

    /// How the first line ends.
    pub fn line_end(&self) -> &[u8] {
        let rest =
            memchr::memchr2(b'\n', b'\r', &self.bytes).map_or(&[][..], |it| &self.bytes[it..]);
        let returns = rest.iter().take_while(|&&byte| byte == b'\r').count();
        match rest.get(returns) {
            Some(b'\n') => &rest[..=returns],
            _ if returns > 0 => b"\r",
            _ => b"\n",
        }
    }

    /// Whether the last line has no end, as when a file is cut short.
    pub fn ends_abruptly(&self) -> bool {
        !matches!(self.bytes.last(), Some(b'\n' | b'\r'))
    }
}

/// A number, or NaN for any usual spelling of a missing one.
#[inline]
pub(super) fn parse(word: &[u8]) -> Option<f64> {
    const MISSING: [&str; 9] =
        ["-", "na", "n/a", "#n/a", "null", "none", "-nan(ind)", "1.#qnan", "-1.#ind"];
    if word.is_empty() {
        return Some(f64::NAN);
    }
    match fast_float2::parse::<f64, _>(word) {
        Ok(value) => Some(value),
        Err(_) => is_any_of(word, &MISSING).then_some(f64::NAN),
    }
}

/// 1 for true and 0 for false.
pub(super) fn flag(word: &[u8]) -> Option<f64> {
    ["false", "true"].iter().position(|name| is_any_of(word, &[name])).map(|value| value as f64)
}

pub(super) fn is_any_of(word: &[u8], names: &[&str]) -> bool {
    names.iter().any(|name| word.eq_ignore_ascii_case(name.as_bytes()))
}

#[cold]
pub(super) fn not_a_number(word: &[u8]) -> Error {
    fault!(Malformed, "{} is not a number", quoted(word))
}

/// The start of a piece of a file, fit for a message.
pub(super) fn quoted(piece: &[u8]) -> String {
    format!("\"{}\"", Label::from(&piece[..piece.len().min(40)]))
}

/// Appends the shortest spelling that reads back as `value` in `precision`.
#[inline]
pub(super) fn append_number(value: f64, precision: Precision, text: &mut Vec<u8>) {
    let mut buffer = ryu::Buffer::new();
    let spelling = match precision {
        _ if value.is_nan() => "nan",
        Precision::Single if (value as f32).is_finite() => buffer.format(value as f32),
        _ => buffer.format(value),
    };
    text.extend_from_slice(spelling.as_bytes());
}

/// A copy of a run of bytes in the making, in which pieces are replaced from left to right.
pub(super) struct Splice<'a> {
    rest: Range<usize>,
    source: &'a [u8],
    copy: &'a mut Vec<u8>,
}

impl<'a> Splice<'a> {
    pub fn new(source: &'a [u8], run: Range<usize>, copy: &'a mut Vec<u8>) -> Self {
        Self { rest: run, source, copy }
    }

    /// Leaves out `piece`, and returns the copy for its replacement to be appended.
    #[inline]
    pub fn replace(&mut self, piece: Range<usize>) -> &mut Vec<u8> {
        self.copy.extend_from_slice(&self.source[self.rest.start..piece.start]);
        self.rest.start = piece.end;
        self.copy
    }

    pub fn finish(self) {
        self.copy.extend_from_slice(&self.source[self.rest]);
    }
}

//! Text with one row for each frame: CSV and TRC.

mod cells;
mod columns;
pub(super) mod csv;
mod head;
pub(super) mod trc;

use std::ops::Range;

use rayon::prelude::*;

use self::cells::{Grid, Span};
use super::description::{has_changed, is_missing};
use super::error::fault;
use super::text::{self, Splice, Text};
use super::{Description, Precision, Result, limits};
use crate::{Scalar, Shape};

/// The rows that one thread writes at a time.
const BATCH: usize = 256;

/// Where a format's header says that the coordinates are.
#[derive(Debug)]
struct Plan {
    delimiter: u8,
    rows: Vec<Span>,
    dims: usize,
    /// The column of each coordinate of each point.
    columns: Vec<usize>,
    /// The number of columns, if every row must have them all.
    width: Option<usize>,
    /// How a missing value is written.
    blank: &'static str,
}

#[derive(Debug)]
pub(super) struct Table {
    text: Text,
    plan: Plan,
    /// For each column up to the last coordinate, its index among a frame's values.
    slots: Vec<Option<usize>>,
    decimal_comma: bool,
    values: Vec<f64>,
}

impl Table {
    fn parse(text: Text, plan: Plan) -> Result<(Self, Description)> {
        let shape = Shape::new(plan.rows.len(), plan.columns.len() / plan.dims, plan.dims);
        if shape.frames == 0 {
            return Err(
                fault!(Truncated, "no rows follow the header").at(text.place(text.bytes.len()))
            );
        }
        limits::check_density(shape, text.bytes.len() as u64)?;
        let mut slots = vec![None; plan.columns.iter().max().map_or(0, |last| last + 1)];
        plan.columns.iter().enumerate().for_each(|(slot, &column)| slots[column] = Some(slot));
        let mut table = Self { text, plan, slots, decimal_comma: false, values: Vec::new() };
        table.decimal_comma = table.has_decimal_comma();
        let mut values = limits::zeros(shape.values()?)?;
        let frames = values.par_chunks_mut(shape.points * shape.dims).zip(&table.plan.rows);
        frames
            .map(|(frame, row)| table.parse_row(row, frame))
            .find_first(Result::is_err)
            .transpose()?;
        Ok((Self { values, ..table }, Description::new(shape, Precision::Double)))
    }

    pub fn read<T: Scalar>(&self, frames: Range<usize>) -> Result<Vec<T>> {
        let width = self.plan.columns.len();
        let mut values = limits::reserve(frames.len() * width)?;
        let run = &self.values[frames.start * width..frames.end * width];
        values.par_extend(run.par_iter().map(|&value| T::of(value)));
        Ok(values)
    }

    fn grid(&self) -> Grid<'_> {
        Grid { bytes: &self.text.bytes, delimiter: self.plan.delimiter }
    }

    /// The first coordinate with a decimal mark decides. Between commas, `"1,234"` is no evidence.
    fn has_decimal_comma(&self) -> bool {
        let cells =
            self.plan.rows.iter().flat_map(|row| self.grid().contents(row).zip(&self.slots));
        let mut marks = cells.filter(|(_, slot)| slot.is_some()).filter_map(|(cell, _)| {
            let mark = cell.iter().rposition(|byte| b".,".contains(byte))?;
            let thousands =
                self.plan.delimiter == b',' && cell[mark] == b',' && cell.len() == mark + 4;
            (!thousands).then_some(cell[mark])
        });
        marks
            .next()
            .map_or(self.plan.delimiter == b';' && self.text.bytes.contains(&b','), |it| it == b',')
    }

    fn parse_row(&self, row: &Span, frame: &mut [f64]) -> Result<()> {
        let (mut count, mut used) = (0, 0);
        let place = || self.text.place(row.start);
        frame.fill(f64::NAN);
        for (column, cell) in self.grid().contents(row).enumerate() {
            if let Some(&Some(slot)) = self.slots.get(column) {
                frame[slot] = self.number(cell).ok_or_else(|| {
                    let mark = if self.decimal_comma { "comma" } else { "point" };
                    let cause = format!("column {}, read with a decimal {mark}", column + 1);
                    text::not_a_number(cell).about(cause).at(place())
                })?;
            }
            count = column + 1;
            used = if cell.is_empty() { used } else { count };
        }
        match self.plan.width {
            Some(width) if count < self.slots.len() => {
                Err(fault!(Truncated, "the row has only {count} of {width} cells").at(place()))
            }
            Some(width) if used > width => {
                Err(fault!(Malformed, "the row has {used} cells, not {width}").at(place()))
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn number(&self, cell: &[u8]) -> Option<f64> {
        match self.decimal_comma {
            true if cell.contains(&b'.') => text::parse(cell).filter(|value| value.is_nan()),
            true => lenient_number(cell),
            false => text::parse(cell),
        }
    }

    /// The number in one column of the row of `frame`.
    fn cell(&self, frame: usize, column: usize) -> Option<f64> {
        let cell = self.grid().contents(&self.plan.rows[frame]).nth(column)?;
        lenient_number(cell).filter(|value| !value.is_nan())
    }

    /// The first number in a column of frame numbers, with a note if they do not rise evenly.
    fn first_frame(&self, column: usize, notes: &mut Vec<String>) -> Option<i32> {
        let step = |frame| Some(self.cell(frame, column)? - self.cell(frame - 1, column)?);
        let mut frames = 2..self.plan.rows.len();
        if let Some(frame) = frames.find(|&frame| step(frame).is_some_and(|it| Some(it) != step(1)))
        {
            notes.push(format!(
                "the frame numbers jump at row {} of the data; the rows are taken as evenly spaced",
                frame + 1
            ));
        }
        self.cell(0, column).map(|first| first as i32)
    }

    /// The text with the points that differ in `values` written anew.
    pub fn edit(&self, values: &[f64]) -> Vec<u8> {
        let (Plan { rows, columns, .. }, source) = (&self.plan, &self.text.bytes);
        let start_of = |frame: usize| rows.get(frame).map_or(source.len(), |row| row.start);
        let copy = in_batches(source[..start_of(0)].to_vec(), rows.len(), |frame, copy| {
            let mut splice = Splice::new(source, start_of(frame)..start_of(frame + 1), copy);
            let [old, new] = [&self.values, values].map(|it| &it[frame * columns.len()..]);
            self.edit_row(&rows[frame], old, new, &mut splice);
            splice.finish();
        });
        self.text.encode(copy)
    }

    fn edit_row(&self, row: &Span, old: &[f64], new: &[f64], splice: &mut Splice<'_>) {
        let Plan { dims, delimiter, blank, ref columns, .. } = self.plan;
        let point = |slot: usize| slot / dims * dims..slot / dims * dims + dims;
        let changed = |slot: &usize| has_changed(&old[point(*slot)], &new[point(*slot)]);
        let last = (0..columns.len()).filter(changed).map(|slot| columns[slot]).max();
        let mut cells = self.grid().cells(row);
        for slot in &self.slots[..last.map_or(0, |last| last + 1)] {
            let (cell, slot) = (cells.next(), slot.filter(changed));
            if cell.is_none() {
                splice.replace(row.end..row.end).push(delimiter);
            } else if slot.is_none() {
                continue;
            }
            let copy = splice.replace(cell.unwrap_or(row.end..row.end));
            match slot.filter(|&slot| !is_missing(&new[point(slot)])) {
                Some(slot) => self.append_number(new[slot], copy),
                None => copy.extend(blank.bytes()),
            }
        }
    }

    fn append_number(&self, value: f64, copy: &mut Vec<u8>) {
        let quote = (self.decimal_comma && self.plan.delimiter == b',').then_some(b'"');
        copy.extend(quote);
        let start = copy.len();
        text::append_number(value, Precision::Double, copy);
        if self.decimal_comma {
            copy[start..].iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b',');
        }
        copy.extend(quote);
    }
}

/// A comment, or the fence of a table that was copied from Markdown.
fn is_remark(grid: Grid<'_>, row: &Span) -> bool {
    let row = &grid.bytes[row.clone()];
    row.starts_with(b"# ") || row.starts_with(b"```")
}

/// A number with either decimal mark.
fn lenient_number(cell: &[u8]) -> Option<f64> {
    let (mut buffer, Some(comma)) = ([0; 64], cell.iter().position(|&byte| byte == b',')) else {
        return text::parse(cell);
    };
    let copy = buffer.get_mut(..cell.len())?;
    copy.copy_from_slice(cell);
    copy[comma] = b'.';
    text::parse(copy)
}

/// `head`, and then what `append(frame, text)` writes for each frame, on all threads.
fn in_batches(
    head: Vec<u8>,
    frames: usize,
    append: impl Fn(usize, &mut Vec<u8>) + Sync,
) -> Vec<u8> {
    let batches = (0..frames).into_par_iter().fold_chunks(BATCH, Vec::new, |mut text, frame| {
        append(frame, &mut text);
        text
    });
    let mut pieces = vec![head];
    pieces.par_extend(batches);
    pieces.concat()
}

/// `header`, and rows of a frame's number, its time if there is a `rate`, and its coordinates.
fn create(
    header: Vec<u8>,
    delimiter: u8,
    first: i32,
    rate: Option<f64>,
    of: &Description,
    values: &[f64],
) -> Vec<u8> {
    let Shape { frames, points, dims } = of.shape;
    in_batches(header, frames, |frame, text| {
        text.extend((i64::from(first) + frame as i64).to_string().bytes());
        if let Some(rate) = rate {
            text.push(delimiter);
            // Frame 1 is at time 0, which keeps a cropped trial in step with its analog data.
            let steps = f64::from(first.max(1) - 1) + frame as f64;
            text::append_number(steps / rate, Precision::Double, text);
        }
        for point in values[frame * points * dims..][..points * dims].chunks(dims) {
            for &value in point {
                text.push(delimiter);
                if !is_missing(point) {
                    text::append_number(value, of.precision, text);
                }
            }
        }
        text.push(b'\n');
    })
}

//! Tables of text: CSV, TSV and TRC, wide or long.
//!
//! A format's reader makes a [`Plan`]: which rows hold the data, and what each column is. All else
//! follows from that.

mod cells;
mod columns;
mod create;
pub(super) mod csv;
mod edit;
mod head;
mod index;
mod names;
mod owners;
mod settings;
mod stamps;
pub(super) mod trc;

use std::ops::Range;

use rayon::prelude::*;

use self::cells::{Grid, Span};
use self::columns::{Keys, Points};
use self::index::{Index, Rows};
pub use self::names::LEAST_LIKELIHOOD;
use super::error::fault;
use super::text::{self, Text};
use super::{Description, Label, Precision, Result, limits};
use crate::{Scalar, Shape};

/// What a format's header says about the rows under it.
#[derive(Debug)]
struct Plan {
    delimiter: u8,
    rows: Vec<Span>,
    points: Points,
    keys: Keys,
    /// The number of columns, if every row must have them all.
    width: Option<usize>,
    /// How a missing value is written.
    blank: &'static str,
    rate: Option<f64>,
    /// The text of the number of frames.
    count: Option<Span>,
}

#[derive(Debug)]
pub(super) struct Table {
    text: Text,
    plan: Plan,
    index: Index,
    /// The row of each identity in each frame.
    row_at: Vec<Option<u32>>,
    /// For each column up to the last that is read, its place in a record.
    slots: Vec<Option<usize>>,
    decimal_comma: bool,
    /// One for each row: its coordinates, and then its confidences if the table has any.
    records: Vec<f64>,
    stride: usize,
}

impl Table {
    fn parse(text: Text, mut plan: Plan, notes: &mut Vec<String>) -> Result<(Self, Description)> {
        if plan.rows.is_empty() || plan.points.columns.is_empty() {
            let error = fault!(Truncated, "no rows of points follow the header");
            return Err(error.at(text.place(text.bytes.len())));
        }
        let grid = Grid { bytes: &text.bytes, delimiter: plan.delimiter };
        let index = Index::new(Rows { text: &text, grid, spans: &plan.rows }, &plan.keys, notes)?;
        let Points { dims, columns, confidences, .. } = &mut plan.points;
        let (per_row, rows) = (columns.len() / *dims, plan.rows.len());
        let shape =
            Shape::new(index.timeline.len(), index.names.len().saturating_mul(per_row), *dims);
        limits::check_density(shape, text.bytes.len() as u64)?;
        let mut row_at = vec![None; shape.frames * index.names.len()];
        for (row, &[frame, identity]) in (0..).zip(&index.places) {
            row_at[frame * index.names.len() + identity] = Some(row);
        }
        confidences.resize(per_row, None);
        let rated = confidences
            .iter()
            .enumerate()
            .filter_map(|(point, it)| Some((columns.len() + point, (*it)?.0)));
        let read = Vec::from_iter(columns.iter().copied().enumerate().chain(rated));
        let stride = columns.len() + if read.len() > columns.len() { per_row } else { 0 };
        let mut slots = vec![None; read.iter().map(|(_, column)| column + 1).max().unwrap_or(0)];
        read.into_iter().for_each(|(slot, column)| slots[column] = Some(slot));

        let mut table = Self {
            text,
            plan,
            index,
            row_at,
            slots,
            decimal_comma: false,
            records: Vec::new(),
            stride,
        };
        table.decimal_comma = table.has_decimal_comma();
        let mut records = limits::zeros(rows * stride)?;
        let work = records.par_chunks_mut(stride).zip(&table.plan.rows);
        work.map(|(record, row)| table.parse_row(row, record))
            .find_first(Result::is_err)
            .transpose()?;
        table.records = records;
        table.drop_unused_confidences(notes);
        let description = table.describe(shape, notes);
        Ok((table, description))
    }

    fn describe(&self, shape: Shape, notes: &mut Vec<String>) -> Description {
        let Plan { points: Points { labels, units, .. }, rate, .. } = &self.plan;
        let mut description = Description {
            units: units.clone(),
            rate: *rate,
            ..Description::new(shape, Precision::Double)
        };
        let per_row = self.per_row();
        for name in self.index.names.iter().filter(|_| !labels.is_empty() || per_row < shape.points)
        {
            description.labels.extend((0..per_row).map(|point| {
                let number =
                    (labels.is_empty() && per_row > 1).then(|| Label::from(point.to_string()));
                let parts =
                    [Some(name), labels.get(point).or(number.as_ref())].into_iter().flatten();
                Label::from(
                    Vec::from_iter(parts.map(Label::as_bytes).filter(|it| !it.is_empty()))
                        .join(&b':'),
                )
            }));
        }
        self.index.describe(&mut description, notes);
        description
    }

    /// Some trackers have columns for a confidence that they never set, and a `score` may be a tally.
    fn drop_unused_confidences(&mut self, notes: &mut Vec<String>) {
        let Points { columns, confidences, .. } = &mut self.plan.points;
        let column = |slot: usize| self.records[slot..].iter().step_by(self.stride);
        let slots = || {
            (columns.len()..self.stride).filter(|slot| confidences[slot - columns.len()].is_some())
        };
        let is_tally = |&slot: &usize| {
            confidences[slot - columns.len()].is_some_and(|(_, least)| least == 0.0)
                && column(slot).all(|it| it.fract() == 0.0)
                && column(slot).is_sorted()
                && column(slot).next() < column(slot).next_back()
        };
        let mut unused =
            Vec::from_iter(slots().filter(|&slot| !column(slot).any(|it| it.abs() > 0.0)));
        // A few such columns are of points that were never seen.
        if 2 * unused.len() <= slots().count() {
            unused.clear();
        }
        unused.extend(slots().filter(is_tally));
        if !unused.is_empty() {
            notes.push(format!(
                "{} of the confidence columns stay 0 or only count up, and are ignored",
                unused.len()
            ));
        }
        for slot in unused {
            self.records[slot..].iter_mut().step_by(self.stride).for_each(|it| *it = f64::NAN);
            confidences[slot - columns.len()] = None;
        }
    }

    /// The number of points that have a position, and too low a confidence.
    pub fn hidden(&self) -> usize {
        let rated = self.stride - self.plan.points.columns.len();
        if rated == 0 {
            return 0;
        }
        let is_hidden = |record: &[f64], point| {
            self.is_hidden(record, point) && !record[point * self.plan.points.dims].is_nan()
        };
        self.records
            .par_chunks(self.stride)
            .map(|record| (0..rated).filter(|&it| is_hidden(record, it)).count())
            .sum()
    }

    /// Replaces the format's own least confidence.
    pub fn set_least(&mut self, least: f32) {
        self.plan.points.confidences.iter_mut().flatten().for_each(|(_, own)| *own = least);
    }

    pub fn has_confidences(&self) -> bool {
        self.plan.points.confidences.iter().any(Option::is_some)
    }

    pub fn read<T: Scalar>(&self, frames: Range<usize>) -> Result<Vec<T>> {
        let Points { dims, ref columns, .. } = self.plan.points;
        self.gather(frames, columns.len(), |record, values: &mut [T]| {
            values.iter_mut().zip(record).for_each(|(value, &own)| *value = T::of(own));
            for point in (0..self.stride - columns.len()).filter(|&it| self.is_hidden(record, it)) {
                values[point * dims..][..dims].fill(T::nan());
            }
        })
    }

    pub fn confidences(&self, frames: Range<usize>) -> Result<Vec<f32>> {
        self.gather(frames, self.per_row(), |record, values| {
            let own = &record[self.plan.points.columns.len()..];
            values.iter_mut().zip(own).for_each(|(value, &own)| *value = own as f32);
        })
    }

    /// `width` values for each identity in each of `frames`, which `take` gets from its record.
    fn gather<T: Scalar>(
        &self,
        frames: Range<usize>,
        width: usize,
        take: impl Fn(&[f64], &mut [T]) + Sync,
    ) -> Result<Vec<T>> {
        let count = self.index.names.len();
        let mut values = limits::zeros(frames.len() * count * width)?;
        let rows = &self.row_at[frames.start * count..frames.end * count];
        values.par_chunks_mut(width).zip(rows).for_each(|(values, row)| match row {
            Some(row) => take(self.record(*row as usize), values),
            None => values.fill(T::nan()),
        });
        Ok(values)
    }

    fn per_row(&self) -> usize {
        self.plan.points.confidences.len()
    }

    fn record(&self, row: usize) -> &[f64] {
        &self.records[row * self.stride..][..self.stride]
    }

    /// Whether the confidence of a point is too low for it to count as seen.
    fn is_hidden(&self, record: &[f64], point: usize) -> bool {
        self.plan.points.confidences[point].is_some_and(|(_, least)| {
            let confidence = record[self.plan.points.columns.len() + point] as f32;
            confidence == 0.0 || confidence < least
        })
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

    fn parse_row(&self, row: &Span, record: &mut [f64]) -> Result<()> {
        let (mut count, mut used) = (0, 0);
        let place = || self.text.place(row.start);
        record.fill(f64::NAN);
        for (column, cell) in self.grid().contents(row).enumerate() {
            if let Some(&Some(slot)) = self.slots.get(column) {
                let is_coordinate = slot < self.plan.points.columns.len();
                let flag = || text::flag(cell).filter(|_| !is_coordinate);
                record[slot] = self.number(cell).or_else(flag).ok_or_else(|| {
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
            true => cells::number(cell),
            false => text::parse(cell),
        }
    }
}

/// The rows from `first` to the end of their section that are no remarks, with a note on any after it.
fn section(
    text: &Text,
    grid: Grid<'_>,
    rows: &[Span],
    first: usize,
    notes: &mut Vec<String>,
) -> Vec<Span> {
    let rows = &rows[first..];
    let end = grid.sections(rows).next().unwrap_or(rows.len());
    if let Some(next) = rows.get(end) {
        let title = text::quoted(grid.cell(next, 0));
        notes.push(format!(
            "the rows from {title} on ({}) are not read, and a copy keeps them",
            text.place(next.start)
        ));
    }
    rows[..end].iter().filter(|row| !grid.is_remark(row)).cloned().collect()
}

/// `head`, and then what `append(item, text)` writes for each of `count` items, on all threads.
fn in_batches(head: Vec<u8>, count: usize, append: impl Fn(usize, &mut Vec<u8>) + Sync) -> Vec<u8> {
    const BATCH: usize = 256;
    let batches = (0..count).into_par_iter().fold_chunks(BATCH, Vec::new, |mut text, item| {
        append(item, &mut text);
        text
    });
    let mut pieces = vec![head];
    pieces.par_extend(batches);
    pieces.concat()
}

//! The readings of one clock column.

use rayon::prelude::*;

use super::cells::{self, is_word};
use super::columns::Clock;
use super::index::Rows;
use super::owners::Owners;
use crate::io::{Result, text};
use crate::linalg::statistics::median;

#[derive(Debug)]
pub(super) struct Stamps {
    pub column: usize,
    pub kind: Clock,
    pub values: Vec<f64>,
}

impl Stamps {
    /// `None` if the column is no clock after all. A frame that lacks its number is an error.
    pub fn read(rows: Rows<'_>, column: usize, kind: Clock) -> Result<Option<Self>> {
        let stamp =
            |cell| cells::number(cell).filter(|it| it.abs() < 1e30).map_or(f64::NAN, |it| it + 0.0);
        let mut values = rows.column(column, stamp);
        let lacking = values.iter().filter(|it| it.is_nan()).count();
        let first = || rows.grid.cell(&rows.spans[0], column);
        match (kind, values.iter().position(|it| it.is_nan())) {
            (_, None) => {}
            (Clock::Frame, Some(row)) if lacking < values.len() => {
                let (cell, place) = (
                    rows.grid.cell(&rows.spans[row], column),
                    rows.text.place(rows.spans[row].start),
                );
                return Err(text::not_a_number(cell).about("the frame's number").at(place));
            }
            (Clock::Time { .. }, _) if 4 * lacking < values.len() => bridge(&mut values),
            (Clock::Time { .. }, _) if is_word(first()) && first()[0].is_ascii_digit() => {
                return Ok(Some(Self {
                    column,
                    kind: Clock::Date,
                    values: ranks_of_text(rows, column),
                }));
            }
            _ => return Ok(None),
        }
        Ok(Some(Self { column, kind, values }))
    }

    pub fn is_time(&self) -> bool {
        matches!(self.kind, Clock::Time { .. })
    }

    /// Whether it numbers the frames.
    pub fn is_number(&self) -> bool {
        matches!(self.kind, Clock::Frame | Clock::Counter)
            && self.values.iter().all(|it| it.fract() == 0.0)
    }

    /// The steps from row to row that do not rise.
    pub fn stalls(&self) -> usize {
        self.values.array_windows().filter(|[from, to]| to <= from).count()
    }

    /// Whether it gives each of the `owners` one row in a frame at most. Only frame numbers are
    /// trusted so far as to put the rows of a wide table in another order.
    pub fn orders(&self, owners: &Owners) -> bool {
        match (self.stalls(), self.kind) {
            // An index counts the rows of a long table, and not its frames.
            (0, kind) => kind != Clock::Counter || !owners.are_several(),
            (_, kind) => {
                (kind == Clock::Frame || owners.are_several())
                    && owners.repeats(&self.values).is_empty()
            }
        }
    }

    /// Whether it rises from frame to frame, but for so many `cuts` and for rounding.
    pub fn is_steady(&self, cuts: usize) -> bool {
        let (falls, steps) = (
            self.values.array_windows().filter(|[from, to]| to < from).count(),
            self.values.len() - 1,
        );
        falls <= cuts + steps / 100 && 4 * self.stalls() <= 3 * steps
    }

    /// Gives the rows of one frame one time, where each of the `owners` is stamped as it comes in.
    pub fn snap(&mut self, owners: &Owners) {
        let mut rows = Vec::from_iter(0..self.values.len());
        rows.par_sort_by(|&a, &b| self.values[a].total_cmp(&self.values[b]));
        let mut latest = vec![f64::NAN; owners.names.len()];
        let steps = rows.iter().map(|&row| {
            self.values[row] - std::mem::replace(&mut latest[owners.of_rows[row]], self.values[row])
        });
        let Some(step) = median(steps.filter(|it| *it > 0.0)) else { return };
        let mut start = f64::NEG_INFINITY;
        latest.fill(f64::NAN);
        for row in rows {
            let latest = &mut latest[owners.of_rows[row]];
            if *latest == start || self.values[row] - start > 0.75 * step {
                start = self.values[row];
            }
            (self.values[row], *latest) = (start, start);
        }
    }

    /// The different readings in order, and the rank of each row's among those.
    pub fn ranks(&self) -> (Vec<f64>, Vec<usize>) {
        if self.stalls() == 0 {
            return (self.values.clone(), (0..self.values.len()).collect());
        }
        let mut distinct = self.values.clone();
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let ranks =
            self.values.par_iter().map(|own| distinct.partition_point(|it| it < own)).collect();
        (distinct, ranks)
    }
}

/// Puts a straight line through each NaN, from the nearest two numbers. There are two at least.
fn bridge(values: &mut [f64]) {
    let known = Vec::from_iter((0..values.len()).filter(|&row| !values[row].is_nan()));
    for row in 0..values.len() {
        let next = known.partition_point(|&it| it < row).clamp(1, known.len() - 1);
        let (from, to) = (known[next - 1], known[next]);
        if values[row].is_nan() {
            values[row] = values[from]
                + (values[to] - values[from]) * (row as f64 - from as f64) / (to - from) as f64;
        }
    }
}

/// Dates and times of day sort as their text does.
fn ranks_of_text(rows: Rows<'_>, column: usize) -> Vec<f64> {
    let cells = rows.column(column, |cell| cell);
    let mut distinct = cells.clone();
    distinct.sort_unstable();
    distinct.dedup();
    cells.iter().map(|cell| distinct.partition_point(|it| it < cell) as f64).collect()
}

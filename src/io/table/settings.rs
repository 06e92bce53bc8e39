//! What the rows above a table state: its rate, its units and its numbers of frames and markers.

use super::cells::{self, Grid, Span, is_word};
use super::names::is_key;
use crate::io::description::valid_rate;
use crate::io::units;

/// Keys, the most trusted first.
const RATES: &[&str] = &[
    "exportframerate",
    "datarate",
    "frequency",
    "framerate",
    "samplerate",
    "samplingrate",
    "samplingfrequency",
    "rate",
    "fps",
    "captureframerate",
];
const UNITS: &[&str] = &["lengthunits", "units", "unit", "measureunit"];
const FRAMES: &[&str] = &["numframes", "noofframes", "totalexportedframes", "frames"];
const MARKERS: &[&str] = &["nummarkers"];
const NAMES: &[&str] = &["markernames"];

#[derive(Clone, Copy)]
pub(super) struct Settings<'a> {
    pub grid: Grid<'a>,
    pub rows: &'a [Span],
}

impl<'a> Settings<'a> {
    pub fn rate(self) -> Option<f64> {
        let number = |cell: &[u8]| {
            let digits = cell.strip_suffix(b"Hz").unwrap_or(cell).trim_ascii();
            cells::number(digits).and_then(valid_rate)
        };
        // Vicon puts it alone under the title of the section.
        let lone = |row: &Span| {
            <[_; 1]>::try_from(Vec::from_iter(
                self.grid.entries(row).filter(|it| it != b"Hz").take(2),
            ))
            .ok()
        };
        let under_title = |[title, row]: &[Span; 2]| {
            number(lone(title).filter(|[it]| is_word(it)).and(lone(row))?[0])
        };
        let stated = self.values(RATES).find_map(|span| number(self.grid.content(span)));
        stated.or_else(|| self.rows.array_windows().rev().take(2).find_map(under_title))
    }

    pub fn units(self) -> Option<String> {
        let mut values = self.values(UNITS).map(|span| self.grid.content(span));
        values.find(|value| is_word(value)).map(units::spelled)
    }

    /// The number of frames, and the place of its text.
    pub fn frames(self) -> Option<(usize, Span)> {
        self.count(FRAMES)
    }

    pub fn markers(self) -> Option<usize> {
        self.count(MARKERS).map(|(count, _)| count)
    }

    /// The names of the markers, where they are listed and do not stand over their columns.
    pub fn names(self) -> Option<Vec<&'a [u8]>> {
        let row = self.rows.iter().find(|row| is_key(self.grid.cell(row, 0), NAMES))?;
        Some(self.grid.entries(row).skip(1).collect())
    }

    /// Whether `row` is made of settings, and so names no columns.
    pub fn are_in(grid: Grid<'_>, row: &Span) -> bool {
        let has_names = is_key(grid.cell(row, 0), NAMES);
        has_names || grid.contents(row).take(32).any(|cell| is_key(cell, RATES))
    }

    fn count(self, keys: &'static [&str]) -> Option<(usize, Span)> {
        self.values(keys).find_map(|span| {
            let count = cells::number(self.grid.content(span.clone())).filter(|&it| it >= 0.0)?;
            Some((count as usize, span))
        })
    }

    fn values(self, keys: &'static [&str]) -> impl Iterator<Item = Span> {
        let places = move |key: &'static &str| {
            (0..self.rows.len()).rev().filter_map(move |row| self.value(row, key))
        };
        keys.iter().flat_map(places)
    }

    /// The value of `key` in one row: after a colon, in the next cell, or below it in a row of keys.
    fn value(self, row: usize, key: &str) -> Option<Span> {
        const MAX_CELLS: usize = 64;
        let text = |span: &Span| self.grid.content(span.clone());
        let split = |row: &Span| {
            // Some writers split these rows by spaces, whatever the others use.
            let is_delimited = self.grid.bytes[row.clone()].contains(&self.grid.delimiter);
            let grid = if is_delimited { self.grid } else { Grid { delimiter: b' ', ..self.grid } };
            let mut cells = Vec::from_iter(grid.cells(row).take(MAX_CELLS));
            cells.truncate(
                cells.iter().rposition(|it| !text(it).is_empty()).map_or(0, |last| last + 1),
            );
            cells
        };
        let own = split(&self.rows[row]);
        let inline = |cell: &Span| {
            let sign = cell.start
                + self.grid.bytes[cell.clone()].iter().position(|it| b":=".contains(it))?;
            let value = sign + 1..cell.end;
            (is_key(&self.grid.bytes[cell.start..sign], &[key]) && !text(&value).is_empty())
                .then_some(value)
        };
        let Some(place) = own.iter().position(|cell| is_key(text(cell), &[key])) else {
            return own.iter().chain([&self.rows[row]]).find_map(inline);
        };
        if own.len() > 3 && own.iter().all(|cell| text(cell).is_empty() || is_word(text(cell))) {
            let mut below = split(self.rows.get(row + 1)?);
            if below.len() > own.len() {
                below.retain(|cell| !text(cell).is_empty());
            }
            return below.get(place).cloned();
        }
        let after = own[place + 1..].iter().find(|cell| !text(cell).is_empty()).cloned();
        after.or_else(|| inline(&self.rows[row]))
    }
}

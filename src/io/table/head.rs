//! Finds the rows that hold the points, among a file's titles, settings and other sections.

use std::cmp::Reverse;
use std::ops::Range;

use super::cells::{self, Grid, MARKS, Span, is_word};
use super::columns::{Clock, Header, Keys, Points};
use super::names::is_key;
use super::settings::Settings;
use crate::io::error::fault;
use crate::io::text::{Text, quoted};
use crate::io::{Label, Result};

/// The rows of a section among which its table must begin.
pub(super) const MAX_PREAMBLE: usize = 100;
const MAX_SECTIONS: usize = 128;
/// After this many rows of numbers, no header is to come.
const MAX_NUMERIC: usize = 4;
/// The most header rows on either side of the axes.
const MAX_TITLES: usize = 6;
/// The title of the section that is wanted, whatever the others hold.
const WANTED: &[&str] = &["trajectories"];

pub(super) struct Head {
    pub delimiter: u8,
    /// The first row of the header, and that of the data.
    pub rows: Range<usize>,
    pub width: usize,
    pub points: Points,
    pub keys: Keys,
}

impl Head {
    pub fn find(
        text: &Text,
        rows: &[Span],
        all_points: bool,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let grids = [MARKS[0], MARKS[1], MARKS[2], b' ']
            .map(|delimiter| Grid { bytes: &text.bytes, delimiter });
        // A title may look like the header of one point, so the widest wins.
        let heads = grids.into_iter().flat_map(|grid| {
            let is_wanted = move |head: &Self| {
                let titles = &rows[head.rows.start.saturating_sub(2)..head.rows.start];
                titles.iter().any(|row| is_key(grid.cell(row, 0), WANTED))
            };
            let heads =
                candidates(grid, rows).filter_map(move |row| Self::at(grid, rows, row, all_points));
            heads.map(move |head| (Reverse((is_wanted(&head), head.points.columns.len())), head))
        });
        if let Some((_, head)) = heads.min_by_key(|&(rank, _)| rank) {
            return match head.points.left_out.first().filter(|_| head.points.columns.is_empty()) {
                None => Ok(head),
                Some(other) => Err(fault!(
                    Unsupported,
                    "no columns hold positions; those of {} are for all points only (--all-points)",
                    quoted(other.as_bytes())
                )
                .at(text.place(rows[head.rows.start].start))),
            };
        }
        let first_numbers = |grid| {
            let is_data = |row: &Span| is_numeric(grid, row) && !Settings::are_in(grid, row);
            Some((grid, rows.iter().take(MAX_PREAMBLE).position(is_data)?))
        };
        let (grid, first) = grids.into_iter().find_map(first_numbers).ok_or_else(|| {
            fault!(Unsupported, "there are no columns like toe_x, toe_y, and no rows of numbers")
        })?;
        Self::bare(text, grid, rows, first, notes)
    }

    /// The head whose axes are named in row `axes`, if they are.
    fn at(grid: Grid<'_>, rows: &[Span], axes: usize, all_points: bool) -> Option<Self> {
        let cells = |row: &Span| Vec::from_iter(grid.contents(row));
        let mut names = cells(&rows[axes]);
        // NumPy makes a comment of the header, and R gives the column of row names none.
        if grid.delimiter == b' ' && names.first() == Some(&&b"#"[..]) {
            names.remove(0);
        }
        if rows.get(axes + 1).is_some_and(|row| {
            grid.bytes[row.start] == b'"' && grid.entries(row).count() == names.len() + 1
        }) {
            names.insert(0, b"");
        }
        let mut header = Header { rows: vec![names], axes: 0 };
        let (width, mut points) = (header.rows[0].len(), header.points(all_points)?);
        if points.dims == 1 && (width == 1 || grid.delimiter == b' ') {
            return None;
        }
        // A row of names reaches the last point, and has more than a title in its first cell.
        let last = points.columns.iter().step_by(points.dims.max(1)).max().copied().unwrap_or(0);
        let is_above = |row: &&Span| {
            let count = grid.cells(row).count();
            count > last.max(2)
                && (grid.contents(row).skip(1).any(|cell| !cell.is_empty()) || count == 3)
                && !Settings::are_in(grid, row)
        };
        let is_below = |row: &&Span| {
            let is_text = |cell: &[u8]| cell == b"-" || is_word(cell) && !cell.starts_with(b"#");
            !grid.is_bare(row) && grid.entries(row).all(is_text)
        };
        let start = axes - rows[..axes].iter().rev().take(MAX_TITLES).take_while(is_above).count();
        let end = axes + 1 + rows[axes + 1..].iter().take(MAX_TITLES).take_while(is_below).count();
        if end - start > 1 {
            header.rows.splice(..0, rows[start..axes].iter().map(cells));
            header.rows.extend(rows[axes + 1..end].iter().map(cells));
            header.axes = axes - start;
            points = header.points(all_points)?;
        }
        let keys = header.keys(&points);
        Some(Self { delimiter: grid.delimiter, rows: start..end, width, points, keys })
    }

    /// The head of a file whose numbers start in row `first`, with no names over them.
    fn bare(
        text: &Text,
        grid: Grid<'_>,
        rows: &[Span],
        first: usize,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let names = Settings { grid, rows: &rows[..first] }.names();
        for row in rows[..first].iter().filter(|row| names.is_none() && !grid.is_remark(row)) {
            if let (Some(word), 3..) =
                (grid.entries(row).find(|it| is_word(it)), grid.entries(row).count())
            {
                let error =
                    fault!(Malformed, "{} is neither a number nor a name like toe_x", quoted(word));
                return Err(error.at(text.place(row.start)));
            }
        }
        let cells = Vec::from_iter(grid.contents(&rows[first]));
        let column = |column: usize| {
            let cells = rows[first..].iter().take(MAX_PREAMBLE).map(|row| grid.cell(row, column));
            Vec::from_iter(cells.map_while(cells::number).filter(|it| !it.is_nan()))
        };
        // A row may end in a delimiter.
        let is_spare =
            cells.last().is_some_and(|it| it.is_empty()) && column(cells.len() - 1).is_empty();
        let has_counter = counts_up(&column(0));
        let counters = |width: usize| match &names {
            Some(names) => width.checked_sub(3 * names.len()).filter(|&count| count <= 2),
            None => Some(width % 3).filter(|&count| width > count && (count == 0 || has_counter)),
        };
        let widths = [cells.len(), cells.len() - usize::from(is_spare)];
        // Only a point that is never seen would leave the column before it empty too.
        let is_sure = is_spare && !column(cells.len() - 2).is_empty();
        let fitting = widths
            .into_iter()
            .skip(is_sure.into())
            .filter_map(|width| Some((width, counters(width)?)));
        let Some((width, counters)) = fitting.min_by_key(|&(_, counters)| counters) else {
            let error =
                fault!(Unsupported, "{} columns are not triples; name them like toe_x", widths[1]);
            return Err(error.at(text.place(rows[first].start)));
        };
        let is_whole = |values: &[f64]| values.iter().all(|it| it.fract() == 0.0);
        // Whole numbers before fractions are no coordinate.
        let is_count = |values: &[f64]| {
            values.len() > 4 && is_whole(values) && values.iter().any(|&it| it != values[0])
        };
        if counters == 0
            && names.is_none()
            && is_count(&column(0))
            && (width - 2..width).all(|it| !is_whole(&column(it)))
        {
            let error = fault!(
                Unsupported,
                "the first column counts something, and the others are not triples; name them like frame, track, x, y, z"
            );
            return Err(error.at(text.place(rows[first].start)));
        }
        let mut keys = Keys::default();
        for (place, values) in (0..counters).map(column).enumerate() {
            match is_whole(&values) {
                true if place == 0 => keys.clocks.push((place, Clock::Counter)),
                true => keys.identities.named.push(place),
                false => keys.clocks.push((place, Clock::Time { per_second: None })),
            }
        }
        // pandas numbers the columns that have no names.
        let is_number = |(column, cell): (usize, &&[u8])| *cell == column.to_string().as_bytes();
        let start = if width > 3 && cells[..width].iter().enumerate().all(is_number) {
            first + 1
        } else if rows[..first].iter().all(|row| grid.is_bare(row)) {
            0
        } else {
            first
        };
        if names.is_none() {
            let after = ["", " after the first", " after the first two"][counters];
            notes.push(format!("no column is named, so every three{after} are taken as x, y, z"));
        }
        let labels = names.into_iter().flatten().map(Label::from_cell).collect();
        let points =
            Points { labels, dims: 3, columns: (counters..width).collect(), ..Points::default() };
        Ok(Self { delimiter: grid.delimiter, rows: start..start, width, points, keys })
    }
}

/// The rows that could name axes: those at the top of each section.
fn candidates(grid: Grid<'_>, rows: &[Span]) -> impl Iterator<Item = usize> {
    let starts = Vec::from_iter([0].into_iter().chain(grid.sections(rows).take(MAX_SECTIONS)));
    let ends = Vec::from_iter(starts[1..].iter().copied().chain([rows.len()]));
    starts.into_iter().zip(ends).flat_map(move |(start, end)| {
        let mut numeric = 0;
        let kinds =
            (start..end).take(MAX_PREAMBLE).map(move |row| (row, is_numeric(grid, &rows[row])));
        let top = kinds.take_while(move |&(_, is_numeric)| {
            numeric += usize::from(is_numeric);
            numeric <= MAX_NUMERIC
        });
        // Under the wrong delimiter, a row of numbers is one long word.
        let is_split = move |row: usize| grid.cells(&rows[row]).nth(1).is_some();
        top.filter(move |&(row, is_numeric)| !is_numeric && is_split(row)).map(|(row, _)| row)
    })
}

/// Whether most of the row's entries, and more than one, are numbers.
fn is_numeric(grid: Grid<'_>, row: &Span) -> bool {
    let numbers = grid.entries(row).filter_map(cells::number).count();
    numbers > 1 && 2 * numbers > grid.entries(row).count()
}

/// Whether `values` never fall, and rise by about the same step most times that they rise.
fn counts_up(values: &[f64]) -> bool {
    let steps =
        Vec::from_iter(values.array_windows().map(|[from, to]| to - from).filter(|&it| it != 0.0));
    let shortest = steps.iter().copied().fold(f64::INFINITY, f64::min);
    let even = steps.iter().filter(|&&step| step <= 1.3 * shortest).count();
    shortest > 0.0 && 4 * even > 3 * steps.len()
}

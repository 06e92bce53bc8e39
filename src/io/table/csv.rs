//! CSV: columns such as `toe_x`, `toe_y`, `toe_z` among any others, or bare triples of numbers.

use std::path::Path;

use super::cells::{Grid, Span};
use super::columns::{self, FORMULA, Points};
use super::{Plan, Table, lenient_number};
use crate::io::description::valid_rate;
use crate::io::error::fault;
use crate::io::text::{Text, is_any_of, quoted};
use crate::io::{Description, Label, Result};

/// In order of trust: a comma may be a decimal mark, and a space may be padding.
const DELIMITERS: [u8; 4] = *b";\t, ";
/// The most rows that may stand above the header.
const MAX_PREAMBLE: usize = 100;
const FRAME: [&str; 5] = ["frame", "frame#", "frames", "frame_number", "fnum"];
const TIME: [&str; 3] = ["time", "time_s", "seconds"];

/// The row that names the columns, or else the first row of numbers.
struct Head {
    delimiter: u8,
    row: usize,
    points: Option<Points>,
}

pub fn open(path: &Path, notes: &mut Vec<String>) -> Result<(Table, Description)> {
    let text = Text::read(path)?;
    let Head { delimiter, row, points } = find_head(&text)?;
    let grid = Grid { bytes: &text.bytes, delimiter };
    let mut rows: Vec<_> = grid.rows().collect();
    let names: Vec<_> = grid.contents(&rows[row]).collect();
    let column_of = |known| names.iter().position(|it| is_any_of(columns::split_unit(it).0, known));
    let in_seconds =
        |&column: &usize| columns::split_unit(names[column]).1.is_none_or(|it| it == b"s");
    let (frame, time) = (column_of(&FRAME), column_of(&TIME).filter(in_seconds));

    let skipped = row + usize::from(points.is_some());
    let (width, mut points) = match points {
        Some(points) => (names.len(), points),
        None => bare_triples(&text, grid, &rows, row)?,
    };
    rows.drain(..skipped);
    rows.retain(|row| !is_remark(&text.bytes[row.clone()]));
    if let Some(units) = rows.first().and_then(|row| units_in(grid, row, &points.columns)) {
        points.units = Some(Label::from(units).to_string());
        rows.remove(0);
    }
    drop_bare_rows(grid, &mut rows, frame.or(time).is_some(), notes);
    notes.extend(
        points.incomplete.iter().map(|it| format!("{it} lacks a coordinate and is left as it is")),
    );

    let Points { labels, dims, columns, units, .. } = points;
    let plan = Plan { delimiter, rows, dims, columns, width: Some(width), blank: "NaN" };
    let (table, description) = Table::parse(text, plan)?;
    if let (Some(column), 1) = (frame.or(time), description.shape.points) {
        check_wide(&table, column)?;
    }
    let first_frame = frame.and_then(|column| table.first_frame(column, notes));
    let rate = time.and_then(|column| rate(&table, column));
    Ok((table, Description { labels, units, first_frame, rate, ..description }))
}

fn find_head(text: &Text) -> Result<Head> {
    let search = |delimiter| {
        let (grid, mut above) = (Grid { bytes: &text.bytes, delimiter }, Vec::new());
        let mut rows = grid.rows().take(MAX_PREAMBLE).enumerate();
        rows.find_map(|(row, span)| {
            let cells: Vec<_> = grid.contents(&span).collect();
            let points = columns::find(&cells, &above).filter(|it| {
                // A title may end in `_x` too.
                it.dims > 1 || cells.len() > 1 && delimiter != b' '
            });
            let numbers = cells.len() > 1 && cells.iter().all(|it| lenient_number(it).is_some());
            let found = points.is_some() || numbers && !grid.is_bare(&span);
            above = cells;
            found.then_some(Head { delimiter, row, points })
        })
    };
    let heads = DELIMITERS.into_iter().filter_map(search);
    heads.min_by_key(|head| head.points.is_none()).ok_or_else(|| {
        fault!(
            Unsupported,
            "there are neither columns like toe_x, toe_y, toe_z nor rows of numbers"
        )
    })
}

/// The width and points of a file whose numbers start, without a header, in row `first`.
fn bare_triples(
    text: &Text,
    grid: Grid<'_>,
    rows: &[Span],
    first: usize,
) -> Result<(usize, Points)> {
    for row in rows[..first].iter().filter(|row| !is_remark(&text.bytes[(*row).clone()])) {
        let cells: Vec<_> = grid.contents(row).filter(|cell| !cell.is_empty()).collect();
        let word = cells.iter().find(|cell| lenient_number(cell).is_none());
        if let (Some(word), 3..) = (word, cells.len()) {
            let word = quoted(word);
            return Err(fault!(Malformed, "{word} is neither a number nor a name like toe_x")
                .at(text.place(row.start)));
        }
    }
    let cells: Vec<_> = grid.contents(&rows[first]).collect();
    let spare = cells.len() % 3 == 1 && cells.last().is_some_and(|cell| cell.is_empty());
    let width = cells.len() - usize::from(spare);
    if !width.is_multiple_of(3) {
        return Err(fault!(
            Unsupported,
            "{width} columns are not x, y, z triples; add a header with names like toe_x"
        )
        .at(text.place(rows[first].start)));
    }
    Ok((width, Points { dims: 3, columns: (0..width).collect(), ..Points::default() }))
}

/// A comment, or the fence of a table that was copied from Markdown.
fn is_remark(row: &[u8]) -> bool {
    row.starts_with(b"# ") || row.starts_with(b"```")
}

/// The word that stands in every coordinate's column, if there is one.
fn units_in<'a>(grid: Grid<'a>, row: &Span, columns: &[usize]) -> Option<&'a [u8]> {
    let cells: Vec<_> = grid.contents(row).collect();
    let first = *cells.get(columns[0])?;
    let alike = columns.iter().all(|&column| cells.get(column) == Some(&first));
    let units = columns::split_unit(first).1.unwrap_or(first);
    (alike && lenient_number(first).is_none() && !first.starts_with(b"#")).then_some(units)
}

/// A row of bare delimiters is an empty frame only in a table whose rows are not `numbered`, and
/// not at its end, where spreadsheets leave them.
fn drop_bare_rows(grid: Grid<'_>, rows: &mut Vec<Span>, numbered: bool, notes: &mut Vec<String>) {
    if numbered {
        return rows.retain(|row| !grid.is_bare(row));
    }
    let bare = rows.iter().rev().take_while(|row| grid.is_bare(row)).count();
    if bare > 0 {
        rows.truncate(rows.len() - bare);
        notes.push(format!("the {bare} empty rows at the end are not taken as frames"));
    }
}

/// Refuses a table with a row for each point of each frame, which would read as one wild point.
fn check_wide(table: &Table, clock: usize) -> Result<()> {
    let mut steps = (1..table.plan.rows.len())
        .map(|row| (row, table.cell(row - 1, clock), table.cell(row, clock)));
    match steps.find(|(_, before, now)| now.is_some() && now <= before) {
        Some((row, ..)) => Err(fault!(
            Unsupported,
            "the frame does not advance; each frame needs one row, with columns for every point"
        )
        .at(table.text.place(table.plan.rows[row].start))),
        None => Ok(()),
    }
}

/// The rate that a column of seconds implies, to the five digits that rounded times support.
fn rate(table: &Table, time: usize) -> Option<f64> {
    let last = table.plan.rows.len() - 1;
    let rate = valid_rate(last as f64 / (table.cell(last, time)? - table.cell(0, time)?))?;
    valid_rate(format!("{rate:.4e}").parse().ok()?)
}

pub fn create(description: &Description, values: &[f64]) -> Vec<u8> {
    let Description { shape, rate, first_frame, .. } = *description;
    let mut header = if rate.is_some() { b"frame,time".to_vec() } else { b"frame".to_vec() };
    for label in (0..shape.points).map(|point| description.label(point)) {
        let name = label.as_bytes();
        let quote = name.iter().any(|byte| b",;\"\t\r\n".contains(byte)).then_some(b'"');
        let guard = name.trim_ascii_start().first().is_none_or(|first| FORMULA.contains(first));
        for &axis in &b"xyz"[..shape.dims] {
            header.extend([b','].into_iter().chain(quote).chain(guard.then_some(b'\'')));
            name.iter().for_each(|&it| header.extend(&[it; 2][..1 + usize::from(it == b'"')]));
            header.extend([b'_', axis].into_iter().chain(quote));
        }
    }
    header.push(b'\n');
    super::create(header, b',', first_frame.unwrap_or(0), rate, description, values)
}

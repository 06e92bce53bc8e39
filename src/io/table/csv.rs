//! CSV: columns such as `toe_x`, `toe_y`, `toe_z` among any others, or bare triples of numbers.

use std::path::Path;

use super::cells::{Grid, Span};
use super::columns::{FORMULA, Points, split_unit};
use super::head::Head;
use super::{Plan, Table, is_remark, lenient_number};
use crate::io::description::valid_rate;
use crate::io::error::fault;
use crate::io::text::{Text, is_any_of};
use crate::io::{Description, Label, Result};

const FRAME: [&str; 5] = ["frame", "frame#", "frames", "frame_number", "fnum"];
const TIME: [&str; 3] = ["time", "time_s", "seconds"];

pub fn open(path: &Path, notes: &mut Vec<String>) -> Result<(Table, Description)> {
    let text = Text::read(path)?;
    let Head { delimiter, names, height, width, mut points } = Head::find(&text, notes)?;
    let column_of = |known| names.iter().position(|it| is_any_of(split_unit(it).0, known));
    let in_seconds = |&column: &usize| split_unit(&names[column]).1.is_none_or(|it| it == b"s");
    let (frame, time) = (column_of(&FRAME), column_of(&TIME).filter(in_seconds));

    let grid = Grid { bytes: &text.bytes, delimiter };
    let mut rows: Vec<_> = grid.rows().skip(height).filter(|row| !is_remark(grid, row)).collect();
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

/// The word that stands in every coordinate's column, if there is one.
fn units_in<'a>(grid: Grid<'a>, row: &Span, columns: &[usize]) -> Option<&'a [u8]> {
    let cells: Vec<_> = grid.contents(row).collect();
    let first = *cells.get(columns[0])?;
    let alike = columns.iter().all(|&column| cells.get(column) == Some(&first));
    let units = split_unit(first).1.unwrap_or(first);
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

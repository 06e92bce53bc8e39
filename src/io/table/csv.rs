//! Any table but TRC: columns such as `toe_x`, `toe_y`, `toe_z` among others, or bare triples.

use std::path::Path;

use super::cells::{self, Grid, Span};
use super::create::{self, Style};
use super::head::{Head, MAX_PREAMBLE};
use super::settings::Settings;
use super::{Plan, Table, section};
use crate::io::text::{Text, is_any_of, quoted};
use crate::io::{Description, Label, Result};

pub fn open(
    path: &Path,
    all_points: bool,
    notes: &mut Vec<String>,
) -> Result<(Table, Description)> {
    let text = Text::read(path)?;
    let all = Vec::from_iter(cells::rows(&text.bytes));
    let Head { delimiter, rows: header, width, mut points, keys } =
        Head::find(&text, &all, all_points, notes)?;
    let grid = Grid { bytes: &text.bytes, delimiter };
    let settings =
        Settings { grid, rows: &all[header.start.saturating_sub(MAX_PREAMBLE)..header.start] };
    points.units = points.units.or_else(|| settings.units());
    if !points.left_out.is_empty() {
        const NAMED: usize = 8;
        let names =
            Vec::from_iter(points.left_out.iter().take(NAMED).map(|it| quoted(it.as_bytes())))
                .join(", ");
        let more = if points.left_out.len() > NAMED { " and more" } else { "" };
        notes.push(format!("{names}{more}: not taken for positions like the rest, and left as they are (see --all-points)"));
    }

    let mut rows = section(&text, grid, &all, header.end, notes);
    drop_bare_rows(grid, &mut rows, !keys.clocks.is_empty(), notes);
    keys.identities
        .sure
        .iter()
        .for_each(|&column| drop_unowned_rows(grid, &mut rows, column, notes));
    let (rate, count) = (settings.rate(), settings.frames().map(|(_, span)| span));
    let plan =
        Plan { delimiter, rows, points, keys, width: Some(width), blank: "NaN", rate, count };
    Table::parse(text, plan, notes)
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

/// Trackers list what they detected and could not link, with no identity in `column`.
fn drop_unowned_rows(grid: Grid<'_>, rows: &mut Vec<Span>, column: usize, notes: &mut Vec<String>) {
    let is_unowned =
        |row: &Span| is_any_of(grid.cell(row, column), &["", "none", "nan", "na", "total"]);
    let unowned = rows.iter().filter(|row| is_unowned(row)).count();
    if 0 < unowned && unowned < rows.len() {
        rows.retain(|row| !is_unowned(row));
        notes.push(format!(
            "{unowned} of the rows belong to no track; they are not read, and a copy keeps them"
        ));
    }
}

pub fn create(description: &Description, delimiter: u8, values: &[f64]) -> Vec<u8> {
    let mut names = vec![b"frame".to_vec()];
    if description.time(0).is_some() {
        // A bare `time` in steps of 1 or more is not taken for seconds.
        let is_slow = description.rate.is_none_or(|rate| rate <= 1.0);
        names.push(if is_slow { "time_s" } else { "time" }.into());
    }
    let parts = match (&description.quantity, description.shape.dims) {
        (Some(quantity), 1) => vec![quantity.as_str()],
        (_, dims) => ["x", "y", "z"][..dims].to_vec(),
    };
    for label in (0..description.shape.points).map(|point| description.label(point)) {
        let name =
            |part: &&str| Label::from([label.as_bytes(), b"_", part.as_bytes()].concat()).to_cell();
        names.extend(parts.iter().map(name));
    }
    let header = [names.join(&delimiter), vec![b'\n']].concat();
    create::rows(header, Style { delimiter, first: 0, pads: false }, description, values)
}

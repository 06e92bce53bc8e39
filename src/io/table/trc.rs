//! TRC: rows of keys and values, marker names and axis names, then a frame's number, its time and
//! three columns for each marker.

use std::path::Path;

use super::cells::{Grid, Span};
use super::{Plan, Table, is_remark, lenient_number};
use crate::io::description::valid_rate;
use crate::io::error::fault;
use crate::io::text::{Text, is_any_of, not_a_number};
use crate::io::{Description, Label, Result};

/// The columns of the frame's number and time.
const LEADING: usize = 2;

pub fn open(path: &Path, notes: &mut Vec<String>) -> Result<(Table, Description)> {
    let text = Text::read(path)?;
    let end = || text.place(text.bytes.len());
    let (names_start, delimiter) = find_names(&text).ok_or_else(|| {
        fault!(Malformed, "no line starts with \"Frame#\", as in a TRC file").at(end())
    })?;
    let grid = Grid { bytes: &text.bytes, delimiter };
    let (head, mut rows): (Vec<_>, Vec<_>) = grid
        .rows()
        .filter(|row| !grid.is_bare(row) && !is_remark(grid, row))
        .partition(|row| row.start <= names_start);
    let names = head.last().into_iter().flat_map(|row| grid.contents(row).skip(LEADING));
    let labels: Vec<_> = names.filter(|name| !name.is_empty()).map(Label::from).collect();
    let is_axes = |row: &Span| {
        grid.contents(row).find(|it| !it.is_empty()).is_some_and(|it| matches!(it[0], b'X' | b'x'))
    };
    if rows.first().is_some_and(is_axes) {
        rows.remove(0);
    }
    // Some writers keep the header's tabs but align the numbers with spaces.
    let spaced = rows.iter().all(|row| !text.bytes[row.clone()].contains(&delimiter));
    let delimiter = if spaced { b' ' } else { delimiter };
    let data = Grid { delimiter, ..grid };
    // Rows may be short, so a line of words would otherwise pass as an empty frame.
    for row in &rows {
        if let Some(word) = data.contents(row).next().filter(|it| lenient_number(it).is_none()) {
            return Err(not_a_number(word).about("the frame's number").at(text.place(row.start)));
        }
    }

    let number = |key| setting(grid, &head, key).and_then(lenient_number).filter(|it| !it.is_nan());
    if let Some(markers) = number("NumMarkers").filter(|&count| count != labels.len() as f64) {
        let error = fault!(Malformed, "NumMarkers is {markers}, but {} are named", labels.len());
        return Err(error.at(text.place(names_start)));
    }
    match (number("NumFrames"), rows.len()) {
        (Some(frames), found) if frames > found as f64 => {
            return Err(
                fault!(Truncated, "the file ends after {found} of {frames} frames").at(end())
            );
        }
        (Some(frames), found) if frames < found as f64 => {
            notes.push(format!("NumFrames is {frames}, but all {found} rows are read"));
        }
        _ => {}
    }
    let columns = LEADING..LEADING + 3 * labels.len();
    if text.ends_abruptly() && is_cut(data, &rows, columns.end) {
        return Err(fault!(Truncated, "the file ends in the middle of a row").at(end()));
    }
    let rate = number("DataRate").and_then(valid_rate);
    let units = setting(grid, &head, "Units").filter(|it| !it.is_empty());
    let units = units.map(|units| Label::from(units).to_string());

    let blank = if delimiter == b' ' { "NaN" } else { "" };
    let plan = Plan { delimiter, rows, dims: 3, columns: columns.collect(), width: None, blank };
    let (table, description) = Table::parse(text, plan)?;
    let first_frame = table.first_frame(0, notes);
    Ok((table, Description { labels, rate, units, first_frame, ..description }))
}

/// The start of the line of marker names, and the delimiter that it uses.
fn find_names(text: &Text) -> Option<(usize, u8)> {
    text.lines().find_map(|span| {
        let line = &text.bytes[span.clone()];
        let word = line.trim_ascii_start();
        let word = word.strip_prefix(b"\"").unwrap_or(word).get(..6)?;
        let delimiter = || b"\t;, ".iter().find(|delimiter| line.contains(delimiter));
        Some((span.start, *is_any_of(word, &["Frame#"]).then(delimiter)??))
    })
}

/// The value below `key` in the header, whose rows may be split by spaces whatever the others use.
fn setting<'a>(grid: Grid<'a>, head: &[Span], key: &str) -> Option<&'a [u8]> {
    let split = |row: &Span| {
        let delimited = grid.bytes[row.clone()].contains(&grid.delimiter);
        if delimited { grid } else { Grid { delimiter: b' ', ..grid } }.contents(row)
    };
    head.windows(2).find_map(|pair| {
        split(&pair[1]).nth(split(&pair[0]).position(|name| is_any_of(name, &[key]))?)
    })
}

/// Whether the last row is short in a way that leaving out missing markers does not explain.
fn is_cut(grid: Grid<'_>, rows: &[Span], width: usize) -> bool {
    let Some((last, others)) = rows.split_last() else { return false };
    let cells = grid.cells(last).count();
    let alone = || others.iter().all(|row| grid.cells(row).count() >= width);
    cells < width && (cells % 3 != LEADING || alone())
}

pub fn create(path: &Path, description: &Description, values: &[f64]) -> Vec<u8> {
    let cell = |name: &[u8]| -> Vec<u8> {
        name.iter().map(|&it| if it.is_ascii_control() || it == b'"' { b'_' } else { it }).collect()
    };
    let (frames, points) = (description.shape.frames, description.shape.points);
    let rate = description.rate.unwrap_or(Description::DEFAULT_RATE);
    let first = description.first_frame.unwrap_or(1);
    let units = description.units.as_deref().unwrap_or(Description::DEFAULT_UNITS);
    let mut header = [
        b"PathFileType\t4\t(X/Y/Z)\t".to_vec(),
        cell(path.file_name().unwrap_or_default().as_encoded_bytes()),
        b"\nDataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\t".to_vec(),
        b"OrigDataRate\tOrigDataStartFrame\tOrigNumFrames\n".to_vec(),
        format!("{rate}\t{rate}\t{frames}\t{points}\t").into_bytes(),
        cell(units.as_bytes()),
        format!("\t{rate}\t{first}\t{frames}\nFrame#\tTime").into_bytes(),
    ]
    .concat();
    for point in 0..points {
        header.extend([b"\t", &cell(description.label(point).as_bytes())[..], b"\t\t"].concat());
    }
    header.extend(b"\n\t");
    header.extend((1..=points).flat_map(|n| format!("\tX{n}\tY{n}\tZ{n}").into_bytes()));
    header.extend(b"\n\n");
    super::create(header, b'\t', first, Some(rate), description, values)
}

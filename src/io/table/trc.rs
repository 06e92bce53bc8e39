//! TRC: rows of keys and values, marker names and axis names, then a frame's number, its time and
//! three columns for each marker.

use std::path::Path;

use super::cells::{self, Grid, Span, is_word};
use super::columns::{Clock, Keys, Points};
use super::create::{self, Style};
use super::settings::Settings;
use super::{Plan, Table, section};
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
    let mut all = Vec::from_iter(cells::rows(&text.bytes));
    let height = all.partition_point(|row| row.start <= names_start);
    let is_axes =
        |row: &Span| grid.entries(row).next().is_some_and(|it| matches!(it[0], b'X' | b'x'));
    let axes = all[height..]
        .iter()
        .position(|row| !grid.is_bare(row))
        .filter(|&it| is_axes(&all[height + it]));
    let mut rows = section(&text, grid, &all, height + axes.map_or(0, |axes| axes + 1), notes);
    rows.retain(|row| !grid.is_bare(row));
    all.truncate(height);
    let names = all.pop().into_iter().flat_map(|row| grid.entries(&row).skip(LEADING));
    let labels = Vec::from_iter(names.map(Label::from_cell));
    all.retain(|row| !grid.is_bare(row));
    let settings = Settings { grid, rows: &all };
    // Some writers keep the header's tabs but align the numbers with spaces.
    let spaced = rows.iter().all(|row| !text.bytes[row.clone()].contains(&delimiter));
    let delimiter = if spaced { b' ' } else { delimiter };
    let data = Grid { delimiter, ..grid };
    // Rows may be short, so a line of words would otherwise pass as an empty frame.
    for row in &rows {
        if let Some(word) = data.contents(row).next().filter(|it| is_word(it)) {
            return Err(not_a_number(word).about("the frame's number").at(text.place(row.start)));
        }
    }

    if let Some(markers) = settings.markers().filter(|&count| count != labels.len()) {
        let error = fault!(Malformed, "NumMarkers is {markers}, but {} are named", labels.len());
        return Err(error.at(text.place(names_start)));
    }
    let columns = LEADING..LEADING + 3 * labels.len();
    let (stated, count) = settings.frames().unzip();
    let lacks_frames = stated.is_some_and(|frames| frames > rows.len());
    if text.ends_abruptly()
        && (is_cut(data, &rows, columns.end) || lacks_frames && !is_whole(data, &rows))
    {
        return Err(fault!(Truncated, "the file ends in the middle of a row").at(end()));
    }
    if let Some(frames) = stated.filter(|&frames| frames != rows.len()) {
        notes.push(format!("NumFrames is {frames}, but the file has {} rows", rows.len()));
    }
    let points = Points {
        labels,
        dims: 3,
        columns: columns.collect(),
        units: settings.units(),
        ..Points::default()
    };
    let clocks = vec![(0, Clock::Counter), (1, Clock::Time { per_second: None })];
    let (keys, rate) = (Keys { clocks, ..Keys::default() }, settings.rate());
    let blank = if delimiter == b' ' { "NaN" } else { "" };
    Table::parse(
        text,
        Plan { delimiter, rows, points, keys, width: None, blank, rate, count },
        notes,
    )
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

/// Whether the last row is short in a way that leaving out missing markers does not explain.
fn is_cut(grid: Grid<'_>, rows: &[Span], width: usize) -> bool {
    let Some((last, others)) = rows.split_last() else { return false };
    let cells = grid.cells(last).count();
    let alone = || others.iter().all(|row| grid.cells(row).count() >= width);
    cells < width && (cells % 3 != LEADING || alone())
}

/// Whether the last number has as many decimals as those above it, and so was not cut short.
fn is_whole(grid: Grid<'_>, rows: &[Span]) -> bool {
    let decimals =
        |row: &Span| grid.entries(row).last()?.iter().rev().position(|it| b".,".contains(it));
    rows.split_last().is_some_and(|(last, others)| {
        Some(decimals(last)) >= others.iter().rev().take(64).map(decimals).min()
    })
}

pub fn create(path: &Path, description: &Description, values: &[f64]) -> Vec<u8> {
    let cell = |name: &[u8]| -> Vec<u8> {
        let is_plain = |byte: u8| !byte.is_ascii_control() && byte != b'"';
        let name = Vec::from_iter(name.iter().map(|&it| if is_plain(it) { it } else { b'_' }));
        Label::from(name).guarded().collect()
    };
    let (frames, points) = (description.shape.frames, description.shape.points);
    let rate = description.rate.unwrap_or_default();
    let first = description.first_frame.unwrap_or(1);
    let units = description.units.as_deref().unwrap_or_default();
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
    create::rows(header, Style { delimiter: b'\t', first: 1, pads: true }, description, values)
}

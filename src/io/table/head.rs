//! Finds where the table of a CSV file begins, and what splits its cells.

use std::cmp::Reverse;

use super::cells::{Grid, Span};
use super::columns::{self, Points};
use super::{is_remark, lenient_number};
use crate::io::Result;
use crate::io::error::fault;
use crate::io::text::{Text, quoted};

/// In order of trust: a comma may be a decimal mark, and a space may be padding.
const DELIMITERS: [u8; 4] = *b";\t, ";
/// The rows among which the table must begin.
const MAX_PREAMBLE: usize = 100;
/// After this many rows of numbers, no header is to come.
const MAX_NUMERIC: usize = 4;

pub(super) struct Head {
    pub delimiter: u8,
    /// The names of the columns, or none.
    pub names: Vec<Vec<u8>>,
    /// The number of rows above the data.
    pub height: usize,
    pub width: usize,
    pub points: Points,
}

impl Head {
    pub fn find(text: &Text, notes: &mut Vec<String>) -> Result<Self> {
        let grids = DELIMITERS.map(|delimiter| Grid { bytes: &text.bytes, delimiter });
        // A title may look like the header of one point, so the widest wins.
        let headers = grids.into_iter().flat_map(headers);
        if let Some(head) = headers.min_by_key(|head| Reverse(head.points.columns.len())) {
            return Ok(head);
        }
        let first_numbers =
            |grid| Some((grid, preamble(grid).position(|row| is_numeric(grid, &row))?));
        let (grid, first) = grids.into_iter().find_map(first_numbers).ok_or_else(|| {
            fault!(Unsupported, "there are no columns like toe_x, toe_y, and no rows of numbers")
        })?;
        notes.push("no column is named, so every three are taken as x, y, z".to_owned());
        bare_triples(text, grid, first)
    }
}

fn preamble(grid: Grid<'_>) -> impl Iterator<Item = Span> {
    let mut numeric = 0;
    grid.rows().take(MAX_PREAMBLE).take_while(move |row| {
        numeric += usize::from(is_numeric(grid, row));
        numeric <= MAX_NUMERIC
    })
}

/// Whether most of the row's entries, and more than one, are numbers.
fn is_numeric(grid: Grid<'_>, row: &Span) -> bool {
    let entries = || grid.contents(row).filter(|cell| !cell.is_empty());
    let numbers = entries().filter_map(lenient_number).count();
    numbers > 1 && 2 * numbers > entries().count()
}

/// The rows that name points.
fn headers(grid: Grid<'_>) -> impl Iterator<Item = Head> {
    let (delimiter, mut above) = (grid.delimiter, Vec::new());
    preamble(grid).zip(1..).filter_map(move |(row, height)| {
        let cells: Vec<_> = grid.contents(&row).collect();
        let points = columns::find(&cells, &std::mem::replace(&mut above, cells.clone()))?;
        let (width, names) = (cells.len(), cells.into_iter().map(<[u8]>::to_vec).collect());
        let plausible = points.dims > 1 || width > 1 && delimiter != b' ';
        plausible.then_some(Head { delimiter, names, height, width, points })
    })
}

/// The head of a file whose numbers start, without a header, in row `first`.
fn bare_triples(text: &Text, grid: Grid<'_>, first: usize) -> Result<Head> {
    let rows: Vec<_> = grid.rows().take(first + 1).collect();
    for row in rows[..first].iter().filter(|row| !is_remark(grid, row)) {
        let cells: Vec<_> = grid.contents(row).filter(|cell| !cell.is_empty()).collect();
        let word = cells.iter().find(|cell| lenient_number(cell).is_none());
        if let (Some(word), 3..) = (word, cells.len()) {
            let error =
                fault!(Malformed, "{} is neither a number nor a name like toe_x", quoted(word));
            return Err(error.at(text.place(row.start)));
        }
    }
    let cells: Vec<_> = grid.contents(&rows[first]).collect();
    let spare = cells.len() % 3 == 1 && cells.last().is_some_and(|cell| cell.is_empty());
    let width = cells.len() - usize::from(spare);
    if !width.is_multiple_of(3) {
        let error = fault!(Unsupported, "{width} columns are not triples; name them like toe_x");
        return Err(error.at(text.place(rows[first].start)));
    }
    // pandas numbers the columns that have no names.
    let counts = |(column, cell): (usize, &&[u8])| *cell == column.to_string().as_bytes();
    let height = if width > 3 && cells[..width].iter().enumerate().all(counts) {
        first + 1
    } else if rows[..first].iter().all(|row| grid.is_bare(row)) {
        0
    } else {
        first
    };
    let points = Points { dims: 3, columns: (0..width).collect(), ..Points::default() };
    Ok(Head { delimiter: grid.delimiter, names: Vec::new(), height, width, points })
}

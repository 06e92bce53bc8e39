//! Whose each row of a table is, by its identity columns. A wide table has one owner.

use std::collections::HashMap;

use rayon::prelude::*;

use super::cells;
use super::columns::{Identities, Keys};
use super::index::Rows;
use crate::io::cold_sort;

#[derive(Clone)]
pub(super) struct Owners {
    pub of_rows: Vec<usize>,
    pub names: Vec<Vec<u8>>,
}

impl Owners {
    pub fn one(rows: usize) -> Self {
        Self { of_rows: vec![0; rows], names: vec![Vec::new()] }
    }

    /// By the columns that are named for it, and by those in which owners plainly take turns. With
    /// no clock to go by, that is any column that goes round and round.
    pub fn new(rows: Rows<'_>, keys: &Keys, has_clock: bool) -> Self {
        let (Identities { sure, named, spare }, count) = (&keys.identities, rows.spans.len());
        let recurs = |column: usize| {
            let mut cells = rows.spans.iter().take(1 << 10).map(|row| rows.grid.cell(row, column));
            let (first, second) = (cells.next(), cells.next());
            first != second && cells.any(|it| Some(it) == first)
        };
        let mut owners = Self::one(count);
        for column in
            sure.iter().chain(named).chain(spare.iter().filter(|&&it| !has_clock && recurs(it)))
        {
            let split = owners.split(rows, *column);
            let (period, turns) =
                (split.names.len(), split.of_rows.chunk_by(|a, b| a == b).count());
            let is_identity = if sure.contains(column) {
                true
            } else if named.contains(column) {
                2 * period <= count && (4 * turns > 3 * count || !has_clock)
            } else {
                4 * period <= count
                    && split.of_rows.iter().enumerate().all(|(row, &it)| it == row % period)
            };
            if is_identity && period > owners.names.len() {
                owners = split;
            }
        }
        owners
    }

    pub fn are_several(&self) -> bool {
        self.names.len() > 1
    }

    /// The same, divided by the entries of `column` too.
    pub fn split(&self, rows: Rows<'_>, column: usize) -> Self {
        let (mut known, mut names) = (HashMap::new(), Vec::new());
        let mut owner = |(&owner, cell): (&usize, &[u8])| {
            let parts = [&self.names[owner][..], cell];
            names.push(Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join(&b':'));
            names.len() - 1
        };
        let entries = self.of_rows.iter().zip(rows.column(column, |cell| cell));
        let of_rows =
            entries.map(|entry| *known.entry(entry).or_insert_with(|| owner(entry))).collect();
        Self { of_rows, names }
    }

    /// The rows that have the stamp and the owner of an earlier one, in order.
    pub fn repeats(&self, stamps: &[f64]) -> Vec<usize> {
        let key = |row: usize| (self.of_rows[row], stamps[row].to_bits());
        let mut rows = Vec::from_iter(0..stamps.len());
        rows.par_sort_by_key(|&row| key(row));
        let pairs = rows.array_windows().filter(|&&[a, b]| key(a) == key(b));
        let mut repeats = Vec::from_iter(pairs.map(|&[_, row]| row));
        repeats.sort_unstable();
        repeats
    }

    /// The same, divided by further columns so that none has two rows in a frame.
    pub fn told_apart(&self, rows: Rows<'_>, keys: &Keys, stamps: &[f64]) -> Option<Self> {
        let (mut owners, mut repeats) = (self.clone(), self.repeats(stamps).len());
        let frames = stamps.len() - Self::one(stamps.len()).repeats(stamps).len();
        let Identities { named, spare, .. } = &keys.identities;
        for column in named.iter().chain(spare) {
            if repeats == 0 {
                break;
            }
            let split = owners.split(rows, *column);
            let (count, left) = (split.names.len(), split.repeats(stamps).len());
            // An identity comes again. One that only its values betray is in most frames.
            let recurs = match named.contains(column) {
                true => 4 * count <= 3 * stamps.len() || frames == 1,
                false => frames > 1 && count * frames <= 2 * stamps.len(),
            };
            if recurs && left < repeats {
                (owners, repeats) = (split, left);
            }
        }
        (repeats == 0 && owners.names.len() > self.names.len()).then_some(owners)
    }

    /// The place of each row among its owner's, if all have as many.
    pub fn counted(&self) -> Option<Vec<usize>> {
        let mut counts = vec![0; self.names.len()];
        let mut next = |owner: usize| {
            counts[owner] += 1;
            counts[owner] - 1
        };
        let places = self.of_rows.iter().map(|&owner| next(owner)).collect();
        counts.iter().all(|&count| count == counts[0]).then_some(places)
    }

    /// The place of each owner: by number if all are numbers, and else as they appear.
    pub fn natural_order(&self) -> Vec<usize> {
        let numbers = |name: &Vec<u8>| {
            name.split(|&it| it == b':').map(|it| cells::number(it).map(|it| it as i64)).collect()
        };
        let numbers: Vec<Vec<i64>> =
            self.names.iter().map(numbers).collect::<Option<_>>().unwrap_or_default();
        let mut owners = Vec::from_iter(0..self.names.len());
        cold_sort::by_key(&mut owners, |&owner| numbers.get(owner));
        let mut places = vec![0; owners.len()];
        owners.into_iter().enumerate().for_each(|(place, owner)| places[owner] = place);
        places
    }
}

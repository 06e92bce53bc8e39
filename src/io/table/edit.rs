//! A copy of a table with other points: cells are replaced, and rows added for what had none.

use super::cells::Span;
use super::columns::{Clock, Points};
use super::index::Index;
use super::stamps::Stamps;
use super::{Table, in_batches};
use crate::io::Precision;
use crate::io::description::{has_changed, is_missing};
use crate::io::placeholders::Verdict;
use crate::io::text::{self, Splice};

/// A row that the table lacks.
struct NewRow {
    /// The row that it goes beside, and whether it goes after that.
    anchor: (usize, bool),
    frame: usize,
    identity: usize,
}

/// What becomes of the cell of a point.
enum Change {
    Number(f64),
    Blank,
}

struct Editor<'a> {
    table: &'a Table,
    values: &'a [f64],
    verdict: Option<&'a Verdict>,
    /// For each identity, its first row.
    templates: Vec<usize>,
    /// For each column, whether its text follows from the identity.
    is_constant: Vec<bool>,
    /// For each clock, its reading in every frame and the decimals that it is written with.
    clocks: Vec<(Vec<f64>, usize)>,
}

impl Table {
    /// The text with the points that differ in `values` written anew. A point that was missing and
    /// still is keeps its cells, whether they hold a placeholder or a tracker's poor guess.
    pub fn edit(&self, values: &[f64], verdict: Option<&Verdict>) -> Vec<u8> {
        let (rows, source) = (&self.plan.rows, &self.text.bytes);
        let mut editor = Editor {
            table: self,
            values,
            verdict,
            templates: Vec::new(),
            is_constant: Vec::new(),
            clocks: Vec::new(),
        };
        let new_rows = editor.new_rows();
        let start_of = |row: usize| rows.get(row).map_or(source.len(), |row| row.start);
        let mut head = Vec::new();
        let mut splice = Splice::new(source, 0..start_of(0), &mut head);
        if !new_rows.is_empty() {
            editor.prepare();
            if let Some(count) = self.plan.count.clone() {
                let has_rows = |&frame: &usize| {
                    (0..self.index.names.len())
                        .any(|it| editor.has_row(frame, it) || editor.is_wanted(frame, it))
                };
                splice.replace(count).extend(
                    (0..self.index.timeline.len()).filter(has_rows).count().to_string().bytes(),
                );
            }
        }
        splice.finish();
        let line_end = self.text.line_end();
        let copy = in_batches(head, rows.len(), |row, copy| {
            let beside = |is_after: bool| {
                let first = new_rows.partition_point(|it| it.anchor < (row, is_after));
                new_rows[first..].iter().take_while(move |it| it.anchor == (row, is_after))
            };
            for new in beside(false) {
                editor.append_row(new, copy);
                copy.extend(line_end);
            }
            let mut splice = Splice::new(source, start_of(row)..start_of(row + 1), copy);
            editor.edit_row(row, &mut splice);
            for new in beside(true) {
                let copy = splice.replace(rows[row].end..rows[row].end);
                copy.extend(line_end);
                editor.append_row(new, copy);
            }
            splice.finish();
        });
        self.text.encode(copy)
    }
}

impl Editor<'_> {
    fn values(&self, frame: usize, identity: usize) -> &[f64] {
        let width = self.table.plan.points.columns.len();
        &self.values[(frame * self.table.index.names.len() + identity) * width..][..width]
    }

    fn has_row(&self, frame: usize, identity: usize) -> bool {
        self.table.row_at[frame * self.table.index.names.len() + identity].is_some()
    }

    fn is_wanted(&self, frame: usize, identity: usize) -> bool {
        let Index { clocks, timeline, .. } = &self.table.index;
        // If only the times skip the frame, there is no number for it.
        let has_number = |clock: &Stamps| match timeline.frames.binary_search(&frame) {
            Ok(_) => true,
            Err(next) => {
                clock.values[next] - clock.values[next - 1]
                    >= (timeline.frames[next] - timeline.frames[next - 1]) as f64
            }
        };
        !self.values(frame, identity).chunks(self.table.plan.points.dims).all(is_missing)
            && clocks
                .iter()
                .filter(|it| it.kind == Clock::Frame || it.kind == Clock::Counter)
                .all(has_number)
    }

    /// The rows to add, in the table's own order: by frame, or by identity.
    fn new_rows(&self) -> Vec<NewRow> {
        let Table { index, row_at, .. } = self.table;
        let (frames, identities) = (index.timeline.len(), index.names.len());
        let (mut rows, mut waiting) = (Vec::new(), Vec::new());
        if row_at.len() == index.places.len() {
            return rows;
        }
        let runs = |key: usize| index.places.chunk_by(|a, b| a[key] == b[key]).count();
        let by_identity = runs(1) < runs(0);
        let (groups, members) =
            if by_identity { (identities, frames) } else { (frames, identities) };
        let mut place = |waiting: &mut Vec<_>, anchor| {
            rows.extend(waiting.drain(..).map(|(frame, identity)| NewRow {
                anchor,
                frame,
                identity,
            }));
        };
        for group in 0..groups {
            let mut latest = None;
            for member in 0..members {
                let (frame, identity) = if by_identity { (member, group) } else { (group, member) };
                match row_at[frame * identities + identity] {
                    Some(row) => {
                        latest = Some(row as usize);
                        place(&mut waiting, (row as usize, false));
                    }
                    None => {
                        waiting.extend(self.is_wanted(frame, identity).then_some((frame, identity)))
                    }
                }
            }
            if let Some(row) = latest {
                place(&mut waiting, (row, true));
            }
        }
        rows.sort_by_key(|row| row.anchor);
        rows
    }

    /// Finds what new rows are made from.
    fn prepare(&mut self) {
        let (Table { index, plan, .. }, grid) = (self.table, self.table.grid());
        self.templates = vec![0; index.names.len()];
        for (row, &[_, identity]) in index.places.iter().enumerate().rev() {
            self.templates[identity] = row;
        }
        let width = plan.rows.iter().take(64).map(|row| grid.cells(row).count()).max().unwrap_or(0);
        self.is_constant = vec![true; width.max(self.table.slots.len())];
        let last_other =
            (0..width).rfind(|&it| self.table.slots.get(it).is_none_or(Option::is_none));
        for (row, &[_, identity]) in plan.rows.iter().zip(&index.places) {
            let pairs = grid.contents(row).zip(grid.contents(&plan.rows[self.templates[identity]]));
            let columns = self.is_constant.iter_mut().take(last_other.map_or(0, |last| last + 1));
            columns.zip(pairs).for_each(|(is_constant, (own, first))| *is_constant &= own == first);
        }
        let decimals = |column: usize| {
            let of_row = |row: &Span| {
                let cell = grid.cell(row, column);
                let fraction =
                    cell.iter().position(|it| b".,".contains(it)).map(|mark| cell.len() - mark - 1);
                if cell.iter().any(|it| b"eE".contains(it)) {
                    12
                } else {
                    fraction.unwrap_or(0).min(12)
                }
            };
            plan.rows.iter().take(64).map(of_row).max().unwrap_or(0)
        };
        self.clocks = index
            .clocks
            .iter()
            .map(|it| (index.timeline.spread(&it.values), decimals(it.column)))
            .collect();
    }

    /// What becomes of the cell at `slot` of a row that holds `old`, if anything.
    fn change(&self, old: &[f64], new: &[f64], slot: usize) -> Option<Change> {
        let Points { dims, ref confidences, .. } = self.table.plan.points;
        let point = slot.checked_sub(new.len()).unwrap_or(slot / dims);
        let (from, to) = (&old[point * dims..][..dims], &new[point * dims..][..dims]);
        let is_hidden = self.table.is_hidden(old, point);
        if slot >= new.len() {
            // A filled point must not read as missing, here or in the tracker's own tools.
            let (_, least) = confidences[point]?;
            let is_unrated = least > 0.0 && old[slot].is_nan() && is_missing(from);
            return (!is_missing(to) && (is_hidden || is_unrated))
                .then_some(Change::Number(least.max(1.0).into()));
        }
        match (has_changed(from, to), is_missing(to)) {
            (false, _) => None,
            (true, false) => Some(Change::Number(new[slot])),
            (true, true) => (!is_hidden && !self.verdict.is_some_and(|it| it.is_placeholder(from)))
                .then_some(Change::Blank),
        }
    }

    fn edit_row(&self, row: usize, splice: &mut Splice<'_>) {
        let Table { plan, index, slots, .. } = self.table;
        let ([frame, identity], span) = (index.places[row], &plan.rows[row]);
        let (old, new) = (self.table.record(row), self.values(frame, identity));
        let change = |slot: &Option<usize>| self.change(old, new, (*slot)?);
        let Some(last) = slots.iter().rposition(|slot| change(slot).is_some()) else { return };
        let mut cells = self.table.grid().cells(span);
        for (column, slot) in slots[..=last].iter().enumerate() {
            let (cell, change) = (cells.next(), change(slot));
            if cell.is_none() {
                splice.replace(span.end..span.end).push(plan.delimiter);
            } else if change.is_none() {
                continue;
            }
            let cell = cell.unwrap_or(span.end..span.end);
            let is_last = column == last && cell.end == span.end;
            self.append(change.unwrap_or(Change::Blank), is_last, splice.replace(cell));
        }
    }

    fn append_row(&self, &NewRow { frame, identity, .. }: &NewRow, copy: &mut Vec<u8>) {
        let Table { plan, index, slots, text, .. } = self.table;
        let (old, new) = (vec![f64::NAN; self.table.stride], self.values(frame, identity));
        let mut template = self.table.grid().cells(&plan.rows[self.templates[identity]]);
        // Another row of the same frame spells its clocks as the file does.
        let fellow = self.table.row_at[frame * index.names.len()..][..index.names.len()]
            .iter()
            .flatten()
            .next();
        for (column, &is_constant) in self.is_constant.iter().enumerate() {
            copy.extend((column > 0).then_some(plan.delimiter));
            let clock =
                index.clocks.iter().position(|it| it.column == column).map(|it| &self.clocks[it]);
            match (slots.get(column).copied().flatten(), clock, template.next()) {
                (Some(slot), ..) => {
                    let change = self.change(&old, new, slot).unwrap_or(Change::Blank);
                    self.append(change, column + 1 == self.is_constant.len(), copy);
                }
                (_, Some(_), _) if let Some(&row) = fellow => {
                    let cell = self.table.grid().cells(&plan.rows[row as usize]).nth(column);
                    copy.extend(cell.map_or(&[][..], |it| &text.bytes[it]));
                }
                (_, Some((values, decimals)), _) => self.append_digits(copy, |copy| {
                    copy.extend(format!("{:.decimals$}", values[frame]).bytes())
                }),
                (.., Some(cell)) if is_constant => copy.extend(&text.bytes[cell]),
                _ if plan.delimiter == b' ' => copy.extend(plan.blank.bytes()),
                _ => {}
            }
        }
    }

    fn append(&self, change: Change, ends_row: bool, copy: &mut Vec<u8>) {
        let plan = &self.table.plan;
        match change {
            Change::Number(value) => {
                self.append_digits(copy, |copy| text::append_number(value, Precision::Double, copy))
            }
            // OpenSim drops an empty cell at the end of a row.
            Change::Blank if plan.blank.is_empty() => {
                copy.extend(ends_row.then_some(plan.delimiter))
            }
            Change::Blank => copy.extend(plan.blank.bytes()),
        }
    }

    /// Gives the number that `write` appends the table's decimal mark.
    fn append_digits(&self, copy: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        let Table { decimal_comma, plan, .. } = self.table;
        let quote = (*decimal_comma && plan.delimiter == b',').then_some(b'"');
        copy.extend(quote);
        let start = copy.len();
        write(copy);
        if *decimal_comma {
            copy[start..].iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b',');
        }
        copy.extend(quote);
    }
}

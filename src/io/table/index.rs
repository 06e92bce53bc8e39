//! Places each row of a table by its clock and its identity columns. A wide table has one identity.

use std::collections::HashMap;

use rayon::prelude::*;

use super::cells::{self, Grid, Span};
use super::columns::{Clock, Keys};
use crate::io::error::fault;
use crate::io::text::{self, Text, quoted};
use crate::io::timeline::Timeline;
use crate::io::{Description, Label, Result};

#[derive(Debug)]
pub(super) struct Index {
    /// The frame and the identity of each row.
    pub places: Vec<[usize; 2]>,
    /// The name of each identity.
    pub names: Vec<Label>,
    /// The clock columns, each with a reading for every frame. The first numbers the frames.
    pub clocks: Vec<Stamps>,
    pub timeline: Timeline,
}

/// The readings of one clock.
#[derive(Debug)]
pub(super) struct Stamps {
    pub column: usize,
    kind: Clock,
    pub values: Vec<f64>,
}

/// Whose each row is.
#[derive(Clone)]
struct Owners {
    of_rows: Vec<usize>,
    names: Vec<Vec<u8>>,
}

/// The rows of a table, and the text that they lie in.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub text: &'a Text,
    pub grid: Grid<'a>,
    pub spans: &'a [Span],
}

impl Index {
    pub fn new(rows: Rows<'_>, keys: &Keys, notes: &mut Vec<String>) -> Result<Self> {
        let mut clocks = rows.clocks(keys)?;
        let one = Owners { of_rows: vec![0; rows.spans.len()], names: vec![Vec::new()] };
        let mut owners = keys.identities[0].iter().fold(one, |owners, &it| {
            let split = owners.split(rows, it);
            if split.names.len() > owners.names.len() { split } else { owners }
        });
        if clocks.is_empty() && owners.names.len() == 1 {
            let mut splits = keys.identities[1].iter().map(|&it| owners.split(rows, it));
            owners = splits
                .find(|it| (2..=rows.spans.len() / 2).contains(&it.names.len()))
                .unwrap_or(owners);
        }
        let mut leader = clocks.iter().position(|it| it.orders(&owners));
        if let (None, Some(clock)) = (leader, clocks.first())
            && let Some(split) = owners.told_apart(rows, keys, &clock.values)
        {
            (owners, leader) = (split, Some(0));
        }
        let (mut timeline, mut ranks) = match leader {
            Some(leader) => sorted(&clocks[leader].values),
            None => {
                leader = rows.loose_clock(&clocks, &owners)?;
                match leader {
                    Some(it) => (
                        Timeline::new(&clocks[it].values, rows.spans.len()),
                        (0..rows.spans.len()).collect(),
                    ),
                    None => owners.counted()?,
                }
            }
        };
        let by_rank = |clock: &Stamps, ranks: &[usize], count: usize| {
            let mut values = vec![0.0; count];
            ranks.iter().zip(&clock.values).rev().for_each(|(&rank, &value)| values[rank] = value);
            values
        };
        for clock in &mut clocks {
            clock.values = by_rank(clock, &ranks, timeline.frames.len());
        }
        // What is no function of the frame, or does not move with it, is no clock.
        let leads = leader.map(|it| clocks[it].column);
        clocks.retain(|it| {
            Some(it.column) == leads
                || (it.kind != Clock::Counter || owners.names.len() == 1) && it.is_steady(&timeline)
        });
        let mut stamps = clocks.iter().find(|it| Some(it.column) == leads).map(|it| it.kind);
        // A logger may count its rows, and only its times show the frames that it lost.
        if let Some(times) = clocks.iter().find(|it| it.is_time()).filter(|_| timeline.is_plain()) {
            let timed = Timeline::new(&times.values, rows.spans.len());
            if !timed.is_plain() && timed.is_evident(&times.values) {
                (timeline, stamps) = (timed, Some(times.kind));
            }
        }
        notes.extend(timeline.notes(if matches!(stamps, Some(Clock::Time { .. })) {
            "times"
        } else {
            "frame numbers"
        }));
        let order = owners.natural_order();
        ranks.iter_mut().for_each(|rank| *rank = timeline.frames[*rank]);
        let places =
            ranks.into_iter().zip(&owners.of_rows).map(|(frame, &it)| [frame, order[it]]).collect();
        let mut names = Vec::from_iter(order.iter().zip(&owners.names));
        names.sort_unstable();
        let names = names.into_iter().map(|(_, name)| Label::from_cell(name)).collect();
        Ok(Self { places, names, clocks, timeline })
    }

    /// Sets the rate, the numbers, the times and the cuts of `description`, whose rate is the stated one.
    pub fn describe(&self, description: &mut Description, notes: &mut Vec<String>) {
        let timeline = &self.timeline;
        description.cuts.clone_from(&timeline.cuts);
        let numbers = self
            .clocks
            .iter()
            .find(|it| !it.is_time() && it.values.iter().all(|it| it.fract() == 0.0));
        if let Some(numbers) = numbers {
            description.first_frame = Some(numbers.values[0] as i32);
            let all = timeline.spread(&numbers.values);
            let is_counted = all.array_windows().all(|[from, to]| to - from == 1.0);
            if !is_counted && all.iter().all(|it| it.fract() == 0.0) {
                description.frame_numbers = all.iter().map(|&it| it as i64).collect();
            }
        }
        let seconds = |clock: &Stamps| {
            let Clock::Time { per_second } = clock.kind else { return None };
            // Steps of 1 or more in no stated unit may as well be frames or milliseconds.
            let is_brief = || timeline.rate(&clock.values).is_none_or(|it| it.value > 1.0);
            let per_second = per_second.or_else(|| is_brief().then_some(1.0))?;
            Some(Vec::from_iter(clock.values.iter().map(|it| it / per_second)))
        };
        let Some(seconds) = self.clocks.iter().find_map(seconds) else {
            let step = if numbers.is_some() { timeline.step.max(1.0) } else { 1.0 };
            description.rate = description.rate.map(|rate| rate / step);
            return;
        };
        description.times = timeline.spread(&seconds);
        match (description.rate, timeline.rate(&seconds)) {
            (Some(stated), Some(found))
                if (found.value - stated).abs() > 0.05 * stated + found.doubt =>
            {
                notes.push(format!(
                    "the header says {stated} Hz, but the times say {}",
                    found.value
                ));
                description.rate = Some(found.value);
            }
            (stated, found) => description.rate = stated.or(found.map(|it| it.value)),
        }
    }
}

/// The timeline of the different `stamps`, and the rank of each among those.
fn sorted(stamps: &[f64]) -> (Timeline, Vec<usize>) {
    let mut distinct = stamps.to_vec();
    distinct.sort_by(f64::total_cmp);
    distinct.dedup();
    let ranks = match distinct == stamps {
        true => (0..stamps.len()).collect(),
        false => stamps.par_iter().map(|stamp| distinct.partition_point(|it| it < stamp)).collect(),
    };
    (Timeline::new(&distinct, stamps.len()), ranks)
}

impl<'a> Rows<'a> {
    fn column(self, column: usize) -> Vec<&'a [u8]> {
        self.spans.par_iter().with_min_len(1024).map(|row| self.grid.cell(row, column)).collect()
    }

    /// The clock columns that have a number in every row.
    fn clocks(self, keys: &Keys) -> Result<Vec<Stamps>> {
        let (mut clocks, mut fault) = (Vec::new(), None);
        for &(column, kind) in &keys.clocks {
            let cells = self.column(column);
            let stamp =
                |cell: &&[u8]| cells::number(cell).filter(|it| it.abs() < 1e30).map(|it| it + 0.0);
            let values = Vec::from_iter(cells.iter().map_while(stamp));
            match values.len() {
                count if count == cells.len() => clocks.push(Stamps { column, kind, values }),
                count if count > 0 && kind == Clock::Frame => {
                    fault = fault.or(Some((count, cells[count])))
                }
                _ => {}
            }
        }
        match fault.filter(|_| clocks.is_empty()) {
            Some((row, cell)) => Err(text::not_a_number(cell)
                .about("the frame's number")
                .at(self.text.place(self.spans[row].start))),
            None => Ok(clocks),
        }
    }

    /// Of clocks that stall or go back, the first that seldom does. Refuses rows that share frames,
    /// which would read as a longer recording.
    fn loose_clock(self, clocks: &[Stamps], owners: &Owners) -> Result<Option<usize>> {
        let stalls =
            |it: &Stamps| it.values.array_windows().filter(|[from, to]| to <= from).count();
        let is_wide = owners.names.len() == 1;
        let loose =
            clocks.iter().position(|it| 4 * stalls(it) < self.spans.len() - 1).filter(|_| is_wide);
        let is_shared = |it: &&Stamps| {
            it.kind != Clock::Counter && it.values.iter().any(|&other| other != it.values[0])
        };
        let shared = clocks
            .iter()
            .filter(is_shared)
            .find_map(|it| owners.repeats(&it.values).first().copied());
        match shared.filter(|_| loose.is_none()) {
            None => Ok(loose),
            Some(row) => {
                let cause = match is_wide {
                    true => "and no column says whose each is; name one `track` or `id`".to_owned(),
                    false => format!("both for {}", quoted(&owners.names[owners.of_rows[row]])),
                };
                Err(fault!(Unsupported, "this is the second row of its frame, {cause}")
                    .at(self.text.place(self.spans[row].start)))
            }
        }
    }
}

impl Stamps {
    fn is_time(&self) -> bool {
        matches!(self.kind, Clock::Time { .. })
    }

    /// Whether it gives each of the `owners` one row in a frame at most. Only frame numbers are
    /// trusted so far as to put the rows of a wide table in another order.
    fn orders(&self, owners: &Owners) -> bool {
        let is_sortable = self.kind == Clock::Frame || (owners.names.len() > 1 && self.is_time());
        let rises = self.values.is_sorted_by(|from, to| from < to);
        // An index counts the rows of a long table, and not its frames.
        let is_index = self.kind == Clock::Counter && owners.names.len() > 1;
        if rises {
            !is_index
        } else {
            (is_sortable || is_index) && owners.repeats(&self.values).is_empty()
        }
    }

    /// Whether it rises from frame to frame, but for cuts and rounding.
    fn is_steady(&self, timeline: &Timeline) -> bool {
        let falls = self.values.array_windows().filter(|[from, to]| to < from).count();
        let stalls = self.values.array_windows().filter(|[from, to]| to == from).count();
        falls <= timeline.cuts.len() + self.values.len() / 100
            && 4 * stalls < 3 * self.values.len() - 3 + usize::from(self.values.len() == 1)
    }
}

impl Owners {
    /// The same, divided by the entries of `column` too.
    fn split(&self, rows: Rows<'_>, column: usize) -> Self {
        let (mut known, mut names) = (HashMap::new(), Vec::new());
        let owner = |(&owner, cell): (&usize, &[u8])| {
            let parts = [&self.names[owner][..], cell];
            names.push(Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join(&b':'));
            names.len() - 1
        };
        let mut owner = owner;
        let entries = self.of_rows.iter().zip(rows.column(column));
        let of_rows =
            entries.map(|entry| *known.entry(entry).or_insert_with(|| owner(entry))).collect();
        Self { of_rows, names }
    }

    /// The rows that have the stamp and the owner of an earlier one, in order.
    fn repeats(&self, stamps: &[f64]) -> Vec<usize> {
        let key = |row: usize| (self.of_rows[row], stamps[row].to_bits());
        let mut rows = Vec::from_iter(0..stamps.len());
        rows.par_sort_by_key(|&row| key(row));
        let mut repeats = Vec::from_iter(
            rows.array_windows().filter(|&&[a, b]| key(a) == key(b)).map(|&[_, row]| row),
        );
        repeats.sort_unstable();
        repeats
    }

    /// The same, divided by further columns so that none has two rows in a frame.
    fn told_apart(&self, rows: Rows<'_>, keys: &Keys, stamps: &[f64]) -> Option<Self> {
        let (mut owners, mut repeats) = (self.clone(), self.repeats(stamps).len());
        let frames = sorted(stamps).0.frames.len();
        let [_, named, spare] = &keys.identities;
        for (column, is_named) in
            named.iter().map(|it| (it, true)).chain(spare.iter().map(|it| (it, false)))
        {
            if repeats == 0 {
                break;
            }
            let split = owners.split(rows, *column);
            // An identity comes again. One that only its values betray is in most frames.
            let (count, left) = (split.names.len(), split.repeats(stamps).len());
            let recurs = if is_named {
                2 * count <= stamps.len() || frames == 1
            } else {
                frames > 1 && count * frames <= 2 * stamps.len()
            };
            if recurs && left < repeats {
                (owners, repeats) = (split, left);
            }
        }
        (repeats == 0 && owners.names.len() > self.names.len()).then_some(owners)
    }

    /// With no clock, each owner's rows are its frames.
    fn counted(&self) -> Result<(Timeline, Vec<usize>)> {
        let mut counts = vec![0; self.names.len()];
        let mut next = |owner: usize| {
            counts[owner] += 1;
            counts[owner] - 1
        };
        let ranks = self.of_rows.iter().map(|&owner| next(owner)).collect();
        match counts.iter().all(|&count| count == counts[0]) {
            true => Ok((Timeline::plain(counts[0]), ranks)),
            false => Err(fault!(
                Unsupported,
                "the tracks have different numbers of rows, and no column is called `frame` or `time`"
            )),
        }
    }

    /// The place of each owner: by number if all are numbers, and else as they appear.
    fn natural_order(&self) -> Vec<usize> {
        let numbers = |name: &Vec<u8>| {
            name.split(|&it| it == b':').map(|it| cells::number(it).map(|it| it as i64)).collect()
        };
        let numbers: Vec<Vec<i64>> =
            self.names.iter().map(numbers).collect::<Option<_>>().unwrap_or_default();
        let mut owners = Vec::from_iter(0..self.names.len());
        owners.sort_by_key(|&owner| numbers.get(owner));
        let mut places = vec![0; owners.len()];
        owners.into_iter().enumerate().for_each(|(place, owner)| places[owner] = place);
        places
    }
}

//! Places each row of a table by its clock and its identity columns.

use rayon::prelude::*;

use super::cells::{Grid, Span};
use super::columns::{Clock, Keys};
use super::owners::Owners;
use super::stamps::Stamps;
use crate::io::error::fault;
use crate::io::text::{Text, quoted};
use crate::io::timeline::Timeline;
use crate::io::{Description, Label, Result};

#[derive(Debug)]
pub(super) struct Index {
    /// The frame and the identity of each row.
    pub places: Vec<[usize; 2]>,
    /// The name of each identity.
    pub names: Vec<Label>,
    /// The clock columns, each with a reading for every frame that has a row.
    pub clocks: Vec<Stamps>,
    pub timeline: Timeline,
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
        let clocks = keys
            .clocks
            .iter()
            .filter_map(|&(column, kind)| Stamps::read(rows, column, kind).transpose());
        let mut clocks: Vec<_> = clocks.collect::<Result<_>>()?;
        let mut owners = Owners::new(rows, keys, clocks.iter().any(|it| it.kind != Clock::Counter));
        let (leader, mut timeline, mut ranks) = rows.frames(keys, &mut clocks, &mut owners)?;
        let mut firsts = vec![0; timeline.frames.len()];
        ranks.iter().enumerate().rev().for_each(|(row, &rank)| firsts[rank] = row);
        for clock in &mut clocks {
            clock.values = firsts.iter().map(|&row| clock.values[row]).collect();
        }
        let mut leads = leader.map(|it| (clocks[it].column, clocks[it].is_time()));
        clocks.retain(|it| {
            leads.is_some_and(|(column, _)| column == it.column)
                || (it.kind != Clock::Counter || !owners.are_several())
                    && it.is_steady(timeline.cuts.len())
        });
        // A logger may count its rows, and only its times show the frames that it lost.
        let times = clocks
            .iter()
            .find(|it| it.is_time())
            .filter(|it| timeline.is_plain() && leads != Some((it.column, true)));
        if let Some(times) = times {
            let timed = Timeline::new(&times.values, rows.spans.len());
            if !timed.is_plain() && timed.is_evident(&times.values) {
                (timeline, leads) = (timed, Some((times.column, true)));
            }
        }
        for &column in &keys.takes {
            let take = |rank: usize| rows.grid.cell(&rows.spans[firsts[rank]], column);
            let changes =
                Vec::from_iter((1..firsts.len()).filter(|&rank| take(rank) != take(rank - 1)));
            // Such a column may also name each frame's image.
            timeline.cut_before(if 4 * changes.len() < firsts.len() { &changes } else { &[] });
        }
        notes.extend(timeline.notes(if leads.is_some_and(|(_, is_time)| is_time) {
            "times"
        } else {
            "frame numbers"
        }));
        let order = owners.natural_order();
        ranks.iter_mut().for_each(|rank| *rank = timeline.frames[*rank]);
        let places =
            ranks.into_iter().zip(&owners.of_rows).map(|(frame, &it)| [frame, order[it]]).collect();
        let mut names = vec![Label::from(""); order.len()];
        order.iter().zip(&owners.names).for_each(|(&at, name)| names[at] = Label::from_cell(name));
        Ok(Self { places, names, clocks, timeline })
    }

    /// Sets the rate, the numbers, the times and the cuts of `description`, whose rate is the stated one.
    pub fn describe(&self, description: &mut Description, notes: &mut Vec<String>) {
        let timeline = &self.timeline;
        description.cuts.clone_from(&timeline.cuts);
        let numbers = self.clocks.iter().find(|it| it.is_number());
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

impl<'a> Rows<'a> {
    /// What `read` makes of each cell of a column.
    pub fn column<T: Send>(self, column: usize, read: impl Fn(&'a [u8]) -> T + Sync) -> Vec<T> {
        self.spans
            .par_iter()
            .with_min_len(1024)
            .map(|row| read(self.grid.cell(row, column)))
            .collect()
    }

    /// The first of the `clocks` that can place the rows, its timeline, and each row's rank on that.
    /// It may take more `owners`.
    fn frames(
        self,
        keys: &Keys,
        clocks: &mut [Stamps],
        owners: &mut Owners,
    ) -> Result<(Option<usize>, Timeline, Vec<usize>)> {
        let (count, mut loose) = (self.spans.len(), None);
        for (place, clock) in clocks.iter_mut().enumerate() {
            let mut orders = clock.orders(owners);
            if !orders && let Some(split) = owners.told_apart(self, keys, &clock.values) {
                (*owners, orders) = (split, true);
            }
            // A date tells only which rows belong together.
            if orders && (clock.kind != Clock::Date || owners.are_several()) {
                if clock.is_time() && owners.are_several() {
                    clock.snap(owners);
                }
                let (distinct, ranks) = clock.ranks();
                return Ok((Some(place), Timeline::new(&distinct, count), ranks));
            }
            let is_stuck = clock.values.iter().all(|&it| it == clock.values[0]);
            if clock.kind == Clock::Date && !owners.are_several() {
                continue;
            } else if !owners.are_several() && 4 * clock.stalls() < count - 1 {
                loose = loose.or(Some(place));
            } else if let Some(&row) = owners.repeats(&clock.values).first()
                && clock.kind != Clock::Counter
                && !is_stuck
                && loose.is_none()
            {
                let cause = match owners.are_several() {
                    true => format!("both for {}", quoted(&owners.names[owners.of_rows[row]])),
                    false => {
                        "and no column says whose each is; name one `track` or `id`".to_owned()
                    }
                };
                let error = fault!(Unsupported, "this is the second row of its frame, {cause}");
                return Err(error.at(self.text.place(self.spans[row].start)));
            }
        }
        let ranks = owners.counted().ok_or_else(|| {
            fault!(Unsupported, "the tracks have different numbers of rows, and no column has a frame's number or time")
        })?;
        let timeline = match loose {
            Some(place) => Timeline::new(&clocks[place].values, count),
            None => Timeline::plain(count / owners.names.len()),
        };
        Ok((loose, timeline, ranks))
    }
}

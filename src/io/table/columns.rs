//! Describes the columns of a table by its header: which are points, which are clocks, and which may
//! say whose row it is.

use std::collections::{HashMap, HashSet};

use super::cells::is_word;
use super::names::{self, Name, Part, is_generic, is_key, is_quantity, split_unit};
use crate::io::units::{self, Measure};
use crate::io::{Label, cold_sort};

/// The cells of the rows above the data.
pub(super) struct Header<'a> {
    pub rows: Vec<Vec<&'a [u8]>>,
    /// The row that names the axes.
    pub axes: usize,
}

/// The points of one row.
#[derive(Debug, Default)]
pub(super) struct Points {
    pub labels: Vec<Label>,
    pub dims: usize,
    /// The column of each coordinate of each point.
    pub columns: Vec<usize>,
    /// For each point, the column of its confidence and the least that counts as seen.
    pub confidences: Vec<Option<(usize, f32)>>,
    pub units: Option<String>,
    /// What has axes too, but is no position, lacks a coordinate or is in other units.
    pub left_out: Vec<Label>,
}

/// The columns that place a row among the others. Each list has the most trusted first.
#[derive(Debug, Default)]
pub(super) struct Keys {
    pub clocks: Vec<(usize, Clock)>,
    pub identities: Identities,
    /// Those that say which take it is from.
    pub takes: Vec<usize>,
}

/// The columns that could say whose row it is.
#[derive(Debug, Default)]
pub(super) struct Identities {
    /// Those whose name says so, such as `track`.
    pub sure: Vec<usize>,
    /// Those whose name allows it, such as `id`.
    pub named: Vec<usize>,
    /// Those that only their values could give away.
    pub spare: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Clock {
    /// The number of the frame, by which rows may be sorted.
    Frame,
    /// Such a number if it rises.
    Counter,
    /// A time that is no plain number.
    Date,
    Time {
        per_second: Option<f64>,
    },
}

/// How readily a header row goes into the labels.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Main,
    Plain,
    Aside,
}

/// The columns of one name.
struct Group<'a> {
    name: Name,
    axes: [Option<usize>; 4],
    confidence: Option<(usize, f32)>,
    unit: Option<&'a [u8]>,
    /// What each of the other header rows calls it, if anything.
    titles: Vec<&'a [u8]>,
    is_position: bool,
}

/// The groups that share a stem.
#[derive(Default)]
struct Namesakes {
    groups: Vec<usize>,
    /// The columns so far of each axis, and last those of confidences.
    counts: [usize; 5],
    /// Whether they come as in `x, x, y, y`, so that the earlier groups still await columns.
    are_interleaved: bool,
}

impl<'a> Header<'a> {
    /// `None` if no column is named for an axis. With `all`, rotations and the like are points too.
    pub fn points(&self, all: bool) -> Option<Points> {
        let mut groups = self.groups();
        groups.retain(|group| group.axes.iter().flatten().count() > 1 || group.is_entry(self));
        let ranks = self.title(&mut groups);
        let stems = HashSet::from_iter(groups.iter().map(|it| it.name.stem.to_ascii_lowercase()));
        groups.iter_mut().for_each(|it| it.is_position = all || it.has_position(&ranks, &stems));
        let is_position = |it: &&Group<'_>| it.is_position;
        let dims = groups.iter().filter(is_position).map(Group::dims).max().unwrap_or(0);
        let is_whole = |it: &&Group<'_>| is_position(it) && it.dims() == dims && dims > 0;
        let stated = groups.iter().filter(is_whole).filter_map(|it| it.unit);
        let mut stated = Vec::from_iter(stated.map(units::spelled));
        cold_sort::by(&mut stated, String::cmp);
        let units =
            stated.chunk_by(|a, b| a == b).max_by_key(|it| it.len()).map(|it| it[0].clone());
        let is_alike =
            |it: &Group<'_>| all || it.unit.is_none_or(|it| Some(units::spelled(it)) == units);
        let (kept, others): (Vec<_>, Vec<_>) =
            groups.iter().partition(|it| is_whole(it) && is_alike(it));
        (!groups.is_empty()).then(|| Points {
            labels: labels(&kept, &ranks),
            dims,
            columns: kept.iter().flat_map(|it| it.axes[..dims].iter().flatten().copied()).collect(),
            confidences: kept.iter().map(|it| it.confidence).collect(),
            units: units.clone(),
            left_out: others
                .iter()
                .map(|it| Label::from_cell(&Vec::from_iter(it.names(&ranks)).join(&b':')))
                .collect(),
        })
    }

    /// The clocks and the identities among the columns that are no part of a point.
    pub fn keys(&self, points: &Points) -> Keys {
        const MAX_SPARE: usize = 16;
        let confidences = points.confidences.iter().flatten().map(|(column, _)| column);
        let taken = HashSet::<&usize>::from_iter(points.columns.iter().chain(confidences));
        let (mut keys, width) = (Keys::default(), self.rows[self.axes].len());
        for column in (0..width).filter(|column| !taken.contains(column)) {
            let is = |list| self.cells(column).any(|cell| is_key(cell, list));
            let unit =
                self.cells(column).find_map(|it| Measure::of(split_unit(it).1.unwrap_or(it)));
            let is_unnamed = column == 0 && self.cells(column).all(<[u8]>::is_empty);
            match unit {
                _ if is(names::FRAMES) => keys.clocks.push((column, Clock::Frame)),
                _ if is(names::COUNTERS) || is_unnamed => {
                    keys.clocks.push((column, Clock::Counter))
                }
                Some(Measure::Time { per_second }) if is(names::TIMES) => {
                    keys.clocks.push((column, Clock::Time { per_second: Some(per_second) }))
                }
                _ if is(names::TIMES) => {
                    keys.clocks.push((column, Clock::Time { per_second: None }))
                }
                _ if self.rows[self.axes][column].is_empty() => keys.identities.spare.push(column),
                _ if is(names::IDENTITIES) => keys.identities.sure.push(column),
                _ if is(names::NAMES) => keys.identities.named.push(column),
                _ if is(names::TAKES) => keys.takes.push(column),
                _ if is(&["subframe"]) => {}
                _ => keys.identities.spare.push(column),
            }
        }
        keys.identities.spare.truncate(MAX_SPARE);
        cold_sort::by_key(&mut keys.clocks, |(_, clock)| match clock {
            Clock::Frame => 0,
            Clock::Time { .. } | Clock::Date => 1,
            Clock::Counter => 2,
        });
        keys
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &'a [u8]> {
        self.rows.iter().map(move |row| row.get(column).copied().unwrap_or_default())
    }

    fn groups(&self) -> Vec<Group<'a>> {
        let row = &self.rows[self.axes];
        // Brackets hold a unit if we know it, or if they hold the same everywhere.
        let brackets = row
            .iter()
            .map(|it| split_unit(it))
            .filter(|(it, unit)| unit.is_some() && Name::parse(it).is_some());
        let brackets = HashSet::<&[u8]>::from_iter(brackets.filter_map(|(_, unit)| unit));
        let (mut groups, mut by_stem) = (Vec::<Group<'_>>::new(), HashMap::new());
        let mut latest: Option<(usize, Part, usize)> = None;
        for (column, &cell) in row.iter().enumerate() {
            let (bare, unit) = split_unit(cell);
            let unit = unit.filter(|it| Measure::of(it).is_some() || brackets.len() == 1);
            let Some(name) = Name::parse(if unit.is_some() { bare } else { cell }) else {
                continue;
            };
            let part = name.part;
            // A name that comes again is another point.
            let alike: &mut Namesakes = by_stem.entry(name.stem.to_ascii_lowercase()).or_default();
            let slot = if let Part::Axis(axis) = part { axis } else { 4 };
            let before = latest.filter(|&(at, ..)| at + 1 == column);
            alike.are_interleaved |= alike.groups.len() == 1
                && before.is_some_and(|(_, it, group)| it == part && group == alike.groups[0]);
            // Qualisys names only the first axis.
            let follows = before.filter(|&(_, it, _)| {
                name.stem.is_empty()
                    && (1..3).contains(&slot)
                    && it == Part::Axis(slot - 1)
                    && !alike.are_interleaved
            });
            let waiting = if alike.are_interleaved {
                alike.groups.get(alike.counts[slot])
            } else {
                alike.groups.last()
            };
            let found = follows.map(|(.., group)| group).or(waiting.copied());
            let group = found.filter(|&it| groups[it].lacks(part)).unwrap_or_else(|| {
                alike.groups.push(groups.len());
                groups.push(Group {
                    name,
                    axes: [None; 4],
                    confidence: None,
                    unit: None,
                    titles: Vec::new(),
                    is_position: true,
                });
                groups.len() - 1
            });
            alike.counts[slot] += 1;
            match part {
                Part::Axis(axis) => {
                    groups[group].axes[axis] = Some(column);
                    groups[group].unit =
                        groups[group].unit.or(unit).or_else(|| self.unit_below(column));
                }
                Part::Confidence { least } => groups[group].confidence = Some((column, least)),
            }
            latest = Some((column, part, group));
        }
        groups
    }

    /// A known unit below the axis, or a word that stands below its neighbour too.
    fn unit_below(&self, column: usize) -> Option<&'a [u8]> {
        self.rows[self.axes + 1..].iter().find_map(|row| {
            let cell = *row.get(column)?;
            let unit = split_unit(cell).1.unwrap_or(cell);
            let is_shared = || {
                let mut words = row.iter().filter(|it| is_word(it) && Measure::of(it).is_none());
                is_word(cell) && row.get(column + 1) == Some(&cell) && words.all(|it| *it == cell)
            };
            (Measure::of(unit).is_some()
                || (self.rows.len() == self.axes + 2 && column < 64 && is_shared()))
            .then_some(unit)
        })
    }

    /// Gives each group its entry in each row but that of the axes. A blank cell continues the one
    /// before it. Returns the rank of each of those rows.
    fn title(&self, groups: &mut [Group<'a>]) -> Vec<Rank> {
        let first = groups.iter().flat_map(|it| it.axes).flatten().min().unwrap_or(0);
        let rows = self.rows.iter().enumerate().filter(|&(place, _)| place != self.axes);
        let rank = |(place, row): (usize, &Vec<&'a [u8]>)| {
            let mut carried: &[u8] = b"";
            let filled = Vec::from_iter(row.iter().skip(first).map(|&cell| {
                carried = if cell.is_empty() { carried } else { cell };
                carried
            }));
            for group in &mut *groups {
                let columns = || group.axes.into_iter().flatten();
                let own = columns().find_map(|it| row.get(it).copied().filter(|it| !it.is_empty()));
                let title = own
                    .or_else(|| filled.get(columns().min()? - first).copied())
                    .unwrap_or(carried);
                // Below the axes stand units, or other names for the same columns.
                let is_name = place < self.axes
                    || (Some(title) != group.unit
                        && split_unit(title).1.is_none()
                        && Name::parse(title).is_none());
                group.titles.push(if is_name && !is_generic(title) { title } else { b"" });
            }
            let (keys, entries) = row.split_at(first.min(row.len()));
            let has_key = |list| keys.iter().any(|cell| is_key(cell, list));
            let are_types =
                entries.iter().all(|cell| cell.is_empty() || is_key(cell, names::TYPES));
            match has_key(names::MAIN_ROWS) {
                true => Rank::Main,
                false if has_key(names::ASIDES) || are_types => Rank::Aside,
                false => Rank::Plain,
            }
        };
        rows.map(rank).collect()
    }
}

impl Group<'_> {
    fn lacks(&self, part: Part) -> bool {
        match part {
            Part::Axis(axis) => self.axes[axis].is_none(),
            Part::Confidence { .. } => self.confidence.is_none(),
        }
    }

    fn dims(&self) -> usize {
        self.axes[..3].iter().take_while(|it| it.is_some()).count()
    }

    /// Whether it is a column of a plain matrix. Words such as "index" end in an x too.
    fn is_entry(&self, header: &Header<'_>) -> bool {
        self.axes[0]
            .is_some_and(|it| header.rows[header.axes][it].to_ascii_lowercase().ends_with(b"_x"))
    }

    /// All that it is called, asides aside.
    fn names(&self, ranks: &[Rank]) -> impl Iterator<Item = &[u8]> {
        let titles = self.titles.iter().zip(ranks).filter(|(_, rank)| **rank != Rank::Aside);
        titles.map(|(it, _)| *it).chain([&self.name.stem[..]]).filter(|it| !it.is_empty())
    }

    /// `stems` are those of all groups, in lower case.
    fn has_position(&self, ranks: &[Rank], stems: &HashSet<Vec<u8>>) -> bool {
        match self.unit.and_then(Measure::of) {
            // A centre of pressure is where a force acts, and no part of the subject.
            Some(Measure::Length) => {
                !self.names(ranks).any(|it| it.to_ascii_lowercase().ends_with(b"cop"))
            }
            Some(_) => false,
            // Trackers rate nothing but positions.
            None if self.confidence.is_some() => true,
            None => {
                let is_quaternion =
                    self.axes.iter().all(Option::is_some) && !is_generic(&self.name.stem);
                !(is_quaternion
                    || self.names(ranks).any(is_quantity)
                    || self.name.is_quantity_beside(stems))
            }
        }
    }
}

/// Names joined from as few header rows as tell the `groups` apart, and from asides only at need.
fn labels(groups: &[&Group<'_>], ranks: &[Rank]) -> Vec<Label> {
    let stems = ranks.len();
    fn word<'g>(group: &'g Group<'_>, row: usize) -> &'g [u8] {
        let stem = if is_generic(&group.name.stem) { &[][..] } else { &group.name.stem };
        group.titles.get(row).copied().unwrap_or(stem)
    }
    let join = |rows: &[usize]| {
        let words = |group| {
            Vec::from_iter(rows.iter().map(|&row| word(group, row)).filter(|it| !it.is_empty()))
        };
        Vec::from_iter(groups.iter().map(|group| words(group).join(&b':')))
    };
    let distinct = |rows: &[usize]| HashSet::<Vec<u8>>::from_iter(join(rows)).len();
    let is_named = |row: usize| groups.iter().any(|group| !word(group, row).is_empty());
    // The 1 of X1 only counts the points.
    let is_count = groups.iter().all(|it| it.name.stem.iter().all(u8::is_ascii_digit));
    let is_short = groups.iter().all(|it| it.name.letter.is_some() && it.name.stem.len() == 1);
    let own = if is_count || is_short { Rank::Aside } else { Rank::Main };
    let rank = |row: usize| ranks.get(row).copied().unwrap_or(own);
    let mut order = Vec::from_iter((0..=stems).filter(|&row| is_named(row)));
    cold_sort::by_key(&mut order, |&row| rank(row));
    let mut chosen = Vec::new();
    for &row in &order {
        let mut more = [&chosen[..], &[row]].concat();
        more.sort_unstable();
        if rank(row) == Rank::Main || distinct(&more) > distinct(&chosen) {
            chosen = more;
        }
    }
    if chosen.is_empty() {
        // One point has nothing to be told from, and takes the name that is nearest to its axes.
        chosen.extend(order.iter().rfind(|&&row| rank(row) == Rank::Plain).or(order.last()));
    }
    join(&chosen).iter().map(|name| Label::from_cell(name)).collect()
}

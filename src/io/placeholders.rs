//! Finds the constants that stand for missing points, such as 0,0,0 or −1,−1,−1.
//!
//! A real point heads for a position before it arrives. A placeholder is jumped to.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::linalg::statistics::{median, squared_distance};
use crate::shape::with_dims;
use crate::{Scalar, Sequence, Shape};

/// A point heads for a position if it was this many times as far from it one step before.
const APPROACH: f64 = 4.0 / 3.0;
/// A jump is this many times as long as a step.
const JUMP: f64 = 4.0;
/// A jump is at least this share of the cloud's radius. Errors around a fixed point are less.
const LEAP: f64 = 1.0 / 8.0;
/// A constant this many times as far out as any position is none.
const REMOTE: f64 = 100.0;
/// This many returns to zero are not chance.
const RETURNS: usize = 10;

/// How to read a point whose coordinates are all exactly 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Zeros {
    /// As missing if it is a placeholder, and as a position otherwise. So is any other constant.
    #[default]
    Auto,
    /// As missing.
    Missing,
    /// As a position. No other number is taken for a placeholder either.
    Real,
}

/// How the all-zero points of a file were read, counted over all frames.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ZeroCount {
    /// Those taken as placeholders.
    pub missing: usize,
    /// Those taken as positions.
    pub real: usize,
}

#[derive(Debug, Default)]
pub(super) struct Verdict {
    /// Each with the number of points that have it.
    pub placeholders: Vec<(f64, usize)>,
    pub zeros: ZeroCount,
}

/// The evidence about a sequence, gathered from its frames in order.
pub(super) struct Survey {
    shape: Shape,
    batches: Vec<(Vec<Track>, Tally)>,
    /// For a plain matrix: whether every zero so far is one of three in a row, or in a column.
    triples: [bool; 2],
}

#[derive(Default)]
struct Tally {
    /// By the bits of the constant.
    constants: BTreeMap<u64, Visits>,
    /// The number and the summed length of the moves between other positions, and the shortest.
    steps: f64,
    length: f64,
    shortest: Option<f64>,
    farthest: f64,
}

#[derive(Clone, Copy, Default)]
struct Visits {
    points: usize,
    /// Moves to or from the constant, those of them that head for it, and their summed length.
    crossings: usize,
    headings: usize,
    length: f64,
}

#[derive(Clone, Default)]
struct Track {
    /// The last two different positions, the later first.
    recent: [Option<[f64; 3]>; 2],
    /// Whether the last frame had the later of those, or else which constant it had.
    was_seen: bool,
    was_at: Option<f64>,
    /// The constant that the later position was reached from.
    came_from: Option<f64>,
}

/// The constant that all coordinates of `point` have. Infinity in any of them counts for all, and
/// in a plain matrix, where every entry would be one, only it and 0 do.
#[inline]
fn constant<T: Scalar>(point: &[T]) -> Option<f64> {
    let is_even = point.iter().fold(true, |all, value| all & (*value == point[0]));
    if point.iter().any(|value| value.is_infinite()) {
        return Some(f64::INFINITY);
    }
    // The sum turns −0 into 0.
    (is_even && (point.len() > 1 || point[0].is_zero())).then(|| point[0].as_f64() + 0.0)
}

pub(super) fn has_constants<T: Scalar>(sequence: &Sequence<T>) -> bool {
    let Shape { points, dims, .. } = sequence.shape();
    sequence.values().par_chunks(points * dims).any(|frame| {
        // The fold vectorises, and clears nearly every frame.
        let is_odd = |value: T| value.is_zero() | (value.abs() == T::infinity());
        let pairs = frame[1..].iter().zip(frame);
        pairs.fold(is_odd(frame[0]), |hit, (&value, &last)| hit | (value == last) | is_odd(value))
            && with_dims!(dims, D => frame.as_chunks::<D>().0.iter().any(|it| constant(it).is_some()))
    })
}

impl Survey {
    /// The points that one thread follows.
    const BATCH: usize = 256;

    pub fn new(shape: Shape) -> Self {
        let triples = [shape.points, shape.frames].map(|side| side % 3 == 0);
        let batch = |first: usize| {
            (vec![Track::default(); Self::BATCH.min(shape.points - first)], Tally::default())
        };
        let batches = (0..shape.points).step_by(Self::BATCH).map(batch).collect();
        Self { shape, batches, triples }
    }

    pub fn add<T: Scalar>(&mut self, window: &Sequence<T>) {
        let Shape { frames, dims, .. } = window.shape();
        if dims == 1 {
            self.check_triples(window);
        }
        self.batches.par_iter_mut().enumerate().for_each(|(batch, (tracks, tally))| {
            for frame in 0..frames {
                let points = &window.frame(frame)[batch * Self::BATCH * dims..];
                with_dims!(dims, D => for (track, point) in tracks.iter_mut().zip(points.as_chunks::<D>().0) {
                    track.add(point, tally);
                });
            }
        });
    }

    /// `window` starts at a multiple of three frames.
    fn check_triples<T: Scalar>(&mut self, window: &Sequence<T>) {
        let alike = |a: &T, b: &T| a.is_zero() == b.is_zero();
        self.triples[0] &= window.values().chunks(3).all(|it| it.iter().all(|b| alike(&it[0], b)));
        self.triples[1] &= (0..window.shape().frames).all(|frame| {
            window.frame(frame).iter().zip(window.frame(frame / 3 * 3)).all(|(a, b)| alike(a, b))
        });
    }

    /// The median distance of the points from their middle, where each was last seen.
    fn radius(&self) -> f64 {
        let places = || self.batches.iter().flat_map(|it| &it.0).filter_map(|it| it.recent[0]);
        let middle = [0, 1, 2].map(|axis| median(places().map(|it| it[axis])).unwrap_or(0.0));
        median(places().map(|it| squared_distance(&it, &middle).sqrt())).unwrap_or(0.0)
    }

    /// `markers` says that the points are physical things, none of which is the origin.
    pub fn verdict(self, zeros: Zeros, markers: bool) -> Verdict {
        let leap = LEAP * self.radius();
        let tallies = self.batches.into_iter().map(|(_, tally)| tally);
        let Tally { constants, steps, length, shortest, farthest } =
            tallies.fold(Tally::default(), Tally::merge);
        let usual = length / steps.max(1.0);
        let is_placeholder = |constant: f64, visits: &Visits| {
            let is_jumped_to = |step: f64| {
                2 * visits.headings < visits.crossings
                    && visits.length > leap.max(JUMP * step) * visits.crossings as f64
            };
            match constant {
                f64::INFINITY => true,
                0.0 if zeros == Zeros::Missing => true,
                // The rows of a matrix need not be times.
                _ if self.shape.dims == 1 => {
                    self.triples.contains(&true) && visits.crossings >= 2 * RETURNS
                }
                0.0 if visits.crossings == 0 => markers,
                // Points that move at random have no shorter steps, and only flicker more than a
                // rounded number does in its last digit.
                0.0 => {
                    let flickers = visits.crossings > 2 * (self.shape.points + RETURNS);
                    is_jumped_to(usual / 2.0)
                        || (flickers && is_jumped_to(shortest.unwrap_or(0.0).max(usual / 8.0)))
                }
                _ if visits.crossings == 0 => farthest > 0.0 && constant.abs() > REMOTE * farthest,
                // Rounded numbers agree by chance, now and then in a wrong sample.
                _ => {
                    (visits.points > 1 || constants.len() <= 2)
                        && steps > 0.0
                        && is_jumped_to(usual)
                }
            }
        };
        let mut verdict = Verdict::default();
        for (constant, visits) in constants.iter().map(|(&bits, it)| (f64::from_bits(bits), it)) {
            let is_missing = is_placeholder(constant, visits);
            verdict.placeholders.extend(is_missing.then_some((constant, visits.points)));
            if constant == 0.0 {
                let ZeroCount { missing, real } = &mut verdict.zeros;
                *(if is_missing { missing } else { real }) = visits.points;
            }
        }
        verdict
    }
}

impl Tally {
    fn of(&mut self, constant: f64) -> &mut Visits {
        self.constants.entry(constant.to_bits()).or_default()
    }

    fn merge(mut self, other: Self) -> Self {
        for (bits, visits) in other.constants {
            let own = self.constants.entry(bits).or_default();
            own.points += visits.points;
            own.crossings += visits.crossings;
            own.headings += visits.headings;
            own.length += visits.length;
        }
        self.steps += other.steps;
        self.length += other.length;
        self.shortest = self.shortest.into_iter().chain(other.shortest).reduce(f64::min);
        Self { farthest: self.farthest.max(other.farthest), ..self }
    }
}

impl Track {
    #[inline]
    fn add<T: Scalar, const D: usize>(&mut self, point: &[T; D], tally: &mut Tally) {
        let distance = |a: [f64; 3], b: [f64; 3]| {
            (0..D).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f64>().sqrt()
        };
        let heads =
            |near, far, to: f64| distance(far, [to; 3]) >= APPROACH * distance(near, [to; 3]);
        let was_seen = std::mem::take(&mut self.was_seen);
        let was_at = std::mem::replace(&mut self.was_at, constant(point));
        if let Some(constant) = self.was_at {
            let visits = tally.of(constant);
            visits.points += 1;
            if let ([Some(last), before], true) = (self.recent, was_seen) {
                visits.crossings += 1;
                visits.length += distance(last, [constant; 3]);
                visits.headings += usize::from(before.is_some_and(|it| heads(last, it, constant)));
            }
            return;
        }
        if point.iter().any(|value| value.is_nan()) {
            return;
        }
        let at = std::array::from_fn(|axis| point.get(axis).map_or(0.0, |it| it.as_f64()));
        self.was_seen = true;
        if self.recent[0] != Some(at) {
            if let Some(last) = self.recent[0] {
                let step = distance(last, at);
                tally.steps += 1.0;
                tally.length += step;
                tally.shortest = Some(tally.shortest.map_or(step, |it| it.min(step)));
                if let Some(constant) = self.came_from.take().filter(|&it| heads(last, at, it)) {
                    tally.of(constant).headings += 1;
                }
            }
            tally.farthest = at.iter().fold(tally.farthest, |most, it| most.max(it.abs()));
            self.recent = [Some(at), self.recent[0]];
        }
        if let Some(constant) = was_at {
            let visits = tally.of(constant);
            visits.crossings += 1;
            visits.length += distance(at, [constant; 3]);
            self.came_from = was_at;
        }
    }
}

impl Verdict {
    /// It holds in either precision.
    pub fn is_placeholder<T: Scalar>(&self, point: &[T]) -> bool {
        let is_listed = |own: f64| self.placeholders.iter().any(|&(it, _)| it as f32 == own as f32);
        constant(point).is_some_and(is_listed)
    }

    /// Turns the placeholders of `window` into NaN.
    pub fn apply<T: Scalar>(&self, window: &mut Sequence<T>) {
        let Shape { points, dims, .. } = window.shape();
        if self.placeholders.is_empty() {
            return;
        }
        window.values_mut().par_chunks_mut(points * dims).for_each(|frame| {
            let placeholders = frame.chunks_exact_mut(dims).filter(|it| self.is_placeholder(it));
            placeholders.for_each(|point| point.fill(T::nan()));
        });
    }
}

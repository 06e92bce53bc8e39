//! Tells exact zeros that stand for missing points from points that lie at the origin.
//!
//! A real point reaches and leaves the origin at its usual speed. A placeholder jumps.

use rayon::prelude::*;

use crate::{Scalar, Sequence, Shape};

/// A point jumps if it moves to or from the origin this many times faster than it ever does else.
const JUMP: f64 = 2.0;
/// More points than this do not rest on one spot, even as the duplicates along a mesh's seams.
const MAX_COINCIDENT: usize = 8;
/// This many returns to exactly the origin, by three points or more, are not chance.
const FLICKERS: usize = 10;

/// How to read a point whose coordinates are all exactly 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Zeros {
    /// As missing where it is plainly a placeholder, and as a position otherwise.
    #[default]
    Auto,
    /// As missing.
    Missing,
    /// As a position.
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

/// For each point, whether its zeros are placeholders.
#[derive(Debug)]
pub(super) struct Verdict {
    placeholders: Vec<bool>,
    pub count: ZeroCount,
}

/// The evidence about a sequence, gathered from its frames in order.
pub(super) struct Survey {
    shape: Shape,
    frames_seen: usize,
    tracks: Vec<Track>,
    /// For a plain matrix: whether every zero so far is one of three in a row, or in a column.
    triples: [bool; 2],
}

#[derive(Clone, Default)]
struct Track {
    zeros: usize,
    /// The latest frame at the origin, and the latest frame and position elsewhere.
    last_zero: Option<usize>,
    last_real: Option<(usize, [f64; 3])>,
    /// Moves to the origin, moves to or from it, and the summed speed of the latter.
    returns: usize,
    crossings: usize,
    crossing_speed: f64,
    /// The top speed between positions away from the origin.
    top_speed: Option<f64>,
}

pub(super) fn has_zeros<T: Scalar>(sequence: &Sequence<T>) -> bool {
    let Shape { points, dims, .. } = sequence.shape();
    sequence.values().par_chunks(points * dims).any(|frame| {
        // The fold vectorises, and clears nearly every frame.
        frame.iter().fold(false, |hit, value| hit | value.is_zero())
            && frame.chunks_exact(dims).any(is_zero)
    })
}

fn is_zero<T: Scalar>(point: &[T]) -> bool {
    point.iter().fold(true, |all, value| all & value.is_zero())
}

impl Survey {
    pub fn new(shape: Shape) -> Self {
        let triples = [shape.points, shape.frames].map(|side| side % 3 == 0);
        Self { shape, frames_seen: 0, tracks: vec![Track::default(); shape.points], triples }
    }

    pub fn add<T: Scalar>(&mut self, window: &Sequence<T>) {
        const BATCH: usize = 256;
        let (Shape { frames, dims, .. }, first) = (window.shape(), self.frames_seen);
        if dims == 1 {
            self.check_triples(window);
        }
        self.tracks.par_chunks_mut(BATCH).enumerate().for_each(|(batch, tracks)| {
            for frame in 0..frames {
                let points = window.frame(frame)[batch * BATCH * dims..].chunks_exact(dims);
                tracks.iter_mut().zip(points).for_each(|(track, at)| track.add(first + frame, at));
            }
        });
        self.frames_seen += frames;
    }

    /// `window` starts at a multiple of three frames.
    fn check_triples<T: Scalar>(&mut self, window: &Sequence<T>) {
        let alike = |a: &T, b: &T| a.is_zero() == b.is_zero();
        self.triples[0] &= window.values().chunks(3).all(|it| it.iter().all(|b| alike(&it[0], b)));
        self.triples[1] &= (0..window.shape().frames).all(|frame| {
            window.frame(frame).iter().zip(window.frame(frame / 3 * 3)).all(|(a, b)| alike(a, b))
        });
    }

    /// `markers` says that the points are physical things, no two of which can coincide.
    pub fn verdict(&self, zeros: Zeros, markers: bool) -> Verdict {
        let returns = || self.tracks.iter().map(|track| track.returns).filter(|&count| count > 0);
        let flickers = returns().count() >= 3 && returns().sum::<usize>() >= FLICKERS;
        let all = |placeholder| vec![placeholder; self.shape.points];
        let placeholders = match zeros {
            // One zero is a likely value, unless the matrix is a sequence's three coordinates.
            Zeros::Auto if self.shape.dims == 1 => all(flickers && self.triples.contains(&true)),
            Zeros::Auto => self.judge_tracks(flickers, markers),
            _ => all(zeros == Zeros::Missing),
        };
        let mut count = ZeroCount::default();
        for (track, &placeholder) in self.tracks.iter().zip(&placeholders) {
            *(if placeholder { &mut count.missing } else { &mut count.real }) += track.zeros;
        }
        Verdict { placeholders, count }
    }

    fn judge_tracks(&self, flickers: bool, markers: bool) -> Vec<bool> {
        let mut speeds: Vec<_> = self.tracks.iter().filter_map(|track| track.top_speed).collect();
        speeds.sort_unstable_by(f64::total_cmp);
        let usual = speeds.get(speeds.len() / 2).copied().unwrap_or(0.0);
        let jumps = |track: &Track| {
            let limit = JUMP * track.top_speed.unwrap_or(0.0).max(usual);
            track.crossing_speed > limit * track.crossings as f64
        };
        let count =
            |test: &dyn Fn(&Track) -> bool| self.tracks.iter().filter(|it| test(it)).count();
        let resting = count(&|track| track.zeros > 0 && track.crossings == 0);
        let convention = flickers || 2 * count(&jumps) > count(&|track| track.crossings > 0);
        // A lone point that never leaves the origin is how a body-fixed frame of reference looks.
        let never_seen = resting > if convention || markers { 1 } else { MAX_COINCIDENT };
        let judge = |track: &Track| match track.crossings {
            0 => never_seen,
            _ => convention || jumps(track),
        };
        self.tracks.iter().map(judge).collect()
    }
}

impl Track {
    fn add<T: Scalar>(&mut self, frame: usize, point: &[T]) {
        let at: [f64; 3] = std::array::from_fn(|axis| point.get(axis).map_or(0.0, |x| x.as_f64()));
        if at.iter().any(|value| !value.is_finite()) {
            return;
        }
        let speed = |(since, from): (usize, [f64; 3])| {
            let squares = (0..3).map(|axis| (at[axis] - from[axis]).powi(2));
            squares.sum::<f64>().sqrt() / (frame - since) as f64
        };
        let was_zero = self.last_zero > self.last_real.map(|(frame, _)| frame);
        let crossed_from;
        if is_zero(point) {
            crossed_from = self.last_real.filter(|_| !was_zero);
            self.returns += usize::from(crossed_from.is_some());
            self.zeros += 1;
            self.last_zero = Some(frame);
        } else {
            crossed_from = self.last_zero.filter(|_| was_zero).map(|since| (since, [0.0; 3]));
            if let Some(last) = self.last_real.replace((frame, at)) {
                self.top_speed = Some(speed(last).max(self.top_speed.unwrap_or(0.0)));
            }
        }
        if let Some(from) = crossed_from {
            self.crossings += 1;
            self.crossing_speed += speed(from);
        }
    }
}

impl Verdict {
    /// Turns the placeholders of `window` into NaN.
    pub fn apply<T: Scalar>(&self, window: &mut Sequence<T>) {
        let Shape { points, dims, .. } = window.shape();
        window.values_mut().par_chunks_mut(points * dims).for_each(|frame| {
            for (point, &placeholder) in frame.chunks_exact_mut(dims).zip(&self.placeholders) {
                if placeholder && is_zero(point) {
                    point.fill(T::nan());
                }
            }
        });
    }
}

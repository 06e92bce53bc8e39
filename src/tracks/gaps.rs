//! The summary of the gaps: how long they are, where they lie, and whether they come in patches.

use std::ops::Range;

use rayon::prelude::*;

use super::anchors::frame_counts;
use super::matrix::Tracks;
use super::splines::knots;
use super::tuning::CHANCE_ALLOWANCE;
use crate::Scalar;
use crate::data::Weight;
use crate::linalg::simd::vectorised;

/// What a gap's own track says about it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Kind {
    /// The base-4 logarithm of its length, rounded down.
    pub length: u8,
    /// Whether it reaches an end of the sequence.
    pub open: bool,
}

impl Kind {
    const LONGEST: u32 = 6;
    /// The kinds of fewer than 16 frames come first.
    pub const SHORT: usize = 4;
    pub const COUNT: usize = 2 * (Self::LONGEST as usize + 1);

    pub fn of(gap: &Range<usize>, frames: usize) -> Self {
        let length = (gap.len().max(1).ilog2() / 2).min(Self::LONGEST) as u8;
        Self { length, open: (gap.start == 0) | (gap.end == frames) }
    }

    pub fn index(self) -> usize {
        2 * usize::from(self.length) + usize::from(self.open)
    }
}

/// The runs of missing frames of one track.
pub(crate) fn gaps(weights: &[Weight]) -> impl Iterator<Item = Range<usize>> + '_ {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + weights[end..].iter().position(|weight| !weight.is_observed())?;
        end = start + missing_run(weights[start..].iter());
        Some(start..end)
    })
}

/// The run of missing frames that holds `frame`: empty if that frame was observed.
pub(crate) fn gap_around(weights: &[Weight], frame: usize) -> Range<usize> {
    match missing_run(weights[frame..].iter()) {
        0 => frame..frame,
        after => frame - missing_run(weights[..frame].iter().rev())..frame + after,
    }
}

fn missing_run<'a>(weights: impl Iterator<Item = &'a Weight>) -> usize {
    weights.take_while(|weight| !weight.is_observed()).count()
}

pub(crate) struct GapSummary {
    /// For each column, its observations.
    pub observations: Vec<usize>,
    /// For each frame, its observations.
    pub shown: Vec<u32>,
    /// For each frame, a full weight unless it is empty.
    pub occupied: Vec<Weight>,
    /// For each column and kind of gap, its missing entries outside the empty frames. A column that
    /// was never observed has none.
    pub missing: Vec<[u32; Kind::COUNT]>,
}

impl GapSummary {
    pub fn of<T: Scalar>(tracks: &Tracks<T>) -> Self {
        let frames = tracks.shape.frames;
        let shown = frame_counts(tracks, 0..frames, 0..tracks.shape.points);
        let occupied = Vec::from_iter(shown.iter().map(|&count| Weight::from(count > 0)));
        let missing = missing_by_kind(&tracks.weights, &occupied);
        Self { observations: tracks.counts(), shown, occupied, missing }
    }
}

/// For each column of `weights` and each kind of gap, the `occupied` frames that it lacks.
fn missing_by_kind(weights: &[Weight], occupied: &[Weight]) -> Vec<[u32; Kind::COUNT]> {
    let frames = occupied.len();
    let mut before = vec![0];
    occupied
        .iter()
        .for_each(|frame| before.push(before[before.len() - 1] + u32::from(frame.is_observed())));
    let of_column = |weights: &[Weight]| {
        let mut missing = [0; Kind::COUNT];
        let (knots, mut start) = (knots(weights), 0);
        // From knot to knot, since a random mask would make `gaps` mispredict every branch.
        for &end in knots.iter().chain(knots.first().and(Some(&frames))) {
            missing[Kind::of(&(start..end), frames).index()] += before[end] - before[start];
            start = end + 1;
        }
        missing
    };
    weights.par_chunks(frames).map(of_column).collect()
}

/// How much of the loss is occlusion, as two sums whose ratio is the share of the missing points
/// whose whole neighbourhood is missing with them, beyond what independent losses would explain.
/// Frames that are empty count for nothing.
pub(crate) fn occlusion<T: Scalar, N: Iterator<Item = usize>>(
    tracks: &Tracks<T>,
    neighbourhoods: impl Iterator<Item = N>,
) -> [f64; 2] {
    let frames = tracks.shape.frames;
    let (mut observed, mut dark, mut lit) =
        (vec![0u64; frames], vec![0u32; frames], vec![0u16; frames]);
    let (mut count, mut members) = (0.0, 0.0);
    vectorised(
        #[inline(always)]
        || {
            for neighbourhood in neighbourhoods {
                lit.fill(0);
                for member in neighbourhood.take(u16::MAX.into()) {
                    lit.iter_mut()
                        .zip(tracks.weights(member))
                        .for_each(|(lit, weight)| *lit += u16::from(weight.is_observed()));
                    members += 1.0;
                }
                for ((observed, dark), &lit) in observed.iter_mut().zip(&mut dark).zip(&lit) {
                    *observed += u64::from(lit);
                    *dark += u32::from(lit == 0);
                }
                count += 1.0;
            }
        },
    );
    let (mut excess, mut missing) = (0.0, f64::MIN_POSITIVE);
    for (&observed, &dark) in observed.iter().zip(&dark).filter(|&(&observed, _)| observed > 0) {
        let lost = 1.0 - observed as f64 / members;
        excess += f64::from(dark) / count - CHANCE_ALLOWANCE * lost.powf(members / count);
        missing += lost;
    }
    [excess.max(0.0), missing]
}

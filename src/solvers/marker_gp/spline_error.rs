//! The spline's error in a gap, measured by bridging similar stretches of the same track.

use std::ops::Range;

use super::track::{Gaussian, Track};
use super::tuning::TEST_STRETCHES;
use crate::geometry::rigid::{Vector, squared_distance};
use crate::linalg::statistics::mean;

/// Sets the variance of every missing frame. It is `unknown` where nothing can be measured.
pub(super) fn assess(track: &mut Track, unknown: f64) {
    let (frames, count) = (track.positions.len(), track.observed.len());
    let (first, last) = (track.observed[0], track.observed[count - 1]);
    for (gap, edge) in [(0..first, first), (last + 1..frames, last)] {
        let rate = drift(track, gap.len().div_ceil(2));
        set(track, gap, |frame| rate.map_or(unknown, |rate| rate * frame.abs_diff(edge) as f64));
    }
    let growth = growth(track);
    for before in 0..count - 1 {
        let bridge = Bridge::new(&track.observed, before, before + 1);
        let gap = bridge.frames[1] + 1..bridge.frames[2];
        if !gap.is_empty() {
            let rate = roughness(track, before, gap.len() + 1, growth);
            // Across a long gap, a spline magnifies noise about twice as much as a bridge does.
            let magnified = 1.0 + (1.0 - growth).max(0.0) * (1.0 - 1.0 / gap.len() as f64);
            set(track, gap, |frame| {
                rate.map_or(unknown, |rate| magnified * rate * bridge.sag(frame))
            });
        }
    }
}

fn set(track: &mut Track, gap: Range<usize>, variance: impl Fn(usize) -> f64) {
    gap.for_each(|frame| track.positions[frame].variance = variance(frame).max(Gaussian::EXACT));
}

/// The mean squared displacement per frame, over lags near `lag`.
fn drift(track: &Track, lag: usize) -> Option<f64> {
    let observed = &track.observed;
    let starts = observed.iter().step_by(observed.len().div_ceil(16 * TEST_STRETCHES));
    mean(starts.filter_map(|&from| {
        let to =
            observed[observed.partition_point(|&frame| frame < from + lag).min(observed.len() - 1)];
        let [a, b] = [from, to].map(|frame| track.positions[frame].mean);
        (to > from).then(|| squared_distance(a, b) / (to - from) as f64)
    }))
}

/// The power of [`Bridge::sag`] with which the error grows over the shortest stretches: near 0
/// where noise dominates, and above 1 for smooth motion.
fn growth(track: &Track) -> f64 {
    let count = track.observed.len();
    let [narrow, wide] = [1, 2].map(|reach| {
        let middles = (3..count.saturating_sub(3)).step_by(count.div_ceil(40 * TEST_STRETCHES));
        let trials = middles.map(|middle| trial(track, [middle - reach, middle, middle + reach]));
        trials.fold([0.0; 2], |sums, [error, sag]| {
            [sums[0] + (error + Gaussian::EXACT).ln(), sums[1] + sag.ln()]
        })
    });
    if wide[1] > narrow[1] {
        ((wide[0] - narrow[0]) / (wide[1] - narrow[1])).clamp(0.0, 2.5)
    } else {
        1.0
    }
}

/// The squared error and the sag at one observation, when bridging from an earlier to a later one.
fn trial(track: &Track, [from, middle, to]: [usize; 3]) -> [f64; 2] {
    let (bridge, frame) = (Bridge::new(&track.observed, from, to), track.observed[middle]);
    [squared_distance(bridge.at(track, frame), track.positions[frame].mean), bridge.sag(frame)]
}

/// The squared error per unit of [`Bridge::sag`], over stretches about `width` frames wide on
/// either side of the gap that follows observation `before`.
fn roughness(track: &Track, before: usize, width: usize, growth: f64) -> Option<f64> {
    let (observed, half) = (&track.observed[..], width.div_ceil(2));
    let back = |from: usize| {
        let start = from.saturating_sub(half);
        (start + observed[start..from].partition_point(|&frame| frame + half <= observed[from]))
            .saturating_sub(1)
    };
    let on = |from: usize| {
        let end = (from + half).min(observed.len() - 1);
        from + observed[from..end].partition_point(|&frame| frame < observed[from] + half)
    };
    let earlier = std::iter::successors(Some(back(before)), |&middle| Some(back(middle)))
        .take(TEST_STRETCHES);
    let later = std::iter::successors(Some(on(before + 1)), |&middle| Some(on(middle)))
        .take(TEST_STRETCHES);
    let inner = |middle: &usize| (1..observed.len() - 1).contains(middle);
    let own_sag = Bridge::new(observed, before, before + 1).sag(observed[before] + half);
    let probe = |middle: usize| {
        let [error, sag] = trial(track, [back(middle), middle, on(middle)]);
        let ratio = own_sag / sag;
        error / own_sag * if ratio < 1.0 { ratio.powf(growth) } else { ratio }
    };
    // A gap that dwarfs the rest of the track leaves only the observations at its edges to test.
    mean(earlier.chain(later).filter(inner).map(probe))
        .or_else(|| mean([before, before + 1].into_iter().filter(inner).map(probe)))
}

/// The cubic between two observations that takes its slopes from the observations beyond them.
struct Bridge {
    /// The outer two repeat the inner two at the ends of the track.
    frames: [usize; 4],
}

impl Bridge {
    fn new(observed: &[usize], from: usize, to: usize) -> Self {
        Self {
            frames: [from.saturating_sub(1), from, to, (to + 1).min(observed.len() - 1)]
                .map(|i| observed[i]),
        }
    }

    fn at(&self, track: &Track, frame: usize) -> Vector {
        let weight = |&knot: &usize| -> f64 {
            let others = self.distinct().filter(|&other| other != knot);
            let factor =
                |other: usize| (frame as f64 - other as f64) / (knot as f64 - other as f64);
            others.map(factor).product()
        };
        self.distinct().fold([0.0; 3], |sum, knot| {
            let (weight, position) = (weight(&knot), track.positions[knot].mean);
            std::array::from_fn(|axis| sum[axis] + weight * position[axis])
        })
    }

    fn distinct(&self) -> impl Iterator<Item = usize> {
        (0..4).filter(|&i| i == 0 || self.frames[i] != self.frames[i - 1]).map(|i| self.frames[i])
    }

    /// The variance at `frame`, up to a factor, if the acceleration is white noise.
    fn sag(&self, frame: usize) -> f64 {
        let [outer, from, to, beyond] = self.frames;
        let (past, left, width) = ((frame - from) as f64, (to - frame) as f64, (to - from) as f64);
        // The slope at an end is the less certain, the further off the next observation is.
        let [lead, trail] = [from - outer, beyond - to]
            .map(|step| if step == 0 { width } else { width.min(step as f64) });
        (past * left / width).powi(2)
            * (past * left / width + (lead * left * left + trail * past * past) / (width * width))
    }
}

//! The spline's error in a gap, measured by bridging similar stretches of the same track.

use std::ops::Range;

use super::rigid::{Vector, squared_distance};
use super::track::{Estimate, Track};

/// Stretches that are tried on each side of a gap.
const PROBES: usize = 5;

/// Sets the variance of every unseen frame. It is `unknown` where nothing can be measured.
pub(super) fn assess(track: &mut Track, unknown: f64) {
    let (frames, count) = (track.estimates.len(), track.sightings.len());
    let (first, last) = (track.sightings[0], track.sightings[count - 1]);
    for (gap, edge) in [(0..first, first), (last + 1..frames, last)] {
        let rate = drift(track, gap.len().div_ceil(2));
        set(track, gap, |frame| rate.map_or(unknown, |rate| rate * frame.abs_diff(edge) as f64));
    }
    for before in 0..count - 1 {
        let bridge = Bridge::new(&track.sightings, before, before + 1);
        let gap = bridge.frames[1] + 1..bridge.frames[2];
        if !gap.is_empty() {
            let rate = roughness(track, before, gap.len() + 1);
            set(track, gap, |frame| rate.map_or(unknown, |rate| rate * bridge.sag(frame)));
        }
    }
}

fn set(track: &mut Track, gap: Range<usize>, variance: impl Fn(usize) -> f64) {
    gap.for_each(|frame| track.estimates[frame].variance = variance(frame).max(Estimate::EXACT));
}

/// The mean squared displacement per frame, over lags near `lag`.
fn drift(track: &Track, lag: usize) -> Option<f64> {
    let sightings = &track.sightings;
    let starts = sightings.iter().step_by(sightings.len().div_ceil(16 * PROBES));
    mean(starts.filter_map(|&from| {
        let to = sightings
            [sightings.partition_point(|&frame| frame < from + lag).min(sightings.len() - 1)];
        let [a, b] = [from, to].map(|frame| track.estimates[frame].position);
        (to > from).then(|| squared_distance(a, b) / (to - from) as f64)
    }))
}

/// The squared error per unit of [`Bridge::sag`], over stretches about `width` frames wide on
/// either side of the gap that follows sighting `before`.
fn roughness(track: &Track, before: usize, width: usize) -> Option<f64> {
    let (sightings, half) = (&track.sightings[..], width.div_ceil(2));
    let back = |from: usize| {
        let start = from.saturating_sub(half);
        (start + sightings[start..from].partition_point(|&frame| frame + half <= sightings[from]))
            .saturating_sub(1)
    };
    let on = |from: usize| {
        let end = (from + half).min(sightings.len() - 1);
        from + sightings[from..end].partition_point(|&frame| frame < sightings[from] + half)
    };
    let earlier =
        std::iter::successors(Some(back(before)), |&middle| Some(back(middle))).take(PROBES);
    let later =
        std::iter::successors(Some(on(before + 1)), |&middle| Some(on(middle))).take(PROBES);
    let inner = |middle: &usize| (1..sightings.len() - 1).contains(middle);
    let probe = |middle: usize| {
        let (bridge, frame) = (Bridge::new(sightings, back(middle), on(middle)), sightings[middle]);
        squared_distance(bridge.at(track, frame), track.estimates[frame].position)
            / bridge.sag(frame)
    };
    // A gap that dwarfs the rest of the track leaves only the sightings at its edges to test.
    mean(earlier.chain(later).filter(inner).map(probe))
        .or_else(|| mean([before, before + 1].into_iter().filter(inner).map(probe)))
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// The cubic between two sightings that takes its slopes from the sightings beyond them.
struct Bridge {
    /// The outer two repeat the inner two at the ends of the track.
    frames: [usize; 4],
}

impl Bridge {
    fn new(sightings: &[usize], from: usize, to: usize) -> Self {
        Self {
            frames: [from.saturating_sub(1), from, to, (to + 1).min(sightings.len() - 1)]
                .map(|i| sightings[i]),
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
            let (weight, position) = (weight(&knot), track.estimates[knot].position);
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
        // The slope at an end is the less certain, the further off the next sighting is.
        let [lead, trail] = [from - outer, beyond - to]
            .map(|step| if step == 0 { width } else { width.min(step as f64) });
        (past * left / width).powi(2)
            * (past * left / width + (lead * left * left + trail * past * past) / (width * width))
    }
}

//! Evidence from space: whether a point keeps its distances from its stiffest neighbours.

use super::odds::Odds;
use super::steps::{Scales, Steps};
use super::tuning::*;
use crate::Scalar;
use crate::data::Weight;
use crate::geometry::rigid::{minus, squared_distance, vector};
use crate::linalg::statistics::{median, quantile, sort_by_number};
use crate::tracks::Tracks;
use crate::tracks::neighbours::Neighbours;

/// The links from one point to its witnesses: the neighbours that keep the steadiest distance from
/// it, stiffest first.
pub(super) struct Links {
    links: Vec<Link>,
    /// All the points that were considered.
    pub nearby: Vec<usize>,
}

struct Link {
    other: usize,
    length: f64,
    /// Those of a departure from that length.
    odds: Odds,
    /// The square of an ordinary change from one frame to the next.
    change: f64,
}

impl Links {
    pub fn new<T: Scalar>(
        tracks: &Tracks<T>,
        neighbours: &Neighbours<'_, T>,
        steps: &Steps,
        scales: Scales,
    ) -> Self {
        let (column, frames) = (steps.column, samples(tracks, steps));
        // At several times, since the point may be misplaced at one.
        let times = frames.iter().skip(frames.len() / 6).step_by(frames.len() / 3 + 1);
        let mut nearby = Vec::from_iter(
            times.flat_map(|&frame| neighbours.near(column, &(frame..frame + 1), NEARBY)),
        );
        nearby.sort_unstable();
        nearby.dedup();
        let link = |&other: &usize| {
            let shared = frames.iter().filter(|&&frame| {
                [column, other].iter().all(|&it| tracks.weights(it)[frame] > Weight::GUESS)
            });
            let distances = Vec::from_iter(shared.map(|&it| distance(tracks, column, other, it)));
            let fewest = FEWEST_SAMPLES[usize::from(scales.density > 0.5)];
            let count = Some(distances.len()).filter(|&count| count >= fewest)? as f64;
            let length = median(distances.iter().copied())?;
            let deviation = quantile(distances.iter().map(|it| (it - length).abs()), 0.75)?;
            // A few samples show only some of the poses.
            let spread = deviation * (1.0 + 2.0 * FEWEST_SAMPLES[0] as f64 / count)
                + (GIVE[0] + STRETCH * scales.density) * length;
            let odds = Odds::new(1, spread * spread + scales.tiny, scales.fault);
            let link = Link { other, length, odds, change: 0.0 };
            // A distance that wanders says the same wrong thing for many frames.
            (deviation * deviation < LOOSEST * LOOSEST * scales.fault).then_some((
                spread + GIVE[1] * length,
                count / frames.len() as f64,
                link,
            ))
        };
        let mut ranked = Vec::from_iter(nearby.iter().filter_map(link));
        sort_by_number(&mut ranked, |it| it.0);
        // Enough of them that a frame shows the wanted number.
        let mut present = 0.0;
        let enough = ranked.into_iter().take_while(|&(_, share, _)| {
            present += share;
            present - share < WITNESSES as f64
        });
        let with_change = |(.., link): (f64, f64, Link)| {
            let changes =
                frames.iter().filter_map(|&frame| change(tracks, column, link.other, frame));
            let usual = quantile(changes.map(f64::abs), 0.75).unwrap_or(f64::INFINITY);
            let usual = usual + STRETCH * scales.density * link.length;
            Link { change: (usual * usual + scales.tiny).min(scales.fault), ..link }
        };
        Self { links: enough.map(with_change).collect(), nearby }
    }

    pub fn witnesses(&self) -> impl Iterator<Item = usize> + '_ {
        self.links.iter().map(|link| link.other)
    }

    /// The log odds that the point `column` is where it should be in `frame`, if each point's sample
    /// is taken from the column that `source` names. `None` if it is missing.
    #[inline(always)]
    pub fn fit<T: Scalar>(
        &self,
        tracks: &Tracks<T>,
        column: usize,
        frame: usize,
        source: impl Fn(usize) -> usize,
    ) -> Option<f64> {
        let own = Some(source(column)).filter(|&own| tracks.is_observed(own, frame))?;
        let (mut sum, mut counted) = (0.0, 0);
        for Link { other, length, odds, .. } in &self.links {
            if counted < WITNESSES && tracks.is_observed(source(*other), frame) {
                let strain = distance(tracks, own, source(*other), frame) - length;
                (sum, counted) = (sum + odds.of(strain * strain).max(LINK_FLOOR), counted + 1);
            }
        }
        Some(LINK_WEIGHT * sum)
    }

    /// The log odds that the distances change smoothly in step `k`. A new pose comes
    /// gradually, and a fault at once.
    #[inline(always)]
    pub fn steadiness<T: Scalar>(&self, tracks: &Tracks<T>, steps: &Steps, k: usize) -> f64 {
        let relative_roughness = steps.relative_roughness(k);
        let odds = |link: &Link| {
            let at = |frame| change(tracks, steps.column, link.other, frame);
            let frame = steps.frames[k] as usize;
            let own = at(frame)?;
            // What the steps on both sides share is motion.
            let around = at(frame - 1)
                .zip((frame + 1 < tracks.shape.frames).then(|| at(frame + 1)).flatten());
            let change = around.map_or(own, |(before, after)| abrupt_part(before, after, own));
            Some(
                Odds::new(1, link.change * relative_roughness, steps.scales.fault)
                    .of(change * change)
                    .max(LINK_FLOOR),
            )
        };
        LINK_WEIGHT * self.links.iter().filter_map(odds).take(WITNESSES).sum::<f64>()
    }

    /// Whether most witnesses make the same step as `column` between two frames.
    pub fn share_step<T: Scalar>(
        &self,
        tracks: &Tracks<T>,
        column: usize,
        ends: [usize; 2],
    ) -> bool {
        let step = |column| {
            let [from, to] = ends.map(|frame| vector(tracks.at(column, frame)));
            minus(to, from)
        };
        let length = squared_distance(step(column), [0.0; 3]);
        let present = |&other: &usize| ends.iter().all(|&frame| tracks.is_observed(other, frame));
        let vote =
            |other| if 4.0 * squared_distance(step(other), step(column)) < length { 1 } else { -1 };
        self.witnesses().filter(present).map(vote).sum::<i32>() > 0
    }
}

/// What is left of the change `own`, once it is taken as a stage between the changes around it.
#[inline(always)]
fn abrupt_part(before: f64, after: f64, own: f64) -> f64 {
    let is_gradual = before * own > 0.0 && after * own > 0.0;
    if is_gradual { (own.abs() - GRADUAL * before.abs().min(after.abs())).max(0.0) } else { own }
}

#[inline(always)]
fn distance<T: Scalar>(tracks: &Tracks<T>, a: usize, b: usize, frame: usize) -> f64 {
    crate::linalg::statistics::squared_distance(tracks.at(a, frame), tracks.at(b, frame)).sqrt()
}

/// By how much that distance has grown since the frame before, if both frames show both points.
#[inline(always)]
fn change<T: Scalar>(tracks: &Tracks<T>, a: usize, b: usize, frame: usize) -> Option<f64> {
    let at = |frame| {
        (tracks.is_observed(a, frame) && tracks.is_observed(b, frame))
            .then(|| distance(tracks, a, b, frame))
    };
    Some(at(frame)? - at(frame.checked_sub(1)?)?)
}

/// Observed frames, spaced half by time and half by motion. By time alone, a long rest would make
/// every pair look stiff.
fn samples<T: Scalar>(tracks: &Tracks<T>, steps: &Steps) -> Vec<usize> {
    let frames = Vec::from_iter(steps.frames.iter().map(|&frame| frame as usize));
    if frames.len() <= SAMPLES {
        return frames;
    }
    let at = |frame: usize| vector(tracks.at(steps.column, frame));
    let is_sound = |k: usize| f64::from(steps.odds[k] > 0.0 && !steps.is_at_gap(k));
    let moves = Vec::from_iter(
        (1..frames.len())
            .map(|k| is_sound(k) * squared_distance(at(frames[k]), at(frames[k - 1])).sqrt()),
    );
    let usual = moves.iter().sum::<f64>() / moves.len() as f64 + f64::MIN_POSITIVE;
    let mut clock = 0.0;
    let ticks = |&(_, length): &(usize, &f64)| {
        let before = clock;
        clock += (1.0 + length / usual) * SAMPLES as f64 / (2 * moves.len()) as f64;
        clock as usize > before as usize
    };
    frames.into_iter().zip(&moves).filter(ticks).map(|(frame, _)| frame).collect()
}

//! Wrong samples, as marker systems and trackers deliver them.

use std::ops::{Range, RangeInclusive};

use rand::RngExt;
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;

use super::visibility::{cloud, patch};
use crate::{Scalar, Sequence, Shape};

/// The frames of a burst, and of any other fault.
const BURST: RangeInclusive<usize> = 1..=5;
const EPISODE: RangeInclusive<usize> = 10..=60;
/// The neighbours that a label may be exchanged with.
const PARTNERS: usize = 4;
/// Places that are tried for each fault, before a crowded sequence has to do without it.
const ATTEMPTS: usize = 20;

/// How many of each, and how far bursts and ghosts are thrown.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Faults {
    pub bursts: (usize, f64),
    pub ghosts: (usize, f64),
    pub held: usize,
    pub swaps: usize,
}

impl Faults {
    /// Spoils `sequence`. No two faults of one point touch, and none begins in the first frame.
    pub fn apply<T: Scalar>(self, sequence: &mut Sequence<T>, rng: &mut Pcg64) {
        let Shape { frames, points, dims } = sequence.shape();
        if self == Self::default() || frames < 2 {
            return;
        }
        let (sound, mut is_spoiled) = (sequence.clone(), vec![false; frames * points]);
        let first = cloud(&sound, 0);
        let mut place =
            |count: usize, lengths: RangeInclusive<usize>, is_pair: bool, rng: &mut Pcg64| {
                let attempt = |_| {
                    let (point, start) = (rng.random_range(0..points), rng.random_range(1..frames));
                    let run = start..frames.min(start + rng.random_range(lengths.clone()));
                    let near = if is_pair { patch(&first, point, PARTNERS) } else { vec![point] };
                    let other = near[rng.random_range(0..near.len())];
                    let entries = |run: Range<usize>| {
                        run.flat_map(|frame| [point, other].map(|it| frame * points + it))
                    };
                    let is_free =
                        !entries(start - 1..frames.min(run.end + 1)).any(|entry| is_spoiled[entry]);
                    (is_free && is_pair == (other != point)).then(|| {
                        entries(run.clone()).for_each(|entry| is_spoiled[entry] = true);
                        ([point, other], run)
                    })
                };
                let count = count.min(frames * points);
                Vec::from_iter((0..ATTEMPTS * count).filter_map(attempt).take(count))
            };
        for ([a, b], run) in place(self.swaps, EPISODE, true, rng) {
            for (frame, (to, from)) in run.flat_map(|frame| [(frame, (a, b)), (frame, (b, a))]) {
                sequence.point_mut(frame, to).copy_from_slice(sound.point(frame, from));
            }
        }
        for ([point, _], run) in place(self.held, EPISODE, false, rng) {
            run.clone().for_each(|frame| {
                sequence.point_mut(frame, point).copy_from_slice(sound.point(run.start - 1, point))
            });
        }
        for ((count, distance), lengths, stands_still) in
            [(self.ghosts, EPISODE, true), (self.bursts, BURST, false)]
        {
            for ([point, _], run) in place(count, lengths, false, rng) {
                let (throw, start) = (random_offset(dims, distance, rng), run.start);
                for frame in run {
                    let wobble =
                        random_offset(dims, distance * if stands_still { 0.005 } else { 0.1 }, rng);
                    let base = sound.point(if stands_still { start } else { frame }, point);
                    for (axis, value) in sequence.point_mut(frame, point).iter_mut().enumerate() {
                        *value = base[axis] + T::of(throw[axis] + wobble[axis]);
                    }
                }
            }
        }
    }
}

/// A vector of this `length`, in a random direction.
fn random_offset(dims: usize, length: f64, rng: &mut Pcg64) -> Vec<f64> {
    let normal = Vec::from_iter((0..dims).map(|_| rng.sample::<f64, _>(StandardNormal)));
    let norm = normal.iter().copied().fold(f64::MIN_POSITIVE, f64::hypot);
    normal.into_iter().map(|part| part / norm * length).collect()
}

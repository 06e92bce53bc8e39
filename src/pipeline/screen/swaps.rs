//! Exchanged labels. Where a track jumps or should be dropped, another may hold its samples. Such a
//! seed is grown both ways while the exchange explains the frames better.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::evidence::Evidence;
use super::moves::Move;
use super::tuning::*;
use crate::Scalar;
use crate::linalg::statistics::sort_by_number;

/// Pairs of tracks, and a frame in which they may be exchanged.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Seed {
    pairs: Vec<[usize; 2]>,
    frame: usize,
}

pub(super) struct Swaps<'a, T> {
    pub evidence: &'a Evidence<'a, T>,
}

impl<T: Scalar> Swaps<'_, T> {
    /// Those that the jumps of `columns` and the proposed `drops` suggest.
    pub fn seeds(&self, columns: &[usize], drops: &[Move]) -> Vec<Seed> {
        let mut jumps = BTreeMap::<usize, Vec<usize>>::new();
        for steps in columns.iter().map(|&column| self.evidence.steps(column)) {
            for (_, &frame) in
                steps.odds.iter().zip(&steps.frames).filter(|(odds, _)| f64::from(**odds) < JUMP)
            {
                jumps.entry(frame as usize).or_default().push(steps.column);
            }
        }
        let mut misfits = BTreeMap::<usize, Vec<usize>>::new();
        for Move { pairs, frames, .. } in drops {
            frames.clone().for_each(|frame| misfits.entry(frame).or_default().push(pairs[0][0]));
        }
        let mut seeds: Vec<Seed> = jumps
            .par_iter()
            .flat_map_iter(|(&frame, columns)| self.at_jump(frame, columns))
            .collect();
        seeds.par_extend(drops.par_iter().flat_map_iter(|drop| self.in_drop(drop, &misfits)));
        seeds.sort_unstable();
        seeds.dedup();
        seeds
    }

    /// The tracks that continue each other better than themselves: each pair, and all at once, since
    /// the members of a cluster that changed places whole still vouch for each other.
    fn at_jump(&self, frame: usize, jumping: &[usize]) -> Vec<Seed> {
        let mut matches = Vec::new();
        for &a in jumping {
            let others = jumping.iter().take(PARTNERS[1]).chain(&self.evidence.links(a).nearby);
            let scored = others
                .filter(|&&b| b != a)
                .map(|&b| (self.step_gain([a, b], frame), [a.min(b), a.max(b)]));
            matches.extend(scored.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 > -JUMP));
        }
        sort_by_number(&mut matches, |it| -it.0);
        let mut pairs = Vec::<[usize; 2]>::new();
        for (_, pair) in matches {
            pairs.extend(pair.iter().all(|it| !pairs.as_flattened().contains(it)).then_some(pair));
        }
        let groups =
            pairs.iter().map(|&pair| vec![pair]).chain((pairs.len() > 1).then(|| pairs.clone()));
        groups
            .flat_map(|pairs| [frame - 1, frame].map(|frame| Seed { pairs: pairs.clone(), frame }))
            .collect()
    }

    /// The tracks whose samples suit the dropped one best, or which its samples suit.
    fn in_drop(&self, drop: &Move, misfits: &BTreeMap<usize, Vec<usize>>) -> Vec<Seed> {
        let (a, steps) = (drop.pairs[0][0], self.evidence.steps(drop.pairs[0][0]));
        let middle = (steps.before(drop.frames.start) + steps.before(drop.frames.end)) / 2;
        let frame = steps.frames[middle] as usize;
        let others = misfits[&frame].iter().take(PARTNERS[1]).chain(&self.evidence.links(a).nearby);
        let pairs = others.filter(|&&b| b != a).map(|&b| [a.min(b), a.max(b)]);
        let mut ranked = Vec::from_iter(pairs.map(|pair| (self.link_gain(&[pair], frame), pair)));
        sort_by_number(&mut ranked, |it| -it.0);
        ranked.dedup();
        let best = ranked.into_iter().take(PARTNERS[0]).filter(|&(gain, _)| gain > 0.0);
        best.map(|(_, pair)| Seed { pairs: vec![pair], frame }).collect()
    }

    /// The most profitable exchange around `seed`.
    pub fn grow(&self, Seed { pairs, frame }: Seed) -> Option<Move> {
        let frames = self.evidence.tracks.shape.frames;
        let (after, end) = self.extend(&pairs, (frame..frames).map(|it| (Some(it), it + 1)))?;
        let earlier =
            (self.evidence.steps(pairs[0][0]).scales.trusted..frame).rev().map(|it| (Some(it), it));
        let (before, start) = self.extend(&pairs, [(None, frame)].into_iter().chain(earlier))?;
        Some(Move { pairs, frames: start..end, profit: before + after })
            .filter(|it| it.profit > 0.0)
    }

    /// The best place to stop along a `path` of frames and the boundaries beyond them, and its profit.
    fn extend(
        &self,
        pairs: &[[usize; 2]],
        path: impl Iterator<Item = (Option<usize>, usize)>,
    ) -> Option<(f64, usize)> {
        let (mut gains, mut best) = (0.0, None::<(f64, usize)>);
        let most = 2.0 * MAX_ODDS * pairs.len() as f64;
        for (frame, boundary) in path {
            gains += frame.map_or(0.0, |frame| self.link_gain(pairs, frame));
            if best.is_some_and(|(profit, _)| gains + most < profit) {
                break;
            }
            let step_gain: f64 = pairs.iter().map(|&pair| self.step_gain(pair, boundary)).sum();
            let profit =
                gains + step_gain.min(CUT[0] * step_gain) - SWAP[0] * (pairs.len() as f64).sqrt();
            best = best.filter(|best| best.0 >= profit).or(Some((profit, boundary)));
        }
        best
    }

    /// By how much the distances of `frame` gain from the exchange.
    fn link_gain(&self, pairs: &[[usize; 2]], frame: usize) -> f64 {
        let columns = pairs.as_flattened();
        let source = |column| {
            columns.iter().position(|&it| it == column).map_or(column, |place| columns[place ^ 1])
        };
        let gain = |&column: &usize| {
            let links = self.evidence.links(column);
            links.fit(self.evidence.tracks, column, frame, source).unwrap_or(0.0).min(FRAME_CAP[1])
                - links
                    .fit(self.evidence.tracks, column, frame, |it| it)
                    .unwrap_or(0.0)
                    .min(FRAME_CAP[1])
        };
        columns.iter().map(gain).sum::<f64>() - SWAP[1] * pairs.len() as f64
    }

    /// By how much the steps into `frame` gain if two tracks change places there.
    fn step_gain(&self, pair: [usize; 2], frame: usize) -> f64 {
        let steps = pair.map(|column| self.evidence.steps(column));
        let places = steps.map(|steps| steps.before(frame));
        let across = |(from, to): (usize, usize)| {
            if places[from] == 0 || places[to] == steps[to].frames.len() {
                return 0.0;
            }
            let start = steps[from].start(self.evidence.tracks, places[from] - 1);
            steps[from].continuity(
                self.evidence.tracks.shape.dims,
                start,
                steps[to].end(self.evidence.tracks, places[to]),
            )
        };
        let own =
            |side: usize| steps[side].odds.get(places[side]).map_or(0.0, |&odds| f64::from(odds));
        // One jump in place of another mends nothing. On a surface, some point continues any track by chance.
        let (crossings, own) = ([(0, 1), (1, 0)].map(across), own(0) + own(1));
        let step_gain = crossings[0] + crossings[1] - own;
        if crossings.iter().any(|&odds| odds < JUMP) {
            step_gain.min(0.0)
        } else {
            step_gain.min(step_gain * (1.0 - steps[0].scales.density))
        }
    }
}

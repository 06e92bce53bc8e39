//! Observed points to hide, in the shape of the real gaps.
//!
//! A solver that is good at scattered losses can be hopeless inside a hole, so the test must look
//! like the job. Real gaps are drawn in proportion to their length and moved to another time, along
//! with the neighbouring points that vanished together with them.

use std::ops::Range;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::Scalar;
use crate::graph::Features;
use crate::graph::kd_tree::KdTree;
use crate::solvers::tracks::{Tracks, squared_distance};

/// The largest share of the observations that is hidden.
const SHARE: f64 = 0.07;
/// Gaps drawn, at most: enough for quantiles within a percent or two.
const DRAWS: usize = 3000;
/// Hidden points that are always worth having, however little is really missing.
const ENOUGH: usize = 300;
/// Neighbours asked whether they vanished too.
const WITNESSES: usize = 8;
/// Up to this many points, all are asked, if the gap is at least `TELLING_GAP` frames long.
const FEW_POINTS: usize = 256;
const TELLING_GAP: usize = 10;
/// Times tried for a region, so that it lands where there is something to hide.
const PLACEMENTS: usize = 6;

/// One hidden observation.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hidden<T> {
    pub column: usize,
    pub frame: usize,
    position: [T; 3],
}

impl<T: Scalar> Hidden<T> {
    /// The distance from what was observed to what `tracks` holds now.
    pub fn error(&self, tracks: &Tracks<T>) -> f64 {
        squared_distance(tracks.at(self.column, self.frame), &self.position).sqrt()
    }

    /// The same observation, in tracks that number their columns differently.
    pub fn moved_to(self, column: usize) -> Self {
        Self { column, ..self }
    }

    pub fn restore(&self, tracks: &mut Tracks<T>) {
        let dims = tracks.shape.dims;
        tracks.at_mut(self.column, self.frame).copy_from_slice(&self.position[..dims]);
        tracks.seen_mut(self.column)[self.frame] = true;
    }
}

/// Draws observations to hide. The choice follows the geometry, not the numbering of the points.
pub(crate) struct Holdout<'a, T: Scalar> {
    tracks: &'a mut Tracks<T>,
    features: &'a Features,
    tree: &'a KdTree,
    random: Pcg64Mcg,
    /// The mask before anything was hidden.
    original: Vec<bool>,
    sightings: Vec<usize>,
    /// For each column, how many more of its sightings may go.
    spare: Vec<usize>,
    hidden: Vec<Hidden<T>>,
}

impl<'a, T: Scalar> Holdout<'a, T> {
    pub fn new(
        tracks: &'a mut Tracks<T>,
        features: &'a Features,
        tree: &'a KdTree,
        seed: u64,
    ) -> Self {
        let sightings = tracks.sightings();
        let spare = sightings.iter().map(|count| count.saturating_sub(1) / 2).collect();
        let (original, random) = (tracks.seen.clone(), Pcg64Mcg::seed_from_u64(seed));
        Self { tracks, features, tree, random, original, sightings, spare, hidden: Vec::new() }
    }

    /// Hides copies of the real gaps, and returns them. Their old values stay in the tracks.
    pub fn like_the_gaps(&mut self) -> Vec<Hidden<T>> {
        let frames = self.tracks.shape.frames;
        let empty = self.copy_empty_frames();
        let (copied, empty_count) =
            (self.hidden.len(), empty.iter().filter(|&&empty| empty).count());
        let mut total = 0;
        let running_total = |&column: &u32| {
            let sightings = self.sightings[column as usize];
            total += if sightings > 0 { frames - empty_count - sightings } else { 0 };
            total
        };
        let totals: Vec<usize> = self.tree.order().iter().map(running_total).collect();
        let budget = self.budget().min(total.max(ENOUGH));
        for _ in 0..if total > 0 { DRAWS } else { 0 } {
            if self.hidden.len() - copied >= budget {
                break;
            }
            let pick = self.random.random_range(0..total);
            let column = self.tree.order()[totals.partition_point(|&total| total <= pick)] as usize;
            let frame = loop {
                let frame = self.random.random_range(0..frames);
                if !self.original[column * frames + frame] && !empty[frame] {
                    break frame;
                }
            };
            match &self.region(column, frame)[..] {
                [(_, gap)] => self.imitate(column, gap),
                region => self.transplant(region),
            }
        }
        std::mem::take(&mut self.hidden)
    }

    /// Hides single sightings anywhere, and returns them.
    pub fn scattered(&mut self) -> Vec<Hidden<T>> {
        let (frames, wanted) = (self.tracks.shape.frames, (self.budget() / 4).clamp(1, DRAWS));
        for _ in 0..100 * wanted {
            if self.hidden.len() == wanted {
                break;
            }
            let column = self.tree.order()[self.random.random_range(0..self.sightings.len())];
            let frame = self.random.random_range(0..frames);
            self.hide(column as usize, frame);
        }
        std::mem::take(&mut self.hidden)
    }

    fn budget(&self) -> usize {
        let seen = self.sightings.iter().sum::<usize>() as f64;
        // Where little is known, every sighting is needed.
        let scarcity = (4.0 * seen / self.original.len() as f64).min(1.0);
        (SHARE * scarcity * seen).ceil() as usize
    }

    /// Hides a few whole frames if the input has empty ones, and returns which those are.
    fn copy_empty_frames(&mut self) -> Vec<bool> {
        let frames = self.tracks.shape.frames;
        let mut occupied = vec![false; frames];
        for seen in self.original.chunks_exact(frames) {
            occupied.iter_mut().zip(seen).for_each(|(occupied, &seen)| *occupied |= seen);
        }
        let empty: Vec<usize> = (0..frames).filter(|&frame| !occupied[frame]).collect();
        let mut copied = 0;
        while copied < empty.len().min((SHARE / 3.0 * frames as f64).ceil() as usize) {
            let run = gap_around(&occupied, empty[self.random.random_range(0..empty.len())]);
            copied += run.len();
            let region: Vec<_> =
                self.tree.order().iter().map(|&column| (column as usize, run.clone())).collect();
            self.transplant(&region);
        }
        occupied.into_iter().map(|occupied| !occupied).collect()
    }

    /// The gap of `column` around `frame`, and the like gaps of the points joined to it.
    fn region(&self, column: usize, frame: usize) -> Vec<(usize, Range<usize>)> {
        let (frames, limit) = (self.tracks.shape.frames, self.sightings.len() / 25);
        let gap_of = |column: usize| gap_around(&self.original[column * frames..][..frames], frame);
        let first = gap_of(column);
        let alike = |gap: &Range<usize>| {
            let shared = gap.end.min(first.end).saturating_sub(gap.start.max(first.start));
            5 * shared >= 3 * (gap.len() + first.len() - shared)
        };
        if self.sightings.len() <= FEW_POINTS && first.len() >= TELLING_GAP {
            // Among a few markers, such a long gap is not shared by chance, however far apart they are.
            let same = |gap: &Range<usize>| {
                10 * (gap.start.abs_diff(first.start) + gap.end.abs_diff(first.end)) <= first.len()
            };
            let others = self
                .tree
                .order()
                .iter()
                .map(|&other| other as usize)
                .filter(|&other| other != column);
            return [column]
                .into_iter()
                .chain(others)
                .map(|member| (member, gap_of(member)))
                .filter(|(_, gap)| same(gap))
                .collect();
        }
        let mut region = vec![(column, first.clone())];
        let mut members = std::collections::HashSet::from([column]);
        let mut visited = 0;
        while visited < region.len() && region.len() < limit {
            let centre = region[visited].0 as u32;
            let near =
                self.tree.nearest(self.features.row(centre), WITNESSES, |other| other != centre);
            let gaps = near.into_iter().map(|(_, other)| (other as usize, gap_of(other as usize)));
            let gaps: Vec<_> = gaps.filter(|(_, gap)| alike(gap)).collect();
            // Under independent losses a few neighbours agree by chance, but seldom most.
            if 2 * gaps.len() > WITNESSES {
                region.extend(gaps.into_iter().filter(|&(other, _)| members.insert(other)));
            }
            visited += 1;
        }
        region
    }

    /// Opens another gap in `column` that is about as long as `gap`, counting the gaps that it
    /// swallows. Like `gap`, it lies between sightings or else at an end.
    fn imitate(&mut self, column: usize, gap: &Range<usize>) {
        let (frames, seen) = (self.tracks.shape.frames, self.tracks.seen(column));
        // The run of frames to hide from `start` on, and the gap that it would leave.
        let opening = |start: usize| {
            let first = start - seen[..start].iter().rev().take_while(|&&seen| !seen).count();
            let sighting = (start..frames).find(|&frame| seen[frame])?;
            let end = (first + gap.len()).clamp(sighting + 1, frames);
            Some(first..end + seen[end..].iter().take_while(|&&seen| !seen).count())
        };
        let best = if gap.end == frames {
            opening(0)
        } else if gap.start == 0 {
            seen.iter().rposition(|&seen| seen).map(|last| last.min(frames - gap.len())..frames)
        } else {
            let openings =
                (0..PLACEMENTS).filter_map(|_| opening(self.random.random_range(0..frames)));
            openings.filter(|run| run.start > 0 && run.end < frames).min_by_key(|run| run.len())
        };
        best.into_iter().flatten().for_each(|frame| self.hide(column, frame));
    }

    /// Hides `region` at the best of several random times.
    fn transplant(&mut self, region: &[(usize, Range<usize>)]) {
        let (frames, lead) = (self.tracks.shape.frames, region[0].1.clone());
        let moved = |gap: &Range<usize>, to: usize| {
            (gap.start + to).saturating_sub(lead.start)
                ..frames.min((gap.end + to).saturating_sub(lead.start))
        };
        let times: Vec<usize> =
            (0..PLACEMENTS).map(|_| self.random.random_range(0..=frames - lead.len())).collect();
        let visible = |&to: &usize| -> usize {
            let with_ends = |gap: Range<usize>| {
                gap.start.saturating_sub(1).min(gap.end)..frames.min(gap.end + 1)
            };
            let count = |(column, gap): &(usize, Range<usize>)| {
                self.tracks.seen(*column)[with_ends(moved(gap, to))]
                    .iter()
                    .filter(|&&seen| seen)
                    .count()
            };
            region.iter().map(count).sum()
        };
        let Some(to) = times.into_iter().max_by_key(visible) else { return };
        for (column, gap) in region {
            moved(gap, to).for_each(|frame| self.hide(*column, frame));
        }
    }

    fn hide(&mut self, column: usize, frame: usize) {
        if self.spare[column] > 0 && std::mem::take(&mut self.tracks.seen_mut(column)[frame]) {
            self.spare[column] -= 1;
            let observed = self.tracks.at(column, frame);
            let position =
                std::array::from_fn(|axis| observed.get(axis).copied().unwrap_or_default());
            self.hidden.push(Hidden { column, frame, position });
        }
    }
}

/// The run of unseen frames that holds `frame`: empty if that frame was seen.
fn gap_around(seen: &[bool], frame: usize) -> Range<usize> {
    if seen[frame] {
        return frame..frame;
    }
    let before = seen[..frame].iter().rev().take_while(|&&seen| !seen).count();
    frame - before..frame + seen[frame..].iter().take_while(|&&seen| !seen).count()
}

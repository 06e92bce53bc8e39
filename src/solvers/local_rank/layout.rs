//! The order in which points are relaxed, and which of them can be at the same time.

use std::ops::Range;

use super::patches::Groups;

/// Points relaxed together, so that each neighbour's trajectory is read once for all of them.
pub(super) const QUAD: usize = 4;
/// Marks a slot that only pads the last region.
const VACANT: u32 = u32::MAX;

/// One point in so many counts as coarse.
const COARSE: usize = 16;

/// Moves the coarse points of a hierarchy to the front of `order`. Their groups reach far, and would
/// otherwise join every region to most others.
pub(super) fn coarse_first(order: &mut Vec<u32>, coarse_to_fine: &[u32]) {
    let mut is_coarse = vec![false; order.len()];
    coarse_to_fine[..order.len() / COARSE]
        .iter()
        .for_each(|&point| is_coarse[point as usize] = true);
    let fine = Vec::from_iter(order.extract_if(.., |&mut point| !is_coarse[point as usize]));
    order.extend(fine);
}

/// The points in slots. A region is a run of slots. No group joins two regions of one phase, so
/// Gauss–Seidel can take them in parallel and still be Gauss–Seidel.
pub(super) struct Layout {
    points: Vec<u32>,
    pub slots: Vec<u32>,
    /// The slots in a region: whole quads.
    pub region: usize,
    /// Runs of slots, each of whole regions.
    pub phases: Vec<Range<usize>>,
}

impl Layout {
    /// Cuts `order`, which keeps neighbours together, into about so many `regions`, and colours them.
    pub fn new(order: &[u32], groups: &[&Groups], regions: usize) -> Self {
        let region = order.len().div_ceil(regions).next_multiple_of(QUAD);
        let runs = Vec::from_iter(order.chunks(region));
        let colours = colours(&runs, groups);
        let (mut points, mut phases) = (Vec::new(), Vec::new());
        for colour in 0..=colours.iter().copied().max().unwrap_or(0) {
            let start = points.len();
            for (run, _) in runs.iter().zip(&colours).filter(|&(_, &own)| own == colour) {
                points.extend_from_slice(run);
                points.resize(points.len().next_multiple_of(region), VACANT);
            }
            phases.push(start..points.len());
        }
        let mut slots = vec![0; order.len()];
        for (slot, &point) in (0..).zip(&points).filter(|&(_, &point)| point != VACANT) {
            slots[point as usize] = slot;
        }
        Self { points, slots, region, phases }
    }

    /// The number of slots.
    pub fn len(&self) -> usize {
        self.points.len()
    }

    #[inline(always)]
    pub fn point(&self, slot: usize) -> Option<usize> {
        self.points.get(slot).filter(|&&point| point != VACANT).map(|&point| point as usize)
    }
}

/// For each region in turn, the first colour that no region which shares a group with it has.
fn colours(regions: &[&[u32]], groups: &[&Groups]) -> Vec<usize> {
    let count = regions.len();
    if count == 1 {
        return vec![0];
    }
    let mut owners = vec![0; regions.iter().map(|points| points.len()).sum()];
    for (region, points) in regions.iter().enumerate() {
        points.iter().for_each(|&point| owners[point as usize] = region);
    }
    let (mut are_joined, mut touched) = (vec![false; count * count], Vec::new());
    for group in groups.iter().flat_map(|groups| groups.iter()) {
        touched.clear();
        for &member in group {
            let region = owners[member as usize];
            if !touched.contains(&region) {
                touched
                    .iter()
                    .for_each(|&it| are_joined[region.max(it) * count + region.min(it)] = true);
                touched.push(region);
            }
        }
    }
    let mut colours: Vec<usize> = Vec::new();
    for joined in are_joined.chunks(count) {
        let mut is_taken = vec![false; count];
        colours.iter().zip(joined).for_each(|(&colour, &joined)| is_taken[colour] |= joined);
        colours.push(is_taken.iter().take_while(|&&taken| taken).count());
    }
    colours
}

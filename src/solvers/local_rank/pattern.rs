//! Which pairs of points share a group: the entries of Q, which stay the same from round to round.

use std::ops::Range;

use rayon::prelude::*;

use super::layout::{Layout, QUAD};
use super::patches::Groups;
use crate::linalg::simd::LANES;
use crate::linalg::small::packed;
use crate::{Error, Result};

/// Quads that one task handles.
const BATCH: usize = 16;
/// Quads for which a trajectory stays in cache.
const CACHED: usize = 48;

/// A sparse matrix over the slots of a layout. The rows of a quad share one sorted list of columns,
/// and an entry is a column's value in each of them.
pub(super) struct Pattern {
    pub layout: Layout,
    columns: Lists<u32>,
    /// For each quad, the columns that no quad shortly before it has.
    cold: Lists<u32>,
}

impl Pattern {
    pub fn new(layout: Layout, sets: &[(&Groups, &Places)]) -> Result<Self> {
        let of_quad = |listed: &mut Vec<bool>, quad: usize| {
            let own = QUAD * quad..QUAD * (quad + 1);
            let (mut columns, mut count) = (Vec::from_iter(own.clone().map(|it| it as u32)), QUAD);
            listed[own.clone()].fill(true);
            for point in own.filter_map(|slot| layout.point(slot)) {
                for (groups, places) in sets {
                    columns.resize(count + places.get(point).len() * groups.size, 0);
                    for &member in places.get(point).iter().flat_map(|it| groups.get(it.0 as usize))
                    {
                        let slot = layout.slots[member as usize];
                        columns[count] = slot;
                        count += usize::from(!std::mem::replace(&mut listed[slot as usize], true));
                    }
                }
            }
            let mut columns = columns[..count].to_vec();
            columns.iter().for_each(|&slot| listed[slot as usize] = false);
            columns.sort_unstable();
            columns
        };
        let quads = (0..layout.len() / QUAD).into_par_iter().with_min_len(BATCH);
        let lists: Vec<_> = quads.map_init(|| vec![false; layout.len()], of_quad).collect();
        let limit = u32::MAX as usize / QUAD;
        if lists.iter().map(Vec::len).sum::<usize>() > limit {
            return Err(Error::TooLarge { what: "pairs of neighbouring points", limit });
        }
        let (mut columns, mut cold) = (Lists::default(), Lists::default());
        let mut cached_until = vec![0; layout.len()];
        for (quad, list) in lists.into_iter().enumerate() {
            let is_cold = |&slot: &u32| {
                std::mem::replace(&mut cached_until[slot as usize], quad + CACHED) <= quad
            };
            cold.push(list.iter().copied().filter(is_cold));
            columns.push(list);
        }
        Ok(Self { layout, columns, cold })
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.columns.items.len()
    }

    #[inline(always)]
    pub fn entries(&self, quad: usize) -> Range<usize> {
        self.columns.range(quad)
    }

    #[inline(always)]
    pub fn columns(&self, quad: usize) -> &[u32] {
        self.columns.get(quad)
    }

    /// The columns of `quad` that are probably not in cache.
    #[inline(always)]
    pub fn cold(&self, quad: usize) -> &[u32] {
        self.cold.get(quad)
    }

    /// How many columns of `quad` come before `slot`.
    #[inline(always)]
    pub fn rank(&self, quad: usize, slot: usize) -> usize {
        self.columns(quad).partition_point(|&column| (column as usize) < slot)
    }

    /// Each quad, with its part of `entries`.
    pub fn par_quads_mut<'a, V: Send>(
        &self,
        mut entries: &'a mut [V],
    ) -> impl IndexedParallelIterator<Item = (usize, &'a mut [V])> + use<'a, V> {
        let part = |bounds: &[usize]| entries.split_off_mut(..bounds[1] - bounds[0]);
        let parts = Vec::from_iter(self.columns.starts.windows(2).filter_map(part));
        let grain = (parts.len() / (4 * rayon::current_num_threads())).clamp(1, BATCH);
        parts.into_par_iter().enumerate().with_min_len(grain)
    }

    /// For each batch of [`LANES`] groups, and each pair of members in the order of a triangle: where
    /// the pair lies among the values of the entries, on or above the diagonal. The last group pads
    /// the last batch.
    pub fn pairs(&self, groups: &Groups) -> Vec<[u32; LANES]> {
        let (count, pairs) = (groups.count(), packed(groups.size - 1));
        let mut places = vec![[0; LANES]; count.div_ceil(LANES) * pairs];
        places.par_chunks_mut(pairs).enumerate().for_each(|(batch, places)| {
            for lane in 0..LANES {
                let group = groups.get((batch * LANES + lane).min(count - 1));
                let slot = |member: usize| self.layout.slots[group[member] as usize] as usize;
                for i in 1..groups.size {
                    for (j, places) in places[packed(i - 1)..][..i].iter_mut().enumerate() {
                        let (row, column) = (slot(i).min(slot(j)), slot(i).max(slot(j)));
                        let entry = self.entries(row / QUAD).start + self.rank(row / QUAD, column);
                        places[lane] = (QUAD * entry + row % QUAD) as u32;
                    }
                }
            }
        });
        places
    }
}

/// Lists, end to end.
pub(super) struct Lists<V> {
    starts: Vec<usize>,
    items: Vec<V>,
}

impl<V> Default for Lists<V> {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }
}

impl<V> Lists<V> {
    fn push(&mut self, list: impl IntoIterator<Item = V>) {
        self.items.extend(list);
        self.starts.push(self.items.len());
    }

    #[inline(always)]
    fn range(&self, list: usize) -> Range<usize> {
        self.starts[list]..self.starts[list + 1]
    }

    #[inline(always)]
    pub fn get(&self, list: usize) -> &[V] {
        &self.items[self.range(list)]
    }
}

/// For each point, the groups that hold it and its place in each.
pub(super) type Places = Lists<(u32, u8)>;

impl Places {
    pub fn new(points: usize, groups: &Groups) -> Self {
        let mut starts = vec![0; points + 2];
        groups.members.iter().for_each(|&member| starts[member as usize + 2] += 1);
        (2..starts.len()).for_each(|i| starts[i] += starts[i - 1]);
        let mut items = vec![(0, 0); groups.members.len()];
        for (group, members) in (0..).zip(groups.iter()) {
            for (place, &member) in (0..).zip(members) {
                let next = &mut starts[member as usize + 1];
                items[*next] = (group, place);
                *next += 1;
            }
        }
        Self { starts, items }
    }
}

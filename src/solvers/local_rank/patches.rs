//! The groups of points whose rank is minimised.

use rayon::prelude::*;

use crate::Scalar;
use crate::geometry::Features;
use crate::geometry::KdTree;
use crate::geometry::hierarchy::families;
use crate::graph::Graph;
use crate::linalg::simd::{sum_pairs, vectorised};
use crate::tracks::Tracks;

/// Depths are counted up to this.
const DEEPEST: u8 = 11;
/// Frames whose depths are found together.
const RUN: usize = 32;
/// Points scanned together when choosing centres.
const STRETCH: usize = 256;

/// Groups of points of one size, end to end. A group's first member is the one it belongs to.
pub(super) struct Groups {
    pub size: usize,
    pub members: Vec<u32>,
}

impl Groups {
    /// Points with those whose trajectories stay nearest to theirs, nearest first. A point among
    /// the first `shared` members of a patch needs none of its own. `mesh` has the first word.
    pub fn patches<T: Scalar>(search: &Search<'_, T>, size: usize, shared: usize) -> Self {
        let points = search.tracks.shape.points;
        let size = size.min(points);
        let patches_from = |first: usize| {
            let (mut members, mut covered) = (Vec::new(), [false; STRETCH]);
            for point in first..points.min(first + STRETCH) {
                if !covered[point - first] {
                    let patch = search.around(point as u32, size);
                    for &member in patch.iter().take(shared) {
                        if let Some(covered) =
                            covered.get_mut((member as usize).wrapping_sub(first))
                        {
                            *covered = true;
                        }
                    }
                    members.extend(patch);
                }
            }
            members
        };
        Self {
            size,
            members: (0..points)
                .into_par_iter()
                .step_by(STRETCH)
                .flat_map_iter(patches_from)
                .collect(),
        }
    }

    /// For points in coarse-to-fine `order`: the coarsest as one group, and every other point with its
    /// nearest coarser ones.
    pub fn hierarchy(features: &Features, order: &[u32], size: usize) -> [Self; 2] {
        let size = size.min(features.count());
        [order[..size].to_vec(), families(features, order, size)]
            .map(|members| Self { size, members })
    }

    pub fn count(&self) -> usize {
        self.members.len() / self.size
    }

    pub fn iter(&self) -> std::slice::Chunks<'_, u32> {
        self.members.chunks(self.size)
    }

    #[inline(always)]
    pub fn get(&self, group: usize) -> &[u32] {
        &self.members[group * self.size..][..self.size]
    }

    /// Puts the groups in the order of their first members' `ranks`, so that those close in the list
    /// read the same memory.
    pub fn sort(&mut self, ranks: &[u32]) {
        let keys =
            (0..).zip(self.iter()).map(|(group, members)| (ranks[members[0] as usize], group));
        let mut keys: Vec<(u32, u32)> = keys.collect();
        keys.sort_unstable();
        self.members = keys.iter().flat_map(|key| self.get(key.1 as usize)).copied().collect();
    }

    /// For each point, the lowest one that a chain of groups joins it to.
    pub fn components(&self, points: usize) -> Vec<usize> {
        let mut parents = Vec::from_iter(0..points);
        let root = |parents: &mut [usize], mut point: usize| {
            while parents[point] != point {
                parents[point] = parents[parents[point]];
                point = parents[point];
            }
            point
        };
        for group in self.iter() {
            for &member in group {
                let [a, b] = [group[0], member].map(|it| root(&mut parents, it as usize));
                parents[a.max(b)] = a.min(b);
            }
        }
        (0..points).map(|point| root(&mut parents, point)).collect()
    }

    /// For each point and frame, the groups crossed on the way to a point that was observed.
    pub fn depths<T: Scalar>(&self, tracks: &Tracks<T>) -> Vec<u8> {
        let frames = tracks.shape.frames;
        let of_run = |first: usize| {
            let mut depths = vec![[0; RUN]; tracks.shape.points];
            for (depths, weights) in depths.iter_mut().zip(tracks.weights.chunks(frames)) {
                let run = depths.iter_mut().zip(&weights[first..]);
                run.for_each(|(depth, weight)| *depth = u8::from(!weight.is_observed()) * DEEPEST);
            }
            vectorised(
                #[inline(always)]
                || {
                    for group in self.iter().chain(self.iter().rev()).chain(self.iter()) {
                        let mut least = [DEEPEST; RUN];
                        for own in group.iter().map(|&member| &depths[member as usize]) {
                            least
                                .iter_mut()
                                .zip(own)
                                .for_each(|(least, &own)| *least = (own + 1).min(*least));
                        }
                        for &member in group {
                            let own = depths[member as usize].iter_mut().zip(least);
                            own.for_each(|(own, least)| *own = least.min(*own));
                        }
                    }
                },
            );
            depths
        };
        let runs: Vec<_> =
            (0..frames.div_ceil(RUN)).into_par_iter().map(|run| of_run(run * RUN)).collect();
        let mut depths = vec![0; tracks.weights.len()];
        depths.par_chunks_mut(frames).enumerate().for_each(|(point, depths)| {
            depths
                .chunks_mut(RUN)
                .zip(&runs)
                .for_each(|(out, run)| out.copy_from_slice(&run[point][..out.len()]));
        });
        depths
    }
}

/// Where to look for a point's neighbours.
pub(super) struct Search<'a, T: Scalar> {
    pub tracks: &'a Tracks<T>,
    pub features: &'a Features,
    pub tree: &'a KdTree,
    pub mesh: Option<&'a Graph>,
}

impl<T: Scalar> Search<'_, T> {
    /// `centre` and its `size - 1` best neighbours: whole rings of the mesh while there are any,
    /// and then the nearest trajectories.
    fn around(&self, centre: u32, size: usize) -> Vec<u32> {
        let mut patch = vec![centre];
        let mut ring = 0..1;
        while patch.len() < size {
            let on_mesh = self.mesh.into_iter().flat_map(|mesh| {
                patch[ring.clone()].iter().flat_map(|&member| mesh.neighbours(member as usize))
            });
            // A hub's neighbours are not all worth ranking.
            let mut next: Vec<u32> = on_mesh
                .take(32 * size)
                .map(|&other| other as u32)
                .filter(|other| !patch.contains(other))
                .collect();
            if next.is_empty() {
                // The features only approximate the distance, so ask for more than are needed.
                let nearest =
                    self.tree.nearest(self.features.row(centre), size + size / 2, |other| {
                        !patch.contains(&other)
                    });
                next.extend(nearest.into_iter().map(|(_, other)| other));
            }
            next.sort_unstable();
            next.dedup();
            ring = patch.len()..size.min(patch.len() + next.len());
            patch.extend(self.nearest_first(centre, &next).take(ring.len()));
        }
        patch
    }

    fn nearest_first(&self, centre: u32, others: &[u32]) -> impl Iterator<Item = u32> + use<T> {
        let (values, mut ranked) = (&self.tracks.values, Vec::with_capacity(others.len()));
        vectorised(
            #[inline(always)]
            || {
                for &other in others {
                    let (own, theirs) =
                        (values.column(centre as usize), values.column(other as usize));
                    ranked.push((sum_pairs(own, theirs, |a, b| (a - b) * (a - b)).as_f64(), other));
                }
            },
        );
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        ranked.into_iter().map(|(_, other)| other)
    }
}

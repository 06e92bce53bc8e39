//! Vertices from coarse to fine, each with its nearest coarser ones.

use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::features::Features;
use super::kd_tree::KdTree;

/// Farthest-point order: each vertex is the one furthest from all before it.
///
/// A new vertex can only come closer to those within the current largest distance, so each step is
/// a small range search, and the whole takes O(N log N) on a surface.
pub(crate) fn coarse_to_fine(features: &Features, tree: &KdTree) -> Vec<u32> {
    let mut distances = vec![f64::INFINITY; features.count()];
    // Non-negative floats sort as their bits do.
    let mut queue: BinaryHeap<(u64, u32)> =
        (0..features.count() as u32).map(|v| (f64::INFINITY.to_bits(), v)).collect();
    let mut order = Vec::with_capacity(features.count());
    while let Some((listed, vertex)) = queue.pop() {
        let distance = distances[vertex as usize];
        if listed != distance.to_bits() {
            queue.push((distance.to_bits(), vertex));
            continue;
        }
        order.push(vertex);
        if distance > 0.0 {
            tree.within(features.row(vertex), distance, |other, to_vertex| {
                distances[other as usize] = distances[other as usize].min(to_vertex);
            });
        }
    }
    order
}

/// For each vertex of `order` after the first `size`: itself, and then its `size - 1` nearest among
/// those before it. The families stand end to end.
pub(crate) fn families(features: &Features, order: &[u32], size: usize) -> Vec<u32> {
    let mut ranks = vec![0; features.count()];
    order.iter().enumerate().for_each(|(rank, &vertex)| ranks[vertex as usize] = rank);
    let mut members = vec![0; order.len().saturating_sub(size) * size];
    // A tree for each doubling, so that at least half of what a search meets is eligible.
    let mut start = size;
    while start < order.len() {
        let end = order.len().min(2 * start);
        let tree = KdTree::new(features, order[..end].to_vec());
        let level = members[(start - size) * size..(end - size) * size].par_chunks_mut(size);
        level.zip(start..end).for_each(|(family, rank)| {
            family[0] = order[rank];
            let parents = tree
                .nearest(features.row(order[rank]), size - 1, |other| ranks[other as usize] < rank);
            family[1..].iter_mut().zip(parents).for_each(|(member, (_, parent))| *member = parent);
        });
        start = end;
    }
    members
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn the_order_and_the_families_agree_with_brute_force() {
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
        let features = Features::new((0..900).map(|_| random.random()).collect(), 3).unwrap();
        let distance = |a: u32, b: u32| {
            features.row(a).iter().zip(features.row(b)).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
        };
        let order = coarse_to_fine(&features, &KdTree::of_all(&features));
        let families = families(&features, &order, 5);
        assert_eq!(order.len(), 300);
        for rank in 1..order.len() {
            let clearance = |&vertex: &u32| {
                order[..rank].iter().map(|&other| distance(vertex, other)).fold(f64::MAX, f64::min)
            };
            assert_eq!(clearance(&order[rank]), order.iter().map(clearance).fold(0.0, f64::max));
        }
        for (rank, family) in (5..).zip(families.chunks(5)) {
            let mut earlier = order[..=rank].to_vec();
            earlier.sort_by(|&a, &b| distance(a, order[rank]).total_cmp(&distance(b, order[rank])));
            assert_eq!(family, &earlier[..5]);
        }
    }
}

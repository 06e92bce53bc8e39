//! Subsets of a cloud.

use rayon::prelude::*;

use crate::geometry::KdTree;
use crate::geometry::rigid::{Vector, squared_distance};

/// The places of a greedy subset of `points` in which no two are within `radius`. Earlier ones win.
pub(super) fn poisson_disk(points: &[Vector], radius: f64) -> Vec<usize> {
    let (tree, mut is_covered) = (KdTree::of_rows(points), vec![false; points.len()]);
    let keeps = |&own: &usize| {
        let is_kept = !is_covered[own];
        if is_kept {
            tree.within(&points[own], radius * radius, |other, _| {
                is_covered[other as usize] = true
            });
        }
        is_kept
    };
    (0..points.len()).filter(keeps).collect()
}

/// About `count` of the `points` that are `wanted`. Neither they nor their order depend on the order
/// that they came in: they lie on thin shells about `centre`, a `period` apart.
pub(super) fn subsample(
    points: &[Vector],
    wanted: impl Fn(Vector) -> bool + Sync,
    count: usize,
    centre: Vector,
    period: f64,
) -> Vec<Vector> {
    let phase = |&at: &Vector| {
        wanted(at).then(|| ((squared_distance(at, centre).sqrt() / period).fract(), at))
    };
    let below = |bound: f64| -> Vec<(f64, Vector)> {
        let phases = points.par_iter().with_min_len(1 << 12).filter_map(phase);
        phases.filter(|it| it.0 < bound).collect()
    };
    // Phases are about uniform, so most of a large scan need not even be gathered.
    let bound = 1.5 * count as f64 / points.len() as f64;
    let mut kept = below(bound);
    if kept.len() < count && bound < 1.0 {
        kept = below(1.0);
    }
    let order = |a: &(f64, Vector), b: &(f64, Vector)| {
        a.0.total_cmp(&b.0).then_with(|| a.1.partial_cmp(&b.1).unwrap_or(std::cmp::Ordering::Equal))
    };
    if kept.len() > count {
        kept.select_nth_unstable_by(count, order);
        kept.truncate(count);
    }
    kept.sort_unstable_by(order);
    kept.dedup();
    kept.into_iter().map(|(_, at)| at).collect()
}

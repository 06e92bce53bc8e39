//! Graphs that join whatever lies close together.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::adjacency::Graph;
use crate::error::{check_count, check_positive};
use crate::geometry::{Features, KdTree};
use crate::{Error, Result};

/// Which pairs to join.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Neighbourhood {
    /// k-NN: each vertex with its k nearest, or with all others if there are fewer. An edge exists
    /// if either end chose it.
    Nearest(usize),
    /// ε-N: every pair at a distance of at most ε.
    Within(f64),
}

impl Default for Neighbourhood {
    /// Six neighbours, as a vertex of a triangle mesh has on average.
    fn default() -> Self {
        Self::Nearest(6)
    }
}

/// The weight of an edge of length d.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Weighting {
    /// 1.
    #[default]
    Binary,
    /// The thresholded Gaussian kernel, exp(−d² / 2θ²).
    Gaussian {
        /// θ. `None` takes the root-mean-square length of the edges.
        width: Option<f64>,
    },
}

impl Graph {
    /// The most neighbours, over all vertices, that [`connect`](Self::connect) will list.
    pub const MAX_NEIGHBOURS: usize = 1 << 26;

    /// Joins the vertices that lie close together in `features`.
    ///
    /// # Errors
    /// If k is 0, ε or θ is not positive and finite, or the neighbourhoods would hold more than
    /// [`MAX_NEIGHBOURS`](Self::MAX_NEIGHBOURS).
    pub fn connect(
        features: &Features,
        neighbourhood: Neighbourhood,
        weighting: Weighting,
    ) -> Result<Self> {
        if let Weighting::Gaussian { width: Some(width) } = weighting {
            check_positive("the Gaussian width θ", width)?;
        }
        let tree = KdTree::of_all(features);
        let mut edges = match neighbourhood {
            Neighbourhood::Nearest(k) => {
                nearest_pairs(features, &tree, check_count("the neighbour count k", k)?)
            }
            Neighbourhood::Within(radius) => close_pairs(
                features,
                &tree,
                check_positive("the radius ε", radius)? / features.unit(),
            ),
        }
        .ok_or(Error::TooLarge {
            what: "neighbours (choose a smaller k or ε)",
            limit: Self::MAX_NEIGHBOURS,
        })?;
        let variance = match weighting {
            Weighting::Binary => f64::INFINITY,
            Weighting::Gaussian { width: Some(width) } => (width / features.unit()).powi(2),
            Weighting::Gaussian { width: None } => {
                edges.iter().map(|edge| edge.2).sum::<f64>() / edges.len() as f64
            }
        };
        edges
            .iter_mut()
            .for_each(|edge| edge.2 = (-0.5 * edge.2 / variance.max(f64::MIN_POSITIVE)).exp());
        Ok(Self::assemble(features.count(), &edges))
    }
}

/// Two vertices and their squared distance.
type Pair = (u32, u32, f64);

fn nearest_pairs(features: &Features, tree: &KdTree, k: usize) -> Option<Vec<Pair>> {
    let k = k.min(features.count() - 1);
    if k * features.count() > Graph::MAX_NEIGHBOURS {
        return None;
    }
    let pairs_of = |&a: &u32| {
        let nearest = tree.nearest_except(features.row(a), k, Some(a));
        nearest.into_iter().map(move |(distance, b)| (a, b, distance))
    };
    Some(tree.order().par_iter().flat_map_iter(pairs_of).collect())
}

fn close_pairs(features: &Features, tree: &KdTree, radius: f64) -> Option<Vec<Pair>> {
    let visit = |a: u32, found: &mut dyn FnMut(u32, f64)| {
        tree.within(features.row(a), radius * radius, found)
    };
    // Count first, so that a radius that is far too large is refused before anything is stored.
    let total = AtomicUsize::new(0);
    tree.order().par_iter().try_for_each(|&a| {
        let mut count = 0;
        visit(a, &mut |b, _| count += usize::from(a != b));
        (total.fetch_add(count, Ordering::Relaxed) + count <= Graph::MAX_NEIGHBOURS).then_some(())
    })?;
    let pairs_of = |&a: &u32| {
        let mut pairs = Vec::new();
        visit(a, &mut |b, distance| pairs.extend((a < b).then_some((a, b, distance))));
        pairs
    };
    Some(tree.order().par_iter().flat_map_iter(pairs_of).collect())
}

//! The deformation graph: rigid nodes spread over a surface, and how much each moves each place on it.
//! After Sumner, Schmid and Pauly, "Embedded deformation for shape manipulation".

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::tuning::*;
use crate::geometry::KdTree;
use crate::geometry::rigid::{Rigid, Vector, minus, plus, scaled, squared_distance};
use crate::graph::Graph;
use crate::linalg::statistics::sort_by_number;

/// The nodes that move one place.
pub(super) const BONDS: usize = 4;

/// Nodes and their shares, which sum to 1. The first is the nearest.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Bond {
    pub nodes: [u16; BONDS],
    pub shares: [f32; BONDS],
}

/// Where each node is, and how it has turned.
pub(super) type Pose = Vec<Rigid>;

pub(super) struct Nodes {
    /// Where each lies in the template, and which of the samples it is.
    pub rest_positions: Vec<Vector>,
    pub samples: Vec<usize>,
    /// The pairs whose regions touch, and after so many of those, the struts through the inside.
    pub links: Vec<[usize; 2]>,
    pub touching: usize,
}

impl Nodes {
    /// Spreads nodes over the first so many `samples` of `places` by their distance along `edges`.
    /// Also returns the bond of every place.
    pub fn new(places: &[Vector], samples: usize, edges: Vec<[u32; 2]>) -> (Self, Vec<Bond>) {
        let graph = connected(places, edges);
        let mut nearest = vec![[(f32::INFINITY, 0); BONDS + 1]; places.len()];
        let (mut chosen, mut next, mut distances) =
            (Vec::new(), (f32::INFINITY, 0), vec![f32::INFINITY; places.len()]);
        while next.0 > COVER as f32 && chosen.len() < 3 * NODES as usize {
            let node = chosen.len() as u16;
            chosen.push(next.1);
            // Dijkstra's search, which goes on past the node's reach only where no other is nearer.
            let (mut queue, mut reached) =
                (BinaryHeap::from([Reverse((0u32, next.1 as u32))]), vec![next.1]);
            distances[next.1] = 0.0;
            while let Some(Reverse((bits, place))) = queue.pop() {
                let (distance, place) = (f32::from_bits(bits), place as usize);
                let list = &mut nearest[place];
                if distance > distances[place]
                    || distance >= list[0].0.max(list[BONDS].0.min(INFLUENCE as f32))
                {
                    continue;
                }
                let rank = list.partition_point(|it| it.0 <= distance);
                list[rank..].rotate_right(1);
                list[rank] = (distance, node);
                for &other in graph.neighbours(place) {
                    let further =
                        distance + squared_distance(places[place], places[other]).sqrt() as f32;
                    if further < distances[other] {
                        distances[other] = further;
                        reached.push(other);
                        queue.push(Reverse((further.to_bits(), other as u32)));
                    }
                }
            }
            reached.into_iter().for_each(|place| distances[place] = f32::INFINITY);
            next = (0..samples)
                .map(|it| (nearest[it][0].0, it))
                .fold((0.0, 0), |a, b| if b.0 > a.0 { b } else { a });
        }
        let region = |place: usize| usize::from(nearest[place][0].1);
        let pairs = (0..places.len())
            .flat_map(|own| graph.neighbours(own).iter().map(move |&it| [region(own), region(it)]));
        let mut links = Vec::from_iter(pairs.filter(|[a, b]| a < b));
        links.sort_unstable();
        links.dedup();
        let rest_positions = chosen.iter().map(|&place| places[place]).collect();
        (
            Self { rest_positions, samples: chosen, touching: links.len(), links },
            nearest.iter().map(Bond::new).collect(),
        )
    }

    pub fn at_rest(&self) -> Pose {
        self.rest_positions.iter().map(|&origin| Rigid { origin, ..Rigid::IDENTITY }).collect()
    }

    /// How well a `link` was seen, by the `visibilities` of the nodes.
    pub fn visibility(&self, link: usize, visibilities: &[f64]) -> f64 {
        let [a, b] = self.links[link];
        visibilities[a].min(visibilities[b])
    }

    /// Where a `place` of the template goes.
    #[inline]
    pub fn warp(&self, pose: &[Rigid], bond: &Bond, place: Vector) -> Vector {
        bond.nodes.iter().zip(bond.shares).fold([0.0; 3], |sum, (&node, share)| {
            let node = usize::from(node);
            plus(
                sum,
                scaled(pose[node].world(minus(place, self.rest_positions[node])), share.into()),
            )
        })
    }

    /// The rigid frame that a `place` of the template has.
    pub fn frame(&self, pose: &[Rigid], bond: &Bond, place: Vector) -> Rigid {
        let axis = |axis: usize| {
            let turned = bond.nodes.map(|node| pose[usize::from(node)].axes[axis]);
            turned
                .iter()
                .zip(bond.shares)
                .fold([0.0; 3], |sum, (&it, share)| plus(sum, scaled(it, share.into())))
        };
        Rigid::from_covariance(self.warp(pose, bond, place), [0, 1, 2].map(axis), 3)
    }
}

impl Bond {
    /// The shares fall to nothing at the distance of the first node that is left out.
    fn new(nearest: &[(f32, u16); BONDS + 1]) -> Self {
        let limit = nearest[BONDS].0.min(INFLUENCE as f32).max(nearest[0].0) + 1e-4;
        let weights: [f32; BONDS] = std::array::from_fn(|it| {
            (1.0 - nearest[it].0 / limit).max(0.0).powi(2) + if it == 0 { 1e-12 } else { 0.0 }
        });
        let total: f32 = weights.iter().sum();
        let node = |it: usize| nearest[if weights[it] > 0.0 { it } else { 0 }].1;
        Self { nodes: std::array::from_fn(node), shares: weights.map(|it| it / total) }
    }
}

/// The graph of `edges`, with each loose piece tied on by its shortest bridge, as Borůvka does.
fn connected(places: &[Vector], mut edges: Vec<[u32; 2]>) -> Graph {
    /// The places of a piece from which a bridge is sought.
    const TRIED: usize = 64;
    let tree = KdTree::of_rows(places);
    loop {
        let graph = Graph::assemble(
            places.len(),
            &Vec::from_iter(edges.iter().filter(|[a, b]| a != b).map(|&[a, b]| (a, b, 1.0))),
        );
        let (pieces, mut order) = (graph.components(), Vec::from_iter(0..places.len()));
        sort_by_number(&mut order, |&place| pieces[place] as f64);
        let mut members = Vec::from_iter(order.chunk_by(|&a, &b| pieces[a] == pieces[b]));
        sort_by_number(&mut members, |it| it.len() as f64);
        members.pop();
        if members.is_empty() {
            return graph;
        }
        for members in members {
            let bridge = |&own: &usize| {
                let found =
                    tree.nearest(&places[own], 1, |other| pieces[other as usize] != pieces[own]);
                found.first().map(|&(distance, other)| (distance, [own as u32, other]))
            };
            let bridges = members.iter().step_by(members.len().div_ceil(TRIED)).filter_map(bridge);
            edges.extend(bridges.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, edge)| edge));
        }
    }
}

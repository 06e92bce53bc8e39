//! What is tracked: samples of the subject's surface, the nodes that move them, and the points that
//! move with them.

use rayon::prelude::*;

use super::elastic::Joint;
use super::nodes::{Bond, Nodes, Pose};
use super::skin::Skin;
use super::surface::{Cloud, Sample};
use super::tuning::*;
use crate::geometry::KdTree;
use crate::geometry::rigid::{Rigid, Vector, dot, flattest, minus, scaled, unit};
use crate::linalg::block_cholesky::BlockCholesky;
use crate::linalg::statistics::mean;

pub(super) struct Model {
    pub samples: Vec<Sample>,
    pub bonds: Vec<Bond>,
    tree: KdTree,
    pub nodes: Nodes,
    pub skin: Skin,
    pub material: Material,
    /// The links as the template has them.
    pub joints: Vec<Joint>,
    /// For each tracked point, its bond and its patch.
    pub point_bonds: Vec<(Bond, u32)>,
}

impl Model {
    /// `edges` join the `samples`, and the `points` after them if it names those.
    pub fn new(samples: Vec<Sample>, points: &[Vector], edges: Vec<[u32; 2]>) -> Self {
        let mut places = Vec::from_iter(samples.iter().map(|it| it.at));
        let tree = KdTree::of_rows(&places);
        let are_joined = edges.as_flattened().iter().any(|&it| it as usize >= samples.len());
        places.extend(if are_joined { points } else { &[] });
        let (mut nodes, mut bonds) = Nodes::new(&places, samples.len(), edges);
        nodes.links.extend(struts(&nodes, &samples));
        let skin = Skin::new(&samples, &bonds, &nodes);
        let bond_of = |(point, at): (usize, &Vector)| {
            let sample = nearest(&tree, at, 1).first().map_or(0, |&(_, it)| it as usize);
            (bonds[if are_joined { samples.len() + point } else { sample }], skin.patch_of[sample])
        };
        let point_bonds = points.par_iter().enumerate().map(bond_of).collect();
        bonds.truncate(samples.len());
        let side = Sample::merged(samples.iter().copied()).normal;
        Self {
            joints: Joint::of(&nodes, &nodes.at_rest()),
            samples,
            bonds,
            tree,
            nodes,
            skin,
            material: if dot(side, side) > SHEET { CLOTH } else { SOLID },
            point_bonds,
        }
    }

    /// From a bare cloud, whose first points may have had normals `before`.
    pub fn of_cloud(places: &[Vector], before: &[Sample], points: &[Vector]) -> Self {
        let mut cloud = Cloud::new(places);
        // One side of a sheet is as good as the other, if it is the same all over.
        let across = flattest(places.iter().copied()).1;
        let is_sheet =
            mean(cloud.samples.iter().map(|it| dot(it.normal, across).powi(2))) > Some(SHEET);
        let side = 1f64.copysign(before.iter().map(|it| dot(it.normal, across)).sum::<f64>() + 0.0);
        let known =
            |point: usize| before.get(point).map_or([0.0; 3], |it| scaled(it.normal, PRIOR_VOTE));
        cloud.orient(
            |point| if is_sheet { scaled(across, side * SHEET_VOTE) } else { known(point) },
        );
        let samples = &cloud.samples;
        let are_joined = |&[own, other]: &[u32; 2]| {
            let [own, other] = [own, other].map(|it| samples[it as usize]);
            dot(minus(own.normal, other.normal), unit(minus(other.at, own.at))) < FACING
        };
        let edges =
            (0..).zip(&cloud.neighbours).flat_map(|(own, others)| others.map(|other| [own, other]));
        let edges = edges.filter(|[own, other]| own != other).filter(are_joined).collect();
        Self::new(cloud.samples, points, edges)
    }

    /// The rigid frame that one of the samples has in `pose`.
    pub fn frame(&self, pose: &[Rigid], sample: usize) -> Rigid {
        self.nodes.frame(pose, &self.bonds[sample], self.samples[sample].at)
    }

    /// For each node, the nearest sample of an `other` model of the same subject.
    pub fn sources(&self, other: &Self) -> Vec<usize> {
        let source = |&sample: &usize| {
            let own = self.samples[sample];
            let alike = nearest(&other.tree, &own.at, 8).into_iter().map(|(_, it)| it as usize);
            let agrees = |&it: &usize| dot(other.samples[it].normal, own.normal) > 0.0;
            alike.clone().find(agrees).or(alike.take(1).next()).unwrap_or(0)
        };
        self.nodes.samples.iter().map(source).collect()
    }

    /// The `pose` of that model, as one of this.
    pub fn adopt(&self, other: &Self, sources: &[usize], pose: &[Rigid]) -> Pose {
        sources
            .iter()
            .zip(&self.nodes.rest_positions)
            .map(|(&it, &rest)| other.nodes.frame(pose, &other.bonds[it], rest))
            .collect()
    }

    /// The squared distance from a place of the template to the nearest sample.
    pub fn squared_clearance(&self, at: &Vector) -> f64 {
        nearest(&self.tree, at, 1)[0].0
    }

    pub fn solver(&self) -> BlockCholesky {
        BlockCholesky::new(self.nodes.rest_positions.len(), &self.nodes.links)
    }

    pub fn patches(&self, pose: &[Rigid]) -> Vec<Sample> {
        self.skin.centres(&self.skin.posed(&self.nodes, pose))
    }
}

fn nearest(tree: &KdTree, at: &Vector, count: usize) -> Vec<(f64, u32)> {
    tree.nearest_except(at, count, None)
}

/// Pairs of nodes that lie back to back. They keep a limb round, and a hidden side with the seen one.
fn struts(nodes: &Nodes, samples: &[Sample]) -> Vec<[usize; 2]> {
    let is_strut = |pair: &[usize; 2]| {
        let [a, b] = pair.map(|node| samples[nodes.samples[node]]);
        let gap = minus(b.at, a.at);
        dot(gap, gap) < THICKNESS * THICKNESS
            && dot(a.normal, unit(gap)) < -INSIDE
            && dot(b.normal, unit(gap)) > INSIDE
            && nodes.links.binary_search(pair).is_err()
    };
    (0..nodes.rest_positions.len())
        .flat_map(|b| (0..b).map(move |a| [a, b]))
        .filter(is_strut)
        .collect()
}

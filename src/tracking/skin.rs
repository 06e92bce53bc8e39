//! The samples of the template, in patches that each fill one vector register.

use rayon::prelude::*;

use super::nodes::{Bond, Nodes};
use super::surface::Sample;
use crate::geometry::kd_tree::divide;
use crate::geometry::rigid::{Rigid, Vector};
use crate::linalg::lanes::Lanes;
use crate::linalg::simd::{LANES, vectorised};
use crate::linalg::statistics::sort_by_number;

pub(super) type Floats = Lanes<f32>;
/// Sixteen vectors.
pub(super) type Triple = [Floats; 3];

/// The nodes that move one patch.
const SLOTS: usize = 6;
/// A node's region has so many patches at least, since a limb's must face several ways.
const FEWEST_PATCHES: usize = 3;

/// Samples that lie together. Spare lanes repeat the first, with no area.
pub(super) struct Patch {
    pub samples: [u32; LANES],
    pub areas: Floats,
    pub area: f32,
    rest: Posed,
    nodes: [u16; SLOTS],
    pub shares: [Floats; SLOTS],
}

/// The positions and normals of a patch.
#[derive(Clone, Copy)]
pub(super) struct Posed {
    pub at: Triple,
    pub normals: Triple,
}

pub(super) struct Skin {
    pub patches: Vec<Patch>,
    /// For each node, the patches that it moves, with its slot in each.
    pub moved: Vec<Vec<(u32, u8)>>,
    /// The patch of each sample.
    pub patch_of: Vec<u32>,
}

impl Skin {
    pub fn new(samples: &[Sample], bonds: &[Bond], nodes: &Nodes) -> Self {
        let features = Vec::from_iter(samples.iter().map(Sample::features));
        let (mut order, region) =
            (Vec::from_iter(0..samples.len() as u32), |it: u32| bonds[it as usize].nodes[0]);
        sort_by_number(&mut order, |&it| region(it).into());
        let mut patches = Vec::new();
        for members in order.chunk_by_mut(|&a, &b| region(a) == region(b)) {
            let count = members.len().div_ceil(LANES).max(FEWEST_PATCHES.min(members.len() / 4));
            patches.extend(
                divide(&features, members, count)
                    .into_iter()
                    .map(|it| Patch::new(it, samples, bonds)),
            );
        }
        let (mut moved, mut patch_of) =
            (vec![Vec::new(); nodes.rest_positions.len()], vec![0; samples.len()]);
        for (index, patch) in (0..).zip(&patches) {
            for (slot, node) in (0..)
                .zip(patch.nodes)
                .filter(|&(slot, _)| patch.shares[usize::from(slot)].sum() > 0.0)
            {
                moved[usize::from(node)].push((index, slot));
            }
            patch.samples.iter().for_each(|&sample| patch_of[sample as usize] = index);
        }
        Self { patches, moved, patch_of }
    }

    pub fn posed(&self, nodes: &Nodes, pose: &[Rigid]) -> Vec<Posed> {
        let matrix = |(own, rest): (&Rigid, &Vector)| {
            let [x, y, z] = own.axes;
            [x, y, z, own.world(rest.map(|it| -it))].map(|row| row.map(|it| it as f32))
        };
        let matrices = Vec::from_iter(pose.iter().zip(&nodes.rest_positions).map(matrix));
        let posed = |patch: &Patch| {
            vectorised(
                #[inline(always)]
                || patch.posed(&matrices),
            )
        };
        self.patches.par_iter().with_min_len(64).map(posed).collect()
    }

    /// Each patch as one sample.
    pub fn centres(&self, posed: &[Posed]) -> Vec<Sample> {
        let centre = |(patch, posed): (&Patch, &Posed)| {
            let mean = |values: Floats| f64::from((values * patch.areas).sum() / patch.area);
            Sample {
                at: posed.at.map(mean),
                normal: posed.normals.map(mean),
                area: patch.area.into(),
            }
        };
        self.patches.par_iter().zip(posed).with_min_len(128).map(centre).collect()
    }
}

impl Patch {
    fn new(members: &[u32], samples: &[Sample], bonds: &[Bond]) -> Self {
        let own: [u32; LANES] =
            std::array::from_fn(|lane| members.get(lane).copied().unwrap_or(members[0]));
        let lanes = |value: &dyn Fn(usize) -> f64| Lanes(own.map(|it| value(it as usize) as f32));
        let share = |node: u16, sample: usize| {
            let Bond { nodes, shares } = bonds[sample];
            nodes
                .iter()
                .zip(shares)
                .filter(|(it, _)| **it == node)
                .map(|(_, share)| f64::from(share))
                .sum::<f64>()
        };
        let mut nodes = Vec::from_iter(members.iter().flat_map(|&it| bonds[it as usize].nodes));
        nodes.sort_unstable();
        nodes.dedup();
        // The nearest node is the same for all, and must stay.
        let nearest = bonds[own[0] as usize].nodes[0];
        sort_by_number(&mut nodes, |&node| match node == nearest {
            true => f64::NEG_INFINITY,
            false => -f64::from(lanes(&|it| share(node, it)).sum()),
        });
        nodes.truncate(SLOTS);
        let total = |sample| nodes.iter().map(|&node| share(node, sample)).sum::<f64>();
        let mut areas = lanes(&|it| samples[it].area.max(1e-9));
        areas.0[members.len()..].fill(0.0);
        Self {
            samples: own,
            areas,
            area: areas.sum(),
            rest: Posed {
                at: [0, 1, 2].map(|axis| lanes(&|it| samples[it].at[axis])),
                normals: [0, 1, 2].map(|axis| lanes(&|it| samples[it].normal[axis])),
            },
            nodes: std::array::from_fn(|slot| nodes.get(slot).copied().unwrap_or(nearest)),
            shares: std::array::from_fn(|slot| {
                nodes
                    .get(slot)
                    .map_or(Lanes::zero(), |&node| lanes(&|it| share(node, it) / total(it)))
            }),
        }
    }

    #[inline(always)]
    fn posed(&self, matrices: &[[[f32; 3]; 4]]) -> Posed {
        let mut blend = [[Lanes::zero(); 3]; 4];
        for slot in 0..SLOTS {
            let matrix = &matrices[usize::from(self.nodes[slot])];
            for (rows, entries) in blend.iter_mut().zip(matrix) {
                for axis in 0..3 {
                    rows[axis] = rows[axis] + self.shares[slot] * entries[axis];
                }
            }
        }
        let mut posed = Posed { at: blend[3], normals: [Lanes::zero(); 3] };
        for (from, row) in blend[..3].iter().enumerate() {
            for (to, &entry) in row.iter().enumerate() {
                posed.at[to] = posed.at[to] + entry * self.rest.at[from];
                posed.normals[to] = posed.normals[to] + entry * self.rest.normals[from];
            }
        }
        posed
    }
}

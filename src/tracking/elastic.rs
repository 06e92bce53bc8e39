//! The links between nodes, and one Gauss-Newton step against their resistance.

use rayon::prelude::*;

use super::data_term::DataTerm;
use super::model::Model;
use super::nodes::Nodes;
use super::tuning::*;
use crate::Result;
use crate::geometry::rigid::{Rigid, Vector, cross, dot, minus, plus, scaled, unit};
use crate::linalg::block_cholesky::{Block, BlockCholesky, Row};
use crate::linalg::simd::vectorised;

/// How one node lies in the frame of another, at the middle of their link.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Joint {
    /// The rotation vector from the first node to the second.
    turn: Vector,
    /// From the first to the second, in the frame halfway between them.
    offset: Vector,
}

impl Joint {
    pub fn of(nodes: &Nodes, pose: &[Rigid]) -> Vec<Self> {
        nodes.links.iter().map(|&[a, b]| Self::between(&pose[a], &pose[b]).0).collect()
    }

    /// Also returns the frame halfway.
    fn between(a: &Rigid, b: &Rigid) -> (Self, Rigid) {
        let (turn, half) = a.turn_to(b);
        (Self { turn, offset: half.turn(minus(b.origin, a.origin)) }, half)
    }

    /// Between this and `other`, by one share for bending and one for stretching.
    pub fn towards(self, other: Self, [bending, stretching]: [f64; 2]) -> Self {
        let between = |a: Vector, b: Vector| plus(a, scaled(minus(b, a), bending));
        let length = self.length() + stretching * (other.length() - self.length());
        Self {
            turn: between(self.turn, other.turn),
            offset: scaled(unit(between(self.offset, other.offset)), length),
        }
    }

    pub fn length(&self) -> f64 {
        dot(self.offset, self.offset).sqrt()
    }

    /// The squared strain that takes it to `other`.
    pub fn strain(&self, other: &Self, material: Material) -> f64 {
        let (shift, bend) = (minus(self.offset, other.offset), minus(self.turn, other.turn));
        dot(shift, shift) + material.bend * dot(bend, bend)
    }
}

/// What a link would relax to, and how hard it tries.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rest {
    pub joint: Joint,
    stiffness: f64,
    /// By how much more it resists stretching than shearing.
    tautness: f64,
}

impl Rest {
    /// For a `link` that has lately been like `recent`, and whose nodes have the `visibilities`.
    pub fn new(
        model: &Model,
        link: usize,
        joint: Joint,
        recent: &Joint,
        visibilities: &[f64],
    ) -> Self {
        let stretch = (recent.length() - model.joints[link].length()) / TAUT;
        let hidden = 1.0 - model.nodes.visibility(link, visibilities);
        let stiffness =
            if link < model.nodes.touching { 1.0 + hidden * (HIDDEN_LINK - 1.0) } else { STRUT };
        Self { joint, stiffness, tautness: STRETCH / (1.0 + stretch * stretch) }
    }
}

/// Moves `pose` towards the balance of the `data_terms` and of links that would `rest` so. The data
/// terms are then about the new pose.
pub(super) fn step(
    solver: &mut BlockCholesky,
    &Model { ref nodes, material, .. }: &Model,
    pose: &mut [Rigid],
    data_terms: &mut [DataTerm],
    rest: &[Rest],
    [stiffness, damping]: [f64; 2],
) -> Result<()> {
    let mut diagonal = Vec::from_iter(data_terms.iter().map(|term| term.hessian));
    let mut wrenches = Vec::from_iter(data_terms.iter().map(|term| term.wrench));
    for (axis, weight) in [[material.bend; 3], [1.0; 3]].into_iter().flatten().enumerate() {
        diagonal.iter_mut().for_each(|block| block[axis][axis] += (damping * weight) as f32);
    }
    let frames = &*pose;
    let link = |(&[a, b], rest): (&[usize; 2], &Rest)| {
        Spring::new(&frames[a], &frames[b], rest, stiffness, material)
    };
    let springs: Vec<_> = nodes.links.par_iter().zip(rest).with_min_len(64).map(link).collect();
    let mut couplings = vec![Block::default(); springs.len()];
    vectorised(
        #[inline(always)]
        || {
            for ((ends, spring), coupling) in nodes.links.iter().zip(&springs).zip(&mut couplings) {
                for ((&node, side), wrench) in ends.iter().zip([1.0, -1.0]).zip(&spring.wrenches) {
                    spring.add_hessian([side; 2], 1.0, &mut diagonal[node]);
                    for (sum, part) in wrenches[node].iter_mut().zip(wrench) {
                        *sum += part;
                    }
                }
                spring.add_hessian([1.0, -1.0], -1.0, coupling);
            }
        },
    );
    solver.solve(&diagonal, &couplings, &mut wrenches)?;
    for (node, twist) in pose.iter_mut().zip(&wrenches) {
        let [x, y, z, shift @ .., _, _] = twist.map(f64::from);
        *node = Rigid { origin: plus(node.origin, shift), ..node.spun([x, y, z]) };
    }
    data_terms.iter_mut().zip(&wrenches).for_each(|(term, twist)| term.advance(twist));
    Ok(())
}

/// A link, linearised: a spring at its middle, which resists both shifting and turning.
struct Spring {
    /// From the first node to the middle, and its direction.
    arm: [f32; 3],
    along: [f32; 3],
    weight: f32,
    bend: f32,
    tautness: f32,
    /// The torque and the force on each node.
    wrenches: [Row; 2],
}

impl Spring {
    #[inline]
    fn new(a: &Rigid, b: &Rigid, rest: &Rest, stiffness: f64, material: Material) -> Self {
        let (joint, half) = Joint::between(a, b);
        let weight = 2.0 * stiffness * rest.stiffness
            / (1.0 + joint.strain(&rest.joint, material) / (YIELD * YIELD)).sqrt();
        let shift = half.turn_back(minus(joint.offset, rest.joint.offset));
        let twist =
            scaled(half.turn_back(minus(joint.turn, rest.joint.turn)), weight * material.bend);
        let arm = scaled(minus(b.origin, a.origin), 0.5);
        let along = unit(arm);
        let force = scaled(plus(shift, scaled(along, rest.tautness * dot(shift, along))), weight);
        let single = |[x, y, z]: Vector| [x as f32, y as f32, z as f32];
        let wrench = |side: f64| {
            let ([a, b, c], [x, y, z]) =
                (single(plus(scaled(twist, side), cross(arm, force))), single(scaled(force, side)));
            [a, b, c, x, y, z, 0.0, 0.0]
        };
        Self {
            arm: single(arm),
            along: single(along),
            weight: weight as f32,
            bend: material.bend as f32,
            tautness: rest.tautness as f32,
            wrenches: [wrench(1.0), wrench(-1.0)],
        }
    }

    /// Adds `sign` times its Hessian between the twists of two nodes. The first node's side is 1.
    #[inline(always)]
    fn add_hessian(&self, [first, second]: [f32; 2], sign: f32, block: &mut Block) {
        let ([x, y, z], [a, b, c]) = (self.arm, self.along);
        let (both, bend, taut) = (first * second, self.bend, self.tautness);
        let rows = [
            [
                both * (y * y + z * z) + bend,
                -both * x * y,
                -both * x * z,
                0.0,
                -first * z,
                first * y,
                0.0,
                0.0,
            ],
            [
                -both * x * y,
                both * (x * x + z * z) + bend,
                -both * y * z,
                first * z,
                0.0,
                -first * x,
                0.0,
                0.0,
            ],
            [
                -both * x * z,
                -both * y * z,
                both * (x * x + y * y) + bend,
                -first * y,
                first * x,
                0.0,
                0.0,
                0.0,
            ],
            [
                0.0,
                second * z,
                -second * y,
                1.0 + taut * a * a,
                taut * a * b,
                taut * a * c,
                0.0,
                0.0,
            ],
            [
                -second * z,
                0.0,
                second * x,
                taut * a * b,
                1.0 + taut * b * b,
                taut * b * c,
                0.0,
                0.0,
            ],
            [
                second * y,
                -second * x,
                0.0,
                taut * a * c,
                taut * b * c,
                1.0 + taut * c * c,
                0.0,
                0.0,
            ],
        ];
        for (sum, entry) in block.as_flattened_mut().iter_mut().zip(rows.as_flattened()) {
            *sum += sign * self.weight * entry;
        }
    }
}

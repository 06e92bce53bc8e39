//! The weights of the objective, derived from the input where they were not set.
//!
//! Lengths come from the motion and from the spacing of neighbours, never from the extent of the
//! scene, so that objects standing far apart are treated as each would be alone.

use super::block::Block;
use super::measures::Measures;
use crate::Scalar;
use crate::graph::Laplacian;
use crate::solvers::papers::model::{Model, Term};
use crate::solvers::papers::tuning::*;

/// The weights in the engine's units, and the scale of the problem.
#[derive(Debug, Clone, Copy)]
pub(super) struct Weights {
    /// τ.
    pub rank: f64,
    /// γc.
    pub graph: f64,
    /// γr.
    pub frame: f64,
    /// ξ.
    pub boundary: f64,
    /// The norm that residuals are compared with.
    pub motion: f64,
    /// The norm of the rounding errors of a matrix in the blocks' units.
    pub rounding: f64,
    /// The largest singular value of white noise with the energy of a block's motion.
    pub noise_edge: f64,
    /// The number of known coordinates.
    pub observed: f64,
    /// Their share of the entries.
    pub known_share: f64,
    /// Whether all observations have full weight.
    pub are_equal: bool,
    /// The length that a τ of 1 stands for.
    rank_unit: f64,
}

impl Weights {
    /// `scale` is the length in the input that 1 stands for in the blocks. `held_out` is the mean
    /// error of a held-out coordinate.
    pub fn derive<T: Scalar>(
        model: &Model,
        measures: &Measures,
        scale: f64,
        held_out: f64,
    ) -> Self {
        let Measures { rows, columns, entries, observed, spacing, bend, stiffness, .. } = *measures;
        let (known_share, epsilon) = (observed / entries, T::epsilon().as_f64());
        // A still scene has only its spacing, or else the rounding of its size, to go by.
        let floor = if model.literal { 1e-2 } else { 1e3 * epsilon * measures.spread };
        let motion = measures.motion.max(spacing.unwrap_or(0.0)).max(floor).max(epsilon);
        let edge_of = |deviation: f64| deviation * (rows.sqrt() + columns.sqrt());
        let noise_edge = edge_of(motion);

        let rank_unit = if model.literal { scale.recip() } else { noise_edge };
        let noise = NOISE_SHARE * held_out * known_share.sqrt();
        let rank = model.weight(Term::Rank, edge_of(noise.max(RANK_WEIGHT * motion)) / rank_unit)
            * rank_unit;

        // Objects have singular values of their own only while there are rows enough for them all.
        let sharing = measures.object_size.max(columns * (OBJECT_RANK / rows).min(1.0));
        // A graph term matches the rank term on singular values of the size of its roughness.
        let graph_term = |term, strength: f64, roughness: Option<f64>, stiffness: f64| {
            let roughness = roughness.unwrap_or(motion).max(1e-3 * motion);
            let derived = if rank > 0.0 {
                strength * rank / (roughness * sharing.sqrt())
            } else {
                LSM_WEIGHT
            };
            model.weight(term, if stiffness > 0.0 { derived / stiffness } else { 0.0 })
        };
        let strength = graph_strength(measures);
        Self {
            rank,
            graph: graph_term(Term::Graph, strength, spacing, stiffness[0]),
            frame: graph_term(Term::Frame, FRAME_STRENGTH, bend, stiffness[1]),
            boundary: model.weight(Term::Boundary, BOUNDARY_STRENGTH * rank / noise_edge),
            motion: motion * entries.sqrt(),
            rounding: 2.0 * epsilon * entries.sqrt(),
            noise_edge,
            observed,
            known_share,
            are_equal: measures.are_equal,
            rank_unit,
        }
    }

    /// Gives a block its graph terms.
    pub fn apply<T: Scalar>(&self, block: &mut Block<T>, kind: Laplacian) {
        if let Some(graph) = &block.graph {
            block.roughness.set_columns(self.graph, &graph.laplacian(kind));
        }
        if let Some(graph) = &block.frame_graph {
            block.roughness.set_rows(self.frame, &graph.laplacian(kind), block.known.shape.dims);
        }
    }

    /// The weights that are in use, as the solver's builder methods take them.
    pub fn settings(&self) -> Vec<(&'static str, f64)> {
        let values = [self.rank / self.rank_unit, self.graph, self.frame, self.boundary];
        Term::ALL
            .map(Term::name)
            .into_iter()
            .zip(values)
            .filter(|&(_, value)| value > 0.0)
            .collect()
    }
}

/// The graph of the points against the rank term.
fn graph_strength(measures: &Measures) -> f64 {
    // In a hole, it is as if the whole input were as sparse as the neighbours there.
    let known_share = measures.observed / measures.entries * (1.0 - measures.occlusion);
    let observations = known_share * (measures.rows / measures.dims as f64).min(POSE_FRAMES);
    let need = (BALANCED_OBSERVATIONS / observations)
        .powf(NEED_POWER)
        .clamp(GRAPH_STRENGTH[0], GRAPH_STRENGTH[1]);
    need * (measures.object_size / FINE_OBJECT).min(1.0)
}

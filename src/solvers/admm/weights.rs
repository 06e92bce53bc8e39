//! The weights of the objective, derived from the input where they were not set.
//!
//! Lengths come from the motion and from the spacing of neighbours, never from the extent of the
//! scene, so that objects standing far apart are treated as each would be alone.

use super::Weight;
use super::iterate::Job;
use super::measures::Measures;
use crate::Scalar;

/// τ: so small that the result all but passes through the observations.
const RANK_WEIGHT: f64 = 1e-4;
/// LSM's γ, for a Laplacian whose columns have norm 1: likewise.
const LSM_WEIGHT: f64 = 1e-3;

/// When denoising, the share of the held-out error that is taken for noise. The rest is the
/// model's own error, and shrinking that away would do harm.
const NOISE_SHARE: f64 = 0.2;
/// The graph of the frames, and the boundaries, against the rank term.
const FRAME_STRENGTH: f64 = 0.05;
const BOUNDARY_STRENGTH: f64 = 0.3;
/// About the rank that one moving object takes up.
const OBJECT_RANK: f64 = 45.0;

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
    pub seen: f64,
    /// Their share of the entries.
    pub known_share: f64,
    /// The length that a τ of 1 stands for.
    rank_unit: f64,
}

impl Weights {
    /// `scale` is the length in the input that 1 stands for in the blocks. `held_out` is the mean
    /// error of a held-out coordinate, in the input's units.
    pub fn derive<T: Scalar>(
        job: &Job<'_, T>,
        measures: &Measures,
        scale: f64,
        held_out: f64,
    ) -> Self {
        let Measures { rows, columns, entries, seen, spacing, bend, stiffness, .. } = *measures;
        let (model, known_share, epsilon) = (job.model, seen / entries, T::epsilon().as_f64());
        // A still scene has only its spacing, or else the rounding of its size, to go by.
        let floor = if model.literal { 1e-2 } else { 1e3 * epsilon * measures.spread };
        let motion = measures.motion.max(spacing.unwrap_or(0.0)).max(floor).max(epsilon);
        let edge_of = |deviation: f64| deviation * (rows.sqrt() + columns.sqrt());
        let noise_edge = edge_of(motion);

        let rank_unit = if model.literal { scale.recip() } else { noise_edge };
        let noise = NOISE_SHARE * held_out / scale * known_share.sqrt();
        let rank = model.weight(Weight::Rank, edge_of(noise.max(RANK_WEIGHT * motion)) / rank_unit)
            * rank_unit;

        // Objects have singular values of their own only while there are rows enough for them all.
        let sharing = measures.object_size.max(columns * (OBJECT_RANK / rows).min(1.0));
        // A graph term matches the rank term on singular values of the size of its roughness.
        let graph_term = |weight, strength: f64, roughness: Option<f64>, stiffness: f64| {
            let roughness = roughness.unwrap_or(motion).max(1e-3 * motion);
            let derived = if rank > 0.0 {
                strength * rank / (roughness * sharing.sqrt())
            } else {
                LSM_WEIGHT
            };
            model.weight(weight, if stiffness > 0.0 { derived / stiffness } else { 0.0 })
        };
        let strength = graph_strength(measures, job.observed.shape().dims);
        Self {
            rank,
            graph: graph_term(Weight::Graph, strength, spacing, stiffness[0]),
            frame: graph_term(Weight::Frame, FRAME_STRENGTH, bend, stiffness[1]),
            boundary: model.weight(Weight::Boundary, BOUNDARY_STRENGTH * rank / noise_edge),
            motion: motion * entries.sqrt(),
            rounding: 2.0 * epsilon * entries.sqrt(),
            noise_edge,
            seen,
            known_share,
            rank_unit,
        }
    }

    /// The weights that are in use, as the solver's builder methods take them.
    pub fn settings(&self) -> Vec<(&'static str, f64)> {
        let values = [self.rank / self.rank_unit, self.graph, self.frame, self.boundary];
        Weight::ALL
            .map(Weight::name)
            .into_iter()
            .zip(values)
            .filter(|&(_, value)| value > 0.0)
            .collect()
    }
}

/// The graph of the points against the rank term, fitted on scanned and synthetic animations.
fn graph_strength(measures: &Measures, dims: usize) -> f64 {
    let frames = measures.rows / dims as f64;
    // In a hole, it is as if the whole input were as sparse as the neighbours there.
    let known_share = (measures.seen / measures.entries).min(measures.seen_beside_gaps);
    // The fewer sightings a point has, the less the rank term knows and the more the graph must.
    let need = (15.0 / (known_share * frames.min(50.0))).powf(1.7).clamp(0.5, 200.0);
    let length = (200.0 / frames).min(1.0).powi(2);
    // A cloud of few points is coarse, and smoothing would shrink it.
    let fineness = (measures.object_size / 500.0).min(1.0);
    need * length * fineness
}

//! The weights of the objective, derived from the input where they were not set.
//!
//! Lengths come from the motion and from the spacing of neighbours, never from the extent of the
//! scene, so that objects standing far apart are treated as each would be alone.

use rayon::prelude::*;

use super::block::Block;
use super::exchange::Exchange;
use super::iterate::Job;
use super::shrink::row_means;
use super::{Weight, knob};
use crate::Scalar;
use crate::graph::{Graph, Laplacian};
use crate::linalg::simd::{sum_pairs, vectorised};
use crate::sequence::with_dims;

/// τ: so small that the result all but passes through the observations.
const RANK_WEIGHT: f64 = 1e-4;
/// LSM's γ, for a Laplacian whose columns have norm 1: likewise.
const LSM_WEIGHT: f64 = 1e-3;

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
    /// The largest singular value of white noise with the energy of a block's motion.
    pub noise_edge: f64,
    /// The length that a τ of 1 stands for.
    rank_unit: f64,
}

impl Weights {
    /// `scale` is the length in the input that 1 stands for in the blocks.
    pub fn derive<T: Scalar>(
        job: &Job<'_, T>,
        blocks: &[Block<T>],
        scale: f64,
        exchange: &impl Exchange,
    ) -> Self {
        let model = job.model;
        let measured: Vec<_> =
            blocks.par_iter().map(|block| measure(block, model.laplacian)).collect();
        let mut totals: [f64; 11] =
            std::array::from_fn(|i| measured.iter().map(|sums| sums[i]).sum());
        let mut noise = [job.noise.absolute_sum / scale, job.noise.count];
        exchange.sum(&mut totals);
        exchange.sum(&mut noise);
        let [
            count,
            rows,
            columns,
            seen,
            spread,
            motion,
            length,
            edges,
            stiffness,
            bend,
            frame_stiffness,
        ] = totals;
        let (rows, columns) = (rows / count, columns / count);
        let (entries, dims) = (count * rows * columns, job.observed.shape().dims as f64);
        let spacing = if edges > 0.0 { length / edges } else { 0.0 };

        // A still scene has only its spacing, or else the rounding of its size, to go by.
        let floor = if model.literal { 1e-2 } else { 1e3 * T::epsilon().as_f64() };
        let motion = (motion.sqrt().max(spacing * entries.sqrt()).max(floor * spread.sqrt()))
            .max(T::epsilon().as_f64());
        let edge_of = |deviation: f64| deviation * (rows.sqrt() + columns.sqrt());
        let noise_edge = edge_of(motion / entries.sqrt());
        let noise = noise[0] / noise[1].max(1.0) * (seen / entries).sqrt();
        let rank_unit = if model.literal { scale.recip() } else { noise_edge };
        let derived = (RANK_WEIGHT * noise_edge).max(knob("NOISE", 0.4) * edge_of(noise));
        let rank = model.weight(Weight::Rank, derived / rank_unit) * rank_unit;

        // Each graph term balances the rank term on singular values of the size of its roughness.
        let balance = |roughness: f64| {
            rank / (roughness.max(1e-3 * motion / entries.sqrt()) * columns.sqrt())
        };
        let stiffness = (stiffness / (count * columns)).max(f64::MIN_POSITIVE);
        let sightings = seen / (count * columns * dims);
        let strength = knob("G", 1.0) * (sightings / 16.0).max(0.05).powf(-knob("GP", 1.5));
        let graph = match (rank > 0.0, edges > 0.0) {
            (true, true) => strength * balance(spacing),
            (true, false) => strength * balance(motion / entries.sqrt()),
            (false, _) => LSM_WEIGHT,
        };
        let graph = model.weight(
            Weight::Graph,
            if stiffness > f64::MIN_POSITIVE { graph / stiffness } else { 0.0 },
        );
        let frame = if rank > 0.0 {
            knob("GR", 0.1) * balance((bend / entries).sqrt())
        } else {
            LSM_WEIGHT
        };
        let frame = model.weight(
            Weight::Frame,
            if frame_stiffness > 0.0 { frame * rows / frame_stiffness } else { 0.0 },
        );
        let boundary = model.weight(Weight::Boundary, knob("XI", 0.1) * rank / noise_edge);
        if knob("V", 0.0) > 0.0 {
            eprintln!(
                "spacing {:.3e} motion {:.3e} sightings {sightings:.1} g/t {:.3e} stiffness {stiffness:.1} bend {:.3e} tau {:.2e}",
                spacing * scale,
                motion / entries.sqrt() * scale,
                graph / (rank * scale),
                (bend / entries).sqrt() * scale,
                rank / rank_unit
            );
        }
        Self { rank, graph, frame, boundary, motion, noise_edge, rank_unit }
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

/// The sums that [`Weights::derive`] takes apart.
fn measure<T: Scalar>(block: &Block<T>, kind: Laplacian) -> [f64; 11] {
    let (rows, columns) = (block.known.rows(), block.known.columns());
    let means = row_means(&block.estimate, None);
    let bending = block.frame_graph.as_ref().map(|graph| graph.laplacian(kind));
    let of_column = |column: usize| {
        let (known, track) = (block.known.column(column), block.estimate.column(column));
        let seen = known[..rows].iter().map(|value| usize::from(!value.is_nan())).sum::<usize>();
        let [spread, motion] =
            with_dims!(block.dims, D => energies::<T, D>(&track[..rows], &means));
        let [length, edges] =
            block.graph.as_ref().map_or([0.0; 2], |graph| edge_lengths(block, graph, column));
        let bend = bending.as_ref().map_or(0.0, |laplacian| bend(laplacian, track, block.dims));
        [seen as f64, spread, motion, length, edges, bend]
    };
    let sums: Vec<[f64; 6]> = (0..columns).into_par_iter().map(of_column).collect();
    let [seen, spread, motion, length, edges, bend] =
        std::array::from_fn(|i| sums.iter().map(|sums| sums[i]).sum());
    let energy =
        |laplacian: &sprs::CsMat<f64>| laplacian.data().iter().map(|entry| entry * entry).sum();
    let stiffness = block.graph.as_ref().map_or(0.0, |graph| energy(&graph.laplacian(kind)));
    let frame_stiffness = bending.as_ref().map_or(0.0, energy) * block.dims as f64;
    [
        1.0,
        rows as f64,
        columns as f64,
        seen,
        spread,
        motion,
        length,
        edges,
        stiffness,
        bend,
        frame_stiffness,
    ]
}

/// A trajectory's squared distance from the frames' centroids, and its variance about them.
fn energies<T: Scalar, const D: usize>(track: &[T], means: &[T]) -> [f64; 2] {
    let (mut sums, mut squares) = ([0.0; D], [0.0; D]);
    for (position, mean) in track.as_chunks::<D>().0.iter().zip(means.as_chunks::<D>().0) {
        for axis in 0..D {
            let offset = (position[axis] - mean[axis]).as_f64();
            sums[axis] += offset;
            squares[axis] += offset * offset;
        }
    }
    let spread: f64 = squares.iter().sum();
    let still = sums.iter().map(|sum| sum * sum).sum::<f64>() / (track.len() / D) as f64;
    [spread, (spread - still).max(0.0)]
}

/// Over the edges from `column` to later columns whose ends were ever seen together: the sum of
/// their root-mean-square lengths in one coordinate, and their number.
fn edge_lengths<T: Scalar>(block: &Block<T>, graph: &Graph, column: usize) -> [f64; 2] {
    let (own, padding) = (block.known.column(column), block.known.stride() - block.known.rows());
    let mut sums = [0.0; 2];
    vectorised(
        #[inline(always)]
        || {
            for &other in graph.neighbours(column).iter().filter(|&&other| other > column) {
                let other = block.known.column(other);
                let if_both = |gap: T, term: T| if gap.is_nan() { T::zero() } else { term };
                let squares = sum_pairs(own, other, |a, b| if_both(a - b, (a - b) * (a - b)));
                let count = sum_pairs(own, other, |a, b| if_both(a - b, T::one())).as_f64()
                    - padding as f64;
                if count > 0.0 {
                    sums = [sums[0] + (squares.as_f64() / count).sqrt(), sums[1] + 1.0];
                }
            }
        },
    );
    sums
}

/// ‖(L ⊗ I)·track‖².
fn bend<T: Scalar>(laplacian: &sprs::CsMat<f64>, track: &[T], dims: usize) -> f64 {
    let of_row = |row: sprs::CsVecView<'_, f64>| -> f64 {
        let along = |axis: usize| {
            row.iter()
                .map(|(frame, weight)| weight * track[frame * dims + axis].as_f64())
                .sum::<f64>()
        };
        (0..dims).map(|axis| along(axis).powi(2)).sum()
    };
    laplacian.outer_iterator().map(of_row).sum()
}

//! The measurements of the input that the default weights are derived from.

use rayon::prelude::*;
use sprs::CsMat;

use super::block::Block;
use super::exchange::Exchange;
use super::shrink::row_means;
use crate::Scalar;
use crate::graph::{Graph, Laplacian};
use crate::linalg::simd::{sum_pairs, vectorised};
use crate::sequence::with_dims;

/// Averages over the blocks of all processes. Lengths are root-mean-square values of one
/// coordinate.
pub(super) struct Measures {
    /// The size of a block.
    pub rows: f64,
    pub columns: f64,
    /// The size of the part of the graph that a column typically lies in: one object's points.
    pub object_size: f64,
    /// The entries of all blocks, and how many of them are known.
    pub entries: f64,
    pub seen: f64,
    /// The distance from the frame's centroid.
    pub spread: f64,
    /// The part of that which varies in time.
    pub motion: f64,
    /// The distance between neighbours, if any were seen together.
    pub spacing: Option<f64>,
    /// The share of the missing points' neighbours that were seen.
    pub seen_beside_gaps: f64,
    /// The size of Lr·M, if it is known anywhere.
    pub bend: Option<f64>,
    /// The mean diagonal entry of LᵀL for the points and for the frames.
    pub stiffness: [f64; 2],
}

impl Measures {
    pub fn of<T: Scalar>(blocks: &[Block<T>], kind: Laplacian, exchange: &impl Exchange) -> Self {
        let of_block = |block: &Block<T>| {
            let laplacians = [&block.graph, &block.frame_graph]
                .map(|graph| graph.as_ref().map(|graph| graph.laplacian(kind)));
            let [points, frames] =
                laplacians.each_ref().map(|laplacian| laplacian.as_ref().map_or(0.0, stiffness));
            let (rows, columns) = (block.known.rows() as f64, block.known.columns() as f64);
            let object_size = block.graph.as_ref().map_or(columns, object_size);
            let sizes = [1.0, rows, columns, object_size, points, frames];
            (sizes, column_sums(block, laplacians[1].as_ref()))
        };
        let (sizes, sums): (Vec<_>, Vec<_>) = blocks.par_iter().map(of_block).unzip();
        let (mut sizes, mut sums) = (total(&sizes), total(&sums));
        exchange.sum(&mut sizes);
        exchange.sum(&mut sums);
        let [_, rows, columns, object_size, points, frames] = sizes.map(|size| size / sizes[0]);
        let [entries, seen, spread, motion, lengths, edges, rims, gaps, bends, bent] = sums;
        Self {
            rows,
            columns,
            object_size,
            entries,
            seen,
            spread: (spread / entries).sqrt(),
            motion: (motion / entries).sqrt(),
            spacing: (edges > 0.0).then(|| lengths / edges),
            seen_beside_gaps: if gaps > 0.0 { rims / gaps } else { 1.0 },
            bend: (bent > 0.0).then(|| (bends / bent).sqrt()),
            stiffness: [points, frames],
        }
    }
}

/// Sums in order, so that the result does not depend on the threads.
pub(super) fn total<const N: usize>(parts: &[[f64; N]]) -> [f64; N] {
    std::array::from_fn(|i| parts.iter().map(|part| part[i]).sum())
}

fn object_size(graph: &Graph) -> f64 {
    let mut sizes = vec![0.0; graph.vertex_count()];
    graph.components().into_iter().for_each(|root| sizes[root] += 1.0);
    sizes.iter().map(|size| size * size).sum::<f64>() / sizes.len() as f64
}

fn stiffness(laplacian: &CsMat<f64>) -> f64 {
    laplacian.data().iter().map(|entry| entry * entry).sum::<f64>() / laplacian.rows() as f64
}

fn column_sums<T: Scalar>(block: &Block<T>, frames: Option<&CsMat<f64>>) -> [f64; 10] {
    let (rows, means) = (block.known.rows(), row_means(&block.estimate, None));
    let of_column = |column: usize| {
        let (known, track) =
            (&block.known.column(column)[..rows], &block.estimate.column(column)[..rows]);
        let seen = known.iter().map(|value| usize::from(!value.is_nan())).sum::<usize>();
        let [spread, motion] = with_dims!(block.dims, D => energies::<T, D>(track, &means));
        let [lengths, edges, rims, gaps] =
            block.graph.as_ref().map_or([0.0; 4], |graph| edge_sums(block, graph, column));
        let [bends, bent] =
            frames.map_or([0.0; 2], |laplacian| bends(laplacian, known, block.dims));
        [rows as f64, seen as f64, spread, motion, lengths, edges, rims, gaps, bends, bent]
    };
    total(&(0..block.known.columns()).into_par_iter().map(of_column).collect::<Vec<_>>())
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

/// Sums over the edges from `column` to later columns: the root-mean-square lengths of those whose
/// ends were ever seen together, their number, the entries with one end missing, and the missing
/// ends.
fn edge_sums<T: Scalar>(block: &Block<T>, graph: &Graph, column: usize) -> [f64; 4] {
    let (own, rows) = (block.known.column(column), block.known.rows() as f64);
    let count = |value: T| if value.is_nan() { T::one() } else { T::zero() };
    let mut sums = [0.0; 4];
    vectorised(
        #[inline(always)]
        || {
            for &other in graph.neighbours(column).iter().filter(|&&other| other > column) {
                let other = block.known.column(other);
                let squares = sum_pairs(own, other, |a, b| {
                    if (a - b).is_nan() { T::zero() } else { (a - b) * (a - b) }
                });
                let broken = sum_pairs(own, other, |a, b| count(a - b)).as_f64();
                let ends = sum_pairs(own, other, |a, b| count(a) + count(b)).as_f64();
                let whole = rows - broken;
                let length = (squares.as_f64() / whole.max(1.0)).sqrt();
                sums = total(&[sums, [length, whole.min(1.0), 2.0 * broken - ends, ends]]);
            }
        },
    );
    sums
}

/// The sum of the squares of those entries of (L ⊗ I)·known that are known, and their number.
fn bends<T: Scalar>(laplacian: &CsMat<f64>, known: &[T], dims: usize) -> [f64; 2] {
    let mut sums = [0.0; 2];
    for (frame, row) in laplacian.outer_iterator().enumerate() {
        if row.nnz() < 2 || known[frame * dims].is_nan() {
            continue;
        }
        let along = |axis: usize| {
            row.iter()
                .map(|(frame, weight)| weight * known[frame * dims + axis].as_f64())
                .sum::<f64>()
        };
        for bend in (0..dims).map(along).take_while(|bend| !bend.is_nan()) {
            sums = [sums[0] + bend * bend, sums[1] + 1.0];
        }
    }
    sums
}

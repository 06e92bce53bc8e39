//! The measurements of the input that the default weights are derived from.

use rayon::prelude::*;
use sprs::CsMat;

use super::block::Block;
use super::exchange::Exchange;
use crate::Scalar;
use crate::data::Weight;
use crate::graph::{Graph, Laplacian};
use crate::linalg::simd::{LANES, sum_lanes, vectorised};
use crate::linalg::statistics::total;
use crate::shape::with_dims;
use crate::tracks::Tracks;
use crate::tracks::gaps::occlusion;

/// Averages over the blocks of all processes. Lengths are root-mean-square values of one
/// coordinate.
pub(super) struct Measures {
    /// The size of a block.
    pub rows: f64,
    pub columns: f64,
    pub dims: usize,
    /// The size of the part of the graph that a column typically lies in: one object's points.
    pub object_size: f64,
    /// The entries of all blocks, and how many of them are known.
    pub entries: f64,
    pub observed: f64,
    /// Whether all of those have full weight.
    pub are_equal: bool,
    /// The distance from the frame's centroid.
    pub spread: f64,
    /// The part of that which varies in time.
    pub motion: f64,
    /// The distance between neighbours, if any were observed together.
    pub spacing: Option<f64>,
    /// The share of the missing points whose neighbours are all missing too, beyond chance.
    pub occlusion: f64,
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
            let (rows, columns) = (block.estimate.rows() as f64, block.estimate.columns() as f64);
            let object_size = block.graph.as_ref().map_or(columns, object_size);
            let [occluded, missing] =
                block.graph.as_ref().map_or([0.0; 2], |graph| occlusion_on(graph, &block.known));
            let unequal = block
                .known
                .weights
                .iter()
                .fold(false, |any, &weight| any | (weight != weight.is_observed().into()));
            let sizes = [
                1.0,
                rows,
                columns,
                block.known.shape.dims as f64,
                object_size,
                points,
                frames,
                occluded,
                missing,
                unequal.into(),
            ];
            (sizes, column_sums(block, laplacians[1].as_ref()))
        };
        let (sizes, sums): (Vec<_>, Vec<_>) = blocks.par_iter().map(of_block).unzip();
        let (mut sizes, mut sums) = (total(&sizes), total(&sums));
        exchange.sum(&mut sizes);
        exchange.sum(&mut sums);
        let [_, rows, columns, dims, object_size, points, frames, occluded, missing, unequal] =
            sizes.map(|size| size / sizes[0]);
        let [entries, observed, spread, motion, lengths, edges, bends, bent] = sums;
        Self {
            rows,
            columns,
            dims: dims as usize,
            object_size,
            are_equal: unequal == 0.0,
            entries,
            observed,
            spread: (spread / entries).sqrt(),
            motion: (motion / entries).sqrt(),
            spacing: (edges > 0.0).then(|| lengths / edges),
            occlusion: if missing > 0.0 { occluded / missing } else { 0.0 },
            bend: (bent > 0.0).then(|| (bends / bent).sqrt()),
            stiffness: [points, frames],
        }
    }
}

fn object_size(graph: &Graph) -> f64 {
    let mut sizes = vec![0.0; graph.vertex_count()];
    graph.components().into_iter().for_each(|root| sizes[root] += 1.0);
    sizes.iter().map(|size| size * size).sum::<f64>() / sizes.len() as f64
}

fn stiffness(laplacian: &CsMat<f64>) -> f64 {
    laplacian.data().iter().map(|entry| entry * entry).sum::<f64>() / laplacian.rows() as f64
}

fn occlusion_on<T: Scalar>(graph: &Graph, known: &Tracks<T>) -> [f64; 2] {
    let joined = (0..graph.vertex_count()).filter(|&column| !graph.neighbours(column).is_empty());
    occlusion(known, joined.map(|column| graph.neighbours(column).iter().copied().chain([column])))
}

fn column_sums<T: Scalar>(block: &Block<T>, frames: Option<&CsMat<f64>>) -> [f64; 8] {
    let (known, means) = (&block.known, block.known.values.row_means(None));
    let of_column = |column: usize| {
        let observed = Weight::count(known.weights(column)) * known.shape.dims;
        let [spread, motion] =
            with_dims!(known.shape.dims, D => energies::<T, D>(known.track(column), &means));
        let [lengths, edges] =
            block.graph.as_ref().map_or([0.0; 2], |graph| edge_lengths(block, graph, column));
        let [bends, bent] = frames.map_or([0.0; 2], |laplacian| bends(laplacian, known, column));
        [known.values.rows() as f64, observed as f64, spread, motion, lengths, edges, bends, bent]
    };
    total(&(0..known.shape.points).into_par_iter().map(of_column).collect::<Vec<_>>())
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

/// Over the edges from `column` to later columns whose ends were ever observed together: the sum of
/// their root-mean-square lengths, and their number.
fn edge_lengths<T: Scalar>(block: &Block<T>, graph: &Graph, column: usize) -> [f64; 2] {
    let (values, mut sums) = (&block.known.values, [0.0; 2]);
    let vectors = |column: usize| {
        let mask = &block.mask[column * values.stride()..][..values.stride()];
        values.column(column).as_chunks::<LANES>().0.iter().zip(mask.as_chunks::<LANES>().0)
    };
    vectorised(
        #[inline(always)]
        || {
            for &other in graph.neighbours(column).iter().filter(|&&other| other > column) {
                let (mut squares, mut weights) = ([T::zero(); LANES], [T::zero(); LANES]);
                for ((a, own), (b, theirs)) in vectors(column).zip(vectors(other)) {
                    for lane in 0..LANES {
                        let weight = own[lane].value::<T>() * theirs[lane].value::<T>();
                        squares[lane] += weight * (a[lane] - b[lane]) * (a[lane] - b[lane]);
                        weights[lane] += weight;
                    }
                }
                let [squares, weight] = [squares, weights].map(|lanes| sum_lanes(lanes).as_f64());
                if weight > 0.0 {
                    sums = [sums[0] + (squares / weight).sqrt(), sums[1] + 1.0];
                }
            }
        },
    );
    sums
}

/// The sum of the squares of those entries of (L ⊗ I)·M that are known in `column`, and their number.
fn bends<T: Scalar>(laplacian: &CsMat<f64>, known: &Tracks<T>, column: usize) -> [f64; 2] {
    let mut sums = [0.0; 2];
    for row in laplacian.outer_iterator() {
        if row.nnz() > 1 && row.indices().iter().all(|&frame| known.is_observed(column, frame)) {
            for axis in 0..known.shape.dims {
                let bend: f64 = row
                    .iter()
                    .map(|(frame, weight)| weight * known.at(column, frame)[axis].as_f64())
                    .sum();
                sums = [sums[0] + bend * bend, sums[1] + 1.0];
            }
        }
    }
    sums
}

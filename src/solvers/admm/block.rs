//! One cluster of frames as a matrix, with the state of its iteration.

use std::ops::Range;

use rayon::prelude::*;

use super::bridge::informative_frames;
use super::iterate::Job;
use super::{FrameGraph, Weight};
use crate::graph::Graph;
use crate::linalg::Svt;
use crate::linalg::panel::Panel;
use crate::linalg::roughness::Roughness;
use crate::solvers::interpolation::fill_linear;
use crate::solvers::tracks::{Tracks, Units, scatter};
use crate::{Observations, Scalar};

pub(super) struct Block<T: Scalar> {
    /// The cluster's frames, counted among those that this process read.
    pub span: Range<usize>,
    /// Those of them that are rows of the matrix.
    pub frames: Vec<usize>,
    /// The point of each column: those that were seen here or are tied to one that was.
    pub points: Vec<u32>,
    pub dims: usize,
    /// The graph of the columns.
    pub graph: Option<Graph>,
    /// The graph of `frames`.
    pub frame_graph: Option<Graph>,
    /// M, with NaN where it is not known.
    pub known: Panel<T>,
    /// Y.
    pub estimate: Panel<T>,
    /// Z / ρ.
    pub dual: Panel<T>,
    /// V for the first and the last frame, column by column, with NaN where there is no tie.
    pub ties: [Vec<T>; 2],
    pub roughness: Roughness<T>,
    pub svt: Svt<T>,
}

impl<T: Scalar> Block<T> {
    /// `None` if nothing was seen in the cluster.
    pub fn new(job: &Job<'_, T>, cluster: usize, units: Units) -> Option<Self> {
        let Job { model, observed, .. } = *job;
        let span = job.share.local(&model.clusters(job.share.total).frames(cluster));
        let frames = usable_frames(job, span.clone());
        let sighted = sighted_in(observed, &frames);
        let points = match model.graph_of(cluster) {
            Some(graph) => reachable(graph, &sighted),
            None => (0..sighted.len() as u32).filter(|&point| sighted[point as usize]).collect(),
        };
        if points.is_empty() {
            return None;
        }
        let graph = model.graph_of(cluster).map(|graph| graph.select(&points));
        let graph = if model.literal { graph } else { graph.map(without_faint_edges) };
        let gather = |sequence| Tracks::gather(sequence, frames.iter().copied(), &points, units);
        let mut tracks = gather(observed.sequence());
        let known = with_nan_gaps(&tracks);
        tracks.edit_each(fill_linear);
        if let Some(graph) = &graph {
            copy_to_unseen(
                &mut tracks.values,
                graph,
                points.iter().map(|&point| sighted[point as usize]).collect(),
            );
        }
        if let Some(guess) = job.guess {
            tracks.start_from(&gather(guess));
        }
        let frame_graph =
            model.has(Weight::Frame).then(|| frame_graph(&model.frame_graph, &frames));
        Some(Self {
            span,
            frames,
            points,
            dims: tracks.shape.dims,
            graph,
            frame_graph,
            dual: Panel::zeros(known.rows(), known.columns()),
            known,
            estimate: tracks.values,
            ties: Default::default(),
            roughness: Roughness::default(),
            svt: Svt::new(model.svt)
                .tolerance(job.tolerance.unwrap_or(1.0) / 10.0)
                .seed(job.seed.wrapping_add(cluster as u64)),
        })
    }

    /// Writes the estimate to `out`, which holds the frames of `span`, with NaN for what the matrix
    /// leaves out.
    pub fn write(&self, units: Units, out: &mut [T]) {
        let width = out.len() / self.span.len();
        scatter(
            &self.estimate,
            &self.points,
            units,
            self.dims,
            &mut out[..self.frames.len() * width],
        );
        for (row, frame) in self.frames.iter().enumerate().rev() {
            let place = frame - self.span.start;
            if place != row {
                out.copy_within(row * width..(row + 1) * width, place * width);
            }
        }
        for (frame, cloud) in self.span.clone().zip(out.chunks_exact_mut(width)) {
            if self.frames.binary_search(&frame).is_err() {
                cloud.fill(T::nan());
            }
        }
    }
}

/// The frames of `span` that become rows of the matrix.
fn usable_frames<T: Scalar>(job: &Job<'_, T>, span: Range<usize>) -> Vec<usize> {
    match (job.model.literal, job.model.has(Weight::Frame)) {
        (true, true) => span.collect(),
        (literal, _) => informative_frames(job.observed, span, literal),
    }
}

fn sighted_in<T: Scalar>(observed: &Observations<T>, frames: &[usize]) -> Vec<bool> {
    let points = observed.shape().points;
    let mut sighted = vec![false; points];
    for frame in frames {
        let mask = &observed.seen()[frame * points..][..points];
        sighted.iter_mut().zip(mask).for_each(|(sighted, &seen)| *sighted |= seen);
    }
    sighted
}

/// The vertices that a path joins to a sighted one, breadth first, which keeps neighbours close
/// in memory.
fn reachable(graph: &Graph, sighted: &[bool]) -> Vec<u32> {
    let (mut order, mut listed) = (Vec::new(), vec![false; sighted.len()]);
    let mut next = 0;
    for root in (0..sighted.len()).filter(|&root| sighted[root]) {
        let mut found = &[root][..];
        loop {
            let fresh =
                found.iter().filter(|&&vertex| !std::mem::replace(&mut listed[vertex], true));
            order.extend(fresh.map(|&vertex| vertex as u32));
            let Some(&vertex) = order.get(next) else { break };
            (found, next) = (graph.neighbours(vertex as usize), next + 1);
        }
    }
    order
}

/// Raises every edge to a tenth of the mean weight. An edge of weight w is a lever: to flatten its
/// neighbour, ‖X·Lᵀ‖ would throw a missing point out to 1/w times the spacing.
fn without_faint_edges(graph: Graph) -> Graph {
    let weights = graph.adjacency().data();
    let floor = 0.1 * weights.iter().sum::<f64>() / weights.len() as f64;
    if weights.iter().all(|&weight| weight >= floor) {
        return graph;
    }
    let raise = |(&weight, (a, b)): (&f64, (usize, usize))| (a as u32, b as u32, weight.max(floor));
    Graph::assemble(graph.vertex_count(), &Vec::from_iter(graph.adjacency().iter().map(raise)))
}

/// Starts each column that was never seen as a copy of the nearest that was.
fn copy_to_unseen<T: Scalar>(values: &mut Panel<T>, graph: &Graph, mut started: Vec<bool>) {
    let stride = values.stride();
    let mut queue: std::collections::VecDeque<_> =
        (0..started.len()).filter(|&column| started[column]).collect();
    while let Some(source) = queue.pop_front() {
        for &column in graph.neighbours(source) {
            if !std::mem::replace(&mut started[column], true) {
                values
                    .values_mut()
                    .copy_within(source * stride..(source + 1) * stride, column * stride);
                queue.push_back(column);
            }
        }
    }
}

fn with_nan_gaps<T: Scalar>(tracks: &Tracks<T>) -> Panel<T> {
    let mut known = Panel::zeros(tracks.values.rows(), tracks.values.columns());
    known.par_columns_mut().enumerate().for_each(|(column, known)| {
        crate::sequence::with_dims!(tracks.shape.dims, D => {
            let given = tracks.values.column(column).as_chunks::<D>().0.iter().zip(tracks.seen(column));
            for (known, (&position, &seen)) in known.as_chunks_mut::<D>().0.iter_mut().zip(given) {
                let keep = [T::nan(), T::one()][usize::from(seen)];
                *known = position.map(|value| value * keep);
            }
        })
    });
    known
}

fn frame_graph(choice: &FrameGraph, frames: &[usize]) -> Graph {
    if let FrameGraph::Given(graph) = choice {
        return graph.select(&Vec::from_iter(frames.iter().map(|&frame| frame as u32)));
    }
    // With these weights, steady motion stays smooth across the frames that are left out.
    let link = |(row, pair): (u32, &[usize])| (row, row + 1, ((pair[1] - pair[0]) as f64).recip());
    Graph::assemble(frames.len(), &Vec::from_iter((0..).zip(frames.windows(2)).map(link)))
}

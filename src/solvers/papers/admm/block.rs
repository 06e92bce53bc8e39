//! One cluster of frames as a matrix, with the state of its iteration.

use std::ops::Range;

use rayon::prelude::*;

use crate::data::Weight;
use crate::graph::Graph;
use crate::linalg::Svt;
use crate::linalg::panel::Panel;
use crate::linalg::roughness::Roughness;
use crate::shape::with_dims;
use crate::solvers::papers::model::{Model, Term};
use crate::solvers::papers::thin_frames::fewest_observations;
use crate::solvers::papers::tuning::{EXTENSION_TOLERANCE, FAINTEST_EDGE};
use crate::tracks::Tracks;
use crate::tracks::anchors::{anchored, anchored_frames};
use crate::tracks::extension::Extension;
use crate::{Result, Scalar};

pub(super) struct Block<T> {
    /// The cluster's frames, counted among those of the tracks.
    pub span: Range<usize>,
    /// Those of them that are rows of the matrix.
    pub frames: Vec<usize>,
    /// Its columns among those of the tracks: those that were observed here or are tied to one that was.
    pub columns: Vec<u32>,
    /// The graph of the columns.
    pub graph: Option<Graph>,
    /// The graph of `frames`.
    pub frame_graph: Option<Graph>,
    /// M.
    pub known: Tracks<T>,
    /// E, laid out as the values of M are.
    pub mask: Vec<Weight>,
    /// Y.
    pub estimate: Panel<T>,
    /// U = Z/ρ.
    pub dual: Panel<T>,
    /// V for the first and the last frame, column by column, with NaN where there is no tie.
    pub ties: [Vec<T>; 2],
    pub roughness: Roughness<T>,
    pub svt: Svt<T>,
}

/// What all blocks of a solve are cut from.
pub(super) struct Source<'a, T> {
    pub model: &'a Model,
    pub tracks: &'a Tracks<T>,
    pub guess: Option<&'a Tracks<T>>,
    /// The given graph of the frames of the tracks.
    pub frame_graph: Option<&'a Graph>,
}

impl<T: Scalar> Block<T> {
    /// `None` if nothing was observed in `span`.
    pub fn new(
        source: &Source<'_, T>,
        span: Range<usize>,
        graph: Option<&Graph>,
        svt: Svt<T>,
    ) -> Option<Self> {
        let Source { model, tracks, guess, frame_graph } = *source;
        let frames = usable_frames(model, tracks, span.clone());
        let is_observed = |column| frames.iter().any(|&frame| tracks.is_observed(column, frame));
        let observed = Vec::from_iter((0..tracks.shape.points).map(is_observed));
        let columns = match graph {
            Some(graph) => reachable(graph, &observed),
            None => {
                (0..observed.len() as u32).filter(|&column| observed[column as usize]).collect()
            }
        };
        if columns.is_empty() {
            return None;
        }
        let graph = graph.map(|graph| graph.select(&columns));
        let graph = if model.literal { graph } else { graph.map(without_faint_edges) };
        let mut known = tracks.excerpt(&frames, &columns);
        if frames.len() < tracks.shape.frames {
            known = known.with_lines();
        }
        graph
            .iter()
            .for_each(|graph| Extension::new(&known, graph).copy_nearest(&mut known.values));
        let mut block = Self {
            frame_graph: model.has(Term::Frame).then(|| graph_of_frames(frame_graph, &frames)),
            span,
            frames,
            columns,
            graph,
            mask: mask_of(&known),
            dual: Panel::zeros(known.values.rows(), known.shape.points),
            known,
            estimate: Panel::default(),
            ties: Default::default(),
            roughness: Roughness::default(),
            svt,
        };
        block.restart(guess);
        Some(block)
    }

    /// The first Y: straight lines through the gaps, or else `guess`.
    pub fn start(&self, guess: Option<&Tracks<T>>) -> Panel<T> {
        let mut start = self.known.clone();
        guess.inspect(|guess| start.start_from(&guess.excerpt(&self.frames, &self.columns)));
        start.values
    }

    pub fn restart(&mut self, guess: Option<&Tracks<T>>) {
        self.estimate = self.start(guess);
        // Fresh pages are zeroed too: one that is read before it is written faults twice.
        self.dual.par_columns_mut().for_each(|column| column.fill(T::zero()));
    }

    /// The rank term knows nothing of a column without observations, and only pulls it towards the
    /// centroid. This places such columns by the graph alone, among the others as they stand.
    pub fn extend_over_graph(&mut self, model: &Model) -> Result<()> {
        let Some(graph) = &self.graph else { return Ok(()) };
        Extension::new(&self.known, graph).smooth(
            &mut self.estimate,
            model.laplacian,
            EXTENSION_TOLERANCE,
        )
    }

    /// Without the rank term, nothing locates a part of the graph in a frame that does not observe it.
    pub fn anchored(&self) -> Vec<Weight> {
        let parts = self
            .graph
            .as_ref()
            .map_or_else(|| (0..self.columns.len()).collect(), Graph::components);
        anchored(&self.known, &parts, |_| 1.0)
    }

    /// Writes Y to `tracks` and marks it in `placed`, apart from the entries that are not `anchored`.
    pub fn write(&self, anchored: &[Weight], tracks: &mut Tracks<T>, placed: &mut [Weight]) {
        let (mut places, shape) = (vec![None; tracks.shape.points], tracks.shape);
        self.columns
            .iter()
            .enumerate()
            .for_each(|(place, &column)| places[column as usize] = Some(place));
        let columns =
            (tracks.values.par_columns_mut(), placed.par_chunks_mut(shape.frames), places);
        columns.into_par_iter().for_each(|(track, placed, place)| {
            let Some(place) = place else { return };
            with_dims!(shape.dims, D => {
                let (track, own) = (track.as_chunks_mut::<D>().0, self.estimate.column(place).as_chunks::<D>().0);
                for (row, (&frame, &position)) in self.frames.iter().zip(own).enumerate() {
                    if anchored.get(place * self.frames.len() + row).is_none_or(|entry| entry.is_observed()) {
                        (track[frame], placed[frame]) = (position, Weight::FULL);
                    }
                }
            })
        });
    }
}

/// The frames of `span` that become rows of the matrix.
fn usable_frames<T: Scalar>(model: &Model, tracks: &Tracks<T>, span: Range<usize>) -> Vec<usize> {
    let needed =
        |usual| if model.literal { 1.0 } else { fewest_observations(tracks.shape.dims, usual) };
    let anchored = anchored_frames(tracks, span.clone(), 0..tracks.shape.points, needed);
    let takes_all = model.literal && model.has(Term::Frame);
    span.zip(anchored)
        .filter(|&(_, anchored)| anchored || takes_all)
        .map(|(frame, _)| frame)
        .collect()
}

/// The vertices that a path joins to an observed one, breadth first, which keeps neighbours close
/// in memory.
fn reachable(graph: &Graph, observed: &[bool]) -> Vec<u32> {
    let (mut order, mut listed) = (Vec::new(), vec![false; observed.len()]);
    let mut next = 0;
    for root in (0..observed.len()).filter(|&root| observed[root]) {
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

fn without_faint_edges(graph: Graph) -> Graph {
    let weights = graph.adjacency().data();
    let floor = FAINTEST_EDGE * weights.iter().sum::<f64>() / weights.len() as f64;
    if weights.iter().all(|&weight| weight >= floor) {
        return graph;
    }
    let raise = |(&weight, (a, b)): (&f64, (usize, usize))| (a as u32, b as u32, weight.max(floor));
    Graph::assemble(graph.vertex_count(), &Vec::from_iter(graph.adjacency().iter().map(raise)))
}

fn mask_of<T: Scalar>(known: &Tracks<T>) -> Vec<Weight> {
    let mut mask = vec![Weight::MISSING; known.values.values().len()];
    mask.par_chunks_mut(known.values.stride()).enumerate().for_each(|(column, mask)| {
        with_dims!(known.shape.dims, D => {
            mask.as_chunks_mut::<D>().0.iter_mut().zip(known.weights(column)).for_each(|(rows, &weight)| *rows = [weight; D])
        })
    });
    mask
}

fn graph_of_frames(given: Option<&Graph>, frames: &[usize]) -> Graph {
    if let Some(graph) = given {
        return graph.select(&Vec::from_iter(frames.iter().map(|&frame| frame as u32)));
    }
    // With these weights, steady motion stays smooth across the frames that are left out.
    let link = |(row, pair): (u32, &[usize])| (row, row + 1, ((pair[1] - pair[0]) as f64).recip());
    Graph::assemble(frames.len(), &Vec::from_iter((0..).zip(frames.windows(2)).map(link)))
}

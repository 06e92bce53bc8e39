//! The CoPC passes that come before a solve: they estimate its graphs and, when denoising, the
//! level of the noise.

use std::ops::Range;

use rayon::prelude::*;

use super::exchange::Alone;
use super::iterate::{Graphs, Job, Record};
use crate::data::Weight;
use crate::geometry::Features;
use crate::graph::Graph;
use crate::linalg::statistics::total;
use crate::solvers::estimator::Problem;
use crate::solvers::papers::clusters::{Share, Window};
use crate::solvers::papers::graphs::FrameGraph;
use crate::solvers::papers::model::{Model, Term};
use crate::solvers::papers::tuning::{ESTIMATION_ITERATIONS, ESTIMATION_TOLERANCE, WINDOW_POINTS};
use crate::tracks::{Holdout, Tracks};
use crate::{Result, Scalar, Sequence};

/// All that the loop needs beside the model and the observations.
pub(crate) struct Prepared<T> {
    pub(super) graphs: Graphs,
    /// The result of the passes, if there were any.
    pub(super) guess: Option<Tracks<T>>,
    /// The sum of the absolute errors of held-out coordinates, which bound the noise, and their number.
    pub(super) held_out: [f64; 2],
}

impl<T: Scalar> Prepared<T> {
    /// The graph of the points of a model with one cluster.
    pub fn point_graph(&self) -> &Graph {
        &self.graphs.points[0]
    }

    /// Takes the graphs that `model` was given, and estimates the rest.
    pub fn new(
        model: &Model,
        tracks: &Tracks<T>,
        problem: &Problem<'_, T>,
        share: &Share,
    ) -> Result<Self> {
        let mut prepared =
            Self { graphs: given_graphs(model, problem, share), guess: None, held_out: [0.0; 2] };
        if !model.needs_passes(problem.denoise) {
            return Ok(prepared);
        }
        let stage =
            if model.needs_passes(false) { "estimating the graph" } else { "estimating the noise" };
        let (passes, monitor) = (Passes { model, tracks, problem, share }, problem.monitor);
        let clusters = model.clusters(share.total);
        let mut guess = Tracks::empty(tracks.shape);
        // A batch at a time, so that memory does not grow with the number of windows.
        for batch in Vec::from_iter(clusters.windows(clusters.within(&share.own)))
            .chunks(rayon::current_num_threads())
        {
            let results = if let [window] = batch {
                vec![passes.over(window, &|residual| monitor.record(stage, residual))?]
            } else {
                let pass = |window| passes.over(window, &|_| monitor.interruption());
                let results = batch.par_iter().map(pass).collect::<Result<_>>()?;
                monitor.record(stage, ESTIMATION_TOLERANCE);
                results
            };
            for (window, pass) in batch.iter().zip(results) {
                prepared.graphs.points.extend(
                    pass.graph.iter().flat_map(|graph| vec![graph.clone(); window.clusters.len()]),
                );
                prepared.held_out = total(&[prepared.held_out, pass.held_out]);
                let (own, first) = (
                    share.local(&clusters.span(&window.clusters)),
                    share.local(&window.frames).start,
                );
                paste(&mut guess, own.clone(), &pass.columns, &pass.filled, own.start - first);
                if let (true, &FrameGraph::Similar(neighbourhood, weighting)) =
                    (model.has(Term::Frame), &model.frame_graph)
                {
                    let frames = Features::frames(&by_frame(&pass.filled)?)?
                        .scaled(problem.part.units(0).scale);
                    prepared.graphs.frames =
                        Some(Graph::connect(&frames, neighbourhood, weighting)?);
                }
            }
        }
        Ok(Self { guess: Some(guess), ..prepared })
    }
}

fn given_graphs<T>(model: &Model, problem: &Problem<'_, T>, share: &Share) -> Graphs {
    let (part, clusters) = (problem.part, model.clusters(share.total));
    let own = clusters.within(&share.own);
    let points = match &model.graph {
        _ if !model.has(Term::Graph) => Vec::new(),
        Some(graph) => vec![part.restrict(graph); own.len()],
        None => {
            let middle = |frames: Range<usize>| part.frames.start + frames.start + frames.len() / 2;
            own.filter_map(|cluster| {
                Some(part.restrict(model.graph_at(middle(clusters.frames(cluster)))?))
            })
            .collect()
        }
    };
    let frames = match &model.frame_graph {
        FrameGraph::Given(graph) => {
            Some(graph.select(&Vec::from_iter(part.frames.clone().map(|frame| frame as u32))))
        }
        _ => None,
    };
    Graphs { points, frames }
}

/// What the passes of one solve have in common.
struct Passes<'a, T> {
    model: &'a Model,
    tracks: &'a Tracks<T>,
    problem: &'a Problem<'a, T>,
    share: &'a Share,
}

/// One window's pass.
struct Pass<T> {
    /// Those that the window observes.
    columns: Vec<u32>,
    filled: Tracks<T>,
    graph: Option<Graph>,
    held_out: [f64; 2],
}

impl<T: Scalar> Passes<'_, T> {
    fn over(&self, window: &Window, record: Record<'_>) -> Result<Pass<T>> {
        let Self { model, tracks, problem, share } = *self;
        let (span, points) = (share.local(&window.frames), tracks.shape.points);
        let is_late = problem.monitor.is_interrupted();
        let is_observed = |&column: &u32| {
            !is_late && Weight::count(&tracks.weights(column as usize)[span.clone()]) > 0
        };
        let (frames, columns) =
            (Vec::from_iter(span.clone()), Vec::from_iter((0..points as u32).filter(is_observed)));
        let mut filled = tracks.excerpt(&frames, &columns);
        if columns.is_empty() {
            let graph = model.lacks_point_graphs().then(|| Graph::assemble(points, &[]));
            return Ok(Pass { columns, filled, graph, held_out: [0.0; 2] });
        }
        if frames.len() < tracks.shape.frames {
            filled = filled.with_lines();
        }
        let measures_noise = model.needs_noise(problem.denoise);
        let probes = if measures_noise {
            Holdout::scattered(&filled, problem.monitor.seed())
        } else {
            Holdout::default()
        };
        probes.hide(&mut filled);
        // A warm start may know the held-out points.
        if let Some(guess) = problem.warm_start.filter(|_| !measures_noise) {
            filled.start_from(&guess.excerpt(&frames, &columns));
        }
        let filled = self.fill(filled, record)?;

        let own = share.local(&model.clusters(share.total).span(&window.clusters));
        let probes = probes.hidden.iter().filter(|probe| own.contains(&(span.start + probe.frame)));
        let coordinates = probes
            .flat_map(|probe| filled.at(probe.column, probe.frame).iter().zip(probe.position));
        let held_out = coordinates.fold([0.0; 2], |[sum, count], (&found, observed)| {
            [sum + (found - observed).abs().as_f64(), count + 1.0]
        });
        let graph = match model.lacks_point_graphs() {
            true if problem.monitor.is_interrupted() => Some(Graph::assemble(points, &[])),
            true => Some(
                model
                    .recipe
                    .of_tracks(&filled, problem.part.units(0).scale)?
                    .contract(points, (0..).zip(columns.iter().copied())),
            ),
            false => None,
        };
        Ok(Pass { columns, filled, graph, held_out })
    }

    /// CoPC on a window: at once, or a region at a time if it serves clusters and has many points.
    fn fill(&self, mut window: Tracks<T>, record: Record<'_>) -> Result<Tracks<T>> {
        if window.shape.points <= WINDOW_POINTS || self.model.clusters(self.share.total).count == 1
        {
            return self.copc(window, record);
        }
        let order = window.spatial_order()?;
        for region in order.chunks(order.len().div_ceil(order.len().div_ceil(WINDOW_POINTS))) {
            let filled = self.copc(window.select(region), record)?;
            for (place, &column) in region.iter().enumerate() {
                window
                    .values
                    .column_mut(column as usize)
                    .copy_from_slice(filled.values.column(place));
            }
        }
        Ok(window)
    }

    fn copc(&self, tracks: Tracks<T>, record: Record<'_>) -> Result<Tracks<T>> {
        if self.problem.monitor.is_interrupted() {
            return Ok(tracks);
        }
        let mut model = Model::with_terms("copc", &[Term::Rank]);
        model.svt = self.model.svt;
        let job = Job {
            model: &model,
            graphs: &Graphs::default(),
            share: &Share::whole(tracks.shape.frames),
            guess: None,
            trusts_guess: false,
            width: tracks.shape.points * tracks.shape.dims,
            scale: 1.0,
            held_out_error: 0.0,
            tolerance: Some(ESTIMATION_TOLERANCE),
            max_iterations: ESTIMATION_ITERATIONS,
            seed: self.problem.monitor.seed(),
        };
        Ok(job.run(tracks, &Alone, record)?.tracks)
    }
}

/// Gives `frames` of the listed columns the values of `source`, from its frame `first` on.
fn paste<T: Scalar>(
    guess: &mut Tracks<T>,
    frames: Range<usize>,
    columns: &[u32],
    source: &Tracks<T>,
    first: usize,
) {
    let dims = guess.shape.dims;
    guess.par_columns_mut().enumerate().for_each(|(column, (track, weights))| {
        if let Ok(place) = columns.binary_search(&(column as u32)) {
            track[frames.start * dims..frames.end * dims]
                .copy_from_slice(&source.track(place)[first * dims..][..frames.len() * dims]);
            weights[frames.clone()].fill(Weight::FULL);
        }
    });
}

fn by_frame<T: Scalar>(tracks: &Tracks<T>) -> Result<Sequence<T>> {
    Sequence::from_fn(tracks.shape, |frame, column, axis| tracks.at(column, frame)[axis])
}

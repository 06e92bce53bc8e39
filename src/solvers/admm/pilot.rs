//! The CoPC passes that come before a solve: they estimate its graphs and, when denoising, the
//! level of the noise.

use std::ops::Range;

use rayon::prelude::*;

use super::exchange::Alone;
use super::iterate::{Job, Record};
use super::layout::{Share, Window};
use super::model::excerpt;
use super::{Model, Weight};
use crate::graph::kd_tree::KdTree;
use crate::graph::{Features, Graph};
use crate::linalg::panel::Panel;
use crate::sequence::with_dims;
use crate::solvers::interpolation::fill_linear;
use crate::solvers::tracks::{Tracks, Units, sighted_points};
use crate::solvers::{Effort, LocalRank, Monitor, Run, Solver};
use crate::{Error, Observations, Result, Scalar, Sequence, Shape};

/// Neighbours are right long before positions are.
const TOLERANCE: f64 = 1e-2;
const MAX_ITERATIONS: usize = 60;
/// The most points that a pass for clusters fills together.
const PATCH: usize = 3000;
/// One sighting in this many is held out to measure the noise.
const HELD_OUT: u64 = 32;

/// What the passes found.
pub(super) struct Pilot<T> {
    /// The model with all of its graphs.
    pub model: Model,
    pub guess: Option<Sequence<T>>,
    pub noise: Noise,
}

/// The errors of held-out coordinates. They bound the noise from above.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Noise {
    pub absolute_sum: f64,
    pub count: f64,
}

/// One window's pass.
struct Pass<T> {
    filled: Option<Sequence<T>>,
    graphs: Vec<Graph>,
    noise: Noise,
}

impl Model {
    /// Whether a solve looks beyond its own frames before it starts.
    pub fn needs_pilot(&self, denoise: bool) -> bool {
        self.lacks_point_graphs() || self.lacks_frame_graph() || self.needs_noise(denoise)
    }

    fn needs_noise(&self, denoise: bool) -> bool {
        denoise && !self.is_set(Weight::Rank) && !self.literal
    }

    pub(super) fn pilot<T: Scalar>(
        &self,
        observed: &Observations<T>,
        share: &Share,
        monitor: &mut Monitor<'_, T>,
    ) -> Result<Pilot<T>> {
        let shape = observed.shape();
        self.check(Shape { frames: share.total, ..shape })?;
        let mut pilot = Pilot { model: self.clone(), guess: None, noise: Noise::default() };
        if !self.needs_pilot(monitor.run.denoise) {
            return Ok(pilot);
        }
        let stage =
            if self.needs_pilot(false) { "estimating the graph" } else { "estimating the noise" };
        let survey = Survey {
            model: self,
            observed,
            share,
            guess: monitor.warm_start(),
            measure_noise: self.needs_noise(monitor.run.denoise),
            seed: monitor.run.seed,
        };
        let clusters = self.clusters(share.total);
        let windows: Vec<Window> = clusters.windows(clusters.within(&share.own)).collect();
        let mut guess = vec![T::nan(); shape.values()?];
        let width = shape.points * shape.dims;
        // A batch at a time, so that memory does not grow with the number of windows.
        for batch in windows.chunks(rayon::current_num_threads()) {
            let passes = if let [window] = batch {
                vec![survey.pass(window, &mut |residual| monitor.record(stage, residual))?]
            } else {
                let pass = |window| survey.pass(window, &mut |_| monitor.interruption());
                let passes = batch.par_iter().map(pass).collect::<Result<_>>()?;
                monitor.record(stage, TOLERANCE);
                passes
            };
            for (window, pass) in batch.iter().zip(passes) {
                pilot.model.cluster_graphs.extend(window.clusters.clone().zip(pass.graphs));
                pilot.noise.absolute_sum += pass.noise.absolute_sum;
                pilot.noise.count += pass.noise.count;
                let Some(filled) = pass.filled else { continue };
                pilot.model.take_frame_graph(&filled)?;
                let frames = clusters.span(&window.clusters);
                let values = &filled.values()[(frames.start - window.frames.start) * width..];
                guess[share.local(&frames).start * width..][..frames.len() * width]
                    .copy_from_slice(&values[..frames.len() * width]);
            }
        }
        Ok(Pilot { guess: Some(Sequence::new(guess, shape)?), ..pilot })
    }
}

/// What the passes of one solve have in common.
struct Survey<'a, T> {
    model: &'a Model,
    observed: &'a Observations<T>,
    share: &'a Share,
    guess: Option<&'a Sequence<T>>,
    measure_noise: bool,
    seed: u64,
}

impl<T: Scalar> Survey<'_, T> {
    fn pass(&self, window: &Window, record: Record<'_>) -> Result<Pass<T>> {
        let (frames, points) = (self.share.local(&window.frames), self.observed.shape().points);
        let mut given = self.observed.sequence().window(frames.clone());
        let held_out = if self.measure_noise { self.hold_out(&mut given) } else { Vec::new() };
        let filled = match Observations::new(given) {
            Err(Error::NothingObserved) => None,
            given => Some(self.fill(&given?, frames.clone(), record)?),
        };
        let mut noise = Noise::default();
        let own = self.share.local(&self.model.clusters(self.share.total).span(&window.clusters));
        for &(frame, point) in
            held_out.iter().filter(|(frame, _)| own.contains(&(frames.start + frame)))
        {
            let truth = self.observed.sequence().point(frames.start + frame, point);
            for (found, truth) in
                filled.iter().flat_map(|filled| filled.point(frame, point)).zip(truth)
            {
                noise.absolute_sum += (found.as_f64() - truth.as_f64()).abs();
                noise.count += 1.0;
            }
        }
        let graph = match &filled {
            _ if !self.model.lacks_point_graphs() => None,
            Some(filled) => Some(self.model.recipe.build_from(filled, 0..frames.len())?),
            None => Some(Graph::from_edges(points, [])?),
        };
        let graphs = graph.map_or_else(Vec::new, |graph| vec![graph; window.clusters.len()]);
        Ok(Pass { filled, graphs, noise })
    }

    /// CoPC on a window: at once, or a patch at a time if it serves clusters and has many points.
    /// The rank of a whole scene would be too high for so few frames.
    fn fill(
        &self,
        given: &Observations<T>,
        frames: Range<usize>,
        record: Record<'_>,
    ) -> Result<Sequence<T>> {
        if has_long_gaps(given) {
            let run = Run::default().seed(self.seed);
            return Ok(LocalRank::default()
                .effort(Effort::Quick)
                .solve_with(given, run)?
                .into_sequence());
        }
        // A warm start may know the held-out points.
        let guess = self.guess.filter(|_| !self.measure_noise).map(|guess| guess.window(frames));
        let shape = given.shape();
        if shape.points <= PATCH || self.model.clusters(self.share.total).count == 1 {
            return self.copc(given, guess.as_ref(), record);
        }
        let (order, mut filled) = (spatial_order(given)?, given.sequence().clone());
        for patch in order.chunks(order.len().div_ceil(order.len().div_ceil(PATCH))) {
            let guess =
                guess.as_ref().map(|guess| excerpt(guess, 0..shape.frames, patch)).transpose()?;
            let part = Observations::new(excerpt(given.sequence(), 0..shape.frames, patch)?)?;
            let part = self.copc(&part, guess.as_ref(), record)?;
            let clouds = filled.values_mut().chunks_mut(shape.points * shape.dims);
            with_dims!(shape.dims, D => for (frame, cloud) in clouds.enumerate() {
                for (&point, &position) in patch.iter().zip(part.frame(frame).as_chunks::<D>().0) {
                    cloud.as_chunks_mut::<D>().0[point as usize] = position;
                }
            });
        }
        Ok(filled)
    }

    fn copc(
        &self,
        given: &Observations<T>,
        guess: Option<&Sequence<T>>,
        record: Record<'_>,
    ) -> Result<Sequence<T>> {
        let mut model = Model::with_terms(&[Weight::Rank]);
        model.svt = self.model.svt;
        let job = Job {
            model: &model,
            observed: given,
            share: &Share::whole(given.shape().frames),
            guess,
            noise: Noise::default(),
            tolerance: Some(TOLERANCE),
            max_iterations: MAX_ITERATIONS,
            seed: self.seed,
        };
        Ok(job.run(&Alone, record)?.estimate)
    }

    /// Hides a few sightings, never a point's first, and returns their frames and points.
    fn hold_out(&self, given: &mut Sequence<T>) -> Vec<(usize, usize)> {
        use rand::{Rng, SeedableRng};
        let Shape { frames, points, .. } = given.shape();
        let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(self.seed);
        let (mut sighted, mut hidden) = (vec![false; points], Vec::new());
        for (frame, point) in
            (0..frames).flat_map(|frame| (0..points).map(move |point| (frame, point)))
        {
            let position = given.point_mut(frame, point);
            if !position[0].is_nan()
                && std::mem::replace(&mut sighted[point], true)
                && random.random::<u64>().is_multiple_of(HELD_OUT)
            {
                position.fill(T::nan());
                hidden.push((frame, point));
            }
        }
        hidden
    }
}

/// Whether many more points stay lost for ten frames than independent losses would explain.
/// CoPC would then misplace whole regions, and give them the wrong neighbours.
fn has_long_gaps<T: Scalar>(given: &Observations<T>) -> bool {
    const LONG: usize = 10;
    let Shape { frames, points, .. } = given.shape();
    let runs = given.seen().chunks_exact(LONG * points);
    let lost_in = |run: &[bool]| {
        (0..points).filter(|&point| !run[point..].iter().step_by(points).any(|&seen| seen)).count()
    };
    let share = runs.map(lost_in).sum::<usize>() as f64 / (points * (frames / LONG)).max(1) as f64;
    share > 0.01 + 2.0 * (1.0 - given.known_share()).powi(LONG as i32)
}

/// The points that were seen, with those that move together close in the list.
fn spatial_order<T: Scalar>(given: &Observations<T>) -> Result<Vec<u32>> {
    let (shape, points) = (given.shape(), sighted_points(given));
    let mut tracks = Tracks::gather(given.sequence(), 0..shape.frames, &points, Units::IDENTITY);
    tracks.edit_each(fill_linear);
    // A few frames are enough to tell the parts of a scene apart.
    let step = shape.frames.div_ceil(4) * shape.dims;
    let mut sample = Panel::zeros(tracks.values.rows().div_ceil(step) * shape.dims, points.len());
    sample.par_columns_mut().enumerate().for_each(|(column, sample)| {
        let track = &tracks.values.column(column)[..tracks.values.rows()];
        for (position, frames) in sample.chunks_mut(shape.dims).zip(track.chunks(step)) {
            position.copy_from_slice(&frames[..shape.dims]);
        }
    });
    let features = Features::of_columns(&sample, shape.dims)?;
    let tree = KdTree::new(&features, (0..points.len() as u32).collect());
    Ok(tree.order().iter().map(|&column| points[column as usize]).collect())
}

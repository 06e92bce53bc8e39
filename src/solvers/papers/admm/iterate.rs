//! The ADMM loop: Algorithms 1 and 2 of the CoPC paper.

use rayon::prelude::*;

use super::block::{Block, Source};
use super::exchange::Exchange;
use super::measures::Measures;
use super::pool::Pool;
use super::schedule::{Residuals, Step};
use super::v_step::update_v;
use super::weights::Weights;
use super::x_step::{LowRank, update_x};
use super::y_step::update_y_and_dual;
use crate::data::Weight;
use crate::graph::Graph;
use crate::linalg::Svt;
use crate::linalg::panel::Panel;
use crate::solvers::estimator::Estimate;
use crate::solvers::papers::clusters::Share;
use crate::solvers::papers::model::Model;
use crate::solvers::papers::tuning::{GUESS_ITERATIONS, POOR_GUESS};
use crate::solvers::report::Status;
use crate::tracks::Tracks;
use crate::{Error, Result, Scalar};

/// Takes an iteration's residual. `Some` means stop, and says why.
pub(super) type Record<'a> = &'a (dyn Fn(f64) -> Option<Status> + Sync);

/// The graphs of one solve, over the columns and the frames of its tracks.
#[derive(Clone, Default)]
pub(super) struct Graphs {
    /// One for each cluster that this process owns, or none at all.
    pub points: Vec<Graph>,
    /// `None` stands for the chain in time.
    pub frames: Option<Graph>,
}

/// One run of the loop.
pub(super) struct Job<'a, T> {
    pub model: &'a Model,
    pub graphs: &'a Graphs,
    pub share: &'a Share,
    pub guess: Option<&'a Tracks<T>>,
    /// Whether the guess is CoPC's own result, whose errors are known to be small.
    pub trusts_guess: bool,
    /// The values in one frame of the tracks.
    pub width: usize,
    /// The length in the input that 1 stands for in the tracks.
    pub scale: f64,
    /// The mean error of a held-out coordinate when denoising, and else 0.
    pub held_out_error: f64,
    pub tolerance: Option<f64>,
    pub max_iterations: usize,
    pub seed: u64,
}

impl<T: Scalar> Job<'_, T> {
    /// Solves the frames of `tracks` that this process owns.
    pub fn run(
        &self,
        mut tracks: Tracks<T>,
        exchange: &impl Exchange,
        record: Record<'_>,
    ) -> Result<Estimate<T>> {
        let mut blocks = self.blocks(&tracks);
        let measures = Measures::of(&blocks, self.model.laplacian, exchange);
        let weights = Weights::derive::<T>(self.model, &measures, self.scale, self.held_out_error);
        blocks.par_iter_mut().for_each(|block| weights.apply(block, self.model.laplacian));
        let status = self.solve(&mut blocks, &weights, exchange, record)?;
        let placed = exchange.agree(self.collect(blocks, &weights, &mut tracks))?;
        Ok(Estimate { placed, settings: weights.settings(), ..Estimate::new(tracks, status) })
    }

    /// Refines the guess, but starts cold if that proves poor: it would stall short of the minimum.
    fn solve(
        &self,
        blocks: &mut [Block<T>],
        weights: &Weights,
        exchange: &impl Exchange,
        record: Record<'_>,
    ) -> Result<Status> {
        let is_whole =
            self.guess.is_some_and(|guess| self.trusts_guess || guess.is_nearly_complete());
        let refines = exchange.max((!is_whole).into()) == 0.0;
        let (mut step, mut left) =
            (Step::first(self.model, weights, refines), 0..self.max_iterations);
        while refines && !self.trusts_guess && weights.rank > 0.0 && !left.is_empty() {
            let status = self.iterate(
                blocks,
                &mut step,
                left.by_ref().take(GUESS_ITERATIONS),
                weights,
                exchange,
                record,
            )?;
            if !status.is_interruption()
                && !left.is_empty()
                && self.moved(blocks, exchange) > POOR_GUESS * weights.motion
            {
                blocks.iter_mut().for_each(|block| block.restart(None));
                step = Step::first(self.model, weights, false);
                break;
            }
            if status != Status::IterationLimit {
                return Ok(status);
            }
        }
        self.iterate(blocks, &mut step, left, weights, exchange, record)
    }

    fn iterate(
        &self,
        blocks: &mut [Block<T>],
        step: &mut Step,
        iterations: impl Iterator,
        weights: &Weights,
        exchange: &impl Exchange,
        record: Record<'_>,
    ) -> Result<Status> {
        let is_tied = weights.boundary > 0.0 && self.model.clusters(self.share.total).count > 1;
        let (own, width) = (self.share.local(&self.share.own), self.width);
        let (matrices, bands, siblings) =
            (Pool::<LowRank<T>>::default(), Pool::default(), blocks.len());
        for _ in iterations {
            if is_tied {
                update_v(blocks, &own, width, exchange);
            }
            let advance = |block: &mut Block<T>| {
                matrices.with(|x| {
                    let shrunk = update_x(block, step, x)?;
                    let squares = update_y_and_dual(block, x, step, &bands, siblings)?;
                    Ok(Residuals::of_block(squares, &shrunk, &block.estimate))
                })
            };
            let residuals =
                Residuals::gather(blocks.par_iter_mut().map(advance).collect(), weights, exchange)?;
            let stop = agree_to_stop(record(residuals.relative()), exchange);
            if let Some(status) =
                residuals.meet(self.tolerance, step).then_some(Status::Converged).or(stop)
            {
                return Ok(status);
            }
            step.balance(&residuals);
        }
        Ok(Status::IterationLimit)
    }

    /// The distance of Y from the guess.
    fn moved(&self, blocks: &[Block<T>], exchange: &impl Exchange) -> f64 {
        let of_block = |block: &Block<T>| {
            (block.start(self.guess).as_ref() - block.estimate.as_ref()).squared_norm_l2().as_f64()
        };
        let mut squares = [blocks.iter().map(of_block).sum()];
        exchange.sum(&mut squares);
        squares[0].sqrt()
    }

    fn blocks(&self, tracks: &Tracks<T>) -> Vec<Block<T>> {
        let Self { model, graphs, share, guess, .. } = *self;
        let source = Source { model, tracks, guess, frame_graph: graphs.frames.as_ref() };
        let clusters = model.clusters(share.total);
        let block = |(place, cluster): (usize, usize)| {
            let svt = Svt::new(model.svt).tolerance(self.tolerance.unwrap_or(1.0) / 10.0);
            let (span, seed) =
                (share.local(&clusters.frames(cluster)), self.seed.wrapping_add(cluster as u64));
            Block::new(&source, span, graphs.points.get(place), svt.seed(seed))
        };
        clusters.within(&share.own).into_par_iter().enumerate().filter_map(block).collect()
    }

    /// Writes the blocks back, and returns the entries that they place.
    fn collect(
        &self,
        mut blocks: Vec<Block<T>>,
        weights: &Weights,
        tracks: &mut Tracks<T>,
    ) -> Result<Vec<Weight>> {
        let settle = |block: &mut Block<T>| {
            block.dual = Panel::default();
            if weights.rank > 0.0 && !self.model.literal {
                block.extend_over_graph(self.model)?;
            }
            Ok::<_, Error>(if weights.rank + weights.frame == 0.0 {
                block.anchored()
            } else {
                Vec::new()
            })
        };
        let anchored: Vec<_> = blocks.par_iter_mut().map(settle).collect::<Result<_>>()?;
        let mut placed = vec![Weight::MISSING; tracks.weights.len()];
        blocks
            .into_iter()
            .zip(anchored)
            .for_each(|(block, anchored)| block.write(&anchored, tracks, &mut placed));
        Ok(placed)
    }
}

/// The gravest reason that any process has to stop.
pub(super) fn agree_to_stop(own: Option<Status>, exchange: &impl Exchange) -> Option<Status> {
    const REASONS: [Option<Status>; 3] = [None, Some(Status::TimeLimit), Some(Status::Cancelled)];
    let gravity = REASONS.iter().position(|&reason| reason == own).unwrap_or(0);
    REASONS[exchange.max(gravity as f64) as usize]
}

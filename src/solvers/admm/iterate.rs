//! The ADMM loop.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::block::Block;
use super::bridge::bridge;
use super::exchange::Exchange;
use super::layout::Share;
use super::measures::Measures;
use super::pilot::Noise;
use super::schedule::{Residuals, Step};
use super::shrink::LowRank;
use super::weights::Weights;
use super::{Model, consensus};
use crate::linalg::panel::Panel;
use crate::solvers::Status;
use crate::solvers::tracks::Units;
use crate::{Error, Observations, Result, Scalar, Sequence};

/// Takes an iteration's residual. `Some` means stop, and says why.
pub(super) type Record<'a> = &'a mut dyn FnMut(f64) -> Option<Status>;

/// One run of the loop, on a model that has its graphs.
pub(super) struct Job<'a, T> {
    pub model: &'a Model,
    pub observed: &'a Observations<T>,
    pub share: &'a Share,
    pub guess: Option<&'a Sequence<T>>,
    pub noise: Noise,
    pub tolerance: Option<f64>,
    pub max_iterations: usize,
    pub seed: u64,
}

pub(super) struct Fit<T> {
    /// The frames that were read. Only those that are owned hold an estimate.
    pub estimate: Sequence<T>,
    pub status: Status,
    pub settings: Vec<(&'static str, f64)>,
}

/// Work spaces, of which there are only as many as tasks that run at once.
#[derive(Default)]
pub(super) struct Pool<S>(Mutex<Vec<S>>);

impl<S: Default> Pool<S> {
    pub fn with<R>(&self, task: impl FnOnce(&mut S) -> R) -> R {
        let idle = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut space = idle().pop().unwrap_or_default();
        let result = task(&mut space);
        idle().push(space);
        result
    }
}

impl<T: Scalar> Job<'_, T> {
    pub fn run(&self, exchange: &impl Exchange, record: Record<'_>) -> Result<Fit<T>> {
        let (units, clusters) = (self.units(exchange), self.model.clusters(self.share.total));
        let own_clusters = clusters.within(&self.share.own).into_par_iter();
        let mut blocks: Vec<_> =
            own_clusters.filter_map(|cluster| Block::new(self, cluster, units)).collect();
        let mut noise = [self.noise.absolute_sum, self.noise.count];
        exchange.sum(&mut noise);
        let measures = Measures::of(&blocks, self.model.laplacian, exchange);
        let weights = Weights::derive(self, &measures, units.scale, noise[0] / noise[1].max(1.0));
        blocks.par_iter_mut().for_each(|block| block.weigh(&weights, self.model));
        let status = self.iterate(&mut blocks, &weights, exchange, record)?;

        let mut estimate = exchange.agree(self.assemble(blocks, units, &weights))?;
        let own = self.share.local(&self.share.own);
        bridge(&mut estimate, self.observed.sequence(), own, clusters.count == 1, exchange);
        Ok(Fit { estimate, status, settings: weights.settings() })
    }

    /// The same on every process. A literal model is only scaled, by a power of two.
    fn units(&self, exchange: &impl Exchange) -> Units {
        let own = Units::of(self.observed);
        let mut origin =
            if exchange.rank() == 0 && !self.model.literal { own.origin } else { [0.0; 3] };
        exchange.sum(&mut origin);
        Units { origin, scale: exchange.max(own.about(origin).scale) }
    }

    fn iterate(
        &self,
        blocks: &mut [Block<T>],
        weights: &Weights,
        exchange: &impl Exchange,
        record: Record<'_>,
    ) -> Result<Status> {
        let shape = self.observed.shape();
        let tied = weights.boundary > 0.0 && self.model.clusters(self.share.total).count > 1;
        let (matrices, bands) = (Pool::<LowRank<T>>::default(), Pool::default());
        let (mut step, siblings) =
            (Step::first(self.model, weights, self.guess.is_some()), blocks.len());
        for _ in 0..self.max_iterations {
            if tied {
                consensus::tie(
                    blocks,
                    &self.share.local(&self.share.own),
                    shape.points * shape.dims,
                    exchange,
                );
            }
            let advance = |block: &mut Block<T>| {
                matrices.with(|x| {
                    let shrunk = block.shrink(&step, x)?;
                    let [gap, change, dual] = block.update(x, &step, &bands, siblings)?;
                    let rank = shrunk.values.len() as f64;
                    let freedom =
                        rank * ((block.known.rows() + block.known.columns()) as f64 - rank);
                    Ok([gap, change, dual, freedom, f64::from(!shrunk.settled)])
                })
            };
            let residuals =
                Residuals::gather(blocks.par_iter_mut().map(advance).collect(), weights, exchange)?;
            let stop = agree_to_stop(record(residuals.relative()), exchange);
            if residuals.meet(self.tolerance, &step) {
                return Ok(Status::Converged);
            }
            if let Some(status) = stop {
                return Ok(status);
            }
            step.balance(&residuals);
        }
        Ok(Status::IterationLimit)
    }

    fn assemble(
        &self,
        mut blocks: Vec<Block<T>>,
        units: Units,
        weights: &Weights,
    ) -> Result<Sequence<T>> {
        let shape = self.observed.shape();
        let width = shape.points * shape.dims;
        blocks.par_iter_mut().try_for_each(|block| {
            block.dual = Panel::default();
            if weights.rank == 0.0 && weights.frame == 0.0 {
                block.forget_unanchored();
            } else if weights.rank > 0.0 && !self.model.literal {
                block.place_unsighted(self.model.laplacian)?;
            }
            Ok::<_, Error>(())
        })?;
        let mut values = vec![T::zero(); shape.values()?];
        let mut written = 0;
        for block in blocks {
            values[written * width..block.span.start * width].fill(T::nan());
            block.write(units, &mut values[block.span.start * width..block.span.end * width]);
            written = block.span.end;
        }
        values[written * width..].fill(T::nan());
        Sequence::new(values, shape)
    }
}

impl<T: Scalar> Block<T> {
    fn weigh(&mut self, weights: &Weights, model: &Model) {
        if let Some(graph) = &self.graph {
            self.roughness.set_columns(weights.graph, &graph.laplacian(model.laplacian));
        }
        if let Some(graph) = &self.frame_graph {
            self.roughness.set_rows(weights.frame, &graph.laplacian(model.laplacian), self.dims);
        }
    }
}

/// The gravest reason that any process has to stop.
fn agree_to_stop(own: Option<Status>, exchange: &impl Exchange) -> Option<Status> {
    const REASONS: [Option<Status>; 3] = [None, Some(Status::TimeLimit), Some(Status::Cancelled)];
    let gravity = REASONS.iter().position(|&reason| reason == own).unwrap_or(0);
    REASONS[exchange.max(gravity as f64) as usize]
}

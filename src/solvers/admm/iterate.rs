//! The ADMM loop.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::block::Block;
use super::bridge::bridge;
use super::exchange::Exchange;
use super::layout::Share;
use super::pilot::Noise;
use super::shrink::LowRank;
use super::update::total;
use super::weights::Weights;
use super::{Model, consensus, knob};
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
    pub tolerance: f64,
    pub max_iterations: usize,
    pub seed: u64,
}

pub(super) struct Fit<T> {
    /// The frames that were read. Only those that are owned hold an estimate.
    pub estimate: Sequence<T>,
    pub status: Status,
    pub settings: Vec<(&'static str, f64)>,
}

/// The parameters of one iteration.
pub(super) struct Step {
    /// ρ.
    pub penalty: f64,
    /// τ / ρ.
    pub threshold: f64,
    /// The previous ρ over this one, which the stored Z/ρ has yet to be multiplied by.
    pub rescale: f64,
    /// α.
    pub relaxation: f64,
    /// ξ.
    pub boundary_weight: f64,
    pub centre: bool,
    pub inner_tolerance: f64,
    pub inner_iterations: usize,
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
        let weights = Weights::derive(self, &blocks, units.scale, exchange);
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
        let (mut step, siblings) = (self.first_step(weights), blocks.len());
        for iteration in 0..self.max_iterations {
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
                    Ok((block.shrink(&step, x)?, block.update(x, &step, &bands, siblings)?))
                })
            };
            let outcome: Result<(Vec<bool>, Vec<_>)> = blocks.par_iter_mut().map(advance).collect();
            let (settled, squares) = outcome.clone().unwrap_or_default();
            let [gap, change] = total(&squares);
            let mut sums =
                [gap, change, f64::from(settled.contains(&false)), f64::from(outcome.is_err())];
            exchange.sum(&mut sums);
            let [gap, change, unsettled, failures] = sums;
            if failures > 0.0 {
                exchange.agree(outcome)?;
            }
            if !(gap + change).is_finite() {
                return Err(Error::Numerical("ADMM: a weight is too large or too small"));
            }
            // Without the rank term X only lags behind Y.
            let (gap, change) = (if weights.rank > 0.0 { gap.sqrt() } else { 0.0 }, change.sqrt());
            let residual = gap.max(change) / weights.motion;
            if knob("V", 0.0) > 1.0 {
                eprintln!(
                    "{iteration} thr {:.2e} gap {:.2e} change {:.2e} rank {} {unsettled}",
                    step.threshold / weights.noise_edge,
                    gap / weights.motion,
                    change / weights.motion,
                    blocks[0].svt.rank(step.threshold)
                );
            }
            let stop = agree_to_stop(record(residual), exchange);
            if residual <= self.tolerance && unsettled == 0.0 {
                return Ok(Status::Converged);
            }
            if let Some(status) = stop {
                return Ok(status);
            }
            step.rescale = 1.0;
            if self.model.penalty.is_none() && weights.rank > 0.0 && iteration < 300 {
                step.balance(gap, change, unsettled == 0.0);
            }
        }
        Ok(Status::IterationLimit)
    }

    fn first_step(&self, weights: &Weights) -> Step {
        let has_rank = weights.rank > 0.0;
        let threshold = weights.noise_edge
            * if self.guess.is_some() { knob("WARM", 0.05) } else { knob("COLD", 1.0) };
        let penalty = match self.model.penalty {
            Some(penalty) => penalty,
            None if has_rank => weights.rank / threshold,
            // Just enough to keep the system regular.
            None => (1e-9 * (weights.graph + weights.frame)).max(1e-20),
        };
        Step {
            penalty,
            threshold: weights.rank / penalty,
            rescale: 1.0,
            relaxation: if has_rank { self.model.relaxation } else { 1.0 },
            boundary_weight: weights.boundary,
            centre: has_rank && !self.model.literal,
            inner_tolerance: if has_rank { knob("CGT", 0.3) } else { knob("LCGT", 0.1) },
            inner_iterations: if has_rank { 20 } else { 200 },
        }
    }

    fn assemble(
        &self,
        blocks: Vec<Block<T>>,
        units: Units,
        weights: &Weights,
    ) -> Result<Sequence<T>> {
        let shape = self.observed.shape();
        let width = shape.points * shape.dims;
        let mut values = vec![T::zero(); shape.values()?];
        let mut written = 0;
        for mut block in blocks {
            if weights.rank == 0.0 && weights.frame == 0.0 {
                block.forget_unanchored();
            }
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

impl Step {
    /// Residual balancing. A gap between X and Y that outweighs the change of Y calls for a lower
    /// threshold, unless the thresholding has yet to catch up with the last one.
    fn balance(&mut self, gap: f64, change: f64, settled: bool) {
        let fall = knob("FALL", 0.7);
        if gap > knob("DOWN", 0.7) * change && settled {
            self.rescale = fall;
        } else if change > knob("UP", 5.0) * gap {
            self.rescale = fall.recip();
        }
        self.penalty /= self.rescale;
        self.threshold *= self.rescale;
    }
}

/// The gravest reason that any process has to stop.
fn agree_to_stop(own: Option<Status>, exchange: &impl Exchange) -> Option<Status> {
    const REASONS: [Option<Status>; 3] = [None, Some(Status::TimeLimit), Some(Status::Cancelled)];
    let gravity = REASONS.iter().position(|&reason| reason == own).unwrap_or(0);
    REASONS[exchange.max(gravity as f64) as usize]
}

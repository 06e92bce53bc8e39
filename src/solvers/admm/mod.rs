//! The one ADMM engine behind CoPC, sCoPC, GMC, dCoPC, LSM and dLSM.
//!
//! They differ only in their [`Model`]: which terms have weight, and how the frames are cut into
//! blocks. Blocks meet through an [`Exchange`], so threads and MPI ranks run the same code.

mod block;
pub(crate) mod bridge;
mod consensus;
pub(crate) mod exchange;
mod iterate;
pub(crate) mod layout;
mod lead;
mod measures;
mod model;
mod pilot;
mod polish;
mod schedule;
mod shrink;
mod update;
mod weights;

pub(crate) use bridge::bridge_alone;
pub use model::{FrameGraph, GraphRecipe, PointSpace};
pub(crate) use model::{Model, Weight};

use exchange::{Alone, Exchange};
use iterate::{Fit, Job};
use layout::Share;

use super::{Monitor, Run, Solution};
use crate::graph::Graph;
use crate::{Observations, Result, Scalar};

const MAX_ITERATIONS: usize = 500;

impl Model {
    /// Solves a whole sequence in this process.
    pub fn solve<T: Scalar>(
        &self,
        name: &'static str,
        observed: &Observations<T>,
        run: Run<'_, T>,
    ) -> Result<Solution<T>> {
        let share = Share::whole(observed.shape().frames);
        self.solve_share(run.start(name, observed)?, observed, &share, &Alone)
    }

    /// Solves the frames that `share` owns. `observed` holds those that it reads.
    pub fn solve_share<T: Scalar>(
        &self,
        mut monitor: Monitor<'_, T>,
        observed: &Observations<T>,
        share: &Share,
        exchange: &impl Exchange,
    ) -> Result<Solution<T>> {
        let pilot = exchange.agree(self.pilot(observed, share, &mut monitor))?;
        let job = Job {
            model: &pilot.model,
            observed,
            share,
            guess: monitor.warm_start().or(pilot.guess.as_ref()),
            noise: pilot.noise,
            tolerance: monitor.run.tolerance,
            max_iterations: monitor.max_iterations(MAX_ITERATIONS),
            seed: monitor.run.seed,
        };
        let Fit { estimate, status, settings } =
            job.run(exchange, &mut |residual| monitor.record("fitting", residual))?;
        drop(pilot);
        let mut solution = monitor.finish(estimate, status)?;
        solution.report.settings = settings;
        Ok(solution)
    }

    /// The same model with every graph fixed, so that later solves estimate none.
    pub fn with_graphs<T: Scalar>(
        &self,
        observed: &Observations<T>,
        run: Run<'_, T>,
    ) -> Result<Self> {
        let share = Share::whole(observed.shape().frames);
        let mut monitor = run.denoise(false).start("copc", observed)?;
        Ok(self.pilot(observed, &share, &mut monitor)?.model)
    }

    /// The graph of the points of a model with one cluster, estimated if need be.
    pub fn point_graph<T: Scalar>(
        &self,
        observed: &Observations<T>,
        monitor: &mut Monitor<'_, T>,
    ) -> Result<Graph> {
        let model = self.pilot(observed, &Share::whole(observed.shape().frames), monitor)?.model;
        model
            .graph_of(0)
            .cloned()
            .map_or_else(|| Graph::from_edges(observed.shape().points, []), Ok)
    }
}

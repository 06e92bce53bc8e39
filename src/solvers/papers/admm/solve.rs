//! A model as an estimator: its graphs, and then its loop.

use super::exchange::{Alone, Exchange};
use super::graph_estimation::Prepared;
use super::iterate::{Job, agree_to_stop};
use crate::data::Weight;
use crate::solvers::estimator::{Estimate, Estimator, Method, Problem};
use crate::solvers::papers::clusters::Share;
use crate::solvers::papers::model::{Model, Term};
use crate::solvers::papers::tuning::MAX_ITERATIONS;
use crate::tracks::Tracks;
use crate::{Result, Scalar, Shape};

impl<T: Scalar> Estimator<T> for Model {
    fn method(&self) -> Method<'_> {
        let has_graphs = self.has(Term::Graph) && !self.lacks_point_graphs();
        Method {
            name: self.name,
            graph: self.graph.as_ref().filter(|_| has_graphs),
            literal: self.literal,
            denoises: true,
            takes_unobserved: has_graphs,
            cluster_frames: self.cluster_frames,
            ..Method::default()
        }
    }

    fn check(&self, shape: Shape) -> Result<()> {
        Model::check(self, shape)
    }

    fn estimate(&self, tracks: Tracks<T>, problem: &Problem<'_, T>) -> Result<Estimate<T>> {
        let share = Share::whole(tracks.shape.frames);
        let prepared = Prepared::new(self, &tracks, problem, &share)?;
        self.solve(tracks, problem, &prepared, &share, &Alone)
    }
}

impl Model {
    /// Solves the frames that `share` owns. `tracks` holds those that it reads.
    pub fn solve<T: Scalar>(
        &self,
        mut tracks: Tracks<T>,
        problem: &Problem<'_, T>,
        prepared: &Prepared<T>,
        share: &Share,
        exchange: &impl Exchange,
    ) -> Result<Estimate<T>> {
        let (monitor, mut held_out) = (problem.monitor, prepared.held_out);
        let guess = problem.warm_start.or(prepared.guess.as_ref());
        if let Some(status) = agree_to_stop(monitor.interruption(), exchange) {
            guess.inspect(|guess| tracks.start_from(guess));
            let placed = tracks
                .counts()
                .into_iter()
                .flat_map(|count| vec![Weight::from(count > 0); tracks.shape.frames]);
            return Ok(Estimate { placed: placed.collect(), ..Estimate::new(tracks, status) });
        }
        exchange.sum(&mut held_out);
        let job = Job {
            model: self,
            graphs: &prepared.graphs,
            share,
            guess,
            width: tracks.shape.points * tracks.shape.dims,
            trusts_guess: problem.warm_start.is_none() && prepared.guess.is_some(),
            scale: problem.part.units(0).scale,
            held_out_error: held_out[0] / held_out[1].max(1.0),
            tolerance: monitor.run.tolerance,
            max_iterations: monitor.max_iterations(MAX_ITERATIONS),
            seed: monitor.seed(),
        };
        job.run(tracks, exchange, &|residual| monitor.record("fitting", residual))
    }
}

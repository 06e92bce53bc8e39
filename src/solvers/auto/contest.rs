//! Several solvers on the same hidden observations.

use rayon::prelude::*;

use crate::solvers::Monitor;
use crate::solvers::validation::split::{Score, Split};
use crate::{Result, Scalar, Sequence, Solver};

/// The share of the favourite's error that a rival must get below. A trial is a small sample, and
/// the favourite is the better guess for its kind of input.
const CLEARLY: f64 = 0.8;

pub(super) struct Entry<'a, T> {
    pub solver: &'a dyn Solver<T>,
    /// Its fill of the training set.
    pub filled: Sequence<T>,
    pub score: Score,
}

impl<T: Scalar> Entry<'_, T> {
    /// Its line in the report.
    pub fn result(&self) -> (&'static str, f64) {
        (self.solver.name(), self.score.rms)
    }
}

pub(super) struct Contest<'a, T> {
    pub entries: Vec<Entry<'a, T>>,
}

impl<'a, T: Scalar> Contest<'a, T> {
    pub fn hold(
        solvers: &[&'a dyn Solver<T>],
        split: &Split<'_, T>,
        monitor: &Monitor<'_, T>,
    ) -> Result<Self> {
        let enter = |&solver: &&'a dyn Solver<T>| {
            let filled = solver.solve_with(&split.training, monitor.nested())?.into_sequence();
            Ok(Entry { solver, score: split.score(&filled), filled })
        };
        Ok(Self { entries: solvers.par_iter().with_max_len(1).map(enter).collect::<Result<_>>()? })
    }

    /// The best of those that beat a favourite with this score: clearly, if it is `established`.
    pub fn challenger(&self, favourite: Score, established: bool) -> Option<&Entry<'a, T>> {
        let better = self
            .entries
            .iter()
            .filter(|entry| entry.score.beats(favourite, if established { CLEARLY } else { 1.0 }));
        better.min_by(|a, b| a.score.rms.total_cmp(&b.score.rms))
    }
}

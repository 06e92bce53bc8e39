//! Every way to fill a sequence, behind the [`Solver`] trait. The [front page](crate) says which
//! to pick.

pub(crate) mod admm;
mod auto;
mod interpolation;
mod local_rank;
mod marker_gp;
mod papers;
mod report;
mod run;
mod solution;
mod stream;
mod tracks;
mod tuned;
mod validation;

pub use admm::{FrameGraph, GraphRecipe, PointSpace};
pub use auto::Auto;
pub use interpolation::{Linear, Spline};
pub use local_rank::{Effort, LocalRank};
pub use marker_gp::MarkerGp;
pub use papers::{Copc, Dcopc, Dlsm, Gmc, Lsm, Pca, Scopc, Sli, Stli, SvtIteration};
pub use report::{Report, Status};
pub use run::{Monitor, Progress, Run};
pub use solution::{PointState, Solution};
pub use stream::Stream;
pub use tuned::Tuned;
pub use validation::evaluate::{Evaluation, evaluate};

use crate::{Observations, Result, Scalar};

/// A method that fills missing points. The trait is object-safe, so `Box<dyn Solver<f32>>` can
/// hold any of them.
pub trait Solver<T: Scalar>: Send + Sync {
    /// The name in reports and on the command line.
    fn name(&self) -> &'static str;

    /// Fills `observed` under the limits and options of `run`.
    ///
    /// # Errors
    /// If a setting is out of range, or a graph or warm start does not fit the observations.
    fn solve_with(&self, observed: &Observations<T>, run: Run<'_, T>) -> Result<Solution<T>>;

    /// Fills `observed` with the default [`Run`].
    ///
    /// # Errors
    /// As [`solve_with`](Self::solve_with).
    fn solve(&self, observed: &Observations<T>) -> Result<Solution<T>> {
        self.solve_with(observed, Run::default())
    }
}

impl<T: Scalar, S: Solver<T> + ?Sized> Solver<T> for Box<S> {
    fn name(&self) -> &'static str {
        S::name(self)
    }

    fn solve_with(&self, observed: &Observations<T>, run: Run<'_, T>) -> Result<Solution<T>> {
        S::solve_with(self, observed, run)
    }
}

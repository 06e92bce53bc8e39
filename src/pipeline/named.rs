//! Each estimator as a [`Solver`]: the pipeline, with it as the only candidate.

use super::auto::Auto;
use super::stages::run_alone;
use crate::data::{Input, Mask};
use crate::scalar::precompiled;
use crate::solvers::estimator::Estimator;
use crate::solvers::interpolation::{Linear, Spline};
use crate::solvers::local_rank::LocalRank;
use crate::solvers::marker_gp::MarkerGp;
use crate::solvers::papers::{
    Copc, Dcopc, Dlsm, Gmc, Lsm, Pca, Scopc, Sli, Stli, SvtIteration, Tuned,
};
use crate::solvers::rigid::Rigid;
use crate::solvers::run::Run;
use crate::solvers::smoother::Smoother;
use crate::solvers::solution::Solution;
use crate::solvers::solver::Solver;
use crate::{Observations, Result, Scalar, SequenceRef};

/// Implements [`Solver`] by `$solve`, which sees `$solver`, the `$input` and the `$run`.
macro_rules! solver {
    ($type:ty, $name:expr, |$solver:ident, $input:ident, $run:ident| $solve:expr) => {
        impl<T: Scalar> Solver<T> for $type {
            fn name(&self) -> &'static str {
                ($name)(self)
            }

            fn solve_with(
                &self,
                observed: &Observations<T>,
                $run: Run<'_, T>,
            ) -> Result<Solution<T>> {
                let ($solver, $input) = (self, observed.input());
                precompiled!(T, |$solver: &$type,
                                 $input: Input<'_, T>,
                                 $run: Run<'_, T>|
                 -> Result<Solution<T>> { $solve })
            }

            fn solve_borrowed(
                &self,
                sequence: SequenceRef<'_, T>,
                $run: Run<'_, T>,
            ) -> Result<Solution<T>> {
                let $solver = self;
                precompiled!(T, |$solver: &$type,
                                 sequence: SequenceRef<'_, T>,
                                 $run: Run<'_, T>|
                 -> Result<Solution<T>> {
                    let $input = Input { sequence, mask: &Mask::of(sequence)?, cuts: &[] };
                    $solve
                })
            }
        }
    };
}

/// For solvers that are an estimator, or hold one in the given field.
macro_rules! estimators {
    ($($type:ty $(=> $field:tt)?),*) => {$(
        solver!(
            $type,
            |solver: &$type| Estimator::<f32>::method(&(*solver)$(.$field)?).name,
            |solver, input, run| run_alone(&(*solver)$(.$field)?, input, run)
        );
    )*};
}

estimators!(Linear, Spline, MarkerGp, Rigid, Smoother, Pca, SvtIteration, Sli, Stli);
estimators!(Copc => 0, Scopc => 0, Gmc => 0, Dcopc => 0, Lsm => 0, Dlsm => 0);
estimators!(Tuned<Copc>, Tuned<Scopc>, Tuned<Gmc>, Tuned<Dcopc>);
solver!(LocalRank, |_| "local-rank", |solver, input, run| {
    match run.denoise || solver.suits(input.sequence.shape().points) {
        true => run_alone(solver, input, run),
        false => run_alone(&MarkerGp::default(), input, run),
    }
});
solver!(Auto, |_| "auto", |solver, input, run| solver.run(input, run));

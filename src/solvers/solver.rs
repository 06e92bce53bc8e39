//! The public face of every method.

use super::run::Run;
use super::solution::Solution;
use crate::{Observations, Result, Scalar, SequenceRef};

/// A method that fills missing points. The trait is object-safe, so `Box<dyn Solver<f32>>` can
/// hold any of them. [`Pipeline`](super::Pipeline) shows how to add one.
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

    /// Fills a borrowed sequence, in which NaN marks a missing point. The solvers of this crate read
    /// it where it lies, and others get a copy.
    ///
    /// # Errors
    /// As [`Observations::new`] and [`solve_with`](Self::solve_with).
    fn solve_borrowed(&self, sequence: SequenceRef<'_, T>, run: Run<'_, T>) -> Result<Solution<T>> {
        self.solve_with(&Observations::new(sequence.to_owned())?, run)
    }
}

impl<T: Scalar, S: Solver<T> + ?Sized> Solver<T> for Box<S> {
    fn name(&self) -> &'static str {
        S::name(self)
    }

    fn solve_with(&self, observed: &Observations<T>, run: Run<'_, T>) -> Result<Solution<T>> {
        S::solve_with(self, observed, run)
    }

    fn solve_borrowed(&self, sequence: SequenceRef<'_, T>, run: Run<'_, T>) -> Result<Solution<T>> {
        S::solve_borrowed(self, sequence, run)
    }
}

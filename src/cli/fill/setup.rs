//! The flags that set up a solve, and the solver that they make.

use clap::Args;

use super::{reference, skip};
use crate::cli::Result;
use crate::cli::graphs::GraphArgs;
use crate::cli::input::Input;
use crate::cli::method::MethodArgs;
use crate::cli::run::RunArgs;
use crate::io::Description;
use crate::{Observations, Run, Scalar, Solution, Solver};

#[derive(Args)]
pub struct Setup {
    /// A static trial, another take or a rest mesh of the same subject, matched by label or else by
    /// index. It lends shapes and poses, and so locates points that the input never shows
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    pub reference: Option<Input>,
    /// Leave these points as they are, and learn nothing from them. A last * stands for any ending
    #[arg(long, value_name = "LABELS", value_delimiter = ',', help_heading = "Input")]
    skip: Vec<String>,
    #[command(flatten)]
    pub graphs: GraphArgs,
    #[command(flatten)]
    pub method: MethodArgs,
    #[command(flatten)]
    pub run: RunArgs,
}

/// A solver, and what its runs borrow.
pub struct Prepared<T> {
    pub solver: Box<dyn Solver<T>>,
    pub reference: Option<Observations<T>>,
    pub faces: Vec<Vec<usize>>,
    skipped: Vec<usize>,
}

impl Setup {
    /// Unless the input `is_alone`, it need not have the points of `--skip`.
    pub fn prepare<T: Scalar>(
        &self,
        of: &Description,
        notes: &mut Vec<String>,
        is_alone: bool,
    ) -> Result<Prepared<T>> {
        let read = |input| reference::read(input, of);
        let (reference, note) = self.reference.as_ref().map(read).transpose()?.unzip();
        notes.extend(note.flatten());
        let (skipped, unmatched) = skip::points(&self.skip, of);
        match unmatched.map(|label| format!("--skip names {label}, and no point is called so")) {
            Some(note) if is_alone => return Err(note.into()),
            note => notes.extend(note),
        }
        let faces = self.graphs.faces(of)?;
        let (mesh, complete) = self.graphs.load::<T>(&faces, of.shape)?;
        let solver = self.method.solver(mesh.as_ref(), complete.as_ref())?;
        Ok(Prepared { solver, reference, faces, skipped })
    }
}

impl<T: Scalar> Prepared<T> {
    /// `run`, with the reference and the points to skip.
    pub fn lend<'a>(&'a self, run: Run<'a, T>) -> Run<'a, T> {
        self.reference.iter().fold(run.skip(&self.skipped), Run::reference)
    }
}

impl<T: Scalar> Solver<T> for Prepared<T> {
    fn name(&self) -> &'static str {
        self.solver.name()
    }

    fn solve_with(
        &self,
        observed: &Observations<T>,
        run: Run<'_, T>,
    ) -> crate::Result<Solution<T>> {
        self.solver.solve_with(observed, self.lend(run))
    }
}

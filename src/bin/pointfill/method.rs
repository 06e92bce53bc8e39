//! The flags that choose and set up a solver.

use clap::{Args, ValueEnum};
use pointfill::graph::Graph;
use pointfill::solvers::{Linear, Spline};
use pointfill::{Result, Scalar, Sequence, Solver};

/// A way to fill.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Method {
    /// Straight lines in time
    Linear,
    /// Cubic splines in time
    Spline,
}

/// The solver and its settings.
#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Solver")]
pub struct MethodArgs {
    /// The solver
    #[arg(long, value_enum, default_value_t = Method::Spline)]
    pub method: Method,
}

impl MethodArgs {
    /// The chosen solver. `mesh` joins the points, and `graph_from` is a complete sequence that
    /// gives the graphs and nothing else.
    pub fn solver<T: Scalar>(
        &self,
        _mesh: Option<&Graph>,
        _graph_from: Option<&Sequence<T>>,
    ) -> Result<Box<dyn Solver<T>>> {
        Ok(match self.method {
            Method::Linear => Box::new(Linear),
            Method::Spline => Box::new(Spline),
        })
    }
}

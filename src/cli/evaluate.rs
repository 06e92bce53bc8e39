//! `pointfill evaluate`.

use clap::Args;

use crate::cli::console::{figure, print};
use crate::cli::graphs::GraphArgs;
use crate::cli::input::{InputArgs, with_scalar};
use crate::cli::method::{Method, SettingArgs};
use crate::cli::run::RunArgs;
use crate::cli::{Result, console, describe};
use crate::io::{Recording, cold_sort};
use crate::solvers::{Evaluation, Status, evaluate};
use crate::{Scalar, Solver};

#[derive(Args)]
pub struct Evaluate {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    contest: Contest,
}

#[derive(Args)]
pub struct Contest {
    /// The solvers to compare
    #[arg(
        long,
        visible_alias = "method",
        value_enum,
        value_delimiter = ',',
        value_name = "A,B,.."
    )]
    #[arg(default_value = "auto,local-rank,marker-gp,smoother,scopc,copc,spline,linear")]
    methods: Vec<Method>,
    #[command(flatten)]
    graphs: GraphArgs,
    #[command(flatten)]
    settings: SettingArgs,
    #[command(flatten)]
    pub run: RunArgs,
}

impl Evaluate {
    pub fn execute(&self) -> Result<()> {
        let recording = self.input.open()?;
        let table = self.contest.table(&recording)?;
        describe::notes(&recording).iter().for_each(console::note);
        let units = recording.description().units.as_deref().unwrap_or("the input's units");
        let hidden = console::count(table.first().map_or(0, |row| row.hidden), "observation");
        print(format_args!("Errors in {units}, on {hidden} hidden in the shape of the gaps\n"))?;
        print(format_args!(
            "{:<12}{:>11}{:>11}{:>11}{:>10}{:>10}",
            "method", "rms", "mean", "90%", "unfilled", "time (s)"
        ))?;
        for Evaluation { method, rms, mean, percentile_90, unfilled, status, elapsed, .. } in table
        {
            let [rms, mean, most] = [rms, mean, percentile_90].map(figure);
            let remark =
                if status == Status::Converged { String::new() } else { format!("  ({status})") };
            print(format_args!(
                "{method:<12}{rms:>11}{mean:>11}{most:>11}{unfilled:>10}{:>10.2}{remark}",
                elapsed.as_secs_f64()
            ))?;
        }
        Ok(())
    }
}

impl Contest {
    /// The best comes first.
    pub fn table(&self, recording: &Recording) -> Result<Vec<Evaluation>> {
        let RunArgs { max_gap, max_uncertainty, no_extrapolate, .. } = self.run;
        if max_gap.is_some() || max_uncertainty.is_some() || no_extrapolate {
            let flags = "--max-gap, --max-uncertainty and --no-extrapolate";
            return Err(format!("evaluate scores every hidden point; {flags} are for fill").into());
        }
        let mut table = with_scalar!(recording, T => self.rows::<T>(recording)?);
        cold_sort::by(&mut table, |a, b| a.unfilled.cmp(&b.unfilled).then(a.rms.total_cmp(&b.rms)));
        Ok(table)
    }

    fn rows<T: Scalar>(&self, recording: &Recording) -> Result<Vec<Evaluation>> {
        let observed = recording.observations::<T>()?;
        let (mesh, complete) = self
            .graphs
            .load::<T>(&self.graphs.faces(recording.description())?, observed.shape())?;
        let build =
            |&method: &Method| self.settings.solver(method, mesh.as_ref(), complete.as_ref());
        let solvers = self.methods.iter().map(build).collect::<Result<Vec<_>>>()?;
        let solvers: Vec<&dyn Solver<T>> = solvers.iter().map(AsRef::as_ref).collect();
        Ok(evaluate(&observed, &solvers, self.run.with_bar()?)?)
    }
}

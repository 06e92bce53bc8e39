//! `pointfill demo`.

use clap::Args;
use pointfill::solvers::{Copc, Linear, Scopc, Spline};
use pointfill::synthetic::{self, Damage};
use pointfill::{Observations, Sequence, Solver, metrics};

use crate::Result;
use crate::console::{figure, print};

#[derive(Args)]
pub struct Demo {
    /// The animation's frames
    #[arg(long, value_name = "N", default_value_t = 100)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=2000))]
    frames: u32,
    /// The animation's points
    #[arg(long, value_name = "N", default_value_t = 4000)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=200_000))]
    points: u32,
    /// The share of points that the damage leaves
    #[arg(long, value_name = "SHARE", default_value_t = 0.3)]
    known: f64,
    /// Lose whole regions for many frames, not scattered points
    #[arg(long)]
    holes: bool,
    /// Seeds the animation and the damage
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

/// From the simplest to the best.
fn solvers() -> Vec<Box<dyn Solver<f32>>> {
    vec![Box::new(Linear), Box::new(Spline), Box::new(Copc::default()), Box::new(Scopc::default())]
}

impl Demo {
    pub fn execute(&self) -> Result<()> {
        let truth = synthetic::body(self.frames as usize, self.points as usize, self.seed)?;
        let observed = self.damage(&truth.sequence, self.known)?;
        let missing = 100.0 * (1.0 - observed.known_share());
        print(format_args!("A jointed body, {}, {missing:.0}% missing\n", observed.shape()))?;
        print(format_args!(
            "{:<12}{:>10}{:>12}{:>10}",
            "method", "KG error", "rms (mm)", "time (s)"
        ))?;
        for solver in solvers() {
            let solution = solver.solve(&observed)?;
            let scores = metrics::Comparison::new(&truth.sequence, solution.sequence())?;
            let [kg, rms] = [scores.kg_error()?, 1000.0 * scores.rms_distance()].map(figure);
            let seconds = solution.report().elapsed.as_secs_f64();
            print(format_args!("{:<12}{kg:>10}{rms:>12}{seconds:>10.3}", solver.name()))?;
        }
        print("\nThe KG error is a percentage of the cloud's radius.")?;
        Ok(())
    }

    fn damage(&self, truth: &Sequence<f32>, known: f64) -> Result<Observations<f32>> {
        let damage = if self.holes { Damage::holes(known) } else { Damage::uniform(known) };
        Ok(damage.apply(truth, self.seed)?)
    }
}

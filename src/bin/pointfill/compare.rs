//! `pointfill compare`.

use std::path::PathBuf;

use clap::Args;
use pointfill::io::{self, Precision, Recording};
use pointfill::metrics::{self, Comparison};
use pointfill::{Observations, Scalar};

use crate::console::{self, figure, row};
use crate::{Result, input};

#[derive(Args)]
pub struct Compare {
    /// The true sequence
    truth: PathBuf,
    /// The sequence to judge
    result: PathBuf,
    /// The damaged input, to score the points that it lacked on their own too
    #[arg(long, value_name = "IN")]
    input: Option<PathBuf>,
    /// Faces for the NMSVE and the heat map [default: those of TRUTH or RESULT]
    #[arg(long, value_name = "FACES")]
    mesh: Option<PathBuf>,
}

impl Compare {
    pub fn execute(&self) -> Result<()> {
        let both = [Recording::open(&self.truth)?, Recording::open(&self.result)?];
        if both.iter().all(|it| it.description().precision == Precision::Single) {
            self.score::<f32>(&both)
        } else {
            self.score::<f64>(&both)
        }
    }

    fn score<T: Scalar>(&self, both: &[Recording; 2]) -> Result<()> {
        let (truth, result) = (both[0].read::<T>()?, both[1].read::<T>()?);
        let comparison = Comparison::new(&truth, &result)?;
        let mut description = both[0].description().clone();
        if description.faces.is_empty() {
            description.faces = both[1].description().faces.clone();
        }
        description.faces = input::faces(self.mesh.as_deref(), &description)?;

        let units = description.units.as_ref().map(|units| format!(" {units}")).unwrap_or_default();
        let score =
            |score: pointfill::Result<f64>| score.map_or_else(|it| format!("none: {it}"), figure);
        let distances = |it: &Comparison| {
            let [mean, rms, max] =
                [it.mean_distance(), it.rms_distance(), it.max_distance()].map(figure);
            let points = console::count(it.compared(), "point");
            format!("{points}: mean {mean}, rms {rms}, max {max}{units}")
        };
        let mut rows =
            vec![("KG error", score(comparison.kg_error())), ("NMSE", score(comparison.nmse()))];
        if let Some(graph) = input::graph(&description.faces, description.shape.points)? {
            rows.push(("NMSVE", score(metrics::nmsve(&truth, &result, &graph))));
        }
        rows.push(("distance", distances(&comparison)));
        if let Some(path) = &self.input {
            let observed = Observations::new(io::read::<T>(path)?)?;
            rows.push((
                "where filled",
                distances(&Comparison::of_filled(&truth, &result, &observed)?),
            ));
        }
        if comparison.missing() > 0 {
            let points = console::count(comparison.missing(), "point");
            rows.push(("not scored", format!("{points} that the result lacks")));
        }
        both.iter().flat_map(input::notes).for_each(console::note);
        rows.into_iter().try_for_each(|(name, value)| row(name, value))
    }
}

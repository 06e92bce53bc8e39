//! `pointfill compare`.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::cli::console::{self, figure, row};
use crate::cli::pictures::{self, ViewArgs};
use crate::cli::{Result, describe, graphs, outputs};
use crate::io::{self, Description, Format, Precision, Recording, Staged};
use crate::metrics::{self, Comparison};
use crate::render::{ColourScale, Panel, Scene};
use crate::{Observations, Scalar, Sequence, Shape};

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
    /// One frame of the result, coloured by its error
    #[arg(long, value_name = "FILE.png|ply")]
    heat_map: Option<PathBuf>,
    #[command(flatten)]
    view: ViewArgs,
}

impl Compare {
    pub fn execute(&self) -> Result<()> {
        self.view.check_use("--heat-map", self.heat_map.as_deref())?;
        let both = [Recording::open(&self.truth)?, Recording::open(&self.result)?];
        if let Some(path) = &self.heat_map {
            let inputs =
                [&self.truth, &self.result].into_iter().chain(&self.input).chain(&self.mesh);
            io::check_outputs(&inputs.map(PathBuf::as_path).collect::<Vec<_>>(), &[path])?;
            outputs::check_file(path, &["png", "ply"])?;
        }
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
        description.faces =
            graphs::faces(self.mesh.clone().map(Into::into).as_ref(), &description)?;
        self.view.check(description.shape)?;

        let units = describe::unit_suffix(&description);
        let score =
            |score: crate::Result<f64>| score.map_or_else(|it| format!("none: {it}"), figure);
        let distances = |it: &Comparison| {
            let [mean, rms, max] =
                [it.mean_distance(), it.rms_distance(), it.max_distance()].map(figure);
            let points = console::count(it.compared(), "point");
            format!("{points}: mean {mean}, rms {rms}, max {max}{units}")
        };
        let mut rows =
            vec![("KG error", score(comparison.kg_error())), ("NMSE", score(comparison.nmse()))];
        if let Some(graph) = graphs::graph(&description.faces, description.shape.points)? {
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
        if let Some(path) = &self.heat_map {
            let frame = self.view.frame.unwrap_or_else(|| worst_frame(&comparison));
            outputs::commit([self.draw(path, frame, description, &truth, &result)?])?;
        }
        both.iter().flat_map(describe::notes).for_each(console::note);
        rows.into_iter().try_for_each(|(name, value)| row(name, value))
    }

    fn draw<T: Scalar>(
        &self,
        path: &Path,
        frame: usize,
        mut description: Description,
        truth: &Sequence<T>,
        result: &Sequence<T>,
    ) -> Result<Staged> {
        description.shape = Shape { frames: 1, ..description.shape };
        let still = |of: &Sequence<T>| Sequence::new(of.frame(frame).to_vec(), description.shape);
        let result = still(result)?;
        let errors = metrics::distances(&still(truth)?, &result)?;
        if Format::of(path) == Some(Format::Ply) {
            description.colours = ColourScale::fit(&errors).colours(&errors);
            let mut writer = outputs::create(path, &description)?;
            writer.write(&result)?;
            return Ok(writer.finish()?);
        }
        let panel = Panel::heat_map(&format!("Error in frame {frame}"), &result, 0, &errors)?;
        let scene = Scene::default().panel(panel);
        pictures::stage(path, &self.view.draw(scene, &description.faces, "distance", &description)?)
    }
}

fn worst_frame(comparison: &Comparison) -> usize {
    let errors = comparison.per_frame().into_iter().map(|error| error.unwrap_or(-1.0));
    errors.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(frame, _)| frame)
}

//! The flags that choose a view, and the pictures that several commands share.

use std::path::Path;

use clap::{Args, ValueEnum};

use crate::cli::input::finite;
use crate::cli::{Result, outputs};
use crate::io::{Description, Format, Staged};
use crate::render::{Panel, Picture, Scene, Up};
use crate::{Observations, Scalar, Shape, Solution};

#[derive(Clone, Copy, ValueEnum)]
enum Axis {
    Y,
    Z,
}

#[derive(Clone, Default, Args)]
pub struct ViewArgs {
    /// The frame to draw, counted from 0 [default: the least certain, or the worst]
    #[arg(long, value_name = "N")]
    pub frame: Option<usize>,
    /// The axis that points up [default: guessed]
    #[arg(long, value_enum, ignore_case = true)]
    up: Option<Axis>,
    /// Walk around the subject by this angle [default: 0]
    #[arg(long, value_name = "DEGREES", value_parser = finite::<f64>)]
    turn: Option<f64>,
}

impl ViewArgs {
    /// Refuses the flags that would not show in `output`, the value of `flag`. A mesh has a frame,
    /// but no camera.
    pub fn check_use(&self, flag: &str, output: Option<&Path>) -> Result<()> {
        let has_camera = output.is_some_and(|path| Format::of(path) != Some(Format::Ply));
        let unused = match self {
            Self { frame: Some(_), .. } if output.is_none() => "--frame",
            Self { up: Some(_), .. } if !has_camera => "--up",
            Self { turn: Some(_), .. } if !has_camera => "--turn",
            _ => return Ok(()),
        };
        Err(format!("{unused} needs {flag} FILE.png").into())
    }

    pub fn check(&self, Shape { frames, .. }: Shape) -> Result<()> {
        match self.frame {
            Some(frame) if frame >= frames => {
                Err(format!("--frame must be below {frames}, not {frame}").into())
            }
            _ => Ok(()),
        }
    }

    /// Draws `scene`, whose heat maps show a `quantity` that is a length.
    pub fn draw(
        &self,
        scene: Scene<'_>,
        faces: &[Vec<usize>],
        quantity: &str,
        of: &Description,
    ) -> Result<Picture> {
        let up = match self.up {
            Some(Axis::Y) => Up::Y,
            Some(Axis::Z) => Up::Z,
            None => Up::Auto,
        };
        let label =
            of.units.as_ref().map_or(quantity.to_owned(), |it| format!("{quantity} ({it})"));
        let turn = self.turn.unwrap_or(0.0);
        Ok(scene.faces(&triangles(faces)).scale_label(&label).up(up).turn(turn).draw()?)
    }

    /// The input beside the result, and the uncertainty if there is one.
    pub fn before_and_after<T: Scalar>(
        &self,
        of: &Description,
        faces: &[Vec<usize>],
        observed: &Observations<T>,
        solution: &Solution<T>,
    ) -> Result<Picture> {
        let frame = self.frame.unwrap_or_else(|| least_certain(solution));
        let before = Panel::plain(&format!("Frame {frame}"), observed.sequence(), frame)?;
        let after = Panel::filled("Filled", solution.sequence(), frame, observed)?;
        let mut scene = Scene::default().panel(before).panel(after);
        if let Some(radii) = solution.uncertainty() {
            scene = scene.panel(Panel::heat_map("Uncertainty", solution.sequence(), frame, radii)?);
        }
        self.draw(scene, faces, "90% radius", of)
    }
}

/// The frame whose fills have the largest sum of squared radii, or else the most fills.
fn least_certain<T: Scalar>(solution: &Solution<T>) -> usize {
    let Shape { frames, points, .. } = solution.sequence().shape();
    let doubt = |frame: &usize| -> f64 {
        let filled =
            (frame * points..(frame + 1) * points).filter(|&it| solution.states()[it].is_filled());
        filled
            .map(|it| solution.uncertainty().map_or(1.0, |radii| radii[it].as_f64().powi(2)))
            .sum()
    };
    (0..frames)
        .map(|frame| (doubt(&frame), frame))
        .rev()
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(0, |it| it.1)
}

pub fn stage(path: &Path, picture: &Picture) -> Result<Staged> {
    outputs::stage_bytes(path, &picture.to_png()?)
}

/// Each polygon as a fan.
fn triangles(faces: &[Vec<usize>]) -> Vec<[usize; 3]> {
    let fans =
        faces.iter().flat_map(|it| it.windows(2).skip(1).map(|side| [it[0], side[0], side[1]]));
    fans.collect()
}

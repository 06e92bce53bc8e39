//! Frames side by side, under one camera and one colour scale.

use rayon::prelude::*;

use super::axis::{Axis, BAR_ROOM, Scale};
use super::camera::{Camera, Up, bounds};
use super::colour::{ColourScale, FILLED, Ramp, SEEN, mix};
use super::panel::{Panel, Style};
use super::picture::{Align, Picture, TITLE};
use super::raster::Raster;
use crate::error::{check, check_count, check_size};
use crate::{Error, Observations, Result, Scalar, Sequence};

const MAX_PANELS: usize = 16;
/// The most room that a subject gets, the least that a panel takes, and the space around it.
const LARGEST: [f64; 2] = [600.0, 640.0];
const SMALLEST: [f64; 2] = [320.0, 340.0];
const MARGIN: f64 = 24.0;
const HEADER: usize = 48;

/// A row of up to 16 [`Panel`]s that show the same points, as a shaded mesh or a bare cloud. They
/// share one view, and heat maps share one colour bar. The [module's page](super) has an example.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Scene<'a> {
    panels: Vec<Panel>,
    faces: &'a [[usize; 3]],
    scale: Option<ColourScale>,
    scale_label: &'a str,
    up: Up,
    turn: f64,
}

impl<'a> Scene<'a> {
    /// A frame of the input, beside the result with its filled points marked.
    ///
    /// # Errors
    /// As [`Panel::filled`].
    pub fn before_and_after<T: Scalar>(
        observed: &Observations<T>,
        result: &Sequence<T>,
        frame: usize,
    ) -> Result<Self> {
        let before = Panel::plain("Observed", observed.sequence(), frame)?;
        Ok(Self::default().panel(before).panel(Panel::filled("Filled", result, frame, observed)?))
    }

    /// Adds a panel on the right.
    pub fn panel(mut self, panel: Panel) -> Self {
        self.panels.push(panel);
        self
    }

    /// Draws a surface of these triangles. By default the points are drawn as balls.
    pub fn faces(self, faces: &'a [[usize; 3]]) -> Self {
        Self { faces, ..self }
    }

    /// Fixes the colour scale. By default it is [fitted](ColourScale::fit) to all heat maps.
    pub fn scale(self, scale: ColourScale) -> Self {
        Self { scale: Some(scale), ..self }
    }

    /// Names the quantity and unit of the colour bar.
    pub fn scale_label(self, scale_label: &'a str) -> Self {
        Self { scale_label, ..self }
    }

    /// Chooses the axis that points up.
    pub fn up(self, up: Up) -> Self {
        Self { up, ..self }
    }

    /// Walks around the subject by this many degrees, from a view of its broadest side.
    pub fn turn(self, degrees: f64) -> Self {
        Self { turn: degrees, ..self }
    }

    /// Draws the scene.
    ///
    /// # Errors
    /// If there are no panels or too many, their points differ in number or coordinates, a face
    /// names a point that does not exist, or the turn is not finite.
    pub fn draw(&self) -> Result<Picture> {
        self.check()?;
        let heat_maps = self.panels.iter().filter(|panel| panel.style == Style::Heat);
        let heat: Vec<f64> = heat_maps.flat_map(|panel| &panel.values).copied().collect();
        let max = self.scale.unwrap_or_else(|| ColourScale::fit(&heat)).max();
        let (size, rasters) = self.rasterise(max);
        let (row, ramp) = (size[0] * rasters.len(), Ramp::new());
        let mut picture =
            Picture::blank(row + if heat.is_empty() { 0 } else { BAR_ROOM }, HEADER + size[1]);
        for (index, (panel, raster)) in self.panels.iter().zip(&rasters).enumerate() {
            let colour = |value| {
                if panel.style == Style::Heat { ramp.at(value) } else { mix(SEEN, FILLED, value) }
            };
            picture.paint([index * size[0], HEADER], size, |column, row| {
                raster.pixel(column, row, colour)
            });
            let width = size[0] as f32;
            picture.text(
                &panel.title,
                [(index as f32 + 0.5) * width, 30.0],
                TITLE,
                Align::Centre,
                width - 12.0,
            );
        }
        if !heat.is_empty() {
            let (axis, corner) =
                (Axis::new(0.0, max, Scale::Linear), [row + 34, HEADER + size[1] / 6]);
            axis.draw_bar(&mut picture, corner, size[1] * 2 / 3, self.scale_label, |share| {
                ramp.at(share)
            });
        }
        Ok(picture)
    }

    /// The number of points that the panels share.
    fn vertices(&self) -> usize {
        let own = self.panels.iter().find(|it| it.style != Style::Loose);
        own.unwrap_or(&self.panels[0]).points.len().max(1)
    }

    fn check(&self) -> Result<()> {
        check("the turn", self.turn, true, "finite")?;
        if check_count("the number of panels", self.panels.len())? > MAX_PANELS {
            return Err(Error::TooLarge { what: "panels", limit: MAX_PANELS });
        }
        let (vertices, dims) = (self.vertices(), self.panels[0].dims);
        for panel in &self.panels {
            if panel.style != Style::Loose {
                check_size("points of a panel", vertices, panel.points.len())?;
            }
            check_size("coordinates of a panel's points", dims, panel.dims)?;
        }
        match self.faces.as_flattened().iter().enumerate().find(|&(_, &vertex)| vertex >= vertices)
        {
            Some((corner, &vertex)) => Err(Error::VertexOutOfRange {
                what: "face",
                position: corner / 3,
                vertex,
                vertices,
            }),
            None => Ok(()),
        }
    }

    /// The size of a panel, and each one's samples, with heat as a share of `max`.
    fn rasterise(&self, max: f64) -> ([usize; 2], Vec<Raster>) {
        let (count, dims) = (self.vertices(), self.panels[0].dims);
        // A scan's clutter must not shrink the subject.
        let has_own = self.panels.iter().any(|it| it.style != Style::Loose);
        let all = self
            .panels
            .iter()
            .filter(|it| it.style != Style::Loose || !has_own)
            .flat_map(|panel| &panel.points);
        let present: Vec<_> = all.copied().filter(|point| !point[0].is_nan()).collect();
        let camera =
            Camera::new(&present, dims, self.faces.is_empty().then_some(count), self.up, self.turn);
        let [low, high] = bounds(present.iter().map(|&point| camera.project(point)));
        let extent = [0, 1].map(|i| (high[i] - low[i]).max(1e-3));
        let zoom = (LARGEST[0] / extent[0]).min(LARGEST[1] / extent[1]);
        let size = [0, 1].map(|i| (zoom * extent[i] + 2.0 * MARGIN).max(SMALLEST[i]) as usize);
        let middle = [size[0] as f64 / 2.0, size[1] as f64 / 2.0, 0.0];
        let radius = (0.45 * zoom * (extent[0] * extent[1] / count as f64).sqrt()).clamp(1.0, 7.0);
        let radius = if count < 100 { 7.0 } else { radius as f32 };
        let rasters = self.panels.par_iter().map(|panel| {
            let pixels = |&point: &[f64; 3]| {
                let seen = camera.project(point);
                std::array::from_fn(|i| {
                    (middle[i] + zoom * (seen[i] - (low[i] + high[i]) / 2.0)) as f32
                })
            };
            let unit = if panel.style == Style::Heat { max } else { 1.0 };
            let values: Vec<_> =
                panel.values.iter().map(|value| (value / unit).clamp(0.0, 1.0) as f32).collect();
            Raster::new(
                size,
                &Vec::from_iter(panel.points.iter().map(pixels)),
                &values,
                if panel.style == Style::Loose { &[] } else { self.faces },
                radius,
            )
        });
        (size, rasters.collect())
    }
}

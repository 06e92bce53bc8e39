//! The points to track, the space that they are tracked in, and their first model.

use std::sync::Arc;

use rayon::prelude::*;

use super::model::Model;
use super::subsample::{poisson_disk, subsample};
use super::surface::Cloud;
use super::tuning::*;
use super::{mesh, planes};
use crate::geometry::rigid::{
    Rigid, Vector, area_vector, centroid, cross, dot, minus, scaled, squared_distance, unit,
};
use crate::linalg::statistics::median;
use crate::{Error, Result};

/// Coordinates that follow from the subject's shape alone, so that no result depends on the world's.
#[derive(Clone, Copy)]
pub(super) struct Space {
    frame: Rigid,
    /// Its unit of length, in the world's.
    pub unit: f64,
}

impl Space {
    /// About the bulk of `points`, in units of their usual distance from its middle.
    pub fn around(points: &[Vector]) -> Option<Self> {
        /// Beyond this many usual distances, a point is no part of the bulk.
        const REMOTE: f64 = 30.0;
        let finite =
            || points.iter().copied().filter(|it| it.iter().all(|value| value.is_finite()));
        let middle = [0, 1, 2].map(|axis| median(finite().map(|it| it[axis])).unwrap_or(0.0));
        let size = median(
            finite()
                .map(|it| minus(it, middle).into_iter().fold(0.0, |most, it| it.abs().max(most)))
                .filter(|&it| it > 0.0),
        )?;
        let bulk = Vec::from_iter(
            finite()
                .map(|it| minus(it, middle).map(|it| it / size))
                .filter(|&it| dot(it, it) < REMOTE * REMOTE),
        );
        let centre = centroid(&bulk);
        let arms = || bulk.iter().map(|&it| minus(it, centre));
        let longest = |of: &dyn Fn(Vector) -> Vector| {
            unit(
                arms().map(of).max_by(|&a, &b| dot(a, a).total_cmp(&dot(b, b))).unwrap_or_default(),
            )
        };
        let first = longest(&|arm| arm);
        let second = longest(&|arm| minus(arm, scaled(first, dot(arm, first))));
        let frame = Rigid {
            origin: std::array::from_fn(|it| middle[it] + size * centre[it]),
            axes: [first, second, cross(first, second)],
        };
        let unit = size * median(arms().map(|it| dot(it, it)))?.sqrt();
        (dot(first, second).abs() < 1e-6 && dot(second, second) > 0.5 && unit.is_normal())
            .then_some(Self { frame, unit })
    }

    pub fn local(&self, world: Vector) -> Vector {
        self.frame.local(world).map(|it| it / self.unit)
    }

    pub fn world(&self, local: Vector) -> Vector {
        self.frame.world(scaled(local, self.unit))
    }

    pub fn localise(&self, points: &mut [Vector]) {
        points.par_iter_mut().with_min_len(1 << 13).for_each(|it| *it = self.local(*it));
    }
}

pub(super) struct Template {
    /// Its unit is the spacing of the nodes.
    pub space: Space,
    pub points: Vec<Vector>,
    /// Whether each point belongs to a floor or a wall, or is not finite, and so stays as it is.
    pub is_still: Vec<bool>,
    pub model: Arc<Model>,
    pub is_cloud: bool,
}

impl Template {
    /// A cloud that `is_scan` may have clutter and points that are not finite.
    pub fn new(mut points: Vec<Vector>, triangles: &[[usize; 3]], is_scan: bool) -> Result<Self> {
        let what = if is_scan { "the first scan" } else { "the template" };
        let no_surface = || Error::TooFewPoints { what, least: FEWEST_POINTS };
        let mut space = Space::around(&points).ok_or_else(no_surface)?;
        space.localise(&mut points);
        let (is_cloud, mut planes, mut places) = (triangles.is_empty(), Vec::new(), Vec::new());
        let area: f64 = if is_cloud {
            (places, planes) = subject(&points, SAMPLES, is_scan);
            let cloud = (places.len() >= FEWEST_POINTS)
                .then(|| Cloud::new(&places))
                .ok_or_else(no_surface)?;
            // A template's vertices may well be sparse where it is flat.
            let limit = if is_scan { cloud.stray_area() } else { f64::INFINITY };
            let samples = || cloud.samples.iter().filter(|it| it.area <= limit);
            places = samples().map(|it| it.at).collect();
            samples().map(|it| it.area).sum()
        } else {
            triangles
                .iter()
                .map(|it| area_vector(&points, it))
                .map(|it| dot(it, it).sqrt() / 2.0)
                .sum()
        };
        let is_still = points
            .iter()
            .map(|&it| !dot(it, it).is_finite() || planes.iter().any(|plane| plane.holds(it)))
            .collect();
        let spacing = Some((area / NODES).sqrt())
            .filter(|it| (1e-3..1e3).contains(it))
            .ok_or_else(no_surface)?;
        space.unit *= spacing;
        points.iter_mut().chain(&mut places).for_each(|it| *it = scaled(*it, spacing.recip()));
        let model = if is_cloud {
            let places =
                Vec::from_iter(poisson_disk(&places, DUPLICATE).into_iter().map(|it| places[it]));
            (places.len() >= FEWEST_POINTS)
                .then(|| Model::of_cloud(&places, &[], &points))
                .ok_or_else(no_surface)?
        } else {
            let (samples, edges) = mesh::sample(&points, triangles);
            Model::new(samples, &points, edges)
        };
        Ok(Self { space, points, is_still, model: Arc::new(model), is_cloud })
    }
}

/// About `count` of `points`, which are of about unit size. If they `have_scenery`, its planes are
/// returned too, and left out.
pub(super) fn subject(
    points: &[Vector],
    count: usize,
    have_scenery: bool,
) -> (Vec<Vector>, Vec<planes::Plane>) {
    const REMOTE: f64 = 100.0;
    let (is_near, centre) =
        (|at| squared_distance(at, [0.0; 3]) < REMOTE * REMOTE, [1.0, 0.3, 0.1]);
    let mut places = subsample(points, is_near, 4 * count, centre, 1e-3);
    let planes = if have_scenery { planes::scenery(&places) } else { Vec::new() };
    places.retain(|&at| !planes.iter().any(|plane| plane.holds(at)));
    places.truncate(count);
    (places, planes)
}

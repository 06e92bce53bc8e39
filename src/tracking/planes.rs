//! Floors and walls.

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg64;

use crate::geometry::rigid::{Vector, cross, dot, flattest, minus, squared_distance, unit};
use crate::linalg::statistics::median;

const MOST: usize = 4;
/// The half thickness of a plane, in median distances of its points. That is four deviations.
const BAND: f64 = 6.0;

#[derive(Debug, Clone, Copy)]
pub(super) struct Plane {
    pub centre: Vector,
    normal: Vector,
    band: f64,
    /// The deviation of its points along its narrower side.
    pub spread: f64,
}

impl Plane {
    pub fn height(&self, at: Vector) -> f64 {
        dot(minus(at, self.centre), self.normal)
    }

    pub fn holds(&self, at: Vector) -> bool {
        self.height(at).abs() <= self.band
    }
}

/// The planes that hold `fewest` of the `points` within `flatness`, by RANSAC.
pub(super) fn find(
    mut points: Vec<Vector>,
    flatness: f64,
    fewest: usize,
    trials: usize,
) -> Vec<Plane> {
    let (mut planes, mut rng) = (Vec::new(), Pcg64::seed_from_u64(0));
    while planes.len() < MOST && points.len() >= fewest.max(3) {
        let trial = |_| {
            let [a, b, c] = [(); 3].map(|()| points.choose(&mut rng).copied().unwrap_or_default());
            let normal = unit(cross(minus(b, a), minus(c, a)));
            (normal != [0.0; 3]).then_some(Plane { centre: a, normal, band: flatness, spread: 0.0 })
        };
        let support = |plane: &Plane| points.iter().filter(|&&it| plane.holds(it)).count();
        let Some(mut plane) =
            Vec::from_iter((0..trials).filter_map(trial)).into_iter().max_by_key(support)
        else {
            break;
        };
        for _ in 0..3 {
            let members = || points.iter().copied().filter(|&it| plane.holds(it));
            let (centre, normal, spread) = flattest(members());
            let band = BAND
                * median(members().map(|it| dot(minus(it, centre), normal).abs())).unwrap_or(0.0);
            plane =
                Plane { centre, normal, band: band.clamp(0.01 * flatness, 2.0 * flatness), spread };
        }
        if support(&plane) < fewest {
            break;
        }
        points.retain(|&it| !plane.holds(it));
        planes.push(plane);
    }
    planes
}

/// The floors and walls of a cloud of about unit size, where nothing is known of the subject: large
/// planes that have all the rest on one side, and reach well beyond it.
pub(super) fn scenery(points: &[Vector]) -> Vec<Plane> {
    const FLATNESS: f64 = 0.012;
    /// Three points of a plane with a tenth of them all are drawn once in a thousand.
    const TRIALS: usize = 3000;
    const WIDER: f64 = 1.5;
    let probes = &points[..points.len().min(1024)];
    let mut planes = find(probes.to_vec(), FLATNESS, probes.len() / 10, TRIALS);
    let rest = Vec::from_iter(
        probes.iter().copied().filter(|&it| !planes.iter().any(|plane| plane.holds(it))),
    );
    planes.retain(|plane| {
        let below = rest.iter().filter(|&&it| plane.height(it) < 0.0).count();
        let shadows = Vec::from_iter(
            rest.iter().map(|&it| minus(it, plane.normal.map(|part| part * plane.height(it)))),
        );
        let middle = flattest(shadows.iter().copied()).0;
        let footprint =
            median(shadows.iter().map(|&it| squared_distance(it, middle))).unwrap_or(f64::INFINITY);
        let extent = median(
            probes
                .iter()
                .filter(|&&it| plane.holds(it))
                .map(|&it| squared_distance(it, plane.centre)),
        );
        20 * rest.len() > probes.len()
            && 10 * below.min(rest.len() - below) < rest.len()
            && extent > Some(WIDER * WIDER * footprint)
    });
    planes
}

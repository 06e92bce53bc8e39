//! Puts the template onto the first scan, rigidly.

use rayon::prelude::*;

use super::fit::schedule;
use super::scan::Scan;
use super::search::Columns;
use super::soft::Mixture;
use super::surface::Sample;
use super::template::{Space, subject};
use super::tuning::*;
use crate::geometry::rigid::{
    Rigid, Vector, cross, dot, minus, mix, plus, scaled, squared_distance,
};
use crate::linalg::statistics::median;
use crate::{Error, Result};

/// The motion that takes the template's `patches` onto the subject among `points`.
pub(super) fn align(patches: &[Sample], points: &[Vector]) -> Result<Rigid> {
    let centre = Sample::merged(patches.iter().copied()).at;
    let distances = || patches.iter().map(|it| squared_distance(it.at, centre).sqrt());
    let (radius, extent) = (median(distances()).unwrap_or(1.0), distances().fold(0.0, f64::max));
    let misfit = || {
        let (size, place) =
            Space::around(points).map_or((0.0, centre), |it| (it.unit, it.world([0.0; 3])));
        Error::TemplateMisfit {
            size: radius / size,
            distance: squared_distance(place, centre).sqrt() / radius,
        }
    };
    let near = points.iter().filter(|&&it| squared_distance(it, centre) < (NEAR * extent).powi(2));
    let near: Vec<_> = near.map(|&it| scaled(minus(it, centre), radius.recip())).collect();
    let own =
        subject(&near, SCAN_POINTS, true).0.into_iter().map(|it| plus(scaled(it, radius), centre));
    let cells = Scan::of(own.collect(), patches).ok_or_else(misfit)?.cells;

    let middle = Sample::merged(cells.iter().copied()).at;
    let centred = |turn: Rigid| Rigid { origin: minus(middle, turn.turn_back(centre)), ..turn };
    let attempt = |(start, reach): (Rigid, f64)| {
        let motion = register(patches, &cells, start, reach);
        (explained(&moved(patches, &motion), &cells), motion)
    };
    // A later start must do clearly better, since a body turned about looks much the same.
    let better = |best: ([f64; 2], Rigid), next: ([f64; 2], Rigid)| {
        if next.0[0] > RESTART_MARGIN * best.0[0] { next } else { best }
    };
    let total: f64 = cells.iter().map(|it| it.area).sum();
    let mut best = attempt((Rigid::IDENTITY, 2.0 * LAST_REACH));
    let starts =
        [vec![Rigid::IDENTITY, centred(Rigid::IDENTITY)], quarter_turns().map(centred).collect()];
    for starts in starts {
        if RESTART_MARGIN * best.0[0] < total {
            let attempts: Vec<_> =
                starts.into_par_iter().map(|it| attempt((it, 2.0 * FIRST_REACH))).collect();
            best = attempts.into_iter().fold(best, better);
        }
    }
    let (([on, beside], motion), area) = (best, patches.iter().map(|it| it.area).sum::<f64>());
    (on > LEAST_SEEN * area && on > LEAST_EXPLAINED * beside).then_some(motion).ok_or_else(misfit)
}

fn moved(patches: &[Sample], motion: &Rigid) -> Vec<Sample> {
    patches
        .iter()
        .map(|it| Sample { at: motion.world(it.at), normal: motion.turn_back(it.normal), ..*it })
        .collect()
}

/// Soft matches that reach ever less far, each followed by the best rigid fit.
fn register(patches: &[Sample], cells: &[Sample], mut motion: Rigid, reach: f64) -> Rigid {
    let mut mixture = Mixture::new(&vec![1.0; patches.len()]);
    for reach in schedule(reach, LAST_REACH, ALIGN_STEPS) {
        let moved = moved(patches, &motion);
        let targets = mixture.targets(&moved, cells, reach);
        let total: f64 = targets.iter().map(|it| it.weight).sum();
        let shares = Vec::from_iter(targets.iter().map(|it| it.weight / total));
        let wanted = Vec::from_iter(
            moved.iter().zip(&targets).map(|(own, target)| plus(own.at, target.shift)),
        );
        let rest = Vec::from_iter(patches.iter().map(|it| it.at));
        let fit = Rigid::fit(&wanted, &rest, &shares, 3);
        if total > 0.0 {
            motion = Rigid { origin: minus(fit.origin, fit.turn_back(mix(&rest, &shares))), ..fit };
        }
    }
    motion
}

/// The area of the `cells` that lie on the `patches`, and of all that lie near them.
fn explained(patches: &[Sample], cells: &[Sample]) -> [f64; 2] {
    let columns = Columns::of_positions(patches);
    cells.iter().fold([0.0; 2], |[on, beside], cell| {
        let (patch, square) = columns.nearest_to(cell.at);
        let patch = patches[patch.min(patches.len() - 1)];
        let height = dot(minus(cell.at, patch.at), patch.normal) / ON_SURFACE;
        let share = f64::from(square < 0.5 && dot(cell.normal, patch.normal) > 0.0)
            / (1.0 + height * height);
        [on + share * cell.area, beside + f64::from(square < (2.0 * OUTSIDE).powi(2)) * cell.area]
    })
}

/// The 24 rotations of a cube.
fn quarter_turns() -> impl Iterator<Item = Rigid> {
    let directions = || Rigid::IDENTITY.axes.into_iter().flat_map(|it| [it, scaled(it, -1.0)]);
    let pairs = directions()
        .flat_map(move |a| directions().filter(move |&b| dot(a, b) == 0.0).map(move |b| [a, b]));
    pairs.map(|[a, b]| Rigid { origin: [0.0; 3], axes: [a, b, cross(a, b)] })
}

//! One round against dense linear algebra.

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;

use super::coupling::Coupling;
use super::gauss_seidel::System;
use super::layout::QUAD;
use super::patches::Groups;
use super::reweight::Term;
use super::tiles::Tiling;
use crate::linalg::panel::Panel;
use crate::synthetic::{self, Damage};
use crate::tracks::{Part, Tracks, Units};

const POINTS: usize = 42;
const CORRELATION: f64 = 0.7;
const EPSILON: f64 = 0.05;

/// T ⊗ I₃.
fn time_matrix(frames: usize) -> Mat<f64> {
    let diagonal = |frame: usize| {
        if frame == 0 || frame == frames - 1 { 1.0 } else { 1.0 + CORRELATION * CORRELATION }
    };
    Mat::from_fn(3 * frames, 3 * frames, |i, j| match i.abs_diff(j) {
        0 => diagonal(i / 3),
        3 => -CORRELATION,
        _ => 0.0,
    })
}

/// Σ C(C·XᵀTX·C + εI)⁻¹C over the groups, placed in a matrix of all points. With
/// `first_only`, each block is cut to the rank-one part that predicts its first member.
fn dense_coupling(tracks: &Tracks<f64>, groups: &Groups, first_only: bool) -> Mat<f64> {
    let (size, time) = (groups.size, time_matrix(tracks.shape.frames));
    let centre = Mat::<f64>::identity(size, size) - Mat::full(size, size, 1.0 / size as f64);
    let mut coupling = Mat::zeros(POINTS, POINTS);
    for group in groups.iter() {
        let pick =
            Mat::from_fn(POINTS, size, |point, place| f64::from(group[place] as usize == point));
        let patch = tracks.values.as_ref() * &pick * &centre;
        let gram = patch.transpose() * &time * &patch + EPSILON * Mat::<f64>::identity(size, size);
        let mut block = &centre * gram.partial_piv_lu().inverse() * &centre;
        if first_only {
            block = block.col(0) * block.row(0) / block[(0, 0)];
        }
        coupling += &pick * block * pick.transpose();
    }
    coupling
}

/// Q as a dense matrix over the points.
fn unpack(coupling: &Coupling<f64>) -> Mat<f64> {
    let (pattern, mut dense) = (&coupling.pattern, Mat::zeros(POINTS, POINTS));
    for (point, slot) in pattern.layout.slots.iter().map(|&slot| slot as usize).enumerate() {
        let entries = &coupling.entries[pattern.entries(slot / QUAD)];
        for (&column, entry) in pattern.columns(slot / QUAD).iter().zip(entries) {
            if let Some(other) = pattern.layout.point(column as usize) {
                dense[(point, other)] = entry[slot % QUAD] * coupling.diagonal(point);
            }
        }
    }
    dense
}

fn check_a_round(frames: usize, damage: Damage, tiling: Tiling) {
    let truth = synthetic::particles::<f64>(frames, POINTS, 1).unwrap();
    let observed = damage.apply(&truth, 2).unwrap();
    let order = Vec::from_iter(0..POINTS as u32);
    let part = Part::new(truth.shape(), order.clone(), Units::IDENTITY);
    let mut tracks = part.gather(observed.sequence().as_ref(), None).with_lines();
    let ring = |steps: &[u32]| {
        let group =
            |first: &u32| Vec::from_iter(steps.iter().map(|it| (first + it) % POINTS as u32));
        Groups { size: steps.len(), members: order.iter().flat_map(group).collect() }
    };
    let (patches, families) = (ring(&[0, 1, 3, 4, 7, 2]), ring(&[0, 6, 2, 5]));
    let expected =
        dense_coupling(&tracks, &patches, false) + 0.5 * dense_coupling(&tracks, &families, true);

    let terms = vec![Term::new(patches, 1.0, false), Term::new(families, 0.5, true)];
    let (mut coupling, mut work) =
        (Coupling::new(terms, &order, tiling.regions).unwrap(), Panel::default());
    let layout = &coupling.pattern.layout;
    assert_eq!(layout.phases.iter().any(|it| it.len() > layout.region), tiling.regions > 1);
    coupling.measure(&tracks, CORRELATION, &mut work);
    coupling.terms.iter_mut().for_each(|term| term.learn(&coupling.entries, 1.0, &|_| EPSILON));
    coupling.assemble();
    assert!((unpack(&coupling) - &expected).norm_max() < 1e-10 * expected.norm_max());

    let system = System {
        coupling: &coupling,
        correlation: CORRELATION,
        data: None,
        sweeps: 20,
        over_relaxation: 1.5,
        momentum: 0.0,
        stop: &|| false,
    };
    let start = tracks.clone();
    for _ in 0..20 {
        tiling.relax(&mut tracks, &system, &mut work);
    }
    let gradient = time_matrix(frames) * tracks.values.as_ref() * &expected;
    let tolerance = 1e-8 * gradient.norm_max();
    for (row, point) in (0..3 * frames).flat_map(|row| (0..POINTS).map(move |point| (row, point))) {
        if tracks.is_observed(point, row / 3) {
            assert_eq!(tracks.values.column(point)[row], start.values.column(point)[row]);
        } else {
            assert!(gradient[(row, point)].abs() < tolerance, "row {row} of point {point}");
        }
    }
}

#[test]
fn a_round_minimises_the_reweighted_quadratic_in_tiles() {
    check_a_round(250, Damage::uniform(0.5), Tiling { tiles: 3, abreast: 2, regions: 1 });
}

#[test]
fn a_round_minimises_the_reweighted_quadratic_in_regions() {
    check_a_round(37, Damage::uniform(0.5), Tiling { tiles: 1, abreast: 1, regions: 11 });
}

#[test]
fn blocks_without_gaps_are_passed_over_safely() {
    check_a_round(110, Damage::uniform(0.99), Tiling { tiles: 1, abreast: 1, regions: 1 });
}

//! One round against dense linear algebra.

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;

use super::coupling::{Coupling, Term};
use super::gauss_seidel::{Relaxer, System};
use super::patches::Groups;
use super::reweight::Grams;
use crate::synthetic::{self, Damage};
use crate::tracks::{Part, Tracks, Units};

const POINTS: usize = 14;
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

/// Σ C(C·XᵀTX·C + εI)⁻¹C over the groups, placed in a matrix of all points.
fn dense_coupling(tracks: &Tracks<f64>, groups: &Groups) -> Mat<f64> {
    let (size, time) = (groups.size, time_matrix(tracks.shape.frames));
    let centre = Mat::<f64>::identity(size, size) - Mat::full(size, size, 1.0 / size as f64);
    let mut coupling = Mat::zeros(POINTS, POINTS);
    for group in groups.iter() {
        let pick =
            Mat::from_fn(POINTS, size, |point, slot| f64::from(group[slot] as usize == point))
                * &centre;
        let patch = tracks.values.as_ref() * &pick;
        let gram = patch.transpose() * &time * &patch + EPSILON * Mat::<f64>::identity(size, size);
        coupling += &pick * gram.partial_piv_lu().inverse() * pick.transpose();
    }
    coupling
}

#[test]
fn a_round_minimises_the_reweighted_quadratic() {
    // Enough frames for several tiles, and for several stretches of the Gram kernel.
    let frames = 250;
    let truth = synthetic::particles::<f64>(frames, POINTS, 1).unwrap();
    let observed = Damage::uniform(0.5).apply(&truth, 2).unwrap();
    let part = Part::new(truth.shape(), Vec::from_iter(0..POINTS as u32), Units::IDENTITY);
    let mut tracks = part.gather(observed.sequence().as_ref(), None).with_lines();
    let members = (0..POINTS as u32)
        .flat_map(|first| [0, 1, 3, 4, 7, 12].map(|step| (first + step) % POINTS as u32));
    let groups = Groups { size: 6, members: members.collect() };
    let expected = dense_coupling(&tracks, &groups);

    let blocks = Grams::new(&tracks, &groups, CORRELATION).into_weights(1.0, |_| EPSILON);
    let mut coupling = Coupling::default();
    coupling.assemble(POINTS, &[Term { groups: &groups, blocks, weight: 1.0, first_only: false }]);
    let mut assembled = Mat::<f64>::zeros(POINTS, POINTS);
    for point in 0..POINTS {
        let (columns, values) = coupling.row(point);
        columns.iter().zip(values).for_each(|(&column, value)| {
            assembled[(point, column as usize)] = value * coupling.diagonal(point)
        });
    }
    assert!((&assembled - &expected).norm_max() < 1e-10 * expected.norm_max());

    let system = System {
        coupling: &coupling,
        correlation: CORRELATION,
        data: None,
        sweeps: 30,
        over_relaxation: 1.5,
        momentum: 0.0,
        stop: &|| false,
    };
    let (start, mut relaxer) = (tracks.clone(), Relaxer::new(&tracks));
    for _ in 0..30 {
        relaxer.relax(&mut tracks, &system);
    }
    let gradient = time_matrix(frames) * tracks.values.as_ref() * &expected;
    for (row, point) in (0..3 * frames).flat_map(|row| (0..POINTS).map(move |point| (row, point))) {
        if tracks.is_observed(point, row / 3) {
            assert_eq!(tracks.values.column(point)[row], start.values.column(point)[row]);
        } else {
            assert!(
                gradient[(row, point)].abs() < 1e-8 * gradient.norm_max(),
                "row {row} of point {point}"
            );
        }
    }
}

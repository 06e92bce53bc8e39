//! A known answer for each baseline.

use approx::assert_abs_diff_eq;
use pointfill::graph::{Graph, Neighbourhood};
use pointfill::linalg::faer::Mat;
use pointfill::solvers::{
    Dlsm, GraphRecipe, Linear, Lsm, Pca, Sli, Spline, Status, Stli, SvtIteration,
};
use pointfill::synthetic::{self, Damage};
use pointfill::{Observations, Run, Sequence, Shape, Solver};

use crate::support::{Scene, cloth, hide, matrix_of, rms};

const GAP: f64 = f64::NAN;

fn filled(solver: &dyn Solver<f64>, values: &[f64], columns: usize) -> Vec<f64> {
    let observed = Observations::from_matrix(values, values.len() / columns, columns).unwrap();
    solver
        .solve_with(&observed, Run::default().tolerance(1e-10))
        .unwrap()
        .into_sequence()
        .into_values()
}

#[test]
fn interpolation_in_time_gives_lines_and_the_natural_spline() {
    let track = [GAP, 0.0, GAP, 1.0, GAP, 0.0, GAP];
    assert_eq!(filled(&Linear, &track, 1), [0.0, 0.0, 0.5, 1.0, 0.5, 0.0, 0.0]);
    assert_abs_diff_eq!(
        filled(&Spline, &track, 1)[..],
        [0.0, 0.0, 0.6875, 1.0, 0.6875, 0.0, 0.0],
        epsilon = 1e-12
    );
}

#[test]
fn lsm_reproduces_a_cubic_between_its_anchors() {
    let solver = Lsm::default().graph(&Graph::chain(7).unwrap()).graph_weight(1e-9);
    assert_abs_diff_eq!(
        filled(&solver, &[0.0, 1.0, GAP, GAP, GAP, 125.0, 216.0], 7)[2..5],
        [8.0, 27.0, 64.0],
        epsilon = 1e-4
    );
}

#[test]
fn dlsm_is_lsm_with_the_graph_of_each_cluster() {
    let Scene { truth, observed, .. } = cloth::<f64>(12, 60, 0.5, 1);
    let half = |sequence: &Sequence<f64>, half: usize| {
        Sequence::new(sequence.values()[half * 1080..][..1080].to_vec(), Shape::new(6, 60, 3))
            .unwrap()
    };
    let recipe = GraphRecipe { neighbourhood: Neighbourhood::Nearest(5), ..GraphRecipe::default() };
    let run = || Run::default().tolerance(1e-10);
    let dlsm = Dlsm::default()
        .cluster_frames(6)
        .recipe(recipe)
        .graph_weight(0.01)
        .graph_from(&truth)
        .unwrap();
    let whole = dlsm.solve_with(&observed, run()).unwrap();
    for cluster in 0..2 {
        let lsm =
            Lsm::default().graph_weight(0.01).graph(&recipe.build(&half(&truth, cluster)).unwrap());
        let part = lsm
            .solve_with(&Observations::new(half(observed.sequence(), cluster)).unwrap(), run())
            .unwrap();
        assert!(rms(part.sequence(), &half(whole.sequence(), cluster)) < 1e-8);
    }
}

#[test]
fn sli_takes_weighted_means_and_stli_carries_the_shape_along() {
    let graph = Graph::from_weighted_edges(3, [(0, 1, 3.0), (1, 2, 1.0)]).unwrap();
    let frames = [0.0, GAP, 4.0, 0.0, 10.0, 4.0, 1.0, GAP, 9.0];
    let (sli, stli) = (
        filled(&Sli::default().graph(&graph), &frames, 3),
        filled(&Stli::default().graph(&graph), &frames, 3),
    );
    assert_abs_diff_eq!(
        [sli[1], sli[7], stli[1], stli[7]][..],
        [1.0, 3.0, 1.0, 12.0],
        epsilon = 1e-9
    );
}

#[test]
fn a_part_of_the_graph_that_a_frame_does_not_see_is_interpolated_in_time() {
    let graph = Graph::from_edges(4, [(0, 1), (2, 3)]).unwrap();
    let frames = [0.0, 1.0, 10.0, 20.0, 0.0, 1.0, GAP, GAP, 0.0, 1.0, 12.0, 24.0];
    for solver in [
        &Lsm::default().graph(&graph).graph_weight(1e-9) as &dyn Solver<f64>,
        &Sli::default().graph(&graph),
        &Stli::default().graph(&graph),
    ] {
        assert_abs_diff_eq!(filled(solver, &frames, 4)[6..8], [11.0, 22.0], epsilon = 1e-6);
    }
}

#[test]
fn pca_is_the_truncated_svd_of_the_zero_filled_matrix() {
    for (frames, points) in [(6, 40), (20, 16)] {
        let observed = hide(&cloth::<f64>(frames, points, 1.0, 2).truth, |frame, point| {
            (frame + 3 * point) % 11 == 0
        });
        let known = matrix_of(observed.sequence());
        let zeroed = Mat::from_fn(3 * frames, points, |i, j| {
            if known[(i, j)].is_nan() { 0.0 } else { known[(i, j)] }
        });
        let basis = zeroed.thin_svd().unwrap().U().subcols(0, 3).to_owned();
        let solution =
            Pca::default().rank(3).solve_with(&observed, Run::default().denoise(true)).unwrap();
        assert!(
            (matrix_of(solution.sequence()) - &basis * basis.transpose() * zeroed).norm_max()
                < 1e-9
        );
    }
}

#[test]
fn the_svt_iteration_recovers_a_low_rank_matrix() {
    let truth = synthetic::low_rank::<f64>(50, 60, 2, 1).unwrap();
    let observed = Damage::uniform(0.7).apply(&truth, 2).unwrap();
    let solution = SvtIteration::default()
        .solve_with(&observed, Run::default().tolerance(1e-6).max_iterations(5000))
        .unwrap();
    assert_eq!(solution.report().status, Status::Converged);
    assert!(rms(solution.sequence(), &truth) < 1e-4);
}

//! Limits, cancellation, warm starts, settings and threads.

use std::ops::ControlFlow;
use std::time::Duration;

use pointfill::graph::{Graph, Neighbourhood};
use pointfill::solvers::{
    Copc, Dcopc, FrameGraph, Gmc, GraphRecipe, Lsm, Pca, Scopc, Status, SvtIteration,
};
use pointfill::{Error, Run, Solver};
use rayon::prelude::*;

use crate::support::{all_solvers, cloth, completing_solvers, rms};

#[test]
fn an_interrupted_solve_says_so_and_is_still_filled() {
    let observed = cloth::<f32>(130, 64, 0.4, 1).observed;
    let cancelled = Run::default().on_progress(|_| ControlFlow::Break(()));
    for solver in completing_solvers(None) {
        for (run, status) in [
            (cancelled.clone(), Status::Cancelled),
            (Run::default().time_limit(Duration::ZERO), Status::TimeLimit),
        ] {
            let solution = solver.solve_with(&observed, run).unwrap();
            let report = solution.report();
            assert_eq!((report.status, report.unfilled), (status, 0), "{}", solver.name());
            assert!(report.history.len() <= 3, "{report}");
        }
    }
}

#[test]
fn the_history_shows_the_stages_and_the_tolerance_is_met() {
    let observed = cloth::<f64>(20, 100, 0.4, 2).observed;
    let solve = |run| Scopc::default().solve_with(&observed, run).unwrap().report().clone();
    let report = solve(Run::default().tolerance(1e-6));
    let last = report.history.last().unwrap();
    assert_eq!(
        (report.history[0].stage, last.stage, report.status),
        ("estimating the graph", "fitting", Status::Converged)
    );
    assert!(last.residual <= 1e-6);
    let report = solve(Run::default().max_iterations(2));
    assert_eq!(report.status, Status::IterationLimit);
    assert_eq!(report.history.iter().filter(|progress| progress.stage == "fitting").count(), 2);
}

#[test]
fn a_warm_start_saves_iterations() {
    let scene = cloth::<f32>(30, 200, 0.2, 3);
    let cold = Copc::default().solve(&scene.observed).unwrap();
    let warm = Copc::default()
        .solve_with(&scene.observed, Run::default().warm_start(cold.sequence()))
        .unwrap();
    assert!(warm.report().history.len() < cold.report().history.len());
    assert!(rms(warm.sequence(), &scene.truth) < 1.1 * rms(cold.sequence(), &scene.truth));
}

#[test]
fn the_reported_weights_reproduce_the_result() {
    let scene = cloth::<f64>(20, 100, 0.4, 4);
    let solver = Gmc::default().graph(&scene.mesh);
    let derived = solver.solve(&scene.observed).unwrap();
    let [("rank_weight", tau), ("graph_weight", columns), ("frame_weight", rows)] =
        derived.report().settings[..]
    else {
        panic!("{:?}", derived.report().settings);
    };
    let set = solver
        .rank_weight(tau)
        .graph_weight(columns)
        .frame_weight(rows)
        .solve(&scene.observed)
        .unwrap();
    assert!(rms(set.sequence(), derived.sequence()) < 1e-12);
}

#[test]
fn bad_settings_are_refused() {
    let (scene, other) = (cloth::<f32>(20, 25, 0.5, 5), cloth::<f32>(22, 25, 1.0, 5));
    let no_neighbours =
        GraphRecipe { neighbourhood: Neighbourhood::Nearest(0), ..GraphRecipe::default() };
    let out_of_range: [&dyn Solver<f32>; 9] = [
        &Copc::default().rank_weight(-1.0),
        &Copc::default().penalty(0.0),
        &Copc::default().relaxation(2.0),
        &Lsm::default().graph_weight(f64::NAN),
        &Scopc::default().recipe(no_neighbours),
        &Dcopc::default().boundary_weight(f64::INFINITY),
        &Dcopc::default().cluster_frames(0),
        &Pca::default().rank(0),
        &SvtIteration::default().step(0.0),
    ];
    for solver in out_of_range {
        assert!(
            matches!(solver.solve(&scene.observed), Err(Error::InvalidParameter { .. })),
            "{}",
            solver.name()
        );
    }
    let wrong_size: [&dyn Solver<f32>; 3] = [
        &Scopc::default().graph(&Graph::chain(24).unwrap()),
        &Gmc::default().frame_graph(FrameGraph::Given(Graph::chain(3).unwrap())),
        &Dcopc::default().graph_from(&other.truth).unwrap(),
    ];
    for solver in wrong_size {
        assert!(
            matches!(solver.solve(&scene.observed), Err(Error::SizeMismatch { .. })),
            "{}",
            solver.name()
        );
    }
    assert!(matches!(
        Scopc::default().graph_from(scene.observed.sequence()),
        Err(Error::Incomplete { .. })
    ));
}

#[test]
fn extreme_weights_give_an_error_or_a_finite_result() {
    let scene = cloth::<f32>(20, 25, 0.5, 6);
    for weight in [1e-300, 1e-30, 1e30, 1e300] {
        let solver = || Dcopc::default().graph(&scene.mesh);
        for solver in [
            solver().rank_weight(weight),
            solver().graph_weight(weight),
            solver().boundary_weight(weight),
            solver().penalty(weight),
        ] {
            match solver.solve_with(&scene.observed, Run::default().max_iterations(20)) {
                Ok(solution) => assert_eq!(solution.report().unfilled, 0),
                Err(error) => assert!(matches!(error, Error::Numerical(_)), "{error}"),
            }
        }
    }
}

#[test]
fn solves_repeat_exactly_inside_a_busy_pool() {
    let observed = cloth::<f32>(130, 300, 0.4, 7).observed;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for solver in all_solvers(None) {
        let solve = || {
            solver.solve_with(&observed, Run::default().max_iterations(8)).unwrap().into_sequence()
        };
        let alone = pool.install(solve);
        let together: Vec<_> = pool.install(|| (0..3).into_par_iter().map(|_| solve()).collect());
        assert!(together.iter().all(|result| *result == alone), "{}", solver.name());
    }
}

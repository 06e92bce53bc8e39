//! Limits, cancellation, warm starts, settings and threads.

use std::ops::ControlFlow;
use std::time::Duration;

use pointfill::graph::{Graph, Neighbourhood};
use pointfill::solvers::{
    Copc, Dcopc, Effort, FrameGraph, Gmc, GraphRecipe, Linear, LocalRank, Lsm, Pca, Scopc, Status,
    SvtIteration,
};
use pointfill::synthetic::{self, Damage};
use pointfill::{Error, Observations, Run, Sequence, Shape, Solver};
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
fn a_poor_warm_start_ends_where_a_cold_one_does() {
    let truth = synthetic::low_rank::<f32>(500, 10, 2, 1).unwrap();
    let observed = Damage::uniform(0.7).apply(&truth, 2).unwrap();
    let cold = Copc::default().solve(&observed).unwrap();
    let constant = |value| Sequence::from_fn(truth.shape(), |_, _, _| value).unwrap();
    for guess in [Linear.solve(&observed).unwrap().into_sequence(), constant(0.0), constant(100.0)]
    {
        let warm =
            Copc::default().solve_with(&observed, Run::default().warm_start(&guess)).unwrap();
        assert_eq!(warm.report().status, Status::Converged);
        assert!(rms(warm.sequence(), &truth) < 1.05 * rms(cold.sequence(), &truth));
    }
}

#[test]
fn long_gaps_run_no_other_method_and_a_lent_graph_helps() {
    let truth = synthetic::body::<f32>(60, 800, 1).unwrap().sequence;
    let observed = Damage::holes(0.7).apply(&truth, 2).unwrap();
    let own = Lsm::default().solve(&observed).unwrap();
    assert!(
        own.report()
            .history
            .iter()
            .all(|step| matches!(step.stage, "estimating the graph" | "fitting"))
    );
    let preview = LocalRank::default().effort(Effort::Quick).solve(&observed).unwrap();
    let lent = Lsm::default().graph(&GraphRecipe::default().build(preview.sequence()).unwrap());
    assert!(
        rms(lent.solve(&observed).unwrap().sequence(), &truth) < 0.8 * rms(own.sequence(), &truth)
    );
}

#[test]
fn weights_scale_the_misfit() {
    // With one frame, the nuclear norm is the length, so a lone value shrinks by τ over its weight.
    let solver = Copc::default().literal(true).rank_weight(1.0);
    for (weight, expected) in [(1.0, 9.0), (0.2, 5.0)] {
        let observed = Observations::with_weights(
            Sequence::new(vec![10.0], Shape::new(1, 1, 1)).unwrap(),
            &[weight],
        )
        .unwrap();
        let solution =
            solver.solve_with(&observed, Run::default().denoise(true).tolerance(1e-9)).unwrap();
        approx::assert_relative_eq!(solution.sequence().values()[0], expected, epsilon = 1e-6);
    }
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

//! What the default settings recover.

use pointfill::graph::{Graph, Neighbourhood, Weighting};
use pointfill::solvers::{Copc, Dcopc, FrameGraph, Gmc, Linear, Scopc, Status};
use pointfill::synthetic::{self, Damage};
use pointfill::{Run, Scalar, Sequence, Shape, Solver};

use crate::support::{Scene, all_solvers, cloth, completing_solvers, graph_solvers, hide, rms};

fn error<T: Scalar>(solver: &dyn Solver<T>, scene: &Scene<T>) -> f64 {
    rms(solver.solve(&scene.observed).unwrap().sequence(), &scene.truth)
}

#[test]
fn copc_recovers_a_low_rank_matrix() {
    for (rows, columns, rank, known) in
        [(60, 80, 2, 0.5), (300, 200, 5, 0.25), (400, 400, 4, 0.1), (900, 900, 2, 0.045)]
    {
        let truth = synthetic::low_rank::<f32>(rows, columns, rank, 1).unwrap();
        let solution =
            Copc::default().solve(&Damage::uniform(known).apply(&truth, 2).unwrap()).unwrap();
        assert_eq!(solution.report().status, Status::Converged);
        assert!(
            rms(solution.sequence(), &truth) < 2e-3,
            "{rows}: {}",
            rms(solution.sequence(), &truth)
        );
    }
}

#[test]
fn recovery_is_exact_in_the_limit() {
    let truth = synthetic::low_rank::<f64>(100, 120, 3, 3).unwrap();
    let observed = Damage::uniform(0.4).apply(&truth, 4).unwrap();
    let solution =
        Copc::default().rank_weight(1e-10).solve_with(&observed, Run::default().tolerance(1e-9));
    assert!(rms(solution.unwrap().sequence(), &truth) < 1e-7);
}

#[test]
fn the_solvers_beat_interpolation_and_a_graph_helps() {
    let scene = cloth::<f32>(40, 600, 0.2, 1);
    let [linear, copc, scopc] = [&Linear as &dyn Solver<f32>, &Copc::default(), &Scopc::default()]
        .map(|solver| error(solver, &scene));
    assert!(copc < 0.7 * linear && scopc < 0.9 * copc, "{linear} {copc} {scopc}");
    for solver in graph_solvers(Some(&scene.mesh)) {
        assert!(error(&*solver, &scene) < linear, "{}", solver.name());
    }
}

#[test]
fn two_distant_objects_are_about_as_accurate_as_each_alone() {
    let scenes = [1, 2].map(|seed| cloth::<f32>(60, 400, 0.4, seed));
    let join = |parts: [&Sequence<f32>; 2]| {
        let coordinate = |frame, point: usize, axis| {
            parts[point / 400].point(frame, point % 400)[axis] + [0.0, 300.0][point / 400]
        };
        Sequence::from_fn(Shape::new(60, 800, 3), coordinate).unwrap()
    };
    let truth = join([&scenes[0].truth, &scenes[1].truth]);
    let observed =
        hide(&join([scenes[0].observed.sequence(), scenes[1].observed.sequence()]), |_, _| false);
    for solver in [
        &Copc::default() as &dyn Solver<f32>,
        &Scopc::default(),
        &Gmc::default(),
        &Dcopc::default(),
    ] {
        let alone = error(solver, &scenes[0]).hypot(error(solver, &scenes[1])) / 2f64.sqrt();
        let together = rms(solver.solve(&observed).unwrap().sequence(), &truth);
        assert!(together < 1.6 * alone, "{}: {together} against {alone}", solver.name());
    }
}

#[test]
fn a_point_that_is_never_seen_needs_a_graph() {
    let Scene { truth, mesh, observed } = cloth::<f32>(20, 200, 0.6, 3);
    let observed = hide(observed.sequence(), |_, point| point == 97);
    for solver in all_solvers(None) {
        let solution = solver.solve(&observed).unwrap();
        assert_eq!(solution.report().unfillable_points, [97], "{}", solver.name());
        assert_eq!(solution.report().unfilled, 20);
    }
    for solver in graph_solvers(Some(&mesh)) {
        let solution = solver.solve(&observed).unwrap();
        let from_truth = |position: &[f32]| {
            position
                .iter()
                .zip(truth.point(10, 97))
                .map(|(a, b)| (a - b).powi(2))
                .sum::<f32>()
                .sqrt()
        };
        let spacing = from_truth(truth.point(10, mesh.neighbours(97)[0]));
        assert!(from_truth(solution.sequence().point(10, 97)) < spacing, "{}", solver.name());
    }
}

#[test]
fn empty_and_nearly_empty_frames_do_not_collapse() {
    let Scene { truth, mesh, observed } = cloth::<f32>(45, 300, 0.6, 4);
    let gappy = hide(observed.sequence(), |frame, point| {
        [0, 14, 15, 30].contains(&frame) || (frame == 22 && point > 2)
    });
    let held = rms(&frame_of(&truth, 0), &frame_of(&truth, 1));
    for solver in completing_solvers(None).into_iter().chain(graph_solvers(Some(&mesh))) {
        let solution = solver.solve(&gappy).unwrap();
        assert_eq!(solution.report().empty_frames, [0, 14, 15, 30]);
        for frame in [0, 14, 15, 22, 30] {
            let error = rms(&frame_of(solution.sequence(), frame), &frame_of(&truth, frame));
            assert!(
                error < 2.0 * held + 0.01,
                "{} in frame {frame}: {error} against {held}",
                solver.name()
            );
        }
    }
}

fn frame_of(sequence: &Sequence<f32>, frame: usize) -> Sequence<f32> {
    Sequence::new(sequence.frame(frame).to_vec(), Shape { frames: 1, ..sequence.shape() }).unwrap()
}

#[test]
fn what_is_out_of_sight_for_whole_windows_is_interpolated() {
    let steady = |frame: usize, point: usize, axis: usize| {
        (point * (axis + 1) % 7) as f64 + 0.01 * frame as f64
    };
    let truth = Sequence::from_fn(Shape::new(240, 20, 3), steady).unwrap();
    let observed = hide(&truth, |frame, point| {
        (point == 3 && (15..225).contains(&frame)) || (100..135).contains(&frame)
    });
    assert!(
        rms(Dcopc::default().graph_weight(0.0).solve(&observed).unwrap().sequence(), &truth) < 1e-3
    );
}

#[test]
fn a_graph_of_similar_frames_helps_when_the_frames_are_shuffled() {
    let ordered = cloth::<f32>(61, 100, 1.0, 5);
    let shuffled = |frame: usize, point, axis| ordered.truth.point(frame * 23 % 61, point)[axis];
    let truth = Sequence::from_fn(ordered.truth.shape(), shuffled).unwrap();
    let scene = Scene {
        observed: Damage::uniform(0.2).apply(&truth, 1).unwrap(),
        truth,
        mesh: ordered.mesh,
    };
    let in_time = Graph::from_edges(
        61,
        (0..61).filter(|frame| frame * 23 % 61 < 60).map(|frame| (frame, (frame + 8) % 61)),
    )
    .unwrap();
    let rows_only = |graph| Gmc::default().graph_weight(0.0).frame_graph(graph);
    let similar = rows_only(FrameGraph::Similar(Neighbourhood::Nearest(2), Weighting::Binary));
    let copc = error(&Copc::default(), &scene);
    for (solver, share) in [
        (rows_only(FrameGraph::Given(in_time)), 0.8),
        (similar.clone().graph_from(&scene.truth).unwrap(), 0.95),
        (similar, 1.05),
    ] {
        assert!(error(&solver, &scene) < share * copc, "{} against {copc}", error(&solver, &scene));
    }
}

#[test]
fn denoising_moves_noisy_points_towards_the_truth_and_leaves_clean_ones() {
    let truth = synthetic::low_rank::<f32>(150, 150, 2, 6).unwrap();
    let error = |damage: Damage, denoise| {
        let solution = Copc::default()
            .solve_with(&damage.apply(&truth, 7).unwrap(), Run::default().denoise(denoise));
        rms(solution.unwrap().sequence(), &truth)
    };
    let noisy = || Damage::uniform(0.6).noise(0.1);
    assert!(
        error(noisy(), true) < 0.8 * error(noisy(), false),
        "{} {}",
        error(noisy(), true),
        error(noisy(), false)
    );
    assert!(error(Damage::uniform(0.6), true) < 2e-3, "{}", error(Damage::uniform(0.6), true));
}

#[test]
fn a_faint_edge_does_not_throw_its_point_away() {
    let Scene { truth, mesh, observed } = cloth::<f32>(20, 200, 0.6, 8);
    let weigh = |(_, (a, b))| (a, b, if a == 50 || b == 50 { 1e-8 } else { 1.0 });
    let graph = Graph::from_weighted_edges(200, mesh.adjacency().iter().map(weigh)).unwrap();
    let observed = hide(observed.sequence(), |_, point| point == 50);
    for solver in graph_solvers(Some(&graph)) {
        let error = rms(solver.solve(&observed).unwrap().sequence(), &truth);
        assert!(error < 0.05, "{}: {error}", solver.name());
    }
}

#[test]
fn dcopc_estimates_the_graph_of_a_large_cloud_a_patch_at_a_time() {
    let scene = cloth::<f32>(30, 3600, 0.4, 9);
    let (estimated, given) =
        (error(&Dcopc::default(), &scene), error(&Dcopc::default().graph(&scene.mesh), &scene));
    assert!(estimated < 0.7 * error(&Linear, &scene), "{estimated}, and {given} with the mesh");
}

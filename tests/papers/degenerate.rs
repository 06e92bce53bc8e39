//! Input that is valid but has nothing to go on.

use pointfill::graph::{Graph, Neighbourhood};
use pointfill::solvers::{GraphRecipe, Scopc, Status};
use pointfill::synthetic::Damage;
use pointfill::{Run, Scalar, Sequence, Shape, Solver};
use proptest::prelude::*;

use crate::support::{all_solvers, cases, cloth, completing_solvers, rms};

/// A scene whose points fill `spread` dimensions, and that moves or stands still.
fn scene<T: Scalar>(
    shape: Shape,
    spread: usize,
    moves: bool,
    offset: f64,
    scale: f64,
) -> Sequence<T> {
    let coordinate = |frame: usize, point: usize, axis: usize| {
        let phase =
            point as f64 * (1.3 + axis as f64) + if moves { 0.2 * frame as f64 } else { 0.0 };
        T::of(scale * (offset + if axis < spread { phase.sin() } else { 0.0 }))
    };
    Sequence::from_fn(shape, coordinate).unwrap()
}

fn assert_sound<T: Scalar>(
    truth: &Sequence<T>,
    known: f64,
    graph: Option<&Graph>,
    denoise: bool,
    seed: u64,
) {
    let observed = Damage::uniform(known).apply(truth, seed).unwrap();
    let largest = truth.values().iter().map(|value| value.as_f64().abs()).fold(0.0, f64::max);
    for solver in all_solvers(graph) {
        let solution =
            solver.solve_with(&observed, Run::default().denoise(denoise).max_iterations(100));
        let solution = solution.unwrap_or_else(|error| panic!("{}: {error}", solver.name()));
        // Damage leaves every point a sighting, so all can be filled.
        assert_eq!(solution.report().unfilled, 0, "{}", solver.name());
        assert!(
            solution.sequence().values().iter().all(|value| value.as_f64().abs() <= 20.0 * largest),
            "{}",
            solver.name()
        );
    }
}

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn degenerate_input_gives_a_finite_result(
        frames in prop::sample::select(vec![1, 2, 3, 17]),
        points in prop::sample::select(vec![1, 2, 5, 24]),
        (dims, spread, moves, denoise) in (1..=3usize, 0..=3usize, any::<bool>(), any::<bool>()),
        offset in prop::sample::select(vec![0.0, 1e6]),
        scale in prop::sample::select(vec![1e-20, 1.0, 1e20]),
        known in prop::sample::select(vec![0.05, 0.5, 1.0]),
        edges in prop::option::of(prop::collection::vec((0..24usize, 0..24usize), 0..12)),
        seed in 0..1000u64,
    ) {
        let shape = Shape::new(frames, points, dims);
        let graph = edges.map(|edges| Graph::from_edges(points, edges.iter().map(|(a, b)| (a % points, b % points))).unwrap());
        assert_sound(&scene::<f32>(shape, spread, moves, offset, scale), known, graph.as_ref(), denoise, seed);
        assert_sound(&scene::<f64>(shape, spread, moves, offset, scale.powi(10)), known, graph.as_ref(), denoise, seed);
    }
}

#[test]
fn identical_points_stay_where_they_are() {
    let truth = scene::<f32>(Shape::new(20, 30, 3), 0, false, 7.0, 1.0);
    let observed = Damage::uniform(0.3).apply(&truth, 1).unwrap();
    for solver in completing_solvers(None) {
        let solution = solver.solve(&observed).unwrap();
        assert_eq!(solution.report().status, Status::Converged, "{}", solver.name());
        assert!(rms(solution.sequence(), &truth) < 1e-6, "{}", solver.name());
    }
}

#[test]
fn more_neighbours_than_points_means_all_of_them() {
    let observed = cloth::<f64>(10, 16, 0.6, 1).observed;
    let with = |k| {
        let recipe =
            GraphRecipe { neighbourhood: Neighbourhood::Nearest(k), ..GraphRecipe::default() };
        Scopc::default().recipe(recipe).solve(&observed).unwrap().into_sequence()
    };
    assert_eq!(with(usize::MAX), with(15));
}

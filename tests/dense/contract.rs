//! What every solver promises, whatever the input and whoever calls it.

use pointfill::graph::Graph;
use pointfill::solvers::*;
use pointfill::{Observations, Result, Scalar, Sequence, Shape};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use crate::support::*;

fn solvers<T: Scalar>(graph: Option<&Graph>) -> Vec<Box<dyn Solver<T>>> {
    macro_rules! meshed {
        ($solver:ident) => {
            Box::new(graph.into_iter().fold($solver::default(), $solver::graph))
        };
    }
    vec![
        meshed!(Auto),
        meshed!(LocalRank),
        Box::new(MarkerGp::default()),
        Box::new(Rigid::default()),
        Box::new(Smoother::default()),
        Box::new(Copc::default()),
        meshed!(Scopc),
        meshed!(Gmc),
        meshed!(Dcopc),
        meshed!(Lsm),
        meshed!(Dlsm),
        meshed!(Sli),
        meshed!(Stli),
        Box::new(SvtIteration::default()),
        Box::new(Pca::default()),
        Box::new(Linear),
        Box::new(Spline),
    ]
}

#[derive(Debug, Clone)]
struct Degenerate {
    shape: Shape,
    /// The axes along which points differ: 0 for identical points, 1 for a line, 2 for a plane.
    spread: usize,
    moving: bool,
    offset: f64,
    scale: f64,
    known: f64,
    /// A graph of chains of this length, which leaves it disconnected or without any edge.
    chains: Option<usize>,
    denoise: bool,
    seed: u64,
}

prop_compose! {
    fn degenerate()(
        frames in prop::sample::select(&[1usize, 2, 3, 7, 33][..]),
        points in prop::sample::select(&[1usize, 2, 3, 5, 6, 25, 270][..]),
        (dims, spread) in (1..=3usize, 0..=3usize),
        (moving, denoise, seed) in any::<(bool, bool, u64)>(),
        offset in prop::sample::select(&[0.0, 1e6][..]),
        scale in prop::sample::select(&[1.0, 1e-20, 1e20][..]),
        known in prop::sample::select(&[0.05, 0.5, 0.95, 1.0][..]),
        chains in prop::option::of(1..40usize),
    ) -> Degenerate {
        Degenerate { shape: Shape::new(frames, points, dims), spread, moving, offset, scale, known, chains, denoise, seed }
    }
}

fn check<T: Scalar>(case: &Degenerate) -> Result<(), TestCaseError> {
    let Degenerate { shape, spread, offset, scale, .. } = *case;
    let mut random = Pcg64Mcg::seed_from_u64(case.seed);
    let rest: Vec<[f64; 3]> = (0..shape.points).map(|_| random.random()).collect();
    let value = |frame: usize, point: usize, axis: usize| {
        let phase = if case.moving { frame as f64 / 5.0 } else { 0.0 };
        let own = if axis < spread { rest[point][axis] * (2.0 + phase.cos()) } else { 0.0 };
        T::of(scale * (own + phase.sin() + offset))
    };
    let seen: Vec<bool> = (0..shape.frames * shape.points)
        .map(|entry| entry == 0 || random.random_bool(case.known))
        .collect();
    let observed = Observations::with_mask(Sequence::from_fn(shape, value)?, &seen)?;
    let links = |length| {
        Graph::from_edges(
            shape.points,
            (1..shape.points).filter(|next| next % length > 0).map(|next| (next - 1, next)),
        )
    };
    let sightings = observed.sightings();
    for solver in solvers::<T>(case.chains.map(links).transpose()?.as_ref()) {
        let solution =
            solver.solve_with(&observed, Run::default().denoise(case.denoise).max_iterations(40));
        let (name, solution) = (
            solver.name(),
            solution.map_err(|error| TestCaseError::fail(format!("{}: {error}", solver.name())))?,
        );
        let (report, states) = (solution.report(), solution.states());
        prop_assert_eq!(report.unfilled, states.iter().filter(|state| state.is_missing()).count());
        prop_assert!(report.expected_error.is_none_or(f64::is_finite), "{}", report);
        for (entry, (position, state)) in
            solution.sequence().values().chunks(shape.dims).zip(states).enumerate()
        {
            let (frame, point) = (entry / shape.points, entry % shape.points);
            if state.is_missing() {
                prop_assert!(
                    position.iter().all(|value| value.is_nan())
                        && report.unfillable_points.contains(&point),
                    "{}",
                    name
                );
                let frame_by_frame = matches!(name, "lsm" | "dlsm" | "sli" | "stli" | "dcopc");
                prop_assert!(
                    sightings[point] == 0 || frame_by_frame,
                    "{} lost point {}",
                    name,
                    point
                );
                continue;
            }
            // The data spans 4. The graphs join unrelated points, and smoothing carries their
            // slopes on along a chain, unless other frames hold the point. LSM looks at no other
            // frame. The zero-filled baseline pulls towards the origin by design.
            let slack = match name {
                "pca" => 8.0 + 5.0 * offset,
                _ if sightings[point] == 0 => 4.0 * case.chains.unwrap_or(0) as f64,
                "lsm" | "dlsm" if case.chains.is_some() => {
                    4.0 * case.chains.unwrap_or(0).max(3) as f64
                }
                _ if case.chains.is_some() => 12.0,
                _ => 4.0,
            };
            let near = |(axis, found): (usize, &T)| {
                (found.as_f64() - value(frame, point, axis).as_f64()).abs() < slack * scale
            };
            prop_assert!(
                position.iter().enumerate().all(near),
                "{} put point {} of frame {} at {:?}",
                name,
                point,
                frame,
                position
            );
            prop_assert!(
                solution
                    .uncertainty()
                    .is_none_or(|radii| radii[entry] >= T::zero() && radii[entry].is_finite()),
                "{}",
                name
            );
            if seen[entry] && !case.denoise {
                prop_assert_eq!(position, observed.sequence().point(frame, point));
            }
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn degenerate_input_gives_a_sound_result(case in degenerate(), single: bool) {
        if single { check::<f32>(&case)? } else { check::<f64>(&case)? }
    }
}

#[test]
fn results_repeat_inside_a_callers_pool_and_from_many_threads() {
    let observed = uniform(&body(40, 450, 1), 0.5);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for solver in solvers::<f32>(None) {
        let solve = || {
            solver.solve_with(&observed, Run::default().max_iterations(6)).unwrap().into_sequence()
        };
        let expected = pool.install(solve);
        let nested: Vec<_> = pool.install(|| (0..3).into_par_iter().map(|_| solve()).collect());
        assert!(
            nested.iter().all(|result| *result == expected),
            "{} in a parallel loop",
            solver.name()
        );
        std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| {
                    assert!(pool.install(solve) == expected, "{} from a thread", solver.name())
                });
            }
        });
    }
}

/// A solver from outside the crate: each missing point stays where it was last seen.
struct Hold;

impl<T: Scalar> Solver<T> for Hold {
    fn name(&self) -> &'static str {
        "hold"
    }

    fn solve_with(&self, observed: &Observations<T>, run: Run<'_, T>) -> Result<Solution<T>> {
        let monitor = run.start("hold", observed)?;
        let mut estimate = observed.sequence().clone();
        let (width, values) = (estimate.frame(0).len(), estimate.values_mut());
        for i in width..values.len() {
            if values[i].is_nan() {
                values[i] = values[i - width];
            }
        }
        monitor.finish(estimate, Status::Converged)
    }
}

#[test]
fn a_solver_can_be_added_from_outside() {
    use PointState::{Filled, Observed, Unfillable};
    let observed = Observations::from_matrix(&[f64::NAN, 1.0, f64::NAN, 3.0], 4, 1).unwrap();
    let solution = Hold.solve(&observed).unwrap();
    assert_eq!(solution.sequence().values()[1..], [1.0, 1.0, 3.0]);
    assert_eq!(solution.states(), [Unfillable, Observed, Filled, Observed]);

    let table =
        evaluate(&uniform(&body(40, 100, 1), 0.7), &[&Hold, &Spline], Run::default()).unwrap();
    assert_eq!(table[0].method, "hold");
    assert_below!(table[1].rms, table[0].rms);
}

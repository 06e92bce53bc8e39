//! The default solver, its uncertainty, and the hold-out behind both.

use pointfill::solvers::*;
use pointfill::synthetic::{self, Damage};
use pointfill::{Error, Observations, Sequence};

use crate::support::*;

/// What `f32` leaves of values near 1 after a solve.
const ROUNDING: f64 = 1e-5;

fn assert_near_the_best(truth: &Sequence<f32>, observed: &Observations<f32>) {
    let named: [&dyn Solver<f32>; 8] = [
        &LocalRank::default(),
        &MarkerGp::default(),
        &Copc::default(),
        &Scopc::default(),
        &Gmc::default(),
        &SvtIteration::default(),
        &Spline,
        &Linear,
    ];
    let solution = pointfill::fill(observed).unwrap();
    let ours = error_of(&solution, truth, observed);
    for solver in named {
        let theirs = error(solver, truth, observed);
        assert!(
            ours < 1.5 * theirs + ROUNDING,
            "{} has {theirs:e}, against {ours:e} from {}",
            solver.name(),
            solution.report()
        );
    }
}

#[test]
fn it_is_near_the_best_on_independent_particles() {
    for (points, damage) in
        [(400, Damage::uniform(0.4)), (60, Damage::uniform(0.4)), (400, Damage::gaps(0.8, 10..=25))]
    {
        let truth = synthetic::particles(90, points, 1).unwrap();
        assert_near_the_best(&truth, &damage.apply(&truth, 2).unwrap());
    }
}

#[test]
fn it_is_near_the_best_on_shuffled_frames() {
    for truth in
        [body(50, 600, 1), synthetic::markers(400, 40, 1).unwrap()].map(|truth| shuffled(&truth))
    {
        assert_near_the_best(&truth, &uniform(&truth, 0.6));
    }
}

#[test]
fn it_is_near_the_best_on_a_plain_matrix() {
    for (rows, columns, rank) in [(150, 300, 4), (200, 400, 22), (150, 100, 5)] {
        let truth = synthetic::low_rank(rows, columns, rank, 1).unwrap();
        assert_near_the_best(&truth, &uniform(&truth, 0.5));
    }
}

#[test]
fn it_names_its_choice_and_knows_its_error() {
    let cases = [
        ("local-rank", body(80, 1500, 1), Damage::uniform(0.3)),
        ("local-rank", body(80, 1500, 1), Damage::holes(0.7)),
        ("marker-gp", synthetic::markers(1500, 40, 1).unwrap(), Damage::gaps(0.85, 30..=90)),
        ("copc", synthetic::low_rank(200, 400, 22, 1).unwrap(), Damage::uniform(0.5)),
    ];
    for (method, truth, damage) in cases {
        let observed = damage.apply(&truth, 2).unwrap();
        let solution = pointfill::fill(&observed).unwrap();
        let (report, radii) = (solution.report(), solution.uncertainty().unwrap());
        assert_eq!(report.method, method);
        assert!(
            report.candidates.len() > 1 && report.to_string().contains("chosen over"),
            "{report}"
        );
        let ratio = report.expected_error.unwrap() / error_of(&solution, &truth, &observed);
        assert!((0.5..2.0).contains(&ratio), "{method}: {ratio}");
        let coverage = coverage(&solution, &truth);
        assert!((0.8..0.98).contains(&coverage), "{method}: {coverage}");
        assert!(radii.iter().zip(observed.seen()).all(|(&radius, &seen)| !seen || radius == 0.0));
    }
}

#[test]
fn denoising_markers_rejects_a_wild_point_and_still_fills_gaps_well() {
    let truth = synthetic::markers::<f32>(600, 40, 1).unwrap();
    let observed = Damage::gaps(0.9, 30..=60).noise(0.0005).apply(&truth, 2).unwrap();
    let frame = (300..).find(|&frame| observed.is_seen(frame, 7)).unwrap();
    let mut damaged = observed.sequence().clone();
    damaged.point_mut(frame, 7)[0] += 0.7;
    let solution = Auto::default()
        .solve_with(&Observations::new(damaged).unwrap(), Run::default().denoise(true))
        .unwrap();
    assert_eq!(solution.states()[frame * 40 + 7], PointState::Rejected);
    assert_below!(distance(&truth, solution.sequence(), frame, 7), 0.005);
    assert_below!(
        error_of(&solution, &truth, &observed),
        1.5 * error(&Auto::default(), &truth, &observed)
    );
}

#[test]
fn long_gaps_stay_missing_and_the_ends_count_as_extrapolated() {
    use PointState::{Extrapolated, Filled, Observed, Skipped};
    let lost = |frame: usize, point| point == 3 && !matches!(frame, 2 | 6 | 11..=25);
    let observed = without(&Observations::new(body(30, 300, 1)).unwrap(), lost);
    let solution = Auto::default().solve_with(&observed, Run::default().max_gap(3)).unwrap();
    let expected = [
        (Extrapolated, 2),
        (Observed, 1),
        (Filled, 3),
        (Observed, 1),
        (Skipped, 4),
        (Observed, 15),
        (Skipped, 4),
    ];
    let expected = expected.into_iter().flat_map(|(state, count)| vec![state; count]);
    for (frame, state) in expected.enumerate() {
        assert_eq!(solution.states()[frame * 300 + 3], state);
        assert_eq!(solution.sequence().point(frame, 3)[0].is_nan(), state == Skipped);
        assert_eq!(solution.uncertainty().unwrap()[frame * 300 + 3].is_nan(), state == Skipped);
    }
    assert_eq!(
        (solution.report().filled, solution.report().extrapolated, solution.report().unfilled),
        (5, 2, 8)
    );
}

#[test]
fn the_hold_out_has_the_shape_of_the_real_gaps() {
    // Scattered hidden points would make both solvers look a hundred times better than they are.
    let truth = synthetic::markers::<f64>(3000, 40, 1).unwrap();
    let observed = Damage::gaps(0.9, 40..=60).apply(&truth, 2).unwrap();
    let solvers: [&dyn Solver<f64>; 2] = [&Linear, &Spline];
    for (row, solver) in evaluate(&observed, &solvers, Run::default()).unwrap().iter().zip(solvers)
    {
        let ratio = row.rms / error(solver, &truth, &observed);
        assert!(
            (0.5..2.0).contains(&ratio) && row.unfilled == 0 && row.method == solver.name(),
            "{row:?}: {ratio}"
        );
    }
    let bare = Observations::from_matrix(&[1.0, f64::NAN, 2.0], 3, 1).unwrap();
    assert_eq!(evaluate(&bare, &solvers, Run::default()), Err(Error::NothingToHide));
}

#[test]
fn tuning_mends_a_bad_weight() {
    let truth = body(30, 500, 1);
    let observed = uniform(&truth, 0.4);
    let bad = Scopc::default().rank_weight(0.3);
    let tuned = bad.clone().tuned().solve(&observed).unwrap();
    assert_below!(error_of(&tuned, &truth, &observed), 0.3 * error(&bad, &truth, &observed));
    assert_below!(
        error_of(&tuned, &truth, &observed),
        1.2 * error(&Scopc::default(), &truth, &observed)
    );
    assert_below!(tuned.report().settings[0].1, 0.1);
}

#[test]
fn denoising_leaves_clean_observations_alone_whatever_the_gaps() {
    let markers = synthetic::markers::<f32>(500, 40, 1).unwrap();
    let particles = synthetic::particles::<f32>(120, 60, 1).unwrap();
    let dense = body(90, 500, 1);
    let cases = [
        (without(&uniform(&dense, 0.6), |frame, _| (40..55).contains(&frame)), &dense),
        (Damage::gaps(0.85, 30..=80).apply(&markers, 2).unwrap(), &markers),
        (uniform(&particles, 0.8), &particles),
    ];
    for (observed, truth) in cases {
        let solution =
            Auto::default().solve_with(&observed, Run::default().denoise(true).max_gap(5)).unwrap();
        assert_eq!(solution.report().rejected, 0, "{}", observed.shape());
        let moved =
            rms_where(truth, solution.sequence(), |frame, point| observed.is_seen(frame, point));
        assert_below!(moved, 0.2 * error(&Auto::default(), truth, &observed));
    }
}

#[test]
fn it_lists_the_errors_that_each_solver_makes_on_the_hold_out() {
    // `evaluate` hides the same points before a solver is called, so nothing can have learned them.
    let observed = uniform(&body(40, 600, 1), 0.5);
    let report = pointfill::fill(&observed).unwrap().report().clone();
    let solvers: [&dyn Solver<f32>; 4] =
        [&LocalRank::default(), &Linear, &Spline, &Copc::default()];
    let table = evaluate(&observed, &solvers, Run::default()).unwrap();
    assert_eq!(report.candidates.len(), 4);
    for (name, error) in report.candidates {
        let measured = table.iter().find(|row| row.method == name).unwrap().rms;
        // LocalRank holds out more for itself.
        assert_below!(
            (error / measured).ln().abs(),
            if name == "local-rank" { 0.25 } else { 0.01 }
        );
    }
}

#[test]
fn a_small_cloud_is_labelled_by_the_solver_that_filled_it() {
    let observed = Damage::gaps(0.85, 10..=30)
        .apply(&synthetic::markers::<f32>(600, 10, 1).unwrap(), 2)
        .unwrap();
    let report = pointfill::fill(&observed).unwrap().report().clone();
    let error = |name| report.candidates.iter().find(|candidate| candidate.0 == name).unwrap().1;
    assert_ne!(error("local-rank"), error("marker-gp"));
    let handed_over = LocalRank::default().solve(&observed).unwrap();
    assert_eq!(handed_over.report().method, "marker-gp");
    assert_eq!(handed_over.sequence(), MarkerGp::default().solve(&observed).unwrap().sequence());
    assert_eq!(
        evaluate(&observed, &[&LocalRank::default()], Run::default()).unwrap()[0].method,
        "marker-gp"
    );
}

#[test]
fn cancelled_in_its_trials_it_returns_the_favourites_fill() {
    let truth = synthetic::markers::<f32>(400, 40, 1).unwrap();
    let observed = Damage::gaps(0.9, 30..=60).apply(&truth, 2).unwrap();
    let in_trials = |progress: &Progress| match progress.stage {
        "learning patches" => std::ops::ControlFlow::Break(()),
        _ => std::ops::ControlFlow::Continue(()),
    };
    let solution =
        Auto::default().solve_with(&observed, Run::default().on_progress(in_trials)).unwrap();
    assert_eq!(
        (solution.report().status, solution.report().method),
        (Status::Cancelled, "marker-gp")
    );
    assert_eq!(solution.report().history.last().unwrap().stage, "learning patches");
    assert_below!(
        error_of(&solution, &truth, &observed),
        1.5 * error(&MarkerGp::default(), &truth, &observed)
    );
}

#[test]
fn denoising_a_tiny_input_keeps_every_observation() {
    let values = [0.3, 1.7, 2.2, 0.5, 2.1, f64::NAN];
    let observed = Observations::from_matrix(&values, 2, 3).unwrap();
    let solution = Auto::default().solve_with(&observed, Run::default().denoise(true)).unwrap();
    assert_eq!((solution.report().rejected, solution.report().unfilled), (0, 0));
    assert_below!(
        rms_where(observed.sequence(), solution.sequence(), |frame, point| observed
            .is_seen(frame, point)),
        1e-9
    );
}

#[test]
fn skipped_points_are_evaluated_as_if_they_were_never_observed() {
    let truth = synthetic::markers::<f64>(300, 20, 1).unwrap();
    let observed = Damage::uniform(0.8).apply(&truth, 2).unwrap();
    let seen = (0..300 * 20).map(|it| it % 20 >= 10 && observed.is_seen(it / 20, it % 20));
    let others = Observations::with_mask(truth, &Vec::from_iter(seen)).unwrap();
    let score = |observed: &Observations<f64>, skipped: &[usize]| {
        let table = evaluate(observed, &[&Spline], Run::default().skip(skipped));
        table.map(|table| (table[0].hidden, table[0].unfilled, table[0].rms))
    };
    let all = Vec::from_iter(0..20);
    let (hidden, _, rms) = score(&others, &[]).unwrap();
    let found = score(&observed, &all[..10]).unwrap();
    assert_eq!((found.0, found.1), (hidden, 0));
    approx::assert_relative_eq!(found.2, rms, max_relative = 1e-9);
    assert_eq!(score(&observed, &all), Err(Error::NothingToHide));
    assert!(score(&observed, &[20]).unwrap_err().to_string().contains("a skipped point"));
}

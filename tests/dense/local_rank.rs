//! LocalRank's accuracy and options.

use std::ops::ControlFlow;
use std::time::Duration;

use pointfill::graph::Graph;
use pointfill::solvers::{Effort, Linear, LocalRank, Lsm, PointState, Scopc, Status};
use pointfill::synthetic::{self, Damage};
use pointfill::{Error, Observations, Run, Sequence, Shape, Solver};

use crate::support::*;

#[test]
fn an_affine_motion_is_recovered_to_rounding() {
    let rest = synthetic::particles::<f64>(1, 400, 1).unwrap();
    let maps = synthetic::low_rank::<f64>(60, 12, 12, 2).unwrap();
    let moved = |frame, point, axis: usize| {
        let row = &maps.frame(frame)[4 * axis..][..4];
        row[3] + rest.point(0, point).iter().zip(row).map(|(x, weight)| x * weight).sum::<f64>()
    };
    let truth = Sequence::from_fn(Shape::new(60, 400, 3), moved).unwrap();
    assert_below!(error(&LocalRank::default(), &truth, &uniform(&truth, 0.5)), 1e-5);
}

#[test]
fn it_beats_scopc_several_times_over_under_uniform_loss_and_occlusion() {
    let truth = body(80, 1500, 1);
    for damage in [Damage::uniform(0.3), Damage::holes(0.7)] {
        let observed = damage.apply(&truth, 2).unwrap();
        assert_below!(
            error(&LocalRank::default(), &truth, &observed),
            error(&Scopc::default(), &truth, &observed) / 2.5
        );
    }
}

#[test]
fn more_effort_gives_less_error() {
    let truth = body(50, 800, 1);
    let observed = uniform(&truth, 0.4);
    let [quick, normal, thorough] = [Effort::Quick, Effort::Normal, Effort::Thorough]
        .map(|effort| error(&LocalRank::default().effort(effort), &truth, &observed));
    assert_below!(normal, quick);
    assert_below!(thorough, normal);
}

#[test]
fn complete_input_comes_back_unchanged() {
    let truth = body(10, 300, 1);
    let solution = LocalRank::default().solve(&Observations::new(truth.clone()).unwrap()).unwrap();
    assert_eq!((solution.sequence(), solution.report().filled), (&truth, 0));
}

#[test]
fn a_single_missing_point_is_filled() {
    let truth = body(40, 800, 1);
    let observed = without(&Observations::new(truth.clone()).unwrap(), |frame, point| {
        (frame, point) == (17, 333)
    });
    let solution = LocalRank::default().solve(&observed).unwrap();
    assert_below!(error_of(&solution, &truth, &observed), error(&Linear, &truth, &observed) / 3.0);
    assert_eq!(
        rms_where(&truth, solution.sequence(), |frame, point| observed.is_seen(frame, point)),
        0.0
    );
}

#[test]
fn only_a_mesh_locates_points_that_were_never_seen() {
    let cloth = synthetic::cloth::<f32>(30, 900, 1).unwrap();
    let never = |point: usize| point % 17 == 3;
    let observed = without(&uniform(&cloth.sequence, 0.5), |_, point| never(point));
    let alone = LocalRank::default().solve(&observed).unwrap();
    assert_eq!(
        alone.report().unfillable_points,
        Vec::from_iter((0..900).filter(|&point| never(point)))
    );
    assert!(alone.sequence().point(4, 3)[0].is_nan());

    let mesh = Graph::from_faces(900, &cloth.faces).unwrap();
    let meshed = LocalRank::default().graph(&mesh).solve(&observed).unwrap();
    let entries = (0..30 * 900).filter(|entry| never(entry % 900));
    let inside = |&entry: &usize| {
        distance(&cloth.sequence, meshed.sequence(), entry / 900, entry % 900)
            < meshed.uncertainty().unwrap()[entry].into()
    };
    assert_below!(0.8 * entries.clone().count() as f64, entries.filter(inside).count() as f64);
    let least_squares = Lsm::default().graph(&mesh).solve(&observed).unwrap();
    let [ours, theirs] = [meshed, least_squares]
        .map(|it| rms_where(&cloth.sequence, it.sequence(), |_, point| never(point)));
    assert_below!(ours, 1.3 * theirs);
    let wrong = LocalRank::default().graph(&Graph::chain(5).unwrap()).solve(&observed);
    assert!(matches!(wrong, Err(Error::SizeMismatch { expected: 900, found: 5, .. })));
}

#[test]
fn denoising_measures_the_noise_and_rejects_the_outliers() {
    let (truth, noise) = (body(60, 2000, 1), 0.003);
    let observed = Damage::uniform(0.5).noise(noise).outliers(0.02, 0.2).apply(&truth, 2).unwrap();
    let solution =
        LocalRank::default().solve_with(&observed, Run::default().denoise(true)).unwrap();
    assert_below!(rms_where(&truth, solution.sequence(), |_, _| true), 0.8 * noise * 3f64.sqrt());
    assert_below!((solution.report().noise.unwrap() / noise - 1.0).abs(), 0.3);
    let (mut wild, mut caught, mut wronged) = (0.0, 0.0, 0.0);
    for entry in (0..60 * 2000).filter(|&entry| observed.seen()[entry]) {
        let offset = distance(&truth, observed.sequence(), entry / 2000, entry % 2000);
        let rejected = f64::from(u8::from(solution.states()[entry] == PointState::Rejected));
        if offset > 0.1 {
            (wild, caught) = (wild + 1.0, caught + rejected);
        } else if offset < 4.0 * noise {
            wronged += rejected;
        }
    }
    assert_below!(0.97 * wild, caught);
    assert_below!(wronged, 0.03 * wild);
}

#[test]
fn denoising_does_clean_data_no_harm() {
    let truth = body(60, 1200, 1);
    let observed = uniform(&truth, 0.4);
    let [plain, denoised] = [false, true]
        .map(|on| LocalRank::default().solve_with(&observed, Run::default().denoise(on)).unwrap());
    let [plain_error, denoised_error] =
        [&plain, &denoised].map(|solution| rms_where(&truth, solution.sequence(), |_, _| true));
    assert_below!(denoised_error, 1.05 * plain_error);
    assert_eq!(denoised.report().rejected, 0);
}

#[test]
fn a_stopped_run_returns_its_best_result_so_far() {
    let truth = body(50, 800, 1);
    let observed = uniform(&truth, 0.4);
    let stop_at_three = |progress: &pointfill::solvers::Progress| match progress.iteration {
        3 => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let runs = [
        (Run::default().time_limit(Duration::ZERO), Status::TimeLimit, 0),
        (Run::default().on_progress(stop_at_three), Status::Cancelled, 3),
        (Run::default().max_iterations(7), Status::IterationLimit, 7),
    ];
    let mut previous = 1.01 * error(&Linear, &truth, &observed);
    for (run, status, iterations) in runs {
        let solution = LocalRank::default().solve_with(&observed, run).unwrap();
        assert_eq!(
            (solution.report().status, solution.report().history.len()),
            (status, iterations)
        );
        let error = error_of(&solution, &truth, &observed);
        assert_below!(error, previous);
        previous = error;
    }
}

#[test]
fn a_warm_start_is_used() {
    let truth = body(50, 800, 1);
    let observed = uniform(&truth, 0.3);
    let after = |run: Run<'_, f32>| {
        error_of(
            &LocalRank::default().solve_with(&observed, run.max_iterations(2)).unwrap(),
            &truth,
            &observed,
        )
    };
    assert_below!(after(Run::default().warm_start(&truth)), 0.5 * after(Run::default()));
}

#[test]
fn a_poor_warm_start_does_no_harm() {
    let truth = body(50, 800, 1);
    let observed = uniform(&truth, 0.3);
    let zeros = Sequence::from_fn(truth.shape(), |_, _, _| 0.0).unwrap();
    let warm =
        LocalRank::default().solve_with(&observed, Run::default().warm_start(&zeros)).unwrap();
    assert_below!(
        error_of(&warm, &truth, &observed),
        1.05 * error(&LocalRank::default(), &truth, &observed)
    );
}

#[test]
fn points_of_two_coordinates_are_filled_too() {
    let solid = body(60, 1000, 1);
    let truth = Sequence::from_fn(Shape::new(60, 1000, 2), |frame, point, axis| {
        solid.point(frame, point)[axis]
    })
    .unwrap();
    let observed = uniform(&truth, 0.4);
    assert_below!(
        error(&LocalRank::default(), &truth, &observed),
        error(&Linear, &truth, &observed) / 5.0
    );
}

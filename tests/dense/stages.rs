//! The stages that serve every solver: cuts, copies, units, denoising and uncertainty.

use pointfill::graph::Graph;
use pointfill::solvers::*;
use pointfill::synthetic::{self, Damage};
use pointfill::{Observations, Sequence, Shape};

use crate::support::*;

#[test]
fn two_takes_in_one_sequence_are_filled_as_each_alone() {
    let takes = [1, 2].map(|seed| synthetic::markers::<f32>(300, 30, seed).unwrap());
    let is_lost = |frame: usize, point: usize| {
        (point % 7 == 1 && (260..300).contains(&frame))
            || (point % 7 == 4 && (300..330).contains(&frame))
    };
    let value = |frame: usize, point, axis: usize| {
        takes[frame / 300].point(frame % 300, point)[axis] + (frame / 300) as f32
    };
    let truth = Sequence::from_fn(Shape::new(600, 30, 3), value).unwrap();
    let observed = without(&Observations::new(truth.clone()).unwrap(), is_lost);
    for solver in [&Auto::default() as &dyn Solver<f32>, &MarkerGp::default(), &Copc::default()] {
        let whole = solver.solve(&observed).unwrap();
        for first in [0, 300] {
            let take =
                |sequence| rearranged(sequence, 300, 30, |frame, point| (first + frame, point));
            let alone =
                solver.solve(&Observations::new(take(observed.sequence())).unwrap()).unwrap();
            let [joined, alone] = [&take(whole.sequence()), alone.sequence()]
                .map(|filled| rms_where(&take(&truth), filled, |_, _| true));
            assert_below!(joined, 1.1 * alone);
        }
    }
}

#[test]
fn a_marker_that_one_take_lacks_is_learned_from_the_other() {
    let take = synthetic::markers::<f32>(300, 30, 1).unwrap();
    let value = |frame: usize, point, axis: usize| {
        take.point(frame % 300, point)[axis] + (frame / 300) as f32
    };
    let truth = Sequence::from_fn(Shape::new(600, 30, 3), value).unwrap();
    let observed = without(&Observations::new(truth.clone()).unwrap(), |frame, point| {
        frame >= 300 && point == 5
    });
    assert_below!(error(&Auto::default(), &truth, &observed), 0.02);
}

#[test]
fn displacements_from_rest_are_not_taken_for_copies() {
    let moving = body(60, 500, 1);
    let value = |frame: usize, point, axis: usize| {
        moving.point(frame.saturating_sub(9), point)[axis] - moving.point(0, point)[axis]
    };
    let truth = Sequence::from_fn(Shape::new(69, 500, 3), value).unwrap();
    let sparse = uniform(&truth, 0.15);
    let observed = without(&Observations::new(truth.clone()).unwrap(), |frame, point| {
        frame >= 10 && !sparse.is_seen(frame, point)
    });
    let mut jittered = observed.sequence().clone();
    jittered
        .values_mut()
        .iter_mut()
        .enumerate()
        .for_each(|(entry, value)| *value += 1e-6 * (entry as f32).sin());
    assert_below!(
        error(&Auto::default(), &truth, &observed),
        1.5 * error(&Auto::default(), &truth, &Observations::new(jittered).unwrap())
    );
}

#[test]
fn true_copies_share_their_observations_whatever_the_solver() {
    let truth =
        rearranged(&synthetic::particles::<f64>(60, 10, 1).unwrap(), 60, 20, |frame, point| {
            (frame, point % 10)
        });
    let observed = without(&Observations::new(truth.clone()).unwrap(), |frame, point| {
        frame % 5 == 1 + 2 * (point / 10)
    });
    for solver in [
        &Auto::default() as &dyn Solver<f64>,
        &MarkerGp::default(),
        &Copc::default(),
        &Pipeline::new(Linear),
    ] {
        assert_below!(error(solver, &truth, &observed), 1e-12);
    }
}

#[test]
fn a_matrix_of_votes_is_filled_as_well_as_by_copc() {
    let signal = synthetic::low_rank::<f32>(300, 280, 4, 1).unwrap();
    let truth = Sequence::from_fn(signal.shape(), |row, column, _| {
        f32::from(signal.point(row, column)[0] > 0.0)
    })
    .unwrap();
    let observed = uniform(&truth, 0.2);
    assert_below!(
        error(&Auto::default(), &truth, &observed),
        1.03 * error(&Copc::default(), &truth, &observed)
    );
}

#[test]
fn each_column_of_a_matrix_may_have_its_own_unit() {
    let observed = uniform(&synthetic::low_rank::<f64>(200, 24, 3, 1).unwrap(), 0.7);
    let convert = |sequence: &Sequence<f64>, unit: &dyn Fn(f64, f64) -> f64| {
        Sequence::from_fn(sequence.shape(), |row, column, _| {
            unit(sequence.point(row, column)[0], 3f64.powi(column as i32 - 12))
        })
        .unwrap()
    };
    let mixed =
        Observations::new(convert(observed.sequence(), &|value, scale| (value + 20.0) * scale))
            .unwrap();
    let back =
        convert(pointfill::fill(&mixed).unwrap().sequence(), &|value, scale| value / scale - 20.0);
    assert_below!(
        rms_where(&back, pointfill::fill(&observed).unwrap().sequence(), |_, _| true),
        1e-3
    );
}

#[test]
fn solvers_without_a_model_of_noise_still_denoise() {
    let (truth, noise) = (body(40, 800, 1), 0.003);
    let observed = Damage::uniform(0.7).noise(noise).apply(&truth, 2).unwrap();
    for solver in [&Spline as &dyn Solver<f32>, &Linear, &MarkerGp::default(), &Sli::default()] {
        let solution = solver.solve_with(&observed, Run::default().denoise(true)).unwrap();
        assert_eq!(solution.report().method, solver.name());
        assert_below!(
            rms_where(&truth, solution.sequence(), |frame, point| observed.is_seen(frame, point)),
            0.7 * noise * 3f64.sqrt()
        );
    }
}

#[test]
fn a_light_observation_moves_further_when_denoising() {
    let observed = Damage::uniform(0.7).noise(0.003).apply(&body(40, 800, 1), 2).unwrap();
    let weights = Vec::from_iter((0..40 * 800).map(|entry| if entry % 7 == 0 { 0.1 } else { 1.0 }));
    let weighted = Observations::with_weights(observed.sequence().clone(), &weights).unwrap();
    let moved = |input| {
        let solution =
            LocalRank::default().solve_with(input, Run::default().denoise(true)).unwrap();
        rms_where(observed.sequence(), solution.sequence(), |frame, point| {
            (frame * 800 + point) % 7 == 0 && observed.is_seen(frame, point)
        })
    };
    assert_below!(1.1 * moved(&observed), moved(&weighted));
    assert!(Observations::with_weights(observed.sequence().clone(), &vec![1.5; 40 * 800]).is_err());
}

#[test]
fn any_solver_gives_radii_that_hold_when_asked() {
    let truth = body(60, 600, 1);
    let observed = uniform(&truth, 0.5);
    for solver in [&Spline as &dyn Solver<f32>, &Copc::default(), &Lsm::default()] {
        assert!(solver.solve(&observed).unwrap().uncertainty().is_none());
        let solution = solver.solve_with(&observed, Run::default().uncertainty(true)).unwrap();
        let coverage = coverage(&solution, &truth);
        assert!((0.8..0.98).contains(&coverage), "{}: {coverage}", solver.name());
    }
}

#[test]
fn a_mesh_places_never_observed_points_whichever_solver_wins() {
    let cloth = synthetic::cloth::<f32>(30, 400, 1).unwrap();
    let observed =
        without(&Observations::new(cloth.sequence.clone()).unwrap(), |_, point| point == 210);
    let mesh = Graph::from_faces(400, &cloth.faces).unwrap();
    let spacing = rms_where(
        &cloth.sequence,
        &rearranged(&cloth.sequence, 30, 400, |frame, _| (frame, 211)),
        |_, point| point == 210,
    );
    for solver in
        [&Auto::default().graph(&mesh) as &dyn Solver<f32>, &Pipeline::new(Spline).graph(&mesh)]
    {
        assert_below!(error(solver, &cloth.sequence, &observed), 0.2 * spacing);
    }
}

#[test]
fn a_dense_cloud_names_its_wrong_samples_and_is_filled_as_well_as_without_them() {
    let truth = body(60, 2000, 1);
    let clean = Auto::default().solve(&uniform(&truth, 0.5)).unwrap();
    assert_eq!(clean.suspects(), []);
    let mut wild = uniform(&truth, 0.5).into_sequence();
    let point = (100..).find(|&point| !wild.point(30, point)[0].is_nan()).unwrap();
    wild.point_mut(30, point)[1] = 1e30;
    let bursts =
        pointfill::synthetic::Damage::uniform(0.5).bursts(100, 0.3).apply(&truth, 5).unwrap();
    for (dirty, least) in [(Observations::new(wild).unwrap(), 1), (bursts, 120)] {
        let solution = Auto::default().solve(&dirty).unwrap();
        let entries = Vec::from_iter(
            solution
                .suspects()
                .iter()
                .flat_map(|it| it.frames.clone().map(|frame| (frame, it.point))),
        );
        assert!(entries.len() >= least, "{}", entries.len());
        assert!(entries.iter().all(|&(frame, point)| distance(
            &truth,
            dirty.sequence(),
            frame,
            point
        ) > 0.1));
        assert_below!(error_of(&solution, &truth, &dirty), 1.5 * error_of(&clean, &truth, &dirty));
    }
}

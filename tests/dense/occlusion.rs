//! Long occlusion: the rigidity prior, its radii, and the limits on what is filled.

use pointfill::graph::Graph;
use pointfill::solvers::*;
use pointfill::synthetic::{self, Damage};
use pointfill::{Error, Observations, Sequence, Shape};

use crate::support::*;

/// An irregular solid that turns by `pace` radians a frame about a tilted axis, and travels.
fn solid(frames: usize, points: usize, dims: usize, pace: f64) -> Sequence<f64> {
    let value = |frame: usize, point: usize, axis: usize| {
        let [x, y, z] =
            [1.0, 2.3, 3.7].map(|k| (k * (point * point + 1) as f64).sin() * (1.0 + k / 9.0));
        let turn = |a: f64, b: f64, angle: f64| {
            [a * angle.cos() - b * angle.sin(), a * angle.sin() + b * angle.cos()]
        };
        let [x, y] = turn(x, y, pace * frame as f64);
        let [y, z] = if dims == 3 { turn(y, z, 0.4 * pace * frame as f64) } else { [y, z] };
        [x, y, z][axis] + 0.02 * frame as f64
    };
    Sequence::from_fn(Shape::new(frames, points, dims), value).unwrap()
}

fn complete<T: pointfill::Scalar>(truth: &Sequence<T>) -> Observations<T> {
    Observations::new(truth.clone()).unwrap()
}

/// The greatest change from the first frame of the distance between two points that `are_paired`.
fn strain(result: &Sequence<f64>, are_paired: impl Fn(usize, usize) -> bool) -> f64 {
    let Shape { frames, points, .. } = result.shape();
    let apart = |frame, a, b| {
        let axes = result.point(frame, a).iter().zip(result.point(frame, b));
        axes.map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
    };
    let pairs =
        (0..points).flat_map(|a| (0..a).map(move |b| (a, b))).filter(|&(a, b)| are_paired(a, b));
    let changes = pairs.flat_map(|(a, b)| {
        (0..frames).map(move |frame| (apart(frame, a, b) - apart(0, a, b)).abs())
    });
    changes.fold(0.0, f64::max)
}

#[test]
fn a_solid_comes_back_from_short_tracks() {
    for (dims, points) in [(3, 400), (2, 400), (3, 60)] {
        let truth = solid(80, points, dims, 0.1);
        let observed = Damage::tracks(0.3).apply(&truth, 2).unwrap();
        assert_below!(error(&Rigid::default(), &truth, &observed), 1e-6);
        assert_below!(error(&Auto::default(), &truth, &observed), 1e-2);
    }
}

#[test]
fn a_point_that_is_observed_once_follows_the_body() {
    for (dims, points) in [(3, 12), (2, 12), (3, 600)] {
        let truth = solid(120, points, dims, 0.1);
        let observed = without(&complete(&truth), |frame, point| point == 5 && frame != 70);
        for solver in
            [&Auto::default() as &dyn Solver<f64>, &Rigid::default(), &MarkerGp::default()]
        {
            assert_below!(error(solver, &truth, &observed), 1e-3);
        }
    }
}

#[test]
fn a_solid_keeps_its_shape_through_empty_frames() {
    for (dims, points) in [(3, 8), (2, 8), (3, 300)] {
        let truth = solid(120, points, dims, 0.06);
        let observed = without(&complete(&truth), |frame, _| (50..85).contains(&frame));
        let strain_of = |solver: &dyn Solver<f64>| {
            strain(solver.solve(&observed).unwrap().sequence(), |a, _| a < 20)
        };
        assert_below!(0.1, strain_of(&Spline));
        assert_below!(strain_of(&Auto::default()).max(strain_of(&Rigid::default())), 1e-3);
    }
}

#[test]
fn a_cluster_that_vanishes_beside_another_stays_rigid() {
    let (slow, fast) = (solid(200, 5, 3, 0.013), solid(200, 5, 3, 0.05));
    let value = |frame, point, axis| match point {
        0..5 => slow.point(frame, point)[axis] + 4.0,
        _ => fast.point(frame, point - 5)[axis],
    };
    let truth = Sequence::from_fn(Shape::new(200, 10, 3), value).unwrap();
    let observed =
        without(&complete(&truth), |frame, point| point >= 5 && (90..125).contains(&frame));
    let strain_of = |solver: &dyn Solver<f64>| {
        strain(solver.solve(&observed).unwrap().sequence(), |_, b| b >= 5)
    };
    assert_below!(strain_of(&MarkerGp::default()), 0.1 * strain_of(&Spline));
}

#[test]
fn a_jointed_body_is_filled_under_each_kind_of_occlusion_with_radii_that_hold() {
    let truth = body(80, 1500, 1);
    for (damage, gain) in
        [(Damage::tracks(0.25), 20.0), (Damage::camera(0.4), 5.0), (Damage::limbs(0.95), 1.5)]
    {
        let observed = damage.apply(&truth, 3).unwrap();
        let solution = Auto::default().solve(&observed).unwrap();
        let error_found = error_of(&solution, &truth, &observed);
        assert_below!(gain * error_found, error(&Linear, &truth, &observed));
        assert_below!(0.7, coverage(&solution, &truth));
        let ratio = solution.report().expected_error.unwrap() / error_found;
        assert!((0.5..5.0).contains(&ratio), "{ratio}");
    }
}

#[test]
fn a_mesh_does_no_harm_under_a_fixed_camera() {
    let body = synthetic::body::<f32>(60, 1500, 2).unwrap();
    let observed = Damage::camera(0.4).apply(&body.sequence, 1).unwrap();
    let meshed = Auto::default().graph(&Graph::from_faces(1500, &body.faces).unwrap());
    let errors = [meshed, Auto::default()].map(|solver| error(&solver, &body.sequence, &observed));
    assert_below!(errors[0], errors[1]);
}

#[test]
fn cloth_is_not_made_stiff() {
    let truth = synthetic::cloth::<f32>(60, 1500, 1).unwrap().sequence;
    let observed = Damage::limbs(0.95).apply(&truth, 3).unwrap();
    assert_below!(
        error(&Auto::default(), &truth, &observed),
        error(&Rigid::default(), &truth, &observed)
    );
}

#[test]
fn radii_hold_in_frames_that_no_hold_out_is_like() {
    // It rests at first, so a copy of the last gap at the other end would show no error.
    let moving = body(60, 400, 1);
    let truth = rearranged(&moving, 80, 400, |frame, point| (frame.saturating_sub(20), point));
    let masks: [fn(usize) -> bool; 3] =
        [|frame| frame >= 72, |frame| frame % 2 > 0, |frame| frame % 4 > 0];
    for is_empty in masks {
        let solution =
            Auto::default().solve(&without(&complete(&truth), |frame, _| is_empty(frame))).unwrap();
        assert_below!(0.65, coverage(&solution, &truth));
    }
}

#[test]
fn no_radius_is_wider_than_the_scene() {
    let truth = shuffled(&synthetic::markers::<f64>(600, 5, 1).unwrap());
    let observed = without(&complete(&truth), |frame, _| (8..592).contains(&frame));
    let side = |axis: usize| {
        let values = observed.sequence().values()[axis..].iter().step_by(3).copied();
        values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
    };
    let solution = MarkerGp::default().solve(&observed).unwrap();
    let widest = solution.uncertainty().unwrap().iter().copied().fold(0.0, f64::max);
    approx::assert_relative_eq!(widest, side(0).hypot(side(1)).hypot(side(2)), max_relative = 1e-9);
}

#[test]
fn a_limit_on_the_uncertainty_leaves_exactly_the_doubtful_gaps_missing() {
    let truth = synthetic::markers::<f32>(400, 30, 1).unwrap();
    let observed = Damage::gaps(0.8, 2..=60).apply(&truth, 2).unwrap();
    for solver in [&Auto::default() as &dyn Solver<f32>, &Spline] {
        let all = solver.solve_with(&observed, Run::default().uncertainty(true)).unwrap();
        let limit = all.report().expected_error.unwrap();
        let trusted = solver.solve_with(&observed, Run::default().max_uncertainty(limit)).unwrap();
        for gap in observed.gaps() {
            let mut radii =
                gap.frames.clone().map(|frame| all.uncertainty().unwrap()[frame * 30 + gap.point]);
            let is_doubtful = radii.any(|radius| f64::from(radius) > limit);
            for frame in gap.frames {
                assert_eq!(
                    trusted.states()[frame * 30 + gap.point] == PointState::Skipped,
                    is_doubtful
                );
                let [found, full] =
                    [&trusted, &all].map(|it| it.sequence().point(frame, gap.point));
                assert!(if is_doubtful { found[0].is_nan() } else { found == full });
            }
        }
        let report = trusted.report();
        assert!(report.filled > 0 && report.unfilled > 0 && report.expected_error.unwrap() < limit);
    }
    let refusal = Spline.solve_with(&observed, Run::default().max_uncertainty(f64::NAN));
    assert!(matches!(refusal, Err(Error::InvalidParameter { .. })));
}

#[test]
fn without_extrapolation_only_the_ends_stay_missing_in_windows_too() {
    let stored = |frame: usize| {
        if (5..90).contains(&frame) && !(20..70).contains(&frame) { frame as f64 } else { f64::NAN }
    };
    let read = |frames: std::ops::Range<usize>| {
        Sequence::new(frames.clone().map(stored).collect(), Shape::new(frames.len(), 1, 1))
    };
    let run = || Run::default().extrapolate(false);
    let whole =
        Linear.solve_with(&Observations::new(read(0..100).unwrap()).unwrap(), run()).unwrap();
    let mut states = Vec::new();
    let deliver = |batch: Solution<f64>| {
        states.extend_from_slice(batch.states());
        Ok(())
    };
    Windows::new(20).fill(Shape::new(100, 1, 1), &Linear, run(), read, deliver).unwrap();
    assert_eq!(states, whole.states());
    for (frame, state) in states.into_iter().enumerate() {
        assert_eq!(state == PointState::Skipped, !(5..90).contains(&frame));
    }
    assert_eq!((whole.report().filled, whole.report().unfilled), (50, 15));
}

#[test]
fn a_reference_that_stands_elsewhere_locates_a_point_exactly() {
    for (dims, points, lent) in [(3, 10, 1), (2, 10, 30), (3, 400, 1)] {
        let all = solid(200, points, dims, 0.1);
        let truth = rearranged(&all, 60, points, |frame, point| (frame, point));
        let reference =
            complete(&rearranged(&all, lent, points, |frame, point| (150 + frame, point)));
        let observed = without(&complete(&truth), |_, point| point == 3);
        let solution =
            Auto::default().solve_with(&observed, Run::default().reference(&reference)).unwrap();
        assert_below!(error_of(&solution, &truth, &observed), 1e-3);
        assert_eq!(
            (solution.report().filled, solution.uncertainty().unwrap().len()),
            (60, 60 * points)
        );
    }
}

#[test]
fn another_take_lends_its_poses_and_no_gap_is_bridged_to_it() {
    let all = synthetic::markers::<f32>(1500, 40, 1).unwrap();
    let take = |first: usize| rearranged(&all, 600, 40, |frame, point| (first + frame, point));
    let (truth, reference) = (take(0), complete(&take(900)));
    let is_early = |frame: usize, point: usize| frame < 3 && point % 4 == 1;
    let observed =
        without(&complete(&truth), |frame, point| point % 10 == 2 || is_early(frame, point));
    let solution =
        Auto::default().solve_with(&observed, Run::default().reference(&reference)).unwrap();
    assert_below!(rms_where(&truth, solution.sequence(), |_, point| point % 10 == 2), 0.02);
    assert_below!(0.7, coverage(&solution, &truth));
    let alone = Auto::default().solve(&observed).unwrap();
    let [with, without] = [solution, alone].map(|it| rms_where(&truth, it.sequence(), is_early));
    assert_below!(with, 3.0 * without);
}

#[test]
fn a_reference_that_cannot_serve_is_refused() {
    let truth = solid(20, 10, 3, 0.1);
    let observed = without(&complete(&truth), |_, point| point == 3);
    let refusal = |solver: &dyn Solver<f64>, reference: Observations<f64>| {
        solver.solve_with(&observed, Run::default().reference(&reference)).unwrap_err()
    };
    let (auto, mut in_millimetres) = (Auto::default(), truth.clone());
    in_millimetres.values_mut().iter_mut().for_each(|value| *value *= 1000.0);
    let scale = refusal(&auto, complete(&in_millimetres));
    assert!(
        matches!(scale, Error::InvalidParameter { value, .. } if (value - 1000.0).abs() < 1e-6)
    );
    assert!(matches!(
        refusal(&auto, complete(&solid(20, 11, 3, 0.1))),
        Error::ShapeMismatch { .. }
    ));
    let unshared = without(&complete(&truth), |_, point| point != 3);
    assert!(matches!(refusal(&auto, unshared), Error::Unsupported { .. }));
    assert!(matches!(refusal(&Spline, complete(&truth)), Error::Unsupported { .. }));
}

#[test]
fn a_reference_serves_wherever_its_observations_lie() {
    let truth = solid(100, 10, 3, 0.1);
    let reference = without(&complete(&truth), |frame, _| !(40..65).contains(&frame));
    let observed =
        without(&complete(&truth), |frame, point| point == 3 || frame < 2 || frame % 2 == 1);
    let solution =
        Auto::default().solve_with(&observed, Run::default().reference(&reference)).unwrap();
    assert_below!(
        rms_where(&truth, solution.sequence(), |frame, _| frame > 0 && frame % 2 == 0),
        0.02
    );
}

#[test]
fn windows_leave_a_doubtful_gap_missing_from_end_to_end() {
    let truth = synthetic::markers::<f32>(900, 20, 1).unwrap();
    let observed =
        without(&complete(&truth), |frame, point| point == 3 && (200..700).contains(&frame));
    let fill = |run: Run<'_, f32>| {
        let read = |frames: std::ops::Range<usize>| {
            Ok(rearranged(observed.sequence(), frames.len(), 20, |frame, point| {
                (frames.start + frame, point)
            }))
        };
        let mut radii = Vec::<f32>::new();
        let deliver = |batch: Solution<f32>| {
            radii.extend(batch.uncertainty().unwrap().iter().skip(3).step_by(20));
            Ok::<_, Error>(())
        };
        Windows::new(150).fill(truth.shape(), &MarkerGp::default(), run, read, deliver).unwrap();
        radii
    };
    let widest = fill(Run::default()).into_iter().fold(0.0, f32::max);
    for (frame, radius) in
        fill(Run::default().max_uncertainty(0.999 * f64::from(widest))).into_iter().enumerate()
    {
        assert_eq!(radius.is_nan(), (200..700).contains(&frame));
    }
}

#[test]
fn points_that_only_a_mesh_locates_have_radii_that_hold() {
    let body = synthetic::body::<f32>(10, 1000, 2).unwrap();
    let observed = without(&complete(&body.sequence), |_, point| point % 9 == 0);
    let solver = Auto::default().graph(&Graph::from_faces(1000, &body.faces).unwrap());
    assert_below!(0.8, coverage(&solver.solve(&observed).unwrap(), &body.sequence));
}

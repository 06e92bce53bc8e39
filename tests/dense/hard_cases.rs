//! Inputs that break a naive patch-by-patch solver. Each is set beside its undamaged twin, or beside
//! what interpolation gives with full knowledge.

use pointfill::solvers::{Linear, LocalRank, Scopc, Spline};
use pointfill::synthetic::{self, Damage};
use pointfill::{Observations, Sequence, Shape, Solver};

use crate::support::*;

const FRAMES: usize = 60;
const POINTS: usize = 900;

fn fill(observed: &Observations<f32>) -> Sequence<f32> {
    LocalRank::default().solve(observed).unwrap().into_sequence()
}

/// The error on the plain case.
fn usual() -> f64 {
    let truth = body(FRAMES, POINTS, 1);
    error(&LocalRank::default(), &truth, &uniform(&truth, 0.4))
}

/// The error on the entries `lost`, and that of a spline which knows every other entry.
fn against_a_perfect_spline(
    truth: &Sequence<f32>,
    lost: impl Fn(usize, usize) -> bool + Copy,
) -> [f64; 2] {
    let perfect = Spline.solve(&without(&Observations::new(truth.clone()).unwrap(), lost)).unwrap();
    [&fill(&without(&uniform(truth, 0.4), lost)), perfect.sequence()]
        .map(|filled| rms_where(truth, filled, lost))
}

/// Two bodies, the second `apart` metres along x.
fn pair(apart: f32) -> Sequence<f32> {
    let bodies = [body(FRAMES, POINTS, 1), body(FRAMES, POINTS, 2)];
    let value = |frame, point: usize, axis: usize| {
        bodies[point / POINTS].point(frame, point % POINTS)[axis]
            + if point >= POINTS && axis == 0 { apart } else { 0.0 }
    };
    Sequence::from_fn(Shape::new(FRAMES, 2 * POINTS, 3), value).unwrap()
}

#[test]
fn empty_and_nearly_empty_frames_do_not_collapse() {
    let truth = body(FRAMES, POINTS, 1);
    for kept in [0, 1, 3, 8] {
        let [ours, spline] =
            against_a_perfect_spline(&truth, |frame, point| frame % 10 == 4 && point >= kept);
        assert_below!(ours, 1.5 * (spline + usual()));
    }
}

#[test]
fn one_of_two_objects_may_vanish_for_a_while() {
    for apart in [1.5, 30.0] {
        let [ours, spline] = against_a_perfect_spline(&pair(apart), |frame, point| {
            (20..28).contains(&frame) && point >= POINTS
        });
        assert_below!(ours, 1.5 * spline);
    }
}

#[test]
fn distant_objects_are_as_accurate_as_each_alone() {
    let truth = pair(500.0);
    let observed = uniform(&truth, 0.4);
    let first = rms_where(&truth, &fill(&observed), |frame, point| {
        point < POINTS && !observed.is_seen(frame, point)
    });
    assert_below!(first, 1.3 * usual());
}

#[test]
fn many_copies_of_a_point_do_no_harm() {
    let truth = rearranged(&body(FRAMES, POINTS, 1), FRAMES, POINTS + 300, |frame, point| {
        (frame, if point < POINTS { point } else { 77 })
    });
    assert_below!(error(&LocalRank::default(), &truth, &uniform(&truth, 0.4)), 1.2 * usual());
}

#[test]
fn a_mesh_with_unshared_vertices_is_filled_like_the_welded_one() {
    let welded = body(FRAMES, POINTS, 1);
    let sixfold =
        |sequence| rearranged(sequence, FRAMES, 6 * POINTS, |frame, point| (frame, point % POINTS));
    let observed = uniform(&welded, 0.4);
    let observed = Observations::new(sixfold(observed.sequence())).unwrap();
    assert_below!(error(&LocalRank::default(), &sixfold(&welded), &observed), 1.2 * usual());
}

#[test]
fn points_seen_once_ride_on_their_neighbours() {
    let truth = body(FRAMES, POINTS, 1);
    let once = |point: usize| point.is_multiple_of(20);
    let plain = uniform(&truth, 0.4);
    let lost =
        |frame, point| if once(point) { frame != point / 20 } else { !plain.is_seen(frame, point) };
    let observed = without(&Observations::new(truth.clone()).unwrap(), lost);
    // Neighbours stand about 4 cm apart, on a body that moves by tens of centimetres.
    assert_below!(rms_where(&truth, &fill(&observed), |_, point| once(point)), 0.02);
}

#[test]
fn shuffled_frames_are_solved_without_time() {
    let truth = shuffled(&body(FRAMES, POINTS, 1));
    let observed = uniform(&truth, 0.4);
    let solution = LocalRank::default().solve(&observed).unwrap();
    assert_below!(
        solution.report().settings.iter().find(|setting| setting.0 == "temporal weight").unwrap().1,
        0.3
    );
    assert_below!(
        error_of(&solution, &truth, &observed),
        error(&Scopc::default(), &truth, &observed) / 3.0
    );
}

#[test]
fn a_handful_of_frames_is_better_than_interpolation() {
    for frames in [2, 3, 5] {
        let truth = body(frames, POINTS, 1);
        let observed = Damage::uniform(0.6).apply(&truth, 1).unwrap();
        let located = |solver: &dyn Solver<f32>| {
            let filled = solver.solve(&observed).unwrap().into_sequence();
            rms_where(&truth, &filled, |frame, point| filled.point(frame, point)[0].is_finite())
        };
        assert_below!(located(&LocalRank::default()), 0.6 * located(&Linear));
    }
}

#[test]
fn a_cut_to_another_scene_is_solved_as_two() {
    let scenes = [body(FRAMES, POINTS, 1), synthetic::cloth(FRAMES, POINTS, 2).unwrap().sequence];
    let value = |frame: usize, point, axis: usize| {
        scenes[frame / FRAMES].point(frame % FRAMES, point)[axis]
    };
    let truth = Sequence::from_fn(Shape::new(2 * FRAMES, POINTS, 3), value).unwrap();
    let observed = uniform(&truth, 0.4);
    assert_below!(
        rms_where(&truth, &fill(&observed), |frame, point| frame < FRAMES
            && !observed.is_seen(frame, point)),
        1.3 * usual()
    );
}

#[test]
fn one_frame_has_nothing_to_fill_from() {
    let observed = without(&Observations::new(body(1, 100, 1)).unwrap(), |_, point| point == 9);
    assert_eq!(LocalRank::default().solve(&observed).unwrap().report().unfillable_points, [9]);
}

#[test]
fn a_cloud_of_about_one_patch_beats_interpolation_through_long_gaps() {
    for points in [19, 20, 25] {
        let truth = rearranged(&body(200, POINTS, 1), 200, points, |frame, point| (frame, point));
        let observed = Damage::gaps(0.8, 10..=30).apply(&truth, 2).unwrap();
        let solution = LocalRank::default().solve(&observed).unwrap();
        assert_eq!(solution.report().method, "local-rank");
        assert_below!(
            error_of(&solution, &truth, &observed),
            0.3 * error(&Spline, &truth, &observed)
        );
    }
}

#[test]
fn a_still_scene_is_recovered() {
    let truth = rearranged(&body(1, POINTS, 1), 20, POINTS, |_, point| (0, point));
    assert_below!(error(&LocalRank::default(), &truth, &uniform(&truth, 0.6)), 1e-5);
}

use pointfill::metrics::{Comparison, distances};
use pointfill::solvers::PointState;
use pointfill::synthetic::{Damage, markers, particles};
use pointfill::{Result, Sequence, Shape};

use crate::{against_spline, assert_below, fill, hide};

/// Points fixed to a body that tumbles and travels.
fn rigid(dims: usize, rest: &[[f64; 3]]) -> Result<Sequence<f64>> {
    let path = particles::<f64>(400, 2, 3)?;
    Sequence::from_fn(Shape::new(400, rest.len(), dims), |frame, point, axis| {
        let mut position = rest[point];
        for (plane, angle) in path.point(frame, 0).iter().enumerate().take(dims * (dims - 1) / 2) {
            let ((sin, cos), next) = ((3.0 * angle).sin_cos(), (plane + 1) % 3);
            let (u, v) = (position[plane], position[next]);
            (position[plane], position[next]) = (cos * u - sin * v, sin * u + cos * v);
        }
        position[axis] + path.point(frame, 1)[axis]
    })
}

#[test]
fn a_rigid_body_is_recovered_in_any_dimension_even_if_flat_collinear_or_doubled() -> Result<()> {
    let solid =
        [[0.3, 0.1, 0.2], [0.0, 0.0, 0.0], [1.0, 0.0, 0.1], [0.1, 0.8, 0.0], [0.5, 0.2, 0.7]];
    let flat = solid.map(|[x, y, _]| [x, y, 0.0]);
    let line = solid.map(|[x, ..]| [x, 2.0 * x, -x]);
    let doubled = [solid[0], solid[0], solid[1], solid[1], solid[2]];
    for rest in [solid, flat, line, doubled] {
        for dims in 1..=3 {
            let truth = rigid(dims, &rest)?;
            let observed = hide(&truth, |frame, point| point == 0 && (150..270).contains(&frame));
            assert_below!(
                Comparison::new(&truth, fill(&observed).sequence())?.max_distance(),
                1e-6
            );
        }
    }
    Ok(())
}

#[test]
fn overlapping_gaps_with_no_complete_frame_beat_the_spline() -> Result<()> {
    let truth = markers(900, 40, 1)?;
    let observed = Damage::gaps(0.7, 20..=100).apply(&truth, 1)?;
    assert!(observed.seen().chunks(40).all(|frame| frame.contains(&false)));
    assert_below!(against_spline(&truth, &observed), 0.25);
    Ok(())
}

#[test]
fn gaps_at_both_ends_follow_the_body_and_are_marked() -> Result<()> {
    let truth = markers(900, 40, 2)?;
    let observed = hide(&truth, |frame, point| point % 8 == 3 && !(80..820).contains(&frame));
    assert_below!(against_spline(&truth, &observed), 0.1);
    assert_eq!(fill(&observed).states()[3], PointState::Extrapolated);
    Ok(())
}

#[test]
fn empty_frames_are_bridged_even_inside_a_gap() -> Result<()> {
    let truth = markers(900, 40, 3)?;
    let blackout = |frame: usize| (50..56).contains(&(frame % 100));
    assert_below!(against_spline(&truth, &hide(&truth, |frame, _| blackout(frame))), 1.1);
    let both =
        hide(&truth, |frame, point| blackout(frame) || (point == 7 && (330..560).contains(&frame)));
    assert_below!(against_spline(&truth, &both), 0.2);
    Ok(())
}

#[test]
fn short_gaps_and_poor_donors_are_no_worse_than_the_spline() -> Result<()> {
    let few = [1, 2, 4, 5].map(|points| markers(900, points, 4));
    for truth in few.into_iter().chain([markers(300, 40, 4), particles(600, 20, 4)]) {
        let truth = truth?;
        let patterns =
            [0.99, 0.5, 0.05].map(Damage::uniform).into_iter().chain([Damage::gaps(0.8, 5..=40)]);
        for damage in patterns {
            for noise in [0.0, 1e-3] {
                let ratio = against_spline(&truth, &damage.clone().noise(noise).apply(&truth, 5)?);
                assert!(ratio < 1.15, "{ratio} for {}, {damage:?}, noise {noise}", truth.shape());
            }
        }
    }
    Ok(())
}

#[test]
fn shuffled_frames_are_filled_from_the_pose_alone() -> Result<()> {
    let ordered = markers::<f64>(401, 40, 5)?;
    let truth = Sequence::from_fn(ordered.shape(), |frame, point, axis| {
        ordered.point(frame * frame * frame % 401, point)[axis]
    })?;
    assert_below!(against_spline(&truth, &Damage::uniform(0.95).apply(&truth, 1)?), 0.1);
    Ok(())
}

#[test]
fn hundreds_of_markers_find_their_donors() -> Result<()> {
    let truth = markers(300, 400, 6)?;
    assert_below!(against_spline(&truth, &Damage::gaps(0.95, 40..=80).apply(&truth, 1)?), 0.1);
    Ok(())
}

#[test]
fn filled_runs_join_the_track_without_a_jump() -> Result<()> {
    let truth = markers(900, 40, 7)?;
    let observed = Damage::gaps(0.9, 60..=120).apply(&truth, 1)?;
    let errors = distances(&truth, fill(&observed).sequence())?;
    for gap in observed.gaps().filter(|gap| gap.frames.start > 0 && gap.frames.end < 900) {
        for frame in [gap.frames.start, gap.frames.end - 1] {
            // Markers travel about 5 mm from frame to frame.
            assert_below!(errors[frame * 40 + gap.point], 1e-3);
        }
    }
    Ok(())
}

#[test]
fn radii_and_the_expected_error_match_the_true_errors() -> Result<()> {
    let truth = markers(900, 40, 8)?;
    for damage in [Damage::gaps(0.9, 100..=200), Damage::gaps(0.7, 20..=100), Damage::uniform(0.3)]
    {
        let observed = damage.noise(5e-4).apply(&truth, 1)?;
        let solution = fill(&observed);
        let (errors, radii) =
            (distances(&truth, solution.sequence())?, solution.uncertainty().unwrap());
        let inside = errors.iter().zip(radii).filter(|(error, radius)| error < radius).count();
        let share = inside as f64 / solution.report().filled as f64;
        let error = Comparison::of_filled(&truth, solution.sequence(), &observed)?.rms_distance();
        let ratio = solution.report().expected_error.unwrap() / error;
        assert!((0.8..0.98).contains(&share) && (0.5..2.0).contains(&ratio), "{share}, {ratio}");
    }
    Ok(())
}

use pointfill::metrics::Comparison;
use pointfill::solvers::{MarkerGp, PointState};
use pointfill::synthetic::{Damage, markers};
use pointfill::{Result, Sequence, Shape, Solver};

use crate::{fill, hide};

#[test]
fn degenerate_clouds_give_finite_results_and_keep_their_observations() -> Result<()> {
    for (frames, points) in [(1, 1), (1, 5), (2, 2), (3, 9), (30, 1), (30, 7), (4, 150)] {
        // The points span nothing, a line, a plane or the whole space.
        for (dims, span) in [(1, 0), (1, 1), (2, 1), (2, 2), (3, 0), (3, 1), (3, 2), (3, 3)] {
            for (scale, offset) in [(1.0, 0.0), (1.0, 1e6), (1e-20, 0.0), (1e20, 0.0)] {
                let truth =
                    Sequence::from_fn(Shape::new(frames, points, dims), |frame, point, axis| {
                        let wave = (0.2 * frame as f32 + (point * (axis + 1)) as f32).sin();
                        offset + if axis < span { scale * wave } else { 0.0 }
                    })?;
                for known in [0.05, 0.6, 1.0] {
                    let observed = Damage::uniform(known).apply(&truth, 1)?;
                    let solution = MarkerGp::default().solve(&observed)?;
                    assert_eq!(solution.report().unfilled, 0);
                    assert_eq!(
                        Comparison::new(observed.sequence(), solution.sequence())?.max_distance(),
                        0.0
                    );
                    let error = Comparison::new(&truth, solution.sequence())?.max_distance();
                    assert!(
                        error <= 8.0 * f64::from(scale) * span as f64,
                        "{error} for {}",
                        truth.shape()
                    );
                    assert!(
                        solution.uncertainty().unwrap().iter().all(|radius| radius.is_finite())
                    );
                    assert_eq!(
                        solution.report().expected_error.is_some_and(f64::is_finite),
                        !observed.is_complete()
                    );
                }
            }
        }
    }
    Ok(())
}

#[test]
fn a_marker_never_seen_stays_missing_and_one_seen_once_is_doubted() -> Result<()> {
    let truth = markers(300, 20, 1)?;
    let solution = fill(&hide(&truth, |frame, point| point == 4 || (point == 9 && frame != 10)));
    assert_eq!(solution.report().unfillable_points, [4]);
    assert_eq!(solution.states()[4], PointState::Unfillable);
    let error = Comparison::new(&truth, solution.sequence())?.per_point()[9].unwrap();
    assert!(solution.uncertainty().unwrap()[200 * 20 + 9] > error);
    Ok(())
}

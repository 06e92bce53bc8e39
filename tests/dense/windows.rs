//! Filling a stored recording a window at a time.

use pointfill::solvers::*;
use pointfill::{Error, Observations, Sequence, Shape, synthetic};

use crate::support::*;

/// The positions and the states.
fn windowed(
    solver: &dyn Solver<f32>,
    observed: &Observations<f32>,
    frames: usize,
    run: Run<'_, f32>,
) -> (Sequence<f32>, Vec<PointState>) {
    let (shape, mut values, mut states) = (observed.shape(), Vec::new(), Vec::new());
    let read = |range: std::ops::Range<usize>| {
        assert!(range.len() <= frames);
        Ok::<_, Error>(rearranged(
            observed.sequence(),
            range.len(),
            shape.points,
            |frame, point| (range.start + frame, point),
        ))
    };
    let deliver = |batch: Solution<f32>| {
        values.extend(batch.sequence().values());
        states.extend(batch.states());
        Ok(())
    };
    Windows::new(frames).fill(shape, solver, run, read, deliver).unwrap();
    (Sequence::new(values, shape).unwrap(), states)
}

#[test]
fn they_fill_what_a_whole_solve_fills_and_nearly_as_well() {
    let truth = synthetic::markers::<f32>(1500, 40, 1).unwrap();
    let is_lost = |frame: usize, point: usize| {
        point == 20 || (point == 3 && frame < 900) || (point == 9 && (300..1100).contains(&frame))
    };
    let observed = without(&Observations::new(truth.clone()).unwrap(), is_lost);
    let whole = pointfill::fill(&observed).unwrap();
    let (filled, states) = windowed(&Auto::default(), &observed, 300, Run::default());
    assert_eq!(states, whole.states());
    let [ours, theirs] = [&filled, whole.sequence()]
        .map(|it| rms_where(&truth, it, |frame, point| point != 20 && is_lost(frame, point)));
    assert_below!(ours, 6.0 * theirs);
}

#[test]
fn long_gaps_that_outnumber_the_context_get_straight_lines() {
    // Each point is observed in two frames of its own, and moves steadily.
    let truth =
        Sequence::from_fn(Shape::new(200, 40, 1), |frame, point, _| (frame + 3 * point) as f32)
            .unwrap();
    let observed = without(&Observations::new(truth.clone()).unwrap(), |frame, point| {
        frame != point && frame != 199 - point
    });
    let (filled, states) = windowed(&Linear, &observed, 16, Run::default());
    assert_eq!(states, Linear.solve(&observed).unwrap().states());
    let exact = (0..40).filter(|&point| distance(&truth, &filled, 100, point) < 1e-3);
    assert!(exact.count() >= 36);
}

#[test]
fn gaps_are_measured_across_windows() {
    let observed = without(&Observations::new(body(120, 40, 1)).unwrap(), |frame, point| {
        (frame + 3 * point) % 53 < point
    });
    let run = Run::default().max_gap(6);
    let (filled, states) = windowed(&Linear, &observed, 20, run.clone());
    let whole = Linear.solve_with(&observed, run).unwrap();
    assert_eq!(states, whole.states());
    assert_below!(
        rms_where(&filled, whole.sequence(), |frame, point| !states[frame * 40 + point]
            .is_missing()),
        1e-6
    );
}

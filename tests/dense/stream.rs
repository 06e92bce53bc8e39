//! Filling frames as they arrive.

use pointfill::solvers::{Linear, LocalRank, PointState, Stream};
use pointfill::{Error, Observations, Run, Sequence, Shape, Solver};

use crate::support::*;

/// The whole result, and the frames at which batches after the first began.
fn streamed(
    mut stream: Stream<'_, f32>,
    observed: &Sequence<f32>,
    delay: usize,
) -> (Sequence<f32>, Vec<usize>) {
    let (shape, mut values, mut seams) = (observed.shape(), Vec::new(), Vec::new());
    stream = stream.delay(delay);
    for frame in 0..shape.frames {
        if let Some(batch) = stream.push(observed.frame(frame)).unwrap() {
            values.extend(batch.sequence().values());
            seams.push(values.len() / observed.frame(0).len());
        }
        assert!(
            seams.last().unwrap_or(&0) + delay > frame,
            "frame {frame} leaves one waiting too long"
        );
    }
    stream.finish().unwrap().iter().for_each(|batch| values.extend(batch.sequence().values()));
    (Sequence::new(values, shape).unwrap(), seams)
}

#[test]
fn it_comes_close_to_one_solve_and_has_no_seams() {
    let truth = body(140, 800, 1);
    let observed = uniform(&truth, 0.4);
    let (filled, seams) = streamed(Stream::new(800, 3), observed.sequence(), 30);
    let whole = LocalRank::default().solve(&observed).unwrap().into_sequence();
    assert_below!(
        rms_where(&truth, &filled, |_, _| true),
        2.5 * rms_where(&truth, &whole, |_, _| true)
    );
    let near = |reach: usize| {
        rms_where(&truth, &filled, |frame, _| {
            seams.iter().any(|&seam| (seam - reach..seam + reach).contains(&frame))
        })
    };
    assert_below!(near(1), 1.5 * near(8));
    assert_eq!(rms_where(&truth, &filled, |frame, point| observed.is_seen(frame, point)), 0.0);
}

#[test]
fn a_point_stays_located_through_an_occlusion_longer_than_a_window() {
    let truth = body(160, 500, 1);
    let hidden = |frame: usize, point: usize| frame >= 30 && point % 50 == 7;
    let observed = without(&uniform(&truth, 0.6), hidden);
    let (filled, _) = streamed(Stream::new(500, 3).context(25), observed.sequence(), 20);
    assert_below!(rms_where(&truth, &filled, hidden), 0.02);
}

#[test]
fn gaps_are_measured_across_windows() {
    let truth = body(90, 20, 1);
    // Point p loses p frames, at times that straddle the batches in every way.
    let observed = without(&Observations::new(truth).unwrap(), |frame, point| {
        (frame + 3 * point) % 29 < point
    });
    let run = Run::default().max_gap(6);
    let (filled, _) = streamed(
        Stream::new(20, 3).solver(Linear).run(run.clone()).context(12),
        observed.sequence(),
        10,
    );
    let whole = Linear.solve_with(&observed, run).unwrap().into_sequence();
    for (a, b) in filled.values().iter().zip(whole.values()) {
        assert!((a - b).abs() < 1e-5 || (a.is_nan() && b.is_nan()), "{a} against {b}");
    }
}

#[test]
fn it_survives_empty_and_bad_frames() {
    let mut stream = Stream::<f32>::new(2, 1).delay(0).solver(Linear);
    let empty = stream.push(&[f32::NAN; 2]).unwrap().unwrap();
    assert_eq!((empty.states(), empty.report().unfilled), (&[PointState::Unfillable; 2][..], 2));
    assert!(matches!(stream.push(&[1.0]), Err(Error::SizeMismatch { .. })));
    assert_eq!(
        stream.push(&[1.0, f32::INFINITY]).unwrap_err(),
        Error::Infinite { frame: 1, point: 1 }
    );
    assert_eq!(stream.push(&[1.0, 2.0]).unwrap().unwrap().sequence().values(), [1.0, 2.0]);
    assert_eq!(stream.push(&[f32::NAN, 3.0]).unwrap().unwrap().sequence().values(), [1.0, 3.0]);
    assert!(stream.finish().unwrap().is_none());
}

#[test]
fn radii_own_up_to_a_blackout() {
    let truth = body(100, 300, 1);
    let observed = without(&uniform(&truth, 0.7), |frame, _| frame >= 40);
    let mut stream = Stream::new(300, 3).delay(10).context(20);
    (0..100).for_each(|frame| drop(stream.push(observed.sequence().frame(frame)).unwrap()));
    let last = stream.finish().unwrap().unwrap();
    let frames = last.sequence().shape().frames;
    let truth = rearranged(&truth, frames, 300, |frame, point| (100 - frames + frame, point));
    assert_below!(
        0.5 * rms_where(&truth, last.sequence(), |_, _| true),
        last.report().expected_error.unwrap()
    );
}

#[test]
fn its_error_is_not_measured_on_its_own_earlier_fills() {
    // Point 0 vanishes. Lines hold it in place, and would bring such a track back without any error.
    let truth = Sequence::from_fn(Shape::new(200, 2, 1), |frame, _, _| (frame % 2) as f32).unwrap();
    let observed = without(&Observations::new(truth).unwrap(), |frame, point| {
        frame > if point == 0 { 5 } else { 150 }
    });
    let mut stream = Stream::new(2, 1)
        .solver(Linear)
        .run(Run::default().uncertainty(true))
        .delay(10)
        .context(20);
    let batches = Vec::from_iter(
        (0..200).filter_map(|frame| stream.push(observed.sequence().frame(frame)).unwrap()),
    );
    let errors = Vec::from_iter(
        batches.iter().flat_map(|batch| &batch.report().candidates).map(|candidate| candidate.1),
    );
    assert!(errors.len() > 10 && errors.iter().all(|&error| error > 0.5), "{errors:?}");
    assert!(batches.last().unwrap().report().candidates.is_empty());
}

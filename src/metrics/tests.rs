use approx::assert_relative_eq;

use super::*;
use crate::graph::{Graph, Laplacian};
use crate::{Observations, Shape};

/// Two frames of two points, each 1 from its centroid; the last point is 5 off in the result.
fn pair(scale: f32) -> [Sequence<f32>; 2] {
    [[0.0, 0.0, 2.0, 0.0, 0.0, 1.0, 0.0, 3.0], [0.0, 0.0, 2.0, 0.0, 0.0, 1.0, 3.0, 7.0]].map(
        |values| Sequence::new(values.map(|x| x * scale).to_vec(), Shape::new(2, 2, 2)).unwrap(),
    )
}

#[test]
fn scores_match_hand_calculation_at_any_scale() -> Result<()> {
    for scale in [1.0, 1e-20, 1e20] {
        let [truth, result] = pair(scale);
        assert_relative_eq!(kg_error(&truth, &result)?, 250.0, max_relative = 1e-6);
        assert_relative_eq!(nmse(&truth, &result)?, 5.0 / 14f64.sqrt(), max_relative = 1e-6);
        let visual = nmsve(&truth, &result, &Graph::chain(2)?)?;
        assert_relative_eq!(visual, (25.0 + 50.0) / 8.0, max_relative = 1e-6);
    }
    let [truth, result] = pair(1.0);
    assert_eq!(distances(&truth, &result)?, [0.0, 0.0, 0.0, 5.0]);
    let all = Comparison::new(&truth, &result)?;
    assert_eq!([all.mean_distance(), all.rms_distance(), all.max_distance()], [1.25, 2.5, 5.0]);
    Ok(())
}

#[test]
fn errors_land_on_their_frame_and_point() -> Result<()> {
    let shape = Shape::new(100, 4, 1);
    let truth = Sequence::from_fn(shape, |_, point, _| point as f64)?;
    let mut result = truth.clone();
    result.point_mut(70, 1)[0] += 20.0;
    let comparison = Comparison::new(&truth, &result)?;
    assert_eq!(comparison.per_point(), [0.0, 2.0, 0.0, 0.0].map(Some));
    assert_eq!(comparison.per_frame()[69..72], [0.0, 10.0, 0.0].map(Some));
    Ok(())
}

#[test]
fn missing_points_are_refused_or_counted() -> Result<()> {
    let [truth, mut result] = pair(1.0);
    result.point_mut(0, 1)[1] = f32::NAN;
    let refusal = Error::Incomplete { what: RESULT, frame: 0, point: 1 };
    assert_eq!(kg_error(&truth, &result), Err(refusal));
    let observed = Observations::with_mask(truth.clone(), &[true, false, true, false])?;
    let filled = Comparison::of_filled(&truth, &result, &observed)?;
    assert_eq!((filled.compared(), filled.missing(), filled.mean_distance()), (1, 1, 5.0));
    assert_eq!(filled.per_frame(), [None, Some(5.0)]);
    Ok(())
}

#[test]
fn undefined_scores_are_errors() -> Result<()> {
    let dot = Sequence::from_fn(Shape::new(2, 7, 3), |_, _, _| 0.1)?;
    assert!(matches!(kg_error(&dot, &dot), Err(Error::Undefined { .. })));
    let empty = Sequence::from_fn(dot.shape(), |_, _, _| f64::NAN)?;
    assert!(matches!(Comparison::new(&dot, &empty), Err(Error::Undefined { .. })));
    assert!(matches!(nmse(&dot, &dot.window(0..1)), Err(Error::ShapeMismatch { .. })));
    Ok(())
}

#[test]
fn laplacian_error_counts_a_lost_edge() -> Result<()> {
    let chain = Graph::chain(3)?.laplacian(Laplacian::Combinatorial);
    let broken = Graph::from_edges(3, [(0, 1)])?.laplacian(Laplacian::Combinatorial);
    assert_eq!(laplacian_nmse(&chain, &broken)?, 0.4);
    assert_eq!(laplacian_nmse(&chain, &broken.to_csc())?, 0.4);
    Ok(())
}

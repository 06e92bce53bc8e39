//! Interpolation in time, across processes, of whatever a solve could not place.

use std::ops::Range;

use crate::pipeline::complete;
use crate::solvers::papers::admm::exchange::Exchange;
use crate::{Scalar, Sequence, Shape};

/// Puts straight lines through the NaN points in the frames `own` of `estimate`.
pub(super) fn across_ranks<T: Scalar>(
    estimate: &mut Sequence<T>,
    own: Range<usize>,
    exchange: &impl Exchange,
) {
    let has_holes =
        own.clone().any(|frame| estimate.frame(frame).iter().any(|value| value.is_nan()));
    if exchange.max(has_holes.into()) > 0.0 {
        pin_ends(estimate, &own, exchange);
        complete::in_time(estimate, own);
    }
}

/// Fills the first and the last frame from the nearest positions that other processes hold, so
/// that interpolating within each process gives the same lines as interpolating across them.
fn pin_ends<T: Scalar>(estimate: &mut Sequence<T>, own: &Range<usize>, exchange: &impl Exchange) {
    let Shape { points, dims, .. } = estimate.shape();
    // A record is a point's distance in frames from one end of `own`, then its position there.
    let inward = |end: usize, distance: usize| [own.start + distance, own.end - 1 - distance][end];
    let nearest = |end: usize, point: usize| {
        let distance = (0..own.len())
            .find(|&distance| !estimate.point(inward(end, distance), point)[0].is_nan());
        let mut record = [f64::NAN; 4];
        if let Some(distance) = distance {
            record[0] = distance as f64;
            let position = estimate.point(inward(end, distance), point);
            record[1..].iter_mut().zip(position).for_each(|(slot, value)| *slot = value.as_f64());
        }
        record
    };
    let mut inside = [0, 1].map(|end| Vec::from_iter((0..points).map(|point| nearest(end, point))));
    // Each round passes records on through one more process that has none.
    let outside = loop {
        let outside = exchange.swap([inside[0].as_flattened(), inside[1].as_flattened()]);
        let mut passed_on = false;
        for (records, beyond) in inside.iter_mut().zip(outside.iter().rev()) {
            for (record, beyond) in records.iter_mut().zip(beyond.as_chunks::<4>().0) {
                if record[0].is_nan() && !beyond[0].is_nan() {
                    (*record, passed_on) = (*beyond, true);
                    record[0] += own.len() as f64;
                }
            }
        }
        if exchange.max(f64::from(passed_on)) == 0.0 {
            break outside;
        }
    };
    for end in [0, 1] {
        for (point, (near, far)) in
            inside[end].iter().zip(outside[end].as_chunks::<4>().0).enumerate()
        {
            let position = estimate.point_mut(inward(end, 0), point);
            if position[0].is_nan() && !far[0].is_nan() {
                let share = near[0] / (near[0] + far[0] + 1.0);
                for axis in 0..dims {
                    let (near, far) = (near[axis + 1], far[axis + 1]);
                    position[axis] =
                        T::of(if near.is_nan() { far } else { near + share * (far - near) });
                }
            }
        }
    }
}

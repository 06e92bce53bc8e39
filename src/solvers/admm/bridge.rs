//! Interpolation in time of whatever a solve could not place: empty frames, and points that are
//! out of sight for a whole cluster.

use std::ops::Range;

use rayon::prelude::*;

use super::exchange::{Alone, Exchange};
use crate::solvers::interpolation::{fill_linear, fill_spline};
use crate::solvers::tracks::{Tracks, Units};
use crate::{Observations, Scalar, Sequence, Shape};

/// A frame with less than this share of the usual sightings would collapse towards them.
const THIN_FRAME: f64 = 0.05;

/// Fills the NaN points in the frames `own` of `estimate` from `given` or, failing that, from the
/// frames around them: by a spline if `smooth`, and else linearly, also between processes.
pub(crate) fn bridge<T: Scalar>(
    estimate: &mut Sequence<T>,
    given: &Sequence<T>,
    own: Range<usize>,
    smooth: bool,
    exchange: &impl Exchange,
) {
    let holed = holed_points(estimate, own.clone());
    if exchange.max(holed.len() as f64) == 0.0 {
        return;
    }
    for_holes(estimate, &own, &holed, |frame, _, point, hole| {
        hole.copy_from_slice(given.point(frame, point))
    });
    pin_ends(estimate, &own, exchange);
    if holed.is_empty() {
        return;
    }
    let mut tracks = Tracks::gather(estimate, own.clone(), &holed, Units::IDENTITY);
    tracks.edit_each(if smooth { fill_spline } else { fill_linear });
    let placed: Vec<bool> =
        (0..holed.len()).map(|column| tracks.seen(column).contains(&true)).collect();
    for_holes(estimate, &own, &holed, |frame, column, _, hole| {
        if placed[column] {
            hole.copy_from_slice(
                &tracks.values.column(column)[(frame - own.start) * hole.len()..][..hole.len()],
            );
        }
    });
}

/// [`bridge`] for a whole sequence, after discarding the estimate of frames that are too empty.
pub(crate) fn bridge_alone<T: Scalar>(estimate: &mut Sequence<T>, observed: &Observations<T>) {
    let Shape { frames, points, dims } = observed.shape();
    let kept = informative_frames(observed, 0..frames, false);
    for (frame, cloud) in estimate.values_mut().chunks_mut(points * dims).enumerate() {
        if kept.binary_search(&frame).is_err() {
            cloud.fill(T::nan());
        }
    }
    bridge(estimate, observed.sequence(), 0..frames, true, &Alone);
}

/// The frames of `span` with enough sightings to be solved for. With `any`, one is enough.
pub(super) fn informative_frames<T: Scalar>(
    observed: &Observations<T>,
    span: Range<usize>,
    any: bool,
) -> Vec<usize> {
    let Shape { points, dims, .. } = observed.shape();
    let masks = observed.seen()[span.start * points..span.end * points].chunks_exact(points);
    let counts =
        Vec::from_iter(masks.map(|mask| mask.iter().map(|&seen| usize::from(seen)).sum::<usize>()));
    let usual = counts.iter().sum::<usize>() as f64 / counts.len() as f64;
    // The rows of a plain matrix need not be in any order, so interpolation is the last resort.
    let fewest = if any || dims == 1 { 1.0 } else { (THIN_FRAME * usual).max(1.0) };
    span.zip(counts).filter(|&(_, count)| count as f64 >= fewest).map(|(frame, _)| frame).collect()
}

fn holed_points<T: Scalar>(estimate: &Sequence<T>, own: Range<usize>) -> Vec<u32> {
    let Shape { points, dims, .. } = estimate.shape();
    let mut holed = vec![false; points * dims];
    for frame in own {
        holed
            .iter_mut()
            .zip(estimate.frame(frame))
            .for_each(|(holed, value)| *holed |= value.is_nan());
    }
    (0..points as u32).filter(|&point| holed[point as usize * dims]).collect()
}

/// Calls `fill(frame, place in holed, point, position)` for each NaN position.
fn for_holes<T: Scalar>(
    estimate: &mut Sequence<T>,
    own: &Range<usize>,
    holed: &[u32],
    fill: impl Fn(usize, usize, usize, &mut [T]) + Sync,
) {
    let Shape { points, dims, .. } = estimate.shape();
    let clouds = estimate.values_mut()[own.start * points * dims..].par_chunks_mut(points * dims);
    clouds.zip(own.clone()).for_each(|(cloud, frame)| {
        for (place, &point) in holed.iter().enumerate() {
            let position = &mut cloud[point as usize * dims..][..dims];
            if position[0].is_nan() {
                fill(frame, place, point as usize, position);
            }
        }
    });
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

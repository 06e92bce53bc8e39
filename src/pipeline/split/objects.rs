//! Objects that stand so far apart that they are best solved alone.

use faer::Mat;
use rayon::prelude::*;

use crate::Scalar;
use crate::linalg::dense::{gram, symmetric_eigen};
use crate::linalg::statistics::sort_by_number;
use crate::pipeline::tuning::OBJECT_POINTS;
use crate::tracks::Tracks;

/// The columns of each object, if there are several. Along the scene's longest axis, the space
/// between two objects is wider than all that either of them sweeps.
pub(super) fn find<T: Scalar>(tracks: &Tracks<T>) -> Option<Vec<Vec<u32>>> {
    let (points, dims) = (tracks.shape.points, tracks.shape.dims);
    // The values of a plain matrix are no places, and a point without observations has none.
    if dims == 1
        || points < 2 * OBJECT_POINTS
        || (0..points).any(|column| tracks.observed_frames(column).next().is_none())
    {
        return None;
    }
    let mut cloud = Mat::from_fn(dims, points, |axis, column| tracks.at(column, 0)[axis].as_f64());
    for row in cloud.row_iter_mut() {
        let mean = row.sum() / points as f64;
        row.iter_mut().for_each(|value| *value -= mean);
    }
    let axis = symmetric_eigen(gram(cloud.as_ref()).as_ref()).ok()?.1;
    let swept = |column: usize, frames: usize| {
        let along = |position: &[T]| {
            position
                .iter()
                .zip(axis.col_as_slice(0))
                .map(|(value, axis)| value.as_f64() * axis)
                .sum::<f64>()
        };
        let places = tracks.track(column).chunks(dims).take(frames).map(along);
        (
            places.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], place| {
                [low.min(place), high.max(place)]
            }),
            column as u32,
        )
    };
    let grouped = |frames: usize| {
        group((0..points).into_par_iter().map(|column| swept(column, frames)).collect())
    };
    // One frame is enough to rule most scenes out.
    grouped(1).and_then(|_| grouped(tracks.shape.frames))
}

/// Groups columns by the intervals that they sweep. `None` if there is only one group.
fn group(mut intervals: Vec<([f64; 2], u32)>) -> Option<Vec<Vec<u32>>> {
    sort_by_number(&mut intervals, |it| it.0[0]);
    // Each group's interval, and the place of its first member.
    let mut groups: Vec<([f64; 2], usize)> = Vec::new();
    for (place, &(mut interval, _)) in intervals.iter().enumerate() {
        let mut first = place;
        let is_close = |[low, high]: [f64; 2], next: [f64; 2]| {
            next[0] - high <= (high - low).max(next[1] - next[0])
        };
        while let Some(([low, high], start)) = groups
            .pop_if(|(last, start)| is_close(*last, interval) || first - *start < OBJECT_POINTS)
        {
            (interval, first) = ([low, high.max(interval[1])], start);
        }
        groups.push((interval, first));
    }
    groups.pop_if(|(_, start)| intervals.len() - *start < OBJECT_POINTS);
    let ends = groups.iter().skip(1).map(|&(_, start)| start).chain([intervals.len()]);
    let columns = |(&(_, start), end): (&([f64; 2], usize), usize)| {
        let mut columns = Vec::from_iter(intervals[start..end].iter().map(|&(_, column)| column));
        columns.sort_unstable();
        columns
    };
    (groups.len() > 1).then(|| groups.iter().zip(ends).map(columns).collect())
}

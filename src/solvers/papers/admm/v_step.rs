//! dCoPC's V-step, from Algorithm 2: the last frame of a cluster and the first of the next are drawn to their mean.

use std::ops::Range;

use rayon::prelude::*;

use super::block::Block;
use super::exchange::Exchange;
use crate::Scalar;
use crate::shape::with_dims;

/// The first and the last frame of a block.
const ENDS: [usize; 2] = [0, 1];

/// Sets the ties of `blocks`, which lie within `own` among frames of `width` values.
pub(super) fn update_v<T: Scalar>(
    blocks: &mut [Block<T>],
    own: &Range<usize>,
    width: usize,
    exchange: &impl Exchange,
) {
    let nothing = vec![T::nan(); width];
    let clouds: Vec<[Vec<T>; 2]> = blocks
        .par_iter()
        .map(|block| ENDS.map(|end| block.end_cloud(end, nothing.clone())))
        .collect();
    // A cluster in which nothing was seen has no block.
    let spans: Vec<_> = blocks.iter().map(|block| block.span.clone()).collect();
    let first =
        spans.first().filter(|span| span.start == own.start).map_or(&nothing, |_| &clouds[0][0]);
    let last = spans
        .last()
        .filter(|span| span.end == own.end)
        .map_or(&nothing, |_| &clouds[spans.len() - 1][1]);
    let [before, after] = exchange.swap([first, last]);
    blocks.par_iter_mut().enumerate().for_each(|(place, block)| {
        let span = &spans[place];
        let previous = match place.checked_sub(1) {
            Some(previous) if spans[previous].end == span.start => &clouds[previous][1],
            _ if span.start == own.start => &before,
            _ => &nothing,
        };
        let next = match spans.get(place + 1) {
            Some(next) if next.start == span.end => &clouds[place + 1][0],
            _ if span.end == own.end => &after,
            _ => &nothing,
        };
        block.ties =
            ENDS.map(|end| block.mean_by_column(&clouds[place][end], [previous, next][end]));
    });
}

impl<T: Scalar> Block<T> {
    /// Writes the points that the block has in one end frame of its cluster to `cloud`.
    fn end_cloud(&self, end: usize, mut cloud: Vec<T>) -> Vec<T> {
        let row = [0, self.frames.len() - 1][end];
        if self.frames[row] == [self.span.start, self.span.end - 1][end] {
            with_dims!(self.known.shape.dims, D => {
                let cloud = cloud.as_chunks_mut::<D>().0;
                for (track, &point) in self.estimate.values().chunks(self.estimate.stride()).zip(&self.columns) {
                    cloud[point as usize] = track.as_chunks::<D>().0[row];
                }
            });
        }
        cloud
    }

    fn mean_by_column(&self, a: &[T], b: &[T]) -> Vec<T> {
        with_dims!(self.known.shape.dims, D => {
            let [a, b] = [a, b].map(|cloud| cloud.as_chunks::<D>().0);
            let mean = |&point: &u32| -> [T; D] {
                let (a, b) = (a[point as usize], b[point as usize]);
                std::array::from_fn(|axis| (a[axis] + b[axis]) * T::of(0.5))
            };
            Vec::from_iter(self.columns.iter().map(mean)).into_flattened()
        })
    }
}

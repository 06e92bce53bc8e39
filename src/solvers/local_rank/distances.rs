//! How far apart neighbours are in the norm of T. Groups overlap, so each pair is measured once, and
//! the groups' Gram matrices follow from the distances.

use rayon::prelude::*;

use super::layout::QUAD;
use super::pattern::Pattern;
use crate::Scalar;
use crate::linalg::lanes::Lanes;
use crate::linalg::panel::Panel;
use crate::linalg::simd::{AHEAD, Isa, LANES, vectorised_for};
use crate::tracks::Tracks;

/// Values of a trajectory handled at a time, so that a quad's neighbours stay in cache.
const STRETCH: usize = 18 * LANES;
/// Values of all trajectories handled at a time, at least.
const LEAST_WORK: usize = 1 << 17;

/// Writes (xᵢ − xⱼ)·T·(xᵢ − xⱼ)ᵀ to the `entries` of `pattern`, from each quad's own columns on.
pub(super) fn measure<T: Scalar>(
    tracks: &Tracks<T>,
    correlation: f64,
    pattern: &Pattern,
    entries: &mut [[T; QUAD]],
    work: &mut Panel<T>,
) {
    let (layout, rows) = (&pattern.layout, tracks.values.rows());
    let stretches = rows.div_ceil(STRETCH.max(LEAST_WORK / layout.len()));
    let stretch = rows.div_ceil(stretches).next_multiple_of(LANES);
    for start in (0..rows).step_by(stretch) {
        work.reshape(stretch.min(rows - start), layout.len());
        work.par_columns_mut().enumerate().for_each(|(slot, out)| {
            let next = layout.point(slot + AHEAD);
            next.inspect(|&next| tracks.values.prefetch(next, start..start + out.len()));
            match layout.point(slot) {
                Some(point) => whiten(tracks, point, start, T::of(correlation), out),
                None => out.fill(T::zero()),
            }
        });
        pattern.par_quads_mut(entries).for_each(|(quad, entries)| {
            let own = pattern.rank(quad, QUAD * quad);
            let (columns, entries) = (&pattern.columns(quad)[own..], &mut entries[own..]);
            if start == 0 {
                entries.fill([T::zero(); QUAD]);
            }
            vectorised_for(
                #[inline(always)]
                |isa| match isa.holds::<T>(QUAD * 4) {
                    true => add_distances::<T, 4>(isa, work, columns, entries),
                    false => add_distances::<T, 1>(isa, work, columns, entries),
                },
            );
        });
    }
}

/// Writes a trajectory from row `start` on, less `correlation` times itself a frame earlier.
fn whiten<T: Scalar>(
    tracks: &Tracks<T>,
    point: usize,
    start: usize,
    correlation: T,
    out: &mut [T],
) {
    let (track, dims) = (tracks.track(point), tracks.shape.dims);
    let (out, padding) = out.split_at_mut(out.len().min(track.len() - start));
    let (head, body) = out.split_at_mut(if start == 0 { dims } else { 0 });
    let opening = (T::one() - correlation * correlation).sqrt();
    head.iter_mut().zip(track).for_each(|(out, &value)| *out = opening * value);
    padding.fill(T::zero());
    let (now, before) = (&track[start + head.len()..], &track[start + head.len() - dims..]);
    vectorised_for(
        #[inline(always)]
        |isa| {
            for (out, (&now, &before)) in body.iter_mut().zip(now.iter().zip(before)) {
                *out = isa.mul_add(-correlation, before, now);
            }
        },
    );
}

/// Adds the squared distances of the first [`QUAD`] of `columns` from each, `WIDTH` at a time.
#[inline(always)]
fn add_distances<T: Scalar, const WIDTH: usize>(
    isa: Isa,
    whitened: &Panel<T>,
    columns: &[u32],
    entries: &mut [[T; QUAD]],
) {
    let own = trajectories::<T, QUAD>(whitened, columns);
    for (columns, entries) in columns.chunks(WIDTH).zip(entries.chunks_mut(WIDTH)) {
        let others = trajectories::<T, WIDTH>(whitened, columns);
        let mut sums = [[Lanes::zero(); QUAD]; WIDTH];
        for step in 0..whitened.stride() / LANES {
            for column in 0..WIDTH {
                for row in 0..QUAD {
                    let offset = Lanes(own[row][step]) - Lanes(others[column][step]);
                    sums[column][row] = offset.mul_add(isa, offset, sums[column][row]);
                }
            }
        }
        add_totals(&{ sums }, entries);
    }
}

/// Those of the first `COUNT` of `columns`. The last stands in for any that are lacking.
#[inline(always)]
fn trajectories<'a, T: Scalar, const COUNT: usize>(
    whitened: &'a Panel<T>,
    columns: &[u32],
) -> [&'a [[T; LANES]]; COUNT] {
    let mut found = [&[][..]; COUNT];
    for (place, found) in found.iter_mut().enumerate() {
        *found = whitened.column(columns[place.min(columns.len() - 1)] as usize).as_chunks().0;
    }
    found
}

/// Out of line, for the reason that [`sum_lanes`](crate::linalg::simd::sum_lanes) is.
#[inline(never)]
fn add_totals<T: Scalar>(sums: &[[Lanes<T>; QUAD]], entries: &mut [[T; QUAD]]) {
    for (entry, sums) in entries.iter_mut().zip(sums) {
        let quarters = sums.each_ref().map(|Lanes(sum)| -> [T; 4] {
            std::array::from_fn(|i| (sum[i] + sum[i + 8]) + (sum[i + 4] + sum[i + 12]))
        });
        for (total, [a, b, c, d]) in entry.iter_mut().zip(quarters) {
            *total += (a + c) + (b + d);
        }
    }
}

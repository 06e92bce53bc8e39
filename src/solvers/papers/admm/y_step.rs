//! The Y-step, (16) or (19), and the dual step, (13), as loops over the [equations](super::equations).

use std::ops::Range;

use faer::MatRef;
use rayon::prelude::*;

use super::block::Block;
use super::equations::Equations;
use super::pool::Pool;
use super::schedule::Step;
use super::x_step::{CHUNK, LowRank};
use crate::data::Weight;
use crate::linalg::ConjugateGradient;
use crate::linalg::dense::{column_slice, column_slice_mut};
use crate::linalg::panel::Panel;
use crate::linalg::roughness::Roughness;
use crate::linalg::simd::{AHEAD, LANES, prefetch, sum_lanes, vectorised};
use crate::linalg::statistics::total;
use crate::{Result, Scalar};

/// Bands are multiples of this many rows: enough for the sparse products to run at speed.
const BAND: usize = 3 * LANES;
/// Values that a band holds at least, when there are few columns.
const BAND_VALUES: usize = 1 << 15;

/// ‖X − Y‖², ‖δ‖² and ‖U‖², after the step.
pub(super) type Squares = [f64; 3];

/// The work space of one band of rows. A band is small enough to stay in cache while conjugate
/// gradients pass over it.
#[derive(Default)]
pub(super) struct BandSpace<T: Scalar> {
    panels: [Panel<T>; 5],
    solver: ConjugateGradient<T>,
}

/// What the step reads.
struct Inputs<'a, T> {
    x: &'a LowRank<T>,
    known: &'a Panel<T>,
    mask: &'a [Weight],
    roughness: &'a Roughness<T>,
    ties: &'a [Vec<T>; 2],
    dims: usize,
    step: &'a Step,
    equations: Equations<T>,
}

/// One vector of X, M and E.
struct Given<T> {
    x: [T; LANES],
    m: [T; LANES],
    e: [T; LANES],
}

/// Running sums of the three squares, lane by lane.
struct Sums<T>([[T; LANES]; 3]);

impl<T: Scalar> Sums<T> {
    #[inline(always)]
    fn new() -> Self {
        Self([[T::zero(); LANES]; 3])
    }

    #[inline(always)]
    fn add(&mut self, lane: usize, [gap, delta, dual]: [T; 3]) {
        self.0[0][lane] += gap * gap;
        self.0[1][lane] += delta * delta;
        self.0[2][lane] += dual * dual;
    }

    #[inline(always)]
    fn total(self) -> Squares {
        self.0.map(|sums| sum_lanes(sums).as_f64())
    }
}

/// Moves Y and U. `siblings` is the number of blocks that do so at the same time.
pub(super) fn update_y_and_dual<T: Scalar>(
    block: &mut Block<T>,
    x: &LowRank<T>,
    step: &Step,
    spaces: &Pool<BandSpace<T>>,
    siblings: usize,
) -> Result<Squares> {
    let Block { known, mask, estimate, dual, roughness, ties, .. } = block;
    let (dims, known) = (known.shape.dims, &known.values);
    let inputs =
        Inputs { x, known, mask, roughness, ties, dims, step, equations: Equations::new(step) };
    if roughness.is_zero() && ties[0].is_empty() {
        return Ok(inputs.solve_entrywise(estimate, dual));
    }
    let (stride, columns) = (known.stride(), known.columns());
    let height = if roughness.couples_rows() {
        stride
    } else {
        (BAND_VALUES / columns).max(1).next_multiple_of(BAND)
    };
    let parallel = stride.div_ceil(height) * siblings < 2 * rayon::current_num_threads();
    let [estimate, dual] = [estimate, dual].map(|panel| {
        faer::MatMut::from_column_major_slice_mut(panel.values_mut(), stride, columns)
            .par_row_chunks_mut(height)
    });
    let bands = estimate.zip(dual).enumerate().map(|(band, (y, dual))| {
        let rows = band * height..band * height + y.nrows();
        spaces.with(|space| inputs.solve_band(rows, y, dual, space, parallel))
    });
    Ok(total(&bands.collect::<Result<Vec<_>>>()?))
}

impl<T: Scalar> Inputs<'_, T> {
    /// X, M and E in some padded `rows` of one column.
    #[inline(always)]
    fn given(&self, column: usize, rows: Range<usize>) -> impl Iterator<Item = Given<T>> {
        let [centred, means, known] =
            [self.x.centred.column(column), &self.x.means, self.known.column(column)];
        let [centred, means, known] = [
            vectors(&centred[rows.clone()]),
            vectors(&means[rows.clone()]),
            vectors(&known[rows.clone()]),
        ];
        let mask = vectors(&self.mask[column * self.known.stride()..][rows]);
        centred.zip(means).zip(known.zip(mask)).map(
            #[inline(always)]
            |((centred, means), (&m, mask))| {
                let mut given = Given { x: *centred, m, e: m };
                for lane in 0..LANES {
                    (given.x[lane], given.e[lane]) =
                        (centred[lane] + means[lane], mask[lane].value());
                }
                given
            },
        )
    }

    /// CoPC's step, whose system is diagonal.
    fn solve_entrywise(&self, y: &mut Panel<T>, dual: &mut Panel<T>) -> Squares {
        let (equations, stride) = (self.equations, y.stride());
        let width = CHUNK.div_ceil(stride);
        let [y, dual] = [y, dual].map(|panel| panel.values_mut().par_chunks_mut(width * stride));
        let squares = y.zip(dual).enumerate().map(|(chunk, (y, dual))| {
            vectorised(
                #[inline(always)]
                || {
                    let mut sums = Sums::new();
                    for (column, (y, dual)) in
                        (chunk * width..).zip(y.chunks_mut(stride).zip(dual.chunks_mut(stride)))
                    {
                        for (Given { x, m, e }, (stored_y, stored_u)) in
                            self.given(column, 0..stride).zip(vectors_mut(y).zip(vectors_mut(dual)))
                        {
                            let (mut y, mut u) = (*stored_y, *stored_u);
                            for i in 0..LANES {
                                u[i] = equations.dual(u[i]);
                                y[i] = equations.undamped(e[i], m[i], y[i], u[i]);
                                let relaxed = equations.relaxed(x[i], y[i]);
                                let delta = equations.y_step(e[i], m[i], y[i], relaxed, u[i]);
                                y[i] += delta;
                                u[i] = equations.dual_step(u[i], relaxed, delta);
                                sums.add(i, [x[i] - y[i], delta, u[i]]);
                                y[i] = equations.damped(e[i], x[i], y[i]);
                            }
                            (*stored_y, *stored_u) = (y, u);
                        }
                    }
                    sums.total()
                },
            )
        });
        total(&squares.collect::<Vec<_>>())
    }

    /// The step on a band of padded rows: (19) by a few conjugate gradients.
    fn solve_band(
        &self,
        rows: Range<usize>,
        y: faer::MatMut<'_, T>,
        dual: faer::MatMut<'_, T>,
        space: &mut BandSpace<T>,
        parallel: bool,
    ) -> Result<Squares> {
        let height = rows.len();
        let width = CHUNK.div_ceil(height);
        let (size, grain) = (width * height, if parallel { 1 } else { usize::MAX });
        space.panels.iter_mut().for_each(|panel| panel.reshape(height, y.ncols()));
        let [delta, diagonal, inverse, residual, between] =
            space.panels.each_mut().map(Panel::values_mut);

        // `delta` first holds Y, whose roughness belongs to the right-hand side.
        let sources = y.as_ref().par_col_chunks(width).zip(dual.as_ref().par_col_chunks(width));
        let targets = (
            delta.par_chunks_mut(size),
            diagonal.par_chunks_mut(size),
            inverse.par_chunks_mut(size),
            residual.par_chunks_mut(size),
        );
        targets.into_par_iter().zip(sources).enumerate().with_min_len(grain).for_each(
            |(chunk, ((copy, diagonal, inverse, rhs), (y, dual)))| {
                vectorised(
                    #[inline(always)]
                    || {
                        for offset in 0..y.ncols() {
                            let (column, place) =
                                (chunk * width + offset, offset * height..(offset + 1) * height);
                            self.prefetch(column, &rows, [y, dual], offset, true);
                            let [y, dual] =
                                [column_slice(y.col(offset)), column_slice(dual.col(offset))];
                            let (diagonal, rhs) =
                                (&mut diagonal[place.clone()], &mut rhs[place.clone()]);
                            self.pose(column, rows.clone(), [y, dual], diagonal, rhs);
                            let inverse = &mut inverse[place.clone()];
                            self.roughness.diagonal(column, diagonal, inverse);
                            inverse.iter_mut().for_each(|entry| *entry = entry.recip());
                            copy[place].copy_from_slice(y);
                        }
                    },
                );
            },
        );
        self.roughness.subtract((delta, height), between, residual, parallel);
        delta.fill(T::zero());

        let solver = std::mem::take(&mut space.solver);
        space.solver =
            solver.tolerance(self.step.inner_tolerance).max_iterations(self.step.inner_iterations);
        let mut apply = |v: &[T], out: &mut [T]| {
            self.roughness.apply((v, height), diagonal, between, out, parallel)
        };
        space.solver.descend(&mut apply, inverse, residual, delta, parallel)?;

        let state = y.par_col_chunks_mut(width).zip(dual.par_col_chunks_mut(width));
        let squares = state.zip(delta.par_chunks(size)).enumerate().with_min_len(grain).map(
            |(chunk, ((mut y, mut dual), delta))| {
                vectorised(
                    #[inline(always)]
                    || {
                        let mut sums = Sums::new();
                        for (offset, delta) in delta.chunks(height).enumerate() {
                            let column = chunk * width + offset;
                            self.prefetch(
                                column,
                                &rows,
                                [y.as_ref(), dual.as_ref()],
                                offset,
                                false,
                            );
                            let state = [
                                column_slice_mut(y.as_mut().col_mut(offset)),
                                column_slice_mut(dual.as_mut().col_mut(offset)),
                            ];
                            self.advance(column, rows.clone(), delta, state, &mut sums);
                        }
                        sums.total()
                    },
                )
            },
        );
        Ok(total(&squares.collect::<Vec<_>>()))
    }

    /// A band takes a little of each column, and so asks for a later one than `column`, which lies
    /// at `offset` in the `state`. Only posing needs the `observations`.
    #[inline(always)]
    fn prefetch(
        &self,
        column: usize,
        rows: &Range<usize>,
        state: [MatRef<'_, T>; 2],
        offset: usize,
        observations: bool,
    ) {
        if offset + AHEAD < state[0].ncols() && rows.len() <= 4 * BAND {
            state.iter().for_each(|band| prefetch(column_slice(band.col(offset + AHEAD))));
            self.x.centred.prefetch(column + AHEAD, rows.clone());
            if observations {
                self.known.prefetch(column + AHEAD, rows.clone());
                prefetch(&self.mask[(column + AHEAD) * self.known.stride()..][rows.clone()]);
            }
        }
    }

    /// Writes the diagonal and the right-hand side of part of a column, without the graphs.
    #[inline(always)]
    fn pose(
        &self,
        column: usize,
        rows: Range<usize>,
        [y, dual]: [&[T]; 2],
        diagonal: &mut [T],
        rhs: &mut [T],
    ) {
        let (equations, state) = (self.equations, vectors(y).zip(vectors(dual)));
        let sides = vectors_mut(diagonal).zip(vectors_mut(rhs));
        for ((Given { x, m, e }, (&y, &u)), (diagonal, rhs)) in
            self.given(column, rows.clone()).zip(state).zip(sides)
        {
            let (mut left, mut right) = (y, y);
            for i in 0..LANES {
                (left[i], right[i]) = equations.optimality(
                    e[i],
                    m[i],
                    y[i],
                    equations.relaxed(x[i], y[i]),
                    equations.dual(u[i]),
                );
            }
            (*diagonal, *rhs) = (left, right);
        }
        for (ties, first) in self.ties.iter().zip([0, self.known.rows() - self.dims]) {
            let Some(tie) = ties.get(column * self.dims..(column + 1) * self.dims) else {
                continue;
            };
            for (row, &v) in (first..).zip(tie).filter(|(row, v)| rows.contains(row) && !v.is_nan())
            {
                let (left, right) = equations.boundary(v, y[row - rows.start]);
                diagonal[row - rows.start] += left;
                rhs[row - rows.start] += right;
            }
        }
    }

    /// Adds `delta` to part of a column of Y, and moves U.
    #[inline(always)]
    fn advance(
        &self,
        column: usize,
        rows: Range<usize>,
        delta: &[T],
        [y, dual]: [&mut [T]; 2],
        sums: &mut Sums<T>,
    ) {
        let (equations, state) = (self.equations, vectors_mut(y).zip(vectors_mut(dual)));
        for ((Given { x, .. }, &delta), (stored_y, stored_u)) in
            self.given(column, rows).zip(vectors(delta)).zip(state)
        {
            let (mut y, mut u) = (*stored_y, *stored_u);
            for i in 0..LANES {
                u[i] = equations.dual_step(
                    equations.dual(u[i]),
                    equations.relaxed(x[i], y[i]),
                    delta[i],
                );
                y[i] += delta[i];
                sums.add(i, [x[i] - y[i], delta[i], u[i]]);
            }
            (*stored_y, *stored_u) = (y, u);
        }
    }
}

#[inline(always)]
fn vectors<V>(values: &[V]) -> std::slice::Iter<'_, [V; LANES]> {
    values.as_chunks().0.iter()
}

#[inline(always)]
fn vectors_mut<V>(values: &mut [V]) -> std::slice::IterMut<'_, [V; LANES]> {
    values.as_chunks_mut().0.iter_mut()
}

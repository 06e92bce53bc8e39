//! The Y-step and the dual update.
//!
//! With the target T = αX + (1 − α)Y + Z/ρ, the step δ from Y to the next Y solves
//! (E + ρ + ξ·ties + roughness)·δ = E∘(M − Y) + ρ(T − Y) + ξ·ties∘(V − Y) − roughness·Y,
//! and then Z/ρ becomes T − (Y + δ).

use std::ops::Range;

use faer::ColMut;
use rayon::prelude::*;

use super::block::Block;
use super::iterate::Pool;
use super::measures::total;
use super::schedule::Step;
use super::shrink::{CHUNK, LowRank};
use crate::linalg::ConjugateGradient;
use crate::linalg::panel::Panel;
use crate::linalg::roughness::Roughness;
use crate::linalg::simd::{LANES, sum_lanes, vectorised};
use crate::{Result, Scalar};

/// Bands are multiples of this many rows: whole vectors, and whole points of any dimension.
const BAND: usize = 3 * LANES;
/// Values that a band holds at least, when there are few columns.
const BAND_VALUES: usize = 1 << 15;

/// ‖X − Y‖², ‖δ‖² and ‖Z/ρ‖², after the step.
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
    roughness: &'a Roughness<T>,
    ties: &'a [Vec<T>; 2],
    dims: usize,
    step: &'a Step,
}

/// The step for one entry, in the type of the data.
#[derive(Clone, Copy)]
struct Rule<T> {
    relaxation: T,
    rescale: T,
    penalty: T,
    lead: T,
    was_leading: bool,
}

impl<T: Scalar> Rule<T> {
    fn new(step: &Step) -> Self {
        let [relaxation, rescale, penalty] =
            [step.relaxation(), step.rescale, step.penalty].map(T::of);
        Self {
            relaxation,
            rescale,
            penalty,
            lead: T::of(step.lead.factor),
            was_leading: step.lead.was_on,
        }
    }

    /// T − Y.
    #[inline(always)]
    fn pull(self, x: T, y: T, dual: T) -> T {
        self.relaxation * (x - y) + self.rescale * dual
    }

    /// The diagonal and the right-hand side, without the graphs and the ties.
    #[inline(always)]
    fn equation(self, known: T, y: T, pull: T) -> (T, T) {
        let (weight, misfit) =
            if known.is_nan() { (T::zero(), T::zero()) } else { (T::one(), known - y) };
        (weight + self.penalty, misfit + self.penalty * pull)
    }

    /// Takes the step on part of a column. `delta(given, y, pull)` is δ for an entry of `given`.
    /// If `ENTRYWISE`, `given` is M, and Y is stored with its [lead](super::lead) where M is known.
    #[inline(always)]
    fn advance<const ENTRYWISE: bool>(
        self,
        [centred, means, given]: [&[T]; 3],
        y: &mut [T],
        dual: &mut [T],
        sums: &mut [[T; LANES]; 3],
        delta: impl Fn(T, T, T) -> T,
    ) {
        let [centred, means, given] =
            [centred, means, given].map(|values| values.as_chunks::<LANES>().0);
        let state = y.as_chunks_mut::<LANES>().0.iter_mut().zip(dual.as_chunks_mut::<LANES>().0);
        let [mut gaps, mut steps, mut duals] = *sums;
        for (((y, dual), &given), (&centred, &means)) in
            state.zip(given).zip(centred.iter().zip(means))
        {
            let (mut next, mut next_dual) = (*y, *dual);
            for lane in 0..LANES {
                let x = centred[lane] + means[lane];
                let seen = ENTRYWISE && !given[lane].is_nan();
                // The last step left Y = M + Z there.
                let plain = given[lane] + self.penalty * self.rescale * next_dual[lane];
                next[lane] = if seen & self.was_leading { plain } else { next[lane] };
                let pull = self.pull(x, next[lane], next_dual[lane]);
                let delta = delta(given[lane], next[lane], pull);
                next[lane] += delta;
                next_dual[lane] = pull - delta;
                gaps[lane] += (x - next[lane]) * (x - next[lane]);
                steps[lane] += delta * delta;
                duals[lane] += next_dual[lane] * next_dual[lane];
                next[lane] -= if seen { self.lead * (x - next[lane]) } else { T::zero() };
            }
            (*y, *dual) = (next, next_dual);
        }
        *sums = [gaps, steps, duals];
    }
}

impl<T: Scalar> Block<T> {
    /// Moves Y and the dual. `siblings` is the number of blocks that do so at the same time.
    pub fn update(
        &mut self,
        x: &LowRank<T>,
        step: &Step,
        spaces: &Pool<BandSpace<T>>,
        siblings: usize,
    ) -> Result<Squares> {
        let Self { known, estimate, dual, roughness, ties, dims, .. } = self;
        let inputs = Inputs { x, known, roughness, ties, dims: *dims, step };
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
}

impl<T: Scalar> Inputs<'_, T> {
    /// CoPC's step, whose system is diagonal.
    fn solve_entrywise(&self, y: &mut Panel<T>, dual: &mut Panel<T>) -> Squares {
        let (rule, stride) = (Rule::new(self.step), y.stride());
        let width = CHUNK.div_ceil(stride);
        let chunks = y
            .values_mut()
            .par_chunks_mut(width * stride)
            .zip(dual.values_mut().par_chunks_mut(width * stride));
        let squares = chunks.enumerate().map(|(chunk, (y, dual))| {
            let mut sums = [[T::zero(); LANES]; 3];
            vectorised(
                #[inline(always)]
                || {
                    for (column, (y, dual)) in
                        (chunk * width..).zip(y.chunks_mut(stride).zip(dual.chunks_mut(stride)))
                    {
                        let inputs = [
                            self.x.centred.column(column),
                            &self.x.means,
                            self.known.column(column),
                        ];
                        rule.advance::<true>(inputs, y, dual, &mut sums, |known, y, pull| {
                            let (diagonal, rhs) = rule.equation(known, y, pull);
                            rhs / diagonal
                        });
                    }
                },
            );
            sums.map(|sums| sum_lanes(sums).as_f64())
        });
        total(&squares.collect::<Vec<_>>())
    }

    /// The step on a band of padded rows, by a few conjugate gradients.
    fn solve_band(
        &self,
        rows: Range<usize>,
        y: faer::MatMut<'_, T>,
        dual: faer::MatMut<'_, T>,
        space: &mut BandSpace<T>,
        parallel: bool,
    ) -> Result<Squares> {
        let (rule, height) = (Rule::new(self.step), rows.len());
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
                            let [y, dual] = [y, dual].map(|band| {
                                band.col(offset)
                                    .try_as_col_major()
                                    .map_or(&[][..], |column| column.as_slice())
                            });
                            let (diagonal, rhs) =
                                (&mut diagonal[place.clone()], &mut rhs[place.clone()]);
                            self.pose(rule, column, rows.clone(), [y, dual], diagonal, rhs);
                            self.roughness.invert_diagonal(
                                column,
                                diagonal,
                                &mut inverse[place.clone()],
                            );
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
            |(chunk, ((y, dual), delta))| {
                let mut sums = [[T::zero(); LANES]; 3];
                vectorised(
                    #[inline(always)]
                    || {
                        let state =
                            y.col_iter_mut().map(slice_of).zip(dual.col_iter_mut().map(slice_of));
                        for ((column, delta), (y, dual)) in
                            (chunk * width..).zip(delta.chunks(height)).zip(state)
                        {
                            let [centred, means] = [self.x.centred.column(column), &self.x.means]
                                .map(|values| &values[rows.clone()]);
                            rule.advance::<false>(
                                [centred, means, delta],
                                y,
                                dual,
                                &mut sums,
                                |delta, _, _| delta,
                            );
                        }
                    },
                );
                sums.map(|sums| sum_lanes(sums).as_f64())
            },
        );
        Ok(total(&squares.collect::<Vec<_>>()))
    }

    /// Writes the diagonal and the right-hand side of part of a column, without the graphs.
    #[inline(always)]
    fn pose(
        &self,
        rule: Rule<T>,
        column: usize,
        rows: Range<usize>,
        [y, dual]: [&[T]; 2],
        diagonal: &mut [T],
        rhs: &mut [T],
    ) {
        let height = rows.len();
        let (centred, means) = (
            &self.x.centred.column(column)[rows.start..][..height],
            &self.x.means[rows.start..][..height],
        );
        let known = &self.known.column(column)[rows.start..][..height];
        let (y, dual, diagonal, rhs) =
            (&y[..height], &dual[..height], &mut diagonal[..height], &mut rhs[..height]);
        for first in (0..height / LANES).map(|vector| vector * LANES) {
            let lanes = |values: &[T]| -> [T; LANES] {
                std::array::from_fn(|lane| values[first..][..LANES][lane])
            };
            let (centred, means, known, y, dual) =
                (lanes(centred), lanes(means), lanes(known), lanes(y), lanes(dual));
            let (mut left, mut right) = ([T::zero(); LANES], [T::zero(); LANES]);
            for lane in 0..LANES {
                let pull = rule.pull(centred[lane] + means[lane], y[lane], dual[lane]);
                (left[lane], right[lane]) = rule.equation(known[lane], y[lane], pull);
            }
            diagonal[first..][..LANES].copy_from_slice(&left);
            rhs[first..][..LANES].copy_from_slice(&right);
        }
        let weight = T::of(self.step.boundary_weight);
        for (ties, first) in self.ties.iter().zip([0, self.known.rows() - self.dims]) {
            let Some(tie) = ties.get(column * self.dims..(column + 1) * self.dims) else {
                continue;
            };
            if rows.contains(&first) && !tie[0].is_nan() {
                for (row, &target) in (first - rows.start..).zip(tie) {
                    diagonal[row] += weight;
                    rhs[row] += weight * (target - y[row]);
                }
            }
        }
    }
}

/// A column of a band, which is contiguous.
#[inline(always)]
fn slice_of<T>(column: ColMut<'_, T>) -> &mut [T] {
    column.try_as_col_major_mut().map_or(&mut [], |column| column.as_slice_mut())
}

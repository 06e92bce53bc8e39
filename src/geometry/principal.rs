//! Leading principal coordinates of many long vectors, in time linear in their size.
//!
//! An exact decomposition of a few evenly spaced frames gives the start, and one step of subspace
//! iteration brings in the rest. Nothing is random, so the result follows rotations and reordering.
//! The work is in `f64`, because objects that stand far apart dwarf their own detail.

use faer::{Mat, MatRef};
use rayon::prelude::*;

use crate::Result;
use crate::linalg::dense::{gram, product, symmetric_eigen};
use crate::linalg::simd::vectorised;

/// Values of each vector that the exact decomposition sees.
const SAMPLE: usize = 96;
/// Values converted at a time: few enough to stay in cache.
const CHUNK: usize = 1 << 16;
/// Directions with less than this share of the largest variance are rounding error.
const NEGLIGIBLE: f64 = 1e-13;

/// `fetch(item, step, out)` writes every `step`-th group of an item's values to `out`.
pub(super) type Fetch<'a> = dyn Fn(usize, usize, &mut [f64]) + Sync + 'a;

/// The coordinates of each of `items` vectors, which hold `groups` groups of `dims` values, and
/// how many there are to a vector: at most `width`.
pub(super) fn principal_coordinates(
    items: usize,
    groups: usize,
    dims: usize,
    width: usize,
    fetch: &Fetch,
) -> Result<(Vec<f64>, usize)> {
    let step = groups.div_ceil(SAMPLE / dims);
    let sample = Centred::new(items, groups.div_ceil(step) * dims, step, fetch);
    let (_, axes) = leading(sample.sum(|_, chunk| gram(chunk)).as_ref(), width)?;
    let mut scores = sample.project(axes.as_ref());
    if step > 1 && axes.ncols() > 0 {
        // The scores sum to zero, so any origin among the items serves, and spares a pass for the mean.
        let mut whole = Centred { items, step: 1, fetch, origin: vec![0.0; groups * dims] };
        fetch(0, 1, &mut whole.origin);
        scores.row_iter_mut().for_each(|mut row| row /= row.norm_l2());
        let span = whole
            .sum(|first, chunk| product(chunk, scores.subcols(first, chunk.ncols()).transpose()));
        let (variances, mut turn) = leading(gram(span.transpose()).as_ref(), width)?;
        turn.col_iter_mut()
            .zip(variances)
            .for_each(|(mut column, variance)| column /= variance.sqrt());
        scores = whole.project(product(span.as_ref(), turn.as_ref()).as_ref());
        let mean = product(scores.as_ref(), Mat::full(items, 1, (items as f64).recip()).as_ref());
        scores.col_iter_mut().for_each(|mut item| item -= mean.col(0));
    }
    if scores.nrows() == 0 {
        return Ok((vec![0.0; items], 1));
    }
    // An eigenvector's sign is arbitrary; the skew of the data is not.
    let skew =
        |row: faer::RowRef<'_, f64>| row.iter().map(|score| score.powi(3)).sum::<f64>().signum();
    let signs: Vec<f64> = scores.row_iter().map(skew).collect();
    let signed = scores
        .col_iter()
        .flat_map(|item| item.iter().zip(&signs).map(|(score, sign)| score * sign));
    Ok((signed.collect(), signs.len()))
}

fn leading(lower: MatRef<'_, f64>, width: usize) -> Result<(Vec<f64>, Mat<f64>)> {
    let (values, vectors) = symmetric_eigen(lower)?;
    let kept =
        values.iter().take(width).take_while(|&&value| value > NEGLIGIBLE * values[0]).count();
    Ok((values, vectors.subcols(0, kept).to_owned()))
}

/// The vectors as the columns of a matrix, less an origin, produced a chunk at a time.
struct Centred<'a> {
    items: usize,
    step: usize,
    fetch: &'a Fetch<'a>,
    origin: Vec<f64>,
}

impl<'a> Centred<'a> {
    /// About the mean.
    fn new(items: usize, length: usize, step: usize, fetch: &'a Fetch<'a>) -> Self {
        let raw = Self { items, step, fetch, origin: vec![0.0; length] };
        let total = raw.sum(|_, chunk| product(chunk, Mat::ones(chunk.ncols(), 1).as_ref()));
        Self { origin: total.col(0).iter().map(|total| total / items as f64).collect(), ..raw }
    }

    /// Folds the chunks of each thread's share with `fold(state, first item, chunk)`.
    fn fold<S: Default + Send>(
        &self,
        fold: impl Fn(&mut S, usize, MatRef<'_, f64>) + Sync,
    ) -> Vec<S> {
        let length = self.origin.len();
        let width = (CHUNK / length).clamp(1, self.items);
        let share = self.items.div_ceil(rayon::current_num_threads()).max(width);
        let fold_share = |start: usize| {
            let (mut state, mut chunk) = (S::default(), vec![0.0; length * width]);
            let end = (start + share).min(self.items);
            for first in (start..end).step_by(width) {
                let count = width.min(end - first);
                for (item, column) in (first..end).zip(chunk.chunks_exact_mut(length)) {
                    (self.fetch)(item, self.step, column);
                    vectorised(
                        #[inline(always)]
                        || {
                            column
                                .iter_mut()
                                .zip(&self.origin)
                                .for_each(|(value, origin)| *value -= origin)
                        },
                    );
                }
                fold(
                    &mut state,
                    first,
                    MatRef::from_column_major_slice(&chunk[..length * count], length, count),
                );
            }
            state
        };
        (0..self.items).into_par_iter().step_by(share).map(fold_share).collect()
    }

    fn sum(&self, term: impl Fn(usize, MatRef<'_, f64>) -> Mat<f64> + Sync) -> Mat<f64> {
        let add = |sum: &mut Option<Mat<f64>>, term: Mat<f64>| match sum {
            Some(sum) => *sum += term,
            None => *sum = Some(term),
        };
        let mut total = None;
        let shares = self.fold(|sum, first, chunk| add(sum, term(first, chunk)));
        shares.into_iter().flatten().for_each(|share| add(&mut total, share));
        total.unwrap_or_else(Mat::new)
    }

    /// `axesᵀ · self`.
    fn project(&self, axes: MatRef<'_, f64>) -> Mat<f64> {
        let mut scores = Mat::zeros(axes.ncols(), self.items);
        let shares = self.fold(|parts: &mut Vec<_>, first, chunk| {
            parts.push((first, product(axes.transpose(), chunk)))
        });
        for (first, part) in shares.iter().flatten() {
            scores.subcols_mut(*first, part.ncols()).copy_from(part);
        }
        scores
    }
}

//! Order statistics, means and distances.

use crate::Scalar;

/// The value below which a share `level` of `values` lies, or `None` if there are none.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, level: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    let rank = ((level * values.len() as f64) as usize).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    quantile(values, 0.5)
}

/// [`quantile`] of `(value, weight)` pairs.
pub(crate) fn weighted_quantile(
    pairs: impl IntoIterator<Item = (f64, f64)>,
    level: f64,
) -> Option<f64> {
    let mut pairs = Vec::from_iter(pairs);
    pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = level * pairs.iter().map(|pair| pair.1).sum::<f64>();
    let passes = |pair: &&(f64, f64)| {
        left -= pair.1;
        left < 0.0
    };
    pairs.iter().find(passes).or(pairs.last()).map(|pair| pair.0)
}

/// `None` if there are no values.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// The root of the mean square of `(value, weight)` pairs, without overflow.
pub(crate) fn root_mean_square(pairs: impl IntoIterator<Item = (f64, f64)>) -> Option<f64> {
    let add = |(norm, total): (f64, f64), (value, weight): (f64, f64)| {
        (norm.hypot(value * weight.sqrt()), total + weight)
    };
    let (norm, total) = pairs.into_iter().fold((0.0, 0.0), add);
    (total > 0.0).then(|| norm / total.sqrt())
}

#[inline(always)]
pub(crate) fn squared_distance<T: Scalar>(a: &[T], b: &[T]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a.as_f64() - b.as_f64()).powi(2)).sum()
}

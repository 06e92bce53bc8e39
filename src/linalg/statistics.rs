//! Sorting, order statistics, means and distances.

use crate::Scalar;

/// The value below which a share `level` of `values` lies, or `None` if there are none.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, level: f64) -> Option<f64> {
    fn select(mut values: Vec<f64>, level: f64) -> Option<f64> {
        let rank = ((level * values.len() as f64) as usize).min(values.len().checked_sub(1)?);
        Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
    }
    select(values.into_iter().collect(), level)
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    quantile(values, 0.5)
}

/// [`quantile`] of `(value, weight)` pairs.
pub(crate) fn weighted_quantile(
    pairs: impl IntoIterator<Item = (f64, f64)>,
    level: f64,
) -> Option<f64> {
    select_by_weight(Vec::from_iter(pairs), level)
}

fn select_by_weight(mut pairs: Vec<(f64, f64)>, level: f64) -> Option<f64> {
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
    let (terms, weights): (Vec<f64>, Vec<f64>) =
        pairs.into_iter().map(|(value, weight)| (value * weight.sqrt(), weight)).unzip();
    let total: f64 = weights.iter().sum();
    (total > 0.0).then(|| faer::ColRef::from_slice(&terms).norm_l2() / total.sqrt())
}

#[inline(always)]
pub(crate) fn squared_distance<T: Scalar>(a: &[T], b: &[T]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a.as_f64() - b.as_f64()).powi(2)).sum()
}

/// Sums in order, so that the result does not depend on the threads.
pub(crate) fn total<const N: usize>(parts: &[[f64; N]]) -> [f64; N] {
    std::array::from_fn(|i| parts.iter().map(|part| part[i]).sum())
}

/// A stable sort by `number`, in the order of [`f64::total_cmp`]. Negate the number to sort downwards.
///
/// `sort_by` compiles the whole algorithm for each closure and element type. Cached keys of one type
/// need it only once.
pub(crate) fn sort_by_number<I>(items: &mut [I], number: impl Fn(&I) -> f64) {
    items.sort_by_cached_key(|item| {
        // The bits of negative numbers run the wrong way.
        let bits = number(item).to_bits() as i64;
        if bits < 0 { bits ^ i64::MAX } else { bits }
    });
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_order_is_total_and_ties_keep_theirs() {
        let numbers = [2.0, -0.0, f64::INFINITY, -1.0, 0.0, 2.0, f64::NEG_INFINITY, -3.0];
        for (sign, expected) in [(1.0, [6, 7, 3, 1, 4, 0, 5, 2]), (-1.0, [2, 0, 5, 4, 1, 3, 7, 6])]
        {
            let mut order = [0, 1, 2, 3, 4, 5, 6, 7];
            super::sort_by_number(&mut order, |&it| sign * numbers[it]);
            assert_eq!(order, expected);
        }
    }
}

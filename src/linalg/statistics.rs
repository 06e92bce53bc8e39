//! Order statistics.

/// The value below which a share `level` of `values` lies, or `None` if there are none.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, level: f64) -> Option<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    let rank = ((level * values.len() as f64) as usize).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

pub(crate) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    quantile(values, 0.5)
}

/// The root of the mean square, without overflow, or `None` if there are no values.
pub(crate) fn root_mean_square(values: &[f64]) -> Option<f64> {
    (!values.is_empty())
        .then(|| faer::ColRef::from_slice(values).norm_l2() / (values.len() as f64).sqrt())
}

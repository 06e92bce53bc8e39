//! A sort that all element types share.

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

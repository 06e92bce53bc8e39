//! The least of a quadratic form over weights that are not negative and sum to 1.

use faer::Mat;

/// Passes over all pairs of weights: ample for a handful of them.
const PASSES: usize = 30;

/// wᵀ·P·w.
pub(crate) fn energy(products: &Mat<f64>, weights: &[f64]) -> f64 {
    weights
        .iter()
        .enumerate()
        .map(|(a, weight)| weight * slope(products, weights, a))
        .sum::<f64>()
        .max(0.0)
}

/// The weights of `members` that minimise the energy, by exact moves of weight within pairs.
pub(crate) fn least_energy(products: &Mat<f64>, members: &[usize]) -> Vec<f64> {
    let mut weights = vec![0.0; products.nrows()];
    let best = members.iter().min_by(|&&a, &&b| products[(a, a)].total_cmp(&products[(b, b)]));
    best.inspect(|&&best| weights[best] = 1.0);
    let pairs =
        members.iter().flat_map(|&a| members.iter().map(move |&b| (a, b))).filter(|(a, b)| a < b);
    for (a, b) in std::iter::repeat_n(pairs, PASSES).flatten() {
        let curvature = products[(a, a)] + products[(b, b)] - 2.0 * products[(a, b)];
        if curvature > 0.0 {
            let moved = (slope(products, &weights, a) - slope(products, &weights, b)) / curvature;
            let moved = moved.clamp(-weights[b], weights[a]);
            (weights[a], weights[b]) = (weights[a] - moved, weights[b] + moved);
        }
    }
    weights
}

fn slope(products: &Mat<f64>, weights: &[f64], along: usize) -> f64 {
    products.col_as_slice(along).iter().zip(weights).map(|(product, weight)| product * weight).sum()
}

#[test]
fn independent_errors_get_inverse_variance_weights_and_a_worse_twin_gets_none() {
    // The third candidate makes twice the error of the first.
    let products = faer::mat![[1.0, 0.0, 2.0], [0.0, 3.0, 0.0], [2.0, 0.0, 4.0]];
    let weights = least_energy(&products, &[0, 1, 2]);
    approx::assert_relative_eq!(weights[..], [0.75, 0.25, 0.0][..], epsilon = 1e-9);
}

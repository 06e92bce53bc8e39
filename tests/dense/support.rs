//! Inputs and measures that the tests share.

use pointfill::synthetic::{self, Damage};
use pointfill::{Observations, Scalar, Sequence, Shape, Solution, Solver};
use proptest::test_runner::{Config, RngSeed};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    }
}

pub fn body(frames: usize, points: usize, seed: u64) -> Sequence<f32> {
    synthetic::body(frames, points, seed).unwrap().sequence
}

pub fn uniform<T: Scalar>(truth: &Sequence<T>, known: f64) -> Observations<T> {
    Damage::uniform(known).apply(truth, 5).unwrap()
}

/// `observed` without the entries that `lost(frame, point)` names.
pub fn without<T: Scalar>(
    observed: &Observations<T>,
    lost: impl Fn(usize, usize) -> bool,
) -> Observations<T> {
    let points = observed.shape().points;
    let seen: Vec<bool> =
        (0..observed.seen().len()).map(|entry| !lost(entry / points, entry % points)).collect();
    Observations::with_mask(observed.sequence().clone(), &seen).unwrap()
}

/// A sequence whose entry `(frame, point)` is the entry `source(frame, point)` of `truth`.
pub fn rearranged<T: Scalar>(
    truth: &Sequence<T>,
    frames: usize,
    points: usize,
    source: impl Fn(usize, usize) -> (usize, usize),
) -> Sequence<T> {
    let value = |frame, point, axis: usize| {
        let (frame, point) = source(frame, point);
        truth.point(frame, point)[axis]
    };
    Sequence::from_fn(Shape::new(frames, points, truth.shape().dims), value).unwrap()
}

/// The same frames in a random order.
pub fn shuffled<T: Scalar>(truth: &Sequence<T>) -> Sequence<T> {
    let Shape { frames, points, .. } = truth.shape();
    let order = permutation(frames, 3);
    rearranged(truth, frames, points, |frame, point| (order[frame], point))
}

pub fn permutation(count: usize, seed: u64) -> Vec<usize> {
    let mut order = Vec::from_iter(0..count);
    order.shuffle(&mut Pcg64Mcg::seed_from_u64(seed));
    order
}

pub fn distance<T: Scalar>(a: &Sequence<T>, b: &Sequence<T>, frame: usize, point: usize) -> f64 {
    let pairs = a.point(frame, point).iter().zip(b.point(frame, point));
    pairs.map(|(a, b)| (a.as_f64() - b.as_f64()).powi(2)).sum::<f64>().sqrt()
}

/// The root-mean-square distance over the entries that `counted(frame, point)` names.
pub fn rms_where<T: Scalar>(
    a: &Sequence<T>,
    b: &Sequence<T>,
    counted: impl Fn(usize, usize) -> bool,
) -> f64 {
    let Shape { frames, points, .. } = a.shape();
    let entries = (0..frames).flat_map(|frame| (0..points).map(move |point| (frame, point)));
    let squares: Vec<f64> = entries
        .filter(|&(f, p)| counted(f, p))
        .map(|(f, p)| distance(a, b, f, p).powi(2))
        .collect();
    (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
}

/// The root-mean-square error of `solver` on the missing points.
pub fn error<T: Scalar>(
    solver: &dyn Solver<T>,
    truth: &Sequence<T>,
    observed: &Observations<T>,
) -> f64 {
    error_of(&solver.solve(observed).unwrap(), truth, observed)
}

pub fn error_of<T: Scalar>(
    solution: &Solution<T>,
    truth: &Sequence<T>,
    observed: &Observations<T>,
) -> f64 {
    rms_where(truth, solution.sequence(), |frame, point| !observed.is_seen(frame, point))
}

/// The share of the filled points that lie within their radius.
pub fn coverage(solution: &Solution<f32>, truth: &Sequence<f32>) -> f64 {
    let (radii, points) = (solution.uncertainty().unwrap(), truth.shape().points);
    let is_inside = |&entry: &usize| {
        solution.states()[entry].is_filled()
            && distance(truth, solution.sequence(), entry / points, entry % points)
                <= radii[entry].into()
    };
    (0..radii.len()).filter(is_inside).count() as f64 / solution.report().filled as f64
}

/// Asserts `$small < $large`, and shows both if not.
macro_rules! assert_below {
    ($small:expr, $large:expr) => {{
        let (small, large): (f64, f64) = ($small, $large);
        assert!(
            small < large,
            "{} = {small:e} is not below {} = {large:e}",
            stringify!($small),
            stringify!($large)
        );
    }};
}
pub(crate) use assert_below;

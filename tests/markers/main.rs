//! Markers and keypoints: filling, screening and denoising, against synthetic motions.

mod accuracy;
mod control;
mod degenerate;
mod denoising;
mod invariance;
mod screening;

use pointfill::metrics::Comparison;
use pointfill::solvers::{MarkerGp, Spline};
use pointfill::{Observations, Sequence, Solution, Solver};

fn fill(observed: &Observations<f64>) -> Solution<f64> {
    MarkerGp::default().solve(observed).unwrap()
}

/// `truth` without the points for which `lost(frame, point)` holds.
fn hide(truth: &Sequence<f64>, lost: impl Fn(usize, usize) -> bool) -> Observations<f64> {
    let shape = truth.shape();
    let seen = (0..shape.frames * shape.points).map(|i| !lost(i / shape.points, i % shape.points));
    Observations::with_mask(truth.clone(), &Vec::from_iter(seen)).unwrap()
}

/// The mean error of the filled points, over that of a cubic spline.
fn against_spline(truth: &Sequence<f64>, observed: &Observations<f64>) -> f64 {
    let [ours, spline] = [fill(observed), Spline.solve(observed).unwrap()].map(|solution| {
        let error = Comparison::of_filled(truth, solution.sequence(), observed).unwrap();
        assert_eq!(error.missing(), 0);
        error.mean_distance()
    });
    ours / spline
}

/// The distance of each entry of `result` from `truth`.
fn distances(truth: &Sequence<f64>, result: &Sequence<f64>) -> Vec<f64> {
    pointfill::metrics::distances(truth, result).unwrap()
}

fn rms(values: impl IntoIterator<Item = f64>) -> f64 {
    let squares = Vec::from_iter(values.into_iter().map(|value| value * value));
    (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
}

/// The frame and point of each suspect, in order.
fn suspects(solution: &Solution<f64>) -> Vec<(usize, usize)> {
    let entries =
        solution.suspects().iter().flat_map(|it| it.frames.clone().map(|frame| (frame, it.point)));
    let mut entries = Vec::from_iter(entries);
    entries.sort_unstable();
    entries
}

macro_rules! assert_below {
    ($value:expr, $limit:expr) => {{
        let (value, limit) = ($value, $limit);
        assert!(value < limit, "{} is {value}, not below {limit}", stringify!($value));
    }};
}
use assert_below;

//! Thresholding against the SVD, and the iterative solves against dense ones.

use pointfill::graph::{Graph, Laplacian};
use pointfill::linalg::faer::linalg::solvers::Solve;
use pointfill::linalg::faer::{Mat, MatRef};
use pointfill::linalg::{ConjugateGradient, Svt, SvtMethod, Sylvester};
use pointfill::{Error, Scalar};
use proptest::prelude::*;

use crate::support::{cases, dense, identity, random, shrink, stacked};

const METHODS: [SvtMethod; 5] = [
    SvtMethod::Automatic,
    SvtMethod::Exact,
    SvtMethod::Gram,
    SvtMethod::Randomized,
    SvtMethod::Lanczos,
];

fn with_spectrum(rows: usize, columns: usize, value: impl Fn(usize) -> f64) -> Mat<f64> {
    let size = rows.min(columns);
    let [u, v] = [(rows, 1), (columns, 2)]
        .map(|(side, seed)| random(side, size, seed).qr().compute_thin_Q());
    Mat::from_fn(rows, size, |i, j| u[(i, j)] * value(j)) * v.transpose()
}

/// The distance of the thresholded `scale · matrix` from `expected`, and the values that are left.
fn error<T: Scalar>(
    svt: &mut Svt<T>,
    matrix: MatRef<'_, f64>,
    threshold: f64,
    scale: f64,
    expected: &Mat<f64>,
) -> (f64, Vec<f64>) {
    let mut scaled =
        Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| T::of(scale * matrix[(i, j)]));
    let values = svt.apply(scaled.as_mut(), scale * threshold).unwrap();
    let found =
        Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| scaled[(i, j)].as_f64() / scale);
    (
        (found - expected).norm_l2() / matrix.norm_l2(),
        values.iter().map(|value| value / scale).collect(),
    )
}

#[test]
fn every_method_matches_the_svd_at_any_size_and_scale() {
    for (rows, columns) in [(1, 7), (9, 1), (30, 45), (150, 210), (300, 140)] {
        let matrix = with_spectrum(rows, columns, |j| 0.85f64.powi(j as i32));
        let expected = shrink(matrix.as_ref(), 0.02);
        for method in METHODS {
            for scale in [1e-20, 1e-6, 1.0, 1e6, 1e20] {
                let (double, values) =
                    error::<f64>(&mut Svt::new(method), matrix.as_ref(), 0.02, scale, &expected);
                let (single, _) =
                    error::<f32>(&mut Svt::new(method), matrix.as_ref(), 0.02, scale, &expected);
                assert!(
                    double < 1e-7 && single < 5e-5,
                    "{method:?} {rows}×{columns} at {scale}: {double}, {single}"
                );
                assert_eq!(values.len(), rows.min(columns).min(25));
                approx::assert_abs_diff_eq!(values[0], 0.98, epsilon = 1e-7);
            }
        }
    }
}

#[test]
fn hard_spectra_are_thresholded_correctly() {
    type Spectrum = fn(usize) -> f64;
    let spectra: [(Spectrum, f64); 6] = [
        (|j| if j < 40 { 1.0 } else { 0.1 }, 0.5),
        (|j| f64::from(j < 3), 0.0),
        (|j| if j == 0 { 1.05 } else { 1.0 - j as f64 / 1000.0 }, 1.02),
        (|j| 1.0 - j as f64 / 200.0, 0.3),
        (|j| 0.5f64.powi(j as i32), 2e-5),
        (|_| 1.0, 2.0),
    ];
    for (case, (spectrum, threshold)) in spectra.into_iter().enumerate() {
        let matrix = with_spectrum(160, 200, spectrum);
        let expected = shrink(matrix.as_ref(), threshold);
        for method in METHODS {
            let (double, _) =
                error::<f64>(&mut Svt::new(method), matrix.as_ref(), threshold, 1.0, &expected);
            let (single, _) =
                error::<f32>(&mut Svt::new(method), matrix.as_ref(), threshold, 1.0, &expected);
            assert!(
                double < 1e-7 && single < 5e-5,
                "{method:?} on case {case}: {double}, {single}"
            );
        }
    }
}

#[test]
fn a_warm_start_from_another_matrix_does_not_change_the_answer() {
    let decaying = with_spectrum(140, 170, |j| 0.8f64.powi(j as i32));
    let rising = with_spectrum(140, 170, |j| 0.8f64.powi(139 - j as i32));
    let nearby = &decaying + 1e-4 * random(140, 170, 5);
    let series = [
        (&decaying, 0.1),
        (&nearby, 0.005),
        (&rising, 0.1),
        (&random(20, 9, 6), 1.0),
        (&decaying, 0.5),
    ];
    for method in METHODS {
        let mut svt = Svt::<f64>::new(method);
        for (step, (matrix, threshold)) in series.into_iter().enumerate() {
            let (error, _) = error(
                &mut svt,
                matrix.as_ref(),
                threshold,
                1.0,
                &shrink(matrix.as_ref(), threshold),
            );
            assert!(error < 1e-7, "{method:?} at step {step}: {error}");
        }
    }
}

#[test]
fn thresholding_refuses_bad_input() {
    let mut svt = Svt::new(SvtMethod::Automatic);
    assert!(matches!(svt.apply(identity(2).as_mut(), -1.0), Err(Error::InvalidParameter { .. })));
    assert!(matches!(svt.apply((f64::NAN * identity(2)).as_mut(), 1.0), Err(Error::Numerical(_))));
    assert_eq!(svt.apply(Mat::zeros(0, 3).as_mut(), 1.0), Ok(vec![]));
}

#[test]
fn conjugate_gradients_match_a_dense_solve_at_any_scale() {
    let factor = random(37, 37, 1);
    let (matrix, rhs) = (&factor * factor.transpose() + identity(37), random(37, 1, 2));
    let expected = matrix.partial_piv_lu().solve(&rhs);
    let diagonal = Vec::from_iter((0..37).map(|i| matrix[(i, i)]));
    let multiply = |x: &[f64], out: &mut [f64]| {
        out.copy_from_slice((&matrix * MatRef::from_column_major_slice(x, 37, 1)).col_as_slice(0));
    };
    for scale in [1e-200, 1.0, 1e200] {
        let (mut x, rhs) = (Mat::zeros(37, 1), scale * &rhs);
        let outcome = ConjugateGradient::default().solve(
            multiply,
            &diagonal,
            rhs.col_as_slice(0),
            x.col_as_slice_mut(0),
        );
        assert!(outcome.unwrap().converged && (x / scale - &expected).norm_max() < 1e-8);
    }
    let mut short = ConjugateGradient::default().max_iterations(3);
    let outcome = short.solve(multiply, &diagonal, rhs.col_as_slice(0), &mut [0.0; 37]).unwrap();
    assert_eq!((outcome.iterations, outcome.converged), (3, false));
    let outcome = short.solve(multiply, &diagonal, &[0.0; 37], &mut [0.0; 37]).unwrap();
    assert_eq!((outcome.iterations, outcome.converged), (0, true));
}

#[test]
fn conjugate_gradients_refuse_a_system_that_is_not_positive_definite() {
    let mut solver = ConjugateGradient::default();
    for factor in [-1.0, f64::NAN] {
        let outcome = solver.solve(|x, out| out[0] = factor * x[0], &[1.0], &[1.0], &mut [0.0]);
        assert!(matches!(outcome, Err(Error::Numerical(_))));
    }
    let outcome = solver.solve(|x, out| out[0] = x[0], &[0.0], &[1.0], &mut [0.0]);
    assert!(matches!(outcome, Err(Error::InvalidParameter { .. })));
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn thresholding_is_non_expansive(rows in 1..40usize, columns in 1..40usize, threshold in 0.0..8.0, method in 0..5usize, seed in 0..1000u64) {
        let mut a = random(rows, columns, seed);
        let mut b = &a + 0.2 * random(rows, columns, seed + 1);
        let before = (&a - &b).norm_l2();
        let mut svt = Svt::new(METHODS[method]);
        svt.apply(a.as_mut(), threshold).unwrap();
        svt.apply(b.as_mut(), threshold).unwrap();
        prop_assert!((a - b).norm_l2() <= before * (1.0 + 1e-6));
    }

    #[test]
    fn the_sylvester_operator_is_its_kronecker_matrix(frames in 1..8usize, dims in 1..=3usize, columns in 1..9usize, seed in 0..1000u64) {
        let rows = frames * dims;
        let edges = (0..2 * columns).map(|i| (i % columns, (i * i + seed as usize) % columns, 1.0 + i as f64));
        let points = Graph::from_weighted_edges(columns, edges).unwrap().laplacian(Laplacian::RandomWalk);
        let times = Graph::chain(frames).unwrap().laplacian(Laplacian::RandomWalk);
        let mask = random(rows, columns, seed);
        let weights = Mat::from_fn(rows, columns, |i, j| 0.1 + f64::from(mask[(i, j)] > 0.0));
        let system = Sylvester::new(weights.as_ref()).unwrap().columns(0.7, &points).unwrap().rows(1.3, &times, dims).unwrap();

        let (lc, lr) = (dense(&points), dense(&times).kron(identity(dims)));
        let mut kronecker = 0.7 * (lc.transpose() * &lc).kron(identity(rows)) + 1.3 * identity(columns).kron(lr.transpose() * &lr);
        (0..rows * columns).for_each(|i| kronecker[(i, i)] += weights[(i % rows, i / rows)]);

        let rhs = random(rows, columns, seed + 1);
        let image = system.apply(rhs.as_ref()).unwrap();
        prop_assert!((stacked(image.as_ref()) - &kronecker * stacked(rhs.as_ref())).norm_max() < 1e-12);
        let mut y = Mat::zeros(rows, columns);
        prop_assert!(system.solve(rhs.as_ref(), y.as_mut(), &mut ConjugateGradient::default()).unwrap().converged);
        prop_assert!((stacked(y.as_ref()) - kronecker.partial_piv_lu().solve(stacked(rhs.as_ref()))).norm_max() < 1e-8);
    }
}

//! Dense reference computations, and the data that the tests share.

use pointfill::graph::Graph;
use pointfill::linalg::faer::{Mat, MatRef};
use pointfill::linalg::sprs::CsMat;
use pointfill::solvers::{Copc, Dcopc, Dlsm, Gmc, Lsm, Pca, Scopc, Sli, Stli, SvtIteration};
use pointfill::synthetic::{self, Damage};
use pointfill::{Observations, Scalar, Sequence, Shape, Solver};
use proptest::test_runner::{Config, RngSeed};

pub fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn random(rows: usize, columns: usize, seed: u64) -> Mat<f64> {
    let full_rank = synthetic::low_rank::<f64>(rows, columns, rows.min(columns), seed).unwrap();
    matrix_of(&full_rank)
}

/// The papers' animation matrix: a row for each coordinate of each frame.
pub fn matrix_of(sequence: &Sequence<f64>) -> Mat<f64> {
    let Shape { frames, points, dims } = sequence.shape();
    Mat::from_fn(frames * dims, points, |row, point| sequence.point(row / dims, point)[row % dims])
}

pub fn dense(sparse: &CsMat<f64>) -> Mat<f64> {
    Mat::from_fn(sparse.rows(), sparse.cols(), |i, j| sparse.get(i, j).copied().unwrap_or(0.0))
}

pub fn identity(size: usize) -> Mat<f64> {
    Mat::identity(size, size)
}

/// The columns, one under the other.
pub fn stacked(matrix: MatRef<'_, f64>) -> Mat<f64> {
    let rows = matrix.nrows();
    Mat::from_fn(rows * matrix.ncols(), 1, |i, _| matrix[(i % rows, i / rows)])
}

/// Singular value thresholding by its definition.
pub fn shrink(matrix: MatRef<'_, f64>, threshold: f64) -> Mat<f64> {
    let svd = matrix.thin_svd().unwrap();
    let (u, values) = (svd.U(), svd.S().column_vector());
    Mat::from_fn(u.nrows(), u.ncols(), |i, j| u[(i, j)] * (values[j] - threshold).max(0.0))
        * svd.V().transpose()
}

/// A waving cloth, its mesh, and what is seen of it.
pub struct Scene<T> {
    pub truth: Sequence<T>,
    pub mesh: Graph,
    pub observed: Observations<T>,
}

pub fn cloth<T: Scalar>(frames: usize, points: usize, known: f64, seed: u64) -> Scene<T> {
    let animation = synthetic::cloth(frames, points, seed).unwrap();
    Scene {
        mesh: Graph::from_faces(points, &animation.faces).unwrap(),
        observed: Damage::uniform(known).apply(&animation.sequence, seed).unwrap(),
        truth: animation.sequence,
    }
}

/// `observed` without the points for which `hidden(frame, point)` holds.
pub fn hide<T: Scalar>(
    observed: &Sequence<T>,
    hidden: impl Fn(usize, usize) -> bool,
) -> Observations<T> {
    let Shape { frames, points, .. } = observed.shape();
    let seen = Vec::from_iter((0..frames * points).map(|i| !hidden(i / points, i % points)));
    Observations::with_mask(observed.clone(), &seen).unwrap()
}

/// The root-mean-square difference of the coordinates. It is NaN if one is.
pub fn rms<T: Scalar>(a: &Sequence<T>, b: &Sequence<T>) -> f64 {
    assert_eq!(a.shape(), b.shape());
    let squares = a.values().iter().zip(b.values()).map(|(a, b)| (a.as_f64() - b.as_f64()).powi(2));
    (squares.sum::<f64>() / a.values().len() as f64).sqrt()
}

/// The solvers that use a graph of the points, with the given one or else an estimate.
pub fn graph_solvers<T: Scalar>(graph: Option<&Graph>) -> Vec<Box<dyn Solver<T>>> {
    macro_rules! boxed {
        ($($solver:ty),*) => {
            vec![$(Box::new(graph.into_iter().fold(<$solver>::default(), <$solver>::graph))),*]
        };
    }
    boxed![Scopc, Gmc, Dcopc, Lsm, Dlsm, Sli, Stli]
}

/// Every solver but PCA, which takes missing points for zeros.
pub fn completing_solvers<T: Scalar>(graph: Option<&Graph>) -> Vec<Box<dyn Solver<T>>> {
    let mut solvers = graph_solvers(graph);
    solvers.push(Box::new(Copc::default()));
    solvers.push(Box::new(SvtIteration::default()));
    solvers
}

pub fn all_solvers<T: Scalar>(graph: Option<&Graph>) -> Vec<Box<dyn Solver<T>>> {
    let mut solvers = completing_solvers(graph);
    solvers.push(Box::new(Pca::default()));
    solvers
}

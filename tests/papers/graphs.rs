//! Graphs against brute force, and the invariants of their Laplacians.

use std::collections::BTreeSet;

use approx::assert_relative_eq;
use pointfill::graph::{Features, Graph, Laplacian, Neighbourhood, Weighting};
use pointfill::linalg::faer::{Mat, Side};
use pointfill::solvers::{GraphRecipe, PointSpace};
use pointfill::{Error, Sequence, Shape, synthetic};
use proptest::prelude::*;

use crate::support::{cases, dense, matrix_of, random};

/// The columns of `cloud` as vertices.
fn features(cloud: &Mat<f64>) -> Features {
    Features::new(
        cloud.col_iter().flat_map(|column| column.iter().copied()).collect(),
        cloud.nrows(),
    )
    .unwrap()
}

fn edges(graph: &Graph) -> BTreeSet<(usize, usize)> {
    graph.adjacency().iter().map(|(_, pair)| pair).filter(|(a, b)| a < b).collect()
}

fn distance(features: &Features, a: usize, b: usize) -> f64 {
    features.of(a).zip(features.of(b)).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn nearest_neighbours_match_brute_force(count in 1..300usize, width in 1..13usize, k in 1..20usize, exponent in -30..30, seed in 0..1000u64) {
        let cloud = features(&(10f64.powi(exponent) * random(width, count, seed)));
        let mut expected = BTreeSet::new();
        for a in 0..count {
            let mut others = Vec::from_iter((0..count).filter(|&b| b != a).map(|b| (distance(&cloud, a, b), b)));
            others.sort_by(|a, b| a.0.total_cmp(&b.0));
            expected.extend(others.iter().take(k).map(|&(_, b)| (a.min(b), a.max(b))));
        }
        prop_assert_eq!(edges(&Graph::connect(&cloud, Neighbourhood::Nearest(k), Weighting::Binary).unwrap()), expected);
    }

    #[test]
    fn close_pairs_and_their_weights_match_brute_force(count in 1..200usize, width in 1..5usize, radius in 1.0..100.0, seed in 0..1000u64) {
        let cloud = features(&(100.0 * random(width, count, seed)));
        let graph = Graph::connect(&cloud, Neighbourhood::Within(radius), Weighting::Gaussian { width: Some(40.0) }).unwrap();
        let expected = Mat::from_fn(count, count, |a, b| {
            let distance = distance(&cloud, a, b);
            if a != b && distance <= radius { (-distance * distance / 3200.0).exp() } else { 0.0 }
        });
        prop_assert!((dense(graph.adjacency()) - expected).norm_max() < 1e-12);
    }

    #[test]
    fn laplacians_keep_their_invariants(list in prop::collection::vec((0..15usize, 0..15usize, 0.1..5.0), 0..30)) {
        let graph = Graph::from_weighted_edges(15, list).unwrap();
        let [combinatorial, walk] = [Laplacian::Combinatorial, Laplacian::RandomWalk].map(|kind| dense(&graph.laplacian(kind)));
        prop_assert_eq!(combinatorial.as_ref(), combinatorial.transpose());
        for laplacian in [&combinatorial, &walk] {
            prop_assert!((laplacian * Mat::<f64>::ones(15, 1)).norm_max() < 1e-12);
        }
        let degrees = Mat::from_fn(15, 15, |i, j| if i == j { combinatorial[(i, i)] } else { 0.0 });
        prop_assert!((&degrees * walk - &combinatorial).norm_max() < 1e-12);
        prop_assert!((degrees - dense(graph.adjacency()) - &combinatorial).norm_max() < 1e-12);
        let values = combinatorial.self_adjoint_eigenvalues(Side::Lower).unwrap();
        prop_assert!(values[0] > -1e-10);
        let zeros = values.iter().filter(|&&value| value < 1e-9).count();
        prop_assert_eq!(zeros, BTreeSet::from_iter(graph.components()).len());
    }
}

#[test]
fn faces_and_chains_give_their_sides() {
    let graph = Graph::from_faces(6, [vec![0, 1, 2, 3], vec![2, 1, 4]]).unwrap();
    assert_eq!(edges(&graph), [(0, 1), (0, 3), (1, 2), (1, 4), (2, 3), (2, 4)].into());
    assert_eq!(graph.components(), [0, 0, 0, 0, 0, 5]);
    assert_eq!(edges(&Graph::chain(3).unwrap()), [(0, 1), (1, 2)].into());
    let refusal = Error::VertexOutOfRange { what: "face", position: 0, vertex: 3, vertices: 3 };
    assert_eq!(Graph::from_faces(3, [[0, 1, 3]]), Err(refusal));
}

#[test]
fn identical_points_get_k_neighbours_of_weight_one() {
    let cloud = Features::new(vec![2.5; 300], 3).unwrap();
    let graph =
        Graph::connect(&cloud, Neighbourhood::Nearest(4), Weighting::Gaussian { width: None })
            .unwrap();
    assert!((0..100).all(|vertex| graph.neighbours(vertex).len() >= 4));
    assert!(graph.adjacency().data().iter().all(|&weight| weight == 1.0));
}

#[test]
fn the_average_cloud_is_the_weighted_mean() {
    let sequence = Sequence::new(vec![0.0, 4.0, 8.0, 0.0], Shape::new(2, 2, 1)).unwrap();
    let cloud = Features::average_cloud(&sequence, Some(&[3.0, 1.0])).unwrap();
    assert_eq!(Vec::from_iter(cloud.of(0).chain(cloud.of(1))), [2.0, 3.0]);
    assert!(Features::average_cloud(&sequence, Some(&[0.0, 0.0])).is_err());
}

#[test]
fn principal_features_keep_the_distances_of_a_low_rank_sequence() {
    let sequence = synthetic::low_rank::<f64>(250, 130, 9, 3).unwrap();
    let matrix = matrix_of(&sequence);
    let (points, frames) =
        (Features::trajectories(&sequence).unwrap(), Features::frames(&sequence).unwrap());
    for (a, b) in [(0, 1), (5, 129), (77, 31)] {
        assert_relative_eq!(
            distance(&points, a, b),
            (matrix.col(a) - matrix.col(b)).norm_l2() / 250f64.sqrt(),
            max_relative = 1e-8
        );
        assert_relative_eq!(
            distance(&frames, a, b),
            (matrix.row(a) - matrix.row(b)).norm_l2() / 130f64.sqrt(),
            max_relative = 1e-8
        );
    }
}

#[test]
fn trajectories_find_the_neighbours_that_the_average_cloud_loses_in_a_turn() {
    // A rod makes one whole turn about its end, so every point's mean is that end.
    let coordinate = |frame: usize, point: usize, axis: usize| {
        let angle = std::f64::consts::TAU * frame as f64 / 40.0;
        (point as f64).powf(1.1) * [angle.cos(), angle.sin()][axis]
    };
    let rod = Sequence::from_fn(Shape::new(40, 30, 2), coordinate).unwrap();
    let build = |space| {
        GraphRecipe { space, neighbourhood: Neighbourhood::Nearest(1), ..GraphRecipe::default() }
            .build(&rod)
            .unwrap()
    };
    assert_eq!(build(PointSpace::Trajectories), Graph::chain(30).unwrap());
    assert_ne!(build(PointSpace::AverageCloud), Graph::chain(30).unwrap());
}

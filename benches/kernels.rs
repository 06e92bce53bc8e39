//! The numerical kernels, beside a matrix product and a copy that show what the machine can do.

use std::hint::black_box;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use pointfill::graph::{Features, Graph, Laplacian, Neighbourhood, Weighting};
use pointfill::linalg::faer::{Mat, MatRef};
use pointfill::linalg::{ConjugateGradient, Svt, SvtMethod, Sylvester};
use pointfill::{Scalar, Sequence, synthetic};
use rayon::prelude::*;

/// The size of the papers' Samba.
const FRAMES: usize = 175;
const POINTS: usize = 10_000;

fn animation_matrix<T: Scalar>(sequence: &Sequence<T>) -> Mat<T> {
    let shape = sequence.shape();
    Mat::from_fn(shape.frames * shape.dims, shape.points, |row, point| {
        sequence.point(row / shape.dims, point)[row % shape.dims]
    })
}

fn machine(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("machine");
    let square = Mat::<f32>::ones(1024, 1024);
    group.throughput(Throughput::Elements(2 << 30));
    group.bench_function("matmul flops", |bench| bench.iter(|| &square * &square));
    let (source, mut target) = (vec![1f32; 1 << 24], vec![0f32; 1 << 24]);
    group.throughput(Throughput::Bytes(8 << 24));
    group.bench_function("copy", |bench| {
        bench.iter(|| {
            let chunks = target.par_chunks_mut(1 << 16).zip(black_box(&source).par_chunks(1 << 16));
            chunks.for_each(|(target, source)| target.copy_from_slice(source));
        });
    });
}

fn threshold<T: Scalar>(criterion: &mut Criterion, name: &str, matrix: MatRef<'_, T>, share: f64) {
    let mut group = criterion.benchmark_group(format!("svt/{name}"));
    let threshold = share * matrix.norm_l2().as_f64();
    let direct = [SvtMethod::Exact, SvtMethod::Gram].into_iter().filter(|_| matrix.nrows() < 1000);
    for method in direct.chain([SvtMethod::Randomized, SvtMethod::Lanczos, SvtMethod::Automatic]) {
        group.bench_function(format!("{method:?}"), |bench| {
            let shrink =
                |copy: &mut Mat<T>| Svt::new(method).apply(copy.as_mut(), threshold).unwrap();
            bench.iter_batched_ref(|| matrix.to_owned(), shrink, BatchSize::PerIteration);
        });
    }
}

fn thresholding(criterion: &mut Criterion) {
    let body = synthetic::body::<f32>(FRAMES, POINTS, 1).unwrap().sequence;
    threshold(criterion, "body f32", animation_matrix(&body).as_ref(), 3e-3);
    threshold(criterion, "body f64", animation_matrix(&body.cast::<f64>()).as_ref(), 3e-3);
    let square = synthetic::low_rank::<f32>(5000, 5000, 20, 1).unwrap();
    threshold(
        criterion,
        "rank 20",
        MatRef::from_column_major_slice(square.values(), 5000, 5000),
        0.05,
    );
    let markers = synthetic::markers::<f32>(100_000, 40, 1).unwrap();
    threshold(
        criterion,
        "markers",
        MatRef::from_row_major_slice(markers.values(), 100_000, 120).transpose(),
        3e-3,
    );
}

fn sylvester(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("sylvester");
    let body = synthetic::body::<f32>(FRAMES, POINTS, 1).unwrap();
    let points =
        Graph::from_faces(POINTS, &body.faces).unwrap().laplacian(Laplacian::Combinatorial);
    let frames = Graph::chain(FRAMES).unwrap().laplacian(Laplacian::RandomWalk);
    let y = animation_matrix(&body.sequence);
    let weights = Mat::from_fn(y.nrows(), POINTS, |i, j| 0.01 + f32::from((i / 3 + j) % 3 == 0));
    let columns = Sylvester::new(weights.as_ref()).unwrap().columns(1e-3, &points).unwrap();
    let both = columns.clone().rows(1e-3, &frames, 3).unwrap();
    for (name, system) in [("columns", columns), ("rows and columns", both)] {
        group.bench_function(format!("{name}/apply"), |bench| {
            bench.iter(|| system.apply(y.as_ref()))
        });
        let mut solver = ConjugateGradient::default().max_iterations(10);
        group.bench_function(format!("{name}/10 cg steps"), |bench| {
            bench.iter(|| system.solve(y.as_ref(), y.clone().as_mut(), &mut solver));
        });
    }
}

fn graphs(criterion: &mut Criterion) {
    for (frames, points) in [(FRAMES, POINTS), (30, 500_000)] {
        let mut group = criterion.benchmark_group(format!("graph/{frames}x{points}"));
        let body = synthetic::body::<f32>(frames, points, 1).unwrap();
        let features = Features::trajectories(&body.sequence).unwrap();
        let connect =
            |neighbourhood| Graph::connect(&features, neighbourhood, Weighting::Binary).unwrap();
        let mesh = Graph::from_faces(points, &body.faces).unwrap();
        let radius = 2.0 / (points as f64).sqrt();
        group.bench_function("trajectories", |bench| {
            bench.iter(|| Features::trajectories(&body.sequence))
        });
        group.bench_function("average cloud", |bench| {
            bench.iter(|| Features::average_cloud(&body.sequence, None))
        });
        group.bench_function("nearest", |bench| bench.iter(|| connect(Neighbourhood::Nearest(6))));
        group.bench_function("within", |bench| {
            bench.iter(|| connect(Neighbourhood::Within(radius)))
        });
        group
            .bench_function("faces", |bench| bench.iter(|| Graph::from_faces(points, &body.faces)));
        group.bench_function("laplacian", |bench| {
            bench.iter(|| mesh.laplacian(Laplacian::Combinatorial))
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = machine, thresholding, sylvester, graphs
}
criterion_main!(benches);

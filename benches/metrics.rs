//! Each score, on a mesh animation of the papers' size.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use pointfill::graph::Graph;
use pointfill::metrics;
use pointfill::synthetic::{self, Animation};

fn scores(criterion: &mut Criterion) {
    let (frames, points) = (175, 10_000);
    let Animation { sequence: truth, faces } = synthetic::body::<f32>(frames, points, 1).unwrap();
    let result = synthetic::body(frames, points, 2).unwrap().sequence;
    let graph = Graph::from_faces(points, faces).unwrap();
    let mut group = criterion.benchmark_group("metrics");
    group.sample_size(10).throughput(Throughput::Elements((frames * points) as u64));
    group.bench_function("kg", |bench| bench.iter(|| metrics::kg_error(&truth, &result).unwrap()));
    group.bench_function("distances", |bench| {
        bench.iter(|| metrics::distances(&truth, &result).unwrap())
    });
    group.bench_function("nmsve", |bench| {
        bench.iter(|| metrics::nmsve(&truth, &result, &graph).unwrap())
    });
}

criterion_group!(benches, scores);
criterion_main!(benches);

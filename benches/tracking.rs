//! Setting up a tracker, and following a dancer through scans of two sizes.

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use pointfill::synthetic;
use pointfill::tracking::Tracker;

fn tracking(criterion: &mut Criterion) {
    const FRAMES: usize = 20;
    let truth = synthetic::body::<f32>(FRAMES, 10_000, 1).unwrap();
    let tracker = || Tracker::with_template(truth.sequence.frame(0), &truth.faces).unwrap();
    let mut group = criterion.benchmark_group("tracking");
    group.sample_size(10).bench_function("template", |bench| bench.iter(tracker));
    group.throughput(Throughput::Elements(FRAMES as u64));
    for points in [6000, 300_000] {
        let scans = synthetic::scans(&truth, points, 2, 2).unwrap();
        group.bench_function(format!("frames of {points} points"), |bench| {
            bench.iter_batched(
                tracker,
                |tracker| tracker.track(&scans).unwrap(),
                BatchSize::PerIteration,
            )
        });
    }
}

criterion_group!(benches, tracking);
criterion_main!(benches);

//! `MarkerGp` on long gaps, crowded gaps and scattered losses.

use criterion::{Criterion, criterion_group, criterion_main};
use pointfill::Solver;
use pointfill::solvers::MarkerGp;
use pointfill::synthetic::{self, Damage};

fn marker_gp(criterion: &mut Criterion) {
    let truth = synthetic::markers::<f32>(5000, 40, 1).unwrap();
    let mut group = criterion.benchmark_group("marker-gp");
    group.sample_size(10);
    for (name, damage) in [
        ("long gaps", Damage::gaps(0.98, 240..=240)),
        ("crowded gaps", Damage::gaps(0.7, 20..=100)),
        ("uniform loss", Damage::uniform(0.5)),
    ] {
        let observed = damage.noise(3e-4).apply(&truth, 2).unwrap();
        group.bench_function(name, |bench| {
            bench.iter(|| MarkerGp::default().solve(&observed).unwrap())
        });
    }
}

criterion_group!(benches, marker_gp);
criterion_main!(benches);

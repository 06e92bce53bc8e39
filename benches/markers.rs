//! `MarkerGp` on long gaps, crowded gaps and scattered losses, and the default on wrong samples.

use criterion::{Criterion, criterion_group, criterion_main};
use pointfill::solvers::{Auto, MarkerGp};
use pointfill::synthetic::{self, Damage};
use pointfill::{Run, Solver};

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

fn wrong_samples(criterion: &mut Criterion) {
    let truth = synthetic::markers::<f32>(5000, 40, 1).unwrap();
    let mut group = criterion.benchmark_group("wrong samples");
    group.sample_size(10);
    let faults = Damage::gaps(0.9, 5..=120).bursts(600, 0.1).swaps(30).ghosts(8, 0.1).held(8);
    let runs = [
        ("believed", 3e-4, Run::default().screen(false)),
        ("screened", 3e-4, Run::default()),
        ("denoised", 3e-4, Run::default().denoise(true)),
        ("denoised, in groups", 5e-3, Run::default().denoise(true)),
    ];
    for (name, noise, run) in runs {
        let observed = faults.clone().noise(noise).apply(&truth, 2).unwrap();
        group.bench_function(name, |bench| {
            bench.iter(|| Auto::default().solve_with(&observed, run.clone()).unwrap())
        });
    }
}

criterion_group!(benches, marker_gp, wrong_samples);
criterion_main!(benches);

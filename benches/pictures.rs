//! Each picture, from the data to the bytes of its PNG file.

use criterion::{Criterion, criterion_group, criterion_main};
use pointfill::render::{Panel, Picture, Plot, Scene, gap_chart};
use pointfill::synthetic::{self, Damage};

fn pictures(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("pictures");
    group.sample_size(10);
    let mut time = |name: &str, draw: &dyn Fn() -> pointfill::Result<Picture>| {
        group.bench_function(name, |bench| bench.iter(|| draw().unwrap().to_png().unwrap()));
    };
    for points in [10_000, 500_000] {
        let body = synthetic::body::<f32>(1, points, 1).unwrap();
        let values = Vec::from_iter((0..points).map(|point| point as f32));
        for (kind, faces) in [("mesh", &body.faces[..]), ("cloud", &[])] {
            time(&format!("{kind} of {points}"), &|| {
                Scene::default()
                    .panel(Panel::heat_map("", &body.sequence, 0, &values)?)
                    .faces(faces)
                    .draw()
            });
        }
    }
    let recording = synthetic::markers::<f32>(100_000, 40, 1).unwrap();
    let observed = Damage::gaps(0.7, 20..=100).apply(&recording, 2).unwrap();
    time("gap chart", &|| gap_chart(&observed, &[]));
    let curve = (0..100_000).map(f64::from).map(|x| (x, x.sin()));
    time("plot", &|| Plot::new("", "", "").line("", curve.clone()).draw());
}

criterion_group!(benches, pictures);
criterion_main!(benches);

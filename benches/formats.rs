//! Writing, reading and patching each format.

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use pointfill::io::{self, Description, Precision, Recording, Writer};
use pointfill::synthetic::{self, Damage};

fn formats(criterion: &mut Criterion) {
    let meshes = (["npy", "npz", "pc2", "ply", "obj"].as_slice(), 175, 10_000);
    let markers = (["c3d", "trc", "csv"].as_slice(), 10_000, 40);
    for (extensions, frames, points) in [meshes, markers] {
        let truth = synthetic::body::<f32>(frames, points, 1).unwrap();
        let damaged = Damage::uniform(0.3).apply(&truth.sequence, 2).unwrap().into_sequence();
        let mut description = Description::new(damaged.shape(), Precision::Single);
        (description.rate, description.units) = (Some(100.0), Some("m".into()));
        description.faces = truth.faces.iter().map(|face| face.to_vec()).collect();
        for &extension in extensions {
            let folder = tempfile::tempdir().unwrap();
            let [input, output] =
                ["in", "out"].map(|it| folder.path().join(it).with_extension(extension));
            let create = |path| {
                let mut writer = Writer::create(path, &description).unwrap();
                writer.write(&damaged).unwrap();
                writer.finish().unwrap()
            };
            create(&input).commit().unwrap();
            let recording = Recording::open(&input).unwrap();
            let patch = || {
                let mut writer = Writer::like(&output, &recording).unwrap();
                writer.write(&truth.sequence).unwrap();
                writer.finish().unwrap()
            };

            // Outputs are not committed, so that no run waits to replace the one before.
            let mut group = criterion.benchmark_group(extension);
            group.sample_size(10).throughput(Throughput::Elements((frames * points) as u64));
            group.bench_function("create", |bench| bench.iter(|| create(&output)));
            group.bench_function("read", |bench| bench.iter(|| io::read::<f32>(&input).unwrap()));
            group.bench_function("patch", |bench| bench.iter(patch));
        }
    }
}

criterion_group!(benches, formats);
criterion_main!(benches);

//! Whole solves, with 30% of the points known.

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use pointfill::graph::Graph;
use pointfill::solvers::{
    Auto, Copc, Dcopc, Dlsm, Effort, Gmc, Linear, LocalRank, Lsm, Pca, Rigid, Scopc, Sli, Spline,
    Stli, Stream, SvtIteration,
};
use pointfill::synthetic::{self, Damage};
use pointfill::{Scalar, Sequence, Solver};

fn time<T: Scalar>(
    criterion: &mut Criterion,
    name: &str,
    truth: &Sequence<T>,
    solvers: &[&dyn Solver<T>],
) {
    let observed = Damage::uniform(0.3).apply(truth, 1).unwrap();
    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    for solver in solvers {
        group
            .bench_function(solver.name(), |bench| bench.iter(|| solver.solve(&observed).unwrap()));
    }
}

fn body<T: Scalar>(criterion: &mut Criterion) {
    let body = synthetic::body::<T>(100, 5000, 1).unwrap();
    let mesh = Graph::from_faces(5000, &body.faces).unwrap();
    let name = |graph| format!("body {}, {graph}", std::any::type_name::<T>());
    let plain: [&dyn Solver<T>; 7] = [
        &Linear,
        &Spline,
        &Pca::default(),
        &SvtIteration::default(),
        &Copc::default(),
        &Scopc::default(),
        &Dcopc::default(),
    ];
    time(criterion, &name("no mesh"), &body.sequence, &plain);
    let with_mesh: [&dyn Solver<T>; 7] = [
        &Scopc::default().graph(&mesh),
        &Gmc::default().graph(&mesh),
        &Dcopc::default().graph(&mesh),
        &Lsm::default().graph(&mesh),
        &Dlsm::default().graph(&mesh),
        &Sli::default().graph(&mesh),
        &Stli::default().graph(&mesh),
    ];
    time(criterion, &name("mesh"), &body.sequence, &with_mesh);
}

fn default<T: Scalar>(criterion: &mut Criterion) {
    let truth = synthetic::body::<T>(100, 5000, 1).unwrap().sequence;
    let mut group = criterion.benchmark_group(format!("default {}", std::any::type_name::<T>()));
    group.sampling_mode(SamplingMode::Flat);
    for (name, damage) in [
        ("uniform", Damage::uniform(0.3)),
        ("holes", Damage::holes(0.7)),
        ("camera", Damage::camera(0.4)),
        ("tracks", Damage::tracks(0.25)),
    ] {
        let observed = damage.apply(&truth, 1).unwrap();
        let solvers: [(_, &dyn Solver<T>); 4] = [
            ("rigid", &Rigid::default()),
            ("auto", &Auto::default()),
            ("local-rank", &LocalRank::default()),
            ("quick", &LocalRank::default().effort(Effort::Quick)),
        ];
        for (method, solver) in solvers {
            group.bench_function(format!("{method}, {name}"), |bench| {
                bench.iter(|| solver.solve(&observed).unwrap())
            });
        }
        group.bench_function(format!("stream, {name}"), |bench| {
            bench.iter(|| {
                let mut stream = Stream::new(5000, 3);
                (0..100)
                    .for_each(|frame| drop(stream.push(observed.sequence().frame(frame)).unwrap()));
                stream.finish().unwrap()
            })
        });
    }
}

fn matrix(criterion: &mut Criterion) {
    let truth = synthetic::low_rank::<f32>(1000, 1000, 10, 1).unwrap();
    time(criterion, "rank 10 matrix", &truth, &[&Copc::default(), &SvtIteration::default()]);
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = body::<f32>, body::<f64>, default::<f32>, default::<f64>, matrix
}
criterion_main!(benches);

//! The program with its default solver: trust, evaluation, tuning and the memory limit.

use pointfill::synthetic::{self, Damage};
use pointfill::{Sequence, io, metrics};
use serde_json::{Value, json};

use crate::command_line::{command, run};
use crate::support::*;

/// Writes a damaged body to `in.npy`, and returns the truth.
fn damaged(scratch: &Scratch, frames: usize, points: usize) -> Sequence<f32> {
    let truth = synthetic::body(frames, points, 1).unwrap().sequence;
    io::write(scratch.path("in.npy"), Damage::uniform(0.5).apply(&truth, 2).unwrap().sequence())
        .unwrap();
    truth
}

fn kg(scratch: &Scratch, truth: &Sequence<f32>, name: &str) -> f64 {
    metrics::kg_error(truth, &io::read::<f32>(scratch.path(name)).unwrap()).unwrap()
}

fn report(scratch: &Scratch) -> Value {
    serde_json::from_str(&scratch.text("r.json")).unwrap()
}

fn refusal(scratch: &Scratch, line: &str) -> String {
    let done = command(scratch, line).output().unwrap();
    assert_eq!(
        (done.status.code(), scratch.list("")),
        (Some(1), vec!["in.npy".to_owned()]),
        "{line}"
    );
    String::from_utf8(done.stderr).unwrap()
}

#[test]
fn denoising_names_the_outlier_and_saves_the_uncertainty() {
    let scratch = Scratch::new();
    damaged(&scratch, 40, 600);
    let mut input = io::read::<f32>(scratch.path("in.npy")).unwrap();
    input.point_mut(20, 123).copy_from_slice(&[3.0, 3.0, 3.0]);
    io::write(scratch.path("in.npy"), &input).unwrap();
    run(
        &scratch,
        "fill in.npy -o out.npy --denoise --report r.json --save-uncertainty u.npy --picture p.png",
    );
    assert_eq!(report(&scratch)["method"], "local-rank");
    assert_eq!(report(&scratch)["rejected_observations"], json!([[20, 123]]));
    for (entry, (radius, given)) in
        scratch.read("u.npy").into_iter().zip(input.values().chunks(3)).enumerate()
    {
        assert_eq!(radius > 0.0, given[0].is_nan() || entry == 20 * 600 + 123, "entry {entry}");
    }
}

#[test]
fn any_method_gives_an_uncertainty_when_asked() {
    let scratch = Scratch::new();
    damaged(&scratch, 40, 100);
    run(&scratch, "fill in.npy -o out.npy --method spline --save-uncertainty u.npy");
    for (radius, given) in scratch.read("u.npy").into_iter().zip(scratch.read("in.npy").chunks(3)) {
        assert_eq!(radius > 0.0, given[0].is_nan());
    }
}

#[test]
fn evaluate_ranks_the_methods() {
    let scratch = Scratch::new();
    damaged(&scratch, 40, 400);
    let (table, _) = run(&scratch, "evaluate in.npy --methods linear,local-rank,spline");
    let methods: Vec<_> = table.lines().skip(3).filter_map(|row| row.split(' ').next()).collect();
    assert_eq!(methods, ["local-rank", "spline", "linear"], "{table}");
}

#[test]
fn settings_that_the_method_lacks_are_refused_and_tuning_works() {
    let scratch = Scratch::new();
    let truth = damaged(&scratch, 30, 200);
    assert!(refusal(&scratch, "fill in.npy -o out.npy --tune").contains("--method copc"));
    assert!(refusal(&scratch, "fill in.npy -o out.npy --tau 0.1").contains("or scopc"));
    run(&scratch, "fill in.npy -o set.npy --method copc --tau 0.3");
    run(&scratch, "fill in.npy -o tuned.npy --method copc --tau 0.3 --tune");
    assert!(kg(&scratch, &truth, "tuned.npy") < 0.3 * kg(&scratch, &truth, "set.npy"));
}

#[test]
fn a_recording_past_the_memory_limit_is_filled_in_windows() {
    let scratch = Scratch::new();
    let truth = damaged(&scratch, 150, 400);
    assert!(
        refusal(&scratch, "fill in.npy -o out.npy --memory-limit 1M")
            .contains("at least --memory-limit")
    );
    assert!(
        refusal(&scratch, "fill in.npy -o out.csv --memory-limit 56M").contains("handled whole")
    );
    let (_, messages) = run(
        &scratch,
        "fill in.npy -o out.npy --memory-limit 56M --report r.json --save-uncertainty u.npy",
    );
    assert!(messages.contains("frames at a time"), "{messages}");
    run(&scratch, "fill in.npy -o whole.npy");
    assert!(kg(&scratch, &truth, "out.npy") < 4.0 * kg(&scratch, &truth, "whole.npy"));
    let missing = scratch.read("in.npy").iter().filter(|value| value.is_nan()).count() / 3;
    assert_eq!(report(&scratch)["filled"], missing);
    assert_eq!(scratch.read("u.npy").iter().filter(|&&radius| radius > 0.0).count(), missing);
}

//! The program with its default solver: trust, evaluation, tuning and the memory limit.

use pointfill::synthetic::{self, Damage};
use pointfill::{Sequence, Shape, io, metrics};
use serde_json::{Value, json};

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
    scratch.json("r.json")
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
    input.point_mut(20, 123).copy_from_slice(&[3.0, 2.9, 3.1]);
    io::write(scratch.path("in.npy"), &input).unwrap();
    run(
        &scratch,
        "fill in.npy -o out.npy --denoise --report r.json --save-uncertainty u.npy --picture p.png",
    );
    assert_eq!(report(&scratch)["method"], "local-rank");
    assert_eq!(report(&scratch)["rejected_observations"], json!([[20, 123]]));
    assert!(scratch.read("u.npy").iter().all(|radius| (0.0..0.1).contains(radius)));
    assert!(scratch.read("u.npy")[20 * 600 + 123] > 0.0);
}

#[test]
fn wrong_samples_are_named_and_kept_until_denoising_is_asked_for() {
    let (scratch, truth) = (Scratch::new(), synthetic::markers::<f32>(200, 30, 1).unwrap());
    let mut input = truth.clone();
    input.point_mut(50, 3)[1] += 0.2;
    for (frame, (to, from)) in (90..120).flat_map(|frame| [(frame, (7, 20)), (frame, (20, 7))]) {
        input.point_mut(frame, to).copy_from_slice(truth.point(frame, from));
    }
    io::write(scratch.path("in.npy"), &input).unwrap();
    let (_, messages) = run(&scratch, "fill in.npy -o out.npy --report r.json");
    for wanted in ["61 observations", "--denoise", "7 and 20 in frames 90 to 119"] {
        assert!(messages.contains(wanted), "{messages}");
    }
    assert_eq!(io::read::<f32>(scratch.path("out.npy")).unwrap(), input);
    let found = report(&scratch);
    assert_eq!(
        found["suspect_observations"].as_array().unwrap()[..3],
        [[50, 3], [90, 7], [90, 20]].map(|it| json!(it))
    );
    let swap =
        json!({ "points": [7, 20], "labels": ["7", "20"], "first_frame": 90, "last_frame": 119 });
    assert_eq!((&found["swaps"], &found["rejected"]), (&json!([swap]), &json!(0)));

    run(&scratch, "fill in.npy -o out.npy --report r.json --denoise");
    assert_eq!(report(&scratch)["rejected_observations"], found["suspect_observations"]);
    assert!(kg(&scratch, &truth, "out.npy") < 0.1);
    run(&scratch, "fill in.npy -o out.npy --report r.json --no-screen");
    assert_eq!(report(&scratch)["suspect_observations"], json!([]));
}

#[test]
fn a_confidence_of_zero_or_below_the_least_is_missing() {
    let (scratch, truth) = (Scratch::new(), synthetic::markers::<f32>(100, 8, 1).unwrap());
    io::write(scratch.path("in.npy"), &truth).unwrap();
    let message = refusal(&scratch, "fill in.npy -o out.npy --min-confidence 0.5");
    assert!(message.contains("no confidences"), "{message}");
    let rating = |frame, point, _| [0.0, 0.3, 0.5, 4.0][if frame == 40 { point } else { 3 }.min(3)];
    for (frames, name) in [(100, "c.npy"), (99, "short.npy")] {
        io::write(
            scratch.path(name),
            &Sequence::<f32>::from_fn(Shape::new(frames, 8, 1), rating).unwrap(),
        )
        .unwrap();
    }
    for (flags, filled) in [("", 1), (" --min-confidence 0.5", 2)] {
        run(&scratch, &format!("fill in.npy -o out.npy --report r.json --confidence c.npy{flags}"));
        assert_eq!(report(&scratch)["filled"], filled);
    }
    for (line, wanted) in
        [("-o out.npy --confidence short.npy", "(99, 8)"), ("-o c.npy --confidence c.npy", "c.npy")]
    {
        assert_refused(&scratch, &format!("fill in.npy {line}"), wanted);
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

#[test]
fn a_reference_is_matched_by_label_and_brought_to_the_inputs_units() {
    let scratch = Scratch::new();
    let trc = |units: &str, labels: &[&str], rows: &[Vec<f64>]| {
        let (frames, count) = (rows.len(), labels.len());
        let axes = (1..=count).map(|n| format!("X{n}\tY{n}\tZ{n}")).collect::<Vec<_>>().join("\t");
        let mut text = format!(
            "PathFileType\t4\t(X/Y/Z)\ta.trc\n\
             DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\n100\t100\t{frames}\t{count}\t{units}\n\
             Frame#\tTime\t{}\n\t\t{axes}\n\n",
            labels.join("\t\t\t")
        );
        for (frame, row) in rows.iter().enumerate() {
            let cells = row.iter().map(|value| format!("\t{value}")).collect::<String>();
            text += &format!("{}\t{}{cells}\n", frame + 1, frame as f64 / 100.0);
        }
        text
    };
    let rest =
        [[0.1, 0.2, 0.9], [0.2, 0.2, 0.9], [0.1, 0.3, 0.9], [0.1, 0.2, 0.8], [0.2, 0.3, 0.7]];
    let at = |frame: usize, point: usize| {
        let ([x, y, z], (sine, cosine)) = (rest[point], (0.05 * frame as f64 + 1.0).sin_cos());
        [x * cosine - y * sine, x * sine + y * cosine, z].map(|metres| 1000.0 * metres)
    };
    let row = |frame| (0..4).flat_map(|point| at(frame, point)).chain([NAN; 3]).collect();
    let labels = ["A", "B", "C", "D", "Medial"];
    scratch.put("walk.trc", trc("mm", &labels, &Vec::from_iter((0..30).map(row))));
    let standing = [4, 2, 0, 1, 3].into_iter().flat_map(|point| rest[point]).collect::<Vec<_>>();
    scratch.put(
        "static.trc",
        trc("m", &["S:Medial", "S:C", "S:A", "S:B", "S:D"], std::slice::from_ref(&standing)),
    );
    run(&scratch, "fill walk.trc -o out.npy --reference static.trc");
    for (frame, cloud) in scratch.read("out.npy").chunks(15).enumerate() {
        approx::assert_abs_diff_eq!(cloud[12..], at(frame, 4)[..], epsilon = 0.5);
    }

    scratch.put("other.trc", trc("m", &["P", "Q", "R", "S", "T"], &[standing]));
    for (line, cause) in [
        ("fill walk.trc -o no.npy --reference other.trc", "shares no label"),
        ("fill walk.trc -o no.npy --reference static.trc --method linear", "a reference needs"),
        ("fill walk.trc -o static.trc --reference static.trc", "static.trc"),
    ] {
        assert_refused(&scratch, line, cause);
    }
}

#[test]
fn gaps_that_are_not_trusted_are_left_missing_and_listed() {
    let scratch = Scratch::new();
    let is_lost = |frame: usize| frame < 2 || frame == 20 || (100..140).contains(&frame);
    let value = |frame, _, axis| {
        if is_lost(frame) { NAN } else { (0.1 * frame as f64 + axis as f64).sin() }
    };
    io::write(
        scratch.path("in.npy"),
        &Sequence::from_fn(pointfill::Shape::new(400, 1, 3), value).unwrap(),
    )
    .unwrap();
    for (flags, runs) in [
        ("--no-extrapolate", json!([[0, 0, 1]])),
        ("--no-extrapolate --max-uncertainty 0.05", json!([[0, 0, 1], [0, 100, 139]])),
    ] {
        run(&scratch, &format!("fill in.npy -o out.npy --report r.json {flags}"));
        assert_eq!(report(&scratch)["skipped_runs"], runs);
        let missing = scratch.read("out.npy").iter().filter(|value| value.is_nan()).count();
        assert_eq!(report(&scratch)["unfilled"], missing / 3);
    }
}

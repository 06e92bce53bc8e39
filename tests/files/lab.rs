//! A day in a motion lab: batches, skipped markers, lists of gaps and pictures.

use serde_json::json;

use crate::support::*;

/// Four markers that move together at 50 Hz. The toe has a gap and a spike, and the ghost is lost.
fn trial(frames: usize) -> String {
    let row = |frame: usize| {
        let cell = |point: usize| {
            let [x, y] = [0.05, 0.03]
                .map(|speed| 100.0 * (speed * frame as f64).sin() + 40.0 * point as f64);
            let spike = if (frame, point) == (60, 0) { 300.0 } else { 0.0 };
            let is_hidden =
                (point == 0 && (20..30).contains(&frame)) || (point == 3 && frame >= 90);
            if is_hidden {
                ",,,".to_owned()
            } else {
                format!(",{:.3},{y:.3},{}", x + spike, 900 + point * point)
            }
        };
        format!("{}{}\n", frame + 1, String::from_iter((0..4).map(cell)))
    };
    let header = "Rate,50\n,=toe,,,S:heel,,,S:knee,,,S:*4,,\nFrame,X,Y,Z,X,Y,Z,X,Y,Z,X,Y,Z\n,mm,mm,mm,mm,mm,mm,mm,mm,mm,mm,mm,mm\n";
    header.to_owned() + &String::from_iter((0..frames).map(row))
}

#[test]
fn a_batch_goes_on_past_a_bad_file_and_gives_what_single_fills_give() {
    let scratch = Scratch::new();
    scratch.put("a.csv", trial(100));
    scratch.put("b.c3d", "broken");
    scratch.put("c.csv", trial(120));
    let done =
        command(&scratch, "fill a.csv b.c3d c.csv -o out --report out/r.json").output().unwrap();
    let table = String::from_utf8(done.stdout).unwrap();
    let rows = Vec::from_iter(
        table.lines().map(|row| Vec::from_iter(row.split_whitespace().take(4)).join(" ")),
    );
    assert_eq!(rows[1..], ["a.csv 20 0 1", "b.c3d failed: byte 0:", "c.csv 40 0 1"], "{table}");
    assert_eq!(done.status.code(), Some(1));
    assert_eq!(scratch.list("out"), ["a.csv", "a.r.json", "c.csv", "c.r.json"]);

    // A pattern that matches one file is a batch too.
    run(&scratch, "fill a.csv -o one");
    run(&scratch, "fill a.csv -o alone.csv");
    for copy in ["out/a.csv", "one/a.csv"] {
        approx::assert_abs_diff_eq!(
            scratch.read(copy)[..],
            scratch.read("alone.csv")[..],
            epsilon = 1e-6
        );
    }
    for (line, cause) in [
        ("fill a.csv c.csv -o .", "overwrite the input"),
        ("fill a.csv one/a.csv -o two", "two outputs"),
        ("fill a.csv c.csv -o all.csv", "names a folder"),
    ] {
        assert_refused(&scratch, line, cause);
    }
    assert_eq!(scratch.text("a.csv"), trial(100));
}

#[test]
fn skipped_markers_stay_as_they_are_and_teach_nothing() {
    let scratch = Scratch::new();
    scratch.put("in.csv", trial(100));
    scratch.put("other.csv", trial(100).replace(",909\n", ",-5\n"));
    let column = |name: &str, point: usize| {
        Vec::from_iter(scratch.read(name).chunks(3).skip(point).step_by(4).flatten().copied())
    };
    for flags in ["--skip **", "--skip S:*4 --denoise"] {
        run(&scratch, &format!("fill in.csv -o out.npy {flags} --report r.json"));
        run(&scratch, &format!("fill other.csv -o other.npy {flags}"));
        assert_same(&column("out.npy", 3), &column("in.csv", 3));
        assert_eq!(column("out.npy", 0), column("other.npy", 0));
        let report = scratch.json("r.json");
        assert_eq!(
            [&report["skipped_runs"], &report["unfillable_points"]],
            [&json!([[3, 90, 99]]), &json!([])]
        );
    }
    assert_refused(&scratch, "fill in.csv -o no.npy --skip knee,elbow", "--skip names elbow");
}

#[test]
fn the_summary_the_gaps_and_the_picture_say_where_to_look() {
    let scratch = Scratch::new();
    scratch.put("in.csv", trial(100));
    let line = "fill in.csv -o out.csv --save-gaps gaps.csv --save-uncertainty radii.csv --trajectories t.png";
    let (_, messages) = run(&scratch, line);
    let worst = messages.lines().find(|line| line.starts_with("least certain")).unwrap();
    assert!(
        worst.contains("=toe (") && worst.contains(" mm)") && !worst.contains("heel"),
        "{messages}"
    );
    assert!(messages.lines().last().unwrap().contains(" mm"), "{messages}");

    let (gaps, radii) = (scratch.text("gaps.csv"), scratch.text("radii.csv"));
    assert!(radii.starts_with("frame,'=toe_radius,S:heel_radius,"));
    let widest = |column: usize| {
        radii
            .lines()
            .skip(1)
            .map(|row| row.split(',').nth(column).unwrap().parse::<f64>().unwrap())
            .fold(0.0, f64::max) as f32
    };
    let expected = [
        format!("'=toe,filled,20,29,10,21,30,0.4,0.58,{},false", widest(1)),
        "'=toe,suspect,60,60,1,61,61,1.2,1.2,,false".to_owned(),
        format!("S:*4,filled,90,99,10,91,100,1.8,1.98,{},true", widest(4)),
    ];
    assert_eq!(Vec::from_iter(gaps.lines().skip(1)), expected);
    assert!(scratch.bytes("t.png").starts_with(b"\x89PNG"));
}

#[test]
fn the_picture_shows_the_least_certain_frame() {
    let scratch = Scratch::new();
    scratch.put("in.csv", trial(100));
    run(&scratch, "fill in.csv -o out.csv --picture a.png --save-uncertainty radii.npy");
    let doubts = Vec::from_iter(
        scratch.read("radii.npy").chunks(4).map(|it| it.iter().map(|it| it * it).sum::<f64>()),
    );
    let worst = (0..100).rev().max_by(|&a, &b| doubts[a].total_cmp(&doubts[b])).unwrap();
    run(&scratch, &format!("fill in.csv -o out.csv --picture b.png --frame {worst}"));
    assert!(scratch.bytes("a.png") == scratch.bytes("b.png"));
}

#[test]
fn labels_are_escaped_once_in_json() {
    let scratch = Scratch::new();
    scratch.put("in.csv", "\"a\tb\\c_x\",\"a\tb\\c_y\"\n1,2\n");
    run(&scratch, "fill in.csv -o out.csv --report r.json");
    let report = scratch.json("r.json");
    assert_eq!(report["labels"], json!(["a\tb\\c"]));
}

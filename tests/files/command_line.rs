//! The program, run as a user runs it.

use std::process::{Command, Stdio};

use pointfill::io;
use serde_json::json;

use crate::support::*;

/// A toe with a gap of two frames that is lost again at the end, and a heel that is never seen.
const TRIAL: &str =
    "time,toe_x,toe_y,heel_x,heel_y\n0,1,1,,\n0.1,,,,\n0.2,,,,\n0.3,4,7,,\n0.4,,,,\n";

#[test]
fn fill_writes_the_copy_the_mask_and_the_report_and_names_what_is_left() {
    let scratch = Scratch::new();
    scratch.put("in.csv", TRIAL);
    let line =
        "fill in.csv -o out.csv --method linear --report r.json --save-mask m.npy --threads 1";
    let (_, messages) = run(&scratch, line);
    assert!(
        messages.contains("left missing: heel") && messages.contains("filled 3 points"),
        "{messages}"
    );
    let toe: Vec<_> = scratch.read("out.csv").chunks(4).flat_map(|it| [it[0], it[1]]).collect();
    approx::assert_abs_diff_eq!(
        toe[..],
        [1.0, 1.0, 2.0, 3.0, 3.0, 5.0, 4.0, 7.0, 4.0, 7.0],
        epsilon = 1e-12
    );
    assert!(scratch.bytes("m.npy").ends_with(&[0, 0, 1, 0, 1, 0, 0, 0, 1, 0]));
    let report = scratch.json("r.json");
    let expected = json!({
        "method": "linear", "filled": 3, "unfilled": 5, "rate": 10.0, "empty_frames": [1, 2, 4],
        "unfillable_labels": ["heel"], "extrapolated_runs": [[0, 4, 4]], "rejected_observations": [],
    });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(key, value)| assert_eq!(&report[key], value, "{key}"));

    run(&scratch, "fill in.csv -o out.csv --method linear --max-gap 1");
    assert_eq!(scratch.text("out.csv"), TRIAL.replace("0.4,,", "0.4,4.0,7.0"));
}

#[test]
fn the_faces_of_the_input_or_of_a_mesh_locate_a_point_that_was_never_seen() {
    let scratch = Scratch::new();
    let fan =
        "v nan nan nan\nv 1 1 5\nv 3 1 5\nv 3 3 5\nv 1 3 5\nf 1 2 3\nf 1 3 4\nf 1 4 5\nf 1 5 2\n";
    scratch.put("in/0.obj", fan);
    scratch.put("in/1.obj", fan);
    run(&scratch, "convert in -o in.npy");
    for line in
        ["fill in -o out.npy --method lsm", "fill in.npy -o out.npy --method lsm --mesh in/0.obj"]
    {
        run(&scratch, line);
        approx::assert_abs_diff_eq!(scratch.read("out.npy")[..3], [2.0, 2.0, 5.0], epsilon = 1e-2);
    }
    assert!(
        run(&scratch, "fill in -o out.npy --method lsm --no-mesh").1.contains("left missing: 0")
    );
}

#[test]
fn bad_input_gets_one_line_and_no_output() {
    let scratch = Scratch::new();
    scratch.put("in.csv", TRIAL);
    scratch.put("seen.npy", npy("|b1", false, "(5, 2)", [1; 10]));
    scratch.put("infinite.npy", floats("(1, 1, 3)", &[1.0, f32::INFINITY, 1.0]));
    scratch.put("empty.npy", floats("(1, 1, 3)", &[f32::NAN; 3]));
    scratch.put("cut.npy", floats("(2, 1, 3)", &[1.0; 3]));
    scratch.put("poses.h5", b"\x89HDF");
    let before = scratch.list("");
    for (line, cause) in [
        ("fill absent.npy -o out.npy", "absent.npy"),
        ("fill infinite.npy -o out.npy --zeros real", "infinite"),
        ("fill empty.npy -o out.npy", "nothing is observed"),
        ("fill cut.npy -o out.npy --report r.json", "cut.npy, byte 140"),
        ("fill in.csv -o out.npy --tolerance -1", "must be positive"),
        ("fill in.csv -o out.npy --time-limit -1", "--time-limit"),
        ("fill in.csv -o out.npy --threads 0", "--threads"),
        ("fill in.csv -o out.npy --method magic", "magic"),
        ("fill in.csv -o out.npy --picture p.png --frame 5", "below 5"),
        ("fill in.csv -o out.npy --frame 1", "--frame needs --picture"),
        ("fill in.csv -o out.npy --up z --trajectories t.png", "--up needs --picture"),
        ("fill in.csv cut.npy -o out --turn 0", "--turn needs --picture"),
        ("compare in.csv in.csv --frame 1", "--frame needs --heat-map"),
        ("compare in.csv in.csv --heat-map h.ply --turn 9", "--turn needs --heat-map FILE.png"),
        ("fill in.csv -o out.npy --picture p.png --turn nan", "not a finite number"),
        ("fill in.csv -o out.npy --units=", "a unit needs a name"),
        ("track scans -o out.npy --units=", "a unit needs a name"),
        ("info in.csv --member xyz", "in.csv: --member needs an NPZ archive"),
        ("fill in.csv -o out.npy --member xyz", "in.csv: --member needs an NPZ archive"),
        ("fill in.csv cut.npy -o out --member xyz", "NPZ archive among the inputs"),
        ("fill in.csv ./in.csv -o new/out", "two outputs"),
        ("fill in.csv cut.npy -o new/out --report r.txt", "2 of 2 inputs failed"),
        ("fill in.csv -o out.npy --method spline --effort quick", "--effort needs --method auto"),
        ("fill in.csv -o out.npy --method copc --xi 1", "--boundary-weight needs --method dcopc"),
        ("fill in.csv -o out.npy --method marker-gp --mesh seen.npy", "--mesh needs --method"),
        (
            "fill in.csv -o out.npy --method linear --graph-from in.csv --picture p.png",
            "--graph-from needs --method",
        ),
        ("fill poses.h5 -o out.npy", "Python package"),
        ("fill cut.npy -o out.npy --axes points,xy", "must be the frames"),
        ("fill in.csv -o out.xyz", "no known format"),
        ("fill in.csv -o out.trc", "3D points only"),
        ("fill in.csv -o absent/out.npy", "folder absent"),
        ("fill in.csv -o ./in.csv", "overwrite the input"),
        ("fill in.csv -o out.npy --report in.csv", "overwrite the input"),
        ("fill in.csv -o out.npy --mask seen.npy --save-mask seen.npy", "overwrite the input"),
        ("fill in.csv -o out.npy --save-mask out.npy", "two outputs"),
        ("evaluate in.csv --max-gap 1", "are for fill"),
        ("evaluate in.csv --no-extrapolate", "are for fill"),
        ("convert in.csv -o in.csv", "overwrite the input"),
        ("compare in.csv empty.npy", "were expected"),
        ("demo --known 2", "2"),
    ] {
        let done = command(&scratch, line).output().unwrap();
        let message = String::from_utf8(done.stderr).unwrap();
        assert!(matches!(done.status.code(), Some(1 | 2)), "{line}: {message}");
        assert!(message.lines().count() == 1 && message.contains(cause), "{line}: {message}");
        assert_eq!(scratch.list(""), before, "{line}");
    }
    assert_eq!(scratch.text("in.csv"), TRIAL);
}

#[test]
fn info_and_compare_give_the_right_figures() {
    let scratch = Scratch::new();
    scratch.put("in.csv", TRIAL);
    let (info, _) = run(&scratch, "info in.csv --units px");
    for fact in [
        "5 frames × 2 points",
        "10 Hz",
        "px",
        "80.00% (8 of 10)",
        "1: heel",
        "2 frames of point toe (1 to 2)",
    ] {
        assert!(info.contains(fact), "{fact} is not in {info}");
    }
    scratch.put("truth.npy", floats("(2, 2)", &[-3.0, 3.0, -4.0, 4.0]));
    scratch.put("result.npy", floats("(2, 2)", &[-3.0, 3.5, -4.0, 4.5]));
    scratch.put("in.npy", floats("(2, 2)", &[-3.0, f32::NAN, -4.0, 4.0]));
    let (scores, _) = run(&scratch, "compare truth.npy result.npy --input in.npy");
    for fact in ["KG error       10.00\n", "NMSE           0.1000\n", "1 point: mean 0.5000"] {
        assert!(scores.contains(fact), "{fact} is not in {scores}");
    }
}

#[test]
fn every_picture_is_written() {
    let (scratch, truth) = (Scratch::new(), circles(8, 20));
    let mut damaged = truth.clone();
    damaged.point_mut(3, 7).fill(f32::NAN);
    io::write(scratch.path("truth.npy"), &truth).unwrap();
    io::write(scratch.path("in.npy"), &damaged).unwrap();
    run(&scratch, "fill in.npy -o out.npy --method copc --picture a.png --convergence b.png");
    run(&scratch, "info in.npy --chart c.png");
    run(&scratch, "compare truth.npy out.npy --heat-map d.png");
    assert!(run(&scratch, "demo --frames 12 --points 150 --sweep e.png").0.contains("scopc"));
    for name in ["a.png", "b.png", "c.png", "d.png", "e.png", "pointfill-demo.png"] {
        assert!(scratch.bytes(name).starts_with(b"\x89PNG"));
    }
    run(&scratch, "compare truth.npy out.npy --heat-map f.ply");
    let coloured = io::Recording::open(scratch.path("f.ply")).unwrap();
    let red = coloured.description().colours.iter().map(|[red, _, blue]| red > blue);
    assert!(red.enumerate().all(|(point, red)| red == (point == 7)));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let scratch = Scratch::new();
    scratch.put("in.csv", TRIAL);
    for line in ["info in.csv", "fill in.csv -o out.csv --method linear", "--help"] {
        let (_, pipe) = std::io::pipe().unwrap();
        let status =
            command(&scratch, line).stderr(pipe.try_clone().unwrap()).stdout(pipe).status();
        assert!(status.unwrap().success(), "{line}");
    }
}

#[cfg(unix)]
#[test]
fn a_disk_that_fills_up_leaves_nothing() {
    let scratch = Scratch::new();
    io::write(scratch.path("in.npy"), &circles(3, 1000)).unwrap();
    for output in ["out.npy", "out.npz", "out.csv", "out"] {
        let script = format!(
            "ulimit -f 8; exec \"$0\" fill in.npy -o {output} --method linear --report r.json"
        );
        let done = Command::new("sh")
            .args(["-c", &script, PROGRAM])
            .current_dir(scratch.path(""))
            .output()
            .unwrap();
        assert_eq!(done.status.code(), Some(1));
        assert_eq!(done.stderr.iter().filter(|&&byte| byte == b'\n').count(), 1, "{done:?}");
        assert_eq!(scratch.list(""), ["in.npy"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_interruption_in_mid_write_leaves_nothing() {
    use std::os::unix::process::ExitStatusExt;

    // The second frame is a pipe, so the program waits there with its output staged.
    let scratch = Scratch::new();
    scratch.put("in/0.obj", "v 1 2 3\n");
    assert!(Command::new("mkfifo").arg(scratch.path("in/1.obj")).status().unwrap().success());
    for (launcher, signals, last) in
        [("env", "INT", 2), ("env", "HUP", 1), ("nohup", "HUP TERM", 15)]
    {
        // The test's own launcher may have these signals ignored.
        let mut child = Command::new("env");
        child.args(["--default-signal=HUP,INT", launcher, PROGRAM, "convert", "in", "-o", "out"]);
        let mut child = child
            .current_dir(scratch.path(""))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let _pipe = std::fs::File::create(scratch.path("in/1.obj")).unwrap();
        assert_eq!(scratch.list("").len(), 2);
        let script = format!("for signal in {signals}; do kill -$signal {}; done", child.id());
        Command::new("sh").args(["-c", &script]).status().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(last));
        assert_eq!(scratch.list(""), ["in"]);
    }
}

//! Frame numbers, times and file numbers that skip or jump.

use pointfill::io::{Description, ReadOptions, Recording};
use pointfill::{Solver, solvers::Linear};

use crate::support::*;

/// A table whose point has the row's place as its x.
fn table(clock: &str, stamps: impl IntoIterator<Item = String>) -> String {
    let rows = stamps.into_iter().enumerate().map(|(row, stamp)| format!("{stamp},{row},0.5\n"));
    format!("{clock},a_x,a_y\n{}", String::from_iter(rows))
}

/// The frames that the rows fell on.
fn frames(recording: &Recording) -> Vec<usize> {
    let values = values(recording);
    (0..values.len() / 2).filter(|frame| !values[2 * frame].is_nan()).collect()
}

#[test]
fn what_the_stamps_skip_is_missing() {
    let scratch = Scratch::new();
    let kept = Vec::from_iter((0..200).filter(|it| !(40..70).contains(it) && it % 50 != 25));
    type Stamp = fn(f64) -> String;
    let clocks: [(&str, Stamp, _); 7] = [
        ("frame", |it| format!("{}", 7.0 + it), None),
        ("Frame#", |it| format!("{}", 10.0 * it), None),
        ("time", |it| format!("{:.3}", 2.5 + it / 240.0), Some(240.0)),
        ("t", |it| format!("{:.2}", it / 100.0), Some(100.0)),
        ("timestamp", |it| format!("{}", 1.7e9 + (it + 0.2 * (it * it).sin()) / 30.0), Some(30.0)),
        ("timestamp", |it| format!("{:.0}", it * 1000.0 / 30.0), None),
        ("Time (ms)", |it| format!("{:.1}", it * 1000.0 / 59.94), Some(59.94)),
    ];
    for (clock, stamp, rate) in clocks {
        let recording =
            scratch.open("in.csv", table(clock, kept.iter().map(|&it| stamp(it as f64))));
        assert_eq!(
            (frames(&recording), recording.description().rate),
            (kept.clone(), rate),
            "{clock}"
        );
    }
    let counted = kept.iter().enumerate().map(|(row, &it)| format!("{row},{}", it as f64 / 50.0));
    assert_eq!(frames(&scratch.open("in.csv", table("frame,time", counted))), kept);
}

#[test]
fn rounded_and_late_times_skip_nothing() {
    let scratch = Scratch::new();
    let all = Vec::from_iter(0..200);
    for rate in [30.0, 60.0, 120.0] {
        let recording = scratch.open(
            "in.csv",
            table("time", all.iter().map(|&it| format!("{:.2}", it as f64 / rate))),
        );
        assert_eq!((frames(&recording), recording.description().rate), (all.clone(), Some(rate)));
    }
    let kept = Vec::from_iter((0..300).filter(|&it| it != 100));
    let recording = scratch
        .open("in.csv", table("time", kept.iter().map(|&it| format!("{:.2}", it as f64 / 60.0))));
    assert_eq!((frames(&recording), recording.description().rate), (kept, Some(60.0)));
    let late =
        all.iter().map(|&it| format!("{}", (it as f64 + 0.7 * f64::from(it % 20 == 5)) / 30.0));
    assert_eq!(frames(&scratch.open("in.csv", table("time", late))), all);
}

#[test]
fn a_copy_gains_the_rows_that_were_filled_and_states_their_number() {
    let scratch = Scratch::new();
    let trc = "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\n50\t50\t3\t1\tmm\nFrame#\tTime\ta\n\
        1\t0.40\t1\t2\t3\n2\t0.42\t2\t3\t4\n5\t0.48\t5\t6\t7\n";
    scratch.edit(&scratch.open("in.trc", trc), "out.trc", &[(3, 0, [4.0, 5.0, 6.0])]);
    let grown = trc
        .replace("\t3\t1\tmm", "\t4\t1\tmm")
        .replace("5\t0.48", "4\t0.46\t4.0\t5.0\t6.0\n5\t0.48");
    assert_eq!(scratch.text("out.trc"), grown);
}

#[test]
fn nothing_is_put_into_a_jump_or_drawn_across_it() {
    let scratch = Scratch::new();
    for later in [1000, 0] {
        let stamps =
            (0..6).chain(later..later + 6).map(|it| format!("{it},{}", f64::from(it) / 4.0));
        let text = table("frame,time", stamps).replace(",5,0.5", ",,");
        let recording = scratch.open("in.csv", text);
        assert_eq!(
            (recording.description().shape.frames, &recording.description().cuts[..]),
            (12, &[6][..])
        );
        let solution = Linear.solve(&recording.observations::<f64>().unwrap()).unwrap();
        assert_eq!(
            (solution.sequence().point(5, 0), solution.report().extrapolated),
            (&[4.0, 0.5][..], 1)
        );

        scratch.edit(&recording, "out.tsv", &[]);
        assert!(
            scratch
                .text("out.tsv")
                .contains(&format!("\n{later}\t{:?}\t6.0", f64::from(later) / 4.0))
        );
    }
}

#[test]
fn a_new_trial_is_a_cut_and_a_take_may_show_nothing() {
    let scratch = Scratch::new();
    let stamps = (0..8).chain(10..18).map(|frame| format!("{},{frame}", frame / 10));
    assert_eq!(scratch.open("in.csv", table("trial,frame", stamps)).description().cuts, [8]);
    let recording =
        scratch.open("in.csv", table("frame", (0..6).map(|it| it.to_string())) + "100,,\n");
    assert_eq!(
        pointfill::fill(&recording.observations::<f64>().unwrap()).unwrap().report().extrapolated,
        1
    );
}

#[test]
fn the_start_time_survives_every_marker_format() {
    let scratch = Scratch::new();
    let mut options = ReadOptions::default();
    options.units = Some("Metres".into());
    let path = scratch.put("0.csv", "time,a_x,a_y,a_z\n2.5,1,2,3\n2.51,2,3,4\n2.52,3,4,5\n");
    let mut recording = Recording::open_with(path, options.clone()).unwrap();
    for name in ["1.trc", "2.c3d", "3.trc", "4.csv"] {
        scratch.edit(&recording, name, &[]);
        recording = Recording::open_with(scratch.path(name), options.clone()).unwrap();
        let description @ Description { rate, units, .. } = recording.description();
        assert_eq!(
            (description.time(0), *rate, units.as_deref()),
            (Some(2.5), Some(100.0), Some("m")),
            "{name}"
        );
    }
}

#[test]
fn file_numbers_give_the_order_and_the_missing_frames() {
    let scratch = Scratch::new();
    for (folder, names, skipped) in [
        ("a", ["f08", "f09", "f11", "f12"], "f10"),
        ("b", ["t_0.0", "t_0.25", "t_0.75", "t_1.0"], "t_0.50"),
        ("c", ["take1.8_x", "take1.9_x", "take1.11_x", "take1.12_x"], "take1.10_x"),
    ] {
        for (name, x) in names.iter().zip([0, 1, 3, 4]) {
            scratch.put(&format!("{folder}/{name}.obj"), format!("v {x} 7 8\n# kept\n"));
        }
        let recording = Recording::open(scratch.path(folder)).unwrap();
        assert_same(
            &Vec::from_iter(values(&recording).into_iter().step_by(3)),
            &[0.0, 1.0, NAN, 3.0, 4.0],
        );
        scratch.edit(&recording, &format!("{folder}-same"), &[]);
        assert_eq!(scratch.list(&format!("{folder}-same")), scratch.list(folder));
        scratch.edit(&recording, &format!("{folder}-full"), &[(2, 0, [2.0, 7.0, 8.0])]);
        assert_eq!(
            scratch.text(&format!("{folder}-full/{skipped}.obj")),
            "v 2.0 7.0 8.0\n# kept\n"
        );
    }
}

//! CSV and TRC, as people save them.

use pointfill::Shape;
use pointfill::io::{Description, ErrorKind, Place, Precision, Recording, Writer};

use crate::support::*;

pub const CSV: &str = "frame,time,toe_x,toe_y,toe_z,toe_score,note\n\
    5,0.00,1.50,2,3,0.9,\"a, \"\"b\"\"\nc\"\n6,0.02,,,,0.1,5\" off\n7,0.04,2.5,4,5,0.8,\n";

pub const TRC: &str = "PathFileType\t4\t(X/Y/Z)\twalk.trc\n\
    DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\n60.0\t60.0\t   3\t2\tmm  \n\
    Frame#\tTime\ttoe\t\t\theel\n\t\tX1\tY1\tZ1\tX2\tY2\tZ2\n\n\
    1\t0.000\t1.0\t2.0\t3.0\t4.0\t5.0\t6.0\n2\t0.017\n3\t0.033\tNaN\tNaN\tNaN\t7.0\t8.0\t9.0\n";

const TOE: [f64; 9] = [1.5, 2.0, 3.0, NAN, NAN, NAN, 2.5, 4.0, 5.0];

#[test]
fn a_csv_keeps_every_byte_but_the_filled_cells() {
    let scratch = Scratch::new();
    let recording = scratch.open("in.csv", CSV);
    let Description { rate, first_frame, .. } = *recording.description();
    assert_eq!((rate, first_frame, labels(&recording)), (Some(50.0), Some(5), vec!["toe".into()]));
    assert_same(&values(&recording), &TOE);
    scratch.edit(&recording, "out.csv", &[(1, 0, [2.0, 3.0, 4.25])]);
    assert_eq!(scratch.text("out.csv"), CSV.replace(",,,,", ",2.0,3.0,4.25,"));
}

#[test]
fn a_csv_reads_the_same_however_it_was_saved() {
    let scratch = Scratch::new();
    let clean = "toe_x,toe_y,toe_z\n1.5,2,3\n,,\n2.5,4,5\n";
    let bare = "1.5,2,3\nNaN,NaN,NaN\n2.5,4,5\n";
    let european = |text: &str| text.replace(',', ";").replace('.', ",");
    let texts = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\n\n  \n"),
        clean.replace(',', "\t"),
        clean.replace(',', " , "),
        clean.replace('\n', ",\n"),
        clean.replace("_", " ").to_uppercase(),
        clean.replace("z\n", "z\nmm,mm,mm\n"),
        clean.replace(",,", "#N/A,n/a,nan"),
        clean.replace("1.5", "\"1,5\"").replace("2.5", "\"2,5\""),
        clean.trim_end().to_owned(),
        format!("{clean},,\n,,\n"),
        format!("Trial 7; left, 2024\n\n{clean}"),
        format!("sep=;\n{}", european(clean)),
        ",toe,,\nFrame,X,Y,Z\n,mm,mm,mm\n1,1.5,2,3\n,,,\n2,,,\n3,2.5,4,5\n".to_owned(),
        "z_toe,index,y_toe,x_toe\n3,0,2,1.5\n,1,,\n5,2,4,2.5\n".to_owned(),
        format!("x,y,z of the toe\n100,200,,\n{}", clean.replace("toe", "a")),
        bare.to_owned(),
        bare.replace(',', "  "),
        format!("Export\nRate,100\n\n{bare}"),
        format!("Export\n{}", european(bare)),
    ];
    let encoded = [utf16(clean, u16::to_le_bytes), utf16(clean, u16::to_be_bytes)];
    for content in texts.map(String::into_bytes).into_iter().chain(encoded) {
        let recording = scratch.open("in.CSV", &content);
        assert_same(&values(&recording), &TOE);
        scratch.edit(&recording, "out.csv", &[]);
        assert_eq!(scratch.bytes("out.csv"), content);
        scratch.edit(&recording, "out.csv", &[(0, 0, [NAN; 3]), (1, 0, [0.5, -1e-9, 7.0])]);
        assert_same(&scratch.read("out.csv"), &[NAN, NAN, NAN, 0.5, -1e-9, 7.0, 2.5, 4.0, 5.0]);
    }
}

#[test]
fn without_a_header_leading_blanks_are_frames_and_column_numbers_are_not() {
    let scratch = Scratch::new();
    assert_same(&values(&scratch.open("in.csv", ",,\n1,2,3\n")), &[NAN, NAN, NAN, 1.0, 2.0, 3.0]);
    assert_eq!(values(&scratch.open("in.csv", "0,1,2,3,4,5\n7,7,7,7,7,7\n")), [7.0; 6]);
}

#[test]
fn an_ambiguous_or_damaged_csv_is_refused_with_its_line() {
    let scratch = Scratch::new();
    for (content, line, cause) in [
        ("a_x,a_y\n1,2\n3,oops\n", 3, "\"oops\""),
        ("a_x,a_y\n1,2\n3", 3, "only 1 of 2"),
        ("a_x,a_y\n1,5,2,5\n", 2, "4 cells"),
        ("a_x,a_y\n\"1,234\",2\n", 2, "\"1,234\""),
        ("a_x;a_y\n1,5;2\n1.234;2\n", 3, "decimal comma"),
        ("a_x,a_y\n", 2, "no rows"),
        ("5,1,2,3\n4,1,2,3\n", 1, "4 columns"),
        ("1,two,3\n1,2,3\n", 1, "\"two\""),
        ("frame,a_x,a_y\n0,1,2\nmean,1,2\n", 3, "\"mean\""),
    ] {
        let error = scratch.refusal("in.csv", content);
        assert!(
            error.place() == Some(Place::Line(line)) && error.to_string().contains(cause),
            "{error}"
        );
    }
}

#[test]
fn labels_stay_text_and_keep_their_bytes() {
    let scratch = Scratch::new();
    let names: [&[u8]; 5] = [b"=1+1", b"a,\"b\"", "Gen\u{f6}u".as_bytes(), b"Gen\xf6u", b"=1+1"];
    let mut description = timed(Shape::new(1, 5, 3), Precision::Single);
    description.labels = names.map(Into::into).to_vec();
    for name in ["out.csv", "out.c3d"] {
        let mut writer = Writer::create(scratch.path(name), &description).unwrap();
        writer.write(&circles(1, 5)).unwrap();
        writer.commit().unwrap();
        assert_eq!(
            Recording::open(scratch.path(name)).unwrap().description().labels,
            description.labels
        );
    }
    assert!(
        scratch
            .bytes("out.csv")
            .starts_with(b"frame,time,'=1+1_x,'=1+1_y,'=1+1_z,\"a,\"\"b\"\"_x\",")
    );
    assert_eq!(description.labels[3].to_string(), "Gen\\xf6u");
}

#[test]
fn a_trc_is_filled_in_place_and_its_short_rows_grow() {
    let scratch = Scratch::new();
    let filled =
        TRC.replace("0.017\n", "0.017\t\t\t\t5.5\t6.5\t7.5\n").replace("1.0\t2.0\t3.0", "\t\t");
    let styles: [fn(&str) -> String; 3] = [
        str::to_owned,
        |text| format!("\u{feff}Title\n{}", text.replace('\n', "\r\r\n")),
        |text| text.replace('\t', ";").replace('.', ","),
    ];
    for style in styles {
        let recording = scratch.open("in.trc", style(TRC));
        let Description { rate, units, .. } = recording.description();
        assert_eq!((*rate, units.as_deref()), (Some(60.0), Some("mm")));
        assert_eq!(labels(&recording), ["toe", "heel"]);
        assert_same(
            &values(&recording)[3..],
            &[&[4.0, 5.0, 6.0], &[NAN; 9][..], &[7.0, 8.0, 9.0]].concat(),
        );
        scratch.edit(&recording, "out.trc", &[(0, 0, [NAN; 3]), (1, 1, [5.5, 6.5, 7.5])]);
        assert_eq!(scratch.text("out.trc"), style(&filled));
    }
}

#[test]
fn a_trc_may_align_its_numbers_with_spaces() {
    let scratch = Scratch::new();
    let (header, rows) = TRC.split_once("\n\n").unwrap();
    let spaced = scratch.open("a.trc", format!("{header}\n{}", rows.replace('\t', "   ")));
    assert_same(&values(&spaced), &values(&scratch.open("b.trc", TRC)));
    scratch.edit(&spaced, "c.trc", &[(1, 1, [5.5; 3])]);
    assert!(scratch.text("c.trc").contains("0.017 NaN NaN NaN 5.5 5.5 5.5\n"));
}

#[test]
fn a_trc_that_claims_more_than_it_holds_is_refused() {
    let scratch = Scratch::new();
    let vast = format!("Frame#\tTime{}\n{}", "\tm".repeat(20_000), "1\t0\n".repeat(20_000));
    for (content, kind) in [
        (TRC.replace("   3", "4").trim_end_matches(".0\n").to_owned(), ErrorKind::Truncated),
        (TRC[..TRC.len() - 6].to_owned(), ErrorKind::Truncated),
        (TRC.replace("\t2\tmm", "\t3\tmm"), ErrorKind::Malformed),
        (format!("{TRC}End of export\n"), ErrorKind::Malformed),
        (vast, ErrorKind::TooLarge),
    ] {
        assert_eq!(scratch.refusal("in.trc", content).kind(), kind);
    }
}

#[test]
fn a_trc_may_overstate_its_frames_and_double_its_tabs() {
    let scratch = Scratch::new();
    let expected = values(&scratch.open("in.trc", TRC));
    for text in [
        TRC.replace("   3", "4000000000"),
        TRC.replace("60.0\t", "60.0\t\t"),
        format!("{TRC}\nEvents\n1\t2\n"),
    ] {
        let recording = scratch.open("in.trc", text);
        let Description { rate, units, .. } = recording.description();
        assert_eq!((*rate, units.as_deref()), (Some(60.0), Some("mm")));
        assert_same(&values(&recording), &expected);
    }
}

#[test]
fn a_new_trc_suits_opensim_and_spreadsheets() {
    let (scratch, mut sequence) = (Scratch::new(), circles(1, 2));
    sequence.point_mut(0, 1).fill(f32::NAN);
    let mut description = timed(sequence.shape(), Precision::Single);
    description.labels = vec!["=1+1".into(), "@b".into()];
    let mut writer = Writer::create(scratch.path("a.trc"), &description).unwrap();
    writer.write(&sequence).unwrap();
    writer.commit().unwrap();
    let text = scratch.text("a.trc");
    assert!(text.contains("Time\t'=1+1\t\t\t'@b"));
    // OpenSim drops one empty cell at the end of a row.
    assert_eq!(text.lines().last().unwrap().strip_suffix('\t').unwrap().split('\t').count(), 8);
    assert_eq!(labels(&Recording::open(scratch.path("a.trc")).unwrap()), ["=1+1", "@b"]);
}

//! Tables in the layouts of trackers and motion-capture systems.

use pointfill::io::{Description, ReadOptions, Recording};

use crate::support::*;

/// A toe and a heel in three frames. The heel is missing in the second.
const FEET: [f64; 18] =
    [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 1.5, 2.5, 3.5, NAN, NAN, NAN, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];

pub const MOTIVE: &str = "Format Version,1.23,Capture Frame Rate,240,Export Frame Rate,120.0,Length Units,Meters\n\n\
    ,Type,Rigid Body,Rigid Body,Rigid Body,Rigid Body,Marker,Marker,Marker,Marker,Marker,Marker\n\
    ,Name,foot,foot,foot,foot,toe,toe,toe,heel,heel,heel\n,ID,1,1,1,1,2,2,2,3,3,3\n\
    ,,Rotation,Rotation,Rotation,Rotation,Position,Position,Position,Position,Position,Position\n\
    Frame,Time (Seconds),X,Y,Z,W,X,Y,Z,X,Y,Z\n\
    0,0.000,0,0,0,1,1,2,3,4,5,6\n1,0.008,0,0,0,1,1.5,2.5,3.5,,,\n2,0.017,0,0,0,1,2,3,4,5,6,7\n";

pub const NEXUS: &str = "Devices\n400\n,,Plate - Force,,,Plate - CoP,,\nFrame,Sub Frame,Fx,Fy,Fz,Cx,Cy,Cz\n\
    ,,N,N,N,mm,mm,mm\n1,0,1,2,3,4,5,6\n1,1,1,2,3,4,5,6\n\n\
    Trajectories\n200\n,,toe,,,heel,,\nFrame,Sub Frame,X,Y,Z,X,Y,Z\n,,mm,mm,mm,mm,mm,mm\n\
    1,0,1,2,3,4,5,6\n2,0,1.5,2.5,3.5,,,\n3,0,2,3,4,5,6,7\n,,,,,,,\n\
    Model Outputs\n200\n,,a,,,b,,,c,,\nFrame,Sub Frame,X,Y,Z,X,Y,Z,X,Y,Z\n,,mm,mm,mm,mm,mm,mm,mm,mm,mm\n\
    1,0,9,8,7,6,5,4,3,2,1\n";

pub const QUALISYS: &str = "NO_OF_FRAMES\t3\nFREQUENCY\t150\nTIME_STAMP\t2020-01-01, 00:00:00\t1.0\n\
    MARKER_NAMES\ttoe\theel\n1\t2\t3\t4\t5\t6\n1.5\t2.5\t3.5\tNULL\tNULL\tNULL\n2\t3\t4\t5\t6\t7\n";

pub const LONG: &str = "LABEL,ID,TRACK_ID,POSITION_X,POSITION_Y,POSITION_Z,POSITION_T,FRAME\n\
    Label,Spot ID,Track ID,X,Y,Z,T,Frame\n,,,(micron),(micron),(micron),(sec),\n\
    ID0,0,toe,1,2,3,0.0,0\nID1,1,toe,1.5,2.5,3.5,0.5,1\nID2,2,toe,2,3,4,1.0,2\n\
    ID3,3,heel,4,5,6,0.0,0\nID4,4,heel,5,6,7,1.0,2\nID5,5,,9,9,8,1.0,2\n";

pub const KEYPOINTS: &str = "scorer,net,net,net,net,net,net\nindividuals,a,a,a,b,b,b\n\
    bodyparts,nose,nose,nose,nose,nose,nose\ncoords,x,y,likelihood,x,y,likelihood\n\
    0,1,2,0.9,5,6,0.6\n1,30,40,0.01,7,8,0.59\n2,3,4,0.8,9,10,0.7\n";

#[test]
fn every_layout_gives_the_same_points_and_keeps_what_it_states() {
    let scratch = Scratch::new();
    let rows = |edit: fn(usize, &str) -> String| {
        let cells = ["1,2,3,4,5,6", "1.5,2.5,3.5,,,", "2,3,4,5,6,7"];
        String::from_iter(cells.iter().enumerate().map(|(frame, it)| edit(frame, it) + "\n"))
    };
    let angles = "Frames;3\n;;toe;;;KneeAngles;;;heel;;\nFrame;Sub Frame;X;Y;Z;X;Y;Z;X;Y;Z\n;;cm;cm;cm;deg;deg;deg;cm;cm;cm\n\
        0;0;1;2;3;9;8;7;4;5;6\n1;0;1,5;2,5;3,5;9;8;7;;;\n2;0;2;3;4;9;8;7;5;6;7\n";
    let speeds = "toe_x,toe_y,toe_z,heel_x,heel_y,heel_z,toe_vx,toe_vy,toe_vz,b_qw,b_qx,b_qy,b_qz,\
        HipAngles_x,HipAngles_y,HipAngles_z,c X (N),c Y (N),c Z (N)\n";
    let by_axis = "Rate: 50 Hz\nUnits: Millimeters\nx,x,y,y,z,z\ntoe,heel,toe,heel,toe,heel\n1,4,2,5,3,6\n1.5,,2.5,,3.5,\n2,5,3,6,4,7\n";
    let counted =
        "1\t0.00\t1\t2\t3\t4\t5\t6\n2\t0.04\t1.5\t2.5\t3.5\t\t\t\n3\t0.08\t2\t3\t4\t5\t6\t7\n";
    let (header, _) = QUALISYS.split_once("1\t2\t3").unwrap();
    let named = header.replace("150", "25")
        + "Frame\tTime\ttoe X\tY\tZ\theel X\theel Y\theel Z\t\n"
        + counted;
    for (name, text, rate, units) in [
        ("a.csv", MOTIVE.to_owned(), Some(120.0), Some("m")),
        ("a.csv", NEXUS.to_owned(), Some(200.0), Some("mm")),
        ("a.txt", NEXUS.replace(',', "\t").replace('\n', "\r\n"), Some(200.0), Some("mm")),
        ("a.tsv", QUALISYS.to_owned(), Some(150.0), None),
        ("a.tsv", named, Some(25.0), None),
        ("a.csv", LONG.to_owned(), Some(2.0), Some("micron")),
        ("a.csv", angles.to_owned(), None, Some("cm")),
        (
            "a.csv",
            speeds.to_owned() + &rows(|_, it| it.to_owned() + &",1,2".repeat(6) + ",3"),
            None,
            None,
        ),
        ("a.csv", by_axis.to_owned(), Some(50.0), Some("mm")),
        (
            "a.csv",
            "x_toe_m,y_toe_m,z_toe_m,x_heel_m,y_heel_m,z_heel_m,time_ms\n".to_owned()
                + &rows(|frame, it| format!("{it},{}", 20 * frame)),
            Some(50.0),
            Some("m"),
        ),
    ] {
        let recording = scratch.open(name, &text);
        let Description { rate: found, units: unit, .. } = recording.description();
        assert_eq!(
            (*found, unit.as_deref(), labels(&recording)),
            (rate, units, vec!["toe".into(), "heel".into()]),
            "{text}"
        );
        assert_same(&values(&recording), &FEET);
        let copy = format!("copy-{name}");
        scratch.edit(&recording, &copy, &[]);
        assert_eq!(scratch.text(&copy), text);
        scratch.edit(&recording, &copy, &[(1, 1, [4.5, 5.5, 6.5])]);
        assert_eq!(scratch.read(&copy)[6..15], [1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 2.0, 3.0, 4.0]);
    }
    let bare = scratch.open("a.dat", counted);
    assert_eq!((bare.description().rate, bare.description().first_frame), (Some(25.0), Some(1)));
    assert_same(&values(&bare), &FEET);
}

#[test]
fn what_is_no_position_is_read_only_on_request() {
    let scratch = Scratch::new();
    let angles = "KneeAngles_x,KneeAngles_y\n1,2\n";
    assert!(scratch.refusal("a.csv", angles).to_string().contains("--all-points"));
    let mut options = ReadOptions::default();
    options.all_points = true;
    assert_eq!(values(&Recording::open_with(scratch.path("a.csv"), options).unwrap()), [1.0, 2.0]);
    // These letters are names, and no acceleration.
    assert_eq!(labels(&scratch.open("a.csv", "Ax,Ay,Bx,By\n1,2,3,4\n")), ["A", "B"]);
    assert_eq!(
        labels(&scratch.open("a.csv", "hand_lx,hand_ly,hand_rx,hand_ry\n1,2,3,4\n")),
        ["hand_l", "hand_r"]
    );
    assert_eq!(
        values(&scratch.open("a.txt", "# timestamp tx ty tz qx qy qz qw\n9.5 1 2 3 0 0 0 1\n")),
        [1.0, 2.0, 3.0]
    );
    assert_eq!(values(&scratch.open("a.csv", "px,py,vx,vy\n1,2,3,4\n")), [1.0, 2.0]);
}

#[test]
fn a_marker_that_is_listed_twice_gets_two_names() {
    let twice = MOTIVE
        .replace("heel", "toe")
        .replace("Marker,Marker,Marker\n", &("Rigid Body Marker,".repeat(3) + "\n"));
    assert_eq!(
        labels(&Scratch::new().open("a.csv", twice)),
        ["Marker:toe", "Rigid Body Marker:toe"]
    );
}

#[test]
fn a_low_likelihood_is_missing_and_keeps_its_numbers_until_it_is_filled() {
    let scratch = Scratch::new();
    let recording = scratch.open("in.csv", KEYPOINTS);
    assert_eq!(labels(&recording), ["a:nose", "b:nose"]);
    assert_same(
        &values(&recording),
        &[1.0, 2.0, 5.0, 6.0, NAN, NAN, NAN, NAN, 3.0, 4.0, 9.0, 10.0],
    );
    assert_eq!(recording.confidences(1..3).unwrap().unwrap(), [0.01, 0.59, 0.8, 0.7]);
    scratch.edit(&recording, "out.csv", &[(1, 0, [2.0, 3.0, NAN])]);
    assert_eq!(scratch.text("out.csv"), KEYPOINTS.replace("30,40,0.01", "2.0,3.0,1.0"));

    let missing = |text: &str, least| {
        let mut options = ReadOptions::default();
        options.min_confidence = least;
        let recording = Recording::open_with(scratch.put("in.csv", text), options).unwrap();
        values(&recording).iter().filter(|it| it.is_nan()).count() / 2
    };
    assert_eq!([Some(0.0), Some(0.75)].map(|least| missing(KEYPOINTS, least)), [0, 4]);
    assert_eq!(missing(&KEYPOINTS.replace("likelihood", "visibility"), None), 1);
    assert_eq!(missing(&KEYPOINTS.replace("likelihood", "score"), None), 0);
    assert_eq!(missing("x1,y1,v1,x2,y2,v2\n1,2,0.9,3,4,0\n2,3,0.4,4,5,0\n", None), 3);
    assert_eq!(missing("score,x,y\n0,1,2\n0,2,3\n1,3,4\n", None), 0, "a tally");
    assert_eq!(missing("a.score,a.x,a.y\n0.1,1,2\n0,2,3\n", None), 1);
    assert_eq!(
        missing("a_x,a_y,a_visibility\n1,2,0\n2,3,0\n", None),
        0,
        "a column that was never set"
    );
}

#[test]
fn a_long_table_gains_rows_in_its_own_order() {
    let scratch = Scratch::new();
    let fill = |text: &str, moves: &[_]| {
        scratch.edit(&scratch.open("in.csv", text), "out.csv", moves);
        scratch.text("out.csv")
    };
    assert_eq!(
        fill(LONG, &[(1, 1, [4.5, 5.5, 6.5])]),
        LONG.replace("ID4", ",,heel,4.5,5.5,6.5,0.5,1\nID4")
    );

    let by_frame = "y,x,mass,frame,particle,video\r\n2,1,7,0,10,a\r\n4,3,8,1,2,a\r\n2,1.5,9,1,10,a\r\n4,3.5,6,3,2,a";
    assert_eq!(labels(&scratch.open("in.csv", by_frame)), ["2", "10"]);
    let moves = [(0, 0, [2.5, 4.0, NAN]), (2, 1, [1.75, 2.0, NAN]), (3, 1, [2.5, 2.0, NAN])];
    let filled = by_frame
        .replace("video\r\n", "video\r\n4.0,2.5,,0,2,a\r\n")
        .replace("4,3.5", "2.0,1.75,,2,10,a\r\n4,3.5");
    assert_eq!(fill(by_frame, &moves), filled + "\r\n2.0,2.5,,3,10,a");
}

#[test]
fn rows_that_share_a_frame_are_told_apart_or_refused() {
    let scratch = Scratch::new();
    let rows = "a,0,1,2,3,4\nb,0,5,6,7,8\na,1,2,3,4,5\nb,1,6,7,8,9\n";
    for identity in ["track", "id", "who"] {
        let recording = scratch
            .open("in.csv", format!("{identity},frame_idx,nose.x,nose.y,tail.x,tail.y\n{rows}"));
        assert_eq!(labels(&recording), ["a:nose", "a:tail", "b:nose", "b:tail"]);
        assert_eq!(values(&recording)[4..10], [5.0, 6.0, 7.0, 8.0, 2.0, 3.0]);
    }
    let two = |clock: fn(usize) -> String| {
        let row = |row: usize| {
            format!("{row},{},{},{},0.5\n", clock(row), row % 2, 100 * (row % 2) + row / 2)
        };
        String::from_iter((0..16).filter(|&row| row != 5).map(row))
    };
    for (header, rows) in [
        (",frame,id,x,y", two(|row| format!("{}", row / 2))),
        (",step,atom,x,y", two(|row| format!("{}", row / 2))),
        (
            ",time,id,x,y",
            two(|row| format!("{}", (row / 2) as f64 / 30.0 + (row % 2) as f64 / 1000.0)),
        ),
        (",timestamp,id,x,y", two(|row| format!("2020-01-01 00:00:0{}", row / 2))),
    ] {
        let recording = scratch.open("in.csv", format!("{header}\n{rows}"));
        assert_same(&values(&recording)[4..12], &[1.0, 0.5, 101.0, 0.5, 2.0, 0.5, NAN, NAN]);
        scratch.edit(&recording, "out.csv", &[(2, 1, [102.0, 0.5, NAN])]);
        assert_eq!(scratch.read("out.csv")[8..14], [2.0, 0.5, 102.0, 0.5, 3.0, 0.5], "{header}");
    }
    let events = "time,marker,a_x,a_y\n0,,1,5\n0.1,go,2,6\n0.2,,3,7\n0.3,,4,8\n0.4,,5,9\n";
    assert_eq!(scratch.open("in.csv", events).description().shape, pointfill::Shape::new(5, 1, 2));
    // Tracks that never meet are still two.
    assert_eq!(
        scratch.open("in.csv", "frame,track,x,y\n0,1,1,2\n1,2,5,6\n").description().shape.points,
        2
    );
    for (text, cause) in [
        (
            "frame,x,y\n0,1,2\n0,5,6\n1,2,3\n1,6,7\n",
            "line 3: this is the second row of its frame, and no column",
        ),
        (
            "frame,track,x,y\n0,a,1,2\n0,b,5,6\n1,a,2,3\n1,a,6,7\n",
            "line 5: this is the second row of its frame, both for \"a\"",
        ),
    ] {
        let error = scratch.refusal("in.csv", text).to_string();
        assert!(error.contains(cause), "{error}");
    }
}

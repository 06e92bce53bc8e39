//! NPY, NPZ and PC2.

use std::io::Read;

use pointfill::Shape;
use pointfill::io::{self, ErrorKind, Place, Precision, ReadOptions, Recording, Writer};

use crate::support::*;

#[test]
fn every_order_and_width_reads_alike_whole_and_in_windows() {
    let scratch = Scratch::new();
    let (frames, points) = (37, 5);
    let value =
        |frame: usize, point: usize, axis: usize| (100 * frame + 10 * point + axis + 1) as f64;
    let row_major: Vec<_> =
        (0..frames * points * 3).map(|i| value(i / 15, i / 3 % 5, i % 3)).collect();
    let column_major: Vec<_> =
        (0..frames * points * 3).map(|i| value(i % 37, i / 37 % 5, i / 185)).collect();
    for descr in ["<f4", ">f4", "<f8", ">f8"] {
        let encode = |&value: &f64| match descr {
            "<f4" => (value as f32).to_le_bytes().to_vec(),
            ">f4" => (value as f32).to_be_bytes().to_vec(),
            "<f8" => value.to_le_bytes().to_vec(),
            _ => value.to_be_bytes().to_vec(),
        };
        for (fortran, stored) in [(false, &row_major), (true, &column_major)] {
            let file = npy(descr, fortran, "(37, 5, 3)", stored.iter().flat_map(encode));
            let recording = scratch.open("a.NPY", file);
            let single = recording.description().precision == Precision::Single;
            assert_eq!(single, descr.ends_with('4'));
            assert_eq!(values(&recording), row_major);
            assert_eq!(recording.read_frames::<f64>(3..22).unwrap().values(), &row_major[45..330]);
            assert_eq!(
                recording.read_frames::<f64>(30..38).unwrap_err().kind(),
                ErrorKind::Mismatch
            );
        }
    }
}

#[test]
fn matrices_tracks_and_batches_keep_their_axes() {
    let scratch = Scratch::new();
    for (axes, shape) in [
        ("(2, 3)", Shape::new(2, 3, 1)),
        ("(2, 3, 1)", Shape::new(2, 3, 1)),
        ("(1, 3, 2)", Shape::new(1, 3, 2)),
        ("(1, 2, 1, 3)", Shape::new(2, 1, 3)),
        ("(3L, 1L, 1L, 2L)", Shape::new(3, 1, 2)),
    ] {
        let recording = scratch.open("in.npy", floats(axes, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
        assert_eq!(recording.description().shape, shape);
        scratch.edit(&recording, "out.npy", &[]);
        assert!(
            String::from_utf8_lossy(&scratch.bytes("out.npy")).contains(&axes.replace('L', ""))
        );
    }
}

#[test]
fn arrays_that_are_no_sequence_are_refused_with_the_cause() {
    let scratch = Scratch::new();
    for (descr, shape, kind, cause) in [
        ("<f8", "(4,)", ErrorKind::Unsupported, "shape (4)"),
        ("<f4", "(2, 2, 1, 2)", ErrorKind::Unsupported, "--axes"),
        ("<f4", "(1, 2, 4)", ErrorKind::Unsupported, "shape (1, 2, 4)"),
        ("<i4", "(1, 2, 3)", ErrorKind::Unsupported, "integers"),
        ("<c8", "(1, 1, 3)", ErrorKind::Unsupported, "\"<c8\""),
        ("<f4", "(0, 2, 3)", ErrorKind::Unsupported, "at least one frame"),
        ("<f4", "((((((((((((((((((((((((1", ErrorKind::Unsupported, "records"),
        ("<f4", "(99999999999, 99999999999, 3)", ErrorKind::Truncated, "calls for"),
    ] {
        let error = scratch.refusal("a.npy", npy(descr, false, shape, [1; 32]));
        assert!(error.kind() == kind && error.to_string().contains(cause), "{error}");
    }
    let error = scratch.refusal("cut.npy", floats("(2, 1, 3)", &[1.0; 5]));
    assert_eq!((error.path(), error.place()), (&*scratch.path("cut.npy"), Some(Place::Byte(148))));
    let endless_header = b"\x93NUMPY\x02\x00\xff\xff\xff\xff{";
    assert_eq!(scratch.refusal("a.npy", endless_header).kind(), ErrorKind::Truncated);
}

#[test]
fn a_mask_wins_over_the_values_under_it() {
    let scratch = Scratch::new();
    let input = scratch.put("a.npy", floats("(2, 2, 1)", &[1.0, f32::INFINITY, 3.0, 4.0]));
    let mut options = ReadOptions::default();
    options.mask = Some(scratch.put("seen.npy", npy("|b1", true, "(2, 2)", [1, 1, 0, 1])));
    assert_same(
        &values(&Recording::open_with(&input, options.clone()).unwrap()),
        &[1.0, NAN, 3.0, 4.0],
    );
    scratch.put("seen.npy", npy("|b1", false, "(1, 4)", [1; 4]));
    let error = Recording::open_with(&input, options).unwrap_err();
    assert_eq!((error.kind(), error.path()), (ErrorKind::Mismatch, &*scratch.path("seen.npy")));
}

#[test]
fn an_archive_keeps_its_other_members_and_its_confidences() {
    let scratch = Scratch::new();
    let other = floats("(1, 3, 3)", &[7.0; 9]);
    let members = [
        ("intrinsics", other.clone()),
        ("coords", floats("(3, 1, 3)", &[1.0, 1.0, 1.0, 9.0, 9.0, 9.0, 3.0, 3.0, 3.0])),
        ("visibs", floats("(3, 1, 1)", &[0.75, 0.25, 0.875])),
        ("notes", npy("|O", false, "()", *b"pickle")),
    ];
    let recording = scratch.open("in.npz", npz(&members));
    assert_same(&values(&recording), &[1.0, 1.0, 1.0, NAN, NAN, NAN, 3.0, 3.0, 3.0]);
    scratch.edit(&recording, "out.npz", &[(1, 0, [2.0; 3])]);
    assert_eq!(scratch.read("out.npz"), [1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 3.0, 3.0, 3.0]);

    let member = |name| member(&scratch, "out.npz", name);
    assert_eq!((member("intrinsics"), member("notes")), (other, members[3].1.clone()));
    assert!(member("visibs").ends_with(&[0.75f32, 1.0, 0.875].map(f32::to_le_bytes).concat()));
}

#[test]
fn an_ambiguous_archive_needs_a_member_named() {
    let scratch = Scratch::new();
    let members =
        [("a", floats("(1, 1, 2)", &[1.0, 2.0])), ("b", floats("(1, 1, 2)", &[3.0, 4.0]))];
    assert!(scratch.refusal("in.npz", npz(&members)).to_string().contains("[\"a\", \"b\"]"));
    let mut options = ReadOptions::default();
    options.member = Some("b".into());
    assert_eq!(values(&Recording::open_with(scratch.path("in.npz"), options).unwrap()), [3.0, 4.0]);

    // In a batch, the name is for the archives alone.
    scratch.put("plain.npy", &members[0].1);
    run(&scratch, "fill in.npz plain.npy -o out --member b --method linear");
    assert_eq!(scratch.list("out"), ["in.npz", "plain.npy"]);
    assert_eq!(scratch.read("out/plain.npy"), [1.0, 2.0]);
}

#[test]
fn any_order_of_the_axes_reads_alike_and_a_copy_keeps_it() {
    let scratch = Scratch::new();
    // Five frames of two people with three points. Point 4 has no confidence in frames 1 and 3.
    let entry = |frame: usize, point: usize, letter: u8| match letter {
        b'c' => f32::from(point != 4 || frame.is_multiple_of(2)) / 2.0,
        _ => (100 * frame + 10 * point) as f32 + f32::from(letter),
    };
    for axes in
        ["frames,people,points,xyc", "people,points,frames,cyx", "frames,points,_xcy,people"]
    {
        for fortran in [false, true] {
            let names = Vec::from_iter(axes.split(','));
            let side = |name: &&str| match *name {
                "frames" => 5,
                "people" => 2,
                "points" => 3,
                letters => letters.len(),
            };
            let sides = Vec::from_iter(names.iter().map(side));
            let file = |entry: &dyn Fn(usize, usize, u8) -> f32| {
                let stored = |mut place: usize| {
                    let (mut frame, mut point, mut letter) = (0, 0, 0);
                    for axis in if fortran { [0, 1, 2, 3] } else { [3, 2, 1, 0] } {
                        let index = place % sides[axis];
                        match names[axis] {
                            "frames" => frame = index,
                            "people" => point += 3 * index,
                            "points" => point += index,
                            letters => letter = letters.as_bytes()[index],
                        }
                        place /= sides[axis];
                    }
                    entry(frame, point, letter).to_le_bytes()
                };
                let shape = format!("({}, {}, {}, {})", sides[0], sides[1], sides[2], sides[3]);
                npy("<f4", fortran, &shape, (0..sides.iter().product()).flat_map(stored))
            };
            let mut options = ReadOptions::default();
            options.axes = Some(axes.parse().unwrap());
            let recording =
                Recording::open_with(scratch.put("in.npy", file(&entry)), options).unwrap();
            let mut windows = [0..2, 2..5].map(|it| recording.read_frames::<f32>(it).unwrap());
            assert_eq!(windows[1].point(2, 5), [entry(4, 5, b'x'), entry(4, 5, b'y')]);
            assert!(windows[0].point(1, 4)[0].is_nan());
            assert_eq!(
                recording.confidences(3..4).unwrap().unwrap(),
                [0.5, 0.5, 0.5, 0.5, 0.0, 0.5]
            );

            windows[1].point_mut(1, 4).copy_from_slice(&[f32::from(b'x'), f32::from(b'y')]);
            let mut writer = Writer::like(scratch.path("out.npy"), &recording).unwrap();
            windows.iter().for_each(|window| writer.write(window).unwrap());
            writer.commit().unwrap();
            let filled = file(&|frame, point, letter| match (frame, point, letter) {
                (3, 4, b'c') => 1.0,
                (3, 4, b'x' | b'y') => letter.into(),
                _ => entry(frame, point, letter),
            });
            assert!(scratch.bytes("out.npy").ends_with(&filled[128..]), "{axes}, {fortran}");
        }
    }
}

#[test]
fn an_archive_is_read_by_its_trackers_names() {
    let scratch = Scratch::new();
    // Two points in three frames, of which the second is hidden in the last.
    let by_frame = [1.0, 2.0, 50.0, 60.0, 2.0, 3.0, 51.0, 61.0, 3.0, 4.0, 7.0, 8.0];
    let by_point = [1.0, 2.0, 2.0, 3.0, 3.0, 4.0, 50.0, 60.0, 51.0, 61.0, 7.0, 8.0];
    let occluded = |shape| ("occluded", npy("|b1", false, shape, [0, 0, 0, 0, 0, 1]));
    let scores = [0.9, 0.8, 0.7, 0.6, 0.1, 0.0];
    for members in [
        [
            ("pred_tracks", floats("(1, 3, 2, 2)", &by_frame)),
            ("pred_visibility", npy("|b1", false, "(1, 3, 2)", [1, 1, 1, 1, 1, 0])),
        ],
        [("points", floats("(2, 3, 2)", &by_point)), occluded("(2, 3)")],
        [("points", floats("(3, 2, 2)", &by_frame)), occluded("(3, 2)")],
        [
            ("keypoints", floats("(3, 2, 2)", &by_frame)),
            ("keypoint_scores", floats("(3, 2)", &scores)),
        ],
    ] {
        let recording = scratch.open("in.npz", npz(&members));
        assert_same(
            recording.read::<f32>().unwrap().values(),
            &[&by_frame[..10], &[f32::NAN; 2]].concat(),
        );
        let confidences = recording.confidences(0..3).unwrap();
        assert_eq!(confidences, members[1].0.ends_with("scores").then(|| scores.to_vec()));
        scratch.edit(&recording, "same.npz", &[]);
        assert!(member(&scratch, "same.npz", members[0].0).ends_with(&members[0].1[128..]));
        scratch.edit(&recording, "out.npz", &[(2, 1, [52.0, 62.0, NAN])]);
        assert_eq!(scratch.read("out.npz")[8..], [3.0, 4.0, 52.0, 62.0]);
    }
}

fn member(scratch: &Scratch, archive: &str, name: &str) -> Vec<u8> {
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(scratch.bytes(archive))).unwrap();
    let mut bytes = Vec::new();
    zip.by_name(&format!("{name}.npy")).unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

pub fn point_cache() -> Vec<u8> {
    let floats = [1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0].map(f32::to_le_bytes).concat();
    let timing = [40.5f32, 0.25].map(f32::to_le_bytes).concat();
    [b"POINTCACHE2\0\x01\0\0\0\x01\0\0\0", &timing[..], b"\x02\0\0\0", &floats].concat()
}

#[test]
fn a_point_cache_keeps_its_timing() {
    let scratch = Scratch::new();
    let recording = scratch.open("in.pc2", point_cache());
    assert_eq!(recording.description().shape, Shape::new(2, 1, 3));
    assert_eq!(values(&recording), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    scratch.edit(&recording, "out.pc2", &[]);
    assert_eq!(scratch.bytes("out.pc2"), point_cache());
}

#[test]
fn faces_come_from_any_integer_array_or_mesh() {
    let scratch = Scratch::new();
    let files = [
        scratch.put("a.npy", npy("|u1", false, "(2, 3)", [0, 1, 2, 2, 1, 3])),
        scratch.put(
            "b.npy",
            npy(
                ">i8",
                true,
                "(2, 3)",
                [0i64, 2, 1, 1, 2, 3].into_iter().flat_map(i64::to_be_bytes),
            ),
        ),
        scratch.put("c.obj", "v 0 0 1\n".repeat(4) + "f 1 2 3\nf 3 2 4\n"),
    ];
    for file in files {
        assert_eq!(io::read_faces(&file, 4).unwrap(), [[0, 1, 2], [2, 1, 3]]);
        assert!(io::read_faces(&file, 3).is_err());
    }
    assert!(
        io::read_faces(scratch.put("d.npy", npy("|i1", false, "(1, 3)", [0, 1, 255])), 300)
            .is_err()
    );
}

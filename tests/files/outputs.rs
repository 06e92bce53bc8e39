//! Outputs appear whole or not at all, and harm nothing else.

use pointfill::io::{self, ErrorKind, Precision, Recording, Writer};

use crate::support::*;

#[test]
fn an_unfinished_output_leaves_the_old_one_and_nothing_else() {
    let scratch = Scratch::new();
    scratch.put("old.npy", "precious");
    let description = timed(circles(3, 2).shape(), Precision::Single);
    for name in ["old.npy", "new.c3d", "frames", "frames.obj"] {
        let mut writer = Writer::create(scratch.path(name), &description).unwrap();
        writer.write(&circles(2, 2)).unwrap();
        assert_eq!(writer.commit().unwrap_err().kind(), ErrorKind::Mismatch);
    }
    assert_eq!(
        (scratch.list(""), scratch.text("old.npy")),
        (vec!["old.npy".into()], "precious".into())
    );
}

#[test]
fn an_existing_folder_loses_only_frames_of_the_same_names() {
    let scratch = Scratch::new();
    scratch.put("out/notes.txt", "mine");
    for frames in [2, 3] {
        io::write(scratch.path("out"), &circles(frames, 2)).unwrap();
    }
    assert_eq!(
        io::write(scratch.path("out"), &circles(2, 2)).unwrap_err().kind(),
        ErrorKind::Overwrite
    );
    assert_eq!(
        scratch.list("out"),
        ["frame_0000.ply", "frame_0001.ply", "frame_0002.ply", "notes.txt"]
    );
    assert_eq!(io::read::<f32>(scratch.path("out")).unwrap(), circles(3, 2));
}

#[cfg(unix)]
#[test]
fn an_input_is_safe_under_any_name() {
    use std::os::unix::fs::symlink;

    let (scratch, sequence) = (Scratch::new(), circles(1, 2));
    for name in ["in.npy", "frames"] {
        io::write(scratch.path(name), &sequence).unwrap();
    }
    symlink(scratch.path("in.npy"), scratch.path("soft.npy")).unwrap();
    std::fs::hard_link(scratch.path("in.npy"), scratch.path("hard.npy")).unwrap();
    std::fs::create_dir(scratch.path("links")).unwrap();
    symlink(scratch.path("frames/frame_0000.ply"), scratch.path("links/frame_0000.ply")).unwrap();
    for (input, output) in [
        ("in.npy", "frames/../in.npy"),
        ("in.npy", "soft.npy"),
        ("in.npy", "hard.npy"),
        ("frames", "frames/"),
        ("frames", "frames/frame_0000.ply"),
        ("frames/frame_0000.ply", "frames"),
        ("links", "frames"),
    ] {
        let error =
            Recording::open(scratch.path(input)).unwrap().write(scratch.path(output), &sequence);
        assert_eq!(error.unwrap_err().kind(), ErrorKind::Overwrite, "{input} to {output}");
    }
}

#[cfg(unix)]
#[test]
fn permissions_are_those_of_the_old_file_or_of_any_new_one() {
    use std::os::unix::fs::PermissionsExt;

    let scratch = Scratch::new();
    let mode = |name| scratch.path(name).metadata().unwrap().permissions().mode() & 0o777;
    std::fs::set_permissions(scratch.put("plain/old.npy", ""), PermissionsExt::from_mode(0o640))
        .unwrap();
    scratch.put("plain/file", "");
    for name in ["plain/old.npy", "new.npy", "frames"] {
        io::write(scratch.path(name), &circles(2, 2)).unwrap();
    }
    assert_eq!(
        [mode("plain/old.npy"), mode("new.npy"), mode("frames")],
        [0o640, mode("plain/file"), mode("plain")]
    );
}

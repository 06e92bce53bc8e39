//! Folders of PLY and OBJ frames.

use pointfill::io::{self, ErrorKind, Place, Precision, Recording};

use crate::support::*;

pub const OBJ: &str = "# scan\r\nmtllib skin.mtl\r\nv 1.000 2.000 3.000 1 0 0\r\nvn 0 0 1\r\n\
    v  nan nan nan 0 1 0 # lost\r\nv 7 8 9 0 0 1\r\nf 1//1 2//1 \\\r\n -1//1\r\n";

pub const PLY: &str = "ply\nformat ascii 1.0\nelement face 1\n\
    property list uchar int vertex_index\n\
    element vertex 3\nproperty float z\nproperty list uchar short marks\nproperty float y\n\
    property float x\nend_header\n3 2 1 0\n3.00 0 2.00 1.00\nnan 2 5 6 nan nan\n9 1 4 8 7\n";

/// A big-endian triangle with colours, whose second vertex is `second`.
pub fn binary_ply(second: [f64; 3]) -> Vec<u8> {
    let mut bytes =
        b"ply\r\nformat binary_big_endian 1.0\r\nelement vertex 3\r\nproperty double x\r\n\
        property double y\r\nproperty double z\r\nproperty uchar red\r\nproperty uchar green\r\n\
        property uchar blue\r\nelement face 1\r\nproperty list uchar ushort vertex_indices\r\n\
        end_header\r\n"
            .to_vec();
    for position in [[1.0, 2.0, 3.0], second, [7.0, 8.0, 9.0]] {
        bytes.extend(position.map(f64::to_be_bytes).concat().into_iter().chain([10, 20, 255]));
    }
    [bytes, vec![3, 0, 0, 0, 1, 0, 2]].concat()
}

/// A frame whose `rows` are each `x y z id quality`.
pub fn listed(rows: &[&str]) -> String {
    let properties = "property float x\nproperty float y\nproperty float z\n\
        property int id\nproperty uchar quality";
    let (count, rows) = (rows.len(), rows.iter().map(|row| format!("{row}\n")).collect::<String>());
    format!("ply\nformat ascii 1.0\nelement vertex {count}\n{properties}\nend_header\n{rows}")
}

#[test]
fn only_the_filled_coordinates_change() {
    let scratch = Scratch::new();
    let filled_obj = OBJ.replace("nan nan nan", "4.0 5.5 6.0");
    for (name, before, after, face) in [
        ("a.obj", OBJ.into(), filled_obj.clone().into(), [0, 1, 2]),
        ("b.OBJ", utf16(OBJ, u16::to_be_bytes), utf16(&filled_obj, u16::to_be_bytes), [0, 1, 2]),
        (
            "c.ply",
            PLY.into(),
            PLY.replace("nan 2 5 6 nan nan", "6.0 2 5 6 5.5 4.0").into(),
            [2, 1, 0],
        ),
        ("d.ply", binary_ply([NAN; 3]), binary_ply([4.0, 5.5, 6.0]), [0, 1, 2]),
    ] {
        let recording = scratch.open(name, before);
        assert_same(&values(&recording), &[1.0, 2.0, 3.0, NAN, NAN, NAN, 7.0, 8.0, 9.0]);
        assert_eq!(recording.description().faces, [face]);
        scratch.edit(&recording, &format!("out-{name}"), &[(0, 1, [4.0, 5.5, 6.0])]);
        assert_eq!(scratch.bytes(&format!("out-{name}")), after);
    }
}

#[test]
fn binary_records_read_alike_whether_or_not_their_lists_have_one_length() {
    let scratch = Scratch::new();
    let file = |marks: [u8; 4], faces: [&[u8]; 2], last_x: f32| {
        let mut bytes = b"ply\nformat binary_little_endian 1.0\nelement face 2\n\
            property list uchar uchar vertex_indices\nelement vertex 4\nproperty float z\n\
            property list uchar short marks\nproperty float x\nproperty uchar id\n\
            property float y\nend_header\n"
            .to_vec();
        for face in faces {
            bytes.extend([&[face.len() as u8], face].concat());
        }
        for (id, marks) in (0..).zip(marks) {
            let x = if id == 3 { last_x } else { f32::from(id) };
            let [x, y, z] = [x, 10.5, 20.0 + f32::from(id)].map(f32::to_le_bytes);
            bytes.extend(
                [&z[..], &[marks], &vec![9; 2 * usize::from(marks)], &x, &[id], &y].concat(),
            );
        }
        bytes
    };
    let (triangle, quad): (&[u8], &[u8]) = (&[0, 1, 2], &[3, 2, 1, 0]);
    for (marks, faces) in [([1; 4], [triangle; 2]), ([1, 0, 2, 1], [triangle, quad])] {
        let recording = scratch.open("in.ply", file(marks, faces, 3.0));
        let expected = [0.0, 1.0, 2.0, 3.0].map(|x| [x, 10.5, 20.0 + x]);
        assert_eq!(values(&recording), expected.concat());
        assert_eq!(labels(&recording), ["0", "1", "2", "3"]);
        let corners = |face: &[u8]| Vec::from_iter(face.iter().map(|&it| usize::from(it)));
        assert_eq!(recording.description().faces, faces.map(corners));
        scratch.edit(&recording, "out.ply", &[(0, 3, [7.0, 10.5, 23.0])]);
        assert_eq!(scratch.bytes("out.ply"), file(marks, faces, 7.0));
    }
}

#[test]
fn rounding_to_single_precision_rewrites_nothing() {
    let scratch = Scratch::new();
    let recording = scratch.open("in.obj", "v 0.123456789012 1 2\nv 3 4 5\n");
    assert_eq!(recording.description().precision, Precision::Single);
    recording.write(scratch.path("out.obj"), &recording.read::<f32>().unwrap()).unwrap();
    assert_eq!(scratch.text("out.obj"), scratch.text("in.obj"));
    let surveyed = scratch.open("far.obj", "v 5400000.125 1 2\nv 5400003.375 4 5\n");
    assert_eq!(surveyed.description().precision, Precision::Double);
}

#[test]
fn faces_and_colours_cross_formats() {
    let scratch = Scratch::new();
    scratch.edit(&scratch.open("a.ply", binary_ply([4.0; 3])), "b.obj", &[]);
    scratch.edit(&Recording::open(scratch.path("b.obj")).unwrap(), "c.ply", &[]);
    let copy = Recording::open(scratch.path("c.ply")).unwrap();
    assert_eq!(copy.description().colours, [[10, 20, 255]; 3]);
    assert_eq!(copy.description().faces, [[0, 1, 2]]);
}

#[test]
fn frames_come_in_natural_order_and_keep_their_names_and_materials() {
    let scratch = Scratch::new();
    for (name, x) in [("f10.obj", 3), ("F2.OBJ", 2), ("f001.obj", 1), ("._f1.obj", 9)] {
        scratch.put(&format!("in/{name}"), format!("mtllib skin.mtl\nv {x} 1 1\n"));
    }
    scratch.put("in/skin.mtl", "newmtl skin\n");
    scratch.put("in/notes.txt", "private");
    assert_eq!(scratch.read("in"), [1.0, 1.0, 1.0, 2.0, 1.0, 1.0, 3.0, 1.0, 1.0]);
    scratch.edit(&Recording::open(scratch.path("in")).unwrap(), "out", &[]);
    assert_eq!(scratch.list("out"), ["F2.OBJ", "f001.obj", "f10.obj", "skin.mtl"]);
}

#[test]
fn frames_that_list_their_seen_points_are_completed() {
    let scratch = Scratch::new();
    scratch.put("in/0.ply", listed(&["3 3 3 3 30", "1 1 1 0 10"]));
    scratch.put("in/1.ply", listed(&[]));
    scratch.put("in/2.ply", listed(&["2 2 2 1 20"]).trim_end());
    let recording = Recording::open(scratch.path("in")).unwrap();
    assert_eq!(labels(&recording), ["0", "1", "2", "3"]);
    let xs: Vec<_> = values(&recording).into_iter().step_by(3).collect();
    assert_same(&xs, &[1.0, NAN, NAN, 3.0, NAN, NAN, NAN, NAN, NAN, 2.0, NAN, NAN]);

    scratch.edit(&recording, "out", &[(0, 1, [5.0; 3]), (1, 2, [6.0; 3]), (2, 3, [7.0; 3])]);
    assert_eq!(
        scratch.text("out/0.ply"),
        listed(&["1 1 1 0 10", "5.0 5.0 5.0 1 20", "3 3 3 3 30"])
    );
    assert_eq!(scratch.text("out/1.ply"), listed(&["6.0 6.0 6.0 2 0"]));
    assert_eq!(scratch.text("out/2.ply"), listed(&["2 2 2 1 20", "7.0 7.0 7.0 3 30"]));
}

#[test]
fn sparse_ids_are_names_and_repeated_ones_are_no_ids() {
    let scratch = Scratch::new();
    assert_eq!(
        labels(&scratch.open("a.ply", listed(&["1 1 1 2000000000 0", "2 2 2 -5 0"]))),
        ["-5", "2000000000"]
    );
    assert!(labels(&scratch.open("b.ply", listed(&["1 1 1 7 0", "2 2 2 7 0"]))).is_empty());
    scratch.put("in/0.ply", listed(&["1 1 1 0 0"]));
    scratch.put("in/1.ply", listed(&["1 1 1 0 0", "2 2 2 0 0"]));
    assert!(
        io::read::<f32>(scratch.path("in"))
            .unwrap_err()
            .to_string()
            .contains("1.ply: id 0 occurs twice")
    );
}

#[test]
fn frames_of_different_sizes_need_correspondence() {
    let scratch = Scratch::new();
    scratch.put("in/0.obj", "v 1 1 1\nv 2 2 2\n");
    let second = scratch.put("in/1.obj", "v 1 1 1\n");
    let error = io::read::<f32>(scratch.path("in")).unwrap_err();
    assert!(
        error.path() == second && error.to_string().contains("point correspondence"),
        "{error}"
    );
    scratch.put("in/1.obj", "v 1 1 1.2");
    assert_eq!(io::read::<f32>(scratch.path("in")).unwrap_err().kind(), ErrorKind::Truncated);
}

#[test]
fn damage_is_refused_with_its_place() {
    let scratch = Scratch::new();
    let binary = binary_ply([0.5; 3]);
    let cut = binary.len() - 1;
    for (name, content, kind, place) in [
        ("a.ply", binary[..cut].to_vec(), ErrorKind::Truncated, Place::Byte(cut as u64)),
        (
            "a.ply",
            PLY.replace("vertex 3", "vertex 4000000000000").into(),
            ErrorKind::Truncated,
            Place::Line(15),
        ),
        (
            "a.ply",
            PLY.replace("vertex 3", "vertex 2").into(),
            ErrorKind::Malformed,
            Place::Line(14),
        ),
        ("a.ply", PLY.replace("2.00 ", "").into(), ErrorKind::Malformed, Place::Line(12)),
        ("a.ply", PLY.replace("float y", "real y").into(), ErrorKind::Malformed, Place::Line(8)),
        ("a.obj", OBJ.replace("7 8", "7,5 8").into(), ErrorKind::Malformed, Place::Line(6)),
        ("a.obj", OBJ.replace("-1//", "-4//").into(), ErrorKind::Malformed, Place::Line(8)),
    ] {
        let error = scratch.refusal(name, content);
        assert_eq!((error.kind(), error.place()), (kind, Some(place)), "{error}");
    }
}

#[test]
fn colours_of_any_depth_and_cloudcompares_ids_are_understood() {
    let scratch = Scratch::new();
    let ply = |properties: &str, vertices: &str| {
        let axes = "property float x\nproperty float y\nproperty float z\n";
        format!("ply\nformat ascii 1.0\nelement vertex 2\n{axes}{properties}end_header\n{vertices}")
    };
    let coloured = |kind: &str, colour: &str| {
        let properties =
            ["red", "green", "blue"].map(|it| format!("property {kind} {it}\n")).concat();
        ("a.ply", ply(&properties, &format!("1 2 3 {colour}\n4 5 6 0 0 0\n")))
    };
    let obj = |colour: &str| ("a.obj", format!("v 1 2 3 {colour}\nv 4 5 6 0 0 0\n"));
    let (shares, bytes) = ("0.8 0.4 0.2", "204 102 51");
    for (name, text) in [
        coloured("ushort", "52428 26214 13107"),
        coloured("ushort", bytes),
        coloured("float", bytes),
        coloured("float", shares),
        obj(bytes),
        obj(shares),
    ] {
        assert_eq!(
            scratch.open(name, &text).description().colours,
            [[204, 102, 51], [0; 3]],
            "{text}"
        );
    }
    scratch.put("ids/0.ply", ply("property float scalar_id\n", "1 2 3 0\n4 5 6 1\n"));
    scratch.put("ids/1.ply", ply("property float scalar_id\n", "4 5 7 1\n1 2 4 0\n"));
    assert_eq!(scratch.read("ids")[6..], [1.0, 2.0, 4.0, 4.0, 5.0, 7.0]);
}

#[test]
fn textures_in_a_subfolder_come_along_and_those_outside_do_not() {
    let scratch = Scratch::new();
    scratch.put("in/0.obj", "mtllib my skin.mtl\nv 1 2 3\n");
    scratch.put("in/my skin.mtl", "map_Kd -bm 1 maps\\my skin.png\nmap_Ks ../outside.png\n");
    for name in ["in/maps/my skin.png", "in/maps/unused.png", "outside.png"] {
        scratch.put(name, name);
    }
    scratch.put("deep/out/maps/other.png", "");
    scratch.edit(&Recording::open(scratch.path("in")).unwrap(), "deep/out", &[]);
    assert_eq!(scratch.list("deep/out/maps"), ["my skin.png", "other.png"]);
    assert_eq!((scratch.list("deep"), scratch.list("deep/out").len()), (vec!["out".into()], 3));
}

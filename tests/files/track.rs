//! `pointfill track`.

use pointfill::io::{self, Description, Precision, Recording, Writer};
use pointfill::{Sequence, Shape, metrics, synthetic};
use serde_json::json;

use crate::support::*;

#[test]
fn a_folder_of_scans_becomes_the_template_in_every_frame() {
    let (scratch, truth) = (Scratch::new(), synthetic::body::<f32>(5, 1000, 1).unwrap());
    for (frame, scan) in
        synthetic::scans(&truth, 2000, 2, 2).unwrap().iter().enumerate().filter(|(it, _)| *it != 2)
    {
        let lines = scan
            .chunks(3)
            .skip(frame / 3)
            .map(|it| format!("v {} {} {}\nvn 0 0 1\n", it[0], it[1], it[2]));
        scratch.put(&format!("scans/{frame}.obj"), String::from_iter(lines));
    }
    let mut template = Description::new(Shape::new(1, 1000, 3), Precision::Single);
    template.faces = truth.faces.iter().map(|it| it.to_vec()).collect();
    template.colours = vec![[9, 8, 7]; 1000];
    let mut writer = Writer::create(scratch.path("body.ply"), &template).unwrap();
    writer
        .write(&Sequence::new(truth.sequence.frame(0).to_vec(), template.shape).unwrap())
        .unwrap();
    writer.commit().unwrap();

    let extras = "--report r.json --save-uncertainty u.npy --save-mask m.npy --picture p.png";
    let (_, messages) = run(&scratch, &format!("track scans -o out --template body.ply {extras}"));
    let result = Recording::open(scratch.path("out")).unwrap();
    assert_eq!(
        (&result.description().faces, &result.description().colours),
        (&template.faces, &template.colours)
    );
    assert!(metrics::kg_error(&truth.sequence, &result.read().unwrap()).unwrap() < 3.0);
    let report = scratch.json("r.json");
    assert_eq!(
        [&report["empty_frames"], &report["lost_frames"]],
        [&json!([2]), &json!([])],
        "{messages}"
    );
    assert_eq!(io::read::<f32>(scratch.path("u.npy")).unwrap().shape(), Shape::new(5, 1000, 1));
    assert_eq!(scratch.bytes("m.npy").rchunks(1000).nth(2).unwrap(), [1; 1000]);
    assert!(scratch.bytes("p.png").starts_with(b"\x89PNG"));
    let (_, messages) = run(&scratch, "track scans -o own.npy --units Metres");
    assert!(messages.ends_with(" m\n"), "{messages}");
    assert_eq!(scratch.read("own.npy").len(), 5 * 2000 * 3);

    scratch.put("few/0.obj", "v 1 2 3\nv 4 5 7\nv 0 1 0\n");
    scratch.put("late/0.ply", "");
    let before = scratch.list("");
    for (line, cause) in [
        ("fill scans -o no.npy", "pointfill track"),
        ("info scans", "pointfill track"),
        ("track few -o no.npy", "100 distinct points"),
        ("track late -o no.npy", "give a --template"),
        ("track scans -o no.npy --frame 1", "--frame needs --picture"),
        ("track body.ply -o no.npy", "a folder"),
        ("track scans -o scans", "overwrite the input"),
    ] {
        assert_refused(&scratch, line, cause);
    }
    assert_eq!(scratch.list(""), before);

    // Scans of one size look like a sequence, but for their order.
    for frame in [3, 4] {
        std::fs::remove_file(scratch.path(&format!("scans/{frame}.obj"))).unwrap();
    }
    assert!(run(&scratch, "info scans").0.contains("pointfill track"));
    assert!(
        !run(&scratch, "convert own.npy -o own").1.contains("track")
            && !run(&scratch, "info own").0.contains("track")
    );
    assert!(run(&scratch, "demo --scans --frames 3 --points 500").0.contains("KG error"));
}

//! C3D in its six encodings.

use pointfill::io::{self, Description, ErrorKind, Precision, ReadOptions, Recording, Writer};
use pointfill::{Sequence, Shape};

use crate::support::*;

const STEP: f32 = 0.5;
const DATA: usize = 1024;

#[derive(Clone, Copy)]
pub struct Encoding {
    /// 84 for Intel, 85 for DEC and 86 for MIPS.
    pub processor: u8,
    pub floats: bool,
}

impl Encoding {
    fn all() -> impl Iterator<Item = Self> {
        (84..=86).flat_map(|processor| [false, true].map(|floats| Self { processor, floats }))
    }

    fn int(self, value: i16) -> Vec<u8> {
        if self.processor == 86 { value.to_be_bytes() } else { value.to_le_bytes() }.to_vec()
    }

    fn float(self, value: f32) -> Vec<u8> {
        let [a, b, c, d] = value.to_le_bytes();
        match self.processor {
            // DEC's exponent is larger by 2, and its high word comes first.
            85 if value != 0.0 => vec![c, d + 1, a, b],
            86 => vec![d, c, b, a],
            _ => vec![a, b, c, d],
        }
    }

    /// Two frames of a toe, an angle and a heel, and one analog channel. `toe` is the second
    /// frame's four words.
    pub fn file(self, toe: [f32; 4]) -> Vec<u8> {
        self.file_with(toe, &[])
    }

    /// The same with `more` records, each a group's id, a name and a body.
    pub fn file_with(self, toe: [f32; 4], more: &[(u8, &str, Vec<u8>)]) -> Vec<u8> {
        let scale = self.float(if self.floats { -STEP } else { STEP });
        let ints = |values: &[i16]| values.iter().flat_map(|&it| self.int(it)).collect::<Vec<_>>();
        let mut bytes =
            [vec![2, 80], ints(&[3, 1, 7, 8, 0]), scale.clone(), ints(&[3, 1]), self.float(50.0)]
                .concat();
        bytes.resize(512, 0);
        bytes.extend([1, 80, 1, self.processor]);
        for (id, name, body) in [
            (255, "POINT", vec![]),
            (1, "SCALE", [vec![4, 0], scale].concat()),
            (1, "UNITS", b"\xff\x01\x04mm  ".to_vec()),
            (1, "LABELS", b"\xff\x02\x04\x03toe kneeheel".to_vec()),
            (1, "ANGLES", b"\xff\x02\x06\x01knee  ".to_vec()),
        ]
        .iter()
        .chain(more)
        .cloned()
        {
            let link = self.int(body.len() as i16 + 3);
            bytes.extend([vec![name.len() as u8, id], name.into(), link, body, vec![0]].concat());
        }
        bytes.resize(DATA, 0);
        let (knee, heel) = ([30.0, 0.0, 0.0, 0.0], [4.0, 5.0, 6.5, 260.0]);
        for points in [[[1.0, -2.0, 3.5, 515.0], knee, heel], [toe, knee, heel]] {
            let words = points.as_flattened().iter().enumerate();
            let words = words.map(|(index, &word)| (word, if index % 4 < 3 { STEP } else { 1.0 }));
            for (word, unit) in words.chain([(-77.0, 1.0)]) {
                bytes.extend(if self.floats {
                    self.float(word)
                } else {
                    self.int((word / unit) as i32 as i16)
                });
            }
        }
        bytes.resize(DATA + 512, 0);
        bytes
    }
}

#[test]
fn six_encodings_agree_and_change_only_the_filled_point() {
    let scratch = Scratch::new();
    for encoding in Encoding::all() {
        for invalid in [-1.0, -32768.0, 65535.0] {
            let recording = scratch.open("in.c3d", encoding.file([9.0, 9.0, 9.0, invalid]));
            let Description { rate, units, first_frame, .. } = recording.description();
            assert_eq!((*rate, units.as_deref(), *first_frame), (Some(50.0), Some("mm"), Some(7)));
            assert_eq!(labels(&recording), ["toe", "heel"]);
            let expected = [1.0, -2.0, 3.5, 4.0, 5.0, 6.5, NAN, NAN, NAN, 4.0, 5.0, 6.5];
            assert_same(&values(&recording), &expected);
            scratch.edit(&recording, "out.c3d", &[]);
            assert_eq!(scratch.bytes("out.c3d"), scratch.bytes("in.c3d"));
            scratch.edit(&recording, "out.c3d", &[(1, 0, [1.5, -2.5, 0.0])]);
            assert_eq!(scratch.bytes("out.c3d"), encoding.file([1.5, -2.5, 0.0, 0.0]));
        }
    }
}

#[test]
fn integers_become_floats_when_a_point_leaves_their_range() {
    let scratch = Scratch::new();
    for encoding in Encoding::all().filter(|it| !it.floats) {
        let recording = scratch.open("in.c3d", encoding.file([0.0, 0.0, 0.0, -1.0]));
        scratch.edit(&recording, "out.c3d", &[(1, 0, [20000.0, 1.0, 2.0])]);
        let floats = Encoding { floats: true, ..encoding };
        assert_eq!(scratch.bytes("out.c3d"), floats.file([20000.0, 1.0, 2.0, 0.0]));
    }
}

#[test]
fn a_nan_is_missing_whatever_its_residual_and_angles_come_on_request() {
    let scratch = Scratch::new();
    let path = scratch
        .put("in.c3d", Encoding { processor: 84, floats: true }.file([f32::NAN, 1.0, 1.0, 3.0]));
    let mut options = ReadOptions::default();
    options.all_points = true;
    let found = values(&Recording::open_with(path, options).unwrap());
    assert_same(&found[9..15], &[NAN, NAN, NAN, 30.0, 0.0, 0.0]);
}

#[test]
fn a_cut_file_is_refused() {
    let file = Encoding { processor: 84, floats: false }.file([0.0; 4]);
    for length in [100, 600, DATA + 51] {
        assert_eq!(Scratch::new().refusal("in.c3d", &file[..length]).kind(), ErrorKind::Truncated);
    }
}

#[test]
fn counts_past_one_byte_and_two_survive() {
    let scratch = Scratch::new();
    for (frames, points) in [(2, 600), (65_535, 1), (70_000, 1)] {
        let sequence = circles(frames, points);
        write(scratch.path("long.c3d"), &sequence).unwrap();
        let recording = Recording::open(scratch.path("long.c3d")).unwrap();
        assert_eq!(recording.read::<f32>().unwrap(), sequence);
        assert_eq!(labels(&recording)[points - 1], format!("P{}", points - 1));
    }
}

#[test]
fn what_the_format_cannot_hold_is_refused() {
    let scratch = Scratch::new();
    let path = scratch.path("out.c3d");
    let crowd = timed(Shape::new(1, 70_000, 3), Precision::Single);
    assert_eq!(Writer::create(&path, &crowd).unwrap_err().kind(), ErrorKind::TooLarge);
    for (values, dims) in [(vec![1.0, 2.0], 2), (vec![1e300, 0.0, 0.0], 3)] {
        let sequence = Sequence::new(values, Shape::new(1, 1, dims)).unwrap();
        assert_eq!(write(path.clone(), &sequence).unwrap_err().kind(), ErrorKind::Unsupported);
    }
    for name in ["out.c3d", "out.trc"] {
        let error = io::write(scratch.path(name), &circles(2, 2)).unwrap_err().to_string();
        assert!(error.contains("--rate and --units"), "{error}");
    }
    assert!(scratch.list("").is_empty());
}

const INTEL: Encoding = Encoding { processor: 84, floats: true };
const TOE: [f32; 4] = [2.0, -1.0, 3.0, 0.0];

fn word(value: u16) -> Vec<u8> {
    [&[2, 0], &value.to_le_bytes()[..]].concat()
}

#[test]
fn a_file_that_disagrees_with_itself_is_read_by_its_size() {
    let scratch = Scratch::new();
    let patched = |mut file: Vec<u8>, header_word: usize, value: u16| {
        file[2 * (header_word - 1)..][..2].copy_from_slice(&value.to_le_bytes());
        file
    };
    let analog =
        |channels| INTEL.file_with(TOE, &[(254, "ANALOG", vec![]), (2, "USED", word(channels))]);
    let fields = [
        (253, "TRIAL", vec![]),
        (3, "ACTUAL_START_FIELD", vec![2, 1, 2, 1, 0, 0, 0]),
        (3, "ACTUAL_END_FIELD", vec![2, 1, 2, 9, 0, 1, 0]),
    ];
    let files = [
        patched(analog(1), 3, 0),
        patched(analog(1), 3, 4),
        analog(0),
        analog(5),
        INTEL.file_with(TOE, &fields),
        INTEL.file_with(TOE, &[(1, "JUNK", vec![4, 2, 255, 255])]),
        INTEL.file_with(TOE, &[(1, "FRAMES", word(300))]),
        patched(INTEL.file(TOE), 5, 9)[..DATA + 104].to_vec(),
    ];
    for (case, file) in files.into_iter().enumerate() {
        let recording = scratch.open("in.c3d", &file);
        let expected = [1.0, -2.0, 3.5, 4.0, 5.0, 6.5, 2.0, -1.0, 3.0, 4.0, 5.0, 6.5];
        assert_eq!(
            (values(&recording), recording.description().first_frame),
            (expected.to_vec(), Some(7)),
            "{case}"
        );
        // The analog samples stay where they are.
        scratch.edit(&recording, "out.c3d", &[(1, 0, [2.0, -1.0, 3.25])]);
        let changed =
            scratch.bytes("out.c3d").iter().zip(&file).filter(|(new, old)| new != old).count();
        assert_eq!(changed, 1, "{case}");
    }
    let longer = [patched(analog(2), 3, 3), vec![7; 2048]].concat();
    assert!(scratch.refusal("in.c3d", longer).to_string().contains("fits neither"));
}

#[test]
fn a_huge_fourth_word_is_valid_and_a_reaction_is_no_marker() {
    let reactions = [(1, "REACTIONS", b"\xff\x02\x04\x01heel".to_vec())];
    let recording =
        Scratch::new().open("in.c3d", INTEL.file_with([2.0, -1.0, 3.0, 3e38], &reactions));
    assert_eq!(values(&recording), [1.0, -2.0, 3.5, 2.0, -1.0, 3.0]);
}

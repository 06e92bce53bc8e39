//! What is written reads back the same, in every format and by every route.

use pointfill::io::{self, Precision, Recording, Writer, Zeros};
use pointfill::{Sequence, Shape};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

const NAMES: [&str; 8] = ["a.npy", "a.npz", "a.csv", "a.trc", "a.ply", "a.obj", "a.pc2", "a.c3d"];

/// Sequences of any finite values, in which about a third of the points are missing.
fn sequences(
    dims: usize,
    value: impl Strategy<Value = f64> + Clone,
) -> impl Strategy<Value = Sequence<f64>> {
    (1..5usize, 1..6usize).prop_flat_map(move |(frames, points)| {
        let point = prop::option::weighted(0.7, prop::collection::vec(value.clone(), dims));
        prop::collection::vec(point, frames * points).prop_map(move |all| {
            let values = all.into_iter().flat_map(|point| point.unwrap_or(vec![NAN; dims]));
            Sequence::new(values.collect(), Shape::new(frames, points, dims)).unwrap()
        })
    })
}

fn singles() -> impl Strategy<Value = f64> + Clone {
    use prop::num::f32::{NEGATIVE, NORMAL, POSITIVE, SUBNORMAL};
    (POSITIVE | NEGATIVE | NORMAL | SUBNORMAL).prop_map(f64::from)
}

fn doubles() -> impl Strategy<Value = f64> + Clone {
    use prop::num::f64::{NEGATIVE, NORMAL, POSITIVE};
    POSITIVE | NEGATIVE | NORMAL
}

fn reopen(scratch: &Scratch, name: &str) -> Recording {
    let mut options = timing();
    options.zeros = Zeros::Real;
    Recording::open_with(scratch.path(name), options).unwrap()
}

fn config() -> Config {
    Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn singles_survive_a_chain_of_all_formats(
        sequence in sequences(3, singles()),
        names in Just(NAMES).prop_shuffle(),
    ) {
        let (scratch, sequence) = (Scratch::new(), sequence.cast::<f32>());
        write(scratch.path(names[0]), &sequence).unwrap();
        for pair in names.windows(2) {
            let recording = reopen(&scratch, pair[0]);
            recording.write(scratch.path(pair[1]), &recording.read::<f32>().unwrap()).unwrap();
            let copy = reopen(&scratch, pair[1]).read::<f32>().unwrap();
            prop_assert_eq!(copy.shape(), sequence.shape());
            assert_same(copy.values(), sequence.values());
        }
    }

    #[test]
    fn doubles_survive_where_the_format_has_room(
        sequence in (1..=3usize).prop_flat_map(|dims| sequences(dims, doubles())),
    ) {
        let scratch = Scratch::new();
        for name in &NAMES[..if sequence.shape().dims == 3 { 6 } else { 3 }] {
            write(scratch.path(name), &sequence).unwrap();
            let copy = reopen(&scratch, name).read::<f64>().unwrap();
            prop_assert_eq!(copy.shape(), sequence.shape());
            assert_same(copy.values(), sequence.values());
        }
    }

    #[test]
    fn an_edited_copy_holds_the_new_values(old in sequences(3, singles()), shift in 1..30usize) {
        let (scratch, old) = (Scratch::new(), old.cast::<f32>());
        let mut new = old.clone();
        new.values_mut().rotate_left(3 * shift % old.values().len());
        for name in NAMES {
            let copy = format!("copy-{name}");
            write(scratch.path(name), &old).unwrap();
            reopen(&scratch, name).write(scratch.path(&copy), &new).unwrap();
            assert_same(reopen(&scratch, &copy).read::<f32>().unwrap().values(), new.values());
        }
    }
}

#[test]
fn labels_rate_units_and_numbering_cross_between_marker_formats() {
    let scratch = Scratch::new();
    let rows = [("1\t0.000", "31\t0.5"), ("2\t0.017", "32\t0.517"), ("3\t0.033", "33\t0.533")];
    let text =
        rows.iter().fold(crate::tables::TRC.to_owned(), |text, (old, new)| text.replace(old, new));
    let original = scratch.open("in.trc", text);
    scratch.edit(&original, "a.c3d", &[]);
    scratch.edit(&reopen(&scratch, "a.c3d"), "b.trc", &[]);
    let mut copy = reopen(&scratch, "b.trc").description().clone();
    approx::assert_abs_diff_eq!(copy.times[..], original.description().times[..], epsilon = 5e-4);
    copy.times.clone_from(&original.description().times);
    assert_eq!(&copy, original.description());
}

#[test]
fn windows_and_parts_make_the_same_file_as_one_write() {
    let (scratch, sequence) = (Scratch::new(), circles(11, 4));
    let description = timed(sequence.shape(), Precision::Single);
    for name in NAMES {
        write(scratch.path(name), &sequence).unwrap();
        let source = reopen(&scratch, name);
        let windows =
            [0..1, 1..7, 7..11].map(|it| (it.start, source.read_frames::<f32>(it).unwrap()));
        let [streamed, shared] = ["streamed", "shared"].map(|route| format!("{route}-{name}"));

        let mut writer = Writer::like(scratch.path(&streamed), &source).unwrap();
        windows.iter().for_each(|(_, window)| writer.write(window).unwrap());
        assert!(writer.write(&windows[0].1).is_err());
        writer.commit().unwrap();
        assert_eq!(io::read::<f32>(scratch.path(&streamed)).unwrap(), sequence);

        let mut writer = Writer::create(scratch.path(&shared), &description).unwrap();
        assert_eq!(writer.share().is_ok(), ["a.npy", "a.pc2"].contains(&name));
        if let Ok(path) = writer.share() {
            windows.iter().rev().for_each(|(first, it)| io::write_part(path, *first, it).unwrap());
            assert!(io::write_part(path, 8, &windows[2].1).is_err());
            writer.commit().unwrap();
            assert_eq!(scratch.bytes(&shared), scratch.bytes(name));
        }
    }
}

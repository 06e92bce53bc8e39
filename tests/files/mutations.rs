//! Damaged files give an error of one line that names them, or else can be copied. None panics.
//!
//! `POINTFILL_MUTATIONS` sets the number of mutants of each file, for a longer search.

use pointfill::io::{self, Recording};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::c3d::Encoding;
use crate::support::*;
use crate::{arrays, meshes, tables, vendors};

const TOKENS: [&[u8]; 22] = [
    b"\n",
    b"\r",
    b"\t",
    b" ",
    b",",
    b";",
    b"\"",
    b"-",
    b"0",
    b"nan",
    b"1e999",
    b"\\",
    b"#",
    b"(",
    b"_x",
    b"18446744073709551615",
    b"4000000000",
    b"\0\0",
    b"\xff\xff",
    b"\xff\x7f",
    b"\xef\xbb\xbf",
    b"\xff\xfe",
];

fn mutate(bytes: &mut Vec<u8>, rng: &mut Pcg64) {
    // Padding is spared, so that most changes hit something.
    let live: Vec<_> =
        (0..bytes.len()).filter(|&at| bytes[at] != 0 || bytes[at.saturating_sub(1)] != 0).collect();
    let Some(&at) = live.choose(rng) else { return };
    let (token, end) =
        (*TOKENS.choose(rng).unwrap(), bytes.len().min(at + rng.random_range(1..24)));
    match rng.random_range(0..10) {
        0 => bytes.truncate(at),
        1 => drop(bytes.drain(at..end)),
        2 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        3 | 4 => drop(bytes.splice(at..at, token.to_vec())),
        5 | 6 => bytes[at..].iter_mut().zip(token).for_each(|(byte, new)| *byte = *new),
        7 => bytes[at] = rng.random(),
        _ => bytes[at] ^= 1 << rng.random_range(0..8),
    }
}

/// Reads `input`, and checks that a copy with every point moved reads back so.
fn exercise(scratch: &Scratch, input: &str) -> io::Result<()> {
    let recording = Recording::open(scratch.path(input))?;
    let mut sequence = recording.read::<f32>()?;
    sequence
        .values_mut()
        .iter_mut()
        .zip([2.0, 3.0, 5.0, 7.0, 11.0].iter().cycle())
        .for_each(|(old, new)| *old = *new);
    let output = scratch.path(&format!("copy-{input}"));
    recording.write(&output, &sequence)?;
    let copy = io::read::<f32>(&output).unwrap();
    assert_eq!(copy.shape(), sequence.shape());
    // C3D's integers count in steps that a mutation can make coarse.
    assert!(copy == sequence || input.ends_with("c3d"));
    Ok(())
}

/// Mutates `file`, which is the input or a frame of it.
fn survives(file: &str, originals: &[Vec<u8>]) {
    let count = std::env::var("POINTFILL_MUTATIONS").map_or(250, |count| count.parse().unwrap());
    let (input, mut refused) = (file.split('/').next().unwrap(), 0);
    for seed in 0..count {
        let (scratch, mut rng) = (Scratch::new(), Pcg64::seed_from_u64(seed));
        let mut bytes = originals.choose(&mut rng).unwrap().clone();
        if input != file {
            scratch.put(&file.replace('1', ["0", "2"].choose(&mut rng).unwrap()), &bytes);
        }
        (0..rng.random_range(1..4)).for_each(|_| mutate(&mut bytes, &mut rng));
        scratch.put(file, &bytes);
        let outcome = std::panic::catch_unwind(|| exercise(&scratch, input));
        if let Err(error) =
            outcome.unwrap_or_else(|_| panic!("seed {seed}: {}", bytes.escape_ascii()))
        {
            assert!(
                error.path().starts_with(scratch.path("")) && !error.to_string().contains('\n'),
                "{error}"
            );
            refused += 1;
        }
    }
    assert!(0 < refused && refused < count, "{refused} of {count} were refused");
}

#[test]
fn arrays() {
    let array = floats("(2, 1, 3)", &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let seen = npy("|b1", true, "(2, 1)", [1, 0]);
    survives("a.npy", &[array.clone(), npy(">f8", true, "(2, 2)", [64; 32])]);
    survives("a.npz", &[npz(&[("coords", array), ("visibility", seen)])]);
    survives("a.pc2", &[arrays::point_cache()]);
}

#[test]
fn ply() {
    let listed = meshes::listed(&["1 1 1 0 9", "2 2 2 1 9", "3 3 3 3 9"]);
    survives("a/1.ply", &[meshes::PLY.into(), meshes::binary_ply([NAN; 3]), listed.into()]);
}

#[test]
fn obj() {
    survives("a/1.obj", &[meshes::OBJ.into(), utf16(meshes::OBJ, u16::to_le_bytes)]);
}

#[test]
fn c3d() {
    let file = |(processor, floats)| Encoding { processor, floats }.file([1.0, 1.0, 1.0, -1.0]);
    survives("a.c3d", &[(84, true), (85, true), (86, false)].map(file));
}

#[test]
fn csv() {
    survives(
        "a.csv",
        &[tables::CSV, "1,5;2;3\n;;\n4;5;6\n", "Title\n,a,\nFrame,X,Y\n,m,m\n1,2.5,3\n2,,\n"]
            .map(Into::into),
    );
}

#[test]
fn vendors_tables() {
    use vendors::{KEYPOINTS, LONG, MOTIVE, NEXUS, QUALISYS};
    survives("a.csv", &[KEYPOINTS, LONG, MOTIVE, NEXUS, QUALISYS].map(Into::into));
}

#[test]
fn trc() {
    survives("a.trc", &[tables::TRC.into(), tables::TRC.replace('\t', " ").into()]);
}

//! Exact constants: placeholders, or positions.

use pointfill::io::{ReadOptions, Recording, Zeros};
use pointfill::{Sequence, Shape};

use crate::support::*;

/// The numbers of zeros taken as missing and as real. Frame by frame, the reading must be the same.
fn judge(sequence: &Sequence<f32>, name: &str, zeros: Zeros) -> (usize, usize) {
    let (scratch, mut options) = (Scratch::new(), ReadOptions::default());
    options.zeros = zeros;
    write(scratch.path(name), sequence).unwrap();
    let [whole, windowed] =
        [(); 2].map(|()| Recording::open_with(scratch.path(name), options.clone()).unwrap());
    let read = whole.read::<f32>().unwrap();
    for frame in (0..read.shape().frames).rev() {
        assert_same(windowed.read_frames(frame..frame + 1).unwrap().values(), read.frame(frame));
    }
    let missing = read.values().iter().filter(|value| value.is_nan()).count() / read.shape().dims;
    assert!(zeros == Zeros::Real || missing == whole.zeros().missing);
    (missing, whole.zeros().real)
}

fn zeroed(mut sequence: Sequence<f32>, lost: impl Fn(usize, usize) -> bool) -> Sequence<f32> {
    let Shape { frames, points, .. } = sequence.shape();
    let all = (0..frames).flat_map(|frame| (0..points).map(move |point| (frame, point)));
    all.filter(|&(frame, point)| lost(frame, point))
        .for_each(|(frame, point)| sequence.point_mut(frame, point).fill(0.0));
    sequence
}

#[test]
fn jumps_to_the_origin_are_gaps() {
    let one_gap = zeroed(circles(30, 6), |frame, point| point == 2 && (10..14).contains(&frame));
    assert_eq!(judge(&one_gap, "a.trc", Zeros::Auto), (4, 0));
    assert_eq!(judge(&one_gap, "a.trc", Zeros::Real).0, 0);
    assert_eq!(judge(&zeroed(circles(30, 6), |frame, _| frame == 0), "a.npy", Zeros::Auto), (6, 0));
    let sparse = zeroed(circles(30, 6), |frame, point| (frame + point) % 10 != 0);
    assert_eq!(judge(&sparse, "a.npy", Zeros::Auto), (162, 0));
}

#[test]
fn points_that_start_at_pass_or_rest_at_the_origin_are_real() {
    let shape = Shape::new(21, 12, 3);
    let burst = Sequence::from_fn(shape, |frame, point, axis| (frame * (1 + point + axis)) as f32);
    assert_eq!(judge(&burst.unwrap(), "a.npy", Zeros::Auto), (0, 12));
    let passing =
        Sequence::from_fn(shape, |frame, point, _| frame as f32 - 10.0 + 30.0 * point as f32);
    assert_eq!(judge(&passing.unwrap(), "a.npy", Zeros::Auto), (0, 1));
    let anchored = zeroed(circles(30, 6), |_, point| point == 0);
    assert_eq!(judge(&anchored, "a.npy", Zeros::Auto), (0, 30));
    assert_eq!(judge(&anchored, "a.npy", Zeros::Missing), (30, 0));
    for name in ["a.trc", "a.c3d", "a.csv"] {
        assert_eq!(judge(&anchored, name, Zeros::Auto), (30, 0), "no marker lies at the origin");
    }
}

#[test]
fn a_point_at_the_origin_stays_real_beside_fills_that_are_a_little_off() {
    let slow = |frame: usize, point: usize, axis: usize| match point {
        0 => (frame % 3) as f32 * 0.01,
        _ => (point * (1 + axis)) as f32 + frame as f32 * 0.001,
    };
    let filled = Sequence::from_fn(Shape::new(30, 8, 3), slow).unwrap();
    assert_eq!(judge(&filled, "a.npy", Zeros::Auto), (0, 10));
}

#[test]
fn displacements_that_come_to_rest_are_real_however_they_are_rounded() {
    for (name, resolution) in [("a.npy", 1e-6), ("a.csv", 1e-6), ("a.csv", 0.5), ("a.npy", 2.0)] {
        let push = |frame: usize, point: usize, axis: usize| {
            let length =
                (frame as f32 / 9.0 + point as f32).sin().max(0.0) * (point * (axis + 2)) as f32;
            (length / resolution).round() * resolution
        };
        let (missing, real) =
            judge(&Sequence::from_fn(Shape::new(200, 8, 3), push).unwrap(), name, Zeros::Auto);
        assert!(missing == 0 && real > 800, "{name}, {resolution}: {missing}");
    }
}

#[test]
fn noisy_displacements_from_the_first_frame_are_real_and_zeros_among_noise_are_not() {
    let noise = |frame: usize, point: usize, axis: usize| {
        (((frame + 3) * (frame + 7 * point + 31 * axis) * 7919) as f32).sin()
    };
    let shape = Shape::new(60, 20, 3);
    let moved = Sequence::from_fn(shape, |frame, point, axis| {
        noise(frame, point, axis) - noise(0, point, axis)
    });
    assert_eq!(judge(&moved.unwrap(), "a.npy", Zeros::Auto), (0, 20));
    let holed =
        zeroed(Sequence::from_fn(shape, noise).unwrap(), |frame, point| (frame + point) % 5 == 0);
    assert_eq!(judge(&holed, "a.npy", Zeros::Auto), (240, 0));
}

#[test]
fn any_constant_that_points_jump_to_is_missing_and_a_copy_keeps_it_until_it_is_filled() {
    let scratch = Scratch::new();
    for constant in ["-1", "9999999", "-3.697314E28", "inf"] {
        let row = |frame: usize| match frame {
            3 | 4 => format!("{constant},{constant},7,8.{frame}\n"),
            _ => format!("{}.5,{},7,8.{frame}\n", 100 + frame, 200 - frame),
        };
        let text = "a_x,a_y,b_x,b_y\n".to_owned() + &String::from_iter((0..8).map(row));
        let recording = scratch.open("in.csv", &text);
        assert_eq!(values(&recording).iter().position(|it| it.is_nan()), Some(12));
        assert_eq!(recording.placeholders(), [(constant.parse().unwrap(), 2)]);
        scratch.edit(&recording, "out.csv", &[(3, 0, [103.5, 197.0, NAN])]);
        assert_eq!(
            scratch.text("out.csv"),
            text.replacen(&format!("{constant},{constant}"), "103.5,197.0", 1)
        );
    }
}

#[test]
fn whole_pixels_that_agree_by_chance_are_real() {
    let pixel = |frame: usize, point: usize, axis: usize| {
        let jitter = 3.0 * ((frame * frame * (point + 2) + 31 * axis) as f32).sin();
        (200.0 + 40.0 * (frame as f32 / 90.0 + (point + axis) as f32).sin() * point as f32 + jitter)
            .round()
    };
    let pixels = Sequence::from_fn(Shape::new(2000, 4, 2), pixel).unwrap();
    assert!(pixels.values().chunks(2).filter(|it| it[0] == it[1]).count() > 100);
    assert_eq!(judge(&pixels, "a.csv", Zeros::Auto), (0, 0));
}

#[test]
fn a_matrix_has_placeholders_only_if_its_zeros_come_in_threes() {
    let matrix = |lost: fn(usize, usize) -> bool| {
        let entry =
            |row, column, _| if lost(row, column) { 0.0 } else { (1 + row + column) as f32 };
        Sequence::from_fn(Shape::new(30, 8, 1), entry).unwrap()
    };
    assert_eq!(
        judge(&matrix(|row, column| (row / 3 + column) % 2 == 0), "a.npy", Zeros::Auto),
        (120, 0)
    );
    assert_eq!(
        judge(&matrix(|row, column| (row + column) % 2 == 0), "a.npy", Zeros::Auto),
        (0, 120)
    );
}

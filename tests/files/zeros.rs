//! Exact zeros: placeholders, or points at the origin.

use pointfill::io::{self, ReadOptions, Recording, Zeros};
use pointfill::{Sequence, Shape};

use crate::support::*;

/// The numbers of zeros taken as missing and as real. Frame by frame, the reading must be the same.
fn judge(sequence: &Sequence<f32>, name: &str, zeros: Zeros) -> (usize, usize) {
    let (scratch, mut options) = (Scratch::new(), ReadOptions::default());
    options.zeros = zeros;
    io::write(scratch.path(name), sequence).unwrap();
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
    assert_eq!(judge(&anchored, "a.trc", Zeros::Auto), (0, 30));
    assert_eq!(judge(&anchored, "a.trc", Zeros::Missing), (30, 0));
    assert_eq!(
        judge(&zeroed(anchored, |frame, point| (frame, point) == (5, 3)), "a.trc", Zeros::Auto),
        (1, 30)
    );
}

#[test]
fn vertices_may_coincide_but_markers_may_not() {
    let twins = zeroed(circles(10, 6), |_, point| point < 2);
    assert_eq!(judge(&twins, "a.npy", Zeros::Auto), (0, 20));
    assert_eq!(judge(&twins, "a.c3d", Zeros::Auto), (20, 0));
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

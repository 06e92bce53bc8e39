//! Tracking through raw scans of animations whose tracks are known.

use std::ops::ControlFlow;

use pointfill::solvers::Status;
use pointfill::synthetic::{self, Animation};
use pointfill::tracking::{Tracker, Tracks};
use pointfill::{Error, Sequence, metrics};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

type Scans = Vec<Vec<f64>>;

fn dancer(frames: usize, cameras: usize) -> (Animation<f64>, Scans) {
    let truth = synthetic::body(frames, 2000, 1).unwrap();
    let scans = synthetic::scans(&truth, 3000, cameras, 2).unwrap();
    (truth, scans)
}

fn tracker(truth: &Animation<f64>) -> Tracker<'static, f64> {
    Tracker::with_template(truth.sequence.frame(0), &truth.faces).unwrap()
}

fn error(truth: &Sequence<f64>, tracks: &Tracks<f64>) -> f64 {
    metrics::kg_error(truth, tracks.sequence()).unwrap()
}

/// The error of a template that never moves.
fn stillness(truth: &Sequence<f64>) -> f64 {
    let still = Sequence::from_fn(truth.shape(), |_, point, axis| truth.point(0, point)[axis]);
    metrics::kg_error(truth, &still.unwrap()).unwrap()
}

fn mapped(xyz: &[f64], map: impl Fn([f64; 3]) -> [f64; 3]) -> Vec<f64> {
    xyz.as_chunks().0.iter().flat_map(|&it| map(it)).collect()
}

fn turned(angle: f64) -> impl Fn([f64; 3]) -> [f64; 3] {
    move |[x, y, z]| [angle.cos() * x + angle.sin() * z, y, angle.cos() * z - angle.sin() * x]
}

#[test]
fn a_mesh_or_its_bare_vertices_follow_a_dancer_and_the_radii_hold() {
    let (truth, scans) = dancer(10, 2);
    let bare = Tracker::with_points(truth.sequence.frame(0)).unwrap();
    for tracks in [tracker(&truth), bare].map(|it| it.track(&scans).unwrap()) {
        let error = error(&truth.sequence, &tracks);
        assert!(error < 2.5 && error < 0.2 * stillness(&truth.sequence), "{error}");
        let distances = metrics::distances(&truth.sequence, tracks.sequence()).unwrap();
        let inside = distances
            .iter()
            .zip(tracks.uncertainty())
            .filter(|(error, radius)| error <= radius)
            .count();
        assert!((0.75..0.995).contains(&(inside as f64 / distances.len() as f64)), "{inside}");
        assert_eq!(tracks.lost_frames(), [0; 0]);
    }
}

#[test]
fn with_no_template_the_first_scan_is_tracked_in_its_order() {
    let (truth, mut scans) = dancer(8, 0);
    scans[0] = [truth.sequence.frame(0), &[f64::NAN; 3]].concat();
    let tracks = Tracker::default().track(&scans).unwrap();
    approx::assert_abs_diff_eq!(
        tracks.sequence().frame(0)[..6000],
        scans[0][..6000],
        epsilon = 1e-6
    );
    let found = Sequence::from_fn(truth.sequence.shape(), |frame, point, axis| {
        tracks.sequence().point(frame, point)[axis]
    });
    let error = metrics::kg_error(&truth.sequence, &found.unwrap()).unwrap();
    assert!(error < 3.0 && tracks.sequence().point(7, 2000)[0].is_nan(), "{error}");
}

#[test]
fn later_scans_add_what_the_first_one_lacks() {
    let truth = synthetic::cloth::<f64>(1, 1600, 1).unwrap();
    let scan = |seed| synthetic::scans(&truth, 3000, 0, seed).unwrap().remove(0);
    let mut scans = Vec::from_iter((0..10).map(scan));
    scans[0] = scans[0].chunks(3).filter(|it| it[1] < 0.7).flatten().copied().collect();
    let tracks = Tracker::default().track(&scans).unwrap();
    let [first, last] = [1, 9].map(|frame| tracks.fits()[frame].unexplained);
    assert!(last < 0.5 * first, "{first}, {last}");
    // The flag stands still, so its known part must not stretch over the rest.
    let moved =
        error(&Sequence::new(scans[0].repeat(10), tracks.sequence().shape()).unwrap(), &tracks);
    assert!(moved < 8.0, "{moved}");
}

#[test]
fn a_sheet_has_no_outside_and_is_tracked_too() {
    let truth = synthetic::cloth(8, 1600, 1).unwrap();
    let tracks = tracker(&truth).track(&synthetic::scans(&truth, 3000, 0, 2).unwrap()).unwrap();
    let error = error(&truth.sequence, &tracks);
    assert!(error < 0.4 * stillness(&truth.sequence), "{error} of {}", stillness(&truth.sequence));
}

#[test]
fn a_floor_a_wall_and_stray_points_do_not_pull() {
    let (truth, clean) = dancer(6, 2);
    let (mut rng, mut cluttered) = (Pcg64::seed_from_u64(3), clean.clone());
    let floor = truth
        .sequence
        .values()
        .iter()
        .skip(1)
        .step_by(3)
        .fold(f64::MAX, |least, &it| it.min(least));
    for scan in &mut cluttered {
        for kind in 0..2100 {
            let [x, y, z] = [(); 3].map(|()| rng.random_range(-1.2..1.2));
            scan.extend(
                [[x, floor + 1e-3 * y, z], [x, floor + 1.2 + y, 1e-3 * z - 0.7], [x, y + 1.0, z]]
                    [kind / 1000],
            );
        }
        scan.extend([1e30, 0.0, f64::INFINITY]);
    }
    let [without, with] = [&clean, &cluttered]
        .map(|scans| error(&truth.sequence, &tracker(&truth).track(scans).unwrap()));
    assert!(with < 1.3 * without, "{with} against {without}");

    // With no template, the floor is among the points, and stays where it is.
    let tracks = Tracker::default().track(&cluttered).unwrap();
    approx::assert_abs_diff_eq!(
        tracks.sequence().frame(5)[9000..12000],
        cluttered[0][9000..12000],
        epsilon = 1e-6
    );
}

#[test]
fn the_template_is_aligned_first_and_one_that_cannot_be_is_refused() {
    let (truth, scans) = dancer(2, 2);
    let track = |map: &dyn Fn([f64; 3]) -> [f64; 3]| {
        Tracker::with_template(&mapped(truth.sequence.frame(0), map), &truth.faces)?.track(&scans)
    };
    for (angle, shift) in [(0.5, 0.2), (2.0, 1.0)] {
        let error = error(
            &truth.sequence,
            &track(&|it| turned(angle)(it).map(|it| it + shift / 2.0)).unwrap(),
        );
        assert!(error < 2.0, "{angle}: {error}");
    }
    for (scale, shift) in [(1000.0, 0.0), (2.54, 0.0), (0.3, 0.0), (0.001, 0.0), (1.0, 50.0)] {
        let refusal = track(&|it| it.map(|it| scale * it + shift)).map(|_| ()).unwrap_err();
        let Error::TemplateMisfit { size, .. } = refusal else { panic!("{refusal}") };
        approx::assert_relative_eq!(size, scale, max_relative = 0.2);
    }
}

#[test]
fn results_follow_rotation_translation_units_and_order() {
    let (truth, scans) = dancer(4, 2);
    let plain = tracker(&truth).track(&scans).unwrap();
    let mut rng = Pcg64::seed_from_u64(4);
    let mut shuffled = scans.clone();
    shuffled.iter_mut().for_each(|scan| scan.as_chunks_mut::<3>().0.shuffle(&mut rng));
    assert_eq!(tracker(&truth).track(&shuffled).unwrap().sequence(), plain.sequence());

    let map = |at| {
        let [x, y, z] = turned(1.0)(at);
        [1000.0 * y + 5e6, 1000.0 * z, 1000.0 * x - 300.0]
    };
    let reversed = |xyz: Vec<f64>| Vec::from_iter(xyz.chunks(3).rev().flatten().copied());
    let faces = Vec::from_iter(truth.faces.iter().map(|face| face.map(|it| 1999 - it)));
    let moved =
        Tracker::with_template(&reversed(mapped(truth.sequence.frame(0), map)), &faces).unwrap();
    let moved = moved.track(&Vec::from_iter(scans.iter().map(|scan| mapped(scan, map)))).unwrap();
    let expected = reversed(mapped(plain.sequence().frame(3), map));
    approx::assert_abs_diff_eq!(moved.sequence().frame(3), &expected[..], epsilon = 1.0);
}

#[test]
fn empty_frames_are_bridged_and_a_hidden_part_is_interpolated_from_both_ends() {
    let (truth, whole) = dancer(12, 0);
    let mut scans = whole.clone();
    [0, 5, 6].iter().for_each(|&frame| scans[frame].truncate(3 * frame));
    let tracks = tracker(&truth).track(&scans).unwrap();
    assert!(error(&truth.sequence, &tracks) < 3.0 && tracks.lost_frames().is_empty());
    assert!(tracks.fits()[5].seen == 0.0 && !tracks.seen()[5 * 2000..7 * 2000].contains(&true));

    // All that lies to one side is out of sight for a while.
    let edge =
        truth.sequence.frame(0).iter().step_by(3).fold(f64::MIN, |most, &it| it.max(most)) - 0.35;
    let mut scans = whole;
    for scan in &mut scans[2..9] {
        *scan = scan.chunks(3).filter(|it| it[0] < edge).flatten().copied().collect();
    }
    let hidden =
        Vec::from_iter((0..2000).filter(|&point| truth.sequence.point(7, point)[0] > edge + 0.1));
    let miss = |found: &[f64]| -> f64 {
        let axes = hidden.iter().flat_map(|point| 3 * point..3 * point + 3);
        axes.map(|it| (found[it] - truth.sequence.frame(7)[it]).powi(2)).sum::<f64>().sqrt()
    };
    let (mut live, whole) = (tracker(&truth), tracker(&truth).track(&scans).unwrap());
    let live = scans[..8].iter().map(|scan| live.push(scan).unwrap().unwrap()).last().unwrap();
    let (ahead, both) = (miss(live.sequence().frame(0)), miss(whole.sequence().frame(7)));
    assert!(
        hidden.len() > 20 && both < 0.85 * ahead,
        "{} points: {both} against {ahead}",
        hidden.len()
    );
    assert!(hidden.iter().all(|point| !whole.seen()[7 * 2000 + point]
        && whole.uncertainty()[7 * 2000 + point] > whole.uncertainty()[2000 + point]));
}

#[test]
fn frames_that_show_something_else_are_named() {
    let (truth, mut scans) = dancer(5, 0);
    scans[3] = mapped(&scans[3], |[x, y, z]| [2.5 * x, 0.5 * y + 0.4, 2.5 * z]);
    scans[4] = mapped(&scans[4], |it| it.map(|it| it + 30.0));
    assert_eq!(tracker(&truth).track(&scans).unwrap().lost_frames(), [3, 4]);
}

#[test]
fn batches_add_up_to_the_whole_and_a_cancellation_ends_it() {
    let (truth, scans) = dancer(7, 2);
    let whole = tracker(&truth).track(&scans).unwrap();
    let mut delayed = tracker(&truth).delay(2);
    let mut batches = Vec::from_iter(scans.iter().filter_map(|scan| delayed.push(scan).unwrap()));
    batches.extend(delayed.finish().unwrap());
    assert_eq!(Vec::from_iter(batches.iter().map(|it| it.fits().len())), [2, 2, 3]);
    assert_eq!(batches[2].sequence().values(), &whole.sequence().values()[4 * 6000..]);

    let stops = |progress: &pointfill::solvers::Progress| {
        if progress.iteration < 2 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let tracks = tracker(&truth).on_progress(stops).track(&scans).unwrap();
    assert_eq!((tracks.status(), tracks.sequence().shape().frames), (Status::Cancelled, 2));
}

#[test]
fn bad_input_gets_a_typed_error() {
    let (truth, scans) = dancer(1, 0);
    let line = Vec::from_iter((0..900).map(|it| f64::from(it / 3)));
    for scans in [
        vec![],
        vec![scans[0][..30].to_vec()],
        vec![vec![1.0; 900]],
        vec![line],
        vec![vec![f64::NAN; 900]],
    ] {
        assert!(matches!(Tracker::default().track(&scans), Err(Error::TooFewPoints { .. })));
    }
    assert!(matches!(tracker(&truth).track(&[&scans[0][..30]]), Err(Error::TooFewPoints { .. })));
    assert!(matches!(tracker(&truth).push(&scans[0][1..]), Err(Error::SizeMismatch { .. })));
    assert!(matches!(Tracker::with_points(&[f64::NAN; 900]), Err(Error::Incomplete { .. })));
    assert!(matches!(
        Tracker::with_template(&scans[0][..9], &[[0, 1, 3]]),
        Err(Error::VertexOutOfRange { .. })
    ));
}

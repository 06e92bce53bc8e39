//! Wrong samples are found and not learned from, and right ones are left in peace.

use pointfill::solvers::{Auto, Linear, PointState, Stream, Windows};
use pointfill::synthetic::{self, Damage};
use pointfill::{Error, Observations, Run, Sequence, Shape, Solution, Solver};

use crate::{assert_below, distances, hide, rms, suspects};

fn solve(sequence: &Sequence<f64>, denoise: bool) -> Solution<f64> {
    Auto::default()
        .solve_with(&Observations::new(sequence.clone()).unwrap(), Run::default().denoise(denoise))
        .unwrap()
}

/// `truth` with each point's label on `source(frame, point)`.
fn relabelled(truth: &Sequence<f64>, source: impl Fn(usize, usize) -> usize) -> Sequence<f64> {
    Sequence::from_fn(truth.shape(), |frame, point, axis| {
        truth.point(frame, source(frame, point))[axis]
    })
    .unwrap()
}

fn worst(truth: &Sequence<f64>, solution: &Solution<f64>) -> f64 {
    distances(truth, solution.sequence()).into_iter().fold(0.0, f64::max)
}

#[test]
fn each_kind_of_fault_is_named_and_the_gaps_are_filled_as_without_it() {
    let (truth, sound) =
        (synthetic::markers::<f64>(600, 36, 1).unwrap(), Damage::gaps(0.9, 5..=40).noise(3e-4));
    let kinds = [
        sound.clone().bursts(60, 0.08),
        sound.clone().ghosts(6, 0.1),
        sound.clone().held(6),
        sound.clone().swaps(6),
    ];
    for damage in kinds {
        let [clean, dirty] = [&sound, &damage].map(|damage| damage.apply(&truth, 2).unwrap());
        let is_wrong = |frame, point| {
            dirty.is_seen(frame, point)
                && dirty.sequence().point(frame, point) != clean.sequence().point(frame, point)
        };
        let wrong = (0..600 * 36).filter(|entry| is_wrong(entry / 36, entry % 36)).count();
        let oracle = hide(dirty.sequence(), is_wrong);
        let [solution, oracle] = [&dirty, &oracle].map(|it| Auto::default().solve(it).unwrap());
        let (caught, wronged): (Vec<_>, Vec<_>) =
            suspects(&solution).into_iter().partition(|&(frame, point)| is_wrong(frame, point));
        assert!(
            wrong > 100 && 100 * caught.len() >= 95 * wrong && wronged.len() <= 10,
            "{damage:?}: {} and {} of {wrong}",
            caught.len(),
            wronged.len()
        );

        let in_gaps = |it: &Solution<f64>| {
            rms(distances(&truth, it.sequence())
                .into_iter()
                .zip(dirty.seen())
                .filter(|(_, seen)| !**seen)
                .map(|(it, _)| it))
        };
        assert_below!(in_gaps(&solution), 1.2 * in_gaps(&oracle));
        for (frame, point) in caught {
            assert_eq!(
                solution.sequence().point(frame, point),
                dirty.sequence().point(frame, point)
            );
            assert_eq!(solution.states()[frame * 36 + point], PointState::Observed);
        }
    }
}

#[test]
fn sound_motion_raises_no_alarm() {
    let truth = synthetic::markers::<f64>(400, 30, 3).unwrap();
    let moved = |shift: &dyn Fn(usize, usize, usize) -> f64| {
        Sequence::from_fn(truth.shape(), shift).unwrap()
    };
    // Six points stand still, but for the first.
    let resting = |shift: &dyn Fn(f64) -> f64| {
        let position = |frame: usize, point: usize, axis: usize| {
            let jitter = 1e-3 * ((frame * frame * (point + 2) + axis * 31) as f64).sin();
            truth.point(0, 5 * point)[axis]
                + jitter
                + if (point, axis) == (0, 0) { shift(frame as f64) } else { 0.0 }
        };
        Sequence::from_fn(Shape::new(400, 6, 3), position).unwrap()
    };
    let scenes = [
        ("plain", truth.clone()),
        ("noisy", Damage::uniform(0.6).noise(0.005).apply(&truth, 1).unwrap().into_sequence()),
        (
            "rounded",
            moved(&|frame, point, axis| (truth.point(frame, point)[axis] * 200.0).round() / 200.0),
        ),
        (
            "paused",
            moved(&|frame, point, axis| {
                truth.point(frame.min(150).max(frame.saturating_sub(40)), point)[axis]
            }),
        ),
        ("doubled frames", moved(&|frame, point, axis| truth.point(frame / 2 * 2, point)[axis])),
        (
            "a knock to the camera",
            moved(&|frame, point, axis| {
                truth.point(frame, point)[axis] + 0.2 * f64::from(frame > 390)
            }),
        ),
        ("a tap", resting(&|frame| 0.3 * (-((frame - 150.0) / 3.0).powi(2)).exp())),
        ("a reach", resting(&|frame| (-((frame - 150.0) / 10.0).powi(2)).exp())),
        (
            "moved while hidden",
            resting(&|frame| {
                if frame < 200.0 {
                    0.0
                } else if frame < 280.0 {
                    f64::NAN
                } else {
                    1.0
                }
            }),
        ),
        ("free points", synthetic::particles(400, 5, 2).unwrap()),
    ];
    for (name, scene) in scenes {
        // Every other step of doubled frames is twice as long as it should be, and may pass for a jump.
        let (found, allowed) =
            (suspects(&solve(&scene, false)), if name == "doubled frames" { 12 } else { 0 });
        assert!(found.len() <= allowed, "{name}: {found:?}");
    }
}

#[test]
fn a_wild_number_of_any_size_is_the_only_suspect() {
    let truth = synthetic::markers::<f64>(200, 12, 1).unwrap();
    let gappy = hide(&truth, |frame, point| point == 4 && (100..110).contains(&frame));
    let clean = worst(&truth, &Auto::default().solve(&gappy).unwrap());
    for (wild, frames) in [(9.0, 99..100), (9999.0, 0..1), (-1e30, 199..200), (1e300, 20..90)] {
        let mut input = gappy.sequence().clone();
        frames.clone().for_each(|frame| input.point_mut(frame, 4).fill(wild));
        let solution = solve(&input, false);
        assert_eq!(suspects(&solution), Vec::from_iter(frames.map(|frame| (frame, 4))));
        assert_below!(distances(&truth, solution.sequence())[105 * 12 + 4], 3.0 * clean + 1e-3);
        assert_below!(worst(&truth, &solve(&input, true)), 0.1);
    }
}

#[test]
fn a_point_that_is_seen_only_as_a_wild_number_is_not_located() {
    let truth = synthetic::markers::<f64>(30, 5, 1).unwrap();
    let mut input = hide(&truth, |_, point| point == 4).into_sequence();
    input.point_mut(7, 4).fill(999_999.0);
    let solution = solve(&input, false);
    assert_eq!(
        (suspects(&solution), &solution.report().unfillable_points[..]),
        (vec![(7, 4)], &[4][..])
    );
}

#[test]
fn a_swap_of_two_whole_clusters_is_undone() {
    // Two rigid plates of four markers, which circle each other. Each marker keeps its distances.
    let corners = [[0.0, 0.0, 0.0], [0.08, 0.0, 0.0], [0.0, 0.06, 0.0], [0.07, 0.07, 0.02]];
    let truth = Sequence::from_fn(Shape::new(300, 8, 3), |frame, point, axis| {
        let phase = 0.03 * frame as f64 + 3.0 * (point / 4) as f64;
        corners[point % 4][axis] + 0.25 * (phase + axis as f64).sin()
    });
    let truth = truth.unwrap();
    for run in [100..160, 220..300] {
        let input = relabelled(
            &truth,
            |frame, point| if run.contains(&frame) { (point + 4) % 8 } else { point },
        );
        let solution = solve(&input, true);
        let found = Vec::from_iter(
            solution.suspects().iter().map(|it| (it.point, it.frames.clone(), it.belongs_to)),
        );
        assert_eq!(
            found,
            Vec::from_iter((0..8).map(|point| (point, run.clone(), Some((point + 4) % 8))))
        );
        assert_below!(worst(&truth, &solution), 1e-4);
    }
}

#[test]
fn animals_that_change_identities_get_them_back() {
    let truth = synthetic::particles::<f64>(400, 3, 5).unwrap();
    let input = relabelled(
        &truth,
        |frame, point| if frame >= 300 && point > 0 { 3 - point } else { point },
    );
    assert_below!(worst(&truth, &solve(&input, true)), 1e-3);
}

#[test]
fn the_suspects_follow_a_change_of_units_axes_and_numbering() {
    let truth = synthetic::markers::<f64>(300, 24, 2).unwrap();
    let input = Damage::gaps(0.9, 3..=20)
        .bursts(20, 0.1)
        .swaps(3)
        .apply(&truth, 4)
        .unwrap()
        .into_sequence();
    let changed = Sequence::from_fn(input.shape(), |frame, point, axis| {
        let &[x, y, z] = input.point(frame, 23 - point) else { panic!() };
        5e4 + 1e3 * [0.6 * x - 0.8 * z, y, 0.8 * x + 0.6 * z][axis]
    });
    let mut renamed = Vec::from_iter(
        suspects(&solve(&changed.unwrap(), false))
            .into_iter()
            .map(|(frame, point)| (frame, 23 - point)),
    );
    renamed.sort_unstable();
    assert!(renamed.len() > 100);
    assert_eq!(suspects(&solve(&input, false)), renamed);
}

#[test]
fn a_reference_is_trusted_and_its_frames_are_not_counted() {
    let mut input = synthetic::markers::<f64>(300, 20, 1).unwrap();
    let pose = Observations::from_nan_padded(input.frame(200), 1, 20).unwrap();
    input.point_mut(70, 5)[2] += 0.3;
    let solution = Auto::default()
        .solve_with(&Observations::new(input).unwrap(), Run::default().reference(&pose));
    assert_eq!(suspects(&solution.unwrap()), [(70, 5)]);
}

#[test]
fn a_gap_among_flickering_samples_follows_its_own_ends() {
    // A tracker keeps jumping to a speck and back, and loses it for two frames.
    let is_astray = |frame: usize| (100..200).contains(&frame) && frame % 20 < 9;
    let position = |frame: usize, _, axis| {
        if is_astray(frame) {
            5.0 + 1e-3 * (frame as f64).sin()
        } else {
            (0.02 * frame as f64 + axis as f64).sin()
        }
    };
    let observed =
        hide(&Sequence::from_fn(Shape::new(400, 1, 2), position).unwrap(), |frame, _| {
            frame == 143 || frame == 144
        });
    let [ours, lines] =
        [Auto::default().solve(&observed), Linear.solve(&observed)].map(Result::unwrap);
    assert!(suspects(&ours).contains(&(142, 0)));
    assert_below!(worst(lines.sequence(), &ours), 1e-12);
    assert!(ours.uncertainty().unwrap()[143] > 5.0);
}

#[test]
fn streams_and_windows_name_the_same_suspects() {
    let truth = synthetic::markers::<f64>(240, 20, 1).unwrap();
    let observed = Damage::gaps(0.95, 2..=6).bursts(12, 0.15).apply(&truth, 3).unwrap();
    let (whole, input) = (Auto::default().solve(&observed).unwrap(), observed.sequence());
    let mut stream = Stream::new(20, 3);
    let mut streamed =
        Vec::from_iter((0..240).filter_map(|frame| stream.push(input.frame(frame)).unwrap()));
    streamed.extend(stream.finish().unwrap());
    let mut windowed = Vec::new();
    let read = |frames: std::ops::Range<usize>| {
        Sequence::new(
            input.values()[frames.start * 60..frames.end * 60].to_vec(),
            Shape::new(frames.len(), 20, 3),
        )
    };
    let deliver = |batch| {
        windowed.push(batch);
        Ok::<_, Error>(())
    };
    Windows::new(100).fill(input.shape(), &Auto::default(), Run::default(), read, deliver).unwrap();
    assert!(whole.suspects().len() >= 10);
    for batches in [streamed, windowed] {
        let (mut report, mut frames) = (batches[0].report().clone(), 0);
        for pair in batches.windows(2) {
            frames += pair[0].sequence().shape().frames;
            report.append(frames, pair[1].report());
        }
        assert_eq!(report.suspects, whole.suspects());
    }
}

//! The smoother, denoising by default, and confidences.

use pointfill::solvers::{Auto, Linear, Smoother, Spline, Status, Stream};
use pointfill::synthetic::{self, Damage};
use pointfill::{Observations, Run, Sequence, Shape, Solution, Solver};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;

use crate::{assert_below, distances, hide, rms};

fn denoise(observed: &Observations<f64>) -> Solution<f64> {
    Auto::default().solve_with(observed, Run::default().denoise(true)).unwrap()
}

fn error(truth: &Sequence<f64>, result: &Sequence<f64>) -> f64 {
    rms(distances(truth, result))
}

fn acceleration(sequence: &Sequence<f64>, frame: usize, point: usize) -> f64 {
    let [before, own, after] =
        [frame - 1, frame, frame + 1].map(|frame| sequence.point(frame, point));
    (0..own.len()).map(|axis| before[axis] - 2.0 * own[axis] + after[axis]).fold(0.0, f64::hypot)
}

/// Markers, the first of which strikes the floor every 50 frames, and the second of which shakes with
/// a period of 7 frames.
fn with_impacts() -> Sequence<f64> {
    let mut truth = synthetic::markers::<f64>(500, 12, 1).unwrap();
    for frame in 0..500 {
        truth.point_mut(frame, 0)[1] +=
            0.3 * (std::f64::consts::PI * frame as f64 / 50.0).sin().abs();
        truth.point_mut(frame, 1)[0] += 0.02 * (0.9 * frame as f64).sin();
    }
    truth
}

#[test]
fn clean_fast_motion_keeps_its_peaks_of_acceleration() {
    let truth = with_impacts();
    let solution = denoise(&Observations::new(truth.clone()).unwrap());
    assert_eq!(solution.suspects(), []);
    for (frame, point) in (50..500).step_by(50).map(|frame| (frame, 0)).chain([(2, 1), (201, 1)]) {
        let kept =
            acceleration(solution.sequence(), frame, point) / acceleration(&truth, frame, point);
        assert_below!((kept - 1.0).abs(), 0.01);
    }
    assert_below!(error(&truth, solution.sequence()), 1e-5);
}

#[test]
fn an_impact_stays_sharp_while_the_jitter_around_it_goes() {
    let truth = with_impacts();
    let observed = Damage::uniform(1.0).noise(0.0015).apply(&truth, 2).unwrap();
    let solution = denoise(&observed);
    let peaks = |of| rms((50..500).step_by(50).map(|frame| acceleration(of, frame, 0)));
    assert_below!((peaks(solution.sequence()) / peaks(&truth) - 1.0).abs(), 0.2);
    assert_below!(error(&truth, solution.sequence()), 0.6 * error(&truth, observed.sequence()));
}

#[test]
fn smoothing_follows_the_data_and_not_the_count_of_frames() {
    // One point, in the plane and in space, at rates from 12 to 3000 frames a turn.
    for (period, dims, left) in [(12.0, 3, 1.02), (100.0, 2, 0.55), (3000.0, 3, 0.15)] {
        let circle =
            |frame, _, axis| (std::f64::consts::TAU * frame as f64 / period + axis as f64).sin();
        let truth = Sequence::from_fn(Shape::new(6000, 1, dims), circle).unwrap();
        let observed = Damage::uniform(1.0).noise(0.02).apply(&truth, 1).unwrap();
        let solution = denoise(&observed);
        assert_below!(
            error(&truth, solution.sequence()),
            left * error(&truth, observed.sequence())
        );
        assert!(
            period < 50.0 || (solution.report().noise.unwrap() / 0.02 - 1.0).abs() < 0.25,
            "{}",
            solution.report()
        );
    }
}

#[test]
fn neighbours_help_and_the_radii_describe_the_distance_from_the_truth() {
    let truth = synthetic::markers::<f64>(500, 30, 2).unwrap();
    let observed =
        Damage::gaps(0.85, 2..=15).noise(0.006).bursts(40, 0.1).swaps(3).apply(&truth, 3).unwrap();
    let alone = Smoother::default()
        .independent(true)
        .solve_with(&observed, Run::default().denoise(true))
        .unwrap();
    let solution = denoise(&observed);
    assert_below!(error(&truth, solution.sequence()), 0.8 * error(&truth, alone.sequence()));
    let (errors, radii) = (distances(&truth, solution.sequence()), solution.uncertainty().unwrap());
    for is_seen in [true, false] {
        let entries =
            Vec::from_iter((0..errors.len()).filter(|&entry| observed.seen()[entry] == is_seen));
        let inside = entries.iter().filter(|&&entry| errors[entry] <= radii[entry]).count() as f64
            / entries.len() as f64;
        assert!(inside > 0.8, "{inside}");
        // Radii about the sensor's report would be wider than its noise.
        assert_below!(rms(entries.iter().map(|&entry| radii[entry])), 2.5 * 0.006);
    }
}

#[test]
fn the_smoother_is_a_line_for_a_random_walk_and_a_spline_for_smooth_motion() {
    let (mut rng, mut walk) = (Pcg64::seed_from_u64(1), vec![0.0; 1500 * 6]);
    (6..walk.len())
        .for_each(|index| walk[index] = walk[index - 6] + rng.sample::<f64, _>(StandardNormal));
    let scenes = [
        Sequence::new(walk, Shape::new(1500, 3, 2)).unwrap(),
        synthetic::particles(1500, 3, 1).unwrap(),
    ];
    for truth in scenes {
        let gappy = Damage::gaps(0.8, 3..=10).apply(&truth, 2).unwrap();
        let observed =
            hide(&truth, |frame, point| frame % 1499 > 0 && !gappy.is_seen(frame, point));
        let solvers: [&dyn Solver<f64>; 4] =
            [&Linear, &Spline, &Smoother::default(), &Auto::default()];
        let [lines, spline, smoother, auto] =
            solvers.map(|it| error(&truth, it.solve(&observed).unwrap().sequence()));
        assert_below!(smoother.max(auto), 1.1 * lines.min(spline));
    }
}

#[test]
fn a_point_that_whole_chunks_lack_harms_nothing_and_stays_in_the_scene() {
    let truth = synthetic::markers::<f64>(5000, 4, 1).unwrap();
    let noisy = Damage::uniform(1.0).noise(0.005).apply(&truth, 2).unwrap();
    for lost in [0..2500, 300..4700] {
        let observed = hide(noisy.sequence(), |frame, point| point == 1 && lost.contains(&frame));
        let solution =
            Smoother::default().solve_with(&observed, Run::default().denoise(true)).unwrap();
        let errors = distances(&truth, solution.sequence());
        assert!(solution.report().rejected < 5, "{}", solution.report());
        assert_below!(
            rms((0..20_000).filter(|&entry| observed.seen()[entry]).map(|entry| errors[entry])),
            0.007
        );
        assert_below!(
            rms(errors),
            1.5 * error(&truth, Linear.solve(&observed).unwrap().sequence())
        );
    }
}

#[test]
fn a_hold_out_leaves_no_trace_in_the_smoothers_result() {
    // The copy of the long gap takes another point out of its group for the trial.
    let truth = synthetic::markers::<f64>(600, 6, 1).unwrap();
    let observed =
        hide(&truth, |frame, point| (point == 0 && frame > 150) || (frame + 7 * point) % 40 == 20);
    let solution = Auto::default().solve_with(&observed, Run::default().denoise(true)).unwrap();
    let errors = distances(&truth, solution.sequence());
    assert_below!(rms((0..3600).filter(|entry| entry % 6 > 0).map(|entry| errors[entry])), 1e-4);
}

/// Markers whose noise is eight times as large in one sample of five, and which those are.
fn unevenly_noisy(truth: &Sequence<f64>) -> (Sequence<f64>, Vec<bool>) {
    let (mut rng, mut noisy) = (Pcg64::seed_from_u64(4), truth.clone());
    let is_poor = Vec::from_iter((0..truth.values().len() / 3).map(|_| rng.random_bool(0.2)));
    for (index, value) in noisy.values_mut().iter_mut().enumerate() {
        *value +=
            rng.sample::<f64, _>(StandardNormal) * if is_poor[index / 3] { 0.016 } else { 0.002 };
    }
    (noisy, is_poor)
}

#[test]
fn confidences_help_on_any_scale_and_meaningless_ones_do_no_harm() {
    let truth = synthetic::markers::<f64>(400, 10, 1).unwrap();
    let (noisy, is_poor) = unevenly_noisy(&truth);
    let rated = |rating: &dyn Fn(usize) -> f32| {
        Observations::with_confidence(noisy.clone(), &Vec::from_iter((0..4000).map(rating)))
            .unwrap()
    };
    let chance = |entry: usize| 0.01 + (entry * 7919 % 101) as f32 / 300.0;
    let probability = |entry: usize| chance(entry) + if is_poor[entry] { 0.0 } else { 0.6 };
    let inputs = [
        Observations::new(noisy.clone()).unwrap(),
        rated(&chance),
        rated(&probability),
        rated(&|entry| 50.0 * probability(entry).ln()),
    ];
    let [none, meaningless, probabilities, logarithms] =
        inputs.map(|it| error(&truth, denoise(&it).sequence()));
    assert_below!(meaningless, 1.05 * none);
    assert_below!(probabilities, 0.95 * none);
    assert_eq!(probabilities, logarithms);

    let observed = rated(&|entry| [0.0, f32::NAN, 1.0][entry.min(2)]);
    assert_eq!(observed.seen()[..3], [false, true, true]);
    assert!(Observations::with_confidence(noisy, &[1.0; 3999]).is_err());
}

#[test]
fn a_stream_denoises_and_takes_confidences() {
    let truth = synthetic::markers::<f64>(200, 10, 1).unwrap();
    let (mut noisy, is_poor) = unevenly_noisy(&truth);
    let mut confidences =
        Vec::from_iter(is_poor.iter().map(|&is_poor| if is_poor { 0.2 } else { 0.9 }));
    noisy.point_mut(77, 3)[0] += 0.5;
    (noisy.point_mut(120, 0)[0], confidences[1200]) = (f64::INFINITY, 0.0);
    let mut stream = Stream::new(10, 3).run(Run::default().denoise(true));
    assert!(stream.push_with_confidence(noisy.frame(0), &[1.0; 9]).is_err());
    let push = |(frame, confidences)| {
        stream.push_with_confidence(noisy.frame(frame), confidences).unwrap()
    };
    let mut batches = Vec::from_iter(confidences.chunks(10).enumerate().filter_map(push));
    batches.extend(stream.finish().unwrap());
    let values = batches.iter().flat_map(|batch| batch.sequence().values()).copied().collect();
    assert_below!(
        error(&truth, &Sequence::new(values, truth.shape()).unwrap()),
        0.002 * 3f64.sqrt()
    );
}

#[test]
fn the_smoother_reports_the_callers_limit_just_when_another_round_would_follow() {
    let truth = synthetic::markers::<f64>(200, 12, 2).unwrap();
    let observed = Damage::uniform(0.8).noise(0.05).apply(&truth, 1).unwrap();
    let solve =
        |run: Run<'_, f64>| Smoother::default().solve_with(&observed, run.denoise(true)).unwrap();
    let within = |rounds| solve(Run::default().max_iterations(rounds));
    let default = solve(Run::default());
    assert_eq!(default.report().status, Status::Converged);
    assert_eq!(default.sequence(), within(14).sequence());
    assert_eq!(within(1).report().status, Status::IterationLimit);
    for rounds in [1, 14, 60] {
        let (limited, longer) = (within(rounds), within(rounds + 1));
        let is_final = limited.sequence() == longer.sequence();
        let expected = if is_final { Status::Converged } else { Status::IterationLimit };
        assert_eq!(limited.report().status, expected, "{rounds}");
    }
}

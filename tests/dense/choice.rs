//! The default's choice, on gaps that a hold-out does not easily imitate.

use std::ops::ControlFlow;
use std::sync::Mutex;

use pointfill::solvers::*;
use pointfill::synthetic::{self, Damage};
use pointfill::{Observations, Sequence, Shape};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::support::*;

fn assert_within(
    factor: f64,
    rival: &dyn Solver<f32>,
    truth: &Sequence<f32>,
    observed: &Observations<f32>,
) {
    assert_below!(error(&Auto::default(), truth, observed), factor * error(rival, truth, observed));
}

#[test]
fn tracks_that_are_lost_after_a_few_frames_keep_moving() {
    for (points, frames, every) in [(700, 3, 4), (700, 10, 10), (120, 5, 10)] {
        let truth = body(80, points, 1);
        let is_lost = |point: usize| point.is_multiple_of(every) == (every > 4);
        let observed = without(&Observations::new(truth.clone()).unwrap(), |frame, point| {
            frame >= frames && is_lost(point)
        });
        assert_within(1.3, &LocalRank::default(), &truth, &observed);
        assert_within(0.3, &Linear, &truth, &observed);
    }
}

#[test]
fn a_small_cloud_that_loses_a_limb_gets_the_better_solver() {
    for points in [100, 256, 257] {
        let truth = body(100, points, 2);
        let height = |point: usize| truth.point(0, point)[0];
        let mut outermost = Vec::from_iter(0..points);
        outermost.sort_by(|&a, &b| height(a).total_cmp(&height(b)));
        let observed = without(&Observations::new(truth.clone()).unwrap(), |frame, point| {
            frame >= 50 && outermost[..points / 12].contains(&point)
        });
        assert_within(1.5, &LocalRank::default(), &truth, &observed);
        assert_within(1.5, &MarkerGp::default(), &truth, &observed);
    }
}

#[test]
fn random_walks_get_straight_lines() {
    // The best guess between two observations of a random walk is the line through them.
    let (mut random, mut positions) = (Pcg64Mcg::seed_from_u64(1), [[0.0f32; 2]; 8]);
    let step = |_, point: usize, axis: usize| {
        positions[point][axis] += random.random::<f32>() - 0.5;
        positions[point][axis]
    };
    let truth = Sequence::from_fn(Shape::new(2000, 8, 2), step).unwrap();
    let observed = Damage::gaps(0.8, 5..=20).apply(&truth, 2).unwrap();
    assert_eq!(pointfill::fill(&observed).unwrap().report().method, "linear");
    assert_within(1.02, &Linear, &truth, &observed);
}

#[test]
fn each_class_of_gap_gets_its_own_solver() {
    // Half of the columns are of low rank but jump about, and have long gaps. The others walk on their own.
    let (low_rank, mut random, mut walks) = (
        synthetic::low_rank::<f32>(240, 100, 2, 1).unwrap(),
        Pcg64Mcg::seed_from_u64(1),
        [0.0; 100],
    );
    let value = |frame, point: usize, _| {
        walks[point % 100] += 0.02 * (random.random::<f32>() - 0.5);
        if point < 100 { low_rank.point(frame, point)[0] } else { walks[point - 100] }
    };
    let truth = Sequence::from_fn(Shape::new(240, 200, 1), value).unwrap();
    let is_long =
        |frame: usize, point: usize| point < 100 && (20..44).contains(&((frame + 2 * point) % 220));
    let is_short = |frame: usize, point: usize| point >= 100 && (frame + 7 * point) % 20 == 10;
    let observed = without(&Observations::new(truth.clone()).unwrap(), |frame, point| {
        is_long(frame, point) || is_short(frame, point)
    });
    let solution = Pipeline::new(Linear).rival(Copc::default()).solve(&observed).unwrap();
    let named = [Linear.solve(&observed).unwrap(), Copc::default().solve(&observed).unwrap()];
    for (class, best) in [(&is_short as &dyn Fn(usize, usize) -> bool, 0), (&is_long, 1)] {
        let [ours, better, worse] = [&solution, &named[best], &named[1 - best]]
            .map(|it| rms_where(&truth, it.sequence(), class));
        assert_below!(better, 0.8 * worse);
        assert_below!(ours, 1.1 * better);
    }
    assert_below!(
        (solution.report().blend.iter().map(|member| member.1).sum::<f64>() - 1.0).abs(),
        1e-9
    );
}

#[test]
fn iterations_are_counted_through_all_trials() {
    let observed = Damage::gaps(0.9, 10..=30)
        .apply(&synthetic::markers::<f32>(300, 30, 1).unwrap(), 2)
        .unwrap();
    let seen = Mutex::new(Vec::new());
    let run = Run::default().on_progress(|progress| {
        seen.lock().unwrap().push(progress.clone());
        ControlFlow::Continue(())
    });
    let report = Auto::default().solve_with(&observed, run).unwrap().report().clone();
    assert!(report.candidates.len() > 3);
    assert_eq!(*seen.lock().unwrap(), report.history);
    assert!((1..).zip(&report.history).all(|(count, progress)| progress.iteration == count));
}

#[test]
fn a_cancellation_ends_every_stage_of_every_solver() {
    let observed = Damage::holes(0.7).apply(&body(40, 300, 1), 2).unwrap();
    let solvers: [&dyn Solver<f32>; 4] =
        [&Auto::default(), &Scopc::default().tuned(), &Dlsm::default(), &Stli::default()];
    for solver in solvers {
        let whole = solver.solve(&observed).unwrap().report().history.len();
        for last in (1..whole).step_by(whole / 5) {
            let stop = move |progress: &Progress| {
                if progress.iteration < last {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            };
            let report = solver
                .solve_with(&observed, Run::default().on_progress(stop))
                .unwrap()
                .report()
                .clone();
            assert_eq!(
                (report.status, report.history.len(), report.unfilled),
                (Status::Cancelled, last, 0),
                "{}",
                solver.name()
            );
        }
    }
}

#[test]
fn a_warm_start_tells_a_hold_out_nothing() {
    let truth = body(30, 300, 1);
    let observed = uniform(&truth, 0.5);
    let brief = || Run::default().max_iterations(2);
    let errors = |run| evaluate(&observed, &[&Copc::default()], run).unwrap()[0].rms;
    assert_eq!(errors(brief().warm_start(&truth)), errors(brief()));

    let solution = Pipeline::new(Echo).solve_with(&observed, brief().warm_start(&truth)).unwrap();
    assert_below!(error_of(&solution, &truth, &observed), 1e-6);
    assert_below!(1e-4, solution.report().candidates[0].1);
}

/// Returns its warm start.
struct Echo;

impl Solver<f32> for Echo {
    fn name(&self) -> &'static str {
        "echo"
    }

    fn solve_with(
        &self,
        observed: &Observations<f32>,
        run: Run<'_, f32>,
    ) -> pointfill::Result<Solution<f32>> {
        let monitor = run.start("echo", observed)?;
        let guess = monitor.warm_start().unwrap().clone();
        monitor.finish(guess, Status::Converged)
    }
}

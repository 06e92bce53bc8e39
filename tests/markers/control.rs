use std::ops::ControlFlow;
use std::time::Duration;

use pointfill::metrics::Comparison;
use pointfill::solvers::{MarkerGp, Spline, Status};
use pointfill::synthetic::{Damage, markers};
use pointfill::{Observations, Result, Run, Solver};

use crate::{assert_below, fill};

fn damaged() -> Result<Observations<f64>> {
    Damage::gaps(0.8, 10..=60).apply(&markers(300, 30, 1)?, 1)
}

#[test]
fn a_stopped_run_returns_what_it_has() -> Result<()> {
    let observed = damaged()?;
    let late =
        MarkerGp::default().solve_with(&observed, Run::default().time_limit(Duration::ZERO))?;
    assert_eq!(late.report().status, Status::TimeLimit);
    let spline = Spline.solve(&observed)?;
    assert_below!(Comparison::new(spline.sequence(), late.sequence())?.max_distance(), 1e-12);

    let run = Run::default().on_progress(|_| ControlFlow::Break(()));
    let report = MarkerGp::default().solve_with(&observed, run)?.report().clone();
    assert_eq!((report.status, report.history.len(), report.unfilled), (Status::Cancelled, 1, 0));
    Ok(())
}

#[test]
fn the_tolerance_and_the_iteration_limit_are_honoured() -> Result<()> {
    let (truth, observed) = (markers(300, 30, 1)?, damaged()?);
    let spline = Spline.solve(&observed)?;
    let content = MarkerGp::default().solve_with(&observed, Run::default().tolerance(1e3))?;
    assert_below!(Comparison::new(spline.sequence(), content.sequence())?.max_distance(), 1e-12);

    let hurried = MarkerGp::default().solve_with(&observed, Run::default().max_iterations(2))?;
    assert_eq!(
        (hurried.report().status, hurried.report().history.len()),
        (Status::IterationLimit, 2)
    );
    let [hurried, spline] =
        [hurried, spline].map(|it| Comparison::new(&truth, it.sequence()).unwrap().mean_distance());
    assert_below!(hurried, 0.5 * spline);
    Ok(())
}

#[test]
fn skipped_gaps_do_not_count_in_the_expected_error() -> Result<()> {
    let observed = damaged()?;
    let short = MarkerGp::default().solve_with(&observed, Run::default().max_gap(20))?;
    assert!(short.report().unfilled > 0);
    assert_below!(
        short.report().expected_error.unwrap(),
        fill(&observed).report().expected_error.unwrap()
    );
    Ok(())
}

#[test]
fn any_number_of_threads_gives_the_same_bits() -> Result<()> {
    let observed = damaged()?;
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| fill(&observed))
    });
    assert_eq!((one.sequence(), one.uncertainty()), (three.sequence(), three.uncertainty()));
    Ok(())
}

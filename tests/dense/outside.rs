//! Solvers from outside the crate.

use pointfill::solvers::*;
use pointfill::{Error, Observations, Result};

use crate::support::*;

/// Runs CoPC inside itself, and gives each point the same radius.
struct Wrapper(f32);

impl Solver<f32> for Wrapper {
    fn name(&self) -> &'static str {
        "wrapper"
    }

    fn solve_with(&self, observed: &Observations<f32>, run: Run<'_, f32>) -> Result<Solution<f32>> {
        let monitor = run.start("wrapper", observed)?;
        monitor.record("wrapping", monitor.seed() as f64);
        let inner = Copc::default().solve_with(observed, monitor.nested().max_iterations(2))?;
        let radii = vec![self.0; inner.states().len()];
        let status = inner.report().status;
        monitor.finish(inner.into_sequence(), status)?.with_uncertainty(radii)
    }
}

struct Broken;

impl Solver<f32> for Broken {
    fn name(&self) -> &'static str {
        "broken"
    }

    fn solve_with(&self, _: &Observations<f32>, _: Run<'_, f32>) -> Result<Solution<f32>> {
        Err(Error::Numerical("a test"))
    }
}

#[test]
fn it_gets_the_seed_nested_runs_and_a_way_to_return_radii() {
    let observed = uniform(&body(20, 100, 1), 0.6);
    let solution = Wrapper(0.75).solve_with(&observed, Run::default().seed(7)).unwrap();
    let steps =
        Vec::from_iter(solution.report().history.iter().map(|step| (step.stage, step.iteration)));
    assert_eq!(steps, [("wrapping", 1), ("fitting", 2), ("fitting", 3)]);
    assert_eq!(solution.report().history[0].residual, 7.0);
    assert_below!((solution.report().expected_error.unwrap() - 0.5).abs(), 1e-9);
    assert!(
        solution
            .uncertainty()
            .unwrap()
            .iter()
            .zip(observed.seen())
            .all(|(&radius, &seen)| radius == if seen { 0.0 } else { 0.75 })
    );

    let late =
        Wrapper(0.75).solve_with(&observed, Run::default().time_limit(std::time::Duration::ZERO));
    assert_eq!(late.unwrap().report().status, Status::TimeLimit);
    assert!(matches!(Wrapper(f32::NAN).solve(&observed), Err(Error::InvalidParameter { .. })));
}

#[test]
fn the_pipeline_corrects_its_radii() {
    let truth = body(40, 300, 1);
    let solution = Pipeline::new(Wrapper(100.0)).solve(&uniform(&truth, 0.6)).unwrap();
    let coverage = coverage(&solution, &truth);
    assert!((0.8..0.98).contains(&coverage), "{coverage}");
}

#[test]
fn a_candidate_that_fails_is_left_out() {
    let observed = uniform(&body(40, 100, 1), 0.6);
    for pipeline in [Pipeline::new(Spline).rival(Broken), Pipeline::new(Broken).rival(Spline)] {
        let solution = pipeline.solve(&observed).unwrap();
        assert_eq!(solution.report().failures, [("broken", Error::Numerical("a test"))]);
        assert_below!(
            rms_where(solution.sequence(), Spline.solve(&observed).unwrap().sequence(), |_, _| {
                true
            }),
            1e-5
        );
    }
    assert_eq!(Pipeline::new(Broken).solve(&observed).unwrap_err(), Error::Numerical("a test"));
}

//! dCoPC on this rank's clusters.

use super::chain::Chain;
use super::interpolate;
use crate::solvers::estimator::Problem;
use crate::solvers::papers::admm::Prepared;
use crate::solvers::papers::admm::exchange::Exchange;
use crate::solvers::papers::clusters::Share;
use crate::solvers::papers::model::Model;
use crate::tracks::{Part, Units};
use crate::{Observations, Result, Run, Scalar, Sequence, Shape, Solution};

/// Solves the frames that `share` owns. `observed` holds those that it reads.
pub(super) fn solve<T: Scalar>(
    model: &Model,
    observed: &Observations<T>,
    share: &Share,
    run: Run<'_, T>,
    chain: &Chain,
) -> Result<Solution<T>> {
    let (shape, input) = (observed.shape(), observed.input());
    chain.agree(model.check(Shape { frames: share.total, ..shape }))?;
    let monitor = chain.agree(run.start(model.name, observed))?;
    let part = Part::new(
        shape,
        (0..shape.points as u32).collect(),
        common_units(Units::of(input), model, chain),
    );
    let tracks = part.gather(input.sequence, Some(input.mask)).with_lines();
    let warm_start = monitor.warm_start().map(|guess| part.gather(guess.as_ref(), None));
    let problem = Problem {
        part: &part,
        warm_start: warm_start.as_ref(),
        holdout: None,
        denoise: monitor.denoises(),
        monitor: &monitor,
    };
    let prepared = chain.agree(Prepared::new(model, &tracks, &problem, share))?;
    let mut estimate = model.solve(tracks, &problem, &prepared, share, chain)?;
    drop(prepared);

    let entries =
        (0..shape.points).flat_map(|point| (0..shape.frames).map(move |frame| (point, frame)));
    for ((point, frame), placed) in entries.zip(&estimate.placed) {
        if !placed.is_observed() && !observed.is_seen(frame, point) {
            estimate.tracks.at_mut(point, frame).fill(T::nan());
        }
    }
    let mut sequence = Sequence::new(vec![T::zero(); shape.values()?], shape)?;
    part.scatter(&estimate.tracks.values, sequence.values_mut());
    interpolate::across_ranks(&mut sequence, share.local(&share.own), chain);
    let mut solution = monitor.finish(sequence, estimate.status)?;
    solution.report.settings = estimate.settings;
    Ok(solution)
}

/// The same on every process. A literal model is only scaled, by a power of two.
fn common_units(own: Units, model: &Model, chain: &Chain) -> Units {
    let mut origin = if chain.rank() == 0 && !model.literal { own.origin } else { [0.0; 3] };
    chain.sum(&mut origin);
    Units { origin, scale: chain.max(own.about(origin).scale) }
}

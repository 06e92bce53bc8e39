//! Which solver denoises the observations for the others.

use super::tuning::{CLEANER_MARGIN, CLEANING_EXCERPT, MARKERS};
use crate::linalg::statistics::mean;
use crate::solvers::estimator::{Estimator, Problem};
use crate::solvers::local_rank::LocalRank;
use crate::solvers::smoother::{FAINT_NOISE, Smoother};
use crate::tracks::{Holdout, Part, Tracks};
use crate::{Result, Scalar};

/// The smoother or `local_rank`: the one that better predicts single observations of an excerpt.
pub(super) fn choose<'a, T: Scalar>(
    local_rank: &'a LocalRank,
    tracks: &Tracks<T>,
    problem: &Problem<'_, T>,
) -> Result<&'a dyn Estimator<T>> {
    let rivals: [&dyn Estimator<T>; 2] = [local_rank, &Smoother::CLEANER];
    if !local_rank.suits(tracks.shape.points) {
        return Ok(rivals[1]);
    }
    let (mut excerpt, part) = excerpt(tracks, problem.part)?;
    let probes = Holdout::scattered(&excerpt, problem.monitor.seed());
    probes.hide(&mut excerpt);
    let problem = Problem { part: &part, warm_start: None, holdout: None, ..*problem };
    let outcome = |rival: &dyn Estimator<T>| {
        let estimate = rival.estimate(excerpt.clone(), &problem).ok()?;
        // Roots, so that a few wrong observations do not decide.
        let error =
            mean(probes.hidden.iter().map(|probe| probe.error(&estimate.tracks).sqrt()))?.powi(2);
        Some((error, estimate.noise?))
    };
    let (Some((of_smoother, noise)), is_small) =
        (outcome(rivals[1]), tracks.shape.points <= MARKERS[0])
    else {
        return Ok(rivals[0]);
    };
    // Markers with next to no noise are best left to the one that hardly moves them.
    if is_small && noise < FAINT_NOISE * tracks.radius() {
        return Ok(rivals[1]);
    }
    let margin = if is_small { CLEANER_MARGIN } else { 1.0 };
    Ok(rivals
        [usize::from(outcome(rivals[0]).is_none_or(|(error, _)| margin * error > of_smoother))])
}

/// The run of frames that shows the most, of the region in it that shows the most.
fn excerpt<T: Scalar>(tracks: &Tracks<T>, part: &Part) -> Result<(Tracks<T>, Part)> {
    let ([points, entries], order) = (CLEANING_EXCERPT, tracks.spatial_order()?);
    let counts = tracks.counts();
    let observations =
        |region: &&[u32]| region.iter().map(|&column| counts[column as usize]).sum::<usize>();
    let region = order
        .chunks(order.len().div_ceil(order.len().div_ceil(points)))
        .max_by_key(observations)
        .unwrap_or(&order);
    let shown = region.iter().flat_map(|&column| tracks.observed_frames(column as usize));
    let run = super::excerpt::heaviest_run(tracks.shape.frames, entries / region.len(), shown);
    let is_shown =
        |&column: &u32| run.clone().any(|frame| tracks.is_observed(column as usize, frame));
    let columns = Vec::from_iter(region.iter().copied().filter(is_shown));
    let part = Part { frames: 0..run.len(), ..part.select(&columns) };
    Ok((tracks.excerpt(&Vec::from_iter(run), &columns).with_lines(), part))
}

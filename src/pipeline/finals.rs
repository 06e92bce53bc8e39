//! The chosen candidates on all observations.

use super::assembly::Filled;
use super::assess::bound;
use super::blend::Mixture;
use super::candidate::Candidate;
use super::contest::{Contest, Entrant};
use super::screen::Finding;
use crate::solvers::estimator::{Denoised, Estimate, Problem};
use crate::solvers::report::Report;
use crate::tracks::{Holdout, Tracks};
use crate::{Result, Scalar};

/// Runs the entrants on all of `tracks`, and mixes their estimates.
pub(super) fn conclude<T: Scalar>(
    contest: Contest<'_, T>,
    tracks: Tracks<T>,
    holdout: &Holdout<T>,
    problem: &Problem<'_, T>,
) -> Result<Filled<T>> {
    let Contest { entrants, blend, mut report } = contest;
    let (mut problem, mut mixture, mut rejected) = (*problem, Mixture::new(&blend), Vec::new());
    let (count, mut tracks, mut denoised) = (entrants.len(), Some(tracks), None);
    for (place, Entrant { candidate, trial, assessor, .. }) in entrants.into_iter().enumerate() {
        let mut estimate = match (trial, &tracks) {
            // Nothing else needs the tracks, so they are not copied.
            (None, _) if count == 1 && !problem.denoise => {
                candidate.estimate(tracks.take().expect(KEPT), &problem)?
            }
            (trial, tracks) => final_estimate(
                &candidate,
                trial,
                tracks.as_ref().expect(KEPT),
                holdout,
                count > 1,
                &problem,
                &mut report,
            )?,
        };
        denoised.iter().for_each(|denoised: &Denoised<T>| denoised.widen(&mut estimate));
        if std::mem::take(&mut problem.denoise) {
            let given = tracks.take().expect(KEPT);
            let lost = |&entry: &usize| {
                given.weights[entry].is_observed() && !estimate.tracks.weights[entry].is_observed()
            };
            let frames = given.shape.frames;
            let finding =
                |entry| Finding { column: entry / frames, frame: entry % frames, owner: None };
            rejected = (0..given.weights.len()).filter(lost).map(finding).collect();
            denoised = Denoised::take(&mut estimate, &given);
            (tracks, report.noise) = (Some(estimate.tracks.clone().with_lines()), estimate.noise);
        }
        if let Some((assessor, tracks)) = assessor.zip(tracks.as_ref()) {
            estimate.radii = assessor.radii(&mut estimate, tracks, holdout);
        }
        estimate.radii.iter_mut().for_each(|radii| bound(&mut radii.values, &estimate.tracks));
        report.status = report.status.max(estimate.status);
        let settings = std::mem::take(&mut estimate.settings);
        let share = mixture.add(place, estimate, tracks.as_ref());
        if report.blend.iter().all(|&(_, other)| other < share) {
            (report.method, report.settings) = (candidate.name(), settings);
        }
        report.blend.extend((share > 0.0).then_some((candidate.name(), share)));
    }
    let (tracks, mut radii) = mixture.finish().expect("a contest has an entrant");
    radii
        .iter_mut()
        .zip(denoised)
        .for_each(|(radii, denoised)| denoised.correct(&mut radii.values, &tracks));
    Ok(Filled { tracks, radii, rejected, report })
}

const KEPT: &str = "only a lone entrant takes the tracks";

/// A candidate's estimate from all observations or, if that is interrupted or fails, its trial.
fn final_estimate<T: Scalar>(
    candidate: &Candidate<'_, T>,
    trial: Option<Estimate<T>>,
    tracks: &Tracks<T>,
    holdout: &Holdout<T>,
    has_rivals: bool,
    problem: &Problem<'_, T>,
    report: &mut Report,
) -> Result<Estimate<T>> {
    let Some(mut trial) = trial else { return candidate.estimate(tracks.clone(), problem) };
    let (run, resume) = (&problem.monitor.run, trial.resume.take());
    let solve = |start: Tracks<T>| match resume {
        Some(resume) => resume(start, tracks, problem).map(|it| candidate.completed(it)),
        None => {
            drop(start);
            candidate.estimate(tracks.clone(), problem)
        }
    };
    let is_interrupted = problem.monitor.is_interrupted();
    let needs_fallback = (has_rivals || run.can_be_interrupted()) && !trial.hints.resumes_safely;
    if !needs_fallback && !is_interrupted {
        return solve(trial.tracks);
    }
    match (!is_interrupted).then(|| solve(trial.tracks.clone())) {
        Some(Ok(estimate)) if !estimate.status.is_interruption() => return Ok(estimate),
        Some(Err(error)) => report.failures.push((candidate.name(), error)),
        _ => {}
    }
    holdout.restore(&mut trial.tracks);
    Ok(Estimate { status: problem.monitor.interruption().unwrap_or(trial.status), ..trial })
}

//! Fits the model to one scan: by soft matches first, and then by closest points.

use super::closest::{self, Candidates, Match, Tolerance};
use super::data_term::{self, DataTerm, MatchTerms};
use super::elastic::{self, Joint, Rest};
use super::follower::Frame;
use super::model::Model;
use super::nodes::Pose;
use super::scan::{Scan, distances};
use super::skin::Patch;
use super::soft::{Mixture, Target};
use super::tuning::*;
use crate::Result;
use crate::linalg::block_cholesky::BlockCholesky;
use crate::linalg::lanes::Lanes;
use crate::linalg::statistics::quantile;

/// What the scan of one frame said.
#[derive(Clone)]
pub(super) struct Fit {
    pub pose: Pose,
    /// The data term of each node, about that pose.
    pub data_terms: Vec<DataTerm>,
    /// For each patch, the area of the scan that lies on it over its own.
    pub coverage: Vec<f32>,
}

impl Fit {
    pub fn unseen(model: &Model, pose: Pose) -> Self {
        Self {
            data_terms: vec![DataTerm::default(); pose.len()],
            pose,
            coverage: vec![0.0; model.skin.patches.len()],
        }
    }

    /// How well the surface around each node was seen, from 0 to 1.
    pub fn visibilities(&self, model: &Model) -> Vec<f64> {
        let visibility = |moved: &Vec<(u32, u8)>| {
            let terms = moved.iter().map(|&(patch, slot)| {
                let Patch { shares, areas, .. } = &model.skin.patches[patch as usize];
                ((shares[usize::from(slot)] * *areas).sum(), self.coverage[patch as usize].min(1.0))
            });
            let (seen, all) = terms
                .fold((0.0, 1e-20), |(seen, all), (area, share)| (seen + area * share, all + area));
            f64::from(seen / all / SEEN as f32).min(1.0)
        };
        model.skin.moved.iter().map(visibility).collect()
    }
}

/// From `first` to `last` in equal ratios. There are two `steps` at least.
pub(super) fn schedule(first: f64, last: f64, steps: usize) -> impl Iterator<Item = f64> {
    (0..steps).map(move |step| geometric(first, last, step, steps))
}

/// One `step` of that schedule.
pub(super) fn geometric(first: f64, last: f64, step: usize, steps: usize) -> f64 {
    first * (last / first).powf(step as f64 / (steps - 1) as f64)
}

/// The links between the template's and the `recent` ones. Where nodes were hidden, they remember more.
fn rest(
    model: &Model,
    recent: &[Joint],
    visibilities: &[f64],
    [memory, stretch]: [f64; 2],
) -> Vec<Rest> {
    let rest = |(link, (own, recent)): (usize, (&Joint, &Joint))| {
        let bending =
            memory + (1.0 - model.nodes.visibility(link, visibilities)) * (HIDDEN_MEMORY - memory);
        // What has stretched far has done so for real, and is pulled back less.
        let elasticity = (1.0 + ((recent.length() - own.length()) / PLASTIC).powi(2)).recip();
        let joint =
            own.towards(*recent, [bending, stretch].map(|it| 1.0 - elasticity * (1.0 - it)));
        Rest::new(model, link, joint, recent, visibilities)
    };
    model.joints.iter().zip(recent).enumerate().map(rest).collect()
}

/// Starts from `pose`. The `last` frame lends its shape, and the first matches reach `search_scale` times
/// as far as usual.
pub(super) fn fit(
    model: &Model,
    solver: &mut BlockCholesky,
    scan: &Scan,
    mut pose: Pose,
    last: &Frame,
    search_scale: f64,
) -> Result<(Fit, Vec<Match>)> {
    let Model { nodes, skin, .. } = model;
    let (recent, visibilities) = (Joint::of(nodes, &last.fit.pose), &last.visibilities);
    let links = rest(model, &recent, visibilities, [SOFT_MEMORY, SOFT_STRETCH]);
    // What was hidden most likely still is, and must not be drawn to the edge of what is seen.
    let patches = model.patches(&pose);
    let shown = match last.fit.coverage.iter().any(|&it| it > 0.0) {
        true => last.fit.coverage.clone(),
        false => coverage(
            model,
            scan,
            &Candidates::new(&patches, scan).matches(
                &skin.posed(nodes, &pose),
                scan,
                Tolerance::at(0, model.material),
            ),
        ),
    };
    let mut mixture = Mixture::new(&Vec::from_iter(
        shown.iter().map(|&it| (it / SEEN as f32).clamp(HIDDEN_OFFER as f32, 1.0)),
    ));
    let [cells, pairs] = scan.matchable(&patches, search_scale * MATCH_REACH);
    let miss = quantile(distances(&cells, &patches), 1.0 - FEW_CELLS).unwrap_or(0.0);
    let first = (REACH_PER_MISS * miss).clamp(LAST_REACH, search_scale * FIRST_REACH);
    for reach in schedule(
        first,
        LAST_REACH,
        (2.0 + STEPS_PER_OCTAVE * (first / LAST_REACH).log2()).round() as usize,
    ) {
        let stiffness = MIDDLE_STIFFNESS * (reach / LAST_REACH).powf(STIFFENING);
        let posed = skin.posed(nodes, &pose);
        let terms = |(patch, Target { weight, shift }): (&Patch, Target)| {
            let weights = patch.areas * (2.0 * weight as f32 / patch.area);
            MatchTerms {
                across: Lanes::zero(),
                around: weights,
                forces: shift.map(|it| weights * it as f32),
            }
        };
        let targets = mixture.targets(
            &skin.centres(&posed),
            if reach > COARSE { &pairs } else { &cells },
            reach,
        );
        let terms = Vec::from_iter(skin.patches.iter().zip(targets).map(terms));
        let mut data_terms = data_term::gather(skin, &posed, &terms, &pose);
        elastic::step(solver, model, &mut pose, &mut data_terms, &links, [stiffness, DAMPING])?;
    }

    let links = rest(model, &recent, visibilities, [CLOSE_MEMORY, STRETCH_MEMORY]);
    let (mut candidates, mut matches, mut data_terms) = (None, Vec::new(), Vec::new());
    for (step, stiffness) in schedule(CLOSE_STIFFNESS, LAST_STIFFNESS, CLOSE_STEPS).enumerate() {
        let posed = skin.posed(nodes, &pose);
        // The steps shrink, so the candidates last ever longer.
        candidates.take_if(|_| step.is_power_of_two());
        matches = candidates
            .get_or_insert_with(|| Candidates::new(&skin.centres(&posed), scan))
            .matches(&posed, scan, Tolerance::at(step, model.material));
        data_terms =
            data_term::gather(skin, &posed, &closest::match_terms(&matches, posed.len()), &pose);
        elastic::step(solver, model, &mut pose, &mut data_terms, &links, [stiffness, DAMPING])?;
    }
    Ok((Fit { pose, data_terms, coverage: coverage(model, scan, &matches) }, matches))
}

fn coverage(model: &Model, scan: &Scan, matches: &[Match]) -> Vec<f32> {
    let mut coverage = vec![0.0; model.skin.patches.len()];
    for (own, sample) in matches.iter().zip(&scan.samples).filter(|(it, _)| it.is_on_surface()) {
        coverage[own.patch as usize] +=
            sample.area as f32 / model.skin.patches[own.patch as usize].area;
    }
    coverage
}

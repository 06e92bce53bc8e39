//! From a rough fill to the first round: the first guess, the groups, the plan and the trial.

use super::attach;
use super::blind::Blindness;
use super::first_guess::Subspace;
use super::patches::{Groups, Search};
use super::plan::{self, Effort, Plan};
use super::relax::Relaxer;
use super::rounds::Rounds;
use super::springs::Springs;
use super::trial::Trial;
use super::unseen::Unseen;
use crate::graph::kd_tree::KdTree;
use crate::graph::{Features, Graph};
use crate::solvers::Monitor;
use crate::solvers::tracks::Tracks;
use crate::solvers::validation::holdout::Holdout;
use crate::{Result, Scalar};

pub(super) fn start<T: Scalar>(
    mut tracks: Tracks<T>,
    mesh: Option<&Graph>,
    warm: Option<Tracks<T>>,
    effort: Effort,
    monitor: &Monitor<'_, T>,
) -> Result<(Rounds<T>, Trial<T>)> {
    let (denoise, fade) = (monitor.run.denoise, plan::fade(&tracks));
    let mut springs = denoise.then(|| Springs::new(tracks.clone()));
    let improve = |tracks: &mut Tracks<T>| -> Result<_> {
        let model =
            Subspace::fit(tracks, effort.first_guess(), || monitor.interruption().is_some())?;
        model.iter().for_each(|model| model.complete(tracks, (!denoise).then_some(fade)));
        Ok(model)
    };
    let model = match &springs {
        None => improve(&mut tracks)?,
        Some(springs) => {
            // Least squares bends towards outliers, so the plain ones go first, and then the rest.
            let mut tame = springs.without_spikes();
            let mut model = improve(&mut tame)?;
            if let Some(mut tamer) = springs.without_wild(&tame) {
                model = improve(&mut tamer)?;
                tame = tamer;
            }
            tracks.values = tame.values;
            model
        }
    };
    if mesh.is_none() {
        (0..effort.attachments()).try_for_each(|_| attach::to_bystanders(&mut tracks))?;
    }
    if let Some(unseen) = Unseen::find(&tracks, mesh) {
        unseen.copy(&mut tracks);
        unseen.smooth(&mut tracks)?;
    }
    let warm_share = warm.map_or(0.0, |warm| {
        tracks.start_from(&warm);
        warm.sightings().iter().sum::<usize>() as f64 / warm.seen.len() as f64
    });

    let features = Features::of_columns(&tracks.values, tracks.shape.dims)?;
    let (tree, size) = (KdTree::of_all(&features), effort.group_size(denoise));
    let search = Search { tracks: &tracks, features: &features, tree: &tree, mesh };
    let patches = Groups::patches(&search, size, effort.sharing());
    let plan = Plan::new(&tracks, &patches, effort, denoise, warm_share > 0.9);
    let hierarchy = (plan.hierarchy > 0.0).then(|| Groups::hierarchy(&features, &tree, size));

    let sighted = springs.as_mut().map_or(&mut tracks, |springs| &mut springs.anchors);
    let mut trial = Trial::draw(Holdout::new(sighted, &features, &tree, monitor.run.seed), denoise);
    trial.forget(&mut tracks, springs.as_mut(), model.as_ref(), fade);
    let blindness = Blindness::new(&tracks, &patches);
    blindness.bridge(&mut tracks);
    let rounds = Rounds {
        relaxer: Relaxer::new(&tracks),
        first_guess: tracks.values.clone(),
        coupling: Default::default(),
        looseness: Vec::new(),
        tracks,
        springs,
        blindness,
        plan,
        fade,
        patches,
        hierarchy,
    };
    Ok((rounds, trial))
}

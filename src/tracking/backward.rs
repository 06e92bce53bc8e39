//! A pass from the last frame to the first, which lets each profit from the next: hidden parts bend
//! from the shape that they vanished in to the one that they come back in.

use std::sync::Arc;

use super::elastic::{self, Joint, Rest};
use super::follower::{Frame, between};
use super::nodes::Pose;
use super::tuning::*;
use crate::Result;

/// The poses of the `frames` from `first` on.
pub(super) fn poses(frames: &[Frame], first: usize) -> Result<Vec<Pose>> {
    let mut poses = Vec::from_iter(frames[first..].iter().map(|it| it.fit.pose.clone()));
    let mut solver = None;
    for place in (first..frames.len() - 1).rev() {
        let (Frame { model, fit, visibilities, hidden_for, empty_for, is_placed, .. }, later) =
            (&frames[place], &frames[place + 1]);
        let adopted = |of: &Frame, pose: &Pose| match Arc::ptr_eq(&of.model, model) {
            true => pose.clone(),
            false => model.adopt(&of.model, &model.sources(&of.model), pose),
        };
        solver.take_if(|_| !Arc::ptr_eq(&later.model, model));
        let (next, earlier) =
            (adopted(later, &poses[place + 1 - first]), place.checked_sub(1).map(|it| &frames[it]));
        let pose = &mut poses[place - first];
        if *empty_for > 0 {
            // Before the first scan there is only one end.
            let share = if *is_placed { *empty_for as f64 / (empty_for + 1) as f64 } else { 1.0 };
            *pose = between(pose, &next, share);
        }
        let Some(earlier) = earlier.filter(|it| *empty_for == 0 && it.is_placed) else { continue };
        let [before, own, after] = [&adopted(earlier, &earlier.fit.pose), &fit.pose, &next]
            .map(|it| Joint::of(&model.nodes, it));
        let rest = |(link, &[a, b]): (usize, &[usize; 2])| {
            let (visibility, hidden_for) =
                (model.nodes.visibility(link, visibilities), hidden_for[a].max(hidden_for[b]));
            let around = before[link].towards(after[link], [0.5; 2]);
            let bridged = own[link].towards(after[link], [hidden_for / (hidden_for + 1.0); 2]);
            Rest::new(
                model,
                link,
                bridged.towards(around, [visibility; 2]),
                &own[link],
                visibilities,
            )
        };
        let (rest, mut data_terms) = (
            Vec::from_iter(model.nodes.links.iter().enumerate().map(rest)),
            fit.data_terms.clone(),
        );
        for _ in 0..BACK_STEPS {
            elastic::step(
                solver.get_or_insert_with(|| model.solver()),
                model,
                pose,
                &mut data_terms,
                &rest,
                [BACK_STIFFNESS, BACK_DAMPING],
            )?;
        }
    }
    Ok(poses)
}

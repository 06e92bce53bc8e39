//! Adds what later scans show beside the known surface to a template that came as a bare cloud.

use super::closest::Match;
use super::elastic::Joint;
use super::model::Model;
use super::scan::Scan;
use super::subsample::poisson_disk;
use super::surface::Sample;
use super::tuning::*;
use crate::geometry::rigid::{Rigid, Vector, plus};

/// Samples that wait to join the model, where they would lie in the template.
#[derive(Default)]
pub(super) struct Growth {
    waiting: Vec<Sample>,
    rebuilds: usize,
}

impl Growth {
    /// Takes the new points of a scan. Returns a larger model once there are enough.
    pub fn add(
        &mut self,
        model: &Model,
        pose: &[Rigid],
        scan: &Scan,
        matches: &[Match],
        points: &[Vector],
    ) -> Option<Model> {
        if self.rebuilds >= REBUILDS {
            return None;
        }
        let mut is_calm = vec![true; pose.len()];
        for ((now, rest), link) in
            Joint::of(&model.nodes, pose).iter().zip(&model.joints).zip(&model.nodes.links)
        {
            link.iter()
                .for_each(|&node| is_calm[node] &= (now.length() - rest.length()).abs() < CALM);
        }
        let mut misfits = vec![[0.0; 2]; model.skin.patches.len()];
        for own in matches.iter().filter(|it| it.squared_distance() < GAP * GAP) {
            let [sum, count] = &mut misfits[own.patch as usize];
            (*sum, *count) = (*sum + f64::from(own.height.abs()), *count + 1.0);
        }
        for (own, sample) in matches.iter().zip(&scan.samples) {
            let (distance, [misfit, count]) =
                (own.squared_distance().sqrt(), misfits[own.patch as usize]);
            // A point above the surface is a poor fit, and no new part.
            if (GAP..FRINGE).contains(&distance)
                && f64::from(own.height.abs()) < SLOPE * distance
                && own.agreement > 0.0
                && misfit < MISFIT * count
            {
                let beside =
                    model.skin.patches[own.patch as usize].samples[usize::from(own.lane)] as usize;
                let frame = model.frame(pose, beside);
                let at = plus(model.samples[beside].at, frame.local(sample.at));
                // Samples also draw apart where the surface stretches.
                if is_calm[usize::from(model.bonds[beside].nodes[0])]
                    && model.squared_clearance(&at) > GAP * GAP
                {
                    self.waiting.push(Sample { at, normal: frame.turn(sample.normal), ..*sample });
                }
            }
        }
        let enough = (GROWTH * model.samples.len() as f64) as usize;
        if self.waiting.len() <= enough {
            return None;
        }
        let kept = poisson_disk(&Vec::from_iter(self.waiting.iter().map(|it| it.at)), 0.6 * GAP);
        self.waiting = kept.into_iter().map(|it| self.waiting[it]).collect();
        (self.waiting.len() > enough).then(|| {
            self.rebuilds += 1;
            let samples =
                Vec::from_iter(model.samples.iter().copied().chain(self.waiting.drain(..)));
            Model::of_cloud(&Vec::from_iter(samples.iter().map(|it| it.at)), &samples, points)
        })
    }
}

//! From one frame to the next: predict the pose, fit it, and grow the model.

use std::sync::Arc;

use super::align::align;
use super::fit::{self, Fit};
use super::growth::Growth;
use super::model::Model;
use super::nodes::Pose;
use super::scan::Scan;
use super::template::Template;
use super::tuning::*;
use crate::Result;
use crate::geometry::rigid::{Rigid, Vector, dot};
use crate::linalg::block_cholesky::BlockCholesky;

/// What is known of one frame from it and those before.
#[derive(Clone)]
pub(super) struct Frame {
    pub model: Arc<Model>,
    pub fit: Fit,
    /// For each node, how well it was seen, and for about how many frames it has been hidden.
    pub visibilities: Vec<f64>,
    pub hidden_for: Vec<f64>,
    /// The frames since the last that showed the subject.
    pub empty_for: usize,
    pub unexplained: f64,
    /// Whether any scan so far has shown the subject.
    pub is_placed: bool,
}

pub(super) struct Follower {
    pub template: Template,
    solver: BlockCholesky,
    growth: Growth,
    last: Frame,
    /// The pose one frame before that, unless no scan has placed the template yet.
    before: Option<Pose>,
}

impl Follower {
    pub fn new(template: Template) -> Self {
        let model = template.model.clone();
        let (fit, none) = (
            Fit::unseen(&model, model.nodes.at_rest()),
            vec![0.0; model.nodes.rest_positions.len()],
        );
        let (solver, visibilities) = (model.solver(), none.clone());
        let last = Frame {
            model,
            fit,
            visibilities,
            hidden_for: none,
            empty_for: 0,
            unexplained: 0.0,
            is_placed: false,
        };
        Self { template, solver, growth: Growth::default(), last, before: None }
    }

    pub fn is_placed(&self) -> bool {
        self.before.is_some()
    }

    /// The frame whose scan is the template.
    pub fn start_at_rest(&mut self) -> Frame {
        self.before = Some(self.last.fit.pose.clone());
        self.last.fit.coverage.fill(1.0);
        self.last.visibilities.fill(1.0);
        self.last.is_placed = true;
        self.last.clone()
    }

    pub fn follow(&mut self, mut points: Vec<Vector>) -> Result<Frame> {
        self.template.space.localise(&mut points);
        let (model, last) = (self.last.model.clone(), &self.last);
        let has_points =
            points.iter().filter(|&&it| dot(it, it).is_finite()).nth(FEWEST_POINTS - 1).is_some();
        let steps = (last.empty_for + 1) as f64;
        let guess = match &self.before {
            Some(before) => between(before, &last.fit.pose, 1.0 + MOMENTUM * steps.min(COAST)),
            None if has_points => {
                let motion = align(&model.patches(&last.fit.pose), &points)?;
                model
                    .nodes
                    .rest_positions
                    .iter()
                    .map(|&rest| Rigid { origin: motion.world(rest), ..motion })
                    .collect()
            }
            None => last.fit.pose.clone(),
        };
        // The longer the subject was out of sight, the further it may have gone.
        let search_scale = if self.is_placed() { steps.sqrt().min(COAST) } else { 1.0 };
        let Some(scan) = Scan::near(&points, &model.patches(&guess), search_scale * MARGIN) else {
            let fit = Fit::unseen(&model, last.fit.pose.clone());
            self.advance(fit, f64::from(has_points), last.empty_for + 1);
            return Ok(self.last.clone());
        };
        let (fit, matches) = fit::fit(&model, &mut self.solver, &scan, guess, last, search_scale)?;
        let from = if self.is_placed() { &last.fit.pose } else { &fit.pose };
        self.before = Some(between(&fit.pose, from, steps.recip()));
        self.advance(fit, scan.unexplained(&matches), 0);

        let frame = self.last.clone();
        if self.template.is_cloud
            && let Some(grown) =
                self.growth.add(&model, &frame.fit.pose, &scan, &matches, &self.template.points)
        {
            self.replace_model(grown);
        }
        Ok(frame)
    }

    fn advance(&mut self, fit: Fit, unexplained: f64, empty_for: usize) {
        let last = &mut self.last;
        last.is_placed |= empty_for == 0;
        last.visibilities = fit.visibilities(&last.model);
        last.hidden_for
            .iter_mut()
            .zip(&last.visibilities)
            .for_each(|(frames, visibility)| *frames = (*frames + 1.0) * (1.0 - visibility));
        (last.fit, last.unexplained, last.empty_for) = (fit, unexplained, empty_for);
    }

    /// Goes on with a `grown` model.
    fn replace_model(&mut self, grown: Model) {
        let (last, sources) = (&self.last, grown.sources(&self.last.model));
        let adopt = |pose: &Pose| grown.adopt(&last.model, &sources, pose);
        let inherit = |values: &[f64]| {
            sources.iter().map(|&it| values[usize::from(last.model.bonds[it].nodes[0])]).collect()
        };
        self.before = self.before.as_ref().map(adopt);
        let (fit, visibilities, hidden_for) = (
            Fit::unseen(&grown, adopt(&last.fit.pose)),
            inherit(&last.visibilities),
            inherit(&last.hidden_for),
        );
        self.solver = grown.solver();
        self.last = Frame { model: Arc::new(grown), fit, visibilities, hidden_for, ..*last };
    }
}

/// The pose a `share` of the way from one to another, or beyond it.
pub(super) fn between(from: &[Rigid], to: &[Rigid], share: f64) -> Pose {
    from.iter().zip(to).map(|(from, to)| from.towards(to, share)).collect()
}

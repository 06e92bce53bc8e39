//! The weighted sum of several estimates, gap by gap.

use rayon::prelude::*;

use super::stacking::Blend;
use crate::Scalar;
use crate::linalg::panel::Panel;
use crate::solvers::estimator::{Estimate, Radii};
use crate::tracks::Tracks;
use crate::tracks::gaps::gaps;
use crate::tracks::neighbours::{Class, Neighbours};

/// Stands for an observed entry among the classes.
const OBSERVED: u8 = Class::COUNT as u8;

pub(crate) struct Mixture<'a, T> {
    blend: &'a Blend,
    /// By column and frame, the index of the class of its gap.
    classes: Vec<u8>,
    sum: Option<Tracks<T>>,
    radii: Option<Radii<T>>,
}

impl<'a, T: Scalar> Mixture<'a, T> {
    pub fn new(blend: &'a Blend) -> Self {
        Self { blend, classes: Vec::new(), sum: None, radii: None }
    }

    /// Adds the estimate of `given` by the candidate at `place`, and returns its mean weight in the
    /// gaps. The first estimate also gives the observed entries.
    pub fn add(&mut self, place: usize, estimate: Estimate<T>, given: Option<&Tracks<T>>) -> f64 {
        let Estimate { tracks, radii, .. } = estimate;
        let Some(given) = given.filter(|_| self.blend.count() > 1) else {
            (self.sum, self.radii) = (Some(tracks), radii);
            return 1.0;
        };
        if self.classes.is_empty() {
            self.classes = classify(given);
        }
        let (shape, of_class) = (given.shape, Class::all().map(|class| self.blend.weights(class)));
        let (mut weights, mut gains): (Vec<_>, Vec<_>) =
            of_class.map(|(weights, gain)| (weights[place], weights[place] * gain)).unzip();
        weights.push(f64::from(place == 0));
        gains.push(0.0);
        let sum = self.sum.get_or_insert_with(|| Tracks {
            weights: given.weights.clone(),
            ..Tracks::empty(shape)
        });
        accumulate(&mut sum.values, &tracks.values, &self.classes, &weights);
        let missing = self.classes.iter().filter(|&&class| class != OBSERVED);
        let (total, count) = missing.fold((0.0, 0.0), |(total, count), &class| {
            (total + weights[usize::from(class)], count + 1.0)
        });
        let share = if count > 0.0 { total / count } else { f64::from(place == 0) };
        if let Some(radii) = radii {
            let zeros = || Radii {
                values: Panel::zeros(shape.frames, shape.points),
                error_per_radius: 0.0,
            };
            let sum = self.radii.get_or_insert_with(zeros);
            accumulate(&mut sum.values, &radii.values, &self.classes, &gains);
            sum.error_per_radius += share * radii.error_per_radius;
        }
        share
    }

    pub fn finish(self) -> Option<(Tracks<T>, Option<Radii<T>>)> {
        Some((self.sum?, self.radii))
    }
}

fn classify<T: Scalar>(tracks: &Tracks<T>) -> Vec<u8> {
    let (neighbours, mut classes) = (Neighbours::new(tracks), vec![OBSERVED; tracks.weights.len()]);
    classes.par_chunks_mut(tracks.shape.frames).enumerate().for_each(|(column, classes)| {
        for gap in gaps(tracks.weights(column)) {
            classes[gap.clone()].fill(neighbours.class(column, &gap, &tracks.weights).index());
        }
    });
    classes
}

/// Adds each entry of `term` to `sum`, times the weight of its class.
fn accumulate<T: Scalar>(sum: &mut Panel<T>, term: &Panel<T>, classes: &[u8], weights: &[f64]) {
    let frames = classes.len() / term.columns();
    let width = term.rows() / frames;
    sum.par_columns_mut().zip(classes.par_chunks(frames)).enumerate().for_each(
        |(column, (sum, classes))| {
            for ((sum, term), &class) in
                sum.chunks_mut(width).zip(term.column(column).chunks(width)).zip(classes)
            {
                let weight = T::of(weights[usize::from(class)]);
                sum.iter_mut().zip(term).for_each(|(sum, &term)| *sum += weight * term);
            }
        },
    );
}

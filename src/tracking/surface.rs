//! Normals and areas for a bare cloud.

use std::f64::consts::PI;

use rayon::prelude::*;

use super::tuning::*;
use crate::geometry::KdTree;
use crate::geometry::rigid::{Vector, dot, flattest, minus, plus, scaled, unit};
use crate::linalg::ConjugateGradient;
use crate::linalg::statistics::median;

/// A point of a surface, with its outward normal and the area that it stands for.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sample {
    pub at: Vector,
    pub normal: Vector,
    pub area: f64,
}

impl Sample {
    /// Coordinates in which the two sides of a thin part lie apart.
    pub fn features(&self) -> [f64; 6] {
        let ([x, y, z], [a, b, c]) = (self.at, scaled(self.normal, NORMAL_LENGTH));
        [x, y, z, a, b, c]
    }

    /// The sum of `samples`, at their centre and with their mean normal.
    pub fn merged(samples: impl Iterator<Item = Self>) -> Self {
        let sum = samples.fold(Self::default(), |sum, it| Self {
            at: plus(sum.at, scaled(it.at, it.area)),
            normal: plus(sum.normal, scaled(it.normal, it.area)),
            area: sum.area + it.area,
        });
        let share = sum.area.max(f64::MIN_POSITIVE).recip();
        Self { at: scaled(sum.at, share), normal: scaled(sum.normal, share), ..sum }
    }
}

/// Samples whose normals may yet point either way, with their neighbours.
pub(super) struct Cloud {
    pub samples: Vec<Sample>,
    pub neighbours: Vec<[u32; NEIGHBOURS]>,
    /// Positive where the surface curves away from the normal, as it does on the outside.
    convexity: Vec<f64>,
}

impl Cloud {
    /// There are more `points` than a point has neighbours.
    pub fn new(points: &[Vector]) -> Self {
        let tree = KdTree::of_rows(points);
        let describe = |reach: &mut f64, &point: &u32| {
            let at = points[point as usize];
            let near = tree.around(&at, NEIGHBOURS, reach);
            let offsets = || near.iter().map(|&(_, other)| minus(points[other as usize], at));
            let (centre, normal, _) = flattest(offsets());
            let neighbours =
                std::array::from_fn(|it| near.get(it).map_or(point, |&(_, other)| other));
            let convexity = -dot(normal, centre) / reach.sqrt().max(f64::MIN_POSITIVE);
            (
                point,
                Sample { at, normal, area: PI * *reach / (NEIGHBOURS - 1) as f64 },
                neighbours,
                convexity,
            )
        };
        let found: Vec<_> = tree
            .order()
            .par_chunks(256)
            .flat_map_iter(|points| {
                let mut reach = 0.0;
                points.iter().map(move |point| describe(&mut reach, point))
            })
            .collect();
        let size = points.len();
        let mut cloud = Self {
            samples: vec![Sample::default(); size],
            neighbours: vec![[0; NEIGHBOURS]; size],
            convexity: vec![0.0; size],
        };
        for (point, sample, neighbours, convexity) in found {
            let point = point as usize;
            (cloud.samples[point], cloud.neighbours[point], cloud.convexity[point]) =
                (sample, neighbours, convexity);
        }
        cloud
    }

    /// The greatest area that a point of the surface has to itself.
    pub fn stray_area(&self) -> f64 {
        STRAY * median(self.samples.iter().map(|it| it.area)).unwrap_or(0.0)
    }

    /// Turns the normals outward. Convex places vote, as does a `prior` normal for each point by its
    /// length, and the votes diffuse between neighbours.
    pub fn orient(&mut self, prior: impl Fn(usize) -> Vector) {
        let samples = &self.samples;
        let tie = |own: usize, other: u32| {
            let (own, other) = (samples[own], samples[other as usize]);
            // Mirrored, so that the two sides of a thin part agree.
            let edge = unit(minus(other.at, own.at));
            let agreement = dot(own.normal, other.normal)
                - 2.0 * dot(own.normal, edge) * dot(other.normal, edge);
            if own.at == other.at { 0.0 } else { agreement.powi(3) as f32 }
        };
        let ties: Vec<[f32; NEIGHBOURS]> = self
            .neighbours
            .par_iter()
            .enumerate()
            .map(|(own, others)| others.map(|other| tie(own, other)))
            .collect();
        let edges = |own: usize| self.neighbours[own].iter().map(|&it| it as usize).zip(ties[own]);
        let mut diagonal = vec![OWN_VOTE as f32; samples.len()];
        for own in 0..samples.len() {
            for (other, tie) in edges(own) {
                diagonal[own] += tie.abs();
                diagonal[other] += tie.abs();
            }
        }
        let multiply = |sides: &[f32], out: &mut [f32]| {
            out.iter_mut()
                .zip(sides)
                .zip(&diagonal)
                .for_each(|((out, side), weight)| *out = side * weight);
            for (own, &side) in sides.iter().enumerate() {
                let mut sum = 0.0;
                for (other, tie) in edges(own) {
                    sum += tie * sides[other];
                    out[other] -= tie * side;
                }
                out[own] -= sum;
            }
        };
        let vote = |own: usize| (self.convexity[own] + dot(prior(own), samples[own].normal)) as f32;
        let (votes, mut sides) =
            (Vec::from_iter((0..samples.len()).map(vote)), vec![0.0; samples.len()]);
        let mut solver = ConjugateGradient::default().max_iterations(VOTE_STEPS);
        // The system is positive definite. Should rounding say otherwise, each point keeps its own vote.
        let sides = solver.solve(multiply, &diagonal, &votes, &mut sides).map_or(votes, |_| sides);
        for (sample, side) in self.samples.iter_mut().zip(sides) {
            sample.normal = scaled(sample.normal, 1f64.copysign(side.into()));
        }
    }
}

//! Cuts the input into parts that have nothing to learn from each other: scenes, and the objects
//! in them. Exact copies of a point become one.

mod cuts;
mod duplicates;
mod objects;

use std::ops::Range;

use crate::data::Input;
use crate::graph::Graph;
use crate::linalg::statistics::median;
use crate::tracks::{Part, Tracks, Units};
use crate::{Result, Scalar};

#[derive(Clone, Copy, Default)]
pub(super) struct Rules<'a> {
    /// One part, about the origin.
    pub literal: bool,
    /// Objects that it joins stay together.
    pub graph: Option<&'a Graph>,
    /// Whether points that were never observed get columns too.
    pub keeps_unobserved: bool,
    /// Whether each column of a plain matrix gets units of its own.
    pub standardise: bool,
    /// Whether the columns are put in their spatial order.
    pub orders: bool,
    /// The first frames, which belong to a reference and so to the first scene.
    pub lent_frames: usize,
    /// The cuts that the caller has stated, counted from the end of those.
    pub cuts: &'a [usize],
}

pub(super) struct Split<'a, T> {
    input: Input<'a, T>,
    rules: Rules<'a>,
    /// Every point in every frame.
    whole: Part,
    scenes: Vec<Range<usize>>,
    /// Whether the scenes are takes of one subject.
    are_takes: bool,
}

impl<'a, T: Scalar> Split<'a, T> {
    pub fn new(input: Input<'a, T>, rules: Rules<'a>) -> Self {
        let (shape, units) = (input.sequence.shape(), Units::of(input));
        let mut whole = Part::new(
            shape,
            (0..shape.points as u32).collect(),
            if rules.literal { units.about([0.0; 3]) } else { units },
        );
        if rules.standardise && shape.dims == 1 && rules.graph.is_none() {
            whole.units = standard_units(input, units);
        }
        let mut cuts = if rules.literal { Vec::new() } else { cuts::find(input) };
        cuts.retain(|cut| cut.frame > rules.lent_frames);
        let stated = rules.cuts.iter().map(|cut| rules.lent_frames + cut);
        let mut starts = Vec::from_iter(stated.chain([0, shape.frames]));
        starts.extend(cuts.iter().map(|cut| cut.frame));
        starts.sort_unstable();
        starts.dedup();
        let scenes = starts.windows(2).map(|pair| pair[0]..pair[1]).collect();
        Self { input, rules, whole, scenes, are_takes: cuts.iter().all(|cut| cut.keeps_subject) }
    }

    /// Every point in the frames of each scene.
    pub fn scenes(&self) -> impl Iterator<Item = Part> {
        self.scenes.iter().map(|frames| Part { frames: frames.clone(), ..self.whole.clone() })
    }

    /// Hands each part to `solve`, with straight lines through its gaps. Later parts may overlap
    /// earlier ones, and then take their place.
    pub fn for_each_part(
        &self,
        mut solve: impl FnMut(Part, Tracks<T>) -> Result<()>,
    ) -> Result<()> {
        let mut pending = Vec::from_iter(self.scenes().map(|scene| self.observed_in(scene)));
        pending.reverse();
        if pending.len() > 1 && self.are_takes {
            // A point that one take lacks can be learned only from the others.
            let whole = self.observed_in(self.whole.clone());
            pending.extend(
                pending.iter().any(|take| take.points.len() < whole.points.len()).then_some(whole),
            );
        }
        let is_shown =
            |part: &Part| self.input.mask.counts(part.frames.clone()).iter().any(|&it| it > 0);
        if pending.len() > 1 {
            pending.retain(is_shown);
        }
        while let Some(mut part) = pending.pop() {
            let mut tracks = part.gather(self.input.sequence, Some(self.input.mask)).with_lines();
            if !self.rules.literal {
                if let Some(objects) =
                    objects::find(&tracks).filter(|objects| self.are_unjoined(&part, objects))
                {
                    // Units of its own keep an object's detail from drowning in its distance.
                    let units = |columns| {
                        vec![part.units(0).narrowed(&tracks.values, tracks.shape.dims, columns)]
                    };
                    pending.extend(
                        objects
                            .iter()
                            .map(|columns| Part { units: units(columns), ..part.select(columns) }),
                    );
                    continue;
                }
                duplicates::merge(&mut part, &mut tracks);
            }
            if self.rules.orders {
                let order = tracks.spatial_order()?;
                (part, tracks) = (part.select(&order), tracks.select(&order));
            }
            solve(part, tracks)?;
        }
        Ok(())
    }

    fn observed_in(&self, mut scene: Part) -> Part {
        let counts = self.input.mask.counts(scene.frames.clone());
        scene.points.retain(|&point| self.rules.keeps_unobserved || counts[point as usize] > 0);
        scene
    }

    fn are_unjoined(&self, part: &Part, objects: &[Vec<u32>]) -> bool {
        self.rules.graph.map(|graph| part.restrict(graph)).is_none_or(|graph| {
            let (components, mut owners) = (graph.components(), vec![None; part.points.len()]);
            let mut claims = objects
                .iter()
                .enumerate()
                .flat_map(|(object, columns)| columns.iter().map(move |&column| (object, column)));
            claims.all(|(object, column)| {
                *owners[components[column as usize]].get_or_insert(object) == object
            })
        })
    }
}

/// For each column of a plain matrix, its mean and its standard deviation. Nothing says that the
/// columns are in one unit, and a solver would serve only the largest.
fn standard_units<T: Scalar>(input: Input<'_, T>, common: Units) -> Vec<Units> {
    let shape = input.sequence.shape();
    // Welford's running count, mean and sum of squares.
    let mut moments = vec![[0.0; 3]; shape.points];
    for frame in 0..shape.frames {
        let entries =
            moments.iter_mut().zip(input.sequence.frame(frame)).zip(input.mask.frame(frame));
        for (([count, mean, squares], value), _) in
            entries.filter(|(_, weight)| weight.is_observed())
        {
            let offset = value.as_f64() / common.scale - *mean;
            *count += 1.0;
            *mean += offset / *count;
            *squares += offset * (value.as_f64() / common.scale - *mean);
        }
    }
    let deviation = |&[count, _, squares]: &[f64; 3]| {
        Some((squares / count).sqrt()).filter(|&deviation| deviation > 0.0)
    };
    let usual = median(moments.iter().filter_map(deviation)).unwrap_or(1.0);
    let units = |moments: &[f64; 3]| Units {
        origin: [common.scale * moments[1], 0.0, 0.0],
        scale: common.scale * deviation(moments).unwrap_or(usual),
    };
    moments.iter().map(units).collect()
}

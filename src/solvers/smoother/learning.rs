//! Expectation-maximisation: a group's law and spreads from its posterior, and the posterior anew.

use faer::Mat;

use super::group::Group;
use super::law::{self, Law};
use super::spread::{Product, Tails};
use super::tuning::*;
use crate::Result;
use crate::geometry::rigid::dot;
use crate::linalg::approximate::{exp2, log2};
use crate::linalg::dense::{add_product, product};

const NOISE: Tails = Tails { single: NOISE_TAIL, swell: NOISE_SWELL, event: f64::INFINITY };

/// What learning starts from, and what it leaves for a solve with a few more observations.
pub(super) struct Lesson {
    /// The mean products in the law's basis, unless they are to be taken from the first positions.
    moments: Option<Mat<f64>>,
    /// For each point, the variance of its noise.
    noise: Vec<f64>,
    colour: f64,
    /// Whether a step is mostly noise, which looks like drag. EM would never unlearn that.
    is_swamped: bool,
    /// Whether the rounds were used up before the steps had settled.
    pub ran_out: bool,
}

/// Two variances: the least that the input's type can tell, and the least that matters.
#[derive(Clone, Copy)]
pub(super) struct Resolution {
    pub rounding: f64,
    pub negligible: f64,
}

impl Lesson {
    pub fn first(noise: Vec<f64>, is_swamped: bool) -> Self {
        // One point alone cannot tell coloured noise from motion.
        Self {
            moments: None,
            colour: if noise.len() > 1 { FIRST_COLOUR } else { 0.0 },
            noise,
            is_swamped,
            ran_out: false,
        }
    }

    /// Takes `group` to its posterior, in at most so many `rounds`, unless `stop` ends that early.
    pub fn improve(
        &self,
        group: &mut Group,
        resolution: Resolution,
        rounds: usize,
        stop: &dyn Fn() -> bool,
    ) -> Result<Self> {
        let Resolution { rounding, negligible } = resolution;
        for (noise, variance) in group.noise.iter_mut().zip(&self.noise) {
            (noise.level, noise.colour) = ((variance + rounding).recip(), self.colour);
        }
        let mut moments = self.moments.clone().unwrap_or_else(|| expected_moments(group));
        let mut ran_out = false;
        for round in 1.. {
            let has_drag = !self.is_swamped || round > COASTING;
            let law = Law::fit(moments.as_ref(), group.frames, rounding, has_drag)?;
            let change = group.smooth(&law, negligible)?;
            let is_settled = round > 1 && has_drag && change < SETTLED;
            ran_out = !is_settled && round >= rounds;
            if is_settled || ran_out || stop() {
                break;
            }
            moments = expected_moments(group);
            learn_shocks(group, &law);
            learn_noise(group, rounding);
        }
        let noise = group.noise.iter().map(|noise| noise.level.recip()).collect();
        Ok(Self {
            moments: Some(moments),
            noise,
            colour: group.noise[0].colour,
            is_swamped: false,
            ran_out,
        })
    }
}

/// The mean products of acceleration, velocity and pose. A calm frame counts for more.
fn expected_moments(group: &Group) -> Mat<f64> {
    let (Group { size, dims, .. }, times) = (group, group.frames - 2);
    let (size, dims) = (*size, *dims);
    let calm = |time| {
        exp2(
            group.shocks.iter().map(|it| log2(it.relative(time) as f32)).sum::<f32>() / size as f32,
        )
    };
    let weights = Mat::from_fn(times, 1, |time, _| f64::from(calm(time)) / times as f64);
    let sums =
        [0, 1, 2].map(|lag| product(group.band.as_mat().subcols(lag, times), weights.as_ref()));
    let covariance = Mat::from_fn(3 * size, 3 * size, |i, j| {
        let (i, j) = (i.min(j), i.max(j));
        sums[i / size][(i % size + (j - i / size * size) * size, 0)]
    });
    let basis = law::basis(size);
    let mut moments =
        product(product(basis.as_ref(), covariance.as_ref()).as_ref(), basis.transpose());
    let mut means = group.apply(basis.as_ref(), 0..times);
    for (time, weight) in weights.col_as_slice(0).iter().enumerate() {
        let root = (weight / dims as f64).sqrt();
        (0..dims).for_each(|axis| {
            means.col_as_slice_mut(time * dims + axis).iter_mut().for_each(|it| *it *= root)
        });
    }
    add_product(moments.as_mut(), means.as_ref(), means.transpose());
    moments
}

fn learn_shocks(group: &mut Group, law: &Law) {
    let (size, dims, times) = (group.size, group.dims, group.frames - 2);
    let (shocks, mut variances) =
        (group.apply(law.shocks.as_ref(), 0..times), Mat::zeros(size, times));
    for lag in 0..3 {
        // The blocks beside the diagonal stand for their mirror images too.
        let terms = Mat::from_fn(size, (3 - lag) * size * size, |shock, entry| {
            law.products[(entry, lag * size + shock)] * if entry < size * size { 1.0 } else { 2.0 }
        });
        add_product(
            variances.as_mut(),
            terms.as_ref(),
            group.band.as_mat().get(..terms.ncols(), lag..times + lag),
        );
    }
    let tails = Tails {
        single: SHOCK_TAIL,
        event: EVENT[usize::from(size > 1)],
        swell: if size > 1 { SHOCK_SWELL } else { LONE_SWELL },
    };
    for (point, spread) in group.shocks.iter_mut().enumerate() {
        let residual = |time: usize| {
            let of_means =
                (time * dims..(time + 1) * dims).map(|it| shocks[(point, it)].powi(2)).sum();
            [
                Product { of_means, covariance: variances[(point, time)].max(0.0) },
                Product::default(),
            ]
        };
        // The law's own fit takes the step of EM, so only the rest of MacKay's is kept.
        let before = spread.level;
        let by_em = spread.learn(&Vec::from_iter((0..times).map(residual)), dims as f64, tails);
        spread.level *= by_em / before;
    }
}

fn learn_noise(group: &mut Group, rounding: f64) {
    let (dims, mut sums) = (group.dims as f64, [0.0, f64::EPSILON]);
    for point in 0..group.size {
        let misfits = group.misfits(point);
        let residual = |frame: usize| {
            [0, 1].map(|lag| Product {
                of_means: dot(misfits[frame], misfits[frame + lag]),
                covariance: group.band.column(frame, lag, point)[point],
            })
        };
        let (residuals, spread) =
            (Vec::from_iter((0..group.frames).map(residual)), &mut group.noise[point]);
        if group.size > 1 {
            let own = spread.correlation(&residuals, dims);
            sums = [sums[0] + own[0], sums[1] + own[1]];
        }
        spread.learn(&residuals, dims, NOISE);
        spread.level = spread.level.min(rounding.recip());
    }
    group
        .noise
        .iter_mut()
        .for_each(|noise| noise.colour = (sums[0] / sums[1]).clamp(0.0, DEEPEST_COLOUR));
}

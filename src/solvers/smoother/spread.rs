//! Variances that change in time, learned from the residuals that they leave.

use super::tuning::{BOLDEST, LIGHTEST};

/// The product of two residuals: that of their means, summed over the axes, and their posterior
/// covariance along one axis.
#[derive(Clone, Copy, Default)]
pub(super) struct Product {
    pub of_means: f64,
    pub covariance: f64,
}

/// Those of a residual with itself and with the next one.
pub(super) type Residual = [Product; 2];

/// The degrees of freedom of a single residual, and those and the reach of a swell.
#[derive(Clone, Copy)]
pub(super) struct Tails {
    pub single: f64,
    pub swell: [f64; 2],
    /// The square, in variances, past which a residual is an event with no scale of its own.
    pub event: f64,
}

/// The precision of one point's shocks or of its noise. It is a product of a level, a swell that
/// changes slowly, the weight that Student's t gives a single residual, and a given weight.
pub(super) struct Spread {
    pub level: f64,
    /// The correlation of consecutive residuals, which follow an AR(1) process.
    pub colour: f64,
    /// 0 where there is no residual.
    given: Vec<f64>,
    swells: Vec<f64>,
    /// The roots of the precisions without the level, and a last 0.
    roots: Vec<f64>,
}

impl Spread {
    pub fn new(level: f64, colour: f64, given: Vec<f64>) -> Self {
        let roots = given.iter().map(|weight| weight.sqrt()).chain([0.0]).collect();
        Self { level, colour, swells: vec![1.0; given.len()], roots, given }
    }

    /// The precision without the level.
    #[inline(always)]
    pub fn relative(&self, time: usize) -> f64 {
        self.roots[time] * self.roots[time]
    }

    /// The variance of an ordinary residual of full weight at that time.
    #[inline(always)]
    pub fn variance(&self, time: usize) -> f64 {
        (self.level * self.swells[time]).recip()
    }

    /// The entries of the precision matrix for each time: on the diagonal, and towards the next time.
    pub fn rows(&self) -> impl Iterator<Item = [f64; 2]> + '_ {
        let (colour, mut has_last) = (self.colour, false);
        let level = self.level / (1.0 - colour * colour);
        self.roots.windows(2).map(move |pair| {
            let sides = f64::from(std::mem::replace(&mut has_last, pair[0] > 0.0))
                + f64::from(pair[1] > 0.0);
            [pair[0] * (1.0 + colour * colour * (sides - 1.0)), -colour * pair[1]]
                .map(|it| it * pair[0] * level)
        })
    }

    /// The expected sums of the products of consecutive residuals and of their squares, each in units of
    /// its deviation.
    pub fn correlation(&self, residuals: &[Residual], dims: f64) -> [f64; 2] {
        let expected =
            |product: Product| self.level * (product.of_means + dims * product.covariance);
        let pairs = residuals
            .windows(2)
            .zip(self.roots.windows(2))
            .filter(|(_, roots)| roots[0] * roots[1] > 0.0);
        pairs.fold([0.0; 2], |[products, squares], (pair, roots)| {
            let square = |side: usize| roots[side] * roots[side] * expected(pair[side][0]) / 2.0;
            [products + roots[0] * roots[1] * expected(pair[0][1]), squares + square(0) + square(1)]
        })
    }

    /// MacKay's update, which divides the squares by their degrees of freedom, and so crosses many
    /// powers of ten in a few rounds. Returns the factor by which EM would have changed the variance.
    pub fn learn(&mut self, residuals: &[Residual], dims: f64, tails: Tails) -> f64 {
        let ([mut squares, mut freedom, mut count], mut carried) = ([f64::EPSILON; 3], [0.0; 2]);
        let mut terms = Vec::with_capacity(residuals.len());
        for (time, ([own, with_next], [precision, beside])) in
            residuals.iter().zip(self.rows()).enumerate()
        {
            let (is_given, shared) = (
                f64::from(precision > 0.0),
                [beside * with_next.of_means, beside * with_next.covariance],
            );
            let square = precision * own.of_means + shared[0] + carried[0];
            let degrees = dims * (is_given - precision * own.covariance - shared[1] - carried[1]);
            terms.push([square / self.swells[time], degrees]);
            (squares, freedom, count, carried) =
                (squares + square, freedom + degrees, count + dims * is_given, shared);
        }
        let freedom = freedom.clamp(f64::EPSILON, count);
        let change = (squares / freedom).clamp(BOLDEST.recip(), BOLDEST);
        self.level /= change;
        // Where much is smoothed, one frame says little, and a swell needs more of them.
        let [prior, reach] = tails.swell;
        blur(&mut terms, reach * (count / freedom.max(1.0)).sqrt().max(1.0));
        for (swell, [squares, freedom]) in self.swells.iter_mut().zip(terms) {
            *swell = (prior + freedom.max(0.0)) / (prior + squares.max(0.0) / change);
        }
        for (time, [Product { of_means, covariance }, _]) in residuals.iter().enumerate() {
            let ordinary = self.given[time] * self.swells[time];
            let [square, variance] = [of_means, covariance].map(|it| it * ordinary * self.level);
            let weight = (tails.single + dims)
                / (tails.single + square + dims * variance)
                / (1.0 + (square / tails.event).powi(2));
            self.roots[time] = (ordinary * weight.max(LIGHTEST)).sqrt();
        }
        (squares + count - freedom) / count
    }
}

/// Adds to each term those around it, with weights that fall by e over `reach`.
fn blur(terms: &mut [[f64; 2]], reach: f64) {
    let (decay, mut earlier) = ((-reach.recip()).exp(), [0.0; 2]);
    for own in terms.iter_mut() {
        earlier = [0, 1].map(|term| own[term] + decay * earlier[term]);
        *own = earlier;
    }
    let mut later = earlier;
    for own in terms.iter_mut().rev().skip(1) {
        later = [0, 1].map(|term| (1.0 - decay * decay) * own[term] + decay * later[term]);
        *own = later;
    }
}

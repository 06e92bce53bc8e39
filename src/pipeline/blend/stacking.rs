//! Stacking (Breiman, *Stacked regressions*): for each class of gap, the weights that are not
//! negative, sum to 1 and give the least error on the hold-out.

use std::collections::BTreeMap;
use std::ops::Range;

use faer::Mat;

use super::residuals::Residuals;
use crate::geometry::rigid::dot;
use crate::linalg::simplex::{energy, least_energy};
use crate::linalg::statistics::sort_by_number;
use crate::pipeline::candidate::Role;
use crate::pipeline::tuning::*;
use crate::tracks::Holdout;
use crate::tracks::gaps::Kind;
use crate::tracks::neighbours::Class;

#[derive(Default)]
pub(crate) struct Blend {
    roles: Vec<Role>,
    residuals: Vec<Residuals>,
    /// Each hidden gap is a test: its class, what it counts for, and its entries among the residuals.
    tests: Vec<(Class, f64, Range<usize>)>,
    evidence: BTreeMap<Class, Evidence>,
    /// Whether the favourite is hardly better than the first and simplest baseline.
    is_unproven: Option<bool>,
}

/// A number of tests, and the sum over them of the mean products of the candidates' residuals.
type Evidence = (f64, Mat<f64>);

impl Blend {
    pub fn new<T>(holdout: &Holdout<T>) -> Self {
        let gaps = holdout
            .hidden
            .chunk_by(|a, b| (a.column, a.draw, a.class) == (b.column, b.draw, b.class));
        let (mut in_draw, mut blend, mut end) = (BTreeMap::<usize, f64>::new(), Self::default(), 0);
        gaps.clone().for_each(|gap| *in_draw.entry(gap[0].draw).or_default() += 1.0);
        for gap in gaps {
            // The gaps of one draw err together, and share the root of their number.
            blend.tests.push((
                gap[0].class,
                in_draw[&gap[0].draw].sqrt().recip(),
                end..end + gap.len(),
            ));
            end += gap.len();
        }
        blend
    }

    /// One that `is_safe` where nothing tests it becomes the favourite, if it outdoes that.
    pub fn add_candidate(&mut self, role: Role, is_safe: bool, residuals: Residuals) {
        self.roles.push(role);
        self.residuals.push(residuals);
        self.fit();
        let Some(favourite) = self.roles.iter().position(|&role| role == Role::Favourite) else {
            return;
        };
        let (newest, tests) =
            (self.count() - 1, self.tests.iter().map(|(_, worth, _)| worth).sum::<f64>());
        let lead = self.lead(newest, favourite) / tests;
        self.is_unproven =
            self.is_unproven.or((role == Role::Baseline).then_some(lead > -UNPROVEN));
        if is_safe && lead > WORTHWHILE + SAMPLING_ERROR / tests.sqrt() {
            (self.roles[favourite], self.roles[newest]) = (Role::Rival, Role::Favourite);
        }
    }

    /// The sum over all tests of the logarithm by which one candidate's error is below another's.
    fn lead(&self, one: usize, other: usize) -> f64 {
        let error = |place: usize, entries: &Range<usize>| {
            self.residuals[place].0[entries.clone()].iter().map(|&it| dot(it, it)).sum::<f64>()
                + f64::MIN_POSITIVE
        };
        let lead = |entries| {
            (error(other, entries) / error(one, entries))
                .sqrt()
                .clamp(CLEAR_LOSS.recip(), CLEAR_LOSS)
                .ln()
        };
        self.tests.iter().map(|(_, worth, entries)| worth * lead(entries)).sum()
    }

    /// Drops the candidates that have no weight in any class that was tested, but not the first if it
    /// `cleans`. Returns for each whether it stays.
    pub fn prune(&mut self, cleans: bool) -> Vec<bool> {
        let weights = Vec::from_iter(self.evidence.keys().map(|&class| self.weights(class).0));
        let is_used = |place: usize| {
            (cleans && place == 0) || weights.iter().any(|weights| weights[place] > 0.0)
        };
        let kept = Vec::from_iter((0..self.count()).map(is_used));
        let all = self.roles.drain(..).zip(self.residuals.drain(..)).zip(&kept);
        (self.roles, self.residuals) =
            all.filter_map(|(candidate, kept)| kept.then_some(candidate)).unzip();
        self.fit();
        kept
    }

    pub fn count(&self) -> usize {
        self.roles.len()
    }

    /// Those of the mixture.
    pub fn residuals(&self) -> Residuals {
        let weights =
            BTreeMap::from_iter(self.evidence.keys().map(|&class| (class, self.weights(class).0)));
        let mixed = |(class, entry): (&Class, usize)| {
            let terms = weights[class].iter().zip(&self.residuals);
            [0, 1, 2]
                .map(|axis| terms.clone().map(|(weight, own)| weight * own.0[entry][axis]).sum())
        };
        Residuals(
            self.tests
                .iter()
                .flat_map(|(class, _, entries)| entries.clone().map(move |entry| (class, entry)))
                .map(mixed)
                .collect(),
        )
    }

    /// The weights for `class`, and the error of their mixture over the same mixture of the errors.
    pub fn weights(&self, class: Class) -> (Vec<f64>, f64) {
        let mut members = self.members();
        if members.len() < 2 {
            return (
                (0..self.count()).map(|place| f64::from(members.contains(&place))).collect(),
                1.0,
            );
        }
        let (tests, measured) = self.evidence_for(class);
        let trust = tests / (tests + CORRELATION_TESTS);
        let products = Mat::from_fn(self.count(), self.count(), |a, b| {
            measured[(a, b)] * if a == b { 1.0 } else { trust }
        });
        let mut weights = least_energy(&products, &members);
        // The simplest mixture that is not clearly worse: the favourite alone, or the heaviest few.
        let doubt = SAMPLING_ERROR / tests.max(1.0).sqrt();
        let least = energy(&products, &weights);
        sort_by_number(&mut members, |&place| -weights[place]);
        let favourite = members.iter().position(|&place| self.roles[place] == Role::Favourite);
        // It keeps the benefit of the doubt in long gaps, where it has the least to lose.
        let is_short = class.kind.index() < Kind::SHORT && !class.kind.open;
        let favourite = favourite
            .filter(|_| !(self.is_unproven == Some(true) && is_short))
            .map(|rank| (&members[rank..=rank], WORTHWHILE + doubt));
        let simpler = favourite.into_iter().chain(
            (1..members.len()).map(|count| (&members[..count], WORTHWHILE + MINOR_DOUBT * doubt)),
        );
        let suffices = |(members, allowance): (&[usize], f64)| {
            Some(least_energy(&products, members))
                .filter(|fewer| energy(&products, fewer) <= least * (1.0 + allowance).powi(2))
        };
        weights = simpler.into_iter().find_map(suffices).unwrap_or(weights);
        let apart: f64 = weights
            .iter()
            .enumerate()
            .map(|(place, weight)| weight * products[(place, place)].sqrt())
            .sum();
        let gain = if apart > 0.0 { energy(&measured, &weights).sqrt() / apart } else { 1.0 };
        (weights, 1.0 + trust * (gain - 1.0))
    }

    fn members(&self) -> Vec<usize> {
        (0..self.count()).filter(|&place| self.roles[place] != Role::Cleaner).collect()
    }

    /// That of `class`, and a few tests' worth from the classes like it.
    fn evidence_for(&self, class: Class) -> Evidence {
        let nothing = || (0.0, Mat::zeros(self.count(), self.count()));
        let (mut lent, mut sum) = nothing();
        for (&other, (tests, products)) in
            self.evidence.iter().filter(|&(&other, _)| other != class)
        {
            // Losing badly elsewhere is no worse than losing clearly.
            let shrink =
                |place: usize| (CLEAR_LOSS * (tests / products[(place, place)]).sqrt()).min(1.0);
            let share = likeness(class, other) * tests.min(LENT_TESTS) / tests;
            lent += share * tests;
            sum += Mat::from_fn(self.count(), self.count(), |a, b| {
                share * shrink(a) * shrink(b) * products[(a, b)]
            });
        }
        let (tests, own) = self.evidence.get(&class).cloned().unwrap_or_else(nothing);
        (tests + lent, own + sum)
    }

    fn fit(&mut self) {
        let mut tests = BTreeMap::<Class, Vec<Evidence>>::new();
        for (class, worth, entries) in &self.tests {
            let of = |place: usize| self.residuals[place].0[entries.clone()].iter();
            let product = |a, b| {
                of(a).zip(of(b)).map(|(&a, &b)| dot(a, b)).sum::<f64>() / entries.len() as f64
            };
            tests
                .entry(*class)
                .or_default()
                .push((*worth, Mat::from_fn(self.count(), self.count(), product)));
        }
        self.evidence = tests
            .into_iter()
            .map(|(class, tests)| (class, robust_sum(&tests, &self.members())))
            .collect();
    }
}

/// Sums tests by iteratively reweighted least squares, so that no single gap decides: an error well
/// above the usual one counts by its size and not by its square. The usual error is the unit.
fn robust_sum(tests: &[Evidence], members: &[usize]) -> Evidence {
    let (count, size) = (tests.iter().map(|(worth, _)| worth).sum::<f64>(), tests[0].1.nrows());
    let sum = |factor: &dyn Fn(&Mat<f64>) -> f64| {
        let mut sum = Mat::zeros(size, size);
        for (worth, products) in tests {
            let factor = worth * factor(products);
            faer::zip!(&mut sum, products)
                .for_each(|faer::unzip!(sum, product)| *sum += factor * product);
        }
        sum
    };
    let reweighted = |last: Mat<f64>, _| {
        let weights = least_energy(&last, members);
        let error = |products: &Mat<f64>| energy(products, &weights).sqrt();
        let usual = tests.iter().map(|(worth, products)| worth * error(products)).sum::<f64>()
            / count
            + f64::EPSILON;
        sum(&|products| (1.0 + QUADRATIC) / (usual * (error(products) + QUADRATIC * usual)))
    };
    (count, (0..3).fold(sum(&|_| 1.0), reweighted))
}

fn likeness(a: Class, b: Class) -> f64 {
    let differences = [
        a.kind.length.abs_diff(b.kind.length),
        (a.kind.open != b.kind.open).into(),
        (a.shared != b.shared).into(),
    ];
    LIKENESS
        .iter()
        .zip(differences)
        .map(|(factor, difference)| factor.powi(difference.into()))
        .product()
}

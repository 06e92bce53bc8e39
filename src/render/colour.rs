//! The palette, and the scale that turns values into colours.

use crate::error::check_positive;
use crate::{Result, Scalar};

pub(super) type Rgb = [u8; 3];

pub(super) const PAPER: Rgb = [255, 255, 255];
pub(super) const INK: Rgb = [40, 44, 52];
pub(super) const GRID: Rgb = [225, 228, 232];
pub(super) const SEEN: Rgb = [176, 196, 218];
pub(super) const FILLED: Rgb = [245, 140, 50];
const NO_VALUE: Rgb = [160, 160, 160];

/// Maps values from 0 to a maximum onto blue, green, yellow and red, as in the papers' heat maps.
/// Values past either end get that end's colour, and NaN is grey.
///
/// ```
/// use pointfill::render::ColourScale;
///
/// let errors = [0.0, 0.4, 2.0];
/// let colours = ColourScale::fit(&errors).colours(&errors);
/// assert!(colours[0][2] > colours[0][0] && colours[2][0] > colours[2][2]);
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ColourScale {
    max: f64,
}

impl ColourScale {
    /// The scale from 0 to `max`.
    ///
    /// # Errors
    /// If `max` is not positive and finite.
    pub fn up_to(max: f64) -> Result<Self> {
        check_positive("the top of the colour scale", max).map(|max| Self { max })
    }

    /// The scale up to the 99th percentile of the positive `values`, so that a few outliers do
    /// not turn everything else blue. Without positive values it ends at 1.
    pub fn fit<T: Scalar>(values: &[T]) -> Self {
        let mut positive: Vec<T> = values
            .iter()
            .copied()
            .filter(|value| value.is_finite() && *value > T::zero())
            .collect();
        let Some(last) = positive.len().checked_sub(1) else { return Self { max: 1.0 } };
        let ascending = |a: &T, b: &T| a.as_f64().total_cmp(&b.as_f64());
        Self { max: positive.select_nth_unstable_by(last - last / 100, ascending).1.as_f64() }
    }

    /// The value at the red end.
    pub fn max(self) -> f64 {
        self.max
    }

    /// Red, green and blue for each of `values`.
    pub fn colours<T: Scalar>(self, values: &[T]) -> Vec<[u8; 3]> {
        let ramp = Ramp::new();
        values.iter().map(|value| ramp.at((value.as_f64() / self.max) as f32)).collect()
    }
}

/// A table of the heat map's colours.
pub(super) struct Ramp([Rgb; 256]);

impl Ramp {
    pub fn new() -> Self {
        // Turbo's ends are too dark to show shading.
        Self(std::array::from_fn(|step| {
            colorous::TURBO.eval_continuous(0.09 + 0.83 * step as f64 / 255.0).as_array()
        }))
    }

    /// The colour at `share` of the way from blue to red.
    #[inline]
    pub fn at(&self, share: f32) -> Rgb {
        if share.is_nan() { NO_VALUE } else { self.0[usize::from((255.0 * share + 0.5) as u8)] }
    }
}

#[inline]
pub(super) fn mix(from: Rgb, to: Rgb, share: f32) -> Rgb {
    std::array::from_fn(|i| {
        (f32::from(from[i]) * (1.0 - share) + f32::from(to[i]) * share + 0.5) as u8
    })
}

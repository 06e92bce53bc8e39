//! Axes with round ticks, and the colour bar.

use super::colour::{INK, Rgb};
use super::picture::{Align, LABEL, Picture};

/// The width that a colour bar takes with its numbers and label.
pub(super) const BAR_ROOM: usize = 150;
const BAR_WIDTH: usize = 20;

/// A range of values, laid out evenly or by their logarithms.
#[derive(Debug, Clone, Copy)]
pub(super) struct Axis {
    low: f64,
    high: f64,
    scale: Scale,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Scale {
    Linear,
    /// Linear, with ticks at whole numbers only.
    Count,
    Logarithmic,
}

impl Axis {
    /// An axis from `low` to `high`, which is greater.
    pub fn new(low: f64, high: f64, scale: Scale) -> Self {
        let [low, high] = [low, high].map(|value| scale.warp(value));
        Self { low, high, scale }
    }

    /// An axis that holds `values` with a margin.
    pub fn around(values: impl Iterator<Item = f64>, scale: Scale) -> Self {
        let warped = values.map(|value| scale.warp(value));
        let ends = warped.fold(None, |ends: Option<[f64; 2]>, x| {
            Some(ends.map_or([x, x], |[low, high]| [low.min(x), high.max(x)]))
        });
        let [low, high] = ends.unwrap_or([0.0, 1.0]);
        let margin = match scale {
            Scale::Logarithmic => (0.04 * (high - low)).max((0.8 - (high - low)) / 2.0),
            _ if high - low > 1e-9 * high.abs() => 0.04 * high - 0.04 * low,
            _ if high == 0.0 => 1.0,
            _ => high.abs() / 2.0,
        };
        Self { low: low - margin, high: high + margin, scale }
    }

    /// How far along the axis `value` lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f32 {
        ((self.scale.warp(value) - self.low) / (self.high - self.low)) as f32
    }

    /// At most eight ticks, each with its share of the axis and its text.
    pub fn ticks(&self) -> Vec<(f32, String)> {
        let span = self.high - self.low;
        // Each tick is digits × 10^power, which prints without rounding error.
        let ticks: Vec<(i64, i32)> = if self.scale == Scale::Logarithmic {
            let digits: &[i64] = if span < 2.5 { &[1, 2, 5] } else { &[1] };
            let powers =
                (self.low.floor() as i32..=self.high as i32).step_by((span / 7.0).ceil() as usize);
            powers.flat_map(|power| digits.iter().map(move |&digit| (digit, power))).collect()
        } else {
            let least = (span / 7.0).max(if self.scale == Scale::Count { 1.0 } else { 1e-300 });
            let power = least.log10().floor().min(308.0) as i32;
            let unit = 10f64.powi(power);
            let step =
                [1, 2, 5].into_iter().find(|&step| step as f64 * unit >= least).unwrap_or(10);
            let first = (self.low / (step as f64 * unit)).ceil() as i64;
            (0..8).map(|i| (first.saturating_add(i).saturating_mul(step), power)).collect()
        };
        let values = ticks
            .iter()
            .filter_map(|(digits, power)| format!("{digits}e{power}").parse::<f64>().ok());
        let values: Vec<f64> =
            values.filter(|&value| (0.0..=1.0).contains(&self.share(value))).collect();
        let plain = values.iter().all(|value| *value == 0.0 || (1e-4..1e7).contains(&value.abs()));
        let text = |value: f64| {
            if plain || value == 0.0 { format!("{value}") } else { format!("{value:e}") }
        };
        values.iter().map(|&value| (self.share(value), text(value).replace('-', "−"))).collect()
    }

    /// Draws the axis as an upright bar that has `colour(share)` at each height.
    pub fn draw_bar(
        &self,
        picture: &mut Picture,
        [left, top]: [usize; 2],
        height: usize,
        label: &str,
        colour: impl Fn(f32) -> Rgb,
    ) {
        picture.paint([left, top], [BAR_WIDTH, height], |_, row| {
            colour(1.0 - row as f32 / (height - 1) as f32)
        });
        let (right, top, height) = ((left + BAR_WIDTH) as f32, top as f32, height as f32);
        for (share, text) in self.ticks() {
            let y = (top + (1.0 - share) * (height - 1.0)).round() + 0.5;
            picture.line(&[[right, y], [right + 4.0, y]], 1.0, INK);
            picture.text(&text, [right + 9.0, y], LABEL, Align::Left, 85.0);
        }
        picture.text(
            label,
            [left as f32 - 16.0, top + height / 2.0],
            LABEL,
            Align::Upwards,
            height + 80.0,
        );
    }
}

impl Scale {
    fn warp(self, value: f64) -> f64 {
        if self == Self::Logarithmic { value.log10() } else { value }
    }
}

//! Turns the numbers or times that a file gives its frames into evenly spaced frames.
//!
//! What the stamps skip are missing frames. A jump that is longer than the whole file, or one that
//! goes back, is a cut: the frames on either side become neighbours, and nothing is put between.

use super::description::valid_rate;
use crate::linalg::statistics::{mean, quantile};

/// Where each of a file's stamps falls.
#[derive(Debug, Clone, Default)]
pub(super) struct Timeline {
    /// The frame of each stamp. They rise.
    pub frames: Vec<usize>,
    /// The first frame after each cut.
    pub cuts: Vec<usize>,
    /// The usual step of the stamps, or 0 if they never rise.
    pub step: f64,
}

impl Timeline {
    /// A frame for each of `count` stamps, and no more.
    pub fn plain(count: usize) -> Self {
        Self { frames: (0..count).collect(), cuts: Vec::new(), step: 1.0 }
    }

    /// The timeline of finite `stamps`, in a file of `rows` rows.
    pub fn new(stamps: &[f64], rows: usize) -> Self {
        let steps = Vec::from_iter(stamps.array_windows().map(|[from, to]| to - from));
        let (shortest, longest) =
            steps.iter().fold((f64::MAX, 0f64), |(a, b), &it| (a.min(it), b.max(it)));
        if longest < 1.4 * shortest {
            return Self { step: mean(steps).unwrap_or(0.0), ..Self::plain(stamps.len()) };
        }
        let usual = usual_step(&steps);
        let (step, plain) = rounded(&steps, usual).unwrap_or((usual, 0.0));
        let mut timeline = Self { step, ..Self::plain(1) };
        for (index, &own) in steps.iter().enumerate() {
            // A late stamp is followed by an early one, and has skipped nothing.
            let next = steps.get(index + 1).copied().filter(|&next| next > 0.0).unwrap_or(step);
            let skipped = ((own / step).min((own + next) / step - 1.0).round() - 1.0).max(0.0)
                * f64::from(own > plain);
            let is_cut = own < 0.0 || skipped > rows as f64;
            let frame = timeline.len() + if is_cut { 0 } else { skipped as usize };
            timeline.frames.push(frame);
            timeline.cuts.extend(is_cut.then_some(frame));
        }
        timeline
    }

    /// Makes a cut before each of the stamps at `places`, which rise.
    pub fn cut_before(&mut self, places: &[usize]) {
        let old = std::mem::replace(self, Self { step: self.step, ..Self::plain(1) });
        for (place, [from, to]) in (1..).zip(old.frames.array_windows()) {
            let is_cut = places.binary_search(&place).is_ok() || old.cuts.binary_search(to).is_ok();
            let frame = self.len() + if is_cut { 0 } else { to - from - 1 };
            self.frames.push(frame);
            self.cuts.extend(is_cut.then_some(frame));
        }
    }

    pub fn len(&self) -> usize {
        self.frames.last().map_or(0, |last| last + 1)
    }

    /// Whether the stamps neither skip nor jump.
    pub fn is_plain(&self) -> bool {
        self.len() == self.frames.len() && self.cuts.is_empty()
    }

    /// Whether the skips of these `stamps` stand out from their jitter and their rounding.
    pub fn is_evident(&self, stamps: &[f64]) -> bool {
        let steps = || stamps.array_windows().map(|[from, to]| (to - from) / self.step);
        let jitter = quantile(steps().map(|it| (it - it.round().max(1.0)).abs()), 0.9);
        jitter.is_some_and(|jitter| jitter < 0.25)
            && (!is_last_digit(self.step) || steps().filter(|&it| it > 1.5).all(|it| it > 2.5))
    }

    /// `values`, one for each stamp, with straight lines through the skipped frames.
    pub fn spread(&self, values: &[f64]) -> Vec<f64> {
        let spans = self.frames.array_windows().zip(values.array_windows());
        let lines = spans.flat_map(|(&[start, end], &[from, to])| {
            let step = (to - from) / (end - start) as f64;
            [from].into_iter().chain((1..end - start).map(move |it| from + it as f64 * step))
        });
        lines.chain(values.last().copied()).collect()
    }

    /// The frames in a second, by the `seconds` of the stamps, in no more digits than those support.
    pub fn rate(&self, seconds: &[f64]) -> Option<Rate> {
        let spans = self.frames.array_windows().zip(seconds.array_windows());
        let spans = spans.filter(|([_, end], _)| self.cuts.binary_search(end).is_err());
        let (mut frames, mut total, mut shortest, mut longest) = (0.0, 0.0, f64::MAX, 0f64);
        for ([start, end], [from, to]) in spans {
            let (count, time) = ((end - start) as f64, to - from);
            (frames, total) = (frames + count, total + time);
            (shortest, longest) = (shortest.min(time / count), longest.max(time / count));
        }
        let rate = valid_rate(frames / total)?;
        let doubt = ((longest - shortest) / total).max(1e-6) * rate;
        let rounded = (0..6).filter_map(|digits| format!("{rate:.digits$e}").parse::<f64>().ok());
        let fits = |it: &f64| (it - rate).abs() <= doubt.min(0.03 * rate);
        Some(Rate { value: rounded.clone().find(fits).or(rounded.clone().next_back())?, doubt })
    }

    /// What a user should know, if anything. `stamps` names them.
    pub fn notes(&self, stamps: &str) -> impl Iterator<Item = String> + use<> {
        let skipped = self.len() - self.frames.len();
        let skips = (skipped > 0)
            .then(|| format!("the {stamps} skip {skipped} of the frames, which are missing"));
        let cuts = self.cuts.first().map(|first| {
            format!(
                "the {stamps} jump at frame {first}{}; nothing is filled in across a jump",
                match self.cuts.len() - 1 {
                    0 => String::new(),
                    more => format!(" and at {more} more"),
                }
            )
        });
        skips.into_iter().chain(cuts)
    }
}

/// A rate that was measured, and how far off the rounding of the times could put it.
pub(super) struct Rate {
    pub value: f64,
    pub doubt: f64,
}

/// The shortest step that is common. Most may be longer, in a file that lacks most of its frames.
fn usual_step(steps: &[f64]) -> f64 {
    let rising = || steps.iter().copied().filter(|&step| step > 0.0);
    // Jitter and rounding spread it, so look for the middle of those around it.
    (0..4).fold(quantile(rising(), 0.1).unwrap_or(0.0), |usual, _| {
        mean(rising().filter(|step| (0.5 * usual..1.51 * usual).contains(step))).unwrap_or(usual)
    })
}

/// Whether a step is one unit of some decimal place.
fn is_last_digit(step: f64) -> bool {
    step < 0.5 && (step.log10() - step.log10().round()).abs() < 1e-3
}

/// If even times were cut to so few decimals that their steps vary, as 60 Hz does in hundredths: the
/// true step, and a bound on the steps that skip nothing. Lost frames would not come so regularly.
fn rounded(steps: &[f64], digit: f64) -> Option<(f64, f64)> {
    let odd = |units: f64| {
        Vec::from_iter((0..steps.len()).filter(|&it| (steps[it] / digit - units).abs() < 0.1))
    };
    let (units, odd) =
        [0.0, 2.0].map(|units| (units, odd(units))).into_iter().max_by_key(|(_, it)| it.len())?;
    let spacings = || odd.array_windows().map(|[from, to]| (to - from) as f64);
    let usual = quantile(spacings(), 0.5).filter(|&it| {
        is_last_digit(digit)
            && odd.len() > 2
            && it * (odd.len() + 2) as f64 > steps.len() as f64 / 2.0
    })?;
    let is_regular =
        5 * spacings().filter(|it| (it - usual).abs() <= 1.0).count() >= 4 * (odd.len() - 1);
    let bound = (units.max(1.0) + 0.5) * digit;
    mean(steps.iter().copied().filter(|it| (0.0..bound).contains(it)))
        .filter(|_| is_regular)
        .map(|step| (step, bound))
}

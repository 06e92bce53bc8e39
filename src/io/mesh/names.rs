//! What the names of a folder's files say: their order, and the frames that are missing.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::io::timeline::Timeline;
use crate::io::{Format, Result, cold_sort};

/// The PLY and OBJ files of a folder that are not hidden, in natural order.
pub(in crate::io) fn frames_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut keyed = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let (path, hidden) = (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b"."));
        if !hidden && Format::of(&path).is_some_and(Format::is_mesh) && !path.is_dir() {
            keyed.push((natural_key(&path), path));
        }
    }
    cold_sort::by(&mut keyed, Ord::cmp);
    let files = Vec::from_iter(keyed.into_iter().map(|(_, file)| file));
    let Some((_, numbers)) = numbers(&files) else { return Ok(files) };
    let mut numbered = Vec::from_iter(numbers.into_iter().zip(files));
    cold_sort::by(&mut numbered, |a, b| a.0.total_cmp(&b.0));
    Ok(numbered.into_iter().map(|(_, file)| file).collect())
}

/// Sorts runs of digits by value, whatever their padding, and letters whatever their case.
fn natural_key(path: &Path) -> Vec<(usize, Vec<u8>)> {
    let name = path.file_stem().unwrap_or_default().as_encoded_bytes();
    let key = |run: &[u8]| match run[0].is_ascii_digit() {
        true => {
            let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
            (digits.len(), digits.to_vec())
        }
        false => (usize::MAX, run.to_ascii_lowercase()),
    };
    name.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).map(key).collect()
}

/// The bytes before and after the one number in which the names differ, and each file's number.
fn numbers(files: &[PathBuf]) -> Option<([usize; 2], Vec<f64>)> {
    let stems: Vec<&str> =
        files.iter().map(|it| it.file_stem()?.to_str()).collect::<Option<_>>()?;
    let first = stems.first()?.as_bytes();
    let shared = |from_end: bool| {
        let byte = |name: &[u8], at: usize| {
            name.get(if from_end { name.len().checked_sub(at + 1)? } else { at }).copied()
        };
        (0..first.len())
            .take_while(|&at| stems.iter().all(|it| byte(it.as_bytes(), at) == byte(first, at)))
            .count()
    };
    let digits = |bytes: &[u8]| bytes.iter().rev().take_while(|it| it.is_ascii_digit()).count();
    let before = shared(false) - digits(&first[..shared(false)]);
    let after = &first[first.len() - shared(true)..];
    let after = after.len() - after.iter().take_while(|it| it.is_ascii_digit()).count();
    let read = |before: usize| {
        let number = |stem: &&str| {
            let text = stem.get(before..stem.len().checked_sub(after)?)?;
            text.bytes()
                .all(|it| it.is_ascii_digit() || it == b'.')
                .then(|| text.parse::<f64>().ok())?
        };
        let numbers: Vec<f64> = stems.iter().map(number).collect::<Option<_>>()?;
        let mut sorted = numbers.clone();
        sorted.sort_by(f64::total_cmp);
        let is_exact = sorted.last().is_some_and(|&it| it < 1e20);
        (is_exact && sorted.is_sorted_by(|a, b| a < b)).then_some(([before, after], numbers))
    };
    // In t_0.25 the digits before the point belong to the number. In take1.9 and take1.10 they
    // do not. The reading that skips less is right.
    let whole = first[..before].strip_suffix(b".").map(digits).filter(|&count| count > 0);
    let readings =
        whole.map(|count| before - 1 - count).into_iter().chain([before]).filter_map(read);
    readings.min_by_key(|(_, numbers)| {
        let mut sorted = numbers.clone();
        sorted.sort_by(f64::total_cmp);
        let timeline = Timeline::new(&sorted, sorted.len());
        timeline.len() + timeline.cuts.len() * sorted.len()
    })
}

/// The frame of each file.
#[derive(Debug)]
pub(super) struct Numbering {
    pub timeline: Timeline,
    numbers: Vec<f64>,
    /// The bytes of a name's stem before and after its number.
    margins: [usize; 2],
    /// The least width of a number, and its most decimals.
    style: [usize; 2],
}

impl Numbering {
    pub fn of(files: &[PathBuf]) -> Self {
        let (margins, numbers) = numbers(files).unwrap_or_default();
        let texts =
            || files.iter().filter_map(|file| file.file_name()?.to_str()?.get(span(file, margins)));
        let whole = texts().map(|it| it.find('.').unwrap_or(it.len())).min().unwrap_or(0);
        let decimals =
            texts().filter_map(|it| Some(it.split_once('.')?.1.len())).max().unwrap_or(0);
        // In a time of day, 1200 follows 1159.
        let is_time = |it: &f64| it.fract() == 0.0 && it % 100.0 < 60.0;
        let has_minutes = numbers.iter().all(is_time)
            && numbers.array_windows().any(|[from, to]| from % 100.0 == 59.0 && to % 100.0 == 0.0);
        let timeline = if numbers.is_empty() || has_minutes {
            Timeline::plain(files.len())
        } else {
            Timeline::new(&numbers, files.len())
        };
        Self {
            timeline,
            numbers,
            margins,
            style: [whole + decimals + usize::from(decimals > 0), decimals],
        }
    }

    /// A name for the skipped `frame`, after that of another `file`.
    pub fn name(&self, frame: usize, file: &Path) -> PathBuf {
        let (frames, [width, decimals]) = (&self.timeline.frames, self.style);
        let next = frames.partition_point(|&it| it < frame);
        let share = (frame - frames[next - 1]) as f64 / (frames[next] - frames[next - 1]) as f64;
        let number = self.numbers[next - 1] + share * (self.numbers[next] - self.numbers[next - 1]);
        let mut name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        name.replace_range(span(file, self.margins), &format!("{number:0width$.decimals$}"));
        name.into()
    }
}

fn span(file: &Path, [before, after]: [usize; 2]) -> Range<usize> {
    before..file.file_stem().unwrap_or_default().len() - after
}

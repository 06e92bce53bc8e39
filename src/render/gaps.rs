//! The chart of what is missing, by point and frame.

use std::ops::Range;

use rayon::prelude::*;

use super::axis::{Axis, BAR_ROOM, Scale};
use super::colour::{INK, PAPER, mix};
use super::picture::{Align, LABEL, Picture, TITLE, text_width};
use crate::error::check_size;
use crate::{Observations, Result, Scalar, Shape};

const WIDTH: usize = 1000;
const TOP: usize = 60;
/// Up to this many points have a labelled row each.
const MAX_NAMED: usize = 256;
const NAME_SIZE: f32 = 15.0;
const NAME_ROOM: f32 = 220.0;

/// Draws where points are missing, with frames across and points down. Up to 256 points are
/// named by `labels`, or numbered if that is empty. Where a pixel covers several frames or points,
/// its colour gives the share that is missing, and even a single missing point shows.
///
/// # Errors
/// If `labels` is neither empty nor one for each point.
pub fn gap_chart<T: Scalar>(observed: &Observations<T>, labels: &[String]) -> Result<Picture> {
    if !labels.is_empty() {
        check_size("number of labels", observed.shape().points, labels.len())?;
    }
    Ok(draw(observed.seen(), observed.shape(), 1.0 - observed.known_share(), labels))
}

fn draw(
    seen: &[bool],
    Shape { frames, points, .. }: Shape,
    missing: f64,
    labels: &[String],
) -> Picture {
    let named = points <= MAX_NAMED;
    let row_height = 240usize.div_ceil(points).max(16);
    let height = if named { points * row_height } else { 640 };
    let names: Vec<(f32, String)> = if named {
        let name = |point: usize| labels.get(point).cloned().unwrap_or_else(|| point.to_string());
        (0..points).map(|point| ((point as f32 + 0.5) / points as f32, name(point))).collect()
    } else {
        counting(points).ticks()
    };
    let widest =
        names.iter().map(|(_, name)| text_width(name, NAME_SIZE, NAME_ROOM)).fold(0.0, f32::max);
    let left = widest as usize + 56;
    let mut picture = Picture::blank(left + WIDTH + BAR_ROOM, TOP + height + 72);

    let (columns, rows) = (frames.min(WIDTH), points.min(height));
    let shares = missing_shares(seen, points, columns, rows);
    let palette: [_; 256] = std::array::from_fn(|step| match step {
        0 => [232, 237, 243],
        _ => colorous::ORANGE_RED.eval_continuous(0.3 + 0.6 * step as f64 / 255.0).as_array(),
    });
    let colour = |share: f32| palette[(255.0 * share).ceil() as usize];
    picture.paint([left, TOP], [WIDTH, height], |x, y| {
        let cell = colour(shares[x * columns / WIDTH][y * rows / height]);
        if named && y % row_height == 0 { mix(cell, PAPER, 0.9) } else { cell }
    });
    let (percent, corner) = (Axis::new(0.0, 100.0, Scale::Linear), [left + WIDTH + 50, TOP]);
    percent.draw_bar(&mut picture, corner, height.min(320), "missing (%)", colour);

    let [left, top, width, height] = [left, TOP, WIDTH, height].map(|pixels| pixels as f32);
    let (centre, bottom) = (left + width / 2.0, top + height);
    let share = if missing > 0.0 && missing < 0.001 {
        "under 0.1".into()
    } else {
        format!("{:.1}", 100.0 * missing)
    };
    let title = format!("{frames} frames × {points} points, {share}% missing");
    picture.text(&title, [centre, 30.0], TITLE, Align::Centre, width);
    for (share, name) in names {
        picture.text(&name, [left - 8.0, top + share * height], NAME_SIZE, Align::Right, NAME_ROOM);
    }
    for (share, number) in counting(frames).ticks() {
        let x = (left + share * width).floor() + 0.5;
        picture.line(&[[x, bottom], [x, bottom + 5.0]], 1.0, INK);
        picture.text(&number, [x, bottom + 20.0], LABEL, Align::Centre, width);
    }
    picture.text("frame", [centre, bottom + 50.0], LABEL, Align::Centre, width);
    picture.text("point", [20.0, top + height / 2.0], LABEL, Align::Upwards, height);
    picture
}

/// An axis of `count` cells, numbered at their middles.
fn counting(count: usize) -> Axis {
    Axis::new(-0.5, count as f64 - 0.5, Scale::Count)
}

/// For each of `columns` runs of frames and `rows` runs of points, the share that is missing.
fn missing_shares(seen: &[bool], points: usize, columns: usize, rows: usize) -> Vec<Vec<f32>> {
    let run = |index: usize, runs: usize, total: usize| -> Range<usize> {
        index * total / runs..(index + 1) * total / runs
    };
    let shares = (0..columns).into_par_iter().map(|column| {
        let frames = run(column, columns, seen.len() / points);
        let mut missing = vec![0u32; points];
        for frame in seen[frames.start * points..frames.end * points].chunks_exact(points) {
            missing.iter_mut().zip(frame).for_each(|(count, &seen)| *count += u32::from(!seen));
        }
        let share = |counts: &[u32]| {
            counts.iter().map(|&count| u64::from(count)).sum::<u64>() as f32
                / (counts.len() * frames.len()) as f32
        };
        (0..rows).map(|row| share(&missing[run(row, rows, points)])).collect()
    });
    shares.collect()
}

//! The runs of one track that are more likely wrong than right, by the Viterbi algorithm.

use super::links::Links;
use super::moves::Move;
use super::odds::ln;
use super::steps::Steps;
use super::tuning::*;
use crate::Scalar;
use crate::tracks::Tracks;

/// A run that has begun at observation `first`, with its profit less the gains before it.
#[derive(Clone, Copy)]
struct RunStart {
    first: usize,
    score: f64,
    /// Whether it begins with a jump or a held value.
    is_abrupt: bool,
}

/// `held` tells for each observation whether it is a value that the sensor merely repeated.
pub(super) fn find<T: Scalar>(
    tracks: &Tracks<T>,
    steps: &Steps,
    links: &Links,
    held: &[bool],
) -> Vec<Move> {
    let (column, count) = (steps.column, steps.frames.len());
    let frame = |k: usize| steps.frames[k] as usize;
    let odds = |k: usize| match steps.odds.get(k).map_or(0.0, |&odds| f64::from(odds)) {
        _ if k == 0 || k == count || held[k] => 0.0,
        odds if odds < 0.0 && links.share_step(tracks, column, [frame(k - 1), frame(k)]) => 0.0,
        odds if odds > SMOOTH => 2.0 * odds,
        odds => odds + links.steadiness(tracks, steps, k),
    };
    let gain = |k: usize| {
        let fit = links.fit(tracks, column, frame(k), |column| column).unwrap_or(0.0);
        let prior = PRIOR + CONFIDENCE * ln(tracks.weights(column)[frame(k)].value());
        if held[k] {
            HELD * (1.0 - steps.scales.density) - fit.min(0.0)
        } else {
            -(fit + prior).min(FRAME_CAP[0]) - SURFACE_SUPPORT * steps.scales.density * fit.max(0.0)
        }
    };
    let bridge = |first: usize, end: usize| match first > 0 && end < count {
        true => steps
            .continuity(tracks.shape.dims, steps.start(tracks, first - 1), steps.end(tracks, end))
            .min(BRIDGE),
        false => 0.0,
    };

    // The best profit with each observation kept, and the start of the run that then ends before it.
    let mut kept: Vec<(f64, Option<usize>)> = Vec::with_capacity(count + 1);
    let (mut best, mut recent, mut gains) = (None::<RunStart>, Vec::<RunStart>::new(), 0.0);
    for k in 0..=count {
        let (odds, is_at_gap) = (odds(k), steps.is_at_gap(k));
        let is_jump = odds < JUMP && frame(k) - frame(k - 1) <= OCCLUSION;
        // Dropping either side of a jump explains it.
        let (jump, so_far) = ((-odds).max(0.0), kept.last().map_or(0.0, |last| last.0));
        let cost = |is_edge| {
            DROP[usize::from(is_at_gap) + usize::from(is_edge)]
                + CUT[usize::from(is_at_gap)] * odds.max(0.0)
        };
        let [to_close, to_open] = steps.meets_stretch(k).map(cost);
        let mut choice = (so_far, None);
        for &RunStart { first, score, is_abrupt } in best.iter().chain(&recent) {
            // Without a jump at either end only the distances speak. A rare pose strains them too, and
            // one that is never given up, or comes and goes in plain sight, is no fault.
            let is_inside = !is_at_gap && !steps.is_at_gap(first);
            let price = RARE_POSE[usize::from(first == 0 || k == count || is_inside)]
                * f64::from(!is_abrupt && !is_jump);
            let penalty = price * (k - first).saturating_sub(OCCLUSION) as f64;
            let profit = score + gains + jump - to_close - penalty;
            if profit + BRIDGE > choice.0 && 2 * (k - first) < count {
                let profit = profit + bridge(first, k);
                choice = if profit > choice.0 { (profit, Some(first)) } else { choice };
            }
        }
        kept.push(choice);
        let start = RunStart {
            first: k,
            score: so_far - to_open - gains,
            is_abrupt: is_jump || held.get(k) == Some(&true),
        };
        if best.is_none_or(|best| start.score > best.score || 2 * (k - best.first) >= count) {
            best = Some(start);
        }
        if is_at_gap || odds < 0.0 {
            recent.drain(..(recent.len() + 1).saturating_sub(RUN_STARTS));
            recent.push(start);
        }
        gains += if k < count { jump + gain(k) } else { 0.0 };
    }

    let (mut moves, mut end) = (Vec::new(), count);
    while end > 0 {
        let Some(first) = kept[end].1 else {
            end -= 1;
            continue;
        };
        let profit = kept[end].0 - first.checked_sub(1).map_or(0.0, |last| kept[last].0);
        let frames = frame(first)..frame(end - 1) + 1;
        moves.push(Move { pairs: vec![[column; 2]], frames, profit });
        end = first.saturating_sub(1);
    }
    moves
}

//! Screening: finds the observations that should not be learned from.
//!
//! A likelihood ratio weighs each sample by the continuity of its track (`steps`) and by its distances
//! from stiff neighbours (`links`). Runs are dropped (`drops`) or exchanged between tracks (`swaps`)
//! while that makes the whole more likely.

pub(super) mod disputed;
mod drops;
mod evidence;
mod held;
mod links;
mod moves;
mod odds;
mod steps;
mod swaps;
mod tuning;
pub(super) mod wild;

use std::collections::HashSet;
use std::ops::Range;

use rayon::prelude::*;

use self::evidence::{Cache, Evidence};
use self::held::Repeats;
pub(super) use self::moves::Finding;
use self::moves::{Edits, Move};
use self::steps::Scales;
use self::swaps::Swaps;
use self::tuning::{BATCH, PRECEDENTS, ROUNDS, SURFACE_PROFIT};
use crate::Scalar;
use crate::linalg::statistics::sort_by_number;
use crate::solvers::monitor::Monitor;
use crate::tracks::Tracks;

/// Takes the wrong observations out of `tracks`, and gives exchanged ones back to their owners.
/// The first frames, so many of which are `trusted`, are left alone.
pub(super) fn screen<T: Scalar>(
    tracks: &mut Tracks<T>,
    trusted: usize,
    monitor: &Monitor<'_, T>,
) -> Vec<Finding> {
    let cache = Cache::new(tracks.shape.points, Scales::of(tracks, trusted));
    let order = most_suspect_first(tracks, cache.scales);
    let mut screen =
        Screen { cache, repeats: Repeats::of(tracks), edits: Edits::default(), made: 0 };
    let (mut examined, mut stale) = (0, Vec::new());
    while examined < order.len() {
        let (end, before) = (order.len().min(4 * examined + BATCH), screen.made);
        stale.extend_from_slice(&order[std::mem::replace(&mut examined, end)..end]);
        for _ in (0..ROUNDS).take_while(|_| !monitor.is_interrupted()) {
            let (moves, made) = (screen.propose(tracks, &stale), screen.made);
            stale = screen.commit(tracks, moves);
            if screen.made == made {
                break;
            }
        }
        if screen.made == before {
            break;
        }
    }
    if screen.made > 0 {
        tracks.draw_lines();
    }
    screen.edits.findings(tracks)
}

/// All columns. A large cloud has no time to find every point's witnesses, so time alone must say
/// where to look.
fn most_suspect_first<T: Scalar>(tracks: &Tracks<T>, scales: Scales) -> Vec<usize> {
    let mut order = Vec::from_iter(0..tracks.shape.points);
    if order.len() > BATCH {
        let suspicions: Vec<f64> =
            order.par_iter().map(|&column| steps::suspicion(tracks, column, scales)).collect();
        sort_by_number(&mut order, |&column| -suspicions[column]);
    }
    order
}

struct Screen {
    cache: Cache,
    repeats: Repeats,
    edits: Edits,
    /// The moves so far.
    made: usize,
}

impl Screen {
    /// The profitable moves of `columns`.
    fn propose<T: Scalar>(&self, tracks: &Tracks<T>, columns: &[usize]) -> Vec<Move> {
        let evidence = &Evidence::new(tracks, &self.cache);
        let drops_of = |&column: &usize| {
            let steps = evidence.steps(column);
            drops::find(tracks, steps, evidence.links(column), &self.repeats.held(tracks, steps))
        };
        let mut moves: Vec<Move> = columns.par_iter().flat_map_iter(drops_of).collect();
        let swaps = Swaps { evidence };
        moves.par_extend(
            swaps.seeds(columns, &moves).into_par_iter().filter_map(|seed| swaps.grow(seed)),
        );
        moves
    }

    /// Makes the best moves. Those of the same frames and of neighbouring points wait, since one fault
    /// casts doubt on its witnesses too. Returns the columns that are worth another look.
    fn commit<T: Scalar>(&mut self, tracks: &mut Tracks<T>, mut moves: Vec<Move>) -> Vec<usize> {
        sort_by_number(&mut moves, |it| -it.profit);
        // Each fault that has been found makes the next one likelier.
        let least = SURFACE_PROFIT * self.cache.scales.density
            - (self.made as f64 / PRECEDENTS).max(1.0).ln();
        let mut busy = HashSet::new();
        for next in moves.iter().take_while(|it| it.profit > least) {
            let around = next.frames.start.saturating_sub(1)..next.frames.end + 1;
            let is_busy = |column, mut frames: Range<usize>| {
                frames.any(|frame| busy.contains(&(column, frame)))
            };
            let must_wait = next.columns().any(|column| {
                is_busy(column, around.clone())
                    || self.cache.witnesses(column).any(|other| is_busy(other, next.frames.clone()))
            });
            if !must_wait && next.leaves_observations(tracks) {
                self.edits.apply(next, tracks);
                self.made += 1;
                for column in next.columns() {
                    self.cache.forget_steps(column);
                    busy.extend(next.frames.clone().map(|frame| (column, frame)));
                }
            }
        }
        let mut stale = Vec::from_iter(moves.iter().flat_map(Move::columns));
        stale.sort_unstable();
        stale.dedup();
        stale
    }
}

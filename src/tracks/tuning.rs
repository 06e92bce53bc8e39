//! The constants of the hold-out and of the summary of the gaps.

/// The share of the observations that is hidden. More would change the problem that is being tested.
pub const HELD_OUT_SHARE: f64 = 0.07;
/// Gaps drawn, at most: enough for quantiles within a percent or two.
pub const DRAWS: usize = 3000;
/// So many draws with so many entries are ample. Each further one makes a trial less like its final solve.
pub const AMPLE: [usize; 2] = [150, 10_000];
/// Draws of each kind of gap, even at twice the share. A rare kind can hold most of the error.
pub const FEWEST_DRAWS: usize = 3;
/// Entries that are hidden for each kind of short gap, even past the share.
pub const CHEAP_ENTRIES: usize = 200;
/// Hidden entries that are worth having, however little is really missing.
pub const ENOUGH_ENTRIES: usize = 300;
/// The share of its observations that a point gives to copies of its own long gaps. With fewer left
/// it would be a harder problem, so further copies go to points with as many observations or more.
pub const OWN_SHARE: f64 = 0.3;
/// The share of that point's observations that they keep.
pub const HOST_KEEPS: f64 = 0.25;
/// A frame keeps this share of what the frames of the real gap show. Copies that pile up on each
/// other and on real gaps would test a blackout that never happened.
pub const DARKEST: f64 = 0.75;
/// Times tried for a copy of a gap, so that it lands where there is something to hide.
pub const PLACEMENTS: usize = 6;

/// Neighbours asked whether they vanished too: the first ring of a surface.
pub const NEIGHBOURS: usize = 8;
/// Entries in the key frames that are searched for neighbours, which bounds the cost of the trees.
pub const SEARCHED_ENTRIES: usize = 1 << 17;
/// The share of the points in one hidden region, so that the budget lasts for several.
pub const LARGEST_REGION: f64 = 0.04;
/// Among so few points, a gap of this many frames is not shared by chance, however far apart they are.
pub const FEW_POINTS: usize = 256;
pub const TELLING_GAP: usize = 10;
/// Dark neighbourhoods count as occlusion beyond this multiple of their chance rate, because points
/// that were lost together look alike and so become neighbours.
pub const CHANCE_ALLOWANCE: f64 = 1.5;

/// Conjugate-gradient steps for each edge of depth, in extending trajectories over a graph.
pub const EXTENSION_STEPS: usize = 25;

//! The constants of screening. Evidence and costs are in nats. Those that no argument fixes were
//! chosen on the three marker recordings that MarkerGp's were, with simulated faults, and on keypoints
//! of animals and people.

// The odds.

/// The size of a typical fault, and the least error of anything, as shares of the cloud's radius.
pub const FAULT: f64 = 0.1;
pub const TINY: f64 = 3e-4;
/// The degrees of freedom of an ordinary error. A fault has 1.
pub const TAIL: f64 = 4.0;
/// The most that one step can prove, either way.
pub const MAX_ODDS: f64 = 20.0;

// Steps.

/// The steps on either side of one that say how rough the track is there.
pub const ROUGHNESS_REACH: usize = 7;
/// The square of an ordinary error, over the geometric means of those around it and of all.
pub const ROUGHNESS_FACTOR: f64 = 2.0;
/// Within a gap of `TURNING` frames or more, a point's velocity may change by this share of its speed.
pub const SWERVE: f64 = 0.4;
pub const TURNING: f64 = 6.0;
/// Between two steps that are both more than twice as fast as is brisk for the track, a velocity may be
/// off by this share of the excess.
pub const FLICK: f64 = 0.25;
/// A step with lower odds is a jump.
pub const JUMP: f64 = -2.0;
/// One with higher odds is so smooth that the witnesses need not be asked.
pub const SMOOTH: f64 = 6.0;
/// Exact repeats that begin in a greater share of the steps are only rounding.
pub const RARE_REPEATS: f64 = 0.005;
/// A point whose last squared step is below this share of a brisk one has come to rest of itself.
pub const RESTING: f64 = 1e-3;
/// The evidence against each sample of a held value.
pub const HELD: f64 = 2.0;

// Links.

/// The nearest points that are considered at each of a few times, and the stiffest that count.
pub const NEARBY: usize = 16;
pub const WITNESSES: usize = 5;
/// The frames at which a distance is sampled, and the fewest that are trusted among markers and on a surface.
pub const SAMPLES: usize = 256;
pub const FEWEST_SAMPLES: [usize; 2] = [5, 2];
/// The shares of a link's length that are added to its spread, and to its rank among the others.
pub const GIVE: [f64; 2] = [0.003, 0.02];
/// The greatest spread of a link, in typical faults.
pub const LOOSEST: f64 = 0.8;
/// A distance changes gradually if by no more than this many times as much as in both steps beside.
pub const GRADUAL: f64 = 2.0;
/// Links are not independent witnesses. This is what one counts for, and the most that it can say
/// against a sample.
pub const LINK_WEIGHT: f64 = 0.4;
pub const LINK_FLOOR: f64 = -5.0;
/// Nor are frames. This is the most that one can say for keeping a sample, and for giving it a label.
pub const FRAME_CAP: [f64; 2] = [1.5, 3.0];

// Moves.

/// The prior in favour of each observation, and what it gains with the logarithm of its weight.
pub const PRIOR: f64 = 1.0;
pub const CONFIDENCE: f64 = 0.7;
/// The cost of each end of a dropped run: within a track, at a gap, and where an unbroken stretch meets
/// an occlusion. A marker is often misplaced as it vanishes, and a fill leans on those samples most.
pub const DROP: [f64; 3] = [2.0, 0.5, -1.0];
/// The frames of such a stretch and of such an occlusion, at least.
pub const OCCLUSION: usize = 5;
/// The cost of each further frame of a run that neither begins nor ends with a jump: beside a
/// gap, and elsewhere.
pub const RARE_POSE: [f64; 2] = [3.0, 10.0];
/// The cost of each end of an exchange, and of each frame in it.
pub const SWAP: [f64; 2] = [8.0, 0.05];
/// Cutting a smooth step costs this many times its odds, since a long run adds up the same evidence
/// again and again. The second is for a step across a gap.
pub const CUT: [f64; 2] = [3.0, 0.5];
/// The most that it counts for if a track resumes where it left off.
pub const BRIDGE: f64 = 5.0;
/// The starts of a run that are remembered beside the best one.
pub const RUN_STARTS: usize = 4;
/// The most partners that are tried for an exchange, and the most that they are chosen among.
pub const PARTNERS: [usize; 2] = [3, 256];
/// The most rounds of moves.
pub const ROUNDS: usize = 20;
/// Tracks that are examined first. The rest are spared once a batch is sound.
pub const BATCH: usize = 256;

// Surfaces. They stretch and fold, and a fill of one is so exact that a false alarm costs dearly.

/// The numbers of points between which markers give way to a surface.
pub const SURFACE: [f64; 2] = [64.0, 400.0];
/// The share of its length by which a link may stretch.
pub const STRETCH: f64 = 0.3;
/// What it counts for, beyond the cap, that a sample lies among its neighbours.
pub const SURFACE_SUPPORT: f64 = 3.0;
/// The least profit of a move, which falls with the logarithm of the moves so far once there are so many.
pub const SURFACE_PROFIT: f64 = 9.0;
pub const PRECEDENTS: f64 = 4.0;

// Wild numbers.

/// A sample is far out beyond this many times the median distance from the middle of the scene.
pub const FAR: f64 = 300.0;
/// The longest run of such samples that is wild even though it moves.
pub const WILD_RUN: usize = 5;
/// A point that is seen only far out is wild if no more than this share of all observations are.
pub const RARELY_FAR: f64 = 1e-3;

// Disputes.

/// A run of suspects is disputed if, within so many observations of it, there are so many runs with
/// this share of the observations.
pub const DISPUTED_REACH: usize = 100;
pub const DISPUTED_RUNS: usize = 3;
pub const DISPUTED_SHARE: f64 = 0.15;

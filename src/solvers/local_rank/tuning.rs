//! LocalRank's constants. Arrays of three are for quick, normal and thorough effort.
//!
//! Those that no argument fixes were chosen on Samba, Horse Collapse, Horse Gallop and Cow.

// The first guess.

/// Basis vectors of the probabilistic PCA, with the constant one. 24 fill three vector registers.
pub const PPCA_RANK: [usize; 3] = [14, 24, 24];
/// Points that the basis is learned from, and iterations of expectation–maximisation.
pub const PPCA_SAMPLE: [usize; 3] = [400, 1500, 3000];
pub const PPCA_ITERATIONS: [usize; 3] = [8, 15, 25];
/// The weight, as a share of the sample, that holds a frame's basis where it was. It decides only
/// in frames where almost nothing is observed.
pub const INERTIA: f64 = 1e-3;
/// Observations up to which a point's own first guess is worse than the mean motion of its
/// `CARRIERS` nearest better-known points, and the passes that replace it.
pub const SHORT_TRACK: usize = 8;
pub const CARRIERS: usize = 4;
pub const CARRYING_PASSES: [usize; 3] = [1, 2, 3];
/// The AR(1) coefficient of a point's offset from its carriers, which lasts for tens of frames.
pub const OFFSET_CORRELATION: f64 = 0.98;

// The objective.

/// Points in a patch: a centre and two rings of a triangle mesh, at normal effort.
pub const PATCH_POINTS: [usize; 3] = [13, 19, 21];
/// Further points when denoising, since noise averages out over them.
pub const DENOISING_POINTS: usize = 3;
/// With fewer points, a frame seldom shows enough of the one patch to place the rest.
pub const FEWEST_POINTS: usize = 19;
/// Points that share one patch.
pub const SHARING: [usize; 3] = [4, 4, 2];
/// ρ for ordered frames: what the neighbours miss lasts for about five of them, or ten in smooth
/// motion. The longer memory pays only where observations are `SCARCE` and far apart.
pub const CORRELATION: [f64; 2] = [0.82, 0.9];
/// They are far apart below this share of the frames. Motion is smooth if distant frames are this
/// many steps apart.
pub const SPARSE: f64 = 0.2;
pub const SMOOTH: f64 = 5.0;
/// The share of occlusion among the missing points from which the hierarchy is needed.
pub const OCCLUDED: f64 = 0.01;
/// The hierarchy's weight for each root of that share, its greatest, and that of a thorough solve
/// without occlusion.
pub const HIERARCHY_SLOPE: f64 = 12.0;
pub const HEAVY_HIERARCHY: f64 = 12.0;
pub const LIGHT_HIERARCHY: f64 = 0.3;
/// With this many observations, a frame stands on its own.
pub const ANCHORED: f64 = 16.0;
/// Joined patches with less than this share of the points are a part of something, not an object.
pub const SMALLEST_OBJECT: f64 = 0.04;

// The course of ε, as a share of a typical patch's spread. A patch has about 20 weights to learn
// for each point. With fewer observations than that, ε must start high, fall slowly and stop
// early, or the patch learns the first guess.

/// The first and the last ε: the observations of a point from which it is at its least, the power
/// with which it rises below that, its least value and its greatest.
pub const FIRST_SMOOTHING: [f64; 4] = [20.0, 3.0, 0.1, 10.0];
pub const LAST_SMOOTHING: [f64; 4] = [35.0, 4.0, 2e-7, 1e-3];
/// The least last ε under occlusion, where the weights are partly learned from guesses.
pub const OCCLUDED_SMOOTHING: f64 = 1e-5;
/// The first ε after a ride that reached every gap. More would blur what the ride knows.
pub const RIDDEN_SMOOTHING: f64 = 3e-3;
/// The most that ε can fall in the three rounds of a quick solve.
pub const QUICK_FALL: f64 = 3e-3;
/// How far above the energy of the first guess's error ε may start. More would blur a rigid scene.
pub const HEADROOM: f64 = 300.0;
/// Held-out points that it takes to believe in that error.
pub const CONVINCING_ERRORS: usize = 100;
/// The least ε, as a share of the noise. Structure far below the noise cannot be learned.
pub const NOISE_FLOOR: f64 = 0.03;

// The rounds.

pub const ROUNDS: [usize; 3] = [3, 12, 24];
/// A trial that had this share of the observations has nothing more to learn from the rest.
pub const UNCHANGED_WEIGHTS: f64 = 0.98;
/// The share of them in a fresh start after a trial, which pays for that trial.
pub const RESTART_SHARE: f64 = 0.85;
/// Past this many entries, which take about a tenth of a second, that trial is at less effort.
pub const FULL_TRIAL_ENTRIES: usize = 1 << 17;
/// The full effort should lower its errors by this power of what its
/// own last round did, and by this share at most. After a rigid guess, less is left to gain.
pub const TREND_POWER: f64 = 2.0;
pub const GREATEST_GAIN: [f64; 2] = [0.6, 0.25];
/// The share of the rounds that a ride saves, and the share that settling on bones adds.
pub const RIGID_ROUNDS: [f64; 2] = [0.5, 0.7];
/// Below this many observations of a point, there are more rounds: up to this share more at half of it.
pub const SCARCE: f64 = 10.0;
pub const EXTRA_ROUNDS: f64 = 0.8;
/// Sweeps of the first round times the root of the known share, which is the reach of a gap in
/// neighbours; those under occlusion; and their factor for each effort.
pub const SCATTERED_SWEEPS: f64 = 4.4;
pub const OCCLUDED_SWEEPS: f64 = 16.0;
pub const SWEEP_FACTOR: [f64; 3] = [0.5, 1.0, 1.5];
/// Over-relaxation nears 2 as gaps widen: it falls short by this times the root of the known share,
/// or by the least amount under occlusion.
pub const RELAXATION_SLOPE: f64 = 0.45;
pub const OCCLUDED_RELAXATION: f64 = 1.96;
/// That of a round's last sweep. More leaves ripples that the next weights would learn.
pub const FINAL_RELAXATION: f64 = 1.2;
/// Weights learned from the current fill resist any change to it, so each round overshoots.
pub const MOMENTUM: f64 = 0.6;
/// The default tolerance: a round's change, as a share of the size of a patch.
pub const TOLERANCE: f64 = 1e-6;
/// ε stops falling after this many rounds in which the held-out error does not, once this share of
/// its course is run. The first rounds smooth heavily, and may well be worse than the first guess.
pub const PATIENCE: usize = 2;
pub const WARM_UP: f64 = 0.4;

// Denoising.

/// The data term against the patches. 1 would be right if Q were an exact precision, but
/// overlapping patches count evidence twice.
pub const DATA_WEIGHT: f64 = 1.3;
/// A squared misfit this many times the usual one is wild: three standard deviations.
pub const WILD: f64 = 9.0;
/// A squared misfit below this share of the squared spacing of the points is never wild.
pub const HARMLESS: f64 = 0.1;
/// An observation that is believed less than this has been rejected.
pub const REJECTED: f64 = 0.05;

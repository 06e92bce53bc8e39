//! MarkerGp's constants. Those that no argument fixes were chosen on a walk from the test data of
//! neurogeriatricskiel/pymocap, and on takes 85-02 and 135-02 of the CMU Graphics Lab Motion Capture
//! Database.

// Donors.

/// Up to this many markers, every pair is examined. Above it, only those with similar tracks.
pub const ALL_PAIRS: usize = 128;
/// Neighbours that are kept for each marker, and those of them that a gap is predicted from.
pub const NEIGHBOURS: usize = 32;
pub const DONORS: usize = 10;
/// A neighbour's play is the deviation of its distance, plus this share of that distance, since a
/// long lever magnifies errors, plus its own standard error where it was filled.
pub const LEVER: f64 = 0.04;
/// A donor's weight falls with this power of its play, so that the marker's own limb decides.
pub const FALL_OFF: f64 = 4.7;
/// Frames at which a distance is sampled, and the fewest joint observations that are trusted.
pub const SAMPLES: usize = 256;
pub const FEWEST_SAMPLES: usize = 6;
/// The strain between markers on one limb, at most, and between those that move independently.
pub const ATTACHED: f64 = 0.06;
pub const UNRELATED: f64 = 0.4;
/// A spline's error below this share of the steadiest distance's deviation cannot be improved on.
pub const RESOLUTION: f64 = 0.15;

// Examples.

/// The observations before and after a gap that are learned from, counted from its edges.
pub const EDGE_STEPS: [usize; 12] = [0, 1, 2, 3, 5, 7, 10, 14, 19, 26, 35, 48];
/// Gaps of one marker that lie within twice that reach share a model.
pub const SHARED_SPAN: usize = 96;
/// Frames of the gap that stand for its poses when similar ones are sought.
pub const KEY_POSES: usize = 8;
/// Similar poses that are learned from: the fewest, to which the gap's length is added, and the
/// most, since the cost is cubic in them.
pub const FEWEST_POSES: usize = 80;
pub const MOST_POSES: usize = 600;
/// Further poses that they are chosen from. With more, they would be too much alike.
pub const SPARE_POSES: usize = 40;
/// A donor's features are scaled by this power of its weight, so that distant ones keep a say.
pub const EMPHASIS: f64 = 0.55;
/// Velocities are differences over this many frames to either side, which evens out jitter.
pub const LAG: usize = 3;
/// The variance of the donors' velocities and of their orientation, where their positions have 1.
pub const VELOCITY: f64 = 0.03;
pub const ORIENTATION: f64 = 0.025;
/// A trial's answers are kept where it had this share of the examples.
pub const REUSED_SHARE: f64 = 0.9;

// The Gaussian process.

/// The kernel's linear term in the pose, and the inverse length of its Matérn term.
pub const LINEAR: f64 = 0.57;
pub const INVERSE_LENGTH: f64 = 1.3;
/// The variance and the length in frames of its slow and its quick term in time.
pub const SLOW_DRIFT: [f64; 2] = [1e-2, 60.0];
pub const QUICK_DRIFT: [f64; 2] = [2e-3, 8.0];
/// Noise as a share of the targets' variance: in every example, and more in those far from the
/// gap, so that the near ones are fitted closely.
pub const LEAST_NOISE: f64 = 3e-5;
pub const FAR_NOISE: f64 = 2e-3;
/// How much of the measured jitter, and of filled donors' variance, counts as noise too.
pub const JITTER: f64 = 2.8;
pub const DONOR_NOISE: f64 = 0.3;
/// With fewer examples than this, the amplitude that fits them is far too small.
pub const FEW_EXAMPLES: f64 = 50.0;

// The blend with the spline.

/// Stretches that are bridged on each side of a gap, to measure the spline's error.
pub const TEST_STRETCHES: usize = 5;
/// No prediction is much worse than a rigid ride on the donors. That errs by the sum of these
/// shares of the variance of the targets, of the donors' own strain and of their squared distance.
pub const RIDE_SPREAD: f64 = 1.0;
pub const RIDE_STRAIN: f64 = 0.4;
/// The second adds to that share for a single example, which may have tied it to the wrong limb.
pub const RIDE_LEVER: [f64; 2] = [0.001, 0.05];
/// The share of that strain which the model's own variance misses.
pub const UNSEEN_POSE: f64 = 0.02;
/// The model's variance is discounted by this factor, and the odds are raised to this power: the two
/// errors are related, so the better estimate deserves more than independence would give it.
pub const MODEL_DISCOUNT: f64 = 0.7;
pub const SHARPNESS: f64 = 1.5;
/// The further discount against a marker that is merely held in place, if its donors are one body.
pub const HELD: f64 = 0.02;
/// The 90% radius, in root-mean-square errors. It would be 1.44 for a Gaussian in space, but real
/// errors have heavier tails.
pub const RADIUS: f64 = 1.8;

// Links.

/// The steadiest neighbours whose distance a filled marker keeps.
pub const LINKS: usize = 4;
/// A link's deviation is taken as this multiple of the measured one, since the prediction has used
/// the same evidence. The second multiple is for a tether.
pub const SLACK: [f64; 2] = [4.0, 1.0];
/// It gains up to this share of the length if the two were seldom observed together, since any
/// link looks stiff in a few poses.
pub const UNSEEN_STRAIN: f64 = 1.0;
/// The share of a link's variance that its ends must have, for it to be enforced.
pub const TELLING: f64 = 0.1;
/// The most sweeps, and the share of a link's variance within which it has converged.
pub const LINK_SWEEPS: usize = 50;
pub const TAUT: f64 = 0.01;

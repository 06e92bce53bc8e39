//! The smoother's constants. Those that no argument fixes were chosen on the three marker recordings
//! that MarkerGp's were, with simulated noise, and on keypoints of animals.

// Groups.

/// The most points that make one group, and the size of the groups of a larger cloud. The cost for
/// each point grows with its square.
pub const GROUP: [usize; 2] = [24, 16];
/// The share of a group that needs no other: the members nearest to its first.
pub const CORE: f64 = 0.67;
/// The observations of a point that it takes to learn one more member's part in its motion.
pub const FRAMES_PER_MEMBER: f64 = 14.0;
/// Below this share of the cloud's radius, noise is not worth the cost of groups in a mere cleaning.
pub const FAINT_NOISE: f64 = 2e-3;
/// The frames that are solved at once, and those that are added on either side. This bounds the
/// memory, and lets the law change over a long recording.
pub const CHUNK: usize = 2048;
pub const MARGIN: usize = 96;
/// The entries of the chunks that are in work at once.
pub const BATCH_ENTRIES: usize = 1 << 21;

// Learning.

/// The most rounds unless the caller sets a limit, and the mean square of a step, in posterior
/// variances, that ends them sooner.
pub const EM_ROUNDS: usize = 14;
pub const SETTLED: f64 = 0.01;
/// A squared distance off the line is half a squared step in a random walk, and three quarters in pure
/// noise. Past this share, a point's velocity does not fade for so many rounds.
pub const SWAMPED: f64 = 0.65;
pub const COASTING: usize = 8;
/// Steps below this share of the cloud's radius never matter.
pub const NEGLIGIBLE: f64 = 3e-4;
/// The most by which a variance changes in one round.
pub const BOLDEST: f64 = 8.0;
/// The lower quartile of the squared distances off the line through an observation's neighbours, over
/// the variance that learning starts from. It is half that of pure noise: too much is quickly unlearned.
pub const JITTER: f64 = 0.3;
/// A group starts with this multiple of the noise that its points showed alone, and with noise that
/// is this much correlated in time. Noise that it once takes for motion is hard to unlearn.
pub const FIRST_NOISE: f64 = 3.0;
pub const FIRST_COLOUR: f64 = 0.3;
/// Noise with a longer memory cannot be told from motion.
pub const DEEPEST_COLOUR: f64 = 0.6;
/// The ridges on velocities, on the pose and on the shocks' correlation, times members over frames.
pub const RIDGE: [f64; 3] = [0.003, 0.0001, 0.005];
/// What it counts for that the velocities and the pose at both ends are ordinary ones.
pub const ENDS: f64 = 0.1;
/// The pull to the last round's positions, as a share of the prior's. It bounds the condition number.
pub const INERTIA: f64 = 1e-11;
/// The precision with which each frame keeps to the straight line through its gap, beside the size of
/// the scene. It stops a law from running away in a long one.
pub const TETHER: f64 = 0.05;

/// The degrees of freedom of a single residual. Heavier tails on the shocks let outliers pass for motion.
pub const NOISE_TAIL: f64 = 4.0;
pub const SHOCK_TAIL: f64 = 30.0;
/// A shock whose square is so many variances is an impact, and may be of any size: for a point alone,
/// and in a group.
pub const EVENT: [f64; 2] = [15.0, 22.0];
/// The least weight of a residual.
pub const LIGHTEST: f64 = 1e-6;
/// The degrees of freedom of the prior on a swell, and its reach in frames where nothing is smoothed.
pub const NOISE_SWELL: [f64; 2] = [30.0, 6.0];
pub const SHOCK_SWELL: [f64; 2] = [100.0, 4.0];
pub const LONE_SWELL: [f64; 2] = [10.0, 2.0];

// Bones.

/// The frames at which a distance is sampled, and the fewest that are trusted.
pub const BONE_SAMPLES: [usize; 2] = [128, 16];
/// The most that a bone's length varies, as a share of it, and the most bones for each point.
pub const STIFF: f64 = 0.3;
pub const BONES: usize = 3;
/// The share of a bone's variance that its ends must have, for it to be enforced.
pub const TELLING: f64 = 0.05;
pub const BONE_SWEEPS: usize = 4;

// The result.

/// An observation is rejected beyond so many deviations of the noise, and this share of the cloud's radius.
pub const REJECTED: f64 = 7.0;
pub const HARMLESS: f64 = 0.017;
/// The 90% radius, in root-mean-square errors.
pub const RADIUS: f64 = 1.6;

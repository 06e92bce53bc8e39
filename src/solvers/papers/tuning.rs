//! The constants of the papers' solvers. The papers fix ρ and the weights in their data's units, so
//! these are ours. Those that no argument fixes were chosen on Samba, Horse Collapse and Cow.

// The objective.

/// τ, in noise edges: so small that the result all but passes through the observations.
pub const RANK_WEIGHT: f64 = 1e-4;
/// LSM's γ, for a Laplacian whose columns have norm 1: likewise.
pub const LSM_WEIGHT: f64 = 1e-3;
/// When denoising, the share of the held-out error that is taken for noise. The rest is the
/// model's own error, and shrinking that away would do harm.
pub const NOISE_SHARE: f64 = 0.2;
/// The graph of the points matches the rank term when a point has this many observations within the
/// frames over which a pose lasts. The fewer it has, the more the graph must do: by this power,
/// within these bounds.
pub const BALANCED_OBSERVATIONS: f64 = 15.0;
pub const POSE_FRAMES: f64 = 50.0;
pub const NEED_POWER: f64 = 1.7;
pub const GRAPH_STRENGTH: [f64; 2] = [0.5, 200.0];
/// An object of fewer points is coarse, and smoothing would shrink it.
pub const FINE_OBJECT: f64 = 500.0;
/// About the rank that one moving object takes up.
pub const OBJECT_RANK: f64 = 45.0;
/// The graph of the frames, and the boundaries, against the rank term.
pub const FRAME_STRENGTH: f64 = 0.05;
pub const BOUNDARY_STRENGTH: f64 = 0.3;
/// The least weight of an edge, as a share of the mean. An edge of weight w is a lever: to flatten
/// its neighbour, ‖X·Lᵀ‖ would throw a missing point out to 1/w times the spacing.
pub const FAINTEST_EDGE: f64 = 0.1;
/// A frame with less than this share of the usual observations would collapse towards them.
pub const THIN_FRAME: f64 = 0.05;
/// The papers' number of frames in a cluster.
pub const CLUSTER_FRAMES: usize = 15;

// The iteration.

pub const MAX_ITERATIONS: usize = 500;
/// The default tolerance while the observations could determine a matrix of the present rank, so
/// that exact recovery is in sight, and otherwise, when the model's error is many times larger.
pub const TIGHT: f64 = 1e-4;
pub const LOOSE: f64 = 2e-3;
/// The default α, within the range that Boyd et al. recommend.
pub const RELAXATION: f64 = 1.6;
/// The first threshold for a guess whose errors are already small, in noise edges.
pub const REFINING_THRESHOLD: f64 = 0.2;
/// A warm start that has to move by this share of the motion was no such guess, and is dropped.
/// That is checked after every so many iterations.
pub const POOR_GUESS: f64 = 0.05;
pub const GUESS_ITERATIONS: usize = 10;
/// The factor by which the threshold falls.
pub const FALL: f64 = 0.7;
/// Changes of ρ after which it stays fixed, as ADMM's proof of convergence requires.
pub const MAX_CHANGES: usize = 100;
/// The damping is stable only if every direction of the low-rank model is observed about as often as
/// the known share says. That needs several observations for each degree of freedom.
pub const DAMPED_FREEDOM: f64 = 0.3;
/// At this β, a direction may be observed in up to 44% of its entries.
pub const MAX_DAMPING: f64 = 3.0;
/// How far the gradient must fall in placing the points that a cluster never observes.
pub const EXTENSION_TOLERANCE: f64 = 0.03;

// Graph estimation.

/// Neighbours are right long before positions are.
pub const ESTIMATION_TOLERANCE: f64 = 1e-2;
pub const ESTIMATION_ITERATIONS: usize = 60;
/// Frames of the clusters that one CoPC pass estimates graphs for, and those that it sees on either
/// side. One cluster is too short for CoPC, and the whole sequence does not scale.
pub const WINDOW_FRAMES: usize = 60;
pub const WINDOW_MARGIN: usize = 15;
/// The most points that such a pass fills together. A whole scene has too high a rank for so few frames.
pub const WINDOW_POINTS: usize = 3000;

// Tuning by hold-out.

/// The ratio between neighbouring weights on the path, and the most strides that one weight takes.
pub const STRIDE: f64 = 4.0;
pub const STRIDES: usize = 6;
/// The share to which a stride must bring the error, to be taken.
pub const GAIN: f64 = 0.99;

// The baselines.

/// The default tolerances and iteration limits of SLI's conjugate gradients and of the SVT iteration.
pub const HARMONIC_LIMITS: (f64, usize) = (1e-4, 2000);
pub const SVT_LIMITS: (f64, usize) = (1e-3, 300);
/// Its tolerance once the misfit falls slowly, and its greatest momentum. With more, the dual would
/// outrun the subspace that the thresholding tracks.
pub const SVT_TAIL: f64 = 1e-2;
pub const SVT_MOMENTUM: f64 = 0.9;

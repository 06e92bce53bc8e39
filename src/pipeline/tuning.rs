//! The pipeline's constants.

// Joining a reference.

/// The most points by which it is aligned.
pub const REFERENCE_POINTS: usize = 128;
/// No change of pose makes a subject this many times as large, and no two usual units are closer.
pub const REFERENCE_SCALE: f64 = 2.0;
/// The frames that are mirrored. In so long a gap, a spline counts only near its ends.
pub const MIRRORED_FRAMES: usize = 48;

// Splitting.

/// Points compared across a pair of frames: enough for a steady median.
pub const COMPARED_POINTS: usize = 128;
/// A cut is a step this many times as long as the usual one, and as any other within `CUT_REACH`
/// frames. Fast motion and repeated frames come with steps like their own.
pub const CUT_JUMP: f64 = 5.0;
pub const CUT_REACH: usize = 8;
/// The observations that a point needs, on average, in each of two scenes: a few if the subject
/// changes, and otherwise enough that a scene has little to learn from the other.
pub const SCENE_OBSERVATIONS: [f64; 2] = [4.0, 30.0];
/// The subject has changed if this many points typically come between a point and its nearest.
pub const OVERTAKEN: f64 = 3.0;
/// The fewest points of an object that is solved alone: more than one patch.
pub const OBJECT_POINTS: usize = 32;
/// Frames that are searched for points at the same position.
pub const DUPLICATE_FRAMES: usize = 32;
/// Different coordinates on which two points must agree before chance is ruled out.
pub const DUPLICATE_PROOF: usize = 6;

// Choosing.

/// The most points for which MarkerGp is the favourite, and the most that may still be the markers
/// of several people.
pub const MARKERS: [usize; 2] = [256, 500];
/// The favourite has found real structure if interpolation errs this many times as much.
pub const CONVINCING: f64 = 5.0;
/// The entries that a baseline is tried on at a time.
pub const BASELINE_ENTRIES: usize = 1 << 18;
/// The most points and entries of the excerpt on which a slow rival is tried first.
pub const EXCERPT_POINTS: usize = 500;
pub const EXCERPT_ENTRIES: usize = 25_000;
/// Past this many entries the excerpt grows in proportion, and a plain matrix is not taken for markers.
pub const LARGE_ENTRIES: usize = 2_000_000;
/// An excerpt leaves less to learn from, so a rival goes on unless it errs this many times as much
/// as the others: in an excerpt of the frames, and in one of the points.
pub const HOPELESS: [f64; 2] = [1.5, 2.5];
/// How much a test counts for a class of gap other than its own: for each factor of 4 in length,
/// if only one of the two reaches an end, and if only one is shared by neighbours.
pub const LIKENESS: [f64; 3] = [0.4, 0.2, 0.3];
/// The most tests that one class lends to another, and the greatest ratio of errors that they carry.
pub const LENT_TESTS: f64 = 20.0;
pub const CLEAR_LOSS: f64 = 4.0;
/// Errors count by their square up to about this many times the usual one.
pub const QUADRATIC: f64 = 1.0;
/// After n tests, an error is taken to be known to within this share over √n. The favourite keeps a
/// class unless it loses by more, since a small sample flatters one of several rivals.
pub const SAMPLING_ERROR: f64 = 1.5;
/// It has no such claim on short gaps if it errs by less than this share below straight lines.
pub const UNPROVEN: f64 = 0.2;
/// The share of that doubt by which a further member of a mixture must lower the error.
pub const MINOR_DOUBT: f64 = 0.2;
/// Errors are taken to cancel as measured only after many more than this number of tests.
pub const CORRELATION_TESTS: f64 = 4.0;
/// The least share by which a candidate must lower the error, to be worth its solve.
pub const WORTHWHILE: f64 = 0.03;
/// The most points and entries of the excerpt on which the cleaner is chosen.
pub const CLEANING_EXCERPT: [usize; 2] = [128, 16_000];
/// Among markers the smoother cleans unless it errs this many times as much, since an excerpt leaves it
/// less to learn from.
pub const CLEANER_MARGIN: f64 = 1.1;

// Completing.

/// Observations that bend an interpolated frame, at most, and the share of its squared size beyond
/// which one says little.
pub const BENDING_POINTS: usize = 64;
pub const BENDING_REACH: f64 = 0.1;
/// How far the gradient must fall in placing points that were never observed.
pub const EXTENSION_TOLERANCE: f64 = 1e-4;
/// Their 90% radius for each edge between them and an observed point, as a share of an edge.
pub const RADIUS_PER_EDGE: f64 = 0.6;

// Assessing.

/// The share of filled points that a radius should cover.
pub const COVERAGE: f64 = 0.9;
/// The slopes that the error features had on Samba, Cow and the two horses, which the samples
/// then correct: where an entry was interpolated in time, and where it was placed.
pub const USUAL_SLOPES: [[f64; 5]; 2] = [[1.4, 0.0, 0.0, 0.2, 0.7], [0.2, 1.2, 0.4, 0.5, 0.2]];
/// What those slopes count for, beside each sample. The placed points of one hidden region err
/// together, and so are worth less than their number.
pub const CAUTION: [f64; 2] = [0.1, 1.0];
/// With a rigid fill to compare with, a radius is at least this share of their distance for each step
/// into a hole, over the root of the share of the frames that show the point. It is at most this share
/// of the cloud's radius, unless the hold-out erred by more.
pub const DISAGREEMENT: f64 = 0.075;
pub const ATTACHED: f64 = 0.35;
/// The radius of a point that is held still, in root-mean-square displacements, and about how many
/// of those are measured.
pub const HELD_RADIUS: f64 = 2.0;
pub const HELD_TESTS: usize = 4;
/// A few tests seldom hold the hardest gap, so radii grow by this share over the number of tests.
pub const FEW_TESTS: f64 = 2.0;
/// Samples that placed or unplaced entries need for a regression of their own.
pub const OWN_REGRESSION: usize = 30;
/// A solver's own radii weigh as much as this many tests of them.
pub const OWN_RADII_TESTS: f64 = 3.0;

/// The 90% quantile of the length of a standard normal vector in 1, 2 and 3 dimensions.
pub const GAUSSIAN_RADIUS: [f64; 3] = [1.645, 2.146, 2.5];
/// The share of the noise's variance that a denoised position has beyond what its model knows.
pub const LINGERING: f64 = 0.15;
/// Noise has heavier tails than a Gaussian, and adds this multiple of that to a squared radius.
pub const HEAVY_NOISE: f64 = 1.7;

// Windows.

/// Observations in a stream's window below which a point is also held to its earlier fill.
pub const STREAM_OBSERVATIONS: usize = 4;
/// The shares of a window that go to each margin, and to frames from beyond its long gaps.
pub const WINDOW_MARGIN: f64 = 0.1;
pub const WINDOW_CONTEXT: f64 = 0.25;

//! The constants of tracking. Lengths are in node spacings. Those that no argument fixes were chosen
//! on simulated scans of Samba, Horse Gallop and Cow.

// The model.

/// How a surface gives way.
#[derive(Debug, Clone, Copy)]
pub struct Material {
    /// The weight of a link's turning, against that of its shifting.
    pub bend: f64,
    /// The weight of a distance along the surface, against one across it.
    pub slide: f64,
}

pub const SOLID: Material = Material { bend: 0.45, slide: 0.0005 };
/// A sheet bends far more easily than it stretches, and would else slide along with its ripples.
pub const CLOTH: Material = Material { bend: 0.02, slide: 0.03 };

/// The squares of one spacing that the template's surface has. It gets about as many nodes.
pub const NODES: f64 = 300.0;
/// No sample is further from a node than the first, and no node's pull reaches beyond the second.
pub const COVER: f64 = 0.8;
pub const INFLUENCE: f64 = 2.2;
/// The samples of a template's surface, and the most points that are taken from a scan.
pub const SAMPLES: usize = 12000;
pub const SCAN_POINTS: usize = 7000;
/// The fewest points that show a surface, and the distance within which two are one.
pub const FEWEST_POINTS: usize = 100;
pub const DUPLICATE: f64 = 0.08;
/// The length that a unit normal counts for, when samples are grouped or matched.
pub const NORMAL_LENGTH: f64 = 0.45;
/// Two sheets of a cloud that face each other more than this are not joined.
pub const FACING: f64 = 0.55;
/// The longest strut, the least cosine between it and the normals at its ends, and its stiffness.
pub const THICKNESS: f64 = 1.4;
pub const INSIDE: f64 = 0.3;
pub const STRUT: f64 = 0.3;

// Normals.

/// The points that give one its normal and its area, itself among them.
pub const NEIGHBOURS: usize = 14;
/// A point that has this many times the usual area to itself is a stray.
pub const STRAY: f64 = 10.0;
/// The pull of each point's own vote on its side, against that of one neighbour, and the steps taken.
pub const OWN_VOTE: f64 = 0.02;
pub const VOTE_STEPS: usize = 16;
/// The vote of the tracked surface. That of a sharp edge is about 0.5.
pub const PRIOR_VOTE: f64 = 0.015;
/// The same for a sheet, and the mean squared cosine between a sheet's normals and its own.
pub const SHEET_VOTE: f64 = 1.0;
pub const SHEET: f64 = 0.75;

// Clutter.

/// How far from the subject a scan is read, and from where on it may be a floor or a wall.
pub const MARGIN: f64 = 5.0;
pub const OUTSIDE: f64 = 1.5;
/// The greatest half thickness of such a plane, its least spread, and its least share of the scan.
pub const FLATNESS: f64 = 0.08;
pub const PLANE_SPREAD: f64 = 1.5;
pub const PLANE_SHARE: f64 = 0.03;

// The first scan.

/// It is read within this many of the template's extents.
pub const NEAR: f64 = 3.0;
/// The rigid steps from each start, and the factor by which a later start must be better.
pub const ALIGN_STEPS: usize = 16;
pub const RESTART_MARGIN: f64 = 1.2;
/// The shares of the template, and of the scan near it, that must then lie on each other.
pub const LEAST_SEEN: f64 = 0.1;
pub const LEAST_EXPLAINED: f64 = 0.4;

// Soft matches.

/// A patch is bare if no cell is this near. A cell counts within the second of any patch, or the third
/// of a bare one.
pub const BARE: f64 = 0.9;
pub const ADJOINING: f64 = 0.6;
pub const MATCH_REACH: f64 = 5.0;
/// The reach of the first step is so many times the distance of all but a few cells from the guess.
pub const REACH_PER_MISS: f64 = 2.0;
pub const FEW_CELLS: f64 = 0.025;
/// The most that it may be, the reach of the last step, and the steps for each halving.
pub const FIRST_REACH: f64 = 2.5;
pub const LAST_REACH: f64 = 0.5;
pub const STEPS_PER_OCTAVE: f64 = 4.0;
/// The stiffness of a link in the last step, and the power of the reach that it goes with.
pub const MIDDLE_STIFFNESS: f64 = 0.3;
pub const STIFFENING: f64 = 1.6;
/// Beyond this reach, the cells of a scan are taken in pairs.
pub const COARSE: f64 = 0.9;
/// The reaches that a unit normal counts for.
pub const SOFT_NORMAL: f64 = 1.2;
/// The area of the scan that a unit of the template can explain, and the rounds that enforce it.
pub const CAPACITY: f64 = 1.1;
pub const SCALINGS: usize = 2;
/// The prior of a patch that was hidden in the last frame.
pub const HIDDEN_OFFER: f64 = 0.03;
/// The floor of the kernel, which stands for what is no part of the subject.
pub const OUTLIER: f64 = 1e-05;

// Closest points.

pub const CLOSE_STEPS: usize = 8;
/// The stiffness of a link in the first step and in the last.
pub const CLOSE_STIFFNESS: f64 = 0.02;
pub const LAST_STIFFNESS: f64 = 0.003;
/// The distance and the height at which a match counts for half, in the first step.
pub const FAR: f64 = 0.5;
pub const HIGH: f64 = 0.25;
/// The same in the last, and the length of a unit normal there.
pub const LAST_FAR: f64 = 0.3;
pub const LAST_HIGH: f64 = 0.1;
pub const LAST_NORMAL: f64 = 0.35;
/// The share of the scan's own normal in the direction that a height is measured in.
pub const SYMMETRY: f64 = 0.3;
/// How much further than the nearest patch others are searched.
pub const SEARCH: f64 = 0.55;
/// A point within this height lies on the surface, and a patch with this share of its area in such
/// points is seen.
pub const ON_SURFACE: f64 = 0.25;
pub const SEEN: f64 = 0.3;

// Links.

/// The share of the last frame's bending that counts as rest: for soft matches, for closest points,
/// and where it was hidden.
pub const SOFT_MEMORY: f64 = 0.85;
pub const CLOSE_MEMORY: f64 = 0.8;
pub const HIDDEN_MEMORY: f64 = 0.93;
/// The same for stretching, in the first two.
pub const SOFT_STRETCH: f64 = 0.8;
pub const STRETCH_MEMORY: f64 = 0.85;
/// The stretch at which half of the pull back to the template is gone.
pub const PLASTIC: f64 = 1.2;
/// The strain at which a link softens.
pub const YIELD: f64 = 0.1;
/// The extra weight of stretching, and the stretch at which half of that is gone.
pub const STRETCH: f64 = 0.6;
pub const TAUT: f64 = 0.15;
/// The stiffness of a hidden link, over that of a seen one.
pub const HIDDEN_LINK: f64 = 1.5;
/// Levenberg's term, in the forward pass and in the backward one.
pub const DAMPING: f64 = 2e-3;
pub const BACK_DAMPING: f64 = 2e-5;
/// The share of the last frame's motion that is expected again, and for how many empty frames.
pub const MOMENTUM: f64 = 0.75;
pub const COAST: f64 = 3.0;
/// The stiffness of the links in the backward pass, and its steps for each frame.
pub const BACK_STIFFNESS: f64 = 0.004;
pub const BACK_STEPS: usize = 2;

// Growth.

/// A scan point is new if it lies between these distances from the samples, at no steeper a slope.
pub const GAP: f64 = 0.2;
pub const FRINGE: f64 = 0.9;
pub const SLOPE: f64 = 0.5;
/// The surface beside it must lie on the scan to within the first, and stretch by less than the second.
pub const MISFIT: f64 = 0.05;
pub const CALM: f64 = 0.12;
/// The share of new samples at which the model is made anew, and the most times that it is.
pub const GROWTH: f64 = 0.05;
pub const REBUILDS: usize = 12;

// Trust. The radii are a 90% quantile regression on eight runs, Horse Collapse among them.

/// The least radius, and what it gains with the strain nearby, the stretch of the whole surface, the
/// unexplained share, and each empty frame.
pub const RADIUS_FLOOR: f64 = 0.01;
pub const RADIUS_LOCAL: f64 = 0.85;
pub const RADIUS_STRAIN: f64 = 0.35;
pub const RADIUS_UNEXPLAINED: f64 = 2.5;
pub const RADIUS_EMPTY: f64 = 0.2;
/// The share by which it grows for a part that has been hidden for so many frames.
pub const RADIUS_HIDDEN: f64 = 2.9;
pub const LONG_HIDDEN: f64 = 8.0;
/// The stretch and the unexplained share that each alone say that tracking is lost.
pub const LOST_STRAIN: f64 = 0.35;
pub const LOST_SHARE: f64 = 0.1;

//! The constants of the rigidity prior. Those that no argument fixes were chosen on Samba, Cow,
//! Horse Collapse and Horse Gallop.

// Which gaps it is for.

/// If observations came and went at random, 19 gaps in 20 would end within this many mean waits.
pub const BRIEF_WAITS: f64 = 3.0;
/// A point that misses this share of the frames at its ends, or the second share in one gap, may not
/// have shown all that it does.
pub const CONFINED: [f64; 2] = [0.35, 0.55];
/// One such point sets off a ride, so its gap must pass the longest that chance would leave by so many
/// waits. Chance does that in one input of e⁴.
pub const CHANCE_WAITS: f64 = 4.0;
/// A gap is long from this share of the frames, and from this many in any case.
pub const LONG_SHARE: f64 = 0.125;
pub const LONG_FRAMES: usize = 64;
/// The share of the missing points that must lie in long gaps, for bones to be worth fitting.
pub const OCCLUDED: f64 = 0.02;
/// Up to this share of them, the bones alone serve the points that were seen in one part only.
pub const FEW_CONFINED: f64 = 0.1;
/// A frame with less than this share of the usual observations carries nobody.
pub const THIN_FRAME: f64 = 0.125;

// The ride.

/// Points that carry a rider, and the nearest ones that they are chosen from.
pub const DONORS: usize = 12;
pub const CANDIDATES: usize = 32;
/// Donors are chosen anew this often in a typical run of observations, so that most last through a
/// leg: for a quick solve and for any other. And at least once in this many frames.
pub const LEGS_PER_RUN: [f64; 2] = [3.0, 6.0];
pub const LONGEST_LEG: usize = 16;
/// The weight of the range of a pair's distance, against that distance.
pub const RANGE: f64 = 8.0;
/// Rigid fits, each of which weighs the donors by their misfit in the one before.
pub const ROBUST_FITS: usize = 2;
/// The kriging's length, in mean distances of a donor, and the noise of the stiffest donor.
pub const KERNEL_LENGTH: f64 = 3.0;
pub const NUGGET: f64 = 5e-4;
/// A ride is as good as an observation until its deviation is this share of the cloud's radius.
pub const TRUSTED: f64 = 0.005;
/// That deviation grows with this power of the distance beyond the donors, over their spread. They
/// may turn this share more or less than the rider.
pub const POWER: f64 = 1.1;
pub const JOINT: f64 = 0.2;

// The bones.

/// How a fill settles.
#[derive(Clone, Copy)]
pub struct Settling {
    /// The most bones, and the most points that they are fitted to.
    pub bones: usize,
    pub sample: usize,
    /// Alternations of fitting and placing.
    pub steps: usize,
    /// How many of a point's usual offsets it may stay from its bones.
    pub max_offset: f64,
}

/// For a rough guess, which the bones may overrule. Both 40 and 300 bones give a greater error.
pub const GUESS: Settling = Settling { bones: 120, sample: 2000, steps: 9, max_offset: 0.5 };
pub const QUICK_GUESS: Settling = Settling { sample: 1200, steps: 5, ..GUESS };
/// For a spline, which only a plain loss of shape should overrule. Many small bones are slow to agree
/// with no observation to go by, so a few large ones come first.
pub const SPLINE: [Settling; 3] = [
    Settling { bones: 1, steps: 1, max_offset: 2.5, ..GUESS },
    Settling { bones: 20, max_offset: 2.5, ..GUESS },
    Settling { max_offset: 2.5, ..GUESS },
];
/// The bones that a point is bound to, and those that it chooses them from.
pub const BINDINGS: usize = 6;
pub const NEAR_BONES: usize = 14;
/// How far each step goes past its result.
pub const OVERSHOOT: f64 = 0.7;
/// The say of a hidden position in a fit, where an observation has 1.
pub const HIDDEN: f64 = 0.03;
/// Before any evidence, a point strays by this share of its distance from a bone. That belief
/// weighs as much as so many observations.
pub const STRAY: f64 = 0.06;
pub const PRIOR_FRAMES: f64 = 4.0;
/// ρ of a point's offset from its bones.
pub const CORRELATION: f64 = 0.85;
/// A spline keeps a shape through fewer empty frames than this.
pub const BLACKOUT: usize = 4;
/// Further frames that the shape is then learned from.
pub const SHAPE_FRAMES: usize = 256;

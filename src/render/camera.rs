//! The orthographic view that all panels of a scene share.

/// Clouds up to this size are taken for motion capture, where z often points up.
const MARKER_SET: usize = 500;
/// Degrees by which the default view departs from the subject's broadest side.
const SIDE_STEP: f64 = 20.0;

/// The axis that points up in a [`Scene`](super::Scene) with three coordinates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Up {
    /// z for a bare cloud of at most 500 points that is longest along z, and otherwise y.
    #[default]
    Auto,
    /// The y axis, as in most meshes.
    Y,
    /// The z axis, as in most motion capture.
    Z,
}

/// Maps positions to right, down and towards the viewer, with the subject's extent near 1.
pub(super) struct Camera {
    centre: [f64; 3],
    unit: [f64; 3],
    axes: [[f64; 3]; 3],
}

impl Camera {
    /// Looks at the broadest side of `points`, turned by a further `turn` degrees. They are finite,
    /// and `bare` is their number in one panel if they have no faces.
    pub fn new(points: &[[f64; 3]], dims: usize, bare: Option<usize>, up: Up, turn: f64) -> Self {
        let [low, high] = bounds(points.iter().copied());
        let centre: [f64; 3] = std::array::from_fn(|i| low[i] / 2.0 + high[i] / 2.0);
        let reach: [f64; 3] =
            std::array::from_fn(|i| (high[i] / 2.0 - low[i] / 2.0).max(f64::MIN_POSITIVE));
        let unit = [reach[0].max(reach[1]).max(reach[2]); 3];
        if dims < 3 {
            // One coordinate is drawn against the point's number, which has no common unit with it.
            let unit = if dims == 1 { [reach[0], 1.5 * reach[1], 1.0] } else { unit };
            return Self {
                centre,
                unit,
                axes: [[1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, 1.0]],
            };
        }
        let standing = bare.is_some_and(|count| count <= MARKER_SET) && reach[2] == unit[2];
        let [east, up, south] =
            if up == Up::Z || (up == Up::Auto && standing) { [1, 2, 0] } else { [0, 1, 2] };
        let mut moments = [0.0; 5];
        for point in points {
            let [x, z] = [east, south].map(|i| (point[i] - centre[i]) / unit[i]);
            for (moment, term) in moments.iter_mut().zip([x, z, x * x, x * z, z * z]) {
                *moment += term / points.len() as f64;
            }
        }
        let [x, z, xx, xz, zz] = moments;
        let broadest = 0.5 * (2.0 * (xz - x * z)).atan2(xx - x * x - zz + z * z);
        let (sin, cos) = (broadest - (SIDE_STEP + turn).to_radians()).sin_cos();
        let lies_flat = reach[up] < 0.4 * reach[east].min(reach[south]);
        let (rise, run) = if lies_flat { 40f64 } else { 10.0 }.to_radians().sin_cos();
        let axes =
            [[cos, 0.0, sin], [-sin * rise, -run, cos * rise], [-sin * run, rise, cos * run]].map(
                |turned| {
                    let mut axis = [0.0; 3];
                    [axis[east], axis[up], axis[south]] = turned;
                    axis
                },
            );
        Self { centre, unit, axes }
    }

    pub fn project(&self, point: [f64; 3]) -> [f64; 3] {
        let [x, y, z] = std::array::from_fn(|i| (point[i] - self.centre[i]) / self.unit[i]);
        self.axes.map(|axis| axis[0] * x + axis[1] * y + axis[2] * z)
    }
}

/// The lowest and the highest corner of the box around `points`, ignoring NaN.
pub(super) fn bounds(points: impl Iterator<Item = [f64; 3]>) -> [[f64; 3]; 2] {
    let [low, high] = points.fold([[f64::NAN; 3]; 2], |[low, high], point| {
        [
            std::array::from_fn(|i| low[i].min(point[i])),
            std::array::from_fn(|i| high[i].max(point[i])),
        ]
    });
    if low[0].is_nan() { [[0.0; 3]; 2] } else { [low, high] }
}

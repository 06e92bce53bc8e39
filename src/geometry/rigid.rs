//! The rigid frame that a few weighted points carry with them.

use crate::Scalar;

pub(crate) type Vector = [f64; 3];

/// The most squarings in the power iteration, which raise the matrix to the power 2¹⁴.
const SQUARINGS: usize = 14;

/// A position, padded with zeros to three coordinates.
#[inline(always)]
pub(crate) fn vector<T: Scalar>(position: &[T]) -> Vector {
    std::array::from_fn(|axis| position.get(axis).map_or(0.0, |value| value.as_f64()))
}

#[inline(always)]
pub(crate) fn minus(a: Vector, b: Vector) -> Vector {
    std::array::from_fn(|axis| a[axis] - b[axis])
}

#[inline(always)]
pub(crate) fn plus(a: Vector, b: Vector) -> Vector {
    std::array::from_fn(|axis| a[axis] + b[axis])
}

#[inline(always)]
pub(crate) fn scaled(a: Vector, factor: f64) -> Vector {
    [a[0] * factor, a[1] * factor, a[2] * factor]
}

/// The direction of `a`, or zero.
#[inline(always)]
pub(crate) fn unit(a: Vector) -> Vector {
    scaled(a, (dot(a, a) + f64::MIN_POSITIVE).sqrt().recip())
}

#[inline(always)]
pub(crate) fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

#[inline(always)]
pub(crate) fn squared_distance(a: Vector, b: Vector) -> f64 {
    dot(minus(a, b), minus(a, b))
}

#[inline(always)]
pub(crate) fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The sum of `points`, each times its share.
#[inline(always)]
pub(crate) fn mix(points: &[Vector], shares: &[f64]) -> Vector {
    points.iter().zip(shares).fold([0.0; 3], |sum, (point, share)| {
        std::array::from_fn(|axis| sum[axis] + share * point[axis])
    })
}

/// The mean of `points`, or zero if there are none.
pub(crate) fn centroid(points: &[Vector]) -> Vector {
    mix(points, &vec![(points.len() as f64).recip(); points.len()])
}

/// Twice the area of a triangle, along its normal.
pub(crate) fn area_vector(points: &[Vector], triangle: &[usize; 3]) -> Vector {
    let [a, b, c] = triangle.map(|it| points[it]);
    cross(minus(b, a), minus(c, a))
}

/// The centre of `points`, the direction in which they spread least, and about their deviation along
/// the narrower of the other two.
pub(crate) fn flattest(points: impl Iterator<Item = Vector>) -> (Vector, Vector, f64) {
    let (mut count, mut sum, mut moments) = (0.0, [0.0; 3], [[0.0; 3]; 3]);
    for point in points {
        (count, sum) = (count + 1.0, plus(sum, point));
        moments = [0, 1, 2].map(|axis| plus(moments[axis], scaled(point, point[axis])));
    }
    let centre = scaled(sum, f64::max(count, 1.0).recip());
    let [a, b, c] = [0, 1, 2].map(|axis| minus(moments[axis], scaled(sum, centre[axis])));
    // The adjugate's leading eigenvector is the last one of the scatter.
    let mut power = [cross(b, c), cross(c, a), cross(a, b)];
    let trace = |rows: &[Vector; 3]| rows[0][0] + rows[1][1] + rows[2][2] + f64::MIN_POSITIVE;
    let spread = (trace(&power).max(0.0) / trace(&[a, b, c]) / f64::max(count, 1.0)).sqrt();
    for _ in 0..3 {
        let rows = power.map(|row| scaled(row, trace(&power).recip()));
        power = rows.map(|row| mix(&rows, &row));
    }
    let heaviest =
        (1..3).fold(0, |best, it| if power[it][it] > power[best][best] { it } else { best });
    (
        centre,
        Some(unit(power[heaviest])).filter(|it| dot(*it, *it) > 0.5).unwrap_or([0.0; 3]),
        spread,
    )
}

/// A rotation about an origin.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rigid {
    pub origin: Vector,
    /// The frame's axes, in the world's coordinates.
    pub axes: [Vector; 3],
}

impl Rigid {
    pub const IDENTITY: Self =
        Self { origin: [0.0; 3], axes: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]] };

    /// The frame in which `points` best match `reference`, under `weights` that sum to 1. Where
    /// they leave the rotation open, as points on a line do, it is the smallest one.
    #[inline(always)]
    pub fn fit(points: &[Vector], reference: &[Vector], weights: &[f64], dims: usize) -> Self {
        let origin = mix(points, weights);
        let mut covariance = [[0.0; 3]; 3];
        for ((&point, rest), weight) in points.iter().zip(reference).zip(weights) {
            let arm = minus(point, origin);
            for (row, rest) in covariance.iter_mut().zip(rest) {
                *row = std::array::from_fn(|axis| row[axis] + weight * rest * arm[axis]);
            }
        }
        Self::from_covariance(origin, covariance, dims)
    }

    /// The same, from the mean of the points and the covariance of the reference with them.
    #[inline(always)]
    pub fn from_covariance(origin: Vector, covariance: [Vector; 3], dims: usize) -> Self {
        Self::from_quaternion(
            origin,
            if dims == 1 { [1.0, 0.0, 0.0, 0.0] } else { best_turn(covariance, dims) },
        )
    }

    #[inline(always)]
    fn from_quaternion(origin: Vector, [w, x, y, z]: [f64; 4]) -> Self {
        let axes = [
            [1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + w * z), 2.0 * (x * z - w * y)],
            [2.0 * (x * y - w * z), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z + w * x)],
            [2.0 * (x * z + w * y), 2.0 * (y * z - w * x), 1.0 - 2.0 * (x * x + y * y)],
        ];
        Self { origin, axes }
    }

    /// The same after a further rotation, by a vector of the world whose length is twice the tangent
    /// of half the angle.
    #[inline(always)]
    pub fn spun(&self, spin: Vector) -> Self {
        let w = (1.0 + dot(spin, spin) / 4.0).sqrt().recip();
        let [x, y, z] = scaled(spin, w / 2.0);
        let turn = Self::from_quaternion([0.0; 3], [w, x, y, z]);
        Self { axes: self.axes.map(|axis| turn.turn_back(axis)), ..*self }
    }

    /// The rotation to `other` as a vector of this frame, whose length is four times the tangent of a
    /// quarter of the angle, and the frame halfway.
    #[inline(always)]
    pub fn turn_to(&self, other: &Self) -> (Vector, Self) {
        let pairs = self.axes.iter().zip(&other.axes);
        let (sine, trace) = pairs.fold(([0.0; 3], 0.0), |(sine, trace), (&a, &b)| {
            (plus(sine, cross(a, b)), trace + dot(a, b))
        });
        let twice_w = (1.0 + trace).max(1e-6).sqrt();
        let half = scaled(sine, 2.0 / (twice_w * (2.0 + twice_w)));
        (scaled(self.turn(half), 2.0), self.spun(half))
    }

    /// The frame a `share` of the way to `other`, or beyond it.
    pub fn towards(&self, other: &Self, share: f64) -> Self {
        let turn = self.turn_back(self.turn_to(other).0);
        let angle = 4.0 * (dot(turn, turn).sqrt() / 4.0).atan();
        // Half of it twice, since one spin cannot reach half a turn.
        let half = scaled(unit(turn), 2.0 * (share * angle / 4.0).min(1.5).tan());
        Self {
            origin: plus(self.origin, scaled(minus(other.origin, self.origin), share)),
            ..self.spun(half).spun(half)
        }
    }

    /// A direction of this frame, in the world.
    #[inline(always)]
    pub fn turn_back(&self, direction: Vector) -> Vector {
        mix(&self.axes, &direction)
    }

    /// A direction of the world, in this frame.
    #[inline(always)]
    pub fn turn(&self, direction: Vector) -> Vector {
        [dot(self.axes[0], direction), dot(self.axes[1], direction), dot(self.axes[2], direction)]
    }

    #[inline(always)]
    pub fn local(&self, world: Vector) -> Vector {
        self.turn(minus(world, self.origin))
    }

    #[inline(always)]
    pub fn world(&self, local: Vector) -> Vector {
        std::array::from_fn(|axis| self.origin[axis] + dot(self.axes.map(|own| own[axis]), local))
    }
}

/// The unit quaternion of Horn's method: the leading eigenvector of a 4 × 4 matrix, by a power
/// iteration that starts from no rotation.
#[inline(always)]
fn best_turn(covariance: [Vector; 3], dims: usize) -> [f64; 4] {
    let [[xx, xy, xz], [yx, yy, yz], [zx, zy, zz]] = covariance;
    let shift = (3.0 * covariance.iter().map(|&row| dot(row, row)).sum::<f64>()).sqrt();
    // A plane may turn, but not flip over.
    let flips = f64::from(dims == 3);
    let mut power = [
        [shift + xx + yy + zz, yz - zy, zx - xz, xy - yx],
        [yz - zy, flips * (shift + xx - yy - zz), flips * (xy + yx), zx + xz],
        [zx - xz, flips * (xy + yx), flips * (shift - xx + yy - zz), yz + zy],
        [xy - yx, zx + xz, yz + zy, shift - xx - yy + zz],
    ];
    let trace = |power: &[[f64; 4]; 4]| (power[0][0] + power[1][1]) + (power[2][2] + power[3][3]);
    for _ in 0..SQUARINGS {
        let shrink = trace(&power).powi(-2);
        let old = power;
        for (row, weights) in power.iter_mut().zip(&old) {
            for i in 0..4 {
                row[i] = shrink
                    * ((weights[0] * old[0][i] + weights[1] * old[1][i])
                        + (weights[2] * old[2][i] + weights[3] * old[3][i]));
            }
        }
        // Only a matrix of rank 1 keeps its trace, and this squaring has doubled the right digits.
        if trace(&power) > 1.0 - 1e-8 {
            break;
        }
    }
    // After half a turn the first row vanishes, and the heaviest one takes its place.
    let heaviest = (1..4).fold(0, |best, i| if power[i][i] > power[best][best] { i } else { best });
    let turn = power[if power[0][0] > 1e-12 { 0 } else { heaviest }];
    let length = turn.iter().map(|part| part * part).sum::<f64>().sqrt();
    if length > 0.0 && length.is_finite() {
        turn.map(|part| part / length)
    } else {
        [1.0, 0.0, 0.0, 0.0]
    }
}

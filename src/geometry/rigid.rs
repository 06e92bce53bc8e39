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

/// A rotation about an origin.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rigid {
    pub origin: Vector,
    /// The frame's axes, in the world's coordinates.
    pub axes: [Vector; 3],
}

impl Rigid {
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
        let [w, x, y, z] =
            if dims == 1 { [1.0, 0.0, 0.0, 0.0] } else { best_turn(covariance, dims) };
        let axes = [
            [1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y + w * z), 2.0 * (x * z - w * y)],
            [2.0 * (x * y - w * z), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z + w * x)],
            [2.0 * (x * z + w * y), 2.0 * (y * z - w * x), 1.0 - 2.0 * (x * x + y * y)],
        ];
        Self { origin, axes }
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

//! Depth-tested, shaded triangles and balls.

use super::colour::{PAPER, Rgb};

/// Samples along each side of a pixel.
const SAMPLES: usize = 2;
/// Towards the lamp, which is above the viewer's left shoulder.
const LIGHT: [f32; 3] = [-0.36, -0.48, 0.8];

/// A vertex or a sample: right, down, towards the viewer, brightness and the value to be coloured.
type Vertex = [f32; 5];

/// For each sample, the nearest thing drawn there.
pub(super) struct Raster {
    size: [usize; 2],
    /// Nearness, brightness and value.
    samples: Vec<[f32; 3]>,
}

impl Raster {
    /// Draws `points`, which are in pixels and NaN where missing, as those of `faces` that are
    /// whole, and as balls of `radius` where they are in no such face.
    pub fn new(
        size: [usize; 2],
        points: &[[f32; 3]],
        values: &[f32],
        faces: &[[usize; 3]],
        radius: f32,
    ) -> Self {
        let size = size.map(|side| side * SAMPLES);
        let mut raster =
            Self { size, samples: vec![[f32::NEG_INFINITY, 0.0, 0.0]; size[0] * size[1]] };
        let present = |point: usize| !points[point][0].is_nan();
        let whole = || faces.iter().filter(|face| face.iter().all(|&corner| present(corner)));
        let mut normals = vec![[0.0; 3]; points.len()];
        for face in whole() {
            let normal = normal(face.map(|corner| points[corner]));
            for &corner in face {
                normals[corner] = std::array::from_fn(|i| normals[corner][i] + normal[i]);
            }
        }
        let shown = || (0..points.len()).filter(|&point| present(point));
        let loose = |&point: &usize| normals[point] == [0.0; 3];
        let vertex = |point: usize| {
            let [x, y, z] = points[point].map(|pixels| pixels * SAMPLES as f32);
            [x, y, z, brightness(normals[point]), values[point]]
        };
        // Scattered scraps of a surface are harder to read than its points alone.
        let scrappy = 5 * shown().filter(loose).count() > shown().count();
        if !scrappy {
            let vertices: Vec<_> = (0..points.len()).map(vertex).collect();
            whole().for_each(|face| raster.triangle(face.map(|corner| vertices[corner])));
        }
        for point in shown().filter(|point| scrappy || loose(point)) {
            raster.ball(vertex(point), radius * SAMPLES as f32);
        }
        raster
    }

    /// The colour of a pixel, where `colour(value)` is that of a fully lit sample.
    pub fn pixel(&self, column: usize, row: usize, colour: impl Fn(f32) -> Rgb) -> Rgb {
        let mut sum = [0.0; 3];
        for sample in 0..SAMPLES * SAMPLES {
            let index = (row * SAMPLES + sample / SAMPLES) * self.size[0]
                + column * SAMPLES
                + sample % SAMPLES;
            let [nearness, light, value] = self.samples[index];
            let (colour, light) =
                if nearness.is_finite() { (colour(value), light) } else { (PAPER, 1.0) };
            sum = std::array::from_fn(|i| sum[i] + light * f32::from(colour[i]));
        }
        sum.map(|sum| (sum / (SAMPLES * SAMPLES) as f32 + 0.5) as u8)
    }

    /// Fills row by row, so that a long thin triangle costs no more than its length.
    fn triangle(&mut self, mut corners: [Vertex; 3]) {
        corners.sort_unstable_by(|a, b| a[1].total_cmp(&b[1]));
        let [top, middle, bottom] = corners;
        for row in self.span(1, top[1], bottom[1]) {
            let y = row as f32;
            let long = between(top, bottom, 1, y);
            let short = if y < middle[1] {
                between(top, middle, 1, y)
            } else {
                between(middle, bottom, 1, y)
            };
            let (left, right) = if long[0] < short[0] { (long, short) } else { (short, long) };
            for column in self.span(0, left[0], right[0]) {
                let [_, _, sample @ ..] = between(left, right, 0, column as f32);
                self.keep_nearer(column, row, sample);
            }
        }
    }

    fn ball(&mut self, [x, y, z, _, value]: Vertex, radius: f32) {
        for row in self.span(1, y - radius, y + radius) {
            for column in self.span(0, x - radius, x + radius) {
                let (right, down) = (column as f32 - x, row as f32 - y);
                let out = (radius * radius - right * right - down * down).sqrt();
                if out > 0.0 {
                    self.keep_nearer(column, row, [z + out, brightness([right, down, out]), value]);
                }
            }
        }
    }

    /// The samples from `low` to before `high` along an axis.
    fn span(&self, axis: usize, low: f32, high: f32) -> std::ops::Range<usize> {
        low.ceil() as usize..(high.ceil() as usize).min(self.size[axis])
    }

    fn keep_nearer(&mut self, column: usize, row: usize, sample: [f32; 3]) {
        let held = &mut self.samples[row * self.size[0] + column];
        if sample[0] > held[0] {
            *held = sample;
        }
    }
}

/// The point on the line from `from` to `to` whose coordinate along `axis` is `at`.
fn between(from: Vertex, to: Vertex, axis: usize, at: f32) -> Vertex {
    let share = (at - from[axis]) / (to[axis] - from[axis]);
    std::array::from_fn(|i| from[i] + share * (to[i] - from[i]))
}

/// The normal, weighted by area. It faces the viewer, so the faces' winding does not matter.
fn normal([a, b, c]: [[f32; 3]; 3]) -> [f32; 3] {
    let [u, v]: [[f32; 3]; 2] = [b, c].map(|corner| std::array::from_fn(|i| corner[i] - a[i]));
    let cross = [[1, 2], [2, 0], [0, 1]].map(|[i, j]| u[i] * v[j] - u[j] * v[i]);
    cross.map(|part| part * cross[2].signum())
}

fn brightness([x, y, z]: [f32; 3]) -> f32 {
    let facing = (x * LIGHT[0] + y * LIGHT[1] + z * LIGHT[2]) / (x * x + y * y + z * z).sqrt();
    0.48 + 0.56 * facing.max(0.0)
}

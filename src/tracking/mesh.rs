//! Even samples of a template's faces.

use std::collections::HashMap;

use super::surface::Sample;
use super::tuning::SAMPLES;
use crate::geometry::KdTree;
use crate::geometry::rigid::{Vector, area_vector, dot, mix, plus, scaled, unit};

/// The neighbours that a sample is joined to, if their triangles touch.
const NEIGHBOURS: usize = 7;

/// The samples, and the edges among those and the `points` after them.
pub(super) fn sample(points: &[Vector], triangles: &[[usize; 3]]) -> (Vec<Sample>, Vec<[u32; 2]>) {
    let count = SAMPLES;
    // Vertices in one place are one, as along a seam or in a soup of triangles.
    let mut firsts = HashMap::new();
    let welded = Vec::from_iter(
        points
            .iter()
            .enumerate()
            .map(|(own, at)| *firsts.entry(at.map(f64::to_bits)).or_insert(own)),
    );
    // Corners and triangles go by where they lie, so that the samples do not depend on the numbering.
    let by_place = |triangle: &[usize; 3]| {
        let mut corners = triangle.map(|it| welded[it]);
        let first = (0..3).min_by(|&a, &b| points[corners[a]][0].total_cmp(&points[corners[b]][0]));
        corners.rotate_left(first.unwrap_or(0));
        corners
    };
    let triangles = Vec::from_iter(triangles.iter().map(by_place));
    let centres =
        Vec::from_iter(triangles.iter().map(|it| mix(&it.map(|it| points[it]), &[1.0 / 3.0; 3])));
    let order = KdTree::of_rows(&centres);
    let triangles = Vec::from_iter(
        order.order().iter().map(|&it| (triangles[it as usize], centres[it as usize])),
    );

    let (mut normals, mut area, mut volume) = (vec![[0.0; 3]; points.len()], 0.0, 0.0);
    for (triangle, centre) in &triangles {
        let across = area_vector(points, triangle);
        triangle.iter().for_each(|&it| normals[it] = plus(normals[it], across));
        (area, volume) = (area + dot(across, across).sqrt() / 2.0, volume + dot(across, *centre));
    }
    let (mut samples, mut faces, mut covered) = (Vec::new(), Vec::new(), 0.0);
    for (triangle, _) in &triangles {
        let across = area_vector(points, triangle);
        covered += dot(across, across).sqrt() / 2.0;
        while samples.len() < count && (samples.len() as f64 + 0.5) * area < covered * count as f64
        {
            // The plastic number's sequence, folded into the triangle.
            let [u, v] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2]
                .map(|step: f64| (0.5 + step * samples.len() as f64).fract());
            let shares =
                if u + v > 1.0 { [u + v - 1.0, 1.0 - u, 1.0 - v] } else { [1.0 - u - v, u, v] };
            let smooth = unit(mix(&triangle.map(|it| unit(normals[it])), &shares));
            // At a crease the vertices' normals are not the face's.
            let normal = if dot(smooth, unit(across)) > 0.9 { smooth } else { unit(across) };
            let at = mix(&triangle.map(|it| points[it]), &shares);
            samples.push(Sample {
                at,
                normal: scaled(normal, 1f64.copysign(volume)),
                area: area / count as f64,
            });
            faces.push(*triangle);
        }
    }

    let vertex = |point: usize| (samples.len() + point) as u32;
    let mut edges =
        Vec::from_iter(welded.iter().enumerate().map(|(own, &first)| [vertex(own), vertex(first)]));
    edges.extend(
        triangles
            .iter()
            .flat_map(|&([a, b, c], _)| [[a, b], [b, c], [c, a]])
            .map(|side| side.map(vertex)),
    );
    let (tree, mut reach) = (KdTree::of_rows(&Vec::from_iter(samples.iter().map(|it| it.at))), 0.0);
    for (own, (sample, face)) in (0..).zip(samples.iter().zip(&faces)) {
        let near =
            tree.around(&sample.at, NEIGHBOURS, &mut reach).into_iter().map(|(_, other)| other);
        let touching =
            near.filter(|&other| faces[other as usize].iter().any(|it| face.contains(it)));
        edges.extend(touching.chain(face.map(vertex)).map(|other| [own, other]));
    }
    (samples, edges)
}

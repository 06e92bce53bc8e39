//! Puts a reference recording before the input, so that every solver can learn from both.

use super::tuning::{MIRRORED_FRAMES, REFERENCE_POINTS, REFERENCE_SCALE};
use crate::data::{Input, Mask, Weight};
use crate::error::{check, check_shape};
use crate::geometry::rigid::{Rigid, Vector, minus, mix, squared_distance, vector};
use crate::linalg::statistics::median;
use crate::{Error, Observations, Result, Scalar, Sequence, Shape};

/// The `reference`, moved to where `input` starts, and then `input`. A spline must not take the jump
/// between them for motion, so a gap at the start is made a long one: the first frames are mirrored
/// there, without the points that start late. `None` if no point is observed in both.
pub(super) fn join<T: Scalar>(
    reference: Input<'_, T>,
    input: Input<'_, T>,
) -> Result<Option<Observations<T>>> {
    let (shape, lent) = (input.sequence.shape(), reference.sequence.shape());
    if shape.dims == 1 {
        return Err(Error::Unsupported {
            option: "a reference",
            needs: "points of 2 or 3 coordinates",
        });
    }
    check_shape("the reference", Shape { frames: lent.frames, ..shape }, lent)?;
    let mut values =
        Vec::from_iter((0..lent.frames).flat_map(|frame| reference.sequence.frame(frame)).copied());
    let Some([to, from]) = alignment(reference, input)? else { return Ok(None) };
    for position in values.chunks_mut(shape.dims) {
        let moved = to.world(from.local(vector(position)));
        position.iter_mut().zip(moved).for_each(|(value, moved)| *value = T::of(moved));
    }
    let mut weights = reference.mask.weights().to_vec();

    let firsts = Vec::from_iter(input.mask.spans().into_iter().map(|[first, _]| first as usize));
    let any_late = firsts.iter().any(|first| (1..shape.frames).contains(first));
    for frame in (0..MIRRORED_FRAMES.min(shape.frames) * usize::from(any_late)).rev() {
        values.extend_from_slice(input.sequence.frame(frame));
        let mirrored = input.mask.frame(frame).iter().zip(&firsts);
        weights.extend(
            mirrored.map(|(&weight, &first)| weight.min(Weight::GUESS).keep_if(first == 0)),
        );
    }
    (0..shape.frames).for_each(|frame| values.extend_from_slice(input.sequence.frame(frame)));
    weights.extend_from_slice(input.mask.weights());
    let joined = Shape { frames: weights.len() / shape.points, ..shape };
    Observations::weighted(Sequence::new(values, joined)?, weights).map(Some)
}

/// `guess` for the last frames of `joined`, and none for the others.
pub(super) fn pad<T: Scalar>(guess: &Sequence<T>, joined: Shape) -> Result<Sequence<T>> {
    let mut values = vec![T::nan(); joined.values()? - guess.values().len()];
    values.extend_from_slice(guess.values());
    Sequence::new(values, joined)
}

/// The rigid frames of the points that both show: early in `input`, and late in `reference`.
fn alignment<T: Scalar>(
    reference: Input<'_, T>,
    input: Input<'_, T>,
) -> Result<Option<[Rigid; 2]>> {
    let (shape, lent) = (input.sequence.shape(), reference.sequence.shape().frames);
    let Some((pair, points)) = common_points(input.mask, reference.mask, shape, lent) else {
        return Ok(None);
    };
    let [own, other] = [(input, pair[0]), (reference, pair[1])].map(|(source, frame)| {
        Vec::from_iter(points.iter().map(|&point| vector(source.sequence.point(frame, point))))
    });
    fit(own, other, shape.dims).map(Some)
}

/// A frame of the `input` and one of the `lent` frames of the `reference`, and some points that both show.
fn common_points(
    input: &Mask,
    reference: &Mask,
    shape: Shape,
    lent: usize,
) -> Option<([usize; 2], Vec<usize>)> {
    let common = |[own, other]: [usize; 2]| {
        (0..shape.points).filter(move |&point| {
            input.is_observed(own, point) && reference.is_observed(other, point)
        })
    };
    // Frames ever further from the joint, and failing those, the nearest that show one common point.
    let away = |frames: usize| {
        std::iter::successors(Some(0), |step| Some(2 * step + 1))
            .take_while(move |&step| step < frames)
    };
    let pairs =
        away(shape.frames).flat_map(|own| away(lent).map(move |back| [own, lent - 1 - back]));
    let spans = input.spans().into_iter().zip(reference.spans());
    let mut shared = spans.filter(|([own, _], [other, _])| *own.max(other) != u32::MAX);
    let ([first, _], [_, last]) = shared.next()?;
    let pairs = pairs.chain([[first as usize, last as usize]]);
    let pairs = Vec::from_iter(pairs.map(|pair| (common(pair).count(), pair)));
    let most = pairs.iter().map(|&(count, _)| count).max().unwrap_or(0);
    let (count, pair) =
        *pairs.iter().find(|(count, _)| 2 * count > most).expect("the last pair shares a point");
    Some((pair, common(pair).step_by(count.div_ceil(REFERENCE_POINTS)).collect()))
}

/// The rigid frames in which the input's `own` points and the reference's `other` ones match best.
fn fit(own: Vec<Vector>, other: Vec<Vector>, dims: usize) -> Result<[Rigid; 2]> {
    if let Some(scale) = scale(&other, &own) {
        let is_alike = scale.max(scale.recip()) <= REFERENCE_SCALE;
        check(
            "the size of the reference over that of the input",
            scale,
            is_alike,
            "about 1, in the same units",
        )?;
    }
    // Small numbers keep the fit within range, whatever the units.
    let shares = vec![(own.len() as f64).recip(); own.len()];
    let origins = [mix(&own, &shares), mix(&other, &shares)];
    let size = own
        .iter()
        .flat_map(|&point| minus(point, origins[0]))
        .fold(f64::MIN_POSITIVE, |size, part| part.abs().max(size));
    let [own, other] = [(own, origins[0]), (other, origins[1])].map(|(cloud, origin)| {
        Vec::from_iter(cloud.into_iter().map(|point| minus(point, origin).map(|part| part / size)))
    });
    Ok([
        Rigid { origin: origins[0], ..Rigid::fit(&own, &other, &shares, dims) },
        Rigid { origin: origins[1], ..Rigid::IDENTITY },
    ])
}

/// The usual ratio of the distances in `a` to those in `b`, whatever their poses.
fn scale(a: &[Vector], b: &[Vector]) -> Option<f64> {
    let pairs = (0..a.len()).flat_map(|i| (0..i).map(move |j| (i, j)));
    let ratios =
        pairs.map(|(i, j)| (squared_distance(a[i], a[j]) / squared_distance(b[i], b[j])).sqrt());
    median(ratios.filter(|ratio| ratio.is_normal())).filter(|_| a.len() > 3)
}

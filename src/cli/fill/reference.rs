//! `--reference`: another recording of the subject, in the input's order of points and its units.

use std::collections::HashMap;

use crate::cli::input::Input;
use crate::cli::{Result, console, describe};
use crate::io::Description;
use crate::{Observations, Scalar, Sequence, Shape};

/// The reference, and a note on the points of the input that it lacks.
pub fn read<T: Scalar>(
    reference: &Input,
    input: &Description,
) -> Result<(Observations<T>, Option<String>)> {
    let recording = reference.open()?;
    let own = recording.description();
    let sources = sources(own, input).map_err(|cause| format!("{reference}: {cause}"))?;
    let factor = T::of(metres(own).zip(metres(input)).map_or(1.0, |(own, wanted)| own / wanted));
    let (frames, shape) =
        (recording.read::<T>()?, Shape { frames: own.shape.frames, ..input.shape });
    let matched = Sequence::from_fn(shape, |frame, point, axis| {
        sources[point].map_or(T::nan(), |source| factor * frames.point(frame, source)[axis])
    })?;
    let observed = Observations::new(matched).map_err(|error| format!("{reference}: {error}"))?;
    Ok((observed, lacking(&sources, input)))
}

fn metres(of: &Description) -> Option<f64> {
    match of.units.as_deref()? {
        "m" => Some(1.0),
        "cm" => Some(0.01),
        "mm" => Some(0.001),
        _ => None,
    }
}

fn lacking(sources: &[Option<usize>], input: &Description) -> Option<String> {
    let points = (0..sources.len()).filter(|&point| sources[point].is_none());
    let names = Vec::from_iter(points.map(|point| describe::name(input, point)));
    (!names.is_empty()).then(|| format!("the reference lacks {}", console::list(names.iter())))
}

/// For each point of `input`, that of the reference: by label if both have labels, and else by index.
fn sources(own: &Description, input: &Description) -> Result<Vec<Option<usize>>, String> {
    let is_labelled =
        !own.labels.is_empty() && !input.labels.is_empty() && own.labels != input.labels;
    if own.shape.dims != input.shape.dims
        || (!is_labelled && own.shape.points != input.shape.points)
    {
        let shapes = format!("the reference has {}, and the input {}", own.shape, input.shape);
        return Err(format!(
            "{shapes}; they need the same coordinates, and labels or as many points"
        ));
    }
    if is_labelled { by_label(own, input) } else { Ok((0..input.shape.points).map(Some).collect()) }
}

/// For each point of `input`, the point of `reference` with its label. A subject's prefix, as in
/// `Anna:LKNE`, counts only where it is needed.
fn by_label(reference: &Description, input: &Description) -> Result<Vec<Option<usize>>, String> {
    let whole = |of: &Description| {
        Vec::from_iter((0..of.shape.points).map(|point| describe::name(of, point)))
    };
    let bare = |of: &Description| {
        Vec::from_iter(
            whole(of).iter().map(|name| name.rsplit(':').next().unwrap_or(name).to_owned()),
        )
    };
    let by = |names: &dyn Fn(&Description) -> Vec<String>| {
        // A name that stands twice, on either side, matches nothing.
        let [own, wanted] = [reference, input].map(|of| {
            let mut places = HashMap::new();
            for (point, name) in names(of).into_iter().enumerate() {
                places.entry(name).and_modify(|place| *place = None).or_insert(Some(point));
            }
            places
        });
        Vec::from_iter(
            names(input).iter().map(|name| wanted[name].and(own.get(name).copied().flatten())),
        )
    };
    let sources =
        [by(&bare), by(&whole)].into_iter().max_by_key(|sources| sources.iter().flatten().count());
    sources.filter(|sources| sources.iter().any(Option::is_some)).ok_or_else(|| {
        let [own, wanted] = [reference, input].map(|of| console::list(whole(of).into_iter().take(3)));
        format!("the reference shares no label with the input: it starts with {own}, and the input with {wanted}")
    })
}

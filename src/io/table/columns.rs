//! Finds the points among the column names of a CSV file.

use std::collections::HashMap;

use crate::io::Label;

/// Bytes that start a formula in a spreadsheet, unless an apostrophe comes first.
pub(super) const FORMULA: &[u8] = b"=+-@\t\r";
const SEPARATORS: &[u8] = b"_.:- /";

#[derive(Default)]
pub(super) struct Points {
    pub labels: Vec<Label>,
    pub dims: usize,
    /// The column of each coordinate of each point.
    pub columns: Vec<usize>,
    pub units: Option<String>,
    /// Names that have two coordinates where the others have three.
    pub incomplete: Vec<Label>,
}

/// Groups the columns by point. Bare `X`, `Y`, `Z` take the name over them in the row `above`, as
/// Vicon and DeepLabCut write it.
pub(super) fn find(names: &[&[u8]], above: &[&[u8]]) -> Option<Points> {
    let mut groups: Vec<(&[u8], [Option<usize>; 3])> = Vec::new();
    let (mut open, mut over, mut units) = (HashMap::new(), &b""[..], None);
    for (column, &name) in names.iter().enumerate() {
        over = above.get(column).copied().filter(|name| !name.is_empty()).unwrap_or(over);
        let (name, unit) = split_unit(name);
        let Some((stem, axis)) = split_axis(name) else { continue };
        let stem = if stem.is_empty() && above.len() > 2 { over } else { stem };
        units = units.or(unit);
        // A name that comes again is another point.
        let group = open.entry(stem.to_ascii_lowercase()).or_insert(groups.len());
        if groups.get(*group).is_none_or(|group| group.1[axis].is_some()) {
            *group = groups.len();
            groups.push((stem, [None; 3]));
        }
        groups[*group].1[axis] = Some(column);
    }
    let leading = |axes: &[Option<usize>; 3]| axes.iter().take_while(|it| it.is_some()).count();
    let dims = groups.iter().map(|(_, axes)| leading(axes)).max().filter(|&dims| dims > 0)?;
    let mut points =
        Points { dims, units: units.map(|it| Label::from(it).to_string()), ..Points::default() };
    for (stem, axes) in groups {
        // Words such as "index" end in an x too.
        let plain = |column: usize| names[column].to_ascii_lowercase().ends_with(b"_x");
        if leading(&axes) == dims && (dims > 1 || axes[0].is_some_and(plain)) {
            points.labels.push(label(stem));
            points.columns.extend(axes[..dims].iter().flatten());
        } else if axes.iter().flatten().count() > 1 {
            points.incomplete.push(label(stem));
        }
    }
    (!points.columns.is_empty()).then_some(points)
}

/// Splits `toe_x (mm)` and `toe_x [mm]`.
pub(super) fn split_unit(name: &[u8]) -> (&[u8], Option<&[u8]>) {
    match (name.iter().rposition(|byte| b"([".contains(byte)), name.last()) {
        (Some(open), Some(b')' | b']')) => {
            (name[..open].trim_ascii(), Some(&name[open + 1..name.len() - 1]))
        }
        _ => (name, None),
    }
}

/// Splits `toe_x`, `toe.X`, `x_toe`, `X12` and `ToeX`.
fn split_axis(name: &[u8]) -> Option<(&[u8], usize)> {
    let name = name.strip_prefix(b"# ").unwrap_or(name);
    let axis = |letter: &u8| b"xyz".iter().position(|it| it.eq_ignore_ascii_case(letter));
    let (first, last) = (axis(name.first()?), axis(name.last()?));
    match name {
        [stem @ .., gap, _] if last.is_some() && SEPARATORS.contains(gap) => Some((stem, last?)),
        [_, gap, stem @ ..] if first.is_some() && SEPARATORS.contains(gap) => Some((stem, first?)),
        [_, stem @ ..] if stem.iter().all(u8::is_ascii_digit) => Some((stem, first?)),
        _ => Some((&name[..name.len() - 1], last?)),
    }
}

/// Undoes the doubled quotes and the apostrophe that guard a name.
fn label(stem: &[u8]) -> Label {
    let mut name = match stem {
        [b'\'', next, ..] if FORMULA.contains(next) => stem[1..].to_vec(),
        _ => stem.to_vec(),
    };
    let mut second = false;
    name.retain(|&byte| {
        let dropped = second && byte == b'"';
        second = byte == b'"' && !dropped;
        !dropped
    });
    name.into()
}

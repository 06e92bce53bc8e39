//! What the axes of an array mean.

use std::str::FromStr;

use super::Layout;
use crate::Shape;
use crate::io::error::fault;
use crate::io::{Error, Result, cold_sort};

/// The layout of an NPY or NPZ array, parsed from names such as `points,frames,xy`.
///
/// | name | axis |
/// | --- | --- |
/// | `frames`, `points` | as they say |
/// | `people` | individuals that each have all the points |
/// | `xy`, `xyz`, `xyc`, `yx`, `xyz_` | a letter for each entry: a coordinate, `c` for a confidence, or `_` for another |
///
/// ```
/// let mut options = pointfill::io::ReadOptions::default();
/// options.axes = Some("frames,points,xyzc".parse()?);
/// # Ok::<(), pointfill::io::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Axes {
    roles: Vec<Role>,
    letters: Vec<u8>,
}

/// In the order of our own arrays.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Frames,
    People,
    Points,
    Letters,
}

const NAMES: [(Role, &[&str]); 3] = [
    (Role::Frames, &["frames", "time"]),
    (Role::People, &["people", "individuals", "animals"]),
    (Role::Points, &["points", "keypoints", "markers"]),
];

impl FromStr for Axes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (mut roles, mut letters) = (Vec::new(), b"x".to_vec());
        for name in text.to_ascii_lowercase().split(',').map(str::trim) {
            let mut sorted = Vec::from_iter(name.bytes().filter(|&it| it != b'_'));
            cold_sort::by(&mut sorted, u8::cmp);
            let coordinates = sorted.strip_prefix(b"c").unwrap_or(&sorted);
            let role = match NAMES.iter().find(|(_, names)| names.contains(&name)) {
                Some(&(role, _)) => role,
                None if matches!(coordinates, b"x" | b"xy" | b"xyz") => {
                    letters = name.into();
                    Role::Letters
                }
                None => {
                    return Err(fault!(
                        Unsupported,
                        "\"{name}\" is not frames, points, people, or letters like xyzc"
                    ));
                }
            };
            if roles.contains(&role) {
                return Err(fault!(Unsupported, "two axes are \"{name}\""));
            }
            roles.push(role);
        }
        match roles.contains(&Role::Frames) {
            true => Ok(Self { roles, letters }),
            false => Err(fault!(Unsupported, "one axis must be the frames")),
        }
    }
}

/// Where the numbers of a sequence lie in an array.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::io) struct View {
    pub shape: Shape,
    /// The role and the length of each axis.
    axes: Vec<(Role, usize)>,
    /// The entries along the axis of letters that are the sequence's.
    entries: Vec<usize>,
    /// The entry that is a confidence.
    confidence: Option<usize>,
}

impl View {
    /// The positions in an array, laid out as stated or else in the usual way.
    pub fn of(layout: &Layout, stated: Option<&Axes>) -> Result<Self> {
        use Role::{Frames, Letters, People, Points};
        let (tuple, mut sides) = (layout.tuple(), layout.axes.clone());
        let usual = |roles: &[Role], dims: usize| Axes {
            roles: roles.to_vec(),
            letters: b"xyz"[..dims].to_vec(),
        };
        let Axes { roles, letters } = match (stated, &sides[..]) {
            (Some(stated), _) => stated.clone(),
            (_, [_, _]) => usual(&[Frames, Points], 1),
            (_, &[_, _, dims @ 1..=3] | &[1, _, _, dims @ 1..=3]) => {
                usual(&[Frames, Points, Letters], dims)
            }
            (_, &[frames, people, _, dims @ 2..=3]) if frames > people || people == 1 => {
                usual(&[Frames, People, Points, Letters], dims)
            }
            _ => {
                return Err(fault!(
                    Unsupported,
                    "an array of shape {tuple} is not (frames, points, 2 or 3), (frames, people, points, \
                     2 or 3) or (rows, columns); state its --axes, as in points,frames,xy or frames,points,xyzc"
                ));
            }
        };
        if sides.len() > roles.len() && sides[0] == 1 {
            sides.remove(0);
        }
        // A row may hold the points one after another.
        if let Some(&last) = sides.last()
            && sides.len() + 1 == roles.len()
            && roles.ends_with(&[Points, Letters])
            && last.is_multiple_of(letters.len())
            && !layout.fortran
        {
            sides.splice(sides.len() - 1.., [last / letters.len(), letters.len()]);
        }
        let axes = Vec::from_iter(roles.iter().copied().zip(sides.iter().copied()));
        if sides.len() != roles.len() || side(&axes, Letters) != letters.len() {
            return Err(fault!(Mismatch, "the axes that were stated do not fit the shape {tuple}"));
        }
        if !layout.number.is_float() {
            return Err(fault!(Unsupported, "the array holds integers, not float32 or float64"));
        }
        let entry = |letter: &u8| letters.iter().position(|it| it == letter);
        let entries = Vec::from_iter(b"xyz".iter().filter_map(entry));
        let points = side(&axes, People).saturating_mul(side(&axes, Points));
        let shape = Shape::new(side(&axes, Frames), points, entries.len());
        shape.values()?;
        Ok(Self { shape, axes, entries, confidence: entry(&b'c') })
    }

    /// A row-major `(frames, points, dims)` array.
    pub fn plain(shape: Shape) -> Self {
        let axes = vec![
            (Role::Frames, shape.frames),
            (Role::Points, shape.points),
            (Role::Letters, shape.dims),
        ];
        Self { shape, axes, entries: (0..shape.dims).collect(), confidence: None }
    }

    /// The confidences among the same array's letters, if it has them.
    pub fn confidences(&self) -> Option<Self> {
        let shape = Shape { dims: 1, ..self.shape };
        Some(Self {
            shape,
            entries: vec![self.confidence?],
            confidence: None,
            axes: self.axes.clone(),
        })
    }

    /// An array with the same axes, and a value for each point or for each of its coordinates.
    pub fn beside(&self, layout: &Layout) -> Option<Self> {
        let fits = |letters: Option<usize>, sides: &[usize]| {
            let resized = |&(role, side): &(Role, usize)| {
                Some((role, if role == Role::Letters { letters? } else { side }))
            };
            let axes = Vec::from_iter(self.axes.iter().filter_map(resized));
            let shape = Shape { dims: side(&axes, Role::Letters), ..self.shape };
            let is_alike = axes.iter().map(|(_, side)| side).eq(sides);
            is_alike.then(|| Self {
                shape,
                axes,
                entries: (0..shape.dims).collect(),
                confidence: None,
            })
        };
        let shapes = [Some(&layout.axes[..]), layout.axes.strip_prefix(&[1])].into_iter().flatten();
        shapes
            .flat_map(|sides| [None, Some(1), Some(self.shape.dims)].map(|it| fits(it, sides)))
            .flatten()
            .next()
    }

    /// Whether the axes, in row-major order, would give just the sequence.
    pub fn is_natural(&self) -> bool {
        self.axes.is_sorted_by_key(|&(role, _)| role)
            && self.entries.iter().copied().eq(0..side(&self.axes, Role::Letters))
    }

    /// How a block of `frames` frames is stored.
    pub(super) fn block(&self, frames: usize, fortran: bool) -> Block {
        let mut axes = self.axes.clone();
        if !fortran {
            axes.reverse();
        }
        let (mut strides, mut size) = ([0; 4], 1);
        for (role, side) in axes {
            strides[role as usize] = size;
            size *= if role == Role::Frames { frames } else { side };
        }
        let ([frame, person, point, letter], each) = (strides, side(&self.axes, Role::Points));
        let of_point = |index: usize| {
            self.entries
                .iter()
                .map(move |entry| index / each * person + index % each * point + entry * letter)
        };
        Block { size, frame, offsets: (0..self.shape.points).flat_map(of_point).collect() }
    }
}

/// The strides of some frames of an array, taken out of it in its own order.
pub(super) struct Block {
    pub size: usize,
    pub frame: usize,
    /// Of each coordinate of each point, in the first frame.
    pub offsets: Vec<usize>,
}

fn side(axes: &[(Role, usize)], wanted: Role) -> usize {
    axes.iter().find(|&&(role, _)| role == wanted).map_or(1, |&(_, side)| side)
}

//! PLY frames that list only the points that they saw, each with an id.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

use rayon::prelude::*;

use super::ply::Ply;
use crate::io::description::is_missing;
use crate::io::error::{fault, in_file};
use crate::io::text::Text;
use crate::io::{Description, Result, limits};

/// The points of all frames, in the order of their ids.
#[derive(Debug)]
pub(super) struct Roster {
    ids: Vec<i64>,
    /// Each id's first record within `records`, which gives a filled point its other properties.
    first_records: HashMap<i64, Range<usize>>,
    records: Text,
}

impl Roster {
    /// Reads every frame, a few at a time, and corrects `description`, which is the first one's.
    pub fn gather(files: &[PathBuf], description: &mut Description) -> Result<Self> {
        let (mut first_records, mut records) = (HashMap::new(), Vec::new());
        let (mut layout, mut bytes, mut fullest) = (None, 0, (0, &files[0]));
        for batch in files.chunks(2 * rayon::current_num_threads()) {
            let frames: Vec<_> = batch.par_iter().map(|file| Ply::read(file)).collect();
            for (file, ply) in batch.iter().zip(frames) {
                in_file(file, || {
                    let ply = ply?;
                    let own = (ply.header.binary, ply.vertices().properties.clone());
                    if *layout.get_or_insert_with(|| own.clone()) != own {
                        return Err(fault!(
                            Mismatch,
                            "its vertex properties are not the first frame's"
                        ));
                    }
                    for (id, record) in ids(&ply)?.into_iter().zip(ply.bounds.windows(2)) {
                        first_records.entry(id).or_insert_with(|| {
                            let start = records.len();
                            records.extend_from_slice(&ply.text.bytes[record[0]..record[1]]);
                            end_line(&ply, &mut records);
                            start..records.len()
                        });
                    }
                    bytes += ply.text.bytes.len() as u64;
                    if ply.positions.len() > fullest.0 {
                        fullest = (ply.positions.len(), file);
                    }
                    Ok(())
                })?;
            }
        }
        let ids = numbering(first_records.keys().copied().collect());
        let roster = Self { ids, first_records, records: Text::plain(records) };
        in_file(fullest.1, || roster.describe(&Ply::read(fullest.1)?, description))?;
        limits::check_density(description.shape, bytes)?;
        Ok(roster)
    }

    /// Faces and colours are known only if the `fullest` frame has every point.
    fn describe(&self, fullest: &Ply, description: &mut Description) -> Result<()> {
        let points = self.points(fullest)?;
        fullest.describe(description)?;
        let Description { shape, labels, faces, colours, .. } = description;
        if points.len() < self.ids.len() {
            (*faces, *colours) = Default::default();
        }
        faces.iter_mut().flatten().for_each(|corner| *corner = points[*corner]);
        colours.clone().into_iter().zip(&points).for_each(|(it, &point)| colours[point] = it);
        shape.points = self.ids.len();
        *labels = self.ids.iter().map(|id| id.to_string().into()).collect();
        Ok(())
    }

    /// The point that each vertex of a frame is.
    fn points(&self, ply: &Ply) -> Result<Vec<usize>> {
        let mut listed = vec![false; self.ids.len()];
        let mut find = |id: i64| {
            let guess = id.wrapping_sub(*self.ids.first()?) as usize;
            let point = Some(guess).filter(|&guess| self.ids.get(guess) == Some(&id));
            let point = point.or_else(|| self.ids.binary_search(&id).ok())?;
            (!std::mem::replace(&mut listed[point], true)).then_some(point)
        };
        let points = ids(ply)?.into_iter();
        points.map(|id| find(id).ok_or_else(|| fault!(Malformed, "id {id} occurs twice"))).collect()
    }

    pub fn positions(&self, ply: &Ply) -> Result<Vec<[f64; 3]>> {
        let mut positions = vec![[f64::NAN; 3]; self.ids.len()];
        self.points(ply)?
            .iter()
            .zip(&ply.positions)
            .for_each(|(&point, &at)| positions[point] = at);
        Ok(positions)
    }

    /// The frame with its points at `positions`, and with those that it lacked and that are known.
    pub fn edit(&self, ply: &Ply, positions: &[[f64; 3]]) -> Result<Vec<u8>> {
        let mut wanted: Vec<_> = positions.iter().map(|position| !is_missing(position)).collect();
        let mut rows: Vec<_> = self.points(ply)?.into_iter().zip((0..).map(Some)).collect();
        rows.iter().for_each(|&(point, _)| wanted[point] = false);
        rows.extend((0..wanted.len()).filter(|&point| wanted[point]).map(|point| (point, None)));
        // Other elements may refer to vertices by their place, which must then stay.
        let alone = ply.header.elements.iter().all(|it| it.count == 0 || it.name == b"vertex");
        let grown = rows.len() > ply.positions.len();
        if alone && grown {
            rows.sort_unstable();
        }
        ply.with_vertices(rows.len(), &|copy| {
            rows.iter().try_for_each(|&(point, vertex)| {
                let (id, position) = (self.ids[point], &positions[point]);
                if grown {
                    end_line(ply, copy);
                }
                match (vertex, self.first_records.get(&id)) {
                    (Some(vertex), _) => ply.append_vertex(vertex, position, copy),
                    (None, Some(record)) => {
                        ply.append_moved(&self.records, record.clone(), position, copy)
                    }
                    (None, None) => ply.append_new(id, position, copy),
                }
            })
        })
    }
}

fn ids(ply: &Ply) -> Result<Vec<i64>> {
    const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    let whole = |&id: &f64| match id.abs() < EXACT && id as i64 as f64 == id {
        true => Ok(id as i64),
        false => Err(fault!(Malformed, "the id {id:e} is not a whole number below 2^53")),
    };
    ply.ids.as_ref().ok_or_else(|| fault!(Mismatch, "it has no ids"))?.iter().map(whole).collect()
}

/// Ids that run from 0 or 1 with few holes are indices, and the holes are points that were never
/// seen. Any others are only names.
fn numbering(mut ids: Vec<i64>) -> Vec<i64> {
    ids.sort_unstable();
    match ids[..] {
        [first @ (0 | 1), .., last] if 2 * (last - first + 1) <= 3 * ids.len() as i64 => {
            (first..=last).collect()
        }
        _ => ids,
    }
}

/// The last record of an ASCII file may lack its line end.
fn end_line(ply: &Ply, text: &mut Vec<u8>) {
    if !ply.header.binary && !matches!(text.last(), Some(b'\n' | b'\r')) {
        text.push(b'\n');
    }
}

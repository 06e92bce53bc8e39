//! The vertices and faces of a PLY file. Edits touch only `x`, `y` and `z`.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use super::ply_body::{Body, Uniform};
use super::ply_header::{Element, Header};
use crate::io::description::{check_faces, has_changed};
use crate::io::error::fault;
use crate::io::number::{Kind, Number};
use crate::io::text::{Splice, Text};
use crate::io::{Description, Precision, Result};

/// Names of the vertex property that says which point a vertex is.
const IDS: [&str; 8] =
    ["id", "point_id", "vertex_id", "track_id", "particle_id", "index", "vertex_index", "idx"];

pub(super) struct Ply {
    pub text: Text,
    pub header: Header,
    /// The index of the vertices among the elements, and of `x`, `y`, `z` among their properties.
    vertex: usize,
    axes: [usize; 3],
    /// The offset of each element's first record.
    starts: Vec<usize>,
    pub positions: Vec<[f64; 3]>,
    pub ids: Option<Vec<f64>>,
    /// The offset of each vertex's record, and of the end of the last.
    pub bounds: Vec<usize>,
}

impl Ply {
    pub fn read(path: &Path) -> Result<Self> {
        let text = Text::read(path)?;
        let header = Header::parse(&text)?;
        let found = header.elements.iter().position(|it| it.name == b"vertex").and_then(|vertex| {
            let find = |name| header.elements[vertex].find(&[name], false);
            Some((vertex, [find("x")?, find("y")?, find("z")?]))
        });
        let (vertex, axes) =
            found.ok_or_else(|| fault!(Unsupported, "the file has no vertices with x, y and z"))?;
        let id = header.elements[vertex].find(&IDS, false);
        let body = Body { text: &text, binary: header.binary };
        let (mut starts, mut positions, mut ids, mut bounds) = (vec![], vec![], vec![], vec![]);
        let mut cursor = header.end;
        for (index, element) in header.elements.iter().enumerate() {
            starts.push(cursor);
            if let Some(records) = body.uniform(element, cursor) {
                if index == vertex {
                    positions = uniform_positions(element, &records, axes);
                    ids.extend(id.into_iter().flat_map(|id| column(element, &records, id)));
                    bounds.extend((0..element.count + 1).map(|it| cursor + it * records.size));
                }
                cursor += records.bytes.len();
                continue;
            }
            if index != vertex {
                cursor = body.each(element, cursor, |_, _, _| Ok(()))?;
                continue;
            }
            for _ in 0..element.count {
                let mut position = [0.0; 3];
                bounds.push(cursor);
                body.record(element, &mut cursor, |property, span| {
                    let value = || body.value(element.properties[property].number, span);
                    match axes.iter().position(|&axis| axis == property) {
                        Some(axis) => position[axis] = value()?,
                        None if id == Some(property) => ids.push(value()?),
                        None => {}
                    }
                    Ok(())
                })?;
                positions.push(position);
            }
            bounds.push(cursor);
        }
        if !header.binary && !text.bytes[cursor..].trim_ascii().is_empty() {
            return Err(body.at(cursor, fault!(Malformed, "the header announces no more lines")));
        }
        let ids = id.map(|_| ids);
        Ok(Self { text, header, vertex, axes, starts, positions, ids, bounds })
    }

    pub fn vertices(&self) -> &Element {
        &self.header.elements[self.vertex]
    }

    /// Whether the ids tell the vertices apart, and are not, say, the numbers of segments.
    pub fn has_distinct_ids(&self) -> bool {
        let mut seen = HashSet::new();
        self.ids.as_ref().is_some_and(|ids| ids.iter().all(|&id| seen.insert(id as i64)))
    }

    pub fn describe(&self, description: &mut Description) -> Result<()> {
        let vertices = self.vertices();
        let double =
            |&axis: &usize| vertices.properties[axis].number.precision() == Precision::Double;
        description.precision =
            if self.axes.iter().any(double) { Precision::Double } else { Precision::Single };
        description.shape.points = self.positions.len();
        description.colours = self.colours()?;
        description.faces = self.faces()?;
        check_faces(&description.faces, vertices.count)
    }

    fn colours(&self) -> Result<Vec<[u8; 3]>> {
        let (body, vertices) = (self.body(), self.vertices());
        let names = [["red", "diffuse_red"], ["green", "diffuse_green"], ["blue", "diffuse_blue"]];
        let [Some(red), Some(green), Some(blue)] = names.map(|it| vertices.find(&it, false)) else {
            return Ok(Vec::new());
        };
        let mut colours = vec![[0.0; 3]; vertices.count];
        body.each(vertices, self.starts[self.vertex], |vertex, property, span| {
            if let Some(channel) = [red, green, blue].iter().position(|&it| it == property) {
                colours[vertex][channel] =
                    body.value(vertices.properties[property].number, span)?;
            }
            Ok(())
        })?;
        Ok(super::to_bytes(&colours, vertices.properties[red].number.is_float()))
    }

    fn faces(&self) -> Result<Vec<Vec<usize>>> {
        let (body, mut faces) = (self.body(), Vec::<Vec<_>>::new());
        let mut elements = self.header.elements.iter().zip(&self.starts);
        let Some((element, &start)) = elements.find(|(it, _)| it.name == b"face") else {
            return Ok(faces);
        };
        let corners = element.find(&["vertex_indices", "vertex_index"], true);
        body.each(element, start, |face, property, span| {
            if corners == Some(property) {
                faces.resize(face + 1, Vec::new());
                let corner = body.value(element.properties[property].number, span)?;
                faces[face].push(if corner >= 0.0 { corner as usize } else { usize::MAX });
            }
            Ok(())
        })?;
        faces.retain(|face| face.len() > 1);
        Ok(faces)
    }

    pub fn edit(&self, positions: &[[f64; 3]]) -> Result<Vec<u8>> {
        self.with_vertices(positions.len(), &|copy| {
            let mut vertices = positions.iter().enumerate();
            vertices.try_for_each(|(vertex, position)| self.append_vertex(vertex, position, copy))
        })
    }

    /// The file with the `count` vertices that `append` writes in place of its own.
    pub fn with_vertices(
        &self,
        count: usize,
        append: &dyn Fn(&mut Vec<u8>) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let (source, vertices) = (&self.text.bytes, self.vertices());
        let mut copy = Vec::with_capacity(source.len() + 24 * count);
        let mut splice = Splice::new(source, 0..source.len(), &mut copy);
        if count != vertices.count {
            splice.replace(vertices.count_span.clone()).extend(count.to_string().bytes());
        }
        append(splice.replace(self.bounds[0]..self.bounds[vertices.count]))?;
        splice.finish();
        Ok(self.text.encode(copy))
    }

    pub fn append_vertex(&self, vertex: usize, at: &[f64; 3], copy: &mut Vec<u8>) -> Result<()> {
        let record = self.bounds[vertex]..self.bounds[vertex + 1];
        if has_changed(&self.positions[vertex], at) {
            return self.append_moved(&self.text, record, at, copy);
        }
        copy.extend_from_slice(&self.text.bytes[record]);
        Ok(())
    }

    /// Appends a vertex `record` of `text`, which has this file's layout, with another position.
    pub fn append_moved(
        &self,
        text: &Text,
        record: Range<usize>,
        position: &[f64; 3],
        copy: &mut Vec<u8>,
    ) -> Result<()> {
        let (body, element) = (Body { text, ..self.body() }, self.vertices());
        let mut splice = Splice::new(&text.bytes, record.clone(), copy);
        body.record(element, &mut { record.start }, |property, span| {
            let Some(axis) = self.axes.iter().position(|&axis| axis == property) else {
                return Ok(());
            };
            body.append(element.properties[property].number, position[axis], splice.replace(span))
        })?;
        splice.finish();
        Ok(())
    }

    /// Appends a vertex that no frame lists. Its other properties are 0, and its lists empty.
    pub fn append_new(&self, id: i64, position: &[f64; 3], copy: &mut Vec<u8>) -> Result<()> {
        let (body, element) = (self.body(), self.vertices());
        for (index, property) in element.properties.iter().enumerate() {
            let value = match self.axes.iter().position(|&axis| axis == index) {
                Some(axis) => position[axis],
                None if element.find(&IDS, false) == Some(index) => id as f64,
                None => 0.0,
            };
            body.append(property.length.unwrap_or(property.number), value, copy)?;
            if !body.binary {
                copy.push(if index + 1 < element.properties.len() { b' ' } else { b'\n' });
            }
        }
        Ok(())
    }

    fn body(&self) -> Body<'_> {
        Body { text: &self.text, binary: self.header.binary }
    }
}

/// The value of `property` in each record.
fn column(of: &Element, records: &Uniform<'_>, property: usize) -> impl Iterator<Item = f64> {
    let (number, offset) = (of.properties[property].number, records.offsets[property]);
    records.bytes.chunks_exact(records.size).map(move |record| number.decode(&record[offset..]))
}

fn uniform_positions(of: &Element, records: &Uniform<'_>, axes: [usize; 3]) -> Vec<[f64; 3]> {
    const FLOAT: Number = Number::little(Kind::F32);
    let [x, y, z] = axes.map(|axis| records.offsets[axis]);
    let each = records.bytes.chunks_exact(records.size);
    match axes.map(|axis| of.properties[axis].number) {
        // With the usual type as a constant, a value is a plain load.
        [FLOAT, FLOAT, FLOAT] => each
            .map(|it| [FLOAT.decode(&it[x..]), FLOAT.decode(&it[y..]), FLOAT.decode(&it[z..])])
            .collect(),
        [a, b, c] => {
            each.map(|it| [a.decode(&it[x..]), b.decode(&it[y..]), c.decode(&it[z..])]).collect()
        }
    }
}

/// The header and the faces of a new little-endian file.
pub(super) fn surround(of: &Description) -> Result<[Vec<u8>; 2]> {
    let float = if of.precision == Precision::Single { "float" } else { "double" };
    let mut header =
        format!("ply\nformat binary_little_endian 1.0\nelement vertex {}\n", of.shape.points);
    header.extend(["x", "y", "z"].map(|axis| format!("property {float} {axis}\n")));
    if !of.colours.is_empty() {
        header.extend(["red", "green", "blue"].map(|name| format!("property uchar {name}\n")));
    }
    let small = of.faces.iter().all(|face| face.len() <= u8::MAX.into());
    let (name, length) = if small { ("uchar", Kind::U8) } else { ("int", Kind::I32) };
    if !of.faces.is_empty() {
        let count = of.faces.len();
        header += &format!("element face {count}\nproperty list {name} int vertex_indices\n");
    }
    let mut faces = Vec::new();
    for face in &of.faces {
        Number::little(length).append(face.len() as f64, &mut faces)?;
        faces.extend(face.iter().flat_map(|&corner| (corner as u32).to_le_bytes()));
    }
    Ok([(header + "end_header\n").into_bytes(), faces])
}

pub(super) fn append_vertices(
    of: &Description,
    positions: &[[f64; 3]],
    bytes: &mut Vec<u8>,
) -> Result<()> {
    for (point, position) in positions.iter().enumerate() {
        position.iter().try_for_each(|&value| Number::float(of.precision).append(value, bytes))?;
        bytes.extend(of.colours.get(point).into_iter().flatten());
    }
    Ok(())
}

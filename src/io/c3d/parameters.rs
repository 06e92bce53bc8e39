//! The parameter section of a C3D file: a chain of groups and of typed arrays that belong to them.

use std::collections::HashMap;

use crate::io::Result;
use crate::io::error::fault;
use crate::io::number::{Kind, Number};

/// The parameters by `GROUP:NAME`.
pub(super) struct Parameters<'a> {
    by_name: HashMap<String, Parameter<'a>>,
    float: Number,
}

pub(super) struct Parameter<'a> {
    /// -1 for text, or else the size of a number.
    kind: i8,
    dimensions: &'a [u8],
    data: &'a [u8],
    /// Where the data lie in the file.
    pub offset: usize,
}

impl<'a> Parameters<'a> {
    /// Follows the chain from `cursor` to its end, or to the end of `bytes`, which stop where the
    /// frames begin.
    pub fn parse(bytes: &'a [u8], mut cursor: usize, float: Number) -> Result<Self> {
        let (mut groups, mut members) = (HashMap::new(), Vec::new());
        let mut overrun = None;
        while let Some(&[length, group, ref rest @ ..]) = bytes.get(cursor..) {
            let (length, group) = (usize::from((length as i8).unsigned_abs()), group as i8);
            if length == 0 || group == 0 {
                break;
            }
            let parameter = Parameter::parse(bytes, cursor + length + 4);
            let Some(head) = rest.get(..length + 2).filter(|_| group < 0 || parameter.is_some())
            else {
                overrun = Some(cursor);
                break;
            };
            let (name, link) = head.split_at(length);
            let name = String::from_utf8_lossy(name).trim().to_ascii_uppercase();
            match parameter.filter(|_| group > 0) {
                Some(parameter) => members.push((group.unsigned_abs(), name, parameter)),
                None => drop(groups.insert(group.unsigned_abs(), name)),
            }
            match float.with(Kind::U16).decode(link) as usize {
                0 => break,
                step => cursor += 2 + length + step,
            }
        }
        let named = members.into_iter().filter_map(|(group, name, parameter)| {
            Some((format!("{}:{name}", groups.get(&group)?), parameter))
        });
        let parameters = Self { by_name: named.collect(), float };
        // Some writers leave junk after the last record.
        match overrun.filter(|_| parameters.get("POINT:LABELS").is_none()) {
            Some(at) => Err(fault!(Malformed, "a parameter runs past its section").at_byte(at)),
            None => Ok(parameters),
        }
    }

    pub fn get(&self, name: &str) -> Option<&Parameter<'a>> {
        self.by_name.get(name)
    }

    /// Entry `index` of a numeric parameter. Integers are counts, so they are read as unsigned.
    pub fn number(&self, name: &str, index: usize) -> Option<f64> {
        let parameter = self.get(name)?;
        let number = match parameter.kind {
            1 => self.float.with(Kind::U8),
            2 => self.float.with(Kind::U16),
            4 => self.float,
            _ => return None,
        };
        parameter.data.chunks_exact(number.size()).nth(index).map(|bytes| number.decode(bytes))
    }

    /// The strings of a parameter and of its continuations `NAME2`, `NAME3` and so on, unpadded.
    pub fn strings(&self, name: &str) -> Vec<&'a [u8]> {
        let further = (2..).map_while(|part| self.get(&format!("{name}{part}")));
        let parts = self.get(name).into_iter().chain(further).filter(|part| part.kind == -1);
        let padded = parts.flat_map(|part| {
            part.data.chunks(part.dimensions.first().map_or(1, |&width| width.max(1).into()))
        });
        padded.map(|it| it.split(|&byte| byte == 0).next().unwrap_or(it).trim_ascii()).collect()
    }
}

impl<'a> Parameter<'a> {
    fn parse(bytes: &'a [u8], start: usize) -> Option<Self> {
        let &[kind, rank, ref rest @ ..] = bytes.get(start..)? else { return None };
        let (kind, (dimensions, rest)) = (kind as i8, rest.split_at_checked(rank.into())?);
        let mut sides = dimensions.iter().map(|&side| usize::from(side));
        let size = sides.try_fold(usize::from(kind.unsigned_abs()), usize::checked_mul)?;
        Some(Self {
            kind,
            dimensions,
            data: rest.get(..size)?,
            offset: start + 2 + dimensions.len(),
        })
    }

    pub fn is_float(&self) -> bool {
        self.kind == 4 && !self.data.is_empty()
    }
}

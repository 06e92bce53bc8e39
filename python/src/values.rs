//! Arrays, results, messages and errors, as each side has them.

use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;

use numpy::{IntoPyArray, PyReadonlyArray1};
use pointfill::Shape;
use pointfill::cli::embed::{Floats, Output, UnknownOption};
use pointfill::io::{self, Description, ErrorKind, Held, Label};
use pyo3::exceptions::{PyFileExistsError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// A copy of an array, which Python can no longer change.
#[pyclass(frozen, from_py_object)]
#[derive(Clone)]
pub struct Array(pub Held);

#[pymethods]
impl Array {
    #[new]
    fn new(
        name: PathBuf,
        data: PyReadonlyArray1<'_, u8>,
        dtype: &str,
        shape: Vec<usize>,
        like: Option<&Recording>,
        labels: Vec<String>,
        cuts: Vec<usize>,
    ) -> PyResult<Self> {
        let mut held = Held::new(name, data.as_slice()?.to_vec(), dtype, shape)
            .map_err(|it| error(it.into()))?;
        held.like = like.map(|it| it.0.description().clone());
        (held.labels, held.cuts) = (labels.into_iter().map(Label::from).collect(), cuts);
        Ok(Self(held))
    }
}

#[pyclass(frozen)]
pub struct Recording(pub Arc<io::Recording>);

pub fn output(py: Python<'_>, output: Output) -> PyResult<Bound<'_, PyDict>> {
    let dict = sequence(py, output.shape, output.points, &output.notes)?;
    dict.set_item("uncertainty", floats(py, output.uncertainty))?;
    dict.set_item("filled", output.filled.into_pyarray(py))?;
    dict.set_item("suspect", output.suspect.into_pyarray(py))?;
    dict.set_item("report", output.report)?;
    dict.set_item("summary", output.summary)?;
    Ok(dict)
}

pub fn contents<'py>(
    py: Python<'py>,
    of: &Description,
    points: Floats,
    confidences: Option<Vec<f32>>,
    notes: &[String],
) -> PyResult<Bound<'py, PyDict>> {
    let dict = sequence(py, of.shape, points, notes)?;
    dict.set_item("confidence", confidences.map(|it| it.into_pyarray(py)))?;
    dict.set_item("labels", Vec::from_iter(of.labels.iter().map(Label::to_string_lossy)))?;
    dict.set_item("rate", of.rate)?;
    dict.set_item("units", &of.units)?;
    dict.set_item("faces", &of.faces)?;
    Ok(dict)
}

fn sequence<'py>(
    py: Python<'py>,
    shape: Shape,
    points: Floats,
    notes: &[String],
) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    dict.set_item("shape", (shape.frames, shape.points, shape.dims))?;
    dict.set_item("points", floats(py, points))?;
    dict.set_item("notes", messages(notes))?;
    Ok(dict)
}

fn floats(py: Python<'_>, values: Floats) -> Bound<'_, PyAny> {
    match values {
        Floats::Single(values) => values.into_pyarray(py).into_any(),
        Floats::Double(values) => values.into_pyarray(py).into_any(),
    }
}

pub fn error(error: Box<dyn Error + Send + Sync>) -> PyErr {
    let text = message(&error.to_string());
    match error.downcast_ref::<io::Error>().map(io::Error::kind) {
        Some(ErrorKind::System(kind)) => std::io::Error::new(kind, text).into(),
        Some(ErrorKind::Overwrite) => PyFileExistsError::new_err(text),
        _ if error.is::<UnknownOption>() => PyTypeError::new_err(text),
        _ => PyValueError::new_err(text),
    }
}

pub fn messages(lines: &[String]) -> Vec<String> {
    lines.iter().map(|it| message(it)).collect()
}

/// Spells each flag as Python does: `--max-gap` becomes `max_gap`.
fn message(text: &str) -> String {
    let word = |word: &str| match word.split_once("--") {
        Some((quote @ ("" | "'" | "("), flag)) => format!("{quote}{}", flag.replace('-', "_")),
        _ => word.to_owned(),
    };
    Vec::from_iter(text.split(' ').map(word)).join(" ")
}

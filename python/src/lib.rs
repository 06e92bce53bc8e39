//! Conversions between Python and `pointfill::cli::embed`. The package in `pointfill/` wraps them.

mod calls;
mod values;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;
    use std::sync::{Arc, Mutex};

    use numpy::{IntoPyArray, PyArray1};
    use pointfill::Shape;
    use pointfill::cli::{self, embed};
    use pointfill::io::{Description, Held, Precision};
    use pyo3::prelude::*;
    use pyo3::types::PyDict;

    #[pymodule_export]
    use super::calls::Call;
    use super::values::{self, contents, output};
    #[pymodule_export]
    use super::values::{Array, Recording};

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const LEAST_LIKELIHOOD: f32 = embed::LEAST_LIKELIHOOD;

    type Dict<'py> = Bound<'py, PyDict>;

    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| cli::main(arguments))
    }

    #[pyfunction]
    fn fill<'py>(py: Python<'py>, xyz: Array, call: &Call) -> PyResult<Dict<'py>> {
        output(py, call.run(py, |call| embed::fill(xyz.0, call))?)
    }

    #[pyfunction]
    fn evaluate(py: Python<'_>, xyz: Array, call: &Call) -> PyResult<(String, Vec<String>)> {
        let (table, notes) = call.run(py, |call| embed::evaluate(xyz.0, call))?;
        Ok((table, values::messages(&notes)))
    }

    #[derive(FromPyObject)]
    enum Scans {
        Folder(PathBuf),
        Clouds(Vec<Array>),
    }

    #[pyfunction]
    fn track<'py>(py: Python<'py>, scans: Scans, call: &Call) -> PyResult<Dict<'py>> {
        let (folder, clouds) = match scans {
            Scans::Folder(folder) => (Some(folder), Vec::new()),
            Scans::Clouds(clouds) => (None, clouds.into_iter().map(|it| it.0).collect()),
        };
        output(py, call.run(py, |call| embed::track(folder, clouds, call))?)
    }

    #[pyfunction]
    fn compare<'py>(
        py: Python<'py>,
        metric: String,
        truth: Array,
        result: Array,
        call: &Call,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let values = call.run(py, move |call| embed::compare(&metric, truth.0, result.0, call))?;
        Ok(values.into_pyarray(py))
    }

    #[pyfunction]
    fn timeline(times: Vec<f64>) -> (Vec<usize>, Vec<usize>) {
        Held::timeline(&times)
    }

    #[pymethods]
    impl Recording {
        #[staticmethod]
        fn open<'py>(py: Python<'py>, path: PathBuf, call: &Call) -> PyResult<(Self, Dict<'py>)> {
            let ((recording, points, notes), confidences) = call.run(py, |call| {
                let read = embed::read(path, call)?;
                let confidences = read.0.confidences(0..read.0.description().shape.frames)?;
                Ok((read, confidences))
            })?;
            let contents = contents(py, recording.description(), points, confidences, &notes)?;
            Ok((Self(Arc::new(recording)), contents))
        }

        fn write(
            &self,
            py: Python<'_>,
            path: PathBuf,
            points: Array,
            call: &Call,
        ) -> PyResult<Vec<String>> {
            let recording = Arc::clone(&self.0);
            call.run_to_end(py, move || embed::write(&recording, &path, points.0))
        }
    }

    /// A call takes the stream out and puts it back, so one that was interrupted stays out.
    #[pyclass(frozen)]
    struct Stream {
        stream: Mutex<Option<embed::Stream>>,
        call: Py<Call>,
    }

    #[pymethods]
    impl Stream {
        #[new]
        fn new(
            points: usize,
            dims: usize,
            is_single: bool,
            delay: usize,
            context: usize,
            call: Bound<'_, Call>,
        ) -> PyResult<Self> {
            let precision = if is_single { Precision::Single } else { Precision::Double };
            let description = Description::new(Shape::new(1, points, dims), precision);
            let start = move |call: &_| embed::Stream::new(description, [delay, context], call);
            let stream = Mutex::new(Some(call.get().run(call.py(), start)?));
            Ok(Self { stream, call: call.unbind() })
        }

        fn push<'py>(
            &self,
            py: Python<'py>,
            frame: Array,
            confidence: Option<Array>,
        ) -> PyResult<Option<Dict<'py>>> {
            let mut stream = self.take()?;
            let (batch, stream) = self
                .call
                .get()
                .run(py, |_| Ok((stream.push(frame.0, confidence.map(|it| it.0)), stream)))?;
            *self.slot() = Some(stream);
            batch.map_err(values::error)?.map(|it| output(py, it)).transpose()
        }

        fn finish<'py>(&self, py: Python<'py>) -> PyResult<Option<Dict<'py>>> {
            let stream = self.take()?;
            self.call.get().run(py, |_| stream.finish())?.map(|it| output(py, it)).transpose()
        }
    }

    impl Stream {
        fn slot(&self) -> std::sync::MutexGuard<'_, Option<embed::Stream>> {
            self.stream.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
        }

        fn take(&self) -> PyResult<embed::Stream> {
            let gone =
                || values::error("the stream has ended, or another thread is using it".into());
            self.slot().take().ok_or_else(gone)
        }
    }
}

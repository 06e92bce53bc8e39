//! Work runs on threads of its own. The calling thread waits without the GIL, and is the only one that
//! touches Python: it reports progress, and notices Ctrl-C.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pointfill::cli::{Result, embed};
use pointfill::solvers::Progress;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::values::{Array, error};

/// How long Ctrl-C may go unnoticed.
const PATIENCE: Duration = Duration::from_millis(50);

#[derive(FromPyObject)]
enum Setting {
    Switch(bool),
    Text(String),
    Array(Py<Array>),
}

#[derive(Default)]
struct News {
    /// Those that are yet to be reported.
    steps: Vec<Progress>,
    has_ended: bool,
}

/// From the work to the thread that waits for it.
#[derive(Default)]
struct Mailbox {
    news: Mutex<News>,
    arrived: Condvar,
    is_cancelled: AtomicBool,
}

impl Mailbox {
    fn news(&self) -> MutexGuard<'_, News> {
        self.news.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait(&self) -> News {
        let is_quiet = |news: &mut News| news.steps.is_empty() && !news.has_ended;
        let waited = self.arrived.wait_timeout_while(self.news(), PATIENCE, is_quiet);
        std::mem::take(&mut waited.unwrap_or_else(PoisonError::into_inner).0)
    }
}

/// The options of a call, and its callback.
#[pyclass(frozen)]
pub struct Call {
    call: embed::Call,
    mailbox: Arc<Mailbox>,
    progress: Option<Py<PyAny>>,
}

#[pymethods]
impl Call {
    #[new]
    fn new(flags: Vec<(String, Setting)>, progress: Option<Py<PyAny>>) -> Self {
        let option = |(name, setting)| match setting {
            Setting::Switch(is_on) => (name, embed::Setting::Switch(is_on)),
            Setting::Text(text) => (name, embed::Setting::Text(text)),
            Setting::Array(array) => (name, embed::Setting::Array(array.get().0.clone().into())),
        };
        let (mailbox, is_heard) = (Arc::new(Mailbox::default()), progress.is_some());
        let shared = Arc::clone(&mailbox);
        let listener = move |step: &Progress| {
            if is_heard {
                shared.news().steps.push(step.clone());
                shared.arrived.notify_one();
            }
            match shared.is_cancelled.load(Ordering::Relaxed) {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        };
        let call = embed::Call::new(flags.into_iter().map(option).collect(), Arc::new(listener));
        Self { call, mailbox, progress }
    }
}

impl Call {
    /// On Ctrl-C or an error in the callback, this returns at once, and the work ends with its step.
    pub fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&embed::Call) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let (call, mailbox) = (self.call.clone(), Arc::clone(&self.mailbox));
        let (pool, (sender, receiver)) = (call.pool().map_err(error)?, std::sync::mpsc::channel());
        pool.spawn(move || {
            sender.send(catch_unwind(AssertUnwindSafe(|| work(&call)))).ok();
            mailbox.news().has_ended = true;
            mailbox.arrived.notify_one();
        });
        self.attend(py)
            .inspect_err(|_| self.mailbox.is_cancelled.store(true, Ordering::Relaxed))?;
        match receiver.recv() {
            Ok(Ok(outcome)) => outcome.map_err(error),
            _ => Err(PyRuntimeError::new_err("a fault in pointfill")),
        }
    }

    /// For work that must not be left behind, since it writes a file.
    pub fn run_to_end<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> PyResult<T> {
        py.detach(|| self.call.pool()?.install(work)).map_err(error)
    }

    fn attend(&self, py: Python<'_>) -> PyResult<()> {
        loop {
            let News { steps, has_ended } = py.detach(|| self.mailbox.wait());
            py.check_signals()?;
            for (step, callback) in steps.iter().zip(self.progress.iter().cycle()) {
                let Progress { stage, iteration, residual, elapsed, .. } = step;
                callback.call1(py, (stage, iteration, residual, elapsed.as_secs_f64()))?;
            }
            if has_ended {
                return Ok(());
            }
        }
    }
}

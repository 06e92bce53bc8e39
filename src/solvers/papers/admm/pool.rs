//! Work spaces that parallel tasks share.

use std::sync::{Mutex, PoisonError};

/// Work spaces, of which there are only as many as tasks that run at once.
#[derive(Default)]
pub(super) struct Pool<S>(Mutex<Vec<S>>);

impl<S: Default> Pool<S> {
    pub fn with<R>(&self, task: impl FnOnce(&mut S) -> R) -> R {
        let idle = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut space = idle().pop().unwrap_or_default();
        let result = task(&mut space);
        idle().push(space);
        result
    }
}

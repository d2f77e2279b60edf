//! Where `progress` keeps its graph of recoveries between one state and the next.

use std::any::Any;
use std::cell::Cell;

use thread_local::ThreadLocal;

/// A graph for each thread, so that it stays in that core's cache. A copy of a system may be edited,
/// so a copy of this starts empty.
#[derive(Default)]
pub struct Recoveries(ThreadLocal<Cell<Option<Box<dyn Any + Send>>>>);

impl Clone for Recoveries {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Recoveries {
    pub(crate) fn take<Graph: Any>(&self) -> Option<Box<Graph>> {
        self.0.get_or_default().take()?.downcast().ok()
    }

    pub(crate) fn keep(&self, graph: Box<dyn Any + Send>) {
        self.0.get_or_default().set(Some(graph));
    }
}

//! What a replaced rule sees besides its arguments.
//!
//! Rules are plain functions, which Raft calls knowing nothing of variants. So for the length of each call into
//! Raft, the thread keeps the rest here.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use raftcheck_system::ServerId;

use super::Variant;

thread_local! {
    static CURRENT: RefCell<Option<Rc<dyn Any>>> = const { RefCell::new(None) };
}

/// The server that a rule is asked about.
pub struct Current<V: Variant> {
    pub id: ServerId,
    pub parameters: Arc<V>,
    /// The variant's state, as it was when Raft was called.
    pub own: V::State,
}

/// Puts back the server of an outer call, even after a panic.
struct Outer(Option<Rc<dyn Any>>);

impl Drop for Outer {
    fn drop(&mut self) {
        CURRENT.set(self.0.take());
    }
}

impl<V: Variant> Current<V> {
    pub(super) fn get() -> Rc<Self> {
        let current = CURRENT.with_borrow(Clone::clone);
        (current.and_then(|current| current.downcast().ok())).expect(
            "only a rule may ask for the current server, and not `apply`, which all servers share",
        )
    }

    /// Makes a `call` into Raft for this server.
    pub(super) fn during<R>(self, call: impl FnOnce() -> R) -> R {
        let _outer = Outer(CURRENT.replace(Some(Rc::new(self))));
        call()
    }
}

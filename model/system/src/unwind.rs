//! Turning a panic in a handler into a value, without the usual print-out.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static LAST: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Runs `code`. If it panics, gives the message and the place.
pub fn catch<R>(code: impl FnOnce() -> R) -> Result<R, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CATCHING.get() {
                return usual(info);
            }
            let place = info
                .location()
                .map(|at| format!(" (at {}:{})", at.file(), at.line()));
            let message = info.payload_as_str().unwrap_or("a panic");
            LAST.set(format!("{message}{}", place.unwrap_or_default()));
        }));
    });
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(code));
    CATCHING.set(outer);
    // A panic that is resumed from elsewhere calls no hook, and has its place in its message.
    result.map_err(|panic| match (LAST.take(), panic.downcast::<String>()) {
        (none, Ok(words)) if none.is_empty() => *words,
        (words, _) => words,
    })
}

//! Signals that ask the process to stop. The first one stops the search in good order.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// The exit code of a process that a second signal ends.
const INCOMPLETE: c_int = 3;

static SIGNALLED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Makes Ctrl-C or SIGTERM stop every search from now on. A second one ends the process at once.
/// A hang-up stops them too, unless the process was started with `nohup`.
pub fn catch() {
    let stop_on = |signal| flag::register(signal, SIGNALLED.clone()).expect("it can be caught");
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, INCOMPLETE, SIGNALLED.clone())
            .expect("it can be caught");
        stop_on(signal);
    }
    #[cfg(unix)]
    if !may_ignore(signal_hook::consts::SIGHUP) {
        stop_on(signal_hook::consts::SIGHUP);
    }
}

pub fn were_received() -> bool {
    SIGNALLED.load(Relaxed)
}

/// Whether the process may have been started with this signal ignored. Only Linux tells. Elsewhere,
/// a terminal on stderr rules out `nohup`, which always redirects that.
#[cfg(unix)]
fn may_ignore(signal: c_int) -> bool {
    use std::io::IsTerminal;

    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    match mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok()) {
        Some(ignored) => ignored >> (signal - 1) & 1 == 1,
        None => !std::io::stderr().is_terminal(),
    }
}

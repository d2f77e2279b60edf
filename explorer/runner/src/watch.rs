//! Watching a search: live progress, and stopping it for time, memory or a signal.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use raftcheck_engine::{Capacity, Control, Progress, Stop};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

const TICK: Duration = Duration::from_millis(5);

static SIGNALLED: AtomicBool = AtomicBool::new(false);

/// Makes Ctrl-C or a request to terminate stop the search. A second one ends the process.
pub fn catch_signals() {
    let on_signal = || {
        if SIGNALLED.swap(true, Relaxed) {
            std::process::exit(3);
        }
    };
    ctrlc::set_handler(on_signal).expect("no other handler is set");
}

pub fn was_signalled() -> bool {
    SIGNALLED.load(Relaxed)
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub timeout: Option<Duration>,
    /// In bytes.
    pub memory: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { timeout: None, memory: default_memory() }
    }
}

/// Most of what the machine has free, or of what its container allows.
fn default_memory() -> u64 {
    let machine = System::new_with_specifics(
        RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    let container = machine.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    machine.available_memory().min(container) / 5 * 4
}

/// A moment in a search.
pub struct Sample {
    pub progress: Progress,
    pub elapsed: Duration,
    pub memory: u64,
}

#[derive(Default)]
pub struct Usage {
    pub elapsed: Duration,
    /// When the search was told to stop.
    pub stopped_after: Option<Duration>,
    /// The most memory that any sample saw.
    pub peak_memory: u64,
}

/// Runs `search`, stops it at the `limits`, and shows it to `show` many times a second.
pub fn watch<R: Send>(
    control: &Control,
    limits: Limits,
    mut show: impl FnMut(&Sample),
    search: impl FnOnce() -> R + Send,
) -> (R, Usage) {
    let start = Instant::now();
    let mut usage = Usage::default();
    let mut look = || {
        let memory = control.measure_memory();
        let sample = Sample { progress: control.progress(), elapsed: start.elapsed(), memory };
        if let Some(reason) = reason_to_stop(&sample, limits) {
            control.stop(reason);
            usage.stopped_after.get_or_insert(sample.elapsed);
        }
        usage.peak_memory = usage.peak_memory.max(memory);
        show(&sample);
    };
    look();
    let (alive, ended) = mpsc::channel::<()>();
    let result = std::thread::scope(|scope| {
        let searcher = scope.spawn(move || {
            let _alive = alive;
            search()
        });
        while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            look();
        }
        searcher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    (result, Usage { elapsed: start.elapsed(), ..usage })
}

fn reason_to_stop(sample: &Sample, limits: Limits) -> Option<Stop> {
    if was_signalled() {
        Some(Stop::Signal)
    } else if sample.memory > (Capacity { memory: limits.memory, scratch: None }).limit() {
        Some(Stop::Memory)
    } else {
        // A violation that was found in time is worth the time that it takes to explain.
        let is_late = limits.timeout.is_some_and(|timeout| sample.elapsed >= timeout);
        (is_late && !sample.progress.violated).then_some(Stop::Timeout)
    }
}

//! Watching and stopping a search from another thread.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Why a search was told to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Timeout,
    Memory,
    Signal,
    Disk,
    /// The checkpoint to resume from does not fit this system.
    Checkpoint,
}

/// How far a search has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub states: u64,
    pub queue: u64,
    pub depth: u64,
    /// A violation is known, and the way to it is being worked out.
    pub violated: bool,
    /// The search waits while its reductions are audited.
    pub auditing: bool,
    /// How many checkpoints have been written.
    pub checkpoints: u64,
}

/// Shared between a search and whoever watches it.
#[derive(Default)]
pub struct Control {
    stop: OnceLock<Stop>,
    failure: OnceLock<String>,
    memory: AtomicU64,
    checkpoints: AtomicU64,
    violated: AtomicBool,
    auditing: AtomicBool,
    states: AtomicU64,
    queue: AtomicU64,
    depth: AtomicU64,
}

impl Control {
    /// Asks the search to end soon. The first reason stands.
    pub fn stop(&self, reason: Stop) {
        self.stop.get_or_init(|| reason);
    }

    pub fn stopped(&self) -> Option<Stop> {
        self.stop.get().copied()
    }

    /// What went wrong, if the search could not even stop in good order.
    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    /// Stops the search in a state that may have lost something, and so must not be saved.
    pub(crate) fn fail(&self, reason: Stop, cause: impl ToString) {
        self.failure.get_or_init(|| cause.to_string());
        self.stop(reason);
    }

    /// The bytes that the process holds. Call it often: it is how a search learns that it must spill.
    pub fn measure_memory(&self) -> u64 {
        let bytes = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64);
        self.memory.store(bytes, Relaxed);
        bytes
    }

    pub(crate) fn last_memory(&self) -> u64 {
        self.memory.load(Relaxed)
    }

    pub(crate) fn note_checkpoint(&self) {
        self.checkpoints.fetch_add(1, Relaxed);
    }

    pub fn progress(&self) -> Progress {
        Progress {
            states: self.states.load(Relaxed),
            queue: self.queue.load(Relaxed),
            depth: self.depth.load(Relaxed),
            violated: self.violated.load(Relaxed),
            auditing: self.auditing.load(Relaxed),
            checkpoints: self.checkpoints.load(Relaxed),
        }
    }

    pub(crate) fn publish(&self, states: u64, expanded: u64, depth: u64) {
        self.states.store(states, Relaxed);
        self.queue.store(states.saturating_sub(expanded), Relaxed);
        self.depth.store(depth, Relaxed);
    }

    pub(crate) fn while_auditing<R>(&self, audit: impl FnOnce() -> R) -> R {
        self.auditing.store(true, Relaxed);
        let result = audit();
        self.auditing.store(false, Relaxed);
        result
    }

    pub(crate) fn set_violated(&self, violated: bool) {
        self.violated.store(violated, Relaxed);
    }
}

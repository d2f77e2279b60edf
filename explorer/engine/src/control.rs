//! Watching and stopping a search from another thread.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Why a search was told to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Timeout,
    Memory,
    Signal,
}

/// How far a search has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub states: u64,
    pub queue: u64,
    pub depth: u64,
    /// A violation is known, and the way to it is being worked out.
    pub violated: bool,
}

/// Shared between a search and whoever watches it.
#[derive(Default)]
pub struct Control {
    stop: OnceLock<Stop>,
    violated: AtomicBool,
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

    pub fn progress(&self) -> Progress {
        Progress {
            states: self.states.load(Relaxed),
            queue: self.queue.load(Relaxed),
            depth: self.depth.load(Relaxed),
            violated: self.violated.load(Relaxed),
        }
    }

    pub(crate) fn publish(&self, states: u64, expanded: u64, depth: u64) {
        self.states.store(states, Relaxed);
        self.queue.store(states.saturating_sub(expanded), Relaxed);
        self.depth.store(depth, Relaxed);
    }

    pub(crate) fn set_violated(&self, violated: bool) {
        self.violated.store(violated, Relaxed);
    }
}

//! Watching and stopping a search from another thread.

use std::panic::{self, AssertUnwindSafe};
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
    /// The number of states in the frontier: found, and not yet expanded.
    pub queue: u64,
    pub depth: u64,
    /// A violation is known, and the way to it is being worked out.
    pub violated: bool,
    /// The search waits while its reductions are audited.
    pub auditing: bool,
    /// The search waits while a checkpoint is written.
    pub saving: bool,
    /// The number of checkpoints that have been written.
    pub checkpoints: u64,
    /// The number of the `states` that came from a checkpoint. It is 0 again if the search starts
    /// over.
    pub resumed_states: u64,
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
    saving: AtomicBool,
    resumed_states: AtomicU64,
    states: AtomicU64,
    queue: AtomicU64,
    depth: AtomicU64,
}

impl Control {
    /// Asks the search to end. Each of its threads finishes the call into the system that it is in,
    /// and makes a few more at most. The first reason stands.
    pub fn stop(&self, reason: Stop) {
        self.stop.get_or_init(|| reason);
    }

    pub fn stopped(&self) -> Option<Stop> {
        self.stop.get().copied()
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.get().is_some()
    }

    /// Unwinds to the nearest [`interruptible`] if the search has been stopped.
    ///
    /// One state may take any number of slow calls to expand. Unwinding leaves them all at once, and
    /// costs the inner loop nothing.
    #[inline]
    pub(crate) fn interrupt_if_stopped(&self) {
        if let Some(stop) = self.stopped() {
            panic::resume_unwind(Box::new(Interruption(stop)));
        }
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
            saving: self.saving.load(Relaxed),
            checkpoints: self.checkpoints.load(Relaxed),
            resumed_states: self.resumed_states.load(Relaxed),
        }
    }

    pub(crate) fn publish(&self, states: u64, expanded: u64, depth: u64) {
        self.states.store(states, Relaxed);
        self.queue.store(states.saturating_sub(expanded), Relaxed);
        self.depth.store(depth, Relaxed);
    }

    pub(crate) fn while_auditing<R>(&self, audit: impl FnOnce() -> R) -> R {
        while_set(&self.auditing, audit)
    }

    pub(crate) fn while_saving<R>(&self, save: impl FnOnce() -> R) -> R {
        while_set(&self.saving, save)
    }

    pub(crate) fn set_resumed_states(&self, states: u64) {
        self.resumed_states.store(states, Relaxed);
    }

    /// Tells whoever watches whether the search has met a violation, and is working out the way to it.
    pub fn set_violated(&self, violated: bool) {
        self.violated.store(violated, Relaxed);
    }
}

struct Interruption(Stop);

/// Runs `work`, unless [`Control::interrupt_if_stopped`] cuts it short. Any other panic goes on.
///
/// A stop is final, so the caches that an interruption leaves half filled never expand another state.
pub(crate) fn interruptible<R>(work: impl FnOnce() -> R) -> Result<R, Stop> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let Some(&Interruption(stop)) = payload.downcast_ref() else {
            panic::resume_unwind(payload)
        };
        stop
    })
}

fn while_set<R>(flag: &AtomicBool, work: impl FnOnce() -> R) -> R {
    flag.store(true, Relaxed);
    let result = work();
    flag.store(false, Relaxed);
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_says_saving_only_while_a_checkpoint_is_written() {
        let control = Control::default();
        assert!(control.while_saving(|| control.progress().saving));
        assert!(!control.progress().saving);
    }
}

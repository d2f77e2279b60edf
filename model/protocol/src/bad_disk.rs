//! A disk that stalls, and a write that a crash tears. Both befall writes that wait in the queue.

use crate::{Disk, Raft, Server, Timer};

/// The disk after a crash in the middle of the write from `old` to `new`. Each write is one record with a checksum,
/// so half of one is dropped. Nothing that waited for it has been sent.
pub fn after_torn_write(old: &Disk, _new: &Disk) -> Disk {
    old.clone()
}

impl Raft {
    /// The oldest write completes. If it never will, a leader may make way for one that can write.
    pub(crate) fn disk_timer(&self, server: &Server) -> Option<Timer> {
        server.writes.as_ref()?;
        match server.is_stalled {
            false => Some(Timer::Flush),
            true => (self.options.step_down_when_stalled && server.is_leader())
                .then_some(Timer::DiskTimeout),
        }
    }
}

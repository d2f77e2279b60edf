//! A log that has lost entries which were flushed, and the repair that makes this safe.
//!
//! The server has acknowledged what it no longer holds, so its vote could elect a leader that lacks a committed
//! entry. In repair it neither votes nor stands. It asks the leader how far the leader's log goes, and is whole
//! again once it has caught up that far. A leader of its term or a later one has all that its lost
//! acknowledgements can have helped to commit.

use raftcheck_properties::Index;
use raftcheck_system::ServerId;

use crate::{Body, Disk, Position, Progress, Server, Turn};

/// A server's record of its lost tails. It is on disk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Repair {
    /// How many there were. It tells the answer to this repair from that to an earlier one.
    pub losses: u8,
    pub is_pending: bool,
}

/// `target` is where the leader's log ended at some time after the loss.
pub fn is_repaired(server: &Server, target: Position) -> bool {
    target.index < server.log.start().index || server.log.contains(target)
}

impl Turn<'_> {
    /// Restarts without the entries after `kept`. The server notices the damage, but not what was there.
    pub(crate) fn lose_tail(&mut self, kept: Index) {
        let has_repair = self.options.repair;
        self.boot_with(|mut disk: Disk| {
            disk.log.truncate(kept);
            disk.commit = disk.commit.min(kept);
            if has_repair {
                disk.repair = Repair {
                    losses: disk.repair.losses + 1,
                    is_pending: true,
                };
            }
            disk
        });
    }

    /// It asks whenever it hears from a leader.
    pub(crate) fn ask_for_repair(&mut self, leader: ServerId) {
        if self.repair.is_pending {
            let (loss, held) = (self.repair.losses, self.log.last_index());
            self.send(leader, Body::AskRepair { loss, held });
        }
    }

    /// The leader may have the follower down as holding more than it now does.
    pub(crate) fn on_ask_repair(&mut self, follower: ServerId, loss: u8, held: Index) {
        let Some(known) = self.progress(follower) else {
            return;
        };
        if known.matched > held {
            self.set_progress(follower, Progress::probing(held + 1));
            self.replicate_to(follower);
        }
        self.send(
            follower,
            Body::RepairUpTo {
                loss,
                target: self.log.last(),
            },
        );
    }

    pub(crate) fn on_repair_target(&mut self, loss: u8, target: Position) {
        if self.repair.is_pending
            && loss == self.repair.losses
            && (self.rules.is_repaired)(self, target)
        {
            self.repair.is_pending = false;
        }
    }
}

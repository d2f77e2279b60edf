//! Judging a server that keeps no data. Its entry stands for the one with the same index and term.

use std::borrow::Cow;

use raftcheck_system::ServerId;

use crate::{Commits, Entry, Event, EventKind, Machine, Roster};

impl Roster {
    /// As much of an `entry` as this `server` is meant to keep.
    pub(crate) fn kept_by(&self, server: ServerId, entry: Entry) -> Entry {
        match self.witnesses.contains(server) {
            true => entry.without_data(),
            false => entry,
        }
    }
}

/// A witness's commit or snapshot, as it would be with the data of the committed entries. An entry that is not among
/// those stays blank, and so conflicts with whatever is committed in its place.
pub(crate) fn with_data<'e>(
    roster: &Roster,
    commits: &Commits,
    event: &'e Event,
) -> Cow<'e, Event> {
    if !roster.witnesses.contains(event.server) {
        return Cow::Borrowed(event);
    }
    let committed = commits.log();
    let mut event = event.clone();
    match &mut event.kind {
        EventKind::Committed { log, .. } => {
            let whole = committed.iter().skip(log.compacted().count());
            for (entry, whole) in log.entries.iter_mut().zip(whole) {
                if *entry == whole.without_data() {
                    *entry = *whole;
                }
            }
        }
        EventKind::Snapshotted(snapshot) if snapshot.machine == Machine::default() => {
            let covered = committed.get(..snapshot.index.count()).unwrap_or_default();
            snapshot.machine = roster.replay(covered);
        }
        _ => {}
    }
    Cow::Owned(event)
}

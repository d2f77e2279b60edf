//! The order that the committed log gives to the clients' operations, with no real time in it.

use std::collections::BTreeSet;

use super::operations::run_plainly;
use crate::{Command, Index, Key, Machine, Monitor, Outcome, Request, Roster, Values};

/// What a plain key-value store makes of a committed prefix. A key's *version* is the number of writes to it
/// that have taken effect.
///
/// A write takes effect at its first entry that the state machine does not refuse as expired. That is all that is
/// taken from the state machine, and any such choice gives a true order.
pub struct Versions {
    values: Values,
    /// Each operation that has taken effect, in order, with its result. A read does at each of its entries.
    done: Vec<(Request, Outcome)>,
}

impl Versions {
    /// `None` if the log is not committed up to `last`.
    pub fn up_to(roster: &Roster, monitor: &Monitor, last: Index) -> Option<Self> {
        let mut versions = Self {
            values: Values::default(),
            done: Vec::new(),
        };
        let mut machine = Machine::default();
        let mut written = BTreeSet::new();
        for entry in monitor.committed.log().get(..last.count())? {
            let is_refused = (roster.apply)(&mut machine, &entry.payload) == Some(Outcome::Expired);
            if let Some(request) = entry.request()
                && (request.command.is_read() || !is_refused && written.insert(request.id))
            {
                let outcome = run_plainly(&mut versions.values, request.command);
                versions.done.push((request, outcome));
            }
        }
        Some(versions)
    }

    /// The version of `key` at the end of the prefix.
    pub fn of(&self, key: Key) -> u8 {
        version(&self.done, key)
    }

    /// The version that an answer shows, if an entry of its `request` gives that `outcome`.
    pub fn of_entry(&self, request: Request, outcome: Outcome) -> Option<u8> {
        let place = self
            .done
            .iter()
            .position(|&done| done == (request, outcome))?;
        Some(version(&self.done[..=place], request.command.key()?))
    }

    /// The version that a read shows, if the end of the prefix gives that `outcome`.
    pub fn of_read(&self, key: Key, outcome: Outcome) -> Option<u8> {
        (outcome == Outcome::Value(self.values[key])).then(|| self.of(key))
    }
}

fn version(done: &[(Request, Outcome)], key: Key) -> u8 {
    let writes = |command: Command| !command.is_read() && command.key() == Some(key);
    done.iter()
        .filter(|(request, _)| writes(request.command))
        .count() as u8
}

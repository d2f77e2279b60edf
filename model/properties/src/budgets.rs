//! The bounds that no one server can keep, since they count what the whole cluster has done.

use raftcheck_system::Violation;

use crate::monitor::Overrun;
use crate::{Event, EventKind, Monitor, ServerSet};

#[derive(Clone, Copy, Debug, Default)]
pub struct Budgets {
    /// How many servers may stand in one term. One that stands again, having lost the term in a
    /// crash, counts once.
    pub candidates: Option<u8>,
    pub wipes: u8,
    pub lost_tails: u8,
    pub writes: u8,
    pub reads: u8,
}

impl Budgets {
    /// The budget that `event` passes, after the history in `monitor`.
    pub(crate) fn passed_by(&self, monitor: &Monitor, event: &Event) -> Option<Overrun> {
        match event.kind {
            EventKind::Stood => {
                let earlier = monitor
                    .candidates
                    .get(&event.term)
                    .copied()
                    .unwrap_or_default();
                let stood = (earlier | ServerSet::of(event.server)).len();
                (stood > self.candidates?.into()).then_some(Overrun::Candidates)
            }
            EventKind::Wiped => (monitor.wipes >= self.wipes).then_some(Overrun::Wipes),
            EventKind::LostTail => {
                (monitor.lost_tails >= self.lost_tails).then_some(Overrun::LostTails)
            }
            EventKind::Invoked(request) => {
                let is_read = request.command.is_read();
                let alike = monitor
                    .invoked
                    .iter()
                    .filter(|earlier| **earlier != request && earlier.command.is_read() == is_read);
                match is_read {
                    true => (alike.count() >= self.reads.into()).then_some(Overrun::Reads),
                    false => (alike.count() >= self.writes.into()).then_some(Overrun::Writes),
                }
            }
            EventKind::OutgrewLog => Some(Overrun::Entries),
            _ => None,
        }
    }
}

/// A safety property that breaks just past a bound is a real bug, and its report says where it lies.
pub(crate) fn noting(overrun: Option<Overrun>, mut violation: Violation) -> Violation {
    if let Some(key) = overrun {
        violation.detail += &format!(" This run goes past bounds.{key}.");
    }
    violation
}

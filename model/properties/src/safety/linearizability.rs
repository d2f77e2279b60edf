//! Linearizability: each operation seems to happen at one moment between its call and its answer.
//!
//! The history itself is not kept, only where it may have led. Histories that can no longer be told
//! apart are then one state.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use raftcheck_system::Violation;

use crate::{Cluster, Command, Event, EventKind, Monitor, Outcome, Property, Request, Values};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct History {
    /// Calls with no answer. Each may take effect at any time from now on, or never.
    open: BTreeSet<Request>,
    /// Where each order that fits so far ends. It is closed under letting an open call take effect.
    endings: BTreeSet<Ending>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Ending {
    values: Values,
    /// The open calls that have taken effect in this order, with the answers that they are due.
    due: BTreeMap<Request, Outcome>,
}

impl Default for History {
    fn default() -> Self {
        Self { open: BTreeSet::new(), endings: [Ending::default()].into() }
    }
}

impl Ending {
    /// What one plain key-value store would do.
    fn after(&self, request: Request) -> Self {
        let mut next = self.clone();
        let outcome = match request.command {
            Command::Get(key) => Outcome::Value(next.values[key]),
            Command::Put(key, value) => {
                next.values[key] = value;
                Outcome::Done
            }
            Command::Add(key) => {
                next.values[key] += 1;
                Outcome::Value(next.values[key])
            }
            Command::Order | Command::Claim(_) | Command::Settle { .. } => Outcome::Done,
        };
        next.due.insert(request, outcome);
        next
    }
}

impl History {
    pub fn record(&mut self, kind: &EventKind) {
        match *kind {
            EventKind::Invoked(request) => self.call(request),
            EventKind::Returned(request, outcome) if self.is_closed_by(request, outcome) => {
                self.close(request, |ending| fits(ending, request, outcome));
            }
            // A read with no answer has left no trace. A write with none may still take effect.
            EventKind::GaveUp(request) if request.command.is_read() => {
                self.close(request, |_| true)
            }
            _ => {}
        }
    }

    /// Whether some order of the operations so far gives this answer.
    pub fn allows(&self, request: Request, outcome: Outcome) -> bool {
        !self.is_closed_by(request, outcome)
            || self.endings.iter().any(|ending| fits(ending, request, outcome))
    }

    /// "Expired" says nothing of whether the command ran, so it is no answer.
    fn is_closed_by(&self, request: Request, outcome: Outcome) -> bool {
        self.open.contains(&request) && outcome != Outcome::Expired
    }

    fn call(&mut self, request: Request) {
        self.open.insert(request);
        let mut pending = self.endings.iter().cloned().collect_vec();
        while let Some(ending) = pending.pop() {
            for &waiting in self.open.iter().filter(|waiting| !ending.due.contains_key(waiting)) {
                let next = ending.after(waiting);
                if self.endings.insert(next.clone()) {
                    pending.push(next);
                }
            }
        }
    }

    fn close(&mut self, request: Request, keep: impl Fn(&Ending) -> bool) {
        self.open.remove(&request);
        let forget = |mut ending: Ending| {
            ending.due.remove(&request);
            ending
        };
        self.endings =
            std::mem::take(&mut self.endings).into_iter().filter(keep).map(forget).collect();
    }
}

/// A conflict promises that the command did not run.
fn fits(ending: &Ending, request: Request, outcome: Outcome) -> bool {
    ending.due.get(&request).copied().unwrap_or(Outcome::Conflict) == outcome
}

pub fn check(
    cluster: &Cluster,
    Monitor { history, .. }: &Monitor,
    event: &Event,
) -> Result<(), Violation> {
    let EventKind::Returned(request, outcome) = event.kind else { return Ok(()) };
    if history.allows(request, outcome) {
        return Ok(());
    }
    let due: BTreeSet<Outcome> =
        history.endings.iter().filter_map(|ending| ending.due.get(&request).copied()).collect();
    let detail = format!(
        "{}'s {} returned {}, but every order of the operations that respects real time gives {}.",
        cluster.name(event.server),
        cluster.command(request.command),
        cluster.outcome(outcome),
        due.into_iter().map(|outcome| cluster.outcome(outcome)).join(" or ")
    );
    Err(Property::Linearizability.broken(detail, [(event.server, None)]))
}

//! What linearizability remembers of the clients' operations.
//!
//! The history itself is not kept, only where it may have led. Histories that can no longer be told
//! apart are then one state.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::{Command, EventKind, Outcome, Request, Values};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct History {
    /// Calls with no answer. Each may take effect at any time from now on, or never.
    open: BTreeSet<Request>,
    /// Where each order that fits so far ends. It is closed under letting an open call take effect.
    linearizations: BTreeSet<Linearization>,
}

/// Where one order of the operations so far ends.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Linearization {
    values: Values,
    /// The open calls that have taken effect in this order, with the answers that they are due.
    due: BTreeMap<Request, Outcome>,
}

impl Default for History {
    fn default() -> Self {
        Self {
            open: BTreeSet::new(),
            linearizations: [Linearization::default()].into(),
        }
    }
}

/// What one plain key-value store would do.
pub(crate) fn run_plainly(values: &mut Values, command: Command) -> Outcome {
    match command {
        Command::Get(key) => Outcome::Value(values[key]),
        Command::Put(key, value) => {
            values[key] = value;
            Outcome::Done
        }
        Command::Add(key) => {
            values[key] += 1;
            Outcome::Value(values[key])
        }
        Command::Order | Command::Claim(_) | Command::Settle { .. } => Outcome::Done,
    }
}

impl Linearization {
    fn after(&self, request: Request) -> Self {
        let mut next = self.clone();
        let outcome = run_plainly(&mut next.values, request.command);
        next.due.insert(request, outcome);
        next
    }
}

impl History {
    pub fn record(&mut self, kind: &EventKind) {
        match *kind {
            EventKind::Invoked(request) => self.call(request),
            EventKind::Returned(request, outcome) if self.is_closed_by(request, outcome) => {
                self.close(request, |order| fits(order, request, outcome));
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
            || self
                .linearizations
                .iter()
                .any(|order| fits(order, request, outcome))
    }

    /// The answers that some order of the operations so far gives to an open call.
    pub fn answers_due(&self, request: Request) -> BTreeSet<Outcome> {
        self.linearizations
            .iter()
            .filter_map(|order| order.due.get(&request).copied())
            .collect()
    }

    /// "Expired" says nothing of whether the command ran, so it is no answer.
    fn is_closed_by(&self, request: Request, outcome: Outcome) -> bool {
        self.open.contains(&request) && outcome != Outcome::Expired
    }

    fn call(&mut self, request: Request) {
        self.open.insert(request);
        let mut pending = self.linearizations.iter().cloned().collect_vec();
        while let Some(order) = pending.pop() {
            for &waiting in self
                .open
                .iter()
                .filter(|waiting| !order.due.contains_key(waiting))
            {
                let next = order.after(waiting);
                if self.linearizations.insert(next.clone()) {
                    pending.push(next);
                }
            }
        }
    }

    fn close(&mut self, request: Request, keep: impl Fn(&Linearization) -> bool) {
        self.open.remove(&request);
        let forget = |mut order: Linearization| {
            order.due.remove(&request);
            order
        };
        self.linearizations = std::mem::take(&mut self.linearizations)
            .into_iter()
            .filter(keep)
            .map(forget)
            .collect();
    }
}

/// A conflict promises that the command did not run.
fn fits(order: &Linearization, request: Request, outcome: Outcome) -> bool {
    order
        .due
        .get(&request)
        .copied()
        .unwrap_or(Outcome::Conflict)
        == outcome
}

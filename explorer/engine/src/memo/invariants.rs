//! Whether the invariant holds, asked once for each combination of a history and the actors' facts.

use raftcheck_system::{MAX_ACTORS, System};
use smallvec::SmallVec;

use super::{InvariantQuery, Memo};

impl<S: System> Memo<'_, S> {
    pub fn invariant_holds(&self, query: InvariantQuery) -> bool {
        self.held.has_or_adds(query, || {
            self.broken.place(&query).is_none() && {
                let judge = || self.judge_invariant(&query);
                let holds = self.ask(|| "the invariant".to_owned(), judge, |holds| !holds);
                if !holds {
                    self.broken.get_or(query, || ());
                }
                holds
            }
        })
    }

    /// Calls the invariant, and remembers nothing.
    pub fn judge_invariant(&self, InvariantQuery { monitor, facts }: &InvariantQuery) -> bool {
        let facts: SmallVec<&S::Facts, MAX_ACTORS> = facts[..self.setup.actors]
            .iter()
            .map(|&id| &self.facts.get(id).1)
            .collect();
        self.system
            .invariant(self.monitors.get(*monitor), &facts)
            .is_ok()
    }
}

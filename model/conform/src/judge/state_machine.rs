//! Snapshots and applying (§7).

use raftcheck_properties::Milestone;

use super::turn::{Halt, NO_START, Turn};
use crate::log::Log;
use crate::{Index, Name, Rule, Snapshot};

impl Turn<'_> {
    /// A snapshot stands for exactly the committed entries up to its index.
    pub fn on_snapshot(&mut self, snapshot: &Snapshot) -> Result<(), Halt> {
        let rule = Rule::SnapshotIntegrity;
        let index = snapshot.index;
        let is_news = index > self.server.commit;
        if is_news && self.server.latest.commit.is_none() {
            self.findings.unjudged(rule, NO_START);
        } else if is_news {
            self.require_committed(rule, index, "has a snapshot up to")?;
        }
        let committed = &mut self.history.committed;
        if is_news && index > committed.last() {
            self.history.unseen_changes = self.history.unseen_changes.max(index);
            committed.extend(index - 1, None);
            committed.extend(index, snapshot.term);
        }
        let due = committed.term_at(index, committed);
        if let Some(term) = snapshot.term {
            self.require(rule, due.map(|due| due == term), |_| {
                let deed = format!(
                    "has a snapshot that ends in term {term} at index {index}, where the committed entry is of term {}",
                    due.unwrap_or_default()
                );
                (deed, Vec::new())
            })?;
        }
        if let Some(members) = &snapshot.config {
            self.require_committed_config(index, members)?;
        }
        if let Some(state) = &snapshot.state {
            self.require_same_state(rule, index, state)?;
        }
        if is_news {
            self.install(index);
        }
        Ok(())
    }

    fn install(&mut self, index: Index) {
        if self.holds_committed(&self.server.log, index) == Some(false) {
            let log = Log::committed_up_to(index);
            if let Some(first) = self
                .server
                .log
                .first_missing_from(&log, &self.history.committed)
            {
                self.note_removal(first);
            }
            self.server.log = log;
            self.reaches(Milestone::SnapshotInstalled, self.server.end_is_known);
        }
        self.server.log.rebase(index);
        self.server.commit = index;
        self.server.latest.log = Some(self.step.clone());
        // If its commit index was unknown, it may be higher still.
        if let Some(latest) = &mut self.server.latest.commit {
            *latest = self.step.clone();
        }
    }

    /// A server applies only what it has committed.
    pub fn on_apply(&mut self, index: Index, state: Option<&Name>) -> Result<(), Halt> {
        let rule = Rule::StateMachineSafety;
        let commit = self.server.commit;
        if self.server.latest.commit.is_some() {
            self.require(rule, index <= commit, |turn| {
                let deed = format!("applies index {index}, though its commit index is {commit}");
                (deed, vec![turn.server.latest.commit.clone()])
            })?;
        }
        self.server.applied = index;
        state.map_or(Ok(()), |state| self.require_same_state(rule, index, state))
    }

    /// The same entries lead to the same state.
    fn require_same_state(&mut self, rule: Rule, index: Index, state: &Name) -> Result<(), Halt> {
        let Some(first) = self.history.state_digests.get(&index) else {
            self.history.state_digests.insert(index, self.digest(state));
            return Ok(());
        };
        let is_same = first.value == *state;
        let first = first.step.clone();
        self.history.compared_digests = true;
        self.require(rule, is_same, |turn| {
            let deed = format!(
                "has another state at index {index} than {} had there",
                first.server
            );
            (deed, vec![Some(first), turn.server.latest.commit.clone()])
        })
    }
}

//! Steps and states in plain sentences.

use itertools::Itertools;
use raftcheck_system::ServerId;

use crate::{Cause, Change, Cluster, Index, Role, View, and_list, common_prefix};

impl Cluster {
    /// "A (candidate in term 2, voted for A, log [term 1], commit index 0)".
    pub fn describe(&self, id: ServerId, view: &View) -> String {
        let vote = view
            .voted_for
            .map(|chosen| format!(", voted for {}", self.name(chosen)))
            .unwrap_or_default();
        let log = view.log.iter().map(|entry| self.entry(entry)).join("; ");
        format!(
            "{} ({} in term {}{vote}, log [{log}], commit index {})",
            self.name(id),
            view.role,
            view.term,
            view.commit
        )
    }

    /// "B's vote for term 1".
    pub fn describe_cause(&self, cause: &Cause) -> String {
        let what = match *cause {
            Cause::ElectionTimeout => "an election timeout".to_owned(),
            Cause::Heartbeat => "a heartbeat timeout".to_owned(),
            Cause::Propose => "a proposal".to_owned(),
            Cause::StepDown => "a reason to step down".to_owned(),
            Cause::Restart => "a crash".to_owned(),
            Cause::VoteRequest { .. } => "vote request".to_owned(),
            Cause::VoteReply { granted, .. } => if granted { "vote" } else { "refusal" }.to_owned(),
            Cause::Append { after, last, .. } if after == last => "heartbeat".to_owned(),
            Cause::Append { after, last, .. } => format!("append of {}", span(after, last)),
            Cause::AppendAccepted { last, .. } => format!("acknowledgement of index {last}"),
            Cause::AppendRejected { after, .. } => format!("rejection at index {after}"),
        };
        match cause.origin() {
            Some((from, term)) => format!("{}'s {what} for term {term}", self.name(from)),
            None => what,
        }
    }

    /// "C grants A its vote for term 3."
    pub fn tell(&self, change: &Change) -> String {
        let Change { before, after, .. } = change;
        let mut deeds = self.deeds(change);
        if change.cause.origin().is_some() && before.leads() && !after.leads() {
            deeds.insert(0, "steps down".to_owned());
        }
        if change.is_elected() {
            deeds.push(format!("becomes leader of term {}", after.term));
        }
        if after.commit > before.commit {
            let verb = if after.leads() { "commits" } else { "marks as committed" };
            deeds.push(format!("{verb} {}", self.entries(after, before.commit, after.commit)));
        }
        format!("{} {}.", self.name(change.server), and_list(deeds))
    }

    fn deeds(&self, change: &Change) -> Vec<String> {
        let Change { cause, before, after, .. } = change;
        let message = self.describe_cause(cause);
        let deed = match *cause {
            Cause::ElectionTimeout => {
                return vec!["times out".to_owned(), format!("stands for term {}", after.term)];
            }
            Cause::Heartbeat => "sends its appends again".to_owned(),
            Cause::Propose => format!("appends {}", self.new_entries(change)),
            Cause::StepDown => "steps down".to_owned(),
            Cause::Restart => return self.restart(change),
            Cause::VoteRequest { from, term } => self.vote(change, from, term),
            Cause::VoteReply { term, granted: true, .. } if term < after.term => {
                format!("counts {message}, an earlier term,")
            }
            Cause::Append { term, .. } if term < after.term => {
                format!("rejects {message}, since it is in term {}", after.term)
            }
            Cause::Append { from, after: prev, .. } => return self.append(change, from, prev),
            _ if after.term > before.term => {
                format!("learns of term {} from {message}", after.term)
            }
            Cause::VoteReply { granted: true, .. } => format!("counts {message}"),
            Cause::AppendAccepted { from, last, .. } => {
                format!("learns that {} has its log up to index {last}", self.name(from))
            }
            Cause::AppendRejected { from, after: prev, .. } => {
                format!(
                    "learns that {} lacks its entry at index {prev}, so it sends from further back",
                    self.name(from)
                )
            }
            Cause::VoteReply { .. } => format!("receives {message}"),
        };
        vec![deed]
    }

    fn vote(
        &self,
        Change { after, sent, .. }: &Change,
        candidate: ServerId,
        term: raftcheck_system::Term,
    ) -> String {
        let name = self.name(candidate);
        if sent.iter().any(|(_, reply)| matches!(reply, Cause::VoteReply { granted: true, .. })) {
            return format!("grants {name} its vote for term {term}");
        }
        let reason = match after.voted_for {
            _ if term < after.term => format!("it is in term {}", after.term),
            Some(_) if after.role != Role::Follower => "it voted for itself".to_owned(),
            Some(other) if other != candidate => format!("it voted for {}", self.name(other)),
            _ => format!("{name}'s log is behind its own"),
        };
        format!("refuses {name} its vote for term {term}, since {reason}")
    }

    fn append(&self, change: &Change, leader: ServerId, prev: Index) -> Vec<String> {
        let Change { cause, before, after, sent, .. } = change;
        let message = self.describe_cause(cause);
        if sent.iter().any(|(_, reply)| matches!(reply, Cause::AppendRejected { .. })) {
            return vec![format!(
                "rejects {message}, since it lacks {}'s entry at index {prev}",
                self.name(leader)
            )];
        }
        let kept = common_prefix(&before.log, &after.log);
        let stored = (kept.count() < after.log.len())
            .then(|| format!("stores {} from {}", self.new_entries(change), self.name(leader)));
        let dropped = change.truncated_from().map(|_| {
            format!("drops its own {}", self.entries(before, kept, Index::of(before.log.len())))
        });
        match stored {
            Some(stored) => dropped.into_iter().chain([stored]).collect(),
            None => [format!("accepts {message}")].into_iter().chain(dropped).collect(),
        }
    }

    fn restart(&self, Change { before, after, .. }: &Change) -> Vec<String> {
        let forgotten = before.voted_for.filter(|_| after.voted_for.is_none());
        let forgets =
            forgotten.map(|chosen| format!("has forgotten its vote for {}", self.name(chosen)));
        ["crashes".to_owned(), "restarts".to_owned()].into_iter().chain(forgets).collect()
    }

    fn new_entries(&self, Change { before, after, .. }: &Change) -> String {
        self.entries(after, common_prefix(&before.log, &after.log), Index::of(after.log.len()))
    }

    /// "index 1 (term 2)" or "indexes 1 to 2 (term 1; term 3)".
    fn entries(&self, view: &View, after: Index, last: Index) -> String {
        match view.log.get(after.count()..last.count()) {
            Some(entries) => format!(
                "{} ({})",
                span(after, last),
                entries.iter().map(|entry| self.entry(entry)).join("; ")
            ),
            None => span(after, last),
        }
    }
}

fn span(after: Index, last: Index) -> String {
    if after + 1 == last {
        format!("index {last}")
    } else {
        format!("indexes {} to {last}", after + 1)
    }
}

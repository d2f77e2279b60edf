//! What a server does: first what it makes of its input, then what follows from that.

use super::nouns::span;
use crate::{Change, Index, Role, Roster, ServerSet, Values, What};

impl Roster {
    pub(super) fn server_deeds(&self, change: &Change) -> Vec<String> {
        let Change { before, after, .. } = change;
        let is_deposed = before.leads() && after.term > before.term;
        let mut deeds: Vec<String> = is_deposed
            .then(|| "steps down".to_owned())
            .into_iter()
            .collect();
        deeds.extend(if let Some(seen) = self.adapted_deeds(change) {
            seen
        } else if change.cause.is_own() {
            self.on_own(change)
        } else if change.cause.from.is_some() {
            self.on_message(change)
        } else {
            self.on_timer(change)
        });
        if !change.restarts() {
            self.consequences(change, &mut deeds);
            self.oddities(change, &mut deeds);
        }
        deeds.extend(self.own_consequences(change));
        deeds
    }

    fn on_timer(&self, change: &Change) -> Vec<String> {
        let Change { before, after, .. } = change;
        vec![match change.cause.what {
            What::ElectionTimeout if after.role == Role::PreCandidate => {
                "times out and asks for pre-votes".to_owned()
            }
            What::ElectionTimeout => {
                return vec![
                    "times out".to_owned(),
                    format!("stands for term {}", after.term),
                ];
            }
            What::ForgetLeader => "has heard from no leader for a while".to_owned(),
            What::StepDown => "steps down".to_owned(),
            What::Transfer { to } => format!("tells {} to take over", self.name(to)),
            What::GiveUpTransfer => "gives up the hand-over".to_owned(),
            What::QuorumCheck { heard } if !after.leads() => {
                match heard - ServerSet::of(change.server) {
                    ServerSet::EMPTY => {
                        "has heard from nobody for a while, so it steps down".to_owned()
                    }
                    heard => format!(
                        "has heard from only {} for a while, so it steps down",
                        self.list(heard.iter())
                    ),
                }
            }
            What::SnapshotReport { to, failed: true } => {
                format!("fails to send {} its snapshot", self.name(to))
            }
            What::SnapshotReport { to, failed: false } => {
                format!("finishes sending {} its snapshot", self.name(to))
            }
            What::SaveCommit => "saves its commit index".to_owned(),
            What::DiskStalls => "has its disk stall for good".to_owned(),
            What::DiskTimeout => "has waited too long for its disk, so it steps down".to_owned(),
            What::Heartbeat => "sends its appends again".to_owned(),
            What::Propose | What::ChangeMembership => {
                format!(
                    "appends {}",
                    self.entries(change.stored()).unwrap_or_default()
                )
            }
            What::Apply => format!(
                "applies {}",
                self.range(change, before.applied, after.applied)
            ),
            What::Compact => format!("compacts its log up to index {}", after.log.compacted()),
            What::Flush => match after
                .durable_log()
                .missing_from(before.durable_log())
                .last()
            {
                Some((index, _)) => format!("flushes index {index} to disk"),
                None => "completes a write to disk".to_owned(),
            },
            What::Restart | What::TornWrite | What::LoseTail | What::Upgrade | What::RollBack => {
                return self.restart(change);
            }
            What::Wipe => "loses its disk and starts afresh".to_owned(),
            What::ForceShrink => {
                format!(
                    "is restarted by an operator with {}",
                    self.config(&after.config)
                )
            }
            What::AskLease => "asks for a lease".to_owned(),
            What::Partition => match self.reach(change.server) {
                ServerSet::EMPTY => "is lost with its zone".to_owned(),
                reach if reach == self.all() => "can still reach every server".to_owned(),
                reach => format!("is cut off from {}", self.list((self.all() - reach).iter())),
            },
            What::LeaseEnd => "sees its lease run out".to_owned(),
            What::PromiseEnd => "sees its promise not to vote run out".to_owned(),
            What::ServeRead { .. } => return Vec::new(),
            _ => format!("acts on {}", self.describe_cause(&change.cause)),
        }]
    }

    fn on_message(&self, change: &Change) -> Vec<String> {
        let Change {
            cause,
            before,
            after,
            ..
        } = change;
        let message = self.describe_cause(cause);
        let from = cause.from.map_or("", |from| self.name(from));
        let is_stale = cause.term.is_some_and(|term| term < before.term);
        vec![match cause.what {
            What::VoteRequest => self.vote(change, from),
            What::PreVoteRequest if change.sends(|sent| sent == What::PreVoteReply) => {
                format!("grants {from} a pre-vote")
            }
            What::PreVoteRequest => format!("refuses {from} a pre-vote"),
            What::PreVoteReply if after.term > before.term && after.role != Role::Follower => {
                return vec![
                    format!("counts {from}'s pre-vote"),
                    format!("stands for term {}", after.term),
                ];
            }
            What::PreVoteReply => format!("counts {from}'s pre-vote"),
            What::VoteReply { granted: true } if is_stale => {
                format!("counts {message}, an earlier term,")
            }
            _ if is_stale => format!("rejects {message}, since it is in term {}", after.term),
            What::Append { after: prev, .. } => return self.append(change, from, prev),
            What::InstallSnapshot { last } if change.installs_snapshot() => {
                let dropped = self
                    .entries(change.dropped())
                    .map(|entries| format!("drops its own {entries}"));
                return [format!("installs {from}'s snapshot up to index {last}")]
                    .into_iter()
                    .chain(dropped)
                    .collect();
            }
            What::InstallSnapshot { .. } => format!("already has all of {message}"),
            What::Forward { request } if change.stored().next().is_some() => {
                let entry = self.entries(change.stored()).unwrap_or_default();
                format!(
                    "appends {}'s request, which {from} has forwarded, at {entry}",
                    self.name(request.id.client)
                )
            }
            What::Request { request }
                if change.sends(|sent| matches!(sent, What::Forward { .. })) =>
            {
                format!("forwards {}", self.request(request))
            }
            What::RepairReply { last } if before.repairing && !after.repairing => {
                format!("hears that {from}'s log goes up to index {last}, and ends its repair")
            }
            What::TimeoutNow => format!("is told by {from} to take over"),
            What::ConfirmRequest { read } => format!(
                "confirms, for {}, that {from} still leads term {}",
                self.request_id(read),
                after.term
            ),
            What::LeaseRequest => format!("promises {from} not to vote while its lease lasts"),
            What::Request { request } => match self.entries(change.stored()) {
                Some(entry) => {
                    format!(
                        "appends {}'s request at {entry}",
                        self.name(request.id.client)
                    )
                }
                None if before.reads.is_empty() => format!("receives {}", self.request(request)),
                None => {
                    format!(
                        "receives {} (request {})",
                        self.request(request),
                        request.id.number
                    )
                }
            },
            What::ReadIndexRequest { read } => {
                format!(
                    "is asked by {from} for a read index for {}",
                    self.request_id(read)
                )
            }
            _ if after.term > before.term => {
                format!("learns of term {} from {message}", after.term)
            }
            What::VoteReply { granted: true } | What::ConfirmReply { .. } | What::LeaseReply => {
                format!("counts {message}")
            }
            What::AppendAccepted { last } => {
                format!("learns that {from} has its log up to index {last}")
            }
            What::AppendRejected { after: prev } => format!(
                "learns that {from} lacks its entry at index {prev}, so it sends from further back"
            ),
            _ => format!("receives {message}"),
        }]
    }

    fn consequences(&self, change: &Change, deeds: &mut Vec<String>) {
        let Change {
            cause,
            before,
            after,
            sent,
            ..
        } = change;
        deeds.extend(
            change
                .is_elected()
                .then(|| format!("becomes leader of term {}", after.term)),
        );
        if after.commit > before.commit && !change.installs_snapshot() {
            let verb = if change.acts_as_leader() {
                "commits"
            } else {
                "marks as committed"
            };
            deeds.push(format!(
                "{verb} {}",
                self.range(change, before.commit, after.commit)
            ));
        }
        let stored_config = change
            .stored()
            .any(|(_, entry)| entry.config() == Some(after.config));
        if before.config != after.config && !stored_config {
            deeds.push(format!("now goes by {}", self.config(&after.config)));
        }
        for read in after
            .reads
            .iter()
            .filter(|read| !before.reads.contains(read))
        {
            let name = if after.reads.len() > 1 {
                self.request_id(read.request.id)
            } else {
                "the read".to_owned()
            };
            deeds.push(match read.confirmed {
                Some(index) if index > after.applied => {
                    format!("may serve {name} once it has applied index {index}")
                }
                Some(index) => format!("may serve {name}, having applied index {index}"),
                None if after.leads() => "asks the others to confirm that it leads".to_owned(),
                None => "asks the leader for a read index".to_owned(),
            });
        }
        for (to, message) in sent {
            deeds.extend(match message.what {
                What::Answer { request, outcome } => Some(format!(
                    "answers {} with {}",
                    self.request(request),
                    self.outcome(outcome)
                )),
                What::ReadIndexReply { index, .. } => {
                    Some(format!("gives {} read index {index}", self.name(*to)))
                }
                _ => None,
            });
        }
        let is_removed = change.acts_as_leader() && !after.leads() && cause.what != What::StepDown;
        deeds.extend(
            is_removed.then(|| match after.config.all_voters().contains(change.server) {
                true => "steps down".to_owned(),
                false => "steps down, being no voter now".to_owned(),
            }),
        );
    }

    /// What correct Raft never does. A reader who was not told would miss the very mistake.
    fn oddities(&self, change: &Change, deeds: &mut Vec<String>) {
        let Change {
            before,
            after,
            sent,
            ..
        } = change;
        if before.term == after.term && after.voted_for.is_none() {
            deeds.extend(
                before
                    .voted_for
                    .map(|chosen| format!("forgets its vote for {}", self.name(chosen))),
            );
        }
        if change.keeps_leading() {
            deeds.extend(
                self.entries(change.dropped())
                    .map(|entries| format!("drops its own {entries}")),
            );
        }
        if change
            .dropped()
            .any(|(_, entry)| entry.config() == Some(after.config))
            && !after
                .log
                .entries
                .iter()
                .any(|entry| entry.config() == Some(after.config))
            && !change.installs_snapshot()
        {
            deeds.push(format!("still goes by {}", self.config(&after.config)));
        }
        for (_, message) in sent {
            match (change.cause.what, message.what) {
                (_, What::Call { .. }) => deeds.push("calls the service".to_owned()),
                (What::Append { last, .. }, What::AppendAccepted { last: claimed })
                    if claimed > last && change.after.flushed.is_none() =>
                {
                    deeds.push(format!("acknowledges index {claimed}"));
                }
                _ => {}
            }
        }
    }

    fn vote(&self, change: &Change, candidate: &str) -> String {
        let Change {
            server,
            cause,
            before,
            after,
            ..
        } = change;
        let term = cause.term.unwrap_or(after.term);
        let votes_now = after.voted_for == cause.from
            && (before.term, before.voted_for) != (after.term, after.voted_for);
        if votes_now || change.sends(|sent| sent == What::VoteReply { granted: true }) {
            return format!("grants {candidate} its vote for term {term}");
        }
        let reason = match after.voted_for {
            _ if term < after.term => format!("it is in term {}", after.term),
            Some(chosen) if chosen == *server => "it voted for itself".to_owned(),
            Some(chosen) if Some(chosen) != cause.from => {
                format!("it voted for {}", self.name(chosen))
            }
            _ => format!("{candidate}'s log is behind its own"),
        };
        format!("refuses {candidate} its vote for term {term}, since {reason}")
    }

    fn append(&self, change: &Change, leader: &str, prev: Index) -> Vec<String> {
        let message = self.describe_cause(&change.cause);
        if change.sends(|sent| matches!(sent, What::AppendRejected { .. }))
            || prev > change.after.log.last_index() && change.sent.is_empty()
        {
            return vec![format!(
                "rejects {message}, since it lacks {leader}'s entry at index {prev}"
            )];
        }
        let dropped = self
            .entries(change.dropped())
            .map(|entries| format!("drops its own {entries}"));
        match self.entries(change.stored()) {
            Some(stored) => dropped
                .into_iter()
                .chain([format!("stores {stored} from {leader}")])
                .collect(),
            // With a slow disk, its reply may still be waiting.
            None if change.sent.is_empty() => [format!("receives {message}")]
                .into_iter()
                .chain(dropped)
                .collect(),
            None => [format!("accepts {message}")]
                .into_iter()
                .chain(dropped)
                .collect(),
        }
    }

    fn restart(&self, change: &Change) -> Vec<String> {
        let Change { before, after, .. } = change;
        let (stops, restarts) = match change.cause.what {
            What::Upgrade => ("stops", "restarts with the new release"),
            What::RollBack => ("stops", "restarts with the old release"),
            What::TornWrite => ("crashes in the middle of a write", "restarts"),
            What::LoseTail => ("crashes with damage to its disk", "restarts"),
            _ => ("crashes", "restarts"),
        };
        let restarts = match after.log.compacted() {
            Index::ZERO => restarts.to_owned(),
            index => format!("{restarts} from its snapshot up to index {index}"),
        };
        let lost = [
            (after.term < before.term).then(|| format!("is back in term {}", after.term)),
            before
                .voted_for
                .filter(|_| after.voted_for.is_none())
                .map(|chosen| format!("has forgotten its vote for {}", self.name(chosen))),
            self.entries(change.dropped())
                .map(|entries| format!("has lost {entries}")),
        ];
        let kept = (after.applied == Index::ZERO && after.machine.values != Values::default())
            .then(|| "keeps its values with nothing applied".to_owned());
        let lost = lost
            .into_iter()
            .chain([kept, after.leads().then(|| "leads on".to_owned())]);
        let repair = match (before.repairing, after.repairing) {
            (false, true) => Some("stays out of elections until it is repaired".to_owned()),
            (true, false) => Some("has forgotten that it needs repair".to_owned()),
            _ => None,
        };
        let garbled = self
            .entries(change.stored())
            .filter(|_| change.cause.what == What::TornWrite);
        let lost = lost.chain([garbled.map(|entries| format!("finds {entries}")), repair]);
        [stops.to_owned(), restarts]
            .into_iter()
            .chain(lost.flatten())
            .collect()
    }

    fn range(&self, change: &Change, after: Index, last: Index) -> String {
        let is_held =
            change.after.log.get(after + 1).is_some() && change.after.log.get(last).is_some();
        self.entries(change.after.log.between(after, last))
            .filter(|_| is_held)
            .unwrap_or_else(|| span(after, last))
    }
}

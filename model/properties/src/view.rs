//! What any Raft server looks like from outside.

use raftcheck_system::{ServerId, Shown, Term, rename_fields};
use serde::{Deserialize, Serialize};

use crate::{Config, Index, Ledger, Machine, Request, RequestId, ServerSet};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    Follower,
    PreCandidate,
    Candidate,
    Leader,
    /// A client, a worker or an outside service. The rest of its view is blank.
    #[default]
    Outsider,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    pub role: Role,
    pub term: Term,
    pub voted_for: Option<ServerId>,
    pub log: Ledger,
    /// The log that a crash would leave, if writes are waiting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flushed: Option<Ledger>,
    pub commit: Index,
    pub applied: Index,
    pub machine: Machine,
    /// The configuration that it goes by.
    pub config: Config,
    /// As a candidate, the votes that it has counted.
    pub votes: ServerSet,
    /// As leader, how far each follower is known to have its log.
    pub matched: Vec<(ServerId, Index)>,
    /// As leader, the next entry to send to each follower. Only expressions read it, so no trace stores it.
    #[serde(skip)]
    pub next: Vec<(ServerId, Index)>,
    /// How often it has lost its disk.
    pub wipes: u8,
    /// Whether an operator has forced it into a new cluster.
    pub forced: bool,
    /// Whether it has lost the tail of its log, and stays out of elections until it has caught up.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub repairing: bool,
    /// Whether the spec's partition has reached it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cut: bool,
    /// As leader, whether it has told a follower to take over.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub handing_over: bool,
    /// The reads that wait in it.
    pub reads: Vec<ReadView>,
    /// As leader, the lease whose time is running.
    pub lease: Option<LeaseId>,
    /// The leases for whose sake it withholds its vote.
    pub promises: Vec<LeaseId>,
    /// Whether it runs the new release of a rolling upgrade.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub upgraded: bool,
    /// What a variant or an adapter shows of the rest of its state.
    #[serde(skip_serializing_if = "Shown::is_nothing")]
    pub own: Shown,
    /// As the outside service, each effect that it has carried out, with the owner that called. No trace stores it.
    #[serde(skip)]
    pub calls: Vec<(RequestId, u8)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadView {
    pub request: Request,
    /// The read's index, once that is confirmed.
    pub confirmed: Option<Index>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LeaseId {
    pub term: Term,
    /// The number of the lease within its term, from 1.
    pub round: u8,
}

rename_fields!(LeaseId: term);

impl View {
    pub fn leads(&self) -> bool {
        self.role == Role::Leader
    }

    /// Whether it agrees with all that a trace has `stored` of a view.
    pub fn agrees_with(&self, stored: &Self) -> bool {
        let own = if stored.own.is_nothing() {
            stored
        } else {
            self
        };
        *stored
            == Self {
                next: stored.next.clone(),
                calls: stored.calls.clone(),
                own: own.own.clone(),
                ..self.clone()
            }
    }

    /// Which release of a rolling upgrade it runs, in a word.
    pub fn release(&self) -> &'static str {
        if self.upgraded { "new" } else { "old" }
    }

    pub fn durable_log(&self) -> &Ledger {
        self.flushed.as_ref().unwrap_or(&self.log)
    }

    /// The newest configuration in its log, with its index, unless the log has none but the first.
    pub fn latest_config(&self) -> Option<(Index, Config)> {
        self.config_up_to(self.log.last_index())
    }

    /// As [`Self::latest_config`], among the snapshot and the entries up to `last`.
    pub fn config_up_to(&self, last: Index) -> Option<(Index, Config)> {
        let in_entries = self
            .log
            .between(Index::ZERO, last)
            .rev()
            .find_map(|(index, entry)| Some((index, entry.config()?)));
        let in_snapshot = || {
            self.log
                .snapshot
                .as_ref()
                .map(|snapshot| (snapshot.index, snapshot.config))
        };
        in_entries
            .or_else(in_snapshot)
            .filter(|(_, config)| config.changes != 0)
    }
}

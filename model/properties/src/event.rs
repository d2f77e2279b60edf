//! What a step means to the properties.

use raftcheck_system::{CoverageBits, Rename, Renaming, ServerId, Term, rename_fields};

use crate::{
    Config, Index, LeaseId, Ledger, Machine, Outcome, Request, RequestId, ServerSet, Snapshot,
};

/// Something that an actor did in a term.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    pub server: ServerId,
    pub term: Term,
    pub kind: EventKind,
}

rename_fields!(Event: server, term, kind);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum EventKind {
    /// The server stood for election.
    Stood,
    /// The server became leader with this log, or as leader was left with no more than this log.
    Leads {
        log: Ledger,
        wipes: u8,
    },
    /// The server takes its log up to `commit` to be committed. The log may fall short of that.
    Committed {
        commit: Index,
        log: Ledger,
        config: Config,
        by_old_leader: bool,
    },
    /// The server's state machine holds this, as of `index`.
    Applied {
        index: Index,
        machine: Machine,
    },
    Snapshotted(Snapshot),
    /// As leader, the server removed or replaced its entry at this index.
    Rewrote {
        index: Index,
    },
    TermFell {
        from: Term,
    },
    CommitFell {
        from: Index,
        to: Index,
    },
    /// The server counted the vote or the copy of servers that are no voters in its own configuration.
    CountedOutsiders(ServerSet),
    Wiped,
    LostTail,
    /// The server's log has passed the bound on entries by an entry that nobody proposed, such as a no-op.
    OutgrewLog,
    /// The server's new state cannot be shown, since asking for the view panics with these words.
    ViewPanicked(String),
    /// The spec's transition at this place is false of the step, or cannot be evaluated for this reason.
    BrokeTransition(usize, Option<String>),

    /// The server took a step, and no forced shrink has made it a survivor.
    RanInOldCluster,
    Forced,
    /// The server changed its log for a server on the other side of a forced shrink.
    Mixed(ServerId),

    Invoked(Request),
    Returned(Request, Outcome),
    GaveUp(Request),
    TookEffect(RequestId),

    LeaseBegan(LeaseId),
    LeaseEnded(LeaseId),
    PromiseEnded(LeaseId),
    /// The server's clock advanced.
    Ticked,

    Partitioned(PartitionEvent),
    /// The server gave this server its vote.
    Voted(ServerId),
    Tenure(TenureEvent),

    /// The server reached these milestones of a goal.
    Reached(CoverageBits),
}

impl Rename for EventKind {
    fn rename(&mut self, to: Renaming<'_>) {
        match self {
            Self::Leads { log, .. } => log.rename(to),
            Self::Committed { log, config, .. } => {
                log.rename(to);
                config.rename(to);
            }
            Self::Snapshotted(snapshot) => snapshot.rename(to),
            Self::TermFell { from } => from.rename(to),
            Self::CountedOutsiders(servers) => servers.rename(to),
            Self::Mixed(server) | Self::Voted(server) => server.rename(to),
            Self::Partitioned(act) => act.rename(to),
            Self::Tenure(act) => act.rename(to),
            Self::LeaseBegan(lease) | Self::LeaseEnded(lease) | Self::PromiseEnded(lease) => {
                lease.rename(to)
            }
            _ => {}
        }
    }
}

/// What a step means to `minority-stays-silent`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PartitionEvent {
    /// The partition reached the server when it had these entries.
    Cut(Vec<(Index, Term)>),
    Committed(Index, Term),
    Answered(Request),
}

impl Rename for PartitionEvent {
    fn rename(&mut self, to: Renaming<'_>) {
        match self {
            Self::Cut(entries) => entries.rename(to),
            Self::Committed(_, term) => term.rename(to),
            Self::Answered(_) => {}
        }
    }
}

/// What a step means to `leader-stability`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TenureEvent {
    /// The server leads, and from now on under this configuration.
    Leads(Config),
    Heard(ServerId),
    /// The server timed out, crashed or gave up its office.
    Lapsed,
    /// The server granted a pre-vote to a server in this term.
    GrantedPreVote(Term),
    /// A message from the named server took this one into a higher term.
    DrawnIntoTerm(ServerId),
}

impl Rename for TenureEvent {
    fn rename(&mut self, to: Renaming<'_>) {
        match self {
            Self::Leads(config) => config.rename(to),
            Self::Heard(server) | Self::DrawnIntoTerm(server) => server.rename(to),
            Self::GrantedPreVote(term) => term.rename(to),
            Self::Lapsed => {}
        }
    }
}

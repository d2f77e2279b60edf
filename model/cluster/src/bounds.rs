//! What the spec lets a server be prompted to do, and which of its steps pass a bound.
//!
//! A bound cuts only a step that really passes it. So a leader with a full log is still offered a
//! proposal, since it may do something else with it than append.

use raftcheck_properties::{Index, Payload, View, What};
use raftcheck_spec::Terms;
use raftcheck_system::{Input, ServerId, numbering};

use crate::cluster::Cluster;
use crate::erased::AnyInput;
use crate::node::ServerNode;
use crate::packet::{Packet, Tick};
use crate::replica::Prompt;

/// The bounds on one server that an input may make it pass.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum LocalBound {
    Terms,
    Entries,
    Leases,
}

impl LocalBound {
    pub fn at_stake(input: &AnyInput) -> Option<Self> {
        match input {
            Input::Deliver {
                message: Packet::Request(_),
                ..
            } => Some(Self::Entries),
            Input::Deliver {
                message: Packet::Peer(message),
                ..
            } => {
                let what = numbering::unwatched(|| message.cause().what);
                matches!(what, What::Forward { .. }).then_some(Self::Entries)
            }
            Input::Timer(Tick::Server(timer)) => match timer.cause().what {
                What::ElectionTimeout => Some(Self::Terms),
                What::Propose => Some(Self::Entries),
                What::AskLease => Some(Self::Leases),
                _ => None,
            },
            _ => None,
        }
    }
}

impl Cluster {
    /// The prompts on offer to the server `id`, other than its election timeout.
    pub(crate) fn prompts(&self, id: ServerId, server: &ServerNode, view: &View) -> Vec<Prompt> {
        let failures = [
            self.spec.failures.crashes.then_some(Prompt::Restart),
            self.spec.failures.torn_writes.then_some(Prompt::TornWrite),
            self.plan.stalled.contains(id).then_some(Prompt::StallDisk),
            (view.wipes < self.spec.bounds.wipes).then_some(Prompt::Wipe),
            (self.plan.survivors.contains(id) && !view.forced).then_some(Prompt::ForceShrink),
        ];
        let compactable = view.log.compacted().0 + 1..=view.applied.min(view.log.last_index()).0;
        let compactions = compactable
            .filter(|_| self.compacts[usize::from(self.is_upgraded(server))])
            .map(|index| Prompt::Compact(Index(index)));
        let disk = view.durable_log();
        let lost_tails = (disk.compacted().0..disk.last_index().0)
            .filter(|_| self.spec.bounds.lost_tails > 0)
            .map(|kept| Prompt::LoseTail(Index(kept)));
        let proposals = self.proposals(view).into_iter().map(Prompt::Propose);
        failures
            .into_iter()
            .flatten()
            .chain(proposals)
            .chain(compactions)
            .chain(lost_tails)
            .collect()
    }

    /// What a leader may append unasked: any value if there are no clients, or else only a no-op to
    /// open its term, and the expiry of records.
    fn proposals(&self, view: &View) -> Vec<Payload> {
        match self.spec.bounds.values {
            _ if !view.leads() => Vec::new(),
            _ if self.plan.clients > 0 => {
                let no_op = (view.log.last_term() < view.term).then_some(Payload::Blank);
                let mut unapplied = view.log.between(view.applied, view.log.last_index());
                let has_requests = !view.machine.records.is_empty()
                    || unapplied.any(|(_, entry)| entry.request().is_some());
                let expiry = (self.spec.clients.expiry && has_requests).then_some(Payload::Expiry);
                no_op.into_iter().chain(expiry).collect()
            }
            1 => vec![Payload::Blank],
            values => (1..=values).map(Payload::Value).collect(),
        }
    }

    /// Whether a server's step from `before` to `after` passes the `bound`.
    pub(crate) fn passes(
        &self,
        bound: LocalBound,
        before: &ServerNode,
        after: &ServerNode,
    ) -> bool {
        let replica = self.replica_of(after);
        match bound {
            // The engine cuts these, since its audits must see steps into any term.
            LocalBound::Terms => false,
            LocalBound::Entries => {
                let size = replica.log_size(&after.state);
                size > self.spec.bounds.entries.into() && size > replica.log_size(&before.state)
            }
            LocalBound::Leases => {
                let lease = replica.view(&after.state).lease;
                lease.is_some_and(|lease| lease.round > self.spec.bounds.leases)
            }
        }
    }

    /// Whether a server has used up the `bound`.
    pub(crate) fn is_at(&self, bound: LocalBound, server: &ServerNode) -> bool {
        let replica = self.replica_of(server);
        let bounds = &self.spec.bounds;
        match bound {
            LocalBound::Terms => {
                Terms::UpTo(numbering::number(replica.term(&server.state))) >= bounds.terms
            }
            LocalBound::Entries => replica.log_size(&server.state) >= bounds.entries.into(),
            LocalBound::Leases => replica
                .view(&server.state)
                .lease
                .is_some_and(|lease| lease.round >= bounds.leases),
        }
    }

    /// Whether a server's log is past the bound. Only an entry that nobody proposed can take it there,
    /// such as the no-op that a real leader appends when it is elected.
    pub(crate) fn has_outgrown_log(&self, server: &ServerNode) -> bool {
        self.replica_of(server).log_size(&server.state) > self.spec.bounds.entries.into()
    }
}

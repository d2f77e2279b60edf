//! What the properties know of a cluster: who is in it, and how it counts.

use raftcheck_system::ServerId;

use crate::{Config, Entry, Index, Machine, ServerSet, StateMachine, View};

#[derive(Clone, Debug)]
pub struct Roster {
    /// The names of the servers, then of the other actors.
    pub names: Vec<String>,
    pub servers: usize,
    /// The configuration before any entry.
    pub initial: Config,
    /// How many changes of the configuration are planned.
    pub changes: usize,
    /// Whether a configuration takes effect when it is applied, not when it is appended.
    pub on_apply: bool,
    /// The same for a server that has been upgraded.
    pub upgraded_on_apply: bool,
    /// How many votes elect a leader, if not a majority.
    pub election_quorum: Option<usize>,
    /// How many copies commit an entry, if not a majority.
    pub commit_quorum: Option<usize>,
    /// Whether logs are compacted.
    pub snapshots: bool,
    /// How many entries the servers' logs have before the first step, as some libraries' do.
    pub bootstrapped: Index,
    /// Whether the servers are a real implementation, whose reasons for a step nobody sees.
    pub is_adapted: bool,
    /// Whether a server that has lost its disk is a stranger until a change admits it again.
    pub fences_wiped: bool,
    pub shrink: Option<Shrink>,
    /// Whether a leader's lease is assumed to run out before any promise that it rests on.
    pub clocks_are_bounded: bool,
    /// If there is a lasting partition, the servers that each can reach. A lost one reaches none, not
    /// even itself.
    pub partition: Option<Vec<ServerSet>>,
    /// The servers that keep no data: their entries are blank unless they are configurations, and their state
    /// machines stay empty.
    pub witnesses: ServerSet,
    /// The server whose disk stalls for good, if any does.
    pub stalled: ServerSet,
    /// The application that is replicated. Only its determinism is relied on.
    pub apply: StateMachine,
}

/// An operator may force some survivors to be the whole cluster.
#[derive(Clone, Copy, Debug)]
pub struct Shrink {
    /// Whether the operator first stops every other server for good.
    pub stops_others: bool,
}

impl Roster {
    pub fn name(&self, id: ServerId) -> &str {
        self.names.get(id.index()).map_or("?", String::as_str)
    }

    pub fn all(&self) -> ServerSet {
        ServerId::all(self.servers).collect()
    }

    /// Whether a configuration takes effect on the server with this `view` when it is applied.
    pub fn is_on_apply(&self, view: &View) -> bool {
        if view.upgraded {
            self.upgraded_on_apply
        } else {
            self.on_apply
        }
    }

    /// The last configuration in a whole log.
    pub fn config_after(&self, entries: &[Entry]) -> Config {
        entries
            .iter()
            .rev()
            .find_map(Entry::config)
            .unwrap_or(self.initial)
    }

    /// The state machine after these `entries`.
    pub fn replay(&self, entries: &[Entry]) -> Machine {
        let mut machine = Machine::default();
        for entry in entries {
            (self.apply)(&mut machine, &entry.payload);
        }
        machine
    }

    /// The servers that `id` can talk to once the partition has fallen.
    pub fn reach(&self, id: ServerId) -> ServerSet {
        self.partition
            .as_ref()
            .and_then(|reach| reach.get(id.index()).copied())
            .unwrap_or(self.all())
    }

    /// The servers that `id` can reach in any number of hops.
    pub fn side_of(&self, id: ServerId) -> ServerSet {
        let wider = |side: ServerSet, _| side.iter().fold(side, |side, id| side | self.reach(id));
        (0..self.servers).fold(ServerSet::of(id), wider)
    }

    /// Whether these servers' votes would elect a leader under `config`.
    pub fn can_elect(&self, config: &Config, servers: ServerSet) -> bool {
        is_enough(config, servers, self.election_quorum)
    }

    /// Whether these servers' copies would commit an entry under `config`.
    pub fn can_commit(&self, config: &Config, servers: ServerSet) -> bool {
        is_enough(config, servers, self.commit_quorum)
    }
}

fn is_enough(config: &Config, servers: ServerSet, size: Option<usize>) -> bool {
    let of = |voters: ServerSet| {
        size.map_or(
            (voters & servers).len() > (voters - servers).len(),
            |size| (voters & servers).len() >= size,
        )
    };
    of(config.voters) && (!config.is_joint() || of(config.incoming))
}

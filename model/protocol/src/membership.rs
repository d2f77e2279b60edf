//! Membership changes: by joint consensus (§6), or one server at a time (thesis §4.1), with learners
//! (thesis §4.2.1).

use raftcheck_properties::{Config, Index, Payload, ServerSet};
use raftcheck_spec::{Membership, RemovedLeader, TakeEffect};
use raftcheck_system::ServerId;

use crate::{Raft, Server, Tally, Timer, Turn};

/// Only voters count. In the joint stage it takes a quorum of each set, so that neither the old
/// voters nor the new can decide alone. `size` is the quorum, if it is not a majority.
pub fn is_quorum(config: &Config, size: Option<u8>, votes: &Tally) -> bool {
    let of = |voters: ServerSet| {
        let votes: u8 = voters.iter().filter_map(|voter| votes.get(&voter)).sum();
        votes >= size.unwrap_or(voters.len() as u8 / 2 + 1)
    };
    of(config.voters) && (!config.is_joint() || of(config.incoming))
}

/// Majorities of two sets of voters may miss each other, so a change passes through both at once.
pub fn first_stage(current: &Config, target: Config) -> Config {
    if target.voters == current.voters {
        target
    } else {
        Config {
            voters: current.voters,
            incoming: target.voters,
            ..target
        }
    }
}

/// One change at a time: a configuration overlaps the one before it, but not the one before that.
/// `latest` is where the newest one is, and `settled` how far the leader's log is in force for good.
pub fn last_change_is_over(latest: Index, settled: Index) -> bool {
    latest <= settled
}

/// Two rival one-server changes of the same configuration need not overlap. Committing in its own term
/// first makes sure that no rival change of an earlier leader can still come into force.
pub fn may_change_one_server(leader: &Server) -> bool {
    leader.has_committed_in_own_term()
}

/// The configuration is read from the log each time, so truncating an entry undoes it.
pub fn config_in_force(raft: &Raft, server: &Server) -> Config {
    match raft.options.take_effect {
        _ if server.forced => raft.forced_config,
        TakeEffect::OnAppend => raft.config_at(server, server.log.last_index()).1,
        TakeEffect::OnApply => raft.config_at(server, server.applied).1,
    }
}

/// With a committed change still to apply, a candidate could be two changes behind.
pub fn has_applied_changes(raft: &Raft, server: &Server) -> bool {
    raft.config_at(server, server.commit).0 <= server.applied
}

/// A voter that lags would hold up every commit that needs it.
pub fn may_promote(leader: &Server, learner: ServerId) -> bool {
    leader.has_caught_up(learner)
}

impl Raft {
    /// The configuration that a server goes by.
    pub fn config(&self, server: &Server) -> Config {
        (self.rules.config_in_force)(self, server)
    }

    /// The newest configuration in a server's log at or before `index`, and its place.
    pub fn config_at(&self, server: &Server, index: Index) -> (Index, Config) {
        server
            .log
            .config_at(index)
            .unwrap_or((Index::ZERO, self.plan.initial))
    }

    pub(crate) fn may_stand(&self, id: ServerId, server: &Server) -> bool {
        let votes_in = |config: Config| {
            config.all_voters().contains(id) && self.is_member_of(&config, id, server)
        };
        let (latest, _) = self.config_at(server, server.log.last_index());
        match self.options.take_effect {
            _ if server.forced => true,
            // Thesis §4.2.2: until its removal commits, it may have the only log that can win.
            TakeEffect::OnAppend => {
                votes_in(self.config(server))
                    || latest > server.commit && votes_in(self.config_at(server, latest - 1).1)
            }
            TakeEffect::OnApply => {
                votes_in(self.config(server)) && (self.rules.has_applied_changes)(self, server)
            }
        }
    }

    /// Whether a server is outside `role` both in its configuration and in the committed one.
    fn has_left(&self, id: ServerId, server: &Server, role: fn(&Config) -> ServerSet) -> bool {
        let committed = self.config_at(server, server.commit).1;
        !role(&self.config(server)).contains(id) && !role(&committed).contains(id)
    }

    /// A leader that stays in office after its removal takes proposals only if it is still a learner.
    pub(crate) fn takes_proposals(&self, id: ServerId, server: &Server) -> bool {
        server.takes_entries() && !self.has_left(id, server, Config::members)
    }

    pub(crate) fn membership_timers(&self, id: ServerId, server: &Server) -> Vec<Timer> {
        let (latest, config) = self.config_at(server, server.log.last_index());
        let settled = if self.options.take_effect == TakeEffect::OnApply {
            server.applied
        } else {
            server.commit
        };
        if !self.takes_proposals(id, server)
            || server.forced
            || !(self.rules.last_change_is_over)(latest, settled)
        {
            return Vec::new();
        }
        if config.is_joint() {
            let may_finish = self.options.early_finish || server.has_committed_in_own_term();
            return may_finish
                .then_some(Timer::FinishChange)
                .into_iter()
                .collect();
        }
        if self.options.membership == Membership::SingleServer
            && !(self.rules.may_change_one_server)(server)
        {
            return Vec::new();
        }
        let is_ready = |target: &Config| {
            (config.learners & target.voters)
                .iter()
                .all(|learner| (self.rules.may_promote)(server, learner))
        };
        self.plan
            .next_changes(&config)
            .filter(|(_, target)| is_ready(target))
            .map(|(change, _)| Timer::BeginChange(change))
            .collect()
    }
}

impl Turn<'_> {
    pub(crate) fn begin_change(&mut self, change: u8) {
        let (_, current) = self.raft.config_at(self, self.log.last_index());
        let target = self.raft.plan.target(&current, change);
        self.append(Payload::Config(match self.options.membership {
            Membership::Joint => (self.rules.first_stage)(&current, target),
            Membership::SingleServer => target,
        }));
    }

    pub(crate) fn finish_change(&mut self) {
        let (_, joint) = self.raft.config_at(self, self.log.last_index());
        self.append(Payload::Config(Config {
            voters: joint.incoming,
            incoming: ServerSet::EMPTY,
            ..joint
        }));
    }

    /// A leader replicates to the members of its configuration, and to nobody else.
    pub fn track_members(&mut self) {
        if self.is_leader() {
            let members = self.config().members() - ServerSet::of(self.id);
            let progress = |member| {
                (
                    member,
                    self.progress(member).unwrap_or(self.unknown_follower()),
                )
            };
            self.leader_state_mut().followers = members.iter().map(progress).collect();
        }
    }

    /// A leader outside the new voters leads, without counting itself, until they are committed.
    pub(crate) fn retire_if_removed(&mut self) {
        if self.options.removed_leader == RemovedLeader::StepsDown
            && self.raft.has_left(self.id, self, Config::all_voters)
        {
            self.become_follower();
        }
    }
}

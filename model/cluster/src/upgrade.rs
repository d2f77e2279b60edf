//! A rolling upgrade: any server may stop, and start again from its disk with another replica.

use raftcheck_system::{Input, ServerId};

use crate::cluster::Cluster;
use crate::erased::AnySignal;
use crate::node::ServerNode;
use crate::packet::Tick;
use crate::replica::{Outbox, Prompt};

impl Cluster {
    /// This cluster, in which each server may be upgraded to the replica that it has in the `new` one. That is
    /// the cluster of [`Spec::upgraded`](raftcheck_spec::Spec::upgraded), with the same types of replica.
    #[must_use]
    pub fn upgrading_to(mut self, new: Self) -> Self {
        assert_eq!(self.assignment, new.assignment);
        self.first_upgraded = Some(self.replicas.len() as u8);
        self.replicas.extend(new.replicas);
        self
    }

    pub(crate) fn is_upgraded(&self, server: &ServerNode) -> bool {
        self.first_upgraded
            .is_some_and(|first| server.replica >= first)
    }

    /// The tick by which a server may change its release.
    pub(crate) fn upgrade_tick(
        &self,
        id: ServerId,
        server: &ServerNode,
    ) -> Option<Tick<AnySignal>> {
        let upgrade = self
            .spec
            .upgrade
            .as_ref()
            .filter(|_| self.is_linked(id, server, id))?;
        match self.is_upgraded(server) {
            false => Some(Tick::Upgrade),
            true => upgrade.rollback.then_some(Tick::RollBack),
        }
    }

    /// The server restarts as the release that it ran, which decides what is on its disk. Then the other takes
    /// over. It also gives what the restart sends.
    pub(crate) fn change_release(
        &self,
        id: ServerId,
        server: &ServerNode,
    ) -> (ServerNode, Outbox<AnySignal>) {
        let first = self
            .first_upgraded
            .expect("a cluster with an [upgrade] is given its new release");
        let old = self.replica_of(server);
        let restart = old.timer_for(id, &server.state, Prompt::Restart);
        let restart = restart.expect("a server that is upgraded must be able to restart");
        let (stopped, sent) = old.step(id, &server.state, Input::Timer(Tick::Server(restart)));
        let mut next = server.with(stopped.unwrap_or_else(|| server.state.clone()));
        next.replica = (server.replica + first) % (2 * first);
        next.state = self.replica_of(&next).take_over(id, &next.state);
        (next, sent)
    }
}

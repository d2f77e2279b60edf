//! Which timers may fire in a recovery, and how soon a calm cluster would fire each.
//!
//! Nothing fails and no message is lost. So a leader's heartbeats arrive, a server that gets them does not time out,
//! and a leader leaves office only where a rule of the protocol makes it.

use raftcheck_system::ServerId;
use smallvec::SmallVec;

use super::graph::{Graph, Id, Locals};
use super::survivors::{Fresh, Task};
use crate::{Observed, ServerSet, What};

/// An action, and its timer's kind if it is no delivery.
pub type Firing = (Id, Option<What>);

/// The urgency of an election timeout.
pub const ELECTION: u8 = 4;

impl<S: Observed> Graph<S> {
    /// The timers that may fire, each with its urgency: a calm cluster fires those of 0 first. No failure may, and
    /// nothing that begins a change of membership.
    pub fn allowed_timers(
        &mut self,
        task: &Task,
        locals: &Locals,
        fresh: Fresh,
    ) -> SmallVec<(u8, Firing), 16> {
        let is_in_office = |incumbent: ServerId| self.outline(locals[incumbent.index()]).leads;
        let restless = match task.incumbent.is_some_and(is_in_office) {
            true => ServerSet::EMPTY,
            false => (task.survivors.iter()).fold(task.survivors, |restless, leader| {
                restless - self.audience(leader, locals)
            }),
        };
        let mut allowed = SmallVec::new();
        for id in task.survivors.iter() {
            let local = locals[id.index()];
            for (timer, what) in self.timers(id, local).map(|place| self.timer(place)) {
                let server = self.outline(local);
                let urgency = match what {
                    What::Flush | What::Apply | What::Heartbeat | What::GiveUpTransfer => 0,
                    What::Propose if fresh.is_none_or(|(_, term)| term < server.term) => 1,
                    What::ChangeMembership if server.latest_config.1.is_joint() => 2,
                    What::SnapshotReport { .. } | What::DiskTimeout => 3,
                    What::QuorumCheck { heard } if heard == self.heard_by(id, locals) => 3,
                    What::ForgetLeader | What::PromiseEnd | What::LeaseEnd
                        if restless.contains(id) =>
                    {
                        3
                    }
                    What::ElectionTimeout
                        if restless.contains(id) && server.term < task.last_term =>
                    {
                        ELECTION
                    }
                    What::OwnTimer => ELECTION + 1,
                    _ => continue,
                };
                allowed.push((urgency, (timer, Some(what))));
            }
        }
        allowed
    }

    /// The survivors that get the heartbeats of this one, if it leads, and are in no later term.
    pub fn audience(&mut self, leader: ServerId, locals: &Locals) -> ServerSet {
        let local = locals[leader.index()];
        let mut reached = ServerSet::EMPTY;
        if self.outline(local).leads {
            for place in self.timers(leader, local) {
                if let (timer, What::Heartbeat) = self.timer(place) {
                    let step = self.step(local, timer);
                    reached.extend(
                        self.sent_by(step)
                            .iter()
                            .map(|&message| self.actor(message)),
                    );
                }
            }
        }
        reached & self.in_term_or_behind(leader, locals)
    }

    /// The `leader` itself, and the members that answer its heartbeats.
    fn heard_by(&self, leader: ServerId, locals: &Locals) -> ServerSet {
        let roster = &self.system.judge().roster;
        let members = self
            .outline(locals[leader.index()])
            .believed_config
            .members();
        let answering = (members & roster.reach(leader)) - roster.stalled;
        answering & self.in_term_or_behind(leader, locals) | ServerSet::of(leader)
    }

    fn in_term_or_behind(&self, leader: ServerId, locals: &Locals) -> ServerSet {
        let term = self.outline(locals[leader.index()]).term;
        let servers = self
            .servers(locals)
            .filter(|(_, server)| server.term <= term);
        servers.map(|(id, _)| id).collect()
    }
}

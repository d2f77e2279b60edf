//! Who counts as a set of survivors, what they may do, and what they must manage.

use raftcheck_system::{ServerId, Term, numbering};

use super::graph::{ABSENT, Graph, Locals};
use super::outline::Outline;
use crate::{Config, Index, Observed, ServerSet};

/// How many terms a recovery may use: one to get a leader, and one more in case that leader removes itself.
const MORE_TERMS: u16 = 2;

/// The place of the last entry that a leader has appended in the recovery.
pub type Fresh = Option<(Index, Term)>;

/// What some survivors must manage.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Task {
    pub survivors: ServerSet,
    /// The survivor that already leads, if there is one. While it does, nobody may stand.
    pub incumbent: Option<ServerId>,
    /// Whether the new entry must reach every member among them. If not, any one may commit it.
    pub is_for_all: bool,
    /// The highest term for which any may stand.
    pub last_term: Term,
}

impl<S: Observed> Graph<S> {
    pub fn servers<'g>(
        &'g self,
        locals: &'g Locals,
    ) -> impl Iterator<Item = (ServerId, &'g Outline)> + Clone {
        let present = ServerId::all(locals.len())
            .zip(locals)
            .filter(|(_, local)| **local != ABSENT);
        present.map(|(id, &local)| (id, self.outline(local)))
    }

    /// The survivors that can write, and that `config` knows under their present generation.
    fn known_to(&self, config: &Config, locals: &Locals) -> ServerSet {
        let roster = &self.system.judge().roster;
        let is_fenced = roster.fences_wiped;
        self.servers(locals)
            .filter(|(id, _)| !roster.stalled.contains(*id))
            .filter(|(id, server)| !is_fenced || server.wipes == config.generations.of(*id))
            .map(|(id, _)| id)
            .collect()
    }

    /// Whether the survivors have done their `task`.
    pub fn has_recovered(&self, task: &Task, locals: &Locals, fresh: Fresh) -> bool {
        if task.is_for_all {
            return self.laggards(locals, fresh).is_empty();
        }
        fresh.is_some_and(|(index, term)| {
            self.servers(locals).any(|(_, server)| {
                server.commit >= index
                    && server
                        .log
                        .get(index)
                        .is_some_and(|entry| entry.term == term)
            })
        })
    }

    /// Whether these servers are enough to elect a leader and to commit under `config`.
    fn is_quorum(&self, config: &Config, locals: &Locals) -> bool {
        let roster = &self.system.judge().roster;
        let known = self.known_to(config, locals);
        let in_repair = self.servers(locals).filter(|(_, server)| server.repairing);
        let voters = known - in_repair.map(|(id, _)| id).collect();
        roster.can_elect(config, voters) && roster.can_commit(config, known)
    }

    /// The survivors that have not committed the `fresh` entry and the end of every change, though the
    /// configuration of the survivor that has come furthest has them as members.
    pub fn laggards(&self, locals: &Locals, fresh: Fresh) -> ServerSet {
        let servers = self.servers(locals);
        let Some(((index, term), (_, furthest))) =
            fresh.zip(servers.clone().max_by_key(|(_, server)| server.log_end))
        else {
            return servers.map(|(id, _)| id).collect();
        };
        let (changed, config) = furthest.latest_config;
        let is_done = |server: &Outline| {
            server
                .log
                .get(index)
                .is_some_and(|entry| entry.term == term)
                && server.commit >= index.max(changed)
                && server.believed_config == config
                && !config.is_joint()
        };
        let members = config.members() & self.known_to(&config, locals);
        servers
            .filter(|(id, server)| {
                (members.is_empty() || members.contains(*id)) && !is_done(server)
            })
            .map(|(id, _)| id)
            .collect()
    }
}

impl Task {
    /// `None` unless these servers can all talk, and are a quorum of each configuration that can still
    /// matter.
    ///
    /// A likely leader is the survivor with the best log, or the leader of their highest term. What it
    /// has in force matters, and so does each configuration from there on in any survivor's log. Older
    /// ones are superseded, unless the best log is on a server that cannot stand.
    pub fn of<S: Observed>(graph: &Graph<S>, locals: &Locals) -> Option<Self> {
        let roster = &graph.system.judge().roster;
        let servers = graph.servers(locals);
        let survivors: ServerSet = servers.clone().map(|(id, _)| id).collect();
        let top = servers.clone().map(|(_, server)| server.term).max()?;
        let newest = servers.clone().map(|(_, server)| server.log_end).max()?;
        let is_on_top = |server: &Outline| server.leads && server.term == top;
        let likely_leaders = servers
            .clone()
            .filter(|(_, server)| is_on_top(server) || server.log_end == newest);
        let in_force = likely_leaders.map(|(_, server)| server.config_in_force);
        let best_can_stand = servers.clone().any(|(id, server)| {
            let (_, config) = server.config_in_force;
            server.log_end == newest
                && (config.all_voters() & graph.known_to(&config, locals)).contains(id)
        });
        let oldest = in_force
            .clone()
            .map(|(index, _)| index)
            .min()
            .filter(|_| best_can_stand);
        let in_logs = servers
            .clone()
            .flat_map(|(_, server)| server.configs.iter().copied());
        let mut configs = in_logs
            .filter(|&(index, _)| Some(index) >= oldest)
            .chain(in_force)
            .map(|(_, config)| config);
        let is_quorum = configs.all(|config| graph.is_quorum(&config, locals));
        let stays = |id: ServerId, server: &Outline| {
            let (_, latest) = server.latest_config;
            !server.handing_over
                && if latest.is_joint() {
                    latest.incoming
                } else {
                    latest.voters
                }
                .contains(id)
        };
        let can_talk = survivors
            .iter()
            .all(|id| (survivors - roster.reach(id)).is_empty());
        (is_quorum && can_talk).then(|| Self {
            survivors,
            incumbent: servers
                .clone()
                .find(|&(id, server)| is_on_top(server) && stays(id, server))
                .map(|(id, _)| id),
            is_for_all: true,
            last_term: terms_after(top),
        })
    }

    /// The least that can be asked of servers that have no task of their own, as where they cannot all
    /// talk: to commit a new entry anywhere. `None` if they are no quorum of any configuration.
    pub fn last_resort<S: Observed>(graph: &Graph<S>, locals: &Locals) -> Option<Self> {
        let servers = graph.servers(locals);
        let mut configs = servers.clone().flat_map(|(_, server)| {
            server
                .configs
                .iter()
                .map(|&(_, config)| config)
                .chain([server.config_in_force.1])
        });
        let top = servers.clone().map(|(_, server)| server.term).max()?;
        configs
            .any(|config| graph.is_quorum(&config, locals))
            .then(|| Self {
                survivors: servers.map(|(id, _)| id).collect(),
                incumbent: None,
                is_for_all: false,
                last_term: terms_after(top),
            })
    }

    /// Whether both allow the same steps, to those who survive in both.
    pub fn has_same_rules(&self, other: &Self) -> bool {
        *self
            == Self {
                survivors: self.survivors,
                ..*other
            }
    }
}

fn terms_after(top: Term) -> Term {
    numbering::term(numbering::number(top) + MORE_TERMS)
}

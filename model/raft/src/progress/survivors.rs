//! Who counts as a set of survivors, what they may do, and what they must manage.

use raftcheck_properties::{Config, Entry, Index, ServerSet, View, What};
use raftcheck_system::{ServerId, Term, numbering};

use super::graph::{ABSENT, Graph, Locals};
use crate::Observed;

/// One election to get a leader, and one more in case that leader removes itself.
const MORE_TERMS: u16 = 2;

/// The place of the last entry that a leader has appended in the recovery.
pub type Fresh = Option<(Index, Term)>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Task {
    pub survivors: ServerSet,
    /// If set, this server leads and must do without an election.
    pub incumbent: Option<ServerId>,
    last_term: Term,
}

/// The index and term of the last entry, in the order in which votes compare them.
pub fn log_end(view: &View) -> (Term, Index) {
    let compacted = view.log.snapshot.as_ref().map_or(Term::ZERO, |snapshot| snapshot.term);
    (view.log.entries.last().map_or(compacted, |entry| entry.term), view.log.last_index())
}

impl<S: Observed> Graph<S> {
    pub fn views<'g>(
        &'g self,
        locals: &'g Locals,
    ) -> impl Iterator<Item = (ServerId, &'g View)> + Clone {
        let present =
            ServerId::all(locals.len()).zip(locals).filter(|(_, local)| **local != ABSENT);
        present.map(|(id, &local)| (id, self.view(local)))
    }

    /// The survivors that `config` knows under their present generation.
    fn known_to(&self, config: &Config, locals: &Locals) -> ServerSet {
        self.views(locals)
            .filter(|(id, view)| view.wipes == config.generations.of(*id))
            .map(|(id, _)| id)
            .collect()
    }

    /// Those that have not committed the `fresh` entry and the end of every change, though the
    /// configuration of the survivor that has come furthest has them as members.
    pub fn laggards(&self, locals: &Locals, fresh: Fresh) -> ServerSet {
        let views = self.views(locals);
        let Some(((index, term), (_, furthest))) =
            fresh.zip(views.clone().max_by_key(|(_, view)| log_end(view)))
        else {
            return views.map(|(id, _)| id).collect();
        };
        let (changed, config) = furthest.latest_config().unwrap_or((Index::ZERO, furthest.config));
        let is_done = |view: &View| {
            view.log.get(index).is_some_and(|entry| entry.term == term)
                && view.commit >= index.max(changed)
                && view.config == config
                && !config.is_joint()
        };
        let members = config.members() & self.known_to(&config, locals);
        views
            .filter(|(id, view)| (members.is_empty() || members.contains(*id)) && !is_done(view))
            .map(|(id, _)| id)
            .collect()
    }
}

impl Task {
    /// `None` unless these servers can all talk, and are a quorum of each configuration in their logs.
    /// The first configuration is in no log, and counts while a likely leader still goes by it.
    pub fn of<S: Observed>(graph: &Graph<S>, locals: &Locals) -> Option<Self> {
        let (cluster, views) = (&graph.system.raft().judge.cluster, graph.views(locals));
        let survivors: ServerSet = views.clone().map(|(id, _)| id).collect();
        let (top, newest) = (
            views.clone().map(|(_, view)| view.term).max()?,
            views.clone().map(|(_, view)| log_end(view)).max()?,
        );
        let is_on_top = |view: &View| view.leads() && view.term == top;
        let mut configs = views.clone().flat_map(|(_, view)| {
            let compacted = view.log.snapshot.iter().map(|snapshot| snapshot.config);
            let in_force = (is_on_top(view) || log_end(view) == newest).then_some(view.config);
            compacted.chain(view.log.entries.iter().filter_map(Entry::config)).chain(in_force)
        });
        let is_quorum = configs.all(|config| {
            let known = graph.known_to(&config, locals);
            cluster.can_elect(&config, known) && cluster.can_commit(&config, known)
        });
        let stays = |id: ServerId, view: &View| {
            let latest = view.latest_config().map_or(view.config, |(_, config)| config);
            !view.handing_over
                && if latest.is_joint() { latest.incoming } else { latest.voters }.contains(id)
        };
        let can_talk = survivors.iter().all(|id| (survivors - cluster.reach(id)).is_empty());
        (is_quorum && can_talk).then(|| Self {
            survivors,
            incumbent: views
                .clone()
                .find(|&(id, view)| is_on_top(view) && stays(id, view))
                .map(|(id, _)| id),
            last_term: numbering::term(numbering::number(top) + MORE_TERMS),
        })
    }

    /// Whether both allow the same steps, to those who survive in both.
    pub fn has_same_rules(&self, other: &Self) -> bool {
        *self == Self { survivors: self.survivors, ..*other }
    }

    /// How soon a calm cluster would fire this timer, from 0, or `None` if it may not fire at all.
    /// No failure may, and nothing that begins a change of membership.
    pub fn urgency(&self, view: &View, what: What, fresh: Fresh) -> Option<u8> {
        let may_elect = self.incumbent.is_none();
        match what {
            What::Flush | What::Apply | What::Heartbeat => Some(0),
            What::Propose if fresh.is_none_or(|(_, term)| term < view.term) => Some(1),
            What::ChangeMembership
                if view.latest_config().is_some_and(|(_, config)| config.is_joint()) =>
            {
                Some(2)
            }
            What::ForgetLeader | What::PromiseEnd | What::LeaseEnd | What::StepDown
                if may_elect =>
            {
                Some(3)
            }
            What::ElectionTimeout if may_elect && view.term < self.last_term => Some(ELECTION),
            What::OwnTimer => Some(ELECTION + 1),
            _ => None,
        }
    }
}

pub const ELECTION: u8 = 4;

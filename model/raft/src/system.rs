//! Raft as a system that the engine can search.

use raftcheck_properties::{Cluster, Event, Facts, Judge, Monitor};
use raftcheck_system::{InputOf, Judgement, Report, ServerId, Step, System, Term, Violation};

use crate::protocol::{Message, Role, Rules, Server, Timer};
use crate::spec::{Spec, Terms};

/// The cluster that a spec describes. It is the actor of every server in it.
#[derive(Clone, Debug)]
pub struct Raft {
    pub spec: Spec,
    pub rules: Rules,
    pub judge: Judge,
}

impl Raft {
    /// `spec` must have passed [`Spec::validate`].
    pub fn new(spec: Spec) -> Self {
        let mut rules = Rules::CORRECT;
        spec.protocol.faults.iter().for_each(|fault| fault.inject(&mut rules));
        let cluster = Cluster {
            names: spec.cluster.servers.0.clone(),
            election_quorum: spec.cluster.election_quorum.map(usize::from),
        };
        let judge = Judge {
            cluster,
            properties: spec.checked_properties(),
            candidates: spec.bounds.candidates,
        };
        Self { spec, rules, judge }
    }

    pub fn servers(&self) -> impl Iterator<Item = ServerId> + use<> {
        ServerId::all(self.spec.cluster.servers.0.len())
    }
}

impl System for Raft {
    type Monitor = Monitor;
    type Event = Vec<Event>;
    type Facts = Facts;

    fn actors(&self) -> usize {
        self.servers().count()
    }

    fn timers(&self, _: ServerId, server: &Server) -> Vec<Timer> {
        self.timers_within_term(server)
    }

    fn term_timers(&self, _: ServerId, server: &Server, new: Term) -> Vec<Timer> {
        self.election_timers(server, new)
    }

    fn initial_monitor(&self) -> Monitor {
        Monitor::default()
    }

    fn report(&self, step: &Step<'_, Self>) -> Report<Vec<Event>> {
        let change = self.change(step);
        Report {
            event: Some(change.events()).filter(|events| !events.is_empty()),
            marks: change.marks(),
        }
    }

    fn observe(&self, monitor: &Monitor, events: &Vec<Event>) -> Judgement<Monitor> {
        self.judge.observe(monitor, events)
    }

    fn facts(&self, server: &Server) -> Facts {
        self.judge.facts(self.view(server))
    }

    fn invariant(&self, monitor: &Monitor, facts: &[&Facts]) -> Result<(), Violation> {
        self.judge.invariant(monitor, facts)
    }

    fn symmetry(&self) -> Vec<Vec<ServerId>> {
        vec![self.servers().collect()]
    }

    fn prominence(&self, server: &Server) -> u8 {
        match server.role {
            Role::Follower => 0,
            Role::Candidate { .. } => 1,
            Role::Leader { .. } => 2,
        }
    }

    fn term_bound(&self) -> Option<u16> {
        match self.spec.bounds.terms {
            Terms::UpTo(highest) => Some(highest),
            Terms::Unbounded => None,
        }
    }

    fn term(&self, server: &Server) -> Term {
        server.term
    }

    fn message_term(&self, message: &Message) -> Term {
        message.term
    }

    fn closes_terms(&self) -> bool {
        self.spec.crosses_terms().is_none()
    }

    /// A later term sees the log and the commit index. The server's own term falls to the lowest
    /// that its log allows.
    fn close(&self, server: &Server) -> Server {
        Server {
            term: server.log.last().term,
            voted_for: None,
            role: Role::Follower,
            ..server.clone()
        }
    }

    fn close_monitor(&self, monitor: &Monitor) -> Monitor {
        monitor.closed()
    }

    fn name_of(&self, id: ServerId) -> String {
        self.judge.cluster.name(id).to_owned()
    }

    fn describe_state(&self, id: ServerId, server: &Server) -> String {
        self.judge.cluster.describe(id, &self.view(server))
    }

    fn describe_input(&self, input: &InputOf<Self>) -> String {
        self.judge.cluster.describe_cause(&self.cause(input))
    }
}

//! The cluster as a system that the engine can search.

use std::sync::atomic::Ordering::Relaxed;

use raftcheck_properties::{Event, EventKind, Monitor, Observed, What, WithState, progress};
use raftcheck_spec::Terms;
use raftcheck_system::{
    InputOf, Judgement, Semantics, ServerId, Step, StepReport, Symmetry, Term, TermStructure,
    Violation,
};

use crate::cluster::Cluster;
use crate::node::Node;
use crate::packet::{Packet, Tick};
use crate::replica::Closing;

impl Semantics for Cluster {
    type Monitor = Monitor;
    type Event = Vec<Event>;
    type Facts = WithState<Node>;

    fn actors(&self) -> usize {
        self.judge.roster.names.len()
    }

    fn timers(&self, id: ServerId, node: &Node) -> Vec<Self::Timer> {
        self.ticks(id, node)
    }

    fn initial_monitor(&self) -> Monitor {
        Monitor::default()
    }

    fn report(&self, step: &Step<'_, Self>) -> StepReport<Vec<Event>> {
        let event = |kind| Event {
            server: step.actor,
            term: self.term(step.after),
            kind,
        };
        let after = match self.try_view(step.after) {
            Ok(view) => view,
            Err(words) => {
                return StepReport {
                    event: Some(vec![event(EventKind::ViewPanicked(words))]),
                    coverage: 0,
                };
            }
        };
        let mut report = self.judge.report(&self.change_to(step, after));
        if step
            .after
            .server()
            .is_some_and(|server| self.has_outgrown_log(server))
        {
            self.has_outgrown.store(true, Relaxed);
            report
                .event
                .get_or_insert_default()
                .push(event(EventKind::OutgrewLog));
        }
        report
    }

    fn observe(&self, monitor: &Monitor, events: &Vec<Event>) -> Judgement<Monitor> {
        self.judge.observe(monitor, events)
    }

    fn facts(&self, node: &Node) -> Self::Facts {
        progress::facts(self, node)
    }

    fn history(&self, monitor: &Monitor) -> Monitor {
        monitor.history()
    }

    fn invariant(&self, history: &Monitor, facts: &[&Self::Facts]) -> Result<(), Violation> {
        progress::invariant(self, history, facts)
    }

    fn name_of(&self, id: ServerId) -> String {
        self.judge.roster.name(id).to_owned()
    }

    fn describe_state(&self, id: ServerId, node: &Node) -> String {
        let words = self.judge.roster.describe(id, &self.view(node));
        match node
            .server()
            .and_then(|server| self.replica_of(server).describe(&server.state))
        {
            Some(more) => format!("{words} with {more}"),
            None => words,
        }
    }

    fn describe_difference(&self, one: &Node, other: &Node) -> Option<String> {
        let one = one.server()?;
        (self.replica_of(one)).difference(&one.state, &other.server()?.state)
    }

    fn describe_input(&self, input: &InputOf<Self>) -> String {
        let cause = self.cause(input);
        let words = self.judge.roster.describe_cause(&cause);
        match cause.what {
            What::Wipe => format!("{words}, which bounds.wipes allows"),
            _ => words,
        }
    }
}

impl Symmetry for Cluster {
    fn symmetry(&self) -> Vec<Vec<ServerId>> {
        self.plan.classes(|id| {
            let is_named = self
                .judge
                .questions()
                .any(|expression| expression.named.contains(id));
            let place = self.assignment[id.index()];
            let places = [Some(place), self.first_upgraded.map(|first| first + place)];
            let kinds = places.map(|place| Some(self.replicas[usize::from(place?)].0.kind(id)));
            (is_named.then_some(id), place, kinds)
        })
    }
}

impl TermStructure for Cluster {
    fn term_bound(&self) -> Option<u16> {
        match self.spec.bounds.terms {
            Terms::UpTo(highest) => Some(highest),
            Terms::Unbounded => None,
        }
    }

    fn term(&self, node: &Node) -> Term {
        node.server().map_or(Term::ZERO, |server| {
            self.replica_of(server).term(&server.state)
        })
    }

    fn term_timers(&self, id: ServerId, node: &Node, new: Term) -> Vec<Self::Timer> {
        self.timeouts(id, node, new)
    }

    fn closes_terms(&self) -> bool {
        // A client has no term. `ByCauses` stands in for a cluster that has one.
        self.plan.clients == 0 && self.allows_closing()
    }

    fn hides_comparisons(&self) -> bool {
        self.has_replica(Closing::Tested)
    }

    fn message_term(&self, packet: &Self::Msg) -> Term {
        if let Packet::Peer(message) = packet {
            message.term()
        } else {
            Term::ZERO
        }
    }

    fn close(&self, node: &Node) -> Node {
        match node.server() {
            Some(server) => Node::Server(server.with(self.replica_of(server).close(&server.state))),
            None => node.clone(),
        }
    }

    fn close_monitor(&self, monitor: &Monitor) -> Monitor {
        monitor.closed()
    }

    fn term_on_disk(&self, node: &Node) -> Term {
        node.server().map_or(Term::ZERO, |server| {
            self.replica_of(server).term_on_disk(&server.state)
        })
    }

    fn next_write(&self, node: &Node) -> Option<Self::Timer> {
        let server = node.server()?;
        let timer = self.replica_of(server).next_write(&server.state)?;
        Some(Tick::Server(timer))
    }

    fn without_held(
        &self,
        node: &Node,
        leaves: &dyn Fn(ServerId, &Self::Msg) -> bool,
    ) -> Option<Node> {
        let server = node.server()?;
        let leaves = |to, message| leaves(to, &Packet::Peer(message));
        let state = self
            .replica_of(server)
            .without_held(&server.state, &leaves)?;
        Some(Node::Server(server.with(state)))
    }

    fn aspects(&self, node: &Node) -> Vec<Self::Facts> {
        let (facts, state) = self.facts(node);
        let aspects = self.judge.aspects(facts).into_iter();
        aspects.map(|aspect| (aspect, state.clone())).collect()
    }
}

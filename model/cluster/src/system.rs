//! The cluster as a system that the engine can search.

use raftcheck_properties::{Event, Monitor, Observed, What, WithState, progress};
use raftcheck_spec::Terms;
use raftcheck_system::{
    InputOf, Judgement, Semantics, ServerId, Step, StepReport, Symmetry, Term, TermStructure,
    Violation,
};

use crate::cluster::Cluster;
use crate::network::{Links, Traffic};
use crate::node::Node;
use crate::packet::{Packet, Tick};
use crate::replica::Closing;

impl Semantics for Cluster {
    type Monitor = (Monitor, Links);
    type Event = (Vec<Event>, Option<Traffic>);
    type Facts = WithState<Node>;

    fn actors(&self) -> usize {
        self.judge.roster.names.len()
    }

    fn timers(&self, id: ServerId, node: &Node) -> Vec<Self::Timer> {
        self.ticks(id, node)
    }

    fn initial_monitor(&self) -> Self::Monitor {
        (Monitor::default(), Links::new(self.spec.failures.network))
    }

    fn report(&self, step: &Step<'_, Self>) -> StepReport<Self::Event> {
        let StepReport { event, coverage } = self.events_of(step);
        let traffic = self.traffic(step);
        let is_news = event.is_some() || traffic.is_some();
        StepReport {
            event: is_news.then(|| (event.unwrap_or_default(), traffic)),
            coverage,
        }
    }

    fn observe(
        &self,
        (monitor, links): &Self::Monitor,
        (events, traffic): &Self::Event,
    ) -> Judgement<Self::Monitor> {
        let links = match traffic {
            Some(traffic) => links.after(traffic, self.spec.bounds.copies),
            None => Some(links.clone()),
        };
        links.map_or(Judgement::Vetoed, |links| {
            self.judge
                .observe(monitor, events)
                .map(|monitor| (monitor, links))
        })
    }

    fn facts(&self, node: &Node) -> Self::Facts {
        progress::facts(self, node)
    }

    fn history(&self, (monitor, _): &Self::Monitor) -> Self::Monitor {
        (monitor.history(), Links::default())
    }

    fn invariant(
        &self,
        (history, _): &Self::Monitor,
        facts: &[&Self::Facts],
    ) -> Result<(), Violation> {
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

    fn close_monitor(&self, (monitor, _): &Self::Monitor) -> Self::Monitor {
        (monitor.closed(), Links::new(self.spec.failures.network))
    }

    /// The links would veto a message that is only assumed, and they remember what a queue of writes releases.
    fn watches_network(&self) -> bool {
        self.has_strict_network()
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

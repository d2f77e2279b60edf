//! Raft as a system that the engine can search.

use raftcheck_properties::{Budgets, Event, Judge, Monitor};
use raftcheck_system::{
    Hints, InputOf, Judgement, Semantics, ServerId, Step, StepReport, Symmetry, Term,
    TermStructure, TimerKind, Violation,
};

use crate::observe::tick_kind;
use crate::progress::{self, Recoveries, WithState};
use crate::protocol::{Rules, Timer};
use crate::spec::{Plan, Spec, Terms};
use crate::{Node, Observed, Packet, Tamper, Tick, hints};

/// The cluster that a spec describes. It is the actor of every node in it.
#[derive(Clone, Debug)]
pub struct Raft {
    pub spec: Spec,
    pub plan: Plan,
    pub rules: Rules,
    pub tampers: Vec<Tamper>,
    pub judge: Judge,
    pub recoveries: Recoveries,
}

impl Raft {
    /// `spec` must have passed [`Spec::validate`].
    pub fn new(spec: Spec) -> Self {
        Self::with_rules(spec, Rules::CORRECT)
    }

    /// The spec's faults go on top of the `rules`.
    pub fn with_rules(spec: Spec, rules: Rules) -> Self {
        let (plan, bounds) = (Plan::of(&spec).expect("a valid spec"), &spec.bounds);
        let judge = Judge {
            cluster: plan.cluster(&spec),
            properties: spec.checked_properties(),
            budgets: Budgets {
                candidates: bounds.candidates,
                wipes: bounds.wipes,
                writes: bounds.writes,
                reads: bounds.reads,
            },
            apply: Rules::CORRECT.apply,
            goal: Vec::new(),
            invariants: spec.compile("invariants", &spec.invariants).expect("a valid spec"),
            sought: None,
        };
        let faults = spec.protocol.faults.clone();
        let mut raft = Self {
            spec,
            plan,
            rules,
            tampers: Vec::new(),
            judge,
            recoveries: Recoveries::default(),
        };
        faults.into_iter().for_each(|fault| fault.inject(&mut raft));
        raft.judge.apply = raft.rules.apply;
        raft
    }
}

impl Semantics for Raft {
    type Monitor = Monitor;
    type Event = Vec<Event>;
    type Facts = WithState<Node>;

    fn actors(&self) -> usize {
        self.judge.cluster.names.len()
    }

    fn timers(&self, id: ServerId, node: &Node) -> Vec<Tick> {
        match node {
            Node::Server(server) if !self.is_linked(id, server, id) => Vec::new(),
            Node::Server(server) => {
                let cut = (self.judge.cluster.partition.is_some() && !server.cut)
                    .then_some(Tick::Partition);
                self.timers_within_term(id, server)
                    .into_iter()
                    .map(Tick::Server)
                    .chain(cut)
                    .collect()
            }
            Node::Client(client) => client.timers(self, id).into_iter().map(Tick::Client).collect(),
            Node::Worker(worker)
                if self.spec.failures.crashes
                    && worker.crashes < self.spec.bounds.worker_crashes =>
            {
                vec![Tick::WorkerCrash]
            }
            Node::Worker(_) | Node::Service(_) => Vec::new(),
        }
    }

    fn initial_monitor(&self) -> Monitor {
        Monitor::default()
    }

    fn report(&self, step: &Step<'_, Self>) -> StepReport<Vec<Event>> {
        self.judge.report(&self.change(step))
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
        self.judge.cluster.name(id).to_owned()
    }

    fn describe_state(&self, id: ServerId, node: &Node) -> String {
        self.judge.cluster.describe(id, &self.view(node))
    }

    fn describe_input(&self, input: &InputOf<Self>) -> String {
        self.judge.cluster.describe_cause(&self.cause(input))
    }
}

impl Symmetry for Raft {
    fn symmetry(&self) -> Vec<Vec<ServerId>> {
        self.plan.classes(|server| {
            self.judge
                .expressions()
                .any(|expression| expression.named.contains(server))
                .then_some(server)
        })
    }
}

impl TermStructure for Raft {
    fn term_timers(&self, id: ServerId, node: &Node, new: Term) -> Vec<Tick> {
        let server = node
            .server()
            .filter(|server| self.is_linked(id, server, id) && self.may_time_out(id, server));
        server.map(|_| Tick::Server(Timer::Election(new))).into_iter().collect()
    }

    fn term_bound(&self) -> Option<u16> {
        match self.spec.bounds.terms {
            Terms::UpTo(highest) => Some(highest),
            Terms::Unbounded => None,
        }
    }

    fn term(&self, node: &Node) -> Term {
        node.server().map_or(Term::ZERO, |server| server.term)
    }

    fn message_term(&self, packet: &Packet) -> Term {
        if let Packet::Peer(message) = packet { message.term } else { Term::ZERO }
    }

    fn closes_terms(&self) -> bool {
        // Whether milestones come in a given order depends on real time.
        self.spec.crosses_terms().is_none()
            && self.judge.goal.len() <= 1
            && self.judge.goal.iter().all(|milestone| milestone.allows_closing())
            && self.judge.expressions().all(|expression| self.blocks_closing(expression).is_none())
    }

    /// A later term sees what entering it leaves. The server's own term falls to the lowest that its
    /// log allows.
    fn close(&self, node: &Node) -> Node {
        let mut node = node.clone();
        if let Node::Server(server) = &mut node {
            server.enter_term(server.log.last().term);
        }
        node
    }

    fn close_monitor(&self, monitor: &Monitor) -> Monitor {
        monitor.closed()
    }
}

impl Hints for Raft {
    fn expects(&self, node: &Node, packet: &Packet) -> bool {
        hints::expects(self, node, packet)
    }

    fn sort_priority(&self, node: &Node) -> u8 {
        hints::sort_priority(node)
    }

    fn is_lazy(&self, node: &Node) -> bool {
        hints::is_lazy(node)
    }

    fn timer_kind(&self, tick: &Tick) -> TimerKind {
        hints::timer_kind(tick_kind(*tick))
    }

    fn abstractions(&self, nodes: &[&Node]) -> Vec<u64> {
        hints::abstractions(nodes)
    }
}

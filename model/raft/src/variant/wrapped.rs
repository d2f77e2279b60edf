//! Raft inside a variant, as a system of its own.

use std::borrow::Cow;

use raftcheck_properties::{Cause, Change, Event, Monitor, View, What};
use raftcheck_system::{
    Hints, Input, InputOf, Judgement, Rename, Renaming, Semantics, ServerId, Step, StepReport,
    Symmetry, Term, TermStructure, TimerKind, Violation, sends,
};
use serde::{Deserialize, Serialize};
use stateright::actor::{Actor, Id, Out};

use super::Variant;
use crate::observe::packet_cause;
use crate::progress::{self, WithState};
use crate::protocol::{Disk, Rules, Server, Timer};
use crate::spec::{Invalid, Spec};
use crate::{Node, Observed, Packet, Raft, Tick, hints};

#[derive(Clone)]
pub struct Wrapped<V> {
    raft: Raft,
    variant: V,
}

/// A state, message or timer of Raft's, or one that is a variant's or an adapter's own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Either<R, O> {
    Own(O),
    #[serde(untagged)]
    Raft(R),
}

impl<R, O> Either<R, O> {
    pub fn own(&self) -> Option<&O> {
        if let Self::Own(own) = self { Some(own) } else { None }
    }
}

impl<R: Rename, O: Rename> Rename for Either<R, O> {
    fn rename(&mut self, to: Renaming<'_>) {
        match self {
            Self::Raft(raft) => raft.rename(to),
            Self::Own(own) => own.rename(to),
        }
    }
}

/// One step of one server, as a variant sees it.
pub struct Context<'a, V: Variant> {
    pub id: ServerId,
    pub own: &'a mut V::State,
    pub raft: &'a Raft,
    variant: &'a V,
    node: &'a mut Node,
    out: &'a mut Out<Wrapped<V>>,
}

impl<V: Variant> Context<'_, V> {
    pub fn server(&self) -> &Server {
        self.node.server().expect("a variant wraps only servers")
    }

    /// Sends a message of the variant's own, in the server's term.
    pub fn send(&mut self, to: ServerId, message: V::Message) {
        self.out.send(to.into(), Either::Own((self.server().term, message)));
    }

    /// Makes Raft act as if this timer had fired. The timer must suit the server's state.
    pub fn fire(&mut self, timer: Timer) {
        self.pass(Input::Timer(Tick::Server(timer)));
    }

    /// Gives an input to Raft's own handler, and sends what that sends.
    pub fn pass(&mut self, input: InputOf<Raft>) {
        let (term, mut node, mut out) =
            (self.raft.term(self.node), Cow::Borrowed(&*self.node), Out::new());
        let restarts = matches!(
            input,
            Input::Timer(Tick::Server(Timer::Crash | Timer::Wipe | Timer::ForceShrink))
        );
        match input {
            Input::Deliver { from, message } => {
                self.raft.on_msg(self.id.into(), &mut node, from.into(), message, &mut out)
            }
            Input::Timer(tick) => self.raft.on_timeout(self.id.into(), &mut node, &tick, &mut out),
        }
        if let Cow::Owned(changed) = node {
            *self.node = changed;
        }
        if restarts {
            *self.own = self.variant.after_restart(self.own);
        } else if self.raft.term(self.node) > term {
            *self.own = self.variant.in_new_term(self.own);
        }
        sends(out).for_each(|(to, packet)| self.out.send(to.into(), Either::Raft(packet)));
    }
}

impl<V: Variant> Wrapped<V> {
    /// `spec` must have passed [`Spec::validate`].
    pub fn new(spec: Spec) -> Result<Self, Invalid> {
        let invalid = |cause: String| Invalid { key: "variant".to_owned(), cause };
        let variant = V::deserialize(&spec.variant).map_err(|error| invalid(error.to_string()))?;
        let mut rules = Rules::CORRECT;
        variant.rules(&mut rules);
        let raft = Raft::with_rules(spec, rules);
        variant.validate(&raft).map_err(invalid)?;
        Ok(Self { raft, variant })
    }

    fn step(
        &self,
        id: Id,
        state: &mut Cow<(Node, V::State)>,
        input: InputOf<Self>,
        out: &mut Out<Self>,
    ) {
        let (variant, (node, own)) = (&self.variant, state.to_mut());
        let (is_server, term) = (node.server().is_some(), self.raft.term(node));
        let mut context = Context { id: id.into(), own, raft: &self.raft, variant, node, out };
        match (raft_input(&input), input) {
            (Some(Input::Deliver { from, .. }), _)
                if is_server && !self.raft.is_linked(context.id, context.server(), from) => {}
            (Some(input), _) if is_server && input != Input::Timer(Tick::Partition) => {
                variant.on_raft(&mut context, input)
            }
            (Some(input), _) => context.pass(input),
            (_, Input::Deliver { from, message: Either::Own((sent_in, message)) })
                if is_server
                    && sent_in == term
                    && self.raft.is_linked(context.id, context.server(), from) =>
            {
                variant.on_message(&mut context, from, message);
            }
            (_, Input::Timer(Either::Own(timer))) => variant.on_timer(&mut context, timer),
            _ => {}
        }
    }
}

fn raft_input<M, T>(input: &Input<Either<Packet, M>, Either<Tick, T>>) -> Option<InputOf<Raft>> {
    match input {
        Input::Deliver { from, message: Either::Raft(packet) } => {
            Some(Input::Deliver { from: *from, message: packet.clone() })
        }
        Input::Timer(Either::Raft(tick)) => Some(Input::Timer(*tick)),
        _ => None,
    }
}

impl<V: Variant> Actor for Wrapped<V> {
    type State = (Node, V::State);
    type Msg = Either<Packet, (Term, V::Message)>;
    type Timer = Either<Tick, V::Timer>;
    type Storage = Disk;
    type Random = ();

    fn on_start(&self, id: Id, disk: &Option<Disk>, _: &mut Out<Self>) -> Self::State {
        (self.raft.on_start(id, disk, &mut Out::new()), V::State::default())
    }

    fn on_msg(
        &self,
        id: Id,
        state: &mut Cow<Self::State>,
        from: Id,
        message: Self::Msg,
        out: &mut Out<Self>,
    ) {
        self.step(id, state, Input::Deliver { from: from.into(), message }, out);
    }

    fn on_timeout(
        &self,
        id: Id,
        state: &mut Cow<Self::State>,
        timer: &Self::Timer,
        out: &mut Out<Self>,
    ) {
        self.step(id, state, Input::Timer(timer.clone()), out);
    }
}

impl<V: Variant> Observed for Wrapped<V> {
    fn raft(&self) -> &Raft {
        &self.raft
    }

    fn raft_mut(&mut self) -> &mut Raft {
        &mut self.raft
    }

    fn view(&self, (node, _): &Self::State) -> View {
        self.raft.view(node)
    }

    fn cause(&self, input: &InputOf<Self>) -> Cause {
        match input {
            Input::Deliver { from, message: Either::Raft(packet) } => packet_cause(*from, packet),
            Input::Deliver { from, message: Either::Own((term, message)) } => Cause {
                from: Some(*from),
                term: Some(*term),
                what: What::OwnMessage,
                own: Some(format!("{message:?}")),
            },
            Input::Timer(Either::Raft(tick)) => self.raft.cause(&Input::Timer(*tick)),
            Input::Timer(Either::Own(timer)) => Cause {
                from: None,
                term: None,
                what: What::OwnTimer,
                own: Some(format!("{timer:?}")),
            },
        }
    }

    fn change(&self, step: &Step<'_, Self>) -> Change {
        // Raft describes the states. Any timer will do for an input that it does not know.
        let input = raft_input(step.input).unwrap_or(Input::Timer(Tick::WorkerCrash));
        let plain = Step {
            actor: step.actor,
            input: &input,
            before: &step.before.0,
            after: &step.after.0,
            sent: &Vec::new(),
        };
        let sent = step.sent.iter().map(|(to, message)| {
            (*to, self.cause(&Input::Deliver { from: step.actor, message: message.clone() }))
        });
        Change { cause: self.cause(step.input), sent: sent.collect(), ..self.raft.change(&plain) }
    }
}

impl<V: Variant> Semantics for Wrapped<V> {
    type Monitor = Monitor;
    type Event = Vec<Event>;
    type Facts = WithState<Self::State>;

    fn actors(&self) -> usize {
        self.raft.actors()
    }

    fn timers(&self, id: ServerId, (node, own): &Self::State) -> Vec<Self::Timer> {
        let server = node.server().filter(|server| self.raft.is_linked(id, server, id));
        let own = server.into_iter().flat_map(|server| self.variant.timers(id, server, own));
        self.raft
            .timers(id, node)
            .into_iter()
            .map(Either::Raft)
            .chain(own.map(Either::Own))
            .collect()
    }

    fn initial_monitor(&self) -> Monitor {
        self.raft.initial_monitor()
    }

    fn report(&self, step: &Step<'_, Self>) -> StepReport<Vec<Event>> {
        self.raft.judge.report(&self.change(step))
    }

    fn observe(&self, monitor: &Monitor, events: &Vec<Event>) -> Judgement<Monitor> {
        self.raft.observe(monitor, events)
    }

    fn facts(&self, state: &Self::State) -> Self::Facts {
        progress::facts(self, state)
    }

    fn history(&self, monitor: &Monitor) -> Monitor {
        monitor.history()
    }

    fn invariant(&self, history: &Monitor, facts: &[&Self::Facts]) -> Result<(), Violation> {
        progress::invariant(self, history, facts)
    }

    fn name_of(&self, id: ServerId) -> String {
        self.raft.name_of(id)
    }

    fn describe_state(&self, id: ServerId, (node, own): &Self::State) -> String {
        format!("{} with {own:?}", self.raft.describe_state(id, node))
    }

    fn describe_input(&self, input: &InputOf<Self>) -> String {
        self.raft.judge.cluster.describe_cause(&self.cause(input))
    }
}

impl<V: Variant> Symmetry for Wrapped<V> {
    fn symmetry(&self) -> Vec<Vec<ServerId>> {
        let classes = self.raft.symmetry();
        self.raft.plan.classes(|id| {
            (classes.iter().position(|class| class.contains(&id)), self.variant.kind(id))
        })
    }
}

impl<V: Variant> TermStructure for Wrapped<V> {
    fn term_timers(&self, id: ServerId, (node, _): &Self::State, new: Term) -> Vec<Self::Timer> {
        self.raft.term_timers(id, node, new).into_iter().map(Either::Raft).collect()
    }

    fn term_bound(&self) -> Option<u16> {
        self.raft.term_bound()
    }

    fn term(&self, (node, _): &Self::State) -> Term {
        self.raft.term(node)
    }

    fn message_term(&self, message: &Self::Msg) -> Term {
        match message {
            Either::Raft(packet) => self.raft.message_term(packet),
            Either::Own((term, _)) => *term,
        }
    }

    fn closes_terms(&self) -> bool {
        self.raft.closes_terms()
    }

    fn close(&self, (node, own): &Self::State) -> Self::State {
        (self.raft.close(node), self.variant.in_new_term(own))
    }

    fn close_monitor(&self, monitor: &Monitor) -> Monitor {
        self.raft.close_monitor(monitor)
    }
}

impl<V: Variant> Hints for Wrapped<V> {
    fn expects(&self, (node, _): &Self::State, message: &Self::Msg) -> bool {
        match message {
            Either::Raft(packet) => self.raft.expects(node, packet),
            Either::Own((term, _)) => *term >= self.raft.term(node),
        }
    }

    fn is_lazy(&self, (node, _): &Self::State) -> bool {
        self.raft.is_lazy(node)
    }

    fn sort_priority(&self, (node, _): &Self::State) -> u8 {
        self.raft.sort_priority(node)
    }

    fn timer_kind(&self, timer: &Self::Timer) -> TimerKind {
        hints::timer_kind(self.cause(&Input::Timer(timer.clone())).what)
    }

    fn abstractions(&self, states: &[&Self::State]) -> Vec<u64> {
        hints::abstractions(&states.iter().map(|(node, _)| node).collect::<Vec<_>>())
    }
}

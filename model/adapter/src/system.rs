//! An adapter's servers among Raft's own clients, under the same bounds and properties.

use std::borrow::Cow;
use std::sync::Arc;

use raftcheck_properties::{
    Cause, Change, Command, Event, Monitor, Outcome, Payload, Request, View,
};
use raftcheck_raft::progress::{self, WithState};
use raftcheck_raft::spec::{Invalid, Reads, Spec};
use raftcheck_raft::variant::Either;
use raftcheck_raft::{Node, Observed, Packet, Raft, Tick, hints};
use raftcheck_system::{
    Hints, Input, InputOf, Judgement, Semantics, ServerId, Step, StepReport, Symmetry, Term,
    TermStructure, TimerKind, Violation, numbering, sends,
};
use stateright::actor::{Actor, Id, Out};

use crate::host::{Deed, Host};
use crate::replica::Replica;
use crate::wire::{About, Cue, Letter, Role};
use crate::{cues, view};

#[derive(Clone)]
pub struct Adapted {
    raft: Raft,
    host: Arc<Host>,
    first: Vec<Replica>,
    renames: bool,
}

impl Adapted {
    /// Starts the command that the valid `spec` names.
    pub fn new(spec: Spec) -> Result<Self, Invalid> {
        let raft = Raft::new(spec);
        let host = Host::new(&raft, raft.spec.adapter.as_ref().expect("the spec names an adapter"));
        let started: Result<(Vec<_>, Vec<_>), _> =
            (0..raft.plan.servers as u8).map(|id| host.first(id)).collect();
        let (first, renames) =
            started.map_err(|cause| Invalid { key: "adapter.command".to_owned(), cause })?;
        Ok(Self { raft, host: Arc::new(host), first, renames: !renames.contains(&false) })
    }

    /// The cue for a client's request, if this server is one to take it.
    fn request_cue(&self, replica: &Replica, request: Request) -> Option<Cue> {
        let shown = &replica.face.shown;
        match view::read_id(request).filter(|_| self.raft.spec.protocol.reads != Reads::Log) {
            Some(id) => (shown.role == Role::Leader
                || self.raft.spec.protocol.reads == Reads::Follower)
                .then_some(Cue::Read { id }),
            None => cues::takes_entries(&self.raft, shown)
                .then(|| Cue::Propose { data: view::data(Payload::Request(request)) }),
        }
    }

    fn give(
        &self,
        state: &mut Cow<<Self as Actor>::State>,
        before: &Replica,
        cue: &Cue,
        out: &mut Out<Self>,
    ) {
        let Deed { next, sent, served } = self
            .host
            .step(before, cue)
            .unwrap_or_else(|words| std::panic::resume_unwind(Box::new(words)));
        for letter in sent {
            out.send(ServerId(letter.to).into(), Either::Own(Letter { to: 0, ..letter }));
        }
        // The state machine is ours: a leader answers each write as it applies it.
        let (shown, was_applied) = (&next.face.shown, before.face.shown.applied);
        if !served.is_empty() || shown.applied > was_applied && shown.role == Role::Leader {
            let (log, mut machine) =
                (view::entries(&self.raft, &shown.log[..shown.applied.into()]), Default::default());
            let mut answer = |request: Request, outcome| {
                out.send(request.id.client.into(), Either::Raft(Packet::Answer(request, outcome)))
            };
            for (done, entry) in (0..).zip(log) {
                let outcome = (self.raft.judge.apply)(&mut machine, &entry.payload)
                    .filter(|_| done >= was_applied && shown.role == Role::Leader);
                entry
                    .request()
                    .zip(outcome)
                    .into_iter()
                    .for_each(|(request, outcome)| answer(request, outcome));
            }
            for (id, key) in served.into_iter().map(view::read) {
                answer(
                    Request { id, command: Command::Get(key) },
                    Outcome::Value(machine.values[key]),
                );
            }
        }
        *state = Cow::Owned(Either::Own(next));
    }

    fn as_client(
        &self,
        state: &mut Cow<<Self as Actor>::State>,
        client: &Node,
        out: &mut Out<Self>,
        step: impl FnOnce(&mut Cow<Node>, &mut Out<Raft>),
    ) {
        let (mut client, mut sent) = (Cow::Borrowed(client), Out::new());
        step(&mut client, &mut sent);
        sends(sent).for_each(|(to, packet)| out.send(to.into(), Either::Raft(packet)));
        *state = Cow::Owned(Either::Raft(client.into_owned()));
    }
}

impl Actor for Adapted {
    type State = Either<Node, Replica>;
    type Msg = Either<Packet, Letter>;
    type Timer = Either<Tick, Cue>;
    type Storage = ();
    type Random = ();

    fn on_start(&self, id: Id, _: &Option<()>, _: &mut Out<Self>) -> Self::State {
        match self.first.get(usize::from(id)) {
            Some(replica) => Either::Own(replica.clone()),
            None => Either::Raft(self.raft.on_start(id, &None, &mut Out::new())),
        }
    }

    fn on_msg(
        &self,
        id: Id,
        state: &mut Cow<Self::State>,
        from: Id,
        message: Self::Msg,
        out: &mut Out<Self>,
    ) {
        match (&(**state).clone(), message) {
            (Either::Own(replica), Either::Own(Letter { body, .. })) => {
                self.give(
                    state,
                    replica,
                    &Cue::Message { from: ServerId::from(from).0, body },
                    out,
                );
            }
            (Either::Own(replica), Either::Raft(Packet::Request(request))) => {
                self.request_cue(replica, request)
                    .iter()
                    .for_each(|cue| self.give(state, replica, cue, out));
            }
            (Either::Raft(client), Either::Raft(packet)) => {
                self.as_client(state, client, out, |client, sent| {
                    self.raft.on_msg(id, client, from, packet, sent)
                });
            }
            _ => {}
        }
    }

    fn on_timeout(
        &self,
        id: Id,
        state: &mut Cow<Self::State>,
        timer: &Self::Timer,
        out: &mut Out<Self>,
    ) {
        match (&(**state).clone(), timer) {
            (Either::Own(replica), Either::Own(cue)) => self.give(state, replica, cue, out),
            (Either::Raft(client), Either::Raft(tick)) => {
                self.as_client(state, client, out, |client, sent| {
                    self.raft.on_timeout(id, client, tick, sent)
                });
            }
            _ => {}
        }
    }
}

impl Observed for Adapted {
    fn raft(&self) -> &Raft {
        &self.raft
    }

    fn raft_mut(&mut self) -> &mut Raft {
        &mut self.raft
    }

    fn view(&self, state: &Self::State) -> View {
        state.own().map(|replica| view::view(&self.raft, &replica.face.shown)).unwrap_or_default()
    }

    fn cause(&self, input: &InputOf<Self>) -> Cause {
        match input {
            Input::Deliver { from, message: Either::Own(letter) } => {
                cues::letter_cause(*from, letter)
            }
            Input::Deliver { from, message: Either::Raft(packet) } => {
                self.raft.cause(&Input::Deliver { from: *from, message: packet.clone() })
            }
            Input::Timer(Either::Own(cue)) => cues::timer_cause(cue),
            Input::Timer(Either::Raft(tick)) => self.raft.cause(&Input::Timer(*tick)),
        }
    }

    fn change(&self, step: &Step<'_, Self>) -> Change {
        let sent = step.sent.iter().map(|(to, message)| {
            (*to, self.cause(&Input::Deliver { from: step.actor, message: message.clone() }))
        });
        Change {
            server: step.actor,
            cause: self.cause(step.input),
            before: self.view(step.before),
            after: self.view(step.after),
            sent: sent.collect(),
            across_shrink: false,
            took_effect: false,
        }
    }

    fn failure(&self) -> Option<String> {
        self.host.failure.get().cloned()
    }

    fn vouch(&self, is_stopped: &dyn Fn() -> bool) -> Option<String> {
        let compared = self.host.test_keys(is_stopped).ok()?;
        Some(format!(
            "This assumes that the adapter's key is complete. {compared} steps were taken again after other histories, and all agreed."
        ))
    }
}

impl Semantics for Adapted {
    type Monitor = Monitor;
    type Event = Vec<Event>;
    type Facts = WithState<Self::State>;

    fn actors(&self) -> usize {
        self.raft.actors()
    }

    fn timers(&self, id: ServerId, state: &Self::State) -> Vec<Self::Timer> {
        match state {
            Either::Own(replica) => {
                cues::timers(&self.raft, &replica.face).into_iter().map(Either::Own).collect()
            }
            Either::Raft(client) => {
                self.raft.timers(id, client).into_iter().map(Either::Raft).collect()
            }
        }
    }

    fn initial_monitor(&self) -> Monitor {
        Monitor::default()
    }

    fn report(&self, step: &Step<'_, Self>) -> StepReport<Self::Event> {
        let StepReport { event, coverage } = self.raft.judge.report(&self.change(step));
        let shown = step.after.own().map(|replica| &replica.face.shown);
        let is_over = shown.is_some_and(|shown| cues::room_in_log(&self.raft, shown) < 0);
        let outgrew = is_over.then(|| Event {
            server: step.actor,
            term: self.term(step.after),
            deed: raftcheck_properties::Deed::OutgrewLog,
        });
        let events: Vec<Event> = event.into_iter().flatten().chain(outgrew).collect();
        StepReport { event: (!events.is_empty()).then_some(events), coverage }
    }

    fn observe(&self, monitor: &Monitor, events: &Self::Event) -> Judgement<Monitor> {
        self.raft.judge.observe(monitor, events)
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

    fn describe_state(&self, id: ServerId, state: &Self::State) -> String {
        self.raft.judge.cluster.describe(id, &self.view(state))
    }

    fn describe_input(&self, input: &InputOf<Self>) -> String {
        self.raft.judge.cluster.describe_cause(&self.cause(input))
    }
}

impl Symmetry for Adapted {
    fn symmetry(&self) -> Vec<Vec<ServerId>> {
        if self.renames { self.raft.symmetry() } else { Vec::new() }
    }
}

impl TermStructure for Adapted {
    fn term_timers(&self, _: ServerId, state: &Self::State, _: Term) -> Vec<Self::Timer> {
        let waits = state.own().is_some_and(|replica| replica.face.shown.role != Role::Leader);
        waits.then_some(Either::Own(Cue::ElectionTimeout)).into_iter().collect()
    }

    fn term_bound(&self) -> Option<u16> {
        self.raft.term_bound()
    }

    fn term(&self, state: &Self::State) -> Term {
        numbering::term(state.own().map_or(0, |replica| replica.face.shown.term))
    }
}

impl Hints for Adapted {
    fn expects(&self, state: &Self::State, message: &Self::Msg) -> bool {
        match (state.own(), message) {
            (None, _)
            | (
                _,
                Either::Own(Letter {
                    about: About::VoteReply { .. } | About::AppendAccepted { .. },
                    ..
                }),
            ) => false,
            (Some(replica), Either::Own(letter)) => {
                let shown = &replica.face.shown;
                let is_reply =
                    matches!(letter.about, About::AppendRejected { .. } | About::Other { .. });
                letter.term >= shown.term && (!is_reply || shown.role == Role::Leader)
            }
            (_, Either::Raft(_)) => true,
        }
    }

    fn prefetch(
        &self,
        state: &Self::State,
        inputs: &mut dyn Iterator<Item = &InputOf<Self>>,
        will_change: bool,
    ) {
        let cues = inputs.filter_map(|input| match input {
            Input::Deliver { from, message: Either::Own(letter) } => {
                Some(Cue::Message { from: from.0, body: letter.body.clone() })
            }
            Input::Timer(Either::Own(cue)) => Some(cue.clone()),
            _ => None,
        });
        if let Some(replica) = state.own() {
            self.host.foresee(replica, &cues.collect::<Vec<_>>(), will_change);
        }
    }

    fn sort_priority(&self, state: &Self::State) -> u8 {
        state.own().map_or(0, |replica| (replica.face.shown.role as u8).saturating_sub(1))
    }

    fn is_lazy(&self, state: &Self::State) -> bool {
        state.own().is_some_and(|replica| replica.face.shown.role == Role::Follower)
    }

    fn timer_kind(&self, timer: &Self::Timer) -> TimerKind {
        hints::timer_kind(self.cause(&Input::Timer(timer.clone())).what)
    }

    fn abstractions(&self, states: &[&Self::State]) -> Vec<u64> {
        let outline = |replica: &Replica| {
            let shown = &replica.face.shown;
            (
                shown.log.iter().map(|entry| entry.term).collect::<Vec<_>>(),
                (shown.role == Role::Leader).then_some(shown.commit),
            )
        };
        let mut logs: Vec<_> = states.iter().filter_map(|state| state.own()).map(outline).collect();
        logs.sort_unstable();
        let clients: Vec<_> = states.iter().filter(|state| state.own().is_none()).collect();
        vec![hints::hash(&logs), hints::hash((logs, clients))]
    }
}

//! Raft inside a variant, as a replica.

use std::sync::Arc;

use raftcheck_cluster::{
    Closing, Detail, InputTo, Outbox, Outsider, Packet, Prompt, Replica, Signal, Tick,
};
use raftcheck_faults::{Faulty, FaultyServer};
use raftcheck_properties::{Role, Roster, StateMachine, View};
use raftcheck_raft::Raft;
use raftcheck_spec::{DiskMode, Invalid, Spec};
use raftcheck_system::{Input, Rename, ServerId, Shown, Term, numbering};

use super::signals::{VariantMessage, VariantTimer};
use super::{Context, Current, Variant};

/// The replica that runs the variant `V`.
#[derive(Clone)]
pub struct Wrapped<V> {
    pub(super) inner: Faulty,
    pub(super) variant: Arc<V>,
}

/// A Raft server, and what its variant keeps beside it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Rename)]
pub struct VariantServer<Own> {
    /// A rule may ask for this wherever Raft is asked about the server.
    id: ServerId,
    raft: FaultyServer,
    own: Own,
}

impl<V: Variant> Wrapped<V> {
    /// The `spec` must have passed [`Spec::validate`].
    pub fn new(spec: &Spec) -> Result<Self, Invalid> {
        let invalid = |cause: String| Invalid {
            key: "variant".to_owned(),
            cause,
        };
        let variant = V::deserialize(&spec.variant).map_err(|error| invalid(error.to_string()))?;
        let mut raft = Raft::new(spec);
        variant.rules(&mut raft.rules);
        let inner = Faulty::new(raft, spec.protocol.faults.iter().copied())?;
        variant.validate(&inner.raft).map_err(invalid)?;
        Ok(Self {
            inner,
            variant: Arc::new(variant),
        })
    }

    pub(super) fn current(&self, id: ServerId, own: &V::State) -> Current<V> {
        Current {
            id,
            parameters: self.variant.clone(),
            own: own.clone(),
        }
    }

    /// Asks Raft a `question` about a server, which may call a rule.
    fn ask<R>(
        &self,
        state: &VariantServer<V::State>,
        question: impl FnOnce(&Faulty, &FaultyServer) -> R,
    ) -> R {
        (self.current(state.id, &state.own)).during(|| question(&self.inner, &state.raft))
    }

    fn on_packet(
        &self,
        context: &mut Context<'_, V>,
        from: ServerId,
        packet: Packet<VariantMessage<V::Message>>,
    ) {
        let message = match packet {
            Packet::Peer(VariantMessage::Own(term, message)) if term == context.server().term => {
                return self.variant.on_message(context, from, message);
            }
            Packet::Peer(VariantMessage::Own(term, message)) => {
                return self.variant.on_other_term(context, from, term, message);
            }
            Packet::Peer(VariantMessage::Extended { body, added }) => {
                context.added = Some(added);
                Packet::Peer(body)
            }
            plain => plain.map(|message| message.raft().expect("it is Raft's").clone()),
        };
        self.variant
            .on_raft(context, Input::Deliver { from, message });
    }
}

impl<V: Variant> Replica for Wrapped<V> {
    type State = VariantServer<V::State>;
    type Message = VariantMessage<V::Message>;
    type Timer = VariantTimer<V::Timer>;

    fn start(&self, id: ServerId) -> Self::State {
        let own = self.variant.start(id, &self.inner.raft);
        let raft = self.current(id, &own).during(|| self.inner.start(id));
        VariantServer { id, raft, own }
    }

    fn step(
        &self,
        id: ServerId,
        before: &Self::State,
        input: InputTo<Self>,
        outbox: &mut Outbox<Self::Message>,
    ) -> Option<Self::State> {
        let mut after = before.clone();
        let context = &mut Context {
            id,
            own: &mut after.own,
            raft: &self.inner.raft,
            added: None,
            wrapped: self,
            state: &mut after.raft,
            from_raft: Vec::new(),
            outbox,
        };
        match input {
            Input::Deliver { from, message } => self.on_packet(context, from, message),
            Input::Timer(Tick::Server(VariantTimer::Own(timer))) => {
                self.variant.on_timer(context, timer)
            }
            Input::Timer(Tick::Server(VariantTimer::Raft(timer))) => {
                self.variant
                    .on_raft(context, Input::Timer(Tick::Server(timer)));
            }
            Input::Timer(_) => {}
        }
        context.finish();
        Some(after)
    }

    fn timer_for(&self, id: ServerId, state: &Self::State, prompt: Prompt) -> Option<Self::Timer> {
        self.ask(state, |raft, server| raft.timer_for(id, server, prompt))
            .map(VariantTimer::Raft)
    }

    fn view(&self, state: &Self::State) -> View {
        let mut view = self.ask(state, Faulty::view);
        view.own = Shown::of(&state.own);
        self.variant.view(&state.raft.server, &state.own, &mut view);
        view
    }

    fn details(&self, state: &Self::State, roster: &Roster) -> Vec<Detail> {
        self.ask(state, |raft, server| raft.details(server, roster))
    }

    fn log_size(&self, state: &Self::State) -> usize {
        self.inner.log_size(&state.raft)
    }

    fn timers(&self, id: ServerId, state: &Self::State) -> Vec<Self::Timer> {
        let of_raft = self.ask(state, |raft, server| raft.timers(id, server));
        let own = self.variant.timers(id, &state.raft.server, &state.own);
        let of_raft = of_raft.into_iter().map(VariantTimer::Raft);
        of_raft
            .chain(own.into_iter().map(VariantTimer::Own))
            .collect()
    }

    fn role(&self, state: &Self::State) -> Role {
        self.inner.role(&state.raft)
    }

    fn term(&self, state: &Self::State) -> Term {
        self.inner.term(&state.raft)
    }

    fn state_machine(&self) -> StateMachine {
        self.inner.state_machine()
    }

    fn adjust(&self, roster: &mut Roster) {
        self.variant.roster(roster);
    }

    fn without_limits(&self) -> Self {
        Self {
            inner: self.inner.without_limits(),
            variant: self.variant.clone(),
        }
    }

    fn describe(&self, state: &Self::State) -> Option<String> {
        Some(format!("{:?}", state.own))
    }

    fn kind(&self, id: ServerId) -> u64 {
        self.variant.kind(id)
    }

    /// A variant sees each message as it leaves a queue of writes, so that queue is not opaque.
    fn closing(&self) -> Closing {
        match self.inner.raft.options.disk {
            DiskMode::Instant => Closing::Audited,
            DiskMode::Queued => Closing::Never,
        }
    }

    fn close(&self, state: &Self::State) -> Self::State {
        let mut raft = self.ask(state, Faulty::close);
        let own = self.variant.in_new_term(&state.own);
        // The server's term falls no lower than one that the variant keeps, as it does for those in its log.
        let kept = numbering::numbers_in(&own).into_iter();
        let kept = kept.map(|number| numbering::unwatched(|| numbering::term(number)));
        raft.server.term = kept
            .fold(raft.server.term, Term::max)
            .min(state.raft.server.term);
        VariantServer {
            id: state.id,
            raft,
            own,
        }
    }

    fn expects(&self, state: &Self::State, message: &Self::Message) -> bool {
        match message.raft() {
            Some(message) => self.ask(state, |raft, server| raft.expects(server, message)),
            None => message.term() >= state.raft.server.term,
        }
    }

    fn abstractions(&self, states: &[&Self::State], outsiders: &[&Outsider]) -> Vec<u64> {
        let servers: Vec<_> = states.iter().map(|state| &state.raft).collect();
        self.inner.abstractions(&servers, outsiders)
    }
}

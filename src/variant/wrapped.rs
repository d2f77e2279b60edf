//! Raft inside a variant, as a replica.

use raftcheck_cluster::{Detail, InputTo, Outbox, Outsider, Packet, Prompt, Replica, Signal, Tick};
use raftcheck_faults::{Faulty, FaultyServer};
use raftcheck_properties::{Cause, Role, Roster, StateMachine, View};
use raftcheck_raft::{Message, Raft, Server, Timer};
use raftcheck_spec::{Invalid, Spec};
use raftcheck_system::{Input, InputOf, Rename, Renaming, ServerId, Term};
use serde::{Deserialize, Serialize};

use super::{Storable, Variant};

/// The replica that runs the variant `V`.
#[derive(Clone)]
pub struct Wrapped<V> {
    inner: Faulty,
    variant: V,
}

/// A message or timer of Raft's, or one of the variant's own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Either<R, O> {
    Own(O),
    #[serde(untagged)]
    Raft(R),
}

/// The variant's own messages go with the term in which they were sent.
type WrappedMessage<M> = Either<Message, (Term, M)>;

impl<R: Rename, O: Rename> Rename for Either<R, O> {
    fn rename(&mut self, to: Renaming<'_>) {
        match self {
            Self::Raft(raft) => raft.rename(to),
            Self::Own(own) => own.rename(to),
        }
    }
}

impl<M: Storable> Signal for WrappedMessage<M> {
    fn cause(&self) -> Cause {
        match self {
            Self::Raft(message) => message.cause(),
            Self::Own((term, message)) => Cause::own_message(*term, format!("{message:?}")),
        }
    }

    fn term(&self) -> Term {
        match self {
            Self::Raft(message) => message.term,
            Self::Own((term, _)) => *term,
        }
    }

    fn is_from_forced_cluster(&self) -> Option<bool> {
        match self {
            Self::Raft(message) => message.is_from_forced_cluster(),
            Self::Own(_) => None,
        }
    }
}

impl<T: Storable> Signal for Either<Timer, T> {
    fn cause(&self) -> Cause {
        match self {
            Self::Raft(timer) => timer.cause(),
            Self::Own(timer) => Cause::own_timer(format!("{timer:?}")),
        }
    }
}

/// One step of one server, as a variant sees it.
pub struct Context<'a, V: Variant> {
    pub id: ServerId,
    pub own: &'a mut V::State,
    pub raft: &'a Raft,
    wrapped: &'a Wrapped<V>,
    state: &'a mut FaultyServer,
    outbox: &'a mut Outbox<WrappedMessage<V::Message>>,
}

impl<V: Variant> Context<'_, V> {
    pub fn server(&self) -> &Server {
        &self.state.server
    }

    /// Sends a message of the variant's own, in the server's term.
    pub fn send(&mut self, to: ServerId, message: V::Message) {
        self.outbox
            .push((to, Packet::Peer(Either::Own((self.server().term, message)))));
    }

    /// Makes Raft act as if this timer had fired. The timer must suit the server's state.
    pub fn fire(&mut self, timer: Timer) {
        self.pass(Input::Timer(Tick::Server(timer)));
    }

    /// Gives an input to Raft's own handler, and sends what that sends.
    pub fn pass(&mut self, input: InputOf<Raft>) {
        let Wrapped { inner, variant } = self.wrapped;
        let term = self.server().term;
        let restarts = matches!(input, Input::Timer(Tick::Server(timer)) if timer.restarts());
        let mut sent = Vec::new();
        if let Some(next) = inner.step(self.id, self.state, input, &mut sent) {
            *self.state = next;
        }
        if restarts {
            *self.own = variant.after_restart(self.own);
        } else if self.server().term > term {
            *self.own = variant.in_new_term(self.own);
        }
        self.outbox.extend(
            sent.into_iter()
                .map(|(to, packet)| (to, packet.map(Either::Raft))),
        );
    }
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
        Ok(Self { inner, variant })
    }
}

fn of_raft<R, O>(either: Either<R, O>) -> Option<R> {
    match either {
        Either::Raft(raft) => Some(raft),
        Either::Own(_) => None,
    }
}

impl<V: Variant> Replica for Wrapped<V> {
    type State = (FaultyServer, V::State);
    type Message = WrappedMessage<V::Message>;
    type Timer = Either<Timer, V::Timer>;

    fn start(&self, id: ServerId) -> Self::State {
        (self.inner.start(id), V::State::default())
    }

    fn step(
        &self,
        id: ServerId,
        before: &Self::State,
        input: InputTo<Self>,
        outbox: &mut Outbox<Self::Message>,
    ) -> Option<Self::State> {
        let mut after = before.clone();
        let (state, own) = &mut after;
        let context = &mut Context {
            id,
            own,
            raft: &self.inner.raft,
            wrapped: self,
            state,
            outbox,
        };
        match input {
            Input::Deliver {
                from,
                message: Packet::Peer(Either::Own((term, message))),
            } => {
                if term == context.server().term {
                    self.variant.on_message(context, from, message);
                }
            }
            Input::Deliver { from, message } => {
                let message = message.and_then(of_raft)?;
                self.variant
                    .on_raft(context, Input::Deliver { from, message });
            }
            Input::Timer(Tick::Server(Either::Own(timer))) => self.variant.on_timer(context, timer),
            Input::Timer(tick) => self
                .variant
                .on_raft(context, Input::Timer(tick.and_then(of_raft)?)),
        }
        Some(after)
    }

    fn timer_for(
        &self,
        id: ServerId,
        (state, _): &Self::State,
        prompt: Prompt,
    ) -> Option<Self::Timer> {
        self.inner.timer_for(id, state, prompt).map(Either::Raft)
    }

    fn view(&self, (state, _): &Self::State) -> View {
        self.inner.view(state)
    }

    fn details(&self, (state, own): &Self::State, roster: &Roster) -> Vec<Detail> {
        let mut details = self.inner.details(state, roster);
        details.push(("own state", format!("{own:?}")));
        details
    }

    fn log_size(&self, (state, _): &Self::State) -> usize {
        self.inner.log_size(state)
    }

    fn timers(&self, id: ServerId, (state, own): &Self::State) -> Vec<Self::Timer> {
        let of_raft = self.inner.timers(id, state).into_iter().map(Either::Raft);
        let of_variant = self
            .variant
            .timers(id, &state.server, own)
            .into_iter()
            .map(Either::Own);
        of_raft.chain(of_variant).collect()
    }

    fn role(&self, (state, _): &Self::State) -> Role {
        self.inner.role(state)
    }

    fn term(&self, (state, _): &Self::State) -> Term {
        self.inner.term(state)
    }

    fn state_machine(&self) -> StateMachine {
        self.inner.state_machine()
    }

    fn without_limits(&self) -> Self {
        Self {
            inner: self.inner.without_limits(),
            variant: self.variant.clone(),
        }
    }

    fn describe(&self, (_, own): &Self::State) -> Option<String> {
        Some(format!("{own:?}"))
    }

    fn kind(&self, id: ServerId) -> u64 {
        self.variant.kind(id)
    }

    fn close(&self, (state, own): &Self::State) -> Self::State {
        (self.inner.close(state), self.variant.in_new_term(own))
    }

    fn term_on_disk(&self, (state, _): &Self::State) -> Term {
        self.inner.term_on_disk(state)
    }

    fn next_write(&self, (state, _): &Self::State) -> Option<Self::Timer> {
        self.inner.next_write(state).map(Either::Raft)
    }

    fn without_held(
        &self,
        (state, own): &Self::State,
        leaves: &dyn Fn(ServerId, &Self::Message) -> bool,
    ) -> Option<Self::State> {
        let leaves = |to, message: &Message| leaves(to, &Either::Raft(message.clone()));
        Some((self.inner.without_held(state, &leaves)?, own.clone()))
    }

    fn expects(&self, (state, _): &Self::State, message: &Self::Message) -> bool {
        match message {
            Either::Raft(message) => self.inner.expects(state, message),
            Either::Own((term, _)) => *term >= state.server.term,
        }
    }

    fn abstractions(&self, states: &[&Self::State], outsiders: &[&Outsider]) -> Vec<u64> {
        self.inner.abstractions(
            &states.iter().map(|(state, _)| state).collect::<Vec<_>>(),
            outsiders,
        )
    }
}

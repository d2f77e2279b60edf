//! A replica and its values with their types erased. This is plumbing: each method only passes a
//! call on.

use std::any::{Any, TypeId};
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use raftcheck_properties::{Cause, Role, Roster, StateMachine, View};
use raftcheck_system::{Input, Rename, Renaming, ServerId, Term, Value};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::outside::Outsider;
use crate::packet::{Packet, Tick};
use crate::replica::{Closing, Detail, InputTo, Outbox, Prompt, Replica, Signal};

pub type AnyInput = Input<Packet<AnySignal>, Tick<AnySignal>>;

/// The object-safe half of [`Value`].
trait DynValue: Any + fmt::Debug + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
    fn feed(&self, hasher: &mut dyn Hasher);
}

impl<T: Value> DynValue for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn feed(&self, mut hasher: &mut dyn Hasher) {
        self.hash(&mut hasher);
    }
}

trait DynState: DynValue {
    fn renamed(&self, to: Renaming<'_>) -> AnyState;
}

impl<T: Value> DynState for T {
    fn renamed(&self, to: Renaming<'_>) -> AnyState {
        AnyState::new(to.of(self))
    }
}

trait DynSignal: DynValue {
    fn renamed(&self, to: Renaming<'_>) -> AnySignal;
    fn compare(&self, other: &dyn Any) -> Ordering;
    fn cause(&self) -> Cause;
    fn term(&self) -> Term;
    fn is_from_forced_cluster(&self) -> Option<bool>;
    fn to_json(&self) -> Json;
}

impl<T: Signal> DynSignal for T {
    fn renamed(&self, to: Renaming<'_>) -> AnySignal {
        AnySignal::new(to.of(self))
    }

    fn compare(&self, other: &dyn Any) -> Ordering {
        match other.downcast_ref() {
            Some(other) => self.cmp(other),
            None => TypeId::of::<T>().cmp(&other.type_id()),
        }
    }

    fn cause(&self) -> Cause {
        Signal::cause(self)
    }

    fn term(&self) -> Term {
        Signal::term(self)
    }

    fn is_from_forced_cluster(&self) -> Option<bool> {
        Signal::is_from_forced_cluster(self)
    }

    fn to_json(&self) -> Json {
        serde_json::to_value(self).expect("a message or timer is plain data")
    }
}

/// Defines a shared pointer to a value of any type, which is itself a [`Value`].
macro_rules! erased {
    ($(#[$doc:meta])* $name:ident, $bound:ident, $dynamic:ident) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $name(Arc<dyn $dynamic>);

        impl $name {
            fn new(value: impl $bound) -> Self {
                Self(Arc::new(value))
            }

            fn get<T: 'static>(&self) -> Option<&T> {
                (&*self.0 as &dyn Any).downcast_ref()
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                Arc::ptr_eq(&self.0, &other.0) || self.0.equals(&*other.0)
            }
        }

        impl Eq for $name {}

        impl Hash for $name {
            fn hash<H: Hasher>(&self, hasher: &mut H) {
                self.0.feed(hasher);
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl Rename for $name {
            fn rename(&mut self, to: Renaming<'_>) {
                *self = $dynamic::renamed(&*self.0, to);
            }
        }
    };
}

erased! {
    /// The state of a server of any replica.
    AnyState, Value, DynState
}

erased! {
    /// A message or a timer of any replica.
    AnySignal, Signal, DynSignal
}

impl AnySignal {
    pub(crate) fn cause(&self) -> Cause {
        self.0.cause()
    }

    pub(crate) fn term(&self) -> Term {
        self.0.term()
    }

    pub(crate) fn is_from_forced_cluster(&self) -> Option<bool> {
        self.0.is_from_forced_cluster()
    }

    pub(crate) fn to_json(&self) -> Json {
        self.0.to_json()
    }
}

impl Ord for AnySignal {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.compare(&*other.0)
    }
}

impl PartialOrd for AnySignal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A [`Replica`] of any type.
#[derive(Clone)]
pub struct AnyReplica(pub(crate) Arc<dyn DynReplica>);

impl AnyReplica {
    pub fn new(replica: impl Replica) -> Self {
        Self(Arc::new(replica))
    }
}

/// [`Replica`], method for method, on erased values.
pub(crate) trait DynReplica: Send + Sync {
    fn start(&self, id: ServerId) -> AnyState;
    fn step(
        &self,
        id: ServerId,
        state: &AnyState,
        input: AnyInput,
    ) -> (Option<AnyState>, Outbox<AnySignal>);
    fn timer_for(&self, id: ServerId, state: &AnyState, prompt: Prompt) -> Option<AnySignal>;
    fn view(&self, state: &AnyState) -> View;
    fn timers(&self, id: ServerId, state: &AnyState) -> Vec<AnySignal>;
    fn role(&self, state: &AnyState) -> Role;
    fn term(&self, state: &AnyState) -> Term;
    fn log_size(&self, state: &AnyState) -> usize;
    fn state_machine(&self) -> StateMachine;
    fn adjust(&self, roster: &mut Roster);
    fn take_over(&self, id: ServerId, state: &AnyState) -> AnyState;
    fn without_limits(&self) -> AnyReplica;
    fn describe(&self, state: &AnyState) -> Option<String>;
    fn details(&self, state: &AnyState, roster: &Roster) -> Vec<Detail>;
    fn kind(&self, id: ServerId) -> u64;
    fn close(&self, state: &AnyState) -> AnyState;
    fn term_on_disk(&self, state: &AnyState) -> Term;
    fn next_write(&self, state: &AnyState) -> Option<AnySignal>;
    fn without_held(
        &self,
        state: &AnyState,
        leaves: &dyn Fn(ServerId, AnySignal) -> bool,
    ) -> Option<AnyState>;
    fn expects(&self, state: &AnyState, message: &AnySignal) -> bool;
    fn abstractions(&self, servers: &[&AnyState], outsiders: &[&Outsider]) -> Vec<u64>;
    fn prefetch(
        &self,
        state: &AnyState,
        inputs: &mut dyn Iterator<Item = &AnyInput>,
        changes: bool,
    );
    fn closing(&self) -> Closing;
    fn difference(&self, one: &AnyState, other: &AnyState) -> Option<String>;
    fn growth(&self) -> Option<String>;
    fn failure(&self) -> Option<String>;
    fn test_assumptions(&self, is_stopped: &dyn Fn() -> bool) -> Option<String>;
    fn without_memory(&self) -> Option<AnyReplica>;

    fn message_type(&self) -> TypeId;
    fn read_message(&self, json: &Json) -> Option<AnySignal>;
    fn read_timer(&self, json: &Json) -> Option<AnySignal>;
}

fn typed_state<R: Replica>(state: &AnyState) -> &R::State {
    state.get().expect("a replica is given only its own states")
}

fn typed_input<R: Replica>(input: AnyInput) -> InputTo<R> {
    let typed = match input {
        Input::Deliver { from, message } => message
            .and_then(|message| message.get().cloned())
            .map(|message| Input::Deliver { from, message }),
        Input::Timer(tick) => tick
            .and_then(|timer| timer.get().cloned())
            .map(Input::Timer),
    };
    typed.expect("a replica is given only its own timers, and all share their messages")
}

impl<R: Replica> DynReplica for R {
    fn start(&self, id: ServerId) -> AnyState {
        AnyState::new(Replica::start(self, id))
    }

    fn step(
        &self,
        id: ServerId,
        state: &AnyState,
        input: AnyInput,
    ) -> (Option<AnyState>, Outbox<AnySignal>) {
        let mut outbox = Vec::new();
        let next = Replica::step(
            self,
            id,
            typed_state::<R>(state),
            typed_input::<R>(input),
            &mut outbox,
        );
        let sent = outbox
            .into_iter()
            .map(|(to, packet)| (to, packet.map(AnySignal::new)));
        (next.map(AnyState::new), sent.collect())
    }

    fn timer_for(&self, id: ServerId, state: &AnyState, prompt: Prompt) -> Option<AnySignal> {
        Replica::timer_for(self, id, typed_state::<R>(state), prompt).map(AnySignal::new)
    }

    fn view(&self, state: &AnyState) -> View {
        Replica::view(self, typed_state::<R>(state))
    }

    fn timers(&self, id: ServerId, state: &AnyState) -> Vec<AnySignal> {
        Replica::timers(self, id, typed_state::<R>(state))
            .into_iter()
            .map(AnySignal::new)
            .collect()
    }

    fn role(&self, state: &AnyState) -> Role {
        Replica::role(self, typed_state::<R>(state))
    }

    fn term(&self, state: &AnyState) -> Term {
        Replica::term(self, typed_state::<R>(state))
    }

    fn log_size(&self, state: &AnyState) -> usize {
        Replica::log_size(self, typed_state::<R>(state))
    }

    fn state_machine(&self) -> StateMachine {
        Replica::state_machine(self)
    }

    fn adjust(&self, roster: &mut Roster) {
        Replica::adjust(self, roster);
    }

    fn take_over(&self, id: ServerId, state: &AnyState) -> AnyState {
        AnyState::new(Replica::take_over(self, id, typed_state::<R>(state)))
    }

    fn without_limits(&self) -> AnyReplica {
        AnyReplica::new(Replica::without_limits(self))
    }

    fn describe(&self, state: &AnyState) -> Option<String> {
        Replica::describe(self, typed_state::<R>(state))
    }

    fn details(&self, state: &AnyState, roster: &Roster) -> Vec<Detail> {
        Replica::details(self, typed_state::<R>(state), roster)
    }

    fn kind(&self, id: ServerId) -> u64 {
        Replica::kind(self, id)
    }

    fn close(&self, state: &AnyState) -> AnyState {
        AnyState::new(Replica::close(self, typed_state::<R>(state)))
    }

    fn term_on_disk(&self, state: &AnyState) -> Term {
        Replica::term_on_disk(self, typed_state::<R>(state))
    }

    fn next_write(&self, state: &AnyState) -> Option<AnySignal> {
        Replica::next_write(self, typed_state::<R>(state)).map(AnySignal::new)
    }

    fn without_held(
        &self,
        state: &AnyState,
        leaves: &dyn Fn(ServerId, AnySignal) -> bool,
    ) -> Option<AnyState> {
        let leaves = |to, message: &R::Message| leaves(to, AnySignal::new(message.clone()));
        Replica::without_held(self, typed_state::<R>(state), &leaves).map(AnyState::new)
    }

    fn expects(&self, state: &AnyState, message: &AnySignal) -> bool {
        message
            .get()
            .is_some_and(|message| Replica::expects(self, typed_state::<R>(state), message))
    }

    /// Servers that run another replica are left out.
    fn abstractions(&self, servers: &[&AnyState], outsiders: &[&Outsider]) -> Vec<u64> {
        let own: Vec<_> = servers.iter().filter_map(|state| state.get()).collect();
        Replica::abstractions(self, &own, outsiders)
    }

    fn prefetch(
        &self,
        state: &AnyState,
        inputs: &mut dyn Iterator<Item = &AnyInput>,
        changes: bool,
    ) {
        let mut inputs = inputs.cloned().map(typed_input::<R>);
        Replica::prefetch(self, typed_state::<R>(state), &mut inputs, changes);
    }

    fn closing(&self) -> Closing {
        Replica::closing(self)
    }

    fn difference(&self, one: &AnyState, other: &AnyState) -> Option<String> {
        Replica::difference(self, one.get()?, other.get()?)
    }

    fn growth(&self) -> Option<String> {
        Replica::growth(self)
    }

    fn failure(&self) -> Option<String> {
        Replica::failure(self)
    }

    fn test_assumptions(&self, is_stopped: &dyn Fn() -> bool) -> Option<String> {
        Replica::test_assumptions(self, is_stopped)
    }

    fn without_memory(&self) -> Option<AnyReplica> {
        Replica::without_memory(self).map(AnyReplica::new)
    }

    fn message_type(&self) -> TypeId {
        TypeId::of::<R::Message>()
    }

    fn read_message(&self, json: &Json) -> Option<AnySignal> {
        R::Message::deserialize(json).ok().map(AnySignal::new)
    }

    fn read_timer(&self, json: &Json) -> Option<AnySignal> {
        R::Timer::deserialize(json).ok().map(AnySignal::new)
    }
}

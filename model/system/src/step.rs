//! Calling an actor's handlers.

use std::borrow::Cow;

use stateright::actor::{Actor, Command, Out};

use crate::{Input, InputOf, Sent, ServerId, Step, StepReport, System, numbering, unwind};

/// The property that a panic in a handler violates. It is always checked.
pub const PANIC: &str = "no-panic";

/// What a handler did.
#[derive(Debug, PartialEq, Eq)]
pub enum Effect<State, Msg> {
    /// It changed nothing and sent nothing.
    Idle,
    Acted {
        state: State,
        sent: Sent<Msg>,
    },
    Panicked(String),
}

/// An actor's first state and messages.
pub fn start<S: System>(system: &S, id: ServerId) -> (S::State, Sent<S::Msg>) {
    let mut out = Out::new();
    let state = system.on_start(id.into(), &None, &mut out);
    (state, sent_by(system, out))
}

/// Gives `input` to the actor `id` in the state `before`.
pub fn handle<S: System>(
    system: &S,
    id: ServerId,
    before: &S::State,
    input: InputOf<S>,
) -> Effect<S::State, S::Msg> {
    let call = || {
        let mut state = Cow::Borrowed(before);
        let mut out = Out::new();
        match input {
            Input::Deliver { from, message } => {
                system.on_msg(id.into(), &mut state, from.into(), message, &mut out);
            }
            Input::Timer(timer) => system.on_timeout(id.into(), &mut state, &timer, &mut out),
        }
        if out.is_empty() && (matches!(state, Cow::Borrowed(_)) || *state == *before) {
            return Effect::Idle;
        }
        Effect::Acted {
            state: state.into_owned(),
            sent: sent_by(system, out),
        }
    };
    numbering::unless_failing(|| unwind::catch(call)).unwrap_or_else(Effect::Panicked)
}

/// What comes of giving an input to an actor, before the step is [judged](crate::judge).
pub enum Attempt<S: System> {
    /// The handler changed nothing and sent nothing.
    Idle,
    /// The step would pass the bound on terms, so it is not taken.
    PastTermBound,
    Panicked(String),
    Acted {
        state: S::State,
        sent: Sent<S::Msg>,
        report: StepReport<S::Event>,
    },
}

/// Calls the handler as [`handle`] does, holds the step to the `bound` on terms, and has the system
/// report it.
pub fn attempt<S: System>(
    system: &S,
    actor: ServerId,
    before: &S::State,
    input: &InputOf<S>,
    bound: Option<u16>,
) -> Attempt<S> {
    match handle(system, actor, before, input.clone()) {
        Effect::Idle => Attempt::Idle,
        Effect::Panicked(detail) => Attempt::Panicked(detail),
        Effect::Acted { state, .. } if passes_term_bound(system, &state, bound) => {
            Attempt::PastTermBound
        }
        Effect::Acted { state, sent } => {
            let report = system.report(&Step {
                actor,
                input,
                before,
                after: &state,
                sent: &sent,
            });
            Attempt::Acted {
                state,
                sent,
                report,
            }
        }
    }
}

/// The timers that may fire in a plain run. Those that offer the next term are listed whatever the
/// bound on terms, since one may leave the actor's term as it is, as a pre-vote does.
pub fn timers<S: System>(system: &S, actor: ServerId, state: &S::State) -> Vec<S::Timer> {
    let mut timers = system.timers(actor, state);
    if let Some(next) = numbering::number(system.term(state)).checked_add(1) {
        timers.extend(system.term_timers(actor, state, numbering::term(next)));
    }
    timers
}

/// Whether a step that ends in the state `after` passes the `bound` on terms, and so is not taken.
pub fn passes_term_bound<S: System>(system: &S, after: &S::State, bound: Option<u16>) -> bool {
    bound.is_some_and(|bound| system.term(after).0 > bound)
}

/// The messages that a handler has sent. Any other command panics, since a handler may only send.
pub fn sends<A: Actor>(out: Out<A>) -> impl Iterator<Item = (ServerId, A::Msg)> {
    out.into_iter().map(|command| match command {
        Command::Send(to, message) => (to.into(), message),
        _ => panic!("a handler may only send: list timers in `Semantics::timers`"),
    })
}

fn sent_by<S: System>(system: &S, out: Out<S>) -> Sent<S::Msg> {
    let mut sent: Sent<S::Msg> = sends(out).collect();
    for (to, message) in &sent {
        assert!(
            to.index() < system.actors(),
            "sent {message:?} to an unknown actor"
        );
    }
    sent.sort_unstable();
    sent.dedup();
    sent
}

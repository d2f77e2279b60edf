//! The steps of one actor: each handler call, made once.

use itertools::Itertools;
use raftcheck_system::{
    Effect, Input, Marks, Rename, Renaming, Sent, ServerId, Step, System, handle, numbering,
};

use super::{ALL_OPEN, Id, Store};

/// An actor in a state.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Local<State> {
    pub id: ServerId,
    pub state: State,
}

impl<State: Rename> Rename for Local<State> {
    fn rename(&mut self, to: Renaming<'_>) {
        self.id.rename(to);
        self.state.rename(to);
    }
}

/// What an actor does with an input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Response {
    Idle,
    Panicked,
    Acted(Act),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Act {
    pub next: Id,
    /// Each recipient, in order, with the channel of what it is sent.
    pub sends: Box<[(u8, Id)]>,
    pub event: Option<Id>,
    pub marks: Marks,
}

impl<S: System> Store<'_, S> {
    pub fn step(&self, local: Id, input: Id) -> &Response {
        self.step_like(local, input, None)
    }

    /// The same. Each part of the answer that equals that of the `guess` is spared a look-up.
    pub fn step_like(&self, local: Id, input: Id, guess: Option<&Act>) -> &Response {
        self.steps.get_or((local, input), || {
            let Local { id, state: before } = self.locals.get(local);
            let input = self.inputs.get(input);
            let call = || {
                let effect = handle(self.system, *id, before, input.clone());
                let report = match &effect {
                    Effect::Acted { state: after, sent } => {
                        Some(self.system.report(&Step { actor: *id, input, before, after, sent }))
                    }
                    _ => None,
                };
                (effect, report)
            };
            let who = || self.describe_step(*id, before, input);
            match self.ask(who, call, |_| false) {
                (Effect::Acted { state, sent }, Some(report)) => Response::Acted(Act {
                    next: self.locals.intern_like(
                        &Local { id: *id, state },
                        Some(guess.map_or(local, |guess| guess.next)),
                    ),
                    sends: self.sends(&sent, guess.map_or(&[], |guess| &guess.sends)),
                    event: report.event.map(|event| {
                        self.events.intern_like(&event, guess.and_then(|guess| guess.event))
                    }),
                    marks: report.marks,
                }),
                (Effect::Idle, _) => Response::Idle,
                _ => Response::Panicked,
            }
        })
    }

    pub fn describe_step(
        &self,
        id: ServerId,
        state: &S::State,
        input: &Input<S::Msg, S::Timer>,
    ) -> String {
        format!(
            "{}, given {},",
            self.system.describe_state(id, state),
            self.system.describe_input(input)
        )
    }

    fn sends(&self, sent: &Sent<S::Msg>, guesses: &[(u8, Id)]) -> Box<[(u8, Id)]> {
        let by_recipient = sent.chunk_by(|a, b| a.0 == b.0).enumerate().map(|(place, bundle)| {
            let messages = || bundle.iter().map(|(_, message)| message);
            // Neither list has a message twice.
            let is_right = |channel: &Id| {
                let known = self.channels.messages(*channel);
                known.len() == bundle.len()
                    && known.iter().all(|&id| messages().contains(self.messages.get(id)))
            };
            let guess = guesses.get(place).map(|&(_, channel)| channel).filter(is_right);
            let intern =
                || self.channel_of(messages().map(|message| self.messages.intern(message)));
            (bundle[0].0.0, guess.unwrap_or_else(intern))
        });
        by_recipient.collect()
    }

    /// The input that delivers `message`.
    pub fn delivery(&self, from: u8, message: Id) -> Id {
        *self.deliveries.get_or((from, message), || {
            let message = self.messages.get(message).clone();
            self.inputs.intern(&Input::Deliver { from: ServerId(from), message })
        })
    }

    /// Whether an idle delivery stays in the network.
    pub fn keeps(&self, local: Id, input: Id) -> bool {
        self.keep.contains(&(local, input)) || self.is_expected(local, input)
    }

    /// Whether the system itself asks for it to stay.
    pub fn is_expected(&self, local: Id, input: Id) -> bool {
        let state = &self.locals.get(local).state;
        matches!(self.inputs.get(input), Input::Deliver { message, .. } if self.system.expects(state, message))
    }

    pub fn term_of(&self, local: Id) -> u16 {
        numbering::number(self.system.term(&self.locals.get(local).state))
    }

    /// The timers that may fire, as inputs in order. With terms closed, an actor outside the `open`
    /// term can only enter it, and one inside cannot leave it.
    pub fn timer_inputs(&self, local: Id, open: u16) -> &[Id] {
        self.timers.get_or((local, open), || {
            let Local { id, state } = self.locals.get(local);
            let term = self.term_of(local);
            let up_to = |bound: Option<u16>| {
                (true, bound.is_some_and(|bound| term < bound).then(|| term + 1))
            };
            let (stays, enters) = match self.rules.close_terms {
                false => up_to(self.rules.term_bound),
                true if open & ALL_OPEN != 0 => up_to(Some(self.rules.first_terms)),
                true => (term == open, (term < open).then_some(open)),
            };
            let enters = enters.map(numbering::term);
            let list = || {
                let mut timers = if stays { self.system.timers(*id, state) } else { Vec::new() };
                timers.extend(
                    enters.into_iter().flat_map(|new| self.system.term_timers(*id, state, new)),
                );
                timers
            };
            let who =
                || format!("listing the timers of {}", self.system.describe_state(*id, state));
            let timers = self.ask(who, list, |_| false).into_iter();
            timers.map(|timer| self.inputs.intern(&Input::Timer(timer))).sorted_unstable().collect()
        })
    }
}

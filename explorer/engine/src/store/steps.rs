//! The steps of one actor: each handler call, made once.

use itertools::Itertools;
use raftcheck_system::{
    Attempt, CoverageBits, Input, Rename, Renaming, Sent, ServerId, System, attempt, numbering,
};

use smallvec::SmallVec;

use super::{ALL_OPEN, Answers, AtHead, Id, Name, Permutation, Pool, Store, Topic};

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
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Response {
    /// With whether the system itself asks for the message to stay in the network.
    Idle {
        is_expected: bool,
    },
    Panicked,
    Acted(Act),
}

pub type Sends = SmallVec<[(u8, Id); 2]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Act {
    /// `None` if the actor stays as it is, so that many states can share the answer.
    pub next: Option<Name>,
    /// Each recipient, in order, with the channel of what it is sent.
    pub sends: Sends,
    pub event: Option<Id>,
    pub coverage: CoverageBits,
}

/// Its detail is an input.
pub struct Steps;

impl<S: System> Topic<S> for Steps {
    type Subject = Local<S::State>;
    type Answer = Response;

    fn parts<'s>(store: &'s Store<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Response>) {
        (&store.locals, &store.steps)
    }

    fn ask(
        store: &Store<'_, S>,
        Local { id, state: before }: &Self::Subject,
        input: Id,
        guess: Option<&Response>,
    ) -> Response {
        let (system, input) = (store.system, store.inputs.get(input));
        let guess = if let Some(Response::Acted(act)) = guess { Some(act) } else { None };
        let call = || attempt(system, *id, before, input, store.rules.term_bound);
        match store.ask(|| store.describe_step(*id, before, input), call, |_| false) {
            // Its message stays, since it may do something else in a later state.
            Attempt::PastTermBound => Response::Idle { is_expected: true },
            Attempt::Acted { state, sent, report } => Response::Acted(Act {
                next: (state != *before).then(|| {
                    let guess = guess.and_then(|guess| guess.next);
                    store.locals.enrol_like(&Local { id: *id, state }, guess)
                }),
                sends: store.sends(&sent, guess.map_or(&[], |guess| &guess.sends)),
                event: report.event.map(|event| {
                    store.events.intern_like(&event, guess.and_then(|guess| guess.event))
                }),
                coverage: report.coverage,
            }),
            Attempt::Idle => Response::Idle {
                is_expected: matches!(input, Input::Deliver { message, .. } if system.expects(before, message)),
            },
            Attempt::Panicked(_) => Response::Panicked,
        }
    }

    fn prefetch(
        store: &Store<'_, S>,
        member: &Self::Subject,
        steps: &[(AtHead, &Response)],
        by: &Permutation,
    ) {
        let changes =
            |response: &Response| matches!(response, Response::Acted(Act { next: Some(_), .. }));
        for will_change in [false, true] {
            let alike = steps.iter().filter(|(_, response)| changes(response) == will_change);
            let mut inputs =
                alike.map(|((_, input), _)| store.inputs.get(store.inputs.renamed(*input, by)));
            store.system.prefetch(&member.state, &mut inputs, will_change);
        }
    }

    fn renamed_detail(store: &Store<'_, S>, input: Id, by: &Permutation) -> Id {
        store.inputs.renamed(input, by)
    }

    fn renamed(store: &Store<'_, S>, response: &Response, by: &Permutation) -> Response {
        let Response::Acted(act) = response else { return response.clone() };
        let send = |&(to, channel): &(u8, Id)| {
            (by.places[usize::from(to)], store.renamed_channel(channel, by))
        };
        let mut sends: Sends = act.sends.iter().map(send).collect();
        sends.sort_unstable();
        let event = act.event.map(|event| store.events.renamed(event, by));
        let next = act.next.map(|next| store.locals.moved(next, by));
        Response::Acted(Act { next, sends, event, ..*act })
    }

    fn describe(store: &Store<'_, S>, Local { id, state }: &Self::Subject, input: Id) -> String {
        store.describe_step(*id, state, store.inputs.get(input))
    }
}

impl<S: System> Store<'_, S> {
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

    fn sends(&self, sent: &Sent<S::Msg>, guesses: &[(u8, Id)]) -> Sends {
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

    /// It stands in for a local state where names do not matter: for a hint, and for the term, which is
    /// audited.
    pub fn head_of(&self, local: Id) -> &Local<S::State> {
        self.locals.head(self.locals.name(local).orbit)
    }

    pub fn actor_of(&self, local: Id) -> ServerId {
        ServerId(self.locals.member(self.locals.name(local)).places[self.head_of(local).id.index()])
    }

    pub fn term_of(&self, local: &Local<S::State>) -> u16 {
        numbering::number(self.system.term(&local.state))
    }

    pub fn describe_local(&self, Local { id, state }: &Local<S::State>) -> String {
        self.system.describe_state(*id, state)
    }
}

/// The timers that may fire, as inputs in order. Its detail is the open term: with terms closed, an actor
/// outside that can only enter it, and one inside cannot leave it.
pub struct Timers;

impl<S: System> Topic<S> for Timers {
    type Subject = Local<S::State>;
    type Answer = Vec<Id>;

    fn parts<'s>(store: &'s Store<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Vec<Id>>) {
        (&store.locals, &store.timers)
    }

    fn ask(store: &Store<'_, S>, local: &Self::Subject, open: Id, _: Option<&Vec<Id>>) -> Vec<Id> {
        let (Store { system, rules, .. }, Local { id, state }) = (store, local);
        let (term, open) = (store.term_of(local), open as u16);
        let (stays, enters) = match rules.close_terms {
            false => (true, Some(term + 1)),
            true if open & ALL_OPEN != 0 => (true, (term < rules.first_terms).then_some(term + 1)),
            // No term follows the last, so its timeouts are tried here. One may panic.
            true if Some(term) == rules.term_bound => (true, Some(term + 1)),
            true => (term == open, (term < open).then_some(open)),
        };
        let enters = enters.map(numbering::term);
        let list = || {
            let mut timers = if stays { system.timers(*id, state) } else { Vec::new() };
            timers.extend(enters.into_iter().flat_map(|new| system.term_timers(*id, state, new)));
            timers
        };
        let who = || format!("listing the timers of {}", store.describe_local(local));
        let timers = store.ask(who, list, |_| false).into_iter();
        timers.map(|timer| store.inputs.intern(&Input::Timer(timer))).sorted_unstable().collect()
    }

    fn renamed(store: &Store<'_, S>, timers: &Vec<Id>, by: &Permutation) -> Vec<Id> {
        timers.iter().map(|&timer| store.inputs.renamed(timer, by)).sorted_unstable().collect()
    }

    fn describe(store: &Store<'_, S>, local: &Self::Subject, _: Id) -> String {
        format!("the list of timers of {}", store.describe_local(local))
    }
}

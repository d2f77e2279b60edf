//! The queries about one actor's steps: which timers it has, and what it does with an input.

use itertools::Itertools;
use raftcheck_system::{
    Attempt, CoverageBits, Input, Rename, Renaming, Sent, ServerId, System, attempt, numbering,
    timers,
};

use smallvec::SmallVec;

use super::{Answers, Memo, OpenTerms, Query, QueryKey};
use crate::intern::{Id, MemberId, Permutation, Pool};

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
    /// The input does nothing. `is_expected` is whether its message should stay in the network
    /// anyway.
    Idle {
        is_expected: bool,
    },
    Panicked,
    Acted(StepEffect),
}

/// Each recipient, in order, with the channel of the messages that it is sent.
pub type Sends = SmallVec<(u8, Id), 2>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StepEffect {
    /// The actor's next state. `None` if it stays as it is, so that many states can share the
    /// answer.
    pub next: Option<MemberId>,
    pub sends: Sends,
    pub event: Option<Id>,
    pub coverage: CoverageBits,
    /// Whether all that the step does is to add messages to those that wait in the actor's queue of writes.
    pub only_holds: bool,
}

/// Asks what an actor does with the input that is the argument.
pub struct StepQuery;

impl<S: System> Query<S> for StepQuery {
    type Subject = Local<S::State>;
    type Answer = Response;

    fn parts<'s>(memo: &'s Memo<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Response>) {
        (&memo.locals, &memo.steps)
    }

    fn ask(memo: &Memo<'_, S>, Local { id, state: before }: &Self::Subject, input: Id) -> Response {
        let system = memo.system;
        let input = memo.inputs.get(input);
        let call = || attempt(system, *id, before, input, memo.setup.term_bound);
        match memo.ask(|| memo.describe_step(*id, before, input), call, |_| false) {
            // The message stays, since it may do something else in a later state.
            Attempt::PastTermBound => Response::Idle { is_expected: true },
            Attempt::Acted {
                mut state,
                mut sent,
                report,
            } => {
                if memo.setup.close_terms {
                    sent.retain(|(_, message)| !system.is_output(message));
                    memo.drop_ambient(*id, &mut state, &mut sent);
                }
                let bare = |state| system.without_held(state, &|_, _| true);
                let only_holds = memo.setup.close_terms
                    && sent.is_empty()
                    && report.event.is_none()
                    && state != *before
                    && bare(&state)
                        .is_some_and(|rest| rest == *bare(before).as_ref().unwrap_or(before));
                Response::Acted(StepEffect {
                    only_holds,
                    next: (state != *before)
                        .then(|| memo.locals.intern_member(&Local { id: *id, state })),
                    sends: memo.sends(&sent),
                    event: report.event.map(|event| memo.events.intern(&event)),
                    coverage: report.coverage,
                })
            }
            Attempt::Idle => Response::Idle {
                is_expected: matches!(input, Input::Deliver { message, .. } if system.expects(before, message)),
            },
            Attempt::Panicked(_) => Response::Panicked,
        }
    }

    fn prefetch(
        memo: &Memo<'_, S>,
        member: &Self::Subject,
        steps: &[(QueryKey, &Response)],
        by: &Permutation,
    ) {
        let changes = |response: &Response| {
            matches!(response, Response::Acted(StepEffect { next: Some(_), .. }))
        };
        for will_change in [false, true] {
            let alike = steps
                .iter()
                .filter(|(_, response)| changes(response) == will_change);
            let mut inputs =
                alike.map(|((_, input), _)| memo.inputs.get(memo.inputs.renamed(*input, by)));
            memo.system
                .prefetch(&member.state, &mut inputs, will_change);
        }
    }

    fn renamed_argument(memo: &Memo<'_, S>, input: Id, by: &Permutation) -> Id {
        memo.inputs.renamed(input, by)
    }

    fn renamed(memo: &Memo<'_, S>, response: &Response, by: &Permutation) -> Response {
        let Response::Acted(act) = response else {
            return response.clone();
        };
        let send = |&(to, channel): &(u8, Id)| {
            (
                by.places[usize::from(to)],
                memo.renamed_channel(channel, by),
            )
        };
        let mut sends: Sends = act.sends.iter().map(send).collect();
        sends.sort_unstable();
        let event = act.event.map(|event| memo.events.renamed(event, by));
        let next = act.next.map(|next| memo.locals.moved(next, by));
        Response::Acted(StepEffect {
            next,
            sends,
            event,
            ..*act
        })
    }

    fn describe(memo: &Memo<'_, S>, Local { id, state }: &Self::Subject, input: Id) -> String {
        memo.describe_step(*id, state, memo.inputs.get(input))
    }
}

impl<S: System> Memo<'_, S> {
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

    fn sends(&self, sent: &Sent<S::Msg>) -> Sends {
        let by_recipient = sent.chunk_by(|a, b| a.0 == b.0).map(|bundle| {
            let (ServerId(to), _) = bundle[0];
            (
                to,
                self.channel_of(
                    bundle
                        .iter()
                        .map(|(_, message)| self.messages.intern(message)),
                ),
            )
        });
        by_recipient.collect()
    }

    /// The input that delivers `message`.
    pub fn delivery(&self, from: u8, message: Id) -> Id {
        *self.deliveries.get_or((from, message), || {
            let message = self.messages.get(message).clone();
            self.inputs.intern(&Input::Deliver {
                from: ServerId(from),
                message,
            })
        })
    }

    /// The representative of a local state, which stands in for it where names do not matter: for a
    /// hint, and for its term, which is audited.
    pub fn representative_of(&self, local: Id) -> &Local<S::State> {
        self.locals
            .representative(self.locals.member_id(local).orbit)
    }

    pub fn actor_of(&self, local: Id) -> ServerId {
        ServerId(
            self.locals.member(self.locals.member_id(local)).places
                [self.representative_of(local).id.index()],
        )
    }

    pub fn term_of(&self, local: &Local<S::State>) -> u16 {
        numbering::number(self.system.term(&local.state))
    }

    pub fn describe_local(&self, Local { id, state }: &Local<S::State>) -> String {
        self.system.describe_state(*id, state)
    }
}

/// Set in the open term of a state while every term below it is open too.
pub const ALL_OPEN: u32 = 1 << 15;

/// Asks for the steps that an actor can take with no message from the network, as inputs in the order of their
/// ids. The argument is the open term, if terms are closed.
pub struct TimersQuery;

impl<S: System> Query<S> for TimersQuery {
    type Subject = Local<S::State>;
    type Answer = Vec<Id>;

    fn parts<'s>(memo: &'s Memo<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Vec<Id>>) {
        (&memo.locals, &memo.timers)
    }

    fn ask(memo: &Memo<'_, S>, local: &Self::Subject, open: Id) -> Vec<Id> {
        let system = memo.system;
        let Local { id, state } = local;
        let own = memo.term_of(local);
        let highest = (open & !ALL_OPEN) as u16;
        let open = OpenTerms {
            lowest: if open & ALL_OPEN == 0 { highest } else { 0 },
            highest,
            next: highest + 1,
        };
        let list = || {
            if !memo.setup.close_terms {
                let timers = timers(system, *id, state).into_iter();
                return timers.map(Input::Timer).collect();
            }
            let across = memo.steps_across(*id, state, open).into_iter();
            let mut inputs = across.map(|(input, _)| input).collect_vec();
            if own >= open.lowest {
                inputs.extend(system.timers(*id, state).into_iter().map(Input::Timer));
            }
            inputs
        };
        let who = || format!("a timer of {}", memo.describe_local(local));
        let inputs = memo.ask(who, list, |_| false);
        let ids = inputs.iter().map(|input| memo.inputs.intern(input));
        ids.sorted_unstable().collect()
    }

    fn renamed(memo: &Memo<'_, S>, timers: &Vec<Id>, by: &Permutation) -> Vec<Id> {
        timers
            .iter()
            .map(|&timer| memo.inputs.renamed(timer, by))
            .sorted_unstable()
            .collect()
    }

    fn describe(memo: &Memo<'_, S>, local: &Self::Subject, _: Id) -> String {
        format!("the list of timers of {}", memo.describe_local(local))
    }
}

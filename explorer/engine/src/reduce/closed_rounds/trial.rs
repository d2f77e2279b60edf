//! Trying states against messages and timeouts of other terms, with the terms in every order.

use std::collections::HashMap;

use indexmap::set::Slice;
use itertools::Itertools;
use raftcheck_system::numbering::{self, TermUsage};
use raftcheck_system::{Effect, Input, InputOf, Renaming, ServerId, System, Term, handle};

use super::placement::{Region, STRIDE, above, below};
use crate::control::Control;
use crate::intern::digest;
use crate::memo::{Local, Memo, ONLY_COMPARED, ranks};

const LOWER_IS_IDLE: &str = "a message from a lower term must do nothing";
pub const HIGHER_IS_ENTERED: &str =
    "a step into a higher term must end in that term and send only in it";
const CLOSED_IS_ENOUGH: &str = "a step into a higher term must not depend on what closing forgets";
const CLOSED_FORM: &str = "closing must neither raise a term nor change what the invariant reads";

/// A value whose terms are renumbered by rank.
#[derive(PartialEq, Eq, Hash, Clone)]
pub struct Ranked<T> {
    pub value: T,
    /// The number of distinct nonzero terms in the value.
    pub terms: usize,
}

/// The distinct terms in `value` and term 0, in order.
pub fn terms_of(value: &impl std::hash::Hash) -> Vec<u16> {
    numbering::numbers_in(value)
        .into_iter()
        .chain([0])
        .sorted_unstable()
        .dedup()
        .collect()
}

/// Ranked states of one actor that have the same terms and the same closed form, so that the closed
/// form's steps are taken once for all of them.
pub struct Trial<'a, S: System> {
    memo: &'a Memo<'a, S>,
    control: &'a Control,
    id: ServerId,
    terms: usize,
    /// The rank of the actor's current term.
    own: usize,
    closed: S::State,
    states: Vec<&'a S::State>,
    /// Whether the first of the states is the closed form.
    has_closed: bool,
}

/// A broken condition, the state and input that break it, and what the server does.
type Breach<'a, S> = (
    &'static str,
    &'a <S as stateright::actor::Actor>::State,
    InputOf<S>,
    &'static str,
);

impl<'a, S: System> Trial<'a, S> {
    pub fn all(
        memo: &'a Memo<'a, S>,
        states: &'a Slice<Ranked<Local<S::State>>>,
        control: &'a Control,
    ) -> Vec<Self> {
        let mut groups: HashMap<_, Vec<_>, foldhash::fast::RandomState> = HashMap::default();
        for Ranked {
            value: Local { id, state },
            terms,
        } in states.iter().take_while(|_| !control.is_stopped())
        {
            let own = usize::from(numbering::number(memo.system.term(state)) / STRIDE);
            groups
                .entry((*id, *terms, own, memo.system.close(state)))
                .or_default()
                .push(state);
        }
        let trial = |((id, terms, own, closed), mut states): (_, Vec<&'a S::State>)| {
            // Sort, so that the same breach is met first on every run.
            states.sort_by_cached_key(|&state| (*state != closed, digest(state)));
            Self {
                memo,
                control,
                id,
                terms,
                own,
                has_closed: *states[0] == closed,
                closed,
                states,
            }
        };
        groups.into_iter().map(trial).collect()
    }

    /// Checks the closed form, and each timeout that enters a higher term.
    pub fn on_its_own(&self) -> Result<(), String> {
        if self.control.is_stopped() {
            return Ok(());
        }
        let system = self.memo.system;
        let closes_well = |state: &S::State| {
            system.term(&self.closed) <= system.term(state)
                && system.facts(&self.closed) == system.facts(state)
        };
        if let Some(&state) = self.states_from(0).find(|state| !closes_well(state)) {
            let state = Renaming::terms(&ranks(&terms_of(state))).of(state);
            return Err(format!(
                "{CLOSED_FORM}, but it does for {}",
                system.describe_state(self.id, &state)
            ));
        }
        Region::all(1, self.terms).with(1, above(self.own)).cover(
            &mut TermUsage::default(),
            &mut |numbers, usage| {
                let new = numbering::term(numbers[1]);
                self.watched(usage, || {
                    let when_closed = system.term_timers(self.id, &self.closed, new);
                    self.states_from(0).try_for_each(|&state| {
                        system
                            .term_timers(self.id, state, new)
                            .into_iter()
                            .try_for_each(|timer| {
                                let is_offered = when_closed.contains(&timer);
                                let input = Input::Timer(timer);
                                let expected = if is_offered {
                                    self.give(&self.closed, &input)
                                } else {
                                    Effect::Idle
                                };
                                self.enter(state, &input, new, &expected)
                            })
                    })
                })
            },
        )
    }

    /// Checks a message, if it is for this actor, from each lower and each higher term.
    pub fn against(
        &self,
        message: &Ranked<((ServerId, ServerId), S::Msg)>,
        usage: &mut TermUsage,
    ) -> Result<(), String> {
        let &Ranked {
            value: ((from, to), ref message),
            terms,
        } = message;
        if to != self.id {
            return Ok(());
        }
        let system = self.memo.system;
        let all = Region::all(terms, self.terms);
        let rank = usize::from(numbering::number(system.message_term(message)));
        let placed = |numbers: &[u16]| Renaming::terms(numbers).of(message);
        if self.own > 0 {
            let lower = if rank == 0 {
                all
            } else {
                all.with(rank, below(self.own))
            };
            lower.cover(usage, &mut |numbers, usage| {
                let input = Input::Deliver {
                    from,
                    message: placed(numbers),
                };
                self.watched(usage, || {
                    match self
                        .states_from(0)
                        .find(|state| self.give(state, &input) != Effect::Idle)
                    {
                        Some(state) => Err((LOWER_IS_IDLE, *state, input.clone(), "acts on it")),
                        None => Ok(()),
                    }
                })
            })?;
        }
        if rank > 0 {
            all.with(rank, above(self.own))
                .cover(usage, &mut |numbers, usage| {
                    let message = placed(numbers);
                    let term = system.message_term(&message);
                    let input = Input::Deliver { from, message };
                    self.watched(usage, || {
                        let expected = self.give(&self.closed, &input);
                        // The closed form needs no comparing with itself.
                        let skipped =
                            usize::from(self.has_closed && self.stays_in(term, &expected));
                        let mut others = self.states_from(skipped);
                        others.try_for_each(|state| self.enter(state, &input, term, &expected))
                    })
                })?;
        }
        Ok(())
    }

    /// The states from the one at `first` on, for as long as the search is not stopped.
    fn states_from(&self, first: usize) -> impl Iterator<Item = &&'a S::State> {
        self.states[first..]
            .iter()
            .take_while(|_| !self.control.is_stopped())
    }

    fn give(&self, state: &S::State, input: &InputOf<S>) -> Effect<S::State, S::Msg> {
        handle(self.memo.system, self.id, state, input.clone())
    }

    /// Whether an effect leaves the server, and all that it sends, in `term`.
    fn stays_in(&self, term: Term, effect: &Effect<S::State, S::Msg>) -> bool {
        let system = self.memo.system;
        let Effect::Acted { state, sent } = effect else {
            return true;
        };
        system.term(state) == term
            && sent
                .iter()
                .all(|(_, message)| system.message_term(message) == term)
    }

    /// Checks that `state` ignores an `input` of the higher `term`, or else enters that term and
    /// does the same as its closed form, whose effect is `expected`.
    fn enter(
        &self,
        state: &'a S::State,
        input: &InputOf<S>,
        term: Term,
        expected: &Effect<S::State, S::Msg>,
    ) -> Result<(), Breach<'a, S>> {
        match (self.give(state, input), expected) {
            (Effect::Idle, _) | (Effect::Panicked(_), Effect::Panicked(_)) => Ok(()),
            (effect, _) if !self.stays_in(term, &effect) => {
                Err((HIGHER_IS_ENTERED, state, input.clone(), "does not"))
            }
            (effect, _) if effect == *expected => Ok(()),
            _ => Err((
                CLOSED_IS_ENOUGH,
                state,
                input.clone(),
                "does what its closed form would not",
            )),
        }
    }

    /// Runs `judge`, leaves in `usage` what it compared, and puts a breach in words.
    fn watched(
        &self,
        usage: &mut TermUsage,
        judge: impl FnOnce() -> Result<(), Breach<'a, S>>,
    ) -> Result<(), String> {
        // After a stop nothing is compared, so no placement is left to try.
        let judge = || {
            if self.control.is_stopped() {
                Ok(())
            } else {
                judge()
            }
        };
        match numbering::watch(usage, judge) {
            Ok(()) if usage.revealed.is_empty() => Ok(()),
            Ok(()) => Err(format!(
                "{ONLY_COMPARED}, but {} uses a term's number when it meets another term",
                self.memo.system.name_of(self.id)
            )),
            Err((condition, state, input, behaviour)) => {
                let numbers = ranks(&terms_of(&(state, &input)));
                let small = Renaming::terms(&numbers);
                Err(format!(
                    "{condition}, but {} {behaviour}",
                    self.memo
                        .describe_step(self.id, &small.of(state), &small.of(&input))
                ))
            }
        }
    }
}

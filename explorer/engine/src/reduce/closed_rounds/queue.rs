//! What an actor's queue of writes does to the step from one term into the next.
//!
//! A real actor may enter a term while writes of the last one still wait, and a crash may then take it back. The
//! search only enters a term with an empty queue. So it must be able to do all that is left of the old term
//! first, which an [`OldTerm`] tells, and then go the same way as the real actor, which a [`Flushing`] tells.

use std::collections::HashMap;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use raftcheck_system::{Effect, Input, Sent, ServerId, Step, System, Term};

use crate::memo::Memo;

/// A queue that takes more writes than this to empty is taken never to.
const MAX_WRITES: usize = 64;
/// The most states that an actor is followed to on its way to an empty queue.
const MAX_STATES: usize = 256;

pub fn has_all<T: PartialEq>(all: &[T], some: &[T]) -> bool {
    some.iter().all(|item| all.contains(item))
}

/// How an actor can end its term by its timers alone.
pub struct OldTerm<S: System> {
    /// The states with its closed form that it can reach by completing writes and by steps with no event, each
    /// with what it sends on the way.
    quiet: IndexSet<(S::State, Sent<S::Msg>), RandomState>,
    /// Those states and the ones that one more step leads to, such as a crash, each with places in `quiet`.
    beyond: HashMap<S::State, Vec<usize>, RandomState>,
}

impl<S: System> OldTerm<S> {
    pub fn of(memo: &Memo<'_, S>, id: ServerId, state: &S::State) -> Self {
        let system = memo.system;
        let closed = system.close(state);
        let mut quiet = IndexSet::from_iter([(state.clone(), Vec::new())]);
        let mut beyond: HashMap<_, Vec<_>, _> = HashMap::default();
        let mut place = 0;
        while let Some((before, earlier)) = quiet.get_index(place).cloned()
            && place < MAX_STATES
        {
            beyond.entry(before.clone()).or_default().push(place);
            let timers = system.timers(id, &before).into_iter();
            for input in timers.map(Input::Timer) {
                let Effect::Acted { state, sent } = memo.effect(id, &before, &input) else {
                    continue;
                };
                let step = Step {
                    actor: id,
                    input: &input,
                    before: &before,
                    after: &state,
                    sent: &sent,
                };
                if state != before
                    && let Some(write) = system.next_write(&before)
                    && system.close(&state) == closed
                    && (input == Input::Timer(write) || system.report(&step).event.is_none())
                {
                    quiet.insert((state.clone(), [&earlier[..], &sent[..]].concat()));
                }
                beyond.entry(state).or_default().push(place);
            }
            place += 1;
        }
        Self { quiet, beyond }
    }

    /// Every state in which the actor can end its term.
    pub fn ends(&self) -> impl Iterator<Item = &S::State> {
        self.beyond.keys()
    }

    /// Whether the actor can send within its term all that the real one sends of it late, and reach each state
    /// that a crash takes the real one back to.
    pub fn covers(&self, late: &Late<S>) -> bool {
        let has_sent = |place: usize, count| has_all(&self.quiet[place].1, &late.sent[..count]);
        let can_fall = |(state, count): &(S::State, usize)| {
            let mut places = self.beyond.get(state).into_iter().flatten();
            places.any(|&place| has_sent(place, *count))
        };
        (0..self.quiet.len()).any(|place| has_sent(place, late.sent.len()))
            && late.falls.iter().all(can_fall)
    }
}

/// What is left of its old terms for an actor that has entered a new one.
pub struct Late<S: System> {
    /// The messages of those terms that it sends, in order.
    sent: Sent<S::Msg>,
    /// Each state that a crash can take it back to, with the number of those messages that it has then sent.
    falls: Vec<(S::State, usize)>,
}

impl<S: System> Late<S> {
    pub fn is_empty(&self) -> bool {
        self.sent.is_empty() && self.falls.is_empty()
    }
}

/// A step into a term, and the writes that then complete until that term is on disk.
pub struct Flushing<S: System> {
    /// The actor's state at the end.
    pub state: S::State,
    /// What it has sent, apart from the messages of old terms that its queue held.
    pub sent: Sent<S::Msg>,
    pub late: Late<S>,
}

impl<S: System> Flushing<S> {
    /// Goes on from a step that has left the actor in `state` and has `sent` these messages. `crashes` are the
    /// timers that may lose the term. `None` if the term never reaches the disk.
    pub fn after(
        memo: &Memo<'_, S>,
        id: ServerId,
        (state, sent): (&S::State, &Sent<S::Msg>),
        crashes: &[S::Timer],
    ) -> Option<Self> {
        let system = memo.system;
        let term = system.term(state);
        let mut flushing = Self {
            state: state.clone(),
            sent: Vec::new(),
            late: Late {
                sent: Vec::new(),
                falls: Vec::new(),
            },
        };
        flushing.note(system, term, sent.clone());
        for _ in 0..MAX_WRITES {
            if system.term_on_disk(&flushing.state) == term {
                return Some(flushing);
            }
            let give = |timer| memo.effect(id, &flushing.state, &Input::Timer(timer));
            for crash in crashes {
                match give(crash.clone()) {
                    Effect::Acted { state, sent } if sent.is_empty() => {
                        flushing.late.falls.push((state, flushing.late.sent.len()));
                    }
                    _ => return None,
                }
            }
            let Effect::Acted { state, sent } = give(system.next_write(&flushing.state)?) else {
                return None;
            };
            flushing.state = state;
            flushing.note(system, term, sent);
        }
        None
    }

    fn note(&mut self, system: &S, term: Term, sent: Sent<S::Msg>) {
        for (to, message) in sent {
            match !system.is_output(&message) && system.message_term(&message) < term {
                true => self.late.sent.push((to, message)),
                false => self.sent.push((to, message)),
            }
        }
    }
}

/// The timers that take an actor in this `state` back to an earlier term.
pub fn crashes<S: System>(memo: &Memo<'_, S>, id: ServerId, state: &S::State) -> Vec<S::Timer> {
    let system = memo.system;
    let term = system.term(state);
    if system.term_on_disk(state) == term {
        return Vec::new();
    }
    let mut timers = system.timers(id, state);
    timers.retain(|timer| {
        let effect = memo.effect(id, state, &Input::Timer(timer.clone()));
        matches!(effect, Effect::Acted { state, .. } if system.term(&state) < term)
    });
    timers
}

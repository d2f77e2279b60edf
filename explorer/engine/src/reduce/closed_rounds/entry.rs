//! The ways in which the search lets a closed form enter a term, and whether one of them does what a real
//! actor's step does.

use indexmap::IndexSet;
use raftcheck_system::{Effect, ServerId, System};

use super::placement::STRIDE;
use super::queue::{Flushing, crashes, has_all};
use crate::memo::{EffectOf, Memo, OpenTerms};

/// The most states that a closed form is followed to before it enters a term.
const MAX_STATES: usize = 256;

/// One term, among terms that are numbered [`STRIDE`] apart. No placement puts a term on its `next`.
pub fn only_open(term: u16) -> OpenTerms {
    OpenTerms {
        lowest: term,
        highest: term,
        next: term + STRIDE / 2,
    }
}

/// A step by which the search enters a term.
pub struct Entry<S: System> {
    effect: EffectOf<S>,
    /// The timers that can then lose the term.
    pub crashes: Vec<S::Timer>,
    flushing: Option<Flushing<S>>,
}

impl<S: System> Entry<S> {
    pub fn new(memo: &Memo<'_, S>, id: ServerId, effect: EffectOf<S>) -> Self {
        let (crashes, flushing) = match &effect {
            Effect::Acted { state, sent } => (
                crashes(memo, id, state),
                Flushing::after(memo, id, (state, sent), &[]),
            ),
            _ => (Vec::new(), None),
        };
        Self {
            effect,
            crashes,
            flushing,
        }
    }

    /// Each step into `term` that a `closed` form can take with no message of that term, at once or after steps
    /// that prepare for it, such as a pre-vote.
    pub fn all_unaided(
        memo: &Memo<'_, S>,
        id: ServerId,
        closed: &S::State,
        term: u16,
    ) -> Vec<Self> {
        let mut before = IndexSet::from([closed.clone()]);
        let mut entries: Vec<Self> = Vec::new();
        let mut place = 0;
        while let Some(state) = before.get_index(place).filter(|_| place < MAX_STATES) {
            for (_, effect) in memo.steps_across(id, state, only_open(term)) {
                match effect {
                    Effect::Acted { state, .. } if memo.number_of_term(&state) != term => {
                        before.insert(state);
                    }
                    effect if entries.iter().any(|entry| entry.effect == effect) => {}
                    effect => entries.push(Self::new(memo, id, effect)),
                }
            }
            place += 1;
        }
        entries
    }

    pub fn is(&self, real: &EffectOf<S>) -> bool {
        matches!(
            (&self.effect, real),
            (Effect::Panicked(_), Effect::Panicked(_))
        ) || self.effect == *real
    }

    /// Whether it leaves the actor as the `real` step does once the term is on disk, and has sent as much by then.
    pub fn ends_like(&self, real: &Flushing<S>) -> bool {
        (self.flushing.as_ref())
            .is_some_and(|own| own.state == real.state && has_all(&own.sent, &real.sent))
    }
}

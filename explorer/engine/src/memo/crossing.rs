//! Messages that cross terms, and the steps that they allow while a term is open.
//!
//! The audit of closed rounds learns which messages these are. `reduce::closed_rounds` has the argument.

use foldhash::fast::RandomState;
use hashbrown::HashSet;
use indexmap::IndexSet;
use itertools::Itertools;
use raftcheck_system::{
    CoverageBits, Effect, Input, InputOf, Renaming, Sent, ServerId, System, Value, handle,
    numbering,
};

use super::{Memo, ranks};
use crate::intern::digest;

/// A message with its sender and recipient, and with its terms numbered by rank.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shape<M> {
    pub from: ServerId,
    pub to: ServerId,
    pub message: M,
    /// The number of distinct nonzero terms in the message.
    pub terms: usize,
}

impl<M: Value> Shape<M> {
    pub fn of(from: ServerId, to: ServerId, message: &M) -> Self {
        let numbers = terms_of(message);
        let (terms, message) = numbering::unwatched(|| {
            let terms = numbers.iter().map(|&number| numbering::term(number));
            let ranked = Renaming::terms(&ranks(&numbers)).of(message);
            (terms.collect_vec(), ranked)
        });
        // The shape depends on the order of these terms, so whoever watches must see them compared.
        assert!(terms.is_sorted());
        Self {
            from,
            to,
            message,
            terms: terms.len() - 1,
        }
    }

    /// The delivery of this shape, with the term of each rank, from 0, at one of the `numbers`.
    pub fn delivery<T>(&self, numbers: &[u16]) -> Input<M, T> {
        Input::Deliver {
            from: self.from,
            message: numbering::unwatched(|| Renaming::terms(numbers).of(&self.message)),
        }
    }

    pub fn renamed(&self, servers: &[ServerId]) -> Self {
        let to = Renaming::servers(servers);
        Self {
            from: to.of(&self.from),
            to: to.of(&self.to),
            message: to.of(&self.message),
            terms: self.terms,
        }
    }
}

/// The distinct terms in `value` and term 0, in order.
pub fn terms_of(value: &impl std::hash::Hash) -> Vec<u16> {
    let numbers = numbering::numbers_in(value).into_iter().chain([0]);
    numbers.sorted_unstable().dedup().collect()
}

pub type Shapes<M> = HashSet<Shape<M>, RandomState>;

/// What is known so far of the messages that cross terms.
#[derive(Clone)]
pub struct Crossing<M> {
    /// The shapes that count as always there, with any terms. So the network does not hold them.
    pub ambient: Shapes<M>,
    /// The shapes that the search delivers unsent, since they can change their recipient: from any term if
    /// they are ambient, and else from an earlier one.
    pub offered: Shapes<M>,
    /// The coverage of steps that only send ambient messages, which the search leaves out.
    pub coverage: CoverageBits,
}

impl<M> Default for Crossing<M> {
    fn default() -> Self {
        Self {
            ambient: Shapes::default(),
            offered: Shapes::default(),
            coverage: 0,
        }
    }
}

impl<M: Value> Crossing<M> {
    pub fn is_empty(&self) -> bool {
        self.ambient.is_empty() && self.offered.is_empty()
    }

    /// A digest that ignores the order in which the shapes were learnt.
    pub fn digest(&self) -> u64 {
        let ambient = self.ambient.iter().map(|shape| digest(&(shape, false)));
        let offered = self.offered.iter().map(|shape| digest(&(shape, true)));
        ambient.chain(offered).fold(0, u128::wrapping_add) as u64
    }
}

/// The terms that are open: one, or all up to the highest of a script.
#[derive(Clone, Copy)]
pub struct OpenTerms {
    pub lowest: u16,
    pub highest: u16,
    /// The term after the highest.
    pub next: u16,
}

pub type EffectOf<S> =
    Effect<<S as stateright::actor::Actor>::State, <S as stateright::actor::Actor>::Msg>;

impl<S: System> Memo<'_, S> {
    /// What the next search should know: [`Self::crossing`] and the [`Self::lessons`], under every name.
    pub fn crossing_with_lessons(&self) -> Crossing<S::Msg> {
        let lessons = std::mem::take(&mut *self.lessons.lock());
        let mut crossing = self.crossing.clone();
        crossing.coverage |= lessons.coverage;
        // A delivery that only puts a reply in the queue of writes changes nothing once that reply is ambient.
        match lessons.ambient.is_empty() {
            true => crossing
                .offered
                .extend(self.under_every_name(lessons.offered)),
            false => crossing
                .ambient
                .extend(self.under_every_name(lessons.ambient)),
        }
        crossing
    }

    pub fn under_every_name(
        &self,
        shapes: impl IntoIterator<Item = Shape<S::Msg>>,
    ) -> IndexSet<Shape<S::Msg>, RandomState> {
        let mut shapes = IndexSet::from_iter(shapes);
        let mut next = 0;
        while let Some(shape) = shapes.get_index(next).cloned() {
            let swaps = self.setup.group.swaps.iter();
            shapes.extend(swaps.map(|swap| shape.renamed(&swap.names)));
            next += 1;
        }
        shapes
    }

    pub fn is_ambient(&self, from: ServerId, to: ServerId, message: &S::Msg) -> bool {
        let ambient = &self.crossing.ambient;
        !ambient.is_empty() && {
            let shape = Shape::of(from, to, message);
            numbering::unwatched(|| ambient.contains(&shape))
        }
    }

    /// Takes the ambient messages out of what the actor `id` has `sent`, and out of its queue of writes.
    pub fn drop_ambient(&self, id: ServerId, state: &mut S::State, sent: &mut Sent<S::Msg>) {
        if !self.crossing.ambient.is_empty() {
            let is_ambient = |to, message: &S::Msg| self.is_ambient(id, to, message);
            sent.retain(|(to, message)| !is_ambient(*to, message));
            if let Some(rest) = self.system.without_held(state, &is_ambient) {
                *state = rest;
            }
        }
    }

    /// What an input does, apart from sending ambient messages.
    pub fn effect(&self, id: ServerId, before: &S::State, input: &InputOf<S>) -> EffectOf<S> {
        self.without_ambient(id, before, handle(self.system, id, before, input.clone()))
    }

    /// The `effect` of a step from the state `before`, apart from sending ambient messages.
    pub fn without_ambient(
        &self,
        id: ServerId,
        before: &S::State,
        effect: EffectOf<S>,
    ) -> EffectOf<S> {
        match effect {
            Effect::Acted {
                mut state,
                mut sent,
            } => {
                self.drop_ambient(id, &mut state, &mut sent);
                if sent.is_empty() && state == *before {
                    Effect::Idle
                } else {
                    Effect::Acted { state, sent }
                }
            }
            other => other,
        }
    }

    pub fn number_of_term(&self, state: &S::State) -> u16 {
        let term = self.system.term(state);
        numbering::unwatched(|| numbering::number(term))
    }

    /// The timeouts and the offered deliveries that leave an actor in its own term or in an `open` one.
    pub fn steps_across(
        &self,
        id: ServerId,
        state: &S::State,
        open: OpenTerms,
    ) -> Vec<(InputOf<S>, EffectOf<S>)> {
        let own = self.number_of_term(state);
        let new = match own {
            own if own < open.lowest => open.lowest,
            own if own < open.highest => own + 1,
            _ => open.next,
        };
        let new = numbering::unwatched(|| numbering::term(new));
        let timeouts = self.system.term_timers(id, state, new);
        let offers = self.offers(id, state, open);
        self.system.prefetch(state, &mut offers.iter(), false);
        let inputs = timeouts.into_iter().map(Input::Timer).chain(offers);
        let step = |input| match self.effect(id, state, &input) {
            Effect::Idle => None,
            Effect::Acted { state, .. }
                if self.number_of_term(&state) != own
                    && !(open.lowest..=open.highest).contains(&self.number_of_term(&state)) =>
            {
                None
            }
            effect => Some((input, effect)),
        };
        inputs.filter_map(step).collect()
    }

    /// Each offered shape for the actor `id`, with its terms placed on those that the actor knows or may meet.
    /// The audit makes sure that no other placement does more.
    fn offers(&self, id: ServerId, state: &S::State, open: OpenTerms) -> Vec<InputOf<S>> {
        let mut offers = Vec::new();
        for shape in self.crossing.offered.iter().filter(|shape| shape.to == id) {
            let places = if open.lowest < open.highest {
                (0..=open.highest + shape.terms as u16).collect_vec()
            } else {
                let known = terms_of(state).into_iter().chain([open.highest, open.next]);
                known.sorted_unstable().dedup().collect()
            };
            let is_ambient = numbering::unwatched(|| self.crossing.ambient.contains(shape));
            let is_offered = |input: &InputOf<S>| {
                is_ambient
                    || matches!(input, Input::Deliver { message, .. }
                        if self.system.message_term(message) < self.system.term(state))
            };
            let placements = places.into_iter().combinations(shape.terms);
            let deliveries = placements.map(|places| shape.delivery(&[&[0], &places[..]].concat()));
            offers.extend(deliveries.filter(is_offered));
        }
        offers
    }
}

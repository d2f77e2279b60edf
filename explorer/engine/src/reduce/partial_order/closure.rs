//! Local closures: what a lazy actor can do on its own, with its timers and the messages that wait
//! for it, and without changing the monitor.

use std::ops::{Index, Range};

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;

use super::id_sets::{IdSet, IdSets};
use super::survey::{Situation, Survey};
use super::walks::{Walk, WalkGraph};
use crate::cache::{Cache, LocalStep, Table};
use crate::intern::Id;
use crate::memo::EMPTY;
use crate::reduce::closed_rounds::Rounds;

#[derive(Clone, Copy)]
pub struct Closure {
    /// A walk to each state that the actor can reach, its own first.
    pub states: Span,
    /// What the invariant reads of those states.
    pub facts: IdSet,
    /// What is left of those states when the open term closes, if it will.
    pub closed_forms: IdSet,
    /// Whether any of those states is in the open term, if that will close.
    pub enters_open_term: bool,
    /// What the monitor is told by the steps between those states.
    pub events: IdSet,
    /// The messages that those steps can send.
    pub offers: Span,
    /// The steps that lead out of the closure, each after a walk to where it begins.
    pub exits: Span,
}

/// The local state in which a walk inside a closure ends.
#[derive(Clone, Copy)]
pub struct WalkEnd {
    pub local: Id,
    /// The place of the walk's [`Trail`] in `Closures::trails`.
    trail: u32,
}

/// What a walk sends, and the inputs that it takes. Most walks have the same as others, so trails
/// are interned.
#[derive(PartialEq, Eq, Hash)]
pub struct Trail<const N: usize> {
    /// The channel of what the walk sends to each recipient.
    pub sends: [Id; N],
    /// Empty unless the situation is labelled.
    pub inputs: Vec<Id>,
}

/// A message that can be sent inside a closure, and one walk that ends by first sending it.
#[derive(Clone, Copy)]
pub struct Offer {
    pub to: u8,
    /// The channel of that message alone.
    pub message: Id,
    pub end: WalkEnd,
}

/// A stretch of an [`Arena`].
#[derive(Clone, Copy, Default)]
pub struct Span(u32, u32);

impl Span {
    pub fn places(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

/// Many short lists in one allocation.
pub struct Arena<T>(pub Vec<T>);

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Arena<T> {
    fn add(&mut self, items: impl IntoIterator<Item = T>) -> Span {
        let start = self.0.len();
        self.0.extend(items);
        Span(start as u32, self.0.len() as u32)
    }
}

impl<T> Index<Span> for Arena<T> {
    type Output = [T];

    fn index(&self, span: Span) -> &[T] {
        &self.0[span.places()]
    }
}

/// One thread's cache of local closures.
#[derive(Default)]
pub struct Closures<const N: usize> {
    /// The place in `all` of the closure in each situation, or `None` if it is too large.
    by_situation: Table<Situation<N>, Option<u32>>,
    /// The same by the digest of the situation's survey, since most situations allow the same steps
    /// as others do. Without it, a search with clients takes over twice as long.
    by_digest: Table<u128, Option<u32>>,
    all: Vec<Closure>,
    pub ends: Arena<WalkEnd>,
    pub offers: Arena<Offer>,
    pub exits: Arena<(WalkEnd, LocalStep)>,
    trails: IndexSet<Trail<N>, RandomState>,
    survey: Survey,
}

impl<const N: usize> Closures<N> {
    /// The number of answers in this cache.
    pub fn entries(&self) -> usize {
        let arenas = self.ends.0.len() + self.offers.0.len() + self.exits.0.len();
        self.by_situation.len() + self.trails.len() + arenas
    }

    /// The local states in a closure, or none if there is no closure.
    #[inline(always)]
    pub fn locals(&self, closure: Option<Closure>) -> impl Iterator<Item = Id> {
        closure
            .map_or(&[][..], |closure| &self.ends[closure.states])
            .iter()
            .map(|end| end.local)
    }

    #[inline(always)]
    pub fn trail(&self, end: WalkEnd) -> &Trail<N> {
        &self.trails[end.trail as usize]
    }

    /// The local closure in a `situation`, or `None` if it is too large to work out.
    #[inline]
    pub fn of(
        &mut self,
        situation: Situation<N>,
        cache: &mut Cache<'_, N>,
        rounds: Rounds,
        sets: &mut IdSets,
    ) -> Option<Closure> {
        let known = self.by_situation.get(&situation);
        let place = known.unwrap_or_else(|| self.look_up(situation, cache, rounds, sets))?;
        Some(self.all[place as usize])
    }

    #[cold]
    fn look_up(
        &mut self,
        situation: Situation<N>,
        cache: &mut Cache<'_, N>,
        rounds: Rounds,
        sets: &mut IdSets,
    ) -> Option<u32> {
        let mut survey = std::mem::take(&mut self.survey);
        let place = survey.take(&situation, cache).and_then(|digest| {
            self.by_digest.get(&digest).unwrap_or_else(|| {
                let place = self.work_out(&survey, &situation, cache, rounds, sets);
                self.by_digest.insert(digest, place)
            })
        });
        self.survey = survey;
        self.by_situation.insert(situation, place)
    }

    /// Adds the closure that a `survey` has found, and gives its place, unless it has too many walks.
    fn work_out(
        &mut self,
        survey: &Survey,
        situation: &Situation<N>,
        cache: &mut Cache<'_, N>,
        rounds: Rounds,
        sets: &mut IdSets,
    ) -> Option<u32> {
        let locals = &survey.locals;
        let (mut graph, messages) = survey.graph(cache)?;
        let trails = &mut self.trails;
        let rank = locals
            .iter()
            .map(|&local| cache.local(local).orbit_hash())
            .collect_vec();
        let mut end_of = |graph: &WalkGraph, walk: Walk| {
            let mut sent = [EMPTY; N];
            for (place, &(to, message)) in messages.iter().enumerate() {
                if walk.messages >> place & 1 == 1 {
                    sent[usize::from(to)] = cache.union(sent[usize::from(to)], message);
                }
            }
            let edges = graph.edges_of(&walk).take_while(|_| situation.is_labelled);
            let mut inputs = edges
                .map(|edge| survey.inside[edge].step.input)
                .collect_vec();
            inputs.reverse();
            let (trail, _) = trails.insert_full(Trail {
                sends: sent,
                inputs,
            });
            WalkEnd {
                local: locals[walk.end],
                trail: trail as u32,
            }
        };
        let fullest = graph.fullest_from(0).clone();
        let mut offers = Vec::new();
        for (place, &(to, message)) in messages.iter().enumerate() {
            let firsts = graph.first_to_send(1 << place, &rank);
            offers.extend(firsts.into_iter().map(|walk| Offer {
                to,
                message,
                end: end_of(&graph, walk),
            }));
        }
        if graph.has_given_up() {
            return None;
        }
        let exits = survey
            .exits
            .iter()
            .flat_map(|exit| fullest[exit.from].iter().map(|&walk| (walk, exit.step)));
        let exits = exits
            .map(|(walk, step)| (end_of(&graph, walk), step))
            .collect_vec();
        let states = fullest
            .iter()
            .map(|walks| {
                end_of(
                    &graph,
                    Walk {
                        messages: 0,
                        ..walks[0]
                    },
                )
            })
            .collect_vec();
        let mut closing = locals.iter().take(if rounds.closes(situation.open) {
            locals.len()
        } else {
            0
        });
        let closed = closing
            .clone()
            .map(|&local| Rounds::left_of(cache, local, 0));
        let closed_forms = sets.of(closed);
        let enters_open_term =
            closing.any(|&local| Rounds::has_entered(cache, local, situation.open));
        self.all.push(Closure {
            states: self.ends.add(states),
            facts: sets.of(locals.iter().map(|&local| cache.facts(local))),
            closed_forms,
            enters_open_term,
            events: sets.of(survey.events.iter().copied()),
            offers: self.offers.add(offers),
            exits: self.exits.add(exits),
        });
        Some(self.all.len() as u32 - 1)
    }
}

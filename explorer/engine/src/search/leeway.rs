//! What a lazy actor can do on its own: with its timers and the messages that wait for it, and
//! without changing the monitor.

use std::ops::{Index, Range};

use foldhash::fast::RandomState;
use hashbrown::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;

use super::cache::Cache;
use super::choices::{Choice, Choices};
use super::closing::Closer;
use super::moves::Move;
use super::survey::{Situation, Survey};
use super::table::{Ids, MAX_REMEMBERED};
use super::walks::{Graph, Walk};
use crate::store::{EMPTY, Id};

#[derive(Clone, Copy)]
pub struct Leeway {
    /// Each state that it can reach, its own first.
    pub stands: Span,
    /// What the invariant reads of those states, and what closing leaves of them.
    pub facts: Choice,
    pub left: Choice,
    /// Whether any of them is in the open term, if that will close.
    pub enters: bool,
    /// What the monitor is told on the way.
    pub events: Choice,
    pub offers: Span,
    /// The steps that lead out of it.
    pub exits: Span,
}

/// The end of a walk.
#[derive(Clone, Copy)]
pub struct Stand {
    pub local: Id,
    /// Its place in [`Leeways::ways`].
    way: u32,
}

/// What a walk sends and is given. Most walks are like others in that.
#[derive(PartialEq, Eq, Hash)]
pub struct Way<const N: usize> {
    /// By recipient.
    pub sends: Ids<N>,
    /// Empty unless the situation is labelled.
    pub inputs: Vec<Id>,
}

/// A message that it can send, and one place where it may be when it first has.
#[derive(Clone, Copy)]
pub struct Offer {
    pub to: u8,
    /// The channel of that message alone.
    pub letter: Id,
    pub stand: Stand,
}

/// A stretch of a [`Shelf`].
#[derive(Clone, Copy, Default)]
pub struct Span(u32, u32);

impl Span {
    pub fn places(self) -> Range<usize> {
        self.0 as usize..self.1 as usize
    }
}

/// Many short lists in one allocation.
pub struct Shelf<T>(pub Vec<T>);

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Shelf<T> {
    fn add(&mut self, items: impl IntoIterator<Item = T>) -> Span {
        let start = self.0.len();
        self.0.extend(items);
        Span(start as u32, self.0.len() as u32)
    }
}

impl<T> Index<Span> for Shelf<T> {
    type Output = [T];

    fn index(&self, span: Span) -> &[T] {
        &self.0[span.places()]
    }
}

#[derive(Default)]
pub struct Leeways<const N: usize> {
    by_situation: HashMap<Situation<N>, Option<u32>>,
    /// Most situations allow the same steps as others do.
    by_gist: HashMap<u128, Option<u32>>,
    all: Vec<Leeway>,
    pub stands: Shelf<Stand>,
    pub offers: Shelf<Offer>,
    pub exits: Shelf<(Stand, Move)>,
    ways: IndexSet<Way<N>, RandomState>,
    survey: Survey,
}

/// What working out a leeway draws on.
pub struct Tools<'t, 'a, const N: usize> {
    pub cache: &'t mut Cache<'a, N>,
    pub closer: &'t mut Closer<'a>,
    pub choices: &'t mut Choices,
}

impl<const N: usize> Leeways<N> {
    /// No leeway may be in use.
    pub fn trim(&mut self) {
        let shelves =
            [self.stands.0.len(), self.offers.0.len(), self.exits.0.len(), self.ways.len()];
        if shelves.into_iter().sum::<usize>() > 6 * MAX_REMEMBERED {
            self.clear();
        } else if self.by_situation.len() > 2 * MAX_REMEMBERED {
            self.by_situation.clear();
        }
    }

    pub fn clear(&mut self) {
        let Self { by_situation, by_gist, all, stands, offers, exits, ways, survey: _ } = self;
        by_situation.clear();
        by_gist.clear();
        all.clear();
        stands.0.clear();
        offers.0.clear();
        exits.0.clear();
        ways.clear();
    }

    #[inline(always)]
    pub fn way(&self, stand: Stand) -> &Way<N> {
        &self.ways[stand.way as usize]
    }

    /// `None` if the actor can do too much to be lazy.
    #[inline]
    pub fn of(&mut self, situation: Situation<N>, tools: Tools<'_, '_, N>) -> Option<Leeway> {
        let known = self.by_situation.get(&situation).copied();
        known
            .unwrap_or_else(|| self.look_up(situation, tools))
            .map(|place| self.all[place as usize])
    }

    #[cold]
    fn look_up(&mut self, situation: Situation<N>, mut tools: Tools<'_, '_, N>) -> Option<u32> {
        let mut survey = std::mem::take(&mut self.survey);
        let place = survey.take(&situation, tools.cache).and_then(|gist| {
            self.by_gist.get(&gist).copied().unwrap_or_else(|| {
                let place = self.work_out(&survey, &situation, &mut tools);
                *self.by_gist.entry(gist).or_insert(place)
            })
        });
        self.survey = survey;
        *self.by_situation.entry(situation).or_insert(place)
    }

    fn work_out(
        &mut self,
        survey: &Survey,
        situation: &Situation<N>,
        tools: &mut Tools<'_, '_, N>,
    ) -> Option<u32> {
        let (Tools { cache, closer, choices }, locals) = (tools, &survey.locals);
        let (mut graph, letters) = survey.graph(cache)?;
        let ways = &mut self.ways;
        let rank = locals.iter().map(|&local| cache.local(local).shape()).collect_vec();
        let mut stand = |graph: &Graph, walk: Walk| {
            let mut sent = [EMPTY; N];
            for (place, &(to, letter)) in letters.iter().enumerate() {
                if walk.letters >> place & 1 == 1 {
                    sent[usize::from(to)] = cache.union(sent[usize::from(to)], letter);
                }
            }
            let edges = graph.edges_of(&walk).take_while(|_| situation.is_labelled);
            let mut inputs = edges.map(|edge| survey.inside[edge].step.input).collect_vec();
            inputs.reverse();
            let (way, _) = ways.insert_full(Way { sends: Ids(sent), inputs });
            Stand { local: locals[walk.end], way: way as u32 }
        };
        let (fullest, mut offers) = (graph.from(0).clone(), Vec::new());
        for (place, &(to, letter)) in letters.iter().enumerate() {
            let firsts = graph.first_to_send(1 << place, &rank);
            offers.extend(firsts.into_iter().map(|walk| Offer {
                to,
                letter,
                stand: stand(&graph, walk),
            }));
        }
        if graph.has_given_up() {
            return None;
        }
        let exits = survey
            .exits
            .iter()
            .flat_map(|exit| fullest[exit.from].iter().map(|&walk| (walk, exit.step)));
        let exits = exits.map(|(walk, step)| (stand(&graph, walk), step)).collect_vec();
        let stands = fullest
            .iter()
            .map(|walks| stand(&graph, Walk { letters: 0, ..walks[0] }))
            .collect_vec();
        let closing =
            locals.iter().take(if closer.closes(situation.open) { locals.len() } else { 0 });
        let left = closing.map(|&local| closer.left_of(local, situation.open)).collect_vec();
        self.all.push(Leeway {
            stands: self.stands.add(stands),
            facts: choices.among(locals.iter().map(|&local| cache.facts(local))),
            left: choices.among(left.iter().map(|(local, _)| *local)),
            enters: left.iter().any(|(_, is_inside)| *is_inside),
            events: choices.among(survey.events.iter().copied()),
            offers: self.offers.add(offers),
            exits: self.exits.add(exits),
        });
        Some(self.all.len() as u32 - 1)
    }
}

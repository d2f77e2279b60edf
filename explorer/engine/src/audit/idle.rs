//! The audit of idle messages: no dropped message would do anything in a later state of its
//! recipient.
//!
//! Each is followed along every remembered step from the state that dropped it. If it acts
//! somewhere, it is marked to be kept in every state on the way there. An orbit is followed as its
//! head, so each step renames the messages that come along. They are tried on every member.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;
use raftcheck_system::{Effect, Input, InputOf, System, handle, numbering};
use rayon::prelude::*;

use super::since;
use crate::Control;
use crate::store::{Act, Id, Local, Name, Places, Response, Store, inverse};

/// Sets of deliveries are bitsets over `inputs`. Each list of them is by orbit of local states.
#[derive(Default)]
pub struct Audit {
    /// How many remembered steps have been read.
    steps: Id,
    /// The deliveries that were ever dropped, under every name.
    inputs: IndexSet<Id, RandomState>,
    permutations: IndexSet<Places, RandomState>,
    next: Vec<Vec<Edge>>,
    previous: Vec<Vec<Edge>>,
    /// The deliveries that were idle here or in an earlier state.
    followed: Vec<FixedBitSet>,
    /// Those of them whose handler has been tried here.
    tried: Vec<FixedBitSet>,
    /// Those of them that act here or in a later state.
    live: Vec<FixedBitSet>,
}

/// An orbit, and the place of the permutation that takes names here to names at its head.
type Edge = (Id, u32);

impl Audit {
    /// Marks what must be kept, and tells whether a message was dropped that must not be.
    /// The marks depend only on the remembered steps, so a resumed search makes the same.
    pub fn run<S: System>(&mut self, store: &Store<'_, S>, control: &Control) -> bool {
        self.read_steps(store);
        let Self { inputs, permutations, next, previous, followed, tried, live, .. } = self;
        let renamed_bits = |places: &Places| {
            let by = store.rules.group.permutation(places);
            let bit = |&input: &Id| inputs.get_index_of(&store.inputs.renamed(input, &by));
            inputs
                .iter()
                .map(|input| bit(input).expect("it is there under every name") as u32)
                .collect()
        };
        let bits: Vec<Vec<u32>> =
            permutations.iter().collect_vec().into_par_iter().map(renamed_bits).collect();

        // With terms closed, no message outlives its term, so none is followed into a higher one.
        let last_term = |input: &Id| match store.inputs.get(*input) {
            Input::Deliver { message, .. } if store.rules.close_terms => {
                numbering::number(store.system.message_term(message))
            }
            _ => u16::MAX,
        };
        let last_terms = inputs.iter().map(last_term).collect_vec();
        let terms = (0..next.len() as Id)
            .map(|orbit| store.term_of(store.locals.head(orbit)))
            .collect_vec();
        spread(followed, next, &bits, |orbit, bit| last_terms[bit] >= terms[orbit]);

        let orbits = (&*followed, tried, &mut *live).into_par_iter().enumerate();
        orbits.filter(|_| control.stopped().is_none()).for_each(
            |(orbit, (followed, tried, live))| {
                let untried =
                    followed.difference(tried).map(|bit| (bit, inputs[bit])).collect_vec();
                for name in store.locals.members(orbit as Id).filter(|_| !untried.is_empty()) {
                    acting(store, name, &untried)
                        .into_iter()
                        .for_each(|bit| live.grow_and_insert(bit));
                }
                tried.union_with(followed);
            },
        );
        spread(live, previous, &bits, |orbit, bit| followed[orbit].contains(bit));
        control.stopped().is_none() && self.mark(store)
    }

    fn read_steps<S: System>(&mut self, store: &Store<'_, S>) {
        let (known, orbits) = (self.next.len() as Id, store.locals.orbits());
        for edges in [&mut self.next, &mut self.previous] {
            edges.resize(orbits as usize, Vec::new());
        }
        for sets in [&mut self.followed, &mut self.tried, &mut self.live] {
            sets.resize(orbits as usize, FixedBitSet::new());
        }
        // A head that is reached with a message is reached with each renaming of it that leaves the head alone.
        for orbit in known..orbits {
            let stabilizer = &store.locals.orbit(orbit).stabilizer;
            stabilizer.iter().for_each(|places| self.link(orbit, orbit, places));
        }
        for place in since(&mut self.steps, store.steps.len()) {
            let ((orbit, input), response) = store.steps.entry(place);
            match response {
                Response::Idle { is_expected: false }
                    if matches!(store.inputs.get(input), Input::Deliver { .. }) =>
                {
                    if !self.inputs.contains(&input) {
                        let names = store.inputs.members(store.inputs.name(input).orbit);
                        self.inputs.extend(names.map(|name| store.inputs.id(name)));
                    }
                    let (bit, _) = self.inputs.insert_full(input);
                    self.followed[orbit as usize].grow_and_insert(bit);
                    self.tried[orbit as usize].grow_and_insert(bit);
                }
                &Response::Acted(Act { next: Some(next), .. }) => {
                    self.link(orbit, next.orbit, &store.locals.member(next).places);
                }
                _ => {}
            }
        }
    }

    /// The head of `from` leads to that of `to` with its actors at these `places`.
    fn link(&mut self, from: Id, to: Id, places: &Places) {
        let [there, back] =
            [inverse(places), *places].map(|places| self.permutations.insert_full(places).0 as u32);
        if !self.next[from as usize].contains(&(to, there)) {
            self.next[from as usize].push((to, there));
            self.previous[to as usize].push((from, back));
        }
    }

    fn mark<S: System>(&self, store: &Store<'_, S>) -> bool {
        let mut wrongly_dropped = false;
        for (orbit, live) in (0..).zip(&self.live) {
            for step in live.ones().map(|bit| (orbit, self.inputs[bit])) {
                wrongly_dropped |= store.keep.insert(step)
                    && store.steps.get(&step) == Some(&Response::Idle { is_expected: false });
            }
        }
        wrongly_dropped
    }
}

/// The bits of those `deliveries` to its head that act on a member, under its names.
fn acting<S: System>(store: &Store<'_, S>, name: Name, deliveries: &[(usize, Id)]) -> Vec<usize> {
    let (local, by) = (store.locals.value(name), store.locals.permutation(name));
    let (Local { id, state }, system) = (&*local, store.system);
    let inputs =
        deliveries.iter().map(|&(_, input)| store.inputs.get(store.inputs.renamed(input, &by)));
    system.prefetch(state, &mut inputs.clone(), false);
    let acts = |input: &InputOf<S>| handle(system, *id, state, input.clone()) != Effect::Idle;
    inputs.positions(acts).map(|place| deliveries[place].0).collect()
}

/// Passes each bit of the `sets` along the `edges`, renamed by `bits`, to each orbit that `admits` it.
fn spread(
    sets: &mut [FixedBitSet],
    edges: &[Vec<Edge>],
    bits: &[Vec<u32>],
    admits: impl Fn(usize, usize) -> bool,
) {
    let (mut unpassed, mut passing) = (sets.to_vec(), Vec::new());
    let (mut queue, mut is_queued) = (VecDeque::from_iter(0..sets.len()), vec![true; sets.len()]);
    while let Some(from) = queue.pop_front() {
        is_queued[from] = false;
        passing.clear();
        passing.extend(unpassed[from].ones());
        unpassed[from].clear();
        for &(to, permutation) in &edges[from] {
            let (to, renamed) = (to as usize, &bits[permutation as usize]);
            for bit in passing.iter().map(|&bit| renamed[bit] as usize) {
                if !sets[to].contains(bit) && admits(to, bit) {
                    sets[to].grow_and_insert(bit);
                    unpassed[to].grow_and_insert(bit);
                    queue.extend((!std::mem::replace(&mut is_queued[to], true)).then_some(to));
                }
            }
        }
    }
}

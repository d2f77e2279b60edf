//! The audit of idle messages: no dropped message would do anything in a later state of its
//! recipient.
//!
//! Each dropped message is followed along every remembered step from the state that dropped it. If
//! it acts somewhere, it is marked to be kept in every state on the way there. An orbit is followed
//! as its representative, so each step renames the messages that come along. They are tried on
//! every member of the orbit.

use std::collections::VecDeque;

use fixedbitset::FixedBitSet;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use itertools::Itertools;
use raftcheck_system::{Effect, Input, InputOf, System, handle, numbering};
use rayon::prelude::*;

use crate::control::Control;
use crate::intern::{Id, MemberId, Places, inverse};
use crate::memo::{Local, Memo, Response, StepEffect};
use crate::reduce::audit::{Audit, Failure, PREFETCHED, since};

/// A set of deliveries is a bitset over `inputs`. Each `Vec` below has an item for each orbit of
/// local states.
#[derive(Default)]
pub struct IdleAudit {
    /// The number of remembered steps that have been read.
    steps: Id,
    /// The deliveries that were ever dropped, under every name.
    inputs: IndexSet<Id, RandomState>,
    permutations: IndexSet<Places, RandomState>,
    /// The remembered steps from each state.
    next: Vec<Vec<Edge>>,
    /// The same steps, backwards.
    previous: Vec<Vec<Edge>>,
    /// The deliveries that were idle in this state or an earlier one.
    followed: Vec<FixedBitSet>,
    /// The followed deliveries whose handler has been tried in this state.
    tried: Vec<FixedBitSet>,
    /// The followed deliveries that act in this state or a later one.
    live: Vec<FixedBitSet>,
}

/// An edge to an orbit, with the index in `permutations` of the renaming from names here to names
/// at that orbit's representative.
type Edge = (Id, u32);

impl<S: System> Audit<S> for IdleAudit {
    /// Marks each delivery that must be kept, and asks for a repeat if one of them has been
    /// dropped. The marks depend only on the remembered steps, so a resumed search makes the same.
    fn run(&mut self, memo: &Memo<'_, S>, control: &Control) -> Result<(), Failure> {
        self.read_steps(memo);
        let Self {
            inputs,
            permutations,
            next,
            previous,
            followed,
            tried,
            live,
            ..
        } = self;
        let renamed_bits = |places: &Places| {
            let by = memo.setup.group.permutation(places);
            let bit = |&input: &Id| inputs.get_index_of(&memo.inputs.renamed(input, &by));
            inputs
                .iter()
                .map(|input| bit(input).expect("it is there under every name") as u32)
                .collect()
        };
        let bits: Vec<Vec<u32>> = permutations
            .iter()
            .collect_vec()
            .into_par_iter()
            .map(renamed_bits)
            .collect();

        // With terms closed, no message outlives its term, so none is followed into a higher one.
        let last_term = |input: &Id| match memo.inputs.get(*input) {
            Input::Deliver { message, .. } if memo.setup.close_terms => {
                numbering::number(memo.system.message_term(message))
            }
            _ => u16::MAX,
        };
        let last_terms = inputs.iter().map(last_term).collect_vec();
        let terms = (0..next.len() as Id)
            .map(|orbit| memo.term_of(memo.locals.representative(orbit)))
            .collect_vec();
        spread(followed, next, &bits, |orbit, bit| {
            last_terms[bit] >= terms[orbit]
        });

        let orbits = (&*followed, tried, &mut *live).into_par_iter().enumerate();
        orbits
            .filter(|_| !control.is_stopped())
            .for_each(|(orbit, (followed, tried, live))| {
                let untried = followed
                    .difference(tried)
                    .map(|bit| (bit, inputs[bit]))
                    .collect_vec();
                for member in memo
                    .locals
                    .members(orbit as Id)
                    .filter(|_| !untried.is_empty())
                {
                    for bit in acting(memo, member, &untried, control) {
                        live.grow_and_insert(bit);
                    }
                }
                tried.union_with(followed);
            });
        spread(live, previous, &bits, |orbit, bit| {
            followed[orbit].contains(bit)
        });
        if !control.is_stopped() && self.mark(memo) {
            Err(Failure::Repeat)
        } else {
            Ok(())
        }
    }
}

impl IdleAudit {
    fn read_steps<S: System>(&mut self, memo: &Memo<'_, S>) {
        let known = self.next.len() as Id;
        let orbits = memo.locals.orbits();
        for edges in [&mut self.next, &mut self.previous] {
            edges.resize(orbits as usize, Vec::new());
        }
        for sets in [&mut self.followed, &mut self.tried, &mut self.live] {
            sets.resize(orbits as usize, FixedBitSet::new());
        }
        // A representative that is reached with a message is also reached with each renaming of
        // that message by its stabilizer.
        for orbit in known..orbits {
            let stabilizer = &memo.locals.orbit(orbit).stabilizer;
            stabilizer
                .iter()
                .for_each(|places| self.link(orbit, orbit, places));
        }
        for place in since(&mut self.steps, memo.steps.len()) {
            let ((orbit, input), response) = memo.steps.entry(place);
            match response {
                Response::Idle { is_expected: false }
                    if matches!(memo.inputs.get(input), Input::Deliver { .. }) =>
                {
                    if !self.inputs.contains(&input) {
                        let names = memo.inputs.members(memo.inputs.member_id(input).orbit);
                        self.inputs.extend(names.map(|name| memo.inputs.id(name)));
                    }
                    let (bit, _) = self.inputs.insert_full(input);
                    self.followed[orbit as usize].grow_and_insert(bit);
                    self.tried[orbit as usize].grow_and_insert(bit);
                }
                &Response::Acted(StepEffect {
                    next: Some(next), ..
                }) => {
                    self.link(orbit, next.orbit, &memo.locals.member(next).places);
                }
                _ => {}
            }
        }
    }

    /// Adds an edge: the representative of `from` steps to that of `to`, with its actors at these
    /// `places`.
    fn link(&mut self, from: Id, to: Id, places: &Places) {
        let [there, back] =
            [inverse(places), *places].map(|places| self.permutations.insert_full(places).0 as u32);
        if !self.next[from as usize].contains(&(to, there)) {
            self.next[from as usize].push((to, there));
            self.previous[to as usize].push((from, back));
        }
    }

    /// Has the memo keep each live delivery, and tells whether the search has dropped any of them.
    fn mark<S: System>(&self, memo: &Memo<'_, S>) -> bool {
        let mut wrongly_dropped = false;
        for (orbit, live) in (0..).zip(&self.live) {
            for step in live.ones().map(|bit| (orbit, self.inputs[bit])) {
                wrongly_dropped |= memo.keep.insert(step)
                    && memo.steps.get(&step) == Some(&Response::Idle { is_expected: false });
            }
        }
        wrongly_dropped
    }
}

/// Of the `deliveries` to a representative, the bits of those that act on this member once they are
/// renamed for it.
fn acting<S: System>(
    memo: &Memo<'_, S>,
    member: MemberId,
    deliveries: &[(usize, Id)],
    control: &Control,
) -> Vec<usize> {
    let local = memo.locals.value(member);
    let Local { id, state } = &*local;
    let by = memo.locals.permutation(member);
    let renamed = |&(_, input): &(usize, Id)| memo.inputs.get(memo.inputs.renamed(input, &by));
    let acts = |input: &InputOf<S>| handle(memo.system, *id, state, input.clone()) != Effect::Idle;
    let mut bits = Vec::new();
    for chunk in deliveries
        .chunks(PREFETCHED)
        .take_while(|_| !control.is_stopped())
    {
        memo.system
            .prefetch(state, &mut chunk.iter().map(renamed), false);
        let tried = chunk.iter().take_while(|_| !control.is_stopped());
        bits.extend(
            tried
                .filter(|delivery| acts(renamed(delivery)))
                .map(|&(bit, _)| bit),
        );
    }
    bits
}

/// Passes each bit of the `sets` along the `edges`, renamed by `bits`, to each orbit that `admits` it.
fn spread(
    sets: &mut [FixedBitSet],
    edges: &[Vec<Edge>],
    bits: &[Vec<u32>],
    admits: impl Fn(usize, usize) -> bool,
) {
    let mut unpassed = sets.to_vec();
    let mut passing = Vec::new();
    let mut queue = VecDeque::from_iter(0..sets.len());
    let mut is_queued = vec![true; sets.len()];
    while let Some(from) = queue.pop_front() {
        is_queued[from] = false;
        passing.clear();
        passing.extend(unpassed[from].ones());
        unpassed[from].clear();
        for &(to, permutation) in &edges[from] {
            let to = to as usize;
            let renamed = &bits[permutation as usize];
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

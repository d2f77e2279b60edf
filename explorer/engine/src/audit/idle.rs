//! The audit of idle messages: no dropped message would do anything in a later state of its
//! recipient.
//!
//! Each is followed along every remembered step from the state that dropped it. If it acts
//! somewhere, it is marked to be kept in every state on the way there.

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;
use raftcheck_system::{Effect, Input, System, handle, numbering};
use rayon::prelude::*;

use crate::Control;
use crate::store::{Id, Local, Response, Store};

/// Sets of deliveries are bitsets over those that were ever dropped.
#[derive(Default)]
pub struct Audit {
    /// How many remembered steps have been read.
    steps: Id,
    inputs: Vec<Id>,
    bits: HashMap<Id, usize>,
    /// By local state.
    nodes: Vec<Node>,
}

#[derive(Default, Clone)]
struct Node {
    next: Vec<Id>,
    previous: Vec<Id>,
    /// The deliveries that were idle here or in an earlier state.
    followed: FixedBitSet,
    /// Those of them whose handler has been tried here.
    tried: FixedBitSet,
    /// Those of them that act here or in a later state.
    live: FixedBitSet,
}

impl Audit {
    /// Marks what must be kept, and tells whether a message was dropped that must not be.
    /// The marks depend only on the remembered steps, so a resumed search makes the same.
    pub fn run<S: System>(&mut self, store: &Store<'_, S>, control: &Control) -> bool {
        self.read_steps(store);
        self.follow(store);
        let inputs = &self.inputs;
        self.nodes.par_iter_mut().enumerate().filter(|_| control.stopped().is_none()).for_each(
            |(local, node)| {
                let Local { id, state } = store.locals.get(local as Id);
                for bit in node.followed.difference(&node.tried) {
                    if handle(store.system, *id, state, store.inputs.get(inputs[bit]).clone())
                        != Effect::Idle
                    {
                        node.live.grow_and_insert(bit);
                    }
                }
                node.tried.union_with(&node.followed);
            },
        );
        self.spread(
            |node| &node.previous,
            |from, to, _| {
                let mut live = from.live.clone();
                live.intersect_with(&to.followed);
                grows(&mut to.live, &live)
            },
        );
        control.stopped().is_none() && self.mark(store)
    }

    fn read_steps<S: System>(&mut self, store: &Store<'_, S>) {
        self.nodes.resize(store.locals.len() as usize, Node::default());
        for place in std::mem::replace(&mut self.steps, store.steps.len())..self.steps {
            let &((local, input), ref response) = store.steps.entry(place);
            match response {
                Response::Idle
                    if matches!(store.inputs.get(input), Input::Deliver { .. })
                        && !store.is_expected(local, input) =>
                {
                    let bit = *self.bits.entry(input).or_insert_with(|| {
                        self.inputs.push(input);
                        self.inputs.len() - 1
                    });
                    let node = &mut self.nodes[local as usize];
                    node.followed.grow_and_insert(bit);
                    node.tried.grow_and_insert(bit);
                }
                Response::Acted(act)
                    if act.next != local
                        && !self.nodes[local as usize].next.contains(&act.next) =>
                {
                    self.nodes[local as usize].next.push(act.next);
                    self.nodes[act.next as usize].previous.push(local);
                }
                _ => {}
            }
        }
    }

    /// With terms closed, no message outlives its term, so none is followed into a higher one.
    fn follow<S: System>(&mut self, store: &Store<'_, S>) {
        let term_of = |input: &Id| match store.inputs.get(*input) {
            Input::Deliver { message, .. } if store.rules.close_terms => {
                numbering::number(store.system.message_term(message))
            }
            _ => u16::MAX,
        };
        let terms: Vec<u16> = self.inputs.iter().map(term_of).collect();
        let mut alive_in: HashMap<u16, FixedBitSet> = HashMap::new();
        let mut arriving = FixedBitSet::new();
        self.spread(
            |node| &node.next,
            |from, to, local| {
                let term = store.term_of(local);
                let alive = alive_in.entry(term).or_insert_with(|| {
                    (0..terms.len()).filter(|&bit| terms[bit] >= term).collect()
                });
                arriving.clone_from(&from.followed);
                arriving.intersect_with(alive);
                grows(&mut to.followed, &arriving)
            },
        );
    }

    /// Calls `pass` along the `edges` until it changes nothing.
    fn spread(
        &mut self,
        edges: impl Fn(&Node) -> &Vec<Id>,
        mut pass: impl FnMut(&Node, &mut Node, Id) -> bool,
    ) {
        let mut queue: std::collections::VecDeque<usize> = (0..self.nodes.len()).collect();
        let mut queued = vec![true; self.nodes.len()];
        while let Some(from) = queue.pop_front() {
            queued[from] = false;
            let node = std::mem::take(&mut self.nodes[from]);
            for &to in edges(&node) {
                if pass(&node, &mut self.nodes[to as usize], to)
                    && !std::mem::replace(&mut queued[to as usize], true)
                {
                    queue.push_back(to as usize);
                }
            }
            self.nodes[from] = node;
        }
    }

    /// Marks each live delivery under all its names, since the search meets only some of them.
    fn mark<S: System>(&self, store: &Store<'_, S>) -> bool {
        let mut pending: Vec<(Id, Id)> = Vec::new();
        for (local, node) in (0..).zip(&self.nodes) {
            pending.extend(node.live.ones().map(|bit| (local, self.inputs[bit])));
        }
        let mut wrongly_dropped = false;
        while let Some((local, input)) = pending.pop() {
            let was_dropped = !store.keeps(local, input)
                && store.steps.get(&(local, input)) == Some(&Response::Idle);
            if store.keep.insert((local, input)) {
                wrongly_dropped |= was_dropped;
                let swaps = 0..store.rules.group.swaps.len();
                pending.extend(swaps.map(|swap| {
                    (store.locals.swapped(local, swap), store.inputs.swapped(input, swap))
                }));
            }
        }
        wrongly_dropped
    }
}

/// Adds `more` to `set`, and tells whether any was new.
fn grows(set: &mut FixedBitSet, more: &FixedBitSet) -> bool {
    let grows = !more.is_subset(set);
    if grows {
        set.union_with(more);
    }
    grows
}

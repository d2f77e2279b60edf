//! A set of queries to the invariant, as a trie of three levels.
//!
//! A query is a *prefix* (the monitor and all facts but the first two actors'), a *branch* (the
//! second actor's facts) and a [`Leaf`]. Many queries differ in the first actor alone, and those
//! take two bytes each. With a hash set instead, a search for `progress` takes a quarter more
//! memory.

use itertools::Itertools;
use parking_lot::{Mutex, MutexGuard};
use raftcheck_system::MAX_ACTORS;

use crate::intern::{AppendMap, Id};

/// All that the invariant reads of a state: the monitor's history, and each actor's facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InvariantQuery {
    pub monitor: Id,
    pub facts: [Id; MAX_ACTORS],
}

/// The low half of the id of the first actor's facts.
pub type Leaf = u16;

impl InvariantQuery {
    /// The same query with another leaf.
    pub fn with(mut self, leaf: Leaf) -> Self {
        self.facts[0] = self.facts[0] & !Id::from(Leaf::MAX) | Id::from(leaf);
        self
    }

    pub fn leaf(&self) -> Leaf {
        self.facts[0] as Leaf
    }
}

struct Branch {
    /// The facts of the second actor.
    second: Id,
    /// The number of leaves that [`InvariantTrie::take_new`] has returned.
    taken: u32,
    /// The leaves, in the order in which they were added.
    leaves: Box<[Leaf]>,
}

impl Branch {
    fn on(&self, mut prefix: InvariantQuery) -> InvariantQuery {
        prefix.facts[1] = self.second;
        prefix
    }
}

/// For each prefix, its branches, sorted by the second actor's facts.
#[derive(Default)]
pub struct InvariantTrie(AppendMap<InvariantQuery, Mutex<Vec<Branch>>>);

impl InvariantTrie {
    /// Whether the set holds the query, after adding it if it was missing and `belongs` says so.
    pub fn has_or_adds(&self, query: InvariantQuery, belongs: impl FnOnce() -> bool) -> bool {
        let leaf = query.leaf();
        let mut prefix = query.with(0);
        let second = std::mem::take(&mut prefix.facts[1]);
        let find =
            |branches: &[Branch]| branches.binary_search_by_key(&second, |branch| branch.second);
        let mut branches = self.0.get_or(prefix, Mutex::default).lock();
        if find(&branches).is_ok_and(|place| branches[place].leaves.contains(&leaf)) {
            return true;
        }
        if !MutexGuard::unlocked(&mut branches, belongs) {
            return false;
        }
        let place = find(&branches).unwrap_or_else(|place| {
            branches.reserve_exact(1);
            branches.insert(
                place,
                Branch {
                    second,
                    taken: 0,
                    leaves: Box::default(),
                },
            );
            place
        });
        let leaves = &mut branches[place].leaves;
        if !leaves.contains(&leaf) {
            *leaves = [&leaves[..], &[leaf]].concat().into();
        }
        true
    }

    pub fn prefixes(&self) -> Id {
        self.0.len()
    }

    /// The queries under a prefix that were added since the last call for that prefix.
    pub fn take_new(&self, prefix: Id) -> Vec<InvariantQuery> {
        let (prefix, branches) = self.0.entry(prefix);
        let mut new = Vec::new();
        for branch in branches.lock().iter_mut() {
            let taken = std::mem::replace(&mut branch.taken, branch.leaves.len() as u32);
            let leaves = branch.leaves[taken as usize..].iter();
            new.extend(leaves.map(|&leaf| branch.on(*prefix).with(leaf)));
        }
        new
    }

    pub fn branch_count(&self) -> Id {
        self.0
            .entries()
            .map(|(_, branches)| branches.lock().len() as Id)
            .sum()
    }

    /// Each branch, as a query with leaf 0, and its leaves.
    pub fn branches(&self) -> impl Iterator<Item = (InvariantQuery, Box<[Leaf]>)> {
        self.0.entries().flat_map(|(prefix, branches)| {
            branches
                .lock()
                .iter()
                .map(|branch| (branch.on(*prefix), branch.leaves.clone()))
                .collect_vec()
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn it_agrees_with_a_plain_set() {
        let set = InvariantTrie::default();
        let mut twin = HashSet::new();
        let mut rng = fastrand::Rng::with_seed(1);
        let mut taken = Vec::new();
        for turn in 1..=20_000 {
            let mut id = || [0, 1, 65_535, 65_536, 65_537][rng.usize(..5)];
            let facts = std::array::from_fn(|actor| if actor < 5 { id() } else { 0 });
            let query = InvariantQuery {
                monitor: id(),
                facts,
            };
            let belongs = rng.bool();
            let expected = belongs || twin.contains(&query);
            assert_eq!(set.has_or_adds(query, || belongs), expected);
            twin.extend(belongs.then_some(query));
            if turn % 2_500 == 0 {
                taken.extend((0..set.prefixes()).flat_map(|prefix| set.take_new(prefix)));
            }
        }
        assert_eq!(set.branches().count(), set.branch_count() as usize);
        let listed = set
            .branches()
            .flat_map(|(branch, leaves)| leaves.into_iter().map(move |leaf| branch.with(leaf)));
        for all in [taken, listed.collect()] {
            assert_eq!((all.len(), &HashSet::from_iter(all)), (twin.len(), &twin));
        }
    }
}

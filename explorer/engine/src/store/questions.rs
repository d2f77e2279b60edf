//! A set of questions to the invariant, at two bytes each where many differ in the first actor alone.

use itertools::Itertools;
use parking_lot::{Mutex, MutexGuard};
use raftcheck_system::MAX_ACTORS;

use super::{Id, Memo};

/// All that the invariant reads of a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Question {
    pub monitor: Id,
    pub facts: [Id; MAX_ACTORS],
}

/// The low half of the id of the first actor's facts.
pub type Leaf = u16;

impl Question {
    /// The question without its leaf is its *stem*.
    pub fn with(mut self, leaf: Leaf) -> Self {
        self.facts[0] = self.facts[0] & !Id::from(Leaf::MAX) | Id::from(leaf);
        self
    }

    pub fn leaf(&self) -> Leaf {
        self.facts[0] as Leaf
    }
}

struct Stem {
    /// The facts of the second actor. The rest of it is its *trunk*.
    second: Id,
    /// How many leaves [`Questions::take_new`] has given.
    taken: u32,
    /// In the order in which they came.
    leaves: Box<[Leaf]>,
}

impl Stem {
    fn on(&self, mut trunk: Question) -> Question {
        trunk.facts[1] = self.second;
        trunk
    }
}

/// The stems of each trunk, in order.
#[derive(Default)]
pub struct Questions(Memo<Question, Mutex<Vec<Stem>>>);

impl Questions {
    /// Whether the question is here. If it is not, it is added if it `belongs`.
    pub fn has_or_adds(&self, question: Question, belongs: impl FnOnce() -> bool) -> bool {
        let (leaf, mut trunk) = (question.leaf(), question.with(0));
        let second = std::mem::take(&mut trunk.facts[1]);
        let find = |stems: &[Stem]| stems.binary_search_by_key(&second, |stem| stem.second);
        let mut stems = self.0.get_or(trunk, Mutex::default).lock();
        if find(&stems).is_ok_and(|place| stems[place].leaves.contains(&leaf)) {
            return true;
        }
        if !MutexGuard::unlocked(&mut stems, belongs) {
            return false;
        }
        let place = find(&stems).unwrap_or_else(|place| {
            stems.reserve_exact(1);
            stems.insert(place, Stem { second, taken: 0, leaves: Box::default() });
            place
        });
        let leaves = &mut stems[place].leaves;
        if !leaves.contains(&leaf) {
            *leaves = [&leaves[..], &[leaf]].concat().into();
        }
        true
    }

    pub fn trunks(&self) -> Id {
        self.0.len()
    }

    /// The questions of a trunk that have come since it was last asked for them.
    pub fn take_new(&self, trunk: Id) -> Vec<Question> {
        let ((trunk, stems), mut new) = (self.0.entry(trunk), Vec::new());
        for stem in stems.lock().iter_mut() {
            let taken = std::mem::replace(&mut stem.taken, stem.leaves.len() as u32);
            let leaves = stem.leaves[taken as usize..].iter();
            new.extend(leaves.map(|&leaf| stem.on(*trunk).with(leaf)));
        }
        new
    }

    pub fn stem_count(&self) -> Id {
        self.0.entries().map(|(_, stems)| stems.lock().len() as Id).sum()
    }

    /// Each with its leaves.
    pub fn stems(&self) -> impl Iterator<Item = (Question, Box<[Leaf]>)> {
        self.0.entries().flat_map(|(trunk, stems)| {
            stems.lock().iter().map(|stem| (stem.on(*trunk), stem.leaves.clone())).collect_vec()
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn it_agrees_with_a_plain_set() {
        let (set, mut twin) = (Questions::default(), HashSet::new());
        let (mut rng, mut taken) = (fastrand::Rng::with_seed(1), Vec::new());
        for turn in 1..=20_000 {
            let mut id = || [0, 1, 65_535, 65_536, 65_537][rng.usize(..5)];
            let facts = std::array::from_fn(|actor| if actor < 5 { id() } else { 0 });
            let (question, belongs) = (Question { monitor: id(), facts }, rng.bool());
            let expected = belongs || twin.contains(&question);
            assert_eq!(set.has_or_adds(question, || belongs), expected);
            twin.extend(belongs.then_some(question));
            if turn % 2_500 == 0 {
                taken.extend((0..set.trunks()).flat_map(|trunk| set.take_new(trunk)));
            }
        }
        assert_eq!(set.stems().count(), set.stem_count() as usize);
        let listed = set
            .stems()
            .flat_map(|(stem, leaves)| leaves.into_iter().map(move |leaf| stem.with(leaf)));
        for all in [taken, listed.collect()] {
            assert_eq!((all.len(), &HashSet::from_iter(all)), (twin.len(), &twin));
        }
    }
}

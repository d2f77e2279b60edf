//! A set of questions to the invariant, at two bytes each where many differ in the first actor alone.

use parking_lot::Mutex;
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

/// A stem, as the place of its trunk and the facts of the second actor.
type Stem = (Id, Id);

#[derive(Default)]
pub struct Questions {
    trunks: Memo<Question, ()>,
    /// The leaves of each, in the order in which they came.
    stems: Memo<Stem, Mutex<Box<[Leaf]>>>,
}

impl Questions {
    /// Whether the question is here. If it is not, it is added if it `belongs`.
    pub fn has_or_adds(&self, question: Question, belongs: impl FnOnce() -> bool) -> bool {
        let (leaf, mut trunk) = (question.leaf(), question.with(0));
        let second = std::mem::take(&mut trunk.facts[1]);
        let leaves =
            self.stems.get_or((self.trunks.place_or(trunk, || ()), second), Mutex::default);
        if leaves.lock().contains(&leaf) {
            return true;
        }
        let (belongs, mut leaves) = (belongs(), leaves.lock());
        if belongs && !leaves.contains(&leaf) {
            *leaves = [&leaves[..], &[leaf]].concat().into();
        }
        belongs
    }

    pub fn stems(&self) -> Id {
        self.stems.len()
    }

    /// With its leaves.
    pub fn stem(&self, place: Id) -> (Question, Box<[Leaf]>) {
        let ((trunk, second), leaves) = self.stems.entry(place);
        let mut stem = self.trunks.entry(*trunk).0;
        stem.facts[1] = *second;
        (stem, leaves.lock().clone())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn it_agrees_with_a_plain_set() {
        let (set, mut twin) = (Questions::default(), HashSet::new());
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let mut id = || [0, 1, 65_535, 65_536, 65_537][rng.usize(..5)];
            let facts = std::array::from_fn(|actor| if actor < 5 { id() } else { 0 });
            let (question, belongs) = (Question { monitor: id(), facts }, rng.bool());
            let expected = belongs || twin.contains(&question);
            assert_eq!(set.has_or_adds(question, || belongs), expected);
            twin.extend(belongs.then_some(question));
        }
        let stems = (0..set.stems()).map(|place| set.stem(place));
        let all: Vec<_> = stems
            .flat_map(|(stem, leaves)| leaves.into_iter().map(move |leaf| stem.with(leaf)))
            .collect();
        assert_eq!((all.len(), HashSet::from_iter(all)), (twin.len(), twin));
    }
}

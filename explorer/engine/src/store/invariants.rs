//! Whether the invariant holds, asked once for each question.

use raftcheck_system::{MAX_ACTORS, System};
use smallvec::SmallVec;

use super::{Id, Memo, Oracle, Share, Store};

/// All that the invariant reads of a state.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Question {
    pub monitor: Id,
    pub facts: [Id; MAX_ACTORS],
}

/// A search asks millions. So each is kept as the facts of two actors and a stem, which many share.
pub struct Invariants {
    /// The first of those two.
    split: usize,
    stems: Memo<Question, ()>,
    answers: Memo<(Id, [Id; 2]), bool>,
}

impl Invariants {
    pub fn new(actors: usize) -> Self {
        Self { split: actors.saturating_sub(2), stems: Memo::default(), answers: Memo::default() }
    }

    fn parts(&self, mut stem: Question) -> (Question, [Id; 2]) {
        let ends = [0, 1].map(|end| std::mem::take(&mut stem.facts[self.split + end]));
        (stem, ends)
    }

    fn get_or(&self, question: Question, answer: impl FnOnce() -> bool) -> bool {
        let (stem, ends) = self.parts(question);
        *self.answers.get_or((self.stems.place_or(stem, || ()), ends), answer)
    }

    pub fn place(&self, question: &Question) -> Option<Id> {
        let (stem, ends) = self.parts(*question);
        self.answers.place(&(self.stems.place(&stem)?, ends))
    }

    pub fn entry(&self, place: Id) -> (Question, bool) {
        let &((stem, ends), holds) = self.answers.entry(place);
        let mut question = self.stems.entry(stem).0;
        question.facts[self.split..][..2].copy_from_slice(&ends);
        (question, holds)
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = (Question, bool)> {
        (0..self.len()).map(|place| self.entry(place))
    }

    pub fn len(&self) -> Id {
        self.answers.len()
    }
}

impl<S: System> Store<'_, S> {
    pub fn invariant_holds(&self, monitor: Id, facts: &[Id]) -> bool {
        let mut question = Question { monitor, facts: [0; MAX_ACTORS] };
        question.facts[..facts.len()].copy_from_slice(facts);
        self.invariants.get_or(question, || {
            self.ask(
                || "the invariant".to_owned(),
                || self.judge_invariant(&question),
                |holds| !holds,
            )
        })
    }

    /// The search asks such a question for one order of the actors only.
    pub fn is_anonymous(&self, Question { monitor, facts }: &Question) -> bool {
        let mut facts = facts[..self.rules.actors].iter();
        self.anonymous(Share::Monitor, *monitor).is_some()
            && facts.all(|&id| self.anonymous(Share::Facts, id).is_some())
    }

    pub fn judge_invariant(&self, Question { monitor, facts }: &Question) -> bool {
        let facts: SmallVec<[&S::Facts; MAX_ACTORS]> =
            facts[..self.rules.actors].iter().map(|&id| &self.facts.get(id).1).collect();
        self.system.invariant(self.monitors.get(*monitor), &facts).is_ok()
    }
}

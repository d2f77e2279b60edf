//! Questions on one value, remembered for the head of its orbit alone.
//!
//! The answer for any other name is the head's answer, renamed. The audit of symmetry makes sure of that.

use std::hash::Hash;

use raftcheck_system::{System, Value};

use super::group::inverse;
use super::{Id, Memo, Permutation, Pool, Store};

/// The orbit of the subject, and the detail as its head would be given it.
pub type AtHead = (Id, Id);

/// In the order in which they were first asked for. Most are the same as others, and are kept once.
pub struct Answers<Answer> {
    places: Memo<AtHead, Id>,
    distinct: Memo<Answer, ()>,
}

impl<Answer> Default for Answers<Answer> {
    fn default() -> Self {
        Self { places: Memo::default(), distinct: Memo::default() }
    }
}

impl<Answer: Hash + Eq> Answers<Answer> {
    pub fn get(&self, question: &AtHead) -> Option<&Answer> {
        self.places.place(question).map(|place| self.entry(place).1)
    }

    pub fn entry(&self, place: Id) -> (AtHead, &Answer) {
        let &(question, answer) = self.places.entry(place);
        (question, &self.distinct.entry(answer).0)
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = (AtHead, &Answer)> {
        (0..self.len()).map(|place| self.entry(place))
    }

    pub fn len(&self) -> Id {
        self.places.len()
    }
}

/// A kind of question. Each has a subject, and may have a detail, such as the input of a step.
pub trait Topic<S: System> {
    type Subject: Value;
    type Answer: Clone + Hash + Eq + Send + Sync;

    fn parts<'s>(store: &'s Store<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Self::Answer>);

    /// Calls the system. Each part of the answer that equals that of the `guess` is spared a look-up.
    fn ask(
        store: &Store<'_, S>,
        subject: &Self::Subject,
        detail: Id,
        guess: Option<&Self::Answer>,
    ) -> Self::Answer;

    /// Each of these `questions` on a head is about to be asked of the member that `by` leads to.
    fn prefetch(
        _: &Store<'_, S>,
        _member: &Self::Subject,
        _questions: &[(AtHead, &Self::Answer)],
        _by: &Permutation,
    ) {
    }

    fn renamed_detail(_: &Store<'_, S>, detail: Id, _: &Permutation) -> Id {
        detail
    }

    fn renamed(store: &Store<'_, S>, answer: &Self::Answer, by: &Permutation) -> Self::Answer;

    /// What is being asked, in words.
    fn describe(store: &Store<'_, S>, subject: &Self::Subject, detail: Id) -> String;
}

impl<S: System> Store<'_, S> {
    pub fn answer<T: Topic<S>>(&self, subject: Id, detail: Id) -> T::Answer {
        let (subjects, _) = T::parts(self);
        let answer = self.head_answer::<T>(self.at_head::<T>(subject, detail));
        T::renamed(self, answer, &subjects.permutation(subjects.name(subject)))
    }

    pub fn at_head<T: Topic<S>>(&self, subject: Id, detail: Id) -> AtHead {
        let (subjects, _) = T::parts(self);
        let name = subjects.name(subject);
        let back = self.rules.group.permutation(&inverse(&subjects.member(name).places));
        (name.orbit, T::renamed_detail(self, detail, &back))
    }

    pub fn head_answer<T: Topic<S>>(&self, (orbit, detail): AtHead) -> &T::Answer {
        let (subjects, answers) = T::parts(self);
        let ask =
            || answers.distinct.place_or(T::ask(self, subjects.head(orbit), detail, None), || ());
        &answers.distinct.entry(*answers.places.get_or((orbit, detail), ask)).0
    }
}

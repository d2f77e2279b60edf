//! Memoised queries about one value.
//!
//! An answer is remembered only for the canonical representative of the value's orbit. The answer
//! for any other member is that answer, renamed. The audit of symmetry makes sure that this is
//! right.

use std::hash::Hash;

use raftcheck_system::{System, Value};

use super::Memo;
use crate::intern::{AppendMap, Id, Permutation, Pool, inverse};

/// A memo key: the subject's orbit, and the argument renamed for that orbit's representative.
pub type QueryKey = (Id, Id);

/// The answers to one kind of query, in the order in which they were first asked for. Most answers
/// equal others, so each distinct one is stored once.
pub struct Answers<Answer> {
    places: AppendMap<QueryKey, Id>,
    distinct: AppendMap<Answer, ()>,
}

impl<Answer> Default for Answers<Answer> {
    fn default() -> Self {
        Self {
            places: AppendMap::default(),
            distinct: AppendMap::default(),
        }
    }
}

impl<Answer: Hash + Eq> Answers<Answer> {
    pub fn get(&self, query: &QueryKey) -> Option<&Answer> {
        self.places.place(query).map(|place| self.entry(place).1)
    }

    pub fn entry(&self, place: Id) -> (QueryKey, &Answer) {
        let &(query, answer) = self.places.entry(place);
        (query, &self.distinct.entry(answer).0)
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = (QueryKey, &Answer)> {
        (0..self.len()).map(|place| self.entry(place))
    }

    pub fn len(&self) -> Id {
        self.places.len()
    }
}

/// A kind of query. Each query has a subject, such as a local state, and may have an argument, such
/// as the input of a step.
pub trait Query<S: System> {
    type Subject: Value;
    type Answer: Clone + Hash + Eq + Send + Sync;

    /// The pool of the subjects, and where the answers are kept.
    fn parts<'s>(memo: &'s Memo<'_, S>) -> (&'s Pool<Self::Subject>, &'s Answers<Self::Answer>);

    /// Calls the system, and remembers nothing.
    fn ask(memo: &Memo<'_, S>, subject: &Self::Subject, argument: Id) -> Self::Answer;

    /// Announces that these `queries` about a representative are about to be asked of the member
    /// that `by` turns it into.
    fn prefetch(
        _: &Memo<'_, S>,
        _member: &Self::Subject,
        _questions: &[(QueryKey, &Self::Answer)],
        _by: &Permutation,
    ) {
    }

    fn renamed_argument(_: &Memo<'_, S>, argument: Id, _: &Permutation) -> Id {
        argument
    }

    fn renamed(memo: &Memo<'_, S>, answer: &Self::Answer, by: &Permutation) -> Self::Answer;

    /// The query in words, for the report of a failed audit.
    fn describe(memo: &Memo<'_, S>, subject: &Self::Subject, argument: Id) -> String;
}

impl<S: System> Memo<'_, S> {
    pub fn answer<T: Query<S>>(&self, subject: Id, argument: Id) -> T::Answer {
        let (subjects, _) = T::parts(self);
        let answer = self.representative_answer::<T>(self.query_key::<T>(subject, argument));
        T::renamed(
            self,
            answer,
            &subjects.permutation(subjects.member_id(subject)),
        )
    }

    pub fn query_key<T: Query<S>>(&self, subject: Id, argument: Id) -> QueryKey {
        let (subjects, _) = T::parts(self);
        let name = subjects.member_id(subject);
        let back = self
            .setup
            .group
            .permutation(&inverse(&subjects.member(name).places));
        (name.orbit, T::renamed_argument(self, argument, &back))
    }

    pub fn representative_answer<T: Query<S>>(&self, (orbit, argument): QueryKey) -> &T::Answer {
        let (subjects, answers) = T::parts(self);
        let ask = || {
            answers.distinct.place_or(
                T::ask(self, subjects.representative(orbit), argument),
                || (),
            )
        };
        &answers
            .distinct
            .entry(*answers.places.get_or((orbit, argument), ask))
            .0
    }
}

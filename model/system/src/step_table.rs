//! Interning states and inputs, and remembering the outcome of each pair.

use std::collections::HashMap;
use std::hash::Hash;

use foldhash::fast::RandomState;
use indexmap::IndexSet;

/// A memo of the steps of one thread's actors. Each state and input has an id: its place in the order
/// in which they were interned.
pub struct StepTable<State, Input, Outcome> {
    pub states: Interner<State>,
    pub inputs: Interner<Input>,
    /// By the ids of a state and an input.
    pub outcomes: HashMap<(u32, u32), Outcome, RandomState>,
}

impl<State, Input, Outcome> Default for StepTable<State, Input, Outcome> {
    fn default() -> Self {
        Self {
            states: Interner::default(),
            inputs: Interner::default(),
            outcomes: HashMap::default(),
        }
    }
}

/// Distinct values, each under a small id.
pub struct Interner<T>(IndexSet<T, RandomState>);

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self(IndexSet::default())
    }
}

impl<T: Eq + Hash> Interner<T> {
    /// The id of `value`, and whether it is new. Of equal values, the first is kept.
    pub fn intern(&mut self, value: T) -> (u32, bool) {
        let (place, is_new) = self.0.insert_full(value);
        (
            u32::try_from(place).expect("fewer than 2^32 distinct values"),
            is_new,
        )
    }

    pub fn id<Q: ?Sized + Hash + indexmap::Equivalent<T>>(&self, value: &Q) -> Option<u32> {
        self.0.get_index_of(value).map(|place| place as u32)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T> std::ops::Index<u32> for Interner<T> {
    type Output = T;

    fn index(&self, id: u32) -> &T {
        &self.0[id as usize]
    }
}

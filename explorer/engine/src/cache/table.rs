//! The two shapes of table that a cache is made of. In both, a miss is kept out of the inner loop.

use std::hash::{Hash, Hasher};

use hashbrown::HashMap;

use crate::intern::Id;

/// Answers for every id up to the highest that was asked for. With hash maps in their place, a
/// search takes a tenth to a quarter longer.
pub struct Dense<T>(Vec<T>);

impl<T> Default for Dense<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Dense<T> {
    /// On a miss, `answer` is called for each id up to this one that has no answer yet.
    #[inline(always)]
    pub fn get_or(&mut self, id: Id, answer: impl Fn(Id) -> T) -> &mut T {
        if id as usize >= self.0.len() {
            self.fill(id, answer);
        }
        &mut self.0[id as usize]
    }

    #[cold]
    #[inline(never)]
    fn fill(&mut self, id: Id, answer: impl Fn(Id) -> T) {
        self.0.extend((self.0.len() as Id..=id).map(answer));
    }
}

impl<T: Copy> Dense<Option<T>> {
    /// As [`Self::get_or`], for an `answer` that must not be asked of any other id. The audits read all that
    /// was asked, so it must not depend on the order of ids.
    #[inline(always)]
    pub fn get_or_ask(&mut self, id: Id, answer: impl FnOnce() -> T) -> T {
        *self.get_or(id, |_| None).get_or_insert_with(answer)
    }
}

/// Answers by any key.
pub struct Table<K, V>(HashMap<K, V>);

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Hash + Eq, V: Copy> Table<K, V> {
    #[inline(always)]
    pub fn get(&self, key: &K) -> Option<V> {
        self.0.get(key).copied()
    }

    #[inline(always)]
    pub fn get_or(&mut self, key: K, answer: impl FnOnce() -> V) -> V {
        match self.get(&key) {
            Some(known) => known,
            None => self.fill(key, answer),
        }
    }

    #[cold]
    #[inline(never)]
    fn fill(&mut self, key: K, answer: impl FnOnce() -> V) -> V {
        self.insert(key, answer())
    }

    /// Gives `value` back.
    pub fn insert(&mut self, key: K, value: V) -> V {
        self.0.insert(key, value);
        value
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

/// Part of a key. A plain array is hashed as bytes, which slows a search of five servers by about a tenth.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ids<const N: usize>(pub [Id; N]);

impl<const N: usize> Hash for Ids<N> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.iter().for_each(|&id| hasher.write_u32(id));
    }
}

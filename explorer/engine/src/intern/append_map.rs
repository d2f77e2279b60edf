//! A concurrent map that only grows, and numbers its entries in the order in which they came. That
//! lets an audit go on from the entry at which it stopped.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use hashbrown::HashTable;

use crate::sync::{AppendOnlyVec, Mutex};

/// The place of a value in the pool or map that interns it.
pub type Id = u32;

const SHARDS: usize = 256;

pub struct AppendMap<K, V> {
    /// The hash index, which holds places in `entries`.
    shards: Box<[Mutex<HashTable<Id>>]>,
    entries: AppendOnlyVec<(K, V)>,
    /// Serialises pushes to `entries`. Without it, threads would spin behind one that was put to
    /// sleep as it pushed.
    adding: Mutex<()>,
}

impl<K, V> Default for AppendMap<K, V> {
    fn default() -> Self {
        let shards = (0..SHARDS).map(|_| Mutex::default()).collect();
        Self {
            shards,
            entries: AppendOnlyVec::new(),
            adding: Mutex::new(()),
        }
    }
}

fn hash(key: &impl Hash) -> u64 {
    FixedState::default().hash_one(key)
}

impl<K: Hash + Eq, V> AppendMap<K, V> {
    pub fn get_or(&self, key: K, answer: impl FnOnce() -> V) -> &V {
        &self.entry(self.place_or(key, answer)).1
    }

    pub fn place(&self, key: &K) -> Option<Id> {
        self.find(&self.shard(key).lock(), key)
    }

    /// The place of `key`, which is added if it is new. `answer` runs under no lock, so two threads may
    /// both compute it, and the first to finish is kept.
    pub fn place_or(&self, key: K, answer: impl FnOnce() -> V) -> Id {
        self.place(&key).unwrap_or_else(|| {
            let value = answer();
            let mut shard = self.shard(&key).lock();
            self.find(&shard, &key).unwrap_or_else(|| {
                let hash_at = |place: &Id| hash(&self.entry(*place).0);
                let place = self.add(key, value);
                *shard.insert_unique(hash_at(&place), place, hash_at).get()
            })
        })
    }

    fn add(&self, key: K, value: V) -> Id {
        let _adding = self.adding.lock();
        self.entries.push((key, value)) as Id
    }

    /// The shard is chosen by the middle of the hash, since a `HashTable` reads both ends.
    fn shard(&self, key: &K) -> &Mutex<HashTable<Id>> {
        &self.shards[(hash(key) >> 32) as usize % SHARDS]
    }

    fn find(&self, shard: &HashTable<Id>, key: &K) -> Option<Id> {
        shard
            .find(hash(key), |&place| self.entry(place).0 == *key)
            .copied()
    }

    pub fn entry(&self, place: Id) -> &(K, V) {
        &self.entries[place as usize]
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = &(K, V)> {
        self.entries.iter()
    }

    pub fn len(&self) -> Id {
        Id::try_from(self.entries.len()).expect("fewer than 2^32 distinct keys")
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::sync::{interleave, on_threads};

    #[test]
    fn under_any_schedule_all_threads_get_one_answer_to_each_question() {
        interleave(1_000, || {
            let memo = AppendMap::default();
            let answers = on_threads(3, |thread| {
                [7, 8].map(|key| *memo.get_or(key, || (key, thread)))
            });
            assert!(answers.iter().all_equal(), "{answers:?}");
            assert_eq!(answers[0].map(|(key, _)| key), [7, 8]);
            assert_eq!(memo.len(), 2);
        });
    }
}

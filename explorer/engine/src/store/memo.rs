//! Remembering answers by question, in the order in which they were first asked. That lets an audit go
//! on from where it stopped.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use hashbrown::HashMap;
use parking_lot::Mutex;

use super::Id;

pub struct Memo<K, V> {
    shards: Box<[Mutex<HashMap<K, Id>>]>,
    shard_of: fn(&K) -> usize,
    entries: boxcar::Vec<(K, V)>,
}

impl<K: Hash, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self::new(256, |key| FixedState::default().hash_one(key) as usize)
    }
}

impl<V> Memo<(Id, Id), V> {
    /// For questions that come in runs with the same first id. Such a run stays in one core's cache.
    pub fn by_first() -> Self {
        Self::new(1 << 13, |&(first, _)| first as usize)
    }
}

impl<K, V> Memo<K, V> {
    fn new(shards: usize, shard_of: fn(&K) -> usize) -> Self {
        let shards = (0..shards).map(|_| Mutex::default()).collect();
        Self { shards, shard_of, entries: boxcar::Vec::new() }
    }

    /// There is a power of two of them.
    fn shard(&self, key: &K) -> &Mutex<HashMap<K, Id>> {
        &self.shards[(self.shard_of)(key) & (self.shards.len() - 1)]
    }
}

impl<K: Hash + Eq + Clone, V> Memo<K, V> {
    pub fn get_or(&self, key: K, answer: impl FnOnce() -> V) -> &V {
        &self.entry(self.place_or(key, answer)).1
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.place(key).map(|place| &self.entry(place).1)
    }

    pub fn place(&self, key: &K) -> Option<Id> {
        self.shard(key).lock().get(key).copied()
    }

    pub fn place_or(&self, key: K, answer: impl FnOnce() -> V) -> Id {
        if let Some(place) = self.place(&key) {
            return place;
        }
        let value = answer();
        let mut shard = self.shard(&key).lock();
        *shard.entry(key.clone()).or_insert_with(|| self.entries.push((key, value)) as Id)
    }

    pub fn entry(&self, place: Id) -> &(K, V) {
        // Another thread may have taken this place and not yet filled it.
        loop {
            match self.entries.get(place as usize) {
                Some(entry) => return entry,
                None => std::thread::yield_now(),
            }
        }
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = &(K, V)> {
        (0..self.len()).map(|place| self.entry(place))
    }

    pub fn len(&self) -> Id {
        Id::try_from(self.entries.count()).expect("fewer than 2^32 distinct questions")
    }
}

//! The two shapes of memo that the inner loop reads. Most hits touch one cache line.

use std::hash::{Hash, Hasher};

use super::prefetch::prefetch;
use crate::store::Id;

/// Past this many answers of one kind, a thread forgets them, so that its memory does not grow with the
/// search. It is a little under where a table would double, and so is each multiple by a power of two.
pub const MAX_REMEMBERED: usize = 100_000;

/// Answers for every id up to the highest that was asked for.
pub struct Dense<T>(Vec<T>);

impl<T> Dense<T> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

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

/// Answers by a 64-bit key. A general hash map keeps its control bytes apart from its values, which
/// is a second cache miss on every look-up.
pub struct Table<T> {
    slots: Vec<Slot<T>>,
    shift: u32,
    len: usize,
}

/// A key plus one, so that 0 means free, and its answer. With an id, that takes 12 bytes.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
struct Slot<T>(u64, T);

impl<T: Copy + Default> Default for Table<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Copy + Default> Table<T> {
    pub fn new() -> Self {
        Self::with_bits(6)
    }

    fn with_bits(bits: u32) -> Self {
        Self { slots: vec![Slot::default(); 1 << bits], shift: u64::BITS - bits, len: 0 }
    }

    #[inline(always)]
    pub fn get(&self, key: u64) -> Option<T> {
        let Slot(stored, value) = self.slots[self.place(key + 1)];
        (stored != 0).then_some(value)
    }

    #[inline(always)]
    pub fn get_or(&mut self, key: u64, answer: impl FnOnce() -> T) -> T {
        self.get(key).unwrap_or_else(|| self.fill(key, answer))
    }

    #[cold]
    #[inline(never)]
    fn fill(&mut self, key: u64, answer: impl FnOnce() -> T) -> T {
        self.insert(key, answer())
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn clear(&mut self) {
        self.slots.fill(Slot::default());
        self.len = 0;
    }

    /// Adds a key that is not there yet.
    pub fn insert(&mut self, key: u64, value: T) -> T {
        // A table this large is mostly out of the processor's cache, however full it is.
        let eighths = if self.slots.len() < 2 * MAX_REMEMBERED { 4 } else { 7 };
        if self.len * 8 >= self.slots.len() * eighths {
            let old = std::mem::replace(self, Self::with_bits(u64::BITS - self.shift + 1));
            for Slot(stored, value) in old.slots.into_iter().filter(|slot| slot.0 != 0) {
                self.insert(stored - 1, value);
            }
        }
        let place = self.place(key + 1);
        self.slots[place] = Slot(key + 1, value);
        self.len += 1;
        value
    }

    #[inline(always)]
    pub fn prefetch(&self, key: u64) {
        prefetch(&self.slots[self.home(key + 1)]);
    }

    #[inline(always)]
    fn home(&self, stored: u64) -> usize {
        let mixed = stored.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((mixed ^ mixed >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> self.shift) as usize
    }

    /// Where `stored` is, or would go.
    #[inline(always)]
    fn place(&self, stored: u64) -> usize {
        let mut place = self.home(stored);
        while self.slots[place].0 != stored && self.slots[place].0 != 0 {
            place = (place + 1) & (self.slots.len() - 1);
        }
        place
    }
}

/// Part of a key. A plain array is hashed as bytes, which takes a call and several times as long.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ids<const N: usize>(pub [Id; N]);

impl<const N: usize> Hash for Ids<N> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.iter().for_each(|&id| hasher.write_u32(id));
    }
}

#[inline(always)]
pub fn pair(a: u32, b: u32) -> u64 {
    u64::from(a) << 32 | u64::from(b)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn a_table_keeps_the_first_answer_to_each_key() {
        let (mut table, mut twin) = (Table::new(), BTreeMap::new());
        for turn in 0..50_000u32 {
            let key = pair(turn % 101, turn.wrapping_mul(turn) % 211);
            assert_eq!(table.get_or(key, || turn), *twin.entry(key).or_insert(turn));
        }
        assert_eq!(table.get(pair(101, 0)), None);
    }
}

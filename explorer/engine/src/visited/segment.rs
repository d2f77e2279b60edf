//! One mapping of the visited set: some of its tables, side by side.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use super::mapping::Mapping;
use crate::state::Fingerprint;
use crate::sync::AtomicU64;

/// The number of bits of a fingerprint that pick its table.
pub const TABLE_BITS: u32 = 10;
/// The number of bits in which two fingerprints must agree to be taken for one.
pub const FINGERPRINT_BITS: u32 = u64::BITS + TABLE_BITS;
pub const SEGMENTS: usize = 32;
pub const TABLES_PER_SEGMENT: usize = (1 << TABLE_BITS) / SEGMENTS;
/// What an empty slot holds. No key has this value.
pub const FREE: u64 = 0;

/// The part of a fingerprint that is compared: its table, and the key that is stored there.
#[derive(Clone, Copy, Default)]
pub struct Address {
    pub table: usize,
    pub key: u64,
}

impl From<Fingerprint> for Address {
    #[inline(always)]
    fn from(sum: Fingerprint) -> Self {
        // The low bits of a weighted sum are its weakest, so middle bits of the other lane cover them.
        let key = sum.low ^ u64::from((sum.high >> 20) as u32);
        Self {
            table: (sum.high >> (u64::BITS - TABLE_BITS)) as usize,
            key: key.max(FREE + 1),
        }
    }
}

impl Address {
    #[inline(always)]
    pub fn segment(self) -> usize {
        self.table / TABLES_PER_SEGMENT
    }

    #[inline(always)]
    pub fn table_in_segment(self) -> usize {
        self.table % TABLES_PER_SEGMENT
    }
}

/// The slot at which probing for `key` begins. It rises with the key, so growing a table reads and
/// writes it in order.
#[inline(always)]
pub fn home(key: u64, slots: usize) -> usize {
    ((u128::from(key) * slots as u128) >> 64) as usize
}

pub struct Segment {
    memory: Mapping,
    /// The number of slots in each table.
    pub slots: usize,
}

impl Segment {
    pub fn new(slots: usize) -> io::Result<Self> {
        Ok(Self {
            memory: Mapping::new(TABLES_PER_SEGMENT * slots)?,
            slots,
        })
    }

    #[inline(always)]
    pub fn table(&self, table: usize) -> &[AtomicU64] {
        &self.memory.shared()[table * self.slots..][..self.slots]
    }

    /// Each key in a table, after its place in the segment.
    pub fn keys(&self, table: usize) -> impl Iterator<Item = (usize, u64)> {
        let keys = self.table(table).iter().map(|slot| slot.load(Relaxed));
        (table * self.slots..)
            .zip(keys)
            .filter(|&(_, key)| key != FREE)
    }

    /// The place of `key` in the segment.
    #[inline(always)]
    pub fn find(&self, table: usize, key: u64) -> Option<usize> {
        let slots = self.table(table);
        let mut place = home(key, self.slots);
        for _ in 0..self.slots {
            match slots[place].load(Relaxed) {
                FREE => return None,
                found if found == key => return Some(table * self.slots + place),
                _ => {
                    place = if place + 1 == self.slots {
                        0
                    } else {
                        place + 1
                    }
                }
            }
        }
        None
    }

    /// Adds `keys` that the table lacks, and has room for.
    pub fn extend<'k>(&mut self, table: usize, keys: impl IntoIterator<Item = &'k u64>) {
        let slots = &mut self.memory.exclusive()[table * self.slots..][..self.slots];
        for &key in keys {
            let mut place = home(key, slots.len());
            while slots[place] != FREE {
                place = if place + 1 == slots.len() {
                    0
                } else {
                    place + 1
                };
            }
            slots[place] = key;
        }
    }

    pub fn grow(&mut self, slots: usize) -> io::Result<()> {
        let mut grown = Self::new(slots)?;
        for (table, old) in self.memory.exclusive().chunks(self.slots).enumerate() {
            grown.extend(table, old.iter().filter(|&&key| key != FREE));
        }
        *self = grown;
        Ok(())
    }
}

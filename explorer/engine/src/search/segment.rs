//! One mapping of the visited set: some of its tables, side by side.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use super::mapping::Mapping;
use super::settled::Settled;
use crate::sync::AtomicU64;

pub const TABLE_BITS: u32 = 10;
pub const SEGMENTS: usize = 32;
pub const TABLES_PER_SEGMENT: usize = (1 << TABLE_BITS) / SEGMENTS;
pub const FREE: u64 = 0;

/// Keys rise with their places, so growing and spilling read and write in order.
#[inline(always)]
pub fn home(key: u64, slots: usize) -> usize {
    ((u128::from(key) * slots as u128) >> 64) as usize
}

pub struct Segment {
    memory: Mapping,
    /// In each table.
    pub slots: usize,
    /// For each table, the keys that have left its slots.
    pub settled: [Option<Settled>; TABLES_PER_SEGMENT],
}

impl Segment {
    pub fn new(slots: usize) -> io::Result<Self> {
        let memory = Mapping::new(TABLES_PER_SEGMENT * slots)?;
        Ok(Self { memory, slots, settled: Default::default() })
    }

    #[inline(always)]
    pub fn table(&self, table: usize) -> &[AtomicU64] {
        &self.memory.shared()[table * self.slots..][..self.slots]
    }

    /// Each key in the slots of a table, with its place in the segment.
    pub fn keys(&self, table: usize) -> impl Iterator<Item = (usize, u64)> {
        (table * self.slots..)
            .zip(self.table(table).iter().map(|slot| slot.load(Relaxed)))
            .filter(|&(_, key)| key != FREE)
    }

    /// The place of `key` in the segment, or else of the free slot where it would go.
    #[inline(always)]
    pub fn find(&self, table: usize, key: u64) -> Result<usize, Option<usize>> {
        let (slots, mut place) = (self.table(table), home(key, self.slots));
        for _ in 0..self.slots {
            match slots[place].load(Relaxed) {
                FREE => return Err(Some(table * self.slots + place)),
                found if found == key => return Ok(table * self.slots + place),
                _ => place = if place + 1 == self.slots { 0 } else { place + 1 },
            }
        }
        Err(None)
    }

    /// There must be room for it.
    #[inline(always)]
    pub fn add(&mut self, table: usize, key: u64) {
        if let Err(free) = self.find(table, key) {
            self.memory.exclusive()[free.expect("the table has room")] = key;
        }
    }

    /// Moves every key out of the slots, and leaves this many.
    pub fn settle(&mut self, slots: usize) -> io::Result<()> {
        let mut old = std::mem::replace(self, Self::new(slots)?);
        let tables = old.memory.exclusive().chunks(old.slots);
        self.settled = old.settled;
        for (settled, table) in self.settled.iter_mut().zip(tables) {
            let keys = table.iter().copied().filter(|&key| key != FREE);
            *settled = Some(Settled::new(settled.as_ref(), keys)?);
        }
        Ok(())
    }

    pub fn grow(&mut self, slots: usize) -> io::Result<()> {
        let mut grown = Self::new(slots)?;
        let old = self.memory.exclusive().chunks(self.slots);
        let new = grown.memory.exclusive().chunks_mut(slots);
        for (old, new) in old.zip(new) {
            for &key in old.iter().filter(|&&key| key != FREE) {
                let mut place = home(key, slots);
                while new[place] != FREE {
                    place = if place + 1 == slots { 0 } else { place + 1 };
                }
                new[place] = key;
            }
        }
        (self.memory, self.slots) = (grown.memory, slots);
        Ok(())
    }
}

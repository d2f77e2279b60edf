//! One mapping of the visited set: some of its tables, side by side.
#![allow(unsafe_code)]

use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use memmap2::MmapMut;

use super::settled::Settled;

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
    memory: MmapMut,
    /// In each table.
    pub slots: usize,
    /// For each table, the keys that have left its slots.
    pub settled: [Option<Settled>; TABLES_PER_SEGMENT],
}

impl Segment {
    pub fn new(slots: usize) -> io::Result<Self> {
        let memory = MmapMut::map_anon(TABLES_PER_SEGMENT * slots * size_of::<u64>())?;
        // Only advice: without it the search is just slower. A page that is read before it is written
        // faults twice, and the second time interrupts every other thread.
        #[cfg(target_os = "linux")]
        for advice in [memmap2::Advice::HugePage, memmap2::Advice::PopulateWrite] {
            let _ = memory.advise(advice);
        }
        Ok(Self { memory, slots, settled: Default::default() })
    }

    #[inline(always)]
    pub fn table(&self, table: usize) -> &[AtomicU64] {
        // SAFETY: the mapping is writable, page-aligned, zeroed, of this length and owned by `self`,
        // and while it is shared it is reached only through these atomics.
        let keys: &[AtomicU64] = unsafe {
            std::slice::from_raw_parts(self.memory.as_ptr().cast(), TABLES_PER_SEGMENT * self.slots)
        };
        &keys[table * self.slots..][..self.slots]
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
            bytemuck::cast_slice_mut(&mut self.memory)[free.expect("the table has room")] = key;
        }
    }

    /// Moves every key out of the slots, and leaves this many.
    pub fn settle(&mut self, slots: usize) -> io::Result<()> {
        let old = std::mem::replace(self, Self::new(slots)?);
        let tables = bytemuck::cast_slice::<u8, u64>(&old.memory).chunks(old.slots);
        self.settled = old.settled;
        for (settled, table) in self.settled.iter_mut().zip(tables) {
            let keys = table.iter().copied().filter(|&key| key != FREE);
            *settled = Some(Settled::new(settled.as_ref(), keys)?);
        }
        Ok(())
    }

    pub fn grow(&mut self, slots: usize) -> io::Result<()> {
        let mut grown = Self::new(slots)?;
        let old = bytemuck::cast_slice::<u8, u64>(&self.memory).chunks(self.slots);
        let new = bytemuck::cast_slice_mut::<u8, u64>(&mut grown.memory).chunks_mut(slots);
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

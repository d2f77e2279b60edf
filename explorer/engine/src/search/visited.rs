//! The set of fingerprints seen so far, shared by all threads.
//!
//! It is 1024 open-addressing tables of 64-bit keys. Ten more bits of a fingerprint pick the table,
//! so they are compared without being stored. The tables lie in a few large mappings, which the
//! system can back with huge pages, and which grow one at a time so that memory never doubles.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use memmap2::MmapMut;
use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use super::state::Fingerprint;
use crate::{Control, Stop};

const TABLE_BITS: u32 = 10;
pub const FINGERPRINT_BITS: u32 = 64 + TABLE_BITS;

const SEGMENTS: usize = 16;
const TABLES_PER_SEGMENT: usize = (1 << TABLE_BITS) / SEGMENTS;
const FIRST_SLOTS: usize = 32;
const FREE: u64 = 0;

/// Below this many slots a table, memory is of no concern, so tables stay sparse and grow fast.
const SMALL: usize = 2048;

pub struct Visited {
    tables: RwLock<Tables>,
    len: AtomicU64,
}

pub struct Tables {
    segments: [Segment; SEGMENTS],
}

pub enum Insertion {
    New,
    Known,
    /// The key's table has no free slot: grow the set and try again.
    Full,
}

impl Visited {
    pub fn new() -> Self {
        let segments =
            std::array::from_fn(|_| Segment::new(FIRST_SLOTS).expect("a few pages of memory"));
        Self { tables: RwLock::new(Tables { segments }), len: AtomicU64::new(0) }
    }

    pub fn len(&self) -> u64 {
        self.len.load(Relaxed)
    }

    /// Holds off growth while a batch is inserted.
    pub fn open(&self) -> RwLockReadGuard<'_, Tables> {
        self.tables.read()
    }

    /// Ends a batch that `added` keys, and grows the set if it is crowded or a table was `full`.
    pub fn close(
        &self,
        tables: RwLockReadGuard<'_, Tables>,
        added: u64,
        full: bool,
        control: &Control,
    ) {
        let len = self.len.fetch_add(added, Relaxed) + added;
        let slots = tables.slots();
        drop(tables);
        let (eighths_full, larger) =
            if slots < SMALL { (4, slots * 4) } else { (7, slots + slots / 2) };
        if full || len * 8 > (eighths_full * slots as u64) << TABLE_BITS {
            let mut tables = self.tables.write();
            if tables.slots() == slots {
                tables.grow(larger, control);
            }
        }
    }
}

impl Tables {
    /// Starts to fetch the memory that [`Self::insert`] will need.
    #[inline(always)]
    pub fn prefetch(&self, sum: Fingerprint) {
        let (table, key) = self.locate(sum);
        prefetch(&table[home(key, table.len())]);
    }

    #[inline(always)]
    pub fn insert(&self, sum: Fingerprint) -> Insertion {
        let (table, key) = self.locate(sum);
        let mut place = home(key, table.len());
        for _ in 0..table.len() {
            let mut found = table[place].load(Relaxed);
            if found == FREE {
                match table[place].compare_exchange(FREE, key, Relaxed, Relaxed) {
                    Ok(_) => return Insertion::New,
                    Err(other) => found = other,
                }
            }
            if found == key {
                return Insertion::Known;
            }
            place = if place + 1 == table.len() { 0 } else { place + 1 };
        }
        Insertion::Full
    }

    #[inline(always)]
    fn locate(&self, sum: Fingerprint) -> (&[AtomicU64], u64) {
        let table = (sum.high >> (64 - TABLE_BITS)) as usize;
        // The low bits of a weighted sum are its weakest, so middle bits of the other lane cover them.
        let key = sum.low ^ u64::from((sum.high >> 20) as u32);
        let segment = &self.segments[table / TABLES_PER_SEGMENT];
        (&segment.keys()[table % TABLES_PER_SEGMENT * segment.slots..][..segment.slots], key.max(1))
    }

    fn slots(&self) -> usize {
        self.segments[0].slots
    }

    /// The search's own threads wait for the lock meanwhile, so this brings as many of its own.
    fn grow(&mut self, slots: usize, control: &Control) {
        let helpers = if slots < SMALL { 0 } else { rayon::current_num_threads().min(4) - 1 };
        let segments = Mutex::new(self.segments.iter_mut());
        let next = || segments.lock().next().filter(|_| control.stopped().is_none());
        let work = || {
            while let Some(segment) = next() {
                match segment.grown(slots) {
                    Ok(grown) => *segment = grown,
                    Err(_) => control.stop(Stop::Memory),
                }
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..helpers {
                scope.spawn(work);
            }
            work();
        });
    }
}

/// Keys rise with their places, so growing reads and writes in order.
#[inline(always)]
fn home(key: u64, slots: usize) -> usize {
    ((u128::from(key) * slots as u128) >> 64) as usize
}

struct Segment {
    memory: MmapMut,
    /// In each table.
    slots: usize,
}

impl Segment {
    fn new(slots: usize) -> std::io::Result<Self> {
        let memory = MmapMut::map_anon(TABLES_PER_SEGMENT * slots * size_of::<u64>())?;
        // Only advice: where huge pages are off, the search is just slower.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Ok(Self { memory, slots })
    }

    #[inline(always)]
    fn keys(&self) -> &[AtomicU64] {
        // SAFETY: the mapping is writable, page-aligned, zeroed, of this length and owned by `self`,
        // and while it is shared it is reached only through these atomics.
        unsafe {
            std::slice::from_raw_parts(self.memory.as_ptr().cast(), TABLES_PER_SEGMENT * self.slots)
        }
    }

    fn grown(&mut self, slots: usize) -> std::io::Result<Self> {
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
        Ok(grown)
    }
}

#[inline(always)]
fn prefetch(slot: &AtomicU64) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(
            slot.as_ptr().cast_const().cast(),
        );
    }
    #[cfg(not(target_arch = "x86_64"))]
    std::hint::black_box(slot.load(Relaxed));
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::store::digest;

    fn insert(visited: &Visited, sum: Fingerprint) -> bool {
        loop {
            let tables = visited.open();
            let insertion = tables.insert(sum);
            let (new, full) =
                (matches!(insertion, Insertion::New), matches!(insertion, Insertion::Full));
            visited.close(tables, u64::from(new), full, &Control::default());
            if !full {
                return new;
            }
        }
    }

    #[test]
    fn it_agrees_with_an_ordered_set_as_it_grows() {
        let (visited, mut twin) = (Visited::new(), BTreeSet::new());
        for draw in 0..3_000_000u64 {
            let digest = digest(&(digest(&draw) % 4_000_000));
            let sum = Fingerprint { low: digest as u64, high: (digest >> 64) as u64 };
            assert_eq!(insert(&visited, sum), twin.insert(sum));
        }
        assert_eq!(visited.len(), twin.len() as u64);
        assert!(visited.open().slots() > SMALL);
    }

    #[test]
    fn one_crowded_table_loses_nothing() {
        let visited = Visited::new();
        let sums = || (1..=500).map(|low| Fingerprint { low, high: 0 });
        assert!(sums().all(|sum| insert(&visited, sum)));
        assert!(sums().all(|sum| !insert(&visited, sum)));
    }

    #[test]
    fn the_bits_that_pick_a_table_tell_states_apart() {
        let visited = Visited::new();
        assert!(
            (0..1 << TABLE_BITS)
                .all(|table| insert(&visited, Fingerprint { low: 7, high: table << 54 }))
        );
    }
}

//! The set of fingerprints seen so far, shared by all threads.
//!
//! It is 1024 open-addressing tables of 64-bit keys. Ten more bits of a fingerprint pick the table,
//! so they are compared without being stored. The tables lie in a few large mappings, which the
//! system can back with huge pages, and which grow one at a time so that memory never doubles.
//! Instead of growing, a large set can let its keys *settle* into a form that is smaller and slower.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::prefetch::prefetch;
use super::room::Capacity;
use super::segment::{FREE, SEGMENTS, Segment, TABLE_BITS, TABLES_PER_SEGMENT, home};
use super::settled::Settled;
use super::state::Fingerprint;
use crate::sync::{AtomicU64, Mutex, RwLock};
use crate::{Control, Stop};

pub const FINGERPRINT_BITS: u32 = 64 + TABLE_BITS;

const FIRST_SLOTS: usize = 32;
/// Of one slot in every table.
pub const ROW_BYTES: u64 = (size_of::<u64>() as u64) << TABLE_BITS;
const RECENT: usize = 16;

/// Below this many slots a table, 16 MiB in all, growth favours speed over memory.
const SMALL: usize = 2048;
/// From this many, 256 MiB in all, it favours memory.
const LARGE: usize = 16 * SMALL;
/// From this many, 128 MiB in all, keys settle if they may.
const SETTLING: usize = 8 * SMALL;
/// Then there is a slot for one key in this many. Fewer would settle too often, since all are copied.
const SETTLED_PER_SLOT: u64 = 16;

/// When tables of some size grow, and to how many slots.
struct Growth {
    percent_full: u64,
    larger: usize,
}

impl Growth {
    fn of(slots: usize) -> Self {
        match slots {
            ..SMALL => Self { percent_full: 50, larger: slots * 4 },
            SMALL..LARGE => Self { percent_full: 82, larger: slots + slots / 2 },
            _ => Self { percent_full: 86, larger: slots + slots / 8 },
        }
    }
}

pub struct Visited {
    tables: RwLock<Tables>,
    /// From how many slots a table.
    settles_from: usize,
    len: AtomicU64,
    /// It would grow, but there is no room.
    is_full: AtomicBool,
}

struct Tables {
    segments: [Segment; SEGMENTS],
    /// How many keys have.
    settled: u64,
}

/// The part of a fingerprint that is compared.
#[derive(Clone, Copy, Default)]
pub struct Key {
    pub table: usize,
    pub stored: u64,
}

impl From<Fingerprint> for Key {
    #[inline(always)]
    fn from(sum: Fingerprint) -> Self {
        // The low bits of a weighted sum are its weakest, so middle bits of the other lane cover them.
        let stored = sum.low ^ u64::from((sum.high >> 20) as u32);
        Self { table: (sum.high >> (64 - TABLE_BITS)) as usize, stored: stored.max(FREE + 1) }
    }
}

/// One thread's means to insert into one set.
pub struct Inserter {
    /// For each table, keys that the thread inserted lately. Neighbouring states share many
    /// successors, and this answers for those without a trip to main memory.
    recent: Box<[[u64; RECENT]]>,
    /// The other keys of a batch, with their places in it.
    pending: Vec<(usize, Key)>,
}

impl Inserter {
    pub fn new() -> Self {
        Self { recent: vec![[FREE; RECENT]; 1 << TABLE_BITS].into(), pending: Vec::new() }
    }

    /// Has no branch on whether a key is recent, since the processor could not predict it.
    fn sift(&mut self, sums: &[Fingerprint]) -> &[(usize, Key)] {
        self.pending.resize(self.pending.len().max(sums.len()), Default::default());
        let mut len = 0;
        for (place, key) in sums.iter().map(|&sum| Key::from(sum)).enumerate() {
            let slot = &mut self.recent[key.table][(key.stored >> 32) as usize % RECENT];
            self.pending[len] = (place, key);
            len += usize::from(std::mem::replace(slot, key.stored) != key.stored);
        }
        &self.pending[..len]
    }
}

impl Visited {
    pub fn new() -> Self {
        Self::with_slots(FIRST_SLOTS).expect("a few pages of memory")
    }

    /// With this many in each table.
    pub fn with_slots(slots: usize) -> io::Result<Self> {
        let segments: Vec<Segment> = (0..SEGMENTS)
            .map(|_| Segment::new(slots.max(FIRST_SLOTS)))
            .collect::<Result<_, _>>()?;
        let segments = segments.try_into().ok().expect("one of each");
        Ok(Self {
            tables: RwLock::new(Tables { segments, settled: 0 }),
            settles_from: usize::MAX,
            len: AtomicU64::new(0),
            is_full: AtomicBool::new(false),
        })
    }

    /// Only while no key is on disk.
    pub fn settling(self, may_settle: bool) -> Self {
        Self { settles_from: if may_settle { SETTLING } else { usize::MAX }, ..self }
    }

    /// An empty set like this one that is about to [`Self::load`] `keys` keys, if there is room.
    pub fn for_keys(&self, keys: u64, capacity: &Capacity, control: &Control) -> Option<Self> {
        let slots = ((keys * 10 / 7) >> TABLE_BITS) as usize;
        let (slots, settled) = match slots < self.settles_from {
            true => (slots + 8 * slots.isqrt() + FIRST_SLOTS, 0),
            false => (self.slots_beside(keys), keys),
        };
        let fits =
            slots as u64 * ROW_BYTES + settled * Settled::KEY_BYTES <= capacity.spare(control);
        let mut visited = fits.then(|| Self::with_slots(slots).ok())??;
        visited.tables.get_mut().settled = settled;
        Some(Self { settles_from: self.settles_from, len: AtomicU64::new(keys), ..visited })
    }

    /// Gives a segment all the keys of each of its tables.
    pub fn load(&mut self, segment: usize, tables: &[Vec<u64>]) -> io::Result<()> {
        let Tables { segments, settled } = self.tables.get_mut();
        for (table, keys) in tables.iter().map(|keys| keys.iter().copied()).enumerate() {
            match settled {
                0 => keys.for_each(|key| segments[segment].add(table, key)),
                _ => segments[segment].settled[table] = Some(Settled::new(None, keys)?),
            }
        }
        Ok(())
    }

    /// How many slots each table has once this many keys have settled.
    fn slots_beside(&self, settled: u64) -> usize {
        (((settled / SETTLED_PER_SLOT) >> TABLE_BITS) as usize).max(self.settles_from / 4)
    }

    pub fn is_full(&self) -> bool {
        self.is_full.load(Relaxed)
    }

    pub fn segments(&mut self) -> &mut [Segment] {
        &mut self.tables.get_mut().segments
    }

    pub fn len(&self) -> u64 {
        self.len.load(Relaxed)
    }

    /// Inserts `sums`, and calls `on_new` with the place of each that is new. If the search
    /// fails meanwhile, some may be left out.
    #[inline]
    pub fn insert_all(
        &self,
        inserter: &mut Inserter,
        sums: &[Fingerprint],
        (capacity, control): (&Capacity, &Control),
        mut on_new: impl FnMut(usize),
    ) {
        let mut pending = inserter.sift(sums);
        while !pending.is_empty() && control.failure().is_none() {
            let tables = self.tables.read();
            // In a loop of their own, many fetches are under way at once.
            pending.iter().for_each(|&(_, key)| tables.prefetch(key));
            let mut added = 0;
            while let [(place, key), rest @ ..] = pending
                && let Some(is_new) = tables.insert(*key)
            {
                if is_new {
                    added += 1;
                    on_new(*place);
                }
                pending = rest;
            }
            let (len, seen) = (self.len.fetch_add(added, Relaxed) + added, tables.shape());
            let is_crowded = tables.is_crowded(len) && !self.is_full();
            drop(tables);
            if !pending.is_empty() || is_crowded {
                let mut tables = self.tables.write();
                if tables.shape() == seen {
                    self.make_room(&mut tables, !pending.is_empty(), (capacity, control));
                }
            }
        }
    }

    /// Unless it `must`, it does so only if there is memory to spare, and is full otherwise.
    #[cold]
    fn make_room(
        &self,
        tables: &mut Tables,
        must: bool,
        (capacity, control): (&Capacity, &Control),
    ) {
        let (slots, spare) = (tables.slots(), (capacity.spare(control) / ROW_BYTES) as usize);
        if slots >= self.settles_from || tables.settled > 0 {
            let left = self.slots_beside(self.len());
            // The keys take less once they have settled than their slots did.
            if spare >= left || must {
                tables.settled = self.len();
                return tables.each_segment(control, |segment| segment.settle(left));
            }
        } else {
            // While it grows, a few segments are there twice.
            let fits =
                (slots.saturating_add(spare) / 8 * 7).max((capacity.least() / ROW_BYTES) as usize);
            let least = slots + slots / 8;
            if fits >= least || must {
                let slots = fits.clamp(least, Growth::of(slots).larger);
                return tables.each_segment(control, |segment| segment.grow(slots));
            }
        }
        self.is_full.store(true, Relaxed);
        capacity.scratch.is_none().then(|| control.stop(Stop::Memory));
    }
}

impl Tables {
    /// Starts to fetch the memory that [`Self::insert`] is likely to need.
    #[inline(always)]
    fn prefetch(&self, key: Key) {
        let table = self.table(key);
        let place = home(key.stored, table.len());
        prefetch(&table[place]);
        prefetch(&table[(place + 6).min(table.len() - 1)]);
        self.settled(key).inspect(|settled| settled.prefetch(key.stored));
    }

    /// Whether the key is new, or `None` if its table is full.
    #[inline(always)]
    fn insert(&self, key: Key) -> Option<bool> {
        let table = self.table(key);
        let mut place = home(key.stored, table.len());
        for _ in 0..table.len() {
            let mut found = table[place].load(Relaxed);
            if found == FREE {
                if self.settled(key).is_some_and(|settled| settled.contains(key.stored)) {
                    return Some(false);
                }
                match table[place].compare_exchange(FREE, key.stored, Relaxed, Relaxed) {
                    Ok(_) => return Some(true),
                    Err(other) => found = other,
                }
            }
            if found == key.stored {
                return Some(false);
            }
            place = if place + 1 == table.len() { 0 } else { place + 1 };
        }
        None
    }

    #[inline(always)]
    fn table(&self, key: Key) -> &[AtomicU64] {
        self.segments[key.table / TABLES_PER_SEGMENT].table(key.table % TABLES_PER_SEGMENT)
    }

    fn slots(&self) -> usize {
        self.segments[0].slots
    }

    #[inline(always)]
    fn settled(&self, key: Key) -> Option<&Settled> {
        let segment = (self.settled > 0).then(|| &self.segments[key.table / TABLES_PER_SEGMENT])?;
        segment.settled[key.table % TABLES_PER_SEGMENT].as_ref()
    }

    /// It changes whenever room is made.
    fn shape(&self) -> (usize, u64) {
        (self.slots(), self.settled)
    }

    /// With `len` keys in all.
    fn is_crowded(&self, len: u64) -> bool {
        let Growth { percent_full, .. } = Growth::of(self.slots());
        (len - self.settled) * 100 > (percent_full * self.slots() as u64) << TABLE_BITS
    }

    /// The search's own threads wait for the lock meanwhile, so this brings as many of its own.
    fn each_segment(
        &mut self,
        control: &Control,
        change: impl Fn(&mut Segment) -> io::Result<()> + Sync,
    ) {
        let helpers =
            if self.slots() < SMALL / 4 { 0 } else { rayon::current_num_threads().min(4) - 1 };
        let segments = Mutex::new(self.segments.iter_mut());
        let next = || segments.lock().next().filter(|_| control.failure().is_none());
        let work = || {
            while let Some(segment) = next() {
                change(segment).unwrap_or_else(|error| control.fail(Stop::Memory, error));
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

#[cfg(test)]
mod tests;

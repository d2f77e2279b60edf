//! The set of fingerprints seen so far, shared by all threads.
//!
//! It is 1024 open-addressing tables of 64-bit keys. Ten more bits of a fingerprint pick the table,
//! so they are compared without being stored. The tables lie in a few large mappings, which the
//! system can back with huge pages, and which grow one at a time so that memory never doubles.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::{Mutex, RwLock};

use super::prefetch::prefetch;
use super::room::Room;
use super::segment::{FREE, SEGMENTS, Segment, TABLE_BITS, TABLES_PER_SEGMENT, home};
use super::state::Fingerprint;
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

pub struct Visited {
    tables: RwLock<Tables>,
    len: AtomicU64,
    /// It would grow, but there is no room.
    is_full: AtomicBool,
}

struct Tables {
    segments: [Segment; SEGMENTS],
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
    /// How full it lets a large set get, in percent.
    fullest: u64,
}

impl Inserter {
    /// A reduced state takes so long to make that a long probe does not matter.
    pub fn new(is_reduced: bool) -> Self {
        let (recent, fullest) =
            (vec![[FREE; RECENT]; 1 << TABLE_BITS], if is_reduced { 93 } else { 86 });
        Self { recent: recent.into(), pending: Vec::new(), fullest }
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
            tables: RwLock::new(Tables { segments }),
            len: AtomicU64::new(0),
            is_full: AtomicBool::new(false),
        })
    }

    /// An empty set that is about to be given `keys` keys through its segments, if there is room.
    pub fn for_keys(keys: u64, room: &Room, control: &Control) -> Option<Self> {
        let slots = (keys * 10 / 7) >> TABLE_BITS;
        let slots = slots + 8 * slots.isqrt() + FIRST_SLOTS as u64;
        let visited = (slots * ROW_BYTES <= room.spare(control))
            .then(|| Self::with_slots(slots as usize).ok())??;
        visited.len.store(keys, Relaxed);
        Some(visited)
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
        (room, control): (&Room, &Control),
        mut on_new: impl FnMut(usize),
    ) {
        let (fullest, mut pending) = (inserter.fullest, inserter.sift(sums));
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
            let (len, slots) = (self.len.fetch_add(added, Relaxed) + added, tables.slots());
            drop(tables);
            let (percent_full, larger) = match slots {
                ..SMALL => (50, slots * 4),
                SMALL..LARGE => (82, slots + slots / 2),
                _ => (fullest, slots + slots / 8),
            };
            let is_crowded =
                len * 100 > (percent_full * slots as u64) << TABLE_BITS && !self.is_full();
            if !pending.is_empty() || is_crowded {
                let mut tables = self.tables.write();
                if tables.slots() != slots {
                    continue;
                }
                // While it grows, a few segments are there twice.
                let fits = slots.saturating_add((room.spare(control) / ROW_BYTES) as usize) / 8 * 7;
                let (fits, least) =
                    (fits.max((room.least() / ROW_BYTES) as usize), slots + slots / 8);
                if fits >= least || !pending.is_empty() {
                    tables.grow(fits.clamp(least, larger), control);
                } else {
                    self.is_full.store(true, Relaxed);
                    room.scratch.is_none().then(|| control.stop(Stop::Memory));
                }
            }
        }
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
    }

    /// Whether the key is new, or `None` if its table is full.
    #[inline(always)]
    fn insert(&self, key: Key) -> Option<bool> {
        let table = self.table(key);
        let mut place = home(key.stored, table.len());
        for _ in 0..table.len() {
            let mut found = table[place].load(Relaxed);
            if found == FREE {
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

    /// The search's own threads wait for the lock meanwhile, so this brings as many of its own.
    fn grow(&mut self, slots: usize, control: &Control) {
        let helpers = if slots < SMALL { 0 } else { rayon::current_num_threads().min(4) - 1 };
        let segments = Mutex::new(self.segments.iter_mut());
        let next = || segments.lock().next().filter(|_| control.failure().is_none());
        let work = || {
            while let Some(segment) = next() {
                match segment.grown(slots) {
                    Ok(grown) => *segment = grown,
                    Err(error) => control.fail(Stop::Memory, error),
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

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::store::digest;

    /// With no recent keys, so that the tables themselves answer.
    fn insert(visited: &Visited, sums: impl IntoIterator<Item = Fingerprint>) -> Vec<usize> {
        let (sums, mut new): (Vec<_>, _) = (sums.into_iter().collect(), Vec::new());
        visited.insert_all(
            &mut Inserter::new(false),
            &sums,
            (&Room::default(), &Control::default()),
            |place| new.push(place),
        );
        new
    }

    #[test]
    fn it_agrees_with_an_ordered_set_as_it_grows() {
        let (visited, mut twin) = (Visited::new(), BTreeSet::new());
        let draw = |turn: u64| digest(&(digest(&turn) % 3_000_000));
        for batch in 0..400 {
            let digests = (0..5_000).map(|turn| draw(batch * 5_000 + turn % 4_000));
            let sums: Vec<_> = digests
                .map(|digest| Fingerprint { low: digest as u64, high: (digest >> 64) as u64 })
                .collect();
            let new: Vec<usize> =
                (0..sums.len()).filter(|&place| twin.insert(sums[place])).collect();
            assert_eq!(insert(&visited, sums), new);
        }
        assert_eq!(visited.len(), twin.len() as u64);
        assert!(visited.tables.read().slots() >= SMALL);
    }

    #[test]
    fn one_crowded_table_loses_nothing() {
        let visited = Visited::new();
        let sums = || (1..=5_000).map(|low| Fingerprint { low, high: 0 });
        assert_eq!(insert(&visited, sums()).len(), 5_000);
        assert_eq!(insert(&visited, sums()).len(), 0);
    }

    #[test]
    fn the_bits_that_pick_a_table_tell_states_apart() {
        let sums = (0..1 << TABLE_BITS).map(|table| Fingerprint { low: 7, high: table << 54 });
        assert_eq!(insert(&Visited::new(), sums).len(), 1 << TABLE_BITS);
    }
}

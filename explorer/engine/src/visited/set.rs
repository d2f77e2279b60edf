//! The visited set in memory, which all threads share.
//!
//! It is 1024 open-addressing tables of 64-bit keys. Ten more bits of a fingerprint pick the table, so
//! they are compared without being stored. Threads insert by compare-and-swap under a shared lock, and
//! take that lock alone only to grow the tables. Those lie in a few large segments, which grow one at a
//! time so that memory never doubles.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::prefetch::prefetch;
use super::segment::{Address, FREE, SEGMENTS, Segment, TABLE_BITS, home};
use crate::capacity::Capacity;
use crate::control::{Control, Stop};
use crate::state::Fingerprint;
use crate::sync::{AtomicU64, Mutex, RwLock};

/// The bytes that one slot in every table takes.
pub const ROW_BYTES: u64 = (size_of::<u64>() as u64) << TABLE_BITS;
const FIRST_SLOTS: usize = 32;
/// The number of recent keys that an [`Inserter`] keeps for each table.
const RECENT: usize = 16;

/// Below this many slots a table, 16 MiB in all, growth favours speed over memory.
const SMALL: usize = 2048;
/// From this many slots a table, 256 MiB in all, growth favours memory.
const LARGE: usize = 16 * SMALL;

/// When tables of some size grow, and to how many slots.
struct Growth {
    percent_full: u64,
    larger: usize,
}

impl Growth {
    fn of(slots: usize) -> Self {
        match slots {
            ..SMALL => Self {
                percent_full: 50,
                larger: slots * 4,
            },
            SMALL..LARGE => Self {
                percent_full: 82,
                larger: slots + slots / 2,
            },
            _ => Self {
                percent_full: 86,
                larger: slots + slots / 4,
            },
        }
    }
}

pub struct Visited {
    tables: RwLock<Tables>,
    len: AtomicU64,
    /// Whether the tables should have grown, and there was no memory for it.
    is_full: AtomicBool,
}

struct Tables([Segment; SEGMENTS]);

/// One thread's buffers for inserting into one set.
pub struct Inserter {
    /// For each table, keys that the thread inserted lately. Neighbouring states share many successors,
    /// and this answers for those without a trip to main memory. Without it, an unreduced search takes
    /// a fifth longer.
    recent: Box<[[u64; RECENT]]>,
    /// The keys of a batch that are not recent, each after its place in the batch.
    pending: Vec<(usize, Address)>,
}

impl Inserter {
    pub fn new() -> Self {
        Self {
            recent: vec![[FREE; RECENT]; 1 << TABLE_BITS].into(),
            pending: Vec::new(),
        }
    }

    /// Those of the `sums` that are not recent. It has no branch on that, since the processor could not
    /// predict it.
    fn without_recent(&mut self, sums: &[Fingerprint]) -> &[(usize, Address)] {
        self.pending
            .resize(self.pending.len().max(sums.len()), Default::default());
        let mut len = 0;
        for (place, address) in sums.iter().map(|&sum| Address::from(sum)).enumerate() {
            let slot = &mut self.recent[address.table][(address.key >> 32) as usize % RECENT];
            self.pending[len] = (place, address);
            len += usize::from(std::mem::replace(slot, address.key) != address.key);
        }
        &self.pending[..len]
    }
}

impl Visited {
    pub fn new() -> Self {
        Self::with_slots(FIRST_SLOTS).expect("a few pages of memory")
    }

    /// An empty set with this many `slots` in each table.
    pub fn with_slots(slots: usize) -> io::Result<Self> {
        let segments = (0..SEGMENTS).map(|_| Segment::new(slots.max(FIRST_SLOTS)));
        let segments = segments.collect::<io::Result<Vec<_>>>()?;
        let segments = segments.try_into().ok().expect("there are that many");
        Ok(Self {
            tables: RwLock::new(Tables(segments)),
            len: AtomicU64::new(0),
            is_full: AtomicBool::new(false),
        })
    }

    /// A set whose segments are about to be filled with this many `keys`, if there is memory for it.
    pub fn for_keys(keys: u64, capacity: &Capacity, control: &Control) -> Option<Self> {
        let mean = ((keys * 10 / 7) >> TABLE_BITS) as usize;
        let slots = mean + 8 * mean.isqrt() + FIRST_SLOTS;
        let fits = slots as u64 * ROW_BYTES <= capacity.spare(control);
        let visited = fits.then(|| Self::with_slots(slots).ok())??;
        Some(Self {
            len: AtomicU64::new(keys),
            ..visited
        })
    }

    pub fn is_full(&self) -> bool {
        self.is_full.load(Relaxed)
    }

    pub fn segments(&mut self) -> &mut [Segment] {
        &mut self.tables.get_mut().0
    }

    pub fn len(&self) -> u64 {
        self.len.load(Relaxed)
    }

    /// Inserts `sums`, and calls `on_new` with the place of each that is new. If the search fails
    /// meanwhile, some may be left out.
    #[inline]
    pub fn insert_all(
        &self,
        inserter: &mut Inserter,
        sums: &[Fingerprint],
        capacity: &Capacity,
        control: &Control,
        mut on_new: impl FnMut(usize),
    ) {
        let mut pending = inserter.without_recent(sums);
        while !pending.is_empty() && control.failure().is_none() {
            let tables = self.tables.read();
            // In a loop of their own, many fetches are under way at once.
            pending
                .iter()
                .for_each(|&(_, address)| tables.prefetch(address));
            let mut added = 0;
            while let [(place, address), rest @ ..] = pending
                && let Some(is_new) = tables.insert(*address)
            {
                if is_new {
                    added += 1;
                    on_new(*place);
                }
                pending = rest;
            }
            let len = self.len.fetch_add(added, Relaxed) + added;
            let slots = tables.slots();
            let must_grow = !pending.is_empty();
            let should_grow = tables.is_crowded(len) && !self.is_full();
            drop(tables);
            if must_grow || should_grow {
                let mut tables = self.tables.write();
                // Another thread may have grown them while this one held no lock.
                if tables.slots() == slots {
                    self.grow(&mut tables, must_grow, capacity, control);
                }
            }
        }
    }

    /// Grows the tables if it `must`, or if there is memory to spare. Otherwise the set is full.
    #[cold]
    fn grow(&self, tables: &mut Tables, must: bool, capacity: &Capacity, control: &Control) {
        let slots = tables.slots();
        let spare = (capacity.spare(control) / ROW_BYTES) as usize;
        // While the tables grow, a few segments are there twice.
        let fits =
            (slots.saturating_add(spare) / 8 * 7).max((capacity.least() / ROW_BYTES) as usize);
        let least = slots + slots / 8;
        if fits >= least || must {
            return tables.grow(fits.clamp(least, Growth::of(slots).larger), control);
        }
        self.is_full.store(true, Relaxed);
        if capacity.scratch.is_none() {
            control.stop(Stop::Memory);
        }
    }
}

impl Tables {
    /// Starts to fetch the memory that [`Self::insert`] is likely to need.
    #[inline(always)]
    fn prefetch(&self, address: Address) {
        let table = self.table(address);
        let place = home(address.key, table.len());
        prefetch(&table[place]);
        prefetch(&table[(place + 6).min(table.len() - 1)]);
    }

    /// Whether the key is new, or `None` if its table is full.
    #[inline(always)]
    fn insert(&self, address: Address) -> Option<bool> {
        let table = self.table(address);
        let mut place = home(address.key, table.len());
        for _ in 0..table.len() {
            let mut found = table[place].load(Relaxed);
            if found == FREE {
                match table[place].compare_exchange(FREE, address.key, Relaxed, Relaxed) {
                    Ok(_) => return Some(true),
                    Err(other) => found = other,
                }
            }
            if found == address.key {
                return Some(false);
            }
            place = if place + 1 == table.len() {
                0
            } else {
                place + 1
            };
        }
        None
    }

    #[inline(always)]
    fn table(&self, address: Address) -> &[AtomicU64] {
        self.0[address.segment()].table(address.table_in_segment())
    }

    fn slots(&self) -> usize {
        self.0[0].slots
    }

    /// Whether the tables should grow when they hold `len` keys in all.
    fn is_crowded(&self, len: u64) -> bool {
        let Growth { percent_full, .. } = Growth::of(self.slots());
        len * 100 > (percent_full * self.slots() as u64) << TABLE_BITS
    }

    /// Gives each table this many `slots`. The search's own threads wait for the lock meanwhile, so it
    /// starts as many others.
    fn grow(&mut self, slots: usize, control: &Control) {
        let extra_threads = if self.slots() < SMALL / 4 {
            0
        } else {
            rayon::current_num_threads().min(4) - 1
        };
        let segments = Mutex::new(self.0.iter_mut());
        let next = || {
            segments
                .lock()
                .next()
                .filter(|_| control.failure().is_none())
        };
        let work = || {
            while let Some(segment) = next() {
                segment
                    .grow(slots)
                    .unwrap_or_else(|error| control.fail(Stop::Memory, error));
            }
        };
        std::thread::scope(|scope| {
            for _ in 0..extra_threads {
                scope.spawn(work);
            }
            work();
        });
    }
}

#[cfg(test)]
#[path = "tests.rs"]
mod tests;

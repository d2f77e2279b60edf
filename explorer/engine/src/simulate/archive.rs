//! The states that walks go on from, as in Go-Explore.
//!
//! There is a table for each of the system's abstractions, and one for the coverage bits of steps.
//! Each has a fixed number of cells, and a cell holds the cheapest known state with one hash.

use std::sync::Arc;

use fastrand::Rng;
use fixedbitset::FixedBitSet;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use raftcheck_system::{CoverageBits, System};

use super::walk::WalkState;
use crate::intern::digest;

const CELLS: usize = 2_048;

/// The sizes of `Archive::met` and `Archive::seen`.
const COUNTERS: usize = 1 << 22;
const BITS: usize = 1 << 27;

/// A table, and a hash in it.
type CellKey = (usize, u64);

struct ArchiveCell<S: System> {
    place: Arc<WalkState<S>>,
    cost: u64,
}

pub struct Archive<S: System> {
    start: WalkState<S>,
    tables: Vec<IndexMap<u64, ArchiveCell<S>, RandomState>>,
    /// The number of walks that met each key. Keys may share a counter.
    met: Vec<u16>,
    /// A bit for each combination of abstractions that was met.
    seen: FixedBitSet,
    distinct: u64,
    rng: Rng,
}

/// What one walk has met.
pub struct Findings<S: System> {
    /// Each key that the walk met, with its state if that is worth a cell.
    keys: IndexMap<CellKey, Option<ArchiveCell<S>>, RandomState>,
    combinations: Vec<usize>,
}

impl<S: System> Default for Findings<S> {
    fn default() -> Self {
        Self {
            keys: IndexMap::default(),
            combinations: Vec::new(),
        }
    }
}

impl<S: System> Findings<S> {
    pub fn note(
        &mut self,
        system: &S,
        archive: &Archive<S>,
        place: &WalkState<S>,
        coverage: CoverageBits,
    ) {
        let abstractions = place.abstractions(system);
        let cost = place.cost(system);
        let mut shared = None;
        self.combinations
            .push(digest(&abstractions) as usize % BITS);
        for key in [digest(&coverage) as u64]
            .into_iter()
            .chain(abstractions)
            .enumerate()
        {
            self.keys.entry(key).or_insert_with(|| {
                let cell = || ArchiveCell {
                    place: shared
                        .get_or_insert_with(|| Arc::new(place.clone()))
                        .clone(),
                    cost,
                };
                archive.wants(key, cost).then(cell)
            });
        }
    }
}

fn counter((table, hash): CellKey) -> usize {
    (hash as usize).wrapping_add(table) % COUNTERS
}

impl<S: System> Archive<S> {
    pub fn new(start: WalkState<S>) -> Self {
        let met = vec![0; COUNTERS];
        let seen = FixedBitSet::with_capacity(BITS);
        Self {
            start,
            tables: Vec::new(),
            met,
            seen,
            distinct: 0,
            rng: Rng::with_seed(0),
        }
    }

    /// A lower bound on the number of distinct states that were met.
    pub fn distinct(&self) -> u64 {
        self.distinct
    }

    /// A state for a walk to start from, which is mostly one that is both rare and cheap.
    pub fn pick(&self, rng: &mut Rng) -> &WalkState<S> {
        if self.tables.is_empty() || rng.u8(..16) == 0 {
            return &self.start;
        }
        let table = rng.usize(..self.tables.len());
        let rivals = 1 << rng.u32(1..5);
        let best = self.some_cells(table, rivals, rng).min();
        best.map_or(&self.start, |(_, cell)| &self.tables[table][cell].place)
    }

    /// The indexes of `count` random cells, each after a score that is higher the more common and
    /// costly it is.
    fn some_cells(
        &self,
        table: usize,
        count: usize,
        rng: &mut Rng,
    ) -> impl Iterator<Item = (u64, usize)> {
        let cells = &self.tables[table];
        (0..count).filter_map(move |_| {
            let place = rng.usize(..cells.len().max(1));
            let (&hash, cell) = cells.get_index(place)?;
            Some((
                (u64::from(self.met[counter((table, hash))]) + 4) * (cell.cost + 10).pow(2),
                place,
            ))
        })
    }

    fn wants(&self, key @ (table, hash): CellKey, cost: u64) -> bool {
        match self.tables.get(table).and_then(|cells| cells.get(&hash)) {
            Some(cell) => cost < cell.cost,
            None => self.met[counter(key)] < 16,
        }
    }

    pub fn learn(&mut self, findings: Findings<S>) {
        for bit in findings.combinations {
            self.distinct += u64::from(!self.seen.put(bit));
        }
        for (key @ (table, hash), cell) in findings.keys {
            self.tables
                .resize_with(self.tables.len().max(table + 1), IndexMap::default);
            if let Some(cell) = cell.filter(|cell| self.wants(key, cell.cost)) {
                self.tables[table].insert(hash, cell);
            }
            self.met[counter(key)] = self.met[counter(key)].saturating_add(1);
            if self.tables[table].len() > CELLS {
                let mut rng = self.rng.fork();
                let (_, dullest) = self
                    .some_cells(table, 8, &mut rng)
                    .max()
                    .expect("the shelf is full");
                self.tables[table].swap_remove_index(dullest);
            }
        }
    }
}

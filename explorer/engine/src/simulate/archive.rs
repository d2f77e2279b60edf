//! The states that walks go on from. It has a shelf for each of the system's abstractions and one for the
//! marks of steps, and on each a fixed number of cells: the cheapest known place with one outline.

use std::sync::Arc;

use fastrand::Rng;
use fixedbitset::FixedBitSet;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use raftcheck_system::{CoverageBits, System};

use super::walk::Place;
use crate::store::digest;

const CELLS: usize = 2_048;

/// The size of the tables that tell how often an outline was met, and whether at all.
const COUNTERS: usize = 1 << 22;
const BITS: usize = 1 << 27;

/// A shelf, and a hash on it.
type Outline = (usize, u64);

struct Cell<S: System> {
    place: Arc<Place<S>>,
    cost: u64,
}

pub struct Archive<S: System> {
    start: Place<S>,
    shelves: Vec<IndexMap<u64, Cell<S>, RandomState>>,
    /// How many walks met each outline. Outlines may share a counter.
    met: Vec<u16>,
    /// A bit for each combination of abstractions.
    seen: FixedBitSet,
    distinct: u64,
    rng: Rng,
}

/// What one walk has met.
pub struct Findings<S: System> {
    /// With the place, if that is worth a cell.
    outlines: IndexMap<Outline, Option<Cell<S>>, RandomState>,
    combinations: Vec<usize>,
}

impl<S: System> Default for Findings<S> {
    fn default() -> Self {
        Self { outlines: IndexMap::default(), combinations: Vec::new() }
    }
}

impl<S: System> Findings<S> {
    pub fn note(
        &mut self,
        system: &S,
        archive: &Archive<S>,
        place: &Place<S>,
        coverage: CoverageBits,
    ) {
        let (abstractions, cost, mut shared) =
            (place.abstractions(system), place.cost(system), None);
        self.combinations.push(digest(&abstractions) as usize % BITS);
        for outline in [digest(&coverage) as u64].into_iter().chain(abstractions).enumerate() {
            self.outlines.entry(outline).or_insert_with(|| {
                let cell = || Cell {
                    place: shared.get_or_insert_with(|| Arc::new(place.clone())).clone(),
                    cost,
                };
                archive.wants(outline, cost).then(cell)
            });
        }
    }
}

fn counter((shelf, hash): Outline) -> usize {
    (hash as usize).wrapping_add(shelf) % COUNTERS
}

impl<S: System> Archive<S> {
    pub fn new(start: Place<S>) -> Self {
        let (met, seen) = (vec![0; COUNTERS], FixedBitSet::with_capacity(BITS));
        Self { start, shelves: Vec::new(), met, seen, distinct: 0, rng: Rng::with_seed(0) }
    }

    /// No more than the number of distinct states that were met.
    pub fn distinct(&self) -> u64 {
        self.distinct
    }

    /// Mostly a place that is both rare and cheap.
    pub fn pick(&self, rng: &mut Rng) -> &Place<S> {
        if self.shelves.is_empty() || rng.u8(..16) == 0 {
            return &self.start;
        }
        let (shelf, rivals) = (rng.usize(..self.shelves.len()), 1 << rng.u32(1..5));
        let best = self.some_cells(shelf, rivals, rng).min();
        best.map_or(&self.start, |(_, cell)| &self.shelves[shelf][cell].place)
    }

    /// The places of `count` random cells, each after how dull it is.
    fn some_cells(
        &self,
        shelf: usize,
        count: usize,
        rng: &mut Rng,
    ) -> impl Iterator<Item = (u64, usize)> {
        let cells = &self.shelves[shelf];
        (0..count).filter_map(move |_| {
            let place = rng.usize(..cells.len().max(1));
            let (&hash, cell) = cells.get_index(place)?;
            Some((
                (u64::from(self.met[counter((shelf, hash))]) + 4) * (cell.cost + 10).pow(2),
                place,
            ))
        })
    }

    fn wants(&self, outline @ (shelf, hash): Outline, cost: u64) -> bool {
        match self.shelves.get(shelf).and_then(|cells| cells.get(&hash)) {
            Some(cell) => cost < cell.cost,
            None => self.met[counter(outline)] < 16,
        }
    }

    pub fn learn(&mut self, findings: Findings<S>) {
        for bit in findings.combinations {
            self.distinct += u64::from(!self.seen.put(bit));
        }
        for (outline @ (shelf, hash), cell) in findings.outlines {
            self.shelves.resize_with(self.shelves.len().max(shelf + 1), IndexMap::default);
            if let Some(cell) = cell.filter(|cell| self.wants(outline, cell.cost)) {
                self.shelves[shelf].insert(hash, cell);
            }
            self.met[counter(outline)] = self.met[counter(outline)].saturating_add(1);
            if self.shelves[shelf].len() > CELLS {
                let mut rng = self.rng.fork();
                let (_, dullest) =
                    self.some_cells(shelf, 8, &mut rng).max().expect("the shelf is full");
                self.shelves[shelf].swap_remove_index(dullest);
            }
        }
    }
}

//! One level of a breadth-first search turning into the next, within the memory that there is.
//!
//! A round expands blocks until the level ends, memory runs short or the search must pause. Its new
//! states are then held against the disk. Between rounds nothing is half done, so it can be saved.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::Context;
use super::cold::{Cold, Stale};
use super::frontier::{Packer, unpack};
use super::room::or_fail;
use super::shares::Shares;
use super::spool::{Block, Spool};
use super::state::State;
use super::visited::{ROW_BYTES, Visited};
use super::worker::Crew;
use crate::Stop;

/// The blocks that each thread made.
pub type Level = Vec<Vec<Block>>;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tally {
    /// Of the level that is being expanded.
    pub depth: u64,
    pub states: u64,
    pub expanded: u64,
    /// Whether any of the level has been expanded.
    pub has_begun: bool,
}

pub struct Wave<'a> {
    pub tally: Tally,
    /// What is left of it.
    pub level: Level,
    pub next: Level,
    pub spool: Spool<'a>,
    pub cold: Cold,
    /// What the process needed when it last gave memory back. Only more than that is worth doing so again.
    relieved_at: u64,
}

pub fn is_empty(level: &Level) -> bool {
    level.iter().all(Vec::is_empty)
}

/// Replaces `states` with those of `block`. If it cannot be read, the search fails.
pub fn read<const N: usize>(context: Context<'_>, block: &Block, states: &mut Vec<State<N>>) {
    unpack(&or_fail(context.control, block.read()).unwrap_or_default(), states);
}

impl<'a> Wave<'a> {
    /// At the first state.
    pub fn new<const N: usize>(crew: &Crew<'a, N>) -> Self {
        let (spool, next) = (crew.context.spool(), vec![Vec::new(); crew.workers.len()]);
        let (mut packer, mut level) = (Packer::new(&spool), next.clone());
        packer.push(&crew.initial);
        level[0] = packer.finish();
        Self {
            tally: Tally { states: 1, ..Tally::default() },
            level,
            next,
            spool,
            cold: Cold::default(),
            relieved_at: 0,
        }
    }

    /// Frees all but the tally, once the level is over and no other will be expanded.
    pub fn forget(&mut self) {
        self.next.iter_mut().for_each(Vec::clear);
        self.cold = Cold::default();
    }

    /// The next level becomes the one to expand.
    pub fn turn(&mut self) {
        std::mem::swap(&mut self.level, &mut self.next);
        self.tally = Tally { depth: self.tally.depth + 1, has_begun: false, ..self.tally };
    }

    pub fn round<const N: usize>(&mut self, crew: &mut Crew<'a, N>, until: Option<Instant>) {
        let (context @ Context { control, capacity, .. }, known) =
            (crew.context, crew.visited.len());
        let comfort = capacity.comfort().max(self.relieved_at + capacity.memory / 25);
        let is_tight = || capacity.scratch.is_some() && control.last_memory() > comfort;
        let (blocks, expanded) =
            (Shares::new(std::mem::take(&mut self.level)), AtomicU64::new(self.tally.expanded));
        let unsure = (!self.cold.is_empty()).then(|| context.spool());
        let mut made = crew.each(|thread, worker| {
            let (mut parents, mut next) =
                (Vec::new(), Packer::new(unsure.as_ref().unwrap_or(&self.spool)));
            while control.stopped().is_none()
                && let Some(block) = blocks.take(thread)
            {
                read(context, &{ block }, &mut parents);
                worker.process(&crew.visited, &parents, |_, state| next.push(state));
                let expanded =
                    expanded.fetch_add(parents.len() as u64, Relaxed) + parents.len() as u64;
                control.publish(
                    self.tally.states + crew.visited.len() - known,
                    expanded,
                    self.tally.depth + 1,
                );
                if crew.visited.is_full()
                    || is_tight()
                    || until.is_some_and(|until| Instant::now() >= until)
                {
                    break;
                }
            }
            next.finish()
        });
        (self.level, self.tally.expanded, self.tally.has_begun) =
            (blocks.into_rest(), expanded.into_inner(), true);
        let (mut new, is_tight) = (crew.visited.len() - known, is_tight());
        let must_spill = capacity.scratch.is_some() && (crew.visited.is_full() || is_tight);
        if (unsure.is_some() && new > 0 || must_spill)
            && let Some(stale) = or_fail(control, self.cold.stale(crew.visited.segments()))
        {
            if unsure.is_some() {
                (made, new) = self.sift(crew, made, &stale);
            }
            if must_spill {
                self.spill(crew, &stale, is_tight);
            }
        }
        self.tally.states += new;
        self.next.iter_mut().zip(made).for_each(|(share, made)| share.extend(made));
    }

    /// Those of the states that are not on disk, and how many they are.
    fn sift<const N: usize>(
        &self,
        crew: &mut Crew<'a, N>,
        unsure: Level,
        stale: &Stale,
    ) -> (Level, u64) {
        let (blocks, segments) = (Shares::new(unsure), &*crew.visited.segments());
        let sifted = rayon::broadcast(|thread| {
            let expander = &mut crew.workers[thread.index()].lock().expander;
            let (mut states, mut kept, mut count) = (Vec::new(), Packer::new(&self.spool), 0);
            while let Some(block) = blocks.take(thread.index()) {
                read(crew.context, &{ block }, &mut states);
                let sums: Vec<_> = states.iter().map(|state| expander.fingerprint(state)).collect();
                stale.sift(segments, &sums, |place| {
                    kept.push(&states[place]);
                    count += 1;
                });
            }
            (kept.finish(), count)
        });
        let count = sifted.iter().map(|(_, count)| count).sum();
        (sifted.into_iter().map(|(blocks, _)| blocks).collect(), count)
    }

    /// Empties the visited set to disk. If the process `is_tight`, something else has grown, so the set
    /// comes back smaller and the threads' caches start afresh.
    fn spill<const N: usize>(&mut self, crew: &mut Crew<'a, N>, stale: &Stale, is_tight: bool) {
        let (Context { control, capacity, .. }, slots) =
            (crew.context, crew.visited.segments()[0].slots);
        or_fail(control, self.cold.absorb(capacity, crew.visited.segments(), stale));
        crew.visited = Visited::new();
        let slots =
            if is_tight { (slots / 2).max((capacity.least() / ROW_BYTES) as usize) } else { slots };
        if is_tight {
            crew.forget_caches();
            self.relieved_at = control.measure_memory() + slots as u64 * ROW_BYTES;
        }
        match Visited::with_slots(slots) {
            Ok(empty) => crew.visited = empty,
            Err(error) => control.fail(Stop::Memory, error),
        }
    }
}

//! Expanding one BFS level into the next, within the memory that there is.
//!
//! A *pass* expands blocks until the level ends, memory runs short or the search must pause. Its
//! new states are then checked against the disk tier. Between passes nothing is half done, so the
//! search can be saved.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::search::SearchContext;
use super::worker::Team;
use crate::capacity::or_fail;
use crate::control::Stop;
use crate::frontier::{Block, BlockStore, Packer, Shares, unpack};
use crate::state::State;
use crate::visited::{DiskTier, Duplicates, ROW_BYTES, Visited};

/// The blocks of a level, by the thread that made them.
pub type Blocks = Vec<Vec<Block>>;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counters {
    /// The depth of the level that is being expanded.
    pub depth: u64,
    pub states: u64,
    pub expanded: u64,
    /// Whether any of the level has been expanded.
    pub has_begun: bool,
}

/// The BFS level that is being expanded, and the next.
pub struct Levels<'a> {
    pub counters: Counters,
    /// What is left of the level that is being expanded.
    pub level: Blocks,
    pub next: Blocks,
    /// Where the blocks of `next` are kept.
    pub block_store: BlockStore<'a>,
    pub disk: DiskTier,
    /// The memory that the process needed when it last gave some back. Only above that is it worth
    /// doing so again.
    relieved_at: u64,
}

pub fn is_empty(level: &Blocks) -> bool {
    level.iter().all(Vec::is_empty)
}

/// Replaces `states` with those of `block`. If it cannot be read, the search fails.
pub fn read<const N: usize>(context: SearchContext<'_>, block: &Block, states: &mut Vec<State<N>>) {
    unpack(
        &or_fail(context.control, block.read()).unwrap_or_default(),
        states,
    );
}

impl<'a> Levels<'a> {
    /// A level of the first state alone.
    pub fn new<const N: usize>(team: &Team<'a, N>) -> Self {
        let block_store = team.context.block_store();
        let next = vec![Vec::new(); team.workers.len()];
        let mut packer = Packer::new(&block_store);
        let mut level = next.clone();
        packer.push(&team.initial);
        level[0] = packer.finish();
        Self {
            counters: Counters {
                states: 1,
                ..Counters::default()
            },
            level,
            next,
            block_store,
            disk: DiskTier::default(),
            relieved_at: 0,
        }
    }

    /// Frees the next level and the disk tier, once no other level will be expanded.
    pub fn forget(&mut self) {
        self.next.iter_mut().for_each(Vec::clear);
        self.disk = DiskTier::default();
    }

    /// The next level becomes the one to expand.
    pub fn descend(&mut self) {
        std::mem::swap(&mut self.level, &mut self.next);
        self.counters = Counters {
            depth: self.counters.depth + 1,
            has_begun: false,
            ..self.counters
        };
    }

    /// Runs one pass, which ends at the time `until` at the latest.
    pub fn pass<const N: usize>(&mut self, team: &mut Team<'a, N>, until: Option<Instant>) {
        let SearchContext {
            control, capacity, ..
        } = team.context;
        let known = team.visited.len();
        // With a disk tier, a state that is new in memory is not yet known to be new.
        let unchecked = (!self.disk.is_empty()).then(|| team.context.block_store());
        let mut made = self.expand_blocks(team, unchecked.as_ref(), until);
        let mut new = team.visited.len() - known;

        let is_tight = self.is_tight(team.context);
        let must_spill = capacity.scratch.is_some() && (team.visited.is_full() || is_tight);
        if (unchecked.is_some() && new > 0 || must_spill)
            && let Some(duplicates) =
                or_fail(control, self.disk.duplicates(team.visited.segments()))
        {
            if unchecked.is_some() {
                (made, new) = self.without_duplicates(team, made, &duplicates);
            }
            if must_spill {
                self.spill(team, &duplicates, is_tight);
            }
        }
        self.counters.states += new;
        self.next
            .iter_mut()
            .zip(made)
            .for_each(|(share, made)| share.extend(made));
    }

    /// Expands blocks of the level on all threads, and gives those of the states that are new in memory.
    /// They are kept in `unchecked`, if there is one.
    fn expand_blocks<const N: usize>(
        &mut self,
        team: &Team<'a, N>,
        unchecked: Option<&BlockStore<'a>>,
        until: Option<Instant>,
    ) -> Blocks {
        let control = team.context.control;
        let known = team.visited.len();
        let blocks = Shares::new(std::mem::take(&mut self.level));
        let expanded = AtomicU64::new(self.counters.expanded);
        let must_pause = || {
            team.visited.is_full()
                || self.is_tight(team.context)
                || until.is_some_and(|until| Instant::now() >= until)
        };
        let results = team.each(|thread, worker| {
            let mut parents = Vec::new();
            let mut next = Packer::new(unchecked.unwrap_or(&self.block_store));
            // The states of a block that a stop has cut short.
            let mut left_over = Packer::new(&self.block_store);
            while !control.is_stopped()
                && let Some(block) = blocks.take(thread)
            {
                read(team.context, &{ block }, &mut parents);
                let done = worker.process(&team.visited, &parents, |_, state| next.push(state));
                parents[done..]
                    .iter()
                    .for_each(|state| left_over.push(state));
                let expanded = expanded.fetch_add(done as u64, Relaxed) + done as u64;
                let states = self.counters.states + team.visited.len() - known;
                control.publish(states, expanded, self.counters.depth + 1);
                if must_pause() {
                    break;
                }
            }
            (next.finish(), left_over.finish())
        });
        let (made, left_over): (Blocks, Blocks) = results.into_iter().unzip();
        self.level = blocks.into_rest();
        self.level
            .iter_mut()
            .zip(left_over)
            .for_each(|(share, blocks)| share.extend(blocks));
        self.counters.expanded = expanded.into_inner();
        self.counters.has_begun = true;
        made
    }

    /// Whether the process is so near its cap that the search should give memory back.
    fn is_tight(
        &self,
        SearchContext {
            control, capacity, ..
        }: SearchContext<'_>,
    ) -> bool {
        let high_water = capacity
            .high_water()
            .max(self.relieved_at + capacity.memory / 25);
        capacity.scratch.is_some() && control.last_memory() > high_water
    }

    /// The blocks of those `unchecked` states that are not on disk, and their number.
    fn without_duplicates<const N: usize>(
        &self,
        team: &mut Team<'a, N>,
        unchecked: Blocks,
        duplicates: &Duplicates,
    ) -> (Blocks, u64) {
        let blocks = Shares::new(unchecked);
        let segments = &*team.visited.segments();
        let checked = rayon::broadcast(|thread| {
            let expander = &mut team.workers[thread.index()].lock().expander;
            let mut states = Vec::new();
            let mut kept = Packer::new(&self.block_store);
            let mut count = 0;
            while let Some(block) = blocks.take(thread.index()) {
                read(team.context, &{ block }, &mut states);
                let sums: Vec<_> = states
                    .iter()
                    .map(|state| expander.fingerprint(state))
                    .collect();
                duplicates.for_each_new(segments, &sums, |place| {
                    kept.push(&states[place]);
                    count += 1;
                });
            }
            (kept.finish(), count)
        });
        let count = checked.iter().map(|(_, count)| count).sum();
        (
            checked.into_iter().map(|(blocks, _)| blocks).collect(),
            count,
        )
    }

    /// Empties the visited set to disk. If the process `is_tight`, something else has grown, so the set
    /// comes back smaller and the threads' caches start afresh.
    fn spill<const N: usize>(
        &mut self,
        team: &mut Team<'a, N>,
        duplicates: &Duplicates,
        is_tight: bool,
    ) {
        let SearchContext {
            control, capacity, ..
        } = team.context;
        let slots = team.visited.segments()[0].slots;
        or_fail(
            control,
            self.disk
                .absorb(capacity, team.visited.segments(), duplicates),
        );
        team.visited = Visited::new();
        let slots = if is_tight {
            (slots / 2).max((capacity.least() / ROW_BYTES) as usize)
        } else {
            slots
        };
        if is_tight {
            team.drop_caches();
            self.relieved_at = control.measure_memory() + slots as u64 * ROW_BYTES;
        }
        match Visited::with_slots(slots) {
            Ok(empty) => team.visited = empty,
            Err(error) => control.fail(Stop::Memory, error),
        }
    }
}

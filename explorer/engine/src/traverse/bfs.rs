//! Breadth-first search, a level at a time.
//!
//! A level is always finished and every choice falls on the least fingerprint, so counts and
//! counterexamples are the same on any number of threads. No parent links are kept: the way to a
//! violation is found by a second search that keeps its levels.

use std::io;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::level::{Blocks, Counters, Levels, is_empty, read};
use super::search::{Halt, Search, SearchContext};
use super::worker::Team;
use crate::checkpoint::{Reader, Writer, get, get_json, put, put_json};
use crate::control::{Stop, interruptible};
use crate::frontier::{Packer, Shares, unpack};
use crate::intern::Id;
use crate::memo::NewIds;
use crate::outcome::Counts;
use crate::state::{PathEdge, State};
use crate::visited::{DiskTier, Visited};

pub struct Bfs<'a, const N: usize> {
    team: Team<'a, N>,
    levels: Levels<'a>,
    counts: Counts,
    /// Of the states with a violating step, the one of least fingerprint. It is in the level that
    /// is being expanded.
    violator: Option<State<N>>,
}

#[derive(Serialize, Deserialize)]
struct SavedBfs {
    counters: Counters,
    counts: Counts,
    /// The number of blocks in the level, and in the next.
    blocks: [usize; 2],
}

impl<'a, const N: usize> Bfs<'a, N> {
    pub fn new(context: SearchContext<'a>) -> Self {
        let team = Team::new(context);
        Self {
            levels: Levels::new(&team),
            counts: team.counts(0),
            violator: None,
            team,
        }
    }

    fn pass(&mut self, until: Option<Instant>) {
        self.levels.pass(&mut self.team, until);
        let Counters { depth, states, .. } = self.levels.counters;
        self.counts = Counts {
            states,
            ..self
                .team
                .counts(depth + u64::from(!is_empty(&self.levels.next)))
        };
        let violators = self
            .team
            .workers
            .iter()
            .filter_map(|worker| worker.lock().violator);
        self.violator = violators
            .min_by_key(|(sum, _)| *sum)
            .map(|(_, violator)| violator);
    }

    /// The path to `violator` and on to its violation, by a second search that keeps its levels.
    fn path_to(&mut self, violator: State<N>) -> Result<Vec<PathEdge>, Stop> {
        let control = self.team.context.control;
        let depth = self.levels.counters.depth;
        self.levels.forget();
        self.team.start_over();
        let mut again = Levels::new(&self.team);
        let mut kept = Vec::new();
        for left in (0..depth).rev() {
            kept.push(again.level.clone());
            while left > 0 && !is_empty(&again.level) {
                again.pass(&mut self.team, None);
                control.stopped().map_or(Ok(()), Err)?;
            }
            again.descend();
        }
        let mut path = vec![violator];
        for level in kept.iter().rev() {
            let parent = interruptible(|| self.parent(level, &path[path.len() - 1]))?;
            control.stopped().map_or(Ok(()), Err)?;
            path.push(parent.expect("a state has a parent one level up"));
        }
        path.reverse();
        interruptible(|| self.team.workers[0].lock().expander.path_through(&path))
    }

    /// The state of least fingerprint in `level` that leads to `child`.
    fn parent(&self, level: &Blocks, child: &State<N>) -> Option<State<N>> {
        let blocks = Shares::new(level);
        let found = self.team.each(|thread, worker| {
            let expander = &mut worker.expander;
            let target = expander.fingerprint(child);
            let mut states = Vec::new();
            let mut parents = Vec::new();
            while let Some(block) = blocks.take(thread)
                && !self.team.context.control.is_stopped()
            {
                read(self.team.context, block, &mut states);
                for state in &states {
                    if expander.may_lead_to(state, child)
                        && expander.edge(state, Some(target)).is_some()
                    {
                        parents.push((expander.fingerprint(state), *state));
                    }
                }
            }
            parents
        });
        found
            .into_iter()
            .flatten()
            .min_by_key(|(sum, _)| *sum)
            .map(|(_, parent)| parent)
    }
}

impl<const N: usize> Search for Bfs<'_, N> {
    fn advance(&mut self, states: u64, until: Option<Instant>) -> Halt {
        let control = self.team.context.control;
        loop {
            let is_over = is_empty(&self.levels.level);
            match (control.stopped(), self.violator) {
                (Some(stop), _) if !is_over || control.failure().is_some() => {
                    return Halt::Stopped(stop);
                }
                _ if !is_over
                    && !self.levels.counters.has_begun
                    && self.counts.states >= states =>
                {
                    return Halt::Paused;
                }
                _ if !is_over => {
                    self.pass(until);
                    if until.is_some_and(|until| Instant::now() >= until) {
                        return Halt::Due;
                    }
                }
                (_, Some(violator)) => {
                    control.set_violated(true);
                    return self
                        .path_to(violator)
                        .map_or_else(Halt::Stopped, Halt::Violation);
                }
                _ if is_empty(&self.levels.next) => {
                    // Free the caches, so that the last audit can use their memory.
                    self.team.drop_caches();
                    return Halt::Exhausted;
                }
                _ => {
                    self.levels.descend();
                    self.levels.block_store = self.team.context.block_store();
                }
            }
        }
    }

    fn counts(&self) -> Counts {
        self.counts
    }

    fn census(&self) -> Vec<Vec<Id>> {
        self.team.census()
    }

    fn save(&mut self, out: &mut Writer) -> io::Result<()> {
        let Levels {
            counters,
            level,
            next,
            disk,
            ..
        } = &mut self.levels;
        let levels = [&*level, &*next];
        put_json(
            out,
            &SavedBfs {
                counters: *counters,
                counts: self.counts,
                blocks: levels.map(|level| level.iter().map(Vec::len).sum()),
            },
        )?;
        put(out, self.violator.as_slice())?;
        levels
            .into_iter()
            .flatten()
            .flatten()
            .try_for_each(|block| put(out, &block.read()?))?;
        disk.save(self.team.visited.segments(), out)
    }

    fn restore(&mut self, from: &mut Reader, ids: &NewIds) -> io::Result<()> {
        let SavedBfs {
            counters,
            counts,
            blocks,
        } = get_json(from)?;
        let context = self.team.context;
        let renewed = |state: &State<N>| State {
            locals: state.locals.map(|old| ids.locals[old as usize]),
            channels: state
                .channels
                .map(|row| row.map(|old| ids.channels[old as usize])),
            monitor: ids.monitors[state.monitor as usize],
            open: state.open,
        };
        self.levels.counters = counters;
        self.counts = counts;
        self.violator = get(from)?.first().map(renewed);
        self.team.workers[0]
            .get_mut()
            .take_over(counts, self.violator);
        let mut states = Vec::new();
        for (level, blocks) in [&mut self.levels.level, &mut self.levels.next]
            .into_iter()
            .zip(blocks)
        {
            let block_store = context.block_store();
            let mut packer = Packer::new(&block_store);
            for _ in 0..blocks {
                unpack(&get(from)?, &mut states);
                states.iter().for_each(|state| packer.push(&renewed(state)));
            }
            level[0] = packer.finish();
        }
        let in_memory = Visited::for_keys(counters.states, context.capacity, context.control);
        (self.team.visited, self.levels.disk) =
            DiskTier::restore(from, in_memory, context.capacity)?;
        context
            .control
            .publish(counters.states, counters.expanded, counts.depth);
        context.control.set_resumed_states(counters.states);
        Ok(())
    }
}

//! Breadth-first search, a level at a time.
//!
//! A level is always finished and every choice falls on the least fingerprint, so counts and
//! counterexamples are the same on any number of threads. No parent links are kept: the way to a
//! violation is found by a second search that keeps its levels.

use std::borrow::Borrow;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::expand::Expander;
use super::frontier::{Block, Packer};
use super::shares::Shares;
use super::state::State;
use super::worker::Crew;
use super::{Context, Halt, Hop, Search};
use crate::store::{EMPTY, Id};
use crate::{Counts, Stop};

/// The blocks that each thread made.
type Level = Vec<Vec<Block>>;

pub struct Bfs<'a, const N: usize> {
    crew: Crew<'a, N>,
    level: Level,
    /// How many states have been expanded.
    expanded: AtomicU64,
    counts: Counts,
}

impl<'a, const N: usize> Bfs<'a, N> {
    pub fn new(context: Context<'a>) -> Self {
        let crew = Crew::new(context);
        Self {
            level: first_level(&crew),
            expanded: AtomicU64::new(0),
            counts: crew.counts(0),
            crew,
        }
    }

    /// The new successors of the states in `blocks`.
    fn next_level<B: Borrow<Block> + Send>(
        &self,
        depth: u64,
        blocks: Shares<B>,
    ) -> Result<Level, Stop> {
        let Crew { context: Context { control, .. }, visited, .. } = &self.crew;
        let level = self.crew.each(|thread, worker| {
            let (mut parents, mut next) = (Vec::new(), Packer::default());
            while let Some(block) = blocks.take(thread).filter(|_| control.stopped().is_none()) {
                block.borrow().unpack(&mut parents);
                drop(block);
                worker.process(visited, &parents, |_, state| next.push(state));
                let expanded =
                    self.expanded.fetch_add(parents.len() as u64, Relaxed) + parents.len() as u64;
                control.publish(visited.len(), expanded, depth);
            }
            next.finish()
        });
        control.stopped().map_or(Ok(level), Err)
    }

    /// The way to `culprit`, which lies at `depth`, and on to its violation.
    fn path_to(&mut self, culprit: State<N>, depth: u64) -> Result<Vec<Hop>, Stop> {
        self.level.clear();
        self.crew.start_over();
        self.expanded.store(0, Relaxed);
        let mut levels = vec![first_level(&self.crew)];
        for depth in 1..depth {
            levels.push(self.next_level(depth, Shares::new(&levels[depth as usize - 1]))?);
        }
        let mut path = vec![culprit];
        for level in levels[..depth as usize].iter().rev() {
            path.push(self.parent(level, &path[path.len() - 1]));
        }
        path.reverse();
        Ok(self.crew.workers[0].lock().expander.hops(&path))
    }

    /// The state of least fingerprint in `level` that leads to `child`.
    fn parent(&self, level: &Level, child: &State<N>) -> State<N> {
        let blocks = Shares::new(level);
        let found = self.crew.each(|thread, worker| {
            let expander = &mut worker.expander;
            let (target, mut states, mut parents) =
                (expander.fingerprint(child), Vec::new(), Vec::new());
            while let Some(block) = blocks.take(thread) {
                block.unpack(&mut states);
                for state in &states {
                    if may_lead_to(expander, state, child)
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
            .expect("a state has a parent one level up")
            .1
    }
}

/// A cheap test that every parent passes: a step changes one actor, and closing leaves no message.
fn may_lead_to<const N: usize>(
    expander: &mut Expander<'_, N>,
    state: &State<N>,
    child: &State<N>,
) -> bool {
    let mut shape =
        |local| expander.cache.local(local).signature.into_iter().fold(0, u32::wrapping_add);
    let mut shapes = |state: &State<N>| state.locals.map(&mut shape);
    let (before, after) = (shapes(state), shapes(child));
    child.channels == [[EMPTY; N]; N]
        || before.iter().filter(|shape| !after.contains(shape)).count() <= 1
}

fn first_level<const N: usize>(crew: &Crew<'_, N>) -> Level {
    let (mut packer, mut level) = (Packer::default(), Level::new());
    packer.push(&crew.initial);
    level.push(packer.finish());
    level.resize_with(crew.workers.len(), Vec::new);
    level
}

impl<const N: usize> Search for Bfs<'_, N> {
    fn advance(&mut self, states: u64) -> Halt {
        while self.level.iter().any(|share| !share.is_empty()) {
            if self.counts.states >= states {
                return Halt::Paused;
            }
            let (depth, level) = (self.counts.depth, std::mem::take(&mut self.level));
            let next = self.next_level(depth + 1, Shares::new(level));
            self.counts =
                self.crew.counts(depth + u64::from(self.crew.visited.len() > self.counts.states));
            match next {
                Ok(next) => self.level = next,
                Err(stop) => return Halt::Stopped(stop),
            }
            let culprits = self.crew.workers.iter().filter_map(|worker| worker.lock().culprit);
            if let Some((_, culprit)) = culprits.min_by_key(|(sum, _)| *sum) {
                self.crew.context.control.set_violated(true);
                return self.path_to(culprit, depth).map_or_else(Halt::Stopped, Halt::Violation);
            }
        }
        Halt::Exhausted
    }

    fn counts(&self) -> Counts {
        self.counts
    }

    fn census(&self) -> Vec<Vec<Id>> {
        self.crew.census()
    }
}

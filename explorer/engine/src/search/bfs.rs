//! Breadth-first search, a level at a time.
//!
//! A level is always finished and every choice falls on the least fingerprint, so counts and
//! counterexamples are the same on any number of threads. No parent links are kept: the way to a
//! violation is found by a second search that keeps its levels.

use std::io;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::cold::Cold;
use super::expand::Expander;
use super::frontier::{Packer, unpack};
use super::shares::Shares;
use super::state::State;
use super::wave::{Level, Tally, Wave, is_empty, read};
use super::worker::Crew;
use super::{Context, Halt, Hop, Search};
use crate::checkpoint::{Reader, Writer, get, get_json, put, put_json};
use crate::store::{EMPTY, Id, NewIds};
use crate::{Counts, Stop};

pub struct Bfs<'a, const N: usize> {
    crew: Crew<'a, N>,
    wave: Wave<'a>,
    counts: Counts,
    /// Of the states with a violating step, the one of least fingerprint. It is in the wave's level.
    culprit: Option<State<N>>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    tally: Tally,
    counts: Counts,
    /// How many blocks the level and the next have.
    blocks: [usize; 2],
}

impl<'a, const N: usize> Bfs<'a, N> {
    pub fn new(context: Context<'a>) -> Self {
        let crew = Crew::new(context);
        Self { wave: Wave::new(&crew), counts: crew.counts(0), culprit: None, crew }
    }

    fn round(&mut self, until: Option<Instant>) {
        self.wave.round(&mut self.crew, until);
        let Tally { depth, states, .. } = self.wave.tally;
        self.counts =
            Counts { states, ..self.crew.counts(depth + u64::from(!is_empty(&self.wave.next))) };
        let culprits = self.crew.workers.iter().filter_map(|worker| worker.lock().culprit);
        self.culprit = culprits.min_by_key(|(sum, _)| *sum).map(|(_, culprit)| culprit);
    }

    /// The way to `culprit`, and on to its violation.
    fn path_to(&mut self, culprit: State<N>) -> Result<Vec<Hop>, Stop> {
        let (control, depth) = (self.crew.context.control, self.wave.tally.depth);
        self.wave.forget();
        self.crew.start_over();
        let (mut wave, mut levels) = (Wave::new(&self.crew), Vec::new());
        for left in (0..depth).rev() {
            levels.push(wave.level.clone());
            while left > 0 && !is_empty(&wave.level) {
                wave.round(&mut self.crew, None);
                control.stopped().map_or(Ok(()), Err)?;
            }
            wave.turn();
        }
        let mut path = vec![culprit];
        for level in levels.iter().rev() {
            let parent = self.parent(level, &path[path.len() - 1]);
            path.push(
                parent
                    .ok_or_else(|| control.stopped().expect("a state has a parent one level up"))?,
            );
        }
        path.reverse();
        Ok(self.crew.workers[0].lock().expander.hops(&path))
    }

    /// The state of least fingerprint in `level` that leads to `child`.
    fn parent(&self, level: &Level, child: &State<N>) -> Option<State<N>> {
        let blocks = Shares::new(level);
        let found = self.crew.each(|thread, worker| {
            let expander = &mut worker.expander;
            let (target, mut states, mut parents) =
                (expander.fingerprint(child), Vec::new(), Vec::new());
            while let Some(block) = blocks.take(thread) {
                read(self.crew.context, block, &mut states);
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
        found.into_iter().flatten().min_by_key(|(sum, _)| *sum).map(|(_, parent)| parent)
    }
}

/// A cheap test that every parent passes: an edge changes a sender and a recipient at most, and closing
/// leaves no message.
fn may_lead_to<const N: usize>(
    expander: &mut Expander<'_, N>,
    state: &State<N>,
    child: &State<N>,
) -> bool {
    let mut shapes =
        |state: &State<N>| state.locals.map(|local| expander.cache.local(local).shape());
    let (before, after) = (shapes(state), shapes(child));
    child.channels == [[EMPTY; N]; N]
        || before.iter().filter(|shape| !after.contains(shape)).count()
            <= 1 + usize::from(expander.is_lazy)
}

impl<const N: usize> Search for Bfs<'_, N> {
    fn advance(&mut self, states: u64, until: Option<Instant>) -> Halt {
        let control = self.crew.context.control;
        loop {
            let is_over = is_empty(&self.wave.level);
            match (control.stopped(), self.culprit) {
                (Some(stop), _) if !is_over || control.failure().is_some() => {
                    return Halt::Stopped(stop);
                }
                _ if !is_over && !self.wave.tally.has_begun && self.counts.states >= states => {
                    return Halt::Paused;
                }
                _ if !is_over => {
                    self.round(until);
                    if until.is_some_and(|until| Instant::now() >= until) {
                        return Halt::Due;
                    }
                }
                (_, Some(culprit)) => {
                    control.set_violated(true);
                    return self.path_to(culprit).map_or_else(Halt::Stopped, Halt::Violation);
                }
                _ if is_empty(&self.wave.next) => {
                    // The last audit can use their memory.
                    self.crew.forget_caches();
                    return Halt::Exhausted;
                }
                _ => {
                    self.wave.turn();
                    self.wave.spool = self.crew.context.spool();
                }
            }
        }
    }

    fn counts(&self) -> Counts {
        self.counts
    }

    fn census(&self) -> Vec<Vec<Id>> {
        self.crew.census()
    }

    fn save(&mut self, out: &mut Writer) -> io::Result<()> {
        let Wave { tally, level, next, cold, .. } = &mut self.wave;
        let levels = [&*level, &*next];
        put_json(
            out,
            &Saved {
                tally: *tally,
                counts: self.counts,
                blocks: levels.map(|level| level.iter().map(Vec::len).sum()),
            },
        )?;
        put(out, self.culprit.as_slice())?;
        levels.into_iter().flatten().flatten().try_for_each(|block| put(out, &block.read()?))?;
        cold.save(self.crew.visited.segments(), out)
    }

    fn restore(&mut self, from: &mut Reader, ids: &NewIds) -> io::Result<()> {
        let (Saved { tally, counts, blocks }, context) = (get_json(from)?, self.crew.context);
        let renewed = |state: &State<N>| State {
            locals: state.locals.map(|old| ids.locals[old as usize]),
            channels: state.channels.map(|row| row.map(|old| ids.channels[old as usize])),
            monitor: ids.monitors[state.monitor as usize],
            open: state.open,
        };
        (self.wave.tally, self.counts, self.culprit) =
            (tally, counts, get(from)?.first().map(renewed));
        self.crew.workers[0].get_mut().take_over(counts, self.culprit);
        let mut states = Vec::new();
        for (level, blocks) in [&mut self.wave.level, &mut self.wave.next].into_iter().zip(blocks) {
            let spool = context.spool();
            let mut packer = Packer::new(&spool);
            for _ in 0..blocks {
                unpack(&get(from)?, &mut states);
                states.iter().for_each(|state| packer.push(&renewed(state)));
            }
            level[0] = packer.finish();
        }
        let hot = self.crew.visited.for_keys(tally.states, context.capacity, context.control);
        (self.crew.visited, self.wave.cold) = Cold::restore(from, hot, context.capacity)?;
        context.control.publish(tally.states, tally.expanded, counts.depth);
        context.control.set_resumed_states(tally.states);
        Ok(())
    }
}

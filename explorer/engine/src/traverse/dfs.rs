//! Depth-first search. Each thread works down its own stack, and gives half of it to a thread that
//! has none.
//!
//! It keeps no whole level in memory. Its counts of states and transitions equal those of
//! breadth-first search, but its depth and counterexample depend on the threads' timing.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

use super::search::{Halt, Search, SearchContext};
use super::worker::{Team, Worker};
use crate::control::interruptible;
use crate::intern::Id;
use crate::outcome::Counts;
use crate::state::State;

/// The number of states that one step down expands together, so that their successors are looked up
/// together.
const WIDTH: usize = 32;

/// States at one depth.
#[derive(Clone)]
struct Frame<const N: usize> {
    /// The states whose successors fill the next frame, each with its parent's place in the last.
    taken: Vec<(usize, State<N>)>,
    waiting: Vec<(usize, State<N>)>,
}

type Stack<const N: usize> = Vec<Frame<N>>;

/// Stacks that no thread holds.
struct Spare<const N: usize> {
    stacks: Vec<Stack<N>>,
    busy: usize,
}

pub struct Dfs<'a, const N: usize> {
    team: Team<'a, N>,
    spare: Mutex<Spare<N>>,
    changed: Condvar,
    /// The number of threads that wait for a stack.
    hungry: AtomicUsize,
    /// Set to make every thread put down its stack.
    halt: AtomicBool,
    path: Mutex<Option<Vec<State<N>>>>,
    expanded: AtomicU64,
    depth: AtomicU64,
}

impl<'a, const N: usize> Dfs<'a, N> {
    pub fn new(context: SearchContext<'a>) -> Self {
        let team = Team::new(context);
        let root = Frame {
            taken: Vec::new(),
            waiting: vec![(0, team.initial)],
        };
        Self {
            team,
            spare: Mutex::new(Spare {
                stacks: vec![vec![root]],
                busy: 0,
            }),
            changed: Condvar::new(),
            hungry: AtomicUsize::new(0),
            halt: AtomicBool::new(false),
            path: Mutex::new(None),
            expanded: AtomicU64::new(0),
            depth: AtomicU64::new(0),
        }
    }

    /// Waits for a stack. Gives `None` once there will be no more.
    fn borrow(&self) -> Option<Loan<'_, 'a, N>> {
        let mut spare = self.spare.lock();
        while !self.halt.load(Relaxed) {
            if let Some(stack) = spare.stacks.pop() {
                spare.busy += 1;
                return Some(Loan {
                    search: self,
                    stack,
                });
            }
            if spare.busy == 0 {
                break;
            }
            self.hungry.fetch_add(1, Relaxed);
            self.changed.wait(&mut spare);
            self.hungry.fetch_sub(1, Relaxed);
        }
        None
    }

    fn descend(&self, worker: &mut Worker<'a, N>, stack: &mut Stack<N>, states: u64) {
        let Team {
            context: SearchContext { control, .. },
            visited,
            ..
        } = &self.team;
        let mut parents = Vec::new();
        while !self.halt.load(Relaxed) {
            let Some(top) = stack.last_mut() else { return };
            if top.waiting.is_empty() {
                stack.pop();
                continue;
            }
            top.taken.clear();
            top.taken
                .extend(top.waiting.drain(top.waiting.len().saturating_sub(WIDTH)..));
            parents.clear();
            parents.extend(top.taken.iter().map(|(_, state)| *state));
            let mut waiting = Vec::new();
            let done = worker.process(visited, &parents, |parent, state| {
                waiting.push((parent(), *state))
            }) as u64;
            if let Some((_, violator)) = worker.violator {
                *self.path.lock() = Some(path_to(stack, &violator));
            }
            let depth = stack.len() as u64 - u64::from(waiting.is_empty());
            stack.push(Frame {
                taken: Vec::new(),
                waiting,
            });

            self.depth.fetch_max(depth, Relaxed);
            let expanded = self.expanded.fetch_add(done, Relaxed) + done;
            control.publish(visited.len(), expanded, depth);
            if worker.violator.is_some() || control.is_stopped() || visited.len() >= states {
                self.halt.store(true, Relaxed);
            } else if self.hungry.load(Relaxed) > 0 {
                self.share(stack);
            }
        }
    }

    /// Gives away half of what waits in each frame.
    fn share(&self, stack: &mut Stack<N>) {
        let mut spare = self.spare.lock();
        if spare.stacks.is_empty() {
            let halve = |frame: &mut Frame<N>| Frame {
                taken: frame.taken.clone(),
                waiting: frame.waiting.split_off(frame.waiting.len().div_ceil(2)),
            };
            spare.stacks.push(stack.iter_mut().map(halve).collect());
            self.changed.notify_one();
        }
    }
}

/// A stack that a thread holds. Dropping it hands back what is left, even in a panic, so that no
/// thread waits for ever.
struct Loan<'s, 'a, const N: usize> {
    search: &'s Dfs<'a, N>,
    stack: Stack<N>,
}

impl<const N: usize> Drop for Loan<'_, '_, N> {
    fn drop(&mut self) {
        self.search.halt.fetch_or(std::thread::panicking(), Relaxed);
        let mut spare = self.search.spare.lock();
        spare.busy -= 1;
        if !self.stack.is_empty() {
            spare.stacks.push(std::mem::take(&mut self.stack));
        }
        self.search.changed.notify_all();
    }
}

/// The way from the first state to `violator`, which the top frame has taken.
fn path_to<const N: usize>(stack: &Stack<N>, violator: &State<N>) -> Vec<State<N>> {
    let top = &stack[stack.len() - 1].taken;
    let mut place = top
        .iter()
        .position(|(_, state)| state == violator)
        .expect("it was just expanded");
    let up = stack.iter().rev().map(|frame| {
        let (parent, state) = frame.taken[place];
        place = parent;
        state
    });
    let mut path: Vec<State<N>> = up.collect();
    path.reverse();
    path
}

impl<const N: usize> Search for Dfs<'_, N> {
    fn advance(&mut self, states: u64, _: Option<Instant>) -> Halt {
        self.halt.store(false, Relaxed);
        self.team.each(|_, worker| {
            while let Some(mut loan) = self.borrow() {
                self.descend(worker, &mut loan.stack, states);
            }
        });
        if let Some(path) = self.path.get_mut() {
            self.team.context.control.set_violated(true);
            let expander = &mut self.team.workers[0].get_mut().expander;
            interruptible(|| expander.path_through(path))
                .map_or_else(Halt::Stopped, Halt::Violation)
        } else if let Some(stop) = self.team.context.control.stopped() {
            Halt::Stopped(stop)
        } else if self.spare.get_mut().stacks.is_empty() {
            Halt::Exhausted
        } else {
            Halt::Paused
        }
    }

    fn counts(&self) -> Counts {
        self.team.counts(self.depth.load(Relaxed))
    }

    fn census(&self) -> Vec<Vec<Id>> {
        self.team.census()
    }
}

//! Judging every set of survivors, the smallest first, so that each can build on a smaller one.
//!
//! While fewer survivors recover, the rest may simply hear nothing, unless one of those leads. Many states lead to the same end, and
//! whether the rest catch up from there is worked out once.

use std::collections::HashMap;

use foldhash::fast::RandomState;
use itertools::Itertools;
use raftcheck_system::{Interner, ServerId, Violation};

use super::graph::{ABSENT, Graph, Id, Locals, LocalsKey};
use super::outline::Outline;
use super::recovery::{RecoveryState, Stuck};
use super::survivors::{Fresh, Task};
use crate::{MAX_SERVERS, Observed, ServerSet};

/// Past this many points or verdicts, those are forgotten. Each is a little under where a table would double.
const MAX_POINTS: usize = 110_000;
const MAX_VERDICTS: usize = 220_000;

/// A point in a recovery at which no message is on its way.
pub type QuietPoint = (Task, LocalsKey, Fresh);

/// The place in [`Known::ends`] of a recovery, or `None` if the servers need not recover.
type Verdict = Result<Option<Id>, Stuck>;

#[derive(Default)]
pub struct Known {
    /// For a set of servers, its number and its verdict. The key is the number of the set without its
    /// first server, and the state of that one.
    verdicts: HashMap<(Id, Id), (Id, Verdict), RandomState>,
    /// The points from which a recovery is known, each with its end. Most calm runs soon join one.
    pub points: HashMap<QuietPoint, Id, RandomState>,
    ends: Interner<QuietPoint>,
}

impl Known {
    pub fn end(&mut self, point: QuietPoint) -> Id {
        self.ends.intern(point).0
    }

    fn trim(&mut self) {
        if self.ends.len() > MAX_POINTS {
            *self = Self::default();
        }
        if self.verdicts.len() > MAX_VERDICTS {
            self.verdicts.clear();
        }
        if self.points.len() > MAX_POINTS {
            self.points.clear();
        }
    }
}

impl<S: Observed> Graph<S> {
    pub fn check(&mut self, all: Locals) -> Result<(), Violation> {
        self.known.trim();
        let mut numbers = [ABSENT; 1 << MAX_SERVERS];
        let mut ends = [None; 1 << MAX_SERVERS];
        let mut has_survivors = [false; 1 << MAX_SERVERS];
        for place in 0..self.subsets.len() {
            let subset = self.subsets[place];
            let key = (
                numbers[subset & (subset - 1)],
                all[subset.trailing_zeros() as usize],
            );
            let locals = || -> Locals {
                std::array::from_fn(|id| {
                    if subset >> id & 1 == 1 {
                        all[id]
                    } else {
                        ABSENT
                    }
                })
            };
            let smaller = (0..MAX_SERVERS).filter_map(|id| ends[subset & !(1 << id)]);
            has_survivors[subset] = (0..MAX_SERVERS).any(|id| has_survivors[subset & !(1 << id)]);
            let known = self.known.verdicts.get(&key).copied();
            let (number, verdict) = known.unwrap_or_else(|| {
                let (verdict, is_costly) = self.judge(locals(), has_survivors[subset], smaller);
                let judged = (self.known.verdicts.len() as Id, verdict);
                // The search seldom asks twice about all servers.
                if is_costly || place + 1 < self.subsets.len() {
                    self.known.verdicts.insert(key, judged);
                }
                judged
            });
            numbers[subset] = number;
            ends[subset] = verdict.map_err(|stuck| self.account(locals(), stuck))?;
            has_survivors[subset] |= ends[subset].is_some();
        }
        if ends.iter().any(Option::is_some) {
            Ok(())
        } else {
            self.check_last_resort(all)
        }
    }

    /// No set of servers is sure to be a quorum, so nothing has been asked of any. Some side of the
    /// partition must still commit. Until the partition has fallen, a script may yet change the voters.
    fn check_last_resort(&mut self, all: Locals) -> Result<(), Violation> {
        let roster = &self.system.judge().roster;
        if roster.partition.is_some() && self.servers(&all).any(|(_, server)| !server.is_cut) {
            return Ok(());
        }
        let left = roster
            .all()
            .iter()
            .filter(|&id| roster.reach(id).contains(id));
        let sides = left.map(|id| roster.side_of(id)).unique().collect_vec();
        let mut doubt = None;
        for side in &sides {
            let locals = std::array::from_fn(|id| {
                if side.contains(ServerId::at(id)) {
                    all[id]
                } else {
                    ABSENT
                }
            });
            let Some(task) = Task::last_resort(self, &locals) else {
                continue;
            };
            let calm = self.recover_calmly(&task, locals);
            match calm.map_or_else(|| self.try_every_run(&task, locals), Ok) {
                Ok(_) => return Ok(()),
                Err(Stuck::AsFarAsSearched) => doubt = Some(*side),
                Err(Stuck::Certainly) => {}
            }
        }
        Err(doubt.map_or_else(|| self.no_quorum(&all, &sides), |side| self.gave_up(side)))
    }

    /// The verdict on one set of servers, with whether every run had to be tried. The `smaller` ends are of the same servers but one.
    fn judge(
        &mut self,
        locals: Locals,
        has_survivors: bool,
        smaller: impl Iterator<Item = Id>,
    ) -> (Verdict, bool) {
        let beside_leader = || {
            Task::last_resort(self, &locals)
                .filter(|_| has_survivors && self.has_bridged_leader(&locals))
        };
        let Some(task) = Task::of(self, &locals).or_else(beside_leader) else {
            return (Ok(None), false);
        };
        match self
            .catch_up(&task, locals, smaller)
            .or_else(|| self.recover_calmly(&task, locals))
        {
            None => (self.try_every_run(&task, locals).map(Some), true),
            end => (Ok(end), false),
        }
    }

    /// Whether a partition has fallen that leaves a leader in touch with only some of these servers. Its heartbeats
    /// may keep them from recovering with the others.
    fn has_bridged_leader(&self, locals: &Locals) -> bool {
        let roster = &self.system.judge().roster;
        let servers = self.servers(locals);
        let alive: ServerSet = servers.clone().map(|(id, _)| id).collect();
        let is_bridged =
            |id| (alive - roster.side_of(id)).is_empty() && !(alive - roster.reach(id)).is_empty();
        servers.clone().all(|(_, server)| server.is_cut)
            && servers.clone().any(|(_, server)| server.leads)
            && alive.iter().any(is_bridged)
    }

    /// A recovery that begins with one of the `smaller`.
    fn catch_up(
        &mut self,
        task: &Task,
        locals: Locals,
        smaller: impl Iterator<Item = Id>,
    ) -> Option<Id> {
        let is_rival =
            |(id, server): (ServerId, &Outline)| server.leads && task.incumbent != Some(id);
        if self.servers(&locals).any(is_rival) {
            return None;
        }
        let mut smaller = smaller.map(|end| self.known.ends[end]);
        let (_, LocalsKey(ahead), fresh) =
            smaller.find(|(theirs, ..)| task.has_same_rules(theirs))?;
        let locals = std::array::from_fn(|id| {
            if ahead[id] == ABSENT {
                locals[id]
            } else {
                ahead[id]
            }
        });
        let point = (*task, LocalsKey(locals), fresh);
        self.known.points.get(&point).copied().or_else(|| {
            let end =
                self.run_calmly(task, &mut RecoveryState::at(locals, fresh), None, |_, _| {})?;
            Some(*self.known.points.entry(point).or_insert(end))
        })
    }
}

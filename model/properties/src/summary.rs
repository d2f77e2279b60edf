//! Summing up a step as the events that the properties read.

use crate::{Change, EventKind, Index, Machine, Role, Roster, What, safety};

impl Change {
    pub(crate) fn events(&self, roster: &Roster) -> Vec<EventKind> {
        if self.after.role == Role::Outsider {
            return self.outside_event().into_iter().collect();
        }
        let mut kinds = Vec::new();
        self.election_events(roster, &mut kinds);
        self.log_events(roster, &mut kinds);
        self.shrink_events(roster, &mut kinds);
        self.lease_events(&mut kinds);
        kinds
    }

    fn outside_event(&self) -> Option<EventKind> {
        match self.cause.what {
            What::Invoke { request } => Some(EventKind::Invoked(request)),
            What::Answer { request, outcome } => Some(EventKind::Returned(request, outcome)),
            What::GiveUp { request } => Some(EventKind::GaveUp(request)),
            What::Call { effect, .. } if self.took_effect => Some(EventKind::TookEffect(effect)),
            _ => None,
        }
    }

    fn election_events(&self, roster: &Roster, kinds: &mut Vec<EventKind>) {
        let Self { before, after, .. } = self;
        let rewrote = self.dropped().next().filter(|_| self.keeps_leading());
        kinds.extend(
            (!self.restarts() && after.term < before.term)
                .then_some(EventKind::TermFell { from: before.term }),
        );
        kinds.extend(rewrote.map(|(index, _)| EventKind::Rewrote { index }));
        kinds.extend(
            safety::only_voters_count::outsiders_counted(roster, self)
                .map(EventKind::CountedOutsiders),
        );
        kinds.extend(
            (self.is_elected() || rewrote.is_some()).then(|| EventKind::Leads {
                log: after.log.clone(),
                wipes: after.wipes,
            }),
        );
        kinds.extend(
            (after.role != Role::Follower && after.term > before.term).then_some(EventKind::Stood),
        );
        kinds.extend((after.wipes > before.wipes).then_some(EventKind::Wiped));
        kinds.extend((self.cause.what == What::LoseTail).then_some(EventKind::LostTail));
    }

    fn log_events(&self, roster: &Roster, kinds: &mut Vec<EventKind>) {
        let Self { before, after, .. } = self;
        if !self.restarts() && after.commit < before.commit {
            kinds.push(EventKind::CommitFell {
                from: before.commit,
                to: after.commit,
            });
        }
        let touched = self
            .dropped()
            .chain(self.stored())
            .any(|(index, _)| index <= after.commit);
        if after.commit > before.commit || touched || self.installs_snapshot() {
            let log = after.log.up_to(after.commit);
            let config = self.committing_config(roster);
            let by_old_leader = roster.shrink.is_some() && self.acts_as_leader() && !after.forced;
            kinds.push(EventKind::Committed {
                commit: after.commit,
                log,
                config,
                by_old_leader,
            });
        }
        if let Some(snapshot) = after
            .log
            .snapshot
            .as_ref()
            .filter(|_| before.log.snapshot != after.log.snapshot)
        {
            kinds.push(EventKind::Snapshotted((**snapshot).clone()));
        }
        let has_nothing_due =
            after.applied == Index::ZERO || roster.witnesses.contains(self.server);
        let is_blank = has_nothing_due && after.machine == Machine::default();
        if (before.applied, &before.machine) != (after.applied, &after.machine) && !is_blank {
            kinds.push(EventKind::Applied {
                index: after.applied,
                machine: after.machine.clone(),
            });
        }
    }

    fn shrink_events(&self, roster: &Roster, kinds: &mut Vec<EventKind>) {
        let Self { before, after, .. } = self;
        kinds.extend(
            (roster.shrink.is_some_and(|shrink| shrink.stops_others) && !after.forced)
                .then_some(EventKind::RanInOldCluster),
        );
        kinds.extend((after.forced && !before.forced).then_some(EventKind::Forced));
        kinds.extend(
            self.cause
                .from
                .filter(|_| self.across_shrink && before.log != after.log)
                .map(EventKind::Mixed),
        );
    }

    fn lease_events(&self, kinds: &mut Vec<EventKind>) {
        let Self { before, after, .. } = self;
        if before.lease != after.lease {
            kinds.extend(
                before
                    .lease
                    .map(EventKind::LeaseEnded)
                    .into_iter()
                    .chain(after.lease.map(EventKind::LeaseBegan)),
            );
        }
        // A promise that goes in any other way is broken, not run out, and no clock forbids that.
        if self.cause.what == What::PromiseEnd {
            kinds.extend(
                before
                    .promises
                    .iter()
                    .filter(|lease| !after.promises.contains(lease))
                    .copied()
                    .map(EventKind::PromiseEnded),
            );
        }
    }
}

//! The [`Oracle`] of a search: the memo, as the reductions want it asked.

use raftcheck_system::{ServerId, System, numbering};

use crate::cache::{Oracle, PoolKind};
use crate::control::Control;
use crate::intern::{Id, MemberId, ValueInfo};
use crate::memo::{
    ChannelInfo, CloseLocalQuery, CloseMonitorQuery, FactsQuery, HistoryQuery, Memo, ObserveQuery,
    Observed, Query, Response, Setup, StartIds, StepQuery, TermSet, TimersQuery,
};
use crate::reduce::{closed_rounds, idle_messages, symmetry};

pub struct MemoOracle<'a, S: System> {
    pub memo: &'a Memo<'a, S>,
    pub control: &'a Control,
}

impl<S: System> MemoOracle<'_, S> {
    /// The memo's answer, which may take a call into the system, unless the search is stopped.
    fn answer<T: Query<S>>(&self, subject: Id, argument: Id) -> T::Answer {
        self.control.interrupt_if_stopped();
        self.memo.answer::<T>(subject, argument)
    }

    fn term(&self, local: Id) -> u16 {
        self.memo.term_of(self.memo.representative_of(local))
    }
}

impl<S: System> Oracle for MemoOracle<'_, S> {
    fn setup(&self) -> &Setup {
        &self.memo.setup
    }

    fn start(&self) -> StartIds {
        self.memo.intern_start()
    }

    fn interrupt_if_stopped(&self) {
        self.control.interrupt_if_stopped();
    }

    fn local(&self, local: Id) -> (ValueInfo, u8, ServerId) {
        let memo = self.memo;
        let sort_priority = memo
            .system
            .sort_priority(&memo.representative_of(local).state);
        (memo.locals.info(local), sort_priority, memo.actor_of(local))
    }

    fn local_id(&self, member: MemberId) -> Id {
        self.memo.locals.id(member)
    }

    fn is_lazy(&self, local: Id) -> bool {
        self.memo
            .system
            .is_lazy(&self.memo.representative_of(local).state)
    }

    fn monitor(&self, monitor: Id) -> ValueInfo {
        self.memo.monitors.info(monitor)
    }

    fn channel(&self, channel: Id) -> ChannelInfo {
        self.memo.channel_info(channel)
    }

    fn input_digest(&self, input: Id) -> u128 {
        self.memo.inputs.digest(input)
    }

    fn timers(&self, local: Id, open: u32) -> Vec<Id> {
        self.answer::<TimersQuery>(local, open)
    }

    fn input_for(&self, from: u8, message: Id) -> Id {
        self.memo.delivery(from, message)
    }

    fn respond(&self, local: Id, input: Id) -> Response {
        self.answer::<StepQuery>(local, input)
    }

    fn drops(&self, local: Id, input: Id, is_expected: bool) -> bool {
        idle_messages::drops(self.memo, local, input, is_expected)
    }

    fn messages(&self, channel: Id) -> &[Id] {
        self.memo.channels.messages(channel)
    }

    fn channel_with(&self, messages: &[Id]) -> Id {
        self.memo.channel_of(messages.iter().copied())
    }

    fn union(&self, a: Id, b: Id) -> Id {
        self.memo
            .channel_of(self.messages(a).iter().chain(self.messages(b)).copied())
    }

    fn observe(&self, monitor: Id, event: Id) -> Observed {
        self.answer::<ObserveQuery>(monitor, event)
    }

    fn facts(&self, local: Id) -> Id {
        self.answer::<FactsQuery>(local, 0)
    }

    fn history(&self, monitor: Id) -> Id {
        self.answer::<HistoryQuery>(monitor, 0)
    }

    fn holds(&self, history: Id, facts: &[Id]) -> bool {
        self.control.interrupt_if_stopped();
        self.memo
            .invariant_holds(symmetry::invariant_query(self.memo, history, facts))
    }

    fn rename(&self, kind: PoolKind, id: Id, places: &[u8]) -> Id {
        let memo = self.memo;
        let by = &memo.setup.group.permutation(places);
        match kind {
            PoolKind::Local => memo.locals.renamed(id, by),
            PoolKind::Monitor => memo.monitors.renamed(id, by),
            PoolKind::Facts => memo.facts.renamed(id, by),
            PoolKind::Channel => memo.renamed_channel(id, by),
        }
    }

    fn anonymous(&self, kind: PoolKind, id: Id) -> Option<Id> {
        let memo = self.memo;
        match kind {
            PoolKind::Local => memo.locals.anonymous(id, Some(memo.actor_of(id))),
            PoolKind::Monitor => memo.monitors.anonymous(id, None),
            PoolKind::Facts => memo.facts.anonymous(id, Some(memo.facts.get(id).0)),
            PoolKind::Channel => unreachable!("no query about all actors reads a channel"),
        }
    }

    fn orbit_digest(&self, local: Id) -> u128 {
        self.memo.locals.orbit_digest(local)
    }

    fn close_local(&self, local: Id) -> (u16, Id) {
        let closed = self.answer::<CloseLocalQuery>(local, 0);
        (self.term(local), self.memo.locals.id(closed))
    }

    fn close_monitor(&self, monitor: Id, branch: u8) -> Option<Id> {
        self.answer::<CloseMonitorQuery>(monitor, branch.into())
    }

    fn local_in_branch(&self, local: Id, branch: u8) -> Id {
        let state = self.answer::<CloseLocalQuery>(local, branch.into());
        self.memo.locals.id(state)
    }

    fn note_lasting_step(&self, local: Id) {
        closed_rounds::check_lasting_step(self.memo, local);
    }

    fn terms_in(&self, kind: PoolKind, id: Id) -> TermSet {
        let Memo {
            locals, monitors, ..
        } = self.memo;
        TermSet::from_iter(match kind {
            PoolKind::Local => numbering::numbers_in(&*locals.value(locals.member_id(id))),
            PoolKind::Monitor => numbering::numbers_in(monitors.get(id)),
            PoolKind::Facts | PoolKind::Channel => {
                unreachable!("only actors and the monitor outlive a term")
            }
        })
    }

    fn renumber(&self, kind: PoolKind, id: Id, kept: TermSet) -> Id {
        match kind {
            PoolKind::Local => self.memo.renumber_local(id, kept),
            PoolKind::Monitor => self.memo.renumber_monitor(id, kept),
            PoolKind::Facts | PoolKind::Channel => {
                unreachable!("only actors and the monitor outlive a term")
            }
        }
    }
}

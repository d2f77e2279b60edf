//! The stand-in as a system that the engine can search. Most of it is the real cluster's.

use raftcheck_properties::progress;
use raftcheck_system::{
    Hints, InputOf, Judgement, Semantics, ServerId, Step, StepReport, Symmetry, Term,
    TermStructure, Violation,
};

use super::ByCauses;
use super::monitor::{CausalEvent, CausalMonitor};
use super::step::{Marked, Traced, real_input, request_timer};
use crate::cluster::Cluster;
use crate::packet::Packet;

impl Semantics for ByCauses {
    type Monitor = CausalMonitor;
    type Event = CausalEvent;
    type Facts = <Cluster as Semantics>::Facts;

    fn actors(&self) -> usize {
        self.real.plan.servers
    }

    fn timers(&self, id: ServerId, server: &Option<Traced>) -> Vec<Self::Timer> {
        let Some(server) = server else {
            return Vec::new();
        };
        let mut timers = self.real.timers(id, &server.node);
        timers.extend(self.workloads.requests.iter().copied().map(request_timer));
        timers
    }

    fn initial_monitor(&self) -> CausalMonitor {
        CausalMonitor::new(self.watched.len())
    }

    fn report(&self, step: &Step<'_, Self>) -> StepReport<CausalEvent> {
        let (Some(before), Some(after)) = (step.before, step.after) else {
            unreachable!("a server that has stopped takes no step")
        };
        self.summary(step, before, after)
    }

    fn observe(&self, monitor: &CausalMonitor, event: &CausalEvent) -> Judgement<CausalMonitor> {
        self.judged(monitor, event)
    }

    fn facts(&self, server: &Option<Traced>) -> Self::Facts {
        (server.as_ref()).map_or_else(Default::default, |server| self.timeless.facts(&server.node))
    }

    fn history(&self, monitor: &CausalMonitor) -> CausalMonitor {
        monitor.history()
    }

    fn invariant(&self, history: &CausalMonitor, facts: &[&Self::Facts]) -> Result<(), Violation> {
        match history.branch {
            None => progress::invariant(&self.timeless, &history.timeless, facts),
            Some(_) => Ok(()),
        }
    }

    fn name_of(&self, id: ServerId) -> String {
        self.real.name_of(id)
    }

    fn describe_state(&self, id: ServerId, server: &Option<Traced>) -> String {
        match server {
            Some(server) => self.real.describe_state(id, &server.node),
            None => self.name_of(id),
        }
    }

    fn describe_difference(&self, one: &Option<Traced>, other: &Option<Traced>) -> Option<String> {
        (self.real).describe_difference(&one.as_ref()?.node, &other.as_ref()?.node)
    }

    fn describe_input(&self, input: &InputOf<Self>) -> String {
        self.real.describe_input(&real_input(input))
    }
}

impl Symmetry for ByCauses {
    fn symmetry(&self) -> Vec<Vec<ServerId>> {
        self.real.symmetry()
    }
}

impl TermStructure for ByCauses {
    fn term_bound(&self) -> Option<u16> {
        self.real.term_bound()
    }

    fn term(&self, server: &Option<Traced>) -> Term {
        (server.as_ref()).map_or(Term::ZERO, |server| self.real.term(&server.node))
    }

    fn term_timers(&self, id: ServerId, server: &Option<Traced>, new: Term) -> Vec<Self::Timer> {
        (server.as_ref()).map_or_else(Vec::new, |server| {
            self.real.term_timers(id, &server.node, new)
        })
    }

    fn closes_terms(&self) -> bool {
        true
    }

    fn hides_comparisons(&self) -> bool {
        self.real.hides_comparisons()
    }

    fn message_term(&self, message: &Marked) -> Term {
        self.real.message_term(&message.packet)
    }

    fn is_output(&self, message: &Marked) -> bool {
        !matches!(message.packet, Packet::Peer(_))
    }

    fn close(&self, server: &Option<Traced>) -> Option<Traced> {
        Some(Traced::early(self.real.close(&server.as_ref()?.node)))
    }

    fn close_monitor(&self, monitor: &CausalMonitor) -> CausalMonitor {
        monitor.closed()
    }

    fn term_on_disk(&self, server: &Option<Traced>) -> Term {
        (server.as_ref()).map_or(Term::ZERO, |server| self.real.term_on_disk(&server.node))
    }

    fn next_write(&self, server: &Option<Traced>) -> Option<Self::Timer> {
        self.real.next_write(&server.as_ref()?.node)
    }

    fn without_held(
        &self,
        server: &Option<Traced>,
        leaves: &dyn Fn(ServerId, &Marked) -> bool,
    ) -> Option<Option<Traced>> {
        let server = server.as_ref()?;
        let leaves = |to, packet: &Packet<_>| leaves(to, &self.marked(server, packet.clone()));
        Some(Some(
            server.with(self.real.without_held(&server.node, &leaves)?),
        ))
    }

    fn aspects(&self, server: &Option<Traced>) -> Vec<Self::Facts> {
        (server.as_ref()).map_or_else(Vec::new, |server| self.timeless.aspects(&server.node))
    }

    /// One for each watched read.
    fn branches(&self) -> u8 {
        self.watched.len() as u8
    }

    fn monitor_in_branch(&self, monitor: &CausalMonitor, branch: u8) -> Option<CausalMonitor> {
        monitor.in_branch(usize::from(branch - 1))
    }

    fn state_in_branch(&self, server: &Option<Traced>, branch: u8) -> Option<Traced> {
        let is_early = server.as_ref()?.late() >> (branch - 1) & 1 == 0;
        self.close(server).filter(|_| is_early)
    }
}

impl Hints for ByCauses {
    fn expects(&self, server: &Option<Traced>, message: &Marked) -> bool {
        (server.as_ref()).is_some_and(|server| self.real.expects(&server.node, &message.packet))
    }

    fn prefetch(
        &self,
        server: &Option<Traced>,
        inputs: &mut dyn Iterator<Item = &InputOf<Self>>,
        will_change: bool,
    ) {
        if let Some(server) = server.as_ref().filter(|_| self.hides_comparisons()) {
            let inputs: Vec<_> = inputs.map(real_input).collect();
            (self.real).prefetch(&server.node, &mut inputs.iter(), will_change);
        }
    }

    fn sort_priority(&self, server: &Option<Traced>) -> u8 {
        (server.as_ref()).map_or(0, |server| self.real.sort_priority(&server.node))
    }

    fn is_lazy(&self, server: &Option<Traced>) -> bool {
        (server.as_ref()).is_none_or(|server| self.real.is_lazy(&server.node))
    }
}

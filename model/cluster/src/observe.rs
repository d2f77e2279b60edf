//! The actors and their inputs, in the terms in which any Raft is judged.

use std::sync::atomic::Ordering::Relaxed;

use raftcheck_properties::{
    Cause, Change, Event, EventKind, Judge, Observed, Recoveries, Role, View, What,
};
use raftcheck_system::{Input, ServerId, Step, StepReport, TermStructure, catch_panic};

use crate::cluster::Cluster;
use crate::erased::{AnyInput, AnySignal};
use crate::node::Node;
use crate::outside::Outsider;
use crate::packet::{ClientTimer, EffectMessage, Packet, Tick};
use crate::replica::Detail;

impl Cluster {
    /// Fails with the words of a panic in the replica's `view`.
    pub(crate) fn try_view(&self, node: &Node) -> Result<View, String> {
        let Some(server) = node.server() else {
            let calls = node.outsider().map(Outsider::calls).unwrap_or_default();
            return Ok(View {
                calls,
                ..View::default()
            });
        };
        let view = catch_panic(|| self.replica_of(server).view(&server.state))?;
        Ok(View {
            cut: server.is_cut,
            upgraded: self.is_upgraded(server),
            ..view
        })
    }

    /// What the explorer shows of an actor besides its view.
    pub fn details(&self, node: &Node) -> Vec<Detail> {
        let details = node.server().map(|server| {
            catch_panic(|| {
                self.replica_of(server)
                    .details(&server.state, &self.judge.roster)
            })
        });
        details.and_then(Result::ok).unwrap_or_default()
    }

    /// What a `step` means to the properties.
    pub(crate) fn events_of(&self, step: &Step<'_, Self>) -> StepReport<Vec<Event>> {
        let event = |kind| Event {
            server: step.actor,
            term: self.term(step.after),
            kind,
        };
        let after = match self.try_view(step.after) {
            Ok(view) => view,
            Err(words) => {
                return StepReport {
                    event: Some(vec![event(EventKind::ViewPanicked(words))]),
                    coverage: 0,
                };
            }
        };
        let mut report = self.judge.report(&self.change_to(step, after));
        if step
            .after
            .server()
            .is_some_and(|server| self.has_outgrown_log(server))
        {
            self.has_outgrown.store(true, Relaxed);
            report
                .event
                .get_or_insert_default()
                .push(event(EventKind::OutgrewLog));
        }
        report
    }

    /// The `step`, given the view of the state that it ends in.
    pub(crate) fn change_to(&self, step: &Step<'_, Self>, after: View) -> Change {
        let before = self.view(step.before);
        let from_forced_cluster = match step.input {
            Input::Deliver {
                message: Packet::Peer(message),
                ..
            } => message.is_from_forced_cluster(),
            _ => None,
        };
        let sent = step
            .sent
            .iter()
            .map(|(to, packet)| (*to, packet_cause(step.actor, packet)));
        Change {
            server: step.actor,
            cause: self.cause(step.input),
            sent: sent.collect(),
            across_shrink: from_forced_cluster.is_some_and(|forced| forced != before.forced),
            took_effect: before.calls != after.calls,
            before,
            after,
        }
    }
}

impl Observed for Cluster {
    fn judge(&self) -> &Judge {
        &self.judge
    }

    /// A server whose view panics looks new. The step that leads to it is a violation.
    fn view(&self, node: &Node) -> View {
        self.try_view(node).unwrap_or_else(|_| View {
            role: Role::Follower,
            ..View::default()
        })
    }

    fn cause(&self, input: &AnyInput) -> Cause {
        match input {
            Input::Deliver { from, message } => packet_cause(*from, message),
            Input::Timer(tick) => tick_cause(tick),
        }
    }

    fn change(&self, step: &Step<'_, Self>) -> Change {
        self.change_to(
            step,
            self.try_view(step.after)
                .unwrap_or_else(|_| self.view(step.before)),
        )
    }

    fn for_recovery(&self, more_entries: u8) -> Self {
        let mut cluster = self.clone();
        cluster.plan.clients = 0;
        cluster.spec.upgrade = None;
        cluster.spec.bounds.entries += more_entries;
        cluster.spec.bounds.values = 1;
        cluster.replicas = self
            .replicas
            .iter()
            .map(|replica| replica.0.without_limits())
            .collect();
        cluster
    }

    fn recoveries(&self) -> &Recoveries {
        &self.recoveries
    }
}

pub(crate) fn tick_cause(tick: &Tick<AnySignal>) -> Cause {
    match *tick {
        Tick::Server(ref timer) => timer.cause(),
        Tick::Client(ClientTimer::Invoke(request)) => What::Invoke { request }.into(),
        Tick::Client(ClientTimer::Retry) => What::Retry.into(),
        Tick::Client(ClientTimer::GiveUp(request)) => What::GiveUp { request }.into(),
        Tick::WorkerCrash => What::Restart.into(),
        Tick::Partition => What::Partition.into(),
        Tick::Upgrade => What::Upgrade.into(),
        Tick::RollBack => What::RollBack.into(),
        Tick::ListTimers => Cause::own_timer("ListTimers"),
    }
}

fn packet_cause(from: ServerId, packet: &Packet<AnySignal>) -> Cause {
    let cause = match *packet {
        Packet::Peer(ref message) => message.cause(),
        Packet::Request(request) => What::Request { request }.into(),
        Packet::Answer(request, outcome) => What::Answer { request, outcome }.into(),
        Packet::Effect(EffectMessage::Intent(effect)) => What::Intent { effect }.into(),
        Packet::Effect(EffectMessage::Call { effect, generation }) => {
            What::Call { effect, generation }.into()
        }
        Packet::Effect(EffectMessage::Lookup { effect, .. }) => What::Lookup { effect }.into(),
        Packet::Effect(EffectMessage::Reply { effect, done, .. }) => {
            What::ServiceReply { effect, done }.into()
        }
    };
    Cause {
        from: Some(from),
        ..cause
    }
}

//! Making a run of the real cluster, with its clients, from one of the stand-in.

use std::collections::BTreeSet;

use itertools::Itertools;
use raftcheck_properties::Request;
use raftcheck_system::{Action, ActionOf, Input, StandIn, StepStatus, World};

use super::ByCauses;
use super::step::{Marked, Traced, real_input, request_in};
use super::workloads::Workload;
use crate::cluster::Cluster;
use crate::node::Node;
use crate::packet::{ClientTimer, Packet, Tick};

impl StandIn for ByCauses {
    type Real = Cluster;

    fn real(&self) -> &Cluster {
        &self.real
    }

    fn real_state(&self, server: Option<Traced>) -> Option<Node> {
        Some(server?.node)
    }

    fn action_for(
        &self,
        &Action { actor, ref input }: &ActionOf<Cluster>,
    ) -> Result<ActionOf<Self>, String> {
        let input = match input.clone() {
            Input::Deliver { from, message } => Input::Deliver {
                from,
                message: Marked {
                    packet: message,
                    late: 0,
                },
            },
            Input::Timer(tick) => Input::Timer(tick),
        };
        match actor.index() < self.real.plan.servers {
            true => Ok(Action { actor, input }),
            false => Err(
                "no client may take a step in the script, since that fixes an order in real time"
                    .to_owned(),
            ),
        }
    }

    /// Tries the steps in their own order, and then with the early steps of each watched read first.
    fn realize(
        &self,
        start: &World<Cluster>,
        actions: &[ActionOf<Self>],
    ) -> Vec<ActionOf<Cluster>> {
        let received: Workload = actions
            .iter()
            .filter_map(|action| request_in(&action.input))
            .collect();
        let workload = self.workloads.with(&received).next().unwrap_or(&received);
        let real = |action: &ActionOf<Self>| Action {
            actor: action.actor,
            input: real_input(&action.input),
        };
        let actions = actions.iter().map(real).collect_vec();
        let play = |actions: &[ActionOf<Cluster>]| Play::of(&self.real, start, workload, actions);
        let reads = self.watched.iter().filter(|read| received.contains(read));
        let sorted = reads.map(|&read| play(&early_first(&self.real, start, &actions, read)));
        let mut plays = sorted.chain([play(&actions)]).collect_vec();
        let best = plays.iter().position(|play| play.is_violated).unwrap_or(0);
        plays.swap_remove(best).actions
    }
}

/// The `actions` of servers, with those that `read` has not caused first.
fn early_first(
    cluster: &Cluster,
    start: &World<Cluster>,
    actions: &[ActionOf<Cluster>],
    read: Request,
) -> Vec<ActionOf<Cluster>> {
    let mut world = start.clone();
    let mut late_servers = BTreeSet::new();
    let (early, late): (Vec<_>, Vec<_>) = actions.iter().cloned().partition(|action| {
        let is_possible = match action.input {
            Input::Deliver {
                message: Packet::Request(request),
                ..
            } => request != read,
            _ => world.offers(cluster, action),
        };
        if !is_possible || late_servers.contains(&action.actor) {
            late_servers.insert(action.actor);
            return false;
        }
        if let Some(step) = world.take(cluster, action) {
            world = step.world;
        }
        true
    });
    [early, late].concat()
}

/// The steps of servers, and those of clients that make them possible.
struct Play<'a> {
    cluster: &'a Cluster,
    workload: &'a Workload,
    world: World<Cluster>,
    actions: Vec<ActionOf<Cluster>>,
    is_violated: bool,
}

impl<'a> Play<'a> {
    /// Each client calls as late as it can, and hears each answer before anybody's next call.
    fn of(
        cluster: &'a Cluster,
        start: &World<Cluster>,
        workload: &'a Workload,
        actions: &[ActionOf<Cluster>],
    ) -> Self {
        let mut play = Self {
            cluster,
            workload,
            world: start.clone(),
            actions: Vec::new(),
            is_violated: false,
        };
        for action in actions {
            if let Input::Deliver {
                from,
                message: Packet::Request(_),
            } = action.input
            {
                while !play.world.offers(cluster, action) && play.moves_on(from) {}
            }
            play.take(action);
        }
        play.hear_answers();
        play
    }

    fn take(&mut self, action: &ActionOf<Cluster>) -> bool {
        let is_possible = !self.is_violated && self.world.offers(self.cluster, action);
        let Some(step) = is_possible
            .then(|| self.world.take(self.cluster, action))
            .flatten()
        else {
            return false;
        };
        self.is_violated = matches!(step.status, StepStatus::Violated(_));
        self.world = step.world;
        self.actions.push(action.clone());
        true
    }

    /// Has a `client` call its next request, or give up on its last. Tells whether it could.
    fn moves_on(&mut self, client: raftcheck_system::ServerId) -> bool {
        self.hear_answers();
        let is_next = |action: &ActionOf<Cluster>| match action.input {
            Input::Timer(Tick::Client(ClientTimer::Invoke(request))) => {
                self.workload.contains(&request)
            }
            Input::Timer(Tick::Client(ClientTimer::GiveUp(_))) => true,
            _ => false,
        };
        let mut actions = self.world.actions(self.cluster).into_iter();
        let next = actions.find(|action| action.actor == client && is_next(action));
        next.is_some_and(|action| self.take(&action))
    }

    /// Delivers each answer that a client waits for. Of several, it prefers one that breaks a property.
    fn hear_answers(&mut self) {
        let is_answer = |action: &&ActionOf<Cluster>| {
            matches!(
                action.input,
                Input::Deliver {
                    message: Packet::Answer(..),
                    ..
                }
            )
        };
        let is_harmless = |action: &ActionOf<Cluster>| {
            let step = self.world.take(self.cluster, action);
            step.is_none_or(|step| !matches!(step.status, StepStatus::Violated(_)))
        };
        let answers = self.world.network.iter().filter(is_answer).cloned();
        for answer in answers.sorted_by_key(is_harmless) {
            self.take(&answer);
        }
    }
}

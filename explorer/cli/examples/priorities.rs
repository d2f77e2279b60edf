//! Raft with election priorities: a leader hands over to a follower that outranks it.
//!
//! This shows the two ways to vary Raft. It replaces one named rule, and it wraps the server with
//! state, a message, a timer and a parameter of its own.

use std::collections::BTreeSet;
use std::process::ExitCode;

use raftcheck::raft::protocol::{Body, Position, Rules, Server, Timer};
use raftcheck::raft::{Packet, Raft};
use raftcheck::system::{Input, InputOf, Rename, ServerId};
use raftcheck::{Context, Variant};
use serde::{Deserialize, Serialize};

fn main() -> ExitCode {
    raftcheck::main_with::<Priorities>()
}

/// A spec's `[variant]` table.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Priorities {
    /// One for each server. If there are none, all are equal.
    #[serde(default)]
    priorities: Vec<u8>,
}

/// The followers that have claimed the leader's office in this term.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Rename)]
struct Claims {
    claimants: BTreeSet<ServerId>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Rename)]
struct Claim;

/// The leader hands over to this claimant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Rename)]
struct Yield(ServerId);

/// The paper's rule (§5.4.1), written out to be edited. No priority may excuse a log that is behind.
fn is_up_to_date(voter: &Server, candidate: Position) -> bool {
    let own = voter.log.last();
    candidate.term > own.term || candidate.term == own.term && candidate.index >= own.index
}

impl Priorities {
    fn of(&self, server: ServerId) -> u8 {
        self.priorities.get(server.index()).copied().unwrap_or(0)
    }
}

impl Variant for Priorities {
    const NAME: &'static str = "priorities";
    const SOURCE: &'static str = include_str!("priorities.rs");

    type State = Claims;
    type Message = Claim;
    type Timer = Yield;

    fn validate(&self, raft: &Raft) -> Result<(), String> {
        match self.priorities.len() {
            given if given == 0 || given == raft.plan.servers => Ok(()),
            given => Err(format!(
                "{given} priorities for {} servers",
                raft.plan.servers
            )),
        }
    }

    fn rules(&self, rules: &mut Rules) {
        rules.is_up_to_date = is_up_to_date;
    }

    fn kind(&self, server: ServerId) -> u64 {
        self.of(server).into()
    }

    fn on_raft(&self, context: &mut Context<'_, Self>, input: InputOf<Raft>) {
        let append = match &input {
            Input::Deliver {
                from,
                message: Packet::Peer(message),
            } => matches!(message.body, Body::Append(_)).then_some((*from, message.term)),
            _ => None,
        };
        context.pass(input);
        if let Some((leader, term)) = append
            && term == context.server().term
            && self.of(context.id) > self.of(leader)
        {
            context.send(leader, Claim);
        }
    }

    fn on_message(&self, context: &mut Context<'_, Self>, from: ServerId, _: Claim) {
        if context.server().is_leader() {
            context.own.claimants.insert(from);
        }
    }

    fn timers(&self, _: ServerId, server: &Server, claims: &Claims) -> Vec<Yield> {
        let is_ready =
            |claimant: &ServerId| server.takes_entries() && server.has_caught_up(*claimant);
        claims
            .claimants
            .iter()
            .copied()
            .filter(is_ready)
            .map(Yield)
            .collect()
    }

    fn on_timer(&self, context: &mut Context<'_, Self>, Yield(claimant): Yield) {
        context.fire(Timer::Transfer(claimant));
    }
}

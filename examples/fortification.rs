//! Leader fortification, on which CockroachDB's leader leases rest.
//!
//! A leader asks its followers for support. One that gives it neither stands nor votes until that support has
//! expired. So while a quorum supports the leader, nobody else can be elected, and it holds the lease.
//!
//! There is no clock here. In CockroachDB, a follower withdraws its support only after a timestamp that the leader
//! no longer relies on. Here the leader's `Expiry` timer is that moment, and its `Expired` message stands for the
//! time that then passes. A leader is fortified at most once a term.
//!
//! ```sh
//! cargo run --release --example fortification -- check examples/specs/fortification
//! ```

use std::process::ExitCode;

use raftcheck::properties::ServerSet;
use raftcheck::raft::protocol::{Body, Server, Timer};
use raftcheck::raft::{Packet, Raft, Tick};
use raftcheck::spec::Named;
use raftcheck::system::{Input, InputOf, Rename, ServerId, Term};
use raftcheck::{Context, Variant};
use serde::{Deserialize, Serialize};

fn main() -> ExitCode {
    raftcheck::main_with::<Fortification>()
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Fortification {
    /// The planted bug: a follower does not write to disk whom it supports.
    support_not_durable: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Rename)]
pub struct Support {
    /// The leader that it supports, which may be itself.
    supports: Option<ServerId>,
    /// Who supports it, until that expires. It outlasts the leader's office.
    supporters: ServerSet,
    /// Whether its supporters are a quorum.
    lease: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Rename)]
pub enum Fortify {
    SupportRequest,
    Support,
    Expired,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Rename)]
pub struct Expiry;

fn tell_voters(context: &mut Context<'_, Fortification>, message: &Fortify) {
    let voters = context.raft.config(context.server()).all_voters();
    for voter in (voters - ServerSet::of(context.id)).iter() {
        context.send(voter, message.clone());
    }
}

fn count_support(context: &mut Context<'_, Fortification>, supporter: ServerId) {
    context.own.supporters.extend([supporter]);
    let config = context.raft.config(context.server());
    context.own.lease = (context.raft.rules.commits)(context.raft, &config, context.own.supporters);
}

impl Variant for Fortification {
    const NAME: &'static str = "fortification";
    const SOURCE: &'static str = include_str!("fortification.rs");
    const INVARIANTS: Named = &[("one-lease", "servers.filter(s, s.own.lease).size() <= 1")];
    const MILESTONES: Named = &[("leased", "servers.exists(s, s.own.lease)")];

    type State = Support;
    type Message = Fortify;
    type Timer = Expiry;

    fn validate(&self, raft: &Raft) -> Result<(), String> {
        match raft.plan.next_changes(&raft.plan.initial).next() {
            None => Ok(()),
            Some(_) => {
                Err("this example does not carry support across a change of voters".to_owned())
            }
        }
    }

    fn on_raft(&self, context: &mut Context<'_, Self>, input: InputOf<Raft>) {
        let term = context.server().term;
        let led = context.server().is_leader();
        let (is_election, is_higher) = match &input {
            Input::Deliver {
                message: Packet::Peer(message),
                ..
            } => {
                let is_higher = message.term > term;
                (
                    is_higher && !matches!(message.body, Body::Append(_)),
                    is_higher,
                )
            }
            input => (
                matches!(input, Input::Timer(Tick::Server(Timer::Election(_)))),
                false,
            ),
        };
        // A supporter takes no part in an election. A fortified leader stays in its term until its support expires.
        if is_election && context.own.supports.is_some()
            || is_higher && !context.own.supporters.is_empty()
        {
            return;
        }
        context.pass(input);
        // A later term has a leader, so the lease is over.
        if context.server().term > term {
            context.own.supports = None;
        }
        if context.server().is_leader() && !led {
            context.own.supports = Some(context.id);
            count_support(context, context.id);
            tell_voters(context, &Fortify::SupportRequest);
        }
    }

    fn on_other_term(
        &self,
        context: &mut Context<'_, Self>,
        from: ServerId,
        term: Term,
        message: Fortify,
    ) {
        if message == Fortify::SupportRequest
            && term > context.server().term
            && context.own.supporters.is_empty()
        {
            context.enter_term(term);
            self.on_message(context, from, message);
        }
    }

    fn on_message(&self, context: &mut Context<'_, Self>, from: ServerId, message: Fortify) {
        match message {
            Fortify::SupportRequest => {
                context.own.supports = Some(from);
                context.send(from, Fortify::Support);
            }
            Fortify::Support if !context.own.supporters.is_empty() => count_support(context, from),
            Fortify::Expired if context.own.supports == Some(from) => context.own.supports = None,
            _ => {}
        }
    }

    fn timers(&self, _: ServerId, _: &Server, own: &Support) -> Vec<Expiry> {
        (!own.supporters.is_empty())
            .then_some(Expiry)
            .into_iter()
            .collect()
    }

    fn on_timer(&self, context: &mut Context<'_, Self>, _: Expiry) {
        *context.own = Support::default();
        tell_voters(context, &Fortify::Expired);
    }

    fn in_new_term(&self, own: &Support) -> Support {
        own.clone()
    }

    /// A leader's lease lasts through its crash, since clients were told when it ends.
    fn after_restart(&self, own: &Support) -> Support {
        match self.support_not_durable && own.supporters.is_empty() {
            true => Support::default(),
            false => own.clone(),
        }
    }
}

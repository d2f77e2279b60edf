//! Logless reconfiguration, as in MongoDB (Schultz, Zhou, Dardik and Tripakis, OPODIS 2021).
//!
//! A configuration is no entry of the log. Each server keeps the newest that it has heard of, by term and then by
//! version, and every message carries its sender's. A leader changes one voter at a time, and only once a quorum of
//! the old voters has both its configuration and all that is committed.
//!
//! ```sh
//! cargo run --release --example logless -- check examples/specs/logless
//! ```

use std::process::ExitCode;

use raftcheck::properties::{Config, ServerSet};
use raftcheck::raft::protocol::{Body, Message, Rules, Server, Timer};
use raftcheck::raft::{Packet, Raft, Tick};
use raftcheck::spec::{Membership, Named};
use raftcheck::system::{Input, InputOf, Rename, ServerId, Term};
use raftcheck::{Context, Variant};
use serde::{Deserialize, Serialize};

fn main() -> ExitCode {
    raftcheck::main_with::<Logless>()
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Logless {
    /// The planted bug: a leader does not wait until the voters have the committed entries.
    skips_log_check: bool,
}

/// A configuration, ordered by its term and then by its version.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Rename,
)]
pub struct Stamped {
    term: Term,
    version: u8,
    members: Config,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Rename)]
pub struct Member {
    /// It is on disk.
    config: Stamped,
    /// As leader, the followers that have answered with this very configuration.
    installed: ServerSet,
}

/// The leader tries to begin the spec's next change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Rename)]
pub struct ReconfigTimer;

impl Logless {
    fn may_change(&self, context: &Context<'_, Self>) -> bool {
        let leader = context.server();
        let voters = context.own.config.members.voters;
        let is_quorum = |followers: ServerSet| {
            2 * ((followers | ServerSet::of(context.id)) & voters).len() > voters.len()
        };
        let has_commits = |&id: &ServerId| {
            leader
                .progress(id)
                .is_some_and(|known| known.matched >= leader.commit)
        };
        // An entry of an earlier term may be committed without the leader knowing.
        let knows_commits = leader.has_committed_in_own_term() || leader.log.entries.is_empty();
        let log_is_safe = knows_commits && is_quorum(voters.iter().filter(has_commits).collect());
        is_quorum(context.own.installed) && (log_is_safe || self.skips_log_check)
    }

    fn on_peer(&self, context: &mut Context<'_, Self>, from: ServerId, message: Message) {
        let theirs = context.added.expect("every message has a configuration");
        let is_newer = |a: Stamped, b: Stamped| (a.term, a.version) > (b.term, b.version);
        let own = context.own.config;
        match message.body {
            // A candidate with an old configuration could be elected by voters that have been replaced.
            Body::RequestVote { .. } if is_newer(own, theirs) => return,
            Body::Append(_) if message.term >= context.server().term && is_newer(theirs, own) => {
                context.own.config = theirs;
            }
            Body::Accepted { .. } | Body::Rejected { .. }
                if context.server().is_leader() && message.term == own.term && theirs == own =>
            {
                context.own.installed.extend([from]);
            }
            _ => {}
        }
        let message = Packet::Peer(message);
        context.pass(Input::Deliver { from, message });
    }
}

impl Variant for Logless {
    const NAME: &'static str = "logless";
    const SOURCE: &'static str = include_str!("logless.rs");
    const INVARIANTS: Named = &[(
        "one-configuration-a-stamp",
        "servers.all(a, servers.all(b, a.own.config.term != b.own.config.term
            || a.own.config.version != b.own.config.version || a.voters == b.voters))",
    )];
    const MILESTONES: Named = &[(
        "changed-twice",
        "servers.exists(s, s.own.config.version == 2)",
    )];

    type State = Member;
    type Message = Stamped;
    type Timer = ReconfigTimer;

    fn validate(&self, raft: &Raft) -> Result<(), String> {
        match raft.options.membership {
            Membership::SingleServer => Ok(()),
            _ => Err("set protocol.membership = \"single-server\"".to_owned()),
        }
    }

    fn rules(&self, rules: &mut Rules) {
        rules.config_in_force = |_, _| Self::current().own.config.members;
    }

    fn start(&self, _: ServerId, raft: &Raft) -> Member {
        let mut member = Member::default();
        member.config.members = raft.plan.initial;
        member
    }

    fn on_raft(&self, context: &mut Context<'_, Self>, input: InputOf<Raft>) {
        match input {
            Input::Deliver {
                from,
                message: Packet::Peer(message),
            } => self.on_peer(context, from, message),
            Input::Timer(Tick::Server(Timer::BeginChange(_))) => {}
            input => context.pass(input),
        }
        // A new leader stamps its configuration, so that it outranks each that an earlier leader began.
        match context.server().is_leader() {
            true => context.own.config.term = context.server().term,
            false => context.own.installed = ServerSet::EMPTY,
        }
    }

    fn on_send(&self, context: &mut Context<'_, Self>, to: ServerId, message: Message) {
        context.send_raft(to, message, Some(context.own.config));
    }

    fn timers(&self, _: ServerId, server: &Server, _: &Member) -> Vec<ReconfigTimer> {
        server
            .is_leader()
            .then_some(ReconfigTimer)
            .into_iter()
            .collect()
    }

    fn on_timer(&self, context: &mut Context<'_, Self>, _: ReconfigTimer) {
        let current = context.own.config.members;
        // A leader never removes itself.
        let mut targets = context.raft.plan.next_changes(&current);
        let target = targets.find(|(_, target)| target.voters.contains(context.id));
        if let Some((_, members)) = target.filter(|_| self.may_change(context)) {
            context.own.config.members = members;
            context.own.config.version += 1;
            context.own.installed = ServerSet::EMPTY;
            context.act(|turn| {
                turn.track_members();
                turn.lead();
            });
        }
    }

    fn in_new_term(&self, own: &Member) -> Member {
        Member {
            config: own.config,
            ..Member::default()
        }
    }

    fn after_restart(&self, own: &Member) -> Member {
        self.in_new_term(own)
    }
}

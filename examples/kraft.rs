//! Pull-based replication, as in Kafka's KRaft (KIP-595).
//!
//! A leader never pushes entries. It announces itself, and each follower fetches from the end of its own log.
//! A fetch is also the acknowledgement of all that comes before it. If the leader lacks the follower's last
//! entry, it says where their logs may still agree, and the follower truncates to there.
//!
//! ```sh
//! cargo run --release --example kraft -- check examples/specs/kraft
//! ```

use std::process::ExitCode;

use raftcheck::properties::Index;
use raftcheck::raft::Raft;
use raftcheck::raft::protocol::{Append, Body, Log, Message, Position, Role, Server};
use raftcheck::spec::Named;
use raftcheck::system::{Rename, ServerId, Term};
use raftcheck::{Context, Variant};
use serde::{Deserialize, Serialize};

fn main() -> ExitCode {
    raftcheck::main_with::<Kraft>()
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Kraft {
    /// The planted bug: the leader counts a fetch's index before it has compared its term.
    counts_unchecked_fetch: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Rename)]
pub struct Follower {
    /// Whom it fetches from in this term.
    leader: Option<ServerId>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Rename)]
pub enum Pull {
    BeginEpoch,
    Fetch {
        after: Position,
    },
    Records(Append),
    /// The leader lacks the entry at `asked`. Its last entry of that term or an earlier one is at `end`.
    Divergence {
        asked: Position,
        end: Position,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Rename)]
pub struct FetchTimer;

/// The last entry of a `log` whose term is no higher than `term`.
fn end_of(log: &Log, term: Term) -> Position {
    let positions = (0..=log.last_index().0).filter_map(|index| log.position(Index(index)));
    positions
        .rev()
        .find(|entry| entry.term <= term)
        .unwrap_or_default()
}

impl Kraft {
    fn on_fetch(&self, context: &mut Context<'_, Self>, follower: ServerId, after: Position) {
        let log = context.server().log.clone();
        let agrees = log.contains(after);
        if agrees || self.counts_unchecked_fetch && after.index <= log.last_index() {
            context.act(|turn| turn.on_accepted(follower, after.index));
        }
        let reply = match agrees {
            true => Pull::Records(Append {
                prev: after,
                entries: log.after(after.index).iter().take(1).copied().collect(),
                commit: context.server().commit,
            }),
            false => Pull::Divergence {
                asked: after,
                end: end_of(&log, after.term),
            },
        };
        context.send(follower, reply);
    }
}

impl Variant for Kraft {
    const NAME: &'static str = "kraft";
    const SOURCE: &'static str = include_str!("kraft.rs");
    const MILESTONES: Named = &[(
        "all-fetch",
        "servers.filter(s, s.own.leader != null).size() == servers.size() - 1",
    )];

    type State = Follower;
    type Message = Pull;
    type Timer = FetchTimer;

    fn validate(&self, raft: &Raft) -> Result<(), String> {
        match raft.options.disk {
            raftcheck::spec::DiskMode::Instant => Ok(()),
            _ => Err("a fetch would acknowledge what is not on disk".to_owned()),
        }
    }

    /// Where Raft would push entries, the leader only says that it leads. The next fetch acknowledges them.
    fn on_send(&self, context: &mut Context<'_, Self>, to: ServerId, message: Message) {
        match message.body {
            Body::Append(_) => context.send(to, Pull::BeginEpoch),
            Body::Accepted { .. } => {}
            _ => context.send_raft(to, message, None),
        }
    }

    fn on_other_term(
        &self,
        context: &mut Context<'_, Self>,
        from: ServerId,
        term: Term,
        message: Pull,
    ) {
        if message == Pull::BeginEpoch && term > context.server().term {
            context.enter_term(term);
            self.on_message(context, from, message);
        }
    }

    fn on_message(&self, context: &mut Context<'_, Self>, from: ServerId, message: Pull) {
        let leads = context.server().is_leader();
        // A reply counts only for the fetch that the follower would send now. An old one could truncate entries
        // that the leader has counted since.
        let awaited = (context.own.leader == Some(from)).then(|| context.server().log.last());
        match message {
            Pull::BeginEpoch if !leads => {
                context.act(|turn| turn.role = Role::Follower);
                context.own.leader = Some(from);
            }
            Pull::Fetch { after } if leads => self.on_fetch(context, from, after),
            Pull::Records(records) if awaited == Some(records.prev) => {
                context.act(|turn| turn.on_append(from, &records));
            }
            Pull::Divergence { asked, end } if awaited == Some(asked) => context.act(|turn| {
                let kept = end.index.min(end_of(&turn.log, end.term).index);
                turn.log.truncate(kept);
            }),
            _ => {}
        }
    }

    fn timers(&self, _: ServerId, _: &Server, own: &Follower) -> Vec<FetchTimer> {
        own.leader.map(|_| FetchTimer).into_iter().collect()
    }

    fn on_timer(&self, context: &mut Context<'_, Self>, _: FetchTimer) {
        let after = context.server().log.last();
        if let Some(leader) = context.own.leader {
            context.send(leader, Pull::Fetch { after });
        }
    }
}

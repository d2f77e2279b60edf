//! From what an adapter shows to the view on which the properties judge any Raft.

use raftcheck_properties::{
    Command, Config, Entry, Index, Key, Ledger, Payload, Request, RequestId, Role, Roster,
    ServerSet, Snapshot, View,
};
use raftcheck_spec::{Invalid, Plan, Spec};
use raftcheck_system::{ServerId, Term};

use crate::wire::{self, About, Input, Members, Reply, ServerView};

const MAX_INDEX: usize = 100;

pub fn members(config: &Config) -> Members {
    let ids = |set: ServerSet| set.iter().map(|id| id.0).collect();
    Members {
        voters: ids(config.voters),
        incoming: ids(config.incoming),
        learners: ids(config.learners),
    }
}

/// A payload as the text that an adapter stores.
pub fn data(payload: Payload) -> String {
    if payload == Payload::Blank {
        String::new()
    } else {
        serde_json::to_string(&payload).expect("it is plain data")
    }
}

fn payload(data: &str) -> Option<Payload> {
    if data.is_empty() {
        Some(Payload::Blank)
    } else {
        serde_json::from_str(data).ok()
    }
}

/// A read as the number that an adapter knows it by.
pub fn read_id(request: Request) -> Option<u16> {
    let Command::Get(Key(key)) = request.command else {
        return None;
    };
    Some(1000 * u16::from(request.id.client.0) + 10 * u16::from(request.id.number) + u16::from(key))
}

pub fn read(id: u16) -> (RequestId, Key) {
    (
        RequestId {
            client: ServerId((id / 1000) as u8),
            number: (id / 10 % 100) as u8,
        },
        Key((id % 10) as u8),
    )
}

impl From<wire::Role> for Role {
    fn from(role: wire::Role) -> Self {
        match role {
            wire::Role::Follower => Self::Follower,
            wire::Role::PreCandidate => Self::PreCandidate,
            wire::Role::Candidate => Self::Candidate,
            wire::Role::Leader => Self::Leader,
        }
    }
}

/// Reads an adapter's replies in the light of one spec.
pub struct Translator {
    pub plan: Plan,
    pub roster: Roster,
    /// How many keys the state machine has.
    keys: u8,
}

impl Translator {
    pub fn new(spec: &Spec) -> Result<Self, Invalid> {
        let plan = Plan::of(spec)?;
        Ok(Self {
            roster: plan.roster(spec),
            plan,
            keys: spec.bounds.keys,
        })
    }

    /// The changes of members that a leader with this log may be asked for.
    pub fn changes(&self, shown: &ServerView) -> Vec<Input> {
        let latest = self
            .roster
            .config_after(&self.entries(&shown.log, &|_| Term::ZERO));
        if latest.is_joint() {
            return vec![Input::FinishChange];
        }
        self.plan
            .next_changes(&latest)
            .map(|(_, target)| Input::Change {
                to: members(&target),
            })
            .collect()
    }

    /// Refuses what would make no sense to the properties. A mere bug in Raft is theirs to find.
    pub fn validate(
        &self,
        Reply {
            view,
            sent,
            served,
            renumbers,
            ..
        }: &Reply,
    ) -> Result<(), String> {
        let entries = || view.log.iter().chain(view.durable.iter().flatten());
        let in_configs = entries()
            .flat_map(|entry| &entry.config)
            .flat_map(|config| [&config.voters, &config.incoming, &config.learners]);
        let mut servers = in_configs
            .flatten()
            .copied()
            .chain(view.vote)
            .chain(view.matched.keys().chain(view.next.keys()).copied())
            .chain(sent.iter().map(|message| message.to));
        let in_messages = sent.iter().map(|message| match message.about {
            About::Append {
                after,
                last,
                commit,
            } => after.max(last).max(commit),
            About::AppendAccepted { last }
            | About::AppendRejected { after: last }
            | About::InstallSnapshot { last } => last,
            _ => 0,
        });
        let lengths = [view.log.len(), view.durable.as_ref().map_or(0, Vec::len)];
        let mut terms = entries()
            .map(|entry| entry.term)
            .chain(sent.iter().map(|message| message.term))
            .chain([view.term]);
        let is_asked = |&id: &u16| {
            let (RequestId { client, .. }, key) = read(id);
            (self.plan.servers..self.plan.worker().index()).contains(&client.index())
                && key.0 < self.keys
        };
        if let Some(id) = servers.find(|&id| usize::from(id) >= self.plan.servers) {
            Err(format!("there is no server {id}: they are numbered from 0"))
        } else if in_messages
            .chain([view.commit])
            .map(usize::from)
            .chain(lengths)
            .any(|index| index > MAX_INDEX)
        {
            Err(format!("an index is above {MAX_INDEX}"))
        } else if !renumbers && terms.any(|term| term > u16::MAX.into()) {
            Err(format!("a term is above {}", u16::MAX))
        } else if usize::from(view.compacted.max(view.applied)) > view.log.len() {
            Err("its log must have every entry that it has compacted or applied".to_owned())
        } else if let Some(entry) = entries().find(|entry| payload(&entry.data).is_none()) {
            Err(format!(
                "an entry's data is not as it was proposed: {:?}",
                entry.data
            ))
        } else {
            served
                .iter()
                .find(|id| !is_asked(id))
                .map_or(Ok(()), |id| Err(format!("there is no read {id}")))
        }
    }

    /// Each configuration but the end of a joint stage begins the spec's next change.
    pub fn entries(&self, log: &[wire::Entry], term: &dyn Fn(u32) -> Term) -> Vec<Entry> {
        let mut last = self.plan.initial;
        let entry = |entry: &wire::Entry| {
            let config = entry.config.as_ref().map(|members| {
                let [voters, incoming, learners] =
                    [&members.voters, &members.incoming, &members.learners]
                        .map(|ids| ids.iter().copied().map(ServerId).collect());
                let changes = if last.is_joint() {
                    last.changes
                } else {
                    last.changes << 1 | 1
                };
                last = Config {
                    voters,
                    incoming,
                    learners,
                    changes,
                    ..last
                };
                Payload::Config(last)
            });
            Entry {
                term: term(entry.term),
                payload: config
                    .or_else(|| payload(&entry.data))
                    .expect("it was validated"),
            }
        };
        log.iter().map(entry).collect()
    }

    fn ledger(&self, log: &[Entry], compacted: u8) -> Ledger {
        let (gone, kept) = log.split_at(log.len().min(compacted.into()));
        let snapshot = |last: &Entry| Snapshot {
            index: Index::of(gone.len()),
            term: last.term,
            config: self.roster.config_after(gone),
            machine: self.roster.replay(gone),
        };
        Ledger {
            snapshot: gone.last().map(snapshot).map(Box::new),
            entries: kept.to_vec(),
        }
    }

    /// The view of a server, given the `term` that each number stands for.
    pub fn view(&self, shown: &ServerView, term: &dyn Fn(u32) -> Term) -> View {
        let log = self.entries(&shown.log, term);
        let applied = &log[..shown.applied.into()];
        View {
            role: shown.role.into(),
            term: term(shown.term),
            voted_for: shown.vote.map(ServerId),
            log: self.ledger(&log, shown.compacted),
            flushed: shown
                .durable
                .as_ref()
                .map(|durable| self.ledger(&self.entries(durable, term), shown.compacted)),
            commit: Index(shown.commit),
            applied: Index(shown.applied),
            machine: self.roster.replay(applied),
            config: self
                .roster
                .config_after(if self.roster.on_apply { applied } else { &log }),
            matched: (shown.matched.iter())
                .map(|(&id, &index)| (ServerId(id), Index(index)))
                .collect(),
            ..View::default()
        }
    }
}

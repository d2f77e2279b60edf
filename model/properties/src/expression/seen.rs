//! What an expression can read of a server, and of a message.

use std::collections::BTreeSet;

use raftcheck_system::{Rename, ServerId, Shown};

use crate::{Cause, Index, Key, StepKind, View, What};

/// A field of a server.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum Field {
    Name,
    Role,
    Term,
    Vote,
    Log,
    LastIndex,
    Compacted,
    Flushed,
    Commit,
    Applied,
    Values,
    Voters,
    Learners,
    Joint,
    MatchIndex,
    NextIndex,
    Upgraded,
    Own,
}

/// What an expression reads of each actor.
#[derive(Clone, Debug, Default)]
pub struct Reads {
    pub fields: BTreeSet<Field>,
    /// The fields of `own` that it reads.
    pub own: BTreeSet<String>,
    /// Whether it reads `own` as a whole.
    pub all_own: bool,
    pub calls: bool,
    /// How many keys of the state machine there are to read.
    pub keys: u8,
}

/// What an expression reads of one actor, and nothing else, so that the engine asks again only when that changes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Rename)]
pub struct Seen {
    fields: Vec<(String, Shown)>,
    calls: Vec<Shown>,
}

impl Seen {
    pub fn of(view: &View, reads: &Reads) -> Self {
        let field = |&field: &Field| Some((field.to_string(), read(view, field, reads)?));
        let calls = view.calls.iter().filter(|_| reads.calls);
        let calls = calls.map(|(effect, owner)| {
            // An effect's number only has to tell it from the others.
            let number = i64::from(effect.client.0) << u8::BITS | i64::from(effect.number);
            Shown::record([
                ("effect", Shown::Number(number)),
                ("owner", Shown::of(owner)),
            ])
        });
        Self {
            fields: reads.fields.iter().filter_map(field).collect(),
            calls: calls.collect(),
        }
    }

    /// The server `id`. It always has its name, so two servers are never equal.
    pub fn of_server(&self, id: ServerId) -> Shown {
        let name = (Field::Name.to_string(), Shown::Server(id));
        Shown::Record(self.fields.iter().cloned().chain([name]).collect())
    }

    pub fn calls(&self) -> &[Shown] {
        &self.calls
    }
}

fn name(server: Option<ServerId>) -> Shown {
    server.map_or(Shown::Text(String::new()), Shown::Server)
}

fn read(view: &View, field: Field, reads: &Reads) -> Option<Shown> {
    let by_follower = |indexes: &[(ServerId, Index)]| {
        Shown::map(
            indexes
                .iter()
                .map(|(id, index)| (Shown::Server(*id), Shown::of(index))),
        )
    };
    Some(match field {
        Field::Name => return None,
        Field::Role => Shown::Text(view.role.to_string()),
        Field::Term => Shown::Term(view.term),
        Field::Vote => name(view.voted_for),
        Field::Log => {
            let entries = view.log.indexed().map(|(index, entry)| {
                Shown::record([
                    ("index", Shown::of(&index)),
                    ("term", Shown::Term(entry.term)),
                ])
            });
            Shown::List(entries.collect())
        }
        Field::LastIndex => Shown::of(&view.log.last_index()),
        Field::Compacted => Shown::of(&view.log.compacted()),
        Field::Flushed => {
            let disk = view.durable_log();
            let missing = view.log.missing_from(disk).next();
            let last = view.log.last_index().min(disk.last_index());
            Shown::of(&missing.map_or(last, |(index, _)| last.min(index - 1)))
        }
        Field::Commit => Shown::of(&view.commit),
        Field::Applied => Shown::of(&view.applied),
        Field::Values => {
            let value = |key: Key| (key.to_string(), Shown::of(&view.machine.values[key]));
            Shown::Record((0..reads.keys).map(Key).map(value).collect())
        }
        Field::Voters => Shown::of(&view.config.all_voters()),
        Field::Learners => Shown::of(&(view.config.learners - view.config.all_voters())),
        Field::Joint => Shown::Flag(view.config.is_joint()),
        Field::MatchIndex => by_follower(&view.matched),
        Field::NextIndex => by_follower(&view.next),
        Field::Upgraded => Shown::Flag(view.upgraded),
        Field::Own => match &view.own {
            Shown::Record(fields) if !reads.all_own => {
                let read = fields.iter().filter(|(name, _)| reads.own.contains(name));
                Shown::Record(read.cloned().collect())
            }
            whole => whole.clone(),
        },
    })
}

/// A message for the actor `to`, or one of its timers. It has only the fields that its kind has.
pub fn message(cause: &Cause, to: ServerId) -> Shown {
    let kind = match &cause.own {
        Some(name) => name.replace(' ', "-"),
        None => StepKind::from(cause.what).to_string(),
    };
    let mut fields = vec![
        ("kind", Shown::Text(kind)),
        ("from", name(cause.from)),
        ("to", Shown::Server(to)),
    ];
    fields.extend(cause.term.map(|term| ("term", Shown::Term(term))));
    fields.extend((!cause.fields.is_nothing()).then(|| ("own", cause.fields.clone())));
    let indexes = match cause.what {
        What::Append {
            after,
            last,
            commit,
            ..
        } => vec![("prev", after), ("last", last), ("commit", commit)],
        What::AppendAccepted { last, .. } | What::InstallSnapshot { last, .. } => {
            vec![("last", last)]
        }
        What::AppendRejected { after, .. } => vec![("prev", after)],
        _ => Vec::new(),
    };
    fields.extend(
        indexes
            .into_iter()
            .map(|(name, index)| (name, Shown::of(&index))),
    );
    if let What::VoteReply { granted } = cause.what {
        fields.push(("granted", Shown::Flag(granted)));
    }
    Shown::record(fields)
}

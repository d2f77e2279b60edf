//! What an expression can read of a server.

use std::collections::{BTreeSet, HashMap};

use cel::Value;
use raftcheck_system::{Rename, Renaming, ServerId, Term, numbering, rename_fields};

use crate::{Index, Role, ServerSet, View};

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
    strum::VariantNames,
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
    Commit,
    Applied,
    Voters,
    Learners,
    Joint,
}

rename_fields!(Field);

/// The fields of a server that an expression reads, and no others, so that the engine asks again only when one of those changes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Seen(Vec<(Field, Datum)>);

rename_fields!(Seen: 0);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Datum {
    Flag(bool),
    Index(Index),
    Role(Role),
    Term(Term),
    Server(Option<ServerId>),
    Servers(ServerSet),
    Log(Vec<(Index, Term)>),
}

impl Rename for Datum {
    fn rename(&mut self, to: Renaming<'_>) {
        match self {
            Self::Term(term) => term.rename(to),
            Self::Server(server) => server.rename(to),
            Self::Servers(servers) => servers.rename(to),
            Self::Log(log) => log.rename(to),
            Self::Flag(_) | Self::Index(_) | Self::Role(_) => {}
        }
    }
}

impl Seen {
    pub fn of(view: &View, fields: &BTreeSet<Field>) -> Self {
        let datum = |field: Field| {
            Some(match field {
                Field::Name => return None,
                Field::Role => Datum::Role(view.role),
                Field::Term => Datum::Term(view.term),
                Field::Vote => Datum::Server(view.voted_for),
                Field::Log => Datum::Log(
                    view.log
                        .indexed()
                        .map(|(index, entry)| (index, entry.term))
                        .collect(),
                ),
                Field::LastIndex => Datum::Index(view.log.last_index()),
                Field::Compacted => Datum::Index(view.log.compacted()),
                Field::Commit => Datum::Index(view.commit),
                Field::Applied => Datum::Index(view.applied),
                Field::Voters => Datum::Servers(view.config.all_voters()),
                Field::Learners => Datum::Servers(view.config.learners - view.config.all_voters()),
                Field::Joint => Datum::Flag(view.config.is_joint()),
            })
        };
        Self(
            fields
                .iter()
                .filter_map(|&field| Some((field, datum(field)?)))
                .collect(),
        )
    }

    /// The server `id` as CEL sees it. It always has its name, so two servers are never equal.
    pub fn value(&self, id: ServerId, names: &[String]) -> Value {
        let name = |id: ServerId| Value::from(names[id.index()].as_str());
        let term = |term: Term| Value::Int(numbering::number(term).into());
        let index = |index: Index| Value::Int(index.0.into());
        let value = |datum: &Datum| match datum {
            Datum::Flag(flag) => Value::Bool(*flag),
            Datum::Index(at) => index(*at),
            Datum::Role(role) => role.to_string().into(),
            Datum::Term(own) => term(*own),
            Datum::Server(server) => server.map_or_else(|| "".into(), name),
            Datum::Servers(servers) => servers.iter().map(name).collect::<Vec<_>>().into(),
            Datum::Log(log) => log
                .iter()
                .map(|&(at, of)| HashMap::from([("index", index(at)), ("term", term(of))]))
                .collect::<Vec<_>>()
                .into(),
        };
        let fields = self
            .0
            .iter()
            .map(|(field, datum)| (field.to_string(), value(datum)));
        fields
            .chain([(Field::Name.to_string(), name(id))])
            .collect::<HashMap<_, _>>()
            .into()
    }
}

//! The types of expressions, and the fields that each has.

use std::fmt;

use raftcheck_system::Shown;
use strum::{VariantArray, VariantNames};

use super::seen::Field;
use crate::{Key, Role};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Bool,
    Int,
    Term,
    Name,
    Role,
    /// The kind of a message or timer.
    Kind,
    /// One of these strings. What it meets decides whether they are names, roles or kinds.
    Strings(Vec<String>),
    Null,
    Server,
    Message,
    /// What a reader would call it, and its fields.
    Record(&'static str, Vec<(String, Type)>),
    List(Box<Type>),
    /// A list that was made from a map, and so has no order.
    Unordered(Box<Type>),
    Map(Box<Type>, Box<Type>),
    /// What an empty list holds.
    Anything,
    /// A part of `own` whose type shows only in a run.
    Dynamic,
    /// A part of `own` that does not show its own parts.
    Opaque,
}

impl Type {
    pub fn list(self) -> Self {
        Self::List(Box::new(self))
    }

    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(Box::new(key), Box::new(value))
    }

    pub fn record<'n>(
        what: &'static str,
        fields: impl IntoIterator<Item = (&'n str, Self)>,
    ) -> Self {
        Self::Record(what, named(fields))
    }

    /// The type of every value of which `sample` is one.
    pub fn of(sample: &Shown) -> Self {
        match sample {
            Shown::Flag(_) => Self::Bool,
            Shown::Number(_) => Self::Int,
            Shown::Term(_) => Self::Term,
            Shown::Server(_) => Self::Name,
            Shown::Record(fields) => {
                let fields = fields
                    .iter()
                    .map(|(name, value)| (name.as_str(), Self::of(value)));
                Self::record("this part of `own`", fields)
            }
            Shown::Opaque(_) => Self::Opaque,
            _ => Self::Dynamic,
        }
    }

    /// The type of a server's `field`, if its state machine has so many `keys`.
    fn of_field(field: Field, keys: u8) -> Self {
        use Field::*;
        match field {
            Name | Vote => Self::Name,
            Role => Self::Role,
            Term => Self::Term,
            Log => Self::record("an entry", [("index", Self::Int), ("term", Self::Term)]).list(),
            LastIndex | Compacted | Flushed | Commit | Applied => Self::Int,
            Values => {
                let keys = (0..keys).map(|key| (Key(key).to_string(), Self::Int));
                Self::Record("the state machine", keys.collect())
            }
            Voters | Learners => Self::Name.list(),
            Joint | Upgraded => Self::Bool,
            MatchIndex | NextIndex => Self::map(Self::Name, Self::Int),
            Own => Self::Dynamic,
        }
    }

    /// Its fields, if they are fixed.
    pub fn fields(&self, keys: u8) -> Option<Vec<(String, Self)>> {
        Some(match self {
            Self::Record(_, fields) => fields.clone(),
            Self::Server => (Field::VARIANTS.iter())
                .map(|&field| (field.to_string(), Self::of_field(field, keys)))
                .collect(),
            Self::Message => named([
                ("kind", Self::Kind),
                ("from", Self::Name),
                ("to", Self::Name),
                ("term", Self::Term),
                ("prev", Self::Int),
                ("last", Self::Int),
                ("commit", Self::Int),
                ("granted", Self::Bool),
                ("own", Self::Dynamic),
            ]),
            _ => return None,
        })
    }
}

fn named<'n>(fields: impl IntoIterator<Item = (&'n str, Type)>) -> Vec<(String, Type)> {
    fields
        .into_iter()
        .map(|(name, of)| (name.to_owned(), of))
        .collect()
}

/// The roles that a server can have.
pub fn roles() -> &'static [&'static str] {
    &<Role as VariantNames>::VARIANTS[..Role::Outsider as usize]
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bool => "true or false",
            Self::Int => "a number",
            Self::Term => "a term",
            Self::Name => "a server's name",
            Self::Role => "a role",
            Self::Kind => "a kind of step",
            Self::Strings(all) if all.iter().all(|one| roles().contains(&one.as_str())) => "a role",
            Self::Strings(_) => "a string",
            Self::Null => "null",
            Self::Server => "a server",
            Self::Message => "a message",
            Self::Record(what, _) => what,
            Self::List(_) => "a list",
            Self::Unordered(_) => "a list that was made from a map and has no order",
            Self::Map(..) => "a map",
            Self::Anything => "anything",
            Self::Dynamic | Self::Opaque => "a part of `own`",
        })
    }
}

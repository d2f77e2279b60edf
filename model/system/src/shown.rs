//! A value of any type, taken apart for a reader or an expression.

use std::fmt::Debug;

use serde::{Deserialize, Serialize};

use crate::{Rename, Renaming, ServerId, Term, numbering};

/// What [`Rename::show`] makes of a value. Its servers and terms are still such, so they can be renamed, and
/// written by their names.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shown {
    #[default]
    Nothing,
    Flag(bool),
    Number(i64),
    Text(String),
    Term(Term),
    Server(ServerId),
    List(Vec<Shown>),
    /// Its items are sorted.
    Set(Vec<Shown>),
    /// Its entries are sorted.
    Map(Vec<(Shown, Shown)>),
    /// The fields of a struct, by name.
    Record(Vec<(String, Shown)>),
    /// A case of an enum, with its fields.
    Case(String, Box<Shown>),
    /// The `Debug` text of a value that does not show its parts. No expression can read it.
    Opaque(String),
}

impl Shown {
    pub fn of(value: &(impl Rename + Debug)) -> Self {
        // This text is only for a reader, so a term's number in it decides nothing.
        let text = || Self::Opaque(numbering::unwatched(|| format!("{value:?}")));
        value.show().unwrap_or_else(text)
    }

    pub fn record<'n>(fields: impl IntoIterator<Item = (&'n str, Self)>) -> Self {
        let named = |(name, value): (&str, Self)| (name.to_owned(), value);
        Self::Record(fields.into_iter().map(named).collect())
    }

    pub fn case(name: &str, fields: Self) -> Self {
        Self::Case(name.to_owned(), Box::new(fields))
    }

    pub fn set(items: impl IntoIterator<Item = Self>) -> Self {
        let mut items = Vec::from_iter(items);
        items.sort_unstable();
        Self::Set(items)
    }

    pub fn map(entries: impl IntoIterator<Item = (Self, Self)>) -> Self {
        let mut entries = Vec::from_iter(entries);
        entries.sort_unstable();
        Self::Map(entries)
    }

    pub fn is_nothing(&self) -> bool {
        matches!(self, Self::Nothing)
    }

    /// The fields of a record. Anything else has none.
    pub fn fields(&self) -> &[(String, Self)] {
        match self {
            Self::Record(fields) => fields,
            _ => &[],
        }
    }

    pub fn field(&self, name: &str) -> Option<&Self> {
        let mut fields = self.fields().iter();
        fields.find(|(own, _)| own == name).map(|(_, value)| value)
    }
}

impl Rename for Shown {
    fn rename(&mut self, to: Renaming<'_>) {
        match self {
            Self::Term(term) => term.rename(to),
            Self::Server(server) => server.rename(to),
            Self::List(items) => items.rename(to),
            Self::Set(items) => {
                items.rename(to);
                items.sort_unstable();
            }
            Self::Map(entries) => {
                entries.rename(to);
                entries.sort_unstable();
            }
            Self::Record(fields) => fields.rename(to),
            Self::Case(_, fields) => fields.rename(to),
            Self::Nothing | Self::Flag(_) | Self::Number(_) | Self::Text(_) | Self::Opaque(_) => {}
        }
    }

    fn show(&self) -> Option<Self> {
        Some(self.clone())
    }
}

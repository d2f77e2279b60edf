//! The messages and timers of a variant: Raft's, and its own.

use heck::ToKebabCase;
use raftcheck_cluster::Signal;
use raftcheck_properties::Cause;
use raftcheck_raft::{Message, Timer};
use raftcheck_system::{Rename, Shown, Term};
use serde::{Deserialize, Serialize};

use super::Storable;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Rename)]
#[serde(rename_all = "kebab-case")]
pub enum VariantMessage<M> {
    /// A message of the variant's own, with the term in which it was sent.
    Own(Term, M),
    /// A message of Raft's, with the fields that the variant has added.
    Extended { body: Message, added: M },
    #[serde(untagged)]
    Raft(Message),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Rename)]
#[serde(rename_all = "kebab-case")]
pub enum VariantTimer<T> {
    Own(T),
    #[serde(untagged)]
    Raft(Timer),
}

impl<M> VariantMessage<M> {
    /// Raft's part of it.
    pub fn raft(&self) -> Option<&Message> {
        match self {
            Self::Raft(message) | Self::Extended { body: message, .. } => Some(message),
            Self::Own(..) => None,
        }
    }
}

/// What stories call a message or timer of the variant's own, and its fields. If it shows no parts, it goes by its
/// `Debug` text.
fn name_and_fields<T: Storable>(own: &T) -> (String, Shown) {
    let (name, fields) = match Shown::of(own) {
        Shown::Opaque(text) => return (text, Shown::Nothing),
        Shown::Case(name, fields) => (name, *fields),
        fields => {
            let path = std::any::type_name::<T>();
            (
                path.rsplit("::").next().unwrap_or(path).to_kebab_case(),
                fields,
            )
        }
    };
    let fields = if fields.is_nothing() {
        Shown::record([])
    } else {
        fields
    };
    (name.replace('-', " "), fields)
}

impl<M: Storable> Signal for VariantMessage<M> {
    fn cause(&self) -> Cause {
        match self {
            Self::Raft(message) => message.cause(),
            Self::Extended { body, added } => Cause {
                fields: Shown::of(added),
                ..body.cause()
            },
            Self::Own(term, message) => {
                let (name, fields) = name_and_fields(message);
                Cause {
                    fields,
                    ..Cause::own_message(*term, name)
                }
            }
        }
    }

    fn term(&self) -> Term {
        match self {
            Self::Raft(message) | Self::Extended { body: message, .. } => message.term,
            Self::Own(term, _) => *term,
        }
    }

    fn is_from_forced_cluster(&self) -> Option<bool> {
        self.raft()?.is_from_forced_cluster()
    }
}

impl<T: Storable> Signal for VariantTimer<T> {
    fn cause(&self) -> Cause {
        match self {
            Self::Raft(timer) => timer.cause(),
            Self::Own(timer) => {
                let (name, fields) = name_and_fields(timer);
                Cause {
                    fields,
                    ..Cause::own_timer(name)
                }
            }
        }
    }
}

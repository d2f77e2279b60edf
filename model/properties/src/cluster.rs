//! What the properties know of a cluster, and how they name things in it.

use itertools::Itertools;
use raftcheck_system::ServerId;

use crate::{Entry, Payload};

#[derive(Clone, Debug)]
pub struct Cluster {
    pub names: Vec<String>,
    /// How many votes elect a leader, if not a majority.
    pub election_quorum: Option<usize>,
}

impl Cluster {
    pub fn name(&self, id: ServerId) -> &str {
        &self.names[id.index()]
    }

    /// "A", "A and B", or "A, B and C".
    pub fn list(&self, ids: impl IntoIterator<Item = ServerId>) -> String {
        and_list(ids.into_iter().map(|id| self.name(id)))
    }

    /// "term 2", with what the entry carries if that matters.
    pub fn entry(&self, entry: &Entry) -> String {
        match entry.payload {
            Payload::Blank => format!("term {}", entry.term),
            Payload::Value(value) => format!("term {}, value {value}", entry.term),
        }
    }

    /// Whether these servers' votes would elect a leader.
    pub(crate) fn can_elect(&self, servers: &[ServerId]) -> bool {
        self.election_quorum
            .map_or(2 * servers.len() > self.names.len(), |size| servers.len() >= size)
    }
}

/// "a", "a and b", or "a, b and c".
pub fn and_list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items = items.into_iter().map(|item| item.to_string()).collect_vec();
    match &items[..] {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}

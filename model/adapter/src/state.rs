//! The state of an implementation's server, as far as it can be held outside that implementation.

use std::collections::BTreeSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use raftcheck_system::{Rename, Renaming, ServerId};
use serde::Serialize;
use xxhash_rust::xxh3::Xxh3;

use crate::opaque::Opaque;
use crate::wire::{Input, Members, Reply, ServerView};

/// One state of an adapter's server. Two are equal if the adapter showed the same, whatever their histories.
#[derive(Clone)]
pub struct ServerState(Arc<Known>);

/// What is known of a server.
pub struct Known {
    pub observed: Observation,
    digest: u128,
    /// Inputs that bring a new server here.
    pub history: Vec<Arc<Input>>,
    /// Whether the history was never run under these names.
    pub is_renamed: bool,
}

/// All that the adapter shows of a server.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Observation {
    #[serde(skip)]
    pub id: u8,
    #[serde(rename = "view")]
    pub shown: ServerView,
    pub key: Option<Opaque>,
    pub steps: BTreeSet<String>,
}

impl Observation {
    pub fn of(id: u8, reply: &Reply) -> Self {
        Self {
            id,
            shown: reply.view.clone(),
            key: reply.key.clone(),
            steps: reply.steps.clone(),
        }
    }

    pub fn is_that_of(&self, reply: &Reply) -> bool {
        let Self {
            id: _,
            shown,
            key,
            steps,
        } = self;
        (shown, key, steps) == (&reply.view, &reply.key, &reply.steps)
    }
}

impl ServerState {
    pub fn new(observed: Observation, history: Vec<Arc<Input>>, is_renamed: bool) -> Self {
        let mut digest = Xxh3::new();
        observed.hash(&mut digest);
        if observed.key.is_none() {
            history.hash(&mut digest);
        }
        Self(Arc::new(Known {
            observed,
            digest: digest.digest128(),
            history,
            is_renamed,
        }))
    }

    /// The server that is `observed` once it has been given the `input`.
    pub fn after(&self, input: &Arc<Input>, observed: Observation) -> Self {
        Self::new(
            observed,
            self.history.iter().chain([input]).cloned().collect(),
            self.is_renamed,
        )
    }
}

impl std::ops::Deref for ServerState {
    type Target = Known;

    fn deref(&self) -> &Known {
        &self.0
    }
}

impl PartialEq for ServerState {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Eq for ServerState {}

impl Hash for ServerState {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

impl fmt::Debug for ServerState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.observed.fmt(f)
    }
}

fn rename_id(id: &mut u8, to: Renaming<'_>) {
    *id = to.of(&ServerId(*id)).0;
}

impl Rename for Members {
    fn rename(&mut self, to: Renaming<'_>) {
        for set in [&mut self.voters, &mut self.incoming, &mut self.learners] {
            *set = set.iter().map(|&id| to.of(&ServerId(id)).0).collect();
        }
    }
}

impl Rename for Input {
    fn rename(&mut self, to: Renaming<'_>) {
        match self {
            Self::Message { from, body } => {
                rename_id(from, to);
                body.rename(to);
            }
            Self::Change { to: members } => members.rename(to),
            Self::Transfer { to: target } => rename_id(target, to),
            Self::Boot(disk) => {
                disk.vote.iter_mut().for_each(|id| rename_id(id, to));
                (disk.log.iter_mut()).for_each(|entry| entry.config.rename(to));
            }
            _ => {}
        }
    }
}

impl Rename for ServerState {
    fn rename(&mut self, to: Renaming<'_>) {
        if to.servers.is_empty() {
            return;
        }
        let mut observed = self.observed.clone();
        let ServerView {
            vote,
            log,
            durable,
            matched,
            next,
            ..
        } = &mut observed.shown;
        for indexes in [matched, next] {
            let renamed = |(&id, &index)| (to.of(&ServerId(id)).0, index);
            *indexes = indexes.iter().map(renamed).collect();
        }
        vote.iter_mut()
            .chain([&mut observed.id])
            .for_each(|id| rename_id(id, to));
        log.iter_mut()
            .chain(durable.iter_mut().flatten())
            .for_each(|entry| entry.config.rename(to));
        observed.key.rename(to);
        *self = Self::new(
            observed,
            self.history
                .iter()
                .map(|input| Arc::new(to.of(&**input)))
                .collect(),
            true,
        );
    }
}

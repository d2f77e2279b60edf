//! The state of one actor. A system has one type of actor, so servers and outsiders share it.

use raftcheck_system::{Rename, Renaming};

use crate::erased::AnyState;
use crate::outside::Outsider;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Server(ServerNode),
    Outsider(Box<Outsider>),
}

/// A server, with what the cluster knows of it and it does not.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ServerNode {
    /// Which of the cluster's replicas the server runs.
    pub(crate) replica: u8,
    /// Whether the spec's partition has reached the server.
    pub(crate) is_cut: bool,
    pub(crate) state: AnyState,
}

impl Node {
    pub(crate) fn server(&self) -> Option<&ServerNode> {
        match self {
            Self::Server(server) => Some(server),
            Self::Outsider(_) => None,
        }
    }

    pub(crate) fn outsider(&self) -> Option<&Outsider> {
        match self {
            Self::Server(_) => None,
            Self::Outsider(outsider) => Some(outsider),
        }
    }
}

impl ServerNode {
    pub(crate) fn with(&self, state: AnyState) -> Self {
        Self { state, ..*self }
    }
}

/// Only servers are alike, and only they have terms.
impl Rename for Node {
    fn rename(&mut self, to: Renaming<'_>) {
        if let Self::Server(server) = self {
            server.state.rename(to);
        }
    }
}

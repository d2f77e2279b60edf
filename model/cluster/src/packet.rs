//! What the network carries, and what an actor does of its own accord.

use raftcheck_properties::{Outcome, Request, RequestId};
use raftcheck_system::{Rename, Renaming};
use serde::{Deserialize, Serialize};

/// Whatever the network carries. `M` is what servers send each other.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Packet<M> {
    Peer(M),
    Request(Request),
    Answer(Request, Outcome),
    Effect(EffectMessage),
}

/// Whatever an actor does of its own accord. `T` is a server's timer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tick<T> {
    Server(T),
    Client(ClientTimer),
    WorkerCrash,
    /// The spec's partition reaches a server.
    Partition,
    /// A server restarts with the new release of the spec's upgrade.
    Upgrade,
    /// A server restarts with the old release.
    RollBack,
    /// Offered in place of a server's timers if listing them panics. The step panics too, so the
    /// panic gets a trace.
    ListTimers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClientTimer {
    Invoke(Request),
    Retry,
    /// The client stops waiting and moves on. The operation may still take effect.
    GiveUp(Request),
}

/// A message about an outside effect. An effect's key is the id of the request that ordered it, so it
/// is the same for every owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EffectMessage {
    /// From a leader to the worker: the outbox has this intent.
    Intent(RequestId),
    Call {
        effect: RequestId,
        generation: u8,
    },
    Lookup {
        effect: RequestId,
        generation: u8,
    },
    Reply {
        effect: RequestId,
        generation: u8,
        done: bool,
    },
}

impl<M> Packet<M> {
    /// The same packet with a server's message converted, or `None` if `convert` refuses it.
    pub fn and_then<N>(self, convert: impl FnOnce(M) -> Option<N>) -> Option<Packet<N>> {
        Some(match self {
            Self::Peer(message) => Packet::Peer(convert(message)?),
            Self::Request(request) => Packet::Request(request),
            Self::Answer(request, outcome) => Packet::Answer(request, outcome),
            Self::Effect(message) => Packet::Effect(message),
        })
    }

    /// The same packet with a server's message converted.
    pub fn map<N>(self, convert: impl FnOnce(M) -> N) -> Packet<N> {
        self.and_then(|message| Some(convert(message)))
            .expect("no message is refused")
    }
}

impl<T> Tick<T> {
    /// The same tick with a server's timer converted, or `None` if `convert` refuses it.
    pub fn and_then<U>(self, convert: impl FnOnce(T) -> Option<U>) -> Option<Tick<U>> {
        Some(match self {
            Self::Server(timer) => Tick::Server(convert(timer)?),
            Self::Client(timer) => Tick::Client(timer),
            Self::WorkerCrash => Tick::WorkerCrash,
            Self::Partition => Tick::Partition,
            Self::Upgrade => Tick::Upgrade,
            Self::RollBack => Tick::RollBack,
            Self::ListTimers => Tick::ListTimers,
        })
    }
}

// Only servers are alike, and only they have terms, so nothing else is renamed.

impl<M: Rename> Rename for Packet<M> {
    fn rename(&mut self, to: Renaming<'_>) {
        if let Self::Peer(message) = self {
            message.rename(to);
        }
    }
}

impl<T: Rename> Rename for Tick<T> {
    fn rename(&mut self, to: Renaming<'_>) {
        if let Self::Server(timer) = self {
            timer.rename(to);
        }
    }
}

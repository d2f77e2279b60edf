//! The outside service, whose effects no log can undo.

use std::collections::{BTreeMap, BTreeSet};

use raftcheck_properties::RequestId;
use raftcheck_system::ServerId;
use serde::{Deserialize, Serialize};
use stateright::actor::Out;

use crate::{Packet, Raft};

/// An effect's key is the id of the request that ordered it, so it is the same for every owner.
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

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Service {
    /// The calls that it has carried out. One that the network repeats is still one call.
    pub(crate) carried_out: BTreeSet<(RequestId, u8)>,
    /// The latest owner of each effect that it has heard from.
    owners: BTreeMap<RequestId, u8>,
}

impl Service {
    pub(crate) fn on_message(
        &mut self,
        raft: &Raft,
        worker: ServerId,
        message: EffectMessage,
        out: &mut Out<Raft>,
    ) {
        let (EffectMessage::Call { effect, generation }
        | EffectMessage::Lookup { effect, generation }) = message
        else {
            return;
        };
        let is_idempotent = raft.spec.effects.is_idempotent(effect);
        if is_idempotent {
            // An owner that has been replaced is fenced, so a look-up that finds nothing stays true.
            let latest = self.owners.entry(effect).or_default();
            if generation < *latest {
                return;
            }
            *latest = generation;
        }
        let (is_call, is_done) = (
            matches!(message, EffectMessage::Call { .. }),
            self.carried_out.iter().any(|&(done, _)| done == effect),
        );
        if is_call && !(is_idempotent && is_done) {
            self.carried_out.insert((effect, generation));
        }
        out.send(
            worker.into(),
            Packet::Effect(EffectMessage::Reply { effect, generation, done: is_call || is_done }),
        );
    }
}

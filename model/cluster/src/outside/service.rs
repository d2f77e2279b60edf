//! The outside service, whose effects no log can undo.

use std::collections::{BTreeMap, BTreeSet};

use raftcheck_properties::RequestId;
use raftcheck_system::ServerId;

use super::{Sent, Surroundings};
use crate::packet::{EffectMessage, Packet};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Service {
    /// The calls that it has carried out. One that the network repeats is still one call.
    pub(super) carried_out: BTreeSet<(RequestId, u8)>,
    /// The latest owner of each effect that it has heard from.
    owners: BTreeMap<RequestId, u8>,
}

impl Service {
    pub(super) fn on_message(
        &mut self,
        around: Surroundings<'_>,
        worker: ServerId,
        message: EffectMessage,
        sent: &mut Sent,
    ) {
        let (EffectMessage::Call { effect, generation }
        | EffectMessage::Lookup { effect, generation }) = message
        else {
            return;
        };
        let is_idempotent = around.spec.effects.is_idempotent(effect);
        if is_idempotent {
            // An owner that has been replaced is fenced, so a look-up that finds nothing stays true.
            let latest = self.owners.entry(effect).or_default();
            if generation < *latest {
                return;
            }
            *latest = generation;
        }
        let is_call = matches!(message, EffectMessage::Call { .. });
        let is_done = self.carried_out.iter().any(|&(done, _)| done == effect);
        if is_call && !(is_idempotent && is_done) {
            self.carried_out.insert((effect, generation));
        }
        sent.push((
            worker,
            Packet::Effect(EffectMessage::Reply {
                effect,
                generation,
                done: is_call || is_done,
            }),
        ));
    }
}

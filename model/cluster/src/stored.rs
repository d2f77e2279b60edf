//! An input as a trace stores it.
//!
//! Raft's messages go under the key `peer`, and its timers under `server`. What is a variant's or an
//! adapter's own goes under `own`, which its type writes.

use raftcheck_system::{Action, ActionOf, Input, ServerId};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::cluster::Cluster;
use crate::erased::{AnyInput, AnySignal};
use crate::packet::{Packet, Tick};

const MESSAGE: &str = "peer";
const TIMER: &str = "server";
const OWN: &str = "own";

impl Cluster {
    pub fn write_input(input: &AnyInput) -> Json {
        let stored = match input.clone() {
            Input::Deliver { from, message } => {
                let message = match message {
                    Packet::Peer(message) => tagged(MESSAGE, &message),
                    other => json!(other.map(|_| ())),
                };
                Input::Deliver { from, message }
            }
            Input::Timer(Tick::Server(timer)) => Input::Timer(tagged(TIMER, &timer)),
            Input::Timer(other) => Input::Timer(json!(other.and_then(|_| Some(())))),
        };
        json!(stored)
    }

    /// `None` if the `actor` has no such input.
    pub fn read_action(&self, actor: ServerId, json: &Json) -> Option<ActionOf<Self>> {
        let place = self.assignment.get(actor.index()).copied().unwrap_or(0);
        let replica = &self.replicas[usize::from(place)].0;
        let input = match Input::<Json, Json>::deserialize(json).ok()? {
            Input::Deliver { from, message } => {
                let message = match untagged(MESSAGE, &message) {
                    Some(message) => Packet::Peer(replica.read_message(message)?),
                    None => Packet::<()>::deserialize(message)
                        .ok()?
                        .and_then(|()| None)?,
                };
                Input::Deliver { from, message }
            }
            Input::Timer(tick) => Input::Timer(match untagged(TIMER, &tick) {
                Some(timer) => Tick::Server(replica.read_timer(timer)?),
                None => Tick::<()>::deserialize(tick).ok()?.and_then(|()| None)?,
            }),
        };
        Some(Action { actor, input })
    }
}

fn tagged(key: &str, signal: &AnySignal) -> Json {
    let json = signal.to_json();
    if json.get(OWN).is_some() {
        json
    } else {
        json!({ key: json })
    }
}

fn untagged<'j>(key: &str, json: &'j Json) -> Option<&'j Json> {
    if json.get(OWN).is_some() {
        Some(json)
    } else {
        json.get(key)
    }
}

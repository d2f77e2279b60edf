//! What to tell an adapter's author when its server does not do the same twice.

use std::sync::Arc;

use itertools::Itertools;
use raftcheck_system::{Renaming, ServerId};
use serde_json::{Value, json};

use super::{Host, StepResult};
use crate::difference::difference;
use crate::process::Answer;
use crate::state::{Observation, ServerState};
use crate::wire::{Input, Reply};

/// The most other namings of the servers under which a history is tried.
const MAX_NAMINGS: usize = 120;

/// The outcome of a step, for a reader.
pub fn shown(outcome: &StepResult) -> Value {
    match outcome {
        Ok(response) if response.is_cut => json!({ "bound": true }),
        Ok(response) => {
            let mut shown = json!(response.next.observed);
            shown["sent"] = json!(response.sent);
            shown["served"] = json!(response.served);
            shown
        }
        Err(words) => json!({ "panic": words }),
    }
}

impl Host {
    /// Why the history of a `server` has led to another `reply` than before.
    pub(super) fn not_restored(&self, server: &ServerState, reply: &Reply) -> String {
        let id = server.observed.id;
        let cause = if server.is_renamed && self.is_restored_under_other_names(server) {
            "the adapter's `renames` is wrong, since it leaves a server unmarked or treats servers differently"
        } else if reply.renumbers {
            "the adapter's server is not deterministic, or its key leaves out real state or leaves a term unmarked"
        } else {
            "the adapter's server is not deterministic, or its key leaves out real state"
        };
        let seen = json!(Observation::of(id, reply));
        format!(
            "{cause}: {} ends in another state than before\n  now: {}\n  given: {}{}",
            self.name(id),
            difference(&seen, &json!(server.observed)).unwrap_or_default(),
            json!(server.history),
            self.suspects()
        )
    }

    /// If so, the history is right and only its renaming is not. If not, no renaming is to blame.
    fn is_restored_under_other_names(&self, server: &ServerState) -> bool {
        let servers = self.translator.plan.servers;
        let mut namings = ServerId::all(servers)
            .permutations(servers)
            .take(MAX_NAMINGS);
        namings.any(|names| {
            let renamed = Renaming::servers(&names).of(server);
            self.new_session().is_ok_and(|mut session| {
                (session.process).send([self.start(renamed.observed.id, &renamed.history)]);
                matches!(session.process.receive(), Ok(Answer::Reply(reply)) if renamed.observed.is_that_of(&reply))
            })
        })
    }

    /// Two `histories` that show the same have had these `outcomes` of one `input`.
    pub fn disagreement(
        &self,
        histories: [&ServerState; 2],
        input: &Input,
        outcomes: &[Value; 2],
    ) -> String {
        format!(
            "the adapter's key leaves out real state, or its server is not deterministic: {} shows the same view and key \
             after two histories, and then does different things with {}\n  then: {}\n  one: {}\n  the other: {}{}",
            self.name(histories[0].observed.id),
            json!(input),
            difference(&outcomes[0], &outcomes[1]).unwrap_or_default(),
            json!(histories[0].history),
            json!(histories[1].history),
            self.suspects()
        )
    }

    /// The last step of a `history` depends on the numbers of its terms, as the `evidence` shows.
    pub fn arithmetic(&self, history: &[Arc<Input>], evidence: &str) -> String {
        format!(
            "the adapter's `renumbers` is wrong, since it leaves a term unmarked, or its server does more with terms than \
             compare them and add 1 to its own\n  with other numbers: {evidence}\n  given: {}",
            json!(history)
        )
    }

    fn suspects(&self) -> String {
        match &self.limits.lock().omitted {
            omitted if omitted.is_empty() => String::new(),
            omitted => format!("\n  the key omits: {}", omitted.iter().join(", ")),
        }
    }
}

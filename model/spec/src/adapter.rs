//! The `[adapter]` table: a real implementation to check in place of the model.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::validate::{Invalid, require};
use crate::{ChangeOrder, Protocol, Reads, Spec};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub struct Adapter {
    /// A program and its arguments. No shell reads them. `["in-process"]` is the adapter that is linked into
    /// this program.
    pub command: Vec<String>,
    /// How many seconds the adapter may take to reply.
    #[serde(default = "ten")]
    pub timeout: u16,
    /// Options that are handed to the adapter as they are.
    #[serde(default, skip_serializing_if = "serde_json::Map::is_empty")]
    pub options: serde_json::Map<String, serde_json::Value>,
}

impl Adapter {
    pub fn is_in_process(&self) -> bool {
        self.command == ["in-process"]
    }
}

fn ten() -> u16 {
    10
}

impl Spec {
    /// A setting that only the model obeys would make the verdict claim what was never checked.
    pub(crate) fn validate_adapter(&self) -> Result<(), Invalid> {
        let Self {
            adapter: Some(adapter),
            cluster,
            bounds,
            protocol,
            clients,
            ..
        } = self
        else {
            return Ok(());
        };
        require(!adapter.command.is_empty(), "adapter.command", || {
            "it names no program".into()
        })?;
        require(adapter.timeout > 0, "adapter.timeout", || {
            "it must be 1 or more".into()
        })?;
        let hidden = self
            .expect
            .avoids
            .iter()
            .find(|milestone| milestone.is_hidden_by_adapters());
        require(hidden.is_none(), "expect.avoids", || {
            format!(
                "an adapter cannot show {}, so avoiding it would prove nothing",
                hidden.iter().join("")
            )
        })?;
        let &Protocol {
            snapshots,
            take_effect,
            membership,
            reads,
            transfer,
            clocks,
            ..
        } = protocol;
        let unheeded = [
            ("protocol.faults", !protocol.faults.is_empty()),
            ("protocol.reads", reads == Reads::Stale),
            (
                "protocol",
                *protocol
                    != Protocol {
                        snapshots,
                        take_effect,
                        membership,
                        reads,
                        transfer,
                        clocks,
                        ..Protocol::default()
                    },
            ),
            (
                "cluster.change-order",
                cluster.change_order == ChangeOrder::Any,
            ),
            ("bounds.tell-commit", !bounds.tell_commit),
            (
                "cluster.changes",
                cluster
                    .changes
                    .iter()
                    .any(|change| !change.wiped.is_empty()),
            ),
            ("clients", clients.expiry || self.has_effects()),
            ("failures.forced-shrink", self.has_operator()),
            (
                "failures.stalled-disk",
                self.failures.stalled_disk.is_some(),
            ),
            ("failures.torn-writes", self.failures.torn_writes),
            ("bounds.lost-tails", bounds.lost_tails > 0),
            ("cluster.witnesses", !cluster.witnesses.is_empty()),
            ("variant", !self.variant.is_empty()),
        ];
        unheeded.into_iter().try_for_each(|(key, is_set)| {
            require(!is_set, key, || "it has a setting that only the model obeys, and not an adapter: use [adapter.options]".into())
        })
    }
}

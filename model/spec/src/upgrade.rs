//! The `[upgrade]` table: a second release that any server may restart with.

use std::borrow::Cow;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::validate::{Invalid, require};
use crate::{Adapter, Fault, Protocol, Reads, Spec};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case", expecting = "a table")]
pub struct Upgrade {
    /// Whether a server may also go back to the old release, any number of times.
    pub rollback: bool,
    /// The new release's adapter, in place of adapter.command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Vec<String>>,
    /// The new release's options, each in place of the one of its name in adapter.options.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub options: Map<String, Value>,
    /// Keys of `[protocol]` and of `[variant]`, with their values in the new release.
    #[serde(flatten)]
    pub keys: Map<String, Value>,
}

/// "a = 1, b = true".
pub(crate) fn settings(table: &Map<String, Value>) -> String {
    table
        .iter()
        .map(|(key, value)| format!("{key} = {value}"))
        .join(", ")
}

impl Protocol {
    /// Whether `[protocol]` has a key of this `name`.
    pub fn has_key(name: &str) -> bool {
        static SCHEMA: std::sync::LazyLock<Value> =
            std::sync::LazyLock::new(|| schemars::schema_for!(Protocol).to_value());
        SCHEMA["properties"].get(name).is_some()
    }
}

impl Invalid {
    /// The same complaint, of the spec that an upgrade leads to.
    #[must_use]
    pub fn in_new_release(self) -> Self {
        Self {
            key: "upgrade".to_owned(),
            cause: format!("in the new release, {self}"),
        }
    }
}

impl Upgrade {
    /// "a rolling upgrade to pre-vote = true".
    pub(crate) fn in_words(&self) -> String {
        let command = self
            .command
            .iter()
            .map(|command| format!("`{}`", command.join(" ")));
        let tables = [&self.options, &self.keys]
            .into_iter()
            .filter(|table| !table.is_empty());
        let back = if self.rollback { "and back " } else { "" };
        format!(
            "a rolling upgrade {back}({})",
            command.chain(tables.map(settings)).join(", ")
        )
    }
}

impl Spec {
    /// The spec of a cluster that runs only the new release, if there is an upgrade.
    pub fn upgraded(&self) -> Result<Option<Self>, Invalid> {
        let Some(upgrade) = &self.upgrade else {
            return Ok(None);
        };
        let mut new = Self {
            upgrade: None,
            ..self.clone()
        };
        for (name, value) in &upgrade.keys {
            let invalid = |cause| Invalid {
                key: format!("upgrade.{name}"),
                cause,
            };
            if Protocol::has_key(name) {
                let mut protocol = serde_json::json!(new.protocol);
                protocol[name] = value.clone();
                new.protocol =
                    Protocol::deserialize(protocol).map_err(|error| invalid(error.to_string()))?;
            } else {
                let cause = "it is no key of [protocol]. If it is a variant's, give its old value in [variant]";
                *new.variant
                    .get_mut(name)
                    .ok_or_else(|| invalid(cause.to_owned()))? = value.clone();
            }
        }
        // Only leases may state an assumption about clocks, and no table can take a key away.
        if new.protocol.reads != Reads::Lease && !upgrade.keys.contains_key("clocks") {
            new.protocol.clocks = None;
        }
        match &mut new.adapter {
            Some(adapter) => {
                adapter.command = upgrade.command.as_ref().unwrap_or(&adapter.command).clone();
                adapter.options.extend(upgrade.options.clone());
            }
            None => require(
                upgrade.command.is_none() && upgrade.options.is_empty(),
                "upgrade",
                || "`command` and `options` need an [adapter] to upgrade from".into(),
            )?,
        }
        Ok(Some(new))
    }

    /// This spec, and then that of its new release, if it has a valid upgrade.
    pub fn releases(&self) -> impl Iterator<Item = Cow<'_, Self>> {
        let new = self.upgraded().ok().flatten().map(Cow::Owned);
        [Cow::Borrowed(self)].into_iter().chain(new)
    }

    /// Whether the `test` holds of the `[protocol]` of either release.
    pub fn in_any_release(&self, test: impl Fn(&Protocol) -> bool) -> bool {
        self.releases().any(|release| test(&release.protocol))
    }

    /// Whether neither release keeps terms open, and the search by causes can judge the reads of both alike.
    pub fn upgrade_allows_closing(&self) -> bool {
        let logs_reads =
            |release: Cow<'_, Self>| self.bounds.reads > 0 && release.protocol.reads == Reads::Log;
        self.releases()
            .all(|release| release.crosses_terms().is_none())
            && self.releases().map(logs_reads).all_equal()
    }

    /// Each adapter that a check would start.
    pub fn adapters(&self) -> Vec<Adapter> {
        self.releases()
            .filter_map(|release| release.adapter.clone())
            .collect()
    }

    /// Takes the faults out of both releases, and tells which there were.
    pub fn remove_faults(&mut self) -> Vec<Fault> {
        let faults = self
            .releases()
            .flat_map(|release| release.protocol.faults.clone());
        let faults = faults.sorted().dedup().collect();
        self.protocol.faults.clear();
        if let Some(faults) = self
            .upgrade
            .as_mut()
            .and_then(|upgrade| upgrade.keys.get_mut("faults"))
        {
            *faults = Value::Array(Vec::new());
        }
        faults
    }

    /// Each release must make sense, and both must agree on what is the whole cluster's and no one server's.
    pub(crate) fn validate_upgrade(&self) -> Result<(), Invalid> {
        let (Some(upgrade), Some(new)) = (&self.upgrade, self.upgraded()?) else {
            return Ok(());
        };
        new.validate_release().map_err(Invalid::in_new_release)?;
        let differs = (&new.protocol, &new.variant, &new.adapter)
            != (&self.protocol, &self.variant, &self.adapter);
        require(
            differs || upgrade.keys.contains_key("faults"),
            "upgrade",
            || "the new release is the same as the old".into(),
        )?;
        let mut changed = self
            .protocol
            .faults
            .symmetric_difference(&new.protocol.faults);
        let shared = changed.find(|fault| {
            use Fault::*;
            matches!(
                fault,
                ForcedQuorumShrink
                    | UncommittedConfigForced
                    | LeaseWithoutClockBound
                    | WipedMemberRejoinsUnderSameId
            )
        });
        require(shared.is_none(), "upgrade.faults", || {
            format!(
                "{} is a fault of the whole cluster: give it to both releases or to neither",
                shared.iter().join("")
            )
        })?;
        let recounts = self.protocol.membership != new.protocol.membership
            && self.in_any_release(|protocol| protocol.snapshots);
        require(!recounts, "upgrade.membership", || {
            "with snapshots, the releases would count the entries of a log differently".into()
        })
    }
}

//! The ways in which a result can verify less than its baseline did.
//!
//! Any change to a spec counts as a loss unless a rule here says that it is none, so a key that is
//! added later is guarded from the start. tests/raft/gate_rules.rs holds each rule against the reachable
//! states, so add a case there with any new rule.

use std::collections::BTreeMap;

use itertools::Itertools;
use raftcheck_properties::{Property, and_list};
use raftcheck_spec::Spec;
use serde_json::Value;

use super::baseline::BaselineEntry;
use crate::report::Verdict;

/// A sentence for each thing that `old` verified and `new` does not.
pub fn losses(old: &BaselineEntry, new: &BaselineEntry) -> Vec<String> {
    let mut losses: Vec<String> = uncovered_keys(&old.spec, &new.spec)
        .into_iter()
        .map(|change| format!("The spec no longer covers the baseline's: {change}."))
        .collect();
    let mut lost = |what: &str, names: String| {
        if !names.is_empty() {
            losses.push(format!("The baseline {what} {names}, and this does not."));
        }
    };
    lost(
        "checked",
        and_list(old.properties.difference(&new.properties)),
    );
    if let (Some(then), Some(now)) = (&old.coverage, &new.coverage) {
        lost(
            "reached",
            and_list(then.milestones.difference(&now.milestones)),
        );
        lost(
            "took the steps",
            and_list(then.steps.difference(&now.steps)),
        );
    }
    if let (Some(then), Some(now)) = (&old.catches, &new.catches) {
        lost("caught", and_list(then.difference(now)));
    }
    if let Some(now) = &new.replay {
        if old.verdict == Verdict::Violated && new.verdict != Verdict::Violated {
            lost("reproduced", "a violation".to_owned());
        }
        match &old.replay {
            Some(then) if then.digest != now.digest => {
                losses.push("The trace has other steps than it had in the baseline.".to_owned());
            }
            Some(then) if then.steps_taken > now.steps_taken => {
                lost("replayed", format!("{} steps", then.steps_taken));
            }
            _ => {}
        }
    }
    losses
}

/// Each change from `old` to `new` that may take a run or a check away, as in "bounds.terms was 2
/// and is 1". It leaves out the list of properties, which is compared by what was really checked.
pub fn uncovered_keys(old: &Spec, new: &Spec) -> Vec<String> {
    let before = settings(old);
    let after = settings(new);
    let in_words = |value: &Value| match value {
        Value::Null => "not set".to_owned(),
        value => value.to_string(),
    };
    let uncovered = |key: &String| {
        let then = before.get(key).unwrap_or(&Value::Null);
        let now = after.get(key).unwrap_or(&Value::Null);
        let change = KeyChange {
            key,
            then,
            now,
            old,
            new,
        };
        let is_covered = then == now || change.keeps_the_runs() || change.only_adds_runs();
        (!is_covered).then(|| format!("{key} was {} and is {}", in_words(then), in_words(now)))
    };
    before
        .keys()
        .merge(after.keys())
        .dedup()
        .filter_map(uncovered)
        .collect()
}

/// Each value of a spec under its dotted key.
fn settings(spec: &Spec) -> BTreeMap<String, Value> {
    let mut pending = vec![(
        String::new(),
        serde_json::to_value(spec).expect("a spec is plain data"),
    )];
    let mut settings = BTreeMap::new();
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::Object(table) => pending.extend(
                table
                    .into_iter()
                    .map(|(name, value)| (format!("{key}.{name}"), value)),
            ),
            value => drop(settings.insert(key[1..].to_owned(), value)),
        }
    }
    settings
}

/// One key that differs between the `old` spec and the `new` one.
struct KeyChange<'a> {
    key: &'a str,
    then: &'a Value,
    now: &'a Value,
    old: &'a Spec,
    new: &'a Spec,
}

impl KeyChange<'_> {
    /// Whether the same runs are explored, and judged at least as strictly.
    fn keeps_the_runs(&self) -> bool {
        match self.key {
            "title" | "properties" => true,
            "expect.reaches" | "expect.avoids" | "expect.goals" => self.has_more_items(),
            "bounds.fallback-terms" => self.grew(),
            "expect.reachable" => self.then.is_null() || self.has_more_items(),
            // A goal that moves here is no longer sought.
            "expect.unreachable" => {
                (self.then.is_null() || self.has_more_items())
                    && self.old.expect.violates != Some(Property::Invariants)
                    && (self.old.sought_goals())
                        .all(|goal| !self.new.expect.unreachable.contains(goal))
            }
            key if key.starts_with("transitions.") => {
                self.then.is_null() && self.old.expect.violates != Some(Property::Transitions)
            }
            key if key.starts_with("goals.") => self.then.is_null(),
            // If an invariant must break, a new one that always does would stand in for the old.
            key if key.starts_with("invariants.") => {
                self.then.is_null() && self.old.expect.violates != Some(Property::Invariants)
            }
            // Zones only label servers, unless one of them is lost.
            key if key.starts_with("cluster.zones.") => self.old.failures.lost_zone.is_none(),
            _ => false,
        }
    }

    /// Whether every run of the old spec is explored still.
    ///
    /// Two keys look as if they belonged here. With `tell-commit`, a follower can no longer hold an entry
    /// and not know that an earlier one is committed. With more `unflushed`, a write that a full queue
    /// forced to disk within a step takes a step of its own, in which the server also acts on it.
    fn only_adds_runs(&self) -> bool {
        let old = self.old;
        match self.key {
            "bounds.walks" => self.grew() || self.now.is_null(),
            // Offered other steps, the same number of random walks goes other ways.
            _ if self.new.bounds.walks.is_some() => false,

            "bounds.terms" => self.grew() || self.now == "unbounded",
            "bounds.candidates" => self.grew() || self.now.is_null(),
            "bounds.entries"
            | "bounds.wipes"
            | "bounds.lost-tails"
            | "bounds.keys"
            | "bounds.leases"
            | "bounds.worker-crashes" => self.grew(),
            // With one value, leaders propose blank entries. With more, they never do.
            "bounds.values" => self.grew() && old.bounds.values > 1,
            // Clients replace the leaders' own proposals, so the first one is no mere addition.
            "bounds.reads" => self.grew() && old.bounds.reads > 0,
            // The values that a second client puts begin where the first one's end.
            "bounds.writes" => self.grew() && old.bounds.writes > 0 && old.bounds.clients == 1,
            // The worker is numbered after the clients, and its number is in its requests.
            "bounds.clients" => self.grew() && !old.has_effects(),

            "failures.crashes" | "clients.give-up" | "clients.reuse-ids" | "clients.expiry" => {
                self.now == true
            }
            "clients.commands" => self.has_more_items(),
            // A script picks among the appends on offer, so it can end elsewhere once there are more.
            // And `progress` would have more ways to recover, which is a weaker check.
            "protocol.appends" => {
                let has_script = !old.script.is_empty();
                let checks_progress = old.checked_properties().contains(&Property::Progress);
                self.then == "one" && self.now == "any" && !has_script && !checks_progress
            }
            _ => false,
        }
    }

    fn grew(&self) -> bool {
        self.then
            .as_u64()
            .zip(self.now.as_u64())
            .is_some_and(|(then, now)| now > then)
    }

    fn has_more_items(&self) -> bool {
        let lists = self.then.as_array().zip(self.now.as_array());
        lists.is_some_and(|(then, now)| then.iter().all(|item| now.contains(item)))
    }
}

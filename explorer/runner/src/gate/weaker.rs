//! The ways in which a result can verify less than its baseline did.
//!
//! Any change to a spec counts as a loss unless it is known to be none, so a key that is added later
//! is guarded from the start.

use std::collections::BTreeMap;

use itertools::Itertools;
use raftcheck_properties::and_list;
use raftcheck_raft::spec::Spec;
use serde_json::Value;

use super::baseline::Entry;

pub fn losses(old: &Entry, new: &Entry) -> Vec<String> {
    let (then, now) = (settings(&old.spec), settings(&new.spec));
    let mut losses = Vec::new();
    for key in then.keys().merge(now.keys()).dedup() {
        let [then, now] = [&then, &now].map(|settings| settings.get(key).unwrap_or(&Value::Null));
        // Zones only label servers, unless one of them is lost.
        let is_label = key.starts_with("cluster.zones.") && old.spec.failures.lost_zone.is_none();
        if then != now && !is_label && !covers(key, then, now) {
            let [then, now] = [then, now].map(|value| {
                if value.is_null() { "not set".to_owned() } else { value.to_string() }
            });
            losses.push(format!(
                "The spec no longer covers the baseline's: {key} was {then} and is {now}."
            ));
        }
    }
    let mut lost = |what: &str, names: String| {
        losses.extend(
            (!names.is_empty()).then(|| format!("The baseline {what} {names}, and this does not.")),
        )
    };
    lost("checked", and_list(old.properties.difference(&new.properties)));
    if let (Some(then), Some(now)) = (&old.coverage, &new.coverage) {
        lost("reached", and_list(then.milestones.difference(&now.milestones)));
        lost("took the steps", and_list(then.steps.difference(&now.steps)));
    }
    losses
}

/// Each value of a spec under its dotted key.
fn settings(spec: &Spec) -> BTreeMap<String, Value> {
    let mut pending =
        vec![(String::new(), serde_json::to_value(spec).expect("a spec is plain data"))];
    let mut settings = BTreeMap::new();
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::Object(table) => pending
                .extend(table.into_iter().map(|(name, value)| (format!("{key}.{name}"), value))),
            value => drop(settings.insert(key[1..].to_owned(), value)),
        }
    }
    settings
}

/// Whether a spec whose `key` is `now` checks every run that it did when that was `then`, as strictly.
fn covers(key: &str, then: &Value, now: &Value) -> bool {
    let grew = matches!((then.as_u64(), now.as_u64()), (Some(then), Some(now)) if now > then);
    let has_more = matches!((then.as_array(), now.as_array()), (Some(then), Some(now)) if then.iter().all(|item| now.contains(item)));
    match key {
        // The properties that are really checked are compared apart.
        "title" | "properties" => true,
        "bounds.terms" => grew || now == "unbounded",
        "bounds.candidates" | "bounds.walks" => grew || now.is_null(),
        // Clients replace the leaders' own proposals, so the first one is no mere addition.
        "bounds.writes" | "bounds.reads" => grew && then != 0,
        "bounds.tell-commit" | "failures.crashes" | "clients.give-up" | "clients.reuse-ids"
        | "clients.expiry" => now == true,
        "protocol.appends" => then == "one" && now == "any",
        "clients.commands" | "expect.reaches" | "expect.avoids" | "expect.goals" => has_more,
        _ if key.starts_with("bounds.") => grew,
        _ if key.starts_with("invariants.") || key.starts_with("goals.") => then.is_null(),
        _ => false,
    }
}

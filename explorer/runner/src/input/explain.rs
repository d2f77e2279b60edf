//! Putting serde's complaints in a user's words, with the nearest valid name.

use itertools::Itertools;
use raftcheck_spec::Spec;
use serde_json::Value;

/// Rewords `complaint` about the value at `key`.
pub fn explain(key: &str, complaint: &str) -> String {
    let key = key
        .split('[')
        .next()
        .filter(|_| key.ends_with(']'))
        .unwrap_or(key);
    if let Some((wrong, valid)) = unknown(complaint, "field") {
        let elsewhere = keys_named(wrong);
        if !elsewhere.is_empty() {
            return format!(
                "unknown key `{key}`. Did you mean `{}`?",
                elsewhere.join("` or `")
            );
        }
        return format!(
            "unknown key `{key}`. {}",
            suggest(wrong, &valid, "keys here")
        );
    }
    if let Some((wrong, valid)) = unknown(complaint, "variant") {
        let (one, many) = match key {
            "protocol.faults" => ("fault", "faults"),
            "properties" | "expect.violates" => ("property", "properties"),
            "expect.reaches" | "expect.avoids" | "expect.goals" => ("milestone", "milestones"),
            _ => ("value", "values"),
        };
        return format!(
            "unknown {one} `{wrong}` in {key}. {}",
            suggest(wrong, &valid, many)
        );
    }
    if let Some(missing) = complaint
        .strip_prefix("missing field `")
        .and_then(|rest| rest.strip_suffix('`'))
    {
        let missing = [key, missing]
            .into_iter()
            .filter(|part| !part.is_empty())
            .join(".");
        let is_basic = matches!(key, "" | "cluster" | "bounds");
        let hint = if is_basic {
            ": a spec needs cluster.servers, bounds.terms and bounds.entries"
        } else {
            ""
        };
        return format!("`{missing}` is missing{hint}");
    }
    let plain = complaint
        .replace("expected u8", "expected a small whole number")
        .replace("expected u16", "expected a whole number")
        .replace("expected u64", "expected a whole number")
        .replace("expected a sequence", "expected a list in [brackets]")
        .replace(
            "unit variant, expected string only",
            "expected a name in quotes",
        );
    format!("{key}: {plain}")
}

/// The full keys that end in `name`, for a key that is in the wrong table: `terms` gives `bounds.terms`.
fn keys_named(name: &str) -> Vec<String> {
    let schema = schemars::schema_for!(Spec).to_value();
    let has_name = |table: &Value| {
        // A table is a reference to its definition, or a choice between that and null.
        let reference = table["$ref"]
            .as_str()
            .or(table["anyOf"][0]["$ref"].as_str());
        let definition = reference.and_then(|path| schema.pointer(path.trim_start_matches('#')));
        definition.is_some_and(|definition| definition["properties"].get(name).is_some())
    };
    let tables = schema["properties"].as_object().into_iter().flatten();
    let in_tables = tables
        .filter(|(_, table)| has_name(table))
        .map(|(key, _)| format!("{key}.{name}"));
    let at_top = schema["properties"].get(name).map(|_| name.to_owned());
    at_top.into_iter().chain(in_tables).collect()
}

/// The wrong name and the valid ones, from "unknown field `x`, expected one of `a`, `b`".
fn unknown<'a>(complaint: &'a str, kind: &str) -> Option<(&'a str, Vec<&'a str>)> {
    let rest = complaint
        .strip_prefix("unknown ")?
        .strip_prefix(kind)?
        .strip_prefix(" `")?;
    let (wrong, valid) = rest.rsplit_once("`, expected ")?;
    Some((wrong, valid.split('`').skip(1).step_by(2).collect()))
}

fn suggest(wrong: &str, valid: &[&str], what: &str) -> String {
    let likeness =
        |name: &str| strsim::jaro_winkler(wrong, name) + strsim::sorensen_dice(wrong, name);
    let nearest = valid
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        .unwrap_or(&"");
    format!(
        "Did you mean `{nearest}`? The {what} are: {}",
        valid.join(", ")
    )
}

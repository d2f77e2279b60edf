//! Naming the fields in which two JSON values differ.

use itertools::Itertools;
use serde_json::Value;

/// The most fields that are named.
const MAX_FIELDS: usize = 6;
/// The most characters that are shown of a value.
const MAX_SHOWN: usize = 80;

/// A field's path, and its two values. A field that is absent is null.
pub type Field<'v> = (String, [&'v Value; 2]);

/// Each smallest part in which the two differ. Lists of different lengths differ as a whole.
pub fn fields<'v>(path: &str, one: &'v Value, other: &'v Value) -> Vec<Field<'v>> {
    let within = |name: &str| format!("{path}{}{name}", if path.is_empty() { "" } else { "." });
    match (one, other) {
        _ if one == other => Vec::new(),
        (Value::Object(ones), Value::Object(others)) => {
            let names = ones.keys().chain(others.keys()).sorted().dedup();
            (names.flat_map(|name| fields(&within(name), &one[name], &other[name]))).collect()
        }
        (Value::Array(ones), Value::Array(others)) if ones.len() == others.len() => {
            let items = ones.iter().zip(others).enumerate();
            items
                .flat_map(|(place, (one, other))| fields(&format!("{path}[{place}]"), one, other))
                .collect()
        }
        _ => vec![(path.to_owned(), [one, other])],
    }
}

/// "`key.votes.@1` is true against null", or `None` if the two are equal.
pub fn difference(one: &Value, other: &Value) -> Option<String> {
    let fields = fields("", one, other);
    let brief = |value: &Value| match value.to_string() {
        text if text.chars().count() > MAX_SHOWN => {
            text.chars().take(MAX_SHOWN).chain(['…']).collect()
        }
        text => text,
    };
    let mut words = (fields.iter().take(MAX_FIELDS))
        .map(|(path, [one, other])| format!("`{path}` is {} against {}", brief(one), brief(other)))
        .collect_vec();
    let more = fields.len().saturating_sub(MAX_FIELDS);
    words.extend((more > 0).then(|| format!("{more} more differ")));
    (!words.is_empty()).then(|| words.join(", and "))
}

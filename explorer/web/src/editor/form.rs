//! The short form beside the editor. It reads the text and changes single values in it, so that
//! comments, order and spelling stay as they are.

use itertools::Itertools;
use raftcheck_runner::input::spelling;
use raftcheck_spec::Profile;
use serde::Serialize;
use toml_edit::{Array, Document, DocumentMut, InlineTable, Item, TableLike, Value};

use super::schema::Key;

const GROUPS: [(&str, &[&str]); 3] = [
    (
        "Cluster",
        &[
            "protocol.profile",
            "cluster.servers",
            "cluster.voters",
            "cluster.learners",
        ],
    ),
    (
        "Features",
        &[
            "failures.crashes",
            "protocol.pre-vote",
            "protocol.sticky-leader",
            "protocol.check-quorum",
            "protocol.transfer",
            "protocol.pipelining",
            "protocol.snapshots",
            "protocol.appends",
            "protocol.membership",
            "protocol.disk",
        ],
    ),
    (
        "Bounds",
        &[
            "bounds.terms",
            "bounds.entries",
            "bounds.writes",
            "bounds.reads",
            "bounds.candidates",
        ],
    ),
];

#[derive(Serialize)]
pub struct Field {
    group: &'static str,
    key: &'static str,
    help: String,
    is_flag: bool,
    /// The names to choose from, if nothing else is allowed.
    choices: Vec<&'static str>,
    /// As one would type it, with commas between the items of a list. Empty if the text has none.
    value: String,
    default: String,
}

/// The fields of the form, or `None` if the text is no TOML.
pub fn fields(text: &str) -> Option<Vec<Field>> {
    let document: DocumentMut = text.parse().ok()?;
    let named = find(document.as_item(), "protocol.profile").and_then(Item::as_str);
    let profile: Option<Profile> =
        named.and_then(|name| serde_json::from_value(spelling(name).into()).ok());
    let by_profile = serde_json::json!(profile.unwrap_or_default().defaults());
    let field = |group, key: &'static str| {
        let schema = Key::at(key.split('.')).expect("the form's keys are in the schema");
        let choices = schema
            .choices()
            .into_iter()
            .filter(|_| !schema.allows("integer"));
        let choices = choices.map(|(name, _)| name).collect_vec();
        let value = find(document.as_item(), key).and_then(Item::as_value);
        let value = value.map(typed).unwrap_or_default();
        let of_profile = key
            .strip_prefix("protocol.")
            .filter(|&name| name != "profile");
        let default = of_profile.map_or(schema.default(), |name| by_profile.get(name));
        let default = default.filter(|value| !value.is_array());
        Field {
            group,
            key,
            help: schema.help(),
            is_flag: schema.allows("boolean"),
            value: if choices.is_empty() {
                value
            } else {
                spelling(&value)
            },
            choices,
            default: default
                .map(|value| value.to_string().replace('"', ""))
                .unwrap_or_default(),
        }
    };
    let groups = GROUPS.into_iter();
    Some(
        groups
            .flat_map(|(group, keys)| keys.iter().map(move |key| field(group, key)))
            .collect(),
    )
}

/// The `text` with `key` set to what the reader has typed. An empty `value` takes the key out.
pub fn set(text: &str, key: &str, value: &str) -> Result<String, String> {
    let unknown = || format!("The form has no key {key}.");
    let schema = Key::at(key.split('.')).ok_or_else(unknown)?;
    let (table_name, name) = key.split_once('.').ok_or_else(unknown)?;
    let parsed = Document::parse(text).map_err(|_| "Mend the text first: it is not valid TOML.")?;
    let is_inline = find(parsed.as_item(), table_name).is_some_and(Item::is_inline_table);
    let value = parse(schema, value.trim());
    if value.is_none() && !is_inline {
        return Ok(commented_out(text, find(parsed.as_item(), key)));
    }

    let mut document = parsed.into_mut();
    let table_name = spelled(document.as_table(), table_name);
    let item = document.entry(&table_name).or_insert_with(toml_edit::table);
    let table = item
        .as_table_like_mut()
        .ok_or(format!("Mend the text first: {table_name} is no table."))?;
    let name = spelled(table, name);
    match (value, table.get_mut(&name).and_then(Item::as_value_mut)) {
        (Some(mut new), Some(old)) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
            return Ok(document.to_string());
        }
        (Some(new), None) => table.insert(&name, new.into()),
        (None, _) => table.remove(&name),
    };
    // Spacing an inline table afresh would drop any comment inside it.
    let has_comment = |table: &InlineTable| {
        Value::from(table.clone())
            .decorated("", "")
            .to_string()
            .contains('#')
    };
    if let Some(table) = item
        .as_inline_table_mut()
        .filter(|table| !has_comment(table))
    {
        table.fmt();
    }
    Ok(document.to_string())
}

/// The name under which the `table` has this key, or would.
fn spelled(table: &dyn TableLike, key: &str) -> String {
    let mut names = table.iter().map(|(name, _)| name);
    names
        .find(|name| spelling(name) == key)
        .unwrap_or(key)
        .to_owned()
}

fn find<'d>(document: &'d Item, key: &str) -> Option<&'d Item> {
    key.split('.').try_fold(document, |item, name| {
        let table = item.as_table_like()?;
        table.get(&spelled(table, name))
    })
}

fn typed(value: &Value) -> String {
    match value {
        Value::Array(items) => items.iter().map(typed).join(", "),
        Value::String(word) => word.value().clone(),
        other => other.clone().decorated("", "").to_string(),
    }
}

fn parse(schema: Key, typed: &str) -> Option<Value> {
    let number = typed
        .parse::<i64>()
        .ok()
        .filter(|_| schema.allows("integer"));
    let flag = typed
        .parse::<bool>()
        .ok()
        .filter(|_| schema.allows("boolean"));
    let words = || match schema.allows("array") {
        true => Array::from_iter(typed.split([',', ' ']).filter(|name| !name.is_empty())).into(),
        false => typed.into(),
    };
    let value = number.map(Value::from).or(flag.map(Value::from));
    (!typed.is_empty()).then(|| value.unwrap_or_else(words))
}

/// The `text` with the lines of `item` made a comment, which keeps the comments that go with them.
fn commented_out(text: &str, item: Option<&Item>) -> String {
    let Some(span) = item.and_then(Item::span) else {
        return text.to_owned();
    };
    let start = text[..span.start].rfind('\n').map_or(0, |end| end + 1);
    let lines = text[start..span.end].replace('\n', "\n# ");
    format!("{}# {lines}{}", &text[..start], &text[span.end..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_keeps_comments_spelling_and_layout() {
        for (before, key, value, after) in [
            (
                "# a\n[Protocol]\n# b\nPre_Vote = false # c\n",
                "protocol.pre-vote",
                "true",
                "# a\n[Protocol]\n# b\nPre_Vote = true # c\n",
            ),
            (
                "bounds.terms = 2 # a\n",
                "bounds.terms",
                "unbounded",
                "bounds.terms = \"unbounded\" # a\n",
            ),
            (
                "bounds.terms = 2\n",
                "bounds.reads",
                "1",
                "bounds.terms = 2\nbounds.reads = 1\n",
            ),
            (
                "bounds = { terms = 2 } # a\n",
                "bounds.reads",
                "1",
                "bounds = { terms = 2, reads = 1 } # a\n",
            ),
            (
                "bounds = { terms = 2, reads = 1 }\n",
                "bounds.reads",
                "",
                "bounds = { terms = 2 }\n",
            ),
            (
                "title = \"x\"\n",
                "cluster.servers",
                "a, b c",
                "title = \"x\"\n\n[cluster]\nservers = [\"a\", \"b\", \"c\"]\n",
            ),
            (
                "[cluster]\n# a\nvoters = [\n  \"A\",\n] # b\n",
                "cluster.voters",
                " ",
                "[cluster]\n# a\n# voters = [\n#   \"A\",\n# ] # b\n",
            ),
        ] {
            assert_eq!(set(before, key, value).unwrap(), after);
        }
    }

    #[test]
    fn a_field_shows_the_texts_value_even_if_no_spec_may_have_it() {
        let fields = fields("Bounds.Entries = 999 # a\ncluster.voters = ['A', 'B']").unwrap();
        let field = |key| fields.iter().find(|field| field.key == key).unwrap();
        assert_eq!(field("bounds.entries").value, "999");
        assert_eq!(field("cluster.voters").value, "A, B");
        assert_eq!(field("failures.crashes").default, "true");
    }
}

//! From the text of a spec and the flags that override it to a valid [`Spec`].

use raftcheck_spec::Fault;
use raftcheck_spec::{Invalid, Protocol, Spec};
use serde::Deserialize;
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use super::Source;
use super::explain::explain;
use crate::BadInput;

/// Keys whose values are the user's own words, and so keep their letter case.
const VERBATIM: &[&str] = &[
    "transitions",
    "expect.reachable",
    "expect.unreachable",
    "upgrade.command",
    "adapter.command",
    "script",
    "invariants",
    "goals",
    "title",
    "cluster.servers",
    "cluster.voters",
    "cluster.learners",
    "cluster.witnesses",
    "failures.stalled-disk",
    "cluster.changes",
    "cluster.zones",
    "failures.forced-shrink.survivors",
    "failures.partition",
    "failures.lost-zone",
];

/// Tables whose keys are the user's own words too.
const NAMED_BY_USER: [&str; 4] = ["cluster.zones", "invariants", "transitions", "goals"];

/// The tables that are wholly a variant's or an adapter's to read.
const FOREIGN: [&str; 3] = ["variant", "adapter.options", "upgrade.options"];

const UPGRADE: &str = "upgrade";

/// Whether the key of this `name` in a `table` is an upgrade's for a variant, which alone knows its spelling.
fn is_variants(table: &str, name: &str) -> bool {
    let name = spelling(name);
    table == UPGRADE
        && !Protocol::has_key(&name)
        && !["rollback", "command", "options"].contains(&&*name)
}

/// What `--set` and `--fault` change in every spec.
#[derive(Default)]
pub struct Overrides {
    /// Each flag as typed, with its key and value.
    settings: Vec<(String, String, Value)>,
    faults: Vec<Fault>,
}

impl Overrides {
    pub fn new(settings: &[String], faults: &[String]) -> Result<Self, BadInput> {
        let setting = |setting: &String| {
            let flag = format!("--set {setting}");
            let Some((key, value)) = setting.split_once('=') else {
                return Err(BadInput::new(
                    flag,
                    "write it as KEY=VALUE, as in --set bounds.terms=3",
                ));
            };
            let is_own = |table: &&str| spelling(key).starts_with(&format!("{table}."));
            let key = match NAMED_BY_USER.into_iter().chain(FOREIGN).find(is_own) {
                Some(table) => {
                    format!(
                        "{table}{}",
                        key.trim().get(table.len()..).unwrap_or_default()
                    )
                }
                None => match key.split_once('.') {
                    Some((table, name)) if is_variants(&spelling(table), name) => {
                        format!("{UPGRADE}.{}", name.trim())
                    }
                    _ => spelling(key),
                },
            };
            Ok((flag, key, flag_value(value.trim())))
        };
        let fault = |name: &String| {
            let fault = Fault::deserialize(Value::String(spelling(name)));
            fault.map_err(|error| {
                BadInput::new(
                    format!("--fault {name}"),
                    explain("protocol.faults", error.message()),
                )
            })
        };
        Ok(Self {
            settings: settings.iter().map(setting).collect::<Result<_, _>>()?,
            faults: faults.iter().map(fault).collect::<Result<_, _>>()?,
        })
    }
}

/// A shell removes quotes, so a value that is not TOML is a word, or a list of words.
fn flag_value(text: &str) -> Value {
    let lower = text.to_lowercase();
    let list = text
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));
    match (
        text.parse().or_else(|_| lower.parse().map(Value::Boolean)),
        list,
    ) {
        (Ok(value), _) => value,
        (Err(_), Some(items)) => Value::Array(
            items
                .split(',')
                .map(|item| flag_value(item.trim()))
                .collect(),
        ),
        (Err(_), None) => Value::String(text.to_owned()),
    }
}

pub fn load(source: &Source, overrides: &Overrides) -> Result<Spec, BadInput> {
    let table: Table = source.text.parse().map_err(|error: toml::de::Error| {
        at_offset(
            source,
            error.span().map(|span| span.start),
            format!("this is not valid TOML: {}", error.message()),
        )
    })?;
    let mut document = respell("", Value::Table(table)).map_err(|key| {
        blame(
            source,
            &Overrides::default(),
            &key,
            format!("`{key}` is given twice"),
        )
    })?;
    for (flag, key, value) in &overrides.settings {
        let value = respell(key, value.clone())
            .map_err(|key| BadInput::new(flag, format!("`{key}` is given twice")))?;
        *slot(&mut document, key)
            .ok_or_else(|| BadInput::new(flag, format!("a part of `{key}` is not a table")))? =
            value;
    }
    let mut spec: Spec = serde_path_to_error::deserialize(document).map_err(|error| {
        let key = error.path().to_string();
        let key = key.trim_start_matches('.');
        blame(
            source,
            overrides,
            key,
            explain(key, error.inner().message()),
        )
    })?;
    spec.protocol.faults.extend(&overrides.faults);
    spec.validate()
        .map_err(|invalid| locate_invalid(source, overrides, invalid))?;
    Ok(spec)
}

/// Says which line of the spec, or which override, is behind an invalid key.
pub fn locate_invalid(
    source: &Source,
    overrides: &Overrides,
    Invalid { key, cause }: Invalid,
) -> BadInput {
    let mut lines = cause.lines().map(String::from);
    let first = blame(
        source,
        overrides,
        &key,
        format!("{key}: {}", lines.next().unwrap_or_default()),
    );
    BadInput {
        details: lines.collect(),
        ..first
    }
}

/// The one spelling of a key or a fixed name.
pub fn spelling(word: &str) -> String {
    word.trim().to_lowercase().replace('_', "-")
}

/// Gives every key and fixed name under `key` its one spelling. Fails with a key that then repeats.
fn respell(key: &str, value: Value) -> Result<Value, String> {
    Ok(match value {
        own if FOREIGN
            .iter()
            .any(|table| format!("{key}.").starts_with(&format!("{table}."))) =>
        {
            own
        }
        own if key
            .split_once('.')
            .is_some_and(|(table, name)| is_variants(table, name)) =>
        {
            own
        }
        Value::String(word) if !VERBATIM.iter().any(|verbatim| key.starts_with(verbatim)) => {
            Value::String(spelling(&word))
        }
        Value::Array(items) => Value::Array(
            items
                .into_iter()
                .map(|item| respell(key, item))
                .collect::<Result<_, _>>()?,
        ),
        Value::Table(table) => {
            let mut respelled = Table::new();
            for (name, value) in table {
                let name = if NAMED_BY_USER.contains(&key) || is_variants(key, &name) {
                    name
                } else {
                    spelling(&name)
                };
                let key = if key.is_empty() {
                    name.clone()
                } else {
                    format!("{key}.{name}")
                };
                if respelled.insert(name, respell(&key, value)?).is_some() {
                    return Err(key);
                }
            }
            Value::Table(respelled)
        }
        other => other,
    })
}

fn slot<'a>(document: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    key.split('.').try_fold(document, |value, name| {
        Some(
            value
                .as_table_mut()?
                .entry(name)
                .or_insert_with(|| Table::new().into()),
        )
    })
}

/// The parts of a key such as `protocol.faults[1]`.
fn parts(key: &str) -> impl Iterator<Item = &str> {
    key.split(['.', '[', ']']).filter(|part| !part.is_empty())
}

/// The error `cause`, placed at the flag that set `key`, or else at the line that did.
fn blame(source: &Source, overrides: &Overrides, key: &str, cause: String) -> BadInput {
    let sets_it = |set: &str| !key.is_empty() && parts(set).zip(parts(key)).all(|(a, b)| a == b);
    let (depth, offset) = locate(&source.text, key);
    let in_file = depth == parts(key).count();
    let is_at_fault =
        |set: &str| sets_it(set) && (!in_file || parts(set).count() <= parts(key).count());
    match overrides
        .settings
        .iter()
        .rfind(|(_, set, _)| is_at_fault(set))
    {
        Some((flag, ..)) => BadInput::new(format!("{} with {flag}", source.name), cause),
        None => at_offset(source, offset.filter(|_| in_file), cause),
    }
}

/// How many parts of `key` the text has, and where the last of them is.
fn locate(text: &str, key: &str) -> (usize, Option<usize>) {
    let root = DeValue::Table(DeTable::parse_recoverable(text).0.into_inner());
    let mut value = &root;
    let mut found = (0, None);
    for part in parts(key) {
        let child = match value {
            DeValue::Table(table) => {
                let named = table
                    .iter()
                    .filter(|(name, _)| spelling(name.get_ref()) == spelling(part));
                named
                    .map(|(name, child)| (name.span().start, child))
                    .max_by_key(|(offset, _)| *offset)
            }
            DeValue::Array(items) => part
                .parse()
                .ok()
                .and_then(|place: usize| items.get(place))
                .map(|item| (item.span().start, item)),
            _ => None,
        };
        let Some((offset, child)) = child else { break };
        value = child.get_ref();
        found = (found.0 + 1, Some(offset));
    }
    found
}

fn at_offset(source: &Source, offset: Option<usize>, cause: String) -> BadInput {
    let Some(offset) = offset else {
        return BadInput::new(&source.name, cause);
    };
    let line = source
        .text
        .bytes()
        .take(offset)
        .filter(|&byte| byte == b'\n')
        .count();
    let quote = source
        .text
        .lines()
        .nth(line)
        .map(|line| line.trim().chars().take(120).collect());
    BadInput {
        quote,
        ..BadInput::new(format!("{}:{}", source.name, line + 1), cause)
    }
}

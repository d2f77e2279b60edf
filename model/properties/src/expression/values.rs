//! From what is shown to the values that CEL works on.

use std::collections::HashMap;

use cel::Value;
use cel::objects::Key;
use itertools::Itertools;
use raftcheck_system::{Shown, numbering};

pub const UNREADABLE: &str = "a type must derive `Rename` for an expression to read it";

/// A server becomes its name. A case of an enum becomes its name if it has no fields, and else a map with that as
/// its `kind`.
pub fn value(shown: &Shown, servers: &[String]) -> Result<Value, String> {
    let of = |shown| value(shown, servers);
    Ok(match shown {
        Shown::Nothing => Value::Null,
        Shown::Flag(flag) => Value::Bool(*flag),
        Shown::Number(number) => Value::Int(*number),
        Shown::Text(text) => text.as_str().into(),
        Shown::Term(term) => Value::Int(numbering::number(*term).into()),
        Shown::Server(id) => servers
            .get(id.index())
            .map_or("client", String::as_str)
            .into(),
        Shown::List(items) | Shown::Set(items) => {
            items.iter().map(of).try_collect::<_, Vec<_>, _>()?.into()
        }
        Shown::Map(entries) => {
            let entry = |(key, item): &(Shown, Shown)| {
                let key: Result<Key, _> = value(key, servers)?.try_into();
                let key = key.map_err(|_| "a map's keys must be names, numbers or strings")?;
                Ok((key, value(item, servers)?))
            };
            entries
                .iter()
                .map(entry)
                .try_collect::<_, HashMap<_, _>, String>()?
                .into()
        }
        Shown::Record(fields) => record(fields, servers)?.into(),
        Shown::Case(name, fields) => {
            let mut map = match &**fields {
                Shown::Record(fields) if fields.is_empty() => return Ok(name.as_str().into()),
                Shown::Record(fields) => record(fields, servers)?,
                other => HashMap::from([("value".to_owned(), of(other)?)]),
            };
            map.insert("kind".to_owned(), name.as_str().into());
            map.into()
        }
        Shown::Opaque(_) => return Err(UNREADABLE.to_owned()),
    })
}

fn record(
    fields: &[(String, Shown)],
    servers: &[String],
) -> Result<HashMap<String, Value>, String> {
    let field = |(name, shown): &(String, Shown)| Ok((name.clone(), value(shown, servers)?));
    fields.iter().map(field).collect()
}

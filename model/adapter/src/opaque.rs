//! JSON that only the adapter understands.

use std::borrow::Cow;
use std::sync::Arc;

use raftcheck_system::{Rename, Renaming, ServerId};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// JSON as text with sorted keys, so that equal values are equal. In it, "@2" stands for server 2.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Opaque(Arc<str>);

impl From<Value> for Opaque {
    fn from(mut value: Value) -> Self {
        value.sort_all_objects();
        Self(value.to_string().into())
    }
}

impl Rename for Opaque {
    fn rename(&mut self, to: Renaming<'_>) {
        if !to.servers.is_empty() && self.0.contains("\"@") {
            *self = renamed(serde_json::from_str(&self.0).expect("it was JSON"), to).into();
        }
    }
}

fn renamed(value: Value, to: Renaming<'_>) -> Value {
    let name = |text: String| match text.as_bytes() {
        [b'@', digit @ b'0'..=b'9'] => format!("@{}", to.of(&ServerId(digit - b'0')).0),
        _ => text,
    };
    match value {
        Value::String(text) => name(text).into(),
        Value::Array(items) => items.into_iter().map(|item| renamed(item, to)).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, item)| (name(key), renamed(item, to)))
            .collect(),
        plain => plain,
    }
}

impl Serialize for Opaque {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(&self.0)
            .expect("it was JSON")
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Opaque {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::from)
    }
}

impl JsonSchema for Opaque {
    fn schema_name() -> Cow<'static, str> {
        "Opaque".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        true.into()
    }
}

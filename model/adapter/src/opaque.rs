//! JSON that only the adapter understands.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use raftcheck_system::{Rename, Renaming, ServerId};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// JSON as text with sorted keys, so that equal values are equal. In it, "@2" stands for server 2, alone
/// or before a space and other text, and "#3" may stand for term 3.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Opaque(Arc<str>);

impl From<Value> for Opaque {
    fn from(mut value: Value) -> Self {
        value.sort_all_objects();
        Self(value.to_string().into())
    }
}

impl Opaque {
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.0).expect("it was JSON")
    }

    /// Each term that is marked, with the place of its digits.
    fn marks(&self) -> impl Iterator<Item = (Range<usize>, u32)> {
        let text = self.0.as_bytes();
        self.0.match_indices('#').filter_map(move |(mark, _)| {
            let digits = text[mark + 1..]
                .iter()
                .take_while(|byte| byte.is_ascii_digit());
            let digits = mark + 1..mark + 1 + digits.count();
            let is_whole_string = text[..mark].ends_with(b"\"")
                && !text[..mark].ends_with(b"\\\"")
                && text[digits.end] == b'"';
            let number = self.0[digits.clone()].parse().ok()?;
            (is_whole_string && text[digits.start] != b'0').then_some((digits, number))
        })
    }

    /// The terms above 0 that are marked, once for each place.
    pub fn terms(&self) -> impl Iterator<Item = u32> {
        self.marks().map(|(_, number)| number)
    }

    pub fn renumbered(&self, mut to: impl FnMut(u32) -> u32) -> Self {
        let mut text = String::new();
        let mut copied = 0;
        for (digits, number) in self.marks() {
            text.reserve(self.0.len() + 16 - copied);
            text += &self.0[copied..digits.start];
            write!(text, "{}", to(number)).expect("a string takes any text");
            copied = digits.end;
        }
        match copied {
            0 => self.clone(),
            _ => Self((text + &self.0[copied..]).into()),
        }
    }
}

impl Rename for Opaque {
    fn rename(&mut self, to: Renaming<'_>) {
        if !to.servers.is_empty() && self.0.contains("\"@") {
            *self = renamed(self.value(), to).into();
        }
    }
}

fn renamed(value: Value, to: Renaming<'_>) -> Value {
    let name = |text: String| match text.as_bytes() {
        [b'@', digit @ b'0'..=b'9'] | [b'@', digit @ b'0'..=b'9', b' ', ..] => {
            format!("@{}{}", to.of(&ServerId(digit - b'0')).0, &text[2..])
        }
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_whole_strings_are_terms_and_only_first_words_are_servers() {
        let unmarked = json!(["#0", "#03", "#", "a#3", "#3a", "say \"#3", "@10", "x @1"]);
        let with = |term: &str, server: &str| {
            Opaque::from(json!([term, server, { format!("{server} 7"): 1 }, unmarked]))
        };
        assert_eq!(with("#3", "@1").terms().collect::<Vec<_>>(), [3]);
        assert_eq!(
            with("#3", "@1").renumbered(|term| term * 10),
            with("#30", "@1")
        );
        let swap = [ServerId(1), ServerId(0)];
        assert_eq!(
            Renaming::servers(&swap).of(&with("#3", "@1")),
            with("#3", "@0")
        );
    }
}

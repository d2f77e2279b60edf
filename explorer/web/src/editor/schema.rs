//! Reading the JSON Schema of a spec, which has every key, choice and explanation.

use std::sync::LazyLock;

use itertools::Itertools;
use raftcheck_runner::input::spelling;
use raftcheck_spec::Spec;
use serde_json::Value;

static ROOT: LazyLock<Value> = LazyLock::new(|| schemars::schema_for!(Spec).to_value());

/// What the schema says of one key.
#[derive(Clone, Copy)]
pub struct Key(&'static Value);

impl Key {
    /// The key at `path`, in any spelling. A list stands for its items.
    pub fn at<'p>(path: impl IntoIterator<Item = &'p str>) -> Option<Self> {
        path.into_iter().try_fold(Self(&ROOT), |table, name| {
            let name = spelling(name);
            table
                .children()
                .find(|(own, _)| *own == name)
                .map(|(_, key)| key)
        })
    }

    /// This schema, and each that it refers to, chooses between or lists.
    fn parts(self) -> Vec<&'static Value> {
        let reference = self.0["$ref"].as_str();
        let referred = reference.and_then(|path| ROOT.pointer(path.trim_start_matches('#')));
        let options = ["anyOf", "oneOf"].into_iter();
        let options = options.filter_map(|key| self.0[key].as_array()).flatten();
        let inner = referred
            .into_iter()
            .chain(options)
            .chain(self.0.get("items"));
        [self.0]
            .into_iter()
            .chain(inner.flat_map(|part| Self(part).parts()))
            .collect()
    }

    /// The keys of this table.
    pub fn children(self) -> impl Iterator<Item = (&'static str, Self)> {
        let tables = self.parts().into_iter();
        let keys = tables
            .filter_map(|part| part["properties"].as_object())
            .flatten();
        keys.map(|(name, key)| (name.as_str(), Self(key)))
    }

    /// Whether it may have this JSON type.
    pub fn allows(self, kind: &str) -> bool {
        self.parts().iter().any(|part| match &part["type"] {
            Value::Array(kinds) => kinds.iter().any(|one| one == kind),
            one => one == kind,
        })
    }

    /// The names that it allows, each with its own explanation, which may be empty.
    pub fn choices(self) -> Vec<(&'static str, String)> {
        let named = |part: &'static Value| {
            let explained = part["const"].as_str().map(|name| (name, description(part)));
            let plain = part["enum"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str);
            explained.into_iter().chain(plain.map(|name| (name, None)))
        };
        let all = self.parts().into_iter().flat_map(named);
        all.map(|(name, about)| (name, about.unwrap_or_default()))
            .collect()
    }

    pub fn help(self) -> String {
        let general = self
            .parts()
            .into_iter()
            .filter(|part| part.get("const").is_none());
        general.filter_map(description).next().unwrap_or_default()
    }

    /// The value that it has when it is left out.
    pub fn default(self) -> Option<&'static Value> {
        self.0
            .get("default")
            .filter(|value| !value.is_object() && !value.is_null())
    }
}

fn description(schema: &Value) -> Option<String> {
    Some(schema["description"].as_str()?.split_whitespace().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_has_help() {
        let mut tables = vec![Key::at([]).unwrap()];
        let mut keys = Vec::new();
        while let Some(table) = tables.pop() {
            keys.extend(table.children());
            tables.extend(table.children().map(|(_, key)| key));
        }
        assert!(keys.iter().any(|(name, _)| *name == "stop-others"));
        keys.retain(|(_, key)| key.help().is_empty());
        assert_eq!(keys.iter().map(|(name, _)| *name).collect_vec(), [""; 0]);
    }
}

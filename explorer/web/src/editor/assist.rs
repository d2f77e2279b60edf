//! Help for the key at the caret, and what could be written there.

use itertools::Itertools;
use raftcheck_runner::input::spelling;
use serde::Serialize;

use super::caret::{Caret, Place};
use super::schema::Key;

#[derive(Serialize)]
pub struct Assistance {
    help: Option<Help>,
    /// The text that a suggestion replaces: before the caret, and after it.
    replaces: (String, String),
    suggestions: Vec<Suggestion>,
}

#[derive(Serialize)]
struct Help {
    key: String,
    words: String,
}

#[derive(Serialize)]
struct Suggestion {
    label: String,
    /// What to write.
    text: String,
    about: String,
}

/// More choices than this are not listed in a key's help.
const FEW: usize = 6;

/// `next_steps` gives what can happen after the script of a spec.
pub fn assist(
    before: &str,
    after: &str,
    next_steps: impl FnOnce(String) -> Option<Vec<String>>,
) -> Assistance {
    let is_in_word = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
    let rest_of_word = &after[..after.len() - after.trim_start_matches(is_in_word).len()];
    let caret = Caret::after(before);
    let mut suggestions = match caret.place {
        Place::Value if caret.in_list && caret.path == ["script"] => {
            let steps = next_steps(with_script_ended(
                &before[..before.len() - caret.typed.len()],
                after,
            ));
            steps
                .iter()
                .flatten()
                .map(|step| quoted(step, String::new()))
                .collect()
        }
        _ => Key::at(caret.path.clone())
            .map(|key| suggest(&caret, key))
            .unwrap_or_default(),
    };
    let quote = caret
        .typed
        .chars()
        .next()
        .filter(|first| "\"'".contains(*first));
    let is_closed =
        quote.is_some_and(|quote| caret.typed.len() > 1 && caret.typed.ends_with(quote));
    let wanted = spelling(caret.typed.trim_start_matches(['"', '\'']));
    let is_whole = suggestions.iter().any(|one| spelling(&one.label) == wanted) && quote.is_none();
    suggestions.retain(|one| spelling(&one.label).contains(&wanted));
    suggestions.sort_by_key(|one| !spelling(&one.label).starts_with(&wanted));
    if is_closed || is_whole || !rest_of_word.is_empty() {
        suggestions.clear();
    }
    let closing = quote.filter(|quote| after.starts_with(*quote));
    Assistance {
        help: help(&Caret::after(&format!("{before}{rest_of_word}"))),
        replaces: (caret.typed.to_owned(), closing.into_iter().collect()),
        suggestions,
    }
}

/// The spec with its script cut short at the end of `before`.
fn with_script_ended(before: &str, after: &str) -> String {
    let is_of_script = |line: &&str| {
        line.trim()
            .chars()
            .next()
            .is_none_or(|first| "\"'#]".contains(first))
    };
    let rest = after
        .split('\n')
        .skip(1)
        .skip_while(is_of_script)
        .join("\n");
    format!("{before}]\n{rest}")
}

fn quoted(name: &str, about: String) -> Suggestion {
    Suggestion {
        label: name.to_owned(),
        text: toml_edit::Value::from(name).to_string(),
        about,
    }
}

fn suggest(caret: &Caret, key: Key) -> Vec<Suggestion> {
    let plain = |label: &str, ending: &str, about: String| Suggestion {
        label: label.to_owned(),
        text: format!("{label}{ending}"),
        about,
    };
    let is_table = |key: Key| key.allows("object") && !key.allows("array");
    match caret.place {
        Place::Header => {
            let tables = key.children().filter(|(_, key)| is_table(*key));
            tables
                .map(|(name, key)| plain(name, "]", key.help()))
                .collect()
        }
        Place::Key => {
            let ending = |key| if is_table(key) { "." } else { " = " };
            key.children()
                .map(|(name, key)| plain(name, ending(key), key.help()))
                .collect()
        }
        Place::Value if key.allows("boolean") => ["true", "false"]
            .map(|word| plain(word, "", String::new()))
            .into(),
        Place::Value => {
            let choices = key.choices().into_iter();
            let mut choices = choices
                .map(|(name, about)| quoted(name, about))
                .collect_vec();
            if key.allows("array") && !caret.in_list {
                choices
                    .iter_mut()
                    .for_each(|one| one.text = format!("[{}]", one.text));
            }
            choices
        }
        Place::Elsewhere => Vec::new(),
    }
}

/// The help of the innermost key at the caret that the schema has, and of the choice that is made there.
fn help(caret: &Caret) -> Option<Help> {
    let word = caret.typed.trim_matches(['"', '\'']);
    let mut path = caret.path.clone();
    path.extend((caret.place != Place::Value).then_some(word));
    let (name, key) = (1..=path.len()).rev().find_map(|depth| {
        Some((
            path[..depth].join("."),
            Key::at(path[..depth].iter().copied())?,
        ))
    })?;
    let choices = key.choices();
    let mut words = vec![key.help()];
    if (2..=FEW).contains(&choices.len()) {
        words.push(format!(
            "One of {}.",
            choices.iter().map(|(name, _)| name).join(", ")
        ));
    }
    words.extend(
        key.default()
            .map(|value| format!("The default is {value}.")),
    );
    let chosen = choices
        .iter()
        .find(|(name, about)| *name == spelling(word) && !about.is_empty());
    words.extend(chosen.map(|(name, about)| format!("{name}: {about}")));
    Some(Help {
        key: name,
        words: words.join(" "),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(before: &str, after: &str) -> Vec<String> {
        let suggestions = assist(before, after, |spec| Some(vec![spec])).suggestions;
        suggestions.into_iter().map(|one| one.text).collect()
    }

    #[test]
    fn keys_tables_and_values_are_completed() {
        assert_eq!(texts("[Protocol]\nPRE_", ""), ["pre-vote = "]);
        assert_eq!(texts("[boun", ""), ["bounds]"]);
        assert_eq!(texts("protocol.disk = \"q", "\""), ["\"queued\""]);
        assert_eq!(texts("protocol.snapshots = t", ""), ["true"]);
        assert_eq!(
            texts("expect.reaches = leader-el", ""),
            ["[\"leader-elected\"]"]
        );
    }

    #[test]
    fn nothing_is_offered_inside_a_word_or_after_a_whole_one() {
        for (before, after) in [
            ("bounds.ent", "ries"),
            ("bounds.terms", ""),
            ("protocol.disk = \"queued\"", ""),
        ] {
            assert_eq!(texts(before, after), [""; 0], "{before}");
        }
    }

    #[test]
    fn a_script_is_played_up_to_the_caret() {
        let ended = with_script_ended("script = [\n  \"a\",\n  ", "\",\n  \"c\",\n]\n\n[cluster]");
        assert_eq!(ended, "script = [\n  \"a\",\n  ]\n[cluster]");
    }
}

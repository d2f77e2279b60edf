//! Words for what a variant adds: its state, its messages and its timers.

use itertools::Itertools;
use raftcheck_system::Shown;

use crate::{Change, Roster, View};

impl Roster {
    /// "leader A, last {term 1, index 2}". Fields with nothing in them are left out.
    pub fn shown(&self, value: &Shown) -> String {
        let Shown::Record(fields) = value else {
            return self.nested(value);
        };
        let filled = fields.iter().filter(|(_, value)| !is_blank(value));
        filled
            .map(|(name, value)| format!("{} {}", spaced(name), self.nested(value)))
            .join(", ")
    }

    fn nested(&self, value: &Shown) -> String {
        let list = |items: &[Shown]| items.iter().map(|item| self.nested(item)).join(", ");
        match value {
            Shown::Nothing => "none".to_owned(),
            Shown::Flag(flag) => flag.to_string(),
            Shown::Number(number) => number.to_string(),
            Shown::Text(text) | Shown::Opaque(text) => text.clone(),
            Shown::Term(term) => term.to_string(),
            Shown::Server(server) => self.name(*server).to_owned(),
            Shown::List(items) => format!("[{}]", list(items)),
            Shown::Set(items) => format!("{{{}}}", list(items)),
            Shown::Map(entries) => {
                let entry =
                    |(key, value): &(_, _)| format!("{}: {}", self.nested(key), self.nested(value));
                format!("{{{}}}", entries.iter().map(entry).join(", "))
            }
            Shown::Record(_) => format!("{{{}}}", self.shown(value)),
            Shown::Case(name, fields) => spaced(name) + &self.aside(fields),
        }
    }

    /// " (version 2)", or nothing if there are no `fields`.
    pub(super) fn aside(&self, fields: &Shown) -> String {
        match self.shown(fields) {
            words if words.is_empty() || fields.is_nothing() => String::new(),
            words => format!(" ({words})"),
        }
    }

    /// Each part of a variant's state, with its name. An adapter's key is too large for this.
    fn own_state(&self, view: &View) -> Vec<(String, String)> {
        match &view.own {
            _ if self.is_adapted => Vec::new(),
            Shown::Nothing => Vec::new(),
            Shown::Record(fields) => {
                let part = |(name, value): &(String, Shown)| (spaced(name), self.nested(value));
                fields.iter().map(part).collect()
            }
            whole => vec![("state".to_owned(), self.nested(whole))],
        }
    }

    /// Each part of a variant's state in words, such as "leader A".
    pub fn own_words(&self, view: &View) -> Vec<String> {
        let parts = self.own_state(view).into_iter();
        parts
            .map(|(name, value)| format!("{name} {value}"))
            .collect()
    }

    /// What a server makes of a variant's own message or timer. Only its effects are known, and not its reasons.
    pub(super) fn on_own(&self, change: &Change) -> Vec<String> {
        let Change {
            cause,
            before,
            after,
            ..
        } = change;
        let verb = if cause.from.is_some() {
            "receives"
        } else {
            "acts on"
        };
        let mut deeds = vec![format!("{verb} {}", self.describe_cause(cause))];
        deeds.extend((after.term > before.term).then(|| format!("enters term {}", after.term)));
        let dropped = self
            .entries(change.dropped())
            .filter(|_| !change.keeps_leading());
        deeds.extend(dropped.map(|entries| format!("drops its own {entries}")));
        deeds.extend(
            self.entries(change.stored())
                .map(|entries| format!("stores {entries}")),
        );
        let risen = after.matched.iter().filter(|(follower, matched)| {
            (before.matched.iter()).any(|(known, earlier)| known == follower && earlier < matched)
        });
        deeds.extend(risen.map(|(follower, matched)| {
            format!(
                "takes {} to have its log up to index {matched}",
                self.name(*follower)
            )
        }));
        deeds
    }

    /// How a variant's state has changed, and which of its own messages the step has sent.
    pub(super) fn own_consequences(&self, change: &Change) -> Vec<String> {
        let before = self.own_state(&change.before);
        // A text that is all that a variant shows may be long, and scripts quote stories.
        let has_parts = !matches!(change.after.own, Shown::Opaque(_));
        let changed = self.own_state(&change.after).into_iter();
        let changed = changed.filter(|part| has_parts && !before.contains(part));
        let changed = changed
            .map(|(name, value)| format!("{name} to {value}"))
            .join(", ");
        let sets = (!changed.is_empty()).then(|| format!("sets {changed}"));

        let own = || change.sent.iter().filter(|(_, message)| message.is_own());
        let sends = own()
            .map(|(_, message)| self.label(message))
            .unique()
            .map(|label| {
                let alike = own().filter(|(_, message)| self.label(message) == label);
                format!(
                    "sends {label} to {}",
                    self.list(alike.map(|(to, _)| *to).dedup())
                )
            });
        sets.into_iter().chain(sends).collect()
    }
}

fn is_blank(value: &Shown) -> bool {
    match value {
        Shown::Nothing => true,
        Shown::Set(items) | Shown::List(items) => items.is_empty(),
        _ => false,
    }
}

fn spaced(name: &str) -> String {
    name.replace(['_', '-'], " ")
}
